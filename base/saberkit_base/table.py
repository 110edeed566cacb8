"""One table of a run, as its writer sees it: rows are appended and synced, and read back exactly."""

import csv
import io
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

from saberkit_base.cells import csv_line, has_swallowed_row, join_cells, unguard, whole_records
from saberkit_base.columns import column_types, settings
from saberkit_base.errors import InputError, SaberkitError
from saberkit_base.files import sync_folder, write_atomically
from saberkit_base.rows import Row
from saberkit_base.textfile import read_bytes, to_unicode

MAX_TABLE_BYTES = 600_000_000
MAX_ROWS = 3_000_000

RowT = TypeVar("RowT", bound=Row)


class Table(Generic[RowT]):
    """Making one reads and checks the file. Nothing is changed until `open`."""

    def __init__(self, folder: Path, row_type: type[RowT], simulated: bool) -> None:
        self.path = folder / f"{row_type.table}.csv"
        self._row_type = row_type
        self._simulated = simulated
        self._types = column_types(row_type)
        self._required = ["step", *settings(row_type), "outcome"]
        self._header = [*self._types, "simulated"]
        self._file: io.FileIO | None = None
        self.count = len(self.rows())

    def rows(self) -> list[RowT]:
        return [self._row(line, cells) for line, cells in self._records(self._whole())]

    def open(self) -> None:
        """Drop a torn last row, and bring a table that has other columns or another encoding up to date."""
        if self._file:
            return
        data, header = self._whole(), csv_line(self._header)
        if data and not (data.startswith(header) and data.endswith(b"\n") and data.isascii()):
            records = [cells for _, cells in self._records(data)]
            theirs = (name for cells in records[:1] for name in cells if name not in self._header)
            self._header[-1:-1] = theirs  # a person's notes, or a later release's columns
            data = self._rewrite(records)
        try:
            self._file = io.FileIO(self.path, "a")
            self._file.truncate(len(data))
        except OSError as error:
            raise InputError(f"cannot write to {self.path}: {error.strerror}") from error
        if not data:
            self._write(header)
            sync_folder(self.path.parent)

    def append(self, rows: Iterable[Row]) -> None:
        self.open()
        cells = [vars(row) | {"simulated": self._simulated} for row in rows]
        self._write(b"".join(csv_line(map(row.get, self._header)) for row in cells))
        self.count += len(cells)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _whole(self) -> bytes:
        """The file without its torn last row."""
        data = read_bytes(self.path, max_bytes=MAX_TABLE_BYTES) if self.path.exists() else b""
        if b"\n" not in data and b"\r" not in data:
            return b""  # at most a heading
        return data[: whole_records(data)] or data

    def _records(self, data: bytes) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's first line, and its cells by column."""
        reader = csv.reader(io.StringIO(to_unicode(data), newline=""))
        line = 1
        try:
            header = [name.strip().lower() for name in next(reader, self._header)]
            if not set(self._required) <= set(header):
                raise InputError(
                    f"another program changed the heading of {self.path}; save it with commas between the "
                    f"cells, and {', '.join(self._required)} in its first line"
                )
            line = reader.line_num + 1
            for cells in reader:
                if has_swallowed_row(cells):
                    raise ValueError('a stray " joins it to the rows below')
                if any(cells):
                    if len(cells) != len(header):
                        raise ValueError(f"it has {len(cells)} cells, and the heading {len(header)}")
                    yield line, dict(zip(header, cells, strict=True))
                line = reader.line_num + 1
        except InputError:
            raise
        except (ValueError, csv.Error) as error:
            raise InputError(f"line {line} of {self.path} is damaged: {error}") from error

    def _row(self, line: int, cells: dict[str, str]) -> RowT:
        values: dict[str, Any] = {}
        for name, kind in self._types.items():
            cell = cells.get(name, "")
            try:
                if cell or name in self._required:
                    values[name] = _value(cell, kind)
            except ValueError:
                raise InputError(f"line {line} of {self.path} has {cell[:60]!r} as its {name}") from None
        return self._row_type(**values)

    def _rewrite(self, records: list[dict[str, str]]) -> bytes:
        filled = ({"simulated": str(self._simulated).lower()} | cells for cells in records)
        lines = [self._header, *([cells.get(name, "") for name in self._header] for cells in filled)]
        data = b"".join(map(join_cells, lines))
        write_atomically(self.path, data)
        return data

    def _write(self, data: bytes) -> None:
        assert self._file
        size = self._file.seek(0, os.SEEK_END)
        try:
            while data:
                data = data[self._file.write(data) :]
            os.fsync(self._file.fileno())
        except BaseException as error:
            with suppress(OSError):
                self._file.truncate(size)
            if isinstance(error, OSError):
                raise SaberkitError(
                    f"cannot write {self.path}: {error.strerror}; the earlier rows are safe"
                ) from error
            raise


def _value(cell: str, kind: type) -> Any:
    if kind is str:
        return unguard(cell)
    if kind is bool:
        return bool(("false", "true").index(cell.strip().lower()))
    value = kind(cell.strip().lower())
    if kind is float and not math.isfinite(value):
        raise ValueError(cell)
    return value
