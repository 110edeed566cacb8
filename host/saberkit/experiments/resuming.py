"""Whether a run folder, which a person may have touched, can go on as the run that it was."""

import hashlib
import json
from pathlib import Path
from typing import Any

from saberkit import tomlfile
from saberkit.bench import Bench
from saberkit.errors import InputError
from saberkit.experiments.plan import Plan
from saberkit.profiles import Chip, load_chip
from saberkit.usercode import MAX_CODE_BYTES
from saberkit_base.files import write_atomically
from saberkit_base.record import METADATA_FILE, Basis, RunRecord, read_metadata, read_record
from saberkit_base.rows import Outcome, Row, ShmooRow
from saberkit_base.store import STANDING_TABLES, RunWriter
from saberkit_base.textfile import read_bytes, read_text


def plan_digest(plan: dict[str, Any]) -> str:
    """Of a plan's record, but for the chips that its `best` steps come to name."""
    steps = [step | {"chips": None} if step.get("best") else step for step in plan["steps"]]
    return hashlib.sha256(json.dumps(plan | {"steps": steps}, sort_keys=True).encode()).hexdigest()


def _copy_of(folder: Path, file: Path, owner: str) -> Path:
    return folder / "code" / f"{owner}-{file.name}"


def keep_code(folder: Path, file: Path, owner: str) -> None:
    """Keep a user's file with the rows that it measured. Only resuming ever runs the copy."""
    write_atomically(_copy_of(folder, file, owner), read_bytes(file, max_bytes=MAX_CODE_BYTES))


def same_code(folder: Path, file: Path, owner: str) -> Path:
    """The file that the run began with, or the run's copy if the file is gone."""
    copies = list(folder.glob(f"code/{owner}-*"))
    if not copies:
        return file
    if not file.is_file():
        return copies[0]
    if read_text(file, max_bytes=MAX_CODE_BYTES) != read_text(copies[0], max_bytes=MAX_CODE_BYTES):
        raise InputError(
            f"{file} is not the code that the run began with. Restore it from {copies[0]}; or, if the rows "
            "so far are still right, delete that copy"
        )
    return file


def resumable_record(folder: Path) -> RunRecord:
    record = read_record(folder)
    if record.bench is None:
        raise InputError(f"{folder} was not measured by saberkit, so it cannot be resumed")
    steps = (record.plan or {}).get("steps")
    whole = isinstance(steps, list) and all(isinstance(step, dict) for step in steps)
    if not (record.plan and whole) or record.plan_sha256 not in (None, plan_digest(record.plan)):
        raise InputError(
            f"the plan in {folder / METADATA_FILE} was edited, so the rows may not be its own; restore it, "
            "or measure the new plan into another folder and report the two together"
        )
    return record


def stored_plan(folder: str | Path, chip: Chip[Any, Any] | None = None) -> Plan:
    """The plan of a run. Like any plan, it loads the code that it names."""
    folder = Path(folder)
    record = resumable_record(folder)
    assert record.plan
    steps = [
        step | {"file": same_code(folder, Path(str(step["file"])), f"step{number}")}
        if step.get("file")
        else step
        for number, step in enumerate(record.plan["steps"], 1)
    ]
    chip = chip or load_chip(record.chip.profile or "saberkit")
    return tomlfile.validate(Plan, record.plan | {"steps": steps}, f"the plan of {folder}", chip=chip)


def require_same_bench(bench: Bench, record: RunRecord, plan: Plan, folder: Path) -> None:
    # Only a powered chip tells whether it is the FPGA stand-in, so the session checks that part.
    known = bench.devices.has_own_link or Basis.SIMULATED in (record.basis, bench.basis)
    if (known and record.basis != bench.basis) or read_metadata(folder)["simulated"] != bench.simulated:
        mixed = "simulated and real" if record.simulated or bench.simulated else "FPGA and silicon"
        raise InputError(f"{folder} would mix {mixed} data; resume it on the bench that began it")
    now = bench.chip.record()
    if Path(record.chip.profile or "").suffix == Path(now.profile or "").suffix == ".py":
        same_code(folder, Path(now.profile or ""), "chip")
    elif (record.chip.profile, record.chip.core) != (now.profile, now.core):
        raise InputError(f"{folder} was begun with another chip profile or core than this bench has")
    if record.chip.open_gates != now.open_gates:
        raise InputError(f"{folder} would mix rows with the clock gates open and working; keep `open_gates`")
    stated_c, began_c = bench.config.temperature_c, (record.bench or {}).get("temperature_c")
    if not plan.temperatures_c and stated_c not in (began_c, plan.temperature_c):
        recorded = "no temperature" if plan.temperature_c is None else f"{plan.temperature_c:g} °C"
        raise InputError(
            f"the rows of {folder} say {recorded}, but the bench file's temperature_c has changed since. One "
            "run cannot mix the two: go back to the first, or measure into another folder"
        )


def stored_rows(writer: RunWriter, plan: Plan) -> list[Row]:
    """Every row of the run. Raises `InputError` for one that its plan could not have measured."""
    row_types = dict.fromkeys([*STANDING_TABLES, *(kind for step in plan.steps for kind in step.tables)])
    rows = [row for row_type in row_types for row in writer.rows(row_type)]
    for row in rows:
        if cause := _misfit(row, plan, writer.record):
            raise InputError(
                f"{writer.folder / row.table}.csv has a row that is not of the plan in {METADATA_FILE}: "
                f"{cause}. Restore whichever was edited; nothing has been changed"
            )
    return rows


def searches_to_keep(record: RunRecord, rows: list[Row]) -> dict[tuple[int, str], list[Row]]:
    """The rows of each search, by step and chip, that release a2b0089 took to its end.

    Today's search tries other cells, so running it again would ask for every finished chip to be put back.
    """
    if record.plan_sha256 or not rows:
        return {}
    last = max(rows, key=lambda row: row.time_s or 0)
    unfinished = None if record.status == "complete" else (last.step, last.chip)
    kept: dict[tuple[int, str], list[Row]] = {}
    for row in rows:
        ended = (row.step, row.chip) != unfinished and row.chip not in record.skipped
        if isinstance(row, ShmooRow) and ended and row.outcome != Outcome.BENCH_ERROR:
            kept.setdefault((row.step, row.chip), []).append(row)
    return kept


def _misfit(row: Row, plan: Plan, record: RunRecord) -> str | None:
    if not 0 <= row.step < len(plan.steps) or type(row) not in plan.steps[row.step].tables:
        return f"the plan has no step {row.step} that fills that table"
    step = plan.steps[row.step]
    if row.chip not in (*plan.chips_of(step), *record.candidates.get(row.step, ())):
        return f"its step has no chip {row.chip[:64]!r} (a spreadsheet turns a name such as 007 into 7)"
    if row.temperature_c not in plan.temperatures:
        return f"the plan has no temperature of {row.temperature_c}"
    if not step.holds(row):
        return f"step {row.step} has no such point at {row.vdd_v:g} V (a spreadsheet may round numbers)"
    return None
