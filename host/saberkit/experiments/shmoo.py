"""Shmoos: Fmax at each voltage, and Vmin at each frequency."""

import math
from dataclasses import asdict, replace

from saberkit.experiments.schedule import Task
from saberkit.experiments.search import EdgeSearch, bisection, drive, full_scan
from saberkit.experiments.session import Session
from saberkit_base.rows import Outcome, ShmooRow

VECTORS = 5  # few enough to stay in the tester's RAM


class _Prober:
    """Attempts at one operation, each with another vector than the last."""

    def __init__(self, session: Session, task: Task, op: str) -> None:
        self._session = session
        self._task = task
        self._op = op
        self._count = 0

    def passes(self, vdd_v: float, freq_hz: float) -> bool | None:
        blank = ShmooRow(
            step=self._task.index,
            chip=self._task.chip,
            op=self._op,
            vdd_v=vdd_v,
            freq_hz=freq_hz,
            vector=self._count % VECTORS,
            outcome=Outcome.BENCH_ERROR,
        )
        outcome = self._session.measure(blank, lambda: self._take(blank)).outcome
        self._count += 1
        return outcome == Outcome.PASS if outcome.judges_chip else None

    def _take(self, blank: ShmooRow) -> ShmooRow:
        result = self._session.specimen.attempt(
            self._op, self._count % VECTORS, blank.vdd_v, blank.freq_hz, self._task.step.at_speed
        )
        return replace(blank, **asdict(result))


def run_shmoo(session: Session, task: Task) -> None:
    """From the highest voltage down, where the edge is best found first."""
    step = task.step
    for op in step.ops:
        prober = _Prober(session, task, op)
        search = EdgeSearch(len(step.freq_hz), step.attempts)
        for vdd_v in reversed(step.vdd_v):
            _shmoo_line(prober, task, search, vdd_v)
            session.watcher.advanced()


def _shmoo_line(prober: _Prober, task: Task, search: EdgeSearch, vdd_v: float) -> None:
    step, grid = task.step, task.step.freq_hz
    strategy = search.next_line() if step.search == "edge" else full_scan(len(grid), step.attempts)
    edge = drive(strategy, lambda index: prober.passes(vdd_v, grid[index]))
    if step.refine_hz and 0 < edge < len(grid):
        low_hz, fine_hz = grid[edge - 1], step.refine_hz
        between = math.ceil(round((grid[edge] - low_hz) / fine_hz, 6)) - 1
        drive(
            bisection(between, step.attempts),
            lambda index: prober.passes(vdd_v, low_hz + (index + 1) * fine_hz),
        )


def run_vmin(session: Session, task: Task) -> None:
    """The same search, along falling voltage."""
    step = task.step
    for op in step.ops:
        prober = _Prober(session, task, op)
        search = EdgeSearch(len(step.vdd_v), step.attempts)
        for freq_hz in step.freq_hz:
            _vmin_line(prober, task, search, freq_hz)
            session.watcher.advanced()


def _vmin_line(prober: _Prober, task: Task, search: EdgeSearch, freq_hz: float) -> None:
    drive(search.next_line(), lambda index: prober.passes(task.step.vdd_v[-1 - index], freq_hz))
