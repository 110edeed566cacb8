"""Power while an operation loops, and the energy of one operation."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd

from saberkit_analysis import figures
from saberkit_analysis.edges import Limit
from saberkit_analysis.group import Die, Group
from saberkit_analysis.report.provenance import how_current_was_read
from saberkit_analysis.report.table import (
    Column,
    Footnotes,
    Table,
    measured_column,
    plus_minus_note,
    point_columns,
    set_column,
    text_column,
)
from saberkit_analysis.report.topic import Finding, Topic, side_by_side
from saberkit_analysis.run import lookup
from saberkit_analysis.study import Study
from saberkit_analysis.wording import NO_VALUE, chip_name, count, hertz, listing, quantity, volts

_PARTS = {"power": "Core", "static": "Static", "dynamic": "Dynamic", "io_power": "I/O rail"}


def _above_fmax(group: Group, points: pd.DataFrame) -> pd.DataFrame:
    """The power points whose clock is above the Fmax found for them, with that as `shmoo_hz`."""
    edges = group.fmax[group.fmax["limit"] == Limit.CHIP].rename(columns={"fmax_hz": "shmoo_hz"})
    keys = ["chip", "op", "vdd_v"]
    both = points[[*keys, "freq_hz"]].merge(edges[[*keys, "shmoo_hz", "first_fail_hz"]], on=keys)
    return both[both["freq_hz"] > both["shmoo_hz"]]


def _fmax_remark(group: Group, points: pd.DataFrame) -> str:
    above = _above_fmax(group, points)
    if above.empty:
        return ""
    worst = above.sort_values("shmoo_hz").iloc[0]
    start = f" This clock is above the {hertz(worst['shmoo_hz'])} Fmax of {group.op_name(worst['op'])}"
    if worst["freq_hz"] < worst["first_fail_hz"]:
        return f"{start}, but under the shmoo's first failure, at {hertz(worst['first_fail_hz'])}."
    return f"{start}: the chip is not reliable there."


def _of_die(die: Die) -> Iterator[Finding]:
    group, rows = die.group, die.headline_power
    for topic, name, unit in (("Power", "power", "W"), ("Energy", "energy", "J")):
        value, u95 = f"{name}_{unit.lower()}", f"{name}_u95_{unit.lower()}"
        known = rows.dropna(subset=value)
        if known.empty:
            continue
        op = group.headline_op(known["op"])
        main = known[known["op"] == op].iloc[0]
        each = listing(
            f"{group.op_name(point['op'])} {quantity(point[value], unit, point[u95])}"
            + (
                f" in {quantity(point['latency_s'], 's')}"
                if name == "energy" and point["latency_s"] > 0
                else ""
            )
            + ("" if point["freq_hz"] == main["freq_hz"] else f" at {hertz(point['freq_hz'])}")
            for point in known.to_dict("records")
        )
        detail = f"On {chip_name(die.chip)}: {each}.{_fmax_remark(group, known)}"
        if name == "energy" and pd.notna(main["added_energy_j"]):
            added = quantity(main["added_energy_j"], "J", main["added_energy_u95_j"])
            detail += f" {group.op_name(op)} adds {added} to the idle chip's."
        if name == "energy" and set(group.estimated_ops) & set(known["op"]):
            detail += " The cycles are estimated, not counted."
        where = f"{volts(main['vdd_v'])}, {hertz(main['freq_hz'])}"
        yield Finding(
            group.name(f"{topic} of {group.op_name(op)} at {where}"),
            quantity(main[value], unit),
            detail,
            group.basis,
        )


def _least_energy(die: Die) -> Iterator[Finding]:
    rows = die.own(die.group.minimum_energy)
    if rows.empty:
        return
    least = rows[rows["op"] == die.group.headline_op(rows["op"])].iloc[0]
    detail = f"On {chip_name(die.chip)}, at {volts(least['vdd_v'])} and {hertz(least['freq_hz'])}. " + (
        "Energy rises on both sides, so this is the minimum-energy point."
        if least["bracketed"]
        else "Energy is not shown to rise on both sides, so the true minimum may lie elsewhere."
    )
    if least["vdd_low_v"] < least["vdd_high_v"]:
        tied = f"{least['vdd_low_v']:g} to {volts(least['vdd_high_v'])}"
        detail += f" From {tied} the energies agree within their uncertainty."
    headline = quantity(least["energy_j"], "J", least["energy_u95_j"])
    yield Finding(
        die.group.name(f"Least energy for {die.group.op_name(least['op'])}"),
        headline,
        detail,
        die.group.basis,
    )


def _why_no_io_power(study: Study, run: str, detail: str) -> str:
    metadata = study.runs[run].metadata
    if "I/O" in detail:
        return f"No I/O power: {detail.rstrip('.')}."
    if "imported" in metadata:
        return "The imported table gives no I/O power."
    if not lookup(metadata, "instruments", "io", "resource"):
        return "No I/O power: the run had no I/O supply that could be read."
    return "No I/O power: the I/O supply's reading was too small or too coarse to give a figure."


def _power_table(study: Study, data: pd.DataFrame) -> Table:
    notes = Footnotes(plus_minus_note(data["power_u95_w"]), how_current_was_read(study, data))
    if above := sum(len(_above_fmax(group, group.power)) for group in study.groups):
        notes.add(f"The clock is above the die's Fmax, as its shmoo found it, at {count(above, 'point')}.")
    *parts, io = (
        measured_column(title, data[f"{key}_w"], "W", data[f"{key}_u95_w"]) for key, title in _PARTS.items()
    )
    reasons = [_why_no_io_power(study, *row) for row in data[["run", "detail"]].itertuples(index=False)]
    if set(io.cells) == {NO_VALUE}:
        notes.add(*reasons)
    else:
        cells = [
            cell + notes.mark(why) if cell == NO_VALUE else cell
            for cell, why in zip(io.cells, reasons, strict=True)
        ]
        io = Column(io.heading, cells)
    columns = [
        *point_columns(study, data),
        measured_column("At the pins", data["vdd_pin_v"], "V"),
        *parts,
        io,
    ]
    return Table("power", "Power while looping", data, columns, *notes)


def _energy_table(study: Study, data: pd.DataFrame) -> Table:
    columns = [
        *point_columns(study, data),
        set_column("Cycles", data["cycles"]),
        measured_column("Latency", data["latency_s"], "s"),
        measured_column("Energy", data["energy_j"], "J", data["energy_u95_j"]),
    ]
    notes = [plus_minus_note(data["energy_u95_j"])]
    if data["fmax_hz"].notna().any():
        columns.insert(-3, measured_column("Fmax", data["fmax_hz"], "Hz"))
        notes.append(
            "Where an Fmax is given, it was found to within 1 % and the clock was set just under it."
        )
    if data["added_energy_j"].notna().any():
        columns.append(measured_column("Added", data["added_energy_j"], "J", data["added_energy_u95_j"]))
        notes.append("Added is the energy less that of the idle chip, at the same supply and clock.")
    return Table("energy", "Latency and energy per operation", data, columns, *notes)


def _minimum_energy_table(study: Study, data: pd.DataFrame) -> Table:
    ties = data[["vdd_low_v", "vdd_high_v"]].itertuples(index=False)
    columns = [
        *point_columns(study, data),
        measured_column("Energy", data["energy_j"], "J", data["energy_u95_j"]),
        Column(
            "Tied within uncertainty (V)",
            [f"{low:g} to {high:g}" if low < high else "" for low, high in ties],
        ),
        text_column("A true minimum", data["bracketed"].map({True: "yes", False: "not shown"})),
    ]
    note = "A minimum is true where energy rises beyond its uncertainty at measured voltages on both sides."
    return Table("minimum-energy", "Least measured energy over voltage", data, columns, note)


class Power(Topic):
    name = "power"
    title = "Power and energy"
    method = (
        "Core power is static plus dynamic, at the chip's pins, while the operation loops; the I/O rail is "
        "apart. Energy is core power times the operation's cycles, over the set frequency."
    )
    reads = ("power", "fmax_search")

    def summary(self, study: Study) -> dict[str, Any]:
        return {
            "power": study.table(lambda group: group.power),
            "minimum_energy": study.table(lambda group: group.minimum_energy),
        }

    def findings(self, study: Study) -> Iterator[Finding]:
        dies = study.featured(lambda group: group.power)
        yield from side_by_side(map(_of_die, dies))
        yield from side_by_side(map(_least_energy, dies))

    def cautions(self, group: Group) -> Iterator[str]:
        if group.estimated_ops:
            names = listing(map(group.op_name, group.estimated_ops))
            yield f"The cycles of {names} are a model's estimate, and so are the latency and energy."

    def figures(self, study: Study) -> Iterator[figures.Plot | None]:
        if curves := figures.curves.choose_curves(study):
            if len(curves.dies) == 1:
                yield figures.operations.by_operation(study, curves.dies[0])
            yield (by_clock := figures.power.power_against_frequency(study, curves))
            yield figures.power.power_against_voltage("power-voltage" if by_clock else "power", study, curves)
            yield figures.energy.energy_against_voltage(study, curves)
            yield figures.efficiency.energy_against_frequency(study, curves)
            yield figures.efficiency.current_against_voltage(study, curves)
            yield figures.efficiency.static_share(study, curves)

    def tables(self, study: Study) -> Iterator[Table]:
        if len(data := study.table(lambda group: group.power)):
            yield _power_table(study, data)
        if len(timed := data.dropna(subset=["energy_j", "latency_s"], how="all")):
            yield _energy_table(study, timed)
        if len(least := study.table(lambda group: group.minimum_energy)):
            yield _minimum_energy_table(study, least)
