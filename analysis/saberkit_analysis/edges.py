"""Fmax and Vmin: how far a chip gets before its first failure.

Fmax is the highest tested frequency at which every attempt passed, as did every attempt at each
lower tested frequency. Vmin is the same along falling voltage. An attempt that the bench spoiled
counts neither way.
"""

import re
from collections.abc import Collection, Iterable
from enum import StrEnum

import numpy as np
import pandas as pd

from saberkit_analysis.bands import MISSABLE_WIDTHS, with_missable_widths
from saberkit_analysis.error_rates import FAILURES as FAILURES
from saberkit_analysis.error_rates import with_error_bound
from saberkit_analysis.sweeps import Floats, Sweep
from saberkit_base.rows import Outcome


class Limit(StrEnum):
    """What lies just past an Fmax or a Vmin. Only `CHIP` makes the figure more than a bound."""

    CHIP = "chip"
    GRID = "grid"
    BENCH = "bench"
    INCOMPLETE = "incomplete"


def in_order(names: Iterable[str], first: Iterable[str] = ()) -> list[str]:
    """Distinct names as people sort them, die2 before die10, after those of `first` in their own order."""
    ranks = {name: rank for rank, name in enumerate(first)}

    def key(name: str) -> tuple[int, list[str], str]:
        parts = [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
        return ranks.get(name, len(ranks)), parts, name

    return sorted(set(names), key=key)


def main_operations(rows: pd.DataFrame, own: Collection[str]) -> list[str]:
    """The operations to judge together: not a micro-program that has fewer voltages than the chip's `own`."""
    voltages = rows.groupby("op")["vdd_v"].nunique()
    is_own = voltages.index.isin(list(own))
    return in_order(voltages.index[is_own | (voltages >= max(voltages[is_own], default=0))], own)


def sort_rows(frame: pd.DataFrame, columns: list[str], operations: Collection[str] = ()) -> pd.DataFrame:
    """Sort by these columns, with chips and operations `in_order`."""

    def key(cells: pd.Series) -> pd.Series:
        if cells.name not in ("chip", "op"):
            return cells
        names = in_order(cells.unique(), operations if cells.name == "op" else ())
        return cells.map({name: rank for rank, name in enumerate(names)})

    return frame.sort_values(columns, key=key, kind="stable", ignore_index=True)


def count_cells(attempts: pd.DataFrame) -> pd.DataFrame:
    """A row for each measured cell, with its `passes`, `fails` and `bench_errors`."""
    passes, fails = attempts["outcome"] == Outcome.PASS, attempts["outcome"].isin(FAILURES)
    keys = ["chip", "op", "vdd_v", "freq_hz"]
    tally = attempts[keys].assign(passes=passes, fails=fails, bench_errors=~(passes | fails))
    return tally.groupby(keys, as_index=False).sum()


def _edges(cells: pd.DataFrame, searched: pd.DataFrame, grids: dict[int, Floats]) -> pd.DataFrame:
    """Walk up `cells["x"]` on each line that `searched` lists, with the steps that searched it."""
    keys = list(searched.columns.drop("step"))
    cells = cells.merge(searched[keys].drop_duplicates(), on=keys)
    x, passed = cells["x"], (cells["passes"] > 0) & (cells["fails"] == 0)
    line = cells.groupby(keys).ngroup()
    first_fail = x.where(cells["fails"] > 0).groupby(line).transform("min")
    before = x < first_fail.fillna(np.inf)
    marks = cells[keys].assign(
        edge=x.where(passed & before),
        first_fail=first_fail,
        beyond=x.where(passed & ~before),
        unknown=x.where((cells["passes"] == 0) & before),
    )
    lines = marks.groupby(keys).max()
    low, high = lines["edge"].fillna(-np.inf), lines["first_fail"].fillna(np.inf)
    gap = np.zeros(len(lines), dtype=bool)
    for step, grid in grids.items():
        own = lines.index.isin(pd.MultiIndex.from_frame(searched.loc[searched["step"] == step, keys]))
        gap |= own & (np.searchsorted(grid, high, "left") > np.searchsorted(grid, low, "right"))
    lines["limit"] = np.select(
        [lines["unknown"] > low, gap, lines["first_fail"].isna()],
        [Limit.BENCH.value, Limit.INCOMPLETE.value, Limit.GRID.value],
        Limit.CHIP.value,
    )
    lines["grid_ran_out"] = lines["limit"] == Limit.GRID
    lines["bench_limited"] = lines["limit"] == Limit.BENCH
    return lines.drop(columns="unknown").reset_index()


def is_vmin_search(attempts: pd.DataFrame, sweeps: list[Sweep]) -> pd.Series:
    return attempts["step"].isin([sweep.step for sweep in sweeps if sweep.test == "vmin"])


def find_fmax(attempts: pd.DataFrame, cells: pd.DataFrame, sweeps: list[Sweep]) -> pd.DataFrame:
    """Fmax at each voltage that was searched along frequency."""
    searched = attempts.loc[~is_vmin_search(attempts, sweeps), ["chip", "op", "vdd_v", "step"]]
    grids = {sweep.step: sweep.freq_hz for sweep in sweeps}
    searched = searched.drop_duplicates()
    lines = _edges(cells.assign(x=cells["freq_hz"]), searched, grids).rename(
        columns={"edge": "fmax_hz", "first_fail": "first_fail_hz", "beyond": "highest_pass_hz"}
    )
    return with_missable_widths(with_error_bound(lines, cells), cells, searched, grids)


def stated_fmax(rows: pd.DataFrame) -> pd.DataFrame:
    """A table that gives Fmax outright, as an imported one may, in the form of `find_fmax`.

    Of a point that is stated twice the lower figure stands, as it would of two shmoos.
    """
    keys = ["chip", "op", "vdd_v"]
    lines = rows.sort_values("fmax_hz", na_position="first").drop_duplicates(keys)
    bound = lines.reindex(columns=["limit"])["limit"].eq(Limit.GRID.value)
    return lines[[*keys, "fmax_hz"]].assign(
        first_fail_hz=np.nan,
        highest_pass_hz=np.nan,
        limit=bound.map({True: Limit.GRID.value, False: Limit.CHIP.value}),
        grid_ran_out=bound,
        bench_limited=False,
        **dict.fromkeys(["attempts", "error_rate_high95", *MISSABLE_WIDTHS], np.nan),
    )


def find_vmin(attempts: pd.DataFrame, cells: pd.DataFrame, sweeps: list[Sweep]) -> pd.DataFrame:
    """Vmin at each frequency that was searched along voltage."""
    searched = attempts.loc[is_vmin_search(attempts, sweeps), ["chip", "op", "freq_hz", "step"]]
    grids = {sweep.step: -sweep.vdd_v[::-1] for sweep in sweeps}
    lines = _edges(cells.assign(x=-cells["vdd_v"]), searched.drop_duplicates(), grids)
    names = {"edge": "vmin_v", "first_fail": "first_fail_v", "beyond": "lowest_pass_v"}
    lines[list(names)] *= -1
    return lines.rename(columns=names)


def slowest_operation(fmax: pd.DataFrame) -> pd.DataFrame:
    """For each chip and voltage, the Fmax up to which every operation in `fmax` passes.

    An operation that was not searched there leaves `fmax_hz` unknown, though a failure still counts.
    """
    keys = ["chip", "vdd_v"]
    ranked = fmax.assign(bound=fmax["limit"] != Limit.CHIP)
    ranked = ranked.sort_values(["fmax_hz", "bound"], na_position="first", kind="stable")
    slowest = ranked.drop_duplicates(keys).set_index(keys)[["op", "fmax_hz", "limit"]]
    # An Fmax that was stated, not searched, has no failure beside it: anything faster fails.
    just_past = fmax["fmax_hz"].fillna(0).add(1).where(fmax["limit"] == Limit.CHIP)
    lines = fmax.assign(first_fail_hz=fmax["first_fail_hz"].fillna(just_past)).groupby(keys)
    slowest["first_fail_hz"] = lines["first_fail_hz"].min()
    partial = (lines["op"].size() < fmax["op"].nunique()).reindex(slowest.index)
    slowest.loc[partial, "fmax_hz"] = np.nan
    slowest.loc[partial, "limit"] = Limit.INCOMPLETE.value
    return sort_rows(slowest.reset_index(), keys)


def judged_dies(slowest: pd.DataFrame) -> pd.DataFrame:
    """The rows of `slowest_operation` that say something, slowest first at each voltage.

    A die that fails at the lowest frequency has no Fmax, but it is the slowest of all and must count.
    """
    judged = slowest[slowest["fmax_hz"].notna() | (slowest["limit"] == Limit.CHIP)]
    return judged.sort_values(["vdd_v", "fmax_hz"], na_position="first")


def median_dies(judged: pd.DataFrame) -> pd.DataFrame:
    """The middle row of `judged_dies` at each voltage; of two, the slower."""
    at = judged.groupby("vdd_v")
    return judged[at.cumcount() == (at["chip"].transform("size") - 1) // 2]
