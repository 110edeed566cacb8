import statistics
from contextlib import suppress

import pytest

from saberkit import BenchError, ChipError, InputError, Plan, run_plan
from saberkit.experiments import metering
from saberkit.virtual import Profile
from saberkit_analysis import load_run

LEAKAGE = {"test": "leakage"}
POWER = {"test": "power", "ops": "keygen", "freq_hz": "160M"}


def measure(lab, out, *steps, chips=1):
    with lab.open() as bench:
        run_plan(bench, Plan.of(chips=chips, steps=steps), out)
    return load_run(out)


@pytest.mark.parametrize(
    "instruments",
    [
        {"core": "2400"},
        {"core": "b2902a"},
        {"core": "e36312a", "meter": "34465a"},
        {"core": "dp832", "meter": "dmm6500"},
        {"core": "spd3303x", "meter": "34465a", "io": "hmp4040"},
    ],
    ids=lambda chosen: chosen["core"],
)
def test_the_intervals_hold_the_truth_on_each_kind_of_bench(virtual, tmp_path, instruments):
    lab = virtual(instruments=instruments)
    run = measure(lab, tmp_path, LEAKAGE | {"vdd_v": "0.8,1.4"}, POWER, chips=["5"])
    die = lab.truth("5")
    assert (len(run.leakage), len(run.power)) == (2, 1)
    for row in run.leakage.itertuples():
        assert row.current_a == pytest.approx(die.leakage_a(row.vdd_v), abs=row.current_u95_a)
        assert row.baseline_a == pytest.approx(0, abs=1e-6)
        assert row.temperature_c == 25
    for row in run.power.itertuples():
        assert row.power_w == pytest.approx(
            die.power_w("keygen", row.vdd_pin_v, 160e6), abs=2 * row.power_u95_w
        )
        assert row.static_w + row.dynamic_w == pytest.approx(row.power_w)
        assert row.energy_j == pytest.approx(row.power_w * row.cycles / 160e6)
        if "io" not in instruments:
            assert row.io_power_w == pytest.approx(0.0053, abs=0.0005 + row.io_power_u95_w)


def test_burden_is_corrected(virtual, tmp_path):
    lab = virtual(instruments={"core": "e36312a", "meter": "34465a"})
    (row,) = measure(lab, tmp_path, LEAKAGE, chips=["5"]).leakage.itertuples()
    true_a = lab.truth("5").leakage_a(1.2)
    assert row.burden_v > 0.001
    assert abs(row.current_a - true_a) < abs(row.raw_a - true_a)


def test_intervals_are_honest_and_tight_over_random_benches(virtual, tmp_path):
    held, widths = [], []
    for seed in range(30):
        smu = ("2400", "2450", "b2902a")[seed % 3]
        lab = virtual(silicon=Profile.random(seed), seed=seed, instruments={"core": smu})
        run = measure(lab, tmp_path / str(seed), LEAKAGE, POWER | {"freq_hz": "20M"})
        (leak,), (power,) = run.leakage.itertuples(), run.power.itertuples()
        held.append(abs(leak.current_a - lab.truth().leakage_a(1.2)) <= leak.current_u95_a)
        held.append(abs(power.power_w - lab.truth().power_w("keygen", 1.2, 20e6)) <= power.power_u95_w)
        widths += [leak.current_u95_a / leak.current_a, power.power_u95_w / power.power_w]
    assert statistics.fmean(held) >= 0.9
    assert statistics.median(widths) < 0.02


@pytest.mark.parametrize("supply", ["dp832", "e36312a"])
def test_a_supply_that_cannot_resolve_leakage_is_refused_before_a_run_begins(virtual, tmp_path, supply):
    with pytest.raises(InputError, match="cannot resolve"):
        measure(virtual(instruments={"core": supply}), tmp_path, LEAKAGE)
    assert not list(tmp_path.iterdir())


def test_a_current_too_small_for_the_meter_gives_no_figure(virtual, tmp_path):
    with pytest.raises(BenchError, match=r"1 of 2 points gave no figure.*cannot resolve"):
        measure(virtual(instruments={"core": "dp832"}), tmp_path, POWER | {"freq_hz": "10M,500M"})
    assert list(load_run(tmp_path).power_points().freq_hz) == [500e6]


