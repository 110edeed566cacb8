"""Finding one operation's Fmax at each voltage to within 1 %, with no grid from the user."""

import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from saberkit.experiments.error_rate import descent, step_down
from saberkit.experiments.prober import MANY_VECTORS, Prober
from saberkit.experiments.search import EdgeSearch, bisection, drive
from saberkit_base.rows import FmaxSearchRow, Outcome, ShmooRow

if TYPE_CHECKING:
    from saberkit.experiments.session import Session

LOWEST_HZ = 1e6
TYPICAL_SECONDS = 2.0  # of bench time, for one voltage
_COARSE_RATIO = 1.12
_FINE_RATIO = 1.01


@dataclass(frozen=True)
class Edge:
    """The highest clock that passed, if any did, and the next one up with its outcome, if one failed."""

    passing_hz: float | None
    failing_hz: float | None
    failure: Outcome | None


class FmaxFinder:
    """Ask from the highest voltage down. An edge that an earlier shmoo of the run found is only refined."""

    def __init__(
        self, session: "Session", op: str, repeats: int, max_error_rate: float | None = None
    ) -> None:
        self._session = session
        self._op = op
        self._repeats = repeats
        self._max_error_rate = max_error_rate
        self._prober = Prober(session, op, row_type=FmaxSearchRow)
        self._grid = self._ladder(LOWEST_HZ, session.bench.clk2.highest_hz, _COARSE_RATIO)
        self._search = EdgeSearch(len(self._grid), repeats)

    def at(self, vdd_v: float) -> Edge:
        def passes(freq_hz: float) -> bool | None:
            return self._prober.passes(vdd_v, freq_hz)

        edge = self._known(vdd_v)
        if edge.passing_hz is None or (edge.failing_hz is None and edge.passing_hz < self._grid[-1]):
            drive(self._search.next_line(), lambda index: passes(self._grid[index]))
            edge = self._known(vdd_v)
        if edge.passing_hz and edge.failing_hz:
            between = self._ladder(edge.passing_hz, edge.failing_hz, _FINE_RATIO)[1:-1]
            drive(bisection(len(between), self._repeats), lambda index: passes(between[index]))
        if self._max_error_rate and (fmax_hz := self._known(vdd_v).passing_hz):
            self._hold(vdd_v, fmax_hz, self._max_error_rate)
        return self._known(vdd_v)

    def _hold(self, vdd_v: float, fmax_hz: float, error_rate: float) -> None:
        stops_hz = [*self._grid, *(row.freq_hz for row in self._line(vdd_v))]
        wanted_hz = descent(fmax_hz, stops_hz, fmax_hz * (_FINE_RATIO - 1))
        # A shmoo's own clocks are kept as they are, since Fmax may be one of them.
        nearest_hz = self._session.bench.clk2.nearest_hz
        clocks_hz = {hz if hz in stops_hz else min(nearest_hz(hz), fmax_hz) for hz in wanted_hz}
        many = Prober(self._session, self._op, row_type=FmaxSearchRow, vectors=MANY_VECTORS)
        drive(step_down(sorted(clocks_hz, reverse=True), error_rate), partial(many.passes, vdd_v))

    def _ladder(self, low_hz: float, high_hz: float, ratio: float) -> list[float]:
        """From one to the other, in steps of at most `ratio`, on clocks that the bench can make."""
        steps = max(math.ceil(math.log(high_hz / low_hz, ratio)), 1)
        rungs = (low_hz * (high_hz / low_hz) ** (step / steps) for step in range(1, steps))
        nearest = map(self._session.bench.clk2.nearest_hz, rungs)
        return sorted({low_hz, high_hz, *(freq_hz for freq_hz in nearest if low_hz < freq_hz < high_hz)})

    def _line(self, vdd_v: float) -> list[ShmooRow]:
        """Every attempt of the run so far at this voltage."""
        task = self._session.task
        here = (task.chip, task.temperature_c, self._op, vdd_v)
        return [
            row
            for row in self._session.results
            if isinstance(row, ShmooRow) and (row.chip, row.temperature_c, row.op, row.vdd_v) == here
        ]

    def _known(self, vdd_v: float) -> Edge:
        line = self._line(vdd_v)
        first = min((r for r in line if r.outcome != Outcome.PASS), key=lambda r: r.freq_hz, default=None)
        passing_hz = max((r.freq_hz for r in line if not first or r.freq_hz < first.freq_hz), default=None)
        return Edge(passing_hz, first.freq_hz if first else None, first.outcome if first else None)
