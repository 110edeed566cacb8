"""How values are spelled in the CSV files that the kit writes."""

import csv
import io
from collections.abc import Iterable
from enum import Enum

# A spreadsheet runs a cell that starts with one of these. The apostrophe is the guard itself.
GUARDED = ("=", "+", "-", "@", "\t", "\r", "\n", "'")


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


def csv_line(values: Iterable[object]) -> bytes:
    """One CSV record in UTF-8. Floats keep every digit, and None and NaN are empty."""
    line = io.StringIO()
    # The default terminator makes the writer quote both CR and LF inside a cell.
    csv.writer(line).writerow(map(_spell, values))
    return line.getvalue()[:-2].encode(errors="backslashreplace") + b"\n"


def whole_records(data: bytes) -> int:
    """The length of `data` up to the end of its last record that has a line ending."""
    end = data.rfind(b"\n") + 1
    quotes = data.count(b'"', 0, end)
    while quotes % 2:  # that line ending is inside a quoted cell
        previous = data.rfind(b"\n", 0, end - 1) + 1
        quotes -= data.count(b'"', previous, end)
        end = previous
    return end
