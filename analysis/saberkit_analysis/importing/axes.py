"""Deciding whether a table is a shmoo or leakage, and which way round a wide one lies."""

from itertools import pairwise

from saberkit_analysis.importing.headings import read_unit
from saberkit_analysis.importing.layout import VAGUE, VERDICT_ROLES, Layout
from saberkit_analysis.importing.numbers import split_number
from saberkit_analysis.importing.options import ImportOptions
from saberkit_analysis.importing.sheets import Line
from saberkit_base.errors import InputError

LOWEST_SUPPLY_V, HIGHEST_SUPPLY_V = 0.1, 20.0

_OTHER_AXIS = {"vdd": "freq", "freq": "vdd"}


def _role_by_unit(cells: list[str]) -> str | None:
    units = (read_unit(number.suffix) for cell in cells if (number := split_number(cell)))
    return next((unit[0] for unit in units if unit), None)


def _could_be_supplies(cells: list[str], exponent: int) -> bool:
    numbers = filter(None, map(split_number, cells))
    readings = [[float(number.value(mark).scaleb(exponent)) for mark in number.marks] for number in numbers]
    return all(any(LOWEST_SUPPLY_V <= volts <= HIGHEST_SUPPLY_V for volts in each) for each in readings)


def _side_role(layout: Layout, side: list[str], top: list[str], options: ImportOptions) -> str:
    """What runs down an unlabelled side: told by the flag, by units, or by which axis can be volts at all."""
    if role := options.rows or _role_by_unit(side) or _OTHER_AXIS.get(_role_by_unit(top) or ""):
        return role
    if (exponent := options.exponent("vdd")) is not None:
        down, along = _could_be_supplies(side, exponent), _could_be_supplies(top, exponent)
        if down != along:
            return "vdd" if down else "freq"
    if len(named := set(_OTHER_AXIS) & set(layout.labels)) == 1:
        return _OTHER_AXIS[named.pop()]  # a label above the header names the columns
    raise InputError(
        "nothing says whether the rows are voltages or frequencies; give --rows vdd or --rows freq, "
        "with --vdd-unit and --freq-unit (for leakage, head the first column `chip` or `vdd`)"
    )


def _drop_line_counters(layout: Layout, lines: list[Line]) -> None:
    """An `id` or a `test` that is new on every line of a shmoo numbers the lines, and names nothing."""
    axes = [layout.columns[role] for role in _OTHER_AXIS if role in layout.columns]
    data = [line for line in lines if any(split_number(line.cell(index)) for index in axes)]
    points = {tuple(map(line.cell, axes)) for line in data}
    for role in ("chip", "op"):
        if (heading := layout.heading(role)) and VAGUE.search(heading.text) and len(points) > 1:
            names = [line.cell(layout.columns[role]) for line in data]
            if all(map(str.isdigit, names)) and len(set(names)) == len(names):
                del layout.columns[role]


def _find_merged(layout: Layout, lines: list[Line]) -> None:
    """Merged cells are saved as a value and then blanks: many blanks, and no value twice running."""
    for role in ("vdd", "freq", "temperature"):
        if role in layout.columns:
            cells = [line.cell(layout.columns[role]) for line in lines]
            spelled_out = any(one and one == other for one, other in pairwise(cells))
            if 3 * cells.count("") >= len(cells) and not spelled_out:
                layout.merged += (role,)


def _find_unit_column(layout: Layout, lines: list[Line]) -> None:
    """A `unit` is a die on some testers, and on others the unit of the current beside it."""
    for index, heading in enumerate(layout.headings):
        cells = [line.cell(index) for line in lines]
        if heading.text.lower() in ("unit", "units") and any(
            len(cell) > 1 and read_unit(cell) for cell in cells
        ):
            layout.columns = {role: at for role, at in layout.columns.items() if at != index} | {
                "unit": index
            }


def _long_table(layout: Layout, lines: list[Line], options: ImportOptions) -> str:
    _find_merged(layout, lines)
    has_verdict = any(role in layout.columns for role in VERDICT_ROLES)
    if "freq" in layout.columns and not has_verdict:
        raise InputError("it has frequencies but no column of results; head that column `result` or `errors`")
    if "freq" in layout.columns:
        layout.columns.pop("current", None)
        _drop_line_counters(layout, lines)
        return "shmoo"
    if "current" not in layout.columns:
        raise InputError("it has results but no column of frequencies; head that column `frequency (MHz)`")
    if options.cells or options.freq_unit:
        raise InputError("it has currents and no frequencies, but --cells and --freq-unit are for a shmoo")
    _find_unit_column(layout, lines)
    return "leakage"


def resolve_axes(layout: Layout, lines: list[Line], options: ImportOptions) -> str:
    """Complete `layout`, and give the table's kind: `shmoo` or `leakage`."""
    if not layout.across:
        return _long_table(layout, lines, options)
    if layout.across_role:
        return "shmoo" if layout.across_role == "op" else "leakage"
    headings = [layout.headings[index] for index in layout.across]
    top = [heading.at or "" for heading in headings]
    inside = [line.cell(index) for line in lines for index in layout.across[:3]]
    leaks = bool(
        options.current_unit
        or "current" in layout.labels.keys() | layout.columns.keys()
        or headings[0].role == "current"
        or _role_by_unit(inside) == "current"
    )
    if options.rows and (corner := _OTHER_AXIS[options.rows]) in layout.columns:
        # The corner cell names the columns, not the rows below it.
        layout.side = layout.columns.pop(corner)
        layout.labels[corner] = layout.headings[layout.side]
    if layout.side is not None:
        side = [line.cell(layout.side) for line in lines]
        leaks_down = options.rows or _role_by_unit(side) or "chip"
        layout.columns[leaks_down if leaks else _side_role(layout, side, top, options)] = layout.side
    if "freq" in layout.columns or (_role_by_unit(top) == "freq") or ("vdd" in layout.columns and not leaks):
        layout.across_role = "vdd" if "freq" in layout.columns else "freq"
        return "shmoo"
    layout.across_role = "chip" if "vdd" in layout.columns else "vdd"
    return "leakage"
