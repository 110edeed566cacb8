"""The cut-offs, latches and interlocks, simulated from the schematic, and the leakage that they add."""

import functools
import re

import numpy as np
import pytest

from boardtools.rails import USB_ON, simulate_rails, step
from boardtools.spice import simulate
from saberkit.bench.limits import LOWEST_CORE_V
from saberkit.instruments.roles import BOARD_DECOUPLING_F

STRAPS_OHM, NO_SENSE_OHM = 0.2, 1e9
# The core comes at 3 ms, the I/O rail at 4.5 ms and the pins at 5.5 ms. What goes wrong does so at 6 ms.
CORE, IO, ENABLE, ARM = (
    step(3e-3, 0, 1.2),
    step(4.5e-3, 0, 2.5),
    step(5.5e-3, 0, 1, 1e-8),
    step(2e-3, 0, 1, 1e-8),
)
FAULT_S = 6e-3

CORE_NETS = {"VCORE", "core_kelvin_p"} | {
    f"core_{name}" for name in ("in", "feed", "source", "rail", "sense", "sense_source")
}
# At 25 C: maxima, and 1 nA for the inputs whose data sheets give only a typical figure of a few pA.
LEAKAGE_A = {
    "AO3400A": 100e-9,
    "BSS138": 100e-9,
    "MMBT3904": 100e-9,
    "BAS416": 5e-9,
    "TLV9031": 1e-9,
    "TLV9061": 1e-9,
}
INSULATION_OHM_F = 100
CARRIER_F = 10.4e-6


@pytest.fixture
def rails(ngspice, netlist):
    return functools.partial(simulate_rails, netlist)


def at(seconds, run, name):
    return np.interp(seconds, run.seconds, getattr(run, name))


def io_without_core_s(run):
    return np.diff(run.seconds)[((run.vcore < 0.3) & (run.vio > 0.8))[1:]].sum()


def crossings(run, output, watched, after_s):
    """The watched voltage each time that the output changes."""
    changes = np.flatnonzero(np.diff(getattr(run, output) > 2) & (run.seconds[1:] > after_s))
    return getattr(run, watched)[changes].tolist()


@pytest.mark.parametrize(("ohms", "volts"), [(1, 1.66), (0.2, 2.28)])
def test_sense_straps_defeat_revision_a_but_not_revision_b(rails, manual, ohms, volts):
    assert simulate("revision_a_cutoff", r_sense=ohms)[1].max() == pytest.approx(volts, abs=0.005)
    assert f"{volts} V" in manual
    run = rails(core=step(3e-3, 0, 2.5, 1e-3), r_sense=ohms, t_stop=4.5e-3)
    assert 1.45 < run.vcore.max() < 1.55 and abs(run.vcore[-1]) < 0.01


@pytest.mark.parametrize("r_sense", [STRAPS_OHM, NO_SENSE_OHM])
@pytest.mark.parametrize(("volts", "takes_s"), [(1.8, 20e-6), (2.5, 10e-9), (12, 1e-3), (12, 10e-9)])
def test_too_high_a_core_supply_is_cut_off(rails, volts, takes_s, r_sense):
    run = rails(core=step(3e-3, 0, volts, takes_s), r_sense=r_sense, t_stop=3.5e-3 + takes_s)
    assert 0.5 < run.vcore.max() < 1.55 and abs(run.vcore[-1]) < 0.01
    assert run.core_watched.max() < 6


@pytest.mark.parametrize(
    ("volts", "takes_s", "peak"), [(3.3, 1e-3, 2.95), (5, 10e-9, 2.95), (12, 10e-9, 3.2)]
)
def test_too_high_an_io_supply_is_cut_off_even_with_straps(rails, volts, takes_s, peak):
    run = rails(core=step(1e-3, 0, 1.2), io=step(4e-3, 0, volts, takes_s), r_sense=STRAPS_OHM, t_stop=5.2e-3)
    assert 2 < run.vio.max() < peak and abs(run.vio[-1]) < 0.01


@pytest.mark.parametrize(
    ("volts", "takes_s", "r_sense", "lowest"),
    [
        (-1.4, 1e-3, STRAPS_OHM, -0.35),
        (-12, 1e-3, STRAPS_OHM, -0.35),
        (-12, 10e-9, NO_SENSE_OHM, -0.8),
        (-12, 10e-9, STRAPS_OHM, -1),
    ],
)
def test_reversed_supplies_are_cut_off(rails, volts, takes_s, r_sense, lowest):
    reversed_ = step(3e-3, 0, volts, takes_s)
    assert rails(core=reversed_, r_sense=r_sense, t_stop=4.2e-3).vcore.min() > lowest
    assert rails(core=step(1e-3, 0, 1.2), io=reversed_, r_sense=r_sense, t_stop=4.2e-3).vio.min() > lowest


