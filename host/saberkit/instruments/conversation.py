"""Questions and answers with one instrument: timeouts, pacing, retries, and staying in step.

Instruments answer in order, and nothing in a reply says which question it answers. The identity is
the one reply that cannot be taken for another, so it serves as a marker:

- After a timeout, an interrupt or a doubtful reply, `*IDN?` is asked, and everything before the
  identity is discarded.
- After an answer that matters, `*IDN?` is asked, and the identity must be the very next reply. If it
  is not, a reply came twice or late, and the answer is asked for again.
"""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from saberkit.clock import Clock
from saberkit.errors import BenchError
from saberkit.instruments import replies, transcript
from saberkit.instruments.transport import LinkError, ReplyTimeout, Wire

T = TypeVar("T")

# The timeout of each attempt at a query, in multiples of the configured one.
PATIENCE = (1, 1, 2)
MAX_STALE_REPLIES = 20


@dataclass(frozen=True)
class Pacing:
    """The pauses that a model needs."""

    after_write_s: float = 0.0
    before_read_s: float = 0.0


# Until the identity has come, the instrument may be the slowest one.
CAUTIOUS_PACING = Pacing(after_write_s=0.02, before_read_s=0.1)


class Conversation:
    """Whatever goes wrong in it is a `BenchError`. For one thread at a time."""

    def __init__(
        self,
        transport: Wire,
        *,
        label: str,
        clock: Clock,
        transcript: Callable[[str], None],
        timeout_s: float,
    ) -> None:
        self.label = label
        self.clock = clock
        self.resource = transport.resource
        self.identity = ""
        self.pacing = CAUTIOUS_PACING
        self.joins_queries = False  # whether `A?;:B?;*IDN?` gets one reply with every answer
        self._transport = transport
        self._transcript = transcript
        self._timeout_s = timeout_s
        self._in_step = True
        self._last_sent = ""

    def identify(self) -> str:
        """Learn the identity. A damaged one would never match again, so it has to come twice."""

        def attempt(timeout_s: float) -> str:
            first, second = self._await_identity(timeout_s), self._await_identity(timeout_s)
            if first != second:
                raise ValueError(f"it gave two identities, {first!r} and {second!r}")
            return first

        self._record(transcript.OPENED, self.resource)
        self.identity = self._retry("*IDN?", attempt)
        return self.identity

    def ask(self, query: str, parse: Callable[[str], T], *, takes_s: float = 0.0) -> T:
        """One reply, checked for its shape alone. `takes_s` extends the timeout for a slow measurement."""
        return self._retry(query, lambda timeout_s: self._exchange(query, parse, timeout_s + takes_s))

    def ask_in_step(self, query: str, parse: Callable[[str], T], *, takes_s: float = 0.0) -> T:
        """One reply, proved to be the answer to this question. Its digits may still be damaged."""

        def attempt(timeout_s: float) -> T:
            value = self._exchange(query, parse, timeout_s + takes_s)
            self._check_step(timeout_s)
            return value

        return self._retry(query, attempt)

    def ask_twice(
        self,
        query: str,
        parse: Callable[[str], T],
        *,
        again: str | None = None,
        takes_s: float = 0.0,
        expected: Callable[[T], bool] = lambda _: True,
    ) -> T:
        """An answer that came twice alike, and in step. One that is not `expected` must come three times.

        `again` is the query that repeats a measurement's result without measuring anew.
        """
        repeat = again or query

        def attempt(timeout_s: float) -> T:
            value = self._exchange(query, parse, timeout_s + takes_s)
            copies = [] if expected(value) else [self._exchange(repeat, parse, timeout_s)]
            copies.append(self._last_copy(repeat, parse, timeout_s))
            if any(copy != value for copy in copies):
                raise ValueError(f"its replies disagree: {', '.join(map(str, [value, *copies]))}")
            return value

        return self._retry(query, attempt)

    def ask_routinely(self, query: str, parse: Callable[[str], T]) -> T:
        """As `ask`, for a query that may follow itself.

        A reply that came twice would then answer the next asking too, and so on for ever. So every other
        asking ends in `*IDN?`, and no two replies in a row look alike.
        """

        def attempt(timeout_s: float) -> T:
            once_more = self._in_step and self._last_sent == query
            return (self._last_copy if once_more else self._exchange)(query, parse, timeout_s)

        return self._retry(query, attempt)

    def write(self, command: str) -> None:
        """Send a command, with no check that it arrived."""
        self._retry(command, lambda _: self._command(command))

    def error(self, problem: str) -> BenchError:
        return BenchError(f"the {self.label} at {self.resource} {problem}")

    def close(self) -> None:
        self._transport.close()
        self._in_step = False

    def _doubt(self, cause: str) -> None:
        """Get back in step before the next question."""
        self._in_step = False
        self._record(transcript.MISHAP, cause)

    def _retry(self, message: str, attempt: Callable[[float], T]) -> T:
        for count, patience in enumerate(PATIENCE):
            try:
                return attempt(self._timeout_s * patience)
            except (LinkError, ValueError) as error:
                cause = error
                if isinstance(error, ValueError):
                    self._doubt(str(error))
                # Staying on the session keeps the messages in order, so a first mishap does not end it.
                if count > 0 or not isinstance(error, ReplyTimeout | ValueError):
                    self._transport.close()
        raise self.error(f"failed at `{message}` {len(PATIENCE)} times: {cause}") from cause

    def _exchange(
        self, query: str, parse: Callable[[str], T], timeout_s: float, commands: Sequence[str] = ()
    ) -> T:
        if not self._in_step:
            self._await_identity(timeout_s)
        # Set back only after a good reply, so that an interrupt anywhere in between leaves it False.
        self._in_step = False
        for command in commands:
            self._command(command)
        # An identity here answers an earlier attempt to get in step.
        value = parse(self._query(query, timeout_s, lambda reply: not self._is_identity(reply)))
        self._in_step = True
        return value

    def _last_copy(self, query: str, parse: Callable[[str], T], timeout_s: float) -> T:
        if not self.joins_queries:
            value = self._exchange(query, parse, timeout_s)
            self._check_step(timeout_s)
            return value
        return parse(self._check_step(timeout_s, f"{query};").removesuffix(";"))

    def _check_step(self, timeout_s: float, queries: str = "") -> str:
        """Require the identity to end the next reply, and return what comes before it."""
        self._in_step = False
        reply = self._query(f"{queries}*IDN?", timeout_s, lambda _: True)
        if not self._is_identity(reply):
            raise ValueError(f"{reply!r} is damaged, or answers an earlier question")
        self._in_step = True
        return reply.removesuffix(self.identity)

    def _await_identity(self, timeout_s: float) -> str:
        return self._query("*IDN?", timeout_s, self._is_identity)

    def _is_identity(self, reply: str) -> bool:
        if self.identity:
            return reply.endswith(self.identity)
        try:
            replies.identity_fields(reply)
        except ValueError:
            return False
        return True

    def _query(self, query: str, timeout_s: float, wanted: Callable[[str], bool]) -> str:
        self._write(query, self.pacing.before_read_s)
        for _ in range(MAX_STALE_REPLIES):
            reply = self._on_wire(self._transport.read, timeout_s)
            self._record(transcript.RECEIVED, reply)
            if wanted(reply):
                return reply
        raise ValueError("it keeps sending replies to other questions")

    def _command(self, command: str) -> None:
        self._write(command, self.pacing.after_write_s)

    def _write(self, message: str, pause_s: float) -> None:
        self._last_sent = message
        self._on_wire(self._transport.write, message)
        self._record(transcript.SENT, message)
        if pause_s:
            self.clock.sleep(pause_s)

    def _on_wire(self, action: Callable[[Any], T], argument: object) -> T:
        try:
            return action(argument)
        except LinkError as error:
            self._doubt(transcript.describe_failure(error))
            raise
        except KeyboardInterrupt:
            self._doubt(transcript.INTERRUPTED)
            raise

    def _record(self, mark: str, text: str) -> None:
        # A full disk must not keep an output from being switched off.
        with contextlib.suppress(OSError):
            self._transcript(transcript.format_line(self.label, mark, text))
