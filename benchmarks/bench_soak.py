"""A seeded soak: runs with random bench faults and interruptions, each resumed until it is complete.

Exits 1 on a wrong cell or figure, a lost or doubled row, an output left on unannounced, any abuse of the
die, or a near miss that neither a deaf instrument nor a failing rail forced.
"""

import argparse
import os
import random
import resource
import shutil
import signal
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

from saberkit import BenchError, Plan, SaberkitError, Watcher, resume, run_plan
from saberkit.virtual import VirtualBench
from saberkit_base.record import read_metadata
from saberkit_base.rows import Outcome, PowerRow, Row, ShmooRow
from saberkit_base.store import RunWriter

WORKERS = 6  # a run spends most of its time waiting for replies that a fault has lost

# Every cell is far from the die's edge, so it has one right outcome.
VDD_V, FREQ_HZ = (0.8, 1.2), (100e6, 500e6, 880e6)
SHMOO = {"test": "shmoo", "ops": "keygen", "vdd_v": VDD_V, "freq_hz": FREQ_HZ, "search": "full"}
POWER = {"test": "power", "ops": "keygen", "freq_hz": 100e6}

# Each fault, and about how many occasions to strike a run offers it.
FAULTS = {
    **dict.fromkeys(("link-drop-byte", "link-repeat-byte", "link-zero-byte", "link-junk"), 100),
    **dict.fromkeys(("link-stolen-bytes", "link-drop-reply", "link-unplugged", "mcu-reboot"), 100),
    **dict.fromkeys(("late-reply", "dropped-reply", "garbled-reply", "ctrl-c-mid-query"), 200),
    **dict.fromkeys(("hung-instrument@core", "hung-instrument@io", "hung-instrument@generator"), 40),
    **dict.fromkeys(("limit-reset", "error-803", "ignored-limit", "stuck-range"), 8),
    **dict.fromkeys(("loop-stops-early", "slow-clock"), 4),
}
# These last until the bench is mended for the resume.
BROKEN_RAILS = ("core-open", "core-short", "io-short")
LOOSE_WIRES = (
    *(f"{name}:" for name in ("no-clock", *BROKEN_RAILS)),
    *(f"pin-stuck:pin={pin}," for pin in ("rst", "start", "done", "dout", "we", "din")),
)
INTERRUPTIONS = ("none", "SIGINT", "SIGTERM", "SIGHUP", "kill", "full disk")
# What the board must stop when a deaf instrument stays on, and the rails that can be reached go off.
FORCED_BY = {"io": "io-without-core", "generator": "clock-unpowered"}


class Saboteur(Watcher):
    """Notes each row that the run calls recorded, and interrupts the run at one of them."""

    def __init__(self, how: str, at_row: int, folder: Path) -> None:
        self.rows: list[Row] = []
        self._how, self._at_row, self._folder = how, at_row, folder
        self.at_kill = folder.with_name("killed")

    def recorded(self, row: Row) -> None:
        if not self.at_kill.exists():
            self.rows.append(row)
        if len(self.rows) != self._at_row or self.at_kill.exists():
            return
        if self._how == "kill":  # the folder as a killed process leaves it, in the middle of its next row
            shutil.copytree(self._folder, self.at_kill)
            with (self.at_kill / "shmoo.csv").open("a") as table:
                table.write("0,1,keygen,0.8,88")
            raise KeyboardInterrupt
        if self._how == "full disk":
            size = (self._folder / "shmoo.csv").stat().st_size + 20
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
        elif self._how != "none":
            os.kill(os.getpid(), getattr(signal, self._how))


def judge_bench(virtual: VirtualBench, tally: Counter[str]) -> None:
    left_on, warned = virtual.outputs_on, " ".join(virtual.attendant.warnings).lower().replace("/", "")
    tally["outputs left on without a warning"] += sum(f"the {name} " not in warned for name in left_on)
    lost = any(map(virtual.faults.struck, (*BROKEN_RAILS, "limit-reset")))  # which starves the core
    forced = [lost or miss.kind in map(FORCED_BY.get, left_on) for miss in virtual.near_misses]
    tally["abuses of the die"] += len(virtual.abuses)
    tally["near misses by the kit's own fault"] += forced.count(False)
    tally["(runs that a deaf instrument's output outlived, with a warning)"] += bool(left_on)
    tally["(near misses forced by such an output, or by a rail that failed)"] += forced.count(True)


