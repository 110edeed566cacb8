"""Writing a run folder so that a crash, a full disk or a second process cannot damage it.

with RunWriter.create("run", simulated=True, plan={"steps": []}) as run:
    run.append(ShmooRow(chip="A", op="keygen", vdd_v=1.2, freq_hz=1e8, outcome=Outcome.PASS))
    run.update(status="complete")
"""

import csv
import io
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, TypeVar, get_args

from filelock import FileLock, Timeout

from saberkit_base.cells import csv_line, unguard, whole_records
from saberkit_base.errors import InputError, SaberkitError
from saberkit_base.rows import LeakageRow, PowerRow, Row, ShmooRow
from saberkit_base.textfile import read_bytes, read_json

FORMAT_VERSION = 1
METADATA_FILE = "run.json"
TABLE_FILES: dict[type[Row], str] = {
    ShmooRow: "shmoo.csv",
    LeakageRow: "leakage.csv",
    PowerRow: "power.csv",
}
MAX_METADATA_BYTES = 16_000_000
MAX_TABLE_BYTES = 600_000_000
MAX_ROWS = 3_000_000

R = TypeVar("R", ShmooRow, LeakageRow, PowerRow)


def read_metadata(folder: Path | str) -> dict[str, Any]:
    """The content of a run's `run.json`."""
    path = Path(folder) / METADATA_FILE
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise InputError(f"{folder} is not a run folder: it has no {METADATA_FILE}")
    metadata = read_json(path, max_bytes=MAX_METADATA_BYTES)
    version = metadata.get("format_version")
    if type(version) is not int or version < 1:
        raise InputError(f"{path} has no valid format_version, so it does not describe a run")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} is in format {version}, and this saberkit reads format {FORMAT_VERSION}; "
            "upgrade saberkit to read it"
        )
    if not isinstance(metadata.get("simulated"), bool):
        raise InputError(f"{path} must say whether the run is simulated, as true or false")
    return metadata


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file, so that a reader or a crash finds either the old content or the new."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    except OSError as error:
        raise SaberkitError(f"cannot write {path}: {error.strerror}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def check_writable(folder: Path) -> None:
    """Raise InputError unless `folder` is a writable folder, or could be made as one."""
    try:
        nearest = next(path for path in (folder, *folder.parents) if path.is_symlink() or path.exists())
    except (OSError, ValueError) as error:
        raise InputError(f"cannot use {folder}: {getattr(error, 'strerror', error)}") from error
    if not nearest.is_dir():
        raise InputError(f"cannot write to {folder}: {nearest} is a file, not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"cannot write to {folder}: {nearest} is read-only")


def column_types(row_type: type[Row]) -> dict[str, type]:
    """The type of each column of a table, whether or not it may be empty."""
    return {field.name: (get_args(field.type) or (field.type,))[0] for field in fields(row_type)}


def _header(row_type: type[Row]) -> list[str]:
    return [*column_types(row_type), "simulated"]


def _cell_reader(kind: type) -> Callable[[str], Any]:
    return unguard if kind is str else lambda cell: kind(cell) if cell else None


class RunWriter:
    """The one writer of a run folder. Get it from `create` or `reopen`, and close it with `with`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.metadata: dict[str, Any] = {}
        self._tables: dict[type[Row], io.FileIO] = {}
        self._lock = FileLock(folder / ".lock", timeout=0, thread_local=False)

    @staticmethod
    def check_free(folder: Path | str) -> None:
        """Raise InputError unless a new run can go in `folder`. Nothing is changed."""
        folder = Path(folder)
        check_writable(folder)
        for name in (METADATA_FILE, *TABLE_FILES.values()):
            if os.path.lexists(folder / name):
                raise InputError(f"{folder} already holds a run ({name} is there); choose another folder")

    @classmethod
    def create(cls, folder: Path | str, *, simulated: bool, plan: dict[str, Any], **metadata: Any) -> Self:
        """Start a run, with the status `running`."""
        cls.check_free(folder)
        writer = cls(Path(folder))
        with writer._opening():
            cls.check_free(folder)  # another process may have been and gone before the lock was ours
            writer.update(
                **{
                    "format_version": FORMAT_VERSION,
                    "simulated": simulated,
                    "status": "running",
                    "error": None,
                    "started": datetime.now(UTC).isoformat(timespec="seconds"),
                    "plan": plan,
                    **metadata,
                }
            )
        return writer

    @classmethod
    def reopen(cls, folder: Path | str) -> Self:
        """Take up a run again, dropping any row that a crash left half written."""
        read_metadata(folder)
        writer = cls(Path(folder))
        with writer._opening():
            writer.metadata = read_metadata(folder)
        return writer

    @contextmanager
    def _opening(self) -> Iterator[None]:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
            yield
            for row_type in TABLE_FILES:
                self._open_table(row_type)
            self._sync_folder()
        except BaseException as error:
            self.close()
            if isinstance(error, Timeout):
                raise InputError(f"{self.folder} is in use by another saberkit process") from error
            if isinstance(error, OSError):
                raise InputError(f"cannot write to {self.folder}: {error.strerror}") from error
            raise

    def _open_table(self, row_type: type[Row]) -> None:
        path = self.folder / TABLE_FILES[row_type]
        table = self._tables[row_type] = io.FileIO(path, "a")
        data = read_bytes(path, max_bytes=MAX_TABLE_BYTES)
        header = csv_line(_header(row_type))
        if header.startswith(data):
            self._write(table, header[len(data) :])
        elif not data.removeprefix(b"\xef\xbb\xbf").startswith((header, header[:-1] + b"\r\n")):
            raise InputError(f"another program changed the columns or the encoding of {path}; restore it")
        elif (end := whole_records(data)) < len(data):
            table.truncate(end)

    def _sync_folder(self) -> None:
        with suppress(OSError):  # Windows and some network file systems cannot sync a folder
            descriptor = os.open(self.folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def _write(self, table: io.FileIO, data: bytes) -> None:
        size = table.seek(0, os.SEEK_END)
        try:
            while data:
                data = data[table.write(data) :]
            os.fsync(table.fileno())
        except BaseException as error:
            with suppress(OSError):
                table.truncate(size)
            if isinstance(error, OSError):
                raise SaberkitError(
                    f"cannot write {table.name!s}: {error.strerror}; the earlier rows are safe"
                ) from error
            raise

    def append(self, *rows: Row) -> None:
        """Put rows on disk before returning. A table never keeps part of a row."""
        for row_type, table in self._tables.items():
            lines = [
                csv_line([*vars(row).values(), self.metadata["simulated"]])
                for row in rows
                if isinstance(row, row_type)
            ]
            if lines:
                self._write(table, b"".join(lines))

    def rows(self, row_type: type[R]) -> list[R]:
        """The rows of one table so far, exactly as they were appended."""
        path = self.folder / TABLE_FILES[row_type]
        text = read_bytes(path, max_bytes=MAX_TABLE_BYTES).decode(errors="replace")
        readers = {name: _cell_reader(kind) for name, kind in column_types(row_type).items()}
        records = csv.reader(io.StringIO(text, newline=""))
        try:
            next(records)
            return [
                row_type(
                    **{
                        name: read(cell)
                        for (name, read), cell in zip(readers.items(), record[:-1], strict=True)
                    }
                )
                for record in records
                if record
            ]
        except (ValueError, csv.Error) as error:
            raise InputError(f"line {records.line_num} of {path} is damaged: {error}") from error

    def update(self, **changes: Any) -> None:
        """Set fields of `run.json`."""
        text = json.dumps(self.metadata | changes, indent=2, default=str)
        write_atomically(self.folder / METADATA_FILE, f"{text}\n".encode())
        self.metadata = json.loads(text)

    def close(self) -> None:
        """Let go of the folder. The status stays as it was last set."""
        for table in self._tables.values():
            table.close()
        self._lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
