"""What every experiment of a run shares: the chip in the socket, retries, and the rows already on disk.

Experiments are deterministic given their rows. So resuming is running the plan again from the start,
with each stored row standing in for its measurement.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any, TypeVar

from saberkit.bench import Bench
from saberkit.bench.rails import RailFault
from saberkit.chip import Target
from saberkit.errors import BenchError, ChipError
from saberkit.experiments.attempt import ClockCheck
from saberkit.experiments.errata import identify
from saberkit.experiments.metering import Unmeasurable
from saberkit.experiments.operations import chip_answers
from saberkit.experiments.plan import Plan
from saberkit.experiments.specimen import Specimen
from saberkit.experiments.watcher import Watcher
from saberkit.saber import PARAMS
from saberkit_base.rows import LeakageRow, Outcome, PowerRow, Row, ShmooRow
from saberkit_base.store import RunWriter

TRIES = 3

RowT = TypeVar("RowT", ShmooRow, LeakageRow, PowerRow)
Result = TypeVar("Result")


def _point(row: Row) -> tuple[object, ...]:
    return row.step, row.chip, getattr(row, "op", None), row.vdd_v, getattr(row, "freq_hz", None)


class Session:
    def __init__(self, bench: Bench, plan: Plan, writer: RunWriter, watcher: Watcher) -> None:
        self.bench = bench
        self.plan = plan
        self.writer = writer
        self.watcher = watcher
        self.results: list[LeakageRow | PowerRow] = []  # the last row of each such point
        self._seated: str | None = None
        self._specimen: Specimen | None = None
        self._target: Target | None = None
        self._stored: dict[tuple[object, ...], deque[Row]] = defaultdict(deque)
        self._rows_at: dict[tuple[object, ...], int] = defaultdict(int)
        stored: list[Row] = [*writer.rows(ShmooRow), *writer.rows(LeakageRow), *writer.rows(PowerRow)]
        for row in stored:
            self._rows_at[_point(row)] += 1
            if row.outcome != Outcome.BENCH_ERROR:
                self._stored[_point(row)].append(row)
        earlier_s = max([writer.metadata.get("bench_time_s") or 0, *(row.time_s or 0 for row in stored)])
        self._start_s: float = bench.clock.now() - earlier_s

    @property
    def elapsed_s(self) -> float:
        return round(self.bench.clock.now() - self._start_s, 6)

    @property
    def specimen(self) -> Specimen:
        assert self._specimen, "a chip is qualified before it runs an operation"
        return self._specimen

    def measure(self, blank: RowT, take: Callable[[], RowT]) -> RowT:
        """The next stored row of the point that `blank` names, or else the row that `take` measures.

        `blank` has the outcome `bench_error`, and is what a failed try records.
        """
        if stored := self._stored.get(_point(blank)):
            row = stored.popleft()
            assert isinstance(row, type(blank))
            self.watcher.replayed(row)
        else:
            self._seat(blank.chip)
            if not isinstance(blank, LeakageRow):
                self._qualify(blank.chip, blank.op)
            try:
                row = self._record(
                    self.retrying(take, lambda cause: self._record(replace(blank, detail=cause)))
                )
            except Unmeasurable as error:
                row = replace(blank, detail=str(error))
        if not isinstance(row, ShmooRow):
            self.results.append(row)
        return row

    def retrying(self, action: Callable[[], Result], failed: Callable[[str], object] = str) -> Result:
        """Try again from a clean start after a bench error. A rail that faults is never powered again."""
        tries = 0
        while True:
            try:
                return action()
            except BenchError as error:
                tries += 1
                failed(str(error))
                if isinstance(error, RailFault) or (tries == TRIES and not isinstance(error, Unmeasurable)):
                    raise
                self.bench.recover()  # also for the next point, since the chip may still be looping
                if tries == TRIES:
                    raise

    def _record(self, row: RowT) -> RowT:
        stamps: dict[str, Any] = {"time_s": self.elapsed_s, "temperature_c": self.plan.temperature_c}
        if isinstance(row, ShmooRow):
            stamps["attempt"] = self._rows_at[_point(row)]
        row = replace(row, **stamps)
        self.writer.append(row)
        self._rows_at[_point(row)] += 1
        self.watcher.recorded(row)
        return row

    def empty_socket(self) -> None:
        self._seated = None
        self.bench.swap_chip(None)

    def _seat(self, chip: str) -> None:
        if chip == self._seated:
            return
        self._seated = self._specimen = None
        self.bench.swap_chip(chip)
        if not self._at_nominal(chip_answers):
            raise ChipError(
                f"chip {chip} does not read back a word; check its seating and the supply leads, "
                "then `saberkit bringup`"
            )
        self._seated = chip

    def _qualify(self, chip: str, op: str) -> None:
        if self._target is None:
            self._target = self._at_nominal(lambda bench: identify(bench, PARAMS[self.plan.variant]))
            self.writer.update(chip=self.writer.metadata["chip"] | {"errata": sorted(self._target.errata)})
        self._specimen = self._specimen or Specimen(self.bench, chip, self._target, self.plan.programs)
        if op not in self.specimen.cycles:
            self.retrying(lambda: self.specimen.qualify(op, self._note_clock))

    def _at_nominal(self, action: Callable[[Bench], Result]) -> Result:
        def powered() -> Result:
            self.bench.power_up()
            return action(self.bench)

        return self.retrying(powered)

    def _note_clock(self, check: ClockCheck) -> None:
        self.writer.update(clock_check=asdict(check))

    def use_plan(self, plan: Plan) -> None:
        """Go on with a plan whose `best` steps now name their chip."""
        self.plan = plan
        self.writer.update(plan=plan.record())
