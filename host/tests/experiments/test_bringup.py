"""Each check of bring-up against a virtual fault, and a sound chip on every kind of bench."""

import json
import re
from contextlib import closing

import pytest

from saberkit import load_chip
from saberkit.bench import Bench
from saberkit.errors import BenchError, ChipError, InputError
from saberkit.experiments import bringup, march
from saberkit.experiments.bringup import Status, bring_up
from saberkit.instruments import SeriesMeter, SupplySetup, open_instrument
from saberkit.saber import PARAMS

SUPPLY_ALONE = {"core": "e36312a", "generator": None}
SUPPLY_AND_METER = {"core": "e36312a", "meter": "34465a", "remote_sense": True}


@pytest.fixture(autouse=True)
def short_march(monkeypatch):
    """The 8,000 exchanges of March C- have tests of their own."""
    monkeypatch.setattr(march, "_MARCH_ELEMENTS", ())


@pytest.fixture
def report(virtual):
    def run(*faults, bench_file=None, arguments=None, **options):
        lab = virtual(faults=faults, **options)
        changes = {
            key: getattr(lab.config, key).model_copy(update=new) for key, new in (bench_file or {}).items()
        }
        with Bench(lab.config.model_copy(update=changes), clock=lab.clock, attendant=lab.attendant) as bench:
            found = bring_up(bench, **(arguments or {}))
            assert lab.outputs_on == []
        return found

    return run


def having(report, status):
    return [check.name for check in report.checks if check.status is status]


def assert_stops(report, name, finding, cause="", status=Status.FAIL):
    names = list(bringup.checklist(load_chip()))
    assert (report.failure.name, report.failure.status) == (name, status)
    assert finding in report.failure.finding
    assert cause in report.failure.cause
    assert having(report, Status.NOT_RUN) == names[names.index(name) + 1 :]
    with pytest.raises(ChipError if status is Status.FAIL else BenchError, match=name):
        report.require_pass()


def test_a_good_chip_passes_every_check(report):
    found = report()
    assert having(found, Status.PASS) == list(bringup.checklist(load_chip()))
    assert (found.simulated, found.errata, list(found.cycles)) == (
        True,
        set(),
        ["keygen", "encaps", "decaps"],
    )


def test_the_rtl_passes_too(report, need):
    need("verilator")
    assert report(backend="sim:rtl").failure is None


@pytest.mark.parametrize("profile", ["saberkit", "published"])
def test_with_no_generator_and_no_meter(report, profile):
    found = report(instruments=SUPPLY_ALONE, chip_profile=profile)
    assert found.failure is None
    assert having(found, Status.SKIPPED) == ["sense leads", "generator"]


@pytest.mark.parametrize(
    ("instruments", "skipped"),
    [
        ({"core": "dp832", "io": "spd3303x"}, ["core lead", "sense leads", "I/O lead", "idle currents"]),
        ({"core": "hmp4040", "remote_sense": True}, ["core lead", "sense leads"]),
        ({"core": "2400", "io": "b2902a", "generator": "ssg3032x"}, []),
        ({"core": "dp832", "meter": "dmm6500"}, ["sense leads"]),
        (SUPPLY_AND_METER, []),
        ({"core": "e36312a", "remote_sense": True}, []),
    ],
)
def test_a_check_that_the_bench_cannot_make_is_not_called_a_pass(report, instruments, skipped):
    found = report(instruments=instruments)
    assert (found.failure, having(found, Status.SKIPPED)) == (None, skipped)


@pytest.mark.parametrize("errata", [("e1", "e2", "e3"), ("e1",), ("e2",), ("e3",), ()])
def test_errata_are_probed_and_then_allowed_for(report, errata):
    found = report(chip_profile="published", errata=errata)
    assert (found.failure, found.errata) == (None, set(errata))
    assert found.cycles == {"keygen": 7123, "encaps": 6987, "decaps": 9015}


def test_another_level_and_the_slowest_core(report):
    found = report(core="toomcook", arguments={"params": PARAMS["firesaber"]})
    assert found.failure is None
    assert found.cycles["decaps"] > 20_000


