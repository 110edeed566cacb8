"""Figures against temperature, Fmax against leakage, and retention as other people's tables give it."""

import pytest

from saberkit_analysis import digest, draw_figures
from saberkit_base.rows import LeakageRow, Outcome, PowerRow, RetentionRow, ShmooRow
from saberkit_base.store import RunWriter


def write(folder, rows):
    with RunWriter.create(folder, simulated=True, plan={}) as run:
        run.append(*rows)
    return folder


def edge(fmax_hz, **point):
    outcomes = {fmax_hz: Outcome.PASS, fmax_hz + 1e6: Outcome.WRONG}
    return [ShmooRow(op="encaps", vdd_v=1.2, freq_hz=f, outcome=o, **point) for f, o in outcomes.items()]


def test_each_quantity_follows_one_die_at_one_point(tmp_path):
    rows = []
    for celsius in (25.0, 45.0, 85.0):
        point = {"chip": "A", "temperature_c": celsius}
        rows += [LeakageRow(vdd_v=1.2, current_a=1e-6 * 2 ** (celsius / 20), **point)]
        rows += edge(1e6 * (700 - celsius), **point)
        # The clock differs at each temperature and is no Fmax, so these make no line.
        rows += [PowerRow(op="encaps", vdd_v=1.2, freq_hz=1e6 * celsius, power_w=1.0, energy_j=1e-6, **point)]
        rows += [PowerRow(op="encaps", vdd_v=1.0, freq_hz=1e6, power_w=1.0, energy_j=celsius * 1e-9, **point)]
    found = digest(write(tmp_path, rows))
    lines = {(row["quantity"], row["line"]) for row in found.summary["against_temperature"]}
    assert lines == {("leakage", "A"), ("fmax", "1.2 V"), ("energy", "Encaps at 1 MHz, 1 V")}
    text = "\n".join(found.findings)
    assert "It doubles every 20 K" in text
    assert "Fmax from 25 to 85 °C: -8.9 %" in text
    (drawn,) = draw_figures([tmp_path])["fmax-temperature"].axes[0].lines
    assert drawn.get_xydata().tolist() == [[25, 675e6], [45, 655e6], [85, 615e6]]


def test_a_sensor_that_disagrees_with_the_rows_gives_a_caution(tmp_path):
    row = LeakageRow(chip="A", vdd_v=1.2, current_a=1e-6, temperature_c=25.0, measured_temperature_c=41.0)
    assert any("say 25 °C were measured at 41.0" in line for line in digest(write(tmp_path, [row])).cautions)


@pytest.mark.parametrize(
    ("speeds_mhz", "verdict"),
    [([500, 512, 519, 531, 540, 551], "are faster"), ([520, 500, 531, 505, 528, 510], "not shown")],
)
def test_fmax_is_set_against_leakage(tmp_path, speeds_mhz, verdict):
    rows = []
    for number, mhz in enumerate(speeds_mhz):
        rows += [LeakageRow(chip=f"d{number}", vdd_v=1.2, current_a=1e-4 * 1.2**number)]
        rows += edge(mhz * 1e6, chip=f"d{number}")
    rows += [LeakageRow(chip="unbounded", vdd_v=1.2, current_a=1e-3), edge(400e6, chip="unbounded")[0]]
    found = digest(write(tmp_path, rows))
    assert [row["fmax_hz"] / 1e6 for row in found.summary["fmax_against_leakage"]] == speeds_mhz
    assert any(verdict in line for line in found.findings)
    assert "fmax-leakage" in draw_figures([tmp_path])


def test_a_pass_below_a_lost_bit_is_no_retention_voltage(tmp_path):
    outcomes = {0.2: Outcome.PASS, 0.3: Outcome.WRONG, 0.4: Outcome.PASS, 0.5: Outcome.BENCH_ERROR}
    rows = [RetentionRow(chip="A", vdd_v=vdd_v, outcome=outcome) for vdd_v, outcome in outcomes.items()]
    found = digest(write(tmp_path, [*rows, RetentionRow(chip="stated", vdd_v=0.35)])).summary["retention"]
    assert [(row["chip"], row["vdd_v"], row["lost_at_v"]) for row in found] == [
        ("A", 0.4, 0.3),
        ("stated", 0.35, None),
    ]
