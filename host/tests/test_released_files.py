"""Runs, plans and bench files that commit a2b0089 wrote still open whole, report and resume."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from saberkit import BenchConfig, Plan
from saberkit_analysis import load_run
from saberkit_base import Basis, read_record

RELEASED = Path(__file__).with_name("released")


def table(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream))


def contains(now, was):
    """Whether every key and figure that `was` has is in `now`."""
    if isinstance(was, dict):
        return all(key in now and contains(now[key], value) for key, value in was.items())
    if isinstance(was, list):
        return len(now) == len(was) and all(map(contains, now, was))
    return now == (pytest.approx(was) if isinstance(was, float) else was)


def test_the_record_of_a_released_run_is_filled_in():
    record = read_record(RELEASED / "complete")
    assert (record.basis, record.chip.nominal_v, record.chip.core) == (Basis.SIMULATED, 1.2, "schoolbook")
    assert list(record.chip.operations) == ["keygen", "encaps", "decaps"]


def test_a_complete_run_reports_the_figures_that_it_did(cli, tmp_path):
    shutil.copytree(RELEASED / "complete", tmp_path / "complete")
    finished = cli("report", "complete", "--json")
    now, was = json.loads(finished.out), json.loads((RELEASED / "complete-summary.json").read_text())
    assert set(was) <= set(now)
    assert [
        key for key in ("fmax", "leakage", "leakage_dies", "power") if not contains(now[key], was[key])
    ] == []


def test_a_killed_run_resumes_and_keeps_every_cell(cli, tmp_path):
    run = shutil.copytree(RELEASED / "killed", tmp_path / "killed")
    finished = cli("resume", run)
    assert finished.status == 0, finished.err
    for name in ("shmoo.csv", "leakage.csv"):
        before = table(RELEASED / "killed" / name)
        assert contains(table(run / name)[: len(before)], before)
    resumed, whole = load_run(run), load_run(RELEASED / "complete")
    assert list(resumed.leakage.chip) == ["007", "B"]
    assert list(resumed.fmax().fmax_hz) == pytest.approx(list(whole.fmax().fmax_hz), abs=50e6)  # one cell
    assert list(resumed.power.power_w) == pytest.approx(list(whole.power.power_w), rel=0.01)


def test_a_finished_search_is_not_searched_again_in_todays_way(cli, tmp_path):
    run = shutil.copytree(RELEASED / "complete", tmp_path / "complete")
    assert cli("resume", run).status == 0
    assert len(table(run / "shmoo.csv")) == len(table(RELEASED / "complete" / "shmoo.csv"))


def test_a_plan_and_a_bench_file_mean_what_they_did():
    recorded = read_record(RELEASED / "complete").plan
    chosen = {"temperature_c": None, "steps": [step | {"chips": None} for step in recorded["steps"]]}
    assert contains(Plan.load(RELEASED / "plan.toml").record(), recorded | chosen)
    assert BenchConfig.load(RELEASED / "bench.toml").meter is not None