@pytest.mark.parametrize("volts", [1.2, 12, -12])
def test_nothing_passes_while_the_nucleo_is_unpowered_even_with_straps(rails, volts):
    run = rails(core=step(1e-5, 0, volts, 1e-3), io=step(1e-5, 0, volts, 1e-3), five=[], r_sense=STRAPS_OHM)
    assert np.abs([run.vcore, run.vio]).max() < 0.05


@pytest.mark.parametrize("volts", [LOWEST_CORE_V, 1.4])
def test_the_working_range_and_a_load_step_trip_nothing(rails, volts):
    load = step(FAULT_S, 0, 0.25 * volts / 1.4, 50e-6) + step(FAULT_S + 2e-4, 0.25 * volts / 1.4, 0, 1e-7)
    run = rails(
        core=step(3e-3, 0, volts, 1e-3),
        io=step(5e-3, 0, 2.75, 4e-4),
        arm=ARM,
        enable=step(5.8e-3, 0, 1, 1e-8),
        load=load,
        l_lead=1e-6,
        t_stop=7e-3,
    )
    assert (run.vcore[-1], run.vio[-1]) == pytest.approx((volts, 2.75), abs=0.005)
    assert max(run.core_trip[-1], run.io_trip[-1]) < 0.1
    assert volts - at(FAULT_S + 1.9e-4, run, "vcore") == pytest.approx(0.25 * volts / 1.4 * 0.18, abs=0.01)


def test_every_comparator_has_its_two_thresholds(rails, manual):
    def check(found, trip, release):
        assert [found[0], found[-1]] == pytest.approx([trip, release], abs=0.007)
        assert f"| {trip:.2f} V | {release:.2f} V |" in manual

    def there_and_back(start, end):
        return [(3e-3, start), (6e-3, start), (0.1, end), (0.2, start)]

    slow = {"t_stop": 0.2}
    check(
        crossings(rails(core=there_and_back(1.4, 1.6), **slow), "core_ok", "core_feed", FAULT_S), 1.52, 1.47
    )
    check(
        crossings(rails(core=CORE, io=there_and_back(2.8, 3), **slow), "io_ok", "io_feed", FAULT_S),
        2.90,
        2.86,
    )
    run = rails(core=there_and_back(0.4, 0.3), io=IO, **slow)
    check(crossings(run, "io_ok", "vcore", FAULT_S), 0.35, 0.38)
    five = there_and_back(4.4, 3.9)
    times = crossings(rails(core=CORE, io=IO, five=five, **slow), "io_ok", "seconds", FAULT_S)
    check(np.interp(times, *zip(*five, strict=True)), 4.08, 4.24)


def test_noise_at_a_threshold_trips_it_once(rails):
    noisy = [(4e-3 + n * 50e-6, 1.50 + n * 0.0005 + 0.008 * (-1) ** n) for n in range(80)]
    assert len(crossings(rails(core=[(2e-3, 0), *noisy], t_stop=8e-3), "core_ok", "seconds", 1e-3)) == 1


@pytest.mark.parametrize(("sheet", "low", "high"), [(7, 1.49, 1.55), (8, 2.88, 2.92)])
def test_the_thresholds_hold_over_their_tolerances(value, manual, sheet, low, high):
    def threshold(sign):
        top, bottom = value(f"R{sheet}06") * (1 - sign * 0.01), value(f"R{sheet}07") * (1 + sign * 0.01)
        divided = 3.0 * (1 + sign * 0.002) * bottom / (top + bottom)
        source = top * bottom / (top + bottom) + value(f"R{sheet}13")
        return divided + (4.85 + sign * 0.4 - divided) * source / value(f"R{sheet}12") + sign * 0.002

    assert low < threshold(-1) < threshold(1) < high
    assert f"{low} to {high} V" in manual


@pytest.mark.parametrize("armed", [True, False])
def test_a_passing_over_voltage_is_latched_only_while_armed_and_then_cleared(rails, armed):
    spike = step(FAULT_S, 1.2, 1.8, 10e-6) + step(FAULT_S + 50e-6, 1.8, 1.2, 10e-6)
    clear = step(8e-3, 1, 0, 1e-8) + step(8.01e-3, 0, 1, 1e-8)
    released = ENABLE + step(7.5e-3, 1, 0, 1e-8)
    run = rails(core=CORE + spike, io=IO, enable=released, arm=(ARM + clear) * armed, t_stop=11e-3)
    assert at(5.9e-3, run, "core_trip") < 0.1 and at(FAULT_S + 40e-6, run, "core_trip") > 3
    later = [at(7.9e-3, run, name) for name in ("vcore", "vio", "core_trip", "io_trip")]
    assert later == pytest.approx([0, 0, 3.3, 3.3] if armed else [1.2, 2.5, 0, 0], abs=0.05)
    assert [run.vcore[-1], run.vio[-1], run.core_trip[-1], run.io_trip[-1]] == pytest.approx(
        [1.2, 2.5, 0, 0], abs=0.05
    )
    assert run.vcore.max() < 1.55 and io_without_core_s(run) < 10e-6


