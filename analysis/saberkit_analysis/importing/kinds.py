"""Deciding what kind of table it is, and settling or asking what its header alone left open."""

import re
from decimal import Decimal

from saberkit_analysis.importing.headings import ROLE_NAMES, VALUE_ROLES, VERDICT_ROLES, role_by_unit
from saberkit_analysis.importing.layout import KEM_OPERATION, VAGUE, Layout
from saberkit_analysis.importing.numbers import is_blank, split_number
from saberkit_analysis.importing.options import ImportOptions, ask
from saberkit_analysis.importing.sheets import Line
from saberkit_base.errors import InputError

LOWEST_SUPPLY_V, HIGHEST_SUPPLY_V = 0.1, 20.0
DIE_ROLES = ("lot", "wafer", "corner", "chip")
NAME_ROLES = (*DIE_ROLES, "op")
POINT_ROLES = (*NAME_ROLES, "vdd", "freq", "temperature")
NAME_THEM = f"Name its columns with --column ROLE=HEADING. The roles are {ROLE_NAMES}"

_OTHER_AXIS = {"vdd": "freq", "freq": "vdd"}
# What each kind of table reads. The first of these that it has holds its values.
_READS = {
    "shmoo": (*VERDICT_ROLES, "freq", "op"),
    "leakage": ("current", "result", "limited"),
    "fmax": ("fmax", "op"),
    "power": ("power", "current", "freq", "op", "energy", "latency", "cycles", "result", "limited"),
    "retention": (*VERDICT_ROLES, "retention"),
}


def _long_kind(layout: Layout, options: ImportOptions) -> str:
    if layout.has(*VERDICT_ROLES) and (layout.has("freq") or options.freq_hz):
        return "shmoo"
    found = {table: each for role, table in VALUE_ROLES.items() if (each := layout.heading(role))}
    if layout.has("freq"):
        found.pop("leakage", None)  # a clocked chip's current
    sure = [table for table, heading in found.items() if table != "power" or heading.named]
    if "leakage" in sure:  # its power is only its current again, and its supply is no retention voltage
        passed_over = {"power", "retention"} if layout.has("vdd") or options.vdd_v else {"power"}
        sure = [each for each in sure if each == "leakage" or (found[each].unit and each not in passed_over)]
    if len(sure) == 1:
        return sure[0]
    if found:
        raise ask("it is not clear which of its figures to import", (("--table", table) for table in found))
    missing, table = ("result", "fmax") if layout.has("freq") else ("freq", "retention")
    if layout.has("freq", *VERDICT_ROLES):
        answers = [("--table", table), *[("--table", "power")] * layout.has("current")]
        answers += [layout.flag(missing, index) for index in layout.free[:6]]
        raise ask(f"it has no column of {'results' if missing == 'result' else 'frequencies'}", answers)
    raise InputError(f"no heading on line {layout.header[0].number} names a result or a figure. {NAME_THEM}")


def _wide_kind(layout: Layout, lines: list[Line], options: ImportOptions) -> str | None:
    """The kind that a flag, a heading, a label or the cells' units show. A shmoo shows none."""
    cells = [line.cell(index) for line in lines for index in layout.across[:3]]
    inside = "fmax" if (role := role_by_unit(cells)) == "freq" else role
    shown = [options.current_unit and "current", options.power_unit and "power", inside]
    shown += [layout.headings[index].role for index in (layout.across[0], layout.side) if index is not None]
    shown += ["current"] * (layout.has("current") or "current" in layout.labels)
    shown += ["retention"] * (layout.has("retention") and not layout.has("vdd"))
    if not options.cells and any(map(split_number, cells)):
        shown += [role for role, label in layout.labels.items() if label.unit]
    return next((VALUE_ROLES[role] for role in shown if role in VALUE_ROLES), None)


def _could_be_supplies(cells: list[str], scale: Decimal) -> bool:
    numbers = [[float(n.value(mark) * scale) for mark in n.marks] for n in map(split_number, cells) if n]
    return all(any(LOWEST_SUPPLY_V <= volts <= HIGHEST_SUPPLY_V for volts in each) for each in numbers)


