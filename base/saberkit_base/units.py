"""Quantities as people type and read them: `715M`, `900 mV`, `0.6:1.4:0.05`.

There is one rule for the comma. In a single number it is the decimal mark, unless it could as well mark
thousands (`1,200`), which is refused. In a list it is still the decimal mark after one to three bare digits
(`1,5M`), unless the list uses decimal points; any other comma, and any semicolon, separates two values.
"""

import math
import re
from decimal import Decimal

from saberkit_base.errors import InputError

MAX_SWEEP_POINTS = 10_000

_EXPONENTS = {"p": -12, "n": -9, "u": -6, "µ": -6, "μ": -6, "m": -3, "": 0, "k": 3, "K": 3, "M": 6, "G": 9}
_PREFIXES = {-12: "p", -9: "n", -6: "µ", -3: "m", 0: "", 3: "k", 6: "M", 9: "G"}
_QUANTITY = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?)\s*(\S*)", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}(?![\deE])", re.ASCII)
_LISTED_DECIMAL_COMMA = re.compile(r"((?<![\w+-])[+-]?\d{1,3},\d+)|[,;]", re.ASCII)


def prefix_exponent(suffix: str, unit: str) -> int | None:
    """The power of ten of a suffix such as `mV` or `M`, or None if it is not one of `unit`."""
    prefix = suffix[: len(suffix) - len(unit)] if suffix.lower().endswith(unit.lower()) else suffix
    # Letter case gets lost in typing, and this kit meets neither millihertz nor megavolts.
    if unit == "Hz":
        prefix = prefix.upper()
    elif unit in ("V", "A", "W", "J", "s"):
        prefix = prefix.lower()
    return _EXPONENTS.get(prefix)


def may_mark_thousands(number: str) -> bool:
    """Whether the comma of a number such as `1,200` has two readings."""
    return bool(_THOUSANDS.match(number.strip()))


def _parse_decimal(text: str, unit: str) -> Decimal:
    match = _QUANTITY.fullmatch(" ".join(text.replace(",", ".").split()))
    exponent = prefix_exponent(match[2], unit) if match else None
    if match is None or exponent is None:
        raise InputError(f"{text!r} is not a value in {unit}; write a number, then any SI prefix and {unit}")
    if may_mark_thousands(text) and (unit, exponent) != ("V", 0):  # no rail is at a thousand volts
        raise InputError(f"the comma in {text!r} may mark thousands or decimals; use a point or no comma")
    value = Decimal(match[1]).scaleb(exponent)
    if not math.isfinite(value):
        raise InputError(f"{text!r} is too large")
    return value


def parse_quantity(text: str, unit: str) -> float:
    """Read one value, with an optional SI prefix and unit."""
    return float(_parse_decimal(text, unit))


def _parse_range(text: str, unit: str) -> list[Decimal]:
    parts = [_parse_decimal(part, unit) for part in text.split(":")]
    if len(parts) == 1:
        return parts
    if len(parts) != 3:
        raise InputError(f"the range {text!r} must be START:STOP:STEP")
    start, stop, step = parts
    if step <= 0:
        raise InputError(f"the range {text!r} never ends: its step must be above zero")
    if stop < start:
        raise InputError(f"the range {text!r} is empty: it stops below its start")
    if (stop - start) / step >= MAX_SWEEP_POINTS:
        raise InputError(f"the range {text!r} has more than the limit of {MAX_SWEEP_POINTS:,} points")
    values = [start + index * step for index in range(int((stop - start) / step) + 1)]
    return values if values[-1] == stop else [*values, stop]


def _split_list(text: str) -> list[str]:
    if "." in text:
        return re.split("[,;]", text)
    return _LISTED_DECIMAL_COMMA.sub(lambda found: found[1] or ";", text).split(";")


def parse_sweep(text: str, unit: str) -> list[float]:
    """Read a list of values and START:STOP:STEP ranges, both ends included, in rising order."""
    if not text.strip():
        raise InputError(f"the list of values in {unit} is empty")
    values: list[Decimal] = []  # with those that repeat, so that no list can take long to refuse
    for item in _split_list(text):
        values += _parse_range(item, unit)
        if len(values) > MAX_SWEEP_POINTS:
            raise InputError(f"the list has more than the limit of {MAX_SWEEP_POINTS:,} points")
    return [float(value) for value in sorted(set(values))]


def si_scale(value: float) -> tuple[float, str]:
    """The power of a thousand that suits a value, and its prefix."""
    if value == 0 or not math.isfinite(value):
        return 1.0, ""
    exponent = min(max(3 * math.floor(math.log10(abs(value)) / 3), -12), 9)
    return 10.0**exponent, _PREFIXES[exponent]


def format_quantity(value: float, unit: str, digits: int = 4) -> str:
    """Write a value with the SI prefix that suits it, to at most `digits` significant digits."""
    rounded = float(f"{value:.{digits - 1}e}")
    scale, prefix = si_scale(rounded)
    return f"{rounded / scale:.{max(digits, 3)}g} {prefix}{unit}"
