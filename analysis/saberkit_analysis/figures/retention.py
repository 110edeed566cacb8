"""Bad bits and leakage against the voltage at which the memory was held."""

import pandas as pd
from matplotlib.ticker import FuncFormatter

from saberkit_analysis.figures.axes import draw_points, label_axis
from saberkit_analysis.figures.plot import Legend, Plot, finish, new_figure
from saberkit_analysis.figures.style import series_style


def against_voltage(series: dict[str, pd.DataFrame]) -> Plot:
    """A line for each die and hold time."""
    rows = pd.concat(series.values())
    has_current = bool(rows["current_a"].notna().any())
    figure, (bits, *below) = new_figure(3.4 if has_current else 2.5, nrows=1 + has_current, sharex=True)
    legend: Legend = {}
    for index, (label, line) in enumerate(series.items()):
        legend[label] = draw_points(bits, line["vdd_v"], line["bad_bits"], None, series_style(index))
        for axes in below:
            draw_points(axes, line["vdd_v"], line["current_a"], line["current_u95_a"], series_style(index))
    # Linear up to one bit and logarithmic beyond, so that none and a single one can both be seen.
    bits.set_yscale("symlog", linthresh=1, linscale=0.7)
    bits.set_ylim(-0.3, 3 * max(rows["bad_bits"].max(), 1))
    bits.yaxis.set_major_formatter(FuncFormatter(lambda count, _: f"{count:,.0f}"))
    bits.set_ylabel("Bad bits")
    for axes in below:
        axes.set_ylim(bottom=0)
        label_axis(axes.yaxis, "Leakage", "A")
    label_axis(figure.axes[-1].xaxis, "Core supply while held", "V")
    caption = "Bits that were lost while only the core rail was on, counted over a pattern and its inverse."
    caption += " Below, the leakage at that supply, with 95 % intervals." * has_current
    return finish(figure, "retention", "Data retention", caption, rows["basis"].unique(), legend)
