"""Quantities as people type and read them: `715M`, `900 mV`, `0.6:1.4:0.05`."""

import math
import re
from decimal import Decimal

from saberkit_base.errors import InputError

MAX_SWEEP_POINTS = 10_000

_EXPONENTS = {"p": -12, "n": -9, "u": -6, "µ": -6, "μ": -6, "m": -3, "": 0, "k": 3, "K": 3, "M": 6, "G": 9}
_PREFIXES = {-12: "p", -9: "n", -6: "µ", -3: "m", 0: "", 3: "k", 6: "M", 9: "G"}
_QUANTITY = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?)\s*(\S*)", re.ASCII)


def prefix_exponent(suffix: str, unit: str) -> int | None:
    """The power of ten of a suffix such as `mV` or `M`, or None if it is not one of `unit`."""
    prefix = suffix[: len(suffix) - len(unit)] if suffix.lower().endswith(unit.lower()) else suffix
    # Letter case gets lost in typing, and this kit meets neither millihertz nor megavolts.
    if unit == "Hz":
        prefix = prefix.upper()
    elif unit in ("V", "A", "W", "J", "s"):
        prefix = prefix.lower()
    return _EXPONENTS.get(prefix)


def _parse_decimal(text: str, unit: str) -> Decimal:
    match = _QUANTITY.fullmatch(" ".join(text.split()))
    exponent = prefix_exponent(match[2], unit) if match else None
    if match is None or exponent is None:
        raise InputError(f"{text!r} is not a value in {unit}; write a number, then any SI prefix and {unit}")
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
        raise InputError(f"the range {text!r} must be START:STOP:STEP, with decimal points")
    start, stop, step = parts
    if step <= 0:
        raise InputError(f"the range {text!r} never ends: its step must be above zero")
    if stop < start:
        raise InputError(f"the range {text!r} is empty: it stops below its start")
    if (stop - start) / step >= MAX_SWEEP_POINTS:
        raise InputError(f"the range {text!r} has more than the limit of {MAX_SWEEP_POINTS:,} points")
    values = [start + index * step for index in range(int((stop - start) / step) + 1)]
    return values if values[-1] == stop else [*values, stop]


def parse_sweep(text: str, unit: str) -> list[float]:
    """Read a comma list of values and START:STOP:STEP ranges, both ends included, in rising order."""
    if not text.strip():
        raise InputError(f"the list of values in {unit} is empty")
    if unit == "V" and "." not in text:
        # No core runs on whole volts but 1 V, so `1,1` and `0,9` are decimals, not lists.
        text = re.sub(r"(?<!\d)([01]),(\d+)", r"\1.\2", text)
    values: set[Decimal] = set()
    for item in text.split(","):
        values.update(_parse_range(item, unit))
        if len(values) > MAX_SWEEP_POINTS:
            raise InputError(f"the list has more than the limit of {MAX_SWEEP_POINTS:,} points")
    return [float(value) for value in sorted(values)]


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
