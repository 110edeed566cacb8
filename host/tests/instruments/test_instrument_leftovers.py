"""What the last user left in an instrument, and what particular models must be protected from."""

from dataclasses import replace

import pytest
from instrument_rig import Rig, low_range, models

from saberkit.errors import BenchError, InputError
from saberkit.instruments import SupplySetup
from saberkit.virtual.wiring import SourceState

CORE = SupplySetup(voltage_v=1.2, current_limit_a=0.25, over_voltage_v=1.5)
IO = SupplySetup(voltage_v=2.5, current_limit_a=0.05, over_voltage_v=2.75)
EMULATING = "KEITHLEY INSTRUMENTS,MODEL 2400,04000000,1.6.7c"


@pytest.fixture
def rig(model):
    with Rig(model) as rig:
        yield rig


def leave(rig, commands):
    rig.say(*commands.split("|"))
    assert not rig.device.has_error_queue or rig.error() == 0


def power(supply, setup=CORE):
    supply.configure(setup)
    supply.set_output(True)
    return supply


@pytest.mark.parametrize(
    ("model", "commands"),
    [
        ("hmp4040", "INST:NSEL 2|VOLT 12|OUTP:SEL ON|INST:NSEL 4|OUTP:SEL ON"),
        ("e36312a", "VOLT 12,(@2)|OUTP:COUP:CHAN ALL"),
        ("e3631a", "INST:NSEL 2|VOLT 12"),
        ("e3646a", "INST:NSEL 2|VOLT 7|OUTP:TRAC ON"),
    ],
)
def test_switching_on_puts_no_voltage_on_another_channel(rig, commands):
    leave(rig, commands)
    power(rig.open().supply(1))
    assert rig.load.state.on
    assert not any(state.on and state.voltage_v > 0.03 for state in rig.loads[2].history)


@pytest.mark.parametrize(
    ("model", "commands", "ours", "other"),
    [
        ("dp832", ":OUTP:TRAC CH2,ON", 2, 1),
        ("dp831a", ":OUTP:TRAC CH2,ON", 2, 3),
        ("spd3303x", "OUTP:TRACK 1", 2, 1),
        ("e36312a", "OUTP:TRAC ON", 2, 3),
        ("e36312a", "OUTP:PAIR SER", 2, 3),
        ("e36311a", "OUTP:TRAC ON", 2, 3),
    ],
)
def test_no_channel_follows_another(rig, commands, ours, other):
    leave(rig, commands)
    power(rig.open().supply(ours), IO)
    assert rig.device.channels[other].volts == 0


@pytest.mark.parametrize(
    ("model", "commands", "query", "known"),
    [
        ("dp832", ":TIME ON", ":TIME?", "0"),
        ("dp832", ":DELAY ON", ":DELAY?", "0"),
        ("spd3303x", "TIMER CH1,ON|TIMER CH2,ON", "SYST:STAT?", "0x0094"),  # only channel 2's is left on
        ("e36312a", "VOLT:MODE LIST,(@1)", "VOLT:MODE? (@1)", "FIX"),
        ("e3640a", "VOLT:PROT:STAT OFF", "VOLT:PROT:STAT?", "1"),
    ],
)
def test_what_would_step_or_unguard_the_voltage_is_undone(rig, commands, query, known):
    leave(rig, commands)
    power(rig.open().supply(1))
    assert rig.say(query) == known


@pytest.mark.parametrize(
    ("model", "commands"),
    [
        ("2450", ":CALC:CURR:MATH:STAT ON|:SENS:CURR:REL:STAT ON"),
        ("2602b", "smua.measure.rel.enablei = 1|format.asciiprecision = 1"),
        ("b2902a", ":CALC1:MATH:STAT ON|:CALC1:OFFS:STAT ON"),
        ("dmm6500", ":CALC:CURR:MATH:STAT ON|:SENS:CURR:REL:STAT ON"),
        ("34465a", ":CALC:SCAL ON|:CURR:NULL ON"),
        ("34410a", ":CALC:STAT ON|:CURR:NULL ON"),
        ("34401a", ":CALC:STAT ON"),
        ("2000", ":CALC:STAT ON|:CURR:REF:STAT ON"),
    ],
)
def test_math_and_offsets_do_not_reach_a_reading(rig, commands):
    leave(rig, commands)
    instrument = rig.open()
    if instrument.supplies:
        power(instrument.supply())
    else:
        rig.load.drive(SourceState(True, 1.2, 0.25))
    ammeter = instrument.ammeter()
    ammeter.select_range(low_range(ammeter))
    assert ammeter.read_current() == pytest.approx(rig.load.observe().current_a, rel=0.015)