def test_parts_that_the_meters_cannot_resolve_are_left_empty(virtual, tmp_path):
    lab = virtual(instruments={"core": "dp832", "io": "hmp4040"})
    power = measure(lab, tmp_path, POWER | {"freq_hz": "500M"}).power
    assert power.power_w.notna().all()
    assert power[["static_w", "dynamic_w", "io_power_w"]].isna().all(axis=None)


@pytest.mark.parametrize(
    "fault",
    [
        "no-clock:after=90",
        # At the lowered limit the core rail collapses.
        pytest.param("limit-reset:after=40,times=1", marks=pytest.mark.needs_interlock),
    ],
)
def test_a_loop_that_the_bench_spoils_is_not_blamed_on_the_chip(virtual, tmp_path, fault):
    with suppress(BenchError):
        measure(virtual(faults=[fault]), tmp_path, POWER | {"freq_hz": "100M,200M"})
    assert set(load_run(tmp_path).power.outcome) - {"pass"} == {"bench_error"}


def test_a_point_that_never_settles_does_not_spoil_the_next(virtual, tmp_path, monkeypatch):
    read, lab = metering.read, virtual()

    def unsettled_under_light_load(bench, rail):
        reading = read(bench, rail)
        if rail is bench.core and 0.005 < reading.current_a.value < 0.04:
            raise metering.Unmeasurable("did not settle")
        return reading

    monkeypatch.setattr(metering, "read", unsettled_under_light_load)
    with pytest.raises(BenchError, match="1 of 2 points"):
        measure(lab, tmp_path, POWER | {"freq_hz": "100M,400M"})
    assert list(load_run(tmp_path).power.outcome) == ["bench_error"] * 3 + ["pass"]


def test_a_loop_that_stops_early_gives_no_figure(virtual, tmp_path):
    with pytest.raises(BenchError, match="stopped early"):
        measure(virtual(faults=["loop-stops-early"]), tmp_path, POWER)
    power = load_run(tmp_path).power
    assert set(power.outcome) == {"bench_error"}
    assert power.power_w.isna().all()


@pytest.mark.parametrize("fault", ["loop-stops-early:after=1,times=1", "limit-reset:after=25,times=1"])
def test_a_spoiled_reading_is_taken_again(virtual, tmp_path, fault):
    lab = virtual(faults=[fault])
    power = measure(lab, tmp_path, POWER).power
    assert list(power.outcome) == ["bench_error", "pass"]
    assert power.power_w.iloc[1] == pytest.approx(lab.truth().power_w("keygen", 1.2, 160e6), rel=0.02)


def test_a_stuck_low_range_is_noticed_before_the_clock_starts(virtual, tmp_path):
    with pytest.raises(BenchError, match="RANG"):
        measure(virtual(faults=["stuck-range"]), tmp_path, POWER)
    assert set(load_run(tmp_path).power.outcome) <= {"bench_error"}


def test_a_point_past_fmax_has_an_outcome_and_no_figure(virtual, tmp_path):
    power = measure(virtual(), tmp_path / "some", POWER | {"freq_hz": "160M,900M"}).power
    assert list(power.power_w.notna()) == [True, False]
    with pytest.raises(ChipError, match="no power point"):
        measure(virtual(), tmp_path / "none", POWER | {"freq_hz": "900M"})


def test_a_supply_worked_by_hand_is_drained_before_a_chip_goes_into_the_empty_socket(virtual):
    lab = virtual()
    with lab.open() as bench:
        by_hand = bench.config.core.model_copy(update={"resource": "manual"})
        bench.swap_chip(None)
        bench.power_up()
        bench.config = bench.config.model_copy(update={"core": by_hand})
        bench.swap_chip("1")
    assert lab.abuses == []


def test_the_baseline_needs_an_empty_socket(virtual, tmp_path):
    lab = virtual()
    lab.attendant.swap_chip = lambda chip: None
    with pytest.raises(BenchError, match="needs an empty socket"):
        measure(lab, tmp_path, LEAKAGE)


def test_a_chip_that_is_not_seated_is_left_out_and_the_rest_are_measured(virtual, tmp_path):
    lab = virtual()
    swap = lab.attendant.swap_chip
    lab.attendant.swap_chip = lambda chip: swap(None if chip == "2" else chip)
    with pytest.raises(ChipError, match="chip 2 does not read back"):
        measure(lab, tmp_path, LEAKAGE, chips=3)
    run = load_run(tmp_path)
    assert (list(run.leakage.chip), list(run.metadata["skipped"])) == (["1", "3"], ["2"])
