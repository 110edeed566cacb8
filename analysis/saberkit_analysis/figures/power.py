"""Power against frequency and against voltage."""

import pandas as pd
from matplotlib.axes import Axes

from saberkit_analysis.figures.axes import draw_points, label_axis, spans_decades
from saberkit_analysis.figures.curves import (
    BARS,
    LINES,
    PAPER_MARK,
    Curves,
    draw_against_voltage,
    voltage_sweeps,
)
from saberkit_analysis.figures.labels import label_point
from saberkit_analysis.figures.overlays import corner_style, draw_published
from saberkit_analysis.figures.plot import Legend, Plot, finish, new_figure
from saberkit_analysis.figures.style import series_style
from saberkit_analysis.group import as_set
from saberkit_analysis.study import Study
from saberkit_analysis.wording import volts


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
    places = [(point.freq_hz, point.power(curves.op)) for point in points]
    if paper and (mark := draw_published(axes, places, PAPER_MARK)):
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
