"""The examples of docs/adding-an-instrument.md, against instruments that know nothing of the kit."""

import re
import socketserver
import threading
import tomllib
from contextlib import ExitStack
from pathlib import Path

import pytest

import saberkit
from saberkit import BenchConfig, BenchError, InputError, tomlfile

PAGE = (Path(__file__).parents[3] / "docs" / "adding-an-instrument.md").read_text(encoding="utf-8")
GENERATOR, LASER, USE = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
GENERATOR_TABLE, LASER_TABLE = map(tomllib.loads, re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL))


class Parrot(socketserver.StreamRequestHandler):
    """Keeps whatever it is set to, and says it back."""

    disable_nagle_algorithm = True

    def handle(self):
        settings = self.server.settings
        for line in self.rfile:
            header, _, value = line.decode().strip().lstrip(":").partition(" ")
            if value:
                settings[header] = value
            elif header.endswith("?"):
                self.wfile.write(f"{settings.get(header[:-1], 0)}\n".encode())


@pytest.fixture
def acme():
    with ExitStack() as stack:

        def start(model):
            server = stack.enter_context(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Parrot))
            server.daemon_threads = True
            server.settings = {"*IDN": f"Acme,{model},1,1.0", "SYST:ERR": '0,"No error"'}
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return f"TCPIP::127.0.0.1::{server.server_address[1]}::SOCKET", server.settings

        yield start


def add(lab, folder, tables):
    lab.config = tomlfile.validate(
        BenchConfig, lab.config.model_dump(exclude_none=True) | tables, folder=folder
    )


def test_a_driver_for_a_known_role(virtual, acme, tmp_path):
    lab, (resource, settings) = virtual(), acme("RF1")
    (tmp_path / "acme_rf1.py").write_text(GENERATOR)
    add(lab, tmp_path, {"generator": GENERATOR_TABLE["generator"] | {"resource": resource}})
    saberkit.examine(lab.config, lab.clock, lab.attendant).require_pass()
    with lab.open() as bench:
        bench.power_up()
        bench.clk2.tune(250e6)
        bench.read_back()
        assert [settings[key] for key in ("FREQ", "POW", "POW:LIM", "OUTP")] == [
            "250000000",
            "11.5",
            "12",
            "ON",
        ]
    assert settings["OUTP"] == "OFF"


def test_a_new_kind_of_resource(virtual, acme, tmp_path):
    lab, (resource, settings) = virtual(), acme("L1")
    (tmp_path / "laser.py").write_text(LASER)
    add(lab, tmp_path, {"resources": {"laser": LASER_TABLE["resources"]["laser"] | {"resource": resource}}})
    saberkit.examine(lab.config, lab.clock, lab.attendant).require_pass()
    with lab.open() as bench:
        exec(USE, {"saberkit": saberkit, "bench": bench})
        assert (settings["POW"], settings["OUTP"]) == ("0.02", "ON")
        assert bench.devices.identities()["instruments"]["laser"]["driver"] == "acme-laser"
        with pytest.raises(InputError, match=r"0\.05 W at most"):
            bench.resources["laser"].shine(1)
        settings["POW"] = "0.04"
        bench.transcript.lines.clear()
        with pytest.raises(BenchError, match="laser"):
            bench.read_back()
        sent = [line for line in bench.transcript.lines if " > " in line]
        assert next(line for line in sent if "OFF" in line) == "laser > OUTP OFF"
        bench.resources["laser"].shine(0.01)  # with the chip unpowered
    assert settings["OUTP"] == "OFF"
    settings["OUTP"] = "ON"
    lab.open().switch_off()
    assert settings["OUTP"] == "OFF"


def test_a_resource_that_cannot_be_made_safe_is_refused(virtual, acme, tmp_path):
    lab, (resource, _) = virtual(), acme("L1")
    (tmp_path / "laser.py").write_text(LASER.replace("make_safe", "off"))
    add(lab, tmp_path, {"resources": {"laser": LASER_TABLE["resources"]["laser"] | {"resource": resource}}})
    with pytest.raises(InputError, match=r"resources\.laser lacks make_safe"), lab.open():
        pass
