"""Small currents: every range against the board's capacitance, and the reading that a user is handed."""

import pytest
from instrument_rig import Rig, models

from saberkit.errors import BenchError
from saberkit.instruments import SupplySetup
from saberkit.instruments.roles import BOARD_DECOUPLING_F
from saberkit.virtual.bench import VirtualBench
from saberkit.virtual.wiring import SourceState

CORE = SupplySetup(voltage_v=1.2, current_limit_a=0.25, over_voltage_v=1.5)


@pytest.fixture
def rig(model):
    with Rig(model, load_f=BOARD_DECOUPLING_F) as rig:
        yield rig


def ammeter_on(rig):
    instrument = rig.open()
    if instrument.supplies:
        instrument.supply().configure(CORE)
        instrument.supply().set_output(True)
    else:
        rig.load.drive(SourceState(True, 1.2, 1.0))
    return instrument.ammeter()


@pytest.mark.parametrize("model", [name for name in models("smu", "meter") if name not in ("2400", "2410")])
def test_every_range_is_within_its_claims_once_it_has_settled(rig):
    ammeter = ammeter_on(rig)
    for chosen in reversed(ammeter.ranges):
        rig.load.ohm = 1.2 / (0.2 * chosen.full_scale_a)
        ammeter.select_range(chosen)
        rig.sleep(chosen.settling_s)
        true_a = rig.load.observe().current_a
        assert abs(ammeter.sample_current() - true_a) <= chosen.accuracy.limit(true_a) + 1e-3 * true_a


@pytest.mark.parametrize("model", ["2450"])
def test_a_reading_waits_for_its_range_or_is_refused(rig):
    rig.load.ohm = 1.2 / 5e-9
    ammeter = ammeter_on(rig)
    ten_nanoamperes, _, one_microampere = ammeter.ranges[:3]
    ammeter.select_range(one_microampere)
    assert float(rig.server.call(lambda: rig.say(":READ?"))) < 2.5e-9
    assert ammeter.sample_current() == pytest.approx(5e-9, rel=0.1)
    ammeter.select_range(ten_nanoamperes)
    with pytest.raises(BenchError, match="needs another 106 s to settle"):
        ammeter.sample_current()


@pytest.mark.parametrize("current_a", [141e-6, 400e-9, 53e-9])
@pytest.mark.parametrize("model", ["2450", "2461", "2636b", "b2902a", "34465a"])
def test_a_small_current_is_read_on_a_finer_range_which_is_then_left(rig, current_a):
    rig.load.ohm = 1.2 / current_a
    ammeter = ammeter_on(rig)
    ammeter.select_range(ammeter.ranges[-1])
    assert ammeter.read_current() == pytest.approx(current_a, rel=0.02)
    rig.load.ohm = 10
    assert rig.load.observe().current_a > 0.11


@pytest.mark.parametrize("model", ["dp832", "e36312a", "34401a"])
def test_a_current_that_the_meter_cannot_resolve_is_refused(rig):
    rig.load.ohm = 1.2 / 5e-6
    with pytest.raises(BenchError, match="cannot resolve so small a current"):
        ammeter_on(rig).read_current()


@pytest.mark.parametrize("model", ["2400"])
def test_a_2400_rings_on_its_lowest_ranges_and_says_that_it_may(rig):
    rig.load.ohm = 1.2 / 400e-9
    ammeter = ammeter_on(rig)
    lowest = ammeter.ranges[0]
    ammeter.select_range(lowest)
    samples = [ammeter.sample_current() for _ in range(10)]
    assert max(samples) - min(samples) > 10 * lowest.accuracy.limit(400e-9)
    assert lowest.rated_load_f < BOARD_DECOUPLING_F


@pytest.mark.parametrize("model", ["2400"])
def test_a_user_is_not_handed_a_reading_that_rings(rig):
    rig.load.ohm = 1.2 / 141e-6
    ammeter = ammeter_on(rig)
    assert ammeter.read_current() == pytest.approx(141e-6, rel=1e-3)
    rig.load.ohm = 1.2 / 53e-9
    with pytest.raises(BenchError, match="is not steady"):
        ammeter.read_current()


def test_a_user_reads_a_dies_leakage_straight_after_power_up():
    with VirtualBench("sim:model") as virtual, virtual.open() as bench:
        bench.power_up(1.2)
        assert bench.core.ammeter.read_current() == pytest.approx(141.1e-6, rel=0.02)