@pytest.mark.parametrize("instruments", [{}, SUPPLY_ALONE], ids=["smu", "supply"])
@pytest.mark.parametrize(
    ("fault", "name", "finding", "cause", "status"),
    [
        ("core-short", "shorts", "core rail is shorted", "wrong way round", Status.FAIL),
        ("io-short", "shorts", "I/O rail is shorted", "solder bridge", Status.FAIL),
        ("core-open", "core lead", "draws no current", "a core lead or", Status.BENCH_FAULT),
        ("empty-socket", "core lead", "draws no current", "socket is empty", Status.BENCH_FAULT),
        ("io-open", "I/O lead", "draws no current", "lead of the I/O supply", Status.BENCH_FAULT),
        ("high-leakage", "idle currents", "core rail draws 5.", "die is damaged", Status.FAIL),
        ("high-leakage:amps=0.015", "core lead", "core rail draws too much", "die is damaged", Status.FAIL),
        ("high-io-current", "I/O lead", "I/O rail draws too much", "pad is damaged", Status.FAIL),
        ("high-io-current:amps=0.004", "idle currents", "I/O rail draws 4.", "pad is damaged", Status.FAIL),
    ],
)
def test_a_fault_of_a_rail(report, instruments, fault, name, finding, cause, status):
    assert_stops(report(fault, instruments=instruments), name, finding, cause, status)


def test_an_empty_socket_is_left_discharged(virtual):
    with virtual(faults=["empty-socket"]).open() as bench:
        bring_up(bench)
        levels = [line for line in bench.transcript.lines if line.startswith("core supply > :SOUR:VOLT ")]
    assert levels[-2:] == ["core supply > :SOUR:VOLT 1.200000", "core supply > :SOUR:VOLT 0.000000"]


def test_an_empty_socket_behind_a_coarse_supply(report):
    assert_stops(report("empty-socket", instruments={"core": "dp832"}), "pins", "clk2", "empty socket")


def test_a_short_never_gets_more_than_the_low_limit(virtual):
    lab = virtual(faults=["core-short"])
    with lab.open() as bench:
        bring_up(bench)
        sent = [line for line in bench.transcript.lines if line.startswith("core supply >")]
    before_on = sent[: sent.index("core supply > :OUTP ON")]
    assert [line for line in before_on if ":ILIM " in line][-1].endswith(" 0.01")
    assert not [line for line in sent[len(before_on) :] if ":ILIM " in line or ":SOUR:VOLT " in line]


@pytest.mark.parametrize(
    ("instruments", "finding"),
    [
        ({}, "cannot hold 0.5 V"),
        ({"core": "b2902a"}, "cannot hold 0.5 V"),
        (SUPPLY_AND_METER, "more with remote sense"),
        ({"core": "e36312a", "remote_sense": True}, "more with remote sense"),
    ],
)
def test_an_open_sense_lead(report, instruments, finding):
    found = report("open-sense-lead", instruments=instruments)
    assert_stops(found, "sense leads", finding, "sense lead", Status.BENCH_FAULT)


def test_an_open_sense_lead_on_a_leaky_die(report):
    found = report("open-sense-lead", "high-leakage")
    assert_stops(found, "sense leads", "cannot hold", "sense lead", Status.BENCH_FAULT)


def test_a_meter_wired_backwards(report, monkeypatch):
    read = SeriesMeter.read_current
    monkeypatch.setattr(SeriesMeter, "read_current", lambda meter: -read(meter))
    found = report(instruments=SUPPLY_AND_METER)
    assert_stops(found, "core lead", "reads -", "wrong way round", Status.BENCH_FAULT)


def test_a_leaky_design_may_be_allowed(report):
    assert report("high-leakage", arguments={"max_idle_a": 0.008}).failure is None
    with pytest.raises(InputError, match="above zero"):
        report(arguments={"max_idle_a": 0})


