"""The drivers' error limits against the documents that they come from. All are one-year limits."""

import pytest
from instrument_rig import Rig

from saberkit.instruments import SupplySetup

# A limit is (percent, offset). Here: model, channel, voltage setting, voltage readback, current readback.
SUPPLIES = [
    # Rigol DP800 User's Guide, August 2014, page 5-1.
    ("dp832", 1, (0.05, 20e-3), (0.05, 10e-3), (0.15, 5e-3)),
    ("dp832", 2, (0.05, 20e-3), (0.05, 10e-3), (0.15, 5e-3)),
    ("dp832", 3, (0.1, 5e-3), (0.1, 5e-3), (0.15, 5e-3)),
    # Keysight E3631A User's Guide, 2018, page 186.
    ("e3631a", 1, (0.1, 5e-3), (0.1, 5e-3), (0.2, 10e-3)),
    ("e3631a", 2, (0.05, 20e-3), (0.05, 10e-3), (0.15, 4e-3)),
    # Keysight E364xA User's and Service Guide, table 7-2.
    ("e3646a", 1, (0.05, 10e-3), (0.05, 5e-3), (0.15, 5e-3)),
    ("e3646a", 2, (0.1, 25e-3), (0.1, 25e-3), (0.15, 10e-3)),
    # Keithley SPEC-2602B, revision B, page 2: the 6 V and 1 A ranges.
    ("2602b", 1, (0.02, 1.8e-3), (0.015, 1e-3), (0.03, 1.5e-3)),
]

# By full scale in amperes.
AMMETERS = {
    # A user's table for the 2460. Its limits from 1 mA to 100 mA are wider than the 2450's.
    "2461": {
        1e-6: (0.025, 700e-12),
        1e-5: (0.025, 1e-9),
        1e-4: (0.02, 10e-9),
        1e-3: (0.02, 100e-9),
        1e-2: (0.02, 1e-6),
        0.1: (0.02, 10e-6),
        1.0: (0.05, 500e-6),
    },
    # Keysight data sheet 5991-1983EN, page 15, from a transcription.
    "34465a": {
        1e-6: (0.05, 50e-12),
        1e-5: (0.05, 200e-12),
        1e-4: (0.05, 1e-9),
        1e-3: (0.05, 50e-9),
        1e-2: (0.05, 2e-6),
        0.1: (0.05, 5e-6),
        1.0: (0.08, 100e-6),
    },
    # Keysight data sheet 5989-3738EN, page 6, from a transcription.
    "34410a": {
        1e-4: (0.05, 25e-9),
        1e-3: (0.05, 60e-9),
        1e-2: (0.05, 2e-6),
        0.1: (0.05, 5e-6),
        1.0: (0.1, 100e-6),
    },
    # Keithley DMM6500-905-01, revision E, pages 2-31 and 2-33, from a transcription. Each limit is the line
    # through the tolerances at half and at full scale.
    "dmm6500": {
        1e-5: (0.045, 0.5e-9),
        1e-4: (0.045, 5e-9),
        1e-3: (0.045, 50e-9),
        1e-2: (0.02, 500e-9),
        0.1: (0.02, 5e-6),
        1.0: (0.04, 50e-6),
    },
    # Keithley 2000-905-01, revision F, table 1-4, from a transcription. Note 1 of the 2000's data sheet adds
    # 10, 40 and 10 ppm of the range.
    "2000": {1e-2: (0.05, 0.8e-6 + 0.1e-6), 0.1: (0.05, 80e-6 + 4e-6), 1.0: (0.08, 80e-6 + 10e-6)},
}


def as_printed(accuracy):
    return pytest.approx((accuracy.gain * 100, accuracy.offset))


@pytest.mark.parametrize(("model", "channel", "setting", "readback", "current"), SUPPLIES)
def test_a_supply_has_its_makers_limits(model, channel, setting, readback, current):
    with Rig(model) as rig:
        spec = rig.open().supplies[channel].spec
    assert as_printed(spec.setting) == setting
    assert as_printed(spec.readback) == readback
    assert as_printed(spec.ranges[-1].accuracy) == current


@pytest.mark.parametrize("model", AMMETERS)
def test_no_range_claims_more_than_its_document(model):
    with Rig(model) as rig:
        ranges = rig.open().ammeter().ranges
    assert [each.full_scale_a for each in ranges] == list(AMMETERS[model])
    for each in ranges:
        percent, offset_a = AMMETERS[model][each.full_scale_a]
        assert each.accuracy.gain * 100 >= percent * (1 - 1e-9)
        assert each.accuracy.offset >= offset_a * (1 - 1e-9)


def test_the_34465a_allows_for_its_whole_burden():
    """Keysight data sheet 5991-1983EN, page 16, from a transcription: volts at full scale, from 1 uA up."""
    with Rig("34465a") as rig:
        ranges = rig.open().ammeter().ranges
    for each, burden_v in zip(ranges, (0.0011, 0.011, 0.11, 0.11, 0.027, 0.27, 0.7), strict=True):
        assert each.burden_ohm * each.full_scale_a >= burden_v * (1 - 1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_the_virtual_dp832_keeps_the_closer_limits_of_its_third_channel(seed):
    with Rig("dp832", seed) as rig:
        supply = rig.open().supplies[3]
        supply.configure(SupplySetup(voltage_v=1.2, current_limit_a=0.25, over_voltage_v=1.5))
        supply.set_output(True)
        assert supply.read_voltage() == pytest.approx(1.2, abs=2 * 6.2e-3)
