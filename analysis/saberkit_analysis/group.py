"""Dies that may be counted together: those measured under the same conditions, at one temperature."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from saberkit_analysis.edges import Limit, in_order, main_operations, slowest_operation
from saberkit_analysis.leakage import Distribution, distribution
from saberkit_analysis.run import Run, lookup, planned_temperature, stack
from saberkit_analysis.wording import celsius, chip_name
from saberkit_base.record import Basis, ChipRecord
from saberkit_base.rows import IDLE

_ANY_CLOCK_HZ = 1e-3  # the first failure of a die that works at no frequency


def conditions(run: Run) -> dict[str, str]:
    """What must be alike for two runs' dies to be pooled. `run` is of one temperature."""
    (temperature_c,), chip = run.by_temperature, run.record.chip
    # The first release's plans have the variant, and its imported runs nothing else.
    planned = None if lookup(run.metadata, "chip", "operations") else lookup(run.metadata, "plan", "variant")
    stated = planned_temperature(run.metadata)
    found = {
        "temperature": None if temperature_c is None else celsius(temperature_c),
        # Rows that disagree with their plan are not pooled with rows that have no such doubt on them.
        "planned": None if stated in (None, temperature_c) else f"planned for {celsius(stated or 0)}",
        "core": chip.core,
        "gates": "gates open" if chip.open_gates else None,
        "variant": planned or chip.variant,
        "name": chip.name,
        "profile": chip.profile,
        "silicon": lookup(run.metadata, "virtual", "silicon", "name"),
    }
    return {name: "" if value is None else str(value) for name, value in found.items()}