@pytest.mark.parametrize(
    ("fault", "name", "finding"),
    [
        ("pin-stuck:pin=rst,level=0", "pins", "rst is stuck low"),
        ("pin-stuck:pin=lad1,level=1", "pins", "lad1 is stuck high"),
        ("pin-stuck:pin=din,level=0", "pins", "din is stuck low"),
        ("pin-stuck:pin=we,level=0", "pins", "we is stuck low"),
        ("pin-stuck:pin=we,level=1", "pins", "we is stuck high"),
        ("pin-stuck:pin=addr_ready,level=1", "pins", "addr_ready is stuck high"),
        ("pin-stuck:pin=start,level=1", "pins", "start is stuck high"),
        ("pin-stuck:pin=cont,level=0", "pins", "cont is stuck low"),
        ("pin-stuck:pin=done,level=1", "pins", "done is stuck high"),
        ("pins-swapped:a=addr,b=din", "pins", "addr and din are swapped"),
        ("pins-swapped:a=rst,b=cont", "pins", "rst and cont are swapped"),
        ("pins-swapped:a=dout,b=done", "pins", "dout and done are swapped"),
        ("pin-stuck:pin=crypto_op_3,level=1", "operation pins", "crypto_op_3 is stuck high"),
        (
            "pins-swapped:a=crypto_op_1,b=crypto_op_3",
            "operation pins",
            "crypto_op_1 and crypto_op_3 are swapped",
        ),
    ],
)
def test_a_wiring_fault_is_named_exactly(report, fault, name, finding):
    found = report(fault, instruments=SUPPLY_ALONE)
    assert_stops(found, name, finding)
    assert found.failure.finding == finding


def test_the_rtl_shows_a_wiring_fault_as_the_model_does(report, need):
    need("verilator")
    found = report("pins-swapped:a=rst,b=addr_ready", backend="sim:rtl", instruments=SUPPLY_ALONE)
    assert_stops(found, "pins", "rst and addr_ready are swapped")


@pytest.mark.parametrize(
    ("fault", "finding", "innocent"),
    [
        ("no-clock", "clk2 does not reach the chip", "dout"),
        ("pin-stuck:pin=clk1,level=0", "clk1 is stuck low", "start"),
        ("pin-stuck:pin=start,level=0", "start is stuck low", "dout"),
    ],
)
def test_faults_that_look_alike_are_listed_together(report, fault, finding, innocent):
    found = report(fault, chip_profile="published", instruments=SUPPLY_ALONE)
    assert_stops(found, "pins", finding)
    assert found.failure.finding.startswith("one of these")
    assert innocent not in found.failure.finding


@pytest.mark.parametrize(
    ("fault", "name", "finding"),
    [
        ("memory-bit-stuck:address=422,bit=0,level=0", "memory", "bit 0 of word 422 reads 0"),
        ("address-alias", "memory", "address bit 6 has no effect"),
        ("wrong-result:op=keygen", "keygen", "wrong answer"),
        ("wrong-result:op=encaps", "encaps", "wrong answer"),
        ("wrong-result:op=decaps", "decaps", "wrong answer"),
        ("hang:op=keygen", "keygen", "hangs"),
        ("wrong-cycle-count:op=encaps", "encaps", "is right, but takes"),
        ("wrong-cycle-count:op=decaps,extra=1", "decaps", "is right, but takes"),
    ],
)
def test_a_fault_of_the_chip(report, fault, name, finding):
    assert_stops(report(fault, instruments=SUPPLY_ALONE), name, finding)


def test_a_bench_file_that_names_another_chip(report):
    found = report(core="wide", bench_file={"chip": {"core": "schoolbook"}})
    assert_stops(found, "keygen", "cycles instead of", 'chip.core = "wide"')
    found = report(chip_profile="published", bench_file={"chip": {"profile": "saberkit"}})
    assert_stops(found, "keygen", "takes 7123 cycles", 'chip.profile = "published"')
    found = report(chip_profile="published", bench_file={"chip": {"errata": ("e1",)}})
    assert_stops(found, "errata", "E3, Decaps never rejects", "leave out chip.errata")


def test_a_generator_that_runs_slow(report):
    assert_stops(report("slow-clock"), "generator", "timed at 9.97", "reference", Status.BENCH_FAULT)


