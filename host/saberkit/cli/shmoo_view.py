"""A shmoo drawn in characters."""

import math
from collections import defaultdict
from itertools import takewhile

from rich.text import Text

from saberkit.experiments.step import Step
from saberkit_base.rows import Outcome, ShmooRow
from saberkit_base.units import format_quantity

# Each state has its own character, so that colour is never needed.
_CELLS = {
    "pass": ("█", "green"),
    "fail": ("x", "red"),
    "mixed": ("▒", "yellow"),
    "bench": ("?", "magenta"),
    "untested": ("·", "dim"),
}
_MARGIN = 9
_OTHER_LINES = 6


def _state(outcomes: list[Outcome]) -> str:
    passes = {outcome == Outcome.PASS for outcome in outcomes if outcome.judges_chip}
    if not passes:
        return "bench" if outcomes else "untested"
    return "mixed" if len(passes) == 2 else "pass" if True in passes else "fail"


def _groups(values: tuple[float, ...], room: int) -> list[tuple[float, ...]]:
    size = math.ceil(len(values) / max(room, 1))
    return [values[start : start + size] for start in range(0, len(values), size)]


class ShmooView:
    def __init__(self, step: Step, op: str) -> None:
        self.op = op
        self._step = step
        self._cells: dict[float, dict[float, list[Outcome]]] = defaultdict(lambda: defaultdict(list))
        self._last: ShmooRow | None = None

    def add(self, row: ShmooRow) -> None:
        self._cells[row.vdd_v][row.freq_hz].append(row.outcome)
        self._last = row

    def line_summary(self) -> str:
        """What the line that was last worked on has shown."""
        assert self._last
        vdd_v, freq_hz = self._last.vdd_v, self._last.freq_hz
        if self._step.test == "vmin":
            line = {v: row[freq_hz] for v, row in sorted(self._cells.items(), reverse=True) if freq_hz in row}
            where, reach, unit = format_quantity(freq_hz, "Hz"), "down to", "V"
        else:
            line = dict(sorted(self._cells[vdd_v].items()))
            where, reach, unit = f"{vdd_v:g} V", "up to", "Hz"
        passing = list(takewhile(lambda value: _state(line[value]) == "pass", line))
        finding = f"passes {reach} {format_quantity(passing[-1], unit)}" if passing else "does not pass"
        return f"{self.op} at {where} {finding}"

    def render(self, width: int, height: int) -> Text:
        """Where the grid is larger than the terminal, one character stands for several cells."""
        grid = self._step.freq_hz
        columns = _groups(grid, width - _MARGIN)
        place = {freq_hz: index for index, group in enumerate(columns) for freq_hz in group}
        text = Text(no_wrap=True)
        for voltages in reversed(_groups(self._step.vdd_v, height - _OTHER_LINES)):
            outcomes: list[list[Outcome]] = [[] for _ in columns]
            for vdd_v in voltages:
                for freq_hz, found in self._cells.get(vdd_v, {}).items():
                    if freq_hz in place:
                        outcomes[place[freq_hz]] += found
            text.append(f"{voltages[0]:5.3f} V ")
            for found in outcomes:
                text.append(*_CELLS[_state(found)])
            text.append("\n")
        low, high = format_quantity(grid[0], "Hz"), format_quantity(grid[-1], "Hz")
        text.append(
            " " * (_MARGIN - 1) + low + high.rjust(max(len(columns) - len(low), len(high) + 1)) + "\n"
        )
        for name, (character, style) in _CELLS.items():
            text.append(character, style).append(f" {name}  ")
        return text