def _side_role(layout: Layout, side: list[str], top: list[str], options: ImportOptions) -> str:
    """What runs down a shmoo's unlabelled side: told by units, or by which axis can be volts at all."""
    if role := _OTHER_AXIS.get(role_by_unit(top) or ""):
        return role
    if (scale := options.scale("V")) and _could_be_supplies(side, scale) != _could_be_supplies(top, scale):
        return "vdd" if _could_be_supplies(side, scale) else "freq"
    if len(named := set(_OTHER_AXIS) & set(layout.labels)) == 1:
        return _OTHER_AXIS[named.pop()]  # a label above the header names the columns
    raise ask("nothing says what its rows are", [("--rows", "vdd"), ("--rows", "freq")])


def _lay_out_wide(layout: Layout, lines: list[Line], options: ImportOptions) -> str:
    """Find what runs down and what runs across, and give the table's kind."""
    table, columns = options.table or _wide_kind(layout, lines, options), layout.columns
    spread = [layout.headings[index] for index in layout.across]
    top = [heading.at or "" for heading in spread]
    if table == "retention" and "retention" in columns:
        columns["vdd"] = columns.pop("retention")
    if not all(top):
        ops = layout.has("chip", "freq") or all(KEM_OPERATION.search(heading.text) for heading in spread)
        layout.across_role = "op" if ops else "chip"
        return table or "shmoo"
    if role_by_unit(top) == "vdd" and (other_rail := layout.heading("vdd")) and not other_rail.named:
        del columns["vdd"]
    if options.rows and (corner := _OTHER_AXIS[options.rows]) in columns:
        layout.side = columns.pop(corner)  # the corner cell names the columns, not the rows below it
        layout.labels[corner] = layout.headings[layout.side]
    if layout.side is not None and not any(columns.get(role) == layout.side for role in ("op", "vdd")):
        side = [line.cell(layout.side) for line in lines]
        role = options.rows or role_by_unit(side)
        columns[role or ("chip" if table else _side_role(layout, side, top, options))] = layout.side
    along_hz = role_by_unit(top) == "freq"
    if not options.table and table in (None, "leakage"):
        table = "shmoo" if "freq" in columns or along_hz or ("vdd" in columns and not table) else "leakage"
    other = "freq" if table in ("shmoo", "power") else "chip"
    layout.across_role = other if "vdd" in columns or along_hz else "vdd"
    _check_spread(layout, lines, str(table))
    return str(table)


def _check_spread(layout: Layout, lines: list[Line], table: str) -> None:
    """Refuse two columns at one point, and a column that would be lost for its heading."""
    headings, firsts = layout.headings, dict[str | None, int]()
    for index in layout.across:
        if headings[first := firsts.setdefault(headings[index].at, index)].text != headings[index].text:
            answers = (layout.flag(_READS[table][0], each) for each in (first, index))
            raise ask("two of its columns are at one point; import them apart", answers)
    used = {*layout.columns.values(), layout.across[0]}
    for index in range(min(used), layout.across[-1]):
        text = headings[index].text
        named = index < layout.across[0] and re.fullmatch(r"(?i)(?!(nan|n/a|inf)$)[^\W\d]\D*", text)
        known = named or index in used or headings[index].at or headings[index].role == "ignore"
        if not known and any(line.cell(index) for line in lines):
            doubt = f"column {index + 1} has data, but its heading {text!r} is not a voltage or a frequency"
            raise ask(f"{doubt}. Correct it, or leave it out", [layout.flag("ignore", index)])


