"""Taking a plan through a lot of dies. One dead die does not keep the others from being measured."""

from collections.abc import Collection, Mapping

from saberkit.bench.rails import RailFault
from saberkit.errors import BenchError, ChipError
from saberkit.experiments import best, schedule
from saberkit.experiments.session import Session
from saberkit.experiments.step import Step
from saberkit_base.rows import Outcome, PowerRow, Row

LEFT_OUT = "left out on resuming"


class Lot:
    def __init__(
        self, session: Session, skip: Collection[str], kept: Mapping[tuple[int, str], list[Row]]
    ) -> None:
        self._session = session
        self._writer = session.writer
        self._skip = skip
        self._kept = kept  # the rows of tasks that are not to be run again
        self._died: dict[str, str] = {}  # since the run began or was resumed, and why

    def measure(self) -> None:
        """Run every step. Raises if a chip or a figure is missing at the end."""
        session, record = self._session, self._writer.record
        tasks = [task for task in schedule.all_tasks(session.plan) if task.chip not in self._skip]
        tasks = [task for task in tasks if (task.index, task.chip) not in self._kept]
        session.watcher.started(tasks, session.bench.simulated)
        for chip in self._skip:
            self._give_up(chip, record.skipped.get(chip) or record.faults.get(chip) or LEFT_OUT)
        for temperature_c in session.plan.temperatures:
            session.temperature_c = temperature_c
            for step in session.plan.steps:
                step.measure_empty_socket(session)
        self._run(schedule.tasks(session.plan, best=False))
        while any(step.best for step in session.plan.steps):
            deaths = len(self._died)
            self._choose_best()
            self._run(schedule.tasks(session.plan, best=True))
            if len(self._died) == deaths:
                break
        session.watcher.finished()
        revived = session.measured_chips - set(self._died)
        self._writer.update(
            skipped={c: why for c, why in self._writer.record.skipped.items() if c not in revived}
        )
        self._judge()

    def _out(self, chip: str) -> bool:
        return chip in self._skip or chip in self._died

    def _give_up(self, chip: str, reason: str) -> None:
        self._writer.update(skipped=self._writer.record.skipped | {chip: reason})

    def _run(self, tasks: list[schedule.Task]) -> None:
        session = self._session
        for task in tasks:
            if self._out(task.chip):
                continue
            if rows := self._kept.get((task.index, task.chip)):
                session.results += rows
                continue
            session.begin(task)
            try:
                task.step.run(session)
            except ChipError as error:
                self._died[task.chip] = str(error)
                self._give_up(task.chip, str(error))
                if len(session.plan.chips) > 1 or len({other.chip for other in tasks}) > 1:
                    session.bench.warn(f"leaving out chip {task.chip}: {error}")
            except RailFault as error:
                self._writer.update(faults=self._writer.record.faults | {task.chip: str(error)})
                error.add_note(f"Chip {task.chip} was in the socket. If it is at fault, resume with --skip.")
                raise

    def _choose_best(self) -> None:
        """Make each `best` step name one chip. A resumed run keeps to its choice while that chip lives."""
        plan = self._session.plan
        steps = tuple(
            self._with_best(index, step) if step.best else step for index, step in enumerate(plan.steps)
        )
        self._session.use_plan(plan.model_copy(update={"steps": steps}))

    def _with_best(self, index: int, step: Step) -> Step:
        session, plan = self._session, self._session.plan
        named = plan.chips_of(step)
        if len(named) == 1 and not self._out(named[0]):
            return step
        among = self._writer.record.candidates.get(index) or (named if len(named) > 1 else plan.chips)
        self._writer.update(candidates=self._writer.record.candidates | {index: among})
        ranked = best.ranking(plan, step, session.results, among, session.bench.config.chip.nominal_v)
        chosen = next((chip for chip in ranked if not self._out(chip)), None)
        if chosen is None:
            causes = "".join(f"; {cause}" for cause in self._died.values())
            raise ChipError(
                f"no chip that gave a figure is left, so there is no best chip to go on with{causes}"
            )
        self._require_figures([chip for chip in among if chip not in ranked and not self._out(chip)])
        if (first := named[0] if len(named) == 1 else ranked[0]) != chosen:
            self._note(f"Chip {first} was given up, so chip {chosen}, the next best, took its place.")
        return step.model_copy(update={"chips": (chosen,)})

    def _require_figures(self, unranked: list[str]) -> None:
        """A die that the bench failed to measure may be the best one."""
        for row in self._session.results:
            if row.outcome == Outcome.BENCH_ERROR and row.chip in unranked:
                error = BenchError(f"chip {row.chip} gave no figure, so the best is not known: {row.detail}")
                error.add_note("Resume to try it again, or with --skip to choose among the others.")
                raise error

    def _note(self, note: str) -> None:
        if note not in (notes := self._writer.record.notes):
            self._writer.update(notes=[*notes, note])
            self._session.bench.warn(note)

    def _judge(self) -> None:
        """A failing shmoo cell or power point is a finding. A missing chip or figure is an unfinished run."""
        if self._died:
            raise ChipError("; ".join(self._died.values()))
        results = self._session.results
        if missing := [row for row in results if row.outcome == Outcome.BENCH_ERROR]:
            points = sum(row.table in {gap.table for gap in missing} for row in results)
            raise BenchError(f"{len(missing)} of {points} points gave no figure: {missing[0].detail}")
        power = [row for row in results if isinstance(row, PowerRow)]
        if power and not any(row.outcome == Outcome.PASS for row in power):
            kind = ChipError if power[0].outcome.judges_chip else BenchError
            raise kind(
                f"no power point could be measured; the first was {power[0].outcome}: {power[0].detail}"
            )
