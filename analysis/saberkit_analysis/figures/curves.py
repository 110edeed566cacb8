"""Which of a study's power points share a figure, and the lines that join them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from saberkit_analysis.energy import like_curves
from saberkit_analysis.figures.axes import draw_points
from saberkit_analysis.figures.labels import label_point
from saberkit_analysis.figures.plot import Legend
from saberkit_analysis.figures.style import MUTED, hollow, series_style
from saberkit_analysis.group import Die
from saberkit_analysis.published import Paper, Point
from saberkit_analysis.study import MAX_SERIES, Study
from saberkit_analysis.wording import hertz
from saberkit_base.record import Basis
from saberkit_base.rows import IDLE

PAPER_MARK: dict[str, Any] = hollow({"color": MUTED, "marker": "o"}, 7)
_MOST_LINES = 9
_FEWEST_IN_A_SWEEP = 3  # a line through two voltages would suggest that the figure is linear between them
LINES = "A line keeps to one clock, or to each voltage's Fmax."
BARS = "Bars are 95 % intervals, where they are larger than the marker."


@dataclass(frozen=True)
class Curves:
    """One die's operations, or one operation of several dies. References are drawn for `op`."""

    subject: str
    dies: list[Die]
    op: str
    series: dict[str, pd.DataFrame]

    @property
    def bases(self) -> list[Basis]:
        return [die.group.basis for die in self.dies]

    @property
    def voltages(self) -> set[float]:
        return {vdd_v for rows in self.series.values() for vdd_v in rows["vdd_v"]}

    def only(self, kept: Callable[[pd.DataFrame], pd.DataFrame]) -> "Curves":
        return replace(
            self, series={label: own for label, rows in self.series.items() if len(own := kept(rows))}
        )

    def thinned(self, study: Study, lines: int) -> "Curves":
        """One die's operations lie close together. In a figure of many lines, one stands for them all."""
        title = study.op_name(self.op)
        if title not in self.series or lines <= _MOST_LINES:
            return self
        return replace(self, series={title: self.series[title]})

    def published(self, study: Study) -> tuple[Paper | None, list[Point]]:
        paper = study.reference([die.group for die in self.dies])
        variant = self.dies[0].group.conditions["variant"]
        return paper, [point for point in (paper.points if paper else ()) if point.is_for(variant)]


def _without_idle(rows: pd.DataFrame) -> pd.DataFrame:
    """Beside points at Fmax, the idle chip's are at the clocks of several operations, and make no curve."""
    return rows[rows["op"] != IDLE] if rows["fmax_hz"].notna().any() else rows


def choose_curves(study: Study) -> Curves | None:
    dies = study.dies(lambda group: group.power)
    if not dies:
        return None
    if len(dies) > MAX_SERIES or study.chips:
        dies = study.featured(lambda group: group.power)
    points = [_without_idle(die.own(die.group.power)) for die in dies]
    dies_with = pd.concat([rows["op"].drop_duplicates() for rows in points]).value_counts()
    op = dies[0].group.headline_op(dies_with.index[dies_with == dies_with.max()])
    if len(dies) == 1:
        ops, (rows,) = study.ordered(list(dies_with.index)), points
        return Curves(dies[0].name, dies, op, {study.op_name(each): rows[rows["op"] == each] for each in ops})
    series = {die.name: rows[rows["op"] == op] for die, rows in zip(dies, points, strict=True)}
    return Curves(study.op_name(op), dies, op, {name: rows for name, rows in series.items() if len(rows)})


def voltage_sweeps(rows: pd.DataFrame) -> pd.DataFrame:
    """The points that lie on a line against voltage."""
    sweeps = [curve for curve in like_curves(rows).values() if len(curve) >= _FEWEST_IN_A_SWEEP]
    return pd.concat([rows.iloc[:0], *sweeps])


def _clock_name(clock: float | None) -> str:
    return "Fmax" if clock is None else hertz(clock)


def draw_against_voltage(axes: Axes, study: Study, curves: Curves, value: str, u95: str | None) -> Legend:
    """A column of the power points, with a line for each of `like_curves`.

    One series has a look for each clock. Several have a look each, and labels name the clocks.
    """
    clocks = sum(len(like_curves(rows)) for rows in curves.series.values())
    # Against voltage the lines of different clocks lie close together too, so there is room for fewer.
    series = curves.thinned(study, 2 * clocks if clocks > len(curves.series) else clocks).series
    highest = max(series, key=lambda label: series[label][value].max())
    legend: Legend = {}
    for index, (label, rows) in enumerate(series.items()):
        lines = sorted(like_curves(rows).items(), key=lambda item: -len(item[1]))
        by_clock = len(series) == 1 and len(lines) <= MAX_SERIES
        for number, (clock, curve) in enumerate(lines):
            style = series_style(number if by_clock else index)
            style |= {} if len(curve) >= _FEWEST_IN_A_SWEEP else {"linestyle": "none"}
            handle = draw_points(axes, curve["vdd_v"], curve[value], curve[u95] if u95 else None, style)
            legend.setdefault(
                f"{label} at {_clock_name(clock)}" if by_clock or clocks == len(series) else label, handle
            )
            if not by_clock and clocks > len(series) and label == highest and number < MAX_SERIES:
                end = curve.iloc[0 if number % 2 == 0 else -1]
                label_point(axes, _clock_name(clock), end["vdd_v"], end[value])
    return legend
