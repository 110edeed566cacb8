"""Bands of frequencies that fail at every voltage: on a pure model, real shmoos and the virtual bench."""

import csv
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saberkit import Plan, Watcher, resume, run_plan
from saberkit.experiments.bands import BandSearch
from saberkit.experiments.search import drive
from saberkit.virtual import SiliconProfile, VirtualBench
from saberkit_analysis import digest, load_run


def search(shmoo, repeats=3):
    """The edges that it ends with, and each attempt."""
    strategy, edges, tried = BandSearch(len(shmoo[0]), repeats), {}, []
    for _ in shmoo:
        edges |= drive(strategy.advance(), lambda cell: tried.append(cell) or shmoo[cell.line][cell.column])
    return list(edges.values()), tried


def true_edges(shmoo):
    return [[*line, False].index(False) for line in shmoo]


def drawn(edges, size, band=()):
    return [[column < edge and column not in band for column in range(size)] for edge in edges]


@pytest.fixture(scope="module")
def demo_edges():
    die = VirtualBench("sim:model").truth()
    return [min(int(die.fmax_hz("encaps", 1.4 - 0.05 * line) / 10e6), 90) for line in range(17)]


def test_a_clean_die_costs_a_sixth_of_its_points(demo_edges):
    edges, tried = search(drawn(demo_edges, 90))
    assert edges == demo_edges
    assert len(tried) <= 0.17 * 17 * 90


def test_a_band_of_three_cells_is_found_in_every_position_and_passed_on_every_row(demo_edges):
    for start in range(88):
        shmoo = drawn(demo_edges, 90, range(start, start + 3))
        edges, tried = search(shmoo)
        assert edges == true_edges(shmoo), start
        # Or the report would draw the cells beyond the band as failing.
        beyond = {line for line, column in tried if column > start and shmoo[line][column]}
        assert beyond == {line for line, edge in enumerate(demo_edges) if edge > start + 3}, start


@given(st.lists(st.integers(0, 40), min_size=1, max_size=8), st.integers(0, 39), st.integers(3, 8))
def test_no_shape_of_edge_hides_a_band(clean_edges, start, width):
    shmoo = drawn(clean_edges, 40, range(start, start + width))
    assert search(shmoo, 1)[0] == true_edges(shmoo)


def test_a_narrow_band_that_a_later_row_finds_is_carried_back(demo_edges):
    late = 0
    for start in range(90):
        shmoo = drawn(demo_edges, 90, [start])
        edges, tried = search(shmoo)
        met = [line for line, column in tried if column == start < demo_edges[line]]
        assert edges == (true_edges(shmoo) if met else demo_edges), start
        late += bool(met) and met[0] > 0
    assert late > 30


def test_a_hole_on_one_row_is_not_carried_past_the_next():
    shmoo = drawn([30, 28, 26, 24], 40)
    shmoo[3][21] = False
    edges, tried = search(shmoo)
    assert edges == [30, 28, 26, 21]
    assert all(later.line >= min(earlier.line, 2) for earlier, later in pairwise(tried) if earlier.line == 3)


@pytest.mark.parametrize(("repeats", "share"), [(1, 0.308), (3, 0.422)])
def test_real_silicon_with_holes(shared, repeats, share):
    rows = wrong = attempts = 0
    for path in sorted((shared / "real-shmoos").rglob("*.csv")):
        table = list(csv.reader(path.read_text().splitlines()))[1:]
        shmoo = [[int(cell) == 0 for cell in row[1:] if cell.strip()] for row in table]
        edges, tried = search(shmoo, repeats)
        rows, attempts = rows + len(shmoo), attempts + len(tried)
        wrong += sum(found != true for found, true in zip(edges, true_edges(shmoo), strict=True))
    assert rows == 18 * 41
    assert wrong <= 1
    assert attempts <= share * rows * 35


class StopOnGoingBack(Watcher):
    lowest_v = 2.0

    def recorded(self, row):
        self.lowest_v = min(self.lowest_v, row.vdd_v)
        if row.vdd_v > self.lowest_v:
            raise KeyboardInterrupt


def test_a_row_that_is_revisited_is_refined_again_and_the_run_resumes_there(virtual, tmp_path):
    usual = SiliconProfile.load("imran-2022")
    speed = usual.speed.model_copy(update={"failing_bands_hz": [(244.5e6, 260e6)]})
    silicon = usual.model_copy(update={"speed": speed})
    step = {
        "test": "shmoo",
        "ops": "keygen",
        "vdd_v": "0.8,1,1.2",
        "freq_hz": "50M:900M:50M",
        "refine_hz": "1M",
    }
    with pytest.raises(KeyboardInterrupt), virtual(silicon=silicon).open() as bench:
        run_plan(bench, Plan.of(steps=[step]), tmp_path, watcher=StopOnGoingBack())
    assert load_run(tmp_path).fmax().fmax_hz.max() > 700e6
    with virtual(silicon=silicon).open() as bench:
        resume(bench, tmp_path)
    found = digest(tmp_path)
    assert [(row["fmax_hz"], row["limit"]) for row in found.summary["fmax"]] == [(244e6, "chip")] * 3
    assert [(band["low_hz"], band["high_hz"]) for band in found.summary["failing_bands"]] == [(245e6, 250e6)]
    assert any("suspect a resonance" in caution for caution in found.cautions)
