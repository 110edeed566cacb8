"""Runs a micro-program once, and reads back what it wrote."""

from dataclasses import dataclass

from saberkit.bench import Bench
from saberkit.chip import Job, Segment
from saberkit.errors import ChipError
from saberkit.microcode import STATUS_ADDRESS, describe_status
from saberkit.profiles.saber import require_saber
from saberkit.saber import SABER
from saberkit.tester.protocol import MAX_COUNTED_CYCLES


@dataclass(frozen=True)
class ProgramResult:
    cycles: int
    outputs: tuple[Segment, ...]


def run_program(bench: Bench, job: Job) -> ProgramResult:
    """Run a job from `microcode.program_job` on the tester's clock. Wrong words raise `ChipError`."""
    require_saber(bench.chip, SABER, "a micro-program").require_programs(job.name)
    bench.power_up(bench.vdd_v)
    bench.clk2.from_tester()
    tester = bench.tester
    tester.load(job)
    cycles = tester.count_cycles(job.opcode, MAX_COUNTED_CYCLES)
    if cycles is None:
        tester.reset()
        raise ChipError(f"{job.name} did not finish in {MAX_COUNTED_CYCLES:,} cycles; try `saberkit bringup`")
    check = tester.check(job)
    if check.wrong_bits:
        status = describe_status(tester.read(STATUS_ADDRESS, 1)[0])
        raise ChipError(
            f"{job.name} differs from the interpreter in {check.wrong_bits} bits, "
            f"from address {check.first_wrong_address}; {status}"
        )
    written = (segment for segment in job.expected if segment.address != STATUS_ADDRESS)
    return ProgramResult(
        cycles, tuple(Segment(at.address, tuple(tester.read(at.address, len(at.words)))) for at in written)
    )
