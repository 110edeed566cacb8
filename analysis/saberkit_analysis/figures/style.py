"""The look that all figures share."""

import io
import logging
import math
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from numpy.typing import ArrayLike

from saberkit_analysis.wording import one_line
from saberkit_base.units import si_scale

COLUMN_WIDTH_IN = 3.5
PNG_DPI = 400
_TITLE_LINE_IN = 0.15
FORMATS = ("pdf", "svg", "png")

INK = "#1c2430"
MUTED = "#66707c"
FAINT = "#c9cfd6"
STAMP = "#a33a00"
ESTIMATE = "#7a3e9d"

# Colours from the Okabe-Ito palette. Marker and dashes differ too, so that colour is never needed.
_SERIES = (
    ("#0072b2", "o", "-"),
    ("#d55e00", "s", (0, (4, 1.5))),
    ("#009e73", "^", (0, (1, 1.2))),
    ("#cc79a7", "D", (0, (5, 1.2, 1, 1.2))),
    ("#e69f00", "v", (0, (2.2, 1.2))),
    ("#000000", "P", (0, (8, 1.5))),
)
_SETTINGS: dict[Any, Any] = {
    "font.family": "STIXGeneral",  # a Times that comes with matplotlib, so figures are the same everywhere
    "font.size": 9,
    "axes.titlesize": 9,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.0,
    "legend.labelspacing": 0.25,
    "legend.borderpad": 0.1,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e9ed",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.0,
    "lines.markersize": 3.2,
    "lines.markeredgewidth": 0.7,
    "text.parse_math": False,  # a chip may be called $1$
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.hashsalt": "saberkit",
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], INK),
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.minor.width": 0.4 for axis in "xy"},
    **{f"{axis}tick.minor.size": 1.5 for axis in "xy"},
}


@contextmanager
def journal_style() -> Iterator[None]:
    """Draw and save figures inside this, whatever the user's own matplotlib settings."""
    logging.getLogger("fontTools").setLevel(logging.ERROR)  # it reports every font table that it drops
    with matplotlib.style.context("default"), mpl.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        yield


def series_style(index: int) -> dict[str, Any]:
    colour, marker, dashes = _SERIES[index % len(_SERIES)]
    return {"color": colour, "marker": marker, "linestyle": dashes}


def hollow(style: dict[str, Any], size: float = 6.5) -> dict[str, Any]:
    """A published figure: the same marker, larger and open, so that ours shows inside it."""
    return style | {"linestyle": "none", "markerfacecolor": "none", "markersize": size}


def shorten(text: str, length: int = 36) -> str:
    """Users' text on one printable line that fits a column."""
    line = one_line(text)
    return line if len(line) <= length else f"{line[: length // 2]}…{line[length // 2 + 1 - length :]}"


def spans_decades(values: ArrayLike, ratio: float = 30) -> bool:
    """Whether these values need a logarithmic axis, and can have one."""
    known = np.asarray(values, dtype=float)
    known = known[np.isfinite(known)]
    return bool(len(known) and known.min() > 0 and known.max() / known.min() > ratio)


def label_axis(axis: Axis, name: str, unit: str, most_ticks: int = 7) -> None:
    """Label an axis that holds SI values, with the prefix that suits its present range."""
    low, high = axis.get_view_interval()
    logarithmic = axis.get_scale() == "log"
    typical = math.sqrt(low * high) * 10 if logarithmic else max(abs(low), abs(high)) / 3
    scale, prefix = (1.0, "") if unit in ("V", "%") else si_scale(min(typical, max(abs(low), abs(high))))
    if logarithmic:
        axis.set_major_locator(LogLocator(subs=(1,) if high / low > 100 else (1, 2, 5)))
        axis.set_minor_formatter(NullFormatter())
        spec = ".10g"
    else:
        locator = MaxNLocator(most_ticks, steps=[1, 2, 5, 10])
        axis.set_major_locator(locator)
        step = np.diff(locator.tick_values(low, high))[0] / scale
        spec = f".{max(0, -math.floor(math.log10(step) + 1e-6))}f"
    axis.set_major_formatter(
        FuncFormatter(lambda x, _: f"{x / scale:z{spec}}".replace("-", "\N{MINUS SIGN}"))
    )
    axis.set_label_text(f"{name} ({prefix}{unit})")


@dataclass(frozen=True)
class Plot:
    """A finished figure, as the bytes of a file in each of `FORMATS`."""

    name: str
    caption: str
    files: dict[str, bytes]


def new_figure(height_in: float = 2.4, **grid: Any) -> tuple[Figure, list[Axes]]:
    """A column-wide figure, with `grid` as for `Figure.subplots`. `finish` adds height for the legend."""
    figure = Figure(figsize=(COLUMN_WIDTH_IN, height_in))
    FigureCanvasAgg(figure)  # keeps one renderer, and with it the sizes of texts already measured
    return figure, list(figure.subplots(squeeze=False, **grid).flat)


Legend = dict[str, Artist | tuple[Artist, ...]]


def _add_legend(figure: Figure, entries: Legend, **options: Any) -> None:
    """Below the axes, in as few rows as fit the column."""
    handles: list[Any] = list(entries.values())
    labels = [shorten(label, 56) for label in entries]
    for columns in sorted(
        {math.ceil(len(labels) / rows) for rows in range(1, len(labels) + 1)}, reverse=True
    ):
        if columns > 1 and sum(map(len, labels)) * columns / len(labels) > 70:
            continue  # too wide to be worth measuring
        legend = figure.legend(handles, labels, loc="outside lower center", ncols=columns, **options)
        size = legend.get_window_extent()
        if size.width <= 0.97 * figure.bbox.width or columns == 1:
            figure.set_figheight(figure.get_figheight() + size.height / figure.dpi + 0.06)
            return
        legend.remove()


def finish(
    figure: Figure,
    name: str,
    title: str,
    caption: str,
    simulated: Iterable[bool],
    legend: Legend,
    **options: Any,
) -> Plot:
    """Add the title, the legend and, if any series is simulated, the stamp; then render."""
    flags = list(simulated)
    stamp = "" if not any(flags) else "SIMULATED" if all(flags) else "PARTLY SIMULATED"
    width = 46 - round(1.5 * len(stamp))
    title = shorten(title, 2 * width)
    # No-break spaces keep a number with its unit.
    lines = textwrap.wrap(title.replace(" °C", "\N{NO-BREAK SPACE}°C"), width)
    figure.set_figheight(figure.get_figheight() + _TITLE_LINE_IN * (len(lines) - 1))
    top_row = [axes for axes in figure.axes if axes.get_position().y1 == figure.axes[0].get_position().y1]
    top_row[0].set_title("\n".join(lines), loc="left", fontweight="bold")
    top_row[-1].set_title(stamp, loc="right", color=STAMP, fontsize=8, fontweight="bold")
    _add_legend(figure, legend, **options)
    # Lay out once, not again for every format.
    ConstrainedLayoutEngine(w_pad=0.05).execute(figure)
    about = {"Title": f"{title} ({stamp.lower()})" if stamp else title}
    undated: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}
    files = {}
    for kind in FORMATS:
        stream = io.BytesIO()
        figure.savefig(stream, format=kind, dpi=PNG_DPI, metadata=about | undated[kind])
        files[kind] = stream.getvalue()
    return Plot(name, f"{stamp.capitalize()}. {caption}" if stamp else caption, files)