@dataclass(eq=False)
class Group:
    """Runs by name, each cut down to the group's temperature.

    Each frame is that of the `Run` method, with the columns `run` and `basis` added.
    """

    runs: dict[str, Run]
    label: str = ""

    @property
    def _first(self) -> Run:
        return next(iter(self.runs.values()))

    @property
    def basis(self) -> Basis:
        return self._first.basis

    @property
    def simulated(self) -> bool:
        return self._first.simulated

    @property
    def temperature_c(self) -> float | None:
        return next(iter(self._first.by_temperature))

    @property
    def chip(self) -> ChipRecord:
        return self._first.record.chip

    @cached_property
    def conditions(self) -> dict[str, str]:
        return conditions(self._first)

    @property
    def marks(self) -> dict[str, Any]:
        """The fields that every record made from this group carries."""
        return {"temperature_c": self.temperature_c, "simulated": self.simulated, "basis": self.basis.value}

    def degrees_from(self, temperature_c: float) -> float:
        return 0.0 if self.temperature_c is None else abs(self.temperature_c - temperature_c)

    def name(self, chip: str) -> str:
        return f"{chip}, {self.label}" if self.label else chip

    def op_name(self, op: str) -> str:
        return self.chip.operations.get(op) or ("Idle" if op == IDLE else op)

    def ordered(self, ops: Iterable[str]) -> list[str]:
        """These operations, the chip's own first."""
        return in_order(ops, self.chip.operations)

    def headline_op(self, ops: Iterable[str]) -> str:
        """The one of these to quote: the middle one of the chip's own, or else the first."""
        ordered = self.ordered(ops)
        own = [op for op in ordered if op in self.chip.operations]
        return own[len(own) // 2] if own else ordered[0]

    def headline_voltage(self, rows: pd.DataFrame) -> float:
        """The tested voltage nearest to the nominal one. Where that is unknown, or below all the rows, as for
        another lab's imported table, it is their highest."""
        voltages, nominal_v = rows["vdd_v"].unique(), self.chip.nominal_v
        if nominal_v is None or voltages.min() > nominal_v:
            return float(voltages.max())
        return float(min(voltages, key=lambda volts: abs(volts - nominal_v)))

    def _gather(self, table: Callable[[Run], pd.DataFrame]) -> pd.DataFrame:
        frames = []
        for name, run in self.runs.items():
            frame = table(run).drop(columns=["run", "basis"], errors="ignore")
            frames.append(frame.assign(run=name, basis=self.basis.value)[["run", *frame.columns, "basis"]])
        return stack(frames)

    def rows(self, table: str) -> pd.DataFrame:
        """Every stored row of a table, such as `retention`. Runs that lack the table give no rows."""
        nothing = pd.DataFrame(columns=["chip", "vdd_v", "temperature_c", "simulated"])
        return self._gather(lambda run: run.tables.get(table, nothing))

    @cached_property
    def fmax(self) -> pd.DataFrame:
        return self._gather(Run.fmax)

    @cached_property
    def bands(self) -> pd.DataFrame:
        return self._gather(Run.failing_bands)

    @cached_property
    def vmin(self) -> pd.DataFrame:
        return self._gather(Run.vmin)

    @cached_property
    def leakage(self) -> pd.DataFrame:
        return self._gather(Run.leakage_per_die)

    @cached_property
    def power(self) -> pd.DataFrame:
        return self._gather(Run.power_points)

    @cached_property
    def minimum_energy(self) -> pd.DataFrame:
        return self._gather(Run.minimum_energy)

    @cached_property
    def estimated_ops(self) -> list[str]:
        """The operations of `power` whose cycles are a model's estimate, and were never counted."""
        estimated = {op for run in self.runs.values() for op in _estimated_ops(run)}
        return self.ordered(estimated & set(self.power["op"]))

    @cached_property
    def shmooed(self) -> pd.DataFrame:
        """The rows of `fmax` that have a shmoo behind them. An imported table of Fmax has none."""
        chips = [chip for run in self.runs.values() for chip in run.shmoo["chip"].unique()]
        return self.fmax[self.fmax["chip"].isin(chips)]

    @cached_property
    def common_ops(self) -> list[str]:
        """The main operations that most dies were shmooed with. Dies are compared on these."""
        chips = self.fmax.groupby("op")["chip"].nunique()[main_operations(self.fmax, self.chip.operations)]
        return self.ordered(list(chips.index[2 * chips > self.fmax["chip"].nunique()]) or list(chips.index))

    @cached_property
    def slowest(self) -> pd.DataFrame:
        return slowest_operation(self.fmax[self.fmax["op"].isin(self.common_ops)])

    @cached_property
    def chips(self) -> list[str]:
        """Every die that has a row, or was given up."""
        return in_order([*self.given_up, *(chip for run in self.runs.values() for chip in chips_of(run))])

    @cached_property
    def given_up(self) -> dict[str, str]:
        """Each die that a run gave up, and why; unless another run went on to measure it."""
        runs = self.runs.values()
        measured = {chip for run in runs for chip in chips_of(run) if chip not in run.record.skipped}
        return {chip: why for run in runs for chip, why in run.record.skipped.items() if chip not in measured}

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """`slowest`, for yields: a die that was given up fails at every point.

        Such dies come from the whole lot, so all of it is here. A die that had no shmoo has no verdict.
        """
        if not self.given_up or self.slowest.empty:
            return self.slowest
        voltages, working = (
            self.slowest["vdd_v"].unique(),
            self.slowest[~self.slowest["chip"].isin(self.given_up)],
        )
        others = [
            (chip, vdd_v, _ANY_CLOCK_HZ, Limit.CHIP)
            if chip in self.given_up
            else (chip, vdd_v, np.nan, Limit.INCOMPLETE)
            for chip in in_order(set(self.chips) - set(working["chip"]))
            for vdd_v in voltages
        ]
        added = pd.DataFrame(others, columns=["chip", "vdd_v", "first_fail_hz", "limit"])
        return stack([working, added.assign(fmax_hz=np.nan)])

    @cached_property
    def distributions(self) -> dict[float, Distribution]:
        return {float(volts): distribution(self.leakage, volts) for volts in np.unique(self.leakage["vdd_v"])}

    @property
    def main_distribution(self) -> Distribution | None:
        """Leakage at the headline voltage."""
        return self.distributions[self.headline_voltage(self.leakage)] if len(self.leakage) else None

    @cached_property
    def fastest_chip(self) -> str:
        """The die with the highest Fmax at the headline voltage. The group must hold an Fmax."""
        found = self.slowest.dropna(subset="fmax_hz")
        if found.empty:
            return str(self.fmax["chip"].iloc[0])
        here = found[found["vdd_v"] == self.headline_voltage(found)]
        return str(here["chip"].iloc[here["fmax_hz"].argmax()])


def _estimated_ops(run: Run) -> set[str]:
    if (
        lookup(run.metadata, "chip", "operations") is None
        and lookup(run.metadata, "tester", "level") == "sim:model"
    ):
        # The first release did not record them, but its model estimated those of every micro-program.
        return set(run.power["op"]) - set(run.record.chip.operations)
    return set(run.record.chip.estimated_cycles)


def chips_of(run: Run) -> set[str]:
    """The dies that have a row in any table."""
    return {str(chip) for rows in run.tables.values() if "chip" in rows for chip in rows["chip"].unique()}


def as_set(name: str, groups: Iterable[Group]) -> str:
    """A name for frequencies, marked as set values unless the tester confirmed every run's generator."""
    runs = [run for group in groups for run in group.runs.values()]
    confirmed = all(lookup(run.metadata, "clock_check", "agrees") is True for run in runs)
    return name if confirmed else f"{name}, as set"


@dataclass(frozen=True)
class Die:
    group: Group
    chip: str

    @property
    def name(self) -> str:
        return self.group.name(chip_name(self.chip))

    def own(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame[frame["chip"] == self.chip]

    @property
    def headline_power(self) -> pd.DataFrame:
        """Its power at the headline voltage: a row for each operation, at that operation's fastest clock."""
        rows = self.own(self.group.power)
        here = rows[rows["vdd_v"] == self.group.headline_voltage(rows)].drop_duplicates("op", keep="last")
        return here.set_index("op", drop=False).loc[self.group.ordered(here["op"])].reset_index(drop=True)
