"""Endurance, and an Fmax that is asked to hold an error rate."""

import json
import math
from pathlib import Path

import pytest
from interrupting import StopAfter

from saberkit import InputError, Plan, resume, run_plan
from saberkit.experiments.error_rate import descent, passes_needed, step_down
from saberkit.experiments.search import drive
from saberkit.virtual import SiliconProfile
from saberkit_analysis import digest, load_run

ENDURANCE = {"test": "endurance", "ops": "keygen", "freq_hz": "100M"}


def measure(lab, out, *steps, watcher=None):
    with lab.open() as bench:
        run_plan(bench, Plan.of(steps=steps), out, watcher=watcher)
    return digest(out)


@pytest.fixture
def marginal(virtual):
    """Its error rate rises over a tenth of its Fmax, so that the supply's own error hardly moves it."""
    usual = SiliconProfile.load("imran-2022")
    speed = usual.speed.model_copy(update={"intermittent_share": 0.1, "hang_share": 0.2})
    return lambda: virtual(silicon=usual.model_copy(update={"speed": speed}))


def test_endurance_recovers_the_dies_error_rate(marginal, tmp_path):
    lab = marginal()
    freq_hz = round(lab.truth().fmax_hz("keygen", 1.2, error_rate=0.25))
    (point,) = measure(lab, tmp_path, ENDURANCE | {"freq_hz": freq_hz, "attempts": 205}).summary["endurance"]
    low, high = point["rate_ci95"]
    assert (point["chip"], point["op"], point["attempts"], point["vectors"]) == ("1", "keygen", 205, 100)
    assert 0.1 < low < 0.25 < high < 0.4


def test_the_command_gives_a_figure_and_a_table(cli):
    command = "endurance --bench sim:model --op keygen --vdd 0.8 --freq 100M,400M --attempts 12 --out run"
    finished = cli(*command.split(), "--json")
    assert finished.status == 0, finished.err
    assert [point["errors"] for point in json.loads(finished.out)["endurance"]] == [0, 12]
    assert "400 MHz: 12 of 12 failed" in finished.err
    assert cli("report", "run").status == 0
    assert Path("run/figures/endurance.pdf").exists()
    assert "(simulated)" in Path("run/tables/endurance.md").read_text()


def test_a_bench_error_counts_neither_way_and_a_resumed_run_makes_up_the_count(virtual, tmp_path):
    lab = virtual(faults=["mcu-reboot:after=150,times=1"])
    with pytest.raises(KeyboardInterrupt):
        measure(lab, tmp_path, ENDURANCE | {"attempts": 40}, watcher=StopAfter(35))
    with virtual().open() as bench:
        resume(bench, tmp_path)
    (point,) = digest(tmp_path).summary["endurance"]
    assert (point["attempts"], point["errors"], point["bench_errors"], point["vectors"]) == (40, 0, 1, 40)


def test_the_clocks_of_a_descent_share_a_risk_of_five_percent():
    assert passes_needed(0.01) == 368
    assert 0.04 < sum(0.99 ** passes_needed(0.01, candidate) for candidate in range(1, 1000)) <= 0.05


def test_a_descent_lengthens_its_stride_but_skips_no_stop():
    assert list(descent(100, [50, 90, 98, 100, 105], 1)) == [100, 99, 98, 96, 92, 90, 82, 66, 50]
    assert list(descent(30, [10, 20, 30], math.inf)) == [30, 20, 10]


def test_stepping_down_leaves_a_clock_at_its_first_failure():
    tried = []
    assert drive(step_down([3, 2, 1], 0.1), lambda hz: tried.append(hz) or hz < 3 or len(tried) < 5) == 2
    assert tried == [3] * 5 + [2] * passes_needed(0.1, 2)
    assert drive(step_down([3, 2, 1], 0.1), lambda hz: False) is None


@pytest.mark.parametrize(
    ("key", "step"),
    [
        ("fmax", {"test": "shmoo", "freq_hz": "600M:900M:5M"}),
        ("fmax", {"test": "shmoo", "freq_hz": "100M:900M:100M", "refine_hz": "100k"}),
        ("power_fmax", {"test": "power", "freq_hz": "fmax"}),
    ],
)
def test_an_fmax_is_lowered_until_it_holds_the_rate_even_across_a_resume(marginal, tmp_path, key, step):
    with pytest.raises(KeyboardInterrupt):
        measure(
            marginal(), tmp_path, step | {"ops": "keygen", "max_error_rate": "3 %"}, watcher=StopAfter(90)
        )
    if key == "fmax":
        assert any("not yet shown to hold" in caution for caution in digest(tmp_path).cautions)
    with (lab := marginal()).open() as bench:
        resume(bench, tmp_path)
    found = digest(tmp_path)
    (edge,) = found.summary[key]
    assert edge["error_rate_high95"] <= 0.03
    assert not any("not yet shown to hold" in caution for caution in found.cautions)
    assert (
        0.97 * lab.truth().fmax_hz("keygen", 1.2)
        < edge["fmax_hz"]
        <= lab.truth().fmax_hz("keygen", 1.2, 0.03)
    )
    attempts = load_run(tmp_path).tables["shmoo" if key == "fmax" else "fmax_search"]
    assert attempts.vector[attempts.freq_hz == edge["fmax_hz"]].nunique() == 100


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"attempts": 0}, "attempts"),
        ({"attempts": 10**9}, "attempts"),
        ({"test": "shmoo", "max_error_rate": 1}, "max_error_rate"),
        ({"test": "shmoo", "max_error_rate": "0%"}, "max_error_rate"),
        ({"test": "power", "max_error_rate": "1%"}, "max_error_rate has a meaning only with"),
    ],
)
def test_a_mistake_is_named(keys, cause):
    with pytest.raises(InputError, match=cause):
        Plan.of(steps=[ENDURANCE | keys])
