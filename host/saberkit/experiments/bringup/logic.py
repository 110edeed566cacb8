"""The checks of the memory, the operations and the generator, all at a slow clock."""

from saberkit.experiments.attempt import attempt, check_clock
from saberkit.experiments.bringup import saber
from saberkit.experiments.bringup.trial import DAMAGED, Failure, Skipped, Status, Trial
from saberkit.experiments.march import march_test
from saberkit.experiments.operations import chip_answers
from saberkit.profiles import SaberChip
from saberkit_base.rows import Outcome
from saberkit_base.units import format_quantity


def check_link(trial: Trial) -> str:
    trial.bench.power_up()
    if not chip_answers(trial.bench):
        raise Failure("the chip does not answer", "Check its seating, its link and its clock. Or it is dead.")
    return "the chip answers"


def check_memory(trial: Trial) -> str:
    result = march_test(trial.bench, allowed=trial.chip.known_errata)
    if not result.passed:
        cause = "The die's memory is damaged. If it varies between tries, lower tester.clk1_hz instead."
        raise Failure(result.finding, cause)
    return result.finding


def check_operation(trial: Trial, op: str) -> str:
    """A known-answer test on a slow clock, which also counts the cycles."""
    chip, link, job = trial.chip, trial.bench.link, trial.chip.job(op, 0)
    trial.bench.clk2.slow()
    chip.load(link, job)
    cycles = chip.count_cycles(link, job)
    if cycles is None:
        raise Failure(f"{op} hangs: done has not risen", DAMAGED)
    verdict = chip.check(link, job)
    if verdict.wrong_bits:
        place = "" if verdict.first_wrong_address is None else f", from word {verdict.first_wrong_address}"
        raise Failure(f"{op} gives a wrong answer: {verdict.wrong_bits} bits{place}", DAMAGED)
    trial.cycles[op] = cycles
    if isinstance(chip, SaberChip):
        saber.require_designed_cycles(chip, op, cycles)
    return "the known answer" + f", in {cycles} cycles" * chip.counts_cycles(link, op)


def check_generator(trial: Trial) -> str:
    """The MCU times the longest operation, whose cycles it has counted, on the generator's clock."""
    bench, freq_hz = trial.bench, trial.bench.clk2.probe_hz
    if bench.config.generator is None:
        raise Skipped("the bench has no generator, so the tester makes clk2")
    op, setting = max(trial.cycles, key=trial.cycles.__getitem__), format_quantity(freq_hz, "Hz", 9)
    result = attempt(bench, trial.chip.job(op, 1), freq_hz)
    if result.outcome is not Outcome.PASS:
        raise Failure(
            f"the chip works on the tester's clock, but not on the generator's {setting} ({result.outcome})",
            "The clock cable is off, generator.level_dbm is too low, or chip.safe_freq_hz is too high.",
            Status.BENCH_FAULT,
        )
    clock = check_clock(bench, freq_hz, trial.cycles[op], result.duration_s)
    if clock is None:
        return f"the chip works on its {setting}, which only the tester could time"
    finding = (
        f"set to {setting}, timed at {format_quantity(clock.measured_hz, 'Hz', 5)} ± {clock.tolerance:.2%}"
    )
    if not clock.agrees:
        cause = "The generator is locked to a wrong external reference, or has a frequency multiplier set."
        raise Failure(finding, cause, Status.BENCH_FAULT)
    return finding
