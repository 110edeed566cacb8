"""Numbers and names as a report spells them."""

import math
from collections.abc import Iterable

from saberkit_analysis.study import Group, lookup
from saberkit_base.units import format_quantity, si_scale

NO_VALUE = "\N{EN DASH}"
_OPERATION_NAMES = {"keygen": "KeyGen", "encaps": "Encaps", "decaps": "Decaps"}


def op_name(op: str) -> str:
    return _OPERATION_NAMES.get(op, op)


def one_line(text: str) -> str:
    """Users' text without line breaks or control characters."""
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def percent(share: float) -> str:
    return f"{100 * share:.3g}"


def volts(value: float) -> str:
    return f"{value:.6g} V"


def hertz(value: float) -> str:
    return format_quantity(value, "Hz", 7)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(names: Iterable[str], most: int = 6) -> str:
    """`a, b and c`, or the first few and how many more."""
    items = list(names)
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _decimals(value: float, digits: int) -> int:
    return min(max(digits - 1 - math.floor(math.log10(abs(value))), 0), 12) if value else 0


def figure(value: float | None, u95: float | None = None, scale: float = 1.0, digits: int = 4) -> str:
    """A value to `digits` significant digits, or to the second digit of its uncertainty."""
    if value is None or math.isnan(value):
        return NO_VALUE
    if u95 is None or not u95 > 0:
        return f"{value / scale:.{_decimals(value / scale, digits)}f}"
    decimals = _decimals(u95 / scale, 2)
    return f"{value / scale:.{decimals}f} ± {u95 / scale:.{decimals}f}"


def quantity(value: float | None, unit: str, u95: float | None = None) -> str:
    """`figure`, with the SI prefix that suits it."""
    if value is None or math.isnan(value):
        return NO_VALUE
    scale, prefix = si_scale(value)
    return f"{figure(value, u95, scale)} {prefix}{unit}"


def interval(ends: tuple[float, float], unit: str) -> str:
    scale, prefix = si_scale(ends[1])
    return f"{figure(ends[0], scale=scale)} to {figure(ends[1], scale=scale)} {prefix}{unit}"


def as_set(name: str, groups: Iterable[Group]) -> str:
    """A name for frequencies, marked as set values unless the tester confirmed every run's generator."""
    runs = [run for group in groups for run in group.runs.values()]
    confirmed = all(lookup(run.metadata, "clock_check", "agrees") is True for run in runs)
    return name if confirmed else f"{name}, as set"
