"""Writing a run folder so that a crash, a full disk or a second process cannot damage it.

with RunWriter.create("run", simulated=True, plan={"steps": []}) as run:
    run.append(ShmooRow(chip="A", op="keygen", vdd_v=1.2, freq_hz=1e8, outcome=Outcome.PASS))
    run.update(status="complete")
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout
from pydantic_core import to_jsonable_python

from saberkit_base.columns import describe
from saberkit_base.errors import InputError
from saberkit_base.files import check_writable, write_atomically
from saberkit_base.record import FORMAT_VERSION, METADATA_FILE, Basis, RunRecord, read_metadata
from saberkit_base.rows import LeakageRow, PowerRow, Row, ShmooRow
from saberkit_base.table import RowT, Table

# Every run has these tables, even if empty, since programs that read runs may count on them.
STANDING_TABLES: tuple[type[Row], ...] = (ShmooRow, LeakageRow, PowerRow)


class RunWriter:
    """The one writer of a run folder. Get it from `create` or `reopen`, and close it with `with`.

    `metadata` is `run.json` as it is written, and `record` is the same, typed.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.metadata: dict[str, Any] = {}
        self.record = RunRecord.of({"simulated": False})
        self._tables: dict[type[Row], Table[Any]] = {}
        self._lock = FileLock(folder / ".lock", timeout=0, thread_local=False)

    @staticmethod
    def check_free(folder: Path | str, *row_types: type[Row]) -> None:
        """Raise InputError unless a new run, with these further tables, can go in `folder`."""
        folder = Path(folder)
        check_writable(folder)
        for name in (METADATA_FILE, *(f"{kind.table}.csv" for kind in (*STANDING_TABLES, *row_types))):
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
                    "basis": Basis.SIMULATED if simulated else Basis.SILICON,
                    "status": "running",
                    "error": None,
                    "started": datetime.now(UTC).isoformat(timespec="seconds"),
                    "plan": plan,
                    **metadata,
                }
            )
            writer.open_tables(*STANDING_TABLES)
        return writer

    @classmethod
    def reopen(cls, folder: Path | str) -> Self:
        """Take up a run again. A damaged table is refused, and nothing is changed until a table is opened."""
        read_metadata(folder)
        writer = cls(Path(folder))
        with writer._opening():
            writer.metadata = read_metadata(folder)
            writer.record = RunRecord.of(writer.metadata, writer.folder / METADATA_FILE)
            for row_type in STANDING_TABLES:
                writer._table(row_type)
        return writer

    @contextmanager
    def _opening(self) -> Iterator[None]:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
            yield
        except BaseException as error:
            self.close()
            if isinstance(error, Timeout):
                raise InputError(f"{self.folder} is in use by another saberkit process") from error
            if isinstance(error, OSError):
                raise InputError(f"cannot write to {self.folder}: {error.strerror}") from error
            raise

    def _table(self, row_type: type[RowT]) -> Table[RowT]:
        if row_type not in self._tables:
            describe(row_type)
            if any(other.table == row_type.table for other in self._tables):
                raise InputError(f"{row_type.__name__} needs a table of its own: {row_type.table} is taken")
            self._tables[row_type] = Table(self.folder, row_type, self.record.simulated)
        return self._tables[row_type]

    def open_tables(self, *row_types: type[Row]) -> None:
        """Describe these tables in `run.json`, and make or repair their files."""
        tables = [self._table(row_type) for row_type in row_types]
        known = self.record.tables
        described = {
            kind.table: describe(kind).model_copy(
                update={"rows": known[kind.table].rows if kind.table in known else None}
            )
            for kind in row_types
        }
        if known | described != known:
            self.update(tables=known | described)
        for table in tables:
            table.open()

    def append(self, *rows: Row) -> None:
        """Put rows on disk before returning. A table never keeps part of a row."""
        for row_type in dict.fromkeys(type(row) for row in rows):
            if row_type.table not in self.record.tables:
                self.open_tables(row_type)
            self._table(row_type).append(row for row in rows if type(row) is row_type)

    def rows(self, row_type: type[RowT]) -> list[RowT]:
        """The rows of one table so far, exactly as they were appended."""
        return self._table(row_type).rows()

    def update(self, **changes: Any) -> None:
        """Set keys of `run.json`. A final `status` also notes how many rows each table has."""
        if changes.get("status", "running") != "running":
            counts = {kind.table: table.count for kind, table in self._tables.items()}
            changes["tables"] = {
                name: table.model_copy(update={"rows": counts.get(name, table.rows)})
                for name, table in self.record.tables.items()
            }
        metadata = self.metadata | to_jsonable_python(changes, fallback=str)
        record = RunRecord.of(metadata)
        write_atomically(self.folder / METADATA_FILE, f"{json.dumps(metadata, indent=2)}\n".encode())
        self.metadata, self.record = metadata, record

    def close(self) -> None:
        """Let go of the folder. The status stays as it was last set."""
        for table in self._tables.values():
            table.close()
        self._lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
