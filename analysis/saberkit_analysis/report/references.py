"""The tables that set the measurements beside the papers and beside pre-silicon estimates."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from saberkit_analysis.edges import KEM_OPERATIONS, Limit
from saberkit_analysis.energy import cheapest_at_each_voltage
from saberkit_analysis.published import Paper, load_published
from saberkit_analysis.report.table import Column, Table, column_scale, set_column, text_column
from saberkit_analysis.study import Die, NamedCorner, Study, is_comparable
from saberkit_analysis.wording import NO_VALUE, count, figure, hertz, op_name, volts
from saberkit_base.units import format_quantity

Record = dict[str, Any]
_TRIPLES = {
    "cycles": ("Cycles", ""),
    "latency_s": ("Latency", "s"),
    "power_w": ("Power", "W"),
    "energy_j": ("Energy", "J"),
}


def _pair(what: str, whose: str, unit: str, ours: float, theirs: float, simulated: bool) -> Record:
    ratio = ours / theirs if theirs else np.nan
    return {
        "quantity": what,
        "measured_on": whose,
        "unit": unit,
        "measured": ours,
        "reference": theirs,
        "ratio": ratio,
        "simulated": simulated,
    }


def _pair_columns(data: pd.DataFrame, reference: str) -> list[Column]:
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
    rows = die.own(die.group.fmax).dropna(subset="fmax_hz")
    if not paper.fmax or not is_comparable(die.group, rows["op"]):
        return
    published = dict(zip(KEM_OPERATIONS, paper.fmax.fmax_hz, strict=True))
    for row in rows[(rows["vdd_v"] == paper.fmax.vdd_v) & rows["op"].isin(published)].to_dict("records"):
        bound = "" if row["limit"] == Limit.CHIP else " (a lower bound)"
        what = f"Fmax, {op_name(row['op'])}, {volts(row['vdd_v'])}{bound}"
        yield _pair(what, die.name, "Hz", row["fmax_hz"], published[row["op"]], die.group.simulated)


def _power_pairs(die: Die, paper: Paper) -> Iterator[Record]:
    rows, simulated = die.own(die.group.power), die.group.simulated
    if not is_comparable(die.group, rows["op"]):
        return
    for point in paper.points:
        here = rows[(rows["vdd_v"] == point.vdd_v) & (rows["freq_hz"] == point.freq_hz)]
        powers = dict(zip(here["op"], here["power_w"], strict=True))
        where = f"{volts(point.vdd_v or 0)}, {hertz(point.freq_hz)}"
        if isinstance(point.power_w, float) and set(KEM_OPERATIONS) <= set(powers):
            mean = float(np.mean([powers[op] for op in KEM_OPERATIONS]))
            yield _pair(f"Mean power, {where}", die.name, "W", mean, point.power_w, simulated)
        elif isinstance(point.power_w, tuple):
            for op, published in zip(KEM_OPERATIONS, point.power_w, strict=True):
                if op in powers:
                    yield _pair(
                        f"Power, {op_name(op)}, {where}", die.name, "W", powers[op], published, simulated
                    )
    cycles = rows.dropna(subset="cycles").groupby("op")["cycles"].median()
    for op, published in zip(KEM_OPERATIONS, paper.points[0].cycles, strict=True):
        if op in cycles:
            yield _pair(f"Cycles, {op_name(op)}", die.name, "", float(cycles[op]), published, simulated)


def _leakage_pairs(study: Study, paper: Paper) -> Iterator[Record]:
    for group in study.groups:
        if paper.leakage and (spread := group.distributions.get(paper.leakage.vdd_v)):
            whose, at = group.name(count(len(spread.dies), "die")), volts(spread.vdd_v)
            yield _pair(
                f"Leakage mean, {at}", whose, "A", spread.mean_a, paper.leakage.mean_a, group.simulated
            )
            if spread.fit:
                yield _pair(
                    f"Leakage deviation, {at}",
                    whose,
                    "A",
                    spread.fit.std,
                    paper.leakage.std_a,
                    group.simulated,
                )


def published_chip_table(study: Study) -> Table | None:
    """Whatever was measured at the same point as on the fabricated chip."""
    paper = load_published()[0]
    records = [
        *(pair for die in study.featured(lambda group: group.fmax) for pair in _fmax_pairs(die, paper)),
        *(pair for die in study.featured(lambda group: group.power) for pair in _power_pairs(die, paper)),
        *_leakage_pairs(study, paper),
    ]
    if not records:
        return None
    data = pd.DataFrame(records)
    note = (
        "A virtual die that was fitted to this paper agrees with it by construction."
        if study.simulated
        else ""
    )
    return Table(
        "published-chip", f"Beside the chip of {paper.label}", data, _pair_columns(data, paper.label), note
    )


def _triple(name: str, values: Sequence[float | None]) -> Record:
    return {f"{op}_{name}": value for op, value in zip(KEM_OPERATIONS, values, strict=True)}


def _our_designs(study: Study) -> Iterator[Record]:
    """Each featured die at its fastest point, and at its cheapest."""
    for die in study.featured(lambda group: group.power):
        rows = die.own(die.group.power)
        if not is_comparable(die.group, rows["op"]):
            continue
        rows = rows[rows["op"].isin(KEM_OPERATIONS)].drop_duplicates(["vdd_v", "freq_hz", "op"], keep="last")
        points = rows.groupby(["freq_hz", "vdd_v"])["energy_j"].agg(["size", "sum"])
        energies = points.loc[points["size"] == points["size"].max(), "sum"]
        chosen: list[Any] = [energies.index[-1], energies.idxmin()]
        for freq_hz, vdd_v in dict.fromkeys(chosen):
            here = (
                rows[(rows["freq_hz"] == freq_hz) & (rows["vdd_v"] == vdd_v)]
                .set_index("op")
                .reindex(KEM_OPERATIONS)
            )
            basis = "simulated" if die.group.simulated else "silicon"
            record = {
                "design": die.name,
                "basis": basis,
                "process_nm": None,
                "area_mm2": None,
                "vdd_v": vdd_v,
                "freq_hz": freq_hz,
            }
            for name in _TRIPLES:
                record |= _triple(name, here[name].astype(float).tolist())
            yield record | {"source": here["run"].dropna().iloc[0], "simulated": die.group.simulated}


def _published_designs() -> Iterator[Record]:
    for paper in load_published():
        for point in paper.points:
            yield {
                "design": paper.label,
                "basis": "silicon" if paper.silicon else "pre-silicon",
                **point.model_dump(include={"process_nm", "area_mm2", "vdd_v", "freq_hz"}),
                **_triple("cycles", point.cycles),
                **_triple("latency_s", [point.latency(op) for op in KEM_OPERATIONS]),
                **_triple("power_w", [point.power(op) for op in KEM_OPERATIONS]),
                **_triple("energy_j", [point.energy(op) for op in KEM_OPERATIONS]),
                "source": f"{paper.citation} {point.source}.",
                "simulated": False,
            }


def _triple_column(data: pd.DataFrame, name: str) -> Column:
    heading, unit = _TRIPLES[name]
    values = data[[f"{op}_{name}" for op in KEM_OPERATIONS]].astype(float)
    scale, prefix = column_scale(values.max(), unit)
    cells = [
        "/".join(
            figure(value, scale=scale, digits=3)
            for value in (row if len(set(map(str, row))) > 1 else row[:1])
        )
        for row in values.itertuples(index=False)
    ]
    return Column(f"{heading} ({prefix}{unit})" if unit else heading, cells)


def papers_table(study: Study) -> Table:
    data = pd.DataFrame([*_our_designs(study), *_published_designs()])
    columns = [
        text_column("Design", data["design"]),
        text_column("Basis", data["basis"]),
        set_column("Node", data["process_nm"], "nm"),
        set_column("Area", data["area_mm2"], "mm²"),
        set_column("Supply", data["vdd_v"], "V"),
        set_column("Clock", data["freq_hz"], "Hz"),
        *(_triple_column(data, name) for name in _TRIPLES),
    ]
    note = (
        "Triples are KeyGen/Encaps/Decaps, and a single power is the paper's average. Latency and, but for "
        "Ghosh 2023, energy are worked out from the published cycles. Processes differ, so rows are not "
        "directly comparable."
    )
    return Table("papers", "Comparison with published SABER ASICs", data, columns, note)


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

    def pair(what: str, die: Die, unit: str, found: tuple[float, str], predicted: float) -> Record:
        record = _pair(what, die.name, unit, found[0], predicted, die.group.simulated)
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
        yield pair("Fmax", die, "Hz", _at_voltage(exact, "fmax_hz", corner.vdd_v), corner.fmax_hz)
    for group in study.groups:
        if len(group.leakage):
            means = group.leakage.groupby("vdd_v")[["current_a"]].mean().reset_index()
            found = _at_voltage(means, "current_a", corner.vdd_v, logarithmic=True)
            yield pair(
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
                yield pair(
                    f"Dynamic energy, {op_name(op)}",
                    die,
                    "J",
                    _at_voltage(own, "dynamic_j", corner.vdd_v),
                    predicted,
                )


def estimate_records(study: Study) -> list[Record]:
    return [
        {
            "core": named.estimate.design,
            "corner": named.corner.name,
            "vdd_v": named.corner.vdd_v,
            "temperature_c": named.corner.temperature_c,
        }
        | pair
        for named in study.corners
        for pair in _corner_pairs(study, named)
    ]


def estimates_table(study: Study) -> Table | None:
    records = estimate_records(study)
    if not records:
        return None
    data = pd.DataFrame(records)
    columns = [
        text_column("Core", data["core"]),
        text_column("Corner", data["corner"]),
        *_pair_columns(data, "Estimate"),
        text_column("Remark", data["remark"]),
    ]
    note = "Each corner is compared at its own voltage, so no estimate here is extrapolated."
    return Table("estimates", "Beside the pre-silicon estimate", data, columns, note)
