"""Reading what instruments say. Each parser raises `ValueError` for a reply of the wrong shape."""

import math
import re

from saberkit_base.units import parse_quantity

# SCPI writes an overload as 9.9e37 and a missing value as 9.91e37.
INVALID_FROM = 9e37

_FLAGS = {"1": True, "ON": True, "YES": True, "0": False, "OFF": False, "NO": False}


def number(reply: str) -> float:
    """A number, bare or with a unit such as `500.000MHz`."""
    try:
        value = float(reply)
    except ValueError:
        unit = re.search(r"(Hz|dBm|V|A)$", reply.strip(), re.IGNORECASE)
        if unit is None:
            raise
        value = parse_quantity(reply, "Hz" if unit[1].lower() == "hz" else unit[1].upper())
    if not math.isfinite(value):
        raise ValueError(f"{reply!r} is not a finite number")
    return value


def numbers(reply: str, count: int) -> list[float]:
    """Exactly `count` numbers, from one query or from several joined by semicolons."""
    fields = re.split("[,;]", reply)
    if len(fields) != count:
        raise ValueError(f"{reply!r} does not have {count} fields")
    return [number(field) for field in fields]


def flag(reply: str) -> bool:
    """A state written as 1, ON or YES, or their opposites."""
    spelled = reply.strip().lstrip("+").upper()
    if spelled not in _FLAGS:
        raise ValueError(f"{reply!r} is neither on nor off")
    return _FLAGS[spelled]


def word(reply: str) -> str:
    """A name or a list of names, without its quotes and in capitals."""
    name = reply.strip("\"' ").upper()
    if not re.fullmatch(r"[\w:,. -]+", name, re.ASCII):
        raise ValueError(f"{reply!r} is not a name")
    return name


def error_entry(reply: str) -> tuple[int, str]:
    """The code and the whole text of one entry of the error queue. An empty reply means no error."""
    code = re.match(r"[+-]?\d+", reply or "0")
    if code is None:
        raise ValueError(f"{reply!r} does not start with an error code")
    return int(code[0]), reply


def identity_fields(reply: str) -> list[str]:
    """Maker, model, serial number and versions from `*IDN?`."""
    fields = [field.strip() for field in reply.split(",")]
    if len(fields) < 4 or not fields[0][:1].isalpha():
        raise ValueError(f"{reply!r} is not an identity")
    return fields
