"""What the user can say about a table that the table does not."""

from dataclasses import dataclass

from saberkit_base.errors import InputError
from saberkit_base.units import prefix_exponent

UNITS = {"vdd": "V", "freq": "Hz", "current": "A"}
CHOICES = {"cells": ("errors", "passfail"), "rows": ("vdd", "freq"), "decimal": ("point", "comma")}


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    """Each field is the flag of `saberkit import` with the same name."""

    vdd_unit: str | None = None
    freq_unit: str | None = None
    current_unit: str | None = None
    cells: str | None = None
    rows: str | None = None
    decimal: str | None = None
    vdd_v: float | None = None
    chip: str | None = None
    op: str | None = None
    temperature_c: float | None = None
    sheet: str | None = None
    simulated: bool = False

    def __post_init__(self) -> None:
        for name, valid in CHOICES.items():
            if (value := getattr(self, name)) is not None:
                if value.lower() not in valid:
                    raise InputError(f"--{name} must be {' or '.join(valid)}, not {value!r}")
                object.__setattr__(self, name, value.lower())
        for name in ("chip", "op"):
            if (value := getattr(self, name)) is not None and not value.strip():
                raise InputError(f"--{name} is empty")
        if self.temperature_c is not None and not -273.15 <= self.temperature_c <= 1000:
            raise InputError(f"--temperature {self.temperature_c:g} is not a temperature in °C")
        for role in UNITS:
            self.exponent(role)

    def exponent(self, role: str) -> int | None:
        """The power of ten that a `--ROLE-unit` flag gives, if there is one."""
        text, unit = getattr(self, f"{role}_unit"), UNITS[role]
        if text is None:
            return None
        exponent = prefix_exponent(text.strip(), unit)
        if exponent is None or not text.strip().lower().endswith(unit.lower()):
            raise InputError(f"--{role}-unit must be {unit} with any SI prefix, not {text!r}")
        return exponent
