"""A run folder, as a user would send it, replayed from its two logs."""

import csv
from pathlib import Path

import pytest

from saberkit import BenchError, InputError, Plan, replay_run, run_plan
from saberkit.experiments import metering
from saberkit.instruments import ReplayDiverged

PLAN = """
chips = ["3", "1"]
steps = [
    { test = "leakage", vdd_v = 1.2 },
    { test = "shmoo", best = true, ops = "keygen", vdd_v = 1.2, freq_hz = "300M,800M", search = "full" },
    { test = "power", best = true, ops = "keygen", vdd_v = 1.2, freq_hz = "300M" },
]
"""
SIM = ("--bench", "sim:model")
POWER = ("power", *SIM, "--op", "keygen", "--vdd", "1.2", "--freq", "300M")


def figures(folder):
    """Every cell but those that go by the clock."""
    return {
        path.name: [
            {name: cell for name, cell in row.items() if name not in ("time_s", "measured_temperature_c")}
            for row in csv.DictReader(path.read_text().splitlines())
        ]
        for path in Path(folder).glob("*.csv")
    }


@pytest.mark.needs_interlock
def test_a_run_of_the_command_line_replays_with_its_mishaps_and_its_resume(cli):
    Path("plan.toml").write_text(PLAN)
    faults = ("garbled-reply:every=300", "mcu-reboot:after=60,times=1", "pin-stuck:pin=done,after=330")
    assert (
        cli("run", "plan.toml", *SIM, *(f"--fault={fault}" for fault in faults), "--out", "sent").status != 0
    )
    assert cli("resume", "sent").status == 0
    log = Path("sent/scpi.log")
    assert " ! " in log.read_text() and "NOT_GREETED" in Path("sent/tester.log").read_text()
    log.write_bytes(
        b"\xef\xbb\xbf" + log.read_bytes().replace(b"\n", b"\r\n")
    )  # as a mail program may leave it
    sent = figures("sent")
    assert figures(replay_run("sent", "again")) == sent and sent["power.csv"][-1]["power_w"]


def test_a_failed_run_fails_again_in_the_same_way(cli):
    finished = cli(*POWER, "--fault", "slow-clock", "--out", "sent")
    with pytest.raises(BenchError, match="the tester times it at") as again:
        replay_run("sent", "again")
    assert str(again.value) in " ".join(finished.err.split())


def test_a_change_of_arithmetic_shows_in_the_figures_and_one_of_traffic_is_named(cli, monkeypatch):
    assert cli(*POWER, "--out", "sent").status == 0
    monkeypatch.setattr(metering, "_LIMIT_TO_U95", 2.0)
    (sent,), (again,) = (figures(folder)["power.csv"] for folder in ("sent", replay_run("sent", "again")))
    assert again["power_w"] == sent["power_w"] and float(again["power_u95_w"]) > float(sent["power_u95_w"])
    for name, old, new in (
        ("scpi.log", "> :FREQ 300000000", "> :FREQ 3"),
        ("tester.log", "LOOP_STOP", "RESET"),
    ):
        path = Path("sent", name)
        text = path.read_text()
        number = text[: text.index(old)].count("\n") + 1
        path.write_text(text.replace(old, new))
        with pytest.raises(ReplayDiverged, match=f"line {number} "):
            replay_run("sent", f"without {name}")
        path.write_text(text)


def test_a_second_run_on_an_open_bench_replays_from_its_own_logs(virtual, tmp_path):
    """On revision A the temperature is the chamber's, which is asked by the clock."""
    steps = [{"test": "power", "ops": "keygen", "freq_hz": "300M"}]
    with virtual(board="A").open() as bench:
        run_plan(bench, Plan.of(steps=steps), tmp_path / "first")
        bench.power_up(1.0)
        run_plan(bench, Plan.of(temperatures_c=[40], steps=steps), tmp_path / "second")
    assert "# core supply > :SOUR:VOLT 1.000000" in (tmp_path / "second" / "scpi.log").read_text()
    assert figures(replay_run(tmp_path / "second", tmp_path / "again")) == figures(tmp_path / "second")


def test_a_log_that_lacks_its_beginning_is_refused(cli):
    assert cli("shmoo", *POWER[1:], "--out", "sent").status == 0
    log = Path("sent/scpi.log")
    log.write_text(log.read_text()[1000:])
    with pytest.raises(InputError, match="are not whole"):
        replay_run("sent", "again")
