"""Across the lot: whether the dies that leak more are also the faster ones."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from saberkit_analysis import figures
from saberkit_analysis.edges import Limit
from saberkit_analysis.group import Group, as_set
from saberkit_analysis.report.table import Table, measured_column, plus_minus_note, set_column, whose_columns
from saberkit_analysis.report.topic import Finding, Topic
from saberkit_analysis.study import MAX_SERIES, Study
from saberkit_analysis.wording import volts

_FEWEST_DIES = 4  # that give a correlation an interval


def _pairs(group: Group) -> pd.DataFrame:
    """Each die's leakage and the Fmax of its slowest operation, at the headline voltage of the lot."""
    fmax = group.slowest[group.slowest["limit"] == Limit.CHIP].dropna(subset="fmax_hz")
    both = group.leakage.merge(fmax[["chip", "vdd_v", "fmax_hz", "first_fail_hz"]], on=["chip", "vdd_v"])
    both = both[(both["current_a"] > 0) & (both.groupby("vdd_v")["chip"].transform("size") >= _FEWEST_DIES)]
    return both[both["vdd_v"] == group.headline_voltage(both)] if len(both) else both


def _correlation(pairs: pd.DataFrame) -> tuple[float, float, float] | None:
    """Pearson's r of Fmax and the logarithm of leakage, with its 95 % interval by Fisher's transformation."""
    if min(pairs["fmax_hz"].nunique(), pairs["current_a"].nunique()) < 2:
        return None
    r = float(np.corrcoef(np.log(pairs["current_a"]), pairs["fmax_hz"])[0, 1])
    low, high = np.tanh(
        np.arctanh(np.clip(r, -0.999, 0.999)) + np.array([-1.96, 1.96]) / np.sqrt(len(pairs) - 3)
    )
    return r, float(low), float(high)


class Lot(Topic):
    name = "lot"
    title = "Fmax against leakage"
    method = (
        "Each die's Fmax is that of its slowest operation. A die whose search did not reach its own limit is "
        "left out. The correlation is that of Fmax with the logarithm of leakage."
    )
    reads = ("shmoo", "leakage")

    def summary(self, study: Study) -> dict[str, Any]:
        return {"fmax_against_leakage": study.table(_pairs)}

    def findings(self, study: Study) -> Iterator[Finding]:
        for group in study.groups[:MAX_SERIES]:
            if len(pairs := _pairs(group)) and (found := _correlation(pairs)):
                r, low, high = found
                sense = "faster" if low > 0 else "slower" if high < 0 else "not shown to be faster or slower"
                detail = f"Over {len(pairs)} dies; 95 % interval {low:.2f} to {high:.2f}."
                detail += f" Leakier dies are {sense}."
                topic = group.name(f"Fmax against leakage at {volts(pairs['vdd_v'].iloc[0])}")
                yield Finding(topic, f"r = {r:.2f}", detail, group.basis)

    def figures(self, study: Study) -> Iterator[figures.Plot]:
        lots = [(group, pairs) for group in study.groups if len(pairs := _pairs(group))][:MAX_SERIES]
        if not lots:
            return
        figure, (axes,) = figures.new_figure()
        legend: figures.Legend = {}
        for index, (group, pairs) in enumerate(lots):
            style = figures.series_style(index) | {"linestyle": "none"}
            axes.vlines(pairs["current_a"], pairs["fmax_hz"], pairs["first_fail_hz"], style["color"], lw=0.6)
            label = group.name(f"{len(pairs)} dies at {volts(pairs['vdd_v'].iloc[0])}")
            legend[label] = figures.draw_points(axes, pairs["current_a"], pairs["fmax_hz"], None, style)
        if figures.spans_decades(axes.dataLim.intervalx, 8):
            axes.set_xscale("log")
        axes.margins(0.1)
        pairs = lots[0][1]
        for die in pairs.loc[list({pairs["fmax_hz"].idxmax(), pairs["current_a"].idxmin()})].to_dict(
            "records"
        ):
            figures.label_point(axes, die["chip"], die["current_a"], die["fmax_hz"])
        figures.label_axis(axes.xaxis, "Leakage", "A")
        figures.label_axis(axes.yaxis, as_set("Fmax", [group for group, _ in lots]), "Hz")
        caption = (
            "Each point is a die, and its bar reaches up to its first failing clock. The fastest and the "
            "least leaky are named."
        )
        bases = [group.basis for group, _ in lots]
        yield figures.finish(figure, "fmax-leakage", self.title, caption, bases, legend)

    def tables(self, study: Study) -> Iterator[Table]:
        if len(data := study.table(_pairs)):
            columns = [
                *whose_columns(study, data),
                set_column("Supply", data["vdd_v"], "V"),
                measured_column("Leakage", data["current_a"], "A", data["current_u95_a"]),
                set_column(as_set("Fmax", study.groups), data["fmax_hz"], "Hz"),
            ]
            yield Table("fmax-leakage", self.title, data, columns, plus_minus_note(data["current_u95_a"]))
