"""One request, one reply, over a line that may lose, repeat or invent bytes.

A request is sent again, unchanged, until its reply arrives; the tester executes it once. How long to listen
for a reply is a matter of real time. Every other wait goes through the bench's clock.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import serial

from saberkit.clock import Clock, WallClock
from saberkit.tester import protocol
from saberkit.tester.errors import LinkError
from saberkit.tester.log import PORT_LOST, SILENT, LinkLog
from saberkit.tester.protocol import BASE_BAUD, MAX_ATTEMPTS, REPLY_HEADER, Command, Status
from saberkit.tester.results import Statistics

_FIRST_FALLBACK_ATTEMPT = 3
_PROBATION_S = 1.2 * protocol.BAUD_PROBATION_MS / 1000
_REAL_TIME = WallClock()


class Reply(NamedTuple):
    status: int
    boot_count: int
    payload: bytes


class Link:
    def __init__(
        self, port: serial.Serial, clock: Clock, timeout_s: float, statistics: Statistics, log: LinkLog
    ) -> None:
        self._log = log
        self._port = port
        self._clock = clock
        self._timeout_s = timeout_s
        self._statistics = statistics
        self._reader = protocol.FrameReader()
        # A random start keeps the replies to an earlier process from being taken for ours.
        self._sequence = secrets.randbits(16)
        self._unfinished_s = 0.0

    @property
    def baud(self) -> int:
        return self._port.baudrate

    def set_baud(self, baud: int) -> None:
        with self._port_errors():
            self._port.baudrate = baud

    def fall_back(self) -> None:
        """Returns to the base rate, and gives the tester the time that it takes to do the same."""
        self.set_baud(BASE_BAUD)
        self._clock.sleep(_PROBATION_S)

    def close(self) -> None:
        with suppress(OSError):
            self._port.close()

    def exchange(
        self, command: Command, payload: bytes = b"", busy_s: float = 0, attempts: int = MAX_ATTEMPTS
    ) -> Reply:
        """The reply to a request that keeps the tester busy for at most `busy_s`."""
        self._sequence = (self._sequence + 1) & 0xFFFF
        frame = protocol.encode_frame(protocol.REQUEST_HEADER.pack(self._sequence, command) + payload)
        request = bytes([command]) + payload
        self._statistics.requests += 1
        received_before = self._statistics.bytes_received
        # After a Ctrl-C, the tester may still be at work on the request before.
        busy_s = self._unfinished_s = self._unfinished_s + busy_s
        # An earlier process may have left the tester at another rate, and so may a lost reply to SET_BAUD.
        rate_in_doubt = self.baud != BASE_BAUD or command in (Command.HELLO, Command.SET_BAUD)
        for attempt in range(attempts):
            if attempt:
                self._statistics.retries += 1
            if attempt >= _FIRST_FALLBACK_ATTEMPT and rate_in_doubt:
                self.fall_back()
            listen_s = self._timeout_s + (busy_s if attempt < 2 else 0)
            try:
                with self._port_errors():
                    self._send(frame)
                    reply = self._listen(listen_s, give_up_on_damage=attempt == 0 and attempts > 1)
            except LinkError:
                self._log.ended(request, PORT_LOST)
                raise
            if reply:
                self._unfinished_s = 0
                self._log.answered(request, *reply, retries=attempt)
                return reply
        self._unfinished_s = 0
        self._log.ended(request, SILENT)
        raise LinkError(self._diagnose(command, self._statistics.bytes_received - received_before))

    def _send(self, frame: bytes) -> None:
        self._statistics.bytes_sent += len(frame)
        with suppress(serial.SerialTimeoutException):  # A stalled port is one more way to lose bytes.
            self._port.write(frame)

    def _listen(self, seconds: float, give_up_on_damage: bool) -> Reply | None:
        """Only the first attempt gives up early, because one fault can damage many frames."""
        deadline = _REAL_TIME.now() + seconds
        while True:
            late, damaged = _REAL_TIME.now() >= deadline, False
            if late:
                # A virtual bench returns from this once it has dealt with all that was sent to it. The
                # last read below then finds any reply that a busy PC held up.
                self._clock.sleep(0)
            for body in self._reader.feed(self._receive()):
                if body is None or len(body) < REPLY_HEADER.size:
                    damaged = True
                    continue
                sequence, status, boot_count = REPLY_HEADER.unpack_from(body)
                if status == Status.DAMAGED:
                    damaged = True
                elif sequence == self._sequence:
                    return Reply(status, boot_count, body[REPLY_HEADER.size :])
            if late or (damaged and give_up_on_damage):
                return None

    def _receive(self) -> bytes:
        """Takes all that has arrived, or waits a little for one byte."""
        data = self._port.read(max(1, self._port.in_waiting))
        self._statistics.bytes_received += len(data)
        return data

    def _diagnose(self, command: Command, bytes_heard: int) -> str:
        failure = f"The tester on {self._port.port} did not answer {command.name}"
        if bytes_heard:
            return (
                f"{failure}: {bytes_heard} bytes came, but no whole reply. Another program may be reading "
                "the port, or the board may be running other firmware."
            )
        return f"{failure}. Check the cable, and flash the board with `pio run -t upload` in firmware/."

    @contextmanager
    def _port_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            raise LinkError(
                f"The port {self._port.port} was lost: the board was unplugged, or another program is "
                f"using it ({error})."
            ) from error
