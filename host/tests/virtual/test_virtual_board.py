"""The board's electrical behaviour and its record of abuse, with ideal sources in place of instruments."""

import pytest

from saberkit.tester import ClockSource
from saberkit.virtual import FAULTS, Profile
from saberkit.virtual.board import Board
from saberkit.virtual.faults import FaultSet
from saberkit.virtual.model.chip import ModelChip
from saberkit.virtual.model.sequences import Sequences
from saberkit.virtual.saber import OurSaber
from saberkit.virtual.silicon import Die
from saberkit.virtual.timeline import Timeline
from saberkit.virtual.wiring import SourceState

DIE = Die(Profile.load("imran-2022"))
ENCAPS = 6


class Rig:
    def __init__(self, *faults, sense_fallback=False):
        self.board = board = Board(Timeline(), FaultSet(FAULTS), seed=0, sense_fallback=sense_fallback)
        board.logic = ModelChip(board, OurSaber())
        board.insert(DIE)
        self.pins = Sequences(board, board.logic)
        for text in faults:
            board.faults.arm_text(text)

    def wait(self, seconds):
        self.board.timeline.sleep(seconds)
        self.board.update()

    def supply(self, rail, volts, limit_a=0.25, sense=False, wait_s=2.0):
        getattr(self.board, rail).drive(SourceState(volts > 0, volts, limit_a, sense, time_constant_s=0.002))
        self.wait(wait_s)
        return getattr(self.board, rail).observe()

    def rf(self, freq_hz, level_dbm=10):
        self.board.sma.drive(freq_hz > 0, freq_hz, level_dbm)

    def up(self, **core):
        self.supply("core", 1.2, **core)
        self.supply("io", 2.5)
        self.pins.enable(True)
        return self

    def clock(self, freq_hz):
        self.rf(freq_hz)
        self.pins.set_clk2(ClockSource.GENERATOR, 10_000_000)

    def loop(self, freq_hz):
        self.clock(freq_hz)
        self.pins.start_loop(ENCAPS)
        self.wait(0.001)
        self.wait(2)
        return self.board.core.observe()

    @property
    def abuses(self):
        return [abuse.kind for abuse in self.board.abuses]

    @property
    def near_misses(self):
        return [near_miss.kind for near_miss in self.board.near_misses]


def test_leads_drop_voltage_unless_it_is_sensed():
    plain, sensed = Rig().up(), Rig().up(sense=True)
    at_terminals, at_pins = plain.loop(500e6), sensed.loop(500e6)
    assert at_terminals.sense_v == at_terminals.terminal_v == pytest.approx(1.2)
    assert 0.12 < (1.2 - plain.board.core.pin_v) / at_terminals.current_a < 0.18
    assert at_pins.sense_v == pytest.approx(1.2) and at_pins.terminal_v > 1.21
    assert at_pins.current_a == pytest.approx(DIE.current_a("encaps", 1.2, 500e6), rel=1e-4)


def test_a_meters_burden_lowers_the_pins_and_starves_a_loop():
    rig = Rig().up()
    rig.board.core.insert_meter(100)
    rig.wait(2)
    assert rig.board.core.pin_v == pytest.approx(1.2 - 100 * rig.board.core.observe().current_a, abs=1e-4)
    rig.loop(100e6)
    assert rig.board.core.pin_v < 0.5


def test_the_decoupling_bridges_a_short_break_and_not_a_long_one():
    rig = Rig().up()
    rig.board.core.insert_meter(1e9)
    rig.wait(0.001)
    assert 1.17 < rig.board.core.pin_v < 1.195
    rig.wait(10)
    assert rig.board.core.pin_v < 0.1


def test_a_forgotten_limit_gives_a_believable_reading_on_a_sagging_rail():
    point = Rig().supply("core", 1.2, limit_a=105e-6, sense=True)
    assert point.limiting and point.current_a == 105e-6 and 1.0 < point.sense_v < 1.15


