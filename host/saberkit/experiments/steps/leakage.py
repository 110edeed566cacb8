"""Leakage: the core rail's current with the clock parked, less that of the empty board."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from pydantic import Field

from saberkit.bench import Bench
from saberkit.experiments import baseline as baselines
from saberkit.experiments.metering import Figure, Reading, Unmeasurable, read_static, require_resolution
from saberkit.experiments.step import Measurement
from saberkit.tomlfile import Amperes
from saberkit_base.rows import LeakageRow

if TYPE_CHECKING:
    from saberkit.experiments.session import Session

TYPICAL_LEAKAGE_A = 2e-4  # what a meter must resolve before a run is started with it
_SLOPE_STEP_V = 0.05
STEEPEST_PER_V = 10.0  # the most by which ln(leakage) rises: tenfold in 0.23 V


class Leakage(Measurement[LeakageRow]):
    name = "leakage"
    row = LeakageRow

    baseline_max_a: Amperes = Field(baselines.DEFAULT_MAX_A, gt=0)

    def points(self, chip: str) -> Iterator[LeakageRow]:
        return (LeakageRow(chip=chip, vdd_v=vdd_v) for vdd_v in self.vdd_v)

    def check_instruments(self, bench: Bench) -> None:
        bench.require_supplies("leakage")
        require_resolution(bench.core, TYPICAL_LEAKAGE_A)

    @property
    def needs_empty_socket(self) -> bool:
        return True

    def measure_empty_socket(self, session: "Session") -> None:
        baselines.measure_missing(session, self.vdd_v, partial(_read_at, session.bench), self.baseline_max_a)

    def measure(self, session: "Session", point: LeakageRow) -> LeakageRow:
        bench, vdd_v = session.bench, point.vdd_v
        baseline = baselines.stored(session, vdd_v)
        reading = _read_at(bench, vdd_v)
        reading.require_resolved()
        at_pins = reading.current_a - baseline
        if at_pins.value <= at_pins.u95:
            raise Unmeasurable("the current cannot be told from that of the empty socket")
        # Burden and the supply's error leave the pins off the set voltage. Raising the supply to make up
        # for that could take the chip past its limit, so the current is referred to it by its slope.
        slope = _log_slope(bench, vdd_v, reading, baseline)
        offset = Figure(vdd_v, 0) - reading.pin_v
        exponent = slope * offset
        current = at_pins * Figure(math.exp(exponent.value), math.exp(exponent.value) * exponent.u95)
        return replace(
            point,
            current_a=current.value,
            current_u95_a=current.u95,
            vdd_pin_v=reading.pin_v.value,
            raw_a=reading.current_a.value,
            baseline_a=baseline.value,
            burden_v=reading.burden_v,
            samples=len(reading.samples_a),
            range_a=reading.range.full_scale_a,
            integration_s=reading.integration_s,
        )


def _read_at(bench: Bench, vdd_v: float) -> Reading:
    bench.power_up(vdd_v)
    return read_static(bench)


def _log_slope(bench: Bench, vdd_v: float, reading: Reading, baseline: Figure) -> Figure:
    """d ln(I) / dV of this die, from a second reading nearby."""
    limits = bench.config.limits
    nearby = (round(vdd_v - _SLOPE_STEP_V, 9), round(vdd_v + _SLOPE_STEP_V, 9))
    other_v = next((volts for volts in nearby if limits.core_min_v <= volts <= limits.core_max_v), None)
    if other_v is None:
        raise Unmeasurable(f"the chip's limits leave no room for a second reading {_SLOPE_STEP_V:g} V away")
    other = _read_at(bench, other_v)
    here_a, there_a = ((r.current_a - baseline).value for r in (reading, other))
    span_v = reading.pin_v.value - other.pin_v.value
    if abs(span_v) < _SLOPE_STEP_V / 5:
        raise Unmeasurable("a second reading nearby gave no slope of current against voltage")
    # A die that leaks less than the board is lost in the board's own change, so its slope is only bounded.
    if min(here_a, there_a) <= max(baseline.value, 0):
        return Figure.within(STEEPEST_PER_V / 2, STEEPEST_PER_V / 2)
    return Figure(math.log(here_a / there_a) / span_v, 0)
