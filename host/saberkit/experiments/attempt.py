"""One attempt at one job, judged only by what the chip's pins and memory show."""

from dataclasses import dataclass

from saberkit.bench import Bench
from saberkit.chip import Job
from saberkit.errors import BenchError
from saberkit.tester.protocol import MAX_COUNTED_CYCLES
from saberkit_base.rows import Outcome

_MAX_TIMEOUT_S = 20.0
# Allows for the delay of the board's translators, and for start meeting clk2 at any phase.
_TIMING_SLACK_S = 2e-7
_TIMING_SLACK_CYCLES = 2


@dataclass(frozen=True)
class Attempt:
    outcome: Outcome
    wrong_bits: int | None = None
    first_wrong_address: int | None = None
    duration_s: float | None = None


def timeout_s(freq_hz: float, cycles: int | None) -> float:
    """Twice the time that a run needs, or that the longest possible one would."""
    return min(2 * (cycles or MAX_COUNTED_CYCLES) / freq_hz + 1e-4, _MAX_TIMEOUT_S)


def attempt(
    bench: Bench, job: Job, freq_hz: float, *, cycles: int | None = None, at_speed: bool = False
) -> Attempt:
    """Run `job` on the powered chip at `freq_hz`, loading and reading at a safe frequency unless `at_speed`.

    The outputs are spoiled first, so that an old answer cannot pass. `cycles` shortens the wait for a hang.
    """
    tester, limit_s = bench.tester, timeout_s(freq_hz, cycles)
    if at_speed:
        bench.clk2.tune(freq_hz)
        run, check = tester.point(job, limit_s)
    else:
        bench.clk2.for_access(freq_hz)
        tester.load(job)
        bench.clk2.tune(freq_hz)
        run = tester.run(job.opcode, limit_s)
        if run.done:
            bench.clk2.for_access(freq_hz)
            check = tester.check(job)
    if run.done and check.wrong_bits == 0:
        return Attempt(Outcome.PASS, 0, None, run.duration_s)
    bench.clk2.tune(freq_hz)
    if starved(bench, job):
        return Attempt(Outcome.CURRENT_LIMITED)
    if run.done:
        return Attempt(Outcome.WRONG, check.wrong_bits, check.first_wrong_address, run.duration_s)
    return Attempt(Outcome.HANG)


def starved(bench: Bench, job: Job) -> bool:
    """Whether `job` draws more than the core's current limit on the present clock.

    One run is over long before a supply can be asked, so the operation loops while it is.
    """
    bench.tester.loop_start(job.opcode)
    limiting = bench.core.supply.is_limiting()
    bench.tester.reset()
    if limiting:
        bench.confirm_power()  # a short, a trip or a changed limit is a fault, and no finding
    return limiting


def count_cycles(bench: Bench, job: Job) -> int | None:
    """Run `job` with the tester stepping clk2. `None` unless it finishes with the right result."""
    bench.clk2.from_tester()
    bench.tester.load(job)
    cycles = bench.tester.count_cycles(job.opcode, MAX_COUNTED_CYCLES)
    return cycles if cycles and bench.tester.check(job).wrong_bits == 0 else None


@dataclass(frozen=True)
class ClockCheck:
    """clk2 as the tester timed it, from a run of a known number of cycles. `tolerance` is relative."""

    set_hz: float
    measured_hz: float
    tolerance: float
    agrees: bool

    def require(self) -> None:
        if not self.agrees:
            raise BenchError(
                f"clk2 is set to {self.set_hz / 1e6:g} MHz but the tester times it at "
                f"{self.measured_hz / 1e6:.4g} MHz: check the generator's reference and any frequency offset"
            )


def check_clock(bench: Bench, freq_hz: float, cycles: int, duration_s: float) -> ClockCheck:
    greeting, expected_s = bench.tester.greeting, cycles / freq_hz
    slack_s = greeting.timing_resolution_s + _TIMING_SLACK_S + _TIMING_SLACK_CYCLES / freq_hz
    tolerance = greeting.timebase_tolerance + slack_s / expected_s
    measured_hz = cycles / max(duration_s, 1 / greeting.timebase_hz)
    return ClockCheck(freq_hz, measured_hz, tolerance, abs(duration_s / expected_s - 1) <= tolerance)
