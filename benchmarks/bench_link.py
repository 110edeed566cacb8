"""What a shmoo point costs on the link and on the pins, with jobs kept on the MCU and without.

Times are bench times: bytes at 115,200 baud and clk1 edges at its default rate. The last column is the ratio
of the times that the virtual bench took, which add USB latency, the run and, on sim:elf, the MCU's own work.
"""

import sys
from collections.abc import Callable
from typing import NamedTuple

from saberkit.chip import Job, Target
from saberkit.names import OPERATIONS
from saberkit.tester import ClockSource, Tester, protocol
from saberkit.virtual import elf
from saberkit.virtual.bench import VirtualBench
from saberkit.virtual.rtl import build

CLOCK_HZ = 100e6
TIMEOUT_S = 0.01
MOST_BYTES = 128
LEAST_RATIO = 5


class Cost(NamedTuple):
    link_bytes: int
    clk1_edges: int
    bench_s: float

    @property
    def link_and_pin_s(self) -> float:
        return self.link_bytes * 10 / protocol.BASE_BAUD + self.clk1_edges / protocol.DEFAULT_CLK1_HZ


def on_the_host(tester: Tester, job: Job) -> bool:
    for segment in job.expected:
        tester.fill(segment.address, len(segment.words), 0)
    for segment in job.inputs:
        tester.write(segment.address, segment.words)
    done = tester.run(job.opcode, TIMEOUT_S).done
    return done and all(tuple(tester.read(s.address, len(s.words))) == s.words for s in job.expected)


def three_commands(tester: Tester, job: Job) -> bool:
    tester.load(job)
    return tester.run(job.opcode, TIMEOUT_S).done and tester.check(job).wrong_bits == 0


def one_command(tester: Tester, job: Job) -> bool:
    run, check = tester.point(job, TIMEOUT_S)
    return run.done and check.wrong_bits == 0


def measure(bench: VirtualBench, tester: Tester, point: Callable[[Tester, Job], bool], job: Job) -> Cost:
    def totals() -> Cost:
        traffic = tester.statistics
        return Cost(traffic.bytes_sent + traffic.bytes_received, bench.clk1_edges, bench.clock.now())

    before = totals()
    if not point(tester, job):
        sys.exit(f"{job.name} failed, so its cost means nothing")
    after = totals()
    return Cost(
        after.link_bytes - before.link_bytes,
        after.clk1_edges - before.clk1_edges,
        after.bench_s - before.bench_s,
    )


def report(bench: VirtualBench, tester: Tester, job: Job) -> bool:
    """Prints the job's rows, and says whether they meet the targets."""
    tester.upload(job)
    costs = {
        point: measure(bench, tester, point, job) for point in (on_the_host, three_commands, one_command)
    }
    plain, fast = costs[on_the_host], costs[three_commands]
    for point, cost in costs.items():
        print(
            f"{job.name:<8}{point.__name__.replace('_', ' '):<16}{cost.link_bytes:>7}{cost.clk1_edges:>12}"
            f"{cost.link_and_pin_s * 1e3:>17.1f}{plain.link_and_pin_s / cost.link_and_pin_s:>8.1f}"
            f"{plain.bench_s / cost.bench_s:>13.1f}"
        )
    return fast.link_bytes <= MOST_BYTES and plain.link_and_pin_s >= LEAST_RATIO * fast.link_and_pin_s


def main() -> None:
    with VirtualBench("sim" if build.missing_tools() or elf.missing_tools() else "sim:elf") as bench:
        bench.power_up(1.2, CLOCK_HZ)
        with Tester.open(bench.config.tester.port, bench.clock) as tester:
            tester.set_clk2(ClockSource.GENERATOR, CLOCK_HZ)
            tester.enable_pins(True)
            print(f"One point, simulated on {bench.backend}")
            print(f"{'':<24}  bytes  clk1 edges  link and pin ms   ratio  bench ratio")
            met = [report(bench, tester, Target().official_job(op, 0)) for op in OPERATIONS]
    print(
        f"At most {MOST_BYTES} bytes and a ratio of {LEAST_RATIO} or more: {'met' if all(met) else 'MISSED'}"
    )


if __name__ == "__main__":
    main()
