"""The chamber as a resource, and the person who stands in for one."""

import socket
import threading

import pytest

from saberkit import BenchConfig, BenchError, InputError, examine, tomlfile
from saberkit.bench.rails import Changed, RailFault

both_chambers = pytest.mark.parametrize("model", ["f4t", "espec"])


def with_chamber(config, **keys):
    return config.model_copy(update={"chamber": config.chamber.model_copy(update=keys)})


class Person:
    """Gives these answers in turn, and notes the board's temperature at each swap."""

    def __init__(self, lab, *answers):
        self.lab, self.answers = lab, list(answers)
        self.questions, self.warnings, self.swaps = [], [], []

    def ask(self, question):
        self.questions.append(question)
        return self.answers.pop(0)

    def warn(self, message):
        self.warnings.append(message)

    def swap_chip(self, chip):
        self.swaps.append(self.lab.temperature_c)
        self.lab.attendant.swap_chip(chip)


@both_chambers
def test_the_chip_soaks_unpowered_and_the_chamber_is_left_at_rest(virtual, model):
    lab = virtual(instruments={"chamber": model})
    lab.config = with_chamber(lab.config, soak_s=300)
    with lab.open() as bench:
        bench.power_up()
        began_s = lab.clock.now()
        bench.set_temperature(65)
        ramp_s = 39 / 5 * 60  # to within 1 °C
        assert ramp_s + 300 < lab.clock.now() - began_s < ramp_s + 340
        assert (lab.temperature_c, lab.outputs_on) == (65, [])
        assert bench.temperature_c() == pytest.approx(65, abs=2)
        bench.power_up()
        bench.set_temperature(65)
        assert bench.vdd_v == 1.2
    lab.clock.sleep(600)
    assert lab.temperature_c == 25


@pytest.mark.parametrize("celsius", [-20, 85])
def test_a_die_is_swapped_at_rest_and_powered_only_back_at_its_temperature(virtual, celsius):
    lab = virtual()
    person = Person(lab)
    with lab.open(attendant=person) as bench:
        bench.set_temperature(celsius)
        bench.swap_chip("2")
        assert person.swaps == [25]
        bench.power_up()
        assert lab.temperature_c == celsius
    assert any("moist air" in warning for warning in person.warnings) == (celsius < 0)


def test_no_path_sets_a_temperature_past_the_limits(virtual):
    lab = virtual()
    lab.config = with_chamber(lab.config, max_c=70)
    with lab.open() as bench:
        chamber = bench.devices.instrument("chamber")
        for path in (bench.set_temperature, chamber.hold, chamber.command):
            for celsius in (70.5, float("nan")):
                with pytest.raises(InputError, match=r"chamber\.max_c"):
                    path(celsius)
        assert not any("SPOINT " in line for line in bench.transcript.lines)


@pytest.mark.parametrize(
    ("fahrenheit", "error", "cause"), [(122, Changed, "50 °C"), (212, RailFault, "max_c")]
)
def test_a_set_point_changed_by_hand_is_noticed(virtual, fahrenheit, error, cause):
    lab = virtual()
    lab.config = with_chamber(lab.config, max_c=70)
    with lab.open() as bench:
        bench.set_temperature(40)
        bench.power_up()
        bench.read_back()
        bench.devices.chamber.line.send(f":SOURCE:CLOOP1:SPOINT {fahrenheit}")
        with pytest.raises(error, match=cause):
            bench.read_back()
        assert lab.outputs_on == []
        bench.wait(120)
        bench.power_up()
        assert lab.temperature_c == 40


def test_a_chamber_that_never_gets_there_is_an_error(virtual):
    lab = virtual()
    lab.config = with_chamber(lab.config, reach_s=60)
    with lab.open() as bench, pytest.raises(BenchError, match="has not held 85 °C within 1 minutes"):
        bench.set_temperature(85)


def test_off_brings_back_a_chamber_that_a_killed_process_left_hot(virtual):
    lab = virtual()
    with lab.open() as bench:
        bench.devices.chamber.hold(85)
        bench.wait(1000)
    assert lab.temperature_c == 85
    lab.open().switch_off()
    lab.clock.sleep(1000)
    assert lab.temperature_c == 25


