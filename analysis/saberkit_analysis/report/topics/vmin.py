"""The lowest supply that works at a given clock."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from saberkit_analysis.edges import Limit
from saberkit_analysis.group import as_set
from saberkit_analysis.report.edge_table import edge_columns
from saberkit_analysis.report.table import Table, set_column, whose_columns
from saberkit_analysis.report.topic import Finding, Topic
from saberkit_analysis.study import Study
from saberkit_analysis.wording import chip_name, hertz, listing, volts


def _spell(row: Any) -> str:
    if pd.isna(row["vmin_v"]):
        return "none" if row["limit"] == Limit.CHIP else "unknown"
    return f"{'' if row['limit'] == Limit.CHIP else 'at most '}{volts(row['vmin_v'])}"


class Vmin(Topic):
    name = "vmin"
    title = "Vmin"
    method = (
        "Vmin is the lowest tested voltage at which every attempt passed, as did every attempt at each "
        "higher tested voltage. It is no finer than its search's step."
    )
    reads = ("shmoo",)

    def summary(self, study: Study) -> dict[str, Any]:
        return {"vmin": study.table(lambda group: group.vmin)}

    def findings(self, study: Study) -> Iterator[Finding]:
        for die in study.featured(lambda group: group.vmin):
            rows = die.own(die.group.vmin)
            here = rows[rows["freq_hz"] == rows["freq_hz"].max()]
            each = listing(f"{die.group.op_name(row['op'])} {_spell(row)}" for row in here.to_dict("records"))
            hardest = here.sort_values("vmin_v", na_position="last").iloc[-1]
            topic = die.group.name(f"Vmin at {hertz(hardest['freq_hz'])}")
            yield Finding(topic, _spell(hardest), f"On {chip_name(die.chip)}: {each}.", die.group.basis)

    def tables(self, study: Study) -> Iterator[Table]:
        if len(data := study.table(lambda group: group.vmin)):
            lines, by_op, notes = edge_columns(study, data, "freq_hz", ("vmin_v", "lowest_pass_v"), "V", "≤")
            clock = set_column(as_set("Clock", study.groups), lines["freq_hz"], "Hz")
            yield Table("vmin", "Vmin", data, [*whose_columns(study, lines), clock, *by_op], *notes)
