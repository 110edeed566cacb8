"""Shmoo plots as matrices of cell states, with the cells that an edge search skipped filled in."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from saberkit_analysis.edges import in_order, is_vmin_search, main_operations
from saberkit_analysis.sweeps import Floats, Sweep
from saberkit_analysis.wording import listing

MAX_GRID_CELLS = 100_000


class Cell(IntEnum):
    """In the order in which one operation's state overrules another's in a combined shmoo."""

    PASS = 0
    INFERRED_PASS = 1
    UNTESTED = 2
    BENCH_ERROR = 3
    INTERMITTENT = 4
    INFERRED_FAIL = 5
    FAIL = 6


States = NDArray[np.int8]


@dataclass(frozen=True)
class Grid:
    """One shmoo: `states[i, j]` is the `Cell` at `vdd_v[i]` and `freq_hz[j]`.

    A combined shmoo has several `ops`, and `title` says which.
    """

    ops: list[str]
    title: str
    vdd_v: Floats
    freq_hz: Floats
    states: States


def _measured_states(cells: pd.DataFrame) -> States:
    passes, fails = cells["passes"].to_numpy() > 0, cells["fails"].to_numpy() > 0
    states = np.select(
        [passes & fails, passes, fails], [Cell.INTERMITTENT, Cell.PASS, Cell.FAIL], Cell.BENCH_ERROR
    )
    return states.astype(np.int8)


def _infer(axis: Floats, freq_hz: Floats, states: States, fails: NDArray[np.int64]) -> States:
    """A row's skipped cells: between two that agree, or past an edge that failed at least twice."""
    judged = states != Cell.BENCH_ERROR
    freq_hz, states, fails = freq_hz[judged], states[judged], fails[judged]
    passing = np.flatnonzero(states == Cell.PASS)
    confirmed = fails[passing[-1] + 1 if len(passing) else 0 :].sum() >= 2
    padded = np.r_[Cell.UNTESTED, states, Cell.FAIL if confirmed else Cell.UNTESTED]
    place = np.searchsorted(freq_hz, axis)
    agreed = np.where(padded[place] == padded[place + 1], padded[place], Cell.UNTESTED)
    inferred = np.full(len(axis), Cell.UNTESTED, dtype=np.int8)
    inferred[agreed == Cell.PASS] = Cell.INFERRED_PASS
    inferred[agreed == Cell.FAIL] = Cell.INFERRED_FAIL
    return inferred


def shmoo_axes(attempts: pd.DataFrame, sweeps: list[Sweep]) -> tuple[Floats, Floats]:
    """The grid of the steps that made these attempts, and any other tested value but for refinements."""
    attempts = attempts[~is_vmin_search(attempts, sweeps)]
    steps = set(attempts["step"].unique())
    sweeps = [sweep for sweep in sweeps if sweep.step in steps]
    refining = [sweep.step for sweep in sweeps if sweep.refines and len(sweep.freq_hz)]
    tested = attempts.loc[~attempts["step"].isin(refining), "freq_hz"]
    return (
        np.unique(np.concatenate([attempts["vdd_v"].unique(), *(sweep.vdd_v for sweep in sweeps)])),
        np.unique(np.concatenate([tested.unique(), *(sweep.freq_hz for sweep in sweeps)])),
    )


def _fill(grid: Grid, cells: pd.DataFrame, attempts: pd.DataFrame, sweeps: list[Sweep]) -> None:
    vdd_v, freq_hz, fails = (cells[name].to_numpy() for name in ("vdd_v", "freq_hz", "fails"))
    states = _measured_states(cells)
    for sweep in sweeps:
        if sweep.skips_cells:
            columns = np.isin(grid.freq_hz, sweep.freq_hz)
            for volts in attempts.loc[attempts["step"] == sweep.step, "vdd_v"].unique():
                row = vdd_v == volts
                inferred = _infer(grid.freq_hz[columns], freq_hz[row], states[row], fails[row])
                grid.states[np.searchsorted(grid.vdd_v, volts), columns] = inferred
    shown = np.isin(freq_hz, grid.freq_hz) & np.isin(vdd_v, grid.vdd_v)
    place = np.searchsorted(grid.vdd_v, vdd_v[shown]), np.searchsorted(grid.freq_hz, freq_hz[shown])
    grid.states[place] = states[shown]


def _combine(states: States) -> States:
    """The worst verdict of the operations. It is called inferred only where no attempt bears it out."""
    worst = states.max(axis=0)
    passed, failed = (states == Cell.PASS).any(axis=0), (states == Cell.INTERMITTENT).any(axis=0)
    worst[(worst == Cell.INFERRED_PASS) & passed] = Cell.PASS
    worst[(worst == Cell.INFERRED_FAIL) & failed] = Cell.FAIL
    return np.asarray(worst)


def chip_grids(
    attempts: pd.DataFrame, cells: pd.DataFrame, sweeps: list[Sweep], operations: Mapping[str, str]
) -> list[Grid]:
    """One chip's shmoo for each operation, then their combination. None is made past `MAX_GRID_CELLS`.

    The attempts are of one temperature. `operations` gives the titles of the chip's own.
    """
    attempts = attempts[~is_vmin_search(attempts, sweeps)]
    vdd_v, freq_hz = shmoo_axes(attempts, sweeps)
    if not 0 < len(vdd_v) * len(freq_hz) <= MAX_GRID_CELLS:
        return []
    grids = []
    for op in in_order(attempts["op"].unique(), operations):
        states = np.full((len(vdd_v), len(freq_hz)), Cell.UNTESTED, dtype=np.int8)
        grid = Grid([op], operations.get(op, op), vdd_v, freq_hz, states)
        _fill(grid, cells[cells["op"] == op], attempts[attempts["op"] == op], sweeps)
        grids.append(grid)
    if len(ops := main_operations(attempts, operations)) > 1:
        title = "all operations" if len(ops) == len(grids) else listing(operations.get(op, op) for op in ops)
        states = _combine(np.array([grid.states for grid in grids if grid.ops[0] in ops]))
        grids.append(Grid(ops, title, vdd_v, freq_hz, states))
    return grids


def is_geometric(values: Floats) -> bool:
    """Whether values are spread more evenly on a logarithmic axis, and span enough to need one."""
    if len(values) < 3 or values[0] <= 0 or values[-1] / values[0] < 30:
        return False
    linear, logarithmic = np.diff(values), np.diff(np.log(values))
    return bool(logarithmic.max() / logarithmic.sum() < linear.max() / linear.sum())


def cell_borders(values: Floats) -> Floats:
    """The borders of the cells around these sorted values. No supply or clock is below zero."""
    if len(values) == 1:
        half = abs(values[0]) * 0.02 or 0.01
        return np.array([values[0] - half, values[0] + half])
    geometric = is_geometric(values)
    x = np.log(values) if geometric else values
    borders = np.r_[1.5 * x[0] - 0.5 * x[1], (x[1:] + x[:-1]) / 2, 1.5 * x[-1] - 0.5 * x[-2]]
    return np.asarray(np.exp(borders) if geometric else borders).clip(min=0)
