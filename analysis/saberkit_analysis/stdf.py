"""A run as STDF V4: a part for each chip, an FTR for each shmoo attempt and a PTR for each measured value."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd
from Semi_ATE import STDF

from saberkit_analysis.described import DescribedTable
from saberkit_analysis.edges import in_order
from saberkit_analysis.run import Run, load_run, lookup
from saberkit_analysis.wording import basis_mark, marked
from saberkit_base.errors import InputError
from saberkit_base.files import check_writable, write_atomically
from saberkit_base.record import Basis
from saberkit_base.rows import Outcome, Row

_FAILED, _NO_VERDICT, _ABORTED, _UNRELIABLE, _NO_RESULT, _ALARM = 0x80, 0x40, 0x20, 0x04, 0x02, 0x01
_SPOILED = _NO_VERDICT | _ABORTED | _UNRELIABLE | _ALARM
_FAIL_ADDRESS_ABSENT, _FAIL_COUNT_ABSENT = 0x02, 0x08
_NO_LIMITS = 0xCE
_PART_HAS_NO_VERDICT, _PART_FAILED = 0x10, 0x08
_CHARACTERIZED_BIN, _GIVEN_UP_BIN = 1, 2
_MARKS = {Basis.SIMULATED: "SIMULATED: not measured on silicon", Basis.FPGA: "FPGA: measured on an FPGA"}
_SHARED_COLUMNS = {field.name for field in fields(Row)}
_LITTLE_ENDIAN_CPU = 2
_FIRST_BYTES = (b"\x02\x00\x00\x0a", b"\x00\x02\x00\x0a")  # the header of a FAR, in either byte order
_SITE = {"HEAD_NUM": 1, "SITE_NUM": 1}
_UNITS = {"°C": "degC", "Ω": "ohm"}  # STDF is ASCII
_POINT = ("vdd_v", "freq_hz", "op")
_POWER_VALUES = {
    "power_w": "W",
    "static_w": "W",
    "dynamic_w": "W",
    "io_power_w": "W",
    "energy_j": "J",
    "latency_s": "s",
    "cycles": "",
}


def _flags(byte: int) -> list[str]:
    return list(f"{byte:08b}")


def _record(kind: str, **fields: Any) -> bytes:
    record = getattr(STDF, kind)("V4", "<")
    for name, value in fields.items():
        # STDF strings are ASCII, and at most 255 long.
        text = isinstance(value, str) and value.encode("ascii", "backslashreplace").decode()[:255]
        record.set_value(name, text or value)
    return bytes(record.__repr__())  # this is how the library packs a record


def _verdict(outcome: Outcome) -> int:
    return 0 if outcome is Outcome.PASS else _FAILED if outcome.judges_chip else _SPOILED


def _count(value: Any) -> int | None:
    return int(value) if pd.notna(value) and 0 <= value < 2**32 else None


class _Tests:
    """Writes results, and gives each named test one number for all parts."""

    def __init__(self, run: Run) -> None:
        self._numbers: dict[str, int] = {}
        self._tables = {name: DescribedTable(name, run.record.tables[name]) for name in run.others}
        # STDF has one temperature for a file. Of several, each test's name says its own.
        self._conditions = ["temperature_c"] if len(run.by_temperature) > 1 else []

    def _identity(self, kind: str, row: dict[Any, Any], settings: Sequence[str] = _POINT) -> dict[str, Any]:
        values = {key: row[key] for key in (*settings, *self._conditions) if pd.notna(row.get(key))}
        name = " ".join(
            [kind, *(f"{k}={v:.12g}" if isinstance(v, float) else f"{k}={v}" for k, v in values.items())]
        )
        return {"TEST_NUM": self._numbers.setdefault(name, len(self._numbers) + 1), "TEST_TXT": name, **_SITE}

    def attempt(self, row: dict[Any, Any], kind: str = "shmoo", settings: Sequence[str] = _POINT) -> bytes:
        outcome, vector = Outcome(row["outcome"]), _count(row.get("vector"))
        bits, address = _count(row.get("wrong_bits")), _count(row.get("first_wrong_address"))
        present = _FAIL_COUNT_ABSENT * (bits is not None) | _FAIL_ADDRESS_ABSENT * (address is not None)
        return _record(
            "FTR",
            **self._identity(kind, row, settings),
            TEST_FLG=_flags(_verdict(outcome)),
            OPT_FLAG=_flags(0xFF & ~present),
            NUM_FAIL=bits or 0,
            REL_VADR=address or 0,
            RTN_ICNT=0,
            PGM_ICNT=0,
            VECT_NAM="" if vector is None else str(vector),
            RSLT_TXT=outcome.value,
        )

    def value(
        self, kind: str, row: dict[Any, Any], column: str, unit: str, settings: Sequence[str] = _POINT
    ) -> bytes:
        """Characterization has no limits, so a good value neither passes nor fails."""
        outcome = Outcome(row.get("outcome", Outcome.PASS))
        valid = outcome.judges_chip and pd.notna(row[column])
        return _record(
            "PTR",
            **self._identity(kind, row, settings),
            TEST_FLG=_flags((_verdict(outcome) or _NO_VERDICT) | (0 if valid else _NO_RESULT)),
            RESULT=float(row[column]) if valid else 0.0,
            ALARM_ID="" if outcome.judges_chip else outcome.value,
            OPT_FLAG=_flags(_NO_LIMITS),
            UNITS=unit,
        )

    def _other(self, table: DescribedTable, row: dict[Any, Any]) -> Iterator[bytes]:
        """A row of a table that is known only from the run's record: its verdict, then each number in it."""
        settings = [each.name for each in table.shown if each.setting and each.name != "chip"]
        if "outcome" in row:
            yield self.attempt(row, table.name, settings)
        for each in table.shown:
            own = not each.setting and each.name not in _SHARED_COLUMNS
            if own and each.kind in ("number", "integer", "flag") and pd.notna(row[each.name]):
                yield self.value(
                    f"{table.name}.{each.name}", row, each.name, _UNITS.get(each.unit, each.unit), settings
                )

    def results(self, table: str, rows: pd.DataFrame) -> Iterator[bytes]:
        for row in rows.to_dict("records"):
            if table == "shmoo":
                yield self.attempt(row)
            elif table == "leakage":
                yield self.value("leakage_a", row, "current_a", "A")
            elif table == "power":
                for column, unit in _POWER_VALUES.items():
                    if column == "power_w" or pd.notna(row[column]):
                        yield self.value(column, row, column, unit)
            else:
                yield from self._other(self._tables[table], row)


