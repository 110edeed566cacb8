"""What revision B and firmware 0.2.0 add, on every backend, and that the host still works without either."""

import re

import pytest
from virtual_rig import SAFE_HZ, TIMEOUT_S, job, outcome, powered

from saberkit import Plan, pins, run_plan
from saberkit.errors import BenchError, InputError
from saberkit.tester import LinkLapsed, Trip, Tripped, witness
from saberkit.toolchain import source_root
from saberkit_analysis import load_run

TOOLS = {"sim:model": [], "sim:rtl": ["verilator"], "sim:elf": ["verilator", "arm-none-eabi-gcc"]}


@pytest.fixture(params=TOOLS)
def backend(request, need):
    for tool in TOOLS[request.param]:
        need(tool)
    return request.param


def point(tester):
    return outcome(*tester.point(job(), TIMEOUT_S))


def test_the_mcu_reads_both_rails_and_the_sockets_temperature(backend):
    header = (source_root() / "firmware/lib/saberkit/sk_protocol.h").read_text()
    with powered(backend) as (virtual, tester):
        assert tester.greeting.board_revision == "B"
        assert tester.greeting.firmware == re.search(r'FIRMWARE_VERSION "(.*)"', header)[1]
        for core_v, celsius in ((1.2, 25), (0.7, -30), (1.4, 140)):
            virtual.power_up(core_v)
            virtual.temperature_c = celsius
            seen = tester.witness()
            assert seen.core_v == pytest.approx(core_v, abs=seen.tolerance_v(core_v))
            assert seen.io_v == pytest.approx(2.5, abs=seen.tolerance_v(2.5))
            assert seen.temperature_c == pytest.approx(celsius, abs=1) and not seen.trips


@pytest.mark.parametrize(
    ("millivolts", "celsius"), [(100, -40), (750, 25), (1500, 100), (2017.5, 150), (20, None)]
)
def test_the_sensor_follows_its_data_sheet(millivolts, celsius):
    seen = witness.from_sums(0, 0, 0, round(millivolts * 5), 15_000)
    assert seen.temperature_c == (celsius and pytest.approx(celsius, abs=0.05))


def test_a_lost_reference_is_named_and_gives_no_voltage():
    with pytest.raises(BenchError, match="reference"):
        witness.from_sums(0, 100, 100, 100, 0)


@pytest.mark.needs_interlock
@pytest.mark.parametrize(
    ("fault", "trips", "named"),
    [("core-spike", Trip.CORE | Trip.IO, "over-voltage cut-off"), ("core-short", Trip.IO, "interlock")],
)
def test_a_trip_is_latched_and_named_and_never_taken_for_a_failing_chip(backend, fault, trips, named):
    with powered(backend) as (virtual, tester):
        tester.clear_trips()
        assert point(tester) == "pass"
        virtual.faults.arm(fault, times=1)
        tester.ping()
        virtual.clock.sleep(1)
        for action in (lambda: point(tester), lambda: tester.read(0, 1)):
            with pytest.raises(Tripped, match=named):
                action()
        seen = tester.witness()
        assert seen.trips == trips and seen.io_v < 0.05 and (seen.core_v < 0.05) == (Trip.CORE in trips)
        tester.enable_pins(False)
        tester.clear_trips()
        virtual.clock.sleep(0.1)
        tester.enable_pins(True)
        assert point(tester) == "pass" and not tester.witness().trips


@pytest.mark.needs_interlock
def test_a_trip_under_a_loop_voids_it(backend):
    with powered(backend) as (virtual, tester):
        tester.clear_trips()
        tester.load(job())
        tester.loop_start(job().opcode)
        virtual.faults.arm("core-spike", times=1)
        tester.ping()
        with pytest.raises(Tripped):
            tester.loop_stop(TIMEOUT_S)


@pytest.mark.needs_interlock
def test_revision_a_has_no_witness_and_recovers_by_itself(backend):
    with powered(backend, board="A") as (virtual, tester):
        tester.clear_trips()
        assert tester.greeting.board_revision == "A" and tester.witness() is None
        virtual.faults.arm("core-spike", times=1)
        tester.ping()
        virtual.clock.sleep(0.1)
        assert point(tester) == "pass"


@pytest.mark.parametrize("board", "AB")
def test_the_host_works_with_the_first_firmware(board):
    with powered(firmware="0.1.0", board=board) as (_, tester):
        tester.clear_trips()
        assert (tester.greeting.firmware, tester.greeting.board_revision) == ("0.1.0", None)
        assert tester.witness() is None and point(tester) == "pass"
        tester.set_pin("we", True)
        tester.ping()
        assert tester.held_pins == pins.RST


def test_the_trigger_frames_each_run_and_nothing_else(backend):
    with powered(backend) as (virtual, tester):
        tester.load(job())
        assert virtual.trigger.pulses == 0
        run = tester.run(job().opcode, TIMEOUT_S)
        tester.check(job())
        assert virtual.trigger == (1, pytest.approx(run.duration_s, abs=1e-6))
        assert run.duration_s == pytest.approx(4044 / SAFE_HZ, rel=0.01)


def test_single_pins_stay_as_they_were_set_until_another_command_or_a_lapse(backend):
    with powered(backend) as (virtual, tester):

        def at_chip():
            return virtual._server.call(lambda: virtual._board.logic.inputs)

        tester.write(0, [1])
        tester.set_pin("RST", False)
        tester.set_pin("addr_ready", True)
        tester.ping()
        tester.witness()
        assert tester.held_pins == at_chip() == pins.ADDR_READY
        tester.set_pin("clk1", True)
        tester.hold(pins.ADDR_READY, clk2_steps=6)
        seen = [tester.hold(pins.SHIFT_OUT | clk1).dout for _ in range(5) for clk1 in (0, pins.CLK1)]
        assert seen[7] and not seen[9]  # bits 0 and 1 of the word

        tester.read(0, 1)
        assert tester.held_pins == at_chip() == pins.RST
        with pytest.raises(InputError, match="did you mean 'din'"):
            tester.set_pin("dn", True)
        tester.set_pin("din", True)
        virtual.clock.sleep(11)
        with pytest.raises(LinkLapsed):
            tester.ping()
        assert tester.held_pins == at_chip() == pins.RST


def shmoo(lab, out):
    plan = Plan.of(
        steps=[
            {"test": "shmoo", "ops": "keygen", "vdd_v": 1.2, "freq_hz": "100M:500M:100M", "search": "full"}
        ]
    )
    with lab.open() as bench:
        run_plan(bench, plan, out)
    return load_run(out).shmoo


@pytest.mark.needs_interlock
def test_a_run_records_a_trip_by_name_and_the_sockets_temperature_in_every_row(virtual, tmp_path):
    rows = shmoo(virtual(faults=["io-spike:after=80,times=1"], temperature_c=40), tmp_path)
    (tripped,) = rows.detail[rows.outcome == "bench_error"]
    passes = rows[rows.outcome != "bench_error"]
    assert (
        "cut off the I/O rail" in tripped
        and set(passes.outcome) == {"pass"}
        and passes.freq_hz.nunique() == 5
    )
    assert list(passes.measured_temperature_c) == pytest.approx([40] * len(passes), abs=1)


@pytest.mark.parametrize(("board", "firmware"), [("A", "0.1.0"), ("B", "0.1.0"), ("A", "0.2.0")])
def test_a_run_needs_neither_the_new_board_nor_the_new_firmware(virtual, tmp_path, board, firmware):
    lab = virtual(board=board, firmware=firmware)
    assert set(shmoo(lab, tmp_path).outcome) == {"pass"} and lab.attendant.warnings == []
