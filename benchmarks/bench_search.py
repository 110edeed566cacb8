"""Full scan, plain bisection and the kit's edge search side by side, in attempts and in bench time."""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from saberkit.chip import Target
from saberkit.experiments.attempt import attempt, count_cycles
from saberkit.experiments.bands import BAND_CELLS, BandSearch
from saberkit.experiments.prober import EDGE_REPEATS, VECTORS
from saberkit.experiments.search import Strategy, bisection, drive, full_scan
from saberkit.names import OPERATIONS
from saberkit.virtual import VirtualBench
from saberkit_base.rows import Outcome
from saberkit_base.units import parse_sweep

REAL_SHMOOS = Path(__file__).resolve().parents[2] / "shared" / "real-shmoos"

GRID_HZ = parse_sweep("10M:900M:10M", "Hz")
VOLTAGES = parse_sweep("0.6:1.4:0.05", "V")[::-1]

Passes = Callable[[int, int], bool]  # one attempt, at a line and a column
Search = Callable[[int, int, Passes], list[int]]  # the edges, given how many lines and columns there are


def line_by_line(
    strategy: Callable[[int], Strategy[int]], lines: int, size: int, passes: Passes
) -> list[int]:
    return [drive(strategy(size), partial(passes, line)) for line in range(lines)]


def edge_search(repeats: int, lines: int, size: int, passes: Passes) -> list[int]:
    search, edges = BandSearch(size, repeats), dict[int, int]()
    for _ in range(lines):
        edges |= drive(search.advance(), lambda cell: passes(*cell))
    return list(edges.values())


SEARCHES: dict[str, Search] = {
    "full scan": partial(line_by_line, full_scan),
    "bisection": partial(line_by_line, bisection),
    "edge search, 1 repeat": partial(edge_search, 1),
    f"edge search, {EDGE_REPEATS} repeats": partial(edge_search, EDGE_REPEATS),
}


@dataclass
class Tally:
    edges: list[int]
    attempts: int = 0
    seconds: float = 0.0

    def replay(self, name: str, shmoo: list[list[bool]]) -> None:
        def passes(line: int, column: int) -> bool:
            self.attempts += 1
            return shmoo[line][column]

        self.edges += SEARCHES[name](len(shmoo), len(shmoo[0]), passes)


def on_virtual_bench(name: str) -> Tally:
    tally = Tally([])
    with VirtualBench("sim:model") as virtual, virtual.open() as bench:

        def passes(op: str, cycles: int | None, line: int, column: int) -> bool:
            if bench.vdd_v != VOLTAGES[line]:
                bench.clk2.park()
                bench.power_up(VOLTAGES[line])
            tally.attempts += 1
            job = Target().official_job(op, tally.attempts % VECTORS)
            return attempt(bench, job, GRID_HZ[column], cycles=cycles).outcome == Outcome.PASS

        for op in OPERATIONS:
            bench.power_up()
            cycles = count_cycles(bench, Target().official_job(op, 0))
            tally.edges += SEARCHES[name](len(VOLTAGES), len(GRID_HZ), partial(passes, op, cycles))
        tally.seconds = bench.clock.now()
    return tally


def with_bands(width: int, name: str) -> Tally:
    """The virtual die's true shmoos, with a band in each position in turn."""
    tally, die = Tally([]), VirtualBench("sim:model").truth()
    for op in OPERATIONS:
        clean = [[die.error_rate(op, vdd_v, freq_hz) < 0.5 for freq_hz in GRID_HZ] for vdd_v in VOLTAGES]
        for start in range(len(GRID_HZ) - width + 1):
            band = range(start, start + width)
            tally.replay(name, [[ok and i not in band for i, ok in enumerate(line)] for line in clean])
    return tally


def on_real_shmoos(name: str) -> Tally:
    tally = Tally([])
    for path in sorted(REAL_SHMOOS.rglob("*.csv")):
        rows = list(csv.reader(path.read_text().splitlines()))[1:]
        tally.replay(name, [[int(cell) == 0 for cell in row[1:] if cell.strip()] for row in rows])
    return tally


def compare(title: str, measure: Callable[[str], Tally], steps_allowed: int) -> None:
    tallies = {name: measure(name) for name in SEARCHES}
    full = tallies["full scan"]
    print(f"{title}: {len(full.edges)} rows")
    for name, tally in tallies.items():
        wrong = sum(abs(a - b) > steps_allowed for a, b in zip(tally.edges, full.edges, strict=True))
        time = (
            f", {tally.seconds:4.0f} s of bench time ({tally.seconds / full.seconds:.0%})"
            if full.seconds
            else ""
        )
        share = tally.attempts / full.attempts
        print(f"  {name:24} {wrong:3} wrong, {tally.attempts:6} attempts ({share:.1%}){time}")


def main() -> None:
    compare("The demo's grid, simulated; wrong is over one step from the full scan", on_virtual_bench, 1)
    for width in (BAND_CELLS, 1):
        compare(f"The same, with a band of width {width} in every position", partial(with_bands, width), 0)
    if REAL_SHMOOS.is_dir():
        compare("Real SKY130 SRAM dies, replayed", on_real_shmoos, 0)
    else:
        print("The real shmoos are not in ../shared, so they are left out.")


if __name__ == "__main__":
    main()
