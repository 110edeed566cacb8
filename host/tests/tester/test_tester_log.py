"""The link's log and its replay, and the link under a proxy that knows nothing of it."""

import random
import socket
import threading
import time
from contextlib import contextmanager, suppress

import pytest
from virtual_rig import SAFE_HZ, TIMEOUT_S, job

from saberkit import Bench, Plan, run_plan
from saberkit.errors import BenchError, InputError
from saberkit.tester import ClockSource, LinkError, Tester
from saberkit.tester.log import Diverged
from saberkit.virtual.timeline import Timeline
from saberkit_analysis import load_run


def clocked(tester):
    tester.set_clk2(ClockSource.MCU, SAFE_HZ)
    tester.enable_pins(True)


def session(tester, count=0):
    """Everything that a program learns from the tester, failures included."""
    learnt = []
    clocked(tester)
    for _ in range(8):
        try:
            learnt.append((tester.point(job("keygen", count), TIMEOUT_S), tester.witness()))
            tester.ping()
        except BenchError as error:
            learnt.append(type(error))
            tester.reconnect()
            clocked(tester)
    return learnt


def record(virtual, path, faults=()):
    bench, lines = virtual(faults=faults), []
    bench.power_up(1.2, None)
    with Tester.open(bench.config.tester.port, bench.clock, timeout_s=0.02, log=lines.append) as tester:
        learnt = session(tester)
    path.write_text("\n".join(lines), encoding="utf-8")
    return learnt, lines


@pytest.mark.parametrize(
    ("fault", "logged"),
    [
        ("wrong-result:after=2,times=1", "POINT"),
        ("link-drop-byte:after=20,times=1", "retries=1"),
        ("mcu-reboot:after=21,times=1", "-> NOT_GREETED boot=2"),
        ("link-drop-reply:after=20,times=6", "-> SILENT"),
        ("link-unplugged:after=20,times=1", "-> PORT_LOST"),
    ],
)
def test_a_replay_tells_a_program_what_the_tester_did(virtual, tmp_path, fault, logged):
    learnt, lines = record(virtual, tmp_path / "tester.log", [fault])
    assert any(logged in line for line in lines) and "PING -> OK" not in lines
    with Tester.open(f"replay://{tmp_path / 'tester.log'}", Timeline(), timeout_s=0.001) as tester:
        assert session(tester) == learnt


def test_a_replay_is_never_taken_for_silicon_and_says_where_a_program_strays(virtual, tmp_path):
    path = tmp_path / "tester.log"
    _, lines = record(virtual, path)
    as_if_real = "\r\n".join(lines).replace("HELLO -> OK 0101", "HELLO -> OK 0100")
    assert "OK 0100" in as_if_real
    path.write_text(as_if_real, encoding="utf-8-sig")
    tester = Tester.open(f"replay://{path}", Timeline())
    assert tester.greeting.simulated
    with pytest.raises(Diverged, match=r"sent UPLOAD \w+, but line 5 has UPLOAD"):
        session(tester, count=1)


def test_a_file_that_is_no_log_is_refused(tmp_path):
    (tmp_path / "scpi.log").write_text("core supply > *IDN?\n")
    with pytest.raises(InputError, match="line 1: this is no line of a tester"):
        Tester.open(f"replay://{tmp_path / 'scpi.log'}", Timeline())


def test_a_whole_run_replays_from_its_two_logs_with_its_mishaps(virtual, tmp_path):
    steps = [
        {"test": test, "ops": "keygen", "vdd_v": 1.2, "freq_hz": "300M,800M"} for test in ("shmoo", "power")
    ]
    lab = virtual(faults=["mcu-reboot:after=75,times=1", "link-drop-byte:every=40"])
    with lab.open() as bench:
        run_plan(bench, Plan.of(steps=steps), tmp_path / "real")

    recording = lab.config.tester.model_copy(update={"port": f"replay://{tmp_path / 'real' / 'tester.log'}"})
    edges = lab.clk1_edges
    with Bench(
        lab.config.model_copy(update={"tester": recording}), clock=Timeline(), attendant=lab.attendant
    ) as bench:
        run_plan(bench, Plan.of(steps=steps), tmp_path / "again")

    real, again = load_run(tmp_path / "real"), load_run(tmp_path / "again")
    assert "NOT_GREETED" in (tmp_path / "real" / "tester.log").read_text() and lab.clk1_edges == edges
    assert list(again.shmoo.outcome) == list(real.shmoo.outcome) and "pass" in list(real.shmoo.outcome)
    assert again.power.power_w.max() == real.power.power_w.max() > 0


def mangled(data, draw):
    at = draw.randrange(len(data))
    before, byte, after = data[:at], data[at : at + 1], data[at + 1 :]
    altered = before + bytes([byte[0] ^ 1 << draw.randrange(8)]) + after
    return draw.choice(
        [
            [],
            [data, data],
            [before + after],
            [before + byte * 2 + after],
            [altered],
            [before, 0.03, byte + after],
        ]
    )


@contextmanager
def proxy(url, seed, share):
    """Drops, repeats, alters or delays that share of the bursts, each way."""

    def carry(source, sink, draw):
        with suppress(OSError):
            while data := source.recv(4096):
                for part in mangled(data, draw) if draw.random() < share else [data]:
                    time.sleep(part) if isinstance(part, float) else sink.sendall(part)

    def serve():
        near, _ = listener.accept()
        with near, socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as far:
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=carry, args=(far, near, random.Random(-seed)), daemon=True).start()
            carry(near, far, random.Random(seed))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"socket://127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.parametrize("backend", ["sim:model", "sim:rtl"])
def test_a_proxy_that_damages_bytes_costs_retries_and_never_a_word_or_a_second_run(virtual, need, backend):
    if backend == "sim:rtl":
        need("verilator")
    bench, draw, runs, unsure = virtual(backend), random.Random(0), 0, 0
    bench.power_up(1.2, None)
    with (
        proxy(bench.config.tester.port, 1, 0.08) as url,
        Tester.open(url, bench.clock, timeout_s=0.02) as tester,
    ):
        clocked(tester)
        for _ in range(60):
            words = [draw.getrandbits(64) for _ in range(40)]
            try:
                tester.write(100, words)
                assert tester.read(100, 40) == words
                run, check = tester.point(job("keygen"), TIMEOUT_S)
                assert run.done and check.wrong_bits == 0
                runs += 1
            except LinkError:  # On a busy machine, the proxy itself may be too slow for six attempts.
                unsure += 1
        assert tester.statistics.retries >= 20 and runs >= 50
    assert runs <= bench.trigger.pulses <= runs + unsure


def test_a_run_keeps_the_log_from_the_greeting_to_the_release_of_the_pins(cli, tmp_path):
    done = cli(
        "shmoo", "--bench", "sim:model", "--vdd", "1.2", "--freq", "100M", "--op", "keygen", "--out", "run"
    )
    commands = [line.split()[0] for line in (tmp_path / "run" / "tester.log").read_text().splitlines()]
    assert (done.status, commands[1], commands[-1]) == (0, "HELLO", "DISABLE_PINS") and "CHECK" in commands
