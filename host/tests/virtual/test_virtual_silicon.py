import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saberkit.errors import InputError
from saberkit.names import OPERATIONS
from saberkit.virtual.silicon import BUILT_IN, Die, Profile
from saberkit.virtual.silicon.fit import FmaxFigure, PowerFigure, fit, residuals
from saberkit.virtual.solve import crossing

CAPACITANCES = [f"power.capacitance_f.{op}" for op in OPERATIONS]
GHOSH_RUNS = {"keygen": (444.1e-9, 14642), "encaps": (579.4e-9, 18984), "decaps": (724.5e-9, 23388)}

# For each built-in profile: the figures that it is fitted to, and the parameters that they settle.
FITS = {
    "imran-2022": (
        [
            FmaxFigure(0.65, 15e6),
            FmaxFigure(1.4, 815e6),
            PowerFigure(1.2, 715e6, 0.151, "keygen"),
            PowerFigure(1.2, 715e6, 0.158, "encaps"),
            PowerFigure(1.2, 715e6, 0.152, "decaps"),
            PowerFigure(1.2, 160e6, 43.5e-3),
            PowerFigure(0.7, 10e6, 0.855e-3),
        ],
        ["speed.threshold_v", "speed.fixed_delay_share", "power.series_ohm", "power.voltage_exponent"],
    ),
    "ghosh-2023": (
        [
            FmaxFigure(0.7, 42e6),
            *(
                PowerFigure(0.7, 40e6, joules * 40e6 / cycles, op)
                for op, (joules, cycles) in GHOSH_RUNS.items()
            ),
            PowerFigure(0.7, 10e6, 333.9e-6),
        ],
        ["speed.threshold_v", "leakage.mean_a"],
    ),
}


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_profile_meets_its_papers_figures(name):
    assert max(map(abs, residuals(Profile.load(name), FITS[name][0]))) < 0.003


@pytest.mark.parametrize("name", BUILT_IN)
def test_fitting_from_elsewhere_arrives_at_the_built_in_profile(name):
    profile, (figures, free) = Profile.load(name), FITS[name]
    start = profile.model_dump()
    start["speed"]["threshold_v"] -= 0.03
    start["power"]["capacitance_f"] = dict.fromkeys(OPERATIONS, 1e-10)
    fitted = fit(Profile.model_validate(start), figures, free + CAPACITANCES)
    for section in ("speed", "leakage", "power"):
        for key, value in getattr(fitted, section).model_dump().items():
            assert value == pytest.approx(getattr(profile, section).model_dump()[key], rel=0.001), key


def test_a_fit_needs_real_parameters_and_enough_figures():
    profile, figure = Profile.load("imran-2022"), FmaxFigure(1.0, 500e6)
    with pytest.raises(InputError, match=r"speed\.threshold is not a parameter"):
        fit(profile, [figure], ["speed.threshold"])
    with pytest.raises(InputError, match="1 figures cannot settle 3"):
        fit(profile, [figure], CAPACITANCES)


def test_the_best_die_has_the_papers_shmoo():
    die = Die(Profile.load("imran-2022"))
    assert [die.fmax_hz(op, 1.2) for op in OPERATIONS] == pytest.approx([772e6, 717e6, 842e6])
    assert all(die.fmax_hz(op, 0.6) < 10e6 < die.fmax_hz(op, 0.65) < 20e6 for op in OPERATIONS)


def test_the_lot_has_the_papers_leakage_and_chip_1_is_its_best():
    best, *others = dies = [Die(Profile.load("imran-2022"), str(number)) for number in range(1, 26)]
    leakages = [die.leakage_a(1.2) for die in dies]
    assert statistics.mean(leakages) == pytest.approx(0.2099e-3, rel=1e-9)
    assert statistics.stdev(leakages) == pytest.approx(0.0409e-3, rel=1e-9)
    assert best.leakage_a(1.2) < 0.9 * min(leakages[1:])
    assert all(die.fmax_hz("encaps", 1.2) < best.fmax_hz("encaps", 1.2) for die in others)


@given(st.text())
def test_any_text_names_one_die(chip):
    first, again = (Die(Profile.load("imran-2022"), chip) for _ in range(2))
    assert 0.05e-3 < first.leakage_a(1.2) == again.leakage_a(1.2) < 1e-3
    assert first.fmax_hz("keygen", 0.9) == again.fmax_hz("keygen", 0.9)


def test_heat_makes_a_die_leakier_and_slower():
    cool, hot = (Die(Profile.load("imran-2022"), temperature_c=celsius) for celsius in (25, 85))
    assert hot.leakage_a(1.2) == pytest.approx(8 * cool.leakage_a(1.2))
    assert 0.9 < hot.fmax_hz("keygen", 1.2) / cool.fmax_hz("keygen", 1.2) < 0.97


def test_random_profiles_differ_and_fit_the_default_bench():
    dies = [Die(Profile.random(seed), chip) for seed in range(200) for chip in ("1", "17")]
    assert len({die.fmax_hz("keygen", 1.2) for die in dies}) == len(dies)
    assert Profile.random(3) == Profile.random(3)
    for die in dies:
        for op in OPERATIONS:
            speeds = [die.fmax_hz(op, volts / 20) for volts in range(14, 29)]
            assert speeds[0] > 10e6 and speeds == sorted(speeds)
            assert die.current_a(op, 1.4, 900e6) < 0.25


def test_a_profile_from_one_corner_gives_that_corner_back(tmp_path):
    energies = {"keygen": 250e-12, "encaps": 300e-12, "decaps": 280e-12}
    corner = {"vdd_v": 1.08, "temperature_c": 125, "fmax_hz": 140e6, "leakage_a": 9e-5}
    path = tmp_path / "slow.toml"
    path.write_text(Profile.from_point("slow", cycle_energy_j=energies, **corner).to_toml())
    die = Die(Profile.load(path), "9", temperature_c=125)
    assert die.fmax_hz("decaps", 1.08) == pytest.approx(140e6)
    assert die.power_w("encaps", 1.08, 100e6) == pytest.approx(300e-12 * 100e6 + 1.08 * 9e-5)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("threshold_v", "treshold_v", "did you mean 'threshold_v'"),
        ("threshold_v = 0.6566", "threshold_v = 1.3", "must be below reference_v"),
        ("alpha = 1.3", "alpha = nan", r"speed\.alpha"),
        ("std_a = 4.09e-05", "std_a = 1", "at most twice"),
        ("format_version = 1", "format_version = 2", "newer saberkit"),
    ],
)
def test_a_mistake_in_a_profile_is_named(tmp_path, old, new, complaint):
    path = tmp_path / "mine.toml"
    path.write_text(Profile.load("imran-2022").to_toml().replace(old, new))
    with pytest.raises(InputError, match=complaint):
        Profile.load(path)


def test_a_mistyped_name_gets_the_nearest():
    assert Profile.load(" Ghosh-2023").name == "ghosh-2023"
    with pytest.raises(InputError, match="did you mean 'ghosh-2023'"):
        Profile.load("ghosh2023")


def test_crossing_finds_a_root_or_the_nearer_end():
    assert crossing(lambda x: x**9, 1e-9, 5) == pytest.approx(0.1)
    assert (crossing(lambda x: x, -1, 5), crossing(lambda x: x, 9, 5)) == (0, 5)
