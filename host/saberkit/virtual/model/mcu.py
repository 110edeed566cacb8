"""The tester's end of the link, as in sk_tester.c: each request is executed once."""

from saberkit.pins import RST
from saberkit.tester.protocol import REPLY_HEADER, REQUEST_HEADER, FrameReader, Status, encode_frame
from saberkit.virtual.board import Board
from saberkit.virtual.model.chip import ModelChip
from saberkit.virtual.model.commands import Commands

_BITS_PER_BYTE = 10


class ModelMcu:
    def __init__(self, board: Board, chip: ModelChip, firmware: str) -> None:
        self._firmware = firmware
        self._board = board
        self._chip = chip
        self._timeline = board.timeline
        self._boot_count = 0

    def boot(self) -> None:
        self._boot_count = (self._boot_count + 1) & 0xFFFF
        self._chip.drive(RST)
        self._commands = Commands(self._board, self._chip, self._firmware)
        self._reader = FrameReader()
        self._last_request = self._last_reply = b""
        self._last_heard_s = self._timeline.now()
        self._reported_damage = False

    def receive(self, data: bytes) -> bytes:
        self._transfer(data, self._commands.baud)
        self.poll()
        return b"".join(
            self._answer(body) if body else self._report_damage() for body in self._reader.feed(data)
        )

    def poll(self) -> bytes:
        self._commands.supervise(self._timeline.now() - self._last_heard_s)
        return b""

    def _answer(self, request: bytes) -> bytes:
        baud = self._commands.baud  # a new rate takes effect after its reply
        if request != self._last_request:
            sequence, command = REQUEST_HEADER.unpack_from(request)
            status, payload = self._commands.execute(command, request[REQUEST_HEADER.size :])
            self._last_request = request
            self._last_reply = encode_frame(REPLY_HEADER.pack(sequence, status, self._boot_count) + payload)
        self._transfer(self._last_reply, baud)
        self._last_heard_s, self._reported_damage = self._timeline.now(), False
        return self._last_reply

    def _report_damage(self) -> bytes:
        if self._reported_damage:
            return b""
        self._reported_damage = True
        report = encode_frame(REPLY_HEADER.pack(0, Status.DAMAGED, self._boot_count))
        self._transfer(report, self._commands.baud)
        return report

    def _transfer(self, data: bytes, baud: int) -> None:
        self._timeline.sleep(_BITS_PER_BYTE * len(data) / baud)
