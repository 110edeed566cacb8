"""The speed of the whole chain on the virtual bench: start-up, checked points and the demo."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from saberkit import Plan, run_plan
from saberkit.virtual import VirtualBench
from saberkit_analysis import load_run


def command(*arguments: str) -> tuple[float, float]:
    """Seconds and peak megabytes of one run of the command line."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "saberkit", *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"saberkit {' '.join(arguments)} failed")
    return time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def points_per_second(backend: str, vdd_v: str, out: Path) -> float:
    """A full scan of all three operations, failing cells and each row's sync to disk included."""
    step = {"test": "shmoo", "search": "full", "vdd_v": vdd_v, "freq_hz": "10M:900M:10M"}
    with VirtualBench(backend) as virtual, virtual.open() as bench:
        start = time.perf_counter()
        run_plan(bench, Plan.of(steps=[step]), out)
        seconds = time.perf_counter() - start
    return len(load_run(out).shmoo) / seconds


def main() -> None:
    backend = VirtualBench("sim").backend
    with VirtualBench(backend), tempfile.TemporaryDirectory() as scratch:  # entering it builds it
        print(f"saberkit --help: {min(command('--help')[0] for _ in range(5)):.2f} s (target 0.3)")
        seconds, megabytes = command("demo", "--out", f"{scratch}/demo")
        print(f"demo on {backend}: {seconds:.0f} s (target 90), {megabytes:.0f} MB (target 500)")
        rate = points_per_second("sim:model", "0.6:1.4:0.1", Path(scratch, "model"))
        print(f"sim:model: {rate:.0f} checked points a second (target 200)")
        if backend == "sim:rtl":
            rate = points_per_second(backend, "0.9,1.2", Path(scratch, "rtl"))
            print(f"sim:rtl: {rate:.0f} checked points a second (target 10)")


if __name__ == "__main__":
    main()
