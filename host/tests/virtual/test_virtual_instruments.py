"""The virtual instruments' dialects and quirks, typed at directly with no driver."""

import statistics

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from instrument_rig import Panel, scpi_smus

from saberkit.errors import InputError
from saberkit.virtual.instruments import MODELS
from saberkit.virtual.wiring import SourceState

HEADERS = "VOLT CURR OUTP FREQ POW READ? MEAS:CURR? SENS:FUNC FORM:ELEM CONF:CURR SENS:CURR:RANG *RST :"
PIECES = "| |,|;|\"|'CURR'|(@1:3)|(@|CH2|CH0|ON|1e999|-1|0|MAX|?|é"
SOURCE_1V2 = (":SOUR:VOLT:ILIM 0.25", ":SOUR:VOLT 1.2", ":OUTP ON")


@pytest.mark.parametrize("model", MODELS)
def test_the_identity_says_simulated(model):
    assert "SIMULATED" in Panel(model).say("*idn?")


def test_an_unknown_model():
    with pytest.raises(InputError, match="did you mean 'dp832'"):
        Panel("dp8322")


@pytest.mark.parametrize(
    "command",
    [
        "SOUR:VOLT 1.2",
        ":source1:voltage:level:immediate:amplitude 1200 mV",
        "VOLT\t+12E-1",
        "SOUR:VOLT 1;VOLT 1.2",
    ],
)
def test_spellings_of_one_command(command):
    assert float(Panel("2450").say(command, "SOUR:VOLT?")) == pytest.approx(1.2)


def test_a_message_may_arrive_in_pieces():
    device = Panel("smb100a").device
    assert device.receive(b"FREQ 500 M") == b""
    assert device.receive(b"Hz\r\nFREQ?;:POW?\nOUTP?\n") == b"500000000;-30\n0\n"


@pytest.mark.parametrize(
    ("model", "command", "code"),
    [
        ("2450", "SOURC:VOLT 1", -113),
        ("2450", "SOUR:VOLT", -109),
        ("2450", "SOUR:VOLT 1,2", -108),
        ("2450", "SOUR:VOLT one", -104),
        ("2450", "SOUR:VOLT 1 A", -131),
        ("2450", "SOUR2:VOLT 1", -114),
        ("2450", "SOUR:VOLT:RANG 2;:SOUR:VOLT 2.5", -222),
        ("2450", "SOUR:VOLT:PROT 1.5", -224),
        ("2450", "SENS:FUNC CURR", -104),
        ("2450", "SENS:CURR:PROT 0.25", -113),
        ("2450", "SENS:CURR:RANG 1e-3;:SOUR:VOLT:ILIM 0.25", -221),
        ("2450", "SOUR:VOLT 1;OUTP ON", -113),
        ("2400", "SOUR:VOLT:ILIM 0.25", -113),
        ("2400", "SENS:CURR:RANG 1", 824),
        ("2400", ":READ?", 803),
        ("e36312a", "VOLT 7,(@1)", -222),
        ("e36312a", "CURR 0.001,(@1)", -222),
        ("e36312a", "VOLT 1,(@4)", -222),
        ("e36312a", "OUTP CH1,ON", -224),
        ("dp832", "VOLT 1,(@1)", -108),
        ("dp832", "SOUR3:VOLT 6", -222),
        ("spd3303x", "*OPC?", -113),
        ("spd3303x", "OUTP? CH1", -113),
        ("spd3303x", "VOLT:PROT 1.5", -113),
        ("hmp4040", "INST:NSEL 5", -222),
        ("dmm6500", "SENS:CURR:NPLC?", -221),
        ("34465a", "*LANG?", -113),
        ("smb100a", "FREQ 2 GHz", -222),
        ("n5171b", "POW:LIM:AMPL 7", -113),
    ],
)
def test_what_the_real_one_refuses_gets_an_error_and_no_reply(model, command, code):
    panel = Panel(model)
    assert panel.say(command) is None
    assert [panel.error(), panel.error()] == [code, 0]


def test_the_error_queue_overflows():
    panel = Panel("e36312a")
    panel.say(*["BOGUS"] * 50)
    assert [panel.error() for _ in range(21)] == [-113] * 19 + [-350, 0]


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.data())
def test_no_message_crashes_an_instrument(model, data):
    message = st.tuples(
        st.sampled_from(HEADERS.split()),
        st.lists(st.sampled_from(PIECES.split("|")), max_size=4).map("".join),
    )
    panel = Panel(model)
    panel.say(*data.draw(st.lists(message.map(" ".join), min_size=1, max_size=12)))
    assert panel.say("*IDN?") == panel.device.identity


@pytest.mark.parametrize("model", scpi_smus())
def test_a_forgotten_limit_gives_a_believable_tenth_of_a_milliampere(model):
    panel = Panel(model)
    panel.say(":SOUR:VOLT 1.2", ":OUTP ON")
    assert panel.load.observe().current_a == pytest.approx(0.1e-3, rel=0.06)


def test_meas_on_a_2400_resets_the_limit_and_switches_on():
    panel = Panel("2400")
    panel.say(":SENS:CURR:PROT 0.25", ":SOUR:VOLT 1.2")
    reply = panel.device.receive(b":MEAS:CURR?\n")
    volts, amperes, ohms, _, status = map(float, reply.split(b","))
    assert reply.endswith(b"\r\n")
    assert (volts, ohms, int(status) & 8) == (1.2, 9.91e37, 8)
    assert amperes == pytest.approx(105e-6, rel=1e-2)


