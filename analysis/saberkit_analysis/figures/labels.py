"""Labels beside points, placed so that none covers a marker or another label."""

import io
from contextlib import redirect_stdout
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Text

from saberkit_analysis.figures.style import MUTED

LABEL = "label"
_WAITING = "label without a place"
_TOUCHING_PT = 7  # a label any further from its point gets a leader line


def label_point(axes: Axes, text: str, x: float, y: float) -> None:
    """Ask for a label at a point. `finish` places it, or leaves it out if there is no room.

    Ask for the most important first.
    """
    axes.text(x, y, text, gid=_WAITING, visible=False, in_layout=False, fontsize="small")


def _markers(axes: Axes) -> dict[str, Any]:
    """Each marker's place, and its radius in pixels."""
    found = [
        (*point, (line.get_markersize() + line.get_markeredgewidth()) / 2 * axes.figure.dpi / 72)
        for line in axes.lines
        if line.get_marker() not in ("None", "none", "")
        for point in np.asarray(line.get_xydata())
        if np.isfinite(point).all()
    ]
    x, y, radii = np.array(found).reshape(-1, 3).T
    return {"x_scatter": x, "y_scatter": y, "scatter_sizes": radii} if found else {}


def _lines(axes: Axes) -> dict[str, Any]:
    paths = [np.asarray(line.get_xydata()) for line in axes.lines if line.get_linestyle() != "None"]
    # A smooth curve has hundreds of segments, and a few dozen follow it closely enough.
    paths = [path[np.isfinite(path).all(axis=1)][:: 1 + len(path) // 60] for path in paths]
    paths = [path for path in paths if len(path) > 1]
    return {"x_lines": [p[:, 0] for p in paths], "y_lines": [p[:, 1] for p in paths]} if paths else {}


def _allocate(axes: Axes, wanted: list[Text], points: Any, obstacles: dict[str, Any]) -> list[Any]:
    import textalloc  # it brings in pyplot, which figures without labels need not wait for

    with redirect_stdout(io.StringIO()):  # it prints when nothing fits, which would spoil --json
        _, _, texts, _ = textalloc.allocate(
            axes,
            points[:, 0],
            points[:, 1],
            [text.get_text() for text in wanted],
            textsize=float(wanted[0].get_fontsize()),
            textcolor=MUTED,
            margin=0.004,
            min_distance=0.018,
            max_distance=0.16,
            nbr_candidates=400,
            draw_all=False,
            draw_lines=False,
            va="center",
            **obstacles,
        )
    return list(texts)


def _lead(axes: Axes, text: Text, point: Any) -> None:
    box, anchor = text.get_window_extent(), axes.transData.transform(point)
    nearest = np.clip(anchor, box.min, box.max)
    if np.hypot(*(nearest - anchor)) > _TOUCHING_PT * axes.figure.dpi / 72:
        x, y = axes.transData.inverted().transform([anchor, nearest]).T
        style: dict[str, Any] = {"color": MUTED, "linewidth": 0.4, "zorder": 1, "marker": "none"}
        axes.plot(x, y, "-", **style)


def place_labels(axes: Axes) -> None:
    """Place what `label_point` asked for, once the layout is final. Clear of lines too, if that can be."""
    wanted = [text for text in axes.texts if text.get_gid() == _WAITING]
    if not wanted:
        return
    for text in wanted:
        text.remove()
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())  # so that no leader line can move them
    points = np.array([text.get_position() for text in wanted])
    placed = _allocate(axes, wanted, points, _markers(axes) | _lines(axes))
    if not all(placed):
        for text in filter(None, placed):
            text.remove()
        placed = _allocate(axes, wanted, points, _markers(axes))
        for text in filter(None, placed):
            text.set_bbox({"facecolor": axes.get_facecolor(), "edgecolor": "none", "pad": 0, "alpha": 0.8})
    for text, point in zip(placed, points, strict=True):
        if text:
            text.set(label=LABEL, in_layout=False)
            _lead(axes, text, point)
