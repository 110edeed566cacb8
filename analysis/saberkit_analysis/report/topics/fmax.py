"""Fmax against voltage, for each operation and over the dies."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd

from saberkit_analysis import figures
from saberkit_analysis.edges import Limit, count_cells, judged_dies, main_operations, median_dies
from saberkit_analysis.error_rates import POINT, with_error_bound
from saberkit_analysis.group import Die, Group, as_set
from saberkit_analysis.report.edge_table import edge_columns
from saberkit_analysis.report.table import Table, set_column, text_column, whose_columns
from saberkit_analysis.report.topic import Finding, Topic, side_by_side
from saberkit_analysis.run import stack
from saberkit_analysis.study import MAX_SERIES, Study
from saberkit_analysis.sweeps import read_sweeps
from saberkit_analysis.wording import chip_name, count, file_name, hertz, listing, percent_at_most, volts

_WHY_A_BOUND = {
    Limit.GRID: "the grid ran out",
    Limit.BENCH: "the bench stopped the search",
    Limit.INCOMPLETE: "the search is incomplete",
}


def _spell(row: Any) -> str:
    if pd.isna(row["fmax_hz"]):
        return "none" if row["limit"] == Limit.CHIP else "unknown"
    return f"{'' if row['limit'] == Limit.CHIP else 'at least '}{hertz(row['fmax_hz'])}"


def _stands_for(rows: pd.DataFrame, which: str) -> str:
    """The error rate that the least tried of these figures stands for, as a sentence."""
    if (rows := rows.dropna(subset="error_rate_high95")).empty:
        return ""
    least = "at least " * (rows["attempts"].nunique() > 1) + count(int(rows["attempts"].min()), "attempt")
    bound = percent_at_most(rows["error_rate_high95"].max())
    return f"{which} passed {least}, so its error rate is at most {bound} % (95 % confidence)."


def _could_escape(rows: pd.DataFrame) -> str:
    if not (width_hz := rows["missable_band_hz"].max()) > 0:
        return ""
    cells = rows["missable_band_cells"].max()
    untried = f" ({count(int(cells), 'cell')} of the grid)" if pd.notna(cells) and cells else ""
    return f"A failing band could have escaped only if narrower than {hertz(width_hz)}{untried}."


def _under_power(group: Group) -> pd.DataFrame:
    """Each Fmax that a power step found for itself, with the attempts that the run made at it."""
    edges = group.power.dropna(subset="fmax_hz")[["run", "chip", "op", "vdd_v", "fmax_hz", *group.marks]]
    if edges.empty:
        return edges
    attempts = stack([group.rows(table) for table in ("shmoo", "fmax_search", "endurance")])
    edges = edges.assign(fmax_hz=edges["fmax_hz"].round(3)).drop_duplicates(ignore_index=True)
    return with_error_bound(edges, count_cells(attempts.reindex(columns=[*POINT, "outcome"])))


def _short_of_rate(group: Group) -> int:
    """How many Fmax have not been shown to hold the `max_error_rate` that their step asked for."""
    short = set()
    for run in group.runs.values():
        for sweep in read_sweeps(run.metadata):
            if sweep.max_error_rate:
                lines = run.shmoo.loc[run.shmoo["step"] == sweep.step, POINT[:3]].drop_duplicates()
                loose = group.fmax[group.fmax["error_rate_high95"] > sweep.max_error_rate]
                short |= set(loose.merge(lines)[POINT[:3]].itertuples(index=False))
    return len(short)


def _of_die(die: Die) -> Iterator[Finding]:
    group, rows = die.group, die.own(die.group.fmax)
    rows = rows[rows["op"].isin(main_operations(rows, group.chip.operations))]
    # An unfinished run may have only some operations at the nominal voltage: prefer one that has them all.
    ops_at = rows.groupby("vdd_v")["op"].transform("size")
    whole = rows[ops_at == ops_at.max()].assign(bound=rows["limit"] != Limit.CHIP)
    slowest = (
        whole.sort_values(["fmax_hz", "bound"], na_position="first")
        .drop_duplicates("vdd_v")
        .sort_values("vdd_v")
    )
    vdd_v = group.headline_voltage(whole)
    here, limiting = whole[whole["vdd_v"] == vdd_v], slowest[slowest["vdd_v"] == vdd_v].iloc[0]
    each = listing(f"{group.op_name(row['op'])} {_spell(row)}" for row in here.to_dict("records"))
    detail = f"On {chip_name(die.chip)}" + (
        f": {each}." if len(here) > 1 else f", running {group.op_name(limiting['op'])}."
    )
    if reasons := [why for limit, why in _WHY_A_BOUND.items() if (here["limit"] == limit).any()]:
        detail += f" A bound, because {listing(reasons)}."
    surety = [_stands_for(here, "Each" if len(here) > 1 else "It"), _could_escape(here)]
    detail = " ".join(filter(None, [detail, *surety]))
    yield Finding(group.name(f"Fmax at {volts(vdd_v)}"), _spell(limiting), detail, group.basis)
    works = slowest.dropna(subset="fmax_hz")
    if len(slowest) > 1 and len(works):
        lowest, top = works.iloc[0], works.iloc[int(works["fmax_hz"].argmax())]
        detail = f"On {chip_name(die.chip)}, Fmax is {_spell(lowest)} there, "
        detail += f"and {_spell(top)} at {volts(top['vdd_v'])}."
        below = slowest[slowest["vdd_v"] < lowest["vdd_v"]]
        if below.empty:
            detail += " No lower supply was searched."
        elif below["limit"].iloc[-1] == Limit.CHIP and pd.notna(failed_hz := below["first_fail_hz"].iloc[-1]):
            detail += f" At {volts(below['vdd_v'].iloc[-1])} it failed even at {hertz(failed_hz)}."
        headline = f"{volts(lowest['vdd_v'])} at {hertz(lowest['fmax_hz'])}"
        yield Finding(group.name("Lowest working supply"), headline, detail, group.basis)


def _over_dies(group: Group) -> Iterator[Finding]:
    known = judged_dies(group.slowest)
    here = known[known["vdd_v"] == group.headline_voltage(known)] if len(known) else known
    if len(here) < 2:
        return
    low, high = (f"{_spell(row)} ({chip_name(row['chip'])})" for row in (here.iloc[0], here.iloc[-1]))
    median, dies = median_dies(here).iloc[0], count(len(here), "die")
    detail = f"Of {dies}, from {low} to {high}."
    if _spell(here.iloc[0]) == _spell(here.iloc[-1]):
        detail = f"The same on all {dies}."
    if without := len({*group.slowest["chip"], *group.given_up}) - len(here):
        detail += f" Not known there for {without} more."
    yield Finding(group.name(f"Median Fmax at {volts(median['vdd_v'])}"), _spell(median), detail, group.basis)


class Fmax(Topic):
    name = "fmax"
    title = "Fmax"
    method = (
        "Fmax is the highest tested frequency at which every attempt passed, as did every attempt at each "
        "lower tested frequency. It is no finer than its search's step. A few passes say little about "
        "rare errors, so each Fmax comes with the upper end of the exact 95 % interval of its error rate."
    )
    reads = ("shmoo", "fmax")

    def summary(self, study: Study) -> dict[str, Any]:
        return {"fmax": study.table(lambda group: group.fmax), "power_fmax": study.table(_under_power)}

    def findings(self, study: Study) -> Iterator[Finding]:
        yield from side_by_side(map(_of_die, study.featured(lambda group: group.fmax)))
        yield from side_by_side(map(_over_dies, study.groups[:MAX_SERIES]))

    def cautions(self, group: Group) -> Iterator[str]:
        if holes := group.fmax["highest_pass_hz"].count():
            yield f"On {count(holes, 'shmoo row')} the chip passed again beyond a failure, where Fmax stops."
        if limited := int(group.fmax["bench_limited"].sum()):
            yield f"The bench, not the chip, limits Fmax on {count(limited, 'shmoo row')}."
        if short := _short_of_rate(group):
            yield f"On {count(short, 'shmoo row')} Fmax is not yet shown to hold the error rate asked for."
        if len(group.fmax) > len(group.shmooed):
            yield "Fmax is as an imported table states it, with no attempts behind it to check."

    def figures(self, study: Study) -> Iterator[figures.Plot | None]:
        alone = len(study.dies(lambda group: group.fmax)) == 1
        featured = study.featured(lambda group: group.fmax)
        yield figures.fmax.fmax_overlay(study)
        for die in featured:
            if len(featured) == 1 or die.chip in study.chips:
                yield figures.fmax.fmax_by_operation(file_name("fmax", "" if alone else die.name), study, die)

    def tables(self, study: Study) -> Iterator[Table]:
        if len(data := study.table(lambda group: group.fmax)):
            lines, by_op, notes = edge_columns(
                study, data, "vdd_v", ("fmax_hz", "highest_pass_hz"), "Hz", "≥"
            )
            notes += [_stands_for(data, "Each Fmax"), _could_escape(data)]
            columns = [*whose_columns(study, lines), set_column("Supply", lines["vdd_v"], "V"), *by_op]
            yield Table("fmax", as_set("Fmax", study.groups), data, columns, *notes)
        if len(data := study.table(_under_power)):
            columns = [
                *whose_columns(study, data),
                text_column("Operation", data["op"].map(study.op_name)),
                set_column("Supply", data["vdd_v"], "V"),
                set_column(as_set("Fmax", study.groups), data["fmax_hz"], "Hz"),
            ]
            yield Table(
                "power-fmax", "Fmax behind the power figures", data, columns, _stands_for(data, "Each")
            )
