"""Virtual temperature chambers around the board. The air ramps to its set point, and the die follows it."""

import re
from abc import ABC, abstractmethod
from typing import ClassVar

from saberkit.virtual.board import COLDEST_C, HOTTEST_C, Board

_RAMP_C_PER_S = 5 / 60
_MAX_LINE_BYTES = 1024


class VirtualChamber(ABC):
    """An `Endpoint`. Until it is given a set point, it leaves the board at whatever temperature it has."""

    ending: ClassVar[bytes] = b"\n"

    def __init__(self, board: Board) -> None:
        self._board = board
        self._partial = b""
        self._moved_s = board.timeline.now()
        self._set_point_c: float | None = None
        self.running = True

    @property
    def air_c(self) -> float:
        return self._board.temperature_c

    @property
    def set_point_c(self) -> float:
        return self.air_c if self._set_point_c is None else self._set_point_c

    def take(self, set_point_c: float) -> bool:
        """Whether the set point is one that the chamber can reach."""
        if reachable := COLDEST_C <= set_point_c <= HOTTEST_C:
            self._set_point_c = set_point_c
        return reachable

    @abstractmethod
    def answer(self, message: str) -> str | None: ...

    def connected(self) -> None:
        self._partial = b""

    def receive(self, data: bytes) -> bytes:
        self.poll()
        *lines, partial = (self._partial + data).split(self.ending)
        self._partial = partial[-_MAX_LINE_BYTES:]
        replies = (self.answer(line.decode("ascii", "replace").strip().upper()) for line in lines)
        return b"".join(reply.encode() + self.ending for reply in replies if reply is not None)

    def poll(self) -> bytes:
        now_s = self._board.timeline.now()
        reach_c, self._moved_s = _RAMP_C_PER_S * (now_s - self._moved_s), now_s
        if self.running:
            self._board.set_temperature(
                min(max(self.set_point_c, self.air_c - reach_c), self.air_c + reach_c)
            )
        return b""


class VirtualF4T(VirtualChamber):
    """Its link is in Fahrenheit, as a program before may have left it."""

    def answer(self, message: str) -> str | None:
        if setting := re.fullmatch(r":SOUR(?:CE)?:CLO(?:OP)?1:SPO(?:INT)? (-?\d+(?:\.\d*)?)", message):
            self.take(round((float(setting[1]) - 32) / 1.8, 2))
            return None
        if query := re.fullmatch(r":SOUR(?:CE)?:CLO(?:OP)?1:(PVAL(?:UE)?|SPO(?:INT)?)\?", message):
            return f"{(self.air_c if query[1].startswith('PV') else self.set_point_c) * 1.8 + 32:.4f}"
        if re.fullmatch(r":UNIT:TEMP(?:ERATURE)?\?", message):
            return "F"
        return '"Watlow Electric","F4T1L4EAA1H1AAA",SIMULATED,"4.08"' if message == "*IDN?" else None


class VirtualEspec(VirtualChamber):
    """It starts in standby, where a set point does nothing."""

    ending = b"\r\n"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self.running = False

    def answer(self, message: str) -> str:
        command = message.replace(" ", "")
        if setting := re.fullmatch(r"TEMP,S(-?\d+(?:\.\d)?)", command):
            return f"OK:{message}" if self.take(float(setting[1])) else "NA:DATA OUT OF RANGE"
        if command in ("MODE,CONSTANT", "MODE,STANDBY"):
            self.running = command == "MODE,CONSTANT"
            return f"OK:{message}"
        return {
            "ROM?": "P3ARCCN SIMULATED",
            "TEMP?": f"{self.air_c:.1f},{self.set_point_c:.1f},{HOTTEST_C:.1f},{COLDEST_C:.1f}",
        }.get(command, "NA:CMD ERR")


CHAMBERS: dict[str, type[VirtualChamber]] = {"f4t": VirtualF4T, "espec": VirtualEspec}
