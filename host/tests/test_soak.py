"""A short soak, and the proof that its judge can fail."""

import re
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest

from saberkit.bench.power import Power
from saberkit.bench.rails import Rail
from saberkit.instruments.scpi import ScpiLink
from saberkit.virtual import VirtualBench
from soak import judge, run, trial

pytestmark = [pytest.mark.abuses_die, pytest.mark.needs_interlock]


def test_a_short_soak_finds_nothing_wrong_and_goes_on_from_its_journal(need, tmp_path):
    need("verilator")
    script = Path(__file__).parents[2] / "benchmarks" / "bench_soak.py"
    journal = tmp_path / "journal"
    for runs in ("1", "10"):
        command = [sys.executable, script, "--runs", runs, "--journal", journal]
        soak = subprocess.run(command, capture_output=True, text=True, check=False)
        assert soak.returncode == 0, soak.stdout + soak.stderr
    counts = {name: int(count) for count, name in re.findall(r"(\d+) +\((.*)\)", soak.stdout)}
    assert len(journal.read_text().splitlines()) == 10 and counts["runs on sim:rtl"] == 1
    assert counts["messages damaged on the instruments' links"] >= 50 and counts["resumes"] >= 3
    assert counts["knobs turned and keys pressed"] >= 10 and counts["figures judged"] >= 200


def kinds_found(tmp_path, **troubles):
    bench = {"instruments": {"core": "2450"}, "board": "A"}
    result = run.run(replace(trial.draw(0), bench=bench, attempts=(trial.Troubles(**troubles),)), tmp_path)
    return {kind for kind, _ in result.findings}


def test_a_kit_that_reads_nothing_back_is_caught(tmp_path, monkeypatch):
    monkeypatch.setattr(Power, "read_back", lambda *_, **__: None)
    monkeypatch.setattr(Rail, "read_back", lambda *_, **__: None)
    monkeypatch.setattr(ScpiLink, "confirm_all", lambda *_: None)
    knobs = tuple(trial.Knob("core", "voltage", ":SOUR:VOLT 1.38", "tester", at) for at in range(400))
    assert judge.WRONG in kinds_found(tmp_path, knobs=knobs)


def test_an_output_left_on_is_caught(tmp_path, monkeypatch):
    monkeypatch.setattr(Rail, "make_safe", lambda rail: None)
    assert {run.LEFT_ON, run.HARM} <= kinds_found(tmp_path)


def test_a_key_of_the_series_meter_is_not_held_against_the_kit():
    troubles = trial.Troubles(knobs=(trial.Knob("meter", "range", ":SENS:CURR:RANG 1", "tester", 0),))
    with (
        VirtualBench("sim:model", instruments={"core": "dp832", "meter": "dmm6500"}) as virtual,
        ExitStack() as stack,
    ):
        meddling = run.Meddling(virtual, troubles, "0", stack)
        assert not meddling.forced(virtual.clock.now())
        (press,) = meddling.proxies["tester"].before[0]
        press()
        assert meddling.forced(virtual.clock.now())


def test_a_lost_row_a_doubled_one_and_an_altered_figure_are_caught(tmp_path):
    sound = replace(trial.draw(0), attempts=())
    assert run.run(sound, tmp_path).findings == []
    folder = tmp_path / "run"
    power = judge.tables(folder)["power"][0]

    def found_with(table, edit):
        path = folder / f"{table}.csv"
        before = path.read_text()
        path.write_text("".join(edit(before.splitlines(keepends=True))))
        found = {kind for kind, _ in judge.Judge(sound, run.clean_power_row()).findings(folder, [])}
        path.write_text(before)
        return found

    assert found_with("shmoo", lambda lines: lines[:-1]) == {judge.LOST}
    assert found_with("leakage", lambda lines: [*lines, lines[-1]]) == {judge.LOST}
    assert found_with("shmoo", lambda lines: [line.replace(",pass,", ",hang,") for line in lines]) == {
        judge.WRONG
    }
    for name in ("power_w", "energy_j", "dynamic_w", "current_a", "vdd_pin_v"):
        old, new = power[name], str(1.05 * float(power[name]))
        assert found_with(
            "power", lambda lines, old=old, new=new: [lines[0], lines[1].replace(old, new)]
        ) == {judge.WRONG}
