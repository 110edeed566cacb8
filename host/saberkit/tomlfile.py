"""Reading the kit's TOML files (bench files, plans, profiles) into checked models."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from saberkit.errors import InputError
from saberkit_base.textfile import read_text
from saberkit_base.units import parse_quantity

MAX_FILE_BYTES = 1_000_000
MAX_KEY_PARTS = 16
# tomllib needs memory by the square of a dotted key's length.
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_LONG_KEY = re.compile(rf"(?:\.[ \t]*+{_KEY_PART}[ \t]*+){{{MAX_KEY_PARTS}}}")

# In place of pydantic's words, which are Python's and not TOML's.
_CAUSES = {
    "missing": "this key is required",
    "model_type": "expected a table: a [heading] with its keys beneath",
    "tuple_type": "expected a list in square brackets, or tables under [[double brackets]]",
    "string_type": "expected text in quotes",
    "float_parsing": "expected one number",
    "float_type": "expected one number",
    "int_parsing": "expected a whole number",
    "int_type": "expected a whole number",
    "int_from_float": "expected a whole number",
    "bool_parsing": "expected true or false",
    "too_short": "the list is empty",
}


class UnknownKey(InputError):
    def __init__(self, key: str, known: Iterable[str]) -> None:
        super().__init__(unknown_name("key", key, known))
        self.key = key.strip().lower()


def unknown_name(kind: str, name: str, valid: Iterable[str]) -> str:
    """Say that `name` is not a known `kind`, with the nearest valid name."""
    names = list(valid)
    nearest = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.5)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(names)}"
    return f"unknown {kind} {name!r}; {hint}"


def choose(kind: str, name: object, valid: Iterable[str]) -> str:
    """The valid name that `name` spells in any letter case."""
    names = list(valid)
    spelled = str(name).strip().lower()
    if spelled not in names:
        raise InputError(unknown_name(kind, str(name), names))
    return spelled


def one_of(kind: str, valid: Iterable[str]) -> BeforeValidator:
    """A field that takes one of these names."""
    names = list(valid)
    return BeforeValidator(lambda value: choose(kind, value, names))


def to_number(value: object, unit: str) -> object:
    """Turn text such as "250 mA" or "1,2 V" into a number, and leave numbers to the field's own check."""
    if isinstance(value, bool):
        raise InputError(f"expected a value in {unit}, not {str(value).lower()}")
    return parse_quantity(value, unit) if isinstance(value, str) else value


def quantity(unit: str) -> BeforeValidator:
    """A field that takes a number in `unit`, or text with an SI prefix."""
    return BeforeValidator(lambda value: to_number(value, unit))


def _without(unit: str) -> BeforeValidator:
    """A field whose unit takes no prefix, and may be written out."""
    return BeforeValidator(
        lambda value: re.sub(rf"(?i)\s*{unit}\s*$", "", value) if isinstance(value, str) else value
    )


Celsius = Annotated[float, _without("°?C"), Field(ge=-273, le=300)]
Dbm = Annotated[float, _without("dBm")]
Volts = Annotated[float, quantity("V")]
Amperes = Annotated[float, quantity("A")]
Hertz = Annotated[float, quantity("Hz")]
Seconds = Annotated[float, quantity("s")]
Ohms = Annotated[float, quantity("ohm")]


class Section(BaseModel):
    """A TOML table. Keys match in any letter case, and an unknown one is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        known = _keys(cls)
        checked = {}
        for key, value in data.items():
            if (spelled := str(key).strip().lower()) not in known:
                raise UnknownKey(str(key), known)
            checked[spelled] = value
        if len(checked) < len(data):
            raise InputError("a key is given twice, in different letter case")
        return checked

    def filled(self, **values: object) -> Self:
        """A copy with these values, which unlike those of `model_copy` still count as not given."""
        copy = self.model_copy()
        vars(copy).update(values)
        return copy


SectionT = TypeVar("SectionT", bound=Section)


def _keys(model: type[Section]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def validate(
    model: type[SectionT], data: object, source: str = "", folder: Path = Path(), **context: Any
) -> SectionT:
    """Check `data` against `model`, naming the key and the cause of each mistake.

    Validators find `folder`, to which paths are relative, in their context.
    """
    try:
        return model.model_validate(data, context={"folder": folder, **context})
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            if problem["type"] == "too_short" and problem["input"]:
                continue  # its items were refused, each with its own cause
            key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
            cause = _CAUSES.get(problem["type"]) or problem["msg"].removeprefix("Value error, ")
            raised = problem.get("ctx", {}).get("error")
            if isinstance(raised, UnknownKey) and raised.key in _keys(model):
                cause += f". To set {raised.key} for the whole file, put it above the first [heading]"
            problems.append(": ".join(filter(None, [source, key.lstrip("."), cause])))
        raise InputError("\n".join(problems)) from None


def load(model: type[SectionT], path: Path, **context: Any) -> SectionT:
    """Read a TOML file into `model`."""
    text = read_text(path, max_bytes=MAX_FILE_BYTES)
    text = text.replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a page
    if _LONG_KEY.search(text):
        raise InputError(f"{path} has a dotted key of more than {MAX_KEY_PARTS} parts")
    try:
        data = tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}{_advice(text, str(error))}") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply") from None
    return validate(model, data, str(path), path.parent, **context)


def _advice(text: str, message: str) -> str:
    place = re.search(r"at line (\d+)", message)
    if not place:
        return ""
    line = text.split("\n")[int(place[1]) - 1].strip()[:120]
    if "twice" in message or "overwrite" in message:
        return f"\n  {line}\nGive each [heading] once, and each key once beneath it. Steps take [[steps]]."
    if "\\" in line:
        return f"\n  {line}\nText with a backslash goes in single quotes."
    return f"\n  {line}\nNumbers take a decimal point; text and values with a unit go in straight quotes."
