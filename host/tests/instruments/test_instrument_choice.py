"""Choosing a driver, adding one, and the instrument that is worked by hand."""

import re
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
from instrument_rig import Rig

from saberkit.errors import BenchError, InputError
from saberkit.instruments import SupplySetup, open_instrument, registry

DOCS = Path(__file__).parents[3] / "docs" / "instruments.md"
CORE = SupplySetup(1.2, 0.25, 1.5)
ACME = "Acme,PS100,42,1.0"


@pytest.mark.parametrize(
    ("model", "identity", "driver"),
    [
        ("e36312a", "Keysight Technologies,E36313A,MY1,2.1.3-1.0.4-1.14", "keysight-e36300"),
        ("dp832", "RIGOL TECHNOLOGIES,DP832A,DP8B1,00.01.19", "rigol-dp800"),
        ("spd3303x", "Siglent Technologies,SPD3303X-E,SPD3X1,1.01.01.02.07R2,V3.0", "siglent-spd3303x"),
        ("hmp4040", "HAMEG,HMP2020,1,HW50020001/SW2.41", "rs-hmp"),
        ("2400", "KEITHLEY INSTRUMENTS INC.,MODEL 2401,1,A01 Aug 25 2011/A02 /T/K", "keithley-2400"),
        ("2450", "Keithley Instruments, Model 2450, 1, 1.6.4c", "keithley-2450"),
        ("b2902a", "Agilent Technologies,B2901A,MY1,2.0", "keysight-b2900"),
        ("34465a", "Agilent Technologies,34461A,MY1,A.01.08", "keysight-3446x"),
        ("n5181a", "Keysight Technologies, N5181B, MY1, B.01.86", "keysight-n5171"),
        ("ssg3032x", "Siglent Technologies,SSG3021X,1, 03.01.16r2", "siglent-ssg3000x"),
    ],
)
def test_relatives_are_recognised(model, identity, driver):
    with Rig(model) as rig:
        rig.device.identity = identity
        assert rig.open().driver == driver


def test_the_manual_lists_every_driver():
    assert set(re.findall(r"^\| `([a-z0-9-]+)` .*\| no \|$", DOCS.read_text(), re.M)) == set(
        registry._built_in_drivers()
    )


@pytest.fixture
def stranger():
    with Rig("e36312a") as rig:
        rig.device.identity = ACME
        yield rig


@pytest.fixture
def driver_file(tmp_path):
    path = tmp_path / "acme_ps100.py"
    path.write_text(re.search(r"```python\n(.*?)```", DOCS.read_text(), re.S)[1])
    return path


def test_an_unknown_model_says_what_to_do(stranger):
    with pytest.raises(
        InputError, match=f"no driver knows the core supply, '{ACME}'.*keysight-e36300.*manual"
    ):
        stranger.open()
    assert stranger.open(driver="Keysight-E36300").supply(2).output_is_on() is False


def test_the_manuals_example_driver_works_from_a_file(stranger, driver_file):
    supply = stranger.open(driver=str(driver_file)).supply()
    supply.configure(CORE)
    supply.set_output(True)
    assert supply.read_voltage() == pytest.approx(1.2, abs=0.01)
    assert not supply.is_limiting()


def test_a_plug_in_is_chosen_by_identity_or_by_name(stranger, driver_file, monkeypatch):
    monkeypatch.syspath_prepend(driver_file.parent)
    entry = EntryPoint("acme", "acme_ps100:AcmePs100", registry.ENTRY_POINT_GROUP)
    monkeypatch.setattr(registry, "_plug_ins", lambda: {"acme": entry})
    assert stranger.open().driver == stranger.open(driver="acme").driver == "acme-ps100"


