"""The lowest supply at which the memory keeps its data."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd

from saberkit_analysis import figures, retention
from saberkit_analysis.group import Group
from saberkit_analysis.report.table import Table, measured_column, plus_minus_note, set_column, whose_columns
from saberkit_analysis.report.topic import Finding, Topic
from saberkit_analysis.study import MAX_SERIES, Study
from saberkit_analysis.wording import chip_name, quantity, volts


def _points(group: Group) -> pd.DataFrame:
    return retention.points(group.rows("retention"))


def _voltages(group: Group) -> pd.DataFrame:
    return retention.retention_voltages(_points(group))


def _held(hold_s: Any) -> str:
    return "" if pd.isna(hold_s) else f" for {hold_s:g} s"


def _finding(group: Group, dies: pd.DataFrame) -> Finding:
    """The die that needs the most."""
    worst = dies.sort_values("vdd_v", na_position="last").iloc[-1]
    detail = f"On {chip_name(worst['chip'])}" + f", the worst of {len(dies)} dies" * (len(dies) > 1) + "."
    headline = "not reached" if pd.isna(worst["vdd_v"]) else volts(worst["vdd_v"])
    if pd.notna(worst["lost_at_v"]):
        detail += f" Bits were lost at {volts(worst['lost_at_v'])}."
    elif pd.notna(worst["hold_s"]):  # an imported table may state the voltage, with no sweep behind it
        headline, detail = f"at most {headline}", f"{detail} No bit was lost at any tested voltage."
    if pd.notna(worst["current_a"]):
        leakage = quantity(worst["current_a"], "A", worst["current_u95_a"])
        detail += f" At {volts(worst['vdd_v'])} it leaks {leakage}."
    return Finding(group.name(f"Retention voltage{_held(worst['hold_s'])}"), headline, detail, group.basis)


class Retention(Topic):
    name = "retention"
    title = "Retention"
    method = (
        "The memory is written, the core alone is held at a low supply, and the memory is read back; once "
        "with a pattern and once with its inverse. The retention voltage is the lowest tested supply that "
        "kept every bit, as did every higher one."
    )
    reads = ("retention",)

    def summary(self, study: Study) -> dict[str, Any]:
        return {"retention": study.table(_voltages), "retention_points": study.table(_points)}

    def findings(self, study: Study) -> Iterator[Finding]:
        for group in study.groups[:MAX_SERIES]:
            yield from (_finding(group, dies) for _, dies in _voltages(group).groupby("hold_s", dropna=False))

    def figures(self, study: Study) -> Iterator[figures.Plot | None]:
        dies = study.dies(_points)
        series = {
            f"{die.name}{_held(hold_s)}": line
            for die in (study.featured(_points) if len(dies) > MAX_SERIES or study.chips else dies)
            for hold_s, line in die.own(_points(die.group))
            .dropna(subset="bad_bits")
            .groupby("hold_s", dropna=False)
        }
        if series:
            yield figures.retention.against_voltage(dict(list(series.items())[:MAX_SERIES]))

    def tables(self, study: Study) -> Iterator[Table]:
        if len(data := study.table(_voltages)):
            columns = [
                *whose_columns(study, data),
                set_column("Held for", data["hold_s"], "s"),
                set_column("Kept at", data["vdd_v"], "V"),
                set_column("Lost at", data["lost_at_v"], "V"),
                measured_column("Leakage", data["current_a"], "A", data["current_u95_a"]),
            ]
            note = "The true retention voltage lies between the two supplies. The leakage is at the first."
            yield Table("retention", "Retention", data, columns, note, plus_minus_note(data["current_u95_a"]))
