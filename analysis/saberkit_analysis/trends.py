"""How leakage, Fmax and energy change with temperature. Only one die at one point makes a line."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from saberkit_analysis.edges import Limit, in_order, slowest_operation
from saberkit_analysis.group import Group
from saberkit_analysis.study import Study
from saberkit_analysis.wording import chip_name, hertz, volts


@dataclass(frozen=True)
class Trend:
    """`points` have `temperature_c`, `value` and `u95`, and the columns that say whose they are."""

    chip: str
    vdd_v: float
    label: str
    points: pd.DataFrame

    @property
    def ends(self) -> tuple[pd.Series, pd.Series]:
        return self.points.iloc[0], self.points.iloc[-1]

    @property
    def doubling_k(self) -> float | None:
        """The rise in temperature that doubles the value, by a straight line through its logarithm."""
        if (self.points["value"] <= 0).any():
            return None
        slope = np.polyfit(self.points["temperature_c"], np.log2(self.points["value"]), 1)[0]
        return float(1 / slope) if slope > 0 else None


def families(study: Study) -> list[list[Group]]:
    """Groups that differ in nothing but temperature, where there are several."""
    alike: dict[tuple[str, ...], dict[float, Group]] = defaultdict(dict)
    for group in study.groups:
        others = (value for key, value in group.conditions.items() if key not in ("temperature", "planned"))
        if group.temperature_c is not None:
            alike[group.basis, *others].setdefault(group.temperature_c, group)
    return [
        [by_degree[celsius] for celsius in sorted(by_degree)]
        for by_degree in alike.values()
        if len(by_degree) > 1
    ]


def _trends(family: list[Group], frames: list[pd.DataFrame]) -> list[Trend]:
    """Each frame has `chip`, `vdd_v`, `what`, `value` and `u95`."""
    marked = [rows.assign(**group.marks) for group, rows in zip(family, frames, strict=True) if len(rows)]
    if not marked:
        return []
    rows = pd.concat(marked).dropna(subset="value")
    kept = ["chip", "vdd_v", "temperature_c", "value", "u95", "simulated", "basis"]
    trends = []
    for chip in in_order(rows["chip"].unique()):
        own = rows[rows["chip"] == chip].drop_duplicates(["vdd_v", "what", "temperature_c"], keep="last")
        for _, line in own.groupby(["vdd_v", "what"]):
            vdd_v, what = line[["vdd_v", "what"]].iloc[0]
            trends.append(Trend(chip, vdd_v, ", ".join(filter(None, [what, volts(vdd_v)])), line[kept]))
    return [trend for trend in trends if len(trend.points) > 1]


def leakage(family: list[Group]) -> list[Trend]:
    """Every die, at the headline voltage."""
    columns = {"current_a": "value", "current_u95_a": "u95"}
    found = _trends(family, [group.leakage.rename(columns=columns).assign(what="") for group in family])
    return [replace(trend, label=chip_name(trend.chip)) for trend in _at_headline_voltage(family[0], found)]


def fmax(family: list[Group]) -> list[Trend]:
    """The slowest operation. A bound, where the search did not reach the chip's own limit, is no point."""
    searched = [set(group.common_ops) for group in family if len(group.fmax)]
    if len(searched) < 2:
        return []
    ops = set.intersection(*searched)
    frames = []
    for group in family:
        slowest = slowest_operation(group.fmax[group.fmax["op"].isin(list(ops))])
        found = slowest[slowest["limit"] == Limit.CHIP]
        frames.append(found.assign(value=found["fmax_hz"], u95=np.nan, what=""))
    return _trends(family, frames)


def energy(family: list[Group]) -> list[Trend]:
    """The headline operation, at one clock or at Fmax."""
    timed = [group.power.dropna(subset="energy_j") for group in family]
    ops = [op for rows in timed for op in rows["op"].unique()]
    if not ops:
        return []
    op, frames = family[0].headline_op(ops), []
    for rows in (rows[rows["op"] == op] for rows in timed):
        clocks = (
            hertz(clock) if pd.isna(top) else "Fmax"
            for clock, top in zip(rows["freq_hz"], rows["fmax_hz"], strict=True)
        )
        what = [f"{family[0].op_name(op)} at {clock}" for clock in clocks]
        frames.append(rows.assign(value=rows["energy_j"], u95=rows["energy_u95_j"], what=what))
    return _trends(family, frames)


def _at_headline_voltage(group: Group, trends: list[Trend]) -> list[Trend]:
    if not trends:
        return []
    vdd_v = group.headline_voltage(pd.DataFrame({"vdd_v": [trend.vdd_v for trend in trends]}))
    return [trend for trend in trends if trend.vdd_v == vdd_v]


def headline(group: Group, trends: list[Trend]) -> Trend:
    return _at_headline_voltage(group, trends)[0]
