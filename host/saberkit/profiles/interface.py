"""What the kit asks of a chip. A chip knows its own pins, and no instrument."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Generic, Protocol, Self, TypeVar

from saberkit.errors import InputError
from saberkit.profiles.config import ChipConfig
from saberkit.tomlfile import choose
from saberkit_base.record import Basis, ChipRecord
from saberkit_base.rows import IDLE

LinkT = TypeVar("LinkT")
JobT = TypeVar("JobT")

SLOW_RUN_TIMEOUT_S = 20.0


class Link(Protocol):
    """A lab's own way to the chip's pins, in place of the Nucleo. A failure of it raises `BenchError`."""

    @property
    def basis(self) -> Basis:
        """Whether the far end is silicon, an FPGA or a simulation."""

    def open(self) -> None:
        """Connect, with the pins released. It is called again to recover from a `BenchError`."""

    def drive_pins(self, on: bool) -> None:
        """Drive the chip's inputs once both rails are up, or release them before the rails go down."""

    def close(self) -> None: ...


@dataclass(frozen=True, kw_only=True)
class ChipLimits:
    """What the chip may be given. The bench keeps to the tighter of each and the bench file's."""

    core_min_v: float | None = None
    core_max_v: float | None = None
    core_max_a: float | None = None
    io_max_v: float | None = None
    io_max_a: float | None = None
    clock_max_hz: float | None = None


@dataclass(frozen=True)
class Ending:
    """Whether a run finished in time, and how long it took if the link can time it."""

    done: bool
    duration_s: float | None = None


@dataclass(frozen=True)
class Verdict:
    wrong_bits: int
    first_wrong_address: int | None = None


class Chip(ABC, Generic[LinkT, JobT]):
    """One design of chip. A *job* is one of its operations on one set of inputs, in any form that it likes.

    The bench has powered the chip and set its clock before any method that takes `link` is called. That is
    the `Tester`, unless the chip brings a `link` of its own. Every such method but `start_loop` must leave
    the chip at rest, since its clock may be retuned next.
    """

    name: ClassVar[str]
    operations: ClassVar[Mapping[str, str]]  # the name in plans and tables, and the title in reports
    nominal_v: ClassVar[float]
    limits: ClassVar[ChipLimits] = ChipLimits()
    papers: ClassVar[tuple[str, ...]] = ()  # keys of the published figures that its reports compare with
    variants: ClassVar[tuple[str, ...]] = ()  # that a plan may choose between; the first is the default
    known_errata: ClassVar[Mapping[str, str]] = {}  # those that some dies have, each with its description
    memory_bits: ClassVar[int] = 0  # that `write_pattern` fills; with none, retention cannot be measured
    link: Link | None = None

    def __init__(self, config: ChipConfig) -> None:
        for fact in ("name", "operations", "nominal_v"):
            if not getattr(self, fact, None):
                raise InputError(f"{config.profile}: {type(self).__name__} needs `{fact}`")
        if not isinstance(self.operations, Mapping) or any(op != op.lower() for op in self.operations):
            raise InputError(f"{config.profile}: `operations` must map names in small letters to titles")
        if IDLE in self.operations:
            raise InputError(f"{config.profile}: the name {IDLE!r} is kept for a chip that does nothing")
        self.config = config
        self.variant = next(iter(self.variants), None)
        self.errata = frozenset(config.errata or ())

    @property
    def usual_v(self) -> float:
        """The core voltage at which it is checked: the bench file's if that gives one, else its nominal."""
        return self.config.nominal_v if "nominal_v" in self.config.model_fields_set else self.nominal_v

    @property
    def tolerated_errata(self) -> frozenset[str]:
        """Those that a die may show without failing."""
        return self.errata

    @abstractmethod
    def job(self, op: str, vector: int) -> JobT:
        """The inputs and right outputs of `op`. They are the same for the same `vector`, and else differ."""

    @abstractmethod
    def load(self, link: LinkT, job: JobT) -> None:
        """Write the inputs, and spoil the outputs so that an old answer cannot pass."""

    @abstractmethod
    def run(self, link: LinkT, job: JobT, timeout_s: float) -> Ending:
        """Start the loaded job, and wait for its end."""

    @abstractmethod
    def check(self, link: LinkT, job: JobT) -> Verdict:
        """Read the outputs, and compare them with the right ones."""

    @abstractmethod
    def count_cycles(self, link: LinkT, job: JobT) -> int | None:
        """Run the loaded job on a slow clock, and give the cycles that it took. None if it hangs."""

    @abstractmethod
    def start_loop(self, link: LinkT, job: JobT) -> None:
        """Have the chip repeat the loaded job without a pause."""

    @abstractmethod
    def stop_loop(self, link: LinkT, timeout_s: float) -> bool:
        """Let the present pass finish. True if the chip was still at work, and then finished."""

    def abort_loop(self, link: LinkT) -> None:
        """End a loop whose result is not wanted."""
        self.stop_loop(link, 0.1)

    @contextmanager
    def idling(self, link: LinkT) -> Iterator[None]:
        """Keep the chip ready but doing nothing, as it would wait between operations in a product."""
        yield

    def load_run_check(self, link: LinkT, job: JobT, timeout_s: float) -> tuple[Ending, Verdict | None]:
        """All three on one clock. A link that can do so in one exchange should."""
        self.load(link, job)
        ending = self.run(link, job, timeout_s)
        return ending, self.check(link, job) if ending.done else None

    def answers(self, link: LinkT) -> bool:
        """Whether a live chip is in the socket, by a test that an empty one cannot pass."""
        job = self.job(next(iter(self.operations)), 0)
        return self.load_run_check(link, job, SLOW_RUN_TIMEOUT_S)[1] == Verdict(0)

    def write_pattern(self, link: LinkT, inverted: bool) -> None:
        """Fill the memory with a fixed pattern of both levels, or with its inverse."""
        raise InputError(f"{self.name} gives `memory_bits`, and so needs `write_pattern`")

    def count_bad_bits(self, link: LinkT, inverted: bool) -> int:
        """How many bits of the memory differ from that pattern."""
        raise InputError(f"{self.name} gives `memory_bits`, and so needs `count_bad_bits`")

    def counts_cycles(self, link: LinkT, op: str) -> bool:
        """Whether `count_cycles` measures. If it gives the design's figure, reports say so."""
        return False

    def resolve(self, op: str, programs: dict[str, str], folder: Path) -> str:
        """The name under which a plan's `op` is recorded. A chip that runs programs adds them by name."""
        return choose("operation", op[:60], self.operations)

    def choose_variant(self, variant: str | None) -> str | None:
        if variant is None:
            return self.variant
        if not self.variants:
            raise InputError(f"{self.name} has no variants, such as {variant[:60]!r}")
        return choose("variant", variant, self.variants)

    def for_plan(self, variant: str | None, programs: Mapping[str, str]) -> Self:
        """The same chip, making the jobs of that variant and of those programs."""
        return self._with(variant=self.choose_variant(variant))

    def identified(self, link: LinkT) -> Self:
        """The same chip, with jobs that allow for the errata of the die in the socket."""
        return self

    def record(self) -> ChipRecord:
        return ChipRecord(
            name=self.name,
            profile=self.config.profile,
            variant=self.variant,
            errata=tuple(sorted(self.errata)),
            operations=dict(self.operations),
            nominal_v=self.usual_v,
            papers=self.papers,
            open_gates=self.config.open_gates,
        )

    def _with(self, **changes: object) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self) | changes)
        return other
