"""Lots with dead dies, the choice of a best one, and plans over temperature."""

import io
import json
from pathlib import Path

import pytest
from interrupting import StopAfter

from saberkit import BenchError, ChipError, Plan, resume, run_plan
from saberkit.experiments import metering
from saberkit.virtual import SiliconProfile
from saberkit_analysis import load_run
from saberkit_base import read_record

LEAKAGE = {"test": "leakage"}
SHMOO = {"test": "shmoo", "ops": "keygen", "freq_hz": "500M:900M:10M"}
POWER = {"test": "power", "ops": "keygen", "freq_hz": "100M"}


def silicon(**changes):
    return SiliconProfile.load("imran-2022").model_copy(update=changes)


def test_dead_dies_count_against_the_yield_and_skipping_them_keeps_the_reason(cli):
    Path("lot.toml").write_text(silicon(dead_dies=("2", "5")).to_toml())
    Path("plan.toml").write_text(
        'chips = 5\n[[steps]]\ntest = "shmoo"\nops = "keygen"\nfreq_hz = "100M"\nrepeats = 1'
    )
    assert (
        cli("run", "plan.toml", "--bench", "sim:model", "--silicon", "lot.toml", "--out", "run").status == 1
    )
    assert cli("resume", "run", "--skip", 2, "--skip", 5).status == 0
    reasons = read_record("run").skipped
    assert list(reasons) == ["2", "5"]
    assert all("does not read back" in reason for reason in reasons.values())
    (found,) = json.loads(cli("report", "run", "--yield-at", "1.2V@100M", "--json").out)["yield"]
    assert (found["passed"], found["failed"]) == (3, 2)


def lose_on_return(lab, chip):
    """The die works the first time that it goes into the socket, and never again."""
    swap, seen = lab.attendant.swap_chip, []
    lab.attendant.swap_chip = lambda name: (
        swap(None if name == chip and name in seen else name) or seen.append(name)
    )


def test_the_next_best_takes_the_place_of_a_dead_best_die(virtual, tmp_path):
    lab = virtual()
    first, second, *_ = sorted("1234", key=lambda chip: lab.truth(chip).leakage_a(1.2))
    lose_on_return(lab, first)
    with lab.open() as bench, pytest.raises(ChipError, match=f"chip {first} does not"):
        run_plan(bench, Plan.of(chips=4, steps=[LEAKAGE, POWER | {"best": True}]), tmp_path)
    with lab.open() as bench:
        resume(bench, tmp_path, skip=[first])
    record = read_record(tmp_path)
    assert list(load_run(tmp_path).power.chip) == [second]
    assert record.notes == (f"Chip {first} was given up, so chip {second}, the next best, took its place.",)


@pytest.mark.parametrize("mended", [True, False])
def test_the_best_is_not_chosen_while_a_die_lacks_its_figure(virtual, tmp_path, monkeypatch, mended):
    lab, read = virtual(), metering.read

    def unsettled_on_the_best_die(bench, rail):
        if lab.chip == "1":
            raise metering.Unmeasurable("did not settle")
        return read(bench, rail)

    monkeypatch.setattr(metering, "read", unsettled_on_the_best_die)
    with lab.open() as bench, pytest.raises(BenchError, match="the best is not known"):
        run_plan(bench, Plan.of(chips=2, steps=[LEAKAGE, POWER | {"best": True}]), tmp_path)
    if mended:
        monkeypatch.setattr(metering, "read", read)
    with lab.open() as bench:
        resume(bench, tmp_path, skip=[] if mended else ["1"])
    assert list(load_run(tmp_path).power.chip) == ["1" if mended else "2"]


def test_with_no_die_left_the_run_is_not_complete(virtual, tmp_path):
    lab = virtual(silicon=silicon(dead_dies=("1", "2")))
    with lab.open() as bench, pytest.raises(ChipError, match="no best chip"):
        run_plan(bench, Plan.of(chips=2, steps=[LEAKAGE, POWER | {"best": True}]), tmp_path)
    assert read_record(tmp_path).status == "failed"


def test_a_die_that_works_once_reseated_no_longer_counts_as_given_up(virtual, tmp_path):
    with virtual(silicon=silicon(dead_dies=("2",))).open() as bench, pytest.raises(ChipError):
        run_plan(bench, Plan.of(chips=2, steps=[LEAKAGE]), tmp_path)
    with virtual().open() as bench:
        resume(bench, tmp_path)
    assert read_record(tmp_path).skipped == {}


def test_the_fastest_die_is_chosen_by_an_earlier_shmoo(virtual, tmp_path):
    lab, chips = virtual(), ["2", "3", "4", "5"]
    with lab.open() as bench:
        run_plan(bench, Plan.of(chips=chips, steps=[SHMOO, POWER | {"best": "Fastest"}]), tmp_path)
    speeds = {chip: lab.truth(chip).fmax_hz("keygen", 1.2) for chip in chips}
    (chosen,) = load_run(tmp_path).power.chip
    assert speeds[chosen] > max(speeds.values()) - 10e6 > min(speeds.values())


def test_resuming_with_yes_asks_for_no_chip_but_the_next(virtual, cli, tmp_path, monkeypatch):
    lab = virtual()
    with lab.open() as bench, pytest.raises(KeyboardInterrupt):
        plan = Plan.of(chips=2, steps=[SHMOO | {"freq_hz": "100M"}])
        run_plan(bench, plan, tmp_path / "run", watcher=StopAfter(1))
    monkeypatch.setattr("saberkit.bench.bench.WallClock", lambda: lab.clock)
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    Path("lab.toml").write_text(lab.config.to_toml())
    finished = cli("resume", "run", "--yes", "--bench", "lab.toml")
    assert ("Put chip 1" in finished.err, "Put chip 2" in finished.err) == (False, True)
    assert list(load_run("run").shmoo.chip) == ["1"] * 3


def test_every_step_is_run_at_each_temperature_and_resumes(virtual, tmp_path):
    lab, plan = virtual(), Plan.of(chips=2, temperatures_c=[25, 65], steps=[LEAKAGE])
    with lab.open() as bench, pytest.raises(KeyboardInterrupt):
        run_plan(bench, plan, tmp_path, watcher=StopAfter(1))
    with lab.open() as bench:
        resume(bench, tmp_path)
    rows = list(load_run(tmp_path).leakage.itertuples())
    assert [(row.chip, row.temperature_c) for row in rows] == [("1", 25), ("1", 65), ("2", 25), ("2", 65)]
    for row in rows:
        assert row.measured_temperature_c == pytest.approx(row.temperature_c, abs=2)
        true_a = lab.truth(row.chip, temperature_c=row.temperature_c).leakage_a(1.2)
        assert row.current_a == pytest.approx(true_a, rel=0.03)
