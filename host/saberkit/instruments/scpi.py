"""The SCPI layer under every driver: settings with their read-back, and the error queue.

A driver describes each setting as a `Setting`, and asks each question with a parser for the reply:

    link.apply(Setting.of(":SOUR:FUNC", "VOLT"))
    link.ask_twice(":READ?", replies.number, again=":FETC?")
"""

from collections.abc import Callable, Sequence
from functools import partial

from saberkit.clock import Clock
from saberkit.errors import BenchError
from saberkit.instruments import replies
from saberkit.instruments.conversation import Conversation, Pacing
from saberkit.instruments.settings import Setting, Value, format_value
from saberkit.instruments.transport import Wire

__all__ = ["Pacing", "QueuedErrors", "ScpiLink", "Setting", "format_value"]

MAX_QUEUED_ERRORS = 100
# "Query interrupted" and "query unterminated" are what a retry leaves behind.
RETRY_ERROR_CODES = (-410, -420)
_MOST_JOINED = 8  # queries in a message, which keeps it and its reply under 256 bytes


class QueuedErrors(BenchError):
    """The instrument has refused something. A command that was damaged on its way does that too."""


class ScpiLink(Conversation):
    def __init__(
        self,
        transport: Wire,
        *,
        label: str,
        clock: Clock,
        transcript: Callable[[str], None],
        timeout_s: float,
        warn: Callable[[str], None] = lambda _: None,
    ) -> None:
        super().__init__(transport, label=label, clock=clock, transcript=transcript, timeout_s=timeout_s)
        self.error_query: str | None = "SYST:ERR?"
        self.parse_error = replies.error_entry
        self.warn = warn
        # One for each output: a command that did not arrive as sent may have reached any of them.
        self.output_checks: list[Callable[[], None]] = []

    def send(self, command: str) -> None:
        """Send a command that has no read-back, and check that it was accepted."""
        self.take_errors()
        self.write(command)
        self.check_errors(command)

    def apply(self, setting: Setting, *, tries: int = 2) -> list[Value]:
        """Make a setting and read it back. Returns the other values that it really had on the way."""
        if setting.shared and setting.holds(self.read_back(setting)):
            return []
        missed: list[Value] = []
        exchange = partial(self._exchange, setting.query, setting.read, commands=[setting.command])
        for _ in range(tries):
            found = self._verified(setting, self._retry(setting.command, exchange))
            if setting.holds(found):
                return missed
            missed.append(found)
        reasons = "".join(f"; it reports {entry}" for entry in self.take_errors())
        raise self.error(f"did not take `{setting.command}`: it reads back {format_value(found)}{reasons}")

    def apply_at_once(self, setting: Setting, after: Sequence[str] = ()) -> None:
        """As `apply`, but every attempt sends `after` and the command before it waits for anything.

        An instrument that has stopped answering may still listen, and still switch its output off.
        """

        def attempt(timeout_s: float) -> Value:
            for command in (*after, setting.command):
                self._command(command)
            return self._exchange(setting.query, setting.read, timeout_s)

        if not setting.holds(self._retry(setting.command, attempt)):
            self._doubt(f"`{setting.command}` does not read back")
            for command in after:
                self.write(command)
            self.apply(setting)

    def read_back(self, setting: Setting) -> Value:
        """A setting's present value. It costs one query for as long as the setting holds."""
        return self._verified(setting, self.ask(setting.query, setting.read))

    def read_back_all(self, settings: Sequence[Setting]) -> list[Value]:
        """As `read_back` for each, in few messages on a model that joins queries."""
        if not self.joins_queries or any(";" in setting.query for setting in settings):
            return [self.read_back(setting) for setting in settings]
        found: list[Value] = []
        for start in range(0, len(settings), _MOST_JOINED):
            some = settings[start : start + _MOST_JOINED]
            # Without its colon, a header would continue the path of the one before.
            query = ";".join(each.query if each.query[0] in ":*" else f":{each.query}" for each in some)
            found += self.ask_routinely(query, partial(_read_each, some))
        return [self._verified(setting, value) for setting, value in zip(settings, found, strict=True)]

    def confirm(self, setting: Setting) -> None:
        """Check that an earlier setting is still in force."""
        self.confirm_all([setting])

    def confirm_all(self, settings: Sequence[Setting]) -> None:
        for each, found in zip(settings, self.read_back_all(settings), strict=True):
            if not each.holds(found):
                raise self.error(
                    f"has changed since `{each.command}`: it reads back {format_value(found)}. "
                    "Was it reset, or a knob turned?"
                )

    def take_errors(self) -> list[str]:
        """Empty the error queue and return its entries."""
        entries: list[str] = []
        if self.error_query is None:
            return entries
        for _ in range(MAX_QUEUED_ERRORS):
            code, text = self.ask(self.error_query, self.parse_error)
            if code == 0:
                return entries
            self._in_step = False  # a stray number reads as an error code too
            if code not in RETRY_ERROR_CODES:
                entries.append(text)
        raise self.error(f"never runs out of errors; the latest is {text}")

    def check_errors(self, doing: str) -> None:
        if entries := self.take_errors():
            raise QueuedErrors(str(self.error(f"reports {'; '.join(entries)} after {doing}")))

    def set_up(self, steps: Callable[[], None]) -> None:
        """Run `steps`, and require that the instrument refused none of them. They get a second try."""

        def attempt() -> None:
            self.take_errors()
            steps()
            self.check_errors("being set up")

        try:
            attempt()
        except QueuedErrors:
            attempt()

    def _verified(self, setting: Setting, found: Value) -> Value:
        """Damage does not turn a wrong reply into the expected one, so only a surprise is asked again."""
        if setting.holds(found):
            return found
        self._doubt(f"{format_value(found)} is not what `{setting.command}` set")
        return self.ask_twice(setting.query, setting.read)


def _read_each(settings: Sequence[Setting], reply: str) -> list[Value]:
    if len(answers := reply.split(";")) != len(settings):
        raise ValueError(f"{reply!r} does not have {len(settings)} answers")
    return [setting.read(answer) for setting, answer in zip(settings, answers, strict=True)]
