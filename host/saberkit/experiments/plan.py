"""A plan: which steps to run on which chips. It is stored whole in its run, which can then be resumed."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, ValidationInfo, field_validator, model_validator

from saberkit import tomlfile, usercode
from saberkit.errors import InputError
from saberkit.experiments.plan_values import Chips, as_list
from saberkit.experiments.step import Step
from saberkit.experiments.steps import BUILT_IN
from saberkit.profiles import Chip, load_chip
from saberkit.tomlfile import Celsius, Section, one_of
from saberkit_base.columns import describe

FORMAT_VERSION = 1
MAX_STEPS = 100


class _Choice(Section):
    """Reads `test` alone, so that a mistake in it is reported under its own key."""

    test: Annotated[str, one_of("test", BUILT_IN)]


def _context(info: ValidationInfo) -> Mapping[str, Any]:
    return info.context or {}


def _load_measurement(path: Path) -> type[Step]:
    with suppress(OSError):
        print(f"This plan runs the Python code in {path}.", file=sys.stderr, flush=True)
    kind: type[Step] = usercode.load_class(path, Step)  # type: ignore[type-abstract]
    if not (isinstance(getattr(kind, "name", None), str) and isinstance(getattr(kind, "row", None), type)):
        raise InputError(f"{path}: {kind.__name__} needs a `name`, and a `row` that is its type of row")
    if kind.name in BUILT_IN:
        raise InputError(f"{path}: the name {kind.name!r} is that of a built-in measurement")
    describe(kind.row)
    return kind


def _read_step(data: object, info: ValidationInfo) -> object:
    """`test` chooses the class that reads the other keys."""
    if not isinstance(data, Mapping):
        return data
    keys = {str(key).strip().lower(): value for key, value in data.items()}
    if "test" not in keys or len(keys) < len(data):
        raise InputError("a step needs the key test, and each key once")
    test = str(keys["test"])
    if file := keys.get("file") or (usercode.is_code(test) and test):
        path = (_context(info).get("folder", Path()) / str(file)).absolute()
        kind, keys["file"] = _load_measurement(path), path
    else:
        kind = BUILT_IN[_Choice.model_validate({"test": test}).test]
    return kind.model_validate(keys | {"test": kind.name}, context=info.context)


class Plan(Section):
    format_version: int = Field(FORMAT_VERSION, ge=1)
    name: str = Field("", max_length=200)
    chips: Chips = ("1",)
    variant: str | None = None  # the chip's first, if not given
    temperature_c: Celsius | None = None  # only recorded
    temperatures_c: Annotated[tuple[Celsius, ...], BeforeValidator(as_list)] = Field((), max_length=100)
    # Micro-programs by name. One that `ops` names by its file is read into here.
    programs: dict[str, str] = Field(default_factory=dict)
    steps: tuple[Annotated[SerializeAsAny[Step], BeforeValidator(_read_step)], ...] = Field(min_length=1)

    @field_validator("steps", mode="before")
    @classmethod
    def _count_steps(cls, steps: object) -> object:
        """Before any is read, since each may have long ranges to expand."""
        if isinstance(steps, list | tuple) and len(steps) > MAX_STEPS:
            raise InputError(f"a plan may have at most {MAX_STEPS} steps, not {len(steps):,}")
        return steps

    @field_validator("format_version")
    @classmethod
    def _check_version(cls, version: int) -> int:
        if version > FORMAT_VERSION:
            raise InputError(f"format {version} needs a newer saberkit")
        return version

    @model_validator(mode="after")
    def _check(self, info: ValidationInfo) -> Self:
        if self.temperatures_c and self.temperature_c is not None:
            raise InputError("give temperatures_c, which are set, or temperature_c, which is only recorded")
        if len(set(self.temperatures_c)) < len(self.temperatures_c):
            raise InputError("temperatures_c names a temperature twice")
        for index, step in enumerate(self.steps):
            needed = "shmoo" if step.best == "fastest" else "leakage"
            if step.best and not any(e.test == needed and not e.best for e in self.steps[:index]):
                raise InputError(f"steps[{index + 1}].best needs an earlier {needed} step to choose by")
        context = _context(info)
        vars(self).update(self.for_chip(context.get("chip") or load_chip(), context.get("folder", Path())))
        return self

    @classmethod
    def load(cls, path: str | Path, chip: Chip[Any, Any] | None = None) -> Self:
        """Read a plan file. One that names the operations of a lab's own chip needs that `chip`."""
        return tomlfile.load(cls, Path(path), chip=chip)

    @classmethod
    def of(cls, chip: Chip[Any, Any] | None = None, **fields: object) -> Self:
        """Build a plan from the keys of a plan file. A mistake raises `InputError`."""
        return tomlfile.validate(cls, fields, chip=chip)

    def for_chip(self, chip: Chip[Any, Any], folder: Path = Path()) -> Self:
        """With all that the plan leaves to the chip filled in, and all that it names checked."""
        given, programs, steps = self.model_fields_set, dict(self.programs), []
        for number, step in enumerate(self.steps, 1):
            try:
                steps.append(step.for_chip(chip, programs, folder))
            except InputError as error:
                raise InputError(f"steps[{number}].ops: {error}") from None
        variant = chip.choose_variant(self.variant if "variant" in given else None)
        return self.filled(variant=variant, programs=programs, steps=tuple(steps))

    def chips_of(self, step: Step) -> tuple[str, ...]:
        return step.chips or self.chips

    @property
    def temperatures(self) -> tuple[float | None, ...]:
        """What the rows of each pass over the steps are stamped with."""
        return self.temperatures_c or (self.temperature_c,)

    def record(self) -> dict[str, Any]:
        unused = {"steps"} if self.temperatures_c else {"steps", "temperatures_c"}
        return self.model_dump(mode="json", exclude=unused) | {"steps": [s.record() for s in self.steps]}
