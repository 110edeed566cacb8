"""What the user can say about a table that the table does not."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from saberkit_analysis.importing.headings import ROLE_NAMES, ROLES, UNITS, VALUE_ROLES, read_heading
from saberkit_base.errors import InputError
from saberkit_base.shell import command_line

UNIT_FLAGS = {"V": "vdd", "Hz": "freq", "A": "current", "W": "power"}
_CHOICES = {
    "cells": ("errors", "passfail"),
    "rows": ("vdd", "freq"),
    "decimal": ("point", "comma"),
    "table": ("shmoo", *VALUE_ROLES.values()),
}


def ask(doubt: str, answers: Iterable[Sequence[str]]) -> InputError:
    """A refusal that lists its answers, each as flags that can be pasted."""
    return InputError(f"{doubt}. Add one of:" + "".join(f"\n  {command_line(*each)}" for each in answers))


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    """Each field is the flag of `saberkit import` with the same name. `column` holds `ROLE=HEADING` texts."""

    vdd_unit: str | None = None
    freq_unit: str | None = None
    current_unit: str | None = None
    power_unit: str | None = None
    cells: str | None = None
    rows: str | None = None
    decimal: str | None = None
    table: str | None = None
    column: Sequence[str] = ()
    skip: Sequence[str] = ()
    as_written: bool = False
    vdd_v: float | None = None
    freq_hz: float | None = None
    chip: str | None = None
    op: str | None = None
    temperature_c: float | None = None
    sheet: str | None = None
    simulated: bool = False

    def __post_init__(self) -> None:
        for name, valid in _CHOICES.items():
            if (value := getattr(self, name)) is not None:
                if value.lower() not in valid:
                    raise InputError(f"--{name} must be {' or '.join(valid)}, not {value!r}")
                object.__setattr__(self, name, value.lower())
        for name in ("chip", "op"):
            if (value := getattr(self, name)) is not None and not value.strip():
                raise InputError(f"--{name} is empty")
        if self.temperature_c is not None and not -273.15 <= self.temperature_c <= 1000:
            raise InputError(f"--temperature {self.temperature_c:g} is not a temperature in °C")
        for unit in UNIT_FLAGS:
            self.scale(unit)
        self.told()

    def scale(self, unit: str) -> Decimal | None:
        """What a flag such as `--current-unit uA`, or `10uA`, says that a cell of 1 stands for."""
        if unit not in UNIT_FLAGS or (text := getattr(self, f"{UNIT_FLAGS[unit]}_unit")) is None:
            return None
        heading = read_heading(f"(x{text})" if text[:1].isdigit() else f"({text})")
        if heading.unit != unit or not heading.named or not heading.scale:
            raise InputError(f"--{UNIT_FLAGS[unit]}-unit must be {unit} with any SI prefix, not {text!r}")
        return heading.scale

    def exponent(self, role: str) -> int | None:
        """The power of ten that a `--ROLE-unit` flag gives, if there is one."""
        return scale.adjusted() if (scale := self.scale(UNITS[role])) else None

    def told(self) -> list[tuple[str, str]]:
        """The role and the heading of each `--column`."""
        pairs = [text.partition("=")[::2] for text in self.column]
        if not all(role.strip().lower() in ROLES and heading for role, heading in pairs):
            raise InputError(f"--column takes ROLE=HEADING, with one of the roles {ROLE_NAMES}")
        return [(ROLES[role.strip().lower()], heading) for role, heading in pairs]