def _settle_rivals(layout: Layout, data: list[Line]) -> None:
    """An empty column is no rival, nor is an operation's number beside its name."""
    for role, found in layout.rivals.items():
        cells = {index: [line.cell(index) for line in data] for index in found}
        left = [index for index in found if not all(map(is_blank, cells[index]))] or found[:1]
        if role == "op":
            names = [index for index in left if not all(map(str.isdigit, cells[index]))]
            one_to_one = len(set(zip(*cells.values(), strict=True))) == len(set(cells[(names or left)[0]]))
            exact = [index for index in left if not VAGUE.search(layout.headings[index].text)]
            left = names if len(names) == 1 and one_to_one else exact or left
        if role in layout.columns and len(left) > 1:
            answers = [layout.flag(role, index) for index in left[:8]]
            dies = [sum((layout.flag(role, index) for index in left), ())] * (role in VALUE_ROLES)
            doubt = "several columns hold the same quantity" + "; name all if each is a die" * len(dies)
            raise ask(doubt, answers + dies)
        if role in layout.columns:
            layout.columns[role] = left[0]


def _check_repeats(layout: Layout, data: list[Line]) -> None:
    """Lines at one point are averaged, so ask about an unused column of words or voltages that parts them."""
    indices = [layout.columns[role] for role in POINT_ROLES if role in layout.columns]
    points = [tuple(map(line.cell, indices)) for line in data]
    for index in layout.free if len(set(points)) < len(points) else ():
        cells, heading = [line.cell(index) for line in data], layout.headings[index]
        labels = all(cell[:1].isalpha() for cell in cells) or (heading.role == "vdd" and not heading.named)
        if labels and 2 * len(set(cells)) <= len(data) == len(set(zip(points, cells, strict=True))):
            roles = (role for role in ("corner", "chip", "op", "ignore") if not layout.has(role))
            answers = [layout.flag(role, index) for role in roles]
            raise ask(f"its points repeat, but differ in {heading.text!r}", answers)


def resolve(layout: Layout, lines: list[Line], options: ImportOptions) -> tuple[str, list[int]]:
    """Complete `layout`. Gives the table's kind, and the columns that hold its values."""
    columns = layout.columns
    table = _lay_out_wide(layout, lines, options) if layout.across else options.table
    table = table or _long_kind(layout, options)
    data = [line for line in lines if any(map(split_number, line.cells))]
    if table == "leakage" and not layout.across and (options.cells or options.freq_unit):
        raise InputError("it has currents and no frequencies, but --cells and --freq-unit are for a shmoo")
    if table == "retention" and "retention" in columns:
        # Beside results that vary, the column is the voltage of each trial. Otherwise it is each die's own.
        dies = {line.cell(columns["chip"]) for line in data} if "chip" in columns else set()
        swept = layout.has("errors") or (layout.has(*VERDICT_ROLES) and len(dies) < len(data))
        for role in () if swept else VERDICT_ROLES:
            columns.pop(role, None)
        columns["vdd"] = columns["retention"]
    for role in {*columns} - {*DIE_ROLES, "vdd", "temperature", "simulated", *_READS[table]}:
        del columns[role]
    for role in ("energy", "latency"):  # too easily per cycle, or the time of day, to go by the unit alone
        if (heading := layout.heading(role)) and not (heading.named and heading.scale):
            del columns[role]
    _settle_rivals(layout, data)
    points = {tuple(line.cell(columns[role]) for role in _OTHER_AXIS if role in columns) for line in data}
    for role in ("chip", "op") if table == "shmoo" and not layout.across and len(points) > 1 else ():
        if (heading := layout.heading(role)) and VAGUE.search(heading.text):
            names = [line.cell(columns[role]) for line in data]
            if all(map(str.isdigit, names)) and len(set(names)) == len(names):
                del columns[role]  # an `id` or a `test` that only numbers the lines
    if table in ("shmoo", "power") or "chip" in columns:
        _check_repeats(layout, data)
    holders = [role for role in _READS[table] if role in VALUE_ROLES or table in ("shmoo", "retention")]
    holders = [role for role in holders if role in columns and role not in POINT_ROLES]
    if not layout.across and not holders:
        raise InputError(f"it has no column for `{_READS[table][0]}`. {NAME_THEM}")
    return table, layout.across or [columns[holders[0]]]
