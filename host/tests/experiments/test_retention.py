"""Retention recovers the virtual die's voltage, bad bits and leakage, and blames no hold for a bad bench."""

import json
from pathlib import Path

import pytest

from saberkit import BenchError, ChipError, Plan, Watcher, resume, run_plan
from saberkit.virtual import VirtualBench
from saberkit_analysis import digest, load_run


def measure(lab, out, watcher=None, **keys):
    with lab.open() as bench:
        run_plan(bench, Plan.of(steps=[{"test": "retention", **keys}]), out, watcher=watcher)
    return load_run(out).tables["retention"]


@pytest.mark.parametrize("hold_s", [1, 600])
def test_the_command_recovers_the_truth(cli, hold_s):
    command = f"retention --bench sim:model --vdd 0.1,0.28:0.4:0.02 --hold {hold_s} --out run --json"
    finished = cli(*command.split())
    assert finished.status == 0, finished.err
    die, summary = VirtualBench("sim:model").truth(), json.loads(finished.out)
    (found,) = summary["retention"]
    assert found["lost_at_v"] - 0.003 < die.retention_v(hold_s) < found["vdd_v"] + 0.003
    assert found["vdd_v"] == pytest.approx(found["lost_at_v"] + 0.02)
    for row in summary["retention_points"]:
        low, high = (die.bad_bits(row["vdd_v"] + off_v, hold_s) for off_v in (0.005, -0.005))
        assert low <= row["bad_bits"] <= high
        assert row["current_a"] == pytest.approx(die.leakage_a(row["vdd_v"]), abs=row["current_u95_a"])


def test_a_sweep_that_misses_the_edge_gives_a_bound_or_nothing(virtual, cli, tmp_path):
    measure(virtual(), tmp_path / "high", vdd_v=0.5)
    measure(virtual(), tmp_path / "low", vdd_v=0.2)
    assert "at most 0.5 V" in digest(tmp_path / "high").findings[0]
    assert json.loads(cli("report", "low", "--json").out)["retention"][0]["vdd_v"] is None
    assert Path("low/figures/retention.pdf").exists()


def test_a_stuck_bit_is_not_taken_for_a_lost_one(virtual, tmp_path):
    with pytest.raises(ChipError, match="1 bad memory bits at its nominal"):
        measure(virtual(faults=["memory-bit-stuck"]), tmp_path, vdd_v=0.5)
    assert digest(tmp_path).summary["retention"] == []


class AtFirstRow(Watcher):
    def __init__(self, action):
        self.actions = [action]

    def recorded(self, row):
        if self.actions:
            self.actions.pop()()


def test_a_wire_that_comes_off_is_not_taken_for_lost_bits_and_the_run_resumes(virtual, tmp_path):
    lab = virtual()
    with pytest.raises(BenchError, match="wire has come off"):
        watcher = AtFirstRow(lambda: lab.faults.arm_text("pin-stuck:pin=dout,level=0"))
        measure(lab, tmp_path, watcher, vdd_v="0.45,0.5")
    with virtual().open() as bench:
        resume(bench, tmp_path)
    assert list(load_run(tmp_path).tables["retention"].outcome) == ["pass", *["bench_error"] * 3, "pass"]


def test_a_voltage_past_the_limits_is_refused(cli):
    finished = cli("retention", "--bench", "sim:model", "--vdd", "0.01,0.3", "--dry-run")
    assert (finished.status, "not at 0.01 V" in finished.err) == (2, True)
