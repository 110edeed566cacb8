"""Full scan, plain bisection and the kit's edge search side by side, in attempts and in bench time."""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from saberkit.chip import Target
from saberkit.experiments.attempt import attempt, count_cycles
from saberkit.experiments.prober import EDGE_REPEATS, VECTORS
from saberkit.experiments.search import EdgeSearch, Strategy, bisection, drive, full_scan
from saberkit.names import OPERATIONS
from saberkit.virtual import VirtualBench
from saberkit_base.rows import Outcome
from saberkit_base.units import parse_sweep

REAL_SHMOOS = Path(__file__).resolve().parents[2] / "shared" / "real-shmoos"

# For a line's length, each gives the function that starts the next line.
SEARCHES: dict[str, Callable[[int], Callable[[], Strategy[int]]]] = {
    "full scan": lambda size: partial(full_scan, size),
    "bisection": lambda size: partial(bisection, size),
    "edge search, 1 repeat": lambda size: EdgeSearch(size).next_line,
    f"edge search, {EDGE_REPEATS} repeats": lambda size: EdgeSearch(size, EDGE_REPEATS).next_line,
}


@dataclass
class Tally:
    edges: list[int]
    attempts: int = 0
    seconds: float = 0.0


def on_virtual_bench(name: str) -> Tally:
    tally, grid = Tally([]), parse_sweep("10M:900M:10M", "Hz")
    with VirtualBench("sim:model") as virtual, virtual.open() as bench:

        def passes(op: str, cycles: int | None, index: int) -> bool:
            tally.attempts += 1
            job = Target().official_job(op, tally.attempts % VECTORS)
            return attempt(bench, job, grid[index], cycles=cycles).outcome == Outcome.PASS

        for op in OPERATIONS:
            bench.power_up()
            cycles, next_line = count_cycles(bench, Target().official_job(op, 0)), SEARCHES[name](len(grid))
            for vdd_v in reversed(parse_sweep("0.6:1.4:0.05", "V")):
                bench.power_up(vdd_v)
                tally.edges.append(drive(next_line(), partial(passes, op, cycles)))
        tally.seconds = bench.clock.now()
    return tally


def on_real_shmoos(name: str) -> Tally:
    tally = Tally([])

    def passes(line: list[str], index: int) -> bool:
        tally.attempts += 1
        return int(line[index]) == 0

    for path in sorted(REAL_SHMOOS.rglob("*.csv")):
        rows = list(csv.reader(path.read_text().splitlines()))[1:]
        lines = [[cell for cell in row[1:] if cell.strip()] for row in rows]
        next_line = SEARCHES[name](len(lines[0]))
        tally.edges += [drive(next_line(), partial(passes, line)) for line in lines]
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
    if REAL_SHMOOS.is_dir():
        compare("Real SKY130 SRAM dies, replayed", on_real_shmoos, 0)
    else:
        print("The real shmoos are not in ../shared, so they are left out.")


if __name__ == "__main__":
    main()
