"""Leakage over dies, and against voltage."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from scipy import special

from saberkit_analysis.figures.axes import label_axis, spans_decades
from saberkit_analysis.figures.labels import label_point
from saberkit_analysis.figures.overlays import draw_corners
from saberkit_analysis.figures.plot import Legend, Plot, finish, new_figure
from saberkit_analysis.figures.style import ESTIMATE, INK, MUTED, hollow, series_style
from saberkit_analysis.group import Group
from saberkit_analysis.leakage import Distribution
from saberkit_analysis.study import Study
from saberkit_analysis.sweeps import Floats
from saberkit_analysis.wording import celsius, chip_name, count, shorten, volts
from saberkit_base.units import format_quantity

_DASHED = (0, (4, 1.5))
_DOTTED: dict[str, Any] = {"linewidth": 0.8, "linestyle": (0, (1, 1.5))}
_MOST_REFERENCES = 6
_RING: dict[str, Any] = hollow({"color": INK, "marker": "o"}, 7.5)


class Reference(NamedTuple):
    label: str
    current_a: float


def _references(study: Study, groups: list[Group]) -> tuple[str, list[Reference]]:
    """The pre-silicon corners and whose they are: our estimate's, or else the paper's."""
    paper = study.reference(groups)
    if study.corners or not paper or not paper.leakage:
        return "Estimate", [Reference(shorten(each.label), each.corner.leakage_a) for each in study.corners]
    return f"Estimate of {paper.label}", [
        Reference(f"{volts(each.vdd_v)}, {celsius(each.temperature_c)}", each.current_a)
        for each in paper.leakage.corners
    ]


def _span(currents: Floats, references: list[float], logarithmic: bool) -> Floats:
    """The horizontal axis. It stretches to reach an estimate, but not so far as to crush the dies."""
    values, lines = (
        (np.log(currents), np.log(references)) if logarithmic else (currents, np.array(references))
    )
    width = np.ptp(values) or abs(values[0]) / 5 or 1e-9
    near = lines[(lines > values.min() - 1.1 * width) & (lines < values.max() + 1.1 * width)]
    low = min([values.min() - 0.3 * width, *(near - 0.12 * width)])
    high = max([values.max() + 0.3 * width, *(near + 0.12 * width)])
    if logarithmic:
        return np.exp(np.linspace(low, high, 300))
    return np.linspace(max(low, 0) if values.min() > 0 else low, high, 300)


def _draw_fits(top: Axes, bottom: Axes, spread: Distribution, x: Floats, colours: tuple[str, str]) -> None:
    per_unit = x if top.get_xscale() == "log" else 1.0
    if (fit := spread.fit) and fit.std > 0:
        top.plot(x, fit.density(x) * per_unit, color=colours[0])
        bottom.plot(x, 100 * special.ndtr((x - fit.mean) / fit.std), color=colours[0], linewidth=0.7)
    if (fit := spread.log_fit) and fit.std > 0:
        logs = np.log(x[x > 0])
        density = fit.density(logs) * (per_unit / np.maximum(x, 1e-30))[x > 0]
        top.plot(x[x > 0], density, color=colours[1], linestyle=_DASHED)
        share = 100 * special.ndtr((logs - fit.mean) / fit.std)
        bottom.plot(x[x > 0], share, color=colours[1], linewidth=0.7, linestyle=_DASHED)


def _draw_dies(axes: Axes, spread: Distribution, style: dict[str, Any], named: bool) -> Line2D:
    dies = spread.dies
    current, rank = dies["current_a"].to_numpy(), 100 * (np.arange(len(dies)) + 0.5) / len(dies)
    u95, outlier = dies["current_u95_a"].fillna(0).to_numpy(), dies["outlier"].to_numpy()
    axes.hlines(rank, current - u95, current + u95, color=style["color"], linewidth=0.5)
    (points,) = axes.plot(current, rank, style["marker"], color=style["color"], markersize=2.6, zorder=3)
    axes.plot(current[outlier], rank[outlier], **_RING)
    if named and len(dies) > 1:
        for index, word in ((0, "best"), (-1, "worst")):
            name = shorten(chip_name(dies["chip"].iloc[index]), 14)
            label_point(axes, f"{word}: {name}", current[index], rank[index])
    return points


def _draw_references(top: Axes, bottom: Axes, references: list[Reference], colour: str) -> None:
    """A dotted line for each, whose name stands in room made above the densities."""
    peak = top.get_ylim()[1]
    top.set_ylim(0, peak * (1.1 + 0.15 * len(references)))
    for tier, (label, current) in enumerate(references):
        height = peak * (1.1 + 0.15 * tier)
        top.plot([current, current], [0, height], color=colour, **_DOTTED)
        bottom.plot([current, current], [0, 100], color=colour, **_DOTTED)
        label_point(top, label, current, height)


def _draw_histogram(axes: Axes, currents: Floats) -> None:
    logarithmic = axes.get_xscale() == "log"
    heights, borders = np.histogram(np.log(currents) if logarithmic else currents, "sturges", density=True)
    axes.stairs(heights, np.exp(borders) if logarithmic else borders, fill=True, color="#e6e9ed")


def _draw_group(
    top: Axes, bottom: Axes, spread: Distribution, x: Floats, style: dict[str, Any], alone: bool
) -> Legend:
    """Everything but the dies. One group has a colour for each fit; several have a colour each."""
    colours = (INK, series_style(1)["color"]) if alone else (style["color"], style["color"])
    _draw_fits(top, bottom, spread, x, colours)
    legend: Legend = {}
    if spread.fit and spread.fit.std > 0:
        band = bottom.axvspan(
            *spread.fit.mean_ci95, 1 / 7, 6 / 7, color=style["color"], alpha=0.14, linewidth=0
        )
        legend |= {"Mean, 95 % interval": band, "Normal fit": Line2D([], [], color=INK)}
        if spread.log_fit:
            legend["Log-normal fit"] = Line2D([], [], color=colours[1] if alone else INK, linestyle=_DASHED)
        if alone and len(spread.dies) >= 5:
            _draw_histogram(top, spread.dies["current_a"].to_numpy())
    if spread.dies["outlier"].any():
        legend["Outlier, kept in the fits"] = Line2D([], [], **_RING)
    return legend


def leakage_distribution(study: Study) -> Plot | None:
    spreads = {group: spread for group in study.groups if (spread := group.main_distribution)}
    if not spreads:
        return None
    figure, (top, bottom) = new_figure(3.2, nrows=2, sharex=True, height_ratios=(1, 1.1))
    currents = np.concatenate([spread.dies["current_a"] for spread in spreads.values()])
    alone, (whose, references) = len(spreads) == 1, _references(study, list(spreads))
    logarithmic = spans_decades(currents, 30 if alone else 6)
    x = _span(
        currents, [each.corner.leakage_a for each in study.corners if each.corner.leakage_w], logarithmic
    )
    top.set(xscale="log" if logarithmic else "linear", xlim=(x[0], x[-1]), yticks=[], ylabel="Density")
    legend: Legend = {}
    keys: Legend = {}
    for index, (group, spread) in enumerate(spreads.items()):
        label = group.name(f"{count(len(spread.dies), 'die')} at {volts(spread.vdd_v)}")
        legend[label] = _draw_dies(bottom, spread, series_style(index), alone)
        keys = _draw_group(top, bottom, spread, x, series_style(index), alone) | keys
    legend |= keys
    if within := [each for each in references if x[0] < each.current_a < x[-1]][:_MOST_REFERENCES]:
        colour = ESTIMATE if study.corners else MUTED
        _draw_references(top, bottom, within, colour)
        legend[whose] = Line2D([], [], color=colour, **_DOTTED)
    for axes in (top, bottom):
        axes.grid(False)
    bottom.set(ylim=(-20, 120), yticks=[0, 25, 50, 75, 100], ylabel="Share of dies (%)")
    bottom.spines["left"].set_bounds(0, 100)
    label_axis(bottom.xaxis, "Core leakage current", "A")
    corners = "; ".join(f"{format_quantity(each.current_a, 'A', 3)} at {each.label}" for each in references)
    caption = "Above, the fitted densities; below, every die in rank order." + (
        f" {whose}: {corners}." if corners else ""
    )
    return finish(figure, "leakage", "Leakage over dies", caption, [g.basis for g in spreads], legend)


def _draw_sweeps(axes: Axes, group: Group, style: dict[str, Any]) -> tuple[Line2D, int]:
    """A faint line for each die, and their mean. It returns the mean's handle, and how many dies it is of."""
    lines = [rows[["vdd_v", "current_a"]].to_numpy() for _, rows in group.leakage.groupby("chip")]
    axes.add_collection(LineCollection(lines, colors=style["color"], linewidths=0.4, alpha=0.3))
    # A mean of other dies would put a step in the line, so it joins the voltages that have the most.
    dies = {vdd_v: set(each.dies["chip"]) for vdd_v, each in group.distributions.items()}
    most = max(dies.values(), key=len)
    alike = [each for vdd_v, each in group.distributions.items() if dies[vdd_v] == most]
    return axes.plot([each.vdd_v for each in alike], [each.mean_a for each in alike], **style)[0], len(most)


def leakage_against_voltage(study: Study) -> Plot | None:
    groups = [group for group in study.groups if len(group.leakage)]
    if not groups or not (study.corners or any(len(group.distributions) > 1 for group in groups)):
        return None
    figure, (axes,) = new_figure()
    legend: Legend = {}
    for index, group in enumerate(groups):
        mean, dies = _draw_sweeps(axes, group, series_style(index))
        legend[group.name(f"Mean of {dies} dies" if dies > 1 else "One die")] = mean
    legend |= draw_corners(axes, study.corners, lambda _, at: at.leakage_a)
    if spans_decades(axes.dataLim.intervaly, 4):
        axes.set_yscale("log")
    label_axis(axes.xaxis, "Core supply", "V")
    label_axis(axes.yaxis, "Core leakage current", "A")
    caption = "Leakage against the set supply voltage. Each faint line is one die."
    return finish(figure, "leakage-voltage", "Leakage", caption, [group.basis for group in groups], legend)
