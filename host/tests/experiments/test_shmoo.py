from collections import Counter

import pytest

from saberkit import BenchError, ChipError, InputError, Plan, Watcher, run_plan
from saberkit.names import OPERATIONS
from saberkit_analysis import load_run


def measure(lab, out, variant="saber", **step):
    with lab.open() as bench:
        run_plan(bench, Plan.of(variant=variant, steps=[{"test": "shmoo", "ops": "encaps", **step}]), out)
    assert lab.outputs_on == []
    return load_run(out)


def fmax(run):
    return {(row.op, row.vdd_v): row.fmax_hz for row in run.fmax().itertuples()}


def test_the_search_gives_the_full_scans_fmax_from_a_sixth_of_the_points(virtual, tmp_path):
    grid = {"vdd_v": "0.6:1.4:0.05", "freq_hz": "10M:900M:10M"}
    full = measure(virtual(), tmp_path / "full", search="full", **grid)
    edge = measure(virtual(), tmp_path / "edge", **grid)
    assert len(full.shmoo) == 17 * 90
    assert len(edge.shmoo) <= 0.17 * 17 * 90
    assert fmax(edge) == pytest.approx(fmax(full), abs=10e6, nan_ok=True)
    assert set(full.shmoo.outcome) == {"pass", "wrong", "hang"}


def test_refining_finds_fmax_to_a_megahertz_or_so(virtual, tmp_path):
    lab = virtual()
    run = measure(lab, tmp_path, freq_hz="100M:900M:100M", refine_hz="1M")
    assert fmax(run)["encaps", 1.2] == pytest.approx(lab.truth().fmax_hz("encaps", 1.2), abs=2.5e6)


def test_vmin_at_a_fixed_frequency(virtual, tmp_path):
    lab = virtual()
    run = measure(lab, tmp_path, test="vmin", vdd_v="0.6:1.4:0.01", freq_hz="300M")
    (vmin_v,) = run.vmin().vmin_v
    assert lab.truth().fmax_hz("encaps", vmin_v - 0.01) < 300e6 < lab.truth().fmax_hz("encaps", vmin_v) + 3e6
    assert len(run.shmoo) < 25


def test_repeats_change_the_vector(virtual, tmp_path):
    run = measure(virtual(), tmp_path, freq_hz="10M,20M", search="full", repeats=4)
    for _, cell in run.shmoo.groupby("freq_hz"):
        assert (list(cell.attempt), cell.vector.nunique()) == ([0, 1, 2, 3], 4)


@pytest.mark.parametrize(
    ("options", "step"),
    [
        ({}, {"at_speed": True}),
        ({"chip_profile": "published"}, {"ops": OPERATIONS}),
        ({"chip_profile": "published", "errata": ["e2"]}, {"ops": "decaps"}),
        ({"chip_profile": "published", "errata": ["e1", "e3"]}, {"ops": "decaps"}),
        ({"core": "karatsuba"}, {"variant": "firesaber", "ops": OPERATIONS}),
        ({"core": "toomcook"}, {"variant": "lightsaber", "ops": ["multiply", "decaps"]}),
    ],
)
def test_other_chips_levels_and_programs_pass_below_their_edge_only(virtual, tmp_path, options, step):
    run = measure(virtual(**options), tmp_path, vdd_v=1.0, freq_hz="100M,900M", search="full", **step)
    assert set(fmax(run).values()) == {100e6}
    if "chip_profile" in options:
        assert run.metadata["chip"]["errata"] == options.get("errata", ["e1", "e2", "e3"])


def test_the_tester_clocks_a_bench_without_a_generator(virtual, tmp_path):
    lab = virtual(instruments={"generator": None})
    assert fmax(measure(lab, tmp_path / "a", freq_hz="1M,10M,20M")) == {("encaps", 1.2): 20e6}
    with pytest.raises(InputError, match="cannot make 7 MHz"):
        measure(lab, tmp_path / "b", freq_hz="7M")


def test_a_starved_chip_is_not_called_failing(virtual, tmp_path):
    lab = virtual()
    lab.config = lab.config.model_copy(
        update={"limits": lab.config.limits.model_copy(update={"core_max_a": 0.02})}
    )
    run = measure(lab, tmp_path, freq_hz="20M,900M", search="full")
    assert list(run.shmoo.outcome) == ["pass", "current_limited"]


@pytest.mark.parametrize(
    "fault",
    [
        "mcu-reboot:after=150,times=1",
        "link-unplugged:after=150,times=1",
        "link-drop-reply:after=150,times=8",
        "link-junk:every=7",
        "late-reply:after=120,every=40,times=3",
        "dropped-reply@generator:after=30,times=5",
    ],
)
def test_a_glitch_of_the_bench_never_colours_a_cell(virtual, tmp_path, fault):
    lab = virtual(faults=[fault], timeout_s=0.3)
    run = measure(lab, tmp_path, freq_hz="10M:300M:10M", search="full")
    assert lab.faults.struck(fault.split(":")[0])
    assert Counter(run.shmoo.outcome[run.shmoo.outcome != "bench_error"]) == {"pass": 30}
    assert not run.shmoo.duplicated(["freq_hz", "attempt"]).any()


def test_a_reboot_voids_its_attempt(virtual, tmp_path):
    run = measure(
        virtual(faults=["mcu-reboot:after=150,times=1"]), tmp_path, freq_hz="10M:300M:10M", search="full"
    )
    (void,) = run.shmoo[run.shmoo.outcome == "bench_error"].itertuples()
    assert "reboot" in void.detail


