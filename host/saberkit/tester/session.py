"""A greeted tester: the part of the conversation that is about the tester and not about the chip."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

import serial

from saberkit.clock import Clock
from saberkit.errors import BenchError
from saberkit.pins import RST
from saberkit.tester import ports
from saberkit.tester.errors import LinkError, LinkLapsed, TesterRebooted, Tripped
from saberkit.tester.link import Link, Reply
from saberkit.tester.log import LinkLog, ReplayPort, replayed_file
from saberkit.tester.protocol import BASE_BAUD, LAYOUTS, PROTOCOL_VERSION, Command, Oscillator, Status, Trip
from saberkit.tester.results import Greeting, Statistics

# Rates that the MCU's divider and the ST-LINK's both come within 1 % of.
_RAISED_BAUDS = (2_000_000, 921_600, 460_800, 230_400)
_REOPEN_ATTEMPTS = 10
_REOPEN_PAUSE_S = 0.5

_REFUSALS: dict[int, str] = {
    Status.UNKNOWN_COMMAND: "it does not know the command",
    Status.BAD_ARGUMENT: "an argument is out of range",
    Status.PINS_DISABLED: "its pins are not enabled",
    Status.NO_CLOCK: "clk2 is parked",
    Status.LOOPING: "the chip is looping",
    Status.NOT_LOOPING: "the chip is not looping",
}


class Session:
    def __init__(
        self,
        port: str | None,
        clock: Clock,
        baud: int,
        timeout_s: float,
        log: Callable[[str], None] | None = None,
    ) -> None:
        self._port = port
        self._replay = ReplayPort(path) if (path := replayed_file(port)) else None
        self._log = LinkLog(log or (lambda line: None))
        self._clock = clock
        self._highest_baud = baud
        self._timeout_s = timeout_s
        self.statistics = Statistics()
        self.held_pins = RST  # what a raw vector has left on the pins
        self.link = self._connect()
        try:
            self.greet()
        except BaseException:
            self.link.close()
            raise

    def _connect(self) -> Link:
        port = cast(serial.Serial, self._replay) or ports.open_port(self._port, self._timeout_s)
        return Link(port, self._clock, self._timeout_s, self.statistics, self._log)

    def reopen(self) -> None:
        """Opens the port again, allowing USB a few seconds to bring it back."""
        self.link.close()
        for _ in range(_REOPEN_ATTEMPTS - 1):
            with suppress(LinkError):
                self.link = self._connect()
                return
            self._clock.sleep(_REOPEN_PAUSE_S)
        self.link = self._connect()

    def greet(self) -> None:
        self.held_pins = RST
        self.greeting = _parse_greeting(self.link.exchange(Command.HELLO))
        # Older firmware speaks the same version of the protocol, and refuses the commands added since.
        reply = self.link.exchange(Command.MONITOR)
        if reply.status != Status.UNKNOWN_COMMAND:
            has_monitors = self._payload(Command.MONITOR, reply)[0]
            self.greeting = replace(self.greeting, board_revision="B" if has_monitors else "A")
        for baud in _RAISED_BAUDS:
            if self.link.baud < baud <= self._highest_baud and self._try_baud(baud):
                break

    def _try_baud(self, baud: int) -> bool:
        """Proves a rate with a longest frame, since a bad rate often passes short ones."""
        self.call(Command.SET_BAUD, baud)
        try:
            self.link.set_baud(baud)
            self.link.exchange(Command.PING, bytes(range(1, 241)), attempts=2)
        except LinkError:
            self.link.fall_back()
            self.call(Command.PING)
            return False
        return True

    def lower_baud(self) -> None:
        if self.link.baud != BASE_BAUD:
            self.call(Command.SET_BAUD, BASE_BAUD)
            self.link.set_baud(BASE_BAUD)

    def call(self, command: Command, *fields: int, busy_s: float = 0) -> tuple[Any, ...]:
        """The fields of the reply."""
        return LAYOUTS[command].reply.unpack(self.transfer(command, fields, b"", busy_s))

    def transfer(
        self, command: Command, fields: Iterable[int], tail: bytes, busy_s: float, reply_tail: int = 0
    ) -> bytes:
        """The reply's payload, provided that the tester has been in one piece since it was greeted."""
        if command not in (Command.PING, Command.MONITOR) or not self.greeting.board_revision:
            self.held_pins = RST
        request = LAYOUTS[command].request.pack(*fields) + tail
        return self._payload(command, self.link.exchange(command, request, busy_s), reply_tail)

    def _payload(self, command: Command, reply: Reply, reply_tail: int = 0) -> bytes:
        if reply.status not in (Status.OK, Status.TRIPPED):
            self.held_pins = RST
        if reply.boot_count != self.greeting.boot_count or reply.status == Status.NOT_GREETED:
            raise TesterRebooted("The tester rebooted, and so released the chip's pins.")
        if reply.status == Status.LAPSED:
            raise LinkLapsed("The tester heard nothing for too long, and so released the chip's pins.")
        if reply.status == Status.TRIPPED and reply.payload:
            raise Tripped(Trip(reply.payload[0]))
        if reply.status != Status.OK:
            reason = _REFUSALS.get(reply.status, f"status {reply.status}")
            raise BenchError(f"The tester refused {command.name}: {reason}.")
        if len(reply.payload) != LAYOUTS[command].reply.size + reply_tail:
            raise LinkError(f"The tester's reply to {command.name} has the wrong length.")
        return reply.payload


def _parse_greeting(reply: Reply) -> Greeting:
    layout = LAYOUTS[Command.HELLO].reply
    version = reply.payload[0] if reply.payload else "unknown"
    if version != PROTOCOL_VERSION or len(reply.payload) != layout.size:
        raise BenchError(
            f"The tester speaks protocol version {version}, and this saberkit speaks {PROTOCOL_VERSION}. "
            "Flash the firmware of this release: run `pio run -t upload` in firmware/."
        )
    _, simulated, oscillator, tick_hz, ppm, resolution, platform, firmware = layout.unpack(reply.payload)
    return Greeting(
        simulated=simulated,
        level=platform.rstrip(b"\0").decode(errors="replace"),
        firmware=firmware.rstrip(b"\0").decode(errors="replace"),
        protocol_version=PROTOCOL_VERSION,
        oscillator=Oscillator(oscillator),
        timebase_hz=tick_hz,
        timebase_tolerance=ppm / 1e6,
        timing_resolution_s=resolution / tick_hz,
        boot_count=reply.boot_count,
    )
