"""What a low-power chip is judged by beside its energy against voltage: current, static share and speed."""

import pandas as pd
from matplotlib.ticker import FuncFormatter

from saberkit_analysis.energy import like_curves
from saberkit_analysis.figures.axes import draw_points, label_axis, spans_decades
from saberkit_analysis.figures.curves import BARS, LINES, Curves, draw_against_voltage, voltage_sweeps
from saberkit_analysis.figures.labels import label_point
from saberkit_analysis.figures.plot import Legend, Plot, finish, new_figure
from saberkit_analysis.figures.style import series_style
from saberkit_analysis.group import as_set
from saberkit_analysis.study import Study
from saberkit_analysis.wording import volts


def current_against_voltage(study: Study, curves: Curves) -> Plot | None:
    curves = curves.only(lambda rows: voltage_sweeps(rows.dropna(subset="current_a")))
    if not curves.series:
        return None
    figure, (axes,) = new_figure()
    legend = draw_against_voltage(axes, study, curves, "current_a", None)
    axes.margins(0.07, 0.1)
    if spans_decades(axes.dataLim.intervaly):
        axes.set_yscale("log")
    else:
        axes.set_ylim(bottom=0)
    label_axis(axes.xaxis, "Core supply", "V")
    label_axis(axes.yaxis, "Core current", "A")
    caption = f"Core current of {curves.subject} while the operation loops. {LINES}"
    return finish(figure, "current", f"Current of {curves.subject}", caption, curves.bases, legend)


def _with_static_share(rows: pd.DataFrame) -> pd.DataFrame:
    known = voltage_sweeps(rows[rows["static_w"] > 0])
    percent = 100 * known["static_w"] / known["power_w"]
    # The two readings' errors are added in full, since one meter took both.
    error = known["static_u95_w"] / known["static_w"] + known["power_u95_w"] / known["power_w"]
    return known.assign(share=percent, share_u95=percent * error)


def static_share(study: Study, curves: Curves) -> Plot | None:
    curves = curves.only(_with_static_share)
    if not curves.series:
        return None
    figure, (axes,) = new_figure()
    legend = draw_against_voltage(axes, study, curves, "share", "share_u95")
    axes.margins(0.07, 0.1)
    if spans_decades(axes.dataLim.intervaly):
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    else:
        axes.set_ylim(bottom=0)
    label_axis(axes.xaxis, "Core supply", "V")
    axes.set_ylabel("Static share of energy (%)")
    caption = f"The share of the energy of {curves.subject} that is leakage. {LINES} {BARS}"
    return finish(figure, "static-share", f"Static share of {curves.subject}", caption, curves.bases, legend)


def energy_against_frequency(study: Study, curves: Curves) -> Plot | None:
    """The price of speed, where each voltage was measured at its own Fmax."""
    curves = curves.only(lambda rows: like_curves(rows.dropna(subset="energy_j")).get(None, rows.iloc[:0]))
    if not any(len(rows) > 1 for rows in curves.series.values()):
        return None
    figure, (axes,) = new_figure()
    legend: Legend = {
        label: draw_points(axes, rows["freq_hz"], rows["energy_j"], rows["energy_u95_j"], series_style(index))
        for index, (label, rows) in enumerate(curves.series.items())
    }
    axes.margins(0.1)
    axes.set_xlim(left=0)
    axes.set_ylim(0, axes.dataLim.ymax * 1.15)
    highest = max(curves.series.values(), key=lambda rows: rows["energy_j"].max())
    for point in highest.iloc[sorted({0, len(highest) // 2, len(highest) - 1})].to_dict("records"):
        label_point(axes, volts(point["vdd_v"]), point["freq_hz"], point["energy_j"])
    label_axis(axes.xaxis, as_set("Clock frequency", [die.group for die in curves.dies]), "Hz")
    label_axis(axes.yaxis, "Energy per operation", "J")
    caption = f"Energy of {curves.subject}. Each point is one voltage, just under its own Fmax. {BARS}"
    return finish(figure, "energy-frequency", f"Energy of {curves.subject}", caption, curves.bases, legend)
