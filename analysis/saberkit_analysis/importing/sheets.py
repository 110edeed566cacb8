"""A text file or a workbook as rows of text cells."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from saberkit_base.errors import InputError
from saberkit_base.textfile import decode

MAX_FILE_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 100_000_000
MAX_CELLS = 5_000_000
MAX_COLUMNS = 10_100
DELIMITERS = "\t;,| "

_END = "\0"  # a line of its own after the text, unless an open quote swallows it
_MARKDOWN_RULE = re.compile(r"^(?=.*\|)(?=.*-)[ |:-]{3,}$", re.MULTILINE)
_MARKDOWN_MARKS = re.compile(r"^ *\||\*\*|`", re.MULTILINE)
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Line:
    """`number` counts from 1, as an editor or a spreadsheet shows it. Cells are stripped.

    `fault` says why a line cannot be read. That matters only under the delimiter that is chosen.
    """

    number: int
    cells: list[str]
    fault: str = ""

    @property
    def text(self) -> str:
        return " ".join(filter(None, self.cells))

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    """One way to read a file: a sheet of a workbook, or text cut at one delimiter. Blank lines are gone."""

    name: str | None
    delimiter: str
    lines: Iterator[Line]


def _lines(rows: Iterable[Line]) -> Iterator[Line]:
    cells_seen = 0
    for row in rows:
        cells = [cell.strip().strip("\u200b\ufeff\x1a") for cell in row.cells]
        cells_seen += max(len(cells), 1)
        while cells and not cells[-1]:
            cells.pop()
        if cells_seen > MAX_CELLS or len(cells) > MAX_COLUMNS:
            raise InputError(f"the table is past the limit of {MAX_CELLS:,} cells or {MAX_COLUMNS:,} columns")
        if cells:
            yield Line(row.number, cells, row.fault)


def _text_rows(text: str, delimiter: str) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(f"{text}\n{_END}"), delimiter=delimiter, skipinitialspace=True)
    start = 1
    try:
        for row in reader:
            if row and row[-1].endswith(_END):
                yield Line(start, ["?"] if row != [_END] else [], "it opens a quote that is never closed")
            else:
                yield Line(start, row)
            start = reader.line_num + 1
    except csv.Error as error:
        yield Line(start, ["?"], f"it may open a quote that is never closed ({error})")


def _spell(value: Any) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    # A spreadsheet shows 15 digits. A fourth decimal keeps a stored 1.125 from looking like 1125 in German.
    text = f"{value:.15g}"
    return f"{text}0" if re.fullmatch(r"-?\d+\.\d{3}", text) else text


def _workbook_rows(sheet: Any, formulas: Any) -> Iterator[Line]:
    sheet.reset_dimensions()  # some writers state a wrong size
    formulas.reset_dimensions()
    rows = zip(sheet.iter_rows(values_only=True), formulas.iter_rows(values_only=True), strict=True)
    try:
        # A formula that was never worked out is shown as its text, so that it is not taken for a blank.
        for number, (values, sources) in enumerate(rows, 1):
            pairs = zip(values, sources, strict=True)
            yield Line(number, [_spell(source if value is None else value) for value, source in pairs])
    except Exception as error:  # openpyxl raises whatever its parser met
        raise InputError(f"the workbook is damaged: {error}") from error


def _workbook(data: bytes) -> list[Sheet]:
    import openpyxl  # slow to import, and most files are text

    try:
        unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if unpacked > MAX_UNPACKED_BYTES:
            raise InputError(f"the workbook unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes")
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
            values = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            formulas = openpyxl.load_workbook(io.BytesIO(data), read_only=True)
    except InputError:
        raise
    except Exception as error:  # openpyxl raises whatever its parser met
        raise InputError(f"it is no xlsx workbook, or is damaged ({error}); save it as CSV") from error
    return [Sheet(each.title, "", _lines(_workbook_rows(each, formulas[each.title]))) for each in values]


def read_sheets(data: bytes) -> list[Sheet]:
    """The candidates for where the table is. The content decides, not the file's name."""
    if data.startswith(_ZIP):
        return _workbook(data)
    if data.startswith(_OLD_EXCEL):
        raise InputError("it is an old or encrypted Excel workbook; save it as xlsx or CSV")
    text = decode(data)
    if "\0" in text:
        raise InputError("it is neither text nor an xlsx workbook; save it as CSV in UTF-8")
    if max(map(text.count, "\n\t;,|")) > MAX_CELLS:
        raise InputError(f"the table is past the limit of {MAX_CELLS:,} cells")
    if _MARKDOWN_RULE.search(text):
        text = _MARKDOWN_MARKS.sub("", _MARKDOWN_RULE.sub("", text))
    return [Sheet(None, delimiter, _lines(_text_rows(text, delimiter))) for delimiter in DELIMITERS]
