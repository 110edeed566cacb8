"""The comparison table: a row for each operating point of the lab's design, then of each paper's."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from saberkit_analysis.energy import operating_points
from saberkit_analysis.group import Die
from saberkit_analysis.published import Paper, Point
from saberkit_analysis.report.table import Column, Footnotes, Table, column_scale, set_column, text_column
from saberkit_analysis.study import Study
from saberkit_analysis.wording import BASIS_NAMES, NO_VALUE, celsius, figure

Record = dict[str, Any]
_FIGURES = {
    "cycles": ("Cycles", ""),
    "latency_s": ("Latency", "s"),
    "power_w": ("Power", "W"),
    "energy_j": ("Energy", "J"),
}
_NO_SIMULATED_ENERGY = (
    "A simulated energy is not compared: a virtual die takes its power from a profile and its cycles from "
    "this design, so the product says nothing about either chip."
)


def _our_points(study: Study, die: Die, ops: list[str]) -> Iterator[Record]:
    """The die at its fastest point, and at its cheapest."""
    group = die.group
    points = operating_points(die.own(group.power), ops)
    points = [rows for rows in points if len(rows) == max(map(len, points))]
    if not points:
        return
    fastest = max(points, key=lambda rows: (rows["freq_hz"].min(), rows["vdd_v"].min()))
    cheapest = min(
        points, key=lambda rows: (rows["energy_j"].hasnans, rows["energy_j"].sum(), rows is not fastest)
    )
    remarks = (
        [f"Measured at {celsius(group.temperature_c)}."]
        if group.temperature_c is not None and not group.simulated
        else []
    )
    if set(group.estimated_ops) & set(ops):
        remarks.append("The cycles are a model's estimate, and were not counted.")
    for rows in [fastest] if cheapest is fastest else [fastest, cheapest]:
        here, vdd_v, freq_hz = rows.set_index("op").reindex(ops), rows["vdd_v"].min(), rows["freq_hz"].min()
        clocks = ["Each operation ran near its own Fmax; the slowest is given."] * (
            rows["freq_hz"].nunique() > 1
        )
        if group.simulated:
            here["energy_j"] = float("nan")
        yield {
            "design": study.design_name(die),
            "basis": group.basis.value,
            "variant": group.conditions["variant"],
            "process_nm": study.design.process_nm,
            "area_mm2": study.design.area_mm2,
            "vdd_v": vdd_v,
            "freq_hz": freq_hz,
            **{f"{op}_{name}": value for name in _FIGURES for op, value in here[name].astype(float).items()},
            "source": here["run"].dropna().iloc[0],
            "note": " ".join([*remarks, *clocks]),
            "energy_note": _NO_SIMULATED_ENERGY if group.simulated else "",
            "simulated": group.simulated,
        }


def _their_point(paper: Paper, point: Point, ops: list[str]) -> Record:
    of: dict[str, Callable[[str], float | None]] = {
        "cycles": lambda op: point.of(point.cycles, op),
        "latency_s": point.latency,
        "power_w": point.power,
        "energy_j": point.energy,
    }
    return {
        "design": paper.label,
        "basis": "silicon" if paper.silicon else "pre-silicon",
        **point.model_dump(include={"variant", "process_nm", "area_mm2", "vdd_v", "freq_hz"}),
        **{f"{op}_{name}": of[name](op) for name in _FIGURES for op in ops},
        "source": f"{paper.citation} {point.source}.",
        "note": paper.note,
        "energy_note": "",
        "simulated": False,
    }


def _figures_column(data: pd.DataFrame, ops: list[str], name: str) -> Column:
    heading, unit = _FIGURES[name]
    values = data[[f"{op}_{name}" for op in ops]].astype(float)
    scale, prefix = column_scale(values.max(), unit)
    if name == "cycles" and values.max().max() >= 10_000:
        scale, unit = 1000, "thousands"  # in full they would make the table wider than a page
    cells = [
        "/".join(
            figure(value, scale=scale, digits=3)
            for value in (row if len(set(map(str, row))) > 1 else row[:1])
        )
        for row in values.itertuples(index=False)
    ]
    return Column(f"{heading} ({prefix}{unit})" if unit else heading, cells)


def designs_table(study: Study) -> Table | None:
    ops = study.compared_ops
    theirs = [_their_point(paper, point, ops) for paper in study.papers for point in study.points_of(paper)]
    if not theirs:
        return None
    ours = [
        point for die in study.featured(lambda group: group.power) for point in _our_points(study, die, ops)
    ]
    data = pd.DataFrame([*ours, *theirs])
    order = f"Figures are for {'/'.join(map(study.op_name, ops))}; one alone is their average."
    notes = Footnotes(
        order if len(ops) > 1 else "",
        "Where a paper gives no latency or energy, they are worked out from its cycles, clock and power.",
        "Processes differ, so rows are not directly comparable.",
    )
    designs = [name + notes.mark(note) for name, note in zip(data["design"], data["note"], strict=True)]
    *figures, energy = (_figures_column(data, ops, name) for name in _FIGURES)
    energies = [
        f"not compared{notes.mark(why)}" if why else cell
        for cell, why in zip(energy.cells, data["energy_note"], strict=True)
    ]
    columns = [
        text_column("Design", designs),
        text_column("Basis", (BASIS_NAMES.get(basis, basis) for basis in data["basis"])),
        *(
            [text_column("Variant", data["variant"].replace("", NO_VALUE))]
            if len(set(data["variant"]) - {""}) > 1
            else []
        ),
        set_column("Node", data["process_nm"], "nm"),
        set_column("Area", data["area_mm2"], "mm²"),
        set_column("Supply", data["vdd_v"], "V"),
        set_column("Clock", data["freq_hz"], "Hz"),
        *figures,
        Column(energy.heading, energies),
    ]
    return Table("papers", "Comparison with published designs", data, columns, *notes)
