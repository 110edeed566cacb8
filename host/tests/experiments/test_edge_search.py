from hypothesis import given
from hypothesis import strategies as st

from saberkit.experiments.search import EdgeSearch, bisection, drive, full_scan


def true_edge(line):
    return [*line, False].index(False)


def replay(strategy, line):
    tried = []
    return drive(strategy, lambda index: tried.append(index) or line[index]), tried


def parse(picture):
    return [cell == "." for cell in picture]


@given(size=st.integers(1, 100), edges=st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_finds_any_clean_edge_whatever_the_last_line_suggested(size, edges):
    search = EdgeSearch(size, repeats=2)
    for edge in (round(share * size) for share in edges):
        line = [index < edge for index in range(size)]
        assert replay(search.next_line(), line)[0] == edge
        assert replay(bisection(size), line)[0] == edge
        assert replay(full_scan(size), line) == (edge, list(range(size)))


@given(st.lists(st.lists(st.booleans(), min_size=20, max_size=20), min_size=1, max_size=4))
def test_the_edge_is_always_tried_on_both_sides_and_agrees_with_what_was_seen(lines):
    search = EdgeSearch(20, repeats=3)
    for line in lines:
        edge, tried = replay(search.next_line(), line)
        assert 0 in tried
        assert edge == min((index for index in tried if not line[index]), default=20)
        assert all(tried.count(index) == 3 for index in (edge - 1, edge) if 0 <= index < 20)


def test_a_pass_beyond_a_failure_brings_a_full_scan():
    line = parse("....#...........#...##########")
    edge, tried = replay(EdgeSearch(len(line)).next_line(), line)
    assert (edge, set(tried)) == (4, set(range(len(line))))


def test_a_cell_that_fails_only_sometimes_moves_the_edge():
    results = {9: iter([True, False, True])}
    edge = drive(EdgeSearch(20, 3).next_line(), lambda i: next(results[i]) if i in results else i < 10)
    assert edge == 9


def test_cells_that_the_bench_could_not_judge_bound_the_edge_without_a_scan():
    line = [True] * 40 + [None] * 50
    edge, tried = replay(EdgeSearch(90).next_line(), line)
    assert edge == 40
    assert len(tried) < 20
