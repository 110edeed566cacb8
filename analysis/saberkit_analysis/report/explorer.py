"""The data behind the page's shmoo viewer and yield calculator."""

import base64
import zlib
from collections.abc import Iterator
from typing import Any

import pandas as pd

from saberkit_analysis.grids import Grid, cell_borders, chip_grids, is_geometric
from saberkit_analysis.group import Die, as_set
from saberkit_analysis.study import Study
from saberkit_analysis.sweeps import read_sweeps
from saberkit_analysis.wording import basis_mark, listing

_ATTEMPT_COLUMNS = [
    "op",
    "vdd_v",
    "freq_hz",
    "outcome",
    "vector",
    "wrong_bits",
    "first_wrong_address",
    "duration_s",
    "time_s",
    "detail",
]


def die_shmoos(study: Study) -> Iterator[tuple[Die, pd.DataFrame, list[Grid]]]:
    """Each die's attempts and grids, the featured dies first. Grids are made only as they are asked for."""
    places = {}
    for group in study.groups:
        for run in group.runs.values():
            cells, sweeps = run.cells(), read_sweeps(run.metadata)
            own_cells = cells.groupby("chip").indices
            for chip, rows in run.shmoo.groupby("chip").indices.items():
                places[Die(group, str(chip))] = run.shmoo, rows, cells, own_cells[chip], sweeps
    for die in dict.fromkeys(
        [*study.featured(lambda group: group.shmooed), *study.dies(lambda group: group.shmooed)]
    ):
        shmoo, rows, cells, cell_rows, sweeps = places[die]
        attempts = shmoo.iloc[rows]
        yield die, attempts, chip_grids(attempts, cells.iloc[cell_rows], sweeps, die.group.chip.operations)


def viewer_data(die: Die, attempts: pd.DataFrame, grids: list[Grid]) -> dict[str, Any]:
    """Attempts are most of a large page, so they are deflated, and unpacked only for the die on show."""
    vdd_v, freq_hz = grids[0].vdd_v, grids[0].freq_hz
    listed = attempts[_ATTEMPT_COLUMNS].to_json(orient="split", index=False)
    return {
        "name": die.name,
        "simulated": die.group.simulated,
        "mark": basis_mark([die.group.basis]),
        "freqName": as_set("Clock frequency", [die.group]),
        "vdd": vdd_v.tolist(),
        "freq": freq_hz.tolist(),
        "vddBorders": cell_borders(vdd_v).round(9).tolist(),
        "freqBorders": cell_borders(freq_hz).round(3).tolist(),
        "logarithmic": is_geometric(freq_hz),
        "panels": [
            {
                "ops": grid.ops,
                "title": grid.title,
                "states": (grid.states + ord("0")).tobytes().decode(),
            }
            for grid in grids
        ],
        "attempts": base64.b64encode(zlib.compress(listed.encode())).decode(),
    }


def yield_data(study: Study) -> dict[str, Any] | None:
    """For each group, each die's last pass and first failure at each voltage. One die has no yield."""
    if len(study.dies(lambda group: group.verdicts)) < 2:
        return None
    slowest = study.table(lambda group: group.slowest)
    vdd_v = study.groups[0].headline_voltage(slowest)
    fmax_hz = slowest.loc[slowest["vdd_v"] == vdd_v, "fmax_hz"].quantile(0.5, interpolation="lower")
    return {
        "voltages": sorted(slowest["vdd_v"].unique().tolist()),
        "vdd": vdd_v,
        "freq": 1e8 if pd.isna(fmax_hz) else fmax_hz,
        "groups": [
            {
                "name": group.name(listing(map(group.op_name, group.common_ops))),
                "simulated": group.simulated,
                "mark": basis_mark([group.basis]),
                "dies": group.verdicts["chip"].nunique(),
                "edges": group.verdicts[["vdd_v", "fmax_hz", "first_fail_hz"]].fillna(0).to_numpy().tolist(),
            }
            for group in study.groups
            if len(group.slowest)
        ],
    }
