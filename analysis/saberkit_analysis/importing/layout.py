"""Finding a table's header among title rows, and the role of each of its columns.

A long table has a column for each role. A wide one spreads one role `across` several columns, which are
headed by its values: frequencies, voltages, dies or operations.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from saberkit_analysis.importing import headings as words
from saberkit_analysis.importing.headings import UNITS, VALUE_ROLES, VERDICT_ROLES, Heading, read_heading
from saberkit_analysis.importing.numbers import plain, split_number
from saberkit_analysis.importing.options import ImportOptions
from saberkit_analysis.importing.sheets import Line

MOST_TITLE_LINES = 200
KEM_OPERATION = re.compile(r"keygen|encaps|decaps", re.IGNORECASE)
# Of "Vdd set" and "Vdd measured", the set value is the grid. The other words are vague.
VAGUE = re.compile(r"meas|^(id|test|sample|unit|board|status|t)( ?#|[ _]no\.?)?$", re.IGNORECASE)

_AXES = {"vdd", "freq", "chip"}
# Columns that are named for an instrument, a temperature, or the quantity and a word, may be one die's.
_NOT_A_DIE = re.compile(
    r"smu|dmm|psu|meter|keithley|^ch(annel)? ?\d|(?<![a-z\d])\d+ ?(°|deg)? ?c\b"
    r"|^(i|idd|iddq|current|leakage)(?![a-z])(?!.*(die|chip|dut|part|sample|board|[ _][a-z]\d*$))",
    re.IGNORECASE,
)


@dataclass
class Layout:
    """`columns` maps a role to its column, and `rivals` to all that could be it, where there are several.
    `side` is a wide table's first column where no heading names it. `labels` are the quantities named in the
    corner cell or the title rows. `units` maps a role to the column that gives its unit, line by line."""

    header: list[Line]
    headings: list[Heading]
    labels: dict[str, Heading]
    columns: dict[str, int] = field(default_factory=dict)
    rivals: dict[str, list[int]] = field(default_factory=dict)
    units: dict[str, int] = field(default_factory=dict)
    across: list[int] = field(default_factory=list)
    across_role: str | None = None
    side: int | None = None

    def score(self, options: ImportOptions) -> float:
        """How much this looks like a header: a title row may name one quantity, but seldom two."""
        told = 100 * sum(self.find(heading) is not None for _, heading in options.told())
        named = sum(self.headings[at].named for role, at in self.columns.items() if role != "corner")
        valued = self.has("current", *VERDICT_ROLES) or (self.has(*VALUE_ROLES) and self.has(*_AXES, "op"))
        spread = [self.headings[index] for index in self.across]
        if not spread and any(split_number(heading.text) for heading in self.headings):
            return 0
        placed = self.side is not None or self.has(*_AXES, "retention") or any(h.named for h in spread)
        if not (placed if spread else valued):
            return told + min(len(self.columns), 2) / 4  # at best a header to ask about
        by_value = min(sum(heading.at is not None for heading in spread), 2)
        return told + (4 * named + len(self.columns) + 2 * valued + by_value if self.headings[1:] else 1)

    def has(self, *roles: str) -> bool:
        return any(role in self.columns for role in roles)

    def heading(self, role: str) -> Heading | None:
        return self.headings[self.columns[role]] if role in self.columns else None

    def find(self, told: str) -> int | None:
        """The column that a `--column` means: by its heading, with or without the unit, or as `#3`."""
        texts, names = [each.text for each in self.headings], [each.name for each in self.headings]
        for keys in (texts, names, [f"#{index + 1}" for index in range(len(texts))]):
            if (wanted := plain(told).lower().split()) in (found := [plain(k).lower().split() for k in keys]):
                return found.index(wanted)
        return None

    def flag(self, role: str, index: int) -> tuple[str, str]:
        text = " ".join(self.headings[index].text.split())
        return "--column", f"{role}={text if text and self.find(text) == index else f'#{index + 1}'}"

    @property
    def free(self) -> list[int]:
        used = {*self.columns.values(), *self.units.values(), *self.across, self.side}
        named = (index for index, each in enumerate(self.headings) if each.text and each.role != "ignore")
        return [index for index in named if index not in used]


def _is_unit(cell: str) -> bool:
    bare = cell.strip("()[] ")
    return words.read_unit(bare) is not None or bare.lower() in ("°c", "c", "degc", "-", "")


def _header_cells(lines: list[Line], index: int) -> tuple[list[Line], list[str]]:
    """The header's text, joined with a row of units below it, or with names above its blank first cells."""
    line, below = lines[index], lines[index + 1 : index + 2]
    cells = [line.cells[0].lstrip("#% ") if len(line.cells[0]) > 1 else line.cells[0], *line.cells[1:]]
    if below and all(map(_is_unit, below[0].cells)):
        pairs = zip_longest(cells, [unit.strip("-") for unit in below[0].cells[: len(cells)]], fillvalue="")
        return [line, *below], [a if a.endswith(f"({b})") else f"{a} {b}".strip() for a, b in pairs]
    first = next((column for column, cell in enumerate(cells) if cell), 0)
    if index and first and split_number(cells[first]):
        above = [lines[index - 1].cell(column) for column in range(first)]
        cells[:first] = [cell if read_heading(cell).named else "" for cell in above]
    return [line], cells


