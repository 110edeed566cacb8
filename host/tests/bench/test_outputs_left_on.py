"""Real processes against a served bench: however one ends, stops or sticks, no output stays on."""

import ctypes
import io
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import pytest

import saberkit
from saberkit import Bench, BenchError
from saberkit.attendant import ConsoleAttendant
from saberkit.bench import lock

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

ALL_ON = ["core", "io", "generator"]
PRELUDE = """
import os, signal, sys, time, saberkit
config = saberkit.BenchConfig.load(sys.argv[1])
def start(bench):
    bench.power_up()
    bench.clk2.tune(100e6)
    print("on", flush=True)
"""


def eventually(condition):
    deadline_s = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.02)


@pytest.fixture
def lab(virtual):
    return virtual(served=True)


@pytest.fixture
def program(lab, tmp_path):
    """Starts a program on the served bench, and returns once it has powered the chip."""
    with ExitStack() as stack:

        def start(code, **options):
            (tmp_path / "bench.toml").write_text(lab.config.to_toml())
            command = [sys.executable, "-c", PRELUDE + code, tmp_path / "bench.toml"]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            process = stack.enter_context(subprocess.Popen(command, text=True, **pipes, **options))
            stack.callback(process.kill)
            assert process.stdout.readline() == "on\n", process.stderr.read()
            return process

        yield start


def test_every_signal_that_would_end_the_process_switches_off(lab, program):
    names = "USR1 USR2 ALRM VTALRM PROF XCPU ABRT SYS TRAP QUIT RTMIN RTMAX PWR IO"
    numbers = [getattr(signal, f"SIG{name}") for name in names.split() if hasattr(signal, f"SIG{name}")]
    process = program("""
signal.signal(signal.SIGQUIT, signal.SIG_DFL)  # a shell has its background jobs ignore it
while True:
    try:
        with saberkit.Bench(config) as bench:
            start(bench)
            time.sleep(100)
    except KeyboardInterrupt:
        print("off", flush=True)
        input()
""")
    for number in numbers:
        assert lab.outputs_on == ALL_ON
        process.send_signal(number)
        assert (process.stdout.readline(), lab.outputs_on) == ("off\n", []), number
        print(file=process.stdin, flush=True)
        assert process.stdout.readline() == "on\n"
    process.terminate()
    assert process.stdout.readline() == "off\n"


def test_ctrl_z_switches_off_before_it_stops_and_no_dead_rail_is_read_afterwards(lab, program):
    process = program("""
with saberkit.Bench(config) as bench:
    start(bench)
    try:
        while True:
            assert bench.core.supply.read_voltage() > 1
    except saberkit.BenchError as error:
        print(error)
    saberkit.keygen(bench)
""")
    process.send_signal(signal.SIGTSTP)
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
    assert lab.outputs_on == []
    process.send_signal(signal.SIGCONT)
    assert "switched off because the program was suspended" in process.stdout.read()
    assert (process.wait(), lab.outputs_on) == (0, [])


def test_a_program_that_is_stuck_writing_to_standard_error_is_switched_off(lab, program):
    process = program("""
with saberkit.Bench(config) as bench:
    start(bench)
    try:
        sys.stderr.write("x" * 10**6)
    finally:
        sys.stderr.write("y" * 10**6)  # as a progress display does when it closes
""")
    process.terminate()
    eventually(lambda: lab.outputs_on == [])


@pytest.mark.parametrize(
    ("ending", "status"),
    [("pass", 0), ("os.kill(os.getpid(), signal.SIGTERM); time.sleep(100)", -signal.SIGTERM), ("1 / 0", 1)],
)
def test_a_session_switches_off_before_its_process_ends(lab, program, ending, status):
    process = program(f"bench = saberkit.Bench(config).open()\nstart(bench)\ninput()\n{ending}")
    assert lab.outputs_on == ALL_ON
    _, errors = process.communicate("\n")
    assert (process.returncode, lab.outputs_on) == (status, [])
    assert "without closing" not in errors


def test_a_session_that_is_killed_outright_is_switched_off_by_its_guardian(lab, program):
    process = program("start(saberkit.Bench(config).open())\ninput()", start_new_session=True)
    os.killpg(process.pid, signal.SIGKILL)  # as a notebook's server ends a kernel
    assert "ended without closing its bench" in process.stderr.read()
    assert lab.outputs_on == []


def test_a_forked_child_leaves_the_session_alone(lab, program):
    process = program("""
bench = saberkit.Bench(config).open()
start(bench)
for ending in (sys.exit, lambda: signal.raise_signal(signal.SIGTERM)):
    if not os.fork():
        ending()
    os.wait()
bench.read_back()
""")
    assert process.wait() == 0, process.stderr.read()


def test_a_session_keeps_its_link_and_its_memory_while_a_person_thinks(lab):
    # Without [virtual] the host keeps real time, as at a real bench.
    bench = Bench(lab.config.model_copy(update={"virtual": None})).open()
    try:
        saberkit.write_memory(bench, 16, [0xC0FFEE])
        bench.tester.set_link_timeout(1.5)
        time.sleep(3)
        assert saberkit.read_memory(bench, 16) == [0xC0FFEE]
    finally:
        bench.close()
    bench.close()
    assert lab.outputs_on == []


