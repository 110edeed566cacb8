"""The checks of the memory, the operations and the generator, all at a slow clock."""

from dataclasses import replace

from saberkit.chip import published
from saberkit.chip.cycles import cycles as designed_cycles
from saberkit.errors import ChipError
from saberkit.experiments.attempt import attempt, check_clock
from saberkit.experiments.bringup.trial import Failure, Skipped, Status, Trial
from saberkit.experiments.errata import probe_errata
from saberkit.experiments.march import march_test
from saberkit.names import CORES, ERRATA
from saberkit.saber import SABER
from saberkit.tester.protocol import MAX_COUNTED_CYCLES
from saberkit_base.rows import Outcome
from saberkit_base.units import format_quantity

# The fabricated chip's paper gives other counts than its published RTL takes. Silicon may have either.
_PAPER_CYCLES = {"keygen": 7154, "encaps": 7136, "decaps": 9359}
_DAMAGED = "The pins and the memory work, so the die's logic is damaged. Try another die."


def check_memory(trial: Trial) -> str:
    result = march_test(trial.bench, allowed=ERRATA)
    if not result.passed:
        cause = "The die's memory is damaged. If it varies between tries, lower tester.clk1_hz instead."
        raise Failure(result.finding, cause)
    return result.finding


def check_operation(trial: Trial, op: str) -> str:
    """A known-answer test with the tester stepping clk2, which also counts the cycles."""
    tester, job = trial.bench.tester, trial.target.official_job(op, 0)
    trial.bench.clk2.from_tester()
    tester.load(job)
    cycles = tester.count_cycles(job.opcode, MAX_COUNTED_CYCLES)
    if cycles is None:
        raise Failure(f"{op} hangs: done has not risen after {MAX_COUNTED_CYCLES:,} cycles", _DAMAGED)
    check = tester.check(job)
    if check.wrong_bits:
        finding = f"{op} gives a wrong answer: {check.wrong_bits} bits, from word {check.first_wrong_address}"
        raise Failure(finding, _DAMAGED)
    trial.cycles[op] = cycles
    _require_cycles(trial, op, cycles)
    return f"the known answer, in {cycles} cycles"


def _require_cycles(trial: Trial, op: str, cycles: int) -> None:
    chip, params = trial.bench.config.chip, trial.target.params
    fabricated = [published.CYCLES[op], _PAPER_CYCLES[op]] if params == SABER else []
    expected = fabricated if chip.profile == "published" else [designed_cycles(chip.core, params, op)]
    if cycles in expected:
        return
    cores = [core for core in CORES if designed_cycles(core, params, op) == cycles]
    if cores:
        cause = f'This is the {cores[0]} core: set chip.core = "{cores[0]}" and chip.profile = "saberkit".'
    elif cycles in fabricated:
        cause = 'This is the fabricated chip: set chip.profile = "published".'
    else:
        cause = "The chip is another design, or clk2 rings or loses edges on its way."
    raise Failure(f"{op} is right, but takes {cycles} cycles instead of {expected[0]}", cause)


def check_errata(trial: Trial) -> str:
    chip = trial.bench.config.chip
    try:
        found = trial.errata = probe_errata(trial.bench)
    except ChipError as error:
        raise Failure(str(error), _DAMAGED) from error
    finding = "; ".join(f"{name.upper()}, {published.DESCRIPTIONS[name]}" for name in sorted(found))
    finding = finding or "none of E1 to E3"
    assumed = found if chip.errata is None and chip.profile == "published" else frozenset(chip.errata or ())
    if found != assumed:
        cause = 'The bench file says otherwise. Set chip.profile = "published", and leave out chip.errata.'
        raise Failure(finding, cause)
    trial.target = replace(trial.target, errata=found)
    return finding


def check_generator(trial: Trial) -> str:
    """The MCU times the longest operation, whose cycles it has counted, on the generator's clock."""
    bench, freq_hz = trial.bench, trial.bench.config.chip.safe_freq_hz
    if bench.config.generator is None:
        raise Skipped("the bench has no generator, so the tester makes clk2")
    cycles, setting = trial.cycles["decaps"], format_quantity(freq_hz, "Hz", 9)
    result = attempt(bench, trial.target.official_job("decaps", 1), freq_hz)
    if result.outcome is not Outcome.PASS or result.duration_s is None:
        raise Failure(
            f"the chip works on the tester's clock, but not on the generator's {setting} ({result.outcome})",
            "The clock cable is off, generator.level_dbm is too low, or chip.safe_freq_hz is too high.",
            Status.BENCH_FAULT,
        )
    clock = check_clock(bench, freq_hz, cycles, result.duration_s)
    finding = (
        f"set to {setting}, timed at {format_quantity(clock.measured_hz, 'Hz', 5)} ± {clock.tolerance:.2%}"
    )
    if not clock.agrees:
        cause = "The generator is locked to a wrong external reference, or has a frequency multiplier set."
        raise Failure(finding, cause, Status.BENCH_FAULT)
    return finding
