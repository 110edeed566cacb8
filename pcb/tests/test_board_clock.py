"""The clock's path and the core rail's impedance, against what the manual promises and the host enforces."""

import math
import re
import tomllib

import numpy as np
import pytest

from boardtools import PROJECT
from boardtools.carrier import DELAY_S_PER_MM, LONGEST_CLOCK_MM
from boardtools.spice import CARRIER_CORNERS, CLOCK_CORNERS, DECKS, simulate
from saberkit.bench.clock_path import LOWEST_SINE_HZ, REVISION_A, REVISION_B

INPUT_LOW_V, INPUT_HIGH_V, IO_V = 0.7, 1.7, 2.5


@pytest.fixture(scope="module")
def runs(need):
    """Frequency, gain to the die, reflection and gain to the switch, at every corner."""
    need("ngspice")
    return np.array([simulate("clock_fast", **corner) for corner in CARRIER_CORNERS]).transpose(1, 0, 2)


def test_the_decks_have_the_schematics_values(netlist):
    decks = [deck for deck in DECKS.glob("*.[ci][in][rc]") if not deck.name.startswith("revision_a")]
    lines = [line for deck in decks for line in deck.read_text("utf-8").splitlines()]
    pattern = r"X?([RC]\d{3}) \S+ \S+ (?:c=)?(\S+)"
    parts = [match.groups() for line in lines if (match := re.match(pattern, line))]
    assert len(parts) > 15
    assert parts == [(part, netlist.values[part]) for part, _ in parts]


def test_a_mistyped_parameter_is_refused():
    with pytest.raises(ValueError, match="l_pakage"):
        simulate("clock_fast", l_pakage=1e-9)


def test_the_hosts_gains_enclose_every_corner_through_the_carrier(runs, manual):
    hertz, gains, reflections, _ = runs
    assert hertz[0, [0, -1]] == pytest.approx([LOWEST_SINE_HZ, 900e6], rel=0.01)
    assert REVISION_B.least_gain <= gains.min() < REVISION_B.least_gain + 0.03
    assert REVISION_B.most_gain - 0.03 < gains.max() <= REVISION_B.most_gain
    assert f"{gains.min():.2f} to {gains.max():.2f} V peak" in manual
    assert f"return loss is {-20 * np.log10(reflections.max()):.0f} dB" in manual
    assert max(corner["t_carrier"] for corner in CARRIER_CORNERS) >= LONGEST_CLOCK_MM * DELAY_S_PER_MM


def test_the_hosts_gains_for_revision_a_are_those_of_its_circuit(ngspice):
    gains = np.array([simulate("revision_a_clock", **corner)[1] for corner in CLOCK_CORNERS])
    assert (gains.min(), gains.max()) == pytest.approx(
        (REVISION_A.least_gain, REVISION_A.most_gain), abs=0.01
    )


@pytest.mark.parametrize("io_v", [1.8, 2.25, 2.5, 2.75])
def test_the_manual_has_the_hosts_window(manual, io_v):
    def window(path):
        low, high = path.lowest_dbm(io_v), min(12, path.highest_dbm(io_v))
        ceiling = f"{math.floor(high * 10) / 10:+.1f}"
        return (
            f"{math.ceil(low * 10 - 0.3) / 10:+.1f} to {ceiling} dBm"
            if low < high + 0.03
            else f"at most {ceiling} dBm, which may not switch the pad"
        )

    assert f"| {io_v} V | {window(REVISION_B)} | {window(REVISION_A)} |" in manual


def test_the_lowest_sine_crosses_between_the_thresholds_in_20_ns(runs, manual):
    hertz, gains, *_ = runs
    peak_v = gains[:, 0].min() * 10 ** ((REVISION_B.lowest_dbm(IO_V) - 10) / 20)
    angle = math.asin((INPUT_HIGH_V - IO_V / 2) / peak_v) + math.asin((IO_V / 2 - INPUT_LOW_V) / peak_v)
    edge_ns = angle / (2 * math.pi * hertz[0, 0]) * 1e9
    assert 15 < edge_ns < 20
    assert f"takes {edge_ns:.0f} ns" in manual


def test_the_switch_sees_the_documented_range_at_the_highest_level(runs, manual):
    volts = 10 ** ((12 - 10) / 20)
    # Not selected, it is biased at 1 V; selected, at half of an I/O rail of up to 2.75 V.
    lowest = 1 - volts * simulate("clock_fast", r_switch=1e9)[-1].max()
    highest = 2.75 / 2 + volts * runs[-1].max()
    assert lowest > -0.3
    assert f"swings from {lowest:.1f} to {highest:.1f} V".replace("-0.0", "0.0") in manual


def test_the_pad_takes_2_db_and_is_matched(value):
    shunt, series = value("R606"), value("R607")
    load = 1 / (1 / 50 + 1 / value("R608"))
    assert 1 / (1 / shunt + 1 / (series + load)) == pytest.approx(50, abs=0.3)
    assert 20 * math.log10(load / (series + load)) == pytest.approx(-2, abs=0.05)


@pytest.mark.parametrize("ohms", [45, 55])
def test_the_fabricators_impedance_tolerance_hardly_moves_the_clock(ngspice, ohms):
    assert simulate("clock_fast", z_line=ohms)[1] == pytest.approx(simulate("clock_fast")[1], rel=0.06)


def test_the_mcus_clock_has_one_clean_edge_each_way(ngspice):
    least_damped = {"l_package": 12e-9, "r_switch": 5.7}.items()
    for corner in (c for c in CARRIER_CORNERS if least_damped <= c.items() and c["c_die"] != 2.5e-12):
        _, volts = simulate("clock_slow", **corner)
        assert volts.min() > -0.1 and IO_V - 0.1 < volts.max() < IO_V + 0.1
        for threshold in (INPUT_LOW_V, INPUT_HIGH_V):
            assert np.count_nonzero(np.diff(volts > threshold)) == 2


def test_the_example_benches_use_a_level_that_is_safe_on_both_revisions():
    benches = [
        tomllib.loads(path.read_text("utf-8")) for path in PROJECT.parent.glob("measurements/**/*.toml")
    ]
    levels = {bench["generator"]["level_dbm"] for bench in benches if "generator" in bench}
    assert REVISION_A.lowest_dbm(IO_V) <= min(levels) and max(levels) <= REVISION_A.highest_dbm(IO_V)


def test_the_decoupling_survives_the_connector(ngspice, manual):
    hertz, socket, die, _ = simulate("core_rail")
    assert socket[hertz <= 100e6].max() < 0.4
    assert "under 0.4 Ω" in manual
    assert f"{die.max():.1f} Ω at {hertz[die.argmax()] / 1e6:.0f} MHz" in manual


def test_a_trace_needs_the_link_and_the_carriers_capacitors_off(ngspice, manual):
    hertz, *_, bare = simulate("core_rail", r_link=1e9, fitted=1e-6)
    band = bare[(hertz >= 10e3) & (hertz <= 10e6)]
    assert f"{band.min():.2f} to {band.max():.2f} mV for each mA" in manual
    decoupled = simulate("core_rail", r_link=1e9)[-1]
    assert np.interp(10e3, hertz, decoupled) > 0.4 and np.interp(100e3, hertz, decoupled) < 0.1
