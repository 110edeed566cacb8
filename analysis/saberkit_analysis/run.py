"""A run folder as tidy pandas frames."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from saberkit_analysis import bands, edges, energy, leakage
from saberkit_analysis.frames import STANDING_TABLES, Source, read_table, table_records
from saberkit_analysis.sweeps import read_sweeps
from saberkit_base.record import METADATA_FILE, Basis, RunRecord, read_metadata
from saberkit_base.rows import Outcome

# The first release's importer kept each row's own reading as its temperature, if it was this near the run's.
_IMPORTED_READINGS_C = 10


def lookup(metadata: dict[str, Any], *path: str) -> Any:
    """A value from deep in run.json, or None."""
    value: Any = metadata
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def stack(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Frames one below another. Empty ones are left out, since they would blur the columns' types."""
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """`shmoo`, `leakage` and `power` hold every stored row, in SI units, and `others` the rest of the run's
    tables by name. The methods sum them up, each temperature apart.

    Every frame has `temperature_c` and `simulated`. `unread_files` are CSV files in the folder that
    run.json does not describe.
    """

    folder: Path
    metadata: dict[str, Any]
    simulated: bool
    shmoo: pd.DataFrame
    leakage: pd.DataFrame
    power: pd.DataFrame
    sources: tuple[Source, ...]
    others: dict[str, pd.DataFrame] = field(default_factory=dict)
    unread_files: tuple[str, ...] = ()

    def __repr__(self) -> str:
        counts = f"{len(self.shmoo)} shmoo, {len(self.leakage)} leakage and {len(self.power)} power rows"
        return f"<{'Simulated run' if self.simulated else 'Run'} {self.folder}: {counts}>"

    def _repr_html_(self) -> str:
        from saberkit_analysis.report.notebook import run_html  # which draws, and so is slow to import

        return run_html(self)

    @cached_property
    def record(self) -> RunRecord:
        return RunRecord.of(self.metadata)

    @property
    def basis(self) -> Basis:
        return Basis.SIMULATED if self.simulated else self.record.basis

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"shmoo": self.shmoo, "leakage": self.leakage, "power": self.power} | self.others

    @cached_property
    def by_temperature(self) -> dict[float | None, "Run"]:
        """A run for each temperature, from the coldest. None is for rows that state none."""
        found = np.unique(np.concatenate([rows["temperature_c"].unique() for rows in self.tables.values()]))
        temperatures = [None if np.isnan(each) else float(each) for each in found]
        if len(temperatures) < 2:
            return {temperatures[0] if temperatures else planned_temperature(self.metadata): self}
        return {celsius: self._only_at(celsius) for celsius in temperatures}

    def _only_at(self, celsius: float | None) -> "Run":
        kept: dict[str, Any] = {
            name: rows[rows["temperature_c"].isna() if celsius is None else rows["temperature_c"] == celsius]
            for name, rows in self.tables.items()
        }
        standing = {name: kept.pop(name) for name in STANDING_TABLES}
        return replace(self, **standing, others=kept)

    def _each_temperature(self, summed: Callable[["Run"], pd.DataFrame], *order: str) -> pd.DataFrame:
        return stack(
            [
                edges.sort_rows(summed(part), list(order), self.record.chip.operations).assign(
                    temperature_c=np.nan if celsius is None else celsius, simulated=self.simulated
                )
                for celsius, part in self.by_temperature.items()
            ]
        )

    @cached_property
    def _cells(self) -> pd.DataFrame:
        return edges.count_cells(self.shmoo)

    def cells(self) -> pd.DataFrame:
        """The `passes`, `fails` and `bench_errors` of each chip, operation, voltage and frequency."""
        return self._each_temperature(lambda part: part._cells)

    def _fmax(self) -> pd.DataFrame:
        searched = edges.find_fmax(self.shmoo, self._cells, read_sweeps(self.metadata))
        stated = self.others.get("fmax", pd.DataFrame())
        if not {"chip", "op", "vdd_v", "fmax_hz"} <= set(stated):
            return searched
        return stack([searched, edges.stated_fmax(stated)]).drop_duplicates(["chip", "op", "vdd_v"])

    def fmax(self) -> pd.DataFrame:
        """`fmax_hz` by chip, operation and voltage: NaN where the lowest tested frequency fails."""
        return self._each_temperature(Run._fmax, "chip", "op", "vdd_v")

    def failing_bands(self) -> pd.DataFrame:
        """The frequencies, `low_hz` to `high_hz`, that failed at every voltage while higher ones passed."""
        return self._each_temperature(lambda part: bands.find_bands(part._cells), "chip", "op", "low_hz")

    def vmin(self) -> pd.DataFrame:
        """`vmin_v` by chip, operation and frequency, for the plan's Vmin searches."""
        sweeps = read_sweeps(self.metadata)
        return self._each_temperature(
            lambda part: edges.find_vmin(part.shmoo, part._cells, sweeps), "chip", "op", "freq_hz"
        )

    def leakage_per_die(self) -> pd.DataFrame:
        """One `current_a` for each die and voltage: the mean of its good readings."""
        return self._each_temperature(lambda part: leakage.per_die(part.leakage))

    def _good_power(self) -> pd.DataFrame:
        good = (self.power["outcome"] == Outcome.PASS) & self.power["power_w"].notna()
        return energy.with_added_energy(self.power[good])

    def power_points(self) -> pd.DataFrame:
        """The rows of `power` whose loop was proved to run."""
        return self._each_temperature(Run._good_power, "chip", "vdd_v", "freq_hz", "op")

    def minimum_energy(self) -> pd.DataFrame:
        """The measured point of least energy, for each chip and operation with two voltages or more."""
        return self._each_temperature(lambda part: energy.minimum_energy(part._good_power()), "chip", "op")


