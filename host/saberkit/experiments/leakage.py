"""Leakage: the core rail's current with the clock parked, less that of the empty board."""

import math
from dataclasses import replace
from functools import partial

from saberkit.bench import Bench
from saberkit.errors import BenchError
from saberkit.experiments.metering import Figure, Reading, Unmeasurable, read_static
from saberkit.experiments.operations import chip_answers
from saberkit.experiments.schedule import Task, baseline_voltages
from saberkit.experiments.session import Session
from saberkit_base.rows import LeakageRow, Outcome

TYPICAL_LEAKAGE_A = 2e-4  # what a meter must resolve before a run is started with it
_SLOPE_STEP_V = 0.05


def measure_baselines(session: Session) -> None:
    """Measure the empty socket at each voltage that the run does not have a baseline for."""
    baselines = list(session.writer.metadata.get("baselines") or [])
    missing = [vdd for vdd in baseline_voltages(session.plan) if all(b["vdd_v"] != vdd for b in baselines)]
    if not missing:
        return
    session.empty_socket()
    if session.retrying(lambda: chip_answers(session.bench)):
        raise BenchError("a chip answers, but the leakage baseline needs an empty socket")
    for vdd_v in missing:
        current = session.retrying(partial(_read_at, session.bench, vdd_v)).current_a
        baselines.append({"vdd_v": vdd_v, "current_a": current.value, "current_u95_a": current.u95})
        session.writer.update(baselines=baselines)


def run_leakage(session: Session, task: Task) -> None:
    for vdd_v in task.step.vdd_v:
        blank = LeakageRow(step=task.index, chip=task.chip, vdd_v=vdd_v, outcome=Outcome.BENCH_ERROR)
        session.measure(blank, partial(_take, session, blank))
        session.watcher.advanced()


def _read_at(bench: Bench, vdd_v: float) -> Reading:
    bench.power_up(vdd_v)
    return read_static(bench)


def _take(session: Session, blank: LeakageRow) -> LeakageRow:
    bench, vdd_v = session.bench, blank.vdd_v
    stored = next(b for b in session.writer.metadata["baselines"] if b["vdd_v"] == vdd_v)
    baseline = Figure(stored["current_a"], stored["current_u95_a"])
    reading = _read_at(bench, vdd_v)
    reading.require_resolved()
    at_pins = reading.current_a - baseline
    if at_pins.value <= at_pins.u95:
        raise Unmeasurable("the current cannot be told from that of the empty socket")
    # Burden and the supply's error leave the pins off the set voltage. Raising the supply to make up for
    # that could take the chip past its limit, so the current is referred to the set value by its slope.
    slope = _log_slope(bench, vdd_v, reading, baseline)
    factor = math.exp(slope * (vdd_v - reading.pin_v.value))
    current = at_pins * Figure(factor, factor * abs(slope) * reading.pin_v.u95)
    return replace(
        blank,
        outcome=Outcome.PASS,
        current_a=current.value,
        current_u95_a=current.u95,
        vdd_pin_v=reading.pin_v.value,
        raw_a=reading.current_a.value,
        baseline_a=baseline.value,
        burden_v=reading.burden_v,
        samples=len(reading.samples_a),
    )


def _log_slope(bench: Bench, vdd_v: float, reading: Reading, baseline: Figure) -> float:
    """d ln(I) / dV of this die, from a second reading nearby."""
    limits = bench.config.limits
    nearby = (round(vdd_v - _SLOPE_STEP_V, 9), round(vdd_v + _SLOPE_STEP_V, 9))
    other_v = next((volts for volts in nearby if limits.core_min_v <= volts <= limits.core_max_v), None)
    if other_v is None:
        raise Unmeasurable(f"the chip's limits leave no room for a second reading {_SLOPE_STEP_V:g} V away")
    other = _read_at(bench, other_v)
    here_a, there_a = ((r.current_a - baseline).value for r in (reading, other))
    span_v = reading.pin_v.value - other.pin_v.value
    if there_a <= 0 or abs(span_v) < _SLOPE_STEP_V / 5:
        raise Unmeasurable("a second reading nearby gave no slope of current against voltage")
    return math.log(here_a / there_a) / span_v
