"""Fmax, Vmin, inferred cells and yield, on rows small enough to check by eye."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic_runs import FREQUENCIES, line, shmoo_step, write_run

from saberkit_analysis import digest, load_run
from saberkit_analysis.edges import slowest_operation
from saberkit_analysis.grids import Cell, cell_borders, chip_grids
from saberkit_analysis.sweeps import read_sweeps
from saberkit_analysis.yields import yield_at

SYMBOLS = dict(zip(Cell, "Pp.B~fF", strict=True))


def run_of(folder, rows, size, search="edge", **more):
    return load_run(write_run(folder, rows, [shmoo_step(search, [1.1, 1.2], FREQUENCIES[:size], **more)]))


def megahertz(value):
    return None if math.isnan(value) else value / 1e6


def pictures(run):
    grids = chip_grids(run.shmoo, run.cells(), read_sweeps(run.metadata), run.record.chip.operations)
    return [["".join(SYMBOLS[state] for state in row) for row in grid.states] for grid in grids]


@pytest.mark.parametrize(
    ("cells", "fmax", "highest_pass", "limit"),
    [
        ("P P F H", 20, None, "chip"),
        ("P PPF P F", 10, 30, "chip"),
        ("P PPF F F", 10, None, "chip"),
        ("F P P F", None, 30, "chip"),
        ("P . . P", 40, None, "grid"),
        ("P BP F F", 20, None, "chip"),
        ("P B P F", 30, None, "chip"),
        ("P P L F", 20, None, "bench"),
        ("P P L L", 20, None, "bench"),
        ("B B B B", None, None, "bench"),
        ("P . . F", 10, None, "incomplete"),
        ("P P . .", 20, None, "incomplete"),
        (". . F .", None, None, "incomplete"),
    ],
)
def test_fmax(tmp_path, cells, fmax, highest_pass, limit):
    (row,) = run_of(tmp_path, line(cells), 4).fmax().to_dict("records")
    assert (megahertz(row["fmax_hz"]), megahertz(row["highest_pass_hz"]), row["limit"]) == (
        fmax,
        highest_pass,
        limit,
    )
    assert (row["grid_ran_out"], row["bench_limited"]) == (limit == "grid", limit == "bench")


@settings(max_examples=15, deadline=None, database=None)
@given(
    st.lists(
        st.lists(st.text("PPPFB", min_size=1, max_size=3), min_size=1, max_size=6), min_size=1, max_size=20
    ),
    st.randoms(),
)
def test_fmax_is_its_definition_in_any_row_order(tmp_path_factory, lines, dice):
    rows = [row for chip, cells in enumerate(lines) for row in line(" ".join(cells), chip=str(chip))]
    dice.shuffle(rows)
    expected = []
    for cells in lines:
        good = [
            hz
            for place, hz in enumerate(FREQUENCIES[: len(cells)])
            if "P" in cells[place] and "F" not in "".join(cells[: place + 1])
        ]
        expected.append(max(good, default=0))
    assert run_of(tmp_path_factory.mktemp("run"), rows, 6).fmax()["fmax_hz"].fillna(0).tolist() == expected


@pytest.mark.parametrize(
    ("cells", "picture"),
    [
        ("P . P F F . .", "PpPFFff"),
        ("P . P FF . . .", "PpPFfff"),
        ("P . P F . . .", "PpPF..."),
        ("P . . F . F .", "P..FfFf"),
        (". P . P . . .", ".PpP..."),
        ("P . PF . F F .", "P.~.FFf"),
        ("P . B . P B .", "PpBpPB."),
        ("F F . P . . .", "FF.P..."),
    ],
)
def test_cells_are_inferred_only_where_the_search_shows_them(tmp_path, cells, picture):
    assert pictures(run_of(tmp_path, line(cells), 7)) == [[".......", picture]]


def test_an_unfinished_full_scan_infers_nothing(tmp_path):
    assert pictures(run_of(tmp_path, line("P . P F F"), 7, "full"))[0][1] == "P.PFF.."


def test_the_combined_shmoo_passes_only_where_every_operation_does(tmp_path):
    rows = line("P P P P PF F F") + line("P . P B P P .", op="encaps") + line("P P", op="encaps", vdd_v=1.1)
    assert pictures(run_of(tmp_path, rows, 7))[-1] == [".......", "PPPB~FF"]


def test_refinement_sharpens_fmax_and_adds_no_columns(tmp_path):
    passing, failing = line("P F")
    rows = [*line("P P F F"), replace(passing, freq_hz=23e6), replace(failing, freq_hz=24e6)]
    run = run_of(tmp_path, rows, 4, refine_hz=1e6)
    assert run.fmax()[["fmax_hz", "first_fail_hz", "limit"]].to_numpy().tolist() == [[23e6, 24e6, "chip"]]
    assert pictures(run)[0][1] == "PPFF"


def test_a_vmin_search_gives_vmin_and_no_fmax(tmp_path):
    voltages = [0.6, 0.7, 0.8, 0.9, 1.0]
    rows = [
        row
        for vdd_v, cells in zip(voltages, ["P F", "F F", "P .", "P .", "P P"], strict=True)
        for row in line(cells, vdd_v=vdd_v)
    ]
    run = load_run(
        write_run(tmp_path, rows, [{"test": "vmin", "vdd_v": voltages, "freq_hz": FREQUENCIES[:2]}])
    )
    assert run.fmax().empty
    found = run.vmin().fillna({"lowest_pass_v": 0})[["vmin_v", "first_fail_v", "lowest_pass_v", "limit"]]
    assert found.to_numpy().tolist() == [[0.8, 0.7, 0.6, "chip"], [1.0, 0.7, 0, "incomplete"]]


def test_yield_counts_only_dies_with_a_verdict(tmp_path):
    dies = {
        "fast": ("P P P", "P P F"),
        "slow": ("P P F", "P F F"),
        "dead": ("F F F", ""),
        "half done": ("P P P", ""),
    }
    rows = [
        row
        for chip, (keygen, encaps) in dies.items()
        for row in line(keygen, chip) + line(encaps, chip, "encaps")
    ]
    slowest = slowest_operation(run_of(tmp_path, rows, 3).fmax())
    counts = [
        (found.passed, found.failed, found.unknown)
        for hz in (10e6, 15e6, 20e6, 30e6)
        for found in [yield_at(slowest, 1.2, hz)]
    ]
    assert counts == [(2, 1, 1), (1, 1, 2), (1, 2, 1), (0, 3, 1)]
    assert yield_at(slowest, 1.2, 30e6).share_ci95 == pytest.approx((0, 1 - 0.025 ** (1 / 3)))
    assert yield_at(slowest, 1.2, 20e6).share_ci95 == pytest.approx((0.0084, 0.9057), abs=1e-4)
    assert yield_at(slowest, 1.1, 10e6).share is None


@pytest.mark.parametrize(
    ("voltages", "title", "fmax"),
    [([1.2], "KeyGen and Encaps", "20 MHz"), ([1.0, 1.2], "all operations", "10 MHz")],
)
def test_a_micro_program_joins_the_kem_only_if_it_has_as_many_voltages(tmp_path, voltages, title, fmax):
    rows = [row for op in ("keygen", "encaps") for v in (1.0, 1.2) for row in line("P P F", op=op, vdd_v=v)]
    rows += [row for v in voltages for row in line("P F F", op="multiply", vdd_v=v)]
    run = load_run(write_run(tmp_path, rows))
    combined = chip_grids(run.shmoo, run.cells(), [], run.record.chip.operations)[-1]
    assert (combined.title, combined.states[0, 0]) == (title, Cell.PASS)
    found = digest(tmp_path, yield_at=[(1.0, 1e7)])
    assert found.findings[0].startswith(f"Fmax at 1.2 V: {fmax}")
    assert found.findings[1].startswith("Lowest working supply: 1 V")
    assert found.summary["yield"][0]["passed"] == 1


def test_no_cell_of_an_uneven_grid_reaches_below_zero():
    assert cell_borders(np.array([1e6, 5e6, 10e6, 20e6])).tolist() == [0, 3e6, 7.5e6, 15e6, 25e6]
