"""SCPI's syntax, as an instrument reads it."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

_NUMBER = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:E[+-]?\d{1,3})?)\s*([A-Z]*)", re.ASCII)
_PREFIXES = {"": 1.0, "U": 1e-6, "M": 1e-3, "K": 1e3, "G": 1e9}
_QUOTED_OR_LIST = r"""(?:"[^"]*"|'[^']*'|\([^)]*\)|[^%s])+"""


class Refusal(Exception):
    """The instrument refuses a command, and queues this error."""

    def __init__(self, code: int, text: str) -> None:
        super().__init__(text)
        self.code = code
        self.text = text


def out_of_range() -> Refusal:
    return Refusal(-222, "Data out of range")


def illegal_value() -> Refusal:
    return Refusal(-224, "Illegal parameter value")


def conflict() -> Refusal:
    return Refusal(-221, "Settings conflict")


def stale_data() -> Refusal:
    return Refusal(-230, "Data corrupt or stale")


def short_form(name: str) -> str:
    return "".join(letter for letter in name if not letter.islower())


@cache
def header_regex(pattern: str) -> re.Pattern[str]:
    """Compile a header as manuals print it, such as `[:SOURce#]:VOLTage[:LEVel]`. `#` is a numeric suffix."""

    def either_form(name: re.Match[str]) -> str:
        return f"(?:{name[0].upper()}|{short_form(name[0])})"

    text = re.sub("[A-Za-z]+", either_form, pattern).replace("[", "(?:").replace("]", ")?")
    return re.compile(text.replace("*", r"\*").replace("#", r"(\d)?"))


def keyword(text: str, *names: str) -> str:
    """The short form of the one of `names` that `text` spells."""
    for name in names:
        if header_regex(name).fullmatch(text.strip("\"'").upper()):
            return short_form(name).replace("[", "").replace("]", "")
    raise illegal_value()


@dataclass
class Call:
    """One command or query. Its arguments are taken from the left."""

    header: str
    is_query: bool
    arguments: list[str]
    suffix: int | None = None

    def text(self) -> str:
        if not self.arguments:
            raise Refusal(-109, "Missing parameter")
        return self.arguments.pop(0)

    def keyword(self, *names: str) -> str:
        return keyword(self.text(), *names)

    def flag(self) -> bool:
        return self.keyword("ON", "1", "OFF", "0") in ("ON", "1")

    def number(self, low: float, high: float, unit: str = "") -> float:
        text = self.text().upper()
        if text in ("MIN", "MINIMUM", "MAX", "MAXIMUM"):
            return low if text.startswith("MIN") else high
        match = _NUMBER.fullmatch(text)
        if match is None:
            raise Refusal(-104, "Data type error")
        prefix = match[2].removesuffix(unit)
        if match[2] and (prefix == match[2] or prefix not in _PREFIXES):
            raise Refusal(-131, "Invalid suffix")
        # The standard's one exception: MHZ is megahertz.
        value = float(match[1]) * (1e6 if match[2] == "MHZ" else _PREFIXES[prefix])
        if not low <= value <= high:
            raise out_of_range()
        return value

    def channel_list(self) -> list[int]:
        """Take a trailing `(@1,2)` or `(@1:3)`. Empty if there is none."""
        if not (self.arguments and self.arguments[-1].startswith("(")):
            return []
        match = re.fullmatch(r"\(@(\d(?:[,:]\d)*)\)", self.arguments.pop().replace(" ", ""))
        if match is None:
            raise illegal_value()
        return [n for item in match[1].split(",") for n in range(int(item[0]), int(item[-1]) + 1)]

    def channel_name(self) -> int | None:
        """Take a leading `CH1`."""
        if self.arguments and re.fullmatch(r"CH\d", self.arguments[0].upper()):
            return int(self.arguments.pop(0)[2])
        return None


def calls(message: str) -> list[Call]:
    return [Call(header, is_query, list(arguments)) for header, is_query, arguments in _units(message)]


@lru_cache(maxsize=4096)  # a run repeats a few messages many times
def _units(message: str) -> list[tuple[str, bool, list[str]]]:
    """After a semicolon, a header with no colon before it continues the last path."""
    path, units = ":", []
    for unit in filter(str.strip, re.findall(_QUOTED_OR_LIST % ";", message)):
        header, *rest = unit.split(None, 1)
        header = header.upper()
        if not header.startswith("*"):
            header = header if header.startswith(":") else path + header
            path = header[: header.rindex(":") + 1]
        arguments = [argument.strip() for argument in re.findall(_QUOTED_OR_LIST % ",", "".join(rest))]
        units.append((header.removesuffix("?"), header.endswith("?"), arguments))
    return units
