"""Known-answer tests of a mapped chip through its 16 pins, and the activity that they cause."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from saberkit import pins
from saberkit.cache import cached, digest
from saberkit.chip import Job
from saberkit.errors import ChipError
from saberkit.estimate import simulator
from saberkit.estimate.netlist import Netlist
from saberkit.estimate.progress import Progress
from saberkit.estimate.simulator import Activity, Simulator

MAX_CYCLES = 200_000
IDLE = "idle"
_IDLE_CYCLES = 64
_SETTLING_CYCLES = 8
_SERIAL_PINS = {
    pins.INPUT_NAMES.index(name): name for name in ("lad1", "lad2", "addr", "din", "addr_ready", "we")
}


@dataclass(frozen=True)
class Pass:
    """From the clk2 edge that accepts `start` to the one that raises `done`."""

    cycles: int
    activity: Activity


def run_jobs(netlist: Netlist, jobs: Sequence[Job], progress: Progress) -> dict[str, Pass]:
    """Each job's pass by name, and under `IDLE` a stretch in which only the clock runs."""

    def make(path: Path) -> None:
        tester = _Tester(Simulator(netlist))
        passes = {}
        for index, job in enumerate(jobs):
            progress("Simulating the gates", index, len(jobs))
            passes[job.name] = tester.run(job)
        passes[IDLE] = tester.idle()
        np.savez_compressed(
            path,
            cycles=[one.cycles for one in passes.values()],
            toggles=[one.activity.toggles for one in passes.values()],
            ram_edges=[one.activity.ram_edges for one in passes.values()],
            glitches=[one.activity.glitches for one in passes.values()],
        )

    delays = simulator.delay_ticks(netlist, netlist.net_count).tobytes()
    key = digest(
        netlist.digest(), delays, repr(jobs), *map(Path, (__file__, simulator.__file__)), *simulator.SOURCES
    )
    with np.load(cached(f"estimate/activity/{key}.npz", make)) as saved:
        activities = map(Activity, saved["toggles"], saved["ram_edges"], saved["glitches"])
        passes = list(map(Pass, saved["cycles"].tolist(), activities))
    return dict(zip([*(job.name for job in jobs), IDLE], passes, strict=True))


class _Tester:
    """The tester's sequences, with one clk2 edge for each clk1 edge."""

    def __init__(self, chip: Simulator) -> None:
        self.chip = chip

    def _shift(self, rows: Sequence[int]) -> list[int]:
        """Gives each row its edges, and returns dout after each."""
        outputs = []
        for row in rows:
            self.chip.set(**{name: row >> bit & 1 for bit, name in _SERIAL_PINS.items()})
            self.chip.pulse("clk1")
            self.chip.pulse("clk2")
            outputs.append(self.chip.get("dout"))
        return outputs

    def _wait(self, cycles: int) -> None:
        for _ in range(cycles):
            self.chip.pulse("clk2")

    def _reset(self) -> None:
        self.chip.set(rst=1)
        self._wait(_SETTLING_CYCLES)
        self.chip.set(rst=0)
        self._wait(_SETTLING_CYCLES)

    def _operate(self, job: Job) -> Pass:
        self.chip.set(**{f"crypto_op_{bit + 1}": job.opcode >> bit & 1 for bit in range(3)})
        self._wait(_SETTLING_CYCLES)
        self.chip.take_activity()
        self.chip.count_glitches(True)
        self.chip.set(start=1)
        for cycles in range(1, MAX_CYCLES + 1):
            self.chip.pulse("clk2")
            if self.chip.get("done"):
                activity = self.chip.take_activity()
                self.chip.count_glitches(False)
                self.chip.set(start=0)
                return Pass(cycles, activity)
        raise ChipError(f"the mapped netlist did not finish {job.name} in {MAX_CYCLES:,} cycles")

    def run(self, job: Job) -> Pass:
        self._reset()
        for segment in job.inputs:
            for address, word in enumerate(segment.words, segment.address):
                self._shift(pins.write_rows(address, word))
        result = self._operate(job)
        for segment in job.expected:
            for address, word in enumerate(segment.words, segment.address):
                if (found := pins.word_from(self._shift(pins.read_rows(address)))) != word:
                    raise ChipError(
                        f"the mapped netlist fails the {job.name} known-answer test: "
                        f"word {address} is {found:016x}, not {word:016x}"
                    )
        return result

    def idle(self) -> Pass:
        self._reset()
        self.chip.take_activity()
        self._wait(_IDLE_CYCLES)
        return Pass(_IDLE_CYCLES, self.chip.take_activity())