@pytest.mark.parametrize(("after", "hung_hz", "fmax_hz"), [(2, 10e6, None), (4, 30e6, 20e6)])
def test_a_hang_at_either_end_of_the_grid_is_kept_apart(virtual, tmp_path, after, hung_hz, fmax_hz):
    lab = virtual(faults=[f"hang:after={after},times=1"])
    run = measure(lab, tmp_path, freq_hz="10M:30M:10M", search="full")
    assert list(run.shmoo.freq_hz[run.shmoo.outcome == "hang"]) == [hung_hz]
    assert fmax(run)["encaps", 1.2] == pytest.approx(fmax_hz or float("nan"), nan_ok=True)


@pytest.mark.parametrize(
    ("fault", "error", "cause"),
    [
        ("slow-clock", BenchError, r"set to 10\.5 MHz but the tester times it at 9\.97"),
        ("pin-stuck:pin=din,level=1", ChipError, "does not read back a word"),
        ("pin-stuck:pin=start,level=0", ChipError, "even at 1.2 V with a slow clock"),
        ("no-clock", ChipError, "does not read back a word"),
        ("empty-socket", ChipError, "does not read back a word"),
    ],
)
def test_a_broken_bench_gives_no_shmoo(virtual, tmp_path, fault, error, cause):
    lab = virtual(faults=[fault])
    with pytest.raises(error, match=cause):
        measure(lab, tmp_path, freq_hz="10M:30M:10M")
    run = load_run(tmp_path)
    assert (len(run.shmoo), run.metadata["status"], lab.outputs_on) == (0, "failed", [])


class Arming(Watcher):
    """Starts a fault once the first row is on disk."""

    def __init__(self, lab, fault):
        self.lab, self.faults = lab, [fault]

    def recorded(self, row):
        if self.faults:
            self.lab.faults.arm_text(self.faults.pop())


def break_midway(lab, out, fault):
    step = {"test": "shmoo", "ops": "keygen", "vdd_v": 0.9, "freq_hz": "10M:50M:10M", "search": "full"}
    with pytest.raises(BenchError) as caught, lab.open() as bench:
        run_plan(bench, Plan.of(steps=[step]), out, watcher=Arming(lab, fault))
    assert set(load_run(out).shmoo.outcome) == {"pass", "bench_error"}
    return str(caught.value)


@pytest.mark.parametrize("fault", ["no-clock", "pin-stuck:pin=start,level=0", "pin-stuck:pin=din,level=1"])
def test_a_wire_that_comes_off_midway_colours_no_cell(virtual, tmp_path, fault):
    assert "has come off" in break_midway(virtual(), tmp_path, fault)


@pytest.mark.needs_interlock  # until the fault is noticed
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("core-short", "core rail is at"),
        ("io-short", "I/O rail is at"),
        # The SMU runs away until the board's cut-off opens.
        pytest.param("open-sense-lead", "sense leads", marks=pytest.mark.abuses_die),
    ],
)
def test_a_rail_that_fails_midway_ends_the_run_at_once(virtual, tmp_path, fault, cause):
    assert cause in break_midway(virtual(), tmp_path, fault)
    assert len(load_run(tmp_path).shmoo) == 2


def test_a_bench_that_cannot_hold_its_settings_is_refused_before_a_run_begins(virtual, tmp_path):
    lab = virtual(instruments={"core": "dp832"})
    config = lab.config
    for section, change, cause in [
        ("core", {"remote_sense": True}, "no sense terminals"),
        ("chip", {"safe_freq_hz": 1e3}, "safe_freq_hz: 1.05 kHz is outside the generator"),
    ]:
        lab.config = config.model_copy(update={section: getattr(config, section).model_copy(update=change)})
        with pytest.raises(InputError, match=cause):
            measure(lab, tmp_path, freq_hz="10M")
        assert not list(tmp_path.iterdir())


def test_remote_sense_across_a_meter_is_kept_clear_of_the_trip(virtual, tmp_path):
    lab = virtual(instruments={"core": "e36312a", "meter": "34465a", "remote_sense": True})
    with pytest.raises(InputError, match="past the trip"):
        measure(lab, tmp_path, vdd_v=1.4, freq_hz="900M")
    assert fmax(measure(lab, tmp_path, vdd_v=1.25, freq_hz="700M,900M")) == {("encaps", 1.25): 700e6}


def test_a_low_current_limit_does_not_put_a_meter_on_a_range_of_high_burden(virtual, tmp_path):
    lab = virtual(instruments={"core": "e36312a", "meter": "34465a"})
    limits = lab.config.limits.model_copy(update={"core_max_a": 0.1})
    lab.config = lab.config.model_copy(update={"limits": limits})
    assert fmax(measure(lab, tmp_path, freq_hz="500M")) == {("encaps", 1.2): 500e6}


def test_the_run_keeps_its_transcript_and_provenance(virtual, tmp_path):
    run = measure(virtual(), tmp_path, freq_hz=715123456)
    transcript = (tmp_path / "scpi.log").read_text()
    assert "*IDN?" in transcript
    assert "715123456" in transcript
    assert list(run.shmoo.freq_hz.unique()) == [715123456]
    assert run.metadata["simulated"] is True
    assert run.metadata["clock_check"]["agrees"] is True
    assert "2450" in run.metadata["instruments"]["core"]["identity"]
