"""Shmoo plots, and the map of yield over the same axes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from numpy.typing import NDArray

from saberkit_analysis.figures.axes import label_axis
from saberkit_analysis.figures.plot import Legend, Plot, finish, new_figure
from saberkit_analysis.figures.style import FAINT
from saberkit_analysis.grids import MAX_GRID_CELLS, Cell, Grid, cell_borders, is_geometric, shmoo_axes
from saberkit_analysis.group import Die, Group, as_set
from saberkit_analysis.sweeps import Floats, read_sweeps
from saberkit_analysis.wording import count, listing


@dataclass(frozen=True)
class Look:
    label: str
    colour: str
    mark: str = ""


# Lightness rises from pass to fail, and the two rare states carry a mark, so greyscale loses nothing.
LOOKS = {
    Cell.PASS: Look("Pass", "#0d3c63"),
    Cell.INFERRED_PASS: Look("Inferred pass", "#4585b8"),
    Cell.FAIL: Look("Fail", "#ee9a5d"),
    Cell.INFERRED_FAIL: Look("Inferred fail", "#fbe4d0"),
    Cell.INTERMITTENT: Look("Intermittent", "#f7e73e", "."),
    Cell.BENCH_ERROR: Look("Bench error", "#d5d8dd", "x"),
    Cell.UNTESTED: Look("Not tested", "#ffffff"),
}
_MARK_SIZES = {".": 1.6, "x": 1.9}
_SWATCHES: dict[str, Any] = {"handlelength": 1.1, "handleheight": 1.0}
_MOST_TILES = 5000  # past this, gaps between cells would be finer than print


def _boxes(left: Floats, right: Floats, bottom: Floats, top: Floats) -> Path:
    corners = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
    return Path.make_compound_path_from_polys(corners.transpose(2, 0, 1))


def _runs(mask: NDArray[np.bool_], x: Floats, y: Floats) -> Path:
    """The masked cells, with neighbours in a row joined."""
    changes = np.diff(np.pad(mask, ((0, 0), (1, 1))).astype(int))
    (rows, starts), (_, stops) = np.nonzero(changes == 1), np.nonzero(changes == -1)
    return _boxes(x[starts], x[stops], y[rows], y[rows + 1])


def _tiles(mask: NDArray[np.bool_], x: Floats, y: Floats) -> Path:
    """The masked cells, each a little smaller than its place so that they can be counted."""
    rows, columns = np.nonzero(mask)
    dx = np.diff(x)[columns] * min(0.07, len(x) / 1000)
    dy = np.diff(y)[rows] * min(0.07, len(y) / 700)
    return _boxes(x[columns] + dx, x[columns + 1] - dx, y[rows] + dy, y[rows + 1] - dy)


def _paint(axes: Axes, path: Path, colour: str, seam: float = 0) -> None:
    # An outline in the same colour closes the hairlines that viewers draw between adjacent shapes.
    axes.add_artist(PathPatch(path, facecolor=colour, edgecolor=colour, linewidth=seam))


def _frame(axes: Axes, vdd_v: Floats, freq_hz: Floats, group: Group) -> tuple[Floats, Floats]:
    x, y = cell_borders(freq_hz), cell_borders(vdd_v)
    axes.set(xscale="log" if is_geometric(freq_hz) else "linear", xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))
    axes.spines[:].set_visible(True)
    axes.grid(False)
    label_axis(axes.xaxis, as_set("Clock frequency", [group]), "Hz")
    label_axis(axes.yaxis, "Core supply", "V")
    if len(vdd_v) <= 6:
        decimals = max(len(f"{value:g}".partition(".")[2]) for value in vdd_v)
        axes.set_yticks(vdd_v, [f"{value:.{decimals}f}" for value in vdd_v])
    return x, y


def _dots(axes: Axes, grid: Grid, mask: NDArray[np.bool_], marker: str, colour: str, size: float) -> Line2D:
    rows, columns = np.nonzero(mask)
    dots = Line2D(grid.freq_hz[columns], grid.vdd_v[rows], linestyle="none", marker=marker, color=colour)
    dots.set(markersize=size, markeredgewidth=0.5 if marker == "x" else 0)
    return axes.add_line(dots)


def _draw_verdicts(axes: Axes, grid: Grid, x: Floats, y: Floats) -> Legend:
    """An edge search's pass and fail, each as one area, with a dot wherever an attempt bears it out.

    A combined shmoo has no dots: each operation was tried at other cells, so they would trace three edges.
    """
    legend: Legend = {}
    for measured, inferred, dot in (
        (Cell.PASS, Cell.INFERRED_PASS, "white"),
        (Cell.FAIL, Cell.INFERRED_FAIL, "black"),
    ):
        look, area = LOOKS[measured], np.isin(grid.states, (measured, inferred))
        _paint(axes, _runs(area, x, y), look.colour, 0.2)
        swatch, tried = Patch(facecolor=look.colour), grid.states == measured
        if len(grid.ops) > 1 and area.any():
            legend[f"{look.label}, measured or inferred"] = swatch
            continue
        if tried.any():
            legend[look.label] = (
                swatch,
                _dots(
                    axes,
                    grid,
                    tried,
                    "o",
                    dot,
                    min(2.2, 37 * axes.figure.bbox.width / axes.figure.dpi / len(x)),
                ),
            )
        if (area & ~tried).any():
            legend[LOOKS[inferred].label] = swatch
    return legend


def _draw_cells(axes: Axes, grid: Grid, states: list[Cell], x: Floats, y: Floats) -> Legend:
    legend: Legend = {}
    for state in states:
        look, mask = LOOKS[state], grid.states == state
        if not mask.any():
            continue
        if state is not Cell.UNTESTED:
            _paint(axes, (_tiles if mask.size <= _MOST_TILES else _runs)(mask, x, y), look.colour)
        swatch = Patch(
            facecolor=look.colour, edgecolor=FAINT if state is Cell.UNTESTED else "none", linewidth=0.5
        )
        legend[look.label] = (
            (swatch, _dots(axes, grid, mask, look.mark, "black", _MARK_SIZES[look.mark]))
            if look.mark
            else swatch
        )
    return legend


def shmoo_plot(name: str, die: Die, grid: Grid) -> Plot:
    figure, (axes,) = new_figure()
    x, y = _frame(axes, grid.vdd_v, grid.freq_hz, die.group)
    inferred = int(np.isin(grid.states, (Cell.INFERRED_PASS, Cell.INFERRED_FAIL)).sum())
    rare = [Cell.INTERMITTENT, Cell.BENCH_ERROR, Cell.UNTESTED]
    if inferred:
        legend = _draw_verdicts(axes, grid, x, y) | _draw_cells(axes, grid, rare, x, y)
    else:
        legend = _draw_cells(axes, grid, [Cell.PASS, Cell.FAIL, *rare], x, y)
    caption = f"Shmoo of {die.name}, {grid.title}."
    if len(grid.ops) > 1:
        caption += " A cell passes where every operation does."
        caption += " Each operation's own shmoo shows which of its cells were tried." if inferred else ""
    elif inferred:
        caption += f" {inferred:,} of {count(grid.states.size, 'cell')} are inferred."
    title = f"{die.name}: {grid.title}"
    return finish(figure, name, title, caption, [die.group.basis], legend, **_SWATCHES)


def yield_plot(name: str, group: Group) -> Plot | None:
    """The rule of `yield_at`, on the grid of the shmoos."""
    slowest = group.verdicts
    vdd_v = np.unique(slowest["vdd_v"])
    grids = [shmoo_axes(run.shmoo, read_sweeps(run.metadata))[1] for run in group.runs.values()]
    freq_hz = np.unique(np.concatenate(grids))
    if slowest["chip"].nunique() < 2 or len(vdd_v) * len(freq_hz) > MAX_GRID_CELLS:
        return None
    percent = np.full((len(vdd_v), len(freq_hz)), np.nan)
    for row, (_, dies) in enumerate(slowest.groupby("vdd_v")):
        passed = (dies["fmax_hz"].to_numpy()[:, None] >= freq_hz).sum(axis=0)
        judged = passed + (dies["first_fail_hz"].to_numpy()[:, None] <= freq_hz).sum(axis=0)
        np.divide(100.0 * passed, judged, out=percent[row], where=2 * judged > slowest["chip"].nunique())
    if np.isnan(percent).all():
        return None
    figure, (axes,) = new_figure()
    x, y = _frame(axes, vdd_v, freq_hz, group)
    bands = {"No die": 0, "Under 50 %": 1e-9, "50 to 90 %": 50, "90 % or more": 90, "Every die": 100}
    band = BoundaryNorm([*bands.values(), 101], len(bands))(np.nan_to_num(percent, nan=-1))
    colours = [
        LOOKS[Cell.INFERRED_FAIL].colour,
        *colormaps["Blues"]([0.35, 0.55, 0.75]),
        LOOKS[Cell.PASS].colour,
    ]
    legend: Legend = {}
    for index, (label, colour) in enumerate(zip(bands, colours, strict=True)):
        _paint(axes, _runs(np.asarray(band == index), x, y), colour, 0.2)
        if (band == index).any():
            legend[label] = Patch(facecolor=colour)
    if np.isnan(percent).any():
        legend["Too few verdicts"] = Patch(facecolor="white", edgecolor=FAINT, linewidth=0.5)
    ops = listing(map(group.op_name, group.common_ops))
    dies_text = count(len({*group.slowest["chip"], *group.given_up}), "die")
    caption = (
        f"Share of {dies_text} whose Fmax for {ops} reaches each point. "
        "Dies with no verdict at a point are not counted there, and it is blank unless most have one."
    )
    if group.given_up:
        caption += f" Counted as failing everywhere: {count(len(group.given_up), 'die')} given up."
    title = f"Yield of {group.name(dies_text)}"
    return finish(figure, name, title, caption, [group.basis], legend, **_SWATCHES)
