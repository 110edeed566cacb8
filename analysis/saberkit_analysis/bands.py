"""Failing bands: frequencies that fail at every voltage although higher ones pass, as a resonance makes them.

One pass at any voltage clears a frequency. So a band that was not seen must fit between two that passed.
"""

import numpy as np
import pandas as pd

from saberkit_analysis.sweeps import Floats

_CURVE = ["chip", "op"]
_ROW = [*_CURVE, "vdd_v"]
MISSABLE_WIDTHS = ["missable_band_hz", "missable_band_cells", "missable_hole_hz", "missable_hole_cells"]


def _widest_gaps(
    passed: pd.DataFrame, keys: list[str], searched: pd.DataFrame, grids: dict[int, Floats]
) -> pd.DataFrame:
    """Up to each frequency that passed, the widest gap between two, in `hz` and in `cells` of the grid."""
    passed = passed[[*keys, "freq_hz"]].drop_duplicates().sort_values("freq_hz", kind="stable")
    line = passed.groupby(keys).ngroup()
    high = passed["freq_hz"]
    low = high.groupby(line).shift().fillna(high)
    curves, cells = pd.MultiIndex.from_frame(passed[_CURVE]), np.full(len(passed), np.nan)
    for step, grid in grids.items():
        own = curves.isin(pd.MultiIndex.from_frame(searched.loc[searched["step"] == step, _CURVE]))
        between = np.maximum(np.searchsorted(grid, high, "left") - np.searchsorted(grid, low, "right"), 0)
        cells = np.fmax(cells, np.where(own & (len(grid) > 0), between, np.nan))
    gaps = pd.DataFrame({"hz": high - low, "cells": cells}, index=passed.index)
    return passed.join(gaps.groupby(line).cummax())


def with_missable_widths(
    edges: pd.DataFrame, cells: pd.DataFrame, searched: pd.DataFrame, grids: dict[int, Floats]
) -> pd.DataFrame:
    """Add how wide a band, and how wide a hole at that voltage alone, could lie unseen under each Fmax."""
    passed = cells[cells["passes"] > 0]
    for name, keys in (("band", _CURVE), ("hole", _ROW)):
        gaps = _widest_gaps(passed, keys, searched, grids)
        at = edges.merge(gaps, how="left", left_on=[*keys, "fmax_hz"], right_on=[*keys, "freq_hz"])
        edges[f"missable_{name}_hz"] = at["hz"].to_numpy(dtype=float)
        edges[f"missable_{name}_cells"] = at["cells"].astype("Int64").array
    return edges


def find_bands(cells: pd.DataFrame) -> pd.DataFrame:
    """Each run of tested frequencies that never passed, and failed under a pass at two voltages or more.

    At one voltage alone it could as well be a hole, or the chance of a marginal chip.
    """
    top_hz = (
        cells["freq_hz"].where(cells["passes"] > 0).groupby([cells[key] for key in _ROW]).transform("max")
    )
    marked = cells.assign(voltages=(cells["fails"] > 0) & (cells["freq_hz"] < top_hz))
    tested = marked.groupby([*_CURVE, "freq_hz"], as_index=False)[["passes", "voltages"]].sum()
    in_band = (tested["passes"] == 0) & (tested["voltages"] > 0)
    runs = tested.assign(band=(tested["passes"] > 0).cumsum())[in_band].groupby([*_CURVE, "band"])
    bands = runs.agg(low_hz=("freq_hz", "min"), high_hz=("freq_hz", "max"), voltages=("voltages", "max"))
    return bands[bands["voltages"] > 1].reset_index().drop(columns="band")
