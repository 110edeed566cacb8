"""A plan: which tests to run on which chips. It is stored whole in its run, which can then be resumed."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from saberkit import tomlfile
from saberkit.errors import InputError
from saberkit.experiments import jobs
from saberkit.names import OPERATIONS, VARIANTS
from saberkit.tomlfile import Celsius, Hertz, Section, one_of
from saberkit_base.units import MAX_SWEEP_POINTS, parse_sweep

FORMAT_VERSION = 1
MAX_CHIPS = 1000
MAX_CHIP_NAME = 64
TESTS = ("shmoo", "vmin", "leakage", "power")
EDGE_REPEATS = 3

_KEYS = {
    "shmoo": {"ops", "vdd_v", "freq_hz", "search", "repeats", "refine_hz", "at_speed"},
    "vmin": {"ops", "vdd_v", "freq_hz", "repeats", "at_speed"},
    "leakage": {"vdd_v"},
    "power": {"ops", "vdd_v", "freq_hz"},
}


def _as_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | dict) else [value]


def _split_names(given: object) -> list[Any]:
    parts = (item.split(",") if isinstance(item, str) else [item] for item in _as_list(given))
    return [name for names in parts for name in names]


def _sweep(unit: str) -> BeforeValidator:
    """Numbers, or text as on the command line. The values come out in rising order, once each."""

    def parse(given: object) -> list[float]:
        values: set[float] = set()
        for item in _as_list(given):
            if isinstance(item, str):
                values.update(parse_sweep(item, unit))
            elif isinstance(item, bool) or not hasattr(item, "__float__") or not abs(item) < 1e15:
                raise InputError(f"{item!r:.60} is not a value in {unit}")
            else:
                values.add(float(f"{float(item):.12g}"))  # 0.6 + 0.05 is to be 0.65
            if len(values) > MAX_SWEEP_POINTS:
                raise InputError(f"more than the limit of {MAX_SWEEP_POINTS:,} points")
        if not values:
            raise InputError("the list is empty")
        return sorted(values)

    return BeforeValidator(parse)


def chip_names(given: object) -> list[str]:
    """A count stands for the chips 1 to N. Otherwise a list of names, or one text with commas."""
    if isinstance(given, str):
        if re.fullmatch(r"[0-9]+ ?(-|:|\.\.) ?[0-9]+", given.strip()):
            raise InputError(f"{given!r} looks like a range; give the number of chips, or list their names")
        given = int(given) if re.fullmatch(r"\s*-?(0|[1-9][0-9]{0,17})\s*", given) else given.split(",")
    if isinstance(given, int) and not isinstance(given, bool):
        if not 1 <= given <= MAX_CHIPS:
            raise InputError(f"the number of chips must be 1 to {MAX_CHIPS}, not {given}")
        return [str(number) for number in range(1, given + 1)]
    if not isinstance(given, list | tuple) or not 1 <= len(given) <= MAX_CHIPS:
        raise InputError(f"expected a number of chips, or a list of 1 to {MAX_CHIPS} names")
    if odd := [name for name in given if isinstance(name, bool | float | list | dict)]:
        raise InputError(f"a chip's name is text or a whole number, not {odd[0]!r:.60}")
    names = [str(name).strip() for name in given]
    for index, name in enumerate(names):
        if not 1 <= len(name) <= MAX_CHIP_NAME or not name.isprintable():
            raise InputError(
                f"a chip's name must be 1 to {MAX_CHIP_NAME} printable characters: {name[:80]!r}"
            )
        if name in names[:index]:
            raise InputError(f"chip {name!r} is named twice")
    return names


Chips = Annotated[tuple[str, ...], BeforeValidator(chip_names)]


class Step(Section):
    """One test. With `best`, it runs on the least leaky of its chips, by an earlier leakage step."""

    test: Annotated[Literal["shmoo", "vmin", "leakage", "power"], one_of("test", TESTS)]
    chips: Chips | None = None
    best: bool = False
    ops: Annotated[tuple[str, ...], BeforeValidator(_split_names)] = Field(OPERATIONS, min_length=1)
    vdd_v: Annotated[tuple[float, ...], _sweep("V")] = (1.2,)
    freq_hz: Annotated[tuple[float, ...], _sweep("Hz")] = ()
    search: Annotated[Literal["edge", "full"], one_of("search", ("edge", "full"))] = "edge"
    repeats: int | None = Field(None, ge=1, le=1000, strict=True)
    refine_hz: Hertz | None = Field(None, ge=1e3)
    at_speed: bool = False

    @model_validator(mode="after")
    def _check_keys_of_test(self) -> Self:
        if extra := self.model_fields_set - _KEYS[self.test] - {"test", "chips", "best"}:
            raise InputError(f"{', '.join(sorted(extra))} has no meaning in a {self.test} step")
        if self.test != "leakage" and not self.freq_hz:
            raise InputError(f"a {self.test} step needs freq_hz")
        return self

    @property
    def attempts(self) -> int:
        """For each cell of a full scan, and for the cells at the edge of a search."""
        return self.repeats or (1 if self.search == "full" else EDGE_REPEATS)

    def record(self) -> dict[str, Any]:
        fields = self.model_dump(mode="json") | {"repeats": self.attempts}
        return {key: fields[key] for key in fields if key in {"test", "chips", "best", *_KEYS[self.test]}}


class Plan(Section):
    format_version: int = Field(FORMAT_VERSION, ge=1)
    name: str = Field("", max_length=200)
    chips: Chips = ("1",)
    variant: Annotated[str, one_of("variant", VARIANTS)] = "saber"
    temperature_c: Celsius | None = None
    # Micro-programs by name. One that `ops` names by its file is read into here.
    programs: dict[str, str] = Field(default_factory=dict)
    steps: tuple[Step, ...] = Field(min_length=1, max_length=100)

    @field_validator("format_version")
    @classmethod
    def _check_version(cls, version: int) -> int:
        if version > FORMAT_VERSION:
            raise InputError(f"format {version} needs a newer saberkit")
        return version

    @model_validator(mode="after")
    def _resolve(self, info: ValidationInfo) -> Self:
        folder = (info.context or {}).get("folder", Path())
        programs = dict(self.programs)
        steps: list[Step] = []
        for number, step in enumerate(self.steps, 1):
            if step.best and not any(earlier.test == "leakage" for earlier in steps):
                raise InputError(f"steps[{number}].best needs an earlier leakage step to choose by")
            try:
                ops = dict.fromkeys(jobs.resolve(op, programs, folder) for op in step.ops)
            except InputError as error:
                raise InputError(f"steps[{number}].ops: {error}") from None
            steps.append(step.model_copy(update={"ops": tuple(ops)}))
        self.__dict__.update(programs=programs, steps=tuple(steps))
        return self

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return tomlfile.load(cls, Path(path))

    @classmethod
    def of(cls, **fields: object) -> Self:
        """Build a plan from the keys of a plan file. A mistake raises `InputError`."""
        return tomlfile.validate(cls, fields)

    def chips_of(self, step: Step) -> tuple[str, ...]:
        return step.chips or self.chips

    def record(self) -> dict[str, Any]:
        return self.model_dump(mode="json") | {"steps": [step.record() for step in self.steps]}