def test_thinking_takes_no_simulated_time_and_idleness_powers_down(virtual):
    lab = virtual()
    lab.config = lab.config.model_copy(update={"idle_limit_s": 0.6})
    with lab.open().open() as bench:
        bench.set_temperature(60)
        bench.power_up()
        bench.tester.set_link_timeout(0.4)
        began_s = lab.clock.now()
        time.sleep(0.25)
        assert lab.clock.now() == began_s or lab.attendant.warnings
        eventually(lambda: lab.attendant.warnings)
        assert "it was left idle for 0.01 minutes" in lab.attendant.warnings[0]
        assert (lab.outputs_on, bench.vdd_v) == ([], None)
        with pytest.raises(BenchError, match="left idle"):
            bench.io.supply.read_voltage()
        assert bench.devices.chamber.read()[1] == 25
        bench.tester.set_link_timeout(30)
        assert saberkit.keygen(bench).pk


def test_a_cell_that_is_run_again_takes_over_from_its_last_session(virtual):
    lab = virtual()
    lab.open().open().power_up()
    with lab.open().open() as bench:
        assert lab.outputs_on == []
        assert saberkit.keygen(bench).pk


def test_a_supply_worked_by_hand_is_not_left_without_its_core_when_nobody_is_there(virtual):
    lab = virtual()
    io_by_hand = lab.config.io.model_copy(update={"resource": "manual"})
    lab.config = lab.config.model_copy(update={"io": io_by_hand, "idle_limit_s": 0.3})
    readings, questions = ["0.5 V", "2.5 V"], []

    def answer(question):
        questions.append(question)
        return readings.pop(0) if "What voltage" in question else "n"

    lab.attendant.ask = answer
    with lab.open() as bench:
        with bench.current_limited(0.01):
            bench.power_core(1.2)
            bench.power_rails()
            questions.clear()
            eventually(lambda: lab.attendant.warnings)
            assert (lab.outputs_on, questions) == (["core"], [])
            assert "The core supply and the I/O supply may still be ON" in lab.attendant.warnings[0]
        assert "I/O supply OFF" in questions[0]


def test_a_console_that_windows_closes(virtual, monkeypatch):
    handlers = []
    register = lambda handler, add: handlers.append(handler) if add else handlers.remove(handler)  # noqa: E731
    kernel32 = SimpleNamespace(SetConsoleCtrlHandler=register)
    lab = virtual()
    bench = lab.open()
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel32), raising=False)
    with bench:
        bench.power_up()
        for event, left_on in ((0, ["core", "io"]), (2, [])):  # Ctrl-C is Python's to handle
            thread = threading.Thread(target=handlers[0], args=(event,))
            thread.start()
            thread.join()
            assert lab.outputs_on == left_on
    assert handlers == []


def test_the_lock_does_not_depend_on_tmpdir(lab, program, tmp_path):
    process = program(
        "with saberkit.Bench(config) as bench:\n start(bench)\n input()",
        env=os.environ | {"TMPDIR": str(tmp_path)},
    )
    with pytest.raises(BenchError, match="in use by another"), Bench(lab.config):
        pass
    process.communicate("\n")


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="only root can be another user")
def test_the_lock_holds_between_users_and_passes_from_one_to_the_other(lab):
    def claim_as_nobody():
        if not (child := os.fork()):
            status = 2
            try:
                os.setuid(65534)
                with lock.claim(lab.config):
                    status = 0
            except BenchError as error:
                status = 1 if "in use" in str(error) else 2
            finally:
                os._exit(status)
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

    with lock.claim(lab.config):
        assert claim_as_nobody() == 1
    assert claim_as_nobody() == 0
    with lock.claim(lab.config):
        assert claim_as_nobody() == 1


class Proxy:
    """Passes bytes both ways until it is frozen, and then takes them and says nothing."""

    def __init__(self, resource):
        self.frozen = False
        self._target = ("127.0.0.1", int(resource.split("::")[2]))
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.resource = f"TCPIP::127.0.0.1::{self.listener.getsockname()[1]}::SOCKET"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = self.listener.accept()[0], socket.create_connection(self._target)
                for source, sink in (ends, ends[::-1]):
                    threading.Thread(target=self._pump, args=(source, sink), daemon=True).start()

    def _pump(self, source, sink):
        with suppress(OSError), source:
            while data := source.recv(4096):
                if not self.frozen:
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)


@pytest.mark.needs_interlock  # the frozen output is still on when the rails beneath it fall
@pytest.mark.parametrize(("role", "by_off"), [("generator", False), ("io", False), ("generator", True)])
def test_the_others_go_off_while_a_frozen_instrument_is_still_being_waited_for(lab, program, role, by_off):
    proxy = Proxy(getattr(lab.config, role).resource)
    # So long a timeout never ends within this test, so whatever goes off has not waited for it.
    section = getattr(lab.config, role).model_copy(update={"resource": proxy.resource, "timeout_s": 600})
    lab.config = lab.config.model_copy(update={role: section})
    with proxy.listener:
        if by_off:
            process = program("""
with saberkit.Bench(config) as bench:
    start(bench)
    bench.power_down = lambda: None
print("left on", flush=True)
input()
saberkit.Bench(config).switch_off()
""")
            process.stdout.readline()
        else:
            process = program("with saberkit.Bench(config) as bench:\n start(bench)\n input()")
        proxy.frozen = True
        print(file=process.stdin, flush=True)
        eventually(lambda: lab.outputs_on == [role])
        assert process.poll() is None


@pytest.mark.parametrize("typed", ["stop", "STOP!", "quit", "wait", "no", "7", "oops\nstop"])
def test_only_a_confirmation_at_the_swap_prompt_goes_on_to_power_the_socket(virtual, monkeypatch, typed):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed + "\n"))
    with virtual().open(attendant=ConsoleAttendant()) as bench:
        with pytest.raises(KeyboardInterrupt if typed[-4:].lower() in "stop!quit" else BenchError):
            bench.swap_chip("7")
        monkeypatch.setattr("sys.stdin", io.StringIO("Yes\n"))
        bench.swap_chip("7")
