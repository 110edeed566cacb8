"""Every path to an output goes through the limits and keeps the order of the rails."""

import pytest

import saberkit
from saberkit import BenchConfig, BenchError, InputError, tomlfile
from saberkit.bench.rails import Changed, RailFault
from saberkit.instruments import SupplySetup
from saberkit.tester import ClockSource


def with_tables(config, **tables):
    return tomlfile.validate(BenchConfig, config.model_dump(exclude_none=True) | tables)


def commands(bench):
    return [line for line in bench.transcript.lines if " > " in line and "?" not in line]


PAST_A_LIMIT = [
    lambda bench: bench.io.move_to(2.82),
    lambda bench: bench.io.move_to(1.0),
    lambda bench: bench.io.switch_on(2.82),
    lambda bench: bench.set_io(2.82),
    lambda bench: bench.set_io(float("nan")),
    lambda bench: bench.core.move_to(1.48),
    lambda bench: bench.core.move_to(0.3),
    lambda bench: bench.core.sink_to(0.3),
    lambda bench: bench.core.zero(),
    lambda bench: bench.core.configure(2.0),
    lambda bench: bench.core.supply.set_voltage(1.48),
    lambda bench: bench.core.supply.set_voltage(0.0),
    lambda bench: bench.core.supply.configure(SupplySetup(1.48, 0.1, 1.5)),
    lambda bench: bench.core.supply.configure(SupplySetup(1.2, 1.0, 1.5)),
    lambda bench: bench.devices.io.set_voltage(2.82),
    lambda bench: bench.devices.instrument("io").supply(1).set_voltage(2.82),
    lambda bench: bench.devices.instrument("core").supplies[1].set_voltage(1.48),
    lambda bench: bench.devices.instrument("generator").generator().configure(13, 13),
    lambda bench: bench.devices.generator.configure(10, 20),
    lambda bench: bench.devices.generator.set_frequency(1e9),
    lambda bench: bench.io.supply.set_voltage(1.65),  # the clock would swing past so low a rail
    lambda bench: bench.tester.set_clk2(ClockSource.MCU, 1e9),
    lambda bench: bench.hold_core(0.01).__enter__(),
    lambda bench: bench.hold_core(1.48).__enter__(),
]


def test_a_request_past_a_limit_reaches_no_instrument(virtual):
    with virtual().open() as bench:
        bench.power_up()
        bench.clk2.tune(100e6)
        bench.transcript.lines.clear()
        for index, path in enumerate(PAST_A_LIMIT):
            with pytest.raises(InputError):
                path(bench)
            assert (commands(bench), bench.vdd_v) == ([], 1.2), index


def test_nothing_comes_on_before_the_rails_beneath_it(virtual):
    lab = virtual()
    with lab.open() as bench:
        after_io = [lambda: bench.tester.enable_pins(True), lambda: bench.clk2.tune(100e6)]
        bench.configure()
        for path in (*after_io, lambda: bench.io.switch_on(2.5), lambda: bench.io.supply.set_output(True)):
            with pytest.raises(InputError, match="before the core rail is up"):
                path()
        assert lab.outputs_on == []
        bench.power_core(1.2)
        bench.power_rails(io_v=bench.io.probe_v)
        for path in after_io:
            with pytest.raises(InputError, match="before the I/O rail is up"):
                path()


@pytest.mark.parametrize(
    ("path", "left_on"),
    [
        (lambda bench: bench.core.supply.set_output(False), []),
        (lambda bench: bench.core.configure(), []),
        (lambda bench: bench.devices.io.set_output(False), ["core"]),
    ],
)
def test_switching_a_rail_off_takes_down_what_relies_on_it_first(virtual, path, left_on):
    lab = virtual()
    with lab.open() as bench:
        bench.power_up()
        bench.clk2.tune(100e6)
        path(bench)
        assert (lab.outputs_on, bench.vdd_v) == (left_on, None)
        assert saberkit.keygen(bench).pk


