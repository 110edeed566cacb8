"""Reading a run's tables into checked pandas frames, even while the run is writing them."""

import csv
import hashlib
import io
import re
from collections.abc import Collection, Mapping
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from saberkit_base.cells import has_swallowed_row, unguard, whole_records
from saberkit_base.columns import describe
from saberkit_base.errors import InputError
from saberkit_base.record import Column, TableRecord
from saberkit_base.rows import LeakageRow, Outcome, PowerRow, ShmooRow
from saberkit_base.table import MAX_ROWS, MAX_TABLE_BYTES
from saberkit_base.textfile import read_bytes, to_unicode
from saberkit_base.units import may_mark_thousands

_LAST_CELLS: dict[str, set[str]] = {"simulated": {"true", "false"}, "outcome": set(Outcome)}
_SET_DIGITS = {"vdd_v": 9, "freq_hz": 3, "temperature_c": 6}  # so that 0.1 + 0.2 and 0.3 are one set value
STANDING_TABLES = {row_type.table: row_type for row_type in (ShmooRow, LeakageRow, PowerRow)}
_FIGURES = {"leakage": "current_a", "power": "power_w"}
_BLANKS = {"text": "", "outcome": Outcome.PASS.value}
_HEADER = re.compile(rb"^[^\n]*vdd_v", re.IGNORECASE | re.MULTILINE)
_QUOTED_DECIMAL = re.compile(rb'"(-?\d+,\d+(?:[eE][+-]?\d+)?)"')  # between commas, a decimal comma is quoted
_BARE_DECIMAL = re.compile(rb'[;\t\n]"?(-?\d+,\d+(?:[eE][+-]?\d+)?)')
_GROUPED = re.compile(r"\d[.,\s]\d{3}[.,\s]\d")


@dataclass(frozen=True)
class Source:
    """The file behind a frame. `torn` says that its last row was cut short, and left out."""

    name: str
    rows: int
    sha256: str
    torn: bool


def table_records(recorded: Mapping[str, TableRecord]) -> dict[str, TableRecord]:
    """A run's tables. The standing ones have today's columns, and any more that the run recorded."""
    records = dict(recorded)
    for name, row_type in STANDING_TABLES.items():
        known, own = describe(row_type), recorded.get(name, TableRecord())
        names = {column.name for column in known.columns}
        columns = (*known.columns, *(column for column in own.columns if column.name not in names))
        records[name] = known.model_copy(update={"columns": columns, "rows": own.rows})
    return {name: records[name] for name in (*STANDING_TABLES, *records)}


def read_table(
    path: Path, columns: Collection[Column], operations: Collection[str] = ()
) -> tuple[pd.DataFrame, Source | None]:
    """A frame with all of `columns`, and `simulated`. A missing file gives no rows.

    The chip's `operations` are recognised in any letter case.
    """
    raw = read_bytes(path, max_bytes=MAX_TABLE_BYTES) if path.exists() else b""
    if raw.count(b"\n") > MAX_ROWS + 1:
        raise InputError(f"{path} has more than the limit of {MAX_ROWS:,} rows")
    # A row that was torn inside a letter must not make the whole file look like another encoding.
    data = (raw if raw.isascii() else to_unicode(raw.rstrip(bytes(range(128, 256)))).encode()).lstrip()
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    start = found.start() if (found := _HEADER.search(data, 0, 10_000)) else 0  # past a title, or `sep=;`
    titles, data = data.count(b"\n", 0, start), data[start:]
    first_line = data[: data.find(b"\n") + 1].decode()
    separator = max(",;\t", key=first_line.count)
    header = [name.strip(' "\r\n').lower() for name in first_line.split(separator)]
    end = whole_records(data)
    torn = _is_torn(data[end:].decode(), header, separator) if first_line else False
    texts = [column.name for column in columns if column.kind not in ("number", "integer")]
    whole = data[:end] if torn else data
    frame = _parse(whole, header, separator, texts, path) if first_line else pd.DataFrame()
    if b'"' in whole and any(
        has_swallowed_row(frame[name].dropna().unique()) for name in texts if name in frame
    ):
        raise InputError(f'{path} is damaged: a stray " has made several rows into one cell')
    frame = _checked(frame.set_axis(frame.index + titles), columns, path)
    if "op" in texts:
        usual = {name.lower(): name for name in operations} | {name: name for name in operations}
        spelled = {op: usual.get(op, usual.get(op.strip().lower(), op)) for op in frame["op"].unique()}
        frame["op"] = frame["op"].map(spelled).astype(str)
    return frame, Source(path.name, len(frame), hashlib.sha256(raw).hexdigest(), torn) if raw else None


