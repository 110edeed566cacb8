"""The link's recovery, and each instrument fault of the catalogue."""

import signal
import socket
from dataclasses import replace

import pytest
from instrument_rig import BRIEF_S, PATIENT_S, Rig, low_range, models, scpi_smus

from saberkit.errors import BenchError
from saberkit.instruments import Pacing, SupplySetup, format_value, open_instrument, replies
from saberkit.instruments.transport import Transport
from saberkit.virtual.instruments import FAULTS
from saberkit.virtual.wiring import SourceState

CORE = SupplySetup(voltage_v=1.2, current_limit_a=0.25, over_voltage_v=1.5)


@pytest.fixture
def rig(model, monkeypatch):
    """Only a reply that a fault took is given up on quickly, so a busy machine cannot fail a test."""
    with Rig(model) as rig:
        read = Transport.read

        def read_what_was_sent(transport, timeout_s):
            rig.server.call(lambda: None)
            return read(transport, BRIEF_S)

        monkeypatch.setattr(Transport, "read", read_what_was_sent)
        yield rig


def powered(rig):
    instrument = rig.open()
    instrument.supply().configure(CORE)
    instrument.supply().set_output(True)
    return instrument.supply(), instrument.ammeter()


def test_the_catalogue_covers_its_field_reports():
    assert {fault.field_report for fault in FAULTS} - {None} == {*range(1, 11), 20}


@pytest.mark.parametrize("times", [1, 2])
@pytest.mark.parametrize("model", ["2450", "dp832"])
def test_a_late_reply_is_never_the_next_reading(rig, times):
    supply, _ = powered(rig)
    rig.faults.arm("late-reply@core", times=times)
    for volts in (1.2, 0.6, 0.9):
        if volts != 1.2:
            supply.set_voltage(volts)
        assert supply.read_voltage() == pytest.approx(volts, abs=0.03)
    assert rig.faults.struck("late-reply@core") == times


@pytest.mark.parametrize("model", ["2450"])
def test_a_late_identity_is_never_a_reading(rig):
    rig.faults.arm("late-reply", times=1)
    supply, _ = powered(rig)
    after_the_first_question = rig.transcript[rig.transcript.index("core supply > *LANG?") + 1]
    assert after_the_first_question == f"core supply < {rig.device.identity}"
    assert supply.read_voltage() == pytest.approx(1.2, abs=1e-3)


@pytest.mark.parametrize("model", models("supply", "smu"))
def test_the_output_goes_off_after_ctrl_c_between_write_and_read(rig):
    supply, _ = powered(rig)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    rig.faults.arm("ctrl-c-mid-query", times=1)
    try:
        with pytest.raises(KeyboardInterrupt):
            supply.output_is_on()
    finally:
        signal.signal(signal.SIGINT, previous)
    supply.set_output(False)
    assert not supply.output_is_on()
    assert rig.device.outputs_on() == []


@pytest.mark.parametrize("fault", ["dropped-reply", "garbled-reply"])
@pytest.mark.parametrize("model", ["e36312a"])
def test_a_lost_reply_is_asked_for_again_a_bounded_number_of_times(rig, fault):
    supply, _ = powered(rig)
    rig.faults.arm(fault, times=2)
    assert supply.read_voltage() == pytest.approx(1.2, abs=0.01)
    rig.faults.arm(fault)
    with pytest.raises(BenchError, match=r"core supply at TCPIP.* failed at `MEAS:VOLT\? \(@1\)` 3 times"):
        supply.read_voltage()
    assert rig.faults.struck(fault) == 2 + 3
    rig.faults.disarm(fault)
    assert supply.output_is_on()


