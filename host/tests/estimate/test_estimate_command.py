"""`saberkit estimate` on a whole core, mapped to the toy library."""

import json
import re
from dataclasses import replace

import pytest
import toy_library
from pytest import approx

from saberkit import toolchain
from saberkit.chip import Segment, Target
from saberkit.errors import ChipError
from saberkit.estimate import estimate_core, kat, tools
from saberkit.estimate.flow import chip_design
from saberkit.estimate.progress import quiet
from saberkit.estimate.synthesis import synthesize
from saberkit.names import OPERATIONS
from saberkit.virtual.silicon import Die, Profile
from saberkit_analysis.estimates import load_estimate

pytest_plugins = ["estimate_fixtures"]

CORE = "toomcook"  # the smallest


@pytest.fixture(scope="module")
def slow_corner(toy):
    return toy_library.write_corner(toy.standard.path.parent, "slow", volts=0.9, celsius=125, slowness=2)


@pytest.fixture(scope="module")
def gated(flow_tools, toy, slow_corner):
    return estimate_core(CORE, toy.standard.path, corners=[slow_corner])


@pytest.fixture
def estimate(cli, gated, toy, slow_corner, monkeypatch):
    """Runs the command for what `gated` left in the cache, and lets no tool do any work."""
    monkeypatch.setattr(tools, "workspace", None)
    arguments = ["estimate", "--core", CORE.upper(), "--liberty", toy.standard.path, "--corner", slow_corner]
    return lambda *more: cli(*arguments, *more)


def test_the_parts_add_up_to_the_whole(gated):
    assert {"multiplier", "sponge", "memory", "sequencer", "serial"} <= gated.blocks.keys()
    assert gated.blocks["memory"].ram_mm2 == approx(4 * 256 * 200e-6)
    assert gated.blocks["multiplier"].ram_macros > 0
    typical, slow = gated.corners
    assert typical.leakage_w == approx(gated.area_mm2 * 1e-3)
    assert typical.fmax_hz * typical.critical_path.period_s == approx(1)
    assert slow.fmax_hz < typical.fmax_hz
    for op in OPERATIONS:
        assert sum(typical.energy_by_block_j[op].values()) / typical.dynamic_energy_j[op] == approx(1)
        seconds = gated.cycles[op] / typical.fmax_hz
        assert gated.power_w(op, typical.fmax_hz) == approx(typical.energy_j[op] / seconds)
        glitch_j, tree_j = typical.glitch_energy_j[op], typical.clock_tree_energy_j[op]
        assert glitch_j > 0 and tree_j > 0
        assert typical.full_energy_j[op] / (typical.energy_j[op] + glitch_j + tree_j) == approx(1)
        assert sum(typical.glitch_energy_by_block_j[op].values()) / glitch_j == approx(1)
        assert slow.dynamic_energy_j[op] < typical.dynamic_energy_j[op]


def test_free_running_clocks_give_the_same_results_for_more_energy(gated, toy):
    steps = []
    free = estimate_core(
        CORE, toy.standard.path, clock_gating=False, progress=lambda *step: steps.append(step)
    )
    assert ("Simulating the gates", 2, 3) in steps
    assert free.cycles == gated.cycles
    assert sum(block.clock_gates for block in free.blocks.values()) == 0
    assert free.corners[0].energy_j["decaps"] > 1.2 * gated.corners[0].energy_j["decaps"]
    assert free.corners[0].idle_cycle_energy_j > 50 * gated.corners[0].idle_cycle_energy_j


def test_the_written_netlist_holds_the_cells_that_were_counted(cli, gated, toy, slow_corner, tmp_path):
    libraries = ["--liberty", toy.standard.path, "--corner", slow_corner]
    assert cli("estimate", "--core", CORE, *libraries, "--write-netlist", "chip.v").status == 0
    cells = re.findall(r"^(\w+) c\d+_\d+ \(", (tmp_path / "chip.v").read_text(), re.MULTILINE)
    assert sum(toy.cells[name].area_um2 for name in cells) == approx(gated.area_mm2 * 1e6)


def test_a_wrong_word_or_a_hang_fails_the_known_answer_test(gated, toy, monkeypatch):
    netlist = synthesize(chip_design(CORE), toy)
    job = Target().official_job("keygen", 0)
    first = job.expected[0]
    wrong = replace(job, expected=(Segment(first.address, (first.words[0] ^ 1,)),))
    with pytest.raises(ChipError, match=f"fails the keygen known-answer test: word {first.address} "):
        kat.run_jobs(netlist, [wrong], quiet)
    monkeypatch.setattr(kat, "MAX_CYCLES", 100)
    with pytest.raises(ChipError, match="did not finish keygen"):
        kat.run_jobs(netlist, [job], quiet)


