"""The range is chosen for the die, however little it draws."""

import pytest

from saberkit import Plan, bring_up, run_plan
from saberkit.virtual import SiliconProfile
from saberkit_analysis import load_run

DMM = {"core": "e36312a", "meter": "34465a"}


def leaking(current_a):
    usual = SiliconProfile.load("imran-2022")
    leakage = usual.leakage.model_copy(update={"mean_a": current_a, "std_a": current_a / 10})
    return usual.model_copy(update={"leakage": leakage})


def measure(lab, out, *steps):
    with lab.open() as bench:
        run_plan(bench, Plan.of(steps=steps), out)
    return load_run(out)


@pytest.mark.parametrize(
    ("instruments", "current_a", "within"),
    [
        ({"core": "2450"}, 2e-9, 0.25),
        ({"core": "2450"}, 53e-9, 0.02),
        ({"core": "2450"}, 24e-6, 0.005),
        ({"core": "2602b"}, 400e-9, 0.01),
        ({"core": "2400"}, 400e-9, 0.1),  # whose finer ranges ring on the board's decoupling
        (DMM, 53e-9, 0.05),
    ],
)
def test_leakage_is_within_its_interval_and_that_is_tight(virtual, tmp_path, instruments, current_a, within):
    lab = virtual(silicon=leaking(current_a), instruments=instruments)
    (row,) = measure(lab, tmp_path, {"test": "leakage"}).leakage.itertuples()
    assert row.current_a == pytest.approx(lab.truth().leakage_a(1.2), abs=row.current_u95_a)
    assert row.current_u95_a < within * row.current_a


def test_a_few_microamperes_of_running_current_are_not_read_on_a_coarse_range(virtual, tmp_path):
    lab = virtual(silicon=leaking(400e-9))
    power = {"test": "power", "ops": "keygen", "freq_hz": "100k"}
    (row,) = measure(lab, tmp_path, {"test": "leakage"}, power).power.itertuples()
    assert (row.current_a < 30e-6, row.range_a) == (True, 100e-6)
    assert row.power_w == pytest.approx(lab.truth().power_w("keygen", 1.2, 100e3), abs=row.power_u95_w)
    assert row.static_w == pytest.approx(1.2 * lab.truth().leakage_a(1.2), rel=0.01)


@pytest.mark.parametrize("instruments", [{}, DMM], ids=["smu", "dmm"])
def test_a_healthy_die_of_400_nanoamperes_passes_bring_up(virtual, instruments):
    with virtual(silicon=leaking(400e-9), instruments=instruments).open() as bench:
        assert bring_up(bench).failure is None
