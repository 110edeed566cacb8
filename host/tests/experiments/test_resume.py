import io
import json
import resource
import signal
import subprocess
import sys

import pytest

from saberkit import InputError, Plan, SaberkitError, Watcher, resume, run_plan
from saberkit_analysis import load_run
from saberkit_base.store import RunWriter

PLAN = Plan.of(
    chips=2,
    steps=[
        {"test": "leakage"},
        {"test": "shmoo", "ops": "keygen", "vdd_v": "1,1.2", "freq_hz": "50M:900M:50M", "best": True},
        {"test": "power", "ops": "keygen", "freq_hz": "100M"},
    ],
)


def attempts(folder):
    run = load_run(folder)
    assert run.metadata["status"] == "complete"
    assert run.shmoo.time_s.is_monotonic_increasing
    return (
        run.shmoo[["chip", "vdd_v", "freq_hz", "attempt", "vector"]].to_numpy().tolist(),
        list(run.leakage.chip),
        list(run.power.chip),
    )


@pytest.fixture
def whole(virtual, tmp_path):
    with virtual().open() as bench:
        return attempts(run_plan(bench, PLAN, tmp_path / "whole"))


class After(Watcher):
    def __init__(self, rows, action):
        self.rows, self.action = rows, action

    def recorded(self, row):
        self.rows -= 1
        if self.rows == 0:
            self.action()


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize("rows", [1, 4, 5, 17])
def test_an_interrupted_run_with_a_torn_row_ends_as_an_unbroken_one(virtual, tmp_path, whole, rows):
    out = tmp_path / "run"
    with pytest.raises(KeyboardInterrupt), virtual().open() as bench:
        run_plan(bench, PLAN, out, watcher=After(rows, interrupt))
    assert load_run(out).metadata["status"] == "interrupted"
    with (out / "shmoo.csv").open("a") as table:
        table.write("1,1,keygen,1.2,5000")
    with virtual().open() as bench:
        resume(bench, out)
    assert attempts(out) == whole


def test_a_full_disk_stops_the_run_safely_and_loses_nothing(virtual, tmp_path, whole):
    out, lab, limits = tmp_path / "run", virtual(), resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, ((out / "shmoo.csv").stat().st_size + 20, limits[1]))

    try:
        with pytest.raises(SaberkitError, match=r"cannot write .*shmoo\.csv"), lab.open() as bench:
            run_plan(bench, PLAN, out, watcher=After(10, fill_disk))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert lab.outputs_on == []
    with lab.open() as bench:
        resume(bench, out)
    assert attempts(out) == whole


def test_resuming_a_complete_run_touches_no_chip(virtual, tmp_path, whole):
    lab = virtual()
    with lab.open() as bench:
        resume(bench, tmp_path / "whole")
    assert (attempts(tmp_path / "whole"), lab.clk1_edges) == (whole, 0)


def test_a_chip_can_be_left_out(virtual, tmp_path):
    with pytest.raises(KeyboardInterrupt), virtual().open() as bench:
        run_plan(bench, PLAN, tmp_path, watcher=After(1, interrupt))
    with virtual().open() as bench:
        resume(bench, tmp_path, skip=["2"])
    assert attempts(tmp_path)[1:] == (["1"], ["1"])


def test_the_next_best_goes_on_when_the_best_chip_is_left_out_once_chosen(virtual, tmp_path):
    with pytest.raises(KeyboardInterrupt), virtual().open() as bench:
        run_plan(bench, PLAN, tmp_path, watcher=After(6, interrupt))
    with virtual().open() as bench:
        resume(bench, tmp_path, skip=["1"])
    chips = [row[0] for row in attempts(tmp_path)[0]]
    assert (chips[:2], set(chips[2:])) == (["1", "1"], {"2"})


def test_resuming_reads_the_bench_file_afresh_and_asks_for_the_chip(virtual, cli, tmp_path, monkeypatch):
    def write_file(lab):
        monkeypatch.setattr("saberkit.bench.bench.WallClock", lambda: lab.clock)
        (tmp_path / "lab.toml").write_text(lab.config.to_toml())

    write_file(virtual(faults=["slow-clock"]))
    monkeypatch.setattr("sys.stdin", io.StringIO("\n"))
    begun = cli(
        "shmoo", "--vdd", 1, "--freq", "10M", "--bench", "lab.toml", "--core", "wide", "--out", "a run"
    )
    assert (begun.status, "Put chip" in begun.err) == (3, False)
    assert "saberkit resume 'a run'" in begun.err
    write_file(virtual())
    resumed = cli("resume", "a run")
    assert (resumed.status, "Put chip 1 in the socket" in resumed.err) == (0, True)


def test_a_run_is_not_resumed_on_the_wrong_bench_or_by_two_at_once(virtual, tmp_path, whole):
    out = tmp_path / "whole"
    with (
        virtual(core="wide").open() as bench,
        pytest.raises(InputError, match="another chip profile or core"),
    ):
        resume(bench, out)
    with RunWriter.reopen(out) as other, virtual().open() as bench:
        with pytest.raises(InputError, match="in use by another"):
            resume(bench, out)
        other.update(simulated=False)
    with virtual().open() as bench, pytest.raises(InputError, match="mix simulated and real"):
        resume(bench, out)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signalled_process_is_resumed_from_the_command_line(virtual, cli, tmp_path, number):
    lab = virtual(served=True)
    (tmp_path / "bench.toml").write_text(lab.config.to_toml())
    command = ["shmoo", "--vdd", "1:1.2:0.05", "--freq", "10M:300M:10M", "--op", "keygen", "--search", "full"]
    with subprocess.Popen(
        [sys.executable, "-m", "saberkit", *command, "--out", "run"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL) if number != signal.SIGKILL else None,
    ) as process:
        next(line for line in process.stderr if "passes up to" in line)
        process.send_signal(number)
        rest = process.stderr.read()
    if number == signal.SIGKILL:
        assert "core" in lab.outputs_on
    else:
        assert (process.returncode, lab.outputs_on) == (130, [])
        assert "saberkit resume run" in rest
        assert "Traceback" not in rest
    assert 30 <= len(load_run("run").shmoo) < 150
    finished = cli("resume", "run", "--json")
    assert finished.status == 0
    assert {row["fmax_hz"] for row in json.loads(finished.out)["fmax"]} == {300e6}
    shmoo = load_run("run").shmoo
    assert len(shmoo) == len(shmoo.drop_duplicates(["vdd_v", "freq_hz"])) == 150
    assert lab.outputs_on == []
