"""Running a plan into a run folder, and finishing one that was cut short."""

import platform
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from saberkit import tomlfile, usercode
from saberkit.bench import Bench
from saberkit.errors import BenchError, InputError, SaberkitError
from saberkit.experiments import resuming, schedule
from saberkit.experiments.lot import Lot
from saberkit.experiments.plan import Plan
from saberkit.experiments.session import Session
from saberkit.experiments.watcher import Watcher
from saberkit_base.record import ChipRecord
from saberkit_base.rows import Row
from saberkit_base.store import RunWriter

TRANSCRIPT_FILE = "scpi.log"
TESTER_LOG_FILE = "tester.log"


def run_plan(
    bench: Bench,
    plan: Plan,
    out: str | Path,
    *,
    watcher: Watcher | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> Path:
    """Measure `plan` into the new folder `out`, and leave every output off. `metadata` goes in `run.json`.

    The whole plan is checked before power-on. A plan for one chip, without leakage, takes it to be in the
    socket already.
    """
    plan = plan.for_chip(bench.chip)
    RunWriter.check_free(out, *_tables(plan))
    _check(bench, plan)
    if plan.temperature_c is None and not plan.temperatures_c:
        plan = plan.model_copy(update={"temperature_c": bench.config.temperature_c})
    with RunWriter.create(
        out,
        simulated=bench.simulated,
        basis=bench.basis,
        plan=plan.record(),
        plan_sha256=resuming.plan_digest(plan.record()),
        chip=_chip_record(bench, plan),
        clock_check=None,
        **_provenance(bench),
        **(metadata or {}),
    ) as writer:
        _keep_code(bench, plan, writer.folder)
        chips = {task.chip for task in schedule.all_tasks(plan)}
        if len(chips) == 1 and not schedule.needs_empty_socket(plan):
            bench.assume_chip(*chips)
        _execute(bench, plan, writer, watcher or Watcher())
    return Path(out)


def resume(
    bench: Bench,
    folder: str | Path,
    *,
    watcher: Watcher | None = None,
    skip: Collection[str] = (),
    same_chip: bool = False,
) -> Path:
    """Measure what the run in `folder` still lacks, leaving out the chips in `skip`.

    With `same_chip`, the chip that was in the socket when the run stopped is taken to be there still.
    """
    with RunWriter.reopen(folder) as writer:
        record = resuming.resumable_record(writer.folder)
        plan = resuming.stored_plan(folder, bench.chip)
        chips = dict.fromkeys([*plan.chips, *(chip for step in plan.steps for chip in plan.chips_of(step))])
        for chip in skip:
            if chip not in chips:
                raise InputError(tomlfile.unknown_name("chip", chip, chips))
        resuming.require_same_bench(bench, record, plan, writer.folder)
        stored = resuming.stored_rows(writer, plan)
        _check(bench, plan)
        again = {"at": datetime.now(UTC).isoformat(timespec="seconds"), **_provenance(bench)}
        writer.update(status="running", error=None, resumed=[*record.resumed, again])
        if same_chip and (seated := record.in_socket or (len(chips) == 1 and next(iter(chips)))):
            bench.assume_chip(seated)
        _execute(
            bench, plan, writer, watcher or Watcher(), stored, skip, resuming.searches_to_keep(record, stored)
        )
    return Path(folder)


def _tables(plan: Plan) -> list[type[Row]]:
    return [row_type for step in plan.steps for row_type in step.tables]


def _check(bench: Bench, plan: Plan) -> None:
    schedule.check(plan, bench.config)
    bench.begin_logs()
    for step in plan.steps:
        step.check_instruments(bench)
    if bench.config.generator and any(step.runs_operations for step in plan.steps):
        try:
            bench.clk2.check(bench.clk2.probe_hz)
        except InputError as error:
            raise InputError(f"chip.safe_freq_hz: {error}") from None
    if not any(section.manual for section in bench.config.instruments.values()):
        with suppress(BenchError):  # the run meets it again, and can retry
            bench.configure()


def _chip_record(bench: Bench, plan: Plan) -> ChipRecord:
    chip = bench.chip.for_plan(plan.variant, plan.programs)
    ops = dict.fromkeys(op for step in plan.steps for op in step.chip_operations)
    estimated = tuple(op for op in ops if not chip.counts_cycles(bench.link, op))
    # The errata are those that the bench file lists, until a die has been probed.
    return chip.record().model_copy(update={"errata": chip.config.errata, "estimated_cycles": estimated})


def _provenance(bench: Bench) -> dict[str, Any]:
    versions = {name: version(name) for name in ("saberkit", "pyvisa", "pyvisa-py", "pyserial", "numpy")}
    unused = None if bench.chip.record().core else {"chip": {"core"}}
    return {
        "bench": bench.config.model_dump(mode="json", exclude_none=True, exclude=unused),
        **bench.devices.identities(),
        "versions": versions | {"python": platform.python_version()},
    }


def _keep_code(bench: Bench, plan: Plan, folder: Path) -> None:
    if usercode.is_code(profile := bench.config.chip.profile):
        resuming.keep_code(folder, Path(profile), "chip")
    for number, step in enumerate(plan.steps, 1):
        if step.file:
            resuming.keep_code(folder, step.file, f"step{number}")


def _execute(
    bench: Bench,
    plan: Plan,
    writer: RunWriter,
    watcher: Watcher,
    stored: Sequence[Row] = (),
    skip: Collection[str] = (),
    kept: Mapping[tuple[int, str], list[Row]] | None = None,
) -> None:
    session = Session(bench, plan, writer, watcher, stored)
    with (
        bench.transcript.appending_to(writer.folder / TRANSCRIPT_FILE),
        bench.tester_log.appending_to(writer.folder / TESTER_LOG_FILE),
        _concluding(session),
    ):
        writer.open_tables(*_tables(plan))
        Lot(session, skip, kept or {}).measure()


@contextmanager
def _concluding(session: Session) -> Iterator[None]:
    """Switch off while the transcript still records, then store how the run ended."""
    try:
        yield
        session.bench.power_down()
    except BaseException as error:
        with suppress(BenchError):
            session.bench.power_down()
        status = "interrupted" if isinstance(error, KeyboardInterrupt) else "failed"
        with suppress(SaberkitError):  # a full disk must not hide the first error
            session.writer.update(status=status, error=str(error) or None)
            session.writer.update(bench_time_s=session.elapsed_s)
        raise
    session.writer.update(status="complete", bench_time_s=session.elapsed_s)
