"""Damage that the virtual bench does not model, done by a proxy and by a noisy wire."""

import random
import re
from types import SimpleNamespace

import pytest
from instrument_rig import Panel, Rig, low_range, models
from line_proxy import LineProxy, damaging, untouched

from saberkit.errors import BenchError
from saberkit.instruments import SupplySetup, open_instrument
from saberkit.instruments.transport import ReplyTimeout
from saberkit.virtual.wiring import SourceState

CORE = SupplySetup(voltage_v=1.2, current_limit_a=0.25, over_voltage_v=1.5)
IO = SupplySetup(voltage_v=2.5, current_limit_a=0.05, over_voltage_v=2.75)
DAMAGE = {
    "lost digit": lambda line: re.sub(rb"(?<=\.)\d", b"", line, count=1),
    "altered digit": lambda line: re.sub(rb"\d", lambda digit: b"%d" % (int(digit[0]) ^ 1), line, count=1),
    "lost point": lambda line: line.replace(b".", b"", 1),
    "lost sign": lambda line: line.replace(b"-", b"", 1),
    "twice": lambda line: line * 2,
}


@pytest.fixture
def rig(model):
    with Rig(model) as rig:
        rig.proxy = rig.enter_context(LineProxy(rig.resource))
        rig.load.ohm = 12.0
        yield rig


def powered(rig, setup=CORE):
    instrument = rig.open(resource=rig.proxy.resource)
    instrument.supply().configure(setup)
    instrument.supply().set_output(True)
    return instrument


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("model", ["2450", "2400", "2602b", "e36312a", "hmp4040"])
def test_any_one_damaged_reply_changes_nothing(rig, damage):
    instrument = powered(rig)
    supply, ammeter = instrument.supply(), instrument.ammeter()

    def measure(position):
        rig.proxy.replies = damaging(position, DAMAGE[damage])
        volts = (0.9, 1.2)[position % 2]
        supply.set_voltage(volts)
        true = rig.load.observe()
        assert supply.read_voltage() == pytest.approx(true.sense_v, abs=supply.voltage_accuracy.limit(volts))
        assert ammeter.sample_current() == pytest.approx(true.current_a, abs=5e-3)
        assert not supply.is_limiting()
        assert supply.read_settings().changes == ()
        return rig.proxy.replies.seen

    for position in range(measure(-1)):
        measure(position)


@pytest.mark.parametrize("model", ["2450"])
def test_a_reply_that_comes_again_later_is_not_the_next_reading(rig):
    ammeter = powered(rig).ammeter()
    heard = []
    rig.proxy.replies = lambda line: heard.append(line) or line
    assert ammeter.sample_current() == pytest.approx(0.1, rel=0.01)
    rig.load.ohm = 24.0
    for old in heard:
        rig.proxy.replies = damaging(0, lambda line, old=old: old + line)
        assert ammeter.sample_current() == pytest.approx(0.05, rel=0.01)


@pytest.mark.parametrize("model", ["2450"])
def test_a_damaged_identity_is_not_kept(rig):
    rig.proxy.replies = damaging(0, lambda line: line.replace(b"2450", b"2400"))
    assert rig.open(resource=rig.proxy.resource).identity == rig.device.identity


@pytest.mark.parametrize("model", models("supply", "smu"))
def test_a_voltage_that_loses_its_point_is_never_obeyed(rig):
    supply = powered(rig).supply()
    rig.proxy.commands = damaging(0, DAMAGE["lost point"], only=lambda line: b"0.9" in line)
    supply.set_voltage(0.9)
    assert rig.load.state.voltage_v == pytest.approx(0.9, abs=0.03)
    assert max(state.voltage_v for state in rig.load.history) < 1.23


@pytest.mark.parametrize("model", ["2450", "e36312a", "spd3303x"])
def test_a_die_that_saw_a_wrong_voltage_gets_the_right_one_back_and_it_is_reported(rig):
    supply = powered(rig).supply()
    rig.proxy.commands = damaging(0, lambda line: line.replace(b"1.1", b"1.4"))
    with pytest.raises(BenchError, match=r"was set to 1\.4 V for a moment with its output on"):
        supply.set_voltage(1.1)
    assert rig.load.state.voltage_v == pytest.approx(1.1, abs=0.02)


@pytest.mark.parametrize("model", ["2602b"])
def test_no_altered_digit_raises_a_2600(rig):
    supply = powered(rig).supply()
    rig.proxy.commands = damaging(0, lambda line: line.replace(b"1.1", b"5.1", 1))
    supply.set_voltage(1.1)
    assert max(state.voltage_v for state in rig.load.history) < 1.21


@pytest.mark.parametrize("model", ["e36312a"])
def test_a_command_that_reaches_the_other_rail_is_noticed(rig):
    instrument = powered(rig)
    instrument.supply(2).configure(IO)
    rig.proxy.commands = damaging(0, lambda line: line.replace(b"@2", b"@1"))
    with pytest.raises(BenchError, match=r"has changed since `VOLT 1\.200000,\(@1\)`"):
        instrument.supply(2).set_voltage(1.3)


