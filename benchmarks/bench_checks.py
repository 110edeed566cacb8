"""What the checks of readings and rails cost on a clean bench: release a2b0089 and today, on one plan.

The release is taken from this repository's history into `build/`. Exits 1 if bench time misses its target.
"""

import io
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "a2b0089"
MOST_BENCH_TIME = 1.15

# The release's demo. It stays as it is here when the demo changes.
PLAN = """
chips = 25
steps = [
    { test = "leakage", vdd_v = 1.2 },
    { test = "shmoo", best = true, vdd_v = "0.6:1.4:0.05", freq_hz = "10M:900M:10M" },
    { test = "power", best = true, vdd_v = 1.2, freq_hz = ["160M", "715M"] },
    { test = "power", best = true, vdd_v = 0.7, freq_hz = "10M" },
]
"""


class Cost(NamedTuple):
    bench_s: float
    cpu_s: float
    scpi_lines: int


def released_tree() -> Path:
    tree = ROOT / "build" / RELEASE
    if not tree.exists():
        archive = subprocess.run(
            ["git", "archive", "--format=zip", RELEASE], cwd=ROOT, capture_output=True, check=False
        )
        if archive.returncode:
            raise SystemExit(f"this needs a git clone with commit {RELEASE} in its history")
        zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(tree)
    return tree


def saberkit(tree: Path, *arguments: str | Path) -> float:
    """The CPU seconds of one command of the kit in `tree`."""
    packages = os.pathsep.join(str(tree / name) for name in ("base", "host", "analysis"))
    command, before = [sys.executable, "-m", "saberkit", *arguments, "--bench", "sim"], os.times()
    done = subprocess.run(
        command, env=os.environ | {"PYTHONPATH": packages}, capture_output=True, check=False
    )
    if done.returncode:
        raise SystemExit(done.stderr.decode(errors="replace"))
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def cost(tree: Path) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        plan, out = Path(scratch, "plan.toml"), Path(scratch, "run")
        plan.write_text(PLAN)
        saberkit(tree, "mem", "read", "0")  # compiles the chip, so that the run does not
        cpu_s = saberkit(tree, "run", plan, "--out", out)
        bench_s = json.loads((out / "run.json").read_text())["bench_time_s"]
        return Cost(bench_s, cpu_s, len((out / "scpi.log").read_bytes().splitlines()))


def main() -> None:
    then, now = cost(released_tree()), cost(ROOT)
    print(f"the demo plan of {RELEASE}, simulated: {RELEASE}, today, and their ratio")
    for name, old, new, target in zip(
        ("bench seconds", "CPU seconds", "lines of scpi.log"),
        then,
        now,
        (MOST_BENCH_TIME, 1, None),
        strict=True,
    ):
        print(f"  {name:18}{old:9.1f}{new:9.1f}{new / old:7.3f}" + f" (target {target})" * bool(target))
    raise SystemExit(now.bench_s > MOST_BENCH_TIME * then.bench_s)


if __name__ == "__main__":
    main()
