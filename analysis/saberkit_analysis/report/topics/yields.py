"""The share of dies that work, at the points asked for and over the shmoo's grid."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import pandas as pd

from saberkit_analysis import figures
from saberkit_analysis.group import Group, as_set
from saberkit_analysis.report import explorer
from saberkit_analysis.report.table import Column, Table, flat_frame, set_column, text_column
from saberkit_analysis.report.topic import Finding, Topic
from saberkit_analysis.study import MAX_SERIES, Study
from saberkit_analysis.wording import NO_VALUE, chip_name, count, file_name, hertz, listing, percent, volts
from saberkit_analysis.yields import yield_at


def _records(study: Study) -> list[dict[str, Any]]:
    return [
        {
            "group": group.label,
            "ops": group.common_ops,
            **asdict(yield_at(group.verdicts, *point)),
            "given_up": len(group.given_up),
            **group.marks,
        }
        for point in study.yield_at
        for group in study.groups
        if len(group.fmax)
    ]


def _given_up(study: Study) -> list[dict[str, Any]]:
    """Each die once, though it counts at every temperature."""
    return [
        {"run": name, "chip": chip, "reason": why, "simulated": run.simulated, "basis": run.basis.value}
        for name, run in study.runs.items()
        for chip, why in run.record.skipped.items()
        if any(chip in group.given_up for group in study.groups if name in group.runs)
    ]


def _finding(group: Group, vdd_v: float, freq_hz: float) -> Finding:
    found = yield_at(group.verdicts, vdd_v, freq_hz)
    judged = found.passed + found.failed
    headline = "unknown" if found.share is None else f"{percent(found.share)} %"
    ops = listing(map(group.op_name, group.common_ops))
    detail = f"Of {count(judged, 'die')}, {found.passed} passed {ops}."
    if group.given_up:
        detail += f" The failures include {count(len(group.given_up), 'die')} given up."
    if group.given_up and found.unknown:
        # The dead dies all have a verdict and only some of the living, so the share alone would be too low.
        ends = (share / (judged + found.unknown) for share in (found.passed, found.passed + found.unknown))
        headline = "{} to {} %".format(*map(percent, ends))
    elif found.share_ci95:
        detail += " 95 % interval {} to {} %.".format(*map(percent, found.share_ci95))
    if found.unknown:
        detail += f" No verdict there for {count(found.unknown, 'die')}."
    return Finding(group.name(f"Yield at {volts(vdd_v)}, {hertz(freq_hz)}"), headline, detail, group.basis)


def _yield_table(study: Study, records: list[dict[str, Any]]) -> Table:
    data = flat_frame(records)
    shares = [
        NO_VALUE
        if each["share"] is None
        else "{} ({} to {})".format(*map(percent, (each["share"], *each["share_ci95"])))
        for each in records
    ]
    columns = [
        text_column("Dies", data["group"]),
        text_column("Operations", (listing(map(study.op_name, each["ops"])) for each in records)),
        set_column("Supply", data["vdd_v"], "V"),
        set_column(as_set("Clock", study.groups), data["freq_hz"], "Hz"),
        *(set_column(name.capitalize(), data[name]) for name in ("passed", "failed", "unknown")),
        Column("Yield (%)", shares),
    ]
    notes = ["In brackets: the exact 95 % interval. Unknown dies are not counted."]
    if (data["given_up"] * data["unknown"]).any():
        notes.append(
            "Every die that was given up is counted, but not every working one, so the yield reads low."
        )
    return Table("yield", "Yield", data, columns, *notes)


class Yield(Topic):
    name = "yield"
    title = "Yield"
    method = (
        "A die passes where its Fmax reaches the frequency, and fails if it failed at or below it, or was "
        "given up. Otherwise it has no verdict: nothing is interpolated."
    )
    reads = ("shmoo", "fmax")

    def summary(self, study: Study) -> dict[str, Any]:
        return {"yield": _records(study), "given_up": _given_up(study)}

    def findings(self, study: Study) -> Iterator[Finding]:
        groups = study.groups[:MAX_SERIES]
        for group in {tuple(group.runs): group for group in groups if group.given_up}.values():
            lot = {
                chip for each in study.groups if each.runs.keys() == group.runs.keys() for chip in each.chips
            }
            reasons = listing(
                f"{chip_name(chip)} ({why.rstrip('.')})" for chip, why in group.given_up.items()
            )
            detail = f"They count against every yield: {reasons}."
            yield Finding("Dies given up", f"{len(group.given_up)} of {len(lot)}", detail, group.basis)
        yield from (
            _finding(group, *point) for point in study.yield_at for group in groups if len(group.fmax)
        )

    def figures(self, study: Study) -> Iterator[figures.Plot | None]:
        for group in study.groups[:MAX_SERIES]:
            if len(group.shmooed):
                yield figures.shmoo.yield_plot(file_name("yield", group.label), group)

    def tables(self, study: Study) -> Iterator[Table]:
        if records := _records(study):
            yield _yield_table(study, records)
        if len(data := pd.DataFrame(_given_up(study))):
            names = ["run", "chip", "reason"] if len(study.runs) > 1 else ["chip", "reason"]
            columns = [text_column(name.capitalize(), data[name]) for name in names]
            yield Table(
                "given-up", "Dies that were given up", data, columns, "Each counts against the yield."
            )

    def page_data(self, study: Study) -> Any:
        return explorer.yield_data(study)
