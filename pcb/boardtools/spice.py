"""Runs the ngspice decks of `sim/`, with other values for their `.param` lines."""

import itertools
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from boardtools import PROJECT

DECKS = PROJECT / "sim"
Trace = NDArray[np.float64]

# From a ceramic package with short bond wires to a plastic one with long ones.
CLOCK_CORNERS = [
    {"l_package": inductance, "c_die": capacitance, "r_switch": resistance}
    for inductance, capacitance, resistance in itertools.product(
        (6e-9, 9e-9, 12e-9), (1.5e-12, 2.5e-12, 4e-12), (5.7, 9.5)
    )
]
# The shortest and the longest track that a carrier's clock may have.
CARRIER_CORNERS = [{**corner, "t_carrier": delay} for corner in CLOCK_CORNERS for delay in (35e-12, 150e-12)]


def simulate(deck: str, includes: dict[str, str] | None = None, /, **parameters: float) -> list[Trace]:
    """The sweep (time or frequency), then each vector that the deck writes. `includes` are files by name."""
    text = (DECKS / f"{deck}.cir").read_text(encoding="utf-8")
    for name, value in parameters.items():
        text, found = re.subn(rf"^\.param {name}=.*$", f".param {name}={value}", text, flags=re.MULTILINE)
        if not found:
            raise ValueError(f"{deck}.cir has no parameter {name}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(DECKS, Path(scratch) / "sim"))
        (folder / "deck.cir").write_text(text, encoding="utf-8")
        for name, content in (includes or {}).items():
            (folder / name).write_text(content, encoding="utf-8")
        # Its OpenMP threads spin, which makes it many times slower on a busy machine.
        (folder / ".spiceinit").write_text("set num_threads=1\n", encoding="utf-8")
        run = subprocess.run(["ngspice", "-b", "deck.cir"], cwd=folder, capture_output=True, text=True)
        # ngspice exits 0 after an aborted analysis, and writes the part that it got through.
        if "aborted" in run.stderr or not (folder / "result.txt").exists():
            raise RuntimeError(f"ngspice failed on {deck}.cir:\n{run.stderr}")
        columns = np.loadtxt(folder / "result.txt", unpack=True)
    return [columns[0], *columns[1::2]]
