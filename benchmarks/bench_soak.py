"""A seeded soak: whole plans through a meddling proxy, with bench faults, interruptions and resumes.

Exits 1 on a wrong figure, a lost or doubled row, an output left on, a die that the kit itself put at risk,
or a traceback. docs/performance.md describes the method.
"""

import argparse
import json
import shutil
import signal
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from soak import trial
from soak.run import KINDS, Result, run


def one_seed(seed: int, keep: Path | None) -> Result:
    signal.signal(signal.SIGHUP, signal.default_int_handler)  # nohup may have set it to be ignored
    signal.signal(signal.SIGINT, signal.default_int_handler)  # and so may a shell, for a background job
    with tempfile.TemporaryDirectory() as scratch:
        result = run(trial.draw(seed), Path(scratch))
        if result.findings and keep:
            shutil.copytree(scratch, keep / f"seed-{seed}", dirs_exist_ok=True)
    return result


def earlier_results(journal: Path | None) -> dict[int, Result]:
    lines = journal.read_text().splitlines() if journal and journal.exists() else []
    return {entry["seed"]: Result(**entry) for entry in map(json.loads, lines)}


def summarise(results: list[Result]) -> None:
    print(f"{len(results)} simulated runs (target: 1,000, with nothing in the first {len(KINDS)} lines)")
    found = Counter(kind for result in results for kind, _ in result.findings)
    counts: Counter[str] = Counter()
    for result in results:
        counts.update(result.counts)
    for kind in KINDS:
        print(f"  {found[kind]:6}  {kind}")
    for name, count in sorted(counts.items()):
        print(f"  {count:6}  ({name})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument(
        "--workers", type=int, default=3, help="processes; a run often waits for a lost reply"
    )
    parser.add_argument("--journal", type=Path, help="add each result to this file, and skip the seeds in it")
    parser.add_argument("--keep", type=Path, help="keep the folder of each run that went wrong in here")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.runs)
    results = earlier_results(options.journal)
    with ProcessPoolExecutor(options.workers) as pool:
        for result in pool.map(partial(one_seed, keep=options.keep), [s for s in seeds if s not in results]):
            results[result.seed] = result
            for kind, seen in result.findings:
                print(f"seed {result.seed}, {kind}: {seen}", flush=True)
            if options.journal:
                with options.journal.open("a") as journal:
                    print(json.dumps(vars(result)), file=journal)
    summarise([results[seed] for seed in seeds])
    raise SystemExit(any(results[seed].findings for seed in seeds))


if __name__ == "__main__":
    main()