@pytest.mark.parametrize(
    ("model", "commands"),
    [
        ("ssg3032x", ":SWE:STAT FREQ"),
        ("ssg3032x", ":SWE:STAT LEV"),
        ("smb100a", ":POW:MODE SWE|:FREQ:MODE SWE"),
        ("n5171b", ":POW:MODE LIST|:FREQ:MODE LIST"),
        ("e8257d", ":POW:MODE LIST|:FREQ:MODE LIST"),
        ("33522b", ":FREQ:MODE SWE|:OUTP:LOAD INF|:VOLT:LIM:HIGH 0.1|:VOLT:LIM:STAT ON"),
    ],
)
def test_a_sweep_is_stopped(rig, commands):
    leave(rig, commands)
    generator = rig.open().generator()
    for _ in range(2):
        generator.configure(level_dbm=10, ceiling_dbm=10)
    generator.set_frequency(20e6)
    generator.set_output(True)
    assert rig.connector.freq_hz == pytest.approx(20e6, rel=1e-5)
    assert rig.connector.level_dbm == pytest.approx(10, abs=0.5)


@pytest.mark.parametrize(
    ("model", "command"),
    [("2450", ":CALC:CURR:MATH:STAT ON"), ("b2902a", ":CALC1:OFFS:STAT ON"), ("34401a", ':FUNC "VOLT"')],
)
def test_a_mode_that_is_changed_during_a_run_is_noticed(rig, command):
    instrument = rig.open()
    if instrument.supplies:
        power(instrument.supply())
    ammeter = instrument.ammeter()
    ammeter.select_range(ammeter.ranges[-1])
    leave(rig, command)
    with pytest.raises(BenchError, match="has changed since"):
        ammeter.select_range(low_range(ammeter))


@pytest.mark.parametrize("driver", [None, "keithley-2400", "keithley-2450"])
@pytest.mark.parametrize("model", ["2400"])
def test_a_2450_in_emulation_is_switched_off_and_never_on(rig, driver):
    rig.device.identity = EMULATING
    rig.say(":OUTP ON")
    supply = rig.open(driver=driver).supply()
    supply.set_output(False)
    assert rig.device.outputs_on() == []
    with pytest.raises(BenchError, match=r"in 2400 emulation.*Command Set"):
        supply.configure(CORE)


@pytest.mark.parametrize("model", models("smu"))
def test_an_smu_damps_the_boards_capacitance_or_the_user_is_told_once(rig):
    supply = rig.open().supply()
    for _ in range(2):
        supply.configure(CORE)
    damped = rig.device.channels[1].flags.get("high capacitance", False)
    assert ["20 nF" in warning for warning in rig.warnings] == ([] if damped else [True])


@pytest.mark.parametrize("model", ["2450"])
def test_a_limit_just_past_a_range_is_never_raised(rig):
    power(rig.open().supply(), replace(CORE, current_limit_a=0.1055))
    assert rig.load.state.current_limit_a == pytest.approx(0.105)


@pytest.mark.parametrize("model", ["2450", "b2902a", "dp832", "spd3303x", "hmp4040"])
def test_a_stale_flag_is_not_believed(rig):
    supply = power(rig.open().supply())
    for ohm, limiting in ((0.1, True), (6000, False)):
        supply.read_voltage()
        rig.load.ohm = ohm
        assert rig.device.channels[1].shows_limiting() != limiting
        assert supply.is_limiting() == limiting


@pytest.mark.parametrize("model", ["e3631a", "e3646a"])
def test_a_supply_with_one_switch_feeds_one_rail(rig):
    instrument = rig.open()
    instrument.supply(1).configure(CORE)
    with pytest.raises(InputError, match="switches all its outputs together"):
        instrument.supply(2).configure(IO)


@pytest.mark.parametrize(
    ("model", "ask", "message"),
    [
        ("e36311a", lambda i: i.supply(3), "no programmable channel 3"),
        ("dp831a", lambda i: i.supply(3), "no programmable channel 3"),
        ("b2901bl", lambda i: i.supply(2), "no programmable channel 2"),
        ("e36311a", lambda i: i.supply(1).configure(replace(CORE, remote_sense=True)), "no sense terminals"),
        ("33522b", lambda i: i.generator().set_frequency(31e6), "to 30 MHz"),
        ("smb100b", lambda i: i.generator().set_frequency(1.05e9), "to 1 GHz"),
    ],
)
def test_a_relative_has_its_own_limits(rig, ask, message):
    with pytest.raises(InputError, match=message):
        ask(rig.open())
