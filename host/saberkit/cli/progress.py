"""Showing a run as it happens: live on a terminal, and as plain lines anywhere else."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress import track
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from saberkit.cli.shmoo_view import ShmooView
from saberkit.experiments.schedule import Task, format_duration
from saberkit.experiments.steps.endurance import EnduranceRow
from saberkit.experiments.watcher import Watcher
from saberkit_base.columns import describe, point_of, unit_of
from saberkit_base.rows import Outcome, Row, ShmooRow
from saberkit_base.units import format_quantity

Item = TypeVar("Item")


class _Stderr(Console):
    def __init__(self) -> None:
        super().__init__(stderr=True, highlight=False)

    def on_broken_pipe(self) -> None:
        """Rich would end the process, but the run can go on unwatched."""
        self.quiet = True


def tracked(items: Sequence[Item], what: str) -> Iterator[Item]:
    console = _Stderr()
    yield from track(items, what, console=console, transient=True, disable=not console.is_terminal)


def _spell(row: Row, column: str) -> str:
    value, unit = getattr(row, column), unit_of(column)
    if isinstance(value, float):
        return format_quantity(value, unit) if unit not in ("", "V") else f"{value:g} {unit}".strip()
    return str(value) if isinstance(value, str) else f"{value} {column.replace('_', ' ')}"


def _settings(row: Row) -> str:
    return " ".join(
        _spell(row, c.name) for c in describe(type(row)).columns if c.setting and c.name != "chip"
    )


def _describe(row: Row) -> str:
    """Its settings, and then its outcome or the figures that its table's plot shows."""
    table, where = describe(type(row)), _settings(row)
    plotted = table.plot.y if table.plot else ()
    figures = [_spell(row, column) for column in plotted if getattr(row, column) is not None]
    if row.outcome == Outcome.PASS and figures and not isinstance(row, ShmooRow):
        return f"{where}: {', '.join(figures)}"
    return f"{where}: {row.outcome}" + f" ({row.detail})" * bool(row.detail)


class Display(Watcher):
    """Call `close` before anything else writes to the terminal. The next event opens the display again."""

    def __init__(self, console: Console | None = None) -> None:
        self._console = console or _Stderr()
        self._live: Live | None = None
        self._drawn_s = 0.0
        self._task: Task | None = None
        self._view: ShmooView | None = None
        self._last: Row | None = None
        self._tally: Counter[bool] = Counter()  # passes and failures, while one point is repeated
        self._mark = ""
        self._several_temperatures = False
        self._total_s = self._done_s = self._measured_s = 0.0  # by the schedule's weights
        self._replaying = False
        self._started_s = time.monotonic()

    def started(self, tasks: list[Task], simulated: bool) -> None:
        self._total_s = sum(task.seconds for task in tasks)
        self._mark = "simulated " * simulated
        self._several_temperatures = len({task.temperature_c for task in tasks}) > 1
        self._started_s = time.monotonic()

    def began(self, task: Task) -> None:
        self._finish_view()
        self._task, self._last = task, None

    def recorded(self, row: Row) -> None:
        self.replayed(row)
        self._replaying = False
        if row.outcome == Outcome.BENCH_ERROR:
            self._print(Text(f"{self._title}: {self._latest}"))

    def replayed(self, row: Row) -> None:
        if self._last is None or point_of(self._last) != point_of(row):
            self._tally.clear()
        self._tally[row.outcome == Outcome.PASS] += row.outcome.judges_chip
        self._last, self._replaying = row, True
        if isinstance(row, ShmooRow) and self._task and self._task.step.row is ShmooRow:
            if self._view is None or self._view.op != row.op:
                self._finish_view()
                self._view = ShmooView(self._task.step, row.op)
            self._view.add(row)
        self._draw()

    def advanced(self) -> None:
        assert self._task
        unit_s = self._task.seconds / self._task.units
        self._done_s += unit_s
        self._measured_s += 0 if self._replaying else unit_s
        if not self._console.is_terminal:
            finding = self._view.line_summary() if self._view else self._latest
            self._print(Text(f"{self._title}: {finding} [{self._status}]"))
        self._draw()

    def close(self) -> None:
        live, self._live = self._live, None
        with suppress(OSError):
            if live:
                live.stop()

    def finished(self) -> None:
        self._finish_view()
        self.close()

    @property
    def _title(self) -> str:
        if not (task := self._task):
            return ""
        at = f" at {task.temperature_c:g} °C" if self._several_temperatures else ""
        return f"{self._mark}{task.step.test}, chip {task.chip}{at}"

    @property
    def _latest(self) -> str:
        if isinstance(self._last, EnduranceRow) and self._last.outcome.judges_chip:
            return f"{_settings(self._last)}: {self._tally[False]:,} of {self._tally.total():,} failed"
        return _describe(self._last) if self._last else ""

    @property
    def _status(self) -> str:
        done = f"{100 * min(self._done_s / self._total_s, 1):.0f} %"
        if not self._measured_s:
            return done
        pace = (time.monotonic() - self._started_s) / self._measured_s
        return f"{done}, {format_duration(round(pace * (self._total_s - self._done_s)))} left"

    def _print(self, text: RenderableType) -> None:
        with suppress(OSError):  # losing the terminal is no reason to lose the run
            self._console.print(text, soft_wrap=isinstance(text, Text))

    def _finish_view(self) -> None:
        view, self._view = self._view, None
        if view and self._console.is_terminal:
            self.close()
            self._print(
                Group(Text(f"{self._title}: {view.op}", style="bold"), view.render(*self._console.size))
            )

    def _draw(self) -> None:
        """Frames are built here, at most ten a second, so that no other thread reads the run's state."""
        if not self._console.is_terminal or (self._live and time.monotonic() - self._drawn_s < 0.1):
            return
        bar = Table.grid(padding=(0, 1))
        bar.add_row(ProgressBar(self._total_s, self._done_s, width=30), self._status)
        parts: list[RenderableType] = [
            Text(f"{self._title}: {self._latest}", no_wrap=True, overflow="ellipsis")
        ]
        if self._view:
            parts.append(self._view.render(*self._console.size))
        with suppress(OSError):
            if self._live is None:
                self._live = Live(
                    console=self._console, auto_refresh=False, transient=True, redirect_stdout=False
                )
                self._live.start()
            self._live.update(Group(*parts, bar), refresh=True)
        self._drawn_s = time.monotonic()
