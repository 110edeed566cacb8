"""How values are spelled in the CSV files that the kit writes."""

import csv
import io
import re
from collections.abc import Iterable
from enum import Enum

# A spreadsheet runs a cell that starts with one of these. The apostrophe is the guard itself.
GUARDED = ("=", "+", "-", "@", "\t", "\r", "\n", "'")
# The kit ends every row with its `simulated` cell, which tells a row's end from a line break in a cell.
_ROW_END = re.compile(rb'[,;\t]"?(true|false|simulated)"?\r?$', re.IGNORECASE)
_ROW_START = re.compile(rb"\n\d+[,;\t]")
_ROW_END_IN_CELL = re.compile(r"[,;\t](true|false)\r?\n", re.IGNORECASE)


def guard(text: str) -> str:
    """Make text inert in a spreadsheet. `unguard` undoes it."""
    return f"'{text}" if text.startswith(GUARDED) else text


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(GUARDED) else cell


def _spell(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Enum):
        return str(value.value)
    if isinstance(value, str):
        return guard(value.replace("\0", "\N{REPLACEMENT CHARACTER}"))
    return repr(float(value)) if isinstance(value, float) else str(value)


def join_cells(cells: Iterable[str]) -> bytes:
    line = io.StringIO()
    # The default terminator makes the writer quote both CR and LF inside a cell.
    csv.writer(line).writerow(cells)
    return line.getvalue()[:-2].encode(errors="backslashreplace") + b"\n"


def csv_line(values: Iterable[object]) -> bytes:
    """One CSV record in UTF-8. Floats keep every digit, and None and NaN are empty."""
    return join_cells(map(_spell, values))


def whole_records(data: bytes) -> int:
    """The length of `data` without a last record that was cut short. No whole row is ever left out."""
    end = data.rfind(b"\n") + 1
    if _ROW_END.search(data, end):
        return len(data)  # it lacks only its line ending, as some editors save it
    start = end
    while start and not _ROW_END.search(data, previous := data.rfind(b"\n", 0, start - 1) + 1, start - 1):
        start = previous
    # After the last whole row, an open quote shows a record that was torn below one of its line breaks.
    torn_inside_cell = start and data.count(b'"', start, end) % 2 and not _ROW_START.search(data, start)
    return start if torn_inside_cell else end


def has_swallowed_row(cells: Iterable[str]) -> bool:
    """Whether a stray quote has made the end of a row, and all up to the next quote, part of a cell."""
    return any("\n" in cell and _ROW_END_IN_CELL.search(cell) for cell in cells)
