"""Power, latency and energy of each operation at one supply."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from saberkit_analysis.figures.axes import label_axis
from saberkit_analysis.figures.plot import Legend, Plot, finish, new_figure
from saberkit_analysis.group import Die
from saberkit_analysis.study import Study
from saberkit_analysis.wording import figure as spell
from saberkit_analysis.wording import hertz, shorten, volts
from saberkit_base.units import si_scale

_BAR = "#9cc3e2"
_MOST_BARS = 12
_ROOM_FOR_NUMBERS = 1.6
_PANELS = (("Power", "power_w", "W"), ("Latency", "latency_s", "s"), ("Energy", "energy_j", "J"))


def _bars(axes: Axes, values: pd.Series, name: str, unit: str) -> None:
    end = (values.max() or 1.0) * _ROOM_FOR_NUMBERS
    bars = axes.barh(np.arange(len(values)), values.fillna(0), 0.62, color=_BAR)
    axes.set_xlim(0, end)
    label_axis(axes.xaxis, name, unit, most_ticks=3)
    scale, _ = si_scale(end / 3)  # the axis's own
    axes.bar_label(
        bars, [spell(value, scale=scale, digits=3) for value in values], padding=2, fontsize="small"
    )
    axes.tick_params(axis="y", length=0)
    axes.grid(False)


def by_operation(study: Study, die: Die) -> Plot:
    rows = die.headline_power.head(_MOST_BARS)
    shown = [panel for panel in _PANELS if rows[panel[1]].notna().any()]
    one_clock = rows["freq_hz"].nunique() == 1
    figure, panels = new_figure(
        0.9 + (0.25 if one_clock else 0.36) * max(len(rows), 2), ncols=len(shown), sharey=True
    )
    for axes, (name, column, unit) in zip(panels, shown, strict=True):
        _bars(axes, rows[column], name, unit)
    names = [
        shorten(study.op_name(op), 14) + ("" if one_clock else f"\n{hertz(freq_hz)}")
        for op, freq_hz in zip(rows["op"], rows["freq_hz"], strict=True)
    ]
    panels[0].set_yticks(range(len(rows)), names, linespacing=1)
    panels[0].set_ylim(len(rows) - 0.5, -0.5)
    where = volts(rows["vdd_v"].iloc[0]) + (f", {hertz(rows['freq_hz'].iloc[0])}" if one_clock else "")
    legend: Legend = {f"{die.name}, at {where}": Patch(facecolor=_BAR)}
    caption = f"Each operation of {die.name} at {where}. The tables give the uncertainties."
    return finish(figure, "operations", "Each operation", caption, [die.group.basis], legend)
