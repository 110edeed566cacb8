"""The kinds of value that plans hold: sweeps, lists of names, and chips."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BeforeValidator

from saberkit.errors import InputError
from saberkit_base.units import MAX_SWEEP_POINTS, format_quantity, parse_quantity, parse_sweep

MAX_CHIPS = 1000
MAX_CHIP_NAME = 64


def as_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | dict) else [value]


def _split_names(given: object) -> list[Any]:
    parts = (item.split(",") if isinstance(item, str) else [item] for item in as_list(given))
    return [name for names in parts for name in names]


def sweep(unit: str) -> BeforeValidator:
    """Numbers, or text as on the command line. The values come out in rising order, once each."""

    def parse(given: object) -> list[float]:
        values: list[float] = []
        for item in as_list(given):
            if isinstance(item, str):
                values += parse_sweep(item, unit)
            elif isinstance(item, bool) or not hasattr(item, "__float__") or not abs(item) < 1e15:
                raise InputError(f"{item!r:.60} is not a value in {unit}")
            else:
                values.append(float(f"{float(item):.12g}"))  # 0.6 + 0.05 is to be 0.65
            if len(values) > MAX_SWEEP_POINTS:
                raise InputError(f"more than the limit of {MAX_SWEEP_POINTS:,} points")
        if not values:
            raise InputError("the list is empty")
        return sorted(set(values))

    return BeforeValidator(parse)


def chip_names(given: object) -> list[str]:
    """A count stands for the chips 1 to N. Otherwise a list of names, or one text with commas."""
    if isinstance(given, str):
        if re.fullmatch(r"[0-9]+ ?(-|:|\.\.) ?[0-9]+", given.strip()):
            raise InputError(f"{given!r} looks like a range; give the number of chips, or list their names")
        given = int(given) if re.fullmatch(r"\s*-?(0|[1-9][0-9]{0,17})\s*", given) else given.split(",")
    if isinstance(given, int) and not isinstance(given, bool):
        if not 1 <= given <= MAX_CHIPS:
            raise InputError(f"the number of chips must be 1 to {MAX_CHIPS}, not {given}")
        return [str(number) for number in range(1, given + 1)]
    if not isinstance(given, list | tuple) or not 1 <= len(given) <= MAX_CHIPS:
        raise InputError(f"expected a number of chips, or a list of 1 to {MAX_CHIPS} names")
    if odd := [name for name in given if isinstance(name, bool | float | list | dict)]:
        raise InputError(f"a chip's name is text or a whole number, not {odd[0]!r:.60}")
    names = [str(name).strip() for name in given]
    for index, name in enumerate(names):
        if not 1 <= len(name) <= MAX_CHIP_NAME or not name.isprintable():
            raise InputError(
                f"a chip's name must be 1 to {MAX_CHIP_NAME} printable characters: {name[:80]!r}"
            )
        if name in names[:index]:
            raise InputError(f"chip {name!r} is named twice")
    return names


Chips = Annotated[tuple[str, ...], BeforeValidator(chip_names)]
Names = Annotated[tuple[str, ...], BeforeValidator(_split_names)]
VoltSweep = Annotated[tuple[float, ...], sweep("V")]
HertzSweep = Annotated[tuple[float, ...], sweep("Hz")]


def _read_share(value: object) -> object:
    if not isinstance(value, str):
        return value
    number = parse_quantity(value.strip().removesuffix("%"), "")
    return number / 100 if value.strip().endswith("%") else number


Share = Annotated[float, BeforeValidator(_read_share)]  # 0.05, or "5 %"


def span(values: tuple[float, ...], unit: str) -> str:
    """A sweep in a few words."""
    low, high = (format_quantity(value, unit) for value in (values[0], values[-1]))
    return low if len(values) == 1 else f"{low} to {high} ({len(values)} values)"
