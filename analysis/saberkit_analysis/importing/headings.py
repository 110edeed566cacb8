"""What a column's heading says: which quantity it holds, and in what unit."""

import re
from dataclasses import dataclass
from functools import lru_cache

from saberkit_analysis.importing.numbers import plain, split_number
from saberkit_analysis.importing.options import UNITS
from saberkit_base.units import prefix_exponent

_NAMES = {
    "vdd": "vdd vcc vcore vddcore vddc v volt volts voltage supply supplyvoltage vddvoltage vsupply vset",
    "freq": "f freq frequency clk clk2 clock fclk fclk2 clkfreq clockfreq clockfrequency clockrate speed",
    "current": "i idd iddq icc iq ioff ileak ileakage leak leakage current leakagecurrent leakcurrent "
    "staticcurrent standbycurrent supplycurrent",
    "chip": "chip die device dut part sample serial sn unit id board",
    "lot": "lot batch",
    "wafer": "wafer",
    "op": "op operation test pattern workload",
    "temperature": "t temp temperature ta tj tamb ambient",
    "outcome": "outcome result status verdict passfail pf testresult",
    "passed": "pass passed ok success",
    "failed": "fail failed",
    "errors": "err errs error errors biterrors wrongbits badbits "
    "failingbits failedbits failbits fails failures mismatches wrong wrongwords errorbits",
    "simulated": "simulated",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_FILLERS = {
    "core",
    "set",
    "setpoint",
    "id",
    "no",
    "nr",
    "n",
    "num",
    "number",
    "name",
    "count",
    "of",
    "in",
    "at",
    "measured",
    "meas",
}
_SPELLED_OUT = {
    "volt": "v",
    "hertz": "hz",
    "ampere": "a",
    "amp": "a",
    "milli": "m",
    "micro": "u",
    "nano": "n",
    "kilo": "k",
    "mega": "m",
    "giga": "g",
}
_DEGREES = {"c": "C", "degc": "C", "celsius": "C", "f": "F", "degf": "F", "k": "K"}
_CONDITION = re.compile(r"(?<![a-z\d.,])(\d+(?:[.,]\d+)? ?(?:m?v|[kmg]?hz))(?![a-z])")


@dataclass(frozen=True)
class Heading:
    """`named` is false where only the unit tells the role. `at` is a value that the whole column was
    taken at, as in `100 MHz`, `1.2` or `Leakage at 1.2 V (mA)`, and `rest` the words around the unit."""

    text: str
    role: str | None = None
    named: bool = False
    exponent: int | None = None
    degrees: str = "C"
    at: str | None = None
    rest: str = ""


def read_unit(word: str) -> tuple[str, int] | None:
    """The role and the power of ten of a unit such as `mV` or `megahertz`."""
    word = word.lower()
    if len(word) > 3:
        word = re.sub("|".join(_SPELLED_OUT), lambda part: _SPELLED_OUT[part[0]], word.removesuffix("s"))
    for role, unit in UNITS.items():
        if word.endswith(unit.lower()) and (exponent := prefix_exponent(word, unit)) is not None:
            return role, exponent
    return None


def _role(words: list[str]) -> str | None:
    meaningful = "".join(word for word in words if word not in _FILLERS)
    return _ROLES.get("".join(words)) or _ROLES.get(meaningful)


@lru_cache(maxsize=1 << 14)
def read_heading(text: str) -> Heading:
    if number := split_number(text):
        unit = read_unit(number.suffix)
        return Heading(text, at=None if unit and unit[0] == "current" else text)
    if text in ("NA", "N/A", "n/a", "t"):  # a missing value or time, not amperes or temperature
        return Heading(text)
    # VddMv and freqMHz are two words each, but mV and MHz are one.
    lowered = re.sub(r"(?<=[a-z]{3})(?=[A-Z])", " ", plain(text[:200])).lower()
    condition = _CONDITION.search(lowered)
    at = condition[1] if condition else None
    words = re.findall(r"[^\W_]+", _CONDITION.sub(" ", lowered))
    if (
        len(words) > 1
        and words[-1] in _DEGREES
        and _role([word for word in words[:-1] if word != "deg"]) == "temperature"
    ):
        return Heading(text, "temperature", True, degrees=_DEGREES[words[-1]])
    if words and (unit := read_unit(words[-1])):
        role = _role(words[:-1])
        lettered = role is None and words[-1] == "a" and not re.search(r"[(\[/_] ?a", lowered)  # "Board A"
        if role in (None, unit[0]) and not lettered:
            named = role is not None or len(words) == 1
            return Heading(text, unit[0], named, unit[1], at=at, rest=" ".join(words[:-1]))
    role = _role(words)
    return Heading(text, role, role is not None, at=at)


def split_corner(text: str) -> tuple[Heading, Heading] | None:
    """The two axes of a corner cell such as `Vdd (V) \\ f (MHz)`: first the rows', then the columns'."""
    for cut in re.finditer(r"[\\/|]| vs\.? | by ", text[:200], re.IGNORECASE):
        down, across = read_heading(text[: cut.start()]), read_heading(text[cut.end() :])
        if down.named and across.named and down.role != across.role and across.role in UNITS:
            return down, across
    return None
