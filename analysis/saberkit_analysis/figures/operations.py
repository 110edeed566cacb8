"""Power, latency and energy of each operation at one operating point."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from saberkit_analysis.edges import KEM_OPERATIONS
from saberkit_analysis.figures.style import INK, Legend, Plot, finish, hollow, label_axis, new_figure, shorten
from saberkit_analysis.published import Point, load_published
from saberkit_analysis.study import Die, headline_point, is_comparable
from saberkit_analysis.sweeps import Floats
from saberkit_analysis.wording import figure as spell
from saberkit_analysis.wording import hertz, op_name, volts
from saberkit_base.units import si_scale

_BAR = "#9cc3e2"
_MOST_BARS = 12
_PANELS = (
    ("Power", "power_w", "W", Point.power),
    ("Latency", "latency_s", "s", Point.latency),
    ("Energy", "energy_j", "J", Point.energy),
)


def _bars(axes: Axes, values: Floats, published: Floats, name: str, unit: str) -> None:
    longest = float(np.nanmax([*values, *published, 0])) or 1.0
    axes.barh(np.arange(len(values)), values, 0.62, color=_BAR)
    axes.set_xlim(0, longest * 1.15)
    label_axis(axes.xaxis, name, unit, most_ticks=3)
    scale, _ = si_scale(longest * 1.15 / 3)
    for place, value in enumerate(values):
        axes.text(longest * 0.04, place + 0.03, spell(value, scale=scale, digits=3), va="center", fontsize=8)
    axes.tick_params(axis="y", length=0)


def by_operation(die: Die) -> Plot:
    rows = headline_point(die.own(die.group.power)).head(_MOST_BARS)
    vdd_v, freq_hz, paper = rows["vdd_v"].iloc[0], rows["freq_hz"].iloc[0], load_published()[0]
    points = paper.points if is_comparable(die.group, rows["op"]) else ()
    same = next((point for point in points if (point.vdd_v, point.freq_hz) == (vdd_v, freq_hz)), None)
    figure, panels = new_figure(2.4, ncols=len(_PANELS), sharey=True)
    legend: Legend = {die.name: Patch(facecolor=_BAR)}
    for axes, (name, column, unit, theirs) in zip(panels, _PANELS, strict=True):
        published = np.array(
            [theirs(same, op) if same and op in KEM_OPERATIONS else None for op in rows["op"]], float
        )
        _bars(axes, rows[column].to_numpy(), published, name, unit)
        if same:
            mark = hollow({"color": INK, "marker": "o"}, 4.5)
            (legend[paper.label],) = axes.plot(published, np.arange(len(rows)), **mark)
    panels[0].set_yticks(range(len(rows)), [shorten(op_name(op), 14) for op in rows["op"]])
    panels[0].set_ylim(len(rows) - 0.5, -0.5)
    where = f"{volts(vdd_v)}, {hertz(freq_hz)}"
    caption = f"Each operation of {die.name} at {where}. The tables give the uncertainties."
    return finish(figure, "operations", f"At {where}", caption, [die.group.simulated], legend)