def test_json_is_what_the_report_reads(estimate, gated, tmp_path):
    done = estimate("--json")
    assert done.status == 0
    result = json.loads(done.out)
    assert result["area_mm2"] == gated.area_mm2
    assert (result["fmax_hz"], result["energy_j"]) == (gated.corners[0].fmax_hz, gated.corners[0].energy_j)
    for corner in result["corners"]:
        assert [point["vdd_v"] for point in corner["scaling"] if not point["extrapolated"]] == [
            corner["vdd_v"]
        ]
    (tmp_path / "estimate.json").write_text(done.out)
    assert [corner.name for corner in load_estimate(tmp_path / "estimate.json").corners] == ["toy", "slow"]


def test_text_says_what_it_is_and_names_the_critical_path(estimate, gated):
    done = estimate("--detail")
    path = gated.corners[0].critical_path
    for text in [
        "simulated",
        "Energy, nJ: glitches",
        "clock trees",
        "multiplier",
        f"{path.start} to {path.end}",
        "slow: 0.9 V",
        "Most energy",
    ]:
        assert text in done.out


def test_a_written_profile_gives_the_virtual_die_the_estimated_figures(estimate, gated, tmp_path):
    assert "extrapolated" in estimate("--write-profile", "ours.toml").err
    die = Die(Profile.load(tmp_path / "ours.toml"))
    for point in gated.corners[0].scaling:
        for op in OPERATIONS:
            assert die.fmax_hz(op, point.vdd_v) == approx(point.fmax_hz, rel=1e-3)
            power_w = point.dynamic_energy_j[op] * 1e7 / gated.cycles[op] + point.leakage_w
            assert die.power_w(op, point.vdd_v, 1e7) == approx(power_w)

    again = estimate("--write-profile", "ours.toml")
    assert again.status == 2
    assert "exists already" in again.err


def test_the_virtual_bench_rehearses_the_estimate(estimate, gated, cli):
    estimate("--write-profile", "ours.toml")
    bench = ["--bench", "sim:model", "--silicon", "ours.toml", "--core", CORE]
    assert (
        cli(
            "shmoo", *bench, "--vdd", "1.0", "--freq", "10M:500M:10M", "--op", "keygen", "--out", "run"
        ).status
        == 0
    )
    (found,) = json.loads(cli("report", "run", "--json").out)["fmax"]
    assert found["fmax_hz"] == approx(gated.corners[0].fmax_hz, abs=10e6)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--core", "toomcok"], "did you mean 'toomcook'"),
        (["--variant", "kyber"], "unknown variant"),
        (["--corner", "missing.lib"], "cannot read missing.lib"),
        (["--ram", "missing.lib"], "cannot read missing.lib"),
        (["--ram-pins", "missing.toml"], "cannot read missing.toml"),
        (["--liberty", "*.lib.gz"], "gives no .lib or .lib.gz file"),
        (["--write-profile", "no/folder.toml"], "there is no folder"),
    ],
)
def test_bad_input_exits_2_with_the_cause(cli, toy, arguments, cause):
    done = cli("estimate", "--liberty", toy.standard.path, *arguments)
    assert (done.status, done.out) == (2, "")
    assert cause in done.err


def test_a_corner_of_another_library_is_refused_before_any_work(cli, toy, tmp_path):
    (tmp_path / "other.lib").write_text(toy_library.standard_cells(without=["XOR2"]))
    done = cli("estimate", "--liberty", toy.standard.path, "--corner", "other.lib")
    assert done.status == 2
    assert "not a corner of the same library" in done.err


@pytest.mark.parametrize(("tool", "remedy"), [("yosys", "make setup"), ("sta", "opensta"), ("c++", "g++")])
def test_a_missing_tool_is_named_with_its_remedy(cli, toy, monkeypatch, tool, remedy):
    monkeypatch.setattr(tools, "find_tool", lambda name: None if name == tool else name)
    monkeypatch.setattr(toolchain, "find_tool", lambda name: None if tool == "c++" else name)
    done = cli("estimate", "--liberty", toy.standard.path)
    assert done.status == 3
    assert f"`{tool}` was not found" in done.err
    assert remedy in done.err
