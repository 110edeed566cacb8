"""Runs a micro-program once, and reads back what it wrote."""

from dataclasses import dataclass

from saberkit.bench import Bench
from saberkit.chip import Job, Segment
from saberkit.errors import ChipError
from saberkit.experiments.single import Conditions, Result, run_checked, safe_clock
from saberkit.microcode import STATUS_ADDRESS, describe_status
from saberkit.profiles.saber import require_saber
from saberkit.saber import SABER


@dataclass(frozen=True)
class ProgramResult(Result):
    cycles: int
    outputs: tuple[Segment, ...]


def run_program(bench: Bench, job: Job) -> ProgramResult:
    """Run a job from `microcode.program_job`, on the tuned clock if any. Wrong words raise `ChipError`."""
    require_saber(bench.chip, SABER, "a micro-program").require_programs(job.name)
    tester = bench.tester
    with safe_clock(bench):
        try:
            cycles = run_checked(bench, job, job.name, "the interpreter")
        except ChipError as error:
            if bench.clk2.tuned_hz:  # the check for a starved chip has run it again, and cut it short
                raise
            raise ChipError(f"{error}; {describe_status(tester.read(STATUS_ADDRESS, 1)[0])}") from None
        written = (segment for segment in job.expected if segment.address != STATUS_ADDRESS)
        outputs = tuple(Segment(at.address, tuple(tester.read(at.address, len(at.words)))) for at in written)
    return ProgramResult(cycles, outputs, conditions=Conditions.of(bench))
