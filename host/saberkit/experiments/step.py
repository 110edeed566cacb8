"""The one interface of a measurement: its options, its rows and how it measures.

Most measurements visit a list of points, and so are a `Measurement`. A search, whose next point depends on
the last, is a `Step` with a `run` of its own. What either adds to the report is said by its row type, which
the run records. docs/adding-a-measurement.md works through an example.
"""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from saberkit.bench import Bench, BenchConfig
from saberkit.errors import InputError
from saberkit.experiments.plan_values import Chips, HertzSweep, Names, VoltSweep, span
from saberkit.profiles import Chip
from saberkit.tomlfile import Section, choose
from saberkit_base.columns import point_of, settings
from saberkit_base.rows import Row
from saberkit_base.table import RowT

if TYPE_CHECKING:
    from saberkit.experiments.session import Session

MAX_ATTEMPTS = 2_000_000
_OPERATION_KEYS = {"ops", "freq_hz"}


def _read_best(value: object) -> object:
    return choose("best", value, ["fastest"]) if isinstance(value, str) else value


class Step(Section):
    """One step of a plan. A subclass's fields are the further keys that its steps may have."""

    name: ClassVar[str]
    row: ClassVar[type[Row]]
    runs_operations: ClassVar[bool] = False  # if so, its steps have `ops` and `freq_hz`
    attempt_s: ClassVar[float] = 7.0  # rough bench time, for the dry run and the progress bar

    test: str
    file: Path | None = None  # that defines the measurement, unless it is built in
    chips: Chips | None = None
    # True is the least leaky of its chips, by an earlier leakage step; "fastest" is by an earlier shmoo.
    best: Annotated[bool | Literal["fastest"], BeforeValidator(_read_best)] = False
    ops: Names = Field((), min_length=1)  # all the chip's, if not given
    vdd_v: VoltSweep = ()  # the chip's nominal voltage, if not given
    freq_hz: HertzSweep = ()

    @model_validator(mode="before")
    @classmethod
    def _refuse_operation_keys(cls, data: Any) -> Any:
        given = _OPERATION_KEYS & {str(key).lower() for key in data} if isinstance(data, dict) else None
        if given and not cls.runs_operations:
            raise InputError(f"{', '.join(sorted(given))} has no meaning in a {cls.name} step")
        return data

    @model_validator(mode="after")
    def _require_frequency(self) -> Self:
        if self.runs_operations and not self.has_clock:
            raise InputError(f"a {self.name} step needs freq_hz")
        return self

    @property
    def has_clock(self) -> bool:
        return bool(self.freq_hz)

    @abstractmethod
    def run(self, session: "Session") -> None:
        """Measure `session.task.chip` through `session.measure`, calling `session.advance` for each unit.

        Given the same rows it must ask for the same points, since a run is resumed by running it again.
        """

    @property
    @abstractmethod
    def units(self) -> int:
        """Its lines or points on one chip, for showing progress."""

    @abstractmethod
    def holds(self, row: Row) -> bool:
        """Whether this step could have measured `row`. A run with a row that no step holds is not resumed."""

    @property
    def expected_attempts(self) -> int:
        """On one chip. It is exact for a list of points, and typical for a search."""
        return self.units

    @property
    def seconds(self) -> float:
        return self.expected_attempts * self.attempt_s

    @property
    def tables(self) -> tuple[type[Row], ...]:
        return (self.row,)

    @property
    def chip_operations(self) -> tuple[str, ...]:
        """Those of `ops` that are the chip's. A step may have others of its own."""
        return self.ops

    @property
    def needs_empty_socket(self) -> bool:
        return False

    def measure_empty_socket(self, session: "Session") -> None:
        """Measure what it needs of the bare board, at each temperature, before any chip."""

    def for_chip(self, chip: Chip[Any, Any], programs: dict[str, str], folder: Path) -> Self:
        """With the chip's own operations and voltage where the plan gave none, and its names checked."""
        given = self.model_fields_set
        filled: dict[str, Any] = {"vdd_v": self.vdd_v if "vdd_v" in given else (chip.usual_v,)}
        if self.runs_operations:
            ops = self.ops if "ops" in given else chip.operations
            filled["ops"] = tuple(dict.fromkeys(self.resolve(op, chip, programs, folder) for op in ops))
        return self.filled(**filled)

    def resolve(self, op: str, chip: Chip[Any, Any], programs: dict[str, str], folder: Path) -> str:
        return chip.resolve(op, programs, folder)

    def check(self, config: BenchConfig, chip: Chip[Any, Any]) -> None:
        """With nothing connected, raise `InputError` for a point past the limits or a job that cannot be."""
        for vdd_v in self.vdd_v:
            config.limits.check_vdd(vdd_v)
        for freq_hz in self.freq_hz:
            config.limits.check_freq(freq_hz)
        for op in self.chip_operations:
            chip.job(op, 0)

    def check_instruments(self, bench: Bench) -> None:
        """Connected but not yet powered, raise `InputError` for what these instruments cannot do."""
        for vdd_v in self.vdd_v:
            bench.check_vdd(vdd_v)
        for freq_hz in self.freq_hz:
            bench.clk2.check(freq_hz)
        if self.runs_operations:
            bench.check_headroom(self.vdd_v[-1])

    @property
    def title(self) -> str:
        return self.name

    def describe(self) -> list[str]:
        """Its sweeps, for the dry run."""
        operations = [span(self.freq_hz, "Hz"), " ".join(self.ops)] if self.freq_hz else []
        return [span(self.vdd_v, "V"), *operations]

    def record(self) -> dict[str, Any]:
        """As `run.json` keeps it, with every sweep written out."""
        unused = set() if self.runs_operations else _OPERATION_KEYS
        return self.model_dump(mode="json", exclude=unused | (set() if self.file else {"file"}))


class Measurement(Step, Generic[RowT]):
    """A step that measures a list of points. Each is checked against the limits before power-on."""

    @abstractmethod
    def points(self, chip: str) -> Iterable[RowT]:
        """A row for each point, with only its settings filled in. Every chip has the same points."""

    @abstractmethod
    def measure(self, session: "Session", point: RowT) -> RowT:
        """`point`, with what was found there. After a `BenchError` it is called again, from power-off."""

    def run(self, session: "Session") -> None:
        for point in self.points(session.task.chip):
            session.measure(point, partial(self.measure, session))
            session.advance()

    @property
    def units(self) -> int:
        return sum(1 for _ in zip(range(MAX_ATTEMPTS + 1), self.points(""), strict=False))

    def holds(self, row: Row) -> bool:
        return point_of(replace(row, step=0, chip="", temperature_c=None)) in self._all_points

    @cached_property
    def _all_points(self) -> set[tuple[Any, ...]]:
        return {point_of(point) for point in self.points("")}

    def check(self, config: BenchConfig, chip: Chip[Any, Any]) -> None:
        super().check(config, chip)
        limits = config.limits
        checks = {"vdd_v": limits.check_vdd, "freq_hz": limits.check_freq, "io_v": limits.check_io}
        for point in self.points(""):
            if type(point) is not self.row:
                raise InputError(f"the points of {self.name} must be of its row type, {self.row.__name__}")
            for name in checks.keys() & settings(self.row):
                checks[name](getattr(point, name))
