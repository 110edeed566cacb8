"""A run folder as tidy pandas frames."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from saberkit_analysis import edges, energy, leakage
from saberkit_analysis.frames import Source, read_table
from saberkit_analysis.sweeps import read_sweeps
from saberkit_base.record import read_metadata
from saberkit_base.rows import LeakageRow, Outcome, PowerRow, ShmooRow


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """`shmoo`, `leakage` and `power` hold every stored row, in SI units; the methods sum them up.

    Every frame has a `simulated` column.
    """

    folder: Path
    metadata: dict[str, Any]
    simulated: bool
    shmoo: pd.DataFrame
    leakage: pd.DataFrame
    power: pd.DataFrame
    sources: tuple[Source, ...]

    def __repr__(self) -> str:
        counts = f"{len(self.shmoo)} shmoo, {len(self.leakage)} leakage and {len(self.power)} power rows"
        return f"<{'Simulated run' if self.simulated else 'Run'} {self.folder}: {counts}>"

    @cached_property
    def _cells(self) -> pd.DataFrame:
        return edges.count_cells(self.shmoo)

    def cells(self) -> pd.DataFrame:
        """The `passes`, `fails` and `bench_errors` of each chip, operation, voltage and frequency."""
        return self._cells.assign(simulated=self.simulated)

    def fmax(self) -> pd.DataFrame:
        """`fmax_hz` by chip, operation and voltage: NaN where the lowest tested frequency fails."""
        found = edges.find_fmax(self.shmoo, self._cells, read_sweeps(self.metadata))
        return found.assign(simulated=self.simulated)

    def vmin(self) -> pd.DataFrame:
        """`vmin_v` by chip, operation and frequency, for the plan's Vmin searches."""
        found = edges.find_vmin(self.shmoo, self._cells, read_sweeps(self.metadata))
        return found.assign(simulated=self.simulated)

    def leakage_per_die(self) -> pd.DataFrame:
        """One `current_a` for each die and voltage: the mean of its good readings."""
        return leakage.per_die(self.leakage).assign(simulated=self.simulated)

    def power_points(self) -> pd.DataFrame:
        """The rows of `power` whose loop was proved to run."""
        good = self.power[(self.power["outcome"] == Outcome.PASS) & self.power["power_w"].notna()]
        return edges.sort_rows(good, ["chip", "vdd_v", "freq_hz", "op"])

    def minimum_energy(self) -> pd.DataFrame:
        """The measured point of least energy, for each chip and operation with two voltages or more."""
        return energy.minimum_energy(self.power_points()).assign(simulated=self.simulated)


def load_run(folder: Path | str) -> Run:
    """Read a run folder, finished or not. Raises InputError if it is not one, or is damaged."""
    folder = Path(folder)
    metadata = read_metadata(folder)
    tables = [read_table(folder / f"{kind.table}.csv", kind) for kind in (ShmooRow, LeakageRow, PowerRow)]
    # The rows say it too, so that an edit of run.json alone cannot pass a simulation off as silicon.
    simulated = bool(metadata["simulated"] or any(frame["simulated"].any() for frame, _ in tables))
    shmoo, leakage, power = (frame.assign(simulated=simulated) for frame, _ in tables)
    return Run(
        folder, metadata, simulated, shmoo, leakage, power, tuple(source for _, source in tables if source)
    )
