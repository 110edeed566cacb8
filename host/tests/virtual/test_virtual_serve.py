"""`saberkit sim`, and the control channel."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from virtual_rig import SAFE_HZ, TIMEOUT_S, job, outcome

from saberkit.bench import Bench, BenchConfig
from saberkit.cli.app import run
from saberkit.tester import ClockSource
from saberkit.virtual import FAULTS, VirtualBench


@contextmanager
def control(config):
    address = ("127.0.0.1", config.virtual.control_port)
    with socket.create_connection(address) as connection, connection.makefile("rb") as replies:

        def ask(request):
            line = request if isinstance(request, bytes) else json.dumps(request).encode()
            connection.sendall(line + b"\n")
            return json.loads(replies.readline())

        yield ask


def test_a_served_bench_works_from_another_process_and_takes_its_file_away(tmp_path):
    path = tmp_path / "served.toml"
    options = ["--bench", "sim:model", "--core", "wide", "--instrument", "core=dp832", "--write-bench", path]
    command = [sys.executable, "-c", "from saberkit.cli import main; main()", "sim", "serve", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert "SIMULATED: serving sim:model" in server.stderr.readline()
            config = BenchConfig.load(path)
            assert config.chip.core == "wide" and not config.core.remote_sense
            with Bench(config) as bench, control(config) as ask:
                bench.swap_chip("7")
                bench.power_up()
                bench.tester.set_clk2(ClockSource.MCU, SAFE_HZ)
                assert outcome(*bench.tester.point(job(), TIMEOUT_S)) == "pass"
                bench.wait(600)
                assert bench.clock.now() > 600
                status = ask({"do": "status"})
                assert status == {
                    "level": "sim:model",
                    "chip": "7",
                    "outputs_on": ["core", "io"],
                    "abuses": [],
                    "near_misses": [],
                }
                assert ask({"do": "swap", "chip": None}) == {}
                assert "ABUSE: swap-powered on chip 7" in server.stderr.readline()
                bench.power_down()
                assert ask({"do": "swap", "chip": "8"}) == {}
                # Behind the bench's back, since it would refuse.
                bench.devices.io.link.send("OUTP ON,(@1)")
            assert "NEAR MISS, stopped by the board: io-without-core on chip 8" in server.stderr.readline()
        finally:
            server.terminate()
    assert server.returncode == 0 and not path.exists()


def test_bench_time_follows_real_time_until_a_client_keeps_it():
    with VirtualBench("sim:model", served=True) as virtual:
        while virtual.clock.now() < 0.02:
            time.sleep(0.01)
        with control(virtual.config) as ask:
            began = ask({"do": "now"})["now"]
            time.sleep(0.1)
            assert ask({"do": "sleep", "seconds": 5}) == {"now": began + 5}


def test_the_control_channel_arms_faults_and_survives_mistakes():
    with VirtualBench("sim:model", served=True) as virtual, control(virtual.config) as ask:
        mistakes = [
            (b"sleep 1", "one JSON object"),
            (b"\xff[]", "one JSON object"),
            ({"do": "slep"}, "did you mean 'sleep'"),
            ({"do": "sleep", "seconds": "1"}, "must be a number"),
            ({"do": "sleep", "seconds": 1e300}, "at most"),
            ({"do": "swap"}, "must be text"),
            ({"do": "arm", "fault": "core-shrot"}, "core-short"),
            ({"do": "disarm", "fault": "core-shrot"}, "core-short"),
        ]
        for request, complaint in mistakes:
            assert complaint in ask(request)["error"]
        assert ask({"do": "arm", "fault": "core-short"}) == {} and virtual.faults.holds("core-short")
        assert ask({"do": "disarm", "fault": "core-short"}) == {} and not virtual.faults.holds("core-short")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--write-bench", "bench.toml"], "was not written by"),
        (["--write-bench", "no/folder.toml"], "there is no folder"),
        (["--write-bench", "new.toml", "--instrument", "dp832"], "PLACE=MODEL"),
        (["--write-bench", "new.toml", "--instrument", "core=dp823"], "did you mean 'dp832'"),
        (["--write-bench", "new.toml", "--fault", "gremlins"], "unknown fault"),
    ],
)
def test_serve_refuses_bad_input_and_spares_a_real_bench_file(
    tmp_path, monkeypatch, capsys, options, complaint
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bench.toml").write_text("[core]\n")
    assert run(["sim", "serve", "--bench", "sim:model", *options]) == 2
    assert complaint in capsys.readouterr().err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("bench.toml", "[core]\n")]


def test_every_fault_is_listed_in_a_form_that_arms_it(capsys):
    assert run(["sim", "faults", "--json"]) == 0
    assert [entry["name"] for entry in json.loads(capsys.readouterr().out)] == [
        fault.name for fault in FAULTS
    ]
    assert run(["sim", "faults"]) == 0
    texts = capsys.readouterr().out.splitlines()[: 2 * len(FAULTS) : 2]
    faults = VirtualBench("sim:model", faults=texts).faults
    assert all(faults.holds(fault.name) and faults.detail(fault.name) == fault.defaults for fault in FAULTS)