def test_a_broken_plug_in_does_not_stop_known_instruments(monkeypatch):
    entry = EntryPoint("broken", "no_such_module:Driver", registry.ENTRY_POINT_GROUP)
    monkeypatch.setattr(registry, "_plug_ins", lambda: {"broken": entry})
    with Rig("2450") as rig:
        assert rig.open().driver == "keithley-2450"
        with pytest.raises(InputError, match="no_such_module:Driver cannot be loaded"):
            rig.open(driver="broken")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "cannot be loaded"),
        ("def (", "cannot be loaded"),
        ("x = 1", "must define one subclass"),
        (
            "from saberkit.instruments import Driver\nclass A(Driver): driver = 'a'",
            "must set makers and models",
        ),
    ],
)
def test_a_bad_driver_file(stranger, tmp_path, source, message):
    path = tmp_path / "bad.py"
    if source:
        path.write_text(source)
    with pytest.raises(InputError, match=message):
        stranger.open(driver=str(path))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"driver": "keithly-2450"}, "did you mean 'keithley-2450'"),
        ({"driver": "keithley-2400"}, "it needs 'keithley-2450', not 'keithley-2400'"),
        ({"termination": "newline"}, "unknown termination"),
        ({"visa_library": "@nothing"}, "cannot be loaded"),
    ],
)
def test_bad_options(options, message):
    with Rig("2450") as rig, pytest.raises(InputError, match=message):
        rig.open(**options)


@pytest.mark.parametrize("termination", ["\r\n", r"\r\n", "CRLF", "lf"])
def test_spellings_of_a_termination(termination):
    with Rig("2400") as rig:
        assert rig.open(termination=termination).driver == "keithley-2400"


@pytest.mark.parametrize("resource", ["127.0.0.1", "COM3", "TCPIP::"])
def test_what_is_not_a_resource(resource):
    with pytest.raises(InputError, match="is not a VISA resource"):
        open_instrument(resource, clock=None, attendant=None, transcript=print, timeout_s=1)


def test_another_command_set_is_named():
    with Rig("2450") as rig:
        rig.device._commands.insert(0, ("*LANG", None, lambda _: "TSP"))
        with pytest.raises(BenchError, match="set to the TSP command set, not SCPI"):
            rig.open()


class Operator:
    def __init__(self, *answers):
        self.answers = list(answers)
        self.prompts = []
        self.transcript = []
        self.instrument = open_instrument(
            "Manual",
            clock=None,
            attendant=self,
            transcript=self.transcript.append,
            timeout_s=1,
            label="core supply",
        )

    def ask(self, question):
        self.prompts.append(question)
        if question.endswith("press Enter."):
            return ""
        if not self.answers:
            raise EOFError
        return self.answers.pop(0)


def test_a_manual_supply_is_told_its_limits_with_the_output_off():
    operator = Operator("N", "1,198 V")
    supply = operator.instrument.supply()
    supply.configure(CORE)
    supply.set_output(True)
    assert (supply.output_is_on(), supply.is_limiting(), supply.read_voltage()) == (True, False, 1.198)
    off, limits, on = operator.prompts[:3]
    assert ("core supply OFF" in off, "1.2 V with a current limit of 250 mA" in limits, " ON" in on) == (
        True,
    ) * 3
    assert operator.transcript[-1] == "core supply < 1,198 V"
    with pytest.raises(InputError, match="outside"):
        supply.set_voltage(1.6)
    assert operator.instrument.ammeter().ranges[0].accuracy.offset > 1e-3


def test_a_manual_reading_needs_its_unit_and_must_fit_the_range():
    operator = Operator("0.21", "0.21 A", "210 µA", "", "", "")
    ammeter = operator.instrument.ammeter()
    ammeter.select_range(ammeter.ranges[0])
    assert ammeter.read_current() == 210e-6
    assert "give the unit" in operator.prompts[2]
    assert "more than 2 mA" in operator.prompts[3]
    with pytest.raises(BenchError, match="no usable answer"):
        ammeter.read_current()


def test_a_manual_output_is_unknown_with_nobody_there():
    with pytest.raises(BenchError, match="nobody is there"):
        Operator().instrument.supply().output_is_on()


def test_a_manual_generator_is_not_asked_twice_for_one_frequency():
    operator = Operator()
    generator = operator.instrument.generator()
    generator.configure(4, 7)
    generator.set_frequency(715.123456e6)
    generator.set_frequency(715.123456e6)
    assert operator.prompts[2:] == ["Set the core supply to 715.123456 MHz, then press Enter."]
