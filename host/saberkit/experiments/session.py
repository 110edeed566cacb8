"""What every step of a run shares: the chip in the socket, retries, and the rows already on disk.

A step is deterministic given its rows. So resuming is running the plan again from the start, with each
stored row standing in for its measurement.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from typing import Any, TypeVar

from saberkit.bench import Bench
from saberkit.bench.rails import RailFault
from saberkit.errors import BenchError, ChipError, InputError
from saberkit.experiments.attempt import ClockCheck
from saberkit.experiments.looping import PointFailed
from saberkit.experiments.metering import Unmeasurable
from saberkit.experiments.operations import chip_answers
from saberkit.experiments.plan import Plan
from saberkit.experiments.schedule import Task
from saberkit.experiments.specimen import Specimen, restore_io
from saberkit.experiments.watcher import Watcher
from saberkit_base.columns import point_of
from saberkit_base.rows import Outcome, Row, ShmooRow
from saberkit_base.store import RunWriter
from saberkit_base.table import RowT

TRIES = 3

Result = TypeVar("Result")


class Session:
    """A measurement uses `bench`, `specimen` and `task`, and a search also `measure` and `advance`."""

    task: Task

    def __init__(
        self, bench: Bench, plan: Plan, writer: RunWriter, watcher: Watcher, stored: Iterable[Row] = ()
    ) -> None:
        self.bench = bench
        self.plan = plan
        self.writer = writer
        self.watcher = watcher
        self.temperature_c = plan.temperatures[0]
        self.results: list[Row] = []  # what each call of `measure` gave
        self.measured_chips: set[str] = set()  # those with a row that is not from before a resume
        self._chip = bench.chip.for_plan(plan.variant, plan.programs)
        self._identified = False
        self._seated: tuple[str | None, ...] = ()  # what is in the socket, once that is known
        self._settled_c: float | None = None
        self._specimen: Specimen | None = None
        self._stored: dict[tuple[Any, ...], deque[Row]] = defaultdict(deque)
        self._attempts: dict[tuple[Any, ...], int] = defaultdict(int)
        earlier_s = writer.record.bench_time_s or 0
        for row in stored:
            earlier_s = max(earlier_s, row.time_s or 0)
            if isinstance(row, ShmooRow):
                self._attempts[point_of(row)] = row.attempt + 1
            if row.outcome != Outcome.BENCH_ERROR:
                self._stored[point_of(row)].append(row)
        self._start_s: float = bench.clock.now() - earlier_s

    @property
    def elapsed_s(self) -> float:
        return round(self.bench.clock.now() - self._start_s, 6)

    @property
    def specimen(self) -> Specimen:
        """The die in the socket, for running operations on."""
        if not self._identified:
            self.bench.power_up()
            self.bench.clk2.slow()
            self._chip, self._identified = self._chip.identified(self.bench.link), True
            self.writer.update(
                chip=self.writer.metadata.get("chip", {}) | {"errata": sorted(self._chip.errata)}
            )
        self._specimen = self._specimen or Specimen(self.bench, self.task.chip, self._chip, self._note_clock)
        return self._specimen

    def begin(self, task: Task) -> None:
        self.task, self.temperature_c = task, task.temperature_c
        self.watcher.began(task)

    def advance(self) -> None:
        """One of the step's `units` is complete."""
        self.watcher.advanced()

    def measure(self, point: RowT, take: Callable[[RowT], RowT]) -> RowT:
        """The next stored row of `point`, or else the one that `take` measures, once it is on disk."""
        point = replace(point, step=self.task.index, temperature_c=self.temperature_c)
        if stored := self._stored.get(point_of(point)):
            row = stored.popleft()
            assert isinstance(row, type(point))
            self.watcher.replayed(row)
        else:
            self._seat(self.task.chip)
            self.retrying(lambda: self._prepare(point))
            failed = replace(point, outcome=Outcome.BENCH_ERROR)
            try:
                row = self._record(
                    self.retrying(
                        lambda: self._take(point, take),
                        lambda cause: self._record(replace(failed, detail=cause)),
                    )
                )
            except Unmeasurable as error:
                row = replace(failed, detail=str(error))
            self.measured_chips.add(self.task.chip)
        self.results.append(row)
        return row

    def _prepare(self, point: Row) -> None:
        """Undo what the last point changed, and try this one's operation under the usual conditions."""
        restore_io(self.bench)
        if (op := getattr(point, "op", None)) in self.task.step.chip_operations:
            self.specimen.cycles(op)

    def _take(self, point: RowT, take: Callable[[RowT], RowT]) -> RowT:
        try:
            row = take(point)
        except PointFailed as failure:
            row = replace(point, outcome=failure.outcome, detail=str(failure))
        if type(row) is not type(point) or point_of(row) != point_of(point):
            raise InputError(
                f"{self.task.step.name} must return the point that it is given, with its findings"
            )
        return replace(row, measured_temperature_c=self.bench.measured_temperature_c())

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
        stamps: dict[str, Any] = {"time_s": self.elapsed_s}
        if isinstance(row, ShmooRow):
            stamps["attempt"] = self._attempts[point_of(row)]
            self._attempts[point_of(row)] += 1
        row = replace(row, **stamps)
        self.writer.append(row)
        self.watcher.recorded(row)
        return row

    def empty_socket(self) -> None:
        self._seat(None)

    def _seat(self, chip: str | None) -> None:
        """Have that chip in the socket, proved to be there, at the present temperature."""
        if self._seated != (chip,):
            self._seated, self._specimen, self._settled_c = (), None, None
            self.writer.update(in_socket=None)
            self.bench.swap_chip(chip)
            self.writer.update(in_socket=chip)
            self._require_presence(chip)
            self._seated = (chip,)
        if self.plan.temperatures_c and self._settled_c != (wanted_c := self.temperature_c):
            assert wanted_c is not None
            self._specimen = None
            self.retrying(lambda: self.bench.set_temperature(wanted_c))
            self._settled_c = wanted_c

    def _require_presence(self, chip: str | None) -> None:
        def answers() -> bool:
            self.bench.power_up()
            if not (found := chip_answers(self.bench)):
                self.bench.read_back()  # or a rail that somebody turned down would count against the yield
            return found

        if self.retrying(answers) == (chip is not None):
            if chip is not None:
                self._note_basis()
            if self.bench.holds_stand_in:  # which was not known when the plan was first checked
                for step in self.plan.steps:
                    step.check_instruments(self.bench)
            return
        if chip is None:
            raise BenchError("a chip answers, but the leakage baseline needs an empty socket")
        raise ChipError(
            f"chip {chip} does not read back a word; check its seating and the supply leads, "
            "then `saberkit bringup`"
        )

    def _note_basis(self) -> None:
        """An FPGA is known only once it has answered, which is before the run's first row."""
        if self.bench.basis is self.writer.record.basis:
            return
        if self.results or any(self._stored.values()):
            raise InputError(f"{self.writer.folder} would mix FPGA and silicon data; use another folder")
        self.writer.update(basis=self.bench.basis)

    def _note_clock(self, check: ClockCheck) -> None:
        self.writer.update(clock_check=asdict(check))

    def use_plan(self, plan: Plan) -> None:
        """Go on with a plan whose `best` steps now name their chip."""
        self.plan = plan
        self.writer.update(plan=plan.record())
