"""Power against frequency, and energy against voltage."""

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

_PAPER: dict[str, Any] = hollow({"color": MUTED, "marker": "o"}, 7)
_MOST_LINES = 9
_BARS = "Bars are 95 % intervals, where they are larger than the marker."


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

    def thinned(self, study: Study, line: str) -> "Curves":
        """One die's operations lie close together. With many values of `line`, one stands for them all."""
        title = study.op_name(self.op)
        if (
            title not in self.series
            or sum(rows[line].nunique() for rows in self.series.values()) <= _MOST_LINES
        ):
            return self
        return replace(self, series={title: self.series[title]})

    def published(self, study: Study) -> tuple[Paper | None, list[Point]]:
        paper = study.reference([die.group for die in self.dies])
        variant = self.dies[0].group.conditions["variant"]
        return paper, [point for point in (paper.points if paper else ()) if point.is_for(variant)]


def choose_curves(study: Study) -> Curves | None:
    dies = study.dies(lambda group: group.power)
    if not dies:
        return None
    if len(dies) > MAX_SERIES or study.chips:
        dies = study.featured(lambda group: group.power)
    points = [die.own(die.group.power) for die in dies]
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


def power_against_frequency(study: Study, curves: Curves) -> Plot:
    curves = curves.thinned(study, "vdd_v")
    figure, (axes,) = new_figure()
    legend: Legend = {}
    for index, (label, rows) in enumerate(curves.series.items()):
        for _, line in rows.groupby("vdd_v"):
            legend[label] = draw_points(
                axes, line["freq_hz"], line["power_w"], line["power_u95_w"], series_style(index)
            )
    paper, points = curves.published(study)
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
    caption = f"Core power of {curves.subject}, static included. Lines join points of one voltage. {_BARS}"
    if study.corners:
        caption += f" Estimates are for {study.op_name(curves.op)}, at each corner's Fmax."
    return finish(figure, "power", f"Power of {curves.subject}", caption, curves.bases, legend)


def _draw_energies(axes: Axes, rows: pd.DataFrame, style: dict[str, Any], labelled: bool) -> Any:
    """Each of `like_curves` on its own, the longest first. It returns that one's handle."""
    handles = []
    for clock, curve in sorted(like_curves(rows).items(), key=lambda item: -len(item[1])):
        # A line through two voltages would suggest that energy is linear between them.
        own = style if len(curve) > 2 else style | {"linestyle": "none"}
        handles.append(draw_points(axes, curve["vdd_v"], curve["energy_j"], curve["energy_u95_j"], own))
        if labelled and len(handles) <= MAX_SERIES:
            middle = curve.iloc[(len(curve) - 1) // 2]
            label_point(
                axes, "at Fmax" if clock is None else hertz(clock), middle["vdd_v"], middle["energy_j"]
            )
    return handles[0]


def energy_against_voltage(study: Study, curves: Curves) -> Plot | None:
    curves = (
        curves.thinned(study, "freq_hz")
        if not any(None in like_curves(x) for x in curves.series.values())
        else curves
    )
    series = {
        label: known for label, rows in curves.series.items() if len(known := rows.dropna(subset="energy_j"))
    }
    if not series:
        return None
    figure, (axes,) = new_figure()
    highest = max(series, key=lambda label: series[label]["energy_j"].max())
    legend: Legend = {
        label: _draw_energies(axes, rows, series_style(index), label == highest)
        for index, (label, rows) in enumerate(series.items())
    }
    least = pd.concat([minimum_energy(rows) for rows in series.values()])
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
    axes.margins(0.1)
    axes.set_ylim(0, axes.dataLim.ymax * 1.15 or None)
    label_axis(axes.xaxis, "Core supply", "V")
    label_axis(axes.yaxis, "Energy per operation", "J")
    caption = f"Energy of {curves.subject}. A line keeps to one clock, or to each voltage's Fmax. {_BARS}"
    if any(die.group.estimated_ops for die in curves.dies):
        caption += " The cycles are a model's estimate."
    if study.corners:
        caption += f" Estimates are for {study.op_name(curves.op)}, at Fmax."
    return finish(figure, "energy", f"Energy of {curves.subject}", caption, curves.bases, legend)