def test_the_bench_knows_of_a_rail_that_was_moved_directly(virtual):
    with virtual().open() as bench:
        bench.power_up(1.2)
        bench.core.move_to(0.9)
        assert bench.vdd_v == 0.9
        bench.power_up(1.2)
        assert bench.core.supply.read_voltage() == pytest.approx(1.2, abs=0.005)


def test_the_io_rail_moves_takes_the_clocks_level_with_it_and_comes_back(virtual):
    lab = virtual(board="A")
    with lab.open() as bench:
        with pytest.raises(InputError, match="only while the chip is powered"):
            bench.set_io(2.0)
        bench.power_up()
        bench.clk2.tune(100e6)
        bench.set_io(1.8)
        bench.clk2.tune(100e6)
        assert bench.io.supply.read_voltage() == pytest.approx(1.8, abs=0.01)
        assert bench.devices.generator.read_settings().level_dbm == pytest.approx(7.3, abs=0.1)
        assert "may not pass so weak a clock" in lab.attendant.warnings[0]
        bench.power_down()
        bench.power_up()
        assert (bench.io_v, bench.devices.generator.read_settings().level_dbm) == (2.5, 10)


def test_a_sine_that_is_too_slow_for_the_board_is_warned_of_once(virtual):
    lab = virtual()
    with lab.open() as bench:
        bench.power_up()
        for freq_hz in (10e6, 1e6, 3e6, 7e6):  # the tester can make the first two in its place
            bench.clk2.tune(freq_hz)
    (warning,) = lab.attendant.warnings
    assert "may not pass the generator's sine at 3 MHz" in warning


def third_rail(config, **keys):
    rail = {"resource": config.io.resource, "channel": 2, "voltage_v": 1.0, "max_v": 1.1, "max_a": 0.02}
    return with_tables(config, rails={"sram": rail | keys})


@pytest.mark.parametrize(("after", "order"), [("core", ["2", "1"]), ("io", ["1", "2"])])
def test_a_third_rail_has_its_place_in_the_order_and_its_own_limits(virtual, after, order):
    lab = virtual()
    lab.config = third_rail(lab.config, after=after)

    def switched(state):
        return list(dict.fromkeys(line[-2] for line in commands(bench) if f"OUTP {state},(@" in line))

    with lab.open() as bench:
        assert saberkit.bring_up(bench).failure is None
        bench.transcript.lines.clear()
        bench.power_up()
        assert switched("ON") == order
        assert bench.rails["sram"].supply.read_voltage() == pytest.approx(1.0, abs=0.01)
        with pytest.raises(InputError, match=r"rails\.sram\.max_v"):
            bench.rails["sram"].move_to(1.15)
        bench.read_back()
        bench.transcript.lines.clear()
    assert switched("OFF") == order[::-1]
    examination = saberkit.examine(lab.config, lab.clock, lab.attendant)
    examination.require_pass()
    assert "sram supply" in {finding.subject for finding in examination.findings}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"channel": 1}, "sram and io name the same channel"),
        ({"voltage_v": 1.2}, "outside its min_v to max_v"),
    ],
)
def test_a_third_rail_that_cannot_be_right_is_refused(virtual, keys, cause):
    with pytest.raises(InputError, match=cause):
        third_rail(virtual().config, **keys)


@pytest.mark.parametrize(("held_v", "kept"), [(0.45, True), (0.05, False)])
def test_a_held_core_is_never_off_and_keeps_what_it_can(virtual, held_v, kept):
    lab, words = virtual(), [0x0123456789ABCDEF] * 8
    with lab.open() as bench:
        bench.power_up(1.1)
        bench.set_io(2.4)
        saberkit.write_memory(bench, 16, words)
        bench.clk2.tune(100e6)
        bench.transcript.lines.clear()
        with bench.hold_core(held_v):
            bench.wait(100)
            bench.read_back()
            assert lab.outputs_on == ["core"]
            assert bench.core.supply.read_voltage() == pytest.approx(held_v, abs=0.002)
            with pytest.raises(InputError, match="inside hold_core"):
                bench.power_up()
        assert (bench.vdd_v, bench.io_v) == (1.1, 2.4)
        assert not any(line.startswith("core") and "OUTP OFF" in line for line in commands(bench))
        assert (saberkit.read_memory(bench, 16, 8) == words) == kept


