"""Other programs' tables of shmoos, leakage, Fmax, power and retention, as run folders.

`sheets` cuts a file into cells, `layout` finds the header, `kinds` decides what kind of table it is,
`melting` lists its values one by one, `meaning` turns each into a row in SI units, and `tidying` looks at
the rows as a whole.
"""

import hashlib
import re
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any

from saberkit_analysis.importing import tidying
from saberkit_analysis.importing.headings import UNITS
from saberkit_analysis.importing.kinds import DIE_ROLES, LOWEST_SUPPLY_V, NAME_ROLES, NAME_THEM, resolve
from saberkit_analysis.importing.layout import MOST_TITLE_LINES, Layout, find_layout, upright
from saberkit_analysis.importing.meaning import QUESTIONS, Interpreter, is_true
from saberkit_analysis.importing.melting import Body, Reading, melt
from saberkit_analysis.importing.numbers import decimal_mark, split_number
from saberkit_analysis.importing.options import ImportOptions, ask
from saberkit_analysis.importing.sheets import MAX_FILE_BYTES, Line, Sheet, read_sheets
from saberkit_analysis.run import Run, load_run
from saberkit_analysis.wording import count, listing
from saberkit_base.errors import InputError
from saberkit_base.rows import Row
from saberkit_base.store import RunWriter
from saberkit_base.textfile import read_bytes

__all__ = ["ImportOptions", "import_table"]


def _locate(sheets: list[Sheet], options: ImportOptions) -> tuple[Sheet, list[Line], Layout]:
    """The sheet, or the delimiter, under which a header shows best; with all its lines."""
    names = [sheet.name for sheet in sheets if sheet.name is not None]
    if wanted := options.sheet:
        sheets = [sheet for sheet in sheets if sheet.name and sheet.name.lower() == wanted.lower()]
        if not sheets:
            raise InputError(f"it has no sheet {wanted!r}; its sheets are {listing(names, 20) or 'none'}")
    found: list[tuple[Sheet, list[Line], Layout]] = []
    tables: list[str] = []
    for sheet in sheets:
        top = upright(list(islice(sheet.lines, MOST_TITLE_LINES + 1)))
        # Any title can be cut at spaces, so they separate cells only where nothing else does.
        spaced = sheet.delimiter == " "
        layout = None if spaced and tables else find_layout(top, options)
        weak = layout and (spaced or len(layout.headings) == 1)
        if layout and not (weak and re.search(r"[,;\t|][^\W\d]", layout.header[0].text)):
            found.append((sheet, top, layout))
            tables += [str(sheet.name)] * (layout.score(options) % 100 >= 1)
    if not found:
        raise InputError(f"no header was found, such as `vdd (V), frequency (MHz), result`. {NAME_THEM}")
    if names and len(tables) > 1:
        raise ask(f"it has tables on the sheets {listing(tables, 20)}", (("--sheet", n) for n in tables[:20]))
    sheet, top, layout = max(found, key=lambda each: each[2].score(options))
    for _, heading in options.told():
        if layout.find(heading) is None:
            known = listing((repr(each.text) for each in layout.headings), 30)
            raise InputError(f"it has no column {heading!r}; line {layout.header[0].number} has {known}")
    return sheet, [*top, *sheet.lines], layout


def _interpret(readings: list[Reading], table: str, interpreter: Interpreter, stem: str) -> list[Row]:
    # Figures without names are one die's if no point stands twice. Otherwise each line is a die.
    points = {(*map(each.cells.get, (*NAME_ROLES, "vdd")),) for each in readings}
    one_die = table in ("shmoo", "power") or len(points) == len(readings)
    if table == "retention":
        one_die = readings[0].heading.role != "retention" or len(readings) == 1
    rows = []
    for reading in readings:
        try:
            rows.append(interpreter.row(table, reading, stem if one_die else f"line {reading.line}"))
        except InputError as error:
            column = f", under {reading.heading.text[:40]!r}" if interpreter.layout.across else ""
            raise InputError(f"line {reading.line}{column}: {error}") from None
    if doubts := interpreter.questions:
        asked = [question for doubt, question in QUESTIONS.items() if doubt in doubts]
        other = "\nIf it is no shmoo, say what it is with --table." * ({"Hz", "cells"} <= doubts)
        raise InputError("\n  ".join(["it does not say", *asked]) + other)
    if (highest := max(row.vdd_v for row in rows)) < LOWEST_SUPPLY_V:
        raise InputError(f"its highest supply would be {highest:g} V; check --vdd-unit and --rows")
    # Dies are numbered afresh on each wafer or in each corner. Where two are then alike, all get full names.
    dies = [(*map(r.cells.get, DIE_ROLES[:-1]), row.chip) for r, row in zip(readings, rows, strict=True)]
    if len(set(dies)) > len({row.chip for row in rows}):
        names = ["/".join(part for part in die if part and part != stem) for die in dies]
        return [replace(row, chip=name or stem) for row, name in zip(rows, names, strict=True)]
    return rows