def judge_rows(folder: Path, reported: list[Row], plan: Plan, tally: Counter[str]) -> None:
    die = VirtualBench("sim:model").truth()
    with RunWriter.reopen(folder) as run:
        shmoo, power = run.rows(ShmooRow), run.rows(PowerRow)
    judged = [row for row in shmoo if row.outcome != Outcome.BENCH_ERROR]
    for row in judged:
        works = row.freq_hz < die.fmax_hz(row.op, row.vdd_v)
        tally["wrong cells"] += not row.outcome.judges_chip or (row.outcome == Outcome.PASS) != works
    figures = [row for row in power if row.outcome != Outcome.BENCH_ERROR]
    for point in figures:
        true_w = die.power_w(point.op, point.vdd_v, point.freq_hz)
        tally["wrong figures"] += abs((point.power_w or 0) / true_w - 1) > 0.02
    once = sorted((row.vdd_v, row.freq_hz) for row in judged) == [(v, f) for v in VDD_V for f in FREQ_HZ]
    kept = all(row in shmoo or row in power for row in reported)
    tally["runs with a lost or doubled row"] += not (once and kept and len(figures) == len(plan.steps) - 1)
    tally["(attempts recorded as bench errors)"] += len(shmoo) + len(power) - len(judged) - len(figures)


def one_run(seed: int, folder: Path, tally: Counter[str]) -> None:
    dice = random.Random(seed)
    plan = Plan.of(steps=[SHMOO, POWER][: 1 + (dice.random() < 0.25)])
    names = dice.sample(sorted(FAULTS), dice.randint(1, 3))
    faults = [
        f"{name}:after={dice.randrange(FAULTS[name])},times={dice.choice((1, 1, 2, 6))}" for name in names
    ]
    if dice.random() < 0.2:
        faults.append(f"{dice.choice(LOOSE_WIRES)}after={dice.randrange(100)}")
    instruments = {"core": dice.choice(("2400", "2450", "b2902a"))}
    saboteur = Saboteur(dice.choice(INTERRUPTIONS), dice.randint(1, 6), folder)
    size_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    with VirtualBench(
        "sim:model", seed=seed, faults=faults, instruments=instruments, timeout_s=0.05
    ) as virtual:
        with suppress(SaberkitError, KeyboardInterrupt), virtual.open() as bench:
            run_plan(bench, plan, folder, watcher=saboteur)
        resource.setrlimit(resource.RLIMIT_FSIZE, size_limit)
        judge_bench(virtual, tally)
        tally["(faults that struck)"] += sum(virtual.faults.struck(name) > 0 for name in names)
    folder = saboteur.at_kill if saboteur.at_kill.exists() else folder
    begun = (folder / "run.json").exists()
    if not begun or read_metadata(folder)["status"] != "complete":
        tally["(runs resumed)"] += begun
        with VirtualBench("sim:model", seed=seed, instruments=instruments) as virtual:
            with suppress(BenchError), virtual.open() as bench:
                resume(bench, folder) if begun else run_plan(bench, plan, folder)
            judge_bench(virtual, tally)
    judge_rows(folder, saboteur.rows, plan, tally)


def tally_of(seed: int) -> Counter[str]:
    signal.signal(signal.SIGHUP, signal.default_int_handler)  # nohup may have set it to be ignored
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        one_run(seed, Path(scratch, "run"), tally)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.runs)
    tally: Counter[str] = Counter()
    failures = 0
    with ProcessPoolExecutor(WORKERS) as pool:
        for seed, found in zip(seeds, pool.map(tally_of, seeds), strict=True):
            tally.update(found)
            if any(count for name, count in found.items() if not name.startswith("(")):
                print(f"seed {seed} went wrong")
                failures += 1
    print(f"{options.runs} simulated runs")
    for name, count in sorted(tally.items(), key=lambda item: item[0].startswith("(")):
        print(f"  {count:5}  {name}")
    raise SystemExit(failures > 0)


if __name__ == "__main__":
    main()
