"""`saberkit doctor`: checking a bench with its outputs off, and drafting a bench file."""

import json
import socket

import pytest
import pyvisa
import tomli_w

from saberkit.bench import BenchConfig
from saberkit.bench.doctor import Verdict, examine
from saberkit.errors import BenchError, InputError
from saberkit.instruments import SupplySetup, open_instrument, transport


@pytest.fixture(autouse=True)
def scans(monkeypatch):
    """No test lists the machine's real devices or broadcasts. This holds what a scan would find."""
    found = []
    usb = type("Usb", (), {"list_resources": staticmethod(list)})
    real = transport.Session.get_session_class

    def session_class(interface, kind):
        return usb if interface == pyvisa.constants.InterfaceType.usb else real(interface, kind)

    def scan(manager, query="?*::INSTR"):
        assert found, "the network was scanned without being asked for"
        return found

    monkeypatch.setattr(transport.Session, "get_session_class", session_class)
    monkeypatch.setattr(pyvisa.ResourceManager, "list_resources", scan)
    monkeypatch.setattr("saberkit.tester.find_ports", list)
    return found


@pytest.fixture
def nobody():
    """A port of ours on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


def examined(lab, transcript=lambda line: None, **changes):
    sections = {name: getattr(lab.config, name).model_copy(update=new) for name, new in changes.items()}
    return examine(lab.config.model_copy(update=sections), lab.clock, lab.attendant, transcript)


def said(examination, verdict):
    return [f"{found.subject}: {found.text}" for found in examination.findings if found.verdict is verdict]


def test_a_good_bench_is_never_switched_on(virtual):
    lab, lines = virtual(), []
    examination = examined(lab, lines.append)
    assert len(said(examination, Verdict.OK)) == len(examination.findings)
    assert examination.simulated
    assert "MODEL 2450" in "".join(said(examination, Verdict.OK))
    assert not [line for line in lines if "OUTP ON" in line or "READ?" in line or "MEAS" in line]
    assert lab.clk1_edges == 0


def test_what_limits_a_bench_is_a_warning(virtual):
    lab = virtual(instruments={"core": "dp832"})
    examination = examined(lab, core={"lead_ohm": 0}, generator={"level_dbm": 0}, io={"resource": "manual"})
    warnings = said(examination, Verdict.WARNING)
    topics = [
        "too much for a fine shmoo",
        "lead_ohm",
        "cannot resolve a leakage",
        "by hand",
        "level_dbm is low",
    ]
    assert [topic in text for topic, text in zip(topics, warnings, strict=True)] == [True] * 5
    examination.require_pass()


def test_one_missing_device_does_not_hide_the_others(virtual, nobody):
    lab = virtual()
    examination = examined(
        lab,
        tester={"port": f"socket://127.0.0.1:{nobody}"},
        io={"resource": f"TCPIP::127.0.0.1::{nobody}::SOCKET"},
    )
    assert [text.split(":")[0] for text in said(examination, Verdict.FAULT)] == [
        "outputs",
        "tester",
        "I/O supply",
    ]
    assert "SMB100A" in "".join(said(examination, Verdict.OK))
    assert examination.simulated is None
    with pytest.raises(BenchError, match="state of the I/O supply is unknown"):
        examination.require_pass()


def test_mistakes_that_only_the_instruments_can_show(virtual):
    lab = virtual(instruments={"core": "dp832"})
    examination = examined(lab, core={"remote_sense": True}, io={"channel": 4})
    with pytest.raises(InputError, match=r"(?s)no sense terminals.*no programmable channel 4"):
        examination.require_pass()


def test_crossed_addresses(virtual):
    lab = virtual()
    core, generator = lab.config.core.resource, lab.config.generator.resource
    examination = examined(lab, core={"resource": generator}, generator={"resource": core})
    assert said(examination, Verdict.MISTAKE) == [
        "core supply: the SMB100A cannot be a supply",
        "generator: the MODEL 2450 cannot be a generator",
    ]


def test_one_output_under_two_addresses(virtual):
    same_serial_number = virtual().config.io.resource
    examination = examined(virtual(), core={"resource": same_serial_number})
    assert "same channel of the same supply" in said(examination, Verdict.MISTAKE)[0]


def test_a_limit_that_does_not_read_back(virtual):
    assert "did not take" in said(examined(virtual(faults=["ignored-limit@io"])), Verdict.FAULT)[0]


def test_rails_that_were_left_on_go_off_in_order(virtual):
    lab = virtual()
    for section, volts in ((lab.config.core, 1.2), (lab.config.io, 2.5)):
        found = open_instrument(
            section.resource, clock=lab.clock, attendant=None, transcript=len, timeout_s=20
        )
        found.supply().configure(SupplySetup(volts, 0.05, volts + 0.2))
        found.supply().set_output(True)
        lab.clock.sleep(1)
        found.close()
    assert "found the core supply and the I/O supply on" in said(examined(lab), Verdict.WARNING)[0]
    assert lab.outputs_on == []


def test_a_bench_in_use_is_left_alone(virtual):
    lab = virtual()
    with lab.open() as bench:
        bench.power_up()
        with pytest.raises(BenchError, match="in use"):
            examined(lab)
        assert lab.outputs_on == ["core", "io"]


def test_the_command(cli):
    done = cli("doctor", "--bench", "sim:model")
    assert (done.status, "SIMULATED" in done.out, "saberkit bringup" in done.err) == (0, True, True)
    done = cli("doctor", "--bench", "sim:model", "--fault", "ignored-limit", "--json")
    assert (done.status, json.loads(done.out)["simulated"]) == (3, True)


def test_a_mistyped_bench_file(cli, tmp_path):
    (tmp_path / "bench.toml").write_text('[core]\nresourse = "manual"\n[io]\nresource = "manual"\n')
    done = cli("doctor")
    assert (done.status, "did you mean 'resource'" in done.err) == (2, True)


def test_with_no_bench_file_it_says_how_to_get_one(cli, tmp_path):
    done = cli("doctor")
    assert (done.status, "saberkit doctor --write bench.toml" in done.err) == (2, True)
    assert cli("doctor", "--write", "bench.toml").status == 0
    config = BenchConfig.load(tmp_path / "bench.toml")
    assert (config.core.manual, config.io.manual, config.generator) == (True, True, None)


def test_a_draft_never_overwrites(cli, tmp_path):
    (tmp_path / "bench.toml").write_text("mine")
    assert cli("doctor", "--write", "bench.toml").status == 2
    assert cli("doctor", "--write", "no/such/folder.toml").status == 2
    assert (tmp_path / "bench.toml").read_text() == "mine"


def test_a_draft_gives_each_instrument_its_place_and_passes(cli, virtual, tmp_path):
    lab = virtual(instruments={"meter": "dmm6500"})
    resources = {role: section.resource for role, section in lab.config.instruments.items()}
    named = [word for resource in reversed(resources.values()) for word in ("--instrument", resource)]
    assert cli("doctor", "--write", "bench.toml", *named).status == 0
    path = tmp_path / "bench.toml"
    assert {
        role: section.resource for role, section in BenchConfig.load(path).instruments.items()
    } == resources
    path.write_text(
        path.read_text().replace('port = "auto"', tomli_w.dumps({"port": lab.config.tester.port}))
    )
    assert cli("doctor").status == 0


def test_only_a_scan_searches_the_network(cli, virtual, scans, nobody, tmp_path):
    supply = virtual().config.io.resource
    scans += [supply, f"TCPIP::127.0.0.1::{nobody}::SOCKET", "ASRL1::INSTR"]
    assert (
        supply
        not in cli("doctor", "--write", "unscanned.toml").err + (tmp_path / "unscanned.toml").read_text()
    )
    done = cli("doctor", "--scan", "--write", "scanned.toml")
    assert (done.status, done.err.count("Left out")) == (0, 1)
    config = BenchConfig.load(tmp_path / "scanned.toml")
    assert [(rail.resource, rail.channel) for rail in (config.core, config.io)] == [(supply, 1), (supply, 2)]
