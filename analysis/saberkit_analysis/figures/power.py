"""Power against frequency and against voltage, and energy against voltage."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from saberkit_analysis.energy import like_curves, minimum_energy
from saberkit_analysis.figures.axes import draw_points, label_axis, spans_decades
from saberkit_analysis.figures.labels import label_point
from saberkit_analysis.figures.overlays import corner_style, draw_corners, draw_published
from saberkit_analysis.figures.plot import Legend, Plot, finish, new_figure
from saberkit_analysis.figures.style import INK, MUTED, hollow, series_style
from saberkit_analysis.group import Die, as_set
from saberkit_analysis.published import Paper, Point
from saberkit_analysis.study import MAX_SERIES, Study
from saberkit_analysis.wording import hertz, volts
from saberkit_base.record import Basis
from saberkit_base.rows import IDLE

_PAPER: dict[str, Any] = hollow({"color": MUTED, "marker": "o"}, 7)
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


def _label_voltages(axes: Axes, rows: pd.DataFrame) -> None:
    """Each voltage beside its fastest point. Of many that end at one clock, only the outer two."""
    ends = (
        rows.sort_values(["freq_hz", "power_w"])
        .groupby("vdd_v")
        .tail(1)
        .sort_values("vdd_v", ascending=False)
    )
    for _, column in ends.groupby("freq_hz", sort=False):
        for end in (column if len(column) <= 4 else column.iloc[[0, -1]]).to_dict("records"):
            label_point(axes, volts(end["vdd_v"]), end["freq_hz"], end["power_w"])


def voltage_sweeps(rows: pd.DataFrame) -> pd.DataFrame:
    """The points that lie on a line against voltage."""
    sweeps = [curve for curve in like_curves(rows).values() if len(curve) >= _FEWEST_IN_A_SWEEP]
    return pd.concat([rows.iloc[:0], *sweeps])


def _against_frequency(rows: pd.DataFrame) -> pd.DataFrame:
    """Without the voltages that have only one clock and are shown against voltage instead."""
    alone = rows.groupby("vdd_v")["freq_hz"].transform("nunique") == 1
    return rows[~(alone & rows.index.isin(voltage_sweeps(rows).index))]


def power_against_frequency(study: Study, curves: Curves) -> Plot | None:
    curves = curves.only(_against_frequency)
    if not curves.series:
        return None
    curves = curves.thinned(study, sum(rows["vdd_v"].nunique() for rows in curves.series.values()))
    figure, (axes,) = new_figure()
    legend: Legend = {}
    for index, (label, rows) in enumerate(curves.series.items()):
        for _, line in rows.groupby("vdd_v"):
            legend[label] = draw_points(
                axes, line["freq_hz"], line["power_w"], line["power_u95_w"], series_style(index)
            )
    paper, points = curves.published(study)
    points = [point for point in points if point.vdd_v in curves.voltages]  # the figure shows no other
    if paper and (mark := draw_published(axes, [(x.freq_hz, x.power(curves.op)) for x in points], _PAPER)):
        legend[f"{paper.label}, {study.op_name(curves.op)}"] = mark
    for index, named in enumerate(study.corners):
        corner, cycles = named.corner, named.estimate.cycles
        if energy := named.estimate.energy(corner, curves.op, corner.fmax_hz):
            power = energy * corner.fmax_hz / cycles[curves.op]
            (legend[f"Estimate, {named.label}"],) = axes.plot(corner.fmax_hz, power, **corner_style(index))
    if spans_decades(axes.dataLim.intervaly):
        axes.set(xscale="log", yscale="log")
    axes.margins(0.14, 0.1)
    if axes.get_yscale() == "linear":
        axes.set(
            xlim=(0, axes.dataLim.xmax * 1.15),
            ylim=(min(axes.dataLim.ymin, 0), axes.dataLim.ymax * 1.1 or None),
        )
    _label_voltages(axes, pd.concat(curves.series.values()))
    label_axis(axes.xaxis, as_set("Clock frequency", [die.group for die in curves.dies]), "Hz")
    label_axis(axes.yaxis, "Core power", "W")
    caption = f"Core power of {curves.subject}, static included. Lines join points of one voltage. {BARS}"
    if study.corners:
        caption += f" Estimates are for {study.op_name(curves.op)}, at each corner's Fmax."
    return finish(figure, "power", f"Power of {curves.subject}", caption, curves.bases, legend)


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


def power_against_voltage(name: str, study: Study, curves: Curves) -> Plot | None:
    curves = curves.only(voltage_sweeps)
    if not curves.series:
        return None
    figure, (axes,) = new_figure()
    legend = draw_against_voltage(axes, study, curves, "power_w", "power_u95_w")
    axes.margins(0.07, 0.1)
    if spans_decades(axes.dataLim.intervaly):
        axes.set_yscale("log")
    else:
        axes.set_ylim(bottom=min(axes.dataLim.ymin, 0))
    label_axis(axes.xaxis, "Core supply", "V")
    label_axis(axes.yaxis, "Core power", "W")
    caption = f"Core power of {curves.subject}, static included. {LINES} {BARS}"
    return finish(figure, name, f"Power of {curves.subject}", caption, curves.bases, legend)


def _energy_at_one_voltage(curves: Curves, vdd_v: float) -> Plot | None:
    """There is nothing to draw against voltage, so it is drawn against the clock, if that was swept."""
    if all(len(rows) < 2 for rows in curves.series.values()):
        return None
    figure, (axes,) = new_figure()
    legend: Legend = {
        f"{label} at {volts(vdd_v)}": draw_points(
            axes, rows["freq_hz"], rows["energy_j"], rows["energy_u95_j"], series_style(index)
        )
        for index, (label, rows) in enumerate(curves.series.items())
    }
    if spans_decades(axes.dataLim.intervalx):
        axes.set_xscale("log")
    axes.set_ylim(0, axes.dataLim.ymax * 1.15 or None)
    label_axis(axes.xaxis, as_set("Clock frequency", [die.group for die in curves.dies]), "Hz")
    label_axis(axes.yaxis, "Energy per operation", "J")
    caption = f"Energy of {curves.subject}, at {volts(vdd_v)}. {BARS}"
    return finish(figure, "energy", f"Energy of {curves.subject}", caption, curves.bases, legend)


def energy_against_voltage(study: Study, curves: Curves) -> Plot | None:
    curves = curves.only(lambda rows: rows.dropna(subset="energy_j"))
    if not curves.series:
        return None
    if (
        len(curves.voltages) == 1
        and not study.corners
        and (plot := _energy_at_one_voltage(curves, *curves.voltages))
    ):
        return plot
    figure, (axes,) = new_figure()
    legend = draw_against_voltage(axes, study, curves, "energy_j", "energy_u95_j")
    drawn = [rows for label, rows in curves.series.items() if any(key.startswith(label) for key in legend)]
    least = pd.concat([minimum_energy(rows) for rows in drawn])
    least = least[least["bracketed"].astype(bool)]
    if len(least):
        mark = hollow({"color": INK, "marker": "s"}, 7)
        (legend["Minimum-energy point"],) = axes.plot(least["vdd_v"], least["energy_j"], **mark)
    paper, points = curves.published(study)
    if paper and Basis.SIMULATED not in curves.bases:
        places = [(point.vdd_v, point.energy(curves.op)) for point in points]
        if handle := draw_published(axes, places, hollow(_PAPER, 5)):
            legend[f"{paper.label}, {study.op_name(curves.op)}"] = handle
    legend |= draw_corners(
        axes, study.corners, lambda estimate, at: estimate.energy(at, curves.op, at.fmax_hz)
    )
    axes.margins(0.07)
    axes.set_ylim(0, axes.dataLim.ymax * 1.15 or None)
    label_axis(axes.xaxis, "Core supply", "V")
    label_axis(axes.yaxis, "Energy per operation", "J")
    caption = f"Energy of {curves.subject}. {LINES} {BARS}"
    if any(die.group.estimated_ops for die in curves.dies):
        caption += " The cycles are a model's estimate."
    if study.corners:
        caption += f" Estimates are for {study.op_name(curves.op)}, at Fmax."
    return finish(figure, "energy", f"Energy of {curves.subject}", caption, curves.bases, legend)
