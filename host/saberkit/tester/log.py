"""`tester.log`: the link's traffic as text, and a port that plays it back.

Each line is one request and what came of it, with payloads in hexadecimal:

    SET_CLK1 40420f00 -> OK
    CHECK 0000 -> OK 00000000ffff retries=1
    PING -> NOT_GREETED boot=2
    LOAD 0000 -> SILENT

The boot count is given when it changes. A keep-alive that succeeds says nothing, and is left out. One
that fails has `after=N` for the N that were left out just before it, so that a replay fails at the same one.
"""

import re
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from saberkit.errors import InputError
from saberkit.tester import protocol
from saberkit.tester.protocol import BASE_BAUD, REPLY_HEADER, REQUEST_HEADER, Command, Status
from saberkit_base.textfile import read_text

_REPLAY_SCHEME = "replay://"
SILENT, PORT_LOST = "SILENT", "PORT_LOST"

_MAX_LOG_BYTES = 200_000_000
_KEEP_ALIVE = bytes([Command.PING])
_HEX = r"((?: (?:[0-9a-f]{2})+)?)"
_NOTES = r"(?: boot=(\d+))?(?: retries=\d+)?(?: after=(\d+))?"
_LINE = re.compile(rf"([A-Z_0-9]+){_HEX} -> ([A-Z_0-9]+){_HEX}{_NOTES}")


class LinkLog:
    def __init__(self, write_line: Callable[[str], None]) -> None:
        self._write_line = write_line
        self._boot_count: int | None = None
        self._left_out = 0

    def answered(self, request: bytes, status: int, boot_count: int, payload: bytes, retries: int) -> None:
        """`request` is the command's code and its payload."""
        rebooted = boot_count != self._boot_count or request[0] == Command.HELLO
        self._boot_count = boot_count
        notes = [f"boot={boot_count}"] * rebooted + [f"retries={retries}"] * bool(retries)
        if notes or status != Status.OK or request != _KEEP_ALIVE:
            name = next((known.name for known in Status if known == status), str(status))
            self.ended(request, name, payload.hex(), *notes)
        else:
            self._left_out += 1

    def ended(self, request: bytes, *outcome: str) -> None:
        if self._left_out and request == _KEEP_ALIVE and outcome[0] != Status.OK.name:
            outcome += (f"after={self._left_out}",)
        self._left_out = 0
        self._write_line(" ".join(filter(None, [_describe(request), "->", *outcome])))


def _describe(request: bytes) -> str:
    return f"{Command(request[0]).name} {request[1:].hex()}".strip()


def replayed_file(port: str | None) -> Path | None:
    """The log that a port named `replay://FILE` plays back."""
    return Path(port.removeprefix(_REPLAY_SCHEME)) if port and port.startswith(_REPLAY_SCHEME) else None


class Diverged(AssertionError):
    """The program asked the tester for something other than the log has next."""


class _Entry(NamedTuple):
    line: int
    request: bytes
    outcome: str
    payload: bytes
    boot_count: int
    after: int = 0


class ReplayPort:
    """Stands in for the serial port, and answers each request as the log says that the tester did.

    The greeting is changed to say "simulated", so that a replay cannot pass for a measurement.
    """

    def __init__(self, path: Path) -> None:
        self.port = f"{_REPLAY_SCHEME}{path}"
        self.baudrate = BASE_BAUD
        self._entries = deque(_entries(path))
        self._reader = protocol.FrameReader()
        self._boot_count = 0
        self._timed_replies = {_KEEP_ALIVE: b""}
        self._last_request = self._unread = b""

    @property
    def in_waiting(self) -> int:
        return len(self._unread)

    def read(self, size: int) -> bytes:
        data, self._unread = self._unread[:size], self._unread[size:]
        return data

    def write(self, data: bytes) -> None:
        for body in self._reader.feed(data):
            if body and body != self._last_request:
                self._last_request = body
                self._answer(REQUEST_HEADER.unpack_from(body)[0], body[REQUEST_HEADER.size - 1 :])

    def close(self) -> None:
        """The place in the log is kept, for a program that opens the port again."""

    def _answer(self, sequence: int, request: bytes) -> None:
        entry = self._take(request)
        if entry.outcome == PORT_LOST:
            raise OSError(f"as in line {entry.line} of the log")
        if entry.outcome != SILENT:
            status, payload, self._boot_count = Status[entry.outcome], entry.payload, entry.boot_count
            if request[0] == Command.HELLO:
                payload = payload[:1] + b"\1" + payload[2:]
            self._unread += protocol.encode_frame(
                REPLY_HEADER.pack(sequence, status, entry.boot_count) + payload
            )

    def _take(self, request: bytes) -> _Entry:
        entries = self._entries
        # A keep-alive leaves no line, so it must not use up the readings that follow.
        while request != _KEEP_ALIVE and entries and entries[0].request != request and _is_timed(entries[0]):
            self._note(entries.popleft())
        if entries and entries[0].request == request and entries[0].after:
            entries[0] = entries[0]._replace(after=entries[0].after - 1)
        elif entries and entries[0].request == request:
            return self._note(entries.popleft())
        if request in self._timed_replies:
            return _Entry(0, request, Status.OK.name, self._timed_replies[request], self._boot_count)
        logged = (
            f"line {entries[0].line} has {_describe(entries[0].request)}" if entries else "the log has ended"
        )
        raise Diverged(f"{self.port}: the program sent {_describe(request)}, but {logged}")

    def _note(self, entry: _Entry) -> _Entry:
        if _is_timed(entry):
            self._timed_replies[entry.request] = entry.payload
        return entry


def _is_timed(entry: _Entry) -> bool:
    """Keep-alives come by the clock, and so may a program's looks at the monitors."""
    return entry.request in (_KEEP_ALIVE, bytes([Command.MONITOR])) and entry.outcome == Status.OK.name


def _entries(path: Path) -> list[_Entry]:
    entries: list[_Entry] = []
    outcomes, boot_count = (*Status.__members__, SILENT, PORT_LOST), 0
    for number, line in enumerate(read_text(path, max_bytes=_MAX_LOG_BYTES).splitlines(), start=1):
        if not line.strip() or line.startswith("#"):
            continue
        match = _LINE.fullmatch(line.strip())
        if not (match and match[1] in Command.__members__ and match[3] in outcomes):
            raise InputError(f"{path}, line {number}: this is no line of a tester.log: {line[:60]!r}")
        boot_count = int(match[5] or boot_count) & 0xFFFF
        request = bytes([Command[match[1]]]) + bytes.fromhex(match[2])
        entries.append(
            _Entry(number, request, match[3], bytes.fromhex(match[4]), boot_count, int(match[6] or 0))
        )
    return entries
