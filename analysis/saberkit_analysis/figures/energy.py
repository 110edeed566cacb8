"""Energy per operation against voltage, with the minimum-energy point."""

import pandas as pd

from saberkit_analysis.energy import minimum_energy
from saberkit_analysis.figures.axes import draw_points, label_axis, spans_decades
from saberkit_analysis.figures.curves import BARS, LINES, PAPER_MARK, Curves, draw_against_voltage
from saberkit_analysis.figures.overlays import draw_corners, draw_published
from saberkit_analysis.figures.plot import Legend, Plot, finish, new_figure
from saberkit_analysis.figures.style import INK, hollow, series_style
from saberkit_analysis.group import as_set
from saberkit_analysis.study import Study
from saberkit_analysis.wording import volts
from saberkit_base.record import Basis


def _energy_at_one_voltage(curves: Curves, vdd_v: float) -> Plot | None:
    """There is nothing to draw against voltage, so it is drawn against the clock, if that was swept."""
    if all(len(rows) < 2 for rows in curves.series.values()):
        return None
    figure, (axes,) = new_figure()
    legend: Legend = {
        f"{label} at {volts(vdd_v)}": draw_points(
            axes, rows["freq_hz"], rows["energy_j"], rows["energy_u95_j"], series_style(index)
        )
        for index, (label, rows) in enumerate(curves.series.items())
    }
    if spans_decades(axes.dataLim.intervalx):
        axes.set_xscale("log")
    axes.set_ylim(0, axes.dataLim.ymax * 1.15 or None)
    label_axis(axes.xaxis, as_set("Clock frequency", [die.group for die in curves.dies]), "Hz")
    label_axis(axes.yaxis, "Energy per operation", "J")
    caption = f"Energy of {curves.subject}, at {volts(vdd_v)}. {BARS}"
    return finish(figure, "energy", f"Energy of {curves.subject}", caption, curves.bases, legend)


def energy_against_voltage(study: Study, curves: Curves) -> Plot | None:
    curves = curves.only(lambda rows: rows.dropna(subset="energy_j"))
    if not curves.series:
        return None
    if (
        len(curves.voltages) == 1
        and not study.corners
        and (plot := _energy_at_one_voltage(curves, *curves.voltages))
    ):
        return plot
    figure, (axes,) = new_figure()
    legend = draw_against_voltage(axes, study, curves, "energy_j", "energy_u95_j")
    drawn = [rows for label, rows in curves.series.items() if any(key.startswith(label) for key in legend)]
    least = pd.concat([minimum_energy(rows) for rows in drawn])
    least = least[least["bracketed"].astype(bool)]
    if len(least):
        mark = hollow({"color": INK, "marker": "s"}, 7)
        (legend["Minimum-energy point"],) = axes.plot(least["vdd_v"], least["energy_j"], **mark)
    paper, points = curves.published(study)
    if paper and Basis.SIMULATED not in curves.bases:
        places = [(point.vdd_v, point.energy(curves.op)) for point in points]
        if handle := draw_published(axes, places, hollow(PAPER_MARK, 5)):
            legend[f"{paper.label}, {study.op_name(curves.op)}"] = handle
    legend |= draw_corners(
        axes, study.corners, lambda estimate, at: estimate.energy(at, curves.op, at.fmax_hz)
    )
    axes.margins(0.07)
    axes.set_ylim(0, axes.dataLim.ymax * 1.15 or None)
    label_axis(axes.xaxis, "Core supply", "V")
    label_axis(axes.yaxis, "Energy per operation", "J")
    caption = f"Energy of {curves.subject}. {LINES} {BARS}"
    if any(die.group.estimated_ops for die in curves.dies):
        caption += " The cycles are a model's estimate."
    if study.corners:
        caption += f" Estimates are for {study.op_name(curves.op)}, at Fmax."
    return finish(figure, "energy", f"Energy of {curves.subject}", caption, curves.bases, legend)
