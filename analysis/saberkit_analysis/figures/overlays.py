"""What is laid over the measurements: pre-silicon estimates, and a paper's points."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from saberkit_analysis.estimates import Estimate, Prediction
from saberkit_analysis.figures.plot import Legend
from saberkit_analysis.figures.style import ESTIMATE
from saberkit_analysis.study import NamedCorner

_MARKERS = "*Xph<>d8"
_NEAR_X, _NEAR_Y = 1.1, 1.3  # as ratios to the ends of what was measured


def draw_published(
    axes: Axes, points: Iterable[tuple[float | None, float | None]], style: dict[str, Any]
) -> Line2D | None:
    """Those of a paper's points that lie near what is drawn. A paper never stretches the axes far."""
    (left, bottom), (right, top) = axes.dataLim.get_points()
    near = [
        (x, y)
        for x, y in points
        if x and y and left / _NEAR_X <= x <= right * _NEAR_X and bottom / _NEAR_Y <= y <= top * _NEAR_Y
    ]
    return axes.plot(*np.transpose(near), **style)[0] if near else None


def corner_style(index: int) -> dict[str, Any]:
    marker = _MARKERS[index % len(_MARKERS)]
    return {"marker": marker, "linestyle": "none", "color": ESTIMATE, "markersize": 6, "markeredgewidth": 0}


def draw_corners(
    axes: Axes, corners: list[NamedCorner], value: Callable[[Estimate, Prediction], float | None]
) -> Legend:
    """A marker at each corner's own voltage, and a thin dashed line where it is extrapolated.

    The horizontal axis must be the supply voltage.
    """
    legend: Legend = {}
    extrapolated: Line2D | None = None
    for index, named in enumerate(corners):
        own = value(named.estimate, named.corner)
        if not own:
            continue
        if len(scaling := named.corner.scaling) > 1:
            curve = np.array([(at.vdd_v, value(named.estimate, at) or np.nan) for at in scaling])
            (extrapolated,) = axes.plot(*curve.T, color=ESTIMATE, linewidth=0.6, linestyle=(0, (3, 2)))
        (legend[f"Estimate, {named.label}"],) = axes.plot(named.corner.vdd_v, own, **corner_style(index))
    return legend | ({"Estimate, extrapolated": extrapolated} if extrapolated else {})
