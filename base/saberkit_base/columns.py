"""From a row type to the columns of its table, and to the description of it that `run.json` keeps."""

import inspect
import re
from dataclasses import MISSING, fields
from types import NoneType
from typing import Any, Literal, get_args, get_type_hints

from saberkit_base.errors import InputError
from saberkit_base.record import TABLE_NAME, Column, Plot, TableRecord
from saberkit_base.rows import Outcome, Row

_KINDS: dict[type, Literal["text", "integer", "number", "flag", "outcome"]] = {
    str: "text",
    int: "integer",
    float: "number",
    bool: "flag",
    Outcome: "outcome",
}
_UNITS = {"v": "V", "a": "A", "w": "W", "j": "J", "hz": "Hz", "s": "s", "c": "°C", "ohm": "Ω", "dbm": "dBm"}
_LEADING = ("step", "chip")


def column_types(row_type: type[Row]) -> dict[str, type]:
    """The type of each column, whether or not it may be empty, in the order of the file."""
    hints = get_type_hints(row_type)
    names = [field.name for field in fields(row_type)]
    ordered = dict.fromkeys([*_LEADING, *inspect.get_annotations(row_type), *names])
    return {
        name: next(kind for kind in get_args(hints[name]) or [hints[name]] if kind is not NoneType)
        for name in ordered
        if name in names
    }


def settings(row_type: type[Row]) -> tuple[str, ...]:
    """The columns that name a point."""
    required = (field.name for field in fields(row_type) if field.default is MISSING)
    return tuple(name for name in required if name != "outcome")


def point_of(row: Row) -> tuple[Any, ...]:
    """What the rows of one point have in common."""
    return row.table, row.step, row.temperature_c, *(getattr(row, name) for name in settings(type(row)))


def unit_of(column: str) -> str:
    stem, _, suffix = column.rpartition("_")
    return _UNITS.get(suffix, "") if stem else ""


def describe(row_type: type[Row]) -> TableRecord:
    """Raises `InputError` for a row type that cannot be stored. A field's `metadata` may hold a `title`."""
    name = row_type.__name__
    if "__dataclass_fields__" not in vars(row_type):
        raise InputError(f"{name} needs the decorator @dataclass(frozen=True, kw_only=True)")
    if not re.fullmatch(TABLE_NAME, getattr(row_type, "table", "")):
        raise InputError(f"{name} needs a `table`: a name of small letters, digits and _")
    titles = {field.name: field.metadata.get("title", "") for field in fields(row_type)}
    columns = []
    for column, kind in column_types(row_type).items():
        if kind not in _KINDS or column == "simulated" or column != column.lower():
            raise InputError(
                f"{name}.{column} cannot be a column: it must be a str, int, float or bool, "
                "named in small letters, and not `simulated`"
            )
        setting = column in settings(row_type)
        columns.append(
            Column(
                name=column, kind=_KINDS[kind], unit=unit_of(column), title=titles[column], setting=setting
            )
        )
    plot = row_type.plot or _usual_plot(columns)
    if plot and (unknown := {plot.x, *plot.y} - set(titles)):
        raise InputError(f"{name}.plot names {unknown.pop()!r}, which is not one of its columns")
    return TableRecord(title=row_type.title or row_type.table, columns=tuple(columns), plot=plot)


def _usual_plot(columns: list[Column]) -> Plot | None:
    """The table's first own figure against its first own setting."""
    shared = {field.name for field in fields(Row)}
    own = [column for column in columns if column.kind in ("number", "integer") and column.name not in shared]
    x = next((column.name for column in own if column.setting), "vdd_v")
    return next((Plot(x=x, y=(column.name,)) for column in own if not column.setting), None)
