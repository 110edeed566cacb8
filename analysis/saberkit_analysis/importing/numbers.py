"""Numbers as people and spreadsheets spell them: `1,2`, `1 034`, `1.2E+03`, `900 mV`."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from saberkit_base.errors import InputError
from saberkit_base.units import may_mark_thousands

_NUMBER = re.compile(
    r"([+-]?[.,]?\d[\d.,' ]{0,40}?)(?:e([+-]?\d{1,3}))? ?([^\W\d_]{1,10}(?: DC)?|° ?[cf]?|)", re.IGNORECASE
)
_SPELLINGS = {
    mark: re.compile(rf"[+-]?(?:\d*|[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+)(?:[{mark}]\d*)?")
    for mark, group in (".,", ",.")
}
_LOOKALIKES = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{RIGHT SINGLE QUOTATION MARK}", "--'")
_BLANK = re.compile(r"-{0,3}|\N{EM DASH}|#?n/a|n\.a\.|na|[+-]?nan|null|none|nt|(un|not )tested|skipped")


def plain(cell: str) -> str:
    """A cell without typographic spaces and signs, or the wrappers that keep it text in a spreadsheet."""
    text = unicodedata.normalize("NFKC", cell).translate(_LOOKALIKES).strip()
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text.removeprefix("'")


def is_blank(cell: str) -> bool:
    return bool(_BLANK.fullmatch(plain(cell).lower()))


@dataclass(frozen=True)
class Number:
    """`marks` are the decimal marks under which `digits` make sense, and `suffix` is what follows them."""

    digits: str
    marks: str
    exponent: int
    suffix: str

    def value(self, mark: str) -> Decimal:
        return Decimal(re.sub(rf"[^\d+{mark}-]", "", self.digits).replace(",", ".")).scaleb(self.exponent)


def _doubtful_mark(digits: str, marks: str) -> str | None:
    """The mark in a number with two readings. Where decimals take a comma, a point may mark thousands."""
    if len(marks) == 2 and may_mark_thousands(digits.replace(".", ",")):
        return "," if "," in digits else "."
    return None


@lru_cache(maxsize=1 << 16)
def split_number(cell: str) -> Number | None:
    if not (match := _NUMBER.fullmatch(plain(cell))):
        return None
    digits = match[1].strip()
    marks = "".join(mark for mark, spelling in _SPELLINGS.items() if spelling.fullmatch(digits))
    if match[2] and (doubtful := _doubtful_mark(digits, marks)):
        marks = doubtful  # scientific notation has no thousands
    return Number(digits, marks, int(match[2] or 0), match[3]) if marks else None


def decimal_mark(cells: Iterable[str], delimiter: str) -> str | None:
    """The mark that a table's other numbers show, for those like `1,200` that could be read two ways.

    Where they show none, it is empty if nothing speaks against a point, and None if something does.
    """
    shown = {number.marks for cell in cells if (number := split_number(cell)) and len(number.marks) == 1}
    return shown.pop() if len(shown) == 1 else None if shown or delimiter == ";" else ""


def read_number(number: Number, mark: str | None) -> Decimal:
    """`mark` is from `decimal_mark`."""
    if not (doubtful := _doubtful_mark(number.digits, number.marks)):
        return number.value(number.marks[0])
    if mark is None or (not mark and doubtful == ","):
        small, large = number.value(doubtful), number.value(",."[doubtful == ","])
        raise InputError(
            f"{number.digits!r} may mean {small.normalize():f} or {large}; give --decimal point or comma"
        )
    return number.value(mark or ".")
