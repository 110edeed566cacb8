import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from saberkit.virtual import Profile, VirtualBench
from saberkit_analysis import load_run


@pytest.mark.parametrize(("level", "seed"), [("sim:rtl", None), ("sim:model", 11)])
def test_the_demo_recovers_the_profiles_true_values(cli, need, level, seed):
    if level == "sim:rtl":
        need("verilator")
    silicon = "imran-2022"
    if seed is not None:
        silicon = "random.toml"
        Path(silicon).write_text(Profile.random(seed).to_toml())
    finished = cli("demo", "--bench", level, "--silicon", silicon, "--json")
    assert finished.status == 0, finished.err
    summary, truth = json.loads(finished.out), VirtualBench("sim:model", silicon=silicon).truth

    leakage = {row["chip"]: row["current_a"] for row in summary["leakage_dies"]}
    assert leakage == pytest.approx({str(n): truth(str(n)).leakage_a(1.2) for n in range(1, 26)}, rel=0.01)
    assert len(summary["fmax"]) == 3 * 17
    for row in summary["fmax"]:
        assert row["chip"] == min(leakage, key=leakage.get)
        true_hz = min(truth(row["chip"]).fmax_hz(row["op"], row["vdd_v"]), 900e6)
        assert (row["fmax_hz"] or 0) // 10e6 == pytest.approx(true_hz // 10e6, abs=1)
    assert len(summary["power"]) == 3 * 5 + 2 if seed is None else summary["power"]
    for row in summary["power"]:
        true_w = truth(row["chip"]).power_w(row["op"], row["vdd_v"], row["freq_hz"])
        assert row["power_w"] == pytest.approx(true_w, rel=0.02)
        if row["fmax_hz"]:
            assert row["fmax_hz"] == pytest.approx(
                truth(row["chip"]).fmax_hz(row["op"], row["vdd_v"]), rel=0.04
            )
    (kept,) = summary["retention"]
    assert kept["vdd_v"] == pytest.approx(truth(kept["chip"]).retention_v(1), abs=0.03)
    heated = load_run("runs/demo/temperature").leakage
    true_a = [truth("1", temperature_c=celsius).leakage_a(1.2) for celsius in (25, 55, 85)]
    assert list(heated.current_a) == pytest.approx(true_a, rel=0.03)
    assert "simulated" in Path("runs/demo/report.html").read_text().lower()
    assert json.loads(Path("runs/demo/run.json").read_text())["tester"]["level"] == level


def test_the_wheel_works_away_from_the_checkout(need, tmp_path):
    need("verilator")
    root = Path(__file__).parents[3]
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=root, check=True
    )
    (wheel,) = tmp_path.glob("saberkit-*-py3-none-any.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        command = [sys.executable, *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    assert str(tmp_path) in python("-c", "from saberkit.toolchain import source_root; print(source_root())")
    python(
        "-m",
        "saberkit",
        "power",
        "--bench",
        "sim:rtl",
        "--vdd",
        "1.2",
        "--freq",
        "160M",
        "--op",
        "multiply",
        "--out",
        "run",
    )
    assert json.loads(python("-m", "saberkit", "report", "run", "--json"))["power"][0]["power_w"] > 0