def _read_roles(layout: Layout, below: list[Line], options: ImportOptions) -> None:
    """Correct what each heading says alone, by its neighbours, by a column of units and by the flags."""
    headings, after_number = layout.headings, False
    for index, heading in enumerate(headings):
        after_number |= bool(split_number(heading.text))
        if index < 8 and (corner := words.split_corner(heading.text)):
            headings[index] = replace(corner[0], text=heading.text)
            layout.labels[str(corner[1].role)] = corner[1]
        elif after_number and not (heading.role in _AXES and len(heading.text) > 2):
            headings[index] = replace(heading, role=None, named=False)  # a row's results, or a column of sums
        elif options.table == "fmax" and heading.role == "freq":
            headings[index] = replace(heading, role="fmax", named=False)
        elif heading.text.lower() in ("unit", "units"):  # on some testers a die, and on others a unit
            cells = {line.cell(index) for line in below} - {""}
            left = headings[index - 1]
            lone = len(cells) == 1 and index > 0 and left.unit is None
            if unit := next(filter(None, (words.read_unit(c) for c in sorted(cells) if lone or c[1:])), None):
                role = left.role if left.role in UNITS and left.named else words.ROLE_OF_UNIT[unit[0]]
                headings[index], layout.units[role] = Heading(heading.text), index
                if not (left.role or any(each.role == role for each in headings)):
                    headings[index - 1] = replace(left, role=role, named=True)
    told = {at: role for role, text in options.told() if (at := layout.find(text)) is not None}
    for index, heading in enumerate(headings):
        if index in told or heading.role in {*told.values()}:
            headings[index] = replace(heading, role=told.get(index), named=index in told)
    for role in (*VALUE_ROLES, *VERDICT_ROLES):
        if len(found := [index for index in sorted(told) if told[index] == role]) > 1:
            layout.across = found


def _assign_columns(layout: Layout) -> None:
    headings, free = layout.headings, layout.free
    for role in dict.fromkeys(filter(None, (headings[index].role for index in free))):
        found = [index for index in free if headings[index].role == role and headings[index].at is None]
        named = [index for index in found if headings[index].named]
        exact = [index for index in named if not VAGUE.search(headings[index].text)]
        if len(found := (role != "op" and exact) or named or found) > 1 and (named or role in VALUE_ROLES):
            layout.rivals[role] = found
        if len(found) == 1 or named:
            layout.columns[role] = found[0]


def _find_across(layout: Layout, options: ImportOptions) -> list[int]:
    headings, free = layout.headings, layout.free
    by_value = [index for index in free if headings[index].at is not None]
    role = next((role for role in VALUE_ROLES if any(headings[index].role == role for index in free)), None)
    valued = [index for index in free if role and headings[index].role == role]
    ops = [index for index in free if KEM_OPERATION.fullmatch(headings[index].text)]
    judged = layout.has(*VERDICT_ROLES) and (layout.has("freq") or not set(valued) & set(by_value))
    if len(by_value) < 2 and (judged or layout.has("current")):
        return []
    if len(valued) > 1 and not by_value and all(KEM_OPERATION.search(headings[i].text) for i in valued):
        return valued
    if layout.has("vdd") and layout.has("freq"):
        if options.cells and not ops and len(free) == 1 and not (headings[free[0]].role or by_value):
            layout.columns["result"] = free[0]  # the flag says there are results, and they are nowhere else
        return ops
    if by_value:
        before = headings[by_value[0] - 1].role
        if by_value[0] and not layout.has(*_AXES) and not (before == "corner" and valued):
            layout.side = by_value[0] - 1
        return [index for index in by_value if index in valued] or by_value
    if layout.has("chip") or not layout.has("vdd", "retention"):
        return []
    told = options.current_unit or options.table or layout.labels.keys() & VALUE_ROLES
    if role != "current" and layout.has("fmax", "power") and not options.current_unit:
        return []
    dies = valued if role in ("current", "fmax") else free if told or layout.has("retention") else []
    return [] if any(_NOT_A_DIE.search(headings[index].name) for index in dies) else dies


def _candidates(lines: list[Line], options: ImportOptions) -> Iterator[Layout]:
    labels: dict[str, Heading] = {}
    words_above = 0
    for index in range(min(len(lines), MOST_TITLE_LINES)):
        header, cells = _header_cells(lines, index)
        layout = Layout(header, [read_heading(cell) for cell in cells], dict(labels))
        _read_roles(layout, lines[index + 1 :], options)
        _assign_columns(layout)
        layout.across = layout.across or _find_across(layout, options)
        if not layout.across:
            layout.columns = {role: found[0] for role, found in layout.rivals.items()} | layout.columns
        # Numbers under a full row of words are data, whose header was not understood.
        if layout.side is None or words_above < sum(map(bool, cells)):
            yield layout
        if not any(split_number(cell) for cell in cells):
            words_above = max(words_above, sum(map(bool, cells)))
            named = (each for each in layout.headings if each.named and each.at is None)
            labels |= {each.role: each for each in named if each.role in UNITS}


def upright(lines: list[Line]) -> list[Line]:
    """Turn a table that has its headings down the side, and a column for each die or voltage. Others stay."""
    roles = [heading.role for line in lines if (heading := read_heading(line.cells[0])).named]
    # A die may be called A or I.
    valued = any(role in VALUE_ROLES and line.cells[0][1:] for role, line in zip(roles, lines, strict=False))
    if not (valued and roles[0] in ("chip", "vdd", "op") and len(set(roles)) == len(lines)):
        return lines
    columns = zip_longest(*(line.cells for line in lines), fillvalue="")
    return [Line(number, list(cells)) for number, cells in enumerate(columns, 1)]


def find_layout(lines: list[Line], options: ImportOptions) -> Layout | None:
    """The first of the lines that look most like a header."""
    best = max(_candidates(lines, options), key=lambda layout: layout.score(options), default=None)
    return best if best and best.score(options) else None