def test_without_a_chamber_a_person_is_asked(virtual):
    lab = virtual(instruments={"chamber": None}, board="A")  # which has no sensor
    person = Person(lab, "hot", "46", "64,5 °C", "", "stop")
    with lab.open(attendant=person) as bench:
        assert bench.temperature_c() == 25
        bench.set_temperature(65)
        assert bench.temperature_c() == 64.5
        bench.swap_chip("2")
        with pytest.raises(KeyboardInterrupt):
            bench.power_up()
        assert lab.outputs_on == []
    said = ["Bring it to 65 °C", "no temperature", "more than 5 °C", "back at 25 °C", "Bring it to 65 °C"]
    assert all(part in question for part, question in zip(said, person.questions, strict=True))


@pytest.fixture
def scripted():
    """A server that knows nothing of the kit, and gives each query its listed replies in turn."""
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def serve(replies):
            with listener.accept()[0] as connection, connection.makefile("rb") as lines:
                for line in lines:
                    if queue := replies.get(line.strip().decode()):
                        connection.sendall((queue.pop(0) if queue[1:] else queue[0]).encode() + b"\r\n")

        def start(replies):
            threading.Thread(target=serve, args=(replies,), daemon=True).start()
            return f"TCPIP::127.0.0.1::{listener.getsockname()[1]}::SOCKET"

        yield start


def test_an_f4t_in_celsius_whose_first_reading_lost_a_digit(virtual, scripted):
    lab = virtual()
    replies = {
        "*IDN?": ['"Watlow Electric","F4T1L4EAA1H1AAA",38505,"4.08"'],
        ":UNIT:TEMPERATURE?": ["C"],
        ":SOURCE:CLOOP1:PVALUE?": ["4.9", "64.9"],
        ":SOURCE:CLOOP1:SPOINT?": ["65.0"],
    }
    findings = examine(
        with_chamber(lab.config, resource=scripted(replies)), lab.clock, lab.attendant
    ).findings
    assert findings[-1].text == "it is at 64.9 °C, and set to 65 °C"


def test_an_espec_that_is_locked_says_so(virtual, scripted):
    lab = virtual()
    replies = {"TEMP?": ["23.0,85.0,105.0,-45.0"], "ROM?": ["JLC 1.00"], "TEMP, S65.0": ["NA:PROTECT ON"]}
    replies |= {"TEMP, S25.0": ["NA:PROTECT ON"]}
    lab.config = with_chamber(lab.config, resource=scripted(replies), driver="espec")
    with pytest.raises(BenchError, match="PROTECT ON"), lab.open() as bench:
        bench.set_temperature(65)
    assert "chamber is UNKNOWN" in lab.attendant.warnings[0]


def test_a_chamber_needs_its_driver_named():
    tables = {"self_powered": True, "chamber": {"resource": "TCPIP::127.0.0.1::5025::SOCKET"}}
    with pytest.raises(InputError, match='chamber: it needs driver = "f4t"'):
        tomlfile.validate(BenchConfig, tables)


def test_a_soak_whose_set_point_was_changed_sets_it_again(virtual):
    lab = virtual()
    with lab.open() as bench:
        sleep, knobs = lab.clock.sleep, [":SOURCE:CLOOP1:SPOINT 77"]

        def meddle(seconds):
            if seconds >= 1 and knobs:
                bench.devices.chamber.line.send(knobs.pop())
            sleep(seconds)

        lab.clock.sleep = meddle
        bench.set_temperature(65)
        assert (lab.temperature_c, knobs) == (65, [])


def test_a_socket_that_has_not_followed_is_warned_of(virtual):
    lab = virtual(instruments={"chamber": None})
    person = Person(lab, "")
    with lab.open(attendant=person) as bench:
        bench.set_temperature(65)
        assert bench.temperature_c() == pytest.approx(25, abs=2)
    assert "not 65 °C" in person.warnings[0]


def test_a_shmoos_quick_read_backs_notice_a_chamber_that_was_turned(virtual):
    with virtual().open() as bench:
        bench.set_temperature(40)
        bench.power_up()
        bench.read_back(quick=True)
        bench.devices.chamber.line.send(":SOURCE:CLOOP1:SPOINT 32")  # its link is in Fahrenheit
        bench.wait(6)
        with pytest.raises(BenchError, match="the chamber was set to 0 °C from outside"):
            bench.read_back(quick=True)
