"""Which cells of one line of a shmoo to try. The strategies are generators, and know nothing of a bench.

A line of cells runs from the easiest (index 0) to the hardest. A strategy yields the index of each
attempt and is sent whether it passed, or `None` where the bench could not tell:

    search = EdgeSearch(size=90, repeats=3)
    for vdd in from_highest_to_lowest:
        edge = drive(search.next_line(), lambda index: passes(vdd, freq[index]))

A line's *edge* is the number of cells that pass before the first that does not. A *hole* is a cell that
fails although a harder one passes. `bands.py` extends the search to holes that run through every line.
"""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

Place = TypeVar("Place")
Result = TypeVar("Result")
Strategy = Generator[int, bool | None, Result]

_CONFIRM_BELOW = 4  # cells before the edge that must pass
_CONFIRM_ABOVE = 2  # cells from the edge on that must fail
_SPOT_CHECKS = 2  # spread over the rest of the passing region, and moved on each line
_GOLDEN_RATIO = 0.618034


def drive(strategy: Generator[Place, bool | None, Result], attempt: Callable[[Place], bool | None]) -> Result:
    """Run a strategy to its end."""
    try:
        place = next(strategy)
        while True:
            place = strategy.send(attempt(place))
    except StopIteration as finished:
        result: Result = finished.value
        return result


@dataclass
class Line:
    """The attempts so far. A cell passes only if every attempt on it did."""

    size: int
    attempts: dict[int, list[bool | None]] = field(default_factory=dict)

    def test(self, index: int, times: int = 1) -> Strategy[bool]:
        results = self.attempts.setdefault(index, [])
        while len(results) < times:
            results.append((yield index))
        return all(results)

    def test_all(self, indices: Iterable[int], times: int = 1) -> Strategy[None]:
        for index in indices:
            if 0 <= index < self.size:
                yield from self.test(index, times)

    @property
    def edge(self) -> int:
        return min((index for index, results in self.attempts.items() if not all(results)), default=self.size)

    @property
    def passed(self) -> set[int]:
        return {index for index, results in self.attempts.items() if all(results)}

    @property
    def holes(self) -> set[int]:
        last = max(self.passed, default=0)
        return {index for index, results in self.attempts.items() if index < last and False in results}

    def narrow(self, passing: int, failing: int, times: int = 1) -> Strategy[None]:
        """Bisect between two cells. Either may lie just off the line."""
        while failing - passing > 1:
            middle = (passing + failing) // 2
            if (yield from self.test(middle, times)):
                passing = middle
            else:
                failing = middle


def full_scan(size: int, repeats: int = 1) -> Strategy[int]:
    line = Line(size)
    yield from line.test_all(range(size), repeats)
    return line.edge


def bisection(size: int, repeats: int = 1) -> Strategy[int]:
    """Right only where the line has no holes, so it serves for refining between two neighbours."""
    line = Line(size)
    yield from line.narrow(-1, size, repeats)
    return line.edge


class EdgeSearch:
    """Follows the edge from line to line, and trusts it only while everything is in order.

    Real silicon has holes, mostly where a second failure mechanism takes over. So a line is scanned when
    it shows a hole. Its passing region is scanned when the edge falls much faster than it did before, or
    when the previous line had holes.
    """

    def __init__(self, size: int, repeats: int = 1) -> None:
        self._size = size
        self._repeats = repeats
        self._lines: list[Line] = []
        self._last_passed: dict[int, int] = {}  # for each cell, the latest line on which it did

    def next_line(self) -> Strategy[int]:
        line = Line(self._size)
        before = self._lines[-1] if self._lines else Line(self._size)
        if (yield from line.test(0)):
            yield from self._locate(line)
        yield from self._confirm(line)
        if before.holes or self._falls_suddenly(line.edge):
            yield from line.test_all(range(line.edge))
        else:
            yield from line.test_all(self._spots(line.edge - _CONFIRM_BELOW))
        yield from self._settle(line, before)
        self._lines.append(line)
        self._last_passed |= dict.fromkeys(line.passed, len(self._lines))
        return line.edge

    def _last_fall(self) -> int:
        return max(0, self._lines[-2].edge - self._lines[-1].edge) if len(self._lines) > 1 else 0

    def _falls_suddenly(self, edge: int) -> bool:
        # An edge beyond the end of the line has no known slope.
        if len(self._lines) < 2 or self._lines[-2].edge == self._size:
            return False
        return self._lines[-1].edge - edge > 2 * self._last_fall() + 1

    def _locate(self, line: Line) -> Strategy[None]:
        """Step out from the predicted edge in doubling strides until the answer changes, then bisect."""
        passing, failing = 0, self._size
        if self._lines:
            index, stride = min(max(self._lines[-1].edge - self._last_fall() - 1, 1), self._size - 1), 1
            while passing < index < failing:
                if (yield from line.test(index)):
                    passing, index = index, index + stride
                else:
                    failing, index = index, index - stride
                stride *= 2
        yield from line.narrow(passing, failing)

    def _confirm(self, line: Line) -> Strategy[None]:
        """Try both sides of the edge, and do so again whenever that moves it."""
        edge = None
        while edge != line.edge:
            edge = line.edge
            yield from line.test_all(range(edge - _CONFIRM_BELOW, edge + _CONFIRM_ABOVE))
            yield from line.test_all([edge - 1, edge], self._repeats)

    def _settle(self, line: Line, neighbour: Line) -> Strategy[None]:
        """Scan a line that has holes. Its edge may be a hole of its neighbour's, so look past those first."""
        yield from self._confirm(line)
        yield from line.test_all(sorted({hole + 1 for hole in neighbour.holes} & neighbour.passed))
        if line.holes:
            # Where the neighbour was scanned, it shows how far out a pass can be expected.
            reach = max(neighbour.passed) if neighbour.holes else self._size
            yield from line.test_all(range(reach))
            while reach <= min(max(line.passed, default=0) + _CONFIRM_ABOVE, self._size - 1):
                yield from line.test(reach)
                reach += 1
            yield from self._confirm(line)

    def _spots(self, region: int) -> list[int]:
        """In each part of the region, the cell that has gone longest without a pass on any line."""
        shift = len(self._lines) * _GOLDEN_RATIO % 1
        spots = []
        for part in range(_SPOT_CHECKS):
            low, aim, high = ((part + share) * region / _SPOT_CHECKS for share in (0, shift, 1))
            ranked = [(self._last_passed.get(i, 0), abs(i - aim), i) for i in range(int(low), int(high))]
            spots += [min(ranked)[-1]] if ranked else []
        return spots
