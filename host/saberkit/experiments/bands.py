"""An edge search that no failing band escapes.

A resonance, of the package or of the board, makes a *band* of frequencies fail at every voltage. One pass at
any voltage therefore clears a frequency, and one failure is a reason to try it at the others. The search
yields the line and the column of each attempt, since it goes back to lines that it had finished:

    search = BandSearch(size=90, repeats=3)
    for _ in voltages:
        edges = drive(search.advance(), lambda cell: passes(voltages[cell.line], freq[cell.column]))
"""

from collections.abc import Generator
from typing import NamedTuple

from saberkit.experiments.search import EdgeSearch, Line, Result, Strategy

BAND_CELLS = 3  # the narrowest band that is sure to be found


class Cell(NamedTuple):
    line: int
    column: int


def _on_line(number: int, strategy: Strategy[Result]) -> Generator[Cell, bool | None, Result]:
    try:
        index = next(strategy)
        while True:
            index = strategy.send((yield Cell(number, index)))
    except StopIteration as finished:
        result: Result = finished.value
        return result


class BandSearch(EdgeSearch):
    def advance(self) -> Generator[Cell, bool | None, dict[int, int]]:
        """Search one more line. Gives the edge of each earlier line that this moved, and then its own."""
        number = len(self._lines)
        yield from _on_line(number, self.next_line())
        line, before = self._lines[number], self._lines[number - 1]
        yield from _on_line(number, self._comb(line))
        yield from _on_line(number, self._look_beyond(line))
        yield from _on_line(number, self._settle(line, before if number else Line(self._size)))
        moved = yield from self._carry_back(line)
        if moved:
            yield from _on_line(number, self._settle(line, before))
        self._last_passed |= dict.fromkeys(line.passed, len(self._lines))
        return moved | {number: line.edge}

    def _comb(self, line: Line) -> Strategy[None]:
        """Leave no `BAND_CELLS` in a row under the edge that have not passed on some line."""
        untried = 0
        for index in range(line.edge):
            untried = 0 if index in self._last_passed or index in line.attempts else untried + 1
            if untried == BAND_CELLS:
                untried = 0
                if not (yield from line.test(index)):
                    return

    def _look_beyond(self, line: Line) -> Strategy[None]:
        """Where no line has got further, the edge may be the near side of a band."""
        if False in line.attempts.get(line.edge, ()) and max(self._last_passed, default=0) <= line.edge:
            strides = self._size.bit_length() if len(self._lines) == 1 else 1
            yield from line.test_all(line.edge + (BAND_CELLS << doubling) for doubling in range(strides))

    def _carry_back(self, line: Line) -> Generator[Cell, bool | None, dict[int, int]]:
        """Try what failed here on the earlier lines, nearest first, for as long as it fails there too."""
        suspects, moved = line.holes | ({line.edge} - self._last_passed.keys()), {}
        for number in reversed(range(len(self._lines) - 1)):
            if not suspects:
                break
            earlier = self._lines[number]
            edge = earlier.edge
            yield from _on_line(number, earlier.test_all(sorted(i for i in suspects if i < edge)))
            if earlier.edge < edge:
                yield from _on_line(number, self._settle(earlier, Line(self._size)))
                moved[number] = earlier.edge
            self._last_passed = dict.fromkeys(earlier.passed, number + 1) | self._last_passed
            suspects -= earlier.passed
        return moved
