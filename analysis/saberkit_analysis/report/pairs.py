"""A measured figure beside a reference figure, and the table that does so for the first paper's chip."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from saberkit_analysis.edges import Limit
from saberkit_analysis.group import Die, Group
from saberkit_analysis.published import Paper
from saberkit_analysis.report.table import Column, Table, text_column
from saberkit_analysis.study import Study
from saberkit_analysis.wording import NO_VALUE, count, hertz, volts
from saberkit_base.units import format_quantity

Record = dict[str, Any]


def pair(what: str, whose: str, unit: str, ours: float, theirs: float, group: Group) -> Record:
    return {
        "quantity": what,
        "measured_on": whose,
        "unit": unit,
        "measured": ours,
        "reference": theirs,
        "ratio": ours / theirs if theirs else np.nan,
        "simulated": group.simulated,
        "basis": group.basis.value,
    }


def pair_columns(data: pd.DataFrame, reference: str) -> list[Column]:
    def spell(name: str) -> list[str]:
        pairs = zip(data[name], data["unit"], strict=True)
        return [
            NO_VALUE if pd.isna(x) else format_quantity(x, unit) if unit else f"{x:.0f}" for x, unit in pairs
        ]

    ours = "Simulated" if data["simulated"].all() else "Measured"
    return [
        text_column("Quantity", data["quantity"]),
        text_column("On", data["measured_on"]),
        Column(ours, spell("measured")),
        Column(reference, spell("reference")),
        Column("Ratio", [NO_VALUE if pd.isna(ratio) else f"{ratio:.3f}" for ratio in data["ratio"]]),
    ]


def _fmax_pairs(die: Die, paper: Paper) -> Iterator[Record]:
    group, theirs = die.group, paper.fmax
    if not theirs or not theirs.is_for(group.conditions["variant"]):
        return
    rows = die.own(group.fmax).dropna(subset="fmax_hz")
    for row in rows[rows["vdd_v"] == theirs.vdd_v].to_dict("records"):
        if published := theirs.of(theirs.fmax_hz, row["op"]):
            bound = "" if row["limit"] == Limit.CHIP else " (a lower bound)"
            what = f"Fmax, {group.op_name(row['op'])}, {volts(row['vdd_v'])}{bound}"
            yield pair(what, die.name, "Hz", row["fmax_hz"], published, group)


def _power_pairs(die: Die, paper: Paper) -> Iterator[Record]:
    group, rows = die.group, die.own(die.group.power)
    points = [point for point in paper.points if point.is_for(group.conditions["variant"])]
    for point in points:
        here = rows[(rows["vdd_v"] == point.vdd_v) & (rows["freq_hz"] == point.freq_hz)]
        powers = dict(zip(here["op"], here["power_w"], strict=True))
        where = f"{volts(point.vdd_v or 0)}, {hertz(point.freq_hz)}"
        if isinstance(point.power_w, tuple):
            for op, published in zip(point.operations, point.power_w, strict=True):
                if op in powers:
                    yield pair(
                        f"Power, {group.op_name(op)}, {where}", die.name, "W", powers[op], published, group
                    )
        elif point.power_w and point.operations and set(point.operations) <= set(powers):
            mean = float(np.mean([powers[op] for op in point.operations]))
            yield pair(f"Mean power, {where}", die.name, "W", mean, point.power_w, group)
    cycles = rows.dropna(subset="cycles").groupby("op")["cycles"].median()
    for op in group.ordered(cycles.index) if points else ():
        if theirs := points[0].of(points[0].cycles, op):
            what = f"{'Estimated cycles' if op in group.estimated_ops else 'Cycles'}, {group.op_name(op)}"
            yield pair(what, die.name, "", float(cycles[op]), theirs, group)


def _leakage_pairs(group: Group, paper: Paper) -> Iterator[Record]:
    if paper.leakage and (spread := group.distributions.get(paper.leakage.vdd_v)):
        whose, at = group.name(count(len(spread.dies), "die")), volts(spread.vdd_v)
        yield pair(f"Leakage mean, {at}", whose, "A", spread.mean_a, paper.leakage.mean_a, group)
        if spread.fit:
            yield pair(f"Leakage deviation, {at}", whose, "A", spread.fit.std, paper.leakage.std_a, group)


def published_chip_table(study: Study) -> Table | None:
    """Whatever was measured at the same point as on the first paper's chip."""
    paper, groups = study.papers[0], study.comparable_groups
    with_fmax, with_power = (
        study.featured(lambda group: group.fmax),
        study.featured(lambda group: group.power),
    )
    records = [
        *(each for die in with_fmax if die.group in groups for each in _fmax_pairs(die, paper)),
        *(each for die in with_power if die.group in groups for each in _power_pairs(die, paper)),
        *(each for group in groups for each in _leakage_pairs(group, paper)),
    ]
    if not records:
        return None
    data = pd.DataFrame(records)
    fitted = "A virtual die that was fitted to this paper agrees with it by construction."
    notes = [f"{paper.label}: {paper.note}" if paper.note else "", fitted if data["simulated"].any() else ""]
    return Table(
        "published-chip", f"Beside the chip of {paper.label}", data, pair_columns(data, paper.label), *notes
    )