@pytest.mark.parametrize(("takes_s", "exposed_s"), [(10e-9, 10e-6), (2e-3, 0)])
def test_a_lost_core_takes_the_io_rail_with_it_and_is_latched(rails, takes_s, exposed_s):
    gap = step(FAULT_S, 1.2, 0, takes_s) + step(8.5e-3, 0, 1.2)
    run = rails(core=CORE + gap, io=IO, enable=ENABLE, arm=ARM, r_sense=STRAPS_OHM, t_stop=11e-3)
    assert at(5.9e-3, run, "vio") == pytest.approx(2.5, abs=0.01)
    assert io_without_core_s(run) <= exposed_s
    assert [run.vcore[-1], run.vio[-1], run.core_trip[-1], run.io_trip[-1]] == pytest.approx(
        [1.2, 0, 0, 3.3], abs=0.05
    )


def test_with_the_pins_released_the_interlock_acts_but_sets_no_latch(rails):
    """As in a retention test whose I/O rail is slow to fall, or a start in the wrong order."""
    dip = step(FAULT_S, 1.2, 0.1, 1e-3) + step(7.5e-3, 0.1, 1.2)
    run = rails(
        core=CORE + dip, io=step(1e-3, 0, 2.5), arm=ARM, enable=step(9.6e-3, 0, 1, 1e-8), t_stop=10e-3
    )
    assert at(2.9e-3, run, "vio") < 0.05 and at(7.4e-3, run, "vio") < 0.05 and io_without_core_s(run) == 0
    assert run.vio[-1] == pytest.approx(2.5, abs=0.01)
    assert run.io_trip[run.seconds > 2e-3].max() < 0.1


@pytest.mark.parametrize("unpowered", [0, 1])
@pytest.mark.parametrize("takes_s", [1e-6, 1e-3, 20e-3])
def test_usb_power_may_go_and_come_back_under_a_working_chip(rails, takes_s, unpowered):
    back_s = FAULT_S + takes_s + 2e-3
    five = [*USB_ON, *step(FAULT_S, 4.8, 0, takes_s), *step(back_s, 0, 4.8, takes_s)]
    bench = {"r_chip": 12, "r_sense": 100, "remote": 1, "unpowered": unpowered}
    run = rails(core=CORE, io=IO, five=five, t_stop=back_s + takes_s + 4e-3, **bench)
    assert max(at(back_s, run, "vcore"), at(back_s, run, "vio")) < 0.1
    assert io_without_core_s(run) == 0
    assert run.vcore.max() < 1.55 and run.vio.max() < 2.6
    assert (run.vcore[-1], run.vio[-1]) == pytest.approx((1.2, 2.5), abs=0.01)


def test_a_supply_that_winds_up_on_its_open_sense_lead_stays_cut_off(rails):
    five = [*USB_ON, *step(FAULT_S, 4.8, 0, 1e-3), *step(9e-3, 0, 4.8, 1e-3)]
    run = rails(core=CORE, io=IO, five=five, r_chip=12, remote=1, t_stop=13e-3)
    assert run.core_feed[-1] > 5
    assert run.vcore.max() < 1.55 and io_without_core_s(run) == 0
    assert max(run.vcore[-1], run.vio[-1]) < 0.05


def test_everything_on_the_core_rail_is_in_the_leakage_budget(netlist, value, manual):
    def behind(part):
        """A resistor leaks what lies at its far end."""
        far = {netlist.nets[part, pin] for pin in "12"} - CORE_NETS if part.startswith("R") else None
        return {part} if far is None else {other for net in far for other in netlist.parts_on(net) - {part}}

    touching = {
        part for net in CORE_NETS for part in netlist.parts_on(net) if not part.startswith(("J", "TP"))
    }
    parts = set().union(*map(behind, touching))
    farads = CARRIER_F + sum(value(part) for part in parts if part.startswith("C"))
    total = 1.4 * farads / INSULATION_OHM_F + sum(LEAKAGE_A[netlist.values[p]] for p in parts if p[0] != "C")
    assert total < 2e-6
    # C901 leads only to the TRACE connector, so a supply does not have to charge it.
    assert farads - value("C901") == pytest.approx(BOARD_DECOUPLING_F)
    budget = manual.split("## Leakage budget")[1].split("\n#")[0]
    assert parts <= set(re.findall(r"[A-Z]\d{3}", budget))
    assert f"**{total * 1e9:.0f}**" in budget and f"{farads * 1e6:.1f} µF" in budget
