"""What the examinations share: running a job at one clock, and the form of their conclusions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from saberkit.bench import Bench
from saberkit.chip import Job, Segment
from saberkit.errors import BenchError
from saberkit.experiments.attempt import starved, timeout_s
from saberkit.experiments.diagnosis.result import Check, WrongValue
from saberkit.profiles import Chip

Words = Mapping[int, int]  # by address


def words_of(segments: Iterable[Segment]) -> dict[int, int]:
    return {at: word for segment in segments for at, word in enumerate(segment.words, segment.address)}


def first_wrong(value: str, expected: Words, found: Words) -> WrongValue | None:
    address = next((at for at, word in expected.items() if found[at] != word), None)
    return None if address is None else WrongValue(value, address, expected[address], found[address])


@dataclass(frozen=True)
class Rig:
    """The powered chip at one clock. With no frequency, that is the bench's surest."""

    bench: Bench
    freq_hz: float | None = None

    @property
    def clock_hz(self) -> float:
        clk2 = self.bench.clk2
        return self.freq_hz or (clk2.tester_hz if self.bench.chip.link is None else clk2.safe_hz)

    def for_access(self) -> None:
        if self.freq_hz:
            self.bench.clk2.for_access(self.freq_hz)
        else:
            self.bench.clk2.slow()

    def finishes(self, job: Any, cycles: int | None) -> bool:
        """Load and run `job`, and leave the clock fit for reading. `cycles` shortens the wait for a hang."""
        bench = self.bench
        self.for_access()
        bench.chip.load(bench.link, job)
        self._for_running()
        ending = bench.chip.run(bench.link, job, timeout_s(self.clock_hz, cycles))
        bench.read_back(quick=True)
        self.for_access()
        return ending.done

    def outputs(self, job: Job) -> dict[int, int]:
        """What the memory holds where `job` expects words. They travel only if one is wrong."""
        tester = self.bench.tester
        if not tester.check(job).wrong_bits:
            return words_of(job.expected)
        return words_of(
            Segment(at.address, tuple(tester.read(at.address, len(at.words)))) for at in job.expected
        )

    def require_current(self, job: Any) -> None:
        """A supply that limits makes any block fail."""
        if self.bench.rails:
            self._for_running()
            if starved(self.bench, job):
                raise BenchError(
                    "the core supply reaches its current limit, so a failure says nothing about the chip"
                )

    def _for_running(self) -> None:
        if self.freq_hz:
            self.bench.clk2.tune(self.freq_hz)


Test = Callable[[Rig], bool]


@dataclass(frozen=True)
class Suspicion:
    """A fault at the clock of the examination. `test` repeats `check`, whose job is `job`."""

    blocks: tuple[str, ...]
    evidence: str
    check: Check
    test: Test
    job: Any = None


class Examination(ABC):
    """The tests of one kind of chip's logic, for a die whose memory is sound."""

    def __init__(self, rig: Rig, chip: Chip[Any, Any]) -> None:
        self.rig = rig
        self.chip = chip
        self.checks: list[Check] = []
        self.untested: list[str] = []

    @abstractmethod
    def examine(self) -> list[Suspicion]:
        """Run the tests, filling `checks` and `untested`."""

    @abstractmethod
    def block_tests(self) -> dict[str, Test]:
        """For each block, a test that needs as little else as can be."""

    def others(self) -> tuple[str, ...]:
        """The blocks that a failure which comes and goes leaves open."""
        return ()
