"""One quantity against temperature."""

import numpy as np

from saberkit_analysis.figures.axes import draw_points, label_axis, spans_decades
from saberkit_analysis.figures.plot import Legend, Plot, finish, new_figure
from saberkit_analysis.figures.style import MUTED, series_style
from saberkit_analysis.study import MAX_SERIES
from saberkit_analysis.trends import Trend


def against_temperature(name: str, subject: str, quantity: str, unit: str, trends: list[Trend]) -> Plot:
    """Too many lines to tell apart are drawn alike, as the spread of a lot."""
    figure, (axes,) = new_figure()
    legend: Legend = {}
    crowd = len(trends) > MAX_SERIES
    for index, trend in enumerate(trends):
        style = (
            series_style(0) | {"color": MUTED, "linewidth": 0.5, "markersize": 2}
            if crowd
            else series_style(index)
        )
        rows = trend.points
        label = f"Each of {len(trends)} dies" if crowd else trend.label
        legend[label] = draw_points(axes, rows["temperature_c"], rows["value"], rows["u95"], style)
    axes.margins(0.07, 0.1)
    if spans_decades(np.concatenate([trend.points["value"] for trend in trends]), 4) and unit == "A":
        axes.set_yscale("log")
    else:
        axes.set_ylim(0, axes.dataLim.ymax * 1.12)
    label_axis(axes.xaxis, "Temperature", "°C")
    label_axis(axes.yaxis, quantity, unit)
    title = f"{quantity} {subject}"
    caption = f"{title}, against the temperature that was set or stated. A line is one die at one point."
    return finish(figure, name, title, caption, trends[0].points["basis"].unique(), legend)
