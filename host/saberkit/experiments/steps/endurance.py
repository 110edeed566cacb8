"""The error rate at a point: one operation, over and over, on changing vectors."""

from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

from pydantic import Field

from saberkit.experiments.prober import ATTEMPT_S, MANY_VECTORS, UPLOAD_S, Prober
from saberkit.experiments.step import MAX_ATTEMPTS, Step
from saberkit_base.rows import Row, ShmooRow

if TYPE_CHECKING:
    from saberkit.experiments.session import Session

_PROGRESS_PARTS = 10


@dataclass(frozen=True, kw_only=True)
class EnduranceRow(ShmooRow):
    table = "endurance"
    title = "Endurance attempts"


class Endurance(Step):
    name = "endurance"
    row = EnduranceRow
    runs_operations = True
    attempt_s = ATTEMPT_S + UPLOAD_S

    attempts: int = Field(1000, ge=1, le=MAX_ATTEMPTS, strict=True)  # at each point
    at_speed: bool = False

    def run(self, session: "Session") -> None:
        """The count is fixed beforehand: stopping on what was seen would make the interval inexact."""
        for op, vdd_v, freq_hz in product(self.ops, reversed(self.vdd_v), self.freq_hz):
            prober = Prober(session, op, self.at_speed, EnduranceRow, MANY_VECTORS)
            for part in range(self._parts):
                for _ in range(part, self.attempts, self._parts):
                    prober.passes(vdd_v, freq_hz)
                session.advance()

    @property
    def _points(self) -> int:
        return len(self.ops) * len(self.vdd_v) * len(self.freq_hz)

    @property
    def _parts(self) -> int:
        return min(self.attempts, _PROGRESS_PARTS)

    @property
    def units(self) -> int:
        return self._points * self._parts

    @property
    def expected_attempts(self) -> int:
        return self._points * self.attempts

    def holds(self, row: Row) -> bool:
        return (
            isinstance(row, EnduranceRow)
            and row.op in self.ops
            and row.vdd_v in self.vdd_v
            and row.freq_hz in self.freq_hz
        )

    def describe(self) -> list[str]:
        return [*super().describe(), f"{self.attempts:,} attempts a point"]