def planned_temperature(metadata: dict[str, Any]) -> float | None:
    """The one temperature that the plan states, if it states one."""
    stated = None if lookup(metadata, "plan", "temperatures_c") else lookup(metadata, "plan", "temperature_c")
    return float(stated) if isinstance(stated, int | float) and abs(stated) < 1e6 else None


def _with_temperature(rows: pd.DataFrame, metadata: dict[str, Any]) -> pd.DataFrame:
    """A row that states no temperature has the plan's."""
    own = pd.to_numeric(rows.reindex(columns=["temperature_c"])["temperature_c"], errors="coerce").astype(
        float
    )
    stated = planned_temperature(metadata)
    if stated is None:
        return rows.assign(temperature_c=own)
    if "imported" in metadata and "tables" not in metadata:
        reading = (own - stated).abs() <= _IMPORTED_READINGS_C
        rows, own = rows.assign(measured_temperature_c=own.where(reading)), own.mask(reading)
    return rows.assign(temperature_c=own.fillna(stated))


def load_run(folder: Path | str) -> Run:
    """Read a run folder, finished or not. Raises InputError if it is not one, or is damaged.

    Only run.json and the CSV files that it describes are opened: no code in the folder is ever run.
    """
    folder = Path(folder)
    metadata = read_metadata(folder)
    record = RunRecord.of(metadata, folder / METADATA_FILE)
    read = {
        name: read_table(folder / f"{name}.csv", table.columns, record.chip.operations)
        for name, table in table_records(record.tables).items()
        if table.columns
    }
    # The rows say it too, so that an edit of run.json alone cannot pass a simulation off as silicon.
    simulated = record.simulated or any(frame["simulated"].any() for frame, _ in read.values())
    frames = {
        name: _with_temperature(frame, metadata).assign(simulated=simulated)
        for name, (frame, _) in read.items()
    }
    shmoo, leakage, power = (frames.pop(name) for name in STANDING_TABLES)
    sources = tuple(source for _, source in read.values() if source)
    unread = {path.name for path in folder.glob("*.[cC][sS][vV]")} - {f"{name}.csv" for name in read}
    return Run(folder, metadata, simulated, shmoo, leakage, power, sources, frames, tuple(sorted(unread)))