def test_a_low_limit_charges_the_decoupling_slowly():
    rig = Rig()
    assert rig.supply("core", 0.5, limit_a=100e-6, wait_s=0.02).limiting
    assert rig.board.core.pin_v == pytest.approx(100e-6 * 0.02 / 11e-6)
    rig.wait(0.1)
    assert not rig.board.core.observe().limiting


def test_leakage_reads_high_until_it_has_settled_and_stands_on_a_baseline():
    rig = Rig()
    early = rig.supply("core", 1.2, sense=True, wait_s=0.03).current_a
    rig.wait(2)
    settled = rig.board.core.observe().current_a
    rig.supply("core", 0)
    rig.board.insert(None)
    baseline = rig.supply("core", 1.2, sense=True).current_a
    assert early > 1.01 * settled
    assert baseline == pytest.approx(0.05e-6, rel=0.1)
    assert settled - baseline == pytest.approx(DIE.leakage_a(1.2), rel=1e-6)


def test_only_a_parked_clock_leaves_leakage_alone():
    rig = Rig().up(sense=True)
    parked = rig.board.core.observe().current_a
    rig.clock(0)
    mid_rail = rig.board.core.observe().current_a
    rig.clock(100e6)
    assert parked == pytest.approx(DIE.leakage_a(1.2), rel=0.001)
    assert 1.1 * parked < mid_rail < rig.board.core.observe().current_a


def test_a_chip_that_hangs_for_want_of_current_keeps_the_supply_at_its_limit():
    rig = Rig().up(limit_a=0.02, sense=True)
    assert rig.loop(700e6).limiting
    rig.pins.rest()
    rig.wait(0.01)
    assert not rig.board.core.observe().limiting and rig.abuses == rig.near_misses == []


def test_memory_survives_reset_and_a_low_voltage_but_not_a_power_cut():
    rig = Rig().up()
    rig.clock(10e6)
    rig.pins.write(range(7, 9), [1, 2])
    rig.supply("core", 0.5)
    rig.supply("core", 1.2)
    assert rig.pins.read(7, 2) == [1, 2]
    rig.supply("core", 0)
    rig.supply("core", 1.2)
    assert not {1, 2} & set(rig.pins.read(7, 2))


@pytest.mark.parametrize("rail", ["core", "io"])
def test_a_short_holds_the_rail_down_and_an_open_draws_nothing(rail):
    sound, short, cut = (
        Rig("no-interlock", *fault).supply(rail, 0.5, 0.01)
        for fault in ([], [f"{rail}-short"], [f"{rail}-open"])
    )
    assert 5e-6 < sound.current_a < 25e-6 and not sound.limiting
    assert short.limiting and short.terminal_v < 0.02
    assert cut.current_a == 0 and cut.terminal_v == pytest.approx(0.5)


def test_high_idle_currents_and_an_empty_socket_show_on_their_rails():
    assert Rig("high-leakage:amps=3m").up().board.core.observe().current_a == pytest.approx(3.14e-3, rel=0.01)
    assert Rig("high-io-current").up().board.io.observe().current_a == pytest.approx(0.02, rel=0.01)
    assert Rig("empty-socket").up().board.core.observe().current_a < 0.1e-6


def test_an_smu_with_a_sense_lead_off_runs_away_unless_its_limit_holds_it():
    careful, careless = Rig("open-sense-lead"), Rig("open-sense-lead")
    point = careful.supply("core", 0.5, limit_a=100e-6, sense=True)
    assert point.sense_v == 0 and point.limiting and 1.0 < point.terminal_v < 1.2
    assert careful.abuses == careful.near_misses == []
    assert careless.supply("core", 0.5, sense=True).sense_v == 0
    assert careless.abuses == ["core-over-voltage"] and careless.board.core.pin_v == 0


