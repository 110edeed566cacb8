"""Figures from papers: the kit's own list in `measurements/published.toml`, or a lab's in the same form."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from saberkit_base.errors import InputError
from saberkit_base.textfile import read_text

MAX_FILE_BYTES = 100_000
MAX_PAPERS = 40
_MOST_DOTS_IN_A_LINE = 200  # the parser's memory grows with the square of a dotted key's length

Positive = Annotated[float, Field(gt=0, lt=1e18)]
# A figure for each of the paper's operations, or one for them all.
ByOperation = tuple[Positive, ...] | Positive | None


@dataclass(frozen=True)
class Design:
    """How the lab's own chip appears beside the papers."""

    name: str | None = None
    process_nm: float | None = None
    area_mm2: float | None = None

    def __post_init__(self) -> None:
        for what, value in (("process", self.process_nm), ("area", self.area_mm2)):
            if value is not None and not 0 < value < 1e6:
                raise InputError(f"the {what} must be above zero and under a million, not {value:g}")


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class _OfOperations(_Record):
    """`operations` and `variant` are the file's, unless the paper or the point names its own."""

    operations: tuple[str, ...]
    variant: str = ""
    source: str = ""

    @model_validator(mode="after")
    def _lists_match_operations(self) -> Self:
        for name, value in self:
            if isinstance(value, tuple) and len(value) != len(self.operations):
                raise ValueError(f"{name} needs one figure, or one for each of {', '.join(self.operations)}")
        return self

    def of(self, figures: ByOperation, op: str) -> float | None:
        if op not in self.operations:
            return None
        return figures[self.operations.index(op)] if isinstance(figures, tuple) else figures

    def is_for(self, variant: str) -> bool:
        return not (variant and self.variant) or variant == self.variant


class Point(_OfOperations):
    """A design at one operating point."""

    process_nm: Positive | None = None
    area_mm2: Positive | None = None
    vdd_v: Positive | None = None
    freq_hz: Positive
    cycles: ByOperation = None
    power_w: ByOperation = None
    energy_j: ByOperation = None

    def power(self, op: str) -> float | None:
        """The operation's power, or the average where the paper gives only that."""
        return self.of(self.power_w, op)

    def latency(self, op: str) -> float | None:
        cycles = self.of(self.cycles, op)
        return cycles and cycles / self.freq_hz

    def energy(self, op: str) -> float | None:
        power, latency = self.power(op), self.latency(op)
        return self.of(self.energy_j, op) or (power and latency and power * latency)


class Fmax(_OfOperations):
    vdd_v: Positive
    fmax_hz: ByOperation


class LeakageCorner(_Record):
    name: str
    vdd_v: Positive
    temperature_c: float
    current_a: Positive


class Leakage(_Record):
    vdd_v: Positive
    n: int
    mean_a: Positive
    std_a: Positive
    source: str = ""
    corners: tuple[LeakageCorner, ...] = ()


class Paper(_Record):
    key: str = ""
    label: str = Field(min_length=1)
    citation: str = ""
    silicon: bool
    note: str = ""
    points: tuple[Point, ...] = ()
    fmax: Fmax | None = None
    leakage: Leakage | None = None

    @property
    def sources(self) -> list[str]:
        """The places in the paper that its figures come from."""
        parts = (*self.points, self.fmax, self.leakage)
        return list(
            dict.fromkeys(x for part in parts if part and part.source for x in part.source.split("; "))
        )


class _File(_Record):
    include: tuple[str, ...] = ()
    papers: tuple[Paper, ...] = Field((), max_length=MAX_PAPERS)


def _inherit(table: Any, shared: dict[str, Any]) -> Any:
    """Hand `operations` and `variant` down from the file to its papers, and on to their figures."""
    if isinstance(table, list):
        return [_inherit(item, shared) for item in table]
    if not isinstance(table, dict):
        return table
    if "freq_hz" in table or "fmax_hz" in table:
        return shared | table
    shared = shared | {key: table[key] for key in ("operations", "variant") if key in table}
    return {
        key: _inherit(value, shared) if key in ("papers", "points", "fmax") else value
        for key, value in table.items()
        if key not in shared
    }


def _read(path: Path, operations: Iterable[str] = ()) -> _File:
    text = read_text(path, max_bytes=MAX_FILE_BYTES)
    if any(line.count(".") > _MOST_DOTS_IN_A_LINE for line in text.splitlines()):
        raise InputError(f"{path} has a line of more than the limit of {_MOST_DOTS_IN_A_LINE} dots")
    try:
        return _File.model_validate(_inherit(tomllib.loads(text), {"operations": list(operations)}))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(str(part) for part in problem["loc"] if "[" not in str(part))
        raise InputError(f"{path} is not a list of papers: {place}: {problem['msg']}") from None


@cache
def load_published() -> tuple[Paper, ...]:
    """The papers that the kit knows. A run's record names those that its chip is compared with."""
    here = Path(__file__).resolve()
    in_wheel = here.with_name("published.toml")
    return _read(
        in_wheel if in_wheel.exists() else here.parents[2] / "measurements" / "published.toml"
    ).papers


def known_papers(keys: Iterable[str]) -> list[Paper]:
    known = {paper.key: paper for paper in load_published()}
    return [known[key] for key in dict.fromkeys(keys) if key in known]


def load_papers(path: Path | str, operations: Iterable[str]) -> list[Paper]:
    """A lab's own list. Its figures are for the chip's `operations`, unless it names others."""
    file, known = _read(Path(path), operations), [paper.key for paper in load_published()]
    if unknown := [key for key in file.include if key not in known]:
        raise InputError(f"{path} includes {unknown[0]!r}, but the kit's papers are {', '.join(known)}")
    if not (file.papers or file.include):
        raise InputError(f"{path} lists no papers; --no-papers leaves them all out")
    return [*file.papers, *known_papers(file.include)]
