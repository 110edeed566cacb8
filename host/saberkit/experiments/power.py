"""Power and energy, measured while an operation loops and only once the loop is proved."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from typing import TypeVar

from saberkit.bench import Bench
from saberkit.chip import Job
from saberkit.experiments import metering
from saberkit.experiments.attempt import check_clock, timeout_s
from saberkit.experiments.metering import Figure, Reading, Unmeasurable
from saberkit.experiments.schedule import Task
from saberkit.experiments.session import Session
from saberkit_base.rows import Outcome, PowerRow

_WARM_UP_S = 0.2
_STEADY_WITHIN = 0.1
_BOARD_LEAKAGE_A = 0.6e-6  # the most that the test board adds; only a leakage run measures it
_STATIC_POWER_EXPONENT = 6  # static power grows no faster than this power of the voltage

Result = TypeVar("Result")


class _LoopFailed(Exception):
    def __init__(self, outcome: Outcome, detail: str) -> None:
        super().__init__(detail)
        self.outcome = outcome


def run_power(session: Session, task: Task) -> None:
    step = task.step
    for vdd_v, freq_hz, op in product(reversed(step.vdd_v), step.freq_hz, step.ops):
        blank = PowerRow(
            step=task.index, chip=task.chip, op=op, vdd_v=vdd_v, freq_hz=freq_hz, outcome=Outcome.BENCH_ERROR
        )
        session.measure(blank, partial(_take, session, blank))
        session.watcher.advanced()


def _take(session: Session, blank: PowerRow) -> PowerRow:
    bench, freq_hz = session.bench, blank.freq_hz
    specimen = session.specimen
    job, cycles = specimen.job(blank.op, 0), specimen.cycles[blank.op]
    single = specimen.attempt(blank.op, 0, blank.vdd_v, freq_hz)
    if single.outcome != Outcome.PASS or single.duration_s is None:
        return replace(blank, outcome=single.outcome, detail="a single run did not pass")
    static = metering.read_static(bench)
    try:
        core, io = _read_looping(bench, job, freq_hz, cycles)
    except _LoopFailed as failure:
        specimen.rule_out_bench(blank.op, blank.vdd_v, freq_hz)
        return replace(blank, outcome=failure.outcome, detail=str(failure))
    latency = Figure.within(cycles / freq_hz, cycles / freq_hz * _clock_tolerance(bench, freq_hz))
    # Without remote sense the pins are lower under load than they were for the static reading.
    sag = _STATIC_POWER_EXPONENT * abs(1 - core.pin_v.value / static.pin_v.value)
    static_w = static.power_w * Figure.within(1, sag) - Figure.within(0, _BOARD_LEAKAGE_A * blank.vdd_v)
    dynamic_w, energy = core.power_w - static_w, core.power_w * latency
    row = replace(
        blank,
        outcome=Outcome.PASS,
        power_w=core.power_w.value,
        power_u95_w=core.power_w.u95,
        energy_j=energy.value,
        energy_u95_j=energy.u95,
        cycles=cycles,
        latency_s=latency.value,
        measured_freq_hz=check_clock(bench, freq_hz, cycles, single.duration_s).measured_hz,
        vdd_pin_v=core.pin_v.value,
        current_a=core.current_a.value,
        samples=len(core.samples_a),
    )
    # A meter that resolves the running core may yet be blind to these smaller parts.
    if static.resolved:
        row = replace(row, static_w=static_w.value, static_u95_w=static_w.u95)
        row = replace(row, dynamic_w=dynamic_w.value, dynamic_u95_w=dynamic_w.u95)
    if io.resolved:
        row = replace(row, io_power_w=io.power_w.value, io_power_u95_w=io.power_w.u95)
    return row


def _clock_tolerance(bench: Bench, freq_hz: float) -> float:
    if bench.config.generator is None:
        return bench.tester.greeting.timebase_tolerance
    return bench.devices.generator.frequency_accuracy.limit(freq_hz) / freq_hz


def _read_looping(bench: Bench, job: Job, freq_hz: float, cycles: int) -> tuple[Reading, Reading]:
    """A first loop on the safe range sizes the current, since no range may change under a running chip."""
    rails = (bench.core, bench.io)
    looping = partial(_looping, bench, job, freq_hz, cycles)
    bounds_a = looping(lambda: [metering.upper_bound_a(rail) for rail in rails])
    core_range, io_range = map(metering.best_range, rails, bounds_a)
    bench.clk2.park()
    with bench.core.on_range(core_range), bench.io.on_range(io_range):
        core, io = looping(lambda: [metering.read(bench, rail) for rail in rails])
        bench.clk2.park()
    core.require_resolved()
    spread_a = max(core.samples_a) - min(core.samples_a)
    if spread_a > _STEADY_WITHIN * core.current_a.value + 2 * core.range.accuracy.offset:
        raise Unmeasurable("the current was not steady, so the loop may have paused")
    return core, io


def _looping(bench: Bench, job: Job, freq_hz: float, cycles: int, read: Callable[[], Result]) -> Result:
    """Call `read` while the chip loops. A lapse of the link raises from the tester's next reply."""
    tester = bench.tester
    bench.clk2.for_access(freq_hz)
    tester.load(job)
    bench.clk2.tune(freq_hz)
    tester.loop_start(job.opcode)
    bench.wait(_WARM_UP_S)
    if bench.core.supply.is_limiting():
        tester.reset()
        bench.confirm_power()
        raise _LoopFailed(Outcome.CURRENT_LIMITED, "the core supply was at its current limit")
    result = read()
    loop = tester.loop_stop(timeout_s(freq_hz, cycles))
    bench.clk2.for_access(freq_hz)
    if tester.check(job).wrong_bits:
        bench.confirm_power()
        raise _LoopFailed(Outcome.WRONG if loop.done_rose else Outcome.HANG, "the loop's result was wrong")
    if not loop.looped:
        # The answer is right, from an earlier pass, and the meter saw an idle chip.
        raise Unmeasurable("the loop had stopped early: done did not rise when cont dropped")
    return result
