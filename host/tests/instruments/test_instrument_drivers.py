"""Every driver against the virtual instrument of its model, through PyVISA."""

from dataclasses import replace

import pytest
from instrument_rig import Rig, low_range, models

from saberkit.errors import BenchError, InputError
from saberkit.instruments import SupplySetup
from saberkit.virtual.wiring import SourceState

CORE = SupplySetup(voltage_v=1.2, current_limit_a=0.25, over_voltage_v=1.5)
IO = SupplySetup(voltage_v=2.5, current_limit_a=0.05, over_voltage_v=2.75)
SOURCES = models("supply", "smu")


@pytest.fixture
def rig(model):
    with Rig(model) as rig:
        yield rig


def powered(rig, setup=CORE):
    instrument = rig.open()
    supply = instrument.supply(1)
    supply.configure(setup)
    supply.set_output(True)
    return supply, instrument.ammeter(1)


@pytest.mark.parametrize("model", models("supply", "smu", "meter", "generator"))
def test_opening_only_asks_who_is_there(rig):
    assert rig.open().identity == rig.device.identity
    assert set(";".join(rig.sent()).split(";")) <= {"*IDN?", "*LANG?", ":SYST:LANG?"}


@pytest.mark.parametrize("setup", [CORE, IO, replace(CORE, voltage_v=0.6543)], ids=["core", "io", "off-step"])
@pytest.mark.parametrize("model", SOURCES)
def test_a_supply_is_within_the_accuracy_that_it_claims(rig, setup):
    rig.load.ohm = 100
    supply, ammeter = powered(rig, setup)
    true = rig.load.observe()
    assert rig.load.state.current_limit_a == pytest.approx(setup.current_limit_a)
    assert abs(true.sense_v - setup.voltage_v) <= supply.setting_accuracy.limit(setup.voltage_v)
    assert abs(supply.read_voltage() - true.sense_v) <= supply.voltage_accuracy.limit(true.sense_v)
    chosen = next(r for r in ammeter.ranges if r.full_scale_a > true.current_a)
    ammeter.select_range(chosen)
    assert abs(ammeter.sample_current() - true.current_a) <= chosen.accuracy.limit(true.current_a)
    assert supply.output_is_on()
    assert not supply.is_limiting()
    assert rig.error() == 0


@pytest.mark.parametrize("model", SOURCES)
def test_the_limit_is_in_force_before_the_output_is_on(rig):
    supply, _ = powered(rig)
    supply.set_voltage(0.7)
    assert {state.current_limit_a for state in rig.load.history if state.on} == {0.25}
    assert rig.load.state.voltage_v == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize("model", SOURCES)
def test_a_short_shows_as_limiting_until_the_output_is_off(rig):
    supply, _ = powered(rig)
    rig.load.ohm = 0.1
    assert supply.is_limiting()
    supply.set_output(False)
    assert not supply.is_limiting()
    assert rig.device.outputs_on() == []


@pytest.mark.parametrize("model", SOURCES)
def test_a_fresh_session_switches_off_despite_stale_errors(rig):
    powered(rig)
    rig.server.call(lambda: rig.say(*["BOGUS"] * 30))
    supply = rig.open().supply(1)
    assert supply.output_is_on()
    supply.set_output(False)
    assert not supply.output_is_on()
    supply.configure(CORE)
    assert rig.device.outputs_on() == []


@pytest.mark.parametrize("model", ["e36312a", "dp832", "spd3303x", "hmp4040", "b2902a"])
def test_two_rails_share_one_instrument(rig):
    instrument = rig.open()
    core, io = instrument.supply(1), instrument.supply(2)
    core.configure(CORE)
    core.set_output(True)
    io.configure(IO)
    assert rig.device.outputs_on() == [1]
    io.set_output(True)
    core.set_voltage(0.9)
    assert (core.read_voltage(), io.read_voltage()) == pytest.approx((0.9, 2.5), abs=0.03)
    io.set_output(False)
    assert rig.device.outputs_on() == [1]
    assert max(state.voltage_v for state in rig.load.history) < 1.25


@pytest.mark.parametrize("model", ["e36312a", "dp832", "hmp4040"])
def test_over_voltage_trips_and_configuring_clears_it(rig):
    supply, _ = powered(rig)
    rig.server.call(lambda: rig.say("VOLT 1.9"))
    assert supply.is_limiting()
    assert rig.device.outputs_on() == []
    supply.configure(CORE)
    supply.set_output(True)
    assert not supply.is_limiting()
    assert rig.device.outputs_on() == [1]


@pytest.mark.parametrize("model", SOURCES)
def test_nothing_passes_the_ceiling_or_goes_on_without_limits(rig):
    supply = rig.open().supply(1)
    with pytest.raises(BenchError, match="has not been given its limits"):
        supply.set_output(True)
    supply.configure(CORE)
    for volts in (1.51, -0.1, float("nan")):
        with pytest.raises(InputError, match="outside"):
            supply.set_voltage(volts)
    with pytest.raises(InputError, match="current limit of 50 A"):
        supply.configure(replace(CORE, current_limit_a=50))
    assert not any(state.on for state in rig.load.history)


@pytest.mark.parametrize("model", SOURCES)
def test_a_reset_between_configuring_and_switching_on_is_noticed(rig):
    supply = rig.open().supply(1)
    supply.configure(CORE)
    rig.server.call(rig.device.reset)
    with pytest.raises(BenchError, match="has changed since"):
        supply.set_output(True)
    assert not any(state.on for state in rig.load.history)


@pytest.mark.parametrize("model", ["e36312a", *models("smu")])
def test_remote_sense(rig):
    powered(rig, replace(CORE, remote_sense=True))
    assert rig.load.state.remote_sense


