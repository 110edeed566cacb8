"""What clock gating saves: the same die at the same point, as built and with its gates forced open."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from saberkit_analysis.group import Group
from saberkit_analysis.report.table import Table, measured_column, plus_minus_note, point_columns
from saberkit_analysis.report.topic import Finding, Topic
from saberkit_analysis.run import stack
from saberkit_analysis.study import Study
from saberkit_analysis.wording import chip_name, hertz, quantity, volts

_POINT = ["chip", "op", "vdd_v", "freq_hz"]
_FIGURES = ["power_w", "power_u95_w"]
_RESULTS = ["open_power_w", "open_power_u95_w", "saved_w", "saved_u95_w", "saved_share"]
_MARKS = ["run", "temperature_c", "simulated", "basis"]


def _differ_only_in_gates(gated: Group, opened: Group) -> bool:
    alike = gated.basis is opened.basis and gated.conditions == opened.conditions | {"gates": ""}
    return alike and opened.chip.open_gates


def _savings(study: Study, gated: Group) -> pd.DataFrame:
    """The errors of two readings on one meter partly cancel, so the interval is on the safe side."""
    opened = [group.power for group in study.groups if _differ_only_in_gates(gated, group)]
    if not opened or gated.power.empty:
        return pd.DataFrame(columns=[*_POINT, *_FIGURES, *_RESULTS, *_MARKS])
    theirs = stack(opened)[[*_POINT, *_FIGURES]].rename(columns={name: f"open_{name}" for name in _FIGURES})
    both = gated.power.merge(theirs, on=_POINT).dropna(subset=["power_w", "open_power_w"])
    saved_w = both["open_power_w"] - both["power_w"]
    return both.assign(
        saved_w=saved_w,
        saved_u95_w=np.hypot(both["power_u95_w"].astype(float), both["open_power_u95_w"].astype(float)),
        saved_share=saved_w / both["open_power_w"],
    )[[*_POINT, *_FIGURES, *_RESULTS, *_MARKS]]


def _all_savings(study: Study) -> pd.DataFrame:
    return study.table(lambda group: _savings(study, group))


class Gating(Topic):
    name = "gating"
    title = "What clock gating saves"
    method = (
        "Core power as built, against that of a run with every clock gate of the RTL forced open, for the "
        "same die, operation, supply and clock. Gates that synthesis made from enables go on working."
    )
    reads = ("power",)

    def summary(self, study: Study) -> dict[str, Any]:
        return {"gating": _all_savings(study)}

    def findings(self, study: Study) -> Iterator[Finding]:
        for group in study.groups:
            if (rows := _savings(study, group)).empty:
                continue
            rows = rows[rows["op"] == group.headline_op(rows["op"])]
            row = rows[rows["vdd_v"] == group.headline_voltage(rows)].sort_values("freq_hz").iloc[-1]
            where = f"{volts(row['vdd_v'])}, {hertz(row['freq_hz'])}"
            yield Finding(
                group.name(f"Saved by clock gating in {group.op_name(row['op'])} at {where}"),
                quantity(row["saved_w"], "W", row["saved_u95_w"]),
                f"On {chip_name(row['chip'])}: {100 * row['saved_share']:.0f} % of the "
                f"{quantity(row['open_power_w'], 'W')} that it takes with its gates open.",
                group.basis,
            )

    def cautions(self, group: Group) -> Iterator[str]:
        if group.chip.open_gates:
            yield "The clock gates were forced open, so power and energy are above the design's own."

    def tables(self, study: Study) -> Iterator[Table]:
        if len(data := _all_savings(study)):
            percent = 100 / data["open_power_w"]
            columns = [
                *point_columns(study, data),
                measured_column("Gated", data["power_w"], "W", data["power_u95_w"]),
                measured_column("Gates open", data["open_power_w"], "W", data["open_power_u95_w"]),
                measured_column("Saved", data["saved_w"], "W", data["saved_u95_w"]),
                measured_column("Saved (%)", data["saved_w"] * percent, "", data["saved_u95_w"] * percent),
            ]
            note = plus_minus_note(data["saved_u95_w"])
            yield Table("gating", "Power saved by clock gating", data, columns, note)
