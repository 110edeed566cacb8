"""How a failure moves with the clock and the voltage."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from saberkit.bench import Bench
from saberkit.errors import BenchError, InputError
from saberkit.experiments.diagnosis.result import Fmax, Nature, Retest
from saberkit.experiments.diagnosis.rig import Rig, Test
from saberkit.experiments.search import bisection, drive
from saberkit.tester.protocol import MIN_CLOCK_HZ

_TRIES = 4
_SLOW_HZ = 1e6
_SLOWDOWN = 10
_LOWER_SHARE = 0.9
_FMAX_STEP = 1.01
_FMAX_REPEATS = 2


def has_clock(bench: Bench) -> bool:
    """Whether the bench can choose the frequency. A link of a lab's own may make the clock itself."""
    return bench.chip.link is None or bench.config.generator is not None


def classify(rig: Rig, test: Test) -> tuple[Nature, tuple[Retest, ...]]:
    """Try a failed test again: as it was, on a slower clock, and at another voltage."""
    bench = rig.bench
    again = _retest(rig, test, _TRIES)
    retests, slow = [again], _slower(rig)
    if slow:
        retests.append(_retest(slow, test, _TRIES if again.passes else 1))
    is_timing = retests[-1].passes == retests[-1].tries and slow is not None
    with _at_other_voltage(bench) as moved:
        if moved:
            retests.append(_retest(rig if is_timing else slow or rig, test))
    if is_timing and again.passes < again.tries:
        _require_clock(rig, test)
        return Nature.TIMING, tuple(retests)
    if again.passes:
        return Nature.INTERMITTENT, tuple(retests)
    return Nature.VOLTAGE if retests[-1].passes else Nature.LOGIC, tuple(retests)


def _retest(rig: Rig, test: Test, tries: int = 1) -> Retest:
    vdd_v = rig.bench.vdd_v if rig.bench.rails else None
    return Retest(vdd_v, rig.clock_hz, sum(test(rig) for _ in range(tries)), tries)


def _slower(rig: Rig) -> Rig | None:
    bench, wanted_hz = rig.bench, max(min(_SLOW_HZ, rig.clock_hz / _SLOWDOWN), MIN_CLOCK_HZ)
    if bench.chip.link is None:
        return Rig(bench, bench.clk2.nearest_hz(wanted_hz))
    return Rig(bench) if rig.clock_hz > bench.clk2.safe_hz else None


@contextmanager
def _at_voltage(bench: Bench, vdd_v: float) -> Iterator[None]:
    before_v = bench.vdd_v
    bench.power_up(vdd_v)
    yield
    bench.power_up(before_v)


@contextmanager
def _at_other_voltage(bench: Bench) -> Iterator[bool]:
    """The nominal voltage, or a lower one if the chip is there. Nobody has asked for a higher one."""
    usual_v = bench.chip.usual_v
    other_v = round(usual_v * _LOWER_SHARE, 3) if bench.vdd_v == usual_v else usual_v
    try:
        bench.check_vdd(other_v)
    except InputError:  # the bench has no supplies, or its limits forbid it
        yield False
        return
    with _at_voltage(bench, other_v):
        yield True


def _require_clock(rig: Rig, test: Test) -> None:
    """A generator that does not reach the chip would pass for a slow block."""
    bench, clk2 = rig.bench, rig.bench.clk2
    if bench.config.generator and bench.chip.link is None and rig.clock_hz >= clk2.probe_hz:
        with _at_voltage(bench, bench.chip.usual_v):
            is_lost = test(Rig(bench)) and not test(Rig(bench, clk2.probe_hz))
        if is_lost:
            raise BenchError(
                "the chip works on the tester's clock, but not on the generator's at nearly the same "
                "frequency: check the clock cable and generator.level_dbm"
            )


def find_fmax(bench: Bench, test: Test) -> Fmax:
    """By bisection in steps of 1 %, so a band of failing clocks below the edge may go unseen."""
    clk2 = bench.clk2
    low_hz, high_hz = _SLOW_HZ if bench.chip.link is None else clk2.safe_hz, clk2.highest_hz
    steps = math.ceil(math.log(high_hz / low_hz, _FMAX_STEP))
    clocks = sorted({high_hz, *(clk2.nearest_hz(low_hz * _FMAX_STEP**step) for step in range(steps))})
    passing = drive(bisection(len(clocks), _FMAX_REPEATS), lambda index: test(Rig(bench, clocks[index])))
    return Fmax(clocks[passing - 1] if passing else None, clocks[passing] if passing < len(clocks) else None)
