"""Other programs' shmoo and leakage tables, as run folders.

`sheets` cuts a file into cells, `layout` finds the header, `axes` decides what kind of table it is,
`melting` lists its results one by one, and `meaning` turns each into a row in SI units.
"""

import hashlib
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from itertools import chain, islice
from pathlib import Path

from saberkit_analysis.importing.axes import LOWEST_SUPPLY_V, resolve_axes
from saberkit_analysis.importing.layout import MOST_TITLE_LINES, Layout, check_layout, find_layout, upright
from saberkit_analysis.importing.meaning import Interpreter, is_true
from saberkit_analysis.importing.melting import Body, melt
from saberkit_analysis.importing.numbers import decimal_mark, split_number
from saberkit_analysis.importing.options import UNITS, ImportOptions
from saberkit_analysis.importing.sheets import MAX_FILE_BYTES, Line, Sheet, read_sheets
from saberkit_analysis.run import Run, load_run
from saberkit_analysis.wording import count, listing
from saberkit_base.errors import InputError
from saberkit_base.rows import LeakageRow, ShmooRow
from saberkit_base.store import RunWriter
from saberkit_base.textfile import read_bytes

__all__ = ["ImportOptions", "import_table"]

SAME_TEMPERATURE_C = 5
_USUAL_STEPS_V = (0.01, 0.025)
_READBACK_ERROR_V = 0.003
_SEPARATED_WORD = re.compile(r"[,;\t|][^\W\d]")

Rows = list[ShmooRow | LeakageRow]


def _locate(sheets: list[Sheet], options: ImportOptions) -> tuple[Sheet, list[Line], Layout]:
    """The sheet, or the delimiter, under which a header shows best; with its first lines."""
    names = [sheet.name for sheet in sheets if sheet.name is not None]
    if options.sheet is not None:
        sheets = [sheet for sheet in sheets if sheet.name and sheet.name.lower() == options.sheet.lower()]
        if not sheets:
            raise InputError(
                f"it has no sheet {options.sheet!r}; its sheets are {listing(names, 20) or 'none'}"
            )
    found: list[tuple[Sheet, list[Line], Layout]] = []
    for sheet in sheets:
        top = upright(list(islice(sheet.lines, MOST_TITLE_LINES + 1)))
        # Any title can be cut at spaces, so they separate cells only where nothing else does.
        spaced = sheet.delimiter == " "
        layout = None if spaced and found else find_layout(top, options)
        weak = layout and (spaced or len(layout.headings) == 1)
        if layout and not (weak and _SEPARATED_WORD.search(layout.header[0].text)):
            found.append((sheet, top, layout))
    if not found:
        raise InputError(
            "no header was found. A shmoo needs columns such as `vdd (V)`, `frequency (MHz)` and `result`, "
            "or frequencies along the top and voltages down the side; leakage needs `chip` and `leakage (mA)`"
        )
    if names and len(found) > 1:
        choices = listing((str(sheet.name) for sheet, _, _ in found), 20)
        raise InputError(f"it has tables on the sheets {choices}; choose one with --sheet")
    return max(found, key=lambda each: each[2].score)


def _without_gaps(lines: Iterable[Line], layout: Layout) -> Iterator[Line]:
    """Between spaces a blank cell leaves no trace, and would move the results after it to other columns."""
    for line in lines:
        if 1 < len(line.cells) < len(layout.headings) and split_number(line.cells[0]):
            raise InputError(f"line {line.number} has too few cells; write - for each that was not tested")
        yield line


def _interpret(body: Body, layout: Layout, table: str, interpreter: Interpreter) -> Rows:
    rows: Rows = []
    for reading in body.readings:
        try:
            rows.append(
                interpreter.shmoo_row(reading) if table == "shmoo" else interpreter.leakage_row(reading)
            )
        except InputError as error:
            column = f", under {reading.heading.text[:40]!r}" if layout.across else ""
            raise InputError(f"line {reading.line}{column}: {error}") from None
    if questions := interpreter.questions:
        unsure = layout.across and {"freq", "cells"} <= set(questions)
        leakage = (
            "\nIf it is leakage, with a column for each chip, give --current-unit in place of the last two."
            if unsure
            else ""
        )
        asked = (questions[doubt] for doubt in sorted(questions, key=[*UNITS, "supply", "cells"].index))
        raise InputError("it does not say" + "".join(f"\n  {question}" for question in asked) + leakage)
    if not rows:
        raise InputError(f"it has a header on line {layout.header[0].number}, but no results")
    if (highest := max(row.vdd_v for row in rows)) < LOWEST_SUPPLY_V:
        raise InputError(
            f"its highest supply would be {highest:g} V; check its headings, --vdd-unit and --rows"
        )
    return rows


def _one_temperature(rows: Rows, options: ImportOptions) -> tuple[Rows, float | None]:
    """A run is of one temperature, or its Fmax would mix several."""
    found = sorted({row.temperature_c for row in rows if row.temperature_c is not None})
    choices = listing((f"{celsius:g}" for celsius in found), 10)
    if (chosen := options.temperature_c) is not None:
        kept = [row for row in rows if abs((row.temperature_c or 0) - chosen) <= SAME_TEMPERATURE_C]
        if not kept:
            raise InputError(f"it has no rows near {chosen:g} °C, only at {choices} °C")
        return kept, chosen
    if found and found[-1] - found[0] > 2 * SAME_TEMPERATURE_C:
        raise InputError(
            f"it holds the temperatures {choices} °C; import each as its own run, with --temperature"
        )
    return rows, round(statistics.median(found), 1) if found else None


