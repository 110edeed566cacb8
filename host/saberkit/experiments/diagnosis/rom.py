"""Our chip's KEM operations, which come from the sequencer's ROM and use all the blocks at once."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from saberkit.chip import Job
from saberkit.chip.layout import DESCRIPTOR_ADDRESS
from saberkit.experiments.diagnosis.probes import Reading
from saberkit.experiments.diagnosis.result import (
    CORE_BLOCKS,
    KECCAK,
    MULTIPLIER,
    PACKING,
    SAMPLER,
    SEQUENCER,
    Check,
)
from saberkit.experiments.diagnosis.rig import Rig, Suspicion, first_wrong
from saberkit.microcode import Program, program_job
from saberkit.microcode.isa import DRAINS, Instruction, Op
from saberkit.microcode.mnemonics import disassemble
from saberkit.microcode.rom import kem_program
from saberkit.profiles import SaberChip
from saberkit.saber import kat
from saberkit.tester.protocol import MAX_COUNTED_CYCLES
from saberkit_base.rows import Outcome

_VECTORS = 2


def keeps_schedule(rig: Rig, chip: SaberChip, checks: list[Check]) -> bool:
    """Whether each operation takes just its designed cycles. They do not depend on the data."""
    tester, right = rig.bench.tester, True
    rig.bench.clk2.slow()
    for op in chip.operations:
        job, designed = chip.job(op, 0), chip.designed_cycles(op)[0]
        tester.load(job)
        if not (right := tester.count_cycles(job.opcode, designed) == designed):
            break
    checks.append(Check("the cycles that the operations take", Outcome.PASS if right else Outcome.WRONG))
    return right


def examine(rig: Rig, chip: SaberChip, checks: list[Check]) -> list[Suspicion]:
    """For a chip whose blocks pass their probes. An operation that fails is run again from the memory."""
    for name, job in _jobs(chip):
        failed = _take(name, job, rig)
        checks.append(failed.check)
        if failed.check.passed:
            continue
        program = kem_program(job.name, chip.params)
        program.data += [segment for segment in job.inputs if segment.address != DESCRIPTOR_ADDRESS]
        again = _take(f"{name}, run from the memory", program_job(program, chip.params), rig)
        checks.append(again.check)
        test = partial(_passes, job)
        if again.check.passed:
            evidence = (
                f"{failed.symptom} The same instructions work when they come from the memory, not the ROM. "
                "A wire to the operation pins looks the same, which `saberkit bringup` tests."
            )
            return [Suspicion((SEQUENCER,), evidence, failed.check, test, job)]
        block, check = _earliest(program, again)
        evidence = f"{failed.symptom} Each block passes its probes: the fault needs this data or this order."
        return [Suspicion((block, *CORE_BLOCKS), evidence, check, test, job)]
    return []


def _jobs(chip: SaberChip) -> Iterator[tuple[str, Job]]:
    for count in range(_VECTORS):
        for op in chip.operations:
            yield f"{op} of vector {count}", chip.job(op, count)
    vector = kat.official(chip.params, 0)
    damaged = vector.ct[:-1] + bytes([vector.ct[-1] ^ 1])
    yield "decaps of a damaged ciphertext", chip.target.decaps_job(vector.sk, damaged)


def _take(name: str, job: Job, rig: Rig) -> Reading:
    return Reading.take(rig, name, job, MAX_COUNTED_CYCLES // 2)  # the wait is twice this


def _passes(job: Job, rig: Rig) -> bool:
    return _take(job.name, job, rig).check.passed


def _earliest(program: Program, reading: Reading) -> tuple[str, Check]:
    """The first instruction whose result is wrong, among those that no later one overwrites."""
    writers = {at: index for index, one in enumerate(program.instructions) for at in one.writes}
    for index, one in enumerate(program.instructions):
        expected = {at: reading.expected[at] for at in one.writes if writers[at] == index}
        if wrong := first_wrong(f"the result of `{disassemble(one)}`", expected, reading.found):
            return _block_of(one), replace(reading.check, wrong=wrong)
    return SEQUENCER, reading.check


def _block_of(instruction: Instruction) -> str:
    if instruction.op == Op.SAMPLE:
        return SAMPLER
    return MULTIPLIER if instruction.op in DRAINS else KECCAK if instruction.xof else PACKING
