"""The rows of a run's tables. Field names are the CSV columns, and values are in SI units.

`step` is the index into the plan's steps and `time_s` is bench time since the run began. `vdd_v`
and `freq_hz` are set values. A `_u95` column is the half-width of a 95 % interval.
"""

from dataclasses import dataclass
from enum import StrEnum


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
class ShmooRow:
    """One attempt. `attempt` counts from 0 within its step, chip, operation, voltage and frequency."""

    step: int = 0
    chip: str
    op: str
    vdd_v: float
    freq_hz: float
    attempt: int = 0
    outcome: Outcome
    vector: int | None = None
    wrong_bits: int | None = None
    first_wrong_address: int | None = None
    duration_s: float | None = None
    temperature_c: float | None = None
    time_s: float | None = None
    detail: str = ""


@dataclass(frozen=True, kw_only=True)
class LeakageRow:
    """One die at one voltage. `current_a` is `raw_a` less `baseline_a`, measured at `vdd_pin_v`."""

    step: int = 0
    chip: str
    vdd_v: float
    outcome: Outcome = Outcome.PASS
    current_a: float | None = None
    current_u95_a: float | None = None
    vdd_pin_v: float | None = None
    raw_a: float | None = None
    baseline_a: float | None = None
    burden_v: float | None = None
    samples: int | None = None
    temperature_c: float | None = None
    time_s: float | None = None
    detail: str = ""


@dataclass(frozen=True, kw_only=True)
class PowerRow:
    """One looping operation. `power_w` is the core rail's total: `static_w` plus `dynamic_w`.

    Figures are present only where `outcome` is a pass. `measured_freq_hz` is clk2 as the tester timed it.
    """

    step: int = 0
    chip: str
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
    temperature_c: float | None = None
    time_s: float | None = None
    detail: str = ""


Row = ShmooRow | LeakageRow | PowerRow
