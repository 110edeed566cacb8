"""How well `diagnose` finds seeded stuck-at faults in the RTL, judged by where each was put.

python benchmarks/bench_diagnose.py [--seed N] [--faults N] [--core NAME] [--each]
"""

import argparse
import time
from collections import Counter
from dataclasses import dataclass

from saberkit import Bench, diagnose, run_kats
from saberkit.names import DESIGNS
from saberkit.saber import SABER, kat
from saberkit.virtual import VirtualBench
from saberkit.virtual.rtl.design import RtlDesign
from saberkit_base.rows import Outcome
from stuck_at import FaultyChip, Netlist, StuckAt

# The rules of the diagnosis were developed on other seeds: 1000 and up.
SEED = 1
_VECTORS = (11, 12, 13)  # none that the diagnosis uses


@dataclass(frozen=True)
class Trial:
    fault: StuckAt | None
    changes_a_result: bool
    named: list[str]
    cpu_s: float

    @property
    def is_right(self) -> bool:
        return self.fault is not None and self.fault.block in self.named

    @property
    def blames_healthy_alone(self) -> bool:
        return len(self.named) == 1 and not self.is_right


def changes_a_result(bench: Bench) -> bool:
    vectors = [kat.official(SABER, count) for count in _VECTORS]
    return any(result.outcome != Outcome.PASS for result in run_kats(bench, vectors))


def try_fault(chip: FaultyChip, core: str, fault: StuckAt | None) -> Trial:
    chip.choose(fault)
    with VirtualBench("sim:rtl", core=core, rtl=chip.design) as virtual, virtual.open() as bench:
        start_s = time.process_time()
        named = diagnose(bench).failing_blocks
        cpu_s = time.process_time() - start_s
        return Trial(fault, changes_a_result(bench), named, cpu_s)


def summarise(trials: list[Trial]) -> bool:
    """Print the figures, and say whether they meet the targets."""
    seen = [trial for trial in trials if trial.changes_a_result]
    print(f"{'block':<12}{'faults':>8}{'change':>8}{'named':>8}{'first':>8}{'alone':>8}")
    for block, count in Counter(trial.fault.block for trial in trials if trial.fault).items():
        here = [trial for trial in seen if trial.fault and trial.fault.block == block]
        named = [trial.named for trial in here if trial.is_right]
        counts = (len(here), len(named), sum(one[0] == block for one in named), named.count([block]))
        print(f"{block:<12}" + "".join(f"{number:>8}" for number in (count, *counts)))
    right, wrong = sum(trial.is_right for trial in seen), sum(trial.blames_healthy_alone for trial in trials)
    print(f"right block named: {right} of {len(seen)} that change a result (target 90 %)")
    print(f"healthy block named alone: {wrong} of {len(trials)} (target 0)")
    print(
        f"blocks named for a fault: {sum(len(trial.named) for trial in seen) / len(seen):.1f} of 7 on average"
    )
    print(f"found although no known answer changed: {sum(trial.is_right for trial in trials) - right}")
    times = [trial.cpu_s for trial in trials]
    print(f"CPU time of a diagnosis: {sum(times) / len(times):.1f} s on average, {max(times):.1f} s at most")
    return right >= 0.9 * len(seen) and not wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--core", choices=DESIGNS, default=DESIGNS[0])
    parser.add_argument("--each", action="store_true", help="print every fault, not only those missed")
    options = parser.parse_args()
    design = RtlDesign.ours(options.core)
    faults = Netlist(design).draw(options.faults, options.seed)
    chip = FaultyChip(design, faults)
    sound = try_fault(chip, options.core, None)
    if sound.changes_a_result or sound.named:
        raise SystemExit(f"the chip fails with no fault switched on: {sound}")
    trials = []
    for fault in faults:
        trials.append(trial := try_fault(chip, options.core, fault))
        if options.each or (not trial.is_right and (trial.named or trial.changes_a_result)):
            effect = "" if trial.changes_a_result else " (no known answer changes)"
            print(f"{fault.bit} stuck at {fault.level}{effect}: {', '.join(trial.named)}", flush=True)
    if not summarise(trials):
        raise SystemExit("a target is missed")


if __name__ == "__main__":
    main()
