"""Finding a table's header among title rows, and what each of its columns holds.

A long table has a column for each quantity. A wide one spreads one quantity over `across`: columns
headed by its values, such as frequencies, voltages, chips or operations.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile, zip_longest

from saberkit_analysis.edges import KEM_OPERATIONS
from saberkit_analysis.importing.headings import Heading, read_heading, read_unit, split_corner
from saberkit_analysis.importing.numbers import split_number
from saberkit_analysis.importing.options import UNITS, ImportOptions
from saberkit_analysis.importing.sheets import Line
from saberkit_base.errors import InputError

MOST_TITLE_LINES = 200
VERDICT_ROLES = ("outcome", "passed", "failed", "errors")

_AXES = {"vdd", "freq", "chip"}
# Of "Vdd set" and "Vdd measured", the set value is the grid. The other words are vague.
VAGUE = re.compile(r"meas|^(id|test|sample|unit|board|status|t)( ?#|[ _]no\.?)?$", re.IGNORECASE)
_CELSIUS = re.compile(r"(?<![a-z\d])\d+ ?(°|deg)? ?c\b", re.IGNORECASE)


@dataclass
class Layout:
    """`columns` maps a role to its column. `side` is a wide table's first column where no heading names it.
    `labels` are units and names that stand in the corner cell or in the title rows. A blank cell in one of
    the `merged` roles continues the cell above."""

    header: list[Line]
    headings: list[Heading]
    columns: dict[str, int] = field(default_factory=dict)
    across: list[int] = field(default_factory=list)
    across_role: str | None = None
    side: int | None = None
    labels: dict[str, Heading] = field(default_factory=dict)
    clash: str = ""
    merged: tuple[str, ...] = ("chip", "op", "lot", "wafer")

    @property
    def score(self) -> int:
        """How much this looks like a header: a title row may name one quantity, but seldom two."""
        valued = {"current", *VERDICT_ROLES} & set(self.columns)
        if self.across and self.side is None and not self.columns.keys() & _AXES:
            return 0
        if not self.across and (not valued or any(split_number(heading.text) for heading in self.headings)):
            return 0
        if len(self.headings) == 1:
            return 1
        named = sum(self.headings[index].named for index in self.columns.values())
        by_value = sum(self.headings[index].at is not None for index in self.across)
        return 4 * named + len(self.columns) + 2 * bool(valued) + min(by_value, 2)

    def heading(self, role: str) -> Heading | None:
        return self.headings[self.columns[role]] if role in self.columns else None

    @property
    def ignored(self) -> list[str]:
        used = {*self.columns.values(), *self.across, self.side}
        return [
            heading.text for index, heading in enumerate(self.headings) if heading.text and index not in used
        ]


def _is_unit(cell: str) -> bool:
    bare = cell.strip("()[] ")
    return read_unit(bare) is not None or bare.lower() in ("°c", "c", "degc", "-", "")


def _header_cells(lines: list[Line], index: int) -> tuple[list[Line], list[str]]:
    """The header's text, joined with a row of units below it, or with names above its blank first cells."""
    line, below = lines[index], lines[index + 1 : index + 2]
    cells = [line.cells[0].lstrip("#% ") if len(line.cells[0]) > 1 else line.cells[0], *line.cells[1:]]
    if below and all(map(_is_unit, below[0].cells)):
        return [line, *below], [
            f"{cell} {below[0].cell(column).strip('-')}".strip() for column, cell in enumerate(cells)
        ]
    first = next((column for column, cell in enumerate(cells) if cell), 0)
    if index and first and split_number(cells[first]):
        above = [lines[index - 1].cell(column) for column in range(first)]
        cells[:first] = [cell if read_heading(cell).named else "" for cell in above]
    return [line], cells


def _assign_columns(layout: Layout) -> None:
    # Most words after a number name nothing: they are a row's results, or a wide table's sums.
    headings = list(takewhile(lambda heading: not split_number(heading.text), layout.headings))
    for heading in layout.headings[len(headings) :]:
        headings.append(heading if heading.role in _AXES and len(heading.text) > 2 else Heading(heading.text))
    for role in dict.fromkeys(heading.role for heading in headings if heading.role):
        found = [
            index for index, heading in enumerate(headings) if heading.role == role and heading.at is None
        ]
        if named := [index for index in found if headings[index].named]:
            found = [index for index in named if not VAGUE.search(headings[index].text)] or named
            if len(found) > 1:
                one, other = (headings[index].text for index in found[:2])
                layout.clash = f"the columns {one!r} and {other!r} hold the same quantity; remove one"
        if len(found) == 1 or named:
            layout.columns[role] = found[0]