@pytest.mark.parametrize("model", models("supply", "smu"))
def test_any_one_reply_of_a_power_up_may_be_damaged(rig):
    instrument = rig.open()

    def power_up():
        rig.transcript.clear()
        instrument.supply().configure(CORE)
        instrument.supply().set_output(True)
        assert not instrument.supply().is_limiting()
        assert instrument.supply().read_voltage() == pytest.approx(1.2, abs=0.03)
        return sum(" < " in line for line in rig.transcript)

    count = power_up()
    for position in range(count):
        rig.faults.arm("garbled-reply", after=position, times=1)
        power_up()
    assert rig.faults.struck("garbled-reply") == count


@pytest.mark.parametrize("model", ["2450"])
def test_an_instrument_that_listens_but_never_answers_is_still_told_to_switch_off(rig):
    supply, _ = powered(rig)
    rig.faults.arm("dropped-reply")
    with pytest.raises(BenchError):
        supply.read_voltage()
    with pytest.raises(BenchError):
        supply.set_output(False)
    assert rig.device.outputs_on() == []


@pytest.mark.parametrize("model", ["spd3303x"])
def test_a_slow_supply_is_paced(rig):
    rig.faults.arm("needs-pause")
    instrument = rig.open()
    supply = instrument.supply()
    supply.configure(CORE)
    supply.set_output(True)
    assert supply.read_voltage() == pytest.approx(1.2, abs=0.03)
    assert not [line for line in rig.transcript if " ! " in line]
    instrument.link.pacing = Pacing()
    with pytest.raises(BenchError, match="no reply in time"):
        supply.read_voltage()


@pytest.mark.parametrize("model", ["spd3303x"])
def test_a_hung_supply_is_never_reported_off(rig):
    supply, _ = powered(rig)
    rig.faults.arm("hung-instrument", times=1)
    for attempt in (lambda: supply.set_output(False), supply.output_is_on):
        with pytest.raises(BenchError, match="3 times: no reply in time"):
            attempt()
    assert rig.device.outputs_on() == [1]


@pytest.mark.parametrize("model", ["2400"])
def test_reading_a_2400_takes_the_current_and_keeps_the_limit(rig):
    supply, ammeter = powered(rig)
    ammeter.select_range(low_range(ammeter))
    assert ammeter.read_current() == pytest.approx(0.2e-3, rel=2e-3)
    assert not supply.is_limiting()
    assert not [message for message in rig.sent() if "MEAS" in message or "CONF" in message]


@pytest.mark.parametrize("model", scpi_smus())
def test_a_limit_that_fell_back_shows_as_limiting(rig):
    supply, ammeter = powered(rig)
    ammeter.select_range(low_range(ammeter))
    rig.faults.arm("limit-reset", times=1)
    assert ammeter.read_current() == pytest.approx(0.1e-3, rel=0.06)
    assert supply.is_limiting()


@pytest.mark.parametrize("model", ["2400"])
def test_error_803_leaves_a_2400_usable(rig):
    supply, _ = powered(rig)
    rig.faults.arm("error-803", times=1)
    assert supply.read_voltage() == pytest.approx(1.2, abs=2e-3)
    supply.configure(CORE)
    assert any("803" in line for line in rig.transcript)


@pytest.mark.parametrize("model", models("supply", "smu"))
def test_an_ignored_limit_is_set_again_or_keeps_the_output_off(rig):
    supply = rig.open().supply()
    rig.faults.arm("ignored-limit")
    with pytest.raises(BenchError, match=r"did not take `.* 0\.25"):
        supply.configure(CORE)
    with pytest.raises(BenchError):
        supply.set_output(True)
    assert not any(state.on for state in rig.load.history)
    rig.faults.arm("ignored-limit", times=1)
    supply.configure(CORE)
    assert rig.load.state.current_limit_a == pytest.approx(0.25)


@pytest.mark.parametrize("value", [2.5e-7, 715_123_456, 1_000_000_000.5, 1.2, -30.0])
def test_numbers_survive_the_wire(value):
    assert replies.number(format_value(value)) == value


@pytest.mark.parametrize("model", models("generator"))
def test_a_rounded_frequency_is_an_error(rig):
    generator = rig.open().generator()
    rig.faults.arm("rounded-number")
    with pytest.raises(BenchError, match="`:FREQ 15123456`: it reads back 15123500"):
        generator.set_frequency(15_123_456)


