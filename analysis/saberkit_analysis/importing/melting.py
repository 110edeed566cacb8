"""A table's body as one reading for each result, whether the table is long or wide."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from saberkit_analysis.importing.headings import Heading
from saberkit_analysis.importing.layout import VERDICT_ROLES, Layout
from saberkit_analysis.importing.numbers import plain, split_number
from saberkit_analysis.importing.sheets import Line
from saberkit_base.errors import InputError

MAX_READINGS = 1_000_000

_NOT_TESTED = {
    "",
    "-",
    "--",
    "---",
    "\N{EM DASH}",
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "nan",
    "null",
    "none",
    "nt",
    "untested",
    "not tested",
    "skipped",
}
_DIE_ROLES = ("lot", "wafer", "chip")
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|count|min(imum)?|max(imum)?|range|sigma|σ|sd"  # noqa: RUF001
    r"|(mean|average|avg|median)( [a-z ]+)?|mittelwert|moyenne"
    r"|st(an)?d(ard)?[ .]*(dev(iation)?)?|stdev|fmax|vmin)[.:]?( *\(.*\))?",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Reading:
    """The text of each role. `value` is the result or current, which stands under `heading`."""

    line: int
    cells: dict[str, str]
    value: str
    heading: Heading


@dataclass
class Body:
    """`left_out` holds the lines that are remarks or sums, and `blanks` counts results that are missing."""

    readings: list[Reading] = field(default_factory=list)
    left_out: list[Line] = field(default_factory=list)
    blanks: int = 0
    filled_down: int = 0


def is_blank(cell: str) -> bool:
    return plain(cell).lower() in _NOT_TESTED


def _is_remark(line: Line, layout: Layout, values: list[int]) -> bool:
    texts = [cell for cell in line.cells if cell]
    chip = line.cell(layout.columns["chip"]) if "chip" in layout.columns else ""
    if _SUMMARY.fullmatch(texts[0]) or _SUMMARY.fullmatch(chip):
        return True
    if split_number(texts[0]):
        return False
    # A chip may be called #3, but then a result follows its name.
    commented = texts[0].startswith(("#", "//")) and not any(split_number(cell) for cell in texts[1:])
    alone = len(texts) == 1 and not (any(map(line.cell, values)) and len(layout.columns) > 1)
    return commented or alone or set("".join(texts)) <= set("-=_:+")


def _data_lines(
    lines: Iterable[Line], layout: Layout, values: list[int], body: Body
) -> Iterator[tuple[int, Line]]:
    """Each line of data, with the number of subtitles and further headers before it."""
    block, headers = 0, [line.cells for line in layout.header]
    for line in lines:
        if line.fault:
            raise InputError(f"line {line.number} cannot be read: {line.fault}")
        if line.cells in headers:
            block += 1
        elif _is_remark(line, layout, values):
            body.left_out.append(line)
            block += 1
        elif len(line.cells) > len(layout.headings):
            raise InputError(
                f"line {line.number} has {len(line.cells)} cells, but the header has {len(layout.headings)}; "
                "give each column a heading, and do not use commas both as decimal marks and between cells"
            )
        else:
            yield block, line


def _value_columns(layout: Layout, table: str) -> list[int]:
    if layout.across:
        return [
            index
            for index in layout.across
            if not _SUMMARY.fullmatch(layout.headings[index].rest or layout.headings[index].text)
        ]
    roles = VERDICT_ROLES if table == "shmoo" else ("current",)
    return [next(layout.columns[role] for role in roles if role in layout.columns)]


def _across_cell(layout: Layout, heading: Heading) -> dict[str, str]:
    if layout.across_role is None:
        return {}
    name = (
        re.sub(r"[\s_/]*[(\[]?\w+[)\]]?$", "", heading.text) if heading.exponent is not None else heading.text
    )
    return {layout.across_role: name if layout.across_role in ("chip", "op") else heading.at or ""}


def _tell_dies_apart(readings: list[Reading]) -> None:
    """Dies are numbered afresh on each wafer. Where that makes two alike, all get their full names."""
    dies = {tuple(each.cells.get(role, "") for role in _DIE_ROLES) for each in readings}
    if len(dies) > len({chip for *_, chip in dies}):
        names = ["/".join(filter(None, map(each.cells.get, _DIE_ROLES))) for each in readings]
        for reading, name in zip(readings, names, strict=True):
            reading.cells["chip"] = name


def melt(lines: Iterable[Line], layout: Layout, table: str) -> Body:
    body, values = Body(), _value_columns(layout, table)
    across = {index: _across_cell(layout, layout.headings[index]) for index in values}
    above: dict[str, str] = {}
    blocks: dict[tuple[str, ...], int] = {}
    continued: list[tuple[int, bool]] = []  # lines with merged cells, and whether each repeats a point
    for block, line in _data_lines(lines, layout, values, body):
        cells = {role: line.cell(index) for role, index in layout.columns.items()}
        filled = {role: above[role] for role in layout.merged if cells.get(role) == "" and above.get(role)}
        cells |= filled
        body.filled_down += len(filled)
        place = tuple(cells.get(role, "") for role in (*_DIE_ROLES, "op", "vdd", "freq", "temperature"))
        if filled:
            continued.append((line.number, place in blocks))
        if blocks.setdefault(place, block) != block:
            raise InputError(
                f"line {line.number} repeats a point under a second header or title; import the tables apart"
            )
        above = cells
        for index in values:
            if is_blank(line.cell(index)):
                body.blanks += 1
            else:
                body.readings.append(
                    Reading(line.number, cells | across[index], line.cell(index), layout.headings[index])
                )
        if len(body.readings) > MAX_READINGS:
            raise InputError(f"the table has more than the limit of {MAX_READINGS:,} results")
    if len(continued) == 1 and continued[0][1]:
        raise InputError(f"line {continued[0][0]} has a blank, and may be a sum; fill it in or remove it")
    _tell_dies_apart(body.readings)
    return body