def test_a_generator_that_does_not_reach_the_chip(report):
    found = report(bench_file={"generator": {"level_dbm": -10.0}})
    assert_stops(
        found, "generator", "works on the tester's clock", "level_dbm is too low", Status.BENCH_FAULT
    )


def test_a_reboot_of_the_tester_is_not_blamed_on_the_chip(report):
    found = report("mcu-reboot:after=150,times=1")
    assert found.failure.status is Status.BENCH_FAULT
    assert "says nothing about the chip" in found.failure.cause


def test_a_limit_that_fell_back_is_not_blamed_on_the_chip(report):
    found = report("limit-reset:after=4,times=1")
    assert_stops(found, "core lead", "current limit was set to 0.01", status=Status.BENCH_FAULT)


def test_a_wrong_setting_is_refused_before_any_power(virtual):
    lab = virtual(instruments={"core": "dp832"})
    config = lab.config.model_copy(update={"core": lab.config.core.model_copy(update={"remote_sense": True})})
    with Bench(config, clock=lab.clock, attendant=lab.attendant) as bench:
        with pytest.raises(InputError, match="no sense terminals"):
            bring_up(bench)
        assert not [line for line in bench.transcript.lines if "> :OUTP CH1,ON" in line]


def test_a_chip_that_is_already_powered_goes_down_in_order_first(virtual):
    with virtual(faults=["high-leakage"]).open() as bench:
        bench.power_up()
        assert bring_up(bench).failure.name == "idle currents"


class Operator:
    """Works the I/O supply as the prompts say."""

    def __init__(self, lab):
        self.instrument = open_instrument(
            lab.config.io.resource, clock=lab.clock, attendant=None, transcript=len, timeout_s=20
        )
        self.clock, self.warn = lab.clock, pytest.fail

    def ask(self, prompt):
        supply = self.instrument.supply()
        numbers = [float(text) for text in re.findall(r"\d[\d.]*(?= m?[VA])", prompt)]
        self.clock.sleep(1)
        if prompt.startswith("Switch"):
            supply.set_output(" ON" in prompt)
        elif "current limit" in prompt:
            supply.configure(SupplySetup(numbers[0], numbers[1] / 1000, numbers[2]))
        elif prompt.startswith("Set"):
            supply.set_voltage(numbers[0])
        elif "CC" in prompt:
            return "y" if supply.is_limiting() else "n"
        else:
            return f"{supply.read_voltage()} V" if "voltage" in prompt else f"{supply.read_current()} A"
        self.clock.sleep(1)
        return ""


def test_with_a_supply_that_is_worked_by_hand(virtual):
    lab = virtual()
    operator = Operator(lab)
    lab.config = lab.config.model_copy(update={"io": lab.config.io.model_copy(update={"resource": "manual"})})
    with closing(operator.instrument), lab.open(attendant=operator) as bench:
        found = bring_up(bench)
    assert (found.failure, having(found, Status.SKIPPED), lab.outputs_on) == (None, ["I/O lead"], [])


def test_the_command(cli, tmp_path):
    done = cli("bringup", "--bench", "sim:model", "--chip", "7", "--transcript", "scpi.log")
    assert done.status == 0
    assert done.out.startswith("Bring-up of chip 7 (simulated)\npass        shorts")
    assert "core supply > :OUTP ON" in (tmp_path / "scpi.log").read_text()


def test_the_command_names_the_cause(cli):
    done = cli("bringup", "--bench", "sim:model", "--fault", "core-short")
    assert (done.status, done.out.count("not run")) == (1, len(bringup.checklist(load_chip())) - 1)
    assert "likely cause" in done.out
    done = cli("bringup", "--bench", "sim:model", "--fault", "open-sense-lead", "--json")
    result = json.loads(done.out)
    assert (done.status, result["passed"], result["simulated"]) == (3, False, True)
    assert result["checks"][2]["status"] == "bench fault"


@pytest.mark.parametrize(
    "arguments",
    [
        ("--max-idle", "lots"),
        ("--profile", "published", "--variant", "firesaber"),
        ("--transcript", "no/such"),
    ],
)
def test_bad_input(cli, arguments):
    assert cli("bringup", "--bench", "sim:model", *arguments).status == 2
