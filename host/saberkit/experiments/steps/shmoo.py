"""Shmoos: Fmax at each voltage, and Vmin at each frequency."""

import math
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from saberkit.bench import BenchConfig
from saberkit.errors import InputError
from saberkit.experiments.prober import EDGE_REPEATS, Prober
from saberkit.experiments.search import EdgeSearch, bisection, drive, full_scan
from saberkit.experiments.step import Step
from saberkit.profiles import Chip
from saberkit.tomlfile import Hertz, one_of
from saberkit_base.rows import Row, ShmooRow

if TYPE_CHECKING:
    from saberkit.experiments.session import Session


class _Search(Step):
    """Follows the edge of the passing region, one line of the grid at a time."""

    row = ShmooRow
    runs_operations = True
    attempt_s = 0.065

    repeats: int | None = Field(None, ge=1, le=1000, strict=True)
    at_speed: bool = False

    @property
    def attempts(self) -> int:
        """For the cells at the edge."""
        return self.repeats or EDGE_REPEATS

    def _attempts_on_line(self, cells: int) -> int:
        return min(cells, 11) + 2 * (self.attempts - 1)

    def holds(self, row: Row) -> bool:
        return (
            isinstance(row, ShmooRow)
            and row.op in self.ops
            and row.vdd_v in self.vdd_v
            and self._may_try(row.freq_hz)
        )

    def _may_try(self, freq_hz: float) -> bool:
        return freq_hz in self.freq_hz

    def record(self) -> dict[str, Any]:
        return super().record() | {"repeats": self.attempts}


class Shmoo(_Search):
    name = "shmoo"

    search: Annotated[Literal["edge", "full"], one_of("search", ("edge", "full"))] = "edge"
    refine_hz: Hertz | None = Field(None, ge=1e3)

    def run(self, session: "Session") -> None:
        """From the highest voltage down, where the edge is best found first."""
        for op in self.ops:
            prober, search = Prober(session, op, self.at_speed), EdgeSearch(len(self.freq_hz), self.attempts)
            for vdd_v in reversed(self.vdd_v):
                self._line(prober, search, vdd_v)
                session.advance()

    def _line(self, prober: Prober, search: EdgeSearch, vdd_v: float) -> None:
        grid = self.freq_hz
        strategy = search.next_line() if self.search == "edge" else full_scan(len(grid), self.attempts)
        edge = drive(strategy, lambda index: prober.passes(vdd_v, grid[index]))
        if self.refine_hz and 0 < edge < len(grid):
            low_hz, fine_hz = grid[edge - 1], self.refine_hz
            between = math.ceil(round((grid[edge] - low_hz) / fine_hz, 6)) - 1
            drive(
                bisection(between, self.attempts),
                lambda index: prober.passes(vdd_v, low_hz + (index + 1) * fine_hz),
            )

    @property
    def attempts(self) -> int:
        """For each cell of a full scan, and for the cells at the edge of a search."""
        return self.repeats or (1 if self.search == "full" else EDGE_REPEATS)

    @property
    def units(self) -> int:
        return len(self.ops) * len(self.vdd_v)

    @property
    def expected_attempts(self) -> int:
        if self.search == "full":
            return self.units * len(self.freq_hz) * self.attempts
        refining = 4 * self.attempts if self.refine_hz else 0
        return self.units * (self._attempts_on_line(len(self.freq_hz)) + refining)

    @property
    def title(self) -> str:
        return f"shmoo ({self.search} search)"

    def _may_try(self, freq_hz: float) -> bool:
        refined = self.refine_hz is not None and self.freq_hz[0] < freq_hz < self.freq_hz[-1]
        return refined or super()._may_try(freq_hz)

    def check(self, config: BenchConfig, chip: Chip[Any, Any]) -> None:
        super().check(config, chip)
        if self.refine_hz and config.generator is None:
            raise InputError("refining Fmax needs a generator")


class Vmin(_Search):
    """The same search, along falling voltage."""

    name = "vmin"

    def run(self, session: "Session") -> None:
        for op in self.ops:
            prober, search = Prober(session, op, self.at_speed), EdgeSearch(len(self.vdd_v), self.attempts)
            for freq_hz in self.freq_hz:
                drive(search.next_line(), partial(self._passes, prober, freq_hz))
                session.advance()

    def _passes(self, prober: Prober, freq_hz: float, index: int) -> bool | None:
        return prober.passes(self.vdd_v[-1 - index], freq_hz)

    @property
    def units(self) -> int:
        return len(self.ops) * len(self.freq_hz)

    @property
    def expected_attempts(self) -> int:
        return self.units * self._attempts_on_line(len(self.vdd_v))