def _notes(title: list[Line], body: Body, layout: Layout) -> list[str]:
    """Nothing is left out or filled in silently."""
    left_out = listing((f"{line.number} ({line.text[:30]})" for line in [*title, *body.left_out]), 8)
    used = [layout.headings[at] for role, at in layout.columns.items() if role in UNITS and at != layout.side]
    unnamed = listing(repr(h.text) for h in [*used, layout.heading("result")] if h and h.text and not h.named)
    dies = {each.cells.get("chip", "0") for each in body.readings}
    odd = sorted(repr(name) for name in dies if len(name) > 2 and not re.search(r"\d", name))
    notes = [
        (unnamed, f"Columns used without a known name, for want of others: {unnamed}."),
        (layout.free, f"Columns not used: {listing((layout.headings[i].text for i in layout.free), 12)}."),
        (left_out, f"Lines left out as titles, remarks, limits or sums: {left_out}."),
        (0 < len(odd) < len(dies), f"Taken as dies, though not numbered: {listing(odd)}. See --skip."),
        (body.blanks, f"{count(body.blanks, 'blank result')} taken as not tested."),
        (body.filled_down, f"{count(body.filled_down, 'blank cell')} taken from the line above."),
    ]
    return [note for reason, note in notes if reason]


def _read(path: Path, data: bytes, options: ImportOptions) -> tuple[list[Row], bool, dict[str, Any]]:
    sheet, lines, layout = _locate(read_sheets(data), options)
    title = [line for line in lines if line.number < layout.header[0].number]
    below = [line for line in lines if line.number > layout.header[-1].number]
    table, values = resolve(layout, below, options)
    # Between spaces a blank cell leaves no trace, and would move the results after it to other columns.
    for line in below if sheet.delimiter == " " and layout.across else ():
        if 1 < len(line.cells) < len(layout.headings) and split_number(line.cells[0]):
            raise InputError(f"line {line.number} has too few cells; write - for each that was not tested")
    body = melt(below, layout, values, options)
    if not (readings := body.readings):
        raise InputError(f"it has a header on line {layout.header[0].number}, but no results")
    if table in ("leakage", "fmax", "power") and not options.as_written:
        tidying.check_markers(readings)
    numbers = {cell for each in readings for role, cell in each.cells.items() if role not in NAME_ROLES}
    shown = decimal_mark(numbers | {each.value for each in readings}, sheet.delimiter)
    mark = {"point": ".", "comma": ","}.get(options.decimal or "", shown)
    rows = _interpret(readings, table, Interpreter(layout, options, mark), path.stem)
    notes = _notes(title, body, layout)
    if (signed := {"leakage": "current_a", "power": "power_w"}.get(table)) and not options.as_written:
        rows = tidying.right_sign(rows, readings, signed, notes)
    rows = tidying.one_temperature(rows, options.temperature_c, notes)
    if readings[0].heading.role != "retention":  # there the voltage is the figure
        rows = tidying.set_voltages(rows, notes)
    tidying.number_repeats(rows, notes)
    unset = asdict(ImportOptions())
    record = {
        "file": path.name,
        "sha256": hashlib.sha256(data).hexdigest(),
        "sheet": sheet.name,
        "title": [line.text[:300] for line in title],
        "options": {name: value for name, value in asdict(options).items() if value != unset[name]},
        "table": table,
        "rows": len(rows),
        "notes": notes,
    }
    marked = any(is_true(each.cells.get("simulated", "")) for each in readings)
    return rows, options.simulated or marked, record


def import_table(file: Path | str, out: Path | str, options: ImportOptions | None = None) -> Run:
    """Read a CSV, TSV, Markdown or xlsx table into the new run folder `out`.

    Raises InputError, with nothing written, if the table is wrong or leaves a doubt that `options` leave too.
    What was left out is listed in the run's `metadata["imported"]["notes"]`.
    """
    path = Path(file)
    RunWriter.check_free(out)
    data = read_bytes(path, max_bytes=MAX_FILE_BYTES)
    try:
        rows, simulated, record = _read(path, data, options or ImportOptions())
    except InputError as error:
        raise InputError(f"cannot import {path}: {error}") from None
    plan = {"name": path.name, "temperature_c": rows[0].temperature_c, "steps": [{"test": record["table"]}]}
    with RunWriter.create(out, simulated=simulated, plan=plan, imported=record) as writer:
        writer.append(*rows)
        writer.update(status="complete")
    return load_run(out)
