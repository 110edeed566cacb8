"""Power at each voltage's own Fmax, the minimum-energy point, and the idle chip."""

import json
from pathlib import Path

import pytest
from interrupting import StopAfter

from saberkit import InputError, Plan, SaberkitError, resume, run_plan
from saberkit.experiments import specimen
from saberkit.virtual import SiliconProfile, VirtualBench
from saberkit_analysis import digest, load_run

AT_FMAX = {"test": "power", "ops": "keygen", "freq_hz": "fmax"}


def measure(lab, out, *steps, watcher=None):
    with lab.open() as bench:
        run_plan(bench, Plan.of(steps=steps), out, watcher=watcher)
    return load_run(out)


def test_each_voltage_is_measured_just_under_its_own_fmax(cli):
    command = "power --bench sim:model --vdd 0.7,0.9,1.2 --freq FMAX --margin 10% --op idle,encaps --out run"
    finished = cli(*command.split(), "--json")
    assert finished.status == 0, finished.err
    die, power = VirtualBench("sim:model").truth(), json.loads(finished.out)["power"]
    assert [row["op"] for row in power] == ["encaps", "idle"] * 3
    for row in power:
        assert row["freq_hz"] == pytest.approx(0.9 * die.fmax_hz("encaps", row["vdd_v"]), rel=0.03)
        true_w = die.power_w(row["op"], row["vdd_v"], row["freq_hz"])
        assert row["power_w"] == pytest.approx(true_w, abs=1.5 * row["power_u95_w"])
        if row["op"] == "idle":
            assert row["energy_j"] is row["added_energy_j"] is None
        else:
            added_j = (true_w - die.power_w("idle", row["vdd_v"], row["freq_hz"])) * row["latency_s"]
            assert row["added_energy_j"] == pytest.approx(added_j, abs=row["added_energy_u95_j"])
    assert cli("report", "run").status == 0
    drawn = {path.stem for path in Path("run").rglob("*.pdf")}
    assert drawn >= {"energy", "energy-frequency", "current", "static-share"}


def test_the_minimum_energy_point_of_a_leaky_die_is_found_and_bracketed(virtual, tmp_path):
    usual = SiliconProfile.load("imran-2022")
    lab = virtual(
        silicon=usual.model_copy(update={"leakage": usual.leakage.model_copy(update={"mean_a": 0.03})})
    )
    run = measure(lab, tmp_path, AT_FMAX | {"vdd_v": "0.7:1.0:0.05"})
    die = lab.truth()

    def energy_per_cycle(vdd_v):
        freq_hz = 0.95 * die.fmax_hz("keygen", vdd_v)
        return die.power_w("keygen", vdd_v, freq_hz) / freq_hz

    (least,) = run.minimum_energy().itertuples()
    assert least.bracketed
    assert least.vdd_low_v <= min(run.power.vdd_v, key=energy_per_cycle) <= least.vdd_high_v


def test_a_voltage_with_no_fmax_says_why(virtual, tmp_path):
    run = measure(virtual(), tmp_path, AT_FMAX | {"ops": "decaps", "vdd_v": "0.5,1.4"})
    fast, dead = run.power.itertuples()
    assert (fast.freq_hz, fast.detail) == (855e6, "Fmax is beyond the bench's highest clock")
    assert (dead.outcome, dead.detail) == ("hang", "no clock passes, down to 1 MHz")
    assert run.power.fmax_hz.isna().all()


def test_an_earlier_shmoo_is_refined_and_left_as_it_is(virtual, tmp_path):
    lab, shmoo = virtual(), {"test": "shmoo", "ops": "keygen", "freq_hz": "100M:900M:100M"}
    run = measure(lab, tmp_path, shmoo, AT_FMAX)
    assert list(run.fmax().fmax_hz) == [700e6]
    assert run.tables["fmax_search"].freq_hz.between(700e6, 800e6).all()
    assert run.power.fmax_hz[0] == pytest.approx(lab.truth().fmax_hz("keygen", 1.2), rel=0.025)


def test_it_resumes_in_the_middle_of_a_search(virtual, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        measure(
            virtual(), tmp_path, AT_FMAX | {"vdd_v": "1,1.2", "freq_hz": "fmax,20M"}, watcher=StopAfter(40)
        )
    before = (tmp_path / "fmax_search.csv").read_text()
    with virtual().open() as bench:
        resume(bench, tmp_path)
    assert (tmp_path / "fmax_search.csv").read_text().startswith(before)
    assert list(load_run(tmp_path).power.fmax_hz.notna()) == [False, False, True, True]
    assert digest(tmp_path).summary["minimum_energy"][0]["freq_hz"] > 20e6


def test_an_idle_chip_whose_clock_is_lost_gives_no_figure(virtual, tmp_path, monkeypatch):
    lab, read_idle = virtual(), specimen.read_idle

    def read_without_clock(bench, freq_hz):
        lab.faults.arm_text("no-clock")
        return read_idle(bench, freq_hz)

    monkeypatch.setattr(specimen, "read_idle", read_without_clock)
    with pytest.raises(SaberkitError):
        measure(lab, tmp_path, {"test": "power", "ops": "idle", "freq_hz": "100M"})
    assert load_run(tmp_path).power_points().empty


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"ops": "idle"}, "an idle chip has no Fmax"),
        ({"margin": 5}, "margin: .* less than or equal to 0.5"),
        ({"margin": "five"}, "margin"),
        ({"freq_hz": "100M", "margin": "5%"}, "only with the frequency"),
    ],
)
def test_a_mistake_is_named(keys, cause):
    with pytest.raises(InputError, match=cause):
        Plan.of(steps=[AT_FMAX | keys])
