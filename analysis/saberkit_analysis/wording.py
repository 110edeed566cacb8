"""Numbers and names as a report spells them."""

import math
import re
from collections.abc import Iterable

from saberkit_base.record import Basis
from saberkit_base.units import format_quantity, si_scale

NO_VALUE = "\N{EN DASH}"
BASIS_NAMES = {Basis.SILICON: "silicon", Basis.FPGA: "FPGA", Basis.SIMULATED: "simulated"}
SUPERSCRIPTS = dict(zip("abcdefghk", "ᵃᵇᶜᵈᵉᶠᵍʰᵏ", strict=True))  # the marks of footnotes
_PREFIXED_UNITS = ("A", "W", "J", "Hz", "s", "Ω", "F")


def basis_mark(bases: Iterable[Basis | str]) -> str:
    """What data of these bases must be called. Silicon alone needs no word."""
    found = set(bases)
    marks = " and ".join(BASIS_NAMES[basis] for basis in (Basis.SIMULATED, Basis.FPGA) if basis in found)
    return f"partly {marks}" if marks and Basis.SILICON in found else marks


def marked(text: str, *bases: Basis | str) -> str:
    """`Fmax (simulated)`."""
    return f"{text} ({mark})" if (mark := basis_mark(bases)) else text


def chip_name(chip: str) -> str:
    """A chip's ID as it reads in a sentence: `die7` as it is, but `chip 7`."""
    return chip if chip[:1].isalpha() else f"chip {chip}"


def one_line(text: str) -> str:
    """Users' text without line breaks or control characters."""
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def shorten(text: str, length: int = 36) -> str:
    """Users' text on one printable line that fits a column."""
    line = one_line(text)
    return line if len(line) <= length else f"{line[: length // 2]}…{line[length // 2 + 1 - length :]}"


def file_name(*parts: str) -> str:
    """A safe name for a file, from words that may be users' text."""
    return "-".join(
        filter(None, (re.sub(r"[^a-z0-9]+", "-", part.lower())[:40].strip("-") for part in parts))
    )


def unit_scale(value: float, unit: str) -> tuple[float, str]:
    """`si_scale`, for the units that take a prefix here. Volts, degrees and counts do not."""
    return si_scale(value) if unit in _PREFIXED_UNITS else (1.0, "")


def percent(share: float) -> str:
    return f"{100 * share:.3g}"


def percent_at_most(share: float) -> str:
    """An upper bound, which must be rounded up."""
    step = 10.0 ** (math.floor(math.log10(share)) - 2)
    return percent(math.ceil(round(share / step, 6)) * step)


def volts(value: float) -> str:
    return f"{value:.6g} V"


def celsius(value: float) -> str:
    return f"{value:g} °C"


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
