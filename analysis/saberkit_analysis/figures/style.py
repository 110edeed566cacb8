"""The look that all figures share, and what a user may change of it."""

import logging
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style
from matplotlib.font_manager import findSystemFonts, fontManager, get_font
from matplotlib.rcsetup import cycler

from saberkit_base.errors import InputError
from saberkit_base.textfile import read_bytes, to_unicode

COLUMN_WIDTH_IN, USUAL_HEIGHT_IN = 3.5, 2.4
NARROWEST_IN, WIDEST_IN = 2.0, 20.0
MAX_STYLE_BYTES = 100_000

INK = "#1c2430"
MUTED = "#66707c"
FAINT = "#c9cfd6"
ESTIMATE = "#7a3e9d"

TITLES: ContextVar[bool] = ContextVar("titles", default=True)

# Colours from the Okabe-Ito palette. Marker and dashes differ too, so that colour is never needed.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#000000")
_MARKERS = "os^DvP"
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (2.2, 1.2)), (0, (8, 1.5)))
# For Chinese, Japanese and Korean names. All are TrueType, as a journal's PDF must be.
_CJK_FONTS = ("wqy-microhei.ttc", "DroidSansFallbackFull.ttf", "msyh.ttc", "Arial Unicode.ttf")

_SETTINGS: dict[str, Any] = {
    "figure.figsize": (COLUMN_WIDTH_IN, USUAL_HEIGHT_IN),
    "font.family": "serif",
    # STIX is a Times that comes with matplotlib. The others are for whatever shows the SVG.
    "font.serif": ["STIXGeneral", "Times New Roman", "Times", "Liberation Serif"],
    "font.size": 9.5,
    "axes.titlesize": "medium",
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], "small"),
    "legend.frameon": False,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.0,
    "legend.labelspacing": 0.25,
    "legend.borderpad": 0.1,
    "axes.prop_cycle": cycler(color=_COLOURS),
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": "#e6e9ed",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.0,
    "lines.markersize": 3.2,
    "lines.markeredgewidth": 0.7,
    "svg.hashsalt": "saberkit",
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], INK),
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.minor.width": 0.4 for axis in "xy"},
    **{f"{axis}tick.minor.size": 1.5 for axis in "xy"},
}
# What no style file changes.
_FIXED: dict[str, Any] = {
    "text.parse_math": False,  # a chip may be called $1$
    "text.usetex": False,  # or \input{x}
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "pdf.use14corefonts": False,  # and fonts that are not embedded
    "svg.fonttype": "none",  # text stays text, to be searched and edited
    "savefig.bbox": "standard",  # the file is exactly as wide as was asked
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}


def _read_style(path: Path) -> dict[str, Any]:
    text = to_unicode(read_bytes(path, max_bytes=MAX_STYLE_BYTES))
    with tempfile.TemporaryDirectory() as folder:
        # matplotlib reads a style only from a file, and only in UTF-8 without a BOM.
        copy = Path(folder, path.name)
        copy.write_bytes(text.encode())
        try:
            settings = mpl.rc_params_from_file(copy, fail_on_error=True, use_default_template=False)
        except ValueError as error:
            raise InputError(f"{path} is not a matplotlib style: {error}") from None
    if not settings:
        raise InputError(f"{path} sets nothing; a matplotlib style has lines such as `font.size: 8`")
    return {str(key): value for key, value in settings.items()}


def _size(width_in: float) -> tuple[float, float]:
    if not NARROWEST_IN <= width_in <= WIDEST_IN:
        raise InputError(
            f"a figure must be from {NARROWEST_IN:g} to {WIDEST_IN:g} inches wide, not {width_in:g}; "
            "give a width with its unit, as in 89mm"
        )
    # Text keeps its size, so a figure across two columns needs far less than twice the height.
    return width_in, USUAL_HEIGHT_IN * (width_in / COLUMN_WIDTH_IN) ** 0.4


@cache
def _cjk_families() -> list[str]:
    """Found by file, since matplotlib's own list lacks any font installed after its first start."""
    paths = sorted(path for path in findSystemFonts() if Path(path).name in _CJK_FONTS)
    for path in paths:
        fontManager.addfont(path)
    return [get_font(path).family_name for path in paths]


@contextmanager
def quiet_fonts() -> Iterator[None]:
    logging.getLogger("fontTools").setLevel(logging.ERROR)  # it reports every font table that it drops
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)  # and this, each missing bold
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        yield


@contextmanager
def journal_style(
    *, titles: bool = True, style: Path | str | None = None, width_in: float | None = None
) -> Iterator[None]:
    """Draw figures inside this, whatever the user's own matplotlib settings. `style` is a .mplstyle file."""
    own = {} if style is None else _read_style(Path(style))
    if width_in is not None:
        own["figure.figsize"] = _size(width_in)
    elif "figure.figsize" in own:
        width_in, height_in = own["figure.figsize"]
        _size(width_in)
        if not 1 <= height_in <= WIDEST_IN:
            raise InputError(f"a figure must be from 1 to {WIDEST_IN:g} inches high, not {height_in:g}")
    token = TITLES.set(titles)
    try:
        with matplotlib.style.context(["default", _SETTINGS, own, _FIXED]), quiet_fonts():
            mpl.rcParams["font.family"] = [*mpl.rcParams["font.family"], *_cjk_families()]
            yield
    finally:
        TITLES.reset(token)


def series_style(index: int) -> dict[str, Any]:
    """The colour, marker and dashes of a figure's series, counted from 0."""
    colours = mpl.rcParams["axes.prop_cycle"].by_key().get("color", _COLOURS)
    return {
        "color": colours[index % len(colours)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "linestyle": _DASHES[index % len(_DASHES)],
    }


def hollow(style: dict[str, Any], size: float = 6.5) -> dict[str, Any]:
    """A published figure: the same marker, larger and open, so that ours shows inside it."""
    return style | {"linestyle": "none", "markerfacecolor": "none", "markersize": size}
