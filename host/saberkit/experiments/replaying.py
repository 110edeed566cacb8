"""Running a stored run again from its own two logs, so that a bug report becomes a test.

    again = replay_run("runs/odd-one", tmp_path / "again")

Today's code does the measuring, and `scpi.log` and `tester.log` answer in the bench's place.
"""

import tempfile
from contextlib import suppress
from pathlib import Path

from saberkit import tomlfile
from saberkit.bench import Bench, BenchConfig
from saberkit.bench.transcript import SESSION
from saberkit.errors import BenchError, ChipError, InputError
from saberkit.experiments import resuming, runner
from saberkit.experiments.lot import LEFT_OUT
from saberkit.experiments.plan import Plan
from saberkit.instruments.replay import MAX_LOG_BYTES, ReplayDiverged
from saberkit.tester.log import Diverged
from saberkit_base.record import RunRecord
from saberkit_base.store import RunWriter
from saberkit_base.textfile import read_text

_LOGS = (runner.TRANSCRIPT_FILE, runner.TESTER_LOG_FILE)
_CUT_SHORT = ("interrupted", "running")


class _Nobody:
    """The clock and the attendant of a replay, in which no time passes and no hand is needed."""

    def __init__(self) -> None:
        self._now_s = 0.0

    def now(self) -> float:
        return self._now_s

    def sleep(self, seconds: float) -> None:
        self._now_s += seconds

    def swap_chip(self, chip: str | None) -> None:
        """The logs already hold what the next die did."""

    def ask(self, question: str) -> str:
        raise BenchError(f"a replay cannot answer: {question}")

    def warn(self, message: str) -> None:
        """The new `scpi.log` has it."""


def replay_run(folder: str | Path, out: str | Path) -> Path:
    """Measure the run in `folder` again into `out`, resumes included, with nothing connected.

    It ends as the run did, with the same error if that failed. `ReplayDiverged` names the line at which
    today's code asks for something else than the logs hold. Like `resume`, it runs the code that a run names.
    """
    folder, out = Path(folder), Path(out)
    record = resuming.resumable_record(folder)
    RunWriter.check_free(out)
    *earlier, last = _sessions(folder)
    for logs in earlier:  # each stopped early, or it would not have been resumed
        with suppress(ReplayDiverged, BenchError, ChipError, KeyboardInterrupt):
            _replay_session(folder, record, logs, out)
    with suppress(*(ReplayDiverged, KeyboardInterrupt) * (record.status in _CUT_SHORT)):
        _replay_session(folder, record, last, out)
    return out


def _sessions(folder: Path) -> list[dict[str, str]]:
    """The text of both logs for the run's start and for each resume. Lines keep their numbers."""
    parts = {}
    for name in _LOGS:
        lines = [line.rstrip() for line in read_text(folder / name, max_bytes=MAX_LOG_BYTES).splitlines()]
        starts = [number for number, line in enumerate(lines) if line.endswith(SESSION)]
        spans = zip(starts, [*starts[1:], None], strict=False)
        parts[name] = ["\n" * (start + 1) + "\n".join(lines[start + 1 : end]) for start, end in spans]
    if len(counts := set(map(len, parts.values()))) > 1 or counts == {0}:
        raise InputError(f"the logs of {folder} are not whole, or an older saberkit wrote them")
    return [dict(zip(_LOGS, texts, strict=True)) for texts in zip(*parts.values(), strict=True)]


def _replay_session(folder: Path, record: RunRecord, logs: dict[str, str], out: Path) -> None:
    config = tomlfile.validate(BenchConfig, record.bench, f"the bench of {folder}")
    if any(section.manual for section in config.instruments.values()):
        raise InputError(f"{folder} cannot be replayed, because an instrument was worked by hand")
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in logs.items():
            Path(scratch, name).write_text(text, encoding="utf-8")
        tester = config.tester.model_copy(update={"port": f"replay://{Path(scratch, _LOGS[1])}"})
        nobody = _Nobody()
        bench = Bench(config.model_copy(update={"tester": tester}), clock=nobody, attendant=nobody)
        if bench.devices.has_own_link:
            raise InputError(f"{folder} cannot be replayed, because its chip has a link that is not logged")
        try:
            with bench:
                if (out / "run.json").exists():
                    runner.resume(
                        bench, out, skip=[chip for chip in record.skipped if _left_out(record, chip)]
                    )
                else:
                    runner.run_plan(bench, _plan_as_given(folder, record, bench), out)
                with suppress(BenchError):  # the logs end with the run, before the chamber is put to rest
                    bench.close()
        except Diverged as error:
            raise ReplayDiverged(str(error).replace(tester.port, str(folder / _LOGS[1]))) from error


def _left_out(record: RunRecord, chip: str) -> bool:
    """Whether `--skip` gave this chip up, as far as the record tells."""
    return record.skipped[chip] in (LEFT_OUT, record.faults.get(chip))


def _plan_as_given(folder: Path, record: RunRecord, bench: Bench) -> Plan:
    """In the stored plan, each `best` step has come to name its chip."""
    plan = resuming.stored_plan(folder, bench.chip)
    steps = [
        step.model_copy(update={"chips": tuple(record.candidates[index])})
        if index in record.candidates
        else step
        for index, step in enumerate(plan.steps)
    ]
    return plan.model_copy(update={"steps": tuple(steps)})
