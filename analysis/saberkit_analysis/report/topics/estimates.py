"""The measurements beside pre-silicon estimates, corner by corner."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from saberkit_analysis.edges import Limit
from saberkit_analysis.energy import cheapest_at_each_voltage
from saberkit_analysis.group import Die
from saberkit_analysis.report.pairs import Record, pair, pair_columns
from saberkit_analysis.report.table import Table, text_column
from saberkit_analysis.report.topic import Topic
from saberkit_analysis.study import NamedCorner, Study
from saberkit_analysis.wording import count, listing


def _at_voltage(rows: pd.DataFrame, name: str, vdd_v: float, logarithmic: bool = False) -> tuple[float, str]:
    """The figure at a corner's voltage, interpolated if it lies between measured ones; never extrapolated."""
    x, y = rows.sort_values("vdd_v")[["vdd_v", name]].to_numpy(dtype=float).T
    if not len(x) or not x[0] <= vdd_v <= x[-1]:
        return np.nan, "not measured at this voltage"
    remark = "" if vdd_v in x else "interpolated in voltage"
    if np.isnan(np.interp(vdd_v, x, y)):
        return np.nan, "no exact figure at this voltage"
    if logarithmic and (y > 0).all():
        return float(np.exp(np.interp(vdd_v, x, np.log(y)))), remark
    return float(np.interp(vdd_v, x, y)), remark


def _corner_pairs(study: Study, named: NamedCorner) -> Iterator[Record]:
    corner = named.corner

    def compare(what: str, die: Die, unit: str, found: tuple[float, str], predicted: float) -> Record:
        record = pair(what, die.name, unit, found[0], predicted, die.group)
        temperature = die.group.conditions["temperature"]
        other = (
            f"run at {temperature}"
            if temperature and temperature != f"{corner.temperature_c or 0:g} °C"
            else ""
        )
        return record | {"remark": "; ".join(filter(None, [found[1], other]))}

    for die in study.featured(lambda group: group.slowest):
        rows = die.own(die.group.slowest)
        exact = rows.assign(fmax_hz=rows["fmax_hz"].where(rows["limit"] == Limit.CHIP))
        yield compare("Fmax", die, "Hz", _at_voltage(exact, "fmax_hz", corner.vdd_v), corner.fmax_hz)
    for group in study.groups:
        if len(group.leakage):
            means = group.leakage.groupby("vdd_v")[["current_a"]].mean().reset_index()
            found = _at_voltage(means, "current_a", corner.vdd_v, logarithmic=True)
            yield compare(
                "Leakage",
                Die(group, f"mean of {count(group.leakage['chip'].nunique(), 'die')}"),
                "A",
                found,
                corner.leakage_a,
            )
    for die in study.featured(lambda group: group.power):
        # Dynamic energy hardly depends on the clock, so it compares across the two frequencies.
        rows = cheapest_at_each_voltage(die.own(die.group.power))
        rows = rows.assign(dynamic_j=rows["energy_j"] * rows["dynamic_w"] / rows["power_w"])
        for op, predicted in corner.dynamic_energy_j.items():
            if len(own := rows[rows["op"] == op]):
                yield compare(
                    f"Dynamic energy, {study.op_name(op)}",
                    die,
                    "J",
                    _at_voltage(own, "dynamic_j", corner.vdd_v),
                    predicted,
                )


def _records(study: Study) -> list[Record]:
    return [
        {
            "core": named.estimate.design,
            "corner": named.corner.name,
            "vdd_v": named.corner.vdd_v,
            "temperature_c": named.corner.temperature_c,
        }
        | record
        for named in study.corners
        for record in _corner_pairs(study, named)
    ]


def _table(study: Study) -> Table | None:
    records = _records(study)
    if not records:
        return None
    data = pd.DataFrame(records)
    columns = [
        text_column("Core", data["core"]),
        text_column("Corner", data["corner"]),
        *pair_columns(data, "Estimate"),
        text_column("Remark", data["remark"]),
    ]
    note = "Each corner is compared at its own voltage, so no estimate here is extrapolated."
    return Table("estimates", "Beside the pre-silicon estimate", data, columns, note)


class Estimates(Topic):
    name = "estimates"
    title = "Estimates"
    method = (
        "Synthesis results, corner by corner. Dashed lines in the figures above extrapolate them in voltage."
    )

    def summary(self, study: Study) -> dict[str, Any]:
        return {"estimates": _records(study)}

    def general_cautions(self, study: Study) -> Iterator[str]:
        for key in ("core", "variant"):
            measured = {group.conditions[key] for group in study.groups} - {""}
            estimated = {getattr(named.estimate, key) for named in study.corners}
            if measured and (others := estimated - measured):
                theirs, ours = listing(sorted(others)), listing(sorted(measured))
                yield f"An estimate is for the {key} {theirs}, but the data are of {ours}."

    def tables(self, study: Study) -> Iterator[Table | None]:
        yield _table(study)

    def source(self, study: Study) -> str:
        return f"From {listing(dict.fromkeys(named.estimate.file for named in study.corners))}."
