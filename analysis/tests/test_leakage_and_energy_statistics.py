"""The leakage fits against scipy and against the truth, and the minimum-energy point."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from synthetic_runs import OPS, power_rows, write_run

from saberkit_analysis import load_run
from saberkit_analysis.leakage import distribution, fit_normal
from saberkit_analysis.published import load_published
from saberkit_base.rows import LeakageRow, Outcome, PowerRow


def spread_of(currents):
    return distribution(
        pd.DataFrame({"chip": map(str, range(len(currents))), "vdd_v": 1.2, "current_a": currents}), 1.2
    )


def test_the_fit_agrees_with_scipy():
    values = np.random.default_rng(1).normal(2e-4, 4e-5, 25)
    fit = fit_normal(values)
    assert fit.std == pytest.approx(stats.tstd(values))
    assert fit.mean_ci95 == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert fit.density(values) == pytest.approx(stats.norm.pdf(values, fit.mean, fit.std))


def test_the_intervals_hold_the_truth_95_times_in_100():
    fits = [fit_normal(sample) for sample in np.random.default_rng(2).normal(3, 2, (4000, 6))]
    assert np.mean([fit.mean_ci95[0] < 3 < fit.mean_ci95[1] for fit in fits]) == pytest.approx(
        0.95, abs=0.012
    )
    assert np.mean([fit.std_ci95[0] < 2 < fit.std_ci95[1] for fit in fits]) == pytest.approx(0.95, abs=0.012)


def test_the_better_model_is_named_only_when_the_data_tell():
    quantiles = stats.norm.ppf((np.arange(200) + 0.5) / 200)
    assert spread_of(1e-4 * np.exp(0.5 * quantiles)).better_fit == "log-normal"
    assert spread_of(1e-4 * (1 + 0.3 * quantiles)).better_fit == "normal"
    assert spread_of(1e-4 * (1 + 0.001 * quantiles)).better_fit is None


@pytest.mark.parametrize("usual", [[2.0, 2.2, 1.8, 2.1, 1.9, 2.4], [2.0] * 6])
@pytest.mark.parametrize("odd", [20.0, 0.01, -3.0])
def test_an_outlier_is_flagged_and_still_counted(usual, odd):
    spread = spread_of([*usual, odd])
    assert spread.dies.loc[spread.dies["outlier"], "current_a"].tolist() == [odd]
    assert spread.fit.mean == pytest.approx(np.mean([*usual, odd]))
    assert (spread.log_fit is None) == (odd < 0)


def test_each_die_gives_one_value_from_its_good_readings(tmp_path):
    good = LeakageRow(chip="A", vdd_v=1.2, current_a=1.0)
    rows = [
        replace(good, outcome=Outcome.BENCH_ERROR, current_a=99.0),
        good,
        replace(good, current_a=2.0),
        replace(good, vdd_v=1.0),
    ]
    dies = load_run(write_run(tmp_path, rows)).leakage_per_die()
    assert dies[["vdd_v", "current_a", "readings"]].to_numpy().tolist() == [[1.0, 1.0, 1], [1.2, 1.5, 2]]


@pytest.mark.parametrize(
    ("points", "least_v", "bracketed"),
    [
        ([(0.6, 1e6), (0.7, 1e6), (0.7, 1e8), (0.9, 4e8)], 0.7, True),
        ([(0.7, 1e8), (0.9, 4e8), (1.2, 7e8)], 0.7, False),
        ([(0.6, 1e6), (0.7, 1e8), (0.701, 1e8)], 0.7, False),
    ],
)
def test_the_minimum_energy_point_is_true_only_if_energy_rises_on_both_sides(
    tmp_path, points, least_v, bracketed
):
    found = load_run(write_run(tmp_path, power_rows("A", points))).minimum_energy()
    assert found[["vdd_v", "freq_hz", "bracketed"]].to_numpy().tolist() == [[least_v, 1e8, bracketed]] * 3


def test_published_inputs_give_the_papers_own_derived_figures():
    imran, ghosh, _, zhu = load_published()
    assert [imran.points[0].latency(op) for op in OPS] == pytest.approx(
        [10.00e-6, 9.98e-6, 13.08e-6], rel=1e-3
    )
    assert np.mean(imran.points[0].power_w) == pytest.approx(153.6e-3, rel=1e-3)
    assert sum(map(ghosh.points[1].energy, OPS)) == pytest.approx(1.748e-6)
    assert zhu.points[0].energy("encaps") == pytest.approx(0.150e-6, rel=3e-3)


def test_one_faster_point_in_a_slow_sweep_is_no_minimum(tmp_path):
    points = [(1.1, 1e7, 1.0e-6), (1.2, 1e7, 1.3e-6), (1.2, 6e8, 0.9e-6), (1.3, 1e7, 1.6e-6)]
    rows = [
        PowerRow(chip="A", op="encaps", vdd_v=v, freq_hz=f, power_w=1e-3, energy_j=e) for v, f, e in points
    ]
    found = load_run(write_run(tmp_path, rows)).minimum_energy()
    assert found[["vdd_v", "bracketed"]].to_numpy().tolist() == [[1.2, False]]
