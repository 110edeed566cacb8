"""What a column's heading says: its role, which is the quantity or the name that it holds, and its unit."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from saberkit_analysis.importing.numbers import plain, split_number
from saberkit_base.units import prefix_exponent

_SYNONYMS = {
    "vdd": "vcc vcore vddcore vddc v volt volts voltage supply supplyvoltage vddvoltage vsupply vset",
    "freq": "f frequency clk clk2 clock fclk fclk2 clkfreq clockfreq clockfrequency clockrate speed",
    "chip": "die device dut part sample serial sn unit id board",
    "op": "operation test pattern workload",
    "temperature": "t temp ta tj tamb ambient",
    "result": "outcome status verdict passfail pf testresult",
    "passed": "pass ok success",
    "failed": "fail",
    "errors": "err errs error biterrors wrongbits badbits failingbits failedbits failbits fails failures "
    "mismatches wrong wrongwords errorbits bitflips flippedbits",
    "current": "i idd iddq icc iq ioff ileak ileakage leak leakage leakagecurrent leakcurrent "
    "staticcurrent standbycurrent supplycurrent",
    "fmax": "maxf maxfreq freqmax maxfrequency maxclk maxclock maxclockfrequency maxoperatingfrequency",
    "power": "p pwr totalpower ptotal ptot avgpower averagepower activepower powerconsumption",
    "energy": "energyop energyperop energyperoperation",
    "latency": "",
    "cycles": "clockcycles",
    "retention": "drv vdr vret vretention retentionvoltage dataretentionvoltage minretentionvoltage",
    "limited": "sourcelimit incompliance",
    "lot": "batch",
    "wafer": "",
    "corner": "processcorner split group",
    "simulated": "",
    "ignore": "",
}
ROLES = {name: role for role, names in _SYNONYMS.items() for name in (role, *names.split())}
ROLE_NAMES = ", ".join(_SYNONYMS)
VERDICT_ROLES = ("result", "passed", "failed", "errors")
# The roles that hold a table's figures, each with the kind of table that it makes.
VALUE_ROLES = {"current": "leakage", "fmax": "fmax", "power": "power", "retention": "retention"}
ROLE_OF_UNIT = {"V": "vdd", "Hz": "freq", "A": "current", "W": "power", "J": "energy", "s": "latency"}
UNITS = {role: unit for unit, role in ROLE_OF_UNIT.items()} | {"fmax": "Hz", "retention": "V"}

_FILLER = re.compile("core|set|setpoint|id|no|nr|n|num|number|name|count|of|in|at|measured|meas")
_SPELLED_OUT = {"volt": "v", "hertz": "hz", "ampere": "a", "amp": "a", "watt": "w"}
_SPELLED_OUT |= {prefix: prefix[0] for prefix in ("milli", "nano", "kilo", "mega", "giga")} | {"micro": "u"}
_DEGREES = {"c": "C", "degc": "C", "celsius": "C", "f": "F", "degf": "F", "k": "K"}
_CONDITION = re.compile(r"(?<![a-z\d.,])(\d+(?:[.,]\d+)? ?(?:m?v|[kmg]?hz))(?![a-z])")
_POWER_OF_TEN = r"(?:10\^|10(?=-)|1e)([+-]?\d\d?)"
# In `(x10 uA)` the factor is part of the unit. Elsewhere, as in `I x10 (uA)`, it may as well divide.
_FACTOR = re.compile(rf"(?<=[(\[]) ?(?:[x*]? ?{_POWER_OF_TEN}|[x*] ?(\d+(?:\.\d+)?))(?= ?[^\W\d]+ ?[)\]])")
_LOOSE_FACTOR = re.compile(rf"(?<![^\W_])[x*/] ?\d[\d.e^-]*|{_POWER_OF_TEN}|(?<=[(\[])[\d.]+ ?(?=.?[aw]\b)")


@dataclass(frozen=True)
class Heading:
    """`named` is false where only the unit tells the role. A cell of 1 stands for `scale` of `unit`.
    `at` is a value that the whole column was taken at, as in `100 MHz`, `1.2` or `Iddq at 1.2 V (mA)`."""

    text: str
    role: str | None = None
    named: bool = False
    unit: str | None = None
    scale: Decimal | None = None
    at: str | None = None

    @property
    def name(self) -> str:
        return re.sub(r"[\s_/]*([(\[][^(\[]*|[^\W_]+)$", "", self.text) if self.unit else self.text


def read_unit(word: str) -> tuple[str, int] | None:
    """The symbol and the power of ten of a unit such as `mV`, `megahertz` or `Amp DC`."""
    word = word.lower().removesuffix("dc").strip()
    if len(word) > 3 or word == "amp":
        word = re.sub("|".join(_SPELLED_OUT), lambda part: _SPELLED_OUT[part[0]], word.removesuffix("s"))
    for unit in ROLE_OF_UNIT:
        if word.endswith(unit.lower()) and (exponent := prefix_exponent(word, unit)) is not None:
            return unit, exponent
    return None


def role_by_unit(cells: list[str]) -> str | None:
    units = (read_unit(number.suffix) for cell in cells if (number := split_number(cell)))
    return next((ROLE_OF_UNIT[unit[0]] for unit in units if unit), None)


def _role(words: list[str]) -> str | None:
    meaningful = "".join(word for word in words if not _FILLER.fullmatch(word))
    return ROLES.get("".join(words)) or ROLES.get(meaningful.replace("maximum", "max"))


@lru_cache(maxsize=1 << 14)
def read_heading(text: str) -> Heading:
    if split_number(text):
        return Heading(text, at=text if role_by_unit([text]) in (None, "vdd", "freq") else None)
    if text in ("NA", "N/A", "n/a", "t", "P", "p"):  # a missing value, a time or a pass
        return Heading(text)
    # VddMv and freqMHz are two words each, but mV and MHz are one.
    spaced = re.sub(r"(?<=[a-z]{3})(?=[A-Z])", " ", plain(text[:200]))
    lowered = spaced.lower().replace("\N{MULTIPLICATION SIGN}", "x")
    factor, lowered = _FACTOR.search(lowered), _FACTOR.sub("", lowered)
    at = condition[1] if (condition := _CONDITION.search(lowered)) else None
    lowered, loose = _LOOSE_FACTOR.subn(" ", _CONDITION.sub(" ", lowered))
    words = re.findall(r"[^\W_]+", lowered)
    if not words:
        return Heading(text, at=at)
    last, role = words[-1], _role([word for word in words[:-1] if word != "deg"])
    if role == "temperature" and last in _DEGREES:
        return Heading(text, role, True, _DEGREES[last])
    # "Board A" and "NW" are dies, but "Board (A)" is a current.
    bare = not role and not re.search(rf"[(\[/_] *{last}", lowered)
    if (unit := read_unit(last)) and not (bare and (last == "a" or (unit[0] in "WJs" and len(text) < 3))):
        scale = Decimal(factor[2] or f"1e{factor[1]}" if factor else 1).scaleb(unit[1])
        if not role:
            by_unit = "fmax" if "fmax" in words and unit[0] == "Hz" else ROLE_OF_UNIT[unit[0]]
            return Heading(text, by_unit, len(words) == 1, unit[0], scale, at)
        if UNITS.get(role) == unit[0]:
            return Heading(text, role, True, unit[0], None if loose else scale, at)
    return Heading(text, _role(words), _role(words) is not None, at=at)


def split_corner(text: str) -> tuple[Heading, Heading] | None:
    """The two axes of a corner cell such as `Vdd (V) \\ f (MHz)`: first the rows', then the columns'."""
    for cut in re.finditer(r"[\\/|]| vs\.? | by ", text[:200], re.IGNORECASE):
        down, across = read_heading(text[: cut.start()]), read_heading(text[cut.end() :])
        unit = UNITS.get(across.role or "")
        if down.named and across.named and unit in ("V", "Hz", "A") and UNITS.get(down.role or "") != unit:
            return down, across
    return None
