"""A run as STDF V4: a part for each chip, an FTR for each shmoo attempt and a PTR for each measured value."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd
from Semi_ATE import STDF

from saberkit_analysis.edges import in_order
from saberkit_analysis.run import Run, load_run
from saberkit_analysis.study import lookup
from saberkit_base.errors import InputError
from saberkit_base.files import check_writable, write_atomically
from saberkit_base.rows import Outcome

_FAILED, _NO_VERDICT, _ABORTED, _UNRELIABLE, _NO_RESULT, _ALARM = 0x80, 0x40, 0x20, 0x04, 0x02, 0x01
_SPOILED = _NO_VERDICT | _ABORTED | _UNRELIABLE | _ALARM
_FAIL_ADDRESS_ABSENT, _FAIL_COUNT_ABSENT = 0x02, 0x08
_NO_LIMITS = 0xCE
_PART_HAS_NO_VERDICT = 0x10
_LITTLE_ENDIAN_CPU = 2
_FIRST_BYTES = (b"\x02\x00\x00\x0a", b"\x00\x02\x00\x0a")  # the header of a FAR, in either byte order
_SITE = {"HEAD_NUM": 1, "SITE_NUM": 1}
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

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def _identity(self, kind: str, row: dict[Any, Any]) -> dict[str, Any]:
        clock = f" freq_hz={row['freq_hz']:.12g}" if "freq_hz" in row else ""
        name = f"{kind} vdd_v={row['vdd_v']:.9g}{clock}" + (f" op={row['op']}" if "op" in row else "")
        return {"TEST_NUM": self._numbers.setdefault(name, len(self._numbers) + 1), "TEST_TXT": name, **_SITE}

    def attempt(self, row: dict[Any, Any]) -> bytes:
        outcome, vector = Outcome(row["outcome"]), _count(row["vector"])
        bits, address = _count(row["wrong_bits"]), _count(row["first_wrong_address"])
        present = _FAIL_COUNT_ABSENT * (bits is not None) | _FAIL_ADDRESS_ABSENT * (address is not None)
        return _record(
            "FTR",
            **self._identity("shmoo", row),
            TEST_FLG=_flags(_verdict(outcome)),
            OPT_FLAG=_flags(0xFF & ~present),
            NUM_FAIL=bits or 0,
            REL_VADR=address or 0,
            RTN_ICNT=0,
            PGM_ICNT=0,
            VECT_NAM="" if vector is None else str(vector),
            RSLT_TXT=outcome.value,
        )

    def value(self, kind: str, row: dict[Any, Any], column: str, unit: str) -> bytes:
        """Characterization has no limits, so a good value neither passes nor fails."""
        outcome = Outcome(row["outcome"])
        valid = outcome is Outcome.PASS and pd.notna(row[column])
        return _record(
            "PTR",
            **self._identity(kind, row),
            TEST_FLG=_flags(_NO_VERDICT if valid else _NO_RESULT | (_verdict(outcome) or _NO_VERDICT)),
            RESULT=float(row[column]) if valid else 0.0,
            ALARM_ID="" if outcome.judges_chip else outcome.value,
            OPT_FLAG=_flags(_NO_LIMITS),
            UNITS=unit,
        )

    def results(self, shmoo: pd.DataFrame, leakage: pd.DataFrame, power: pd.DataFrame) -> Iterator[bytes]:
        yield from map(self.attempt, shmoo.to_dict("records"))
        for row in leakage.to_dict("records"):
            yield self.value("leakage_a", row, "current_a", "A")
        for row in power.to_dict("records"):
            for column, unit in _POWER_VALUES.items():
                if column == "power_w" or pd.notna(row[column]):
                    yield self.value(column, row, column, unit)


def _start_time(run: Run) -> int:
    with suppress(ValueError, TypeError, OverflowError):
        return _count(datetime.fromisoformat(run.metadata.get("started", "")).timestamp()) or 0
    return 0


def _records(run: Run) -> Iterator[bytes]:
    def text(*path: str) -> str:
        value = lookup(run.metadata, *path)
        return "" if value is None else str(value)

    start, mark = _start_time(run), "SIMULATED: not measured on silicon" if run.simulated else ""
    yield _record("FAR", CPU_TYPE=_LITTLE_ENDIAN_CPU, STDF_VER=4)
    yield _record(
        "MIR",
        SETUP_T=start,
        START_T=start,
        STAT_NUM=1,
        MODE_COD="E",
        LOT_ID=run.folder.resolve().name + (" (simulated)" if run.simulated else ""),
        PART_TYP=text("chip", "core"),
        TSTR_TYP="saberkit simulated" if run.simulated else "saberkit",
        JOB_NAM=text("plan", "name"),
        EXEC_TYP="saberkit",
        EXEC_VER=text("versions", "saberkit"),
        TST_TEMP=text("plan", "temperature_c"),
        USER_TXT=mark,
    )
    tables, tests = (run.shmoo, run.leakage, run.power), _Tests()
    places = [table.groupby("chip").indices for table in tables]
    chips = in_order(str(chip) for rows in places for chip in rows)
    for chip in chips:
        results = list(
            tests.results(
                *(table.iloc[rows.get(chip, [])] for table, rows in zip(tables, places, strict=True))
            )
        )
        yield _record("PIR", **_SITE)
        yield from results
        flags, count = _flags(_PART_HAS_NO_VERDICT), min(len(results), 0xFFFF)
        yield _record("PRR", **_SITE, PART_FLG=flags, NUM_TEST=count, HARD_BIN=1, PART_ID=chip, PART_TXT=mark)
    yield _record("HBR", HEAD_NUM=255, HBIN_NUM=1, HBIN_CNT=len(chips), HBIN_NAM="characterized")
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
