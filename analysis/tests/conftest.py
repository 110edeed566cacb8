"""Two reports that are written once, for the tests of their files and of their page."""

from dataclasses import replace

import pytest
from synthetic_runs import FREQUENCIES, HOSTILE, demo_run, line, shmoo_step, write_estimate, write_run

from saberkit_analysis import write_report
from saberkit_base.rows import LeakageRow

STEP = shmoo_step("edge", [1.1, 1.2], FREQUENCIES[:8], refine_hz=1e6)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return write_report(demo_run(folder / "run"), estimates=[write_estimate(folder / "estimate.json")])


@pytest.fixture(scope="session")
def overlay(tmp_path_factory):
    """A real run whose chip has a hostile name and every kind of cell, under a simulated one at 85 °C."""
    folder = tmp_path_factory.mktemp("overlay")
    rows = line("P . P PF F F . B", HOSTILE) + line("P P F F", "B")
    rows[3] = replace(rows[3], wrong_bits=17, vector=42, detail=HOSTILE)
    rows += [replace(rows[0], freq_hz=33e6), LeakageRow(chip=HOSTILE, vdd_v=1.2, current_a=2e-4)]
    cold = write_run(folder / "cold", rows, [STEP], simulated=False, status="failed", error=HOSTILE)
    hot = write_run(folder / "hot", line("P F F", "B"), [STEP], temperature_c=85)
    return write_report([cold, hot], folder / "both", yield_at=[(1.2, 30e6)])