def test_a_fixed_range_clamps_a_2400():
    panel = Panel("2400")
    panel.load.ohm = 10
    reply = panel.say(":SENS:CURR:PROT 0.25", ":SENS:CURR:RANG 1e-3", ":SOUR:VOLT 1.2", ":OUTP ON", ":READ?")
    assert float(reply.split(",")[1]) == pytest.approx(1.05e-3, rel=1e-3)
    assert int(float(reply.split(",")[4])) >> 16 & 1


def test_changing_the_sense_mode_switches_a_2400_off():
    assert Panel("2400").say(":OUTP ON", ":SYST:RSEN ON", ":OUTP?") == "0"


def test_a_measurement_switches_a_b2900_on_unless_told_not_to():
    panel = Panel("b2902a")
    assert float(panel.say(":OUTP2:ON:AUTO 0", ":MEAS:CURR? (@1,2)").split(",")[1]) == 9.91e37
    assert panel.device.outputs_on() == [1]


def test_a_2450_reports_the_set_voltage_without_read_back():
    panel = Panel("2450")
    panel.say(":SOUR:VOLT 1.2", ":OUTP ON")
    assert float(panel.say(':READ? "defbuffer1",SOUR')) == pytest.approx(0.63, abs=0.01)
    assert float(panel.say(":SOUR:VOLT:READ:BACK OFF", ':READ? "defbuffer1",SOUR')) == 1.2


def test_a_command_without_a_list_goes_to_the_selected_channel():
    panel = Panel("e36312a")
    reply = panel.say("INST:NSEL 2", "VOLT 2.5", "VOLT? (@1,2)")
    assert reply == "+0.00000000E+00,+2.50000000E+00"


def test_a_dp832_trips_only_when_enabled_and_well_above_its_level():
    panel = Panel("dp832")
    assert panel.say(":OUTP:OVP:VAL CH1,1.5", ":SOUR1:VOLT 2.004", ":OUTP CH1,ON", ":OUTP? CH1") == "ON"
    assert panel.say(":SOUR1:VOLT?") == "2.000"
    assert panel.say(":SOUR1:VOLT 1.7", ":OUTP:OVP CH1,ON", ":OUTP:OVP:QUES? CH1") == "NO"
    assert panel.say(":SOUR1:VOLT 2", ":OUTP:OVP:QUES? CH1") == "YES"
    assert not panel.load.state.on


def test_the_status_word_of_an_spd3303x():
    panel = Panel("spd3303x")
    panel.loads[2].ohm = 0.1
    assert panel.say("CH2:VOLT 1;OUTP CH1,ON", "OUTP CH2,ON", "SYST:STAT?") == "0x0026"


def test_the_master_of_an_hmp_switches_every_chosen_channel():
    panel = Panel("hmp4040")
    panel.say("INST:NSEL 3", "OUTP:SEL ON")
    assert panel.device.outputs_on() == []
    panel.say("INST:NSEL 1", "OUTP ON")
    assert panel.device.outputs_on() == [1, 3]


def test_conf_resets_the_integration_time():
    assert float(Panel("34465a").say("CURR:DC:NPLC 1", "CONF:CURR:DC 0.001", "CURR:NPLC?")) == 10


@pytest.mark.parametrize(("model", "opens"), [("34465a", False), ("dmm6500", True)])
def test_a_range_change_may_open_the_circuit(model, opens):
    panel = Panel(model)
    burdens = []
    panel.load.insert_meter = burdens.append
    panel.say("SENS:CURR:RANG 1e-3")
    assert (max(burdens) > 1e6, 100 <= burdens[-1] <= 170) == (opens, True)


def test_a_reading_takes_bench_time():
    panel = Panel("34465a")
    panel.load.drive(SourceState(True, 1.2, 1.0))
    panel.say("CONF:CURR:DC 0.001", "CURR:NPLC 100", "READ?")
    assert panel.timeline.now() == pytest.approx(4, abs=0.01)


def test_a_ceiling_survives_a_reset_and_clips_in_silence():
    panel = Panel("smb100a")
    assert panel.say("POW:LIM:AMPL 7", "*RST", "POW 12", "POW?") == "12"
    assert panel.connector.level_dbm == pytest.approx(7, abs=0.5)


def test_a_level_offset_changes_what_a_level_means():
    panel = Panel("smc100a")
    panel.say("POW:OFFS -10", "POW 4")
    assert panel.connector.level_dbm == pytest.approx(14, abs=0.5)


def errors_of_readings(seed):
    panel = Panel("2450", seed)
    panel.say(*SOURCE_1V2, ":SENS:CURR:RANG 1e-3")
    return [float(panel.say(":READ?")) - panel.load.observe().current_a for _ in range(10)]


def test_errors_come_from_the_seed_and_stay_within_the_data_sheet():
    limit_a = 0.0002 * 0.2e-3 + 60e-9
    errors = [errors_of_readings(seed) for seed in range(60)]
    assert errors[0] == errors_of_readings(0)
    assert limit_a / 3 < max(abs(error) for unit in errors for error in unit) < limit_a
    noise_a = statistics.mean(map(statistics.stdev, errors))
    assert 1e-9 < noise_a < statistics.stdev(map(statistics.mean, errors)) / 3
