"""The error rate at each point that an endurance step repeated."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd

from saberkit_analysis import figures
from saberkit_analysis.edges import sort_rows
from saberkit_analysis.error_rates import POINT, error_rates
from saberkit_analysis.group import Die, Group
from saberkit_analysis.report.table import Column, Table, point_columns, set_column
from saberkit_analysis.report.topic import Finding, Topic, side_by_side
from saberkit_analysis.study import Study
from saberkit_analysis.wording import NO_VALUE, chip_name, count, hertz, percent, percent_at_most, volts

_COLUMNS = [*POINT, "outcome", "vector"]


def _rates(group: Group) -> pd.DataFrame:
    rows = group.rows("endurance")
    if rows.empty or not set(_COLUMNS) <= set(rows):  # a lab's own table may have this name
        return pd.DataFrame(columns=POINT)
    points = sort_rows(error_rates(rows), POINT, group.chip.operations)
    runs = rows.drop_duplicates("chip").set_index("chip")["run"]
    return points.assign(run=points["chip"].map(runs), **group.marks)[["run", *points.columns, *group.marks]]


def _interval(row: Any) -> str:
    return f"{percent(row['rate_low95'])} to {percent_at_most(row['rate_high95'])}"


def _worst_point(die: Die) -> Iterator[Finding]:
    group, points = die.group, die.own(_rates(die.group))
    row = points.sort_values(["rate", "freq_hz"], na_position="first").iloc[-1]
    where = f"{group.op_name(row['op'])} at {volts(row['vdd_v'])}, {hertz(row['freq_hz'])}"
    headline = (
        f"{percent(row['rate'])} %" if row["errors"] else f"at most {percent_at_most(row['rate_high95'])} %"
    )
    detail = (
        f"On {chip_name(die.chip)}, {row['errors']:,} of {count(row['attempts'], 'attempt')} failed, on "
        f"{count(row['vectors'], 'vector')}. The exact 95 % interval is {_interval(row)} %."
    )
    if not row["attempts"]:
        headline, detail = "unknown", f"On {chip_name(die.chip)}, the bench spoiled every attempt."
    if len(points) > 1:
        detail += f" None of the {len(points):,} points had a higher rate."
    yield Finding(group.name(f"Error rate of {where}"), headline, detail, group.basis)


class Endurance(Topic):
    name = "endurance"
    title = "Error rate"
    method = (
        "The error rate is the share of attempts that gave a wrong answer or none, as the vector changed "
        "from one to the next. Its 95 % interval is exact (Clopper-Pearson) if attempts fail independently."
    )
    reads = ("endurance",)

    def summary(self, study: Study) -> dict[str, Any]:
        points = study.table(_rates)
        if len(points):
            ends = points[["rate_low95", "rate_high95"]]
            points = points.drop(columns=ends.columns).assign(rate_ci95=ends.to_numpy().tolist())
        return {"endurance": points}

    def findings(self, study: Study) -> list[Finding]:
        return side_by_side(map(_worst_point, study.featured(_rates)))

    def cautions(self, group: Group) -> Iterator[str]:
        if (points := _rates(group)).empty:
            return
        if spoiled := int(points["bench_errors"].sum()):
            yield f"The bench spoiled {count(spoiled, 'endurance attempt')}, counted neither way."
        if limited := int(points["current_limited"].sum()):
            yield (
                f"The supply was at its current limit in {count(limited, 'failed endurance attempt')}. If "
                "the chip was at fault in any, its error rate is higher than shown."
            )
        if len(group.fmax):
            erring = points[points["errors"] > 0].merge(group.fmax, on=["chip", "op", "vdd_v"])
            if within := int((erring["freq_hz"] <= erring["fmax_hz"]).sum()):
                yield f"Endurance found errors at {count(within, 'point')} at or under the shmoo's Fmax."

    def figures(self, study: Study) -> Iterator[figures.Plot | None]:
        if dies := study.featured(_rates):
            yield figures.endurance.error_rate_plot([(die, die.own(_rates(die.group))) for die in dies])

    def tables(self, study: Study) -> Iterator[Table]:
        if len(data := study.table(_rates)):
            rows = data.to_dict("records")
            columns = [
                *point_columns(study, data),
                set_column("Attempts", data["attempts"]),
                set_column("Errors", data["errors"]),
                Column("Rate (%)", [percent(row["rate"]) if row["attempts"] else NO_VALUE for row in rows]),
                Column("95 % interval (%)", [_interval(row) for row in rows]),
            ]
            note = "An error is a wrong answer or none. The interval is exact (Clopper-Pearson)."
            yield Table("endurance", "Error rate", data, columns, note)
