import io
import os
import select
import signal
from functools import partial

import pytest

from saberkit import BenchError, InputError
from saberkit.attendant import ConsoleAttendant
from saberkit.bench.rails import RailFault, SenseFault
from saberkit.bench.transcript import Transcript


def changed(config, section, **fields):
    return config.model_copy(update={section: getattr(config, section).model_copy(update=fields)})


def switchings(bench):
    """The commands that switched an output, as (instrument, on)."""
    sent = [line.split(" > ") for line in bench.transcript.lines if " > " in line]
    outputs = [(who, text.split(";")[0]) for who, text in sent if text.lstrip(":").startswith("OUTP")]
    settings = [
        (who, text.split()[1].split(",")[0])
        for who, text in outputs
        if text.split()[0].lstrip(":") in ("OUTP", "OUTP:STAT")
    ]
    return [(who, value in ("1", "ON")) for who, value in settings]


def test_rails_come_up_in_order_and_go_down_in_reverse(virtual):
    lab = virtual()
    with lab.open() as bench:
        bench.power_up(1.0)
        bench.clk2.tune(100e6)
        assert lab.outputs_on == ["core", "io", "generator"]
        ons = [who for who, on in switchings(bench) if on]
        bench.transcript.lines.clear()
    assert list(dict.fromkeys(ons)) == ["core supply", "I/O supply", "generator"]
    assert switchings(bench) == [("generator", False), ("I/O supply", False), ("core supply", False)]
    assert lab.outputs_on == []


@pytest.mark.parametrize("vdd_v", [1.41, 0.1, -1.2, float("nan")])
def test_a_voltage_past_the_limits_switches_nothing_on(virtual, vdd_v):
    with virtual().open() as bench:
        with pytest.raises(InputError, match="outside the chip's limits"):
            bench.power_up(vdd_v)
        assert not any(on for _, on in switchings(bench))


def test_an_exception_leaves_everything_off(virtual):
    lab = virtual()
    with pytest.raises(ZeroDivisionError), lab.open() as bench:
        bench.power_up()
        bench.clk2.tune(100e6)
        bench.tester.loop_start(5)
        raise ZeroDivisionError
    assert (lab.outputs_on, lab.attendant.warnings) == ([], [])


class Signalling(Transcript):
    """A transcript that sends this process a signal at each message from the `first` on."""

    def __init__(self, number, first):
        super().__init__()
        self.number, self.left = number, first

    def __call__(self, line):
        self.left -= 1
        if self.left < 0:
            os.kill(os.getpid(), self.number)


@pytest.mark.parametrize(
    ("number", "before"),
    [(signal.SIGINT, signal.SIG_IGN), (signal.SIGTERM, signal.SIG_DFL), (signal.SIGHUP, signal.SIG_DFL)],
)
def test_a_storm_of_signals_from_any_message_on_leaves_everything_off(
    virtual, monkeypatch, request, number, before
):
    request.addfinalizer(partial(signal.signal, number, signal.signal(number, before)))
    for first in range(number % 3, 10_000, 9):
        lab = virtual()
        monkeypatch.setattr("saberkit.bench.bench.Transcript", lambda first=first: Signalling(number, first))
        bench = lab.open()
        try:
            with bench:
                bench.power_up()
                bench.clk2.tune(100e6)
        except KeyboardInterrupt:
            assert (lab.outputs_on, lab.attendant.warnings) == ([], [])
        else:
            break
    assert bench.transcript.left >= 0, "a signal was swallowed"
    assert first > 100
    assert signal.getsignal(number) == before


def test_a_program_that_catches_an_interrupt_can_be_interrupted_again(virtual):
    with virtual().open() as bench:
        bench.power_up()
        for _ in range(2):
            with pytest.raises(KeyboardInterrupt):
                signal.raise_signal(signal.SIGTERM)


def test_an_interrupted_change_of_voltage_leaves_no_stale_setting(virtual):
    lab = virtual()
    with lab.open() as bench:
        bench.power_up(1.2)
        bench.core.supply.read_voltage = lambda: signal.raise_signal(signal.SIGTERM)
        with pytest.raises(KeyboardInterrupt):
            bench.power_up(0.8)
        assert (bench.vdd_v, lab.outputs_on) == (None, [])


