"""A table's body as one reading for each value, whether the table is long or wide."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from saberkit_analysis.importing.headings import Heading
from saberkit_analysis.importing.kinds import NAME_ROLES, POINT_ROLES
from saberkit_analysis.importing.layout import KEM_OPERATION, Layout
from saberkit_analysis.importing.numbers import is_blank, split_number
from saberkit_analysis.importing.options import ImportOptions
from saberkit_analysis.importing.sheets import Line
from saberkit_base.errors import InputError

MAX_READINGS = 1_000_000

_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|count|min(imum)?|max(imum)?|range|sd|variance|cpk?|fmax|vmin|target|units"
    r"|(mean|average|avg|median)( [a-z ]+)?|mittelwert|moyenne|st(an)?d(ard)?[ .]*(dev(iation)?)?|stdev"
    r"|.{0,12}(sigma|\N{GREEK SMALL LETTER SIGMA}|percentile)|[lu][sc]?l|guard ?band"
    r"|([a-z]+[ _.]*){0,2}lim(its?)?([ _][a-z]+)?"
    r"|([a-z]+[ _])?spec(ification)?([ _][a-z]+)?)[.:]?( *\(.*\))?",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Reading:
    """The text of each role. `value` is the result or the figure, which stands under `heading`."""

    line: int
    cells: dict[str, str]
    value: str
    heading: Heading


@dataclass
class Body:
    """`left_out` holds the lines that are remarks or sums, and `blanks` counts values that are missing."""

    readings: list[Reading]
    left_out: list[Line]
    blanks: int = 0
    filled_down: int = 0


def _is_remark(line: Line, layout: Layout, values: list[int]) -> bool:
    texts = [cell for cell in line.cells if cell]
    if split_number(texts[0]):
        return False
    # A chip may be called #3, but then a result follows its name.
    commented = texts[0].startswith(("#", "//")) and not any(split_number(cell) for cell in texts[1:])
    alone = len(texts) == 1 and not (any(map(line.cell, values)) and len(layout.columns) > 1)
    return commented or alone or set("".join(texts)) <= set("-=_:+")


def _data_lines(
    lines: list[Line], layout: Layout, values: list[int], body: Body, options: ImportOptions
) -> Iterator[tuple[int, Line]]:
    """Each line of data, with the number of subtitles and further headers before it."""
    block, headers = 0, [line.cells for line in layout.header]
    for line in lines:
        if line.fault:
            raise InputError(f"line {line.number} cannot be read: {line.fault}")
        chip = line.cell(layout.columns["chip"]) if "chip" in layout.columns else ""
        names = (chip, next(filter(None, line.cells), ""))
        summary = not options.as_written and any(_SUMMARY.fullmatch(name[:40]) for name in names)
        if line.cells in headers:
            block += 1
        elif not line.text or summary or (chip and chip in options.skip) or _is_remark(line, layout, values):
            body.left_out.append(line)
            block += chip not in options.skip
        elif len(line.cells) > len(layout.headings):
            raise InputError(
                f"line {line.number} has {len(line.cells)} cells, but the header has {len(layout.headings)}; "
                "give each column a heading, and do not use commas both as decimal marks and between cells"
            )
        else:
            yield block, line


def _is_merged(role: str, layout: Layout, lines: list[Line]) -> bool:
    """Merged cells are saved as a value and then blanks: many blanks, and no value twice running."""
    cells = [line.cell(layout.columns[role]) for line in lines]
    sparse = 3 * cells.count("") >= len(cells) and not any(a and a == b for a, b in pairwise(cells))
    return role in NAME_ROLES or (sparse and not layout.across)


def _across_cell(role: str | None, heading: Heading) -> dict[str, str]:
    op = KEM_OPERATION.search(heading.name) if role == "op" else None
    return {role: op[0] if op else heading.at or heading.name} if role else {}


def melt(lines: list[Line], layout: Layout, values: list[int], options: ImportOptions) -> Body:
    body, headings = Body([], []), layout.headings
    sums = [i for i in layout.across if not headings[i].named and _SUMMARY.fullmatch(headings[i].name[:40])]
    across = {i: _across_cell(layout.across_role, headings[i]) for i in values if i not in sums}
    layout.across = [index for index in layout.across if index not in sums]
    merged = [role for role in POINT_ROLES if role in layout.columns and _is_merged(role, layout, lines)]
    above: dict[str, str] = {}
    blocks: dict[tuple[str, ...], int] = {}
    continued: list[tuple[int, bool]] = []  # lines with merged cells, and whether each repeats a point
    for block, line in _data_lines(lines, layout, values, body, options):
        cells = {role: line.cell(index) for role, index in layout.columns.items()}
        filled = {role: above[role] for role in merged if not cells[role] and above.get(role)}
        above = cells = cells | filled | {f"{role} unit": line.cell(i) for role, i in layout.units.items()}
        body.filled_down += len(filled)
        point = tuple(cells.get(role, "") for role in POINT_ROLES)
        if filled:
            continued.append((line.number, point in blocks))
        if blocks.setdefault(point, block) != block:
            doubt = "repeats a point under a second header or title"
            raise InputError(f"line {line.number} {doubt}; import the tables apart")
        for index, own in across.items():
            if is_blank(value := line.cell(index)) or value in options.skip:
                body.blanks += 1
            else:
                body.readings.append(Reading(line.number, cells | own, value, headings[index]))
        if len(body.readings) > MAX_READINGS:
            raise InputError(f"the table has more than the limit of {MAX_READINGS:,} results")
    if len(continued) == 1 and continued[0][1]:
        raise InputError(f"line {continued[0][0]} has a blank, and may be a sum; fill it in or remove it")
    return body
