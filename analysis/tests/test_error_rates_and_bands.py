"""What the report says of error rates, and of the bands that a search found or could have missed."""

from dataclasses import dataclass

import pytest
from scipy import stats
from synthetic_runs import line, shmoo_step, write_run

from saberkit_analysis import digest, draw_figures
from saberkit_analysis.error_rates import exact_interval
from saberkit_analysis.wording import percent_at_most
from saberkit_base.rows import ShmooRow


@dataclass(frozen=True, kw_only=True)
class EnduranceRow(ShmooRow):
    table = "endurance"


def repeated(cells, **more):
    return [EnduranceRow(**vars(row) | {"vector": row.attempt} | more) for row in line(cells)]


def shmoo(tmp_path, *rows, search="edge"):
    lines = [row for index, cells in enumerate(rows) for row in line(cells, vdd_v=1.2 - index / 10)]
    return digest(write_run(tmp_path / "run", lines, [shmoo_step(search)]))


@pytest.mark.parametrize(("errors", "attempts"), [(0, 3), (68, 300), (1, 10**6), (7, 7)])
def test_the_interval_is_the_exact_one(errors, attempts):
    assert exact_interval(errors, attempts) == pytest.approx(
        stats.binomtest(errors, attempts).proportion_ci(), abs=1e-11
    )


def test_a_bound_is_never_rounded_down():
    assert [percent_at_most(share) for share in (0.009974, 0.01, 0.7076, 1)] == ["0.998", "1", "70.8", "100"]


def test_each_fmax_says_what_error_rate_it_stands_for(tmp_path):
    found = shmoo(tmp_path, "P PPBP FFF", "FFF")
    dead, working = found.summary["fmax"]
    assert (working["attempts"], working["error_rate_high95"]) == (3, pytest.approx(1 - 0.025 ** (1 / 3)))
    assert dead["attempts"] is dead["error_rate_high95"] is None
    assert "passed 3 attempts, so its error rate is at most 70.8 %" in found.findings[0]


def test_what_could_have_escaped_comes_from_the_cells_that_were_tried(tmp_path):
    found = shmoo(tmp_path, "P . . . . P B . P F", "P . P F")
    widths = [
        [row[f"missable_{name}"] for name in ("band_hz", "band_cells", "hole_hz", "hole_cells")]
        for row in found.summary["fmax"]
    ]
    assert widths == [[20e6, 1, 20e6, 1], [30e6, 2, 50e6, 4]]
    assert "narrower than 30 MHz (2 cells of the grid)" in found.findings[0]


@pytest.mark.parametrize(
    ("rows", "bands"),
    [
        (["P F F P P F P", "P F F P F F F", "P F F F F F F"], [(20e6, 30e6)]),
        (["P F P P", "P F P F", "P P F F"], []),  # it passes at one voltage
        (["P F P P", "P F F F"], []),  # seen at one voltage only
        (["F F P P", "F F P F"], [(10e6, 20e6)]),
    ],
)
def test_a_band_fails_at_every_voltage_under_a_pass(tmp_path, rows, bands):
    found = shmoo(tmp_path, *rows, search="full").summary["failing_bands"]
    assert [(band["low_hz"], band["high_hz"]) for band in found] == bands


def test_endurance_keeps_temperatures_apart_and_leaves_out_what_the_bench_spoiled(tmp_path):
    rows = [*repeated("PPFHBL LL", temperature_c=25.0), *repeated("PPPP", temperature_c=85.0)]
    run = write_run(tmp_path / "run", [*rows, *line("PPP FFF")])
    found = digest(run)
    points = [(p["temperature_c"], p["attempts"], p["errors"], p["rate"]) for p in found.summary["endurance"]]
    assert points == [(25, 4, 2, 0.5), (25, 0, 0, None), (85, 4, 0, 0)]
    assert found.summary["endurance"][1]["rate_ci95"] == [0, 1]
    for words in ("spoiled 4 endurance attempts", "limit in 3 failed", "at or under the shmoo's Fmax"):
        assert any(words in caution for caution in found.cautions), words
    assert "endurance" in draw_figures([run])