def _set_voltages(rows: Rows) -> tuple[Rows, bool]:
    """Read-back voltages scatter, which would make each reading a point of its own. Give the set ones."""
    found = {row.vdd_v for row in rows}
    for step in _USUAL_STEPS_V:
        nearest = {volts: round(round(volts / step) * step, 9) for volts in found}
        error = max(abs(volts - nearest[volts]) for volts in found)
        # A fine sweep of a few millivolts also lies close to one round value, but is a grid.
        scatters = len(set(nearest.values())) < len(found) and not _is_grid(rows)
        if 0 < error <= _READBACK_ERROR_V and (scatters or error < 1e-6):
            return [replace(row, vdd_v=nearest[row.vdd_v]) for row in rows], True
    return rows, False


def _is_grid(rows: Rows) -> bool:
    """Whether every voltage has the same chips and frequencies, as only set values do."""
    points = {(row.vdd_v, row.chip, getattr(row, "freq_hz", None)) for row in rows}
    others = {point[1:] for point in points}
    return len(others) > 1 and len(points) == len(others) * len({row.vdd_v for row in rows})


def _number_repeats(rows: Rows) -> int:
    """Give repeated shmoo cells their attempt numbers, and count the repeats of either kind."""
    seen: Counter[tuple[object, ...]] = Counter()
    for index, row in enumerate(rows):
        key = (row.chip, row.vdd_v, *((row.op, row.freq_hz) if isinstance(row, ShmooRow) else ()))
        if seen[key] and isinstance(row, ShmooRow):
            rows[index] = replace(row, attempt=seen[key])
        seen[key] += 1
    return len(rows) - len(seen)


def _notes(
    title: list[Line], body: Body, layout: Layout, elsewhere: int, rounded: bool, repeats: int
) -> list[str]:
    """Nothing is left out or filled in silently."""
    left_out = listing((f"{line.number} ({line.text[:30]})" for line in [*title, *body.left_out]), 8)
    unnamed = [
        repr(heading.text)
        for role in (*UNITS, "outcome")
        if (heading := layout.heading(role))
        and heading.text
        and not heading.named
        and layout.columns[role] != layout.side
    ]
    notes = [
        (unnamed, f"Columns used without a known name, for want of others: {listing(unnamed)}."),
        (layout.ignored, f"Columns not used: {listing(layout.ignored, 12)}."),
        (left_out, f"Lines left out as titles, remarks or sums: {left_out}."),
        (body.blanks, f"{count(body.blanks, 'blank result')} taken as not tested."),
        (body.filled_down, f"{count(body.filled_down, 'blank cell')} taken from the line above."),
        (elsewhere, f"{count(elsewhere, 'result')} at other temperatures left out."),
        (rounded, "Voltages look read back, not set, and are rounded to their steps by 3 mV at most."),
        (repeats, f"{count(repeats, 'result')} of a point seen before, kept as repeats."),
    ]
    return [note for reason, note in notes if reason]


def _read(
    path: Path, data: bytes, options: ImportOptions
) -> tuple[Rows, float | None, bool, dict[str, object]]:
    sheet, top, layout = _locate(read_sheets(data), options)
    title = [line for line in top if line.number < layout.header[0].number]
    below = [line for line in top if line.number > layout.header[-1].number]
    table = resolve_axes(layout, below, options)
    check_layout(layout, below)
    lines = chain(below, sheet.lines)
    body = melt(
        _without_gaps(lines, layout) if sheet.delimiter == " " and layout.across else lines, layout, table
    )
    numbers = {
        cell
        for each in body.readings
        for role, cell in (*each.cells.items(), ("", each.value))
        if role not in ("chip", "op", "lot", "wafer")
    }
    mark = {"point": ".", "comma": ","}.get(options.decimal or "") or decimal_mark(numbers, sheet.delimiter)
    is_sweep = len({each.cells.get("vdd") for each in body.readings}) == len(body.readings)
    everything = _interpret(body, layout, table, Interpreter(layout, options, mark, path.stem, is_sweep))
    rows, temperature_c = _one_temperature(everything, options)
    rows, rounded = _set_voltages(rows)
    flags = {each.cells.get("simulated", "") for each in body.readings}
    record: dict[str, object] = {
        "file": path.name,
        "sha256": hashlib.sha256(data).hexdigest(),
        "sheet": sheet.name,
        "title": [line.text[:300] for line in title],
        "options": {
            name: value for name, value in asdict(options).items() if value is not None and value is not False
        },
        "table": table,
        "rows": len(rows),
        "notes": _notes(title, body, layout, len(everything) - len(rows), rounded, _number_repeats(rows)),
    }
    return rows, temperature_c, options.simulated or any(map(is_true, flags)), record


def import_table(file: Path | str, out: Path | str, options: ImportOptions | None = None) -> Run:
    """Read a CSV, TSV or xlsx table into the new run folder `out`.

    Raises InputError, with nothing written, if the table is wrong or leaves a doubt that `options` leave too.
    What was left out is listed in the run's `metadata["imported"]["notes"]`.
    """
    path = Path(file)
    RunWriter.check_free(out)
    data = read_bytes(path, max_bytes=MAX_FILE_BYTES)
    try:
        rows, temperature_c, simulated, record = _read(path, data, options or ImportOptions())
    except InputError as error:
        raise InputError(f"cannot import {path}: {error}") from None
    plan = {"name": path.name, "temperature_c": temperature_c, "steps": [{"test": record["table"]}]}
    with RunWriter.create(out, simulated=simulated, plan=plan, imported=record) as writer:
        writer.append(*rows)
        writer.update(status="complete")
    return load_run(out)
