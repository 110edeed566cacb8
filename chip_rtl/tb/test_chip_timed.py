"""What two-state, one-clock simulation cannot see: unknown values, and the crossing between the clocks."""

import random

import pytest
from timed import simulation
from timed.simulation import Firmware

from saberkit.chip import Segment, Target
from saberkit.chip.cycles import cycles
from saberkit.names import DESIGNS
from saberkit.saber.params import PARAMS


@pytest.fixture
def play(need, tmp_path):
    return lambda firmware, core="toomcook": firmware.play(need, simulation.build(need, core), tmp_path)


@pytest.mark.parametrize("core", DESIGNS)
def test_an_operation_from_an_all_x_state(play, core):
    """Decaps uses every unit, and LightSaber's is the shortest."""
    params = PARAMS["lightsaber"]
    job, firmware = Target(params).official_job("decaps", 0), Firmware(clk1_hz=4e6, clk2_hz=1e6)
    for segment in job.inputs:
        firmware.write(segment)
    firmware.run(job.opcode)
    for segment in job.expected:
        firmware.read(segment.address, len(segment.words))
    outcome = play(firmware, core)
    assert outcome.runs == [("1", cycles(core, params, "decaps"))]
    assert outcome.words == [word for segment in job.expected for word in segment.words]
    assert outcome.complaints == []


def write_fill_and_read(firmware, count):
    """Returns the words that should be read. They straddle two banks."""
    segment = Segment.from_bytes(256 - count // 2, random.Random(0).randbytes(8 * count))
    firmware.write(segment)
    firmware.fill(600, count, 0xDEAD_BEEF)
    firmware.read(segment.address, count)
    firmware.read(600, count)
    return [*segment.words, *[0xDEAD_BEEF] * count]


@pytest.mark.parametrize(
    ("clk1_hz", "clk2_hz"), [(40e6, 200e6), (4e6, 61e6), (4e6, 9.7e6), (4e6, 1.3e6), (4e6, 47e3), (1e6, 1e3)]
)
def test_words_cross_between_unrelated_clocks_inside_the_macros_timing(play, clk1_hz, clk2_hz):
    firmware = Firmware(clk1_hz, clk2_hz)
    expected = write_fill_and_read(firmware, 32)
    outcome = play(firmware)
    assert outcome.complaints == []
    assert outcome.words == expected


def test_the_checks_catch_a_host_that_does_not_wait(play):
    firmware = Firmware(clk1_hz=1.5e9, clk2_hz=200e6, strobe_periods=1)
    expected = write_fill_and_read(firmware, 32)
    outcome = play(firmware)
    assert any("u_macro" in complaint for complaint in outcome.complaints)
    assert outcome.words != expected
