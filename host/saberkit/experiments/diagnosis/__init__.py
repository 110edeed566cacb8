"""Finding the block at fault in a chip that does not work. docs/diagnosing.md explains the method.

with Bench(BenchConfig.load("bench.toml")) as bench:
    print(diagnose(bench).failing_blocks)
"""

from dataclasses import replace
from typing import Any

from saberkit.bench import Bench
from saberkit.errors import InputError
from saberkit.experiments.diagnosis import access, margins
from saberkit.experiments.diagnosis.own import ByOperation
from saberkit.experiments.diagnosis.programs import ByPrograms
from saberkit.experiments.diagnosis.result import Check, Diagnosis, Finding, Fmax, Nature, Retest, WrongValue
from saberkit.experiments.diagnosis.rig import Examination, Rig, Suspicion
from saberkit.experiments.diagnosis.scratch import ByScratchWords
from saberkit.experiments.march import march_test
from saberkit.experiments.single import set_point
from saberkit.profiles import BoardChip, Chip
from saberkit.profiles.saber import OurChip, PublishedChip
from saberkit.saber import Params

__all__ = ["Check", "Diagnosis", "Finding", "Fmax", "Nature", "Retest", "WrongValue", "diagnose"]


def diagnose(
    bench: Bench,
    params: Params | None = None,
    *,
    vdd_v: float | None = None,
    freq_hz: float | None = None,
    fmax: bool = False,
) -> Diagnosis:
    """Say which blocks fail at this voltage and clock, and with `fmax` how fast each can run.

    By default they are the present ones, or else the nominal voltage and a slow clock. `params` is the
    variant of a SABER chip. The memory's content is lost. The power and the clock are left as they were.
    """
    chip = bench.chip.for_plan(params.name if params else None, {})
    was_v, was_hz = bench.vdd_v, bench.clk2.tuned_hz
    if fmax and not margins.has_clock(bench):
        raise InputError("an Fmax needs a [generator], since this chip is reached through a link of its own")
    set_point(bench, vdd_v, freq_hz)
    diagnosis = _diagnose(Rig(bench, freq_hz or was_hz), chip, fmax)
    if was_v is None:
        bench.power_down()
    else:
        bench.clk2.slow()
        bench.power_up(was_v)
        bench.clk2.tuned_hz = None
        if was_hz:
            bench.clk2.tune(was_hz)
    return diagnosis


def _diagnose(rig: Rig, chip: Chip[Any, Any], fmax: bool) -> Diagnosis:
    bench, checks, bad_access = rig.bench, [], None
    # A clock under the safe one is kept to, since the chip may be at a voltage that needs it.
    slow = rig if rig.clock_hz < Rig(bench).clock_hz else Rig(bench)
    slow.for_access()
    bench.identify()
    if isinstance(chip, BoardChip):
        march = march_test(bench, freq_hz=slow.freq_hz, quick=True)
        check, bad_access = access.judge_march(slow, march)
        checks.append(check)
        if isinstance(chip, PublishedChip):
            chip = chip.with_errata(march.errata)
    elif chip.memory_bits:
        check, bad_access = access.judge_patterns(slow)
        checks.append(check)
    examination = _examination(rig, chip)
    tests = examination.block_tests()
    if bad_access:
        findings, untested = [_finding(slow, bad_access, ())], list(tests)
    else:
        findings = [_finding(rig, one, examination.others()) for one in examination.examine()]
        untested = examination.untested
    diagnosis = Diagnosis(
        bench.vdd_v if bench.rails else None,
        rig.clock_hz,
        (*checks, *examination.checks),
        tuple(findings),
        (),
        bench.simulated,
        bench.basis,
        {block: margins.find_fmax(bench, test) for block, test in tests.items() if fmax and not bad_access},
    )
    return replace(diagnosis, untested=tuple(one for one in untested if one not in diagnosis.failing_blocks))


def _examination(rig: Rig, chip: Chip[Any, Any]) -> Examination:
    if isinstance(chip, OurChip):
        return ByPrograms(rig, chip)
    return ByScratchWords(rig, chip) if isinstance(chip, PublishedChip) else ByOperation(rig, chip)


def _finding(rig: Rig, suspicion: Suspicion, others: tuple[str, ...]) -> Finding:
    if suspicion.job is not None:
        rig.require_current(suspicion.job)
    nature, retests = margins.classify(rig, suspicion.test)
    blocks, evidence = suspicion.blocks, suspicion.evidence
    if retests[0].passes and others:
        blocks += others
        evidence += " But it comes and goes, so no check that passed can clear a block."
    return Finding(tuple(dict.fromkeys(blocks)), evidence, suspicion.check.wrong, nature, retests)
