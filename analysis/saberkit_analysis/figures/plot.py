"""Starting a figure, and finishing it: its title, its legend, the mark of its basis and its files."""

import io
import math
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from saberkit_analysis.figures.labels import place_labels
from saberkit_analysis.figures.style import TITLES, USUAL_HEIGHT_IN, quiet_fonts
from saberkit_analysis.wording import basis_mark, shorten
from saberkit_base.record import Basis

PNG_DPI = 400
_STAMP_COLOUR, _STAMP_PT = "#a33a00", 8
_UNDATED: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}

Legend = dict[str, Artist | tuple[Artist, ...]]


class JournalFigure(Figure):
    """A figure that is saved with the settings that it was drawn with, whoever saves it and whenever."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._settings: Any = {key: mpl.rcParams[key] for key in mpl.rcParams if key != "backend"}

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with mpl.rc_context(self._settings), quiet_fonts():
            super().savefig(*arguments, **options)


@dataclass(frozen=True)
class Plot:
    """A finished figure. `name` is that of its files, and `title` goes in their metadata."""

    name: str
    title: str
    caption: str
    figure: Figure

    @cached_property
    def files(self) -> dict[str, bytes]:
        """The bytes of its PDF, SVG and PNG."""
        files = {}
        for kind, undated in _UNDATED.items():
            stream = io.BytesIO()
            self.figure.savefig(stream, format=kind, dpi=PNG_DPI, metadata={"Title": self.title} | undated)
            files[kind] = stream.getvalue()
        FigureCanvasAgg(self.figure)  # lets go of the PNG's pixels, which are megabytes for each figure
        return files


def new_figure(height_in: float = USUAL_HEIGHT_IN, **grid: Any) -> tuple[Figure, list[Axes]]:
    """`height_in` is for a 3.5 in column, and `grid` as for `Figure.subplots`. `finish` adds height."""
    width, usual_height = mpl.rcParams["figure.figsize"]
    figure = JournalFigure(figsize=(width, usual_height * height_in / USUAL_HEIGHT_IN))
    FigureCanvasAgg(figure)  # keeps one renderer, and with it the sizes of texts already measured
    return figure, list(figure.subplots(squeeze=False, **grid).flat)


def _letters(figure: Figure) -> float:
    """About how many letters of ordinary text fit across."""
    return float(figure.get_figwidth() * 72 / (0.46 * mpl.rcParams["font.size"]))


def _add_legend(figure: Figure, entries: Legend, **options: Any) -> None:
    """Below the axes, in as few rows as fit the column."""
    handles: list[Any] = list(entries.values())
    labels = [shorten(label, round(_letters(figure))) for label in entries]
    for columns in sorted(
        {math.ceil(len(labels) / rows) for rows in range(1, len(labels) + 1)}, reverse=True
    ):
        if columns > 1 and sum(map(len, labels)) * columns / len(labels) > 1.25 * _letters(figure):
            continue  # too wide to be worth measuring
        legend = figure.legend(handles, labels, loc="outside lower center", ncols=columns, **options)
        size = legend.get_window_extent()
        if size.width <= 0.97 * figure.bbox.width or columns == 1:
            figure.set_figheight(figure.get_figheight() + size.height / figure.dpi + 0.06)
            return
        legend.remove()


def _add_title(figure: Figure, axes: Axes, title: str, stamp: str) -> None:
    width = max(round(0.8 * _letters(figure) - 1.5 * len(stamp)), 8)
    # No-break spaces keep a number with its unit.
    lines = textwrap.wrap(shorten(title, 2 * width).replace(" °C", "\N{NO-BREAK SPACE}°C"), width)
    figure.set_figheight(figure.get_figheight() + (len(lines) - 1) * mpl.rcParams["font.size"] / 60)
    axes.set_title("\n".join(lines), loc="left", fontweight="bold", linespacing=1)


def _wrap_axis_labels(axes: Axes) -> None:
    """A label longer than its axis would run off a narrow figure, or into the next panel's."""
    for axis, side in ((axes.xaxis, 0), (axes.yaxis, 1)):
        text, length = axis.label.get_text(), axis.label.get_window_extent().size[side]
        if length > (room := 1.1 * axes.bbox.size[side]):
            axis.label.set(text=textwrap.fill(text, max(int(len(text) * room / length), 12)), linespacing=1)


def _add_stamp(axes: Axes, stamp: str) -> None:
    """Its size, colour and ground are its own, and it is no title: no option or style takes it away."""
    axes.annotate(
        stamp,
        (1, 1),
        xycoords="axes fraction",
        xytext=(0, 6),
        textcoords="offset points",
        ha="right",
        color=_STAMP_COLOUR,
        fontsize=_STAMP_PT,
        fontweight="bold",
        bbox={"facecolor": "white", "edgecolor": "none", "pad": 1},
    )


def finish(
    figure: Figure,
    name: str,
    title: str,
    caption: str,
    bases: Iterable[Basis],
    legend: Legend,
    **options: Any,
) -> Plot:
    """Add the title, the legend and the labels. `bases` are those of the data drawn, which a stamp names
    unless all are silicon. `options` go to the legend."""
    mark = basis_mark(bases)
    top_row = [axes for axes in figure.axes if axes.get_position().y1 == figure.axes[0].get_position().y1]
    if TITLES.get():
        _add_title(figure, top_row[0], title, mark)
    if mark:
        _add_stamp(top_row[-1], mark.upper())
    for axes in figure.axes:
        _wrap_axis_labels(axes)
    _add_legend(figure, legend, **options)
    # Lay out once, not again for every format.
    ConstrainedLayoutEngine(w_pad=0.05).execute(figure)
    for axes in figure.axes:
        place_labels(axes)
    if mark:
        title, caption = f"{title} ({mark})", f"{mark[0].upper()}{mark[1:]}. {caption}"
    return Plot(name, shorten(title, 200), caption, figure)
