"""One attempt at one job, judged only by what the chip's pins and memory show."""

from dataclasses import dataclass

from saberkit.bench import Bench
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
    bench: Bench, job: object, freq_hz: float, *, cycles: int | None = None, at_speed: bool = False
) -> Attempt:
    """Run `job` on the powered chip at `freq_hz`, loading and reading at a safe frequency unless `at_speed`.

    The outputs are spoiled first, so that an old answer cannot pass. `cycles` shortens the wait for a hang.
    The rails and the clock were read back as they were set, and are again before either changes. So a knob
    that somebody turned meanwhile raises `BenchError`, and the attempt does not count.
    """
    chip, link, limit_s = bench.chip, bench.link, timeout_s(freq_hz, cycles)
    if at_speed:
        bench.clk2.tune(freq_hz)
        ending, verdict = chip.load_run_check(link, job, limit_s)
        bench.read_back(quick=True)
    else:
        bench.clk2.for_access(freq_hz)
        chip.load(link, job)
        bench.clk2.tune(freq_hz)
        ending, verdict = chip.run(link, job, limit_s), None
        bench.read_back(quick=True)
        if ending.done:
            bench.clk2.for_access(freq_hz)
            verdict = chip.check(link, job)
    if verdict and verdict.wrong_bits == 0:
        return Attempt(Outcome.PASS, 0, None, ending.duration_s)
    bench.clk2.tune(freq_hz)
    if starved(bench, job):
        return Attempt(Outcome.CURRENT_LIMITED)
    if verdict:
        return Attempt(Outcome.WRONG, verdict.wrong_bits, verdict.first_wrong_address, ending.duration_s)
    return Attempt(Outcome.HANG)


def starved(bench: Bench, job: object) -> bool:
    """Whether `job` draws more than the core's current limit on the present clock.

    One run is over long before a supply can be asked, so the operation loops while it is.
    """
    bench.chip.start_loop(bench.link, job)
    limiting = bench.core.supply.is_limiting()
    bench.chip.abort_loop(bench.link)
    if limiting:
        bench.confirm_power()  # a short, a trip or a changed limit is a fault, and no finding
    return limiting


def count_cycles(bench: Bench, job: object) -> int | None:
    """Run `job` on a slow clock. `None` unless it finishes with the right result."""
    chip, link = bench.chip, bench.link
    bench.clk2.slow()
    chip.load(link, job)
    cycles = chip.count_cycles(link, job)
    return cycles if cycles and chip.check(link, job).wrong_bits == 0 else None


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


def check_clock(bench: Bench, freq_hz: float, cycles: int, duration_s: float | None) -> ClockCheck | None:
    """None unless the tester timed the run. Nothing is known of the timebase of a chip's own link."""
    if duration_s is None or bench.chip.link is not None:
        return None
    greeting, expected_s = bench.tester.greeting, cycles / freq_hz
    slack_s = greeting.timing_resolution_s + _TIMING_SLACK_S + _TIMING_SLACK_CYCLES / freq_hz
    tolerance = greeting.timebase_tolerance + slack_s / expected_s
    measured_hz = cycles / max(duration_s, 1 / greeting.timebase_hz)
    return ClockCheck(freq_hz, measured_hz, tolerance, abs(duration_s / expected_s - 1) <= tolerance)