@pytest.mark.parametrize("model", [name for name in models("smu", "meter") if name not in ("34401a", "2000")])
def test_the_low_range_is_left_or_that_is_an_error(rig):
    if rig.device.kind == "smu":
        _, ammeter = powered(rig)
    else:
        ammeter = rig.open().ammeter()
        rig.load.drive(SourceState(True, 1.2, 0.25))
    ammeter.select_range(low_range(ammeter))
    rig.load.ohm = 10
    assert rig.load.observe().current_a < 0.012
    rig.faults.arm("stuck-range")
    with pytest.raises(BenchError, match="did not take"):
        ammeter.select_range(ammeter.ranges[-1])
    rig.faults.arm("stuck-range", times=1)
    ammeter.select_range(ammeter.ranges[-1])
    assert rig.load.observe().current_a > 0.11


@pytest.mark.parametrize("model", ["smb100a"])
def test_a_slow_clock_hides_from_the_read_back(rig):
    """Only timing the chip finds it, which bring-up does."""
    rig.faults.arm("slow-clock")
    generator = rig.open().generator()
    generator.configure(4, 7)
    generator.set_frequency(100e6)
    generator.set_output(True)
    assert rig.connector.freq_hz == pytest.approx(95e6, rel=1e-5)


@pytest.mark.parametrize("model", ["2450"])
def test_a_dropped_connection_is_made_again(rig):
    supply, _ = powered(rig)
    with socket.create_connection(("127.0.0.1", int(rig.resource.split("::")[2]))):
        rig.server.call(lambda: None)
    supply.set_output(False)
    assert rig.device.outputs_on() == []


@pytest.mark.parametrize("model", ["2450"])
def test_a_full_disk_does_not_keep_an_output_on(rig):
    def full(line):
        raise OSError(28, "No space left on device")

    powered(rig)
    rig.open(transcript=full).supply().set_output(False)
    assert rig.device.outputs_on() == []


@pytest.mark.parametrize("model", ["e36312a"])
def test_a_refusal_comes_with_the_instruments_reason(rig):
    with pytest.raises(BenchError, match=r'did not take `VOLT:PROT 9,.*-222,"Data out of range"'):
        rig.open().supply().configure(replace(CORE, over_voltage_v=9))


def test_nobody_listening_is_a_bench_error():
    with socket.socket() as reserved, Rig("2450") as clock:
        reserved.bind(("127.0.0.1", 0))
        resource = f"TCPIP::127.0.0.1::{reserved.getsockname()[1]}::SOCKET"
        with pytest.raises(BenchError, match=r"the meter at .* failed at `\*IDN\?`"):
            open_instrument(
                resource, clock=clock, attendant=None, transcript=print, timeout_s=PATIENT_S, label="meter"
            )


def test_a_real_timeout_ends():
    with Rig("2450") as rig:
        rig.faults.arm("dropped-reply")
        with pytest.raises(BenchError, match="no reply in time"):
            rig.open(timeout_s=0.02)


@pytest.mark.parametrize(
    ("reply", "value"),
    [("+4.27150000E-01", 0.42715), ("500.00000000MHz", 5e8), (" 1.200 V", 1.2), ("-3.5dBm", -3.5)],
)
def test_number_formats(reply, value):
    assert replies.number(reply) == value


@pytest.mark.parametrize("reply", ["", "nan", "inf", "ON", "1.2,3", "V"])
def test_what_is_not_a_number(reply):
    with pytest.raises(ValueError):
        replies.number(reply)


@pytest.mark.parametrize(
    ("reply", "code"), [('+0,"No error"', 0), ("0  No Error", 0), ("", 0), ('-113,"Undefined header"', -113)]
)
def test_error_queue_formats(reply, code):
    assert replies.error_entry(reply)[0] == code
