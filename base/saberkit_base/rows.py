"""The rows of a run's tables. Field names are the CSV columns, and values are in SI units.

A name ends in its unit, such as `_v` or `_hz`, and a `_u95` column is the half-width of a 95 % interval.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import ClassVar

from saberkit_base.record import Plot

IDLE = "idle"  # in place of an operation: the clock runs, and nothing is started


class Outcome(StrEnum):
    PASS = "pass"
    WRONG = "wrong"
    HANG = "hang"
    FAIL = "fail"  # imported data that does not say how the chip failed
    CURRENT_LIMITED = "current_limited"
    BENCH_ERROR = "bench_error"

    @property
    def judges_chip(self) -> bool:
        """False where the bench, not the chip, kept the attempt from passing."""
        return self not in (Outcome.CURRENT_LIMITED, Outcome.BENCH_ERROR)


@dataclass(frozen=True, kw_only=True)
class Row:
    """What every table has. A subclass names its `table`, and adds its columns.

    Fields without a default are *settings*: they name the point, and are the values that were asked for.
    The others hold what was found there. The kit fills in `step` (an index into the plan's steps), the
    temperatures and `time_s` (bench time since the run began).
    """

    table: ClassVar[str]
    title: ClassVar[str] = ""
    plot: ClassVar[Plot | None] = None

    step: int = 0
    chip: str
    vdd_v: float
    outcome: Outcome = Outcome.PASS
    temperature_c: float | None = None  # as set or stated; rows are grouped by it
    time_s: float | None = None
    detail: str = ""
    measured_temperature_c: float | None = None


@dataclass(frozen=True, kw_only=True)
class ShmooRow(Row):
    """One attempt. `attempt` counts from 0 at each point."""

    table = "shmoo"
    title = "Attempts"

    op: str
    vdd_v: float
    freq_hz: float
    attempt: int = 0
    outcome: Outcome = field()  # an attempt has no default outcome
    vector: int | None = None
    wrong_bits: int | None = None
    first_wrong_address: int | None = None
    duration_s: float | None = None


@dataclass(frozen=True, kw_only=True)
class FmaxSearchRow(ShmooRow):
    """An attempt that a power step made to find Fmax. It lies on no grid, so it is kept out of the shmoo."""

    table = "fmax_search"
    title = "Attempts to find Fmax"


@dataclass(frozen=True, kw_only=True)
class LeakageRow(Row):
    """One die at one voltage. `current_a` is `raw_a` less `baseline_a`, measured at `vdd_pin_v`."""

    table = "leakage"
    title = "Leakage"

    vdd_v: float
    outcome: Outcome = Outcome.PASS
    current_a: float | None = None
    current_u95_a: float | None = None
    vdd_pin_v: float | None = None
    raw_a: float | None = None
    baseline_a: float | None = None
    burden_v: float | None = None
    samples: int | None = None
    range_a: float | None = None
    integration_s: float | None = None


@dataclass(frozen=True, kw_only=True)
class PowerRow(Row):
    """One looping operation. `power_w` is the core rail's total: `static_w` plus `dynamic_w`.

    Figures are present only where `outcome` is a pass. `measured_freq_hz` is clk2 as the tester timed it.
    `fmax_hz` is given where the clock was chosen to lie just under it. The `op` "idle" has no energy.
    """

    table = "power"
    title = "Power"
    plot = Plot(x="freq_hz", y=("power_w", "energy_j"))

    op: str
    vdd_v: float
    freq_hz: float
    outcome: Outcome = Outcome.PASS
    power_w: float | None = None
    power_u95_w: float | None = None
    static_w: float | None = None
    static_u95_w: float | None = None
    dynamic_w: float | None = None
    dynamic_u95_w: float | None = None
    io_power_w: float | None = None
    io_power_u95_w: float | None = None
    energy_j: float | None = None
    energy_u95_j: float | None = None
    cycles: int | None = None
    latency_s: float | None = None
    measured_freq_hz: float | None = None
    vdd_pin_v: float | None = None
    current_a: float | None = None
    samples: int | None = None
    range_a: float | None = None
    integration_s: float | None = None
    fmax_hz: float | None = None


@dataclass(frozen=True, kw_only=True)
class FmaxRow(Row):
    """An imported Fmax, with no attempts behind it. Where `limit` is `grid`, it is only a lower bound."""

    table = "fmax"
    title = "Fmax, as imported"

    op: str
    vdd_v: float
    fmax_hz: float | None = None
    limit: str = "chip"


@dataclass(frozen=True, kw_only=True)
class RetentionRow(Row):
    """The memory held at `vdd_v` for `hold_s`. It passes if no bit changed. `current_a` is its leakage."""

    table = "retention"
    title = "Retention"
    plot = Plot(x="vdd_v", y=("current_a",))

    vdd_v: float
    hold_s: float | None = None
    outcome: Outcome = Outcome.PASS
    bad_bits: int | None = None
    bits: int | None = None
    current_a: float | None = None
    current_u95_a: float | None = None
    vdd_pin_v: float | None = None