def test_a_hold_that_lost_its_power_is_no_result(virtual):
    lab = virtual()
    with lab.open() as bench:
        bench.power_up()
        with pytest.raises(BenchError, match="switched off while it was held"), bench.hold_core(0.4):
            bench.recover()
        assert lab.outputs_on == []


@pytest.mark.abuses_die  # it is the knob that does it
@pytest.mark.needs_interlock
@pytest.mark.parametrize(
    ("role", "command", "error", "cause"),
    [
        ("core", ":SOUR:VOLT 1.0", Changed, "core supply was changed"),
        ("core", ":SOUR:VOLT 1.47", RailFault, "core rail was found set to 1.47 V, above its limit of 1.4 V"),
        ("io", "VOLT 2.8,(@1)", RailFault, "I/O rail was found set to 2.8 V"),
        ("io", "CURR 1,(@1)", RailFault, "above limits.io_max_a"),
        ("io", "OUTP OFF,(@1)", Changed, "I/O supply was changed"),
        ("generator", ":FREQ 200e6", Changed, "generator was changed"),
        ("generator", ":POW 5", Changed, "generator was changed"),
        ("generator", ":FREQ 950e6", RailFault, "above its limit of 900 MHz"),
    ],
)
def test_a_turned_knob_is_noticed_and_everything_goes_off(virtual, role, command, error, cause):
    lab = virtual()
    with lab.open() as bench:
        bench.power_up()
        bench.clk2.tune(100e6)
        bench.read_back()
        bench.devices.instrument(role).link.send(command)
        with pytest.raises(error, match=cause):
            bench.read_back(quick=True)
        assert lab.outputs_on == []
        with pytest.raises(BenchError, match="not powered"):
            bench.read_back()


def test_a_small_change_does_not_hide_a_dangerous_one(virtual):
    with virtual().open() as bench:
        bench.power_up()
        bench.devices.instrument("core").link.send(":SOUR:VOLT 1.0")
        bench.devices.instrument("io").link.send("VOLT 2.78,(@1)")
        bench.read_back(only=["generator"])
        with pytest.raises(RailFault, match="I/O rail"):
            bench.read_back()


@pytest.mark.needs_interlock
def test_the_board_sees_a_lead_come_off_that_the_supply_does_not(virtual):
    lab = virtual(instruments={"core": "dp832"})
    with lab.open() as bench:
        bench.power_up()
        bench.read_back()
        lab.faults.arm_text("io-open")
        bench.wait(1)
        bench.read_back(quick=True)
        with pytest.raises(BenchError, match=r"I/O rail reads 0\.\d+ V at the socket"):
            bench.read_back()


@pytest.mark.needs_interlock
@pytest.mark.parametrize(
    ("fault", "cause"),
    [("core-spike:times=1", "over-voltage cut-off"), ("core-short", "at its current limit")],
)
def test_a_trip_of_the_board_switches_off_and_is_not_tried_again(virtual, fault, cause):
    lab = virtual()
    with lab.open() as bench:
        saberkit.keygen(bench)
        lab.faults.arm_text(fault)
        with pytest.raises(RailFault, match=cause):
            bench.wait(1)
            saberkit.keygen(bench)
        assert lab.outputs_on == []


def test_nothing_more_rises_once_the_core_is_switched_off_during_power_up(virtual):
    lab = virtual()
    with lab.open() as bench:
        bench.power_core(1.2)
        bench.devices.instrument("core").link.send(":OUTP OFF")
        with pytest.raises(BenchError, match="changed from outside"):
            bench.power_rails()
    assert lab.near_misses == []
