"""Error rate against the clock, or against the supply."""

import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from saberkit_analysis.figures.axes import label_axis
from saberkit_analysis.figures.plot import Legend, Plot, finish, new_figure
from saberkit_analysis.figures.style import INK, hollow, series_style
from saberkit_analysis.group import Die, as_set
from saberkit_analysis.study import MAX_SERIES
from saberkit_analysis.wording import hertz, volts


def error_rate_plot(dies: list[tuple[Die, pd.DataFrame]]) -> Plot | None:
    """Each die comes with its rows of `error_rates`. The axis is whichever setting has more values."""
    points = pd.concat([rows for _, rows in dies]).query("attempts > 0")
    if points.empty:
        return None
    by_clock = points["freq_hz"].nunique() >= points["vdd_v"].nunique()
    x, fixed, spell = ("freq_hz", "vdd_v", volts) if by_clock else ("vdd_v", "freq_hz", hertz)
    series = [
        (f"{die.name}, " * (len(dies) > 1) + f"{die.group.op_name(op)}, {spell(rows[fixed].iloc[0])}", rows)
        for die, own in dies
        for op in die.group.ordered(own["op"])
        for _, rows in own[(own["op"] == op) & (own["attempts"] > 0)].groupby(fixed)
    ]
    figure, (axes,) = new_figure()
    legend: Legend = {}
    for index, (label, rows) in enumerate(series[:MAX_SERIES]):
        style = series_style(index)
        erring, clean = rows[rows["errors"] > 0], rows[rows["errors"] == 0]
        axes.vlines(erring[x], erring["rate_low95"], erring["rate_high95"], style["color"], linewidth=0.6)
        (legend[label],) = axes.plot(rows[x], rows["rate"].where(rows["errors"] > 0), **style)
        axes.plot(clean[x], clean["rate_high95"], **hollow(style | {"marker": "v"}, 5.5))
        if len(clean):
            legend["No error: at most"] = Line2D([], [], **hollow({"color": INK, "marker": "v"}, 5.5))
    axes.set_yscale("log")
    lowest = min(points["rate_low95"].where(points["errors"] > 0, points["rate_high95"]).min(), 0.1)
    axes.set_ylim(lowest / 2, 1.4)
    axes.yaxis.set_major_locator(LogLocator())
    axes.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.set_ylabel("Error rate (%)")
    groups = [die.group for die, _ in dies]
    label_axis(axes.xaxis, *((as_set("Clock", groups), "Hz") if by_clock else ("Core supply", "V")))
    title = f"Error rate of {dies[0][0].name}" if len(dies) == 1 else "Error rate"
    caption = (
        f"{title}, with exact 95 % intervals. An open triangle is the upper end where no attempt failed."
    )
    if len(series) > MAX_SERIES:
        caption += f" The first {MAX_SERIES} of {len(series)} series are drawn; the table has them all."
    legend = dict(sorted(legend.items(), key=lambda entry: entry[0].startswith("No error")))
    return finish(figure, "endurance", title, caption, [group.basis for group in groups], legend)
