"""Labels beside points, placed so that none covers a marker or another label."""

import io
from contextlib import redirect_stdout
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text

from saberkit_analysis.figures.style import MUTED
from saberkit_analysis.wording import listing

_WAITING = "label without a place"
_MARGIN_PT, _NEAREST_PT, _FURTHEST_PT = 1.4, 2.5, 30
_TOUCHING_PT = 6  # a label any further from its point gets a leader line
_SAME_PLACE_PT = 2  # points any closer look like one, and share a label
_MOST_SHARING = 3


def label_point(axes: Axes, text: str, x: float, y: float) -> None:
    """Ask for a label at a point. `finish` places it, or leaves it out if there is no room.

    Ask for the most important first.
    """
    axes.text(x, y, text, gid=_WAITING, visible=False, in_layout=False)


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


def _allocate(axes: Axes, points: Any, words: list[str], obstacles: dict[str, Any]) -> list[Any]:
    import textalloc  # it brings in pyplot, which figures without labels need not wait for

    width_pt = axes.bbox.width * 72 / axes.figure.dpi  # its distances are shares of this
    with redirect_stdout(io.StringIO()):  # it prints when nothing fits, which would spoil --json
        _, _, texts, _ = textalloc.allocate(
            axes,
            points[:, 0],
            points[:, 1],
            words,
            textsize=FontProperties(size="small").get_size_in_points(),
            textcolor=MUTED,
            margin=_MARGIN_PT / width_pt,
            min_distance=_NEAREST_PT / width_pt,
            max_distance=_FURTHEST_PT / width_pt,
            nbr_candidates=400,
            draw_all=False,
            draw_lines=False,
            va="center",
            **obstacles,
        )
    return list(texts)


def _lead(axes: Axes, text: Text, point: Any, markers: Any) -> None:
    """A line to the label's point, unless it touches that point and is nearer to it than to any other."""
    box, anchor = text.get_window_extent(), axes.transData.transform(point)
    nearest, pixels = np.clip(anchor, box.min, box.max), axes.figure.dpi / 72
    others = markers[np.hypot(*(markers - anchor).T) > _SAME_PLACE_PT * pixels]
    rival = np.hypot(*(np.clip(others, box.min, box.max) - others).T).min(initial=np.inf)
    if np.hypot(*(nearest - anchor)) > min(_TOUCHING_PT * pixels, rival):
        x, y = axes.transData.inverted().transform([anchor, nearest]).T
        axes.plot(x, y, color=MUTED, linewidth=0.4, linestyle="-", marker="none", zorder=1)


def _merged(axes: Axes, wanted: list[Text]) -> tuple[Any, list[str]]:
    """The distinct points, and what to write at each."""
    pixels = axes.transData.transform([text.get_position() for text in wanted]) * 72 / axes.figure.dpi
    words: dict[int, list[str]] = {}
    for index, text in enumerate(wanted):
        same = (first for first in words if np.hypot(*(pixels[first] - pixels[index])) < _SAME_PLACE_PT)
        words.setdefault(next(same, index), []).append(text.get_text())
    points = np.array([wanted[first].get_position() for first in words])
    return points, [listing(dict.fromkeys(each), _MOST_SHARING) for each in words.values()]


def place_labels(axes: Axes) -> None:
    """Place what `label_point` asked for, once the layout is final. Clear of lines too, if that can be."""
    wanted = [text for text in axes.texts if text.get_gid() == _WAITING]
    if not wanted:
        return
    for text in wanted:
        text.remove()
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())  # so that no leader line can move them
    (points, texts), markers = _merged(axes, wanted), _markers(axes)
    placed = _allocate(axes, points, texts, markers | _lines(axes))
    if not all(placed):
        for text in filter(None, placed):
            text.remove()
        placed = _allocate(axes, points, texts, markers)
        for text in filter(None, placed):
            text.set_bbox({"facecolor": axes.get_facecolor(), "edgecolor": "none", "pad": 0, "alpha": 0.8})
    centres = np.column_stack([markers.get("x_scatter", []), markers.get("y_scatter", [])])
    for text, point in zip(placed, points, strict=True):
        if text:
            text.set_in_layout(False)
            _lead(axes, text, point, axes.transData.transform(centres))
