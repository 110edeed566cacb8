"""A measurement in a lab's own file gets all that a built-in one does. Only a plan runs that file."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from interrupting import StopAfter

from saberkit import Plan, run_plan

EXAMPLE = Path(__file__).parents[3] / "measurements" / "own-measurement"
RUN = ("run", "lab/plan.toml", "--bench", "sim:model", "--out", "run")


@pytest.fixture
def lab(cli, tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "lab")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_example_is_measured_and_reported(cli, lab):
    assert len((lab / "io_sweep.py").read_text().splitlines()) <= 60
    finished = cli(*RUN)
    assert finished.status == 0, finished.err
    assert finished.err.startswith(f"This plan runs the Python code in {lab / 'io_sweep.py'}")
    assert "[100 %" in finished.err
    rows = pd.read_csv("run/io_sweep.csv").set_index(["freq_hz", "io_v"])
    assert (len(rows), set(rows.outcome), set(rows.simulated)) == (10, {"pass"}, {True})
    assert rows.io_power_w[100e6].sort_index().is_monotonic_increasing
    assert rows.io_power_w[100e6, 2.6] > 1.1 * rows.io_power_w[50e6, 2.6]

    for file in (lab / "io_sweep.py", *Path("run/code").iterdir()):
        file.write_text("open('it ran', 'w')")
    assert cli("report", "run").status == 0
    cli("export", "run", "--format", "stdf", "--out", "run.stdf")
    assert not Path("it ran").exists()
    assert list(Path("run").rglob("io_sweep*.pdf"))
    assert "The I/O rail" in Path("run/report.html").read_text()


def test_a_point_past_the_limits_is_refused_before_power_on(cli, lab):
    edit(lab / "plan.toml", "2.6:", "3.0:")
    finished = cli(*RUN)
    assert (finished.status, "3 V is outside" in finished.err, Path("run").exists()) == (2, True, False)


def test_a_later_step_has_the_usual_io_voltage_again(virtual, lab, tmp_path):
    power = {"test": "power", "ops": "keygen", "freq_hz": "100M"}
    own = power | {"test": str(lab / "io_sweep.py"), "io_v": 1.8}
    with virtual().open() as bench:
        run_plan(bench, Plan.of(steps=[power, own, power]), tmp_path / "run")
    before, after = pd.read_csv(tmp_path / "run" / "power.csv").io_power_w
    assert after == pytest.approx(before, rel=0.05)


@pytest.fixture
def stopped(virtual, lab):
    edit(lab / "plan.toml", "1.8:2.6:0.2", "2.5")
    bench = virtual()
    with bench.open() as opened, pytest.raises(KeyboardInterrupt):
        plan = Plan.load(lab / "plan.toml")
        run_plan(opened, plan, "run", watcher=StopAfter(1), metadata={"virtual": bench.description})


@pytest.mark.parametrize("file_is_gone", [False, True])
def test_it_resumes(cli, lab, stopped, file_is_gone):
    if file_is_gone:
        shutil.rmtree(lab)
    finished = cli("resume", "run")
    assert (finished.status, "runs the Python code in" in finished.err) == (0, True)
    assert list(pd.read_csv("run/io_sweep.csv").freq_hz) == [50e6, 100e6]
    assert json.loads(Path("run/run.json").read_text())["tables"]["io_sweep"]["rows"] == 2


def test_rows_of_two_versions_of_the_code_are_not_mixed(cli, lab, stopped):
    edit(lab / "io_sweep.py", "io.power_w.value", "1000 * io.power_w.value")
    finished = cli("resume", "run")
    assert (finished.status, "not the code that the run began with" in finished.err) == (2, True)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("import product", "import prodcut", "io_sweep.py, line 5: ImportError"),
        ("class IoRow(Row):", "class IoRow(Row)", "is not valid Python"),
        ("def measure(", "def mesure(", "IoSweep lacks measure"),
        ("@dataclass(frozen=True, kw_only=True)\n", "", "needs the decorator"),
        ('table = "io_sweep"', 'table = "../up"', "needs a `table`"),
        ('table = "io_sweep"', 'table = "power"', "power is taken"),
        ('x="io_v"', 'x="io"', "not one of its columns"),
        ("    row = IoRow\n", "", "needs a `name`, and a `row`"),
        ("session.specimen", "session.die", "io_sweep.py, line 40: AttributeError"),
        ("return replace(point, io_power_w", "replace(point, io_power_w", "must return the point"),
    ],
)
def test_a_mistake_in_the_file_is_named(cli, lab, old, new, cause):
    edit(lab / "io_sweep.py", old, new)
    finished = cli(*RUN)
    assert (finished.status, cause in finished.err) == (2, True), finished.err
