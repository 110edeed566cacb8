"""What all virtual instruments share: messages, the command table, the error queue and the link's faults."""

import random
import signal
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from saberkit.clock import Clock
from saberkit.virtual.faults import FaultSet
from saberkit.virtual.instruments.syntax import Call, Refusal, calls, header_regex
from saberkit.virtual.wiring import ClockInput, Rail

Write = Callable[[Call], object]
Query = Callable[[Call], str]

ERROR_QUEUE_LENGTH = 20
MAX_MESSAGE_BYTES = 4096
OVERLOAD = 9.9e37
NO_VALUE = 9.91e37
MAINS_HZ = 50.0
# What the last user's null offset and scale factor do to a reading, while they are on.
LEFT_OFFSET_A, LEFT_SCALE = 20e-6, 2.0


@dataclass(frozen=True)
class Hookup:
    """Where an instrument stands and what it is plugged into."""

    name: str
    clock: Clock
    faults: FaultSet
    seed: int
    rails: Mapping[int, Rail] = field(default_factory=dict)
    clock_input: ClockInput | None = None
    sense_leads: frozenset[int] = frozenset()
    load_f: float = 0.0

    def strikes(self, fault: str) -> bool:
        return self.faults.strikes(fault) or self.faults.strikes(f"{fault}@{self.name}")

    def random(self, purpose: str) -> random.Random:
        """A stream of its own for each purpose, so that one draw does not depend on the others."""
        return random.Random(f"{self.seed}/{self.name}/{purpose}")


class VirtualInstrument:
    """An `Endpoint` that speaks SCPI. A model lists its commands in `define`."""

    kind: ClassVar[str]
    identity: str
    terminator: ClassVar[str] = "\n"
    message_s: ClassVar[float] = 0.001
    no_error: ClassVar[str] = '+0,"No error"'
    has_error_queue: ClassVar[bool] = True
    has_operation_complete: ClassVar[bool] = True

    def __init__(self, hookup: Hookup) -> None:
        self.hookup = hookup
        self.identity = self.identity.replace("SIMULATED", f"SIMULATED-{hookup.name}")  # its serial number
        self.options: dict[str, str] = {}
        self._defaults: dict[str, str] = {}
        self._commands: list[tuple[str, Write | None, Query | None]] = []
        self._resolved: dict[str, tuple[Write | None, Query | None, int | None]] = {}
        self._errors: deque[Refusal] = deque()
        self._received = b""
        self._late = b""
        self._hung = False
        self._define_common()
        self.define()
        self.reset()

    def define(self) -> None:
        """Build the model's parts, and list its commands with `on`."""

    def reset(self) -> None:
        """Go to the state after power-on or `*RST`."""
        self.options = dict(self._defaults)

    def watch(self) -> None:
        """Let protections act on what the outputs are doing now."""

    def outputs_on(self) -> list[int]:
        """The channels that are really on, whatever the instrument says."""
        return []

    def on(self, pattern: str, write: Write | None = None, query: Query | None = None) -> None:
        self._commands.append((pattern, write, query))

    def is_set(self, name: str) -> bool:
        """Whether a `switch` is on."""
        return self.options[name] == "1"

    def option(self, pattern: str, default: str, read: Callable[[Call], str], name: str = "") -> None:
        """A setting that is kept as the text of its reply, in `options[name]`."""
        name = name or pattern
        self._defaults[name] = default
        self.on(pattern, lambda call: self.options.update({name: read(call)}), lambda _: self.options[name])

    def switch(self, pattern: str, default: bool, name: str = "") -> None:
        self.option(pattern, str(int(default)), lambda call: str(int(call.flag())), name)

    def choice(self, pattern: str, default: str, *choices: str, name: str = "") -> None:
        self.option(pattern, default, lambda call: call.keyword(*choices), name)

    def describe(self, error: Refusal) -> str:
        return f'{error.code:+d},"{error.text}"'

    def connected(self) -> None:
        self._received = self._late = b""

    def receive(self, data: bytes) -> bytes:
        *messages, rest = (self._received + data).split(b"\n")
        self._received = rest[-MAX_MESSAGE_BYTES:]
        return b"".join(self.handle(message.decode("ascii", "replace").strip()) for message in messages)

    def poll(self) -> bytes:
        return b""

    def handle(self, message: str) -> bytes:
        """Obey one message, and return what the link then carries."""
        self._hung = self._hung or (bool(self.outputs_on()) and self.hookup.strikes("hung-instrument"))
        if self._hung or not message:
            return b""
        self.hookup.clock.sleep(self.message_s)
        self.watch()
        answers = self._execute(message)
        late, self._late = self._late, b""
        return late + (self._deliver(";".join(answers)) if answers else b"")

    def _execute(self, message: str) -> list[str]:
        answers = []
        try:
            for call in calls(message):
                write, query, call.suffix = self._resolve(call.header)
                if call.is_query and query:
                    answers.append(query(call))
                elif not call.is_query and write:
                    write(call)
                else:
                    raise Refusal(-113, "Undefined header")
                if call.arguments:
                    raise Refusal(-108, "Parameter not allowed")
        except Refusal as error:
            # The rest of the message is lost, and a refused query has no reply.
            self.queue_error(error)
            return []
        return answers

    def queue_error(self, error: Refusal) -> None:
        if len(self._errors) < ERROR_QUEUE_LENGTH:
            self._errors.append(error)
        else:
            self._errors[-1] = Refusal(-350, "Queue overflow")

    def _resolve(self, header: str) -> tuple[Write | None, Query | None, int | None]:
        if header in self._resolved:
            return self._resolved[header]
        for pattern, write, query in self._commands:
            if match := header_regex(pattern).fullmatch(header):
                suffix = next((int(digit) for digit in match.groups() if digit), None)
                return self._resolved.setdefault(header, (write, query, suffix))
        return None, None, None

    def _deliver(self, answer: str) -> bytes:
        reply = (answer + self.terminator).encode("ascii")
        if self.hookup.strikes("dropped-reply"):
            return b""
        if self.hookup.strikes("late-reply"):
            self._late = reply
            return b""
        if self.hookup.strikes("garbled-reply"):
            return b"\xfe#" + reply[1:-1] + b"\xff\n"
        if self.hookup.strikes("ctrl-c-mid-query"):
            signal.raise_signal(signal.SIGINT)
        return reply

    def _define_common(self) -> None:
        self.on("*IDN", query=lambda _: self.identity)
        self.on("*RST", lambda _: self.reset())
        self.on("*CLS", lambda _: self._errors.clear())
        if self.has_operation_complete:
            self.on("*OPC", lambda _: None, lambda _: "1")
            self.on("*WAI", lambda _: None)
        if self.has_error_queue:
            self.on(":SYSTem:ERRor[:NEXT]", query=self._next_error)

    def _next_error(self, _: Call) -> str:
        return self.describe(self._errors.popleft()) if self._errors else self.no_error