def _assign_across(layout: Layout, options: ImportOptions) -> None:
    headings, columns = layout.headings, layout.columns
    free = [index for index, heading in enumerate(headings) if heading.text and index not in columns.values()]
    by_value = [index for index in free if headings[index].at is not None]
    ops = [index for index in free if headings[index].text.lower() in KEM_OPERATIONS]
    if {"current", *VERDICT_ROLES} & set(columns) and len(by_value) < 2:
        return
    if {"vdd", "freq"} <= set(columns):
        if options.cells and not ops and len(free) == 1 and not (headings[free[0]].role or by_value):
            columns["outcome"] = free[0]  # the flag says that there are results, and they can be nowhere else
        else:
            layout.across, layout.across_role = ops, "op"
    elif by_value:
        layout.across = [index for index in by_value if headings[index].role == "current"] or by_value
        if not _AXES & set(columns) and by_value[0] > 0:
            layout.side = by_value[0] - 1
    elif "vdd" in columns and "chip" not in columns:
        currents = [index for index in free if headings[index].role == "current"]
        if currents or options.current_unit or "current" in layout.labels:
            layout.across, layout.across_role = currents or free, "chip"


def _candidates(lines: list[Line], options: ImportOptions) -> Iterator[Layout]:
    labels: dict[str, Heading] = {}
    words_above = 0
    for index in range(min(len(lines), MOST_TITLE_LINES)):
        header, cells = _header_cells(lines, index)
        layout = Layout(header, [read_heading(cell) for cell in cells], labels=dict(labels))
        for column, cell in enumerate(cells[:8]):
            if (corner := split_corner(cell)) and corner[1].role:
                layout.headings[column] = replace(corner[0], text=cell)
                layout.labels[corner[1].role] = corner[1]
        _assign_columns(layout)
        _assign_across(layout, options)
        # Numbers under a full row of words are data, whose header was not understood.
        if layout.side is None or words_above < sum(map(bool, cells)):
            yield layout
        if not any(split_number(cell) for cell in cells):
            words_above = max(words_above, sum(map(bool, cells)))
            labels |= {
                each.role: each
                for each in layout.headings
                if each.role in UNITS and each.named and each.at is None
            }


def check_layout(layout: Layout, lines: list[Line]) -> None:
    """Refuse columns that clash, and a column of a wide table that would be lost for its heading."""
    if layout.clash:
        raise InputError(layout.clash)
    spread = [layout.headings[index].text for index in layout.across]
    if len(spread) > 1 and all(map(_CELSIUS.search, spread)):
        raise InputError(f"the columns {spread[0]!r} and {spread[1]!r} name temperatures; import them apart")
    by_value = {index: layout.headings[index] for index in layout.across if layout.headings[index].at}
    if not by_value:
        return
    texts: dict[str | None, str] = {}
    for heading in by_value.values():
        if (other := texts.setdefault(heading.at, heading.text)) != heading.text:
            raise InputError(
                f"the columns {other!r} and {heading.text!r} are at one point; import them apart"
            )
    used = set(layout.columns.values())
    for index in range(min(used), max(by_value)):
        text = layout.headings[index].text
        named = (
            index < min(by_value)
            and text[:1].isalpha()
            and not re.search(r"\d|^(nan|n/a|inf)$", text, re.IGNORECASE)
        )
        if not (named or index in used or layout.headings[index].at) and any(
            line.cell(index) for line in lines
        ):
            raise InputError(
                f"column {index + 1} has data, but its heading {text!r} is not a voltage or a frequency"
            )


def upright(lines: list[Line]) -> list[Line]:
    """Turn a leakage table that has its headings down the side, and a column for each die. Others stay."""
    roles = [heading.role for line in lines if (heading := read_heading(line.cells[0])).named]
    if not (roles[:1] == ["chip"] and "current" in roles and len(set(roles)) == len(lines)):
        return lines
    if len(lines[roles.index("current")].cells[0]) < 2:
        return lines  # a die called A or I, not a heading
    columns = zip_longest(*(line.cells for line in lines), fillvalue="")
    return [Line(number, list(cells)) for number, cells in enumerate(columns, 1)]


def find_layout(lines: list[Line], options: ImportOptions) -> Layout | None:
    """The first of the lines that look most like a header."""
    best = max(_candidates(lines, options), key=lambda layout: layout.score, default=None)
    return best if best and best.score else None