@pytest.mark.parametrize("model", ["dp832", "spd3303x"])
def test_remote_sense_is_refused_without_terminals(rig):
    with pytest.raises(InputError, match="no sense terminals"):
        powered(rig, replace(CORE, remote_sense=True))


@pytest.mark.parametrize("limit_a", [0.25, 0.05, 0.1, 0.002])
@pytest.mark.parametrize("model", models("smu"))
def test_an_smu_gets_its_limit_back_on_leaving_the_low_range(rig, limit_a):
    _, ammeter = powered(rig, replace(CORE, current_limit_a=limit_a))
    ammeter.select_range(low_range(ammeter))
    assert ammeter.read_current() == pytest.approx(0.2e-3, rel=2e-3)
    assert rig.load.state.current_limit_a == pytest.approx(1.025e-3, rel=0.025)
    ammeter.select_range(ammeter.ranges[-1])
    assert rig.load.state.current_limit_a == pytest.approx(limit_a)
    assert max(state.current_limit_a for state in rig.load.history if state.on) <= limit_a


@pytest.mark.parametrize("model", ["2400", "b2902a"])
def test_a_reading_never_switches_an_smu_on(rig):
    with pytest.raises(BenchError, match="output is off"):
        rig.open().ammeter().read_current()
    assert rig.device.outputs_on() == []
    assert rig.error() == 0


@pytest.mark.parametrize("model", ["2400", "2450"])
def test_the_operators_choice_of_terminals_is_kept(rig):
    rig.say(":ROUT:TERM REAR")
    powered(rig)
    assert rig.say(":ROUT:TERM?") == "REAR"


@pytest.mark.parametrize("model", models("meter"))
def test_a_meter_is_within_its_claims_on_every_range(rig):
    ammeter = rig.open().ammeter()
    rig.load.drive(SourceState(True, 1.2, 1.0))
    for chosen in ammeter.ranges:
        rig.load.ohm = 1.2 / (0.6 * chosen.full_scale_a)
        ammeter.select_range(chosen)
        true_a = rig.load.observe().current_a
        assert abs(ammeter.read_current() - true_a) <= chosen.accuracy.limit(true_a)
        assert 0 < rig.load.burden_ohm <= chosen.burden_ohm


@pytest.mark.parametrize("model", models("meter"))
def test_an_overload_is_not_a_reading(rig):
    ammeter = rig.open().ammeter()
    rig.load.ohm = 10
    rig.load.drive(SourceState(True, 1.2, 1.0))
    ammeter.select_range(low_range(ammeter))
    with pytest.raises(BenchError, match="overloaded"):
        ammeter.read_current()


@pytest.mark.parametrize("model", models("generator"))
def test_a_generator_gives_what_was_asked_whatever_offsets_were_left(rig):
    rig.say("POW:OFFS -10", "FREQ:OFFS 1e6", "OUTP ON")
    generator = rig.open().generator()
    generator.configure(level_dbm=4, ceiling_dbm=7)
    assert not rig.connector.on
    freq_hz = min(715_123_456, generator.frequency_range_hz[1] - 876_544)
    generator.set_frequency(freq_hz)
    generator.set_output(True)
    assert generator.output_is_on()
    assert rig.connector.level_dbm == pytest.approx(4, abs=0.5)
    assert abs(rig.connector.freq_hz - freq_hz) <= generator.frequency_accuracy.limit(freq_hz)


@pytest.mark.parametrize("model", ["smb100a", "smc100a", "n5171b", "n5181a"])
def test_the_ceiling_also_holds_against_the_knob(rig):
    generator = rig.open().generator()
    generator.configure(level_dbm=4, ceiling_dbm=7)
    generator.set_output(True)
    rig.say("POW 15")
    assert rig.connector.level_dbm == pytest.approx(7, abs=0.5)


@pytest.mark.parametrize("model", ["ssg3032x"])
def test_a_generator_refuses_what_is_out_of_bounds(rig):
    generator = rig.open().generator()
    with pytest.raises(InputError, match="above the ceiling"):
        generator.configure(level_dbm=8, ceiling_dbm=7)
    with pytest.raises(InputError, match="outside"):
        generator.set_frequency(9e9)
    with pytest.raises(BenchError, match="did not take `:POW 25`"):
        generator.configure(level_dbm=25, ceiling_dbm=30)
    with pytest.raises(BenchError, match="has not been given its limits"):
        generator.set_output(True)


def test_the_hot_path_takes_one_round_trip():
    with Rig("smb100a") as rig:
        generator = rig.open().generator()
        rig.transcript.clear()
        generator.set_frequency(10e6)
        assert rig.transcript == [f"core supply {t}" for t in ("> :FREQ 10000000", "> :FREQ?", "< 10000000")]
    with Rig("2450") as rig:
        supply, _ = powered(rig)
        rig.transcript.clear()
        supply.read_settings()
        assert len(rig.sent()) == 1


@pytest.mark.parametrize(
    ("model", "ask", "message"),
    [
        ("smb100a", lambda i: i.supply(1), "SMB100A cannot be a supply"),
        ("smb100a", lambda i: i.ammeter(), "SMB100A cannot be an ammeter"),
        ("dmm6500", lambda i: i.generator(), "DMM6500 cannot be a generator"),
        ("spd3303x", lambda i: i.supply(3), "SPD3303X has no programmable channel 3; it has 1, 2"),
    ],
)
def test_a_role_that_the_model_cannot_play(rig, ask, message):
    with pytest.raises(InputError, match=message):
        ask(rig.open())
