"""Shmoos: Fmax at each voltage, and Vmin at each frequency."""

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from saberkit.bench import BenchConfig
from saberkit.errors import InputError
from saberkit.experiments.bands import BAND_CELLS, BandSearch
from saberkit.experiments.error_rate import ErrorRate, descent, step_down, typical_attempts
from saberkit.experiments.prober import ATTEMPT_S, EDGE_REPEATS, MANY_VECTORS, UPLOAD_S, Prober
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
    attempt_s = ATTEMPT_S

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
    max_error_rate: ErrorRate | None = None

    def run(self, session: "Session") -> None:
        """From the highest voltage down, where the edge is best found first."""
        for op in self.ops:
            prober = Prober(session, op, self.at_speed)
            for edges in self._edges(prober):
                for vdd_v, edge in edges.items():
                    if edge:
                        self._finish_line(session, op, prober, vdd_v, edge)
                session.advance()

    def _edges(self, prober: Prober) -> Iterator[dict[float, int]]:
        """After each line, its edge and those of the earlier lines that a band has moved, by voltage."""
        grid, voltages = self.freq_hz, self.vdd_v[::-1]
        search = BandSearch(len(grid), self.attempts)

        def passes(line: int, column: int) -> bool | None:
            return prober.passes(voltages[line], grid[column])

        for line in range(len(voltages)):
            if self.search == "edge":
                edges = drive(search.advance(), lambda cell: passes(*cell))
            else:
                edges = {line: drive(full_scan(len(grid), self.attempts), partial(passes, line))}
            yield {voltages[number]: edge for number, edge in edges.items()}

    def _finish_line(self, session: "Session", op: str, prober: Prober, vdd_v: float, edge: int) -> None:
        """Refine its Fmax, and then lower that until the error rate holds."""
        grid, stops_hz = self.freq_hz, list(self.freq_hz[:edge])

        def passes(freq_hz: float) -> bool | None:
            stops_hz.append(freq_hz)
            return prober.passes(vdd_v, freq_hz)

        fmax_hz = low_hz = grid[edge - 1]
        if (fine_hz := self.refine_hz) and edge < len(grid):
            between = math.ceil(round((grid[edge] - low_hz) / fine_hz, 6)) - 1
            steps = drive(bisection(between, self.attempts), lambda i: passes(low_hz + (i + 1) * fine_hz))
            fmax_hz = low_hz + steps * fine_hz
        if self.max_error_rate:
            many = Prober(session, op, self.at_speed, vectors=MANY_VECTORS)
            clocks_hz = descent(fmax_hz, stops_hz, fine_hz or math.inf)
            drive(step_down(clocks_hz, self.max_error_rate), partial(many.passes, vdd_v))

    @property
    def attempts(self) -> int:
        """For each cell of a full scan, and for the cells at the edge of a search."""
        return self.repeats or (1 if self.search == "full" else EDGE_REPEATS)

    @property
    def units(self) -> int:
        return len(self.ops) * len(self.vdd_v)

    @property
    def expected_attempts(self) -> int:
        cells = len(self.freq_hz)
        finishing = (4 * self.attempts if self.refine_hz else 0) + typical_attempts(self.max_error_rate)
        if self.search == "full":
            return self.units * (cells * self.attempts + finishing)
        return self.units * (self._attempts_on_line(cells) + finishing) + len(self.ops) * (
            cells // BAND_CELLS
        )

    @property
    def seconds(self) -> float:
        return super().seconds + self.units * typical_attempts(self.max_error_rate) * UPLOAD_S

    @property
    def title(self) -> str:
        return f"shmoo ({self.search} search)"

    def describe(self) -> list[str]:
        rate = self.max_error_rate
        return [*super().describe(), *([f"error rate under {100 * rate:g} %"] if rate else [])]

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
