"""Reading a run's tables into checked pandas frames, even while the run is writing them."""

import csv
import hashlib
import io
import re
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from saberkit_analysis.edges import usual_op
from saberkit_base.cells import unguard, whole_records
from saberkit_base.columns import column_types
from saberkit_base.errors import InputError
from saberkit_base.rows import LeakageRow, Outcome, PowerRow, Row
from saberkit_base.table import MAX_ROWS, MAX_TABLE_BYTES
from saberkit_base.textfile import read_bytes, to_unicode

_LAST_CELLS: dict[str, set[str]] = {"simulated": {"true", "false"}, "outcome": set(Outcome)}
_SET_DIGITS = {"vdd_v": 9, "freq_hz": 3}  # so that 0.1 + 0.2 and 0.3 are one set value
_FIGURES: dict[type[Row], str] = {LeakageRow: "current_a", PowerRow: "power_w"}
_HEADER = re.compile(rb"^[^\n]*vdd_v", re.IGNORECASE | re.MULTILINE)
# Between commas a decimal comma is quoted, and must not be one that could mark thousands.
_QUOTED_DECIMAL = re.compile(rb'"-?(0,\d+|\d+,\d\d?|\d+,\d{4,}|\d,\d+[eE][+-]?\d+)"')
_BARE_DECIMAL = re.compile(rb'[;\t\n]"?-?\d+,\d')


@dataclass(frozen=True)
class Source:
    """The file behind a frame. `torn` says that its last row was cut short, and left out."""

    name: str
    rows: int
    sha256: str
    torn: bool


def read_table(path: Path, row_type: type[Row]) -> tuple[pd.DataFrame, Source | None]:
    """A frame with every column of `row_type` and `simulated`. A missing file gives no rows."""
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
    frame = _parse(data[:end] if torn else data, header, separator, path) if first_line else pd.DataFrame()
    frame = _checked(frame.set_axis(frame.index + titles), row_type, path)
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


def _parse(data: bytes, header: list[str], separator: str, path: Path) -> pd.DataFrame:
    decimal = "," if (_QUOTED_DECIMAL if separator == "," else _BARE_DECIMAL).search(data) else "."
    text_columns = ("chip", "op", "outcome", "detail", "simulated")
    try:
        frame = pd.read_csv(
            io.BytesIO(data),
            sep=separator,
            decimal=decimal,
            header=0,
            names=[name or f"column {index}" for index, name in enumerate(header)],
            skipinitialspace=f"{separator} ".encode() in data[: data.find(b"\n")],
            dtype=dict.fromkeys(text_columns, str),
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
    except ValueError as error:
        raise InputError(f"{path} is damaged: {str(error).strip()}") from error
    if len(frame) and not isinstance(frame.index, pd.RangeIndex):
        raise InputError(f"{path} is damaged: its rows have more cells than its header")
    return frame.dropna(how="all")


def _checked(frame: pd.DataFrame, row_type: type[Row], path: Path) -> pd.DataFrame:
    defaults: dict[str, Any] = {field.name: field.default for field in fields(row_type)}
    columns = {}
    for name, kind in column_types(row_type).items():
        required = defaults[name] is MISSING
        if name not in frame and (required or name == _FIGURES.get(row_type)) and len(frame):
            raise InputError(f"{path} has no column {name}; `saberkit import` reads other programs' tables")
        cells = frame[name] if name in frame else pd.Series(np.nan, index=frame.index)
        if required:
            _refuse(cells, cells.isna(), path, f"has no {name}")
        elif defaults[name] is not None:
            default = str(defaults[name]) if issubclass(kind, str) else defaults[name]
            cells = cells.astype(object).where(cells.notna(), default) if cells.hasnans else cells
        columns[name] = _convert(cells, name, kind, path)
    flags = frame["simulated"] if "simulated" in frame else pd.Series("", index=frame.index)
    columns["simulated"] = flags.isin([flag for flag in flags.unique() if str(flag).lower() == "true"])
    return pd.DataFrame(columns).reset_index(drop=True)


def _convert(cells: pd.Series, name: str, kind: type, path: Path) -> pd.Series:
    if kind is Outcome:
        outcomes = cells.map({cell: cell.strip().lower() for cell in cells.unique()})
        _refuse(
            cells, ~outcomes.isin(list(Outcome)), path, f"has the outcome {{!r}}, not {', '.join(Outcome)}"
        )
        return outcomes.astype(str)
    if kind is str:
        spell = usual_op if name == "op" else str
        return cells.map({cell: spell(unguard(cell)) for cell in cells.unique()}).astype(str)
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    wrong = ~(numbers.abs() < 1e18) | (numbers % 1 != 0 if kind is int else False)
    _refuse(cells, wrong & cells.notna(), path, f"has {{!r}} as its {name}")
    if name == "freq_hz":
        _refuse(cells, numbers <= 0, path, "has {!r} as its freq_hz")
    if name in _SET_DIGITS:
        return numbers.round(_SET_DIGITS[name])
    return numbers.astype("Int64") if kind is int else numbers


def _refuse(cells: pd.Series, wrong: pd.Series, path: Path, complaint: str) -> None:
    if wrong.any():
        culprits = cells[wrong]
        raise InputError(
            f"row {culprits.index[0] + 2} of {path} {complaint.format(str(culprits.iloc[0])[:60])}"
        )
