"""Fmax against voltage."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from saberkit_analysis.edges import Limit, judged_dies, median_dies
from saberkit_analysis.figures.axes import label_axis
from saberkit_analysis.figures.overlays import draw_corners, draw_published
from saberkit_analysis.figures.plot import Legend, Plot, finish, new_figure
from saberkit_analysis.figures.style import INK, hollow, series_style
from saberkit_analysis.group import Die, Group, as_set
from saberkit_analysis.study import MAX_SERIES, Study
from saberkit_analysis.sweeps import Floats
from saberkit_analysis.wording import count

_ARROW = Path(
    [(-0.4, 0), (0.4, 0), (0, 0), (0, 1), (-0.3, 0.6), (0, 1), (0.3, 0.6)],
    [Path.MOVETO, Path.LINETO, Path.MOVETO, Path.LINETO, Path.MOVETO, Path.LINETO, Path.LINETO],
)
_BOUND: dict[str, Any] = {
    "linestyle": "none",
    "marker": _ARROW,
    "markersize": 10,
    "fillstyle": "none",
}
_BOUND_IN_LEGEND: dict[str, Any] = _BOUND | {
    "marker": _ARROW.transformed(Affine2D().translate(0, -0.5)),
    "markersize": 5,
}
_NULL = "No point is drawn where the lowest tested frequency fails."


def _joined(rows: pd.DataFrame) -> Floats:
    """The points of a line. It breaks where a search stopped short, which would look like a slow chip."""
    return np.column_stack(
        [rows["vdd_v"], rows["fmax_hz"].where(rows["limit"].isin([Limit.CHIP, Limit.GRID]))]
    )


def _curve(axes: Axes, rows: pd.DataFrame, style: dict[str, Any], legend: Legend, label: str) -> None:
    """An Fmax that is only a lower bound is drawn as an arrow instead of a marker."""
    exact = (rows["limit"] == Limit.CHIP).to_numpy()
    (legend[label],) = axes.plot(*_joined(rows).T, markevery=exact.tolist(), **style)
    bounds = rows[~exact].dropna(subset="fmax_hz")
    if len(bounds):
        axes.plot(bounds["vdd_v"], bounds["fmax_hz"], gid="bounds", color=style["color"], **_BOUND)


def _finish(axes: Axes, study: Study, groups: list[Group], legend: Legend) -> Legend:
    if any(line.get_gid() == "bounds" for line in axes.lines):
        legend["At least"] = Line2D([], [], color=INK, **_BOUND_IN_LEGEND)
    legend |= draw_corners(axes, study.corners, lambda _, at: at.fmax_hz)
    axes.set_ylim(0, axes.dataLim.ymax * 1.07)
    label_axis(axes.xaxis, "Core supply", "V")
    label_axis(axes.yaxis, as_set("Fmax", groups), "Hz")
    return legend


def fmax_by_operation(name: str, study: Study, die: Die) -> Plot | None:
    rows = die.own(die.group.fmax)
    if rows["fmax_hz"].isna().all():
        return None
    figure, (axes,) = new_figure()
    legend: Legend = {}
    ops = study.ordered(rows["op"])
    for index, op in enumerate(ops):
        _curve(axes, rows[rows["op"] == op], series_style(index), legend, study.op_name(op))
    paper = study.reference([die.group])
    if paper and (theirs := paper.fmax) and theirs.is_for(die.group.conditions["variant"]):
        for index, op in enumerate(ops):
            if draw_published(
                axes, [(theirs.vdd_v, theirs.of(theirs.fmax_hz, op))], hollow(series_style(index))
            ):
                legend[paper.label] = Line2D([], [], **hollow({"color": INK, "marker": "o"}))
    legend = _finish(axes, study, [die.group], legend)
    caption = f"Fmax of {die.name} against the set supply voltage. {_NULL}"
    return finish(figure, name, f"Fmax of {die.name}", caption, [die.group.basis], legend)


def _spread(axes: Axes, group: Group, style: dict[str, Any], legend: Legend) -> None:
    """A faint line for each die, and the median die."""
    lines = [_joined(rows) for _, rows in group.slowest.groupby("chip")]
    axes.add_collection(LineCollection(lines, colors=style["color"], linewidths=0.4, alpha=0.3))
    judged = judged_dies(group.slowest)
    dies_at = judged.groupby("vdd_v")["chip"].transform("size")
    # Where only a few dies were searched, their median is not the lot's.
    median = median_dies(judged[2 * dies_at > dies_at.max()])
    if (single := np.array([line[0] for line in lines if len(line) == 1])).size:
        axes.plot(*single.T, "_", color=style["color"], alpha=0.4, markersize=8)
    _curve(axes, median, style, legend, group.name(f"Median of {count(len(lines), 'die')}"))


def fmax_overlay(study: Study) -> Plot | None:
    """Every die on one figure, by its slowest operation."""
    dies = study.dies(lambda group: group.fmax)
    groups = [group for group in study.groups if group.slowest["fmax_hz"].notna().any()]
    if len(dies) < 2 or not groups:
        return None
    figure, (axes,) = new_figure()
    legend: Legend = {}
    if len(dies) <= MAX_SERIES:
        for index, die in enumerate(dies):
            _curve(axes, die.own(die.group.slowest), series_style(index), legend, die.name)
    else:
        for index, group in enumerate(groups):
            _spread(axes, group, series_style(index), legend)
    legend = _finish(axes, study, groups, legend)
    lines = " Each faint line is one die." if len(dies) > MAX_SERIES else ""
    caption = f"Fmax of the slowest operation, for every die.{lines} {_NULL}"
    bases = [die.group.basis for die in dies]
    return finish(figure, "fmax-dies", "Fmax, die by die", caption, bases, legend)
