"""Axes that hold SI values, and points with their intervals."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from numpy.typing import ArrayLike

from saberkit_analysis.wording import shorten, unit_scale


def spans_decades(values: ArrayLike, ratio: float = 30) -> bool:
    """Whether these values need a logarithmic axis, and can have one."""
    known = np.asarray(values, dtype=float)
    known = known[np.isfinite(known)]
    return bool(len(known) and known.min() > 0 and known.max() / known.min() > ratio)


def label_axis(axis: Axis, name: str, unit: str, most_ticks: int = 7) -> None:
    """Label an axis with the prefix that suits its present range. Call it after everything is drawn."""
    low, high = axis.get_view_interval()
    logarithmic = axis.get_scale() == "log"
    typical = math.sqrt(low * high) * 10 if logarithmic else max(abs(low), abs(high)) / 3
    scale, prefix = unit_scale(min(typical, max(abs(low), abs(high))), unit)
    if logarithmic and high / low > 4:
        axis.set_major_locator(LogLocator(subs=(1,) if high / low > 100 else (1, 2, 5)))
        spec = ".10g"
    else:
        locator = MaxNLocator(most_ticks, steps=[1, 2, 5, 10])
        axis.set_major_locator(locator)
        step = np.diff(locator.tick_values(low, high))[0] / scale
        spec = f".{max(0, -math.floor(math.log10(step) + 1e-6))}f"
    first, last = axis.get_data_interval()
    if first == last and axis is axis.axes.xaxis:  # ticks around one value would suggest a sweep
        axis.set_major_locator(FixedLocator([first]))
        spec = ".6g"
    axis.set_minor_formatter(NullFormatter())
    axis.set_major_formatter(
        FuncFormatter(lambda x, _: f"{x / scale:z{spec}}".replace("-", "\N{MINUS SIGN}"))
    )
    axis.set_label_text(f"{shorten(name, 44)} ({prefix}{shorten(unit, 12)})" if unit else shorten(name, 44))


def draw_points(
    axes: Axes, x: ArrayLike, y: ArrayLike, u95: ArrayLike | None, style: dict[str, Any]
) -> Line2D:
    """A series, with a bar for each 95 % interval. It returns the handle for the legend."""
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    if u95 is not None:
        half = np.nan_to_num(np.asarray(u95, dtype=float))
        axes.vlines(x, y - half, y + half, color=style["color"], linewidth=0.6)
    return axes.plot(x, y, **style)[0]
