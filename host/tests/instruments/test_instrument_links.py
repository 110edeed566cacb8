"""Links of every kind: silent and frozen instruments, serial lines, and replaying a log."""

import contextlib
import socket
import struct
import threading

import pytest
from instrument_rig import Rig, models
from line_proxy import LineProxy, damaging

from saberkit.bench.config import InstrumentConfig
from saberkit.clock import WallClock
from saberkit.errors import BenchError, InputError
from saberkit.instruments import ReplayDiverged, ScpiReplay, SerialLine, SupplySetup, open_instrument
from saberkit.instruments.transport import LinkError, ReplyTimeout, Transport

CORE = SupplySetup(voltage_v=1.2, current_limit_a=0.25, over_voltage_v=1.5)
FROZEN_TIMEOUT_S = 0.1


@pytest.mark.parametrize("model", models("supply", "smu", "generator"))
def test_off_is_sent_to_an_instrument_that_has_just_fallen_silent(model, monkeypatch):
    with Rig(model) as rig:
        instrument = rig.open()
        output = instrument.clock_source or instrument.supply()
        output.configure(*((4, 7) if instrument.clock_source else (CORE,)))
        output.set_output(True)

        def silence(transport, timeout_s):
            raise ReplyTimeout("no reply in time")

        monkeypatch.setattr(Transport, "read", silence)
        with pytest.raises(BenchError):
            output.set_output(False)
        assert rig.server.call(rig.device.outputs_on) == []


def serve_one_link(listener, done):
    """Answers VXI-11's `create_link`, and then freezes."""
    with contextlib.suppress(OSError), listener.accept()[0] as connection:
        call = connection.recv(4096)
        reply = call[4:8] + struct.pack(">9I", 1, 0, 0, 0, 0, 0, 1, 0, 1024)
        connection.sendall(struct.pack(">I", 1 << 31 | len(reply)) + reply)
        done.wait()


@pytest.mark.parametrize(
    ("address", "opens"),
    [("127.0.0.1,{}::inst0", False), ("127.0.0.1,{}::inst0", True), ("127.0.0.1::hislip0,{}", False)],
    ids=["VXI-11 at opening", "VXI-11 at a query", "HiSLIP at opening"],
)
def test_a_frozen_instrument_is_given_up_on_without_the_back_ends_waits(address, opens):
    done = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        if opens:
            threading.Thread(target=serve_one_link, args=(listener, done), daemon=True).start()
        resource = f"TCPIP::{address.format(listener.getsockname()[1])}::INSTR"
        # The back end's own timeouts, of 5 s each, give other messages.
        with pytest.raises(BenchError, match="3 times: it does not respond"):
            open_instrument(
                resource, clock=WallClock(), attendant=None, transcript=print, timeout_s=FROZEN_TIMEOUT_S
            )
        done.set()


def test_a_serial_line_is_set_from_the_bench_files_keys():
    keys = {"baud": 4800, "parity": "Even", "data_bits": 7, "stop_bits": 2, "flow_control": "dtr-dsr"}
    section = InstrumentConfig(resource="ASRLloop://::INSTR", termination="cr", **keys)
    line = SerialLine.from_keys(section.model_dump(exclude_none=True))
    transport = Transport(section.resource, "@py", section.termination, 20, line)
    transport.write("*IDN?")
    visa = transport._session.visa
    port = visa.visalib.sessions[visa.session].interface
    assert (port.baudrate, port.parity, port.bytesize, port.stopbits, port.dsrdtr) == (4800, "E", 7, 2, True)
    assert transport.read(20) == "*IDN?"
    transport.close()


def test_serial_keys_on_another_link_are_refused():
    with pytest.raises(InputError, match="is no serial port"):
        Transport("TCPIP::127.0.0.1::1::SOCKET", "@py", None, 1, SerialLine(baud=4800))


@pytest.mark.parametrize("model", ["34401a", "e3631a"])
def test_an_old_instrument_on_a_serial_port_is_put_in_remote(model):
    with Rig(model) as rig:
        instrument = rig.open(resource=f"ASRLsocket://127.0.0.1:{rig.resource.split('::')[2]}::INSTR")
        instrument.link.check_errors("opening")
        assert "SYST:REM" in rig.sent()


def session(instrument):
    supply = instrument.supply()
    supply.configure(CORE)
    supply.set_output(True)
    return supply.read_voltage(), instrument.ammeter().read_current(), supply.is_limiting()


def test_a_log_replays_with_its_mishaps(tmp_path, monkeypatch):
    read, failures = Transport.read, {9: ReplyTimeout("no reply in time"), 30: LinkError("reset by peer")}
    reads = iter(range(10_000))

    def failing_read(transport, timeout_s):
        if failure := failures.get(next(reads)):
            raise failure
        return read(transport, timeout_s)

    monkeypatch.setattr(Transport, "read", failing_read)
    with Rig("2450") as rig, LineProxy(rig.resource) as proxy:
        proxy.replies = damaging(20, lambda line: b"\x01\xfe\\" + line)
        figures = session(rig.open(resource=proxy.resource))
    assert sum(" ! " in line for line in rig.transcript) == 3
    log = tmp_path / "scpi.log"
    log.write_text("\ufeff" + "\r\n".join(["WARNING: another line", *rig.transcript]), encoding="utf-8")

    replay, again = ScpiReplay.load(log), []
    with Rig("dp832") as clock:
        assert session(clock.open(replay=replay, transcript=again.append)) == figures
        assert (again, replay.unplayed("core supply")) == (rig.transcript, 0)
        supply = clock.open(replay=ScpiReplay.load(log)).supply()
        with pytest.raises(
            ReplayDiverged, match=r"is sent `:OUTP\?`, but line \d+ of the log is `> :OUTP OFF`"
        ):
            supply.output_is_on()
        with pytest.raises(ReplayDiverged, match="does not open the core supply"):
            clock.open(replay=replay)
