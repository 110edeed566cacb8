"""Energy against latency, beside the papers."""

from typing import Any

from matplotlib.axes import Axes

from saberkit_analysis.energy import summed_over
from saberkit_analysis.figures.axes import draw_points, label_axis
from saberkit_analysis.figures.labels import label_point
from saberkit_analysis.figures.plot import Legend, Plot, finish, new_figure
from saberkit_analysis.figures.style import MUTED, hollow, series_style
from saberkit_analysis.study import MAX_SERIES, Study

_MOST_POINTS = 6  # past this many, only those that no other beats on both latency and energy are compared
_OUR_MARKERS, _THEIR_MARKERS = "D^PX<>", "oshvp*8d"


def _draw_papers(axes: Axes, study: Study, ops: list[str]) -> Legend:
    legend: Legend = {}
    for index, paper in enumerate(study.papers):
        marker = _THEIR_MARKERS[index % len(_THEIR_MARKERS)]
        style: dict[str, Any] = {"color": MUTED, "marker": marker, "linestyle": "none", "markersize": 4.5}
        label = paper.label if paper.silicon else f"{paper.label} (not fabricated)"
        points = study.points_of(paper)
        for point in points:
            latencies, energies = ([of(op) or 0 for op in ops] for of in (point.latency, point.energy))
            if not all([*latencies, *energies]):
                continue
            place = sum(latencies), sum(energies)
            (legend[label],) = axes.plot(*place, **style if paper.silicon else hollow(style, 4.5))
            words = [
                paper.label if len(study.papers) > len(_THEIR_MARKERS) else "",
                f"{point.process_nm:g} nm" if point.process_nm else "",
                point.variant
                if len(study.variants) > 1 or not any(map(point.is_for, study.variants or [""]))
                else "",
            ]
            if any(words):
                label_point(axes, ", ".join(filter(None, words)), *place)
    return legend


def comparison(study: Study) -> Plot | None:
    """A simulated die is never drawn: its energy says nothing about any chip."""
    ops, dies = study.compared_ops, study.featured(lambda group: group.power)
    totals = {die: summed_over(die.own(die.group.power), ops) for die in dies if not die.group.simulated}
    totals = {die: rows for die, rows in totals.items() if len(rows)}
    if not totals:
        return None
    figure, (axes,) = new_figure(2.6)
    legend: Legend = {}
    for index, (die, rows) in enumerate(totals.items()):
        marker = _OUR_MARKERS[index % MAX_SERIES]
        style = series_style(index) | {"linestyle": "none", "marker": marker, "markersize": 4.5, "zorder": 3}
        if len(rows) > _MOST_POINTS:
            rows = rows.sort_values(["latency_s", "energy_j"])
            rows = rows[rows["energy_j"] == rows["energy_j"].cummin()]
        points = draw_points(axes, rows["latency_s"], rows["energy_j"], rows["energy_u95_j"], style)
        process = f", {study.design.process_nm:g} nm" if study.design.process_nm else ""
        legend[study.design_name(die) + process] = points
    legend |= _draw_papers(axes, study, ops)
    axes.set(xscale="log", yscale="log")
    axes.margins(0.12)
    together = " + ".join(map(study.op_name, ops))
    label_axis(axes.xaxis, f"Latency of {together}", "s")
    label_axis(axes.yaxis, "Energy", "J")
    caption = (
        f"{together} at the best operating points, beside the papers. Lower left is better. Processes, "
        "voltages and what is counted differ, so this places the designs and does not rank them."
    )
    return finish(
        figure, "comparison", "Beside the papers", caption, [die.group.basis for die in totals], legend
    )