def left_out(run: Run) -> list[str]:
    """The files that a run's STDF does not hold: those with no `chip` column, or not described at all."""
    return [*(f"{name}.csv" for name, rows in run.others.items() if "chip" not in rows), *run.unread_files]


def _start_time(run: Run) -> int:
    with suppress(ValueError, TypeError, OverflowError):
        return _count(datetime.fromisoformat(run.metadata.get("started", "")).timestamp()) or 0
    return 0


def _records(run: Run) -> Iterator[bytes]:
    def text(*path: str) -> str:
        value = lookup(run.metadata, *path)
        return "" if value is None else str(value)

    start, mark = _start_time(run), _MARKS.get(run.basis, "")
    yield _record("FAR", CPU_TYPE=_LITTLE_ENDIAN_CPU, STDF_VER=4)
    yield _record(
        "MIR",
        SETUP_T=start,
        START_T=start,
        STAT_NUM=1,
        MODE_COD="E",
        LOT_ID=marked(run.folder.resolve().name, run.basis),
        PART_TYP=text("chip", "core") or text("chip", "name"),
        TSTR_TYP=f"saberkit {basis_mark([run.basis])}".strip(),
        JOB_NAM=text("plan", "name"),
        EXEC_TYP="saberkit",
        EXEC_VER=text("versions", "saberkit"),
        TST_TEMP=", ".join(str(each) for each in run.by_temperature if each is not None),
        USER_TXT=mark,
    )
    for name in left_out(run):
        yield _record("DTR", TEXT_DAT=f"Not exported: {name}")
    tables, tests = {name: rows for name, rows in run.tables.items() if "chip" in rows}, _Tests(run)
    places = {name: rows.groupby("chip").indices for name, rows in tables.items()}
    skipped = run.record.skipped
    chips = in_order([*skipped, *(str(chip) for rows in places.values() for chip in rows)])
    for chip in chips:
        results = [
            result
            for name, rows in tables.items()
            for result in tests.results(name, rows.iloc[places[name].get(chip, [])])
        ]
        yield _record("PIR", **_SITE)
        yield from results
        yield _record(
            "PRR",
            **_SITE,
            PART_FLG=_flags(_PART_FAILED if chip in skipped else _PART_HAS_NO_VERDICT),
            NUM_TEST=min(len(results), 0xFFFF),
            HARD_BIN=_GIVEN_UP_BIN if chip in skipped else _CHARACTERIZED_BIN,
            PART_ID=chip,
            PART_TXT="; ".join(filter(None, [mark, skipped.get(chip)])),
        )
    working = len(chips) - len(skipped)
    yield _record(
        "HBR", HEAD_NUM=255, HBIN_NUM=_CHARACTERIZED_BIN, HBIN_CNT=working, HBIN_NAM="characterized"
    )
    if skipped:
        yield _record(
            "HBR",
            HEAD_NUM=255,
            HBIN_NUM=_GIVEN_UP_BIN,
            HBIN_CNT=len(skipped),
            HBIN_PF="F",
            HBIN_NAM="given up",
        )
    yield _record("PCR", HEAD_NUM=255, PART_CNT=len(chips))
    seconds = run.metadata.get("bench_time_s")
    finish = _count(start + seconds) if isinstance(seconds, int | float) else None
    yield _record("MRR", FINISH_T=finish or start, EXC_DESC=text("status"))


def _is_stdf(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                return stream.read(4) in _FIRST_BYTES
    return False


def export_stdf(run: Run | Path | str, out: Path | str | None = None) -> Path:
    """Write a run, or the run in a folder, to `out`: by default `run.stdf` in that folder.

    An existing file is replaced only if it is STDF too.
    """
    run = run if isinstance(run, Run) else load_run(run)
    path = run.folder / "run.stdf" if out is None else Path(out)
    check_writable(path.parent)
    if os.path.lexists(path) and not _is_stdf(path):
        raise InputError(f"{path} exists and is not an STDF file; choose another name")
    write_atomically(path, b"".join(_records(run)))
    return path