def _is_torn(tail: str, header: list[str], separator: str) -> bool:
    """Whether a last line with no line ending stops short, and was not merely saved that way."""
    if not tail.strip():
        return False
    try:
        (cells,) = csv.reader(io.StringIO(tail, newline=""), delimiter=separator, strict=True)
    except (csv.Error, ValueError):
        return True
    last = cells[-1].strip().lower()
    return len(cells) < len(header) or last not in _LAST_CELLS.get(header[-1], {last})


def _has_decimal_commas(data: bytes, separator: str) -> bool:
    numbers = (_QUOTED_DECIMAL if separator == "," else _BARE_DECIMAL).finditer(data)
    return any(not may_mark_thousands(found[1].decode()) for found in numbers)


def _parse(data: bytes, header: list[str], separator: str, texts: list[str], path: Path) -> pd.DataFrame:
    decimal = "," if _has_decimal_commas(data, separator) else "."
    try:
        frame = pd.read_csv(
            io.BytesIO(data),
            sep=separator,
            decimal=decimal,
            header=0,
            names=[name or f"column {index}" for index, name in enumerate(header)],
            skipinitialspace=f"{separator} ".encode() in data[: data.find(b"\n")],
            dtype=dict.fromkeys([*texts, "simulated"], str),
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
    except ValueError as error:
        raise InputError(f"{path} is damaged: {str(error).strip()}") from error
    if len(frame) and not isinstance(frame.index, pd.RangeIndex):
        raise InputError(f"{path} is damaged: its rows have more cells than its header")
    return frame.dropna(how="all")


def _checked(frame: pd.DataFrame, columns: Collection[Column], path: Path) -> pd.DataFrame:
    row_type = STANDING_TABLES.get(path.stem)
    defaults: dict[str, Any] = {field.name: field.default for field in fields(row_type)} if row_type else {}
    checked = {}
    for column in columns:
        name, default = column.name, defaults.get(column.name, _BLANKS.get(column.kind))
        needed = default is MISSING or column.setting or name == _FIGURES.get(path.stem)
        if name not in frame and needed and len(frame):
            raise InputError(f"{path} has no column {name}; `saberkit import` reads other programs' tables")
        cells = frame[name] if name in frame else pd.Series(np.nan, index=frame.index)
        if default is MISSING:
            _refuse(cells, cells.isna(), path, f"has no {name}")
        elif default is not None and cells.hasnans:
            cells = cells.astype(object).where(
                cells.notna(), str(default) if column.kind in _BLANKS else default
            )
        elif column.kind == "number" and not row_type:
            # A lab's own measurement may write these for a figure that it could not work out.
            cells = cells.mask(cells.astype(str).isin(["nan", "inf", "-inf"]))
        checked[name] = _convert(cells, column, path)
    checked["simulated"] = _is_true(frame.get("simulated", pd.Series("", index=frame.index)))
    return pd.DataFrame(checked).reset_index(drop=True)


def _is_true(cells: pd.Series) -> pd.Series:
    return cells.isin([cell for cell in cells.unique() if str(cell).strip().lower() == "true"])


def _convert(cells: pd.Series, column: Column, path: Path) -> pd.Series:
    if column.kind == "outcome":
        outcomes = cells.map({cell: cell.strip().lower() for cell in cells.unique()})
        _refuse(
            cells, ~outcomes.isin(list(Outcome)), path, f"has the outcome {{!r}}, not {', '.join(Outcome)}"
        )
        return outcomes.astype(str)
    if column.kind == "text":
        return cells.map({cell: unguard(cell) for cell in cells.unique()}).astype(str)
    if column.kind == "flag":
        return _is_true(cells).astype("boolean").mask(cells.isna())
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    wrong = ~(numbers.abs() < 1e18) | (numbers % 1 != 0 if column.kind == "integer" else False)
    if column.name == "freq_hz" and path.stem in STANDING_TABLES:
        wrong |= numbers <= 0
    wrong &= cells.notna()
    # One such cell makes pandas leave its whole column unread, so the first wrong cell may be a good one.
    grouped = cells[wrong].map(lambda cell: bool(_GROUPED.search(str(cell))))
    _refuse(cells[wrong], grouped, path, f"has {{!r}} as its {column.name}; use no thousands separators")
    _refuse(cells, wrong, path, f"has {{!r}} as its {column.name}")
    if column.name in _SET_DIGITS:
        return numbers.round(_SET_DIGITS[column.name])
    return numbers.astype("Int64") if column.kind == "integer" else numbers


def _refuse(cells: pd.Series, wrong: pd.Series, path: Path, complaint: str) -> None:
    if wrong.any():
        culprits = cells[wrong]
        cell = repr(str(culprits.iloc[0])[:60])
        raise InputError(f"row {culprits.index[0] + 2} of {path} {complaint.replace('{!r}', cell)}")