def test_a_supply_with_a_sense_lead_off_rises_a_little_and_reads_its_setting():
    rig = Rig("open-sense-lead", sense_fallback=True)
    assert rig.supply("core", 1.2, sense=True).sense_v == pytest.approx(1.2)
    assert rig.board.core.pin_v == pytest.approx(1.236, abs=0.001)


def test_the_right_order_up_and_down_is_no_abuse():
    rig = Rig().up()
    rig.loop(700e6)
    rig.pins.enable(False)
    rig.rf(0)
    rig.supply("io", 0)
    rig.supply("core", 0)
    rig.board.insert(None)
    assert rig.abuses == rig.near_misses == []


@pytest.mark.parametrize(
    ("kind", "misdeed"),
    [
        ("core-over-voltage", lambda rig: rig.supply("core", 2.5)),
        ("io-over-voltage", lambda rig: (rig.supply("core", 1.2), rig.supply("io", 3.3))),
        ("io-without-core", lambda rig: rig.supply("io", 2.5, wait_s=0)),
        (
            "io-without-core",
            lambda rig: (rig.supply("core", 1.2), rig.supply("io", 2.5), rig.supply("core", 0)),
        ),
        ("pins-unpowered", lambda rig: rig.pins.enable(True)),
        ("pins-unpowered", lambda rig: rig.up().supply("io", 0)),
        ("clock-unpowered", lambda rig: (rig.supply("core", 1.2), rig.rf(10e6))),
        ("clock-overdrive", lambda rig: rig.up().rf(10e6, level_dbm=15)),
        ("swap-powered", lambda rig: (rig.supply("core", 0.6), rig.board.insert(None))),
        (
            "swap-powered",
            lambda rig: (rig.supply("core", 1.2), rig.supply("core", 0, wait_s=0), rig.board.insert(None)),
        ),
    ],
)
def test_each_abuse_is_recorded_once(kind, misdeed):
    rig = Rig("no-interlock")
    misdeed(rig)
    rig.wait(1)
    assert (rig.abuses, rig.near_misses) == ([kind], [])
    assert f"{kind} on chip 1" in str(rig.board.abuses[0])


@pytest.mark.parametrize(
    ("abuses", "near_misses", "misdeed"),
    [
        ([], ["io-without-core"], lambda rig: rig.supply("io", 2.5)),
        ([], ["pins-unpowered"], lambda rig: rig.pins.enable(True)),
        ([], ["clock-unpowered"], lambda rig: (rig.supply("core", 1.2), rig.rf(10e6))),
        # A rail that is switched off takes time to fall, and the pins are driven meanwhile.
        (["pins-unpowered"], [], lambda rig: rig.up().supply("io", 0)),
        (["pins-unpowered"], ["io-without-core"], lambda rig: rig.up().supply("core", 0)),
        (["core-over-voltage"], [], lambda rig: rig.supply("core", 2.5)),
    ],
)
def test_what_the_boards_interlocks_stop_is_a_near_miss(abuses, near_misses, misdeed):
    rig = Rig()
    misdeed(rig)
    rig.wait(1)
    assert (rig.abuses, rig.near_misses) == (abuses, near_misses)


@pytest.mark.parametrize("fault", ["core-short", "core-open"])
def test_the_io_rail_reaches_the_socket_only_while_the_core_is_up(fault):
    rig = Rig().up()
    rig.board.faults.arm_text(fault)
    rig.wait(1)
    assert rig.board.io.pin_v == rig.board.io.observe().current_a == 0
    assert rig.abuses == [] and "io-without-core" in rig.near_misses
    rig.board.faults.disarm(fault)
    rig.wait(1)
    assert rig.board.io.pin_v == pytest.approx(2.5, abs=0.001)


def test_an_empty_socket_cannot_be_abused():
    rig = Rig()
    rig.board.insert(None)
    rig.supply("io", 3.3)
    rig.rf(10e6, level_dbm=20)
    assert rig.abuses == rig.near_misses == []
