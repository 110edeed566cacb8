"""Running a plan into a run folder, and finishing one that was cut short."""

import platform
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from saberkit import tomlfile
from saberkit.bench import Bench
from saberkit.bench.rails import RailFault
from saberkit.errors import BenchError, ChipError, InputError, SaberkitError
from saberkit.experiments import leakage, metering, power, schedule, shmoo
from saberkit.experiments.plan import Plan, Step
from saberkit.experiments.session import Session
from saberkit.experiments.watcher import Watcher
from saberkit_base.record import read_metadata
from saberkit_base.rows import LeakageRow, Outcome, PowerRow
from saberkit_base.store import RunWriter

TRANSCRIPT_FILE = "scpi.log"
TESTER_LOG_FILE = "tester.log"

_EXPERIMENTS = {
    "shmoo": shmoo.run_shmoo,
    "vmin": shmoo.run_vmin,
    "leakage": leakage.run_leakage,
    "power": power.run_power,
}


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
    RunWriter.check_free(out)
    _check(bench, plan)
    if plan.temperature_c is None:
        plan = plan.model_copy(update={"temperature_c": bench.config.temperature_c})
    chip = bench.config.chip
    with RunWriter.create(
        out,
        simulated=bench.simulated,
        plan=plan.record(),
        chip={"profile": chip.profile, "core": chip.core, "variant": plan.variant, "errata": chip.errata},
        clock_check=None,
        **_provenance(bench),
        **(metadata or {}),
    ) as writer:
        chips = {task.chip for task in schedule.all_tasks(plan)}
        if len(chips) == 1 and not schedule.baseline_voltages(plan):
            bench.assume_chip(*chips)
        _execute(bench, plan, writer, watcher or Watcher(), skip=())
    return Path(out)


def stored_plan(folder: str | Path) -> Plan:
    record = read_metadata(folder)
    if "bench" not in record:
        raise InputError(f"{folder} was not measured by saberkit, so it cannot be resumed")
    return tomlfile.validate(Plan, record.get("plan"), f"the plan of {folder}")


def resume(
    bench: Bench, folder: str | Path, *, watcher: Watcher | None = None, skip: Collection[str] = ()
) -> Path:
    """Measure what the run in `folder` still lacks, leaving out the chips in `skip`."""
    plan = stored_plan(folder)
    chips = dict.fromkeys(chip for step in plan.steps for chip in plan.chips_of(step))
    for chip in skip:
        if chip not in chips:
            raise InputError(tomlfile.unknown_name("chip", chip, chips))
    with RunWriter.reopen(folder) as writer:
        record, chip_config = writer.metadata, bench.config.chip
        if record["simulated"] != bench.simulated:
            raise InputError(
                f"{folder} would mix simulated and real data; resume it on the bench that began it"
            )
        if (record["chip"]["profile"], record["chip"]["core"]) != (chip_config.profile, chip_config.core):
            raise InputError(f"{folder} was begun with another chip profile or core than this bench has")
        _check(bench, plan)
        again = {"at": datetime.now(UTC).isoformat(timespec="seconds"), **_provenance(bench)}
        writer.update(status="running", error=None, resumed=[*record.get("resumed", []), again])
        _execute(bench, plan, writer, watcher or Watcher(), skip)
    return Path(folder)


def _check(bench: Bench, plan: Plan) -> None:
    schedule.check(plan, bench.config)
    frequencies = {freq_hz for step in plan.steps for freq_hz in step.freq_hz}
    for freq_hz in sorted(frequencies):
        bench.clk2.check(freq_hz)
    for step in plan.steps:
        if step.freq_hz:
            bench.check_headroom(step.vdd_v[-1])
    if frequencies and bench.config.generator:
        try:
            bench.clk2.check(bench.clk2.safe_hz)
        except InputError as error:
            raise InputError(f"chip.safe_freq_hz: {error}") from None
    if schedule.baseline_voltages(plan):
        metering.require_resolution(bench.core, leakage.TYPICAL_LEAKAGE_A)
    if not any(section.manual for section in bench.config.instruments.values()):
        with suppress(BenchError):  # the run meets it again, and can retry
            bench.configure()