@pytest.mark.parametrize("model", ["2450", "dp832"])
def test_a_turned_knob_is_told_from_noise(rig):
    supply = powered(rig).supply()
    rig.server.call(lambda: rig.say(":SOUR1:VOLT 0.9"))
    rig.proxy.replies = damaging(0, DAMAGE["lost point"])
    found = supply.read_settings()
    assert (found.voltage_v, found.current_limit_a, found.on) == (0.9, 0.25, True)
    assert found.changes == ("the core supply's voltage was set to 1.2, and now reads 0.9",)


@pytest.mark.parametrize("model", ["smb100a"])
def test_a_generators_settings_are_read_back(rig):
    generator = rig.open().generator()
    generator.configure(4, 7)
    generator.set_frequency(750e6)
    generator.set_output(True)
    assert generator.read_settings().changes == ()
    rig.server.call(lambda: rig.say("FREQ 450e6", "POW 6", "OUTP OFF"))
    found = generator.read_settings()
    assert (found.freq_hz, found.level_dbm, found.on, len(found.changes)) == (450e6, 6, False, 3)


@pytest.mark.parametrize("model", ["hmp4040"])
def test_off_reaches_its_channel_though_the_selection_is_lost(rig):
    instrument = powered(rig)
    instrument.supply(2).configure(IO)
    rig.proxy.commands = damaging(0, lambda line: b"")
    instrument.supply(1).set_output(False)
    rig.proxy.commands = untouched
    assert rig.device.outputs_on() == []


class NoisyWire:
    """Drops, repeats and alters bytes and lines in both directions. A missing reply times out at once."""

    resource = "a noisy wire"

    def __init__(self, device, seed):
        self.device, self.random, self.rate = device, random.Random(seed), 0.0
        self.pending = b""

    def damaged(self, data):
        if not data or self.random.random() >= self.rate:
            return data
        at = self.random.randrange(len(data))
        head, byte, tail = data[:at], data[at : at + 1], data[at + 1 :]
        flipped = bytes([byte[0] ^ 1 << self.random.randrange(7)])
        return self.random.choice([head + tail, head + byte * 2 + tail, head + flipped + tail, data * 2, b""])

    def write(self, message):
        self.pending += self.damaged(self.device.receive(self.damaged(message.encode() + b"\n")))

    def read(self, timeout_s):
        if b"\n" not in self.pending:
            raise ReplyTimeout("no reply in time")
        line, self.pending = self.pending.split(b"\n", 1)
        return line.decode().strip()

    def close(self):
        self.pending = b""
        self.device.connected()


def noisy_rounds(model, seed, rounds, rate=0.01):
    """How many rounds of setting and measuring were refused. A wrong figure fails."""
    panel = Panel(model, seed)
    wire = NoisyWire(panel.device, seed)
    instrument = open_instrument(
        wire.resource,
        replay=SimpleNamespace(transport=lambda label: wire),
        clock=panel.timeline,
        attendant=SimpleNamespace(warn=lambda message: None),
        transcript=lambda line: None,
        timeout_s=1,
    )
    supply, ammeter = instrument.supplies.get(1), instrument.ammeter()
    chosen = next(each for each in ammeter.ranges if each.full_scale_a >= 0.25)
    panel.load.ohm, refused, ready = 12.0, 0, False
    for count in range(rounds):
        volts, wire.rate = 0.6 + count * 7 % 13 * 0.05, rate
        try:
            if supply is None:
                panel.load.drive(SourceState(True, volts, 0.25))
                ammeter.select_range(chosen)
            else:
                if not ready:
                    supply.configure(CORE)
                    supply.set_output(True)
                supply.set_voltage(volts)
                true_v = panel.load.observe().sense_v
                assert abs(true_v - volts) <= supply.setting_accuracy.limit(volts)
                assert abs(supply.read_voltage() - true_v) <= 1.3 * supply.voltage_accuracy.limit(true_v)
                assert not supply.is_limiting()
            true_a = panel.load.observe().current_a
            assert abs(ammeter.sample_current() - true_a) <= 1.3 * chosen.accuracy.limit(true_a)
            ready = True
        except BenchError:
            refused, ready = refused + 1, False
    return refused


@pytest.mark.parametrize("model", models("supply", "smu", "meter"))
def test_a_noisy_wire_gives_no_wrong_figure(model):
    assert noisy_rounds(model, seed=1, rounds=150) <= 15


@pytest.mark.parametrize("model", ["34401a"])
def test_a_meters_reading_survives_a_lost_sign(rig):
    ammeter = rig.open(resource=rig.proxy.resource).ammeter()
    rig.load.ohm = 1200.0
    rig.load.drive(SourceState(True, 1.2, 0.25))
    ammeter.select_range(low_range(ammeter))
    rig.proxy.replies = damaging(0, DAMAGE["lost sign"])
    assert ammeter.read_current() == pytest.approx(1e-3, rel=0.01)


@pytest.mark.parametrize("repeated", range(2))
@pytest.mark.parametrize("model", ["2450", "e36312a"])
def test_a_read_back_that_came_twice_does_not_hide_a_knob_from_the_next(rig, repeated):
    supply = powered(rig).supply()
    rig.proxy.replies = damaging(repeated, DAMAGE["twice"])
    for _ in range(repeated + 1):
        assert supply.read_settings().changes == ()
    rig.server.call(lambda: rig.say(":SOUR:VOLT 0.9"))
    assert supply.read_settings().voltage_v == 0.9