def test_one_channel_under_two_addresses_cannot_be_both_rails(virtual):
    lab = virtual()
    lab.config = changed(lab.config, "io", resource=lab.config.core.resource.replace("TCPIP", "TCPIP0"))
    with pytest.raises(InputError, match="by two addresses"), lab.open():
        pass


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_an_enter_pressed_too_early_does_not_answer_a_prompt(monkeypatch):
    keyboard, terminal = os.openpty()

    class Screen(io.StringIO):
        def flush(self):
            os.write(keyboard, b"in time\n")

    os.write(keyboard, b"too early\n")
    select.select([terminal], [], [])
    with os.fdopen(terminal) as stdin, os.fdopen(keyboard):
        monkeypatch.setattr("sys.stdin", stdin)
        monkeypatch.setattr("sys.stderr", Screen())
        assert ConsoleAttendant().ask("Is the chip in?") == "in time"


def test_a_refused_swap_is_not_taken_as_done(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("Skip\n"))
    with pytest.raises(BenchError, match="nobody can answer"):
        ConsoleAttendant().swap_chip("7")
    assert "resume --skip" in capsys.readouterr().err


def test_opening_switches_off_what_a_killed_process_left_on(virtual):
    lab = virtual()
    with lab.open() as bench:
        bench.power_up()
        bench.power_down = lambda: None
    assert lab.outputs_on == ["core", "io"]
    with lab.open():
        assert lab.outputs_on == []


@pytest.mark.needs_interlock  # an output that stays on is still there when the rails beneath it fall
@pytest.mark.parametrize(
    ("place", "name", "stopped"),
    [
        ("core", "core supply", set()),
        ("io", "I/O supply", {"io-without-core"}),
        ("generator", "generator", {"clock-unpowered"}),
    ],
)
def test_a_hung_instrument_is_named_and_the_others_go_off(virtual, place, name, stopped):
    lab = virtual(timeout_s=0.2)
    with pytest.raises(BenchError, match=f"could not confirm that the {name}"), lab.open() as bench:
        bench.power_up()
        bench.clk2.tune(100e6)
        lab.faults.arm_text(f"hung-instrument@{place}")
        bench.power_down()
    assert lab.outputs_on == [place]
    assert {near_miss.kind for near_miss in lab.near_misses} == stopped
    assert len(lab.attendant.warnings) == 1
    assert f"the {name} is UNKNOWN" in lab.attendant.warnings[0]
    assert any("UNKNOWN" in line for line in bench.transcript.lines)


@pytest.mark.abuses_die
def test_on_a_board_without_the_interlock_a_hung_io_supply_reaches_the_die(virtual):
    lab = virtual(timeout_s=0.2, faults=["no-interlock"])
    with pytest.raises(BenchError, match="I/O supply"), lab.open() as bench:
        bench.power_up()
        lab.faults.arm_text("hung-instrument@io")
    assert [abuse.kind for abuse in lab.abuses] == ["io-without-core"]


def test_a_driver_that_throws_does_not_stop_the_shutdown(virtual):
    lab = virtual()
    with pytest.raises(BenchError, match="generator"), lab.open() as bench:
        bench.power_up()
        bench.devices.generator.set_output = lambda on: 1 / 0
    assert lab.outputs_on == []


def test_without_the_tester_the_rails_wait_for_its_pins_to_release(virtual):
    lab = virtual(timeout_s=0.2)
    with lab.open() as bench:
        bench.power_up()
        lab.faults.arm_text("link-unplugged:seconds=1000")
        before_s = lab.clock.now()
    assert lab.outputs_on == []
    assert lab.clock.now() - before_s > 10


@pytest.mark.parametrize(
    ("fault", "error", "cause"),
    [
        ("open-sense-lead", SenseFault, "core rail's sense leads"),
        ("core-short", RailFault, "core rail"),
        ("io-short", RailFault, "I/O rail is at its current limit"),
        ("ignored-limit@core", BenchError, "core supply"),
    ],
)
def test_a_faulty_rail_is_caught_before_it_can_harm(virtual, fault, error, cause):
    lab = virtual(faults=[fault])
    with lab.open() as bench:
        with pytest.raises(error, match=cause):
            bench.power_up(1.4)
        assert lab.outputs_on == []


def test_a_long_wait_keeps_the_link_alive(virtual):
    with virtual().open() as bench:
        bench.power_up()
        bench.clk2.from_tester()
        bench.tester.loop_start(5)
        bench.wait(300)
        assert bench.tester.loop_stop(0.1).looped


def test_a_swap_happens_unpowered(virtual):
    lab = virtual()
    with lab.open() as bench:
        bench.power_up()
        bench.swap_chip("7")
        assert (lab.chip, lab.outputs_on) == ("7", [])
        assert "core supply > :SOUR:VOLT 0.000000" in bench.transcript.lines


def test_a_bench_has_one_user_at_a_time(virtual):
    lab = virtual()
    with lab.open() as first:
        first.power_up()
        with pytest.raises(BenchError, match="in use by another saberkit process"), lab.open():
            pass
        assert lab.outputs_on == ["core", "io"]