def _provenance(bench: Bench) -> dict[str, Any]:
    versions = {name: version(name) for name in ("saberkit", "pyvisa", "pyvisa-py", "pyserial", "numpy")}
    return {
        "bench": bench.config.model_dump(mode="json", exclude_none=True),
        **bench.devices.identities(),
        "versions": versions | {"python": platform.python_version()},
    }


def _execute(bench: Bench, plan: Plan, writer: RunWriter, watcher: Watcher, skip: Collection[str]) -> None:
    session = Session(bench, plan, writer, watcher)
    with (
        bench.transcript.appending_to(writer.folder / TRANSCRIPT_FILE),
        bench.tester_log.appending_to(writer.folder / TESTER_LOG_FILE),
        _concluding(session),
    ):
        watcher.started([task for task in schedule.all_tasks(plan) if task.chip not in skip], bench.simulated)
        leakage.measure_baselines(session)
        dead: dict[str, str] = {}
        _run_tasks(session, schedule.tasks(plan, best=False), skip, dead)
        if any(step.best for step in plan.steps):
            steps = tuple(_with_best_chip(session, step, dead) if step.best else step for step in plan.steps)
            session.use_plan(plan.model_copy(update={"steps": steps}))
            _run_tasks(session, schedule.tasks(session.plan, best=True), skip, dead)
        watcher.finished()
        writer.update(skipped=dead | dict.fromkeys(skip, "left out on resuming"))
        _judge(session, dead)


def _run_tasks(
    session: Session, tasks: list[schedule.Task], skip: Collection[str], dead: dict[str, str]
) -> None:
    """One dead die does not keep the others from being measured."""
    for task in tasks:
        if task.chip in skip or task.chip in dead:
            continue
        session.watcher.began(task)
        try:
            _EXPERIMENTS[task.step.test](session, task)
        except ChipError as error:
            dead[task.chip] = str(error)
            if len({other.chip for other in tasks}) > 1:
                session.bench.warn(f"leaving out chip {task.chip}: {error}")
        except RailFault as error:
            error.add_note(f"Chip {task.chip} was in the socket. If it is at fault, resume with --skip.")
            raise


def _with_best_chip(session: Session, step: Step, dead: Collection[str]) -> Step:
    chips, nominal_v = session.plan.chips_of(step), session.bench.config.chip.nominal_v
    if len(chips) == 1:  # as it is once chosen, so that a resumed run keeps to its choice
        return step
    candidates = set(chips) - set(dead)
    ranked = [
        (abs(row.vdd_v - nominal_v), row.current_a, row.chip)
        for row in session.results
        if isinstance(row, LeakageRow) and row.current_a is not None and row.chip in candidates
    ]
    if not ranked:
        raise ChipError("no chip gave a leakage figure, so there is no best chip to go on with")
    return step.model_copy(update={"chips": (min(ranked)[-1],)})


def _judge(session: Session, dead: Mapping[str, str]) -> None:
    """A failing shmoo cell or power point is a finding. A missing chip or figure is an unfinished run."""
    if dead:
        raise ChipError("; ".join(dead.values()))
    if missing := [row for row in session.results if row.outcome == Outcome.BENCH_ERROR]:
        raise BenchError(
            f"{len(missing)} of {len(session.results)} points gave no figure: {missing[0].detail}"
        )
    points = [row for row in session.results if isinstance(row, PowerRow)]
    if points and not any(row.outcome == Outcome.PASS for row in points):
        kind = ChipError if points[0].outcome.judges_chip else BenchError
        raise kind(f"no power point could be measured; the first was {points[0].outcome}: {points[0].detail}")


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
