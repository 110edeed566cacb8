"""The order of a plan's work, its check against the limits, and how long it will take."""

import math
from dataclasses import dataclass

from saberkit.bench import BenchConfig
from saberkit.chip import Target
from saberkit.errors import InputError
from saberkit.experiments import jobs
from saberkit.experiments.plan import Plan, Step
from saberkit.saber import PARAMS
from saberkit_base.units import format_quantity

MAX_ATTEMPTS = 2_000_000

# Bench time on the default virtual bench at 115,200 baud, rounded. Real instruments will differ.
_ATTEMPT_S = 0.065
_POINT_S = {"leakage": 7.0, "power": 9.0}
_SWAP_S = 20.0


@dataclass(frozen=True)
class Task:
    """One step on one chip."""

    index: int
    step: Step
    chip: str

    @property
    def units(self) -> int:
        """Its lines or measured points, for showing progress."""
        step = self.step
        ops, vdd, freq = len(step.ops), len(step.vdd_v), len(step.freq_hz)
        return {"shmoo": ops * vdd, "vmin": ops * freq, "leakage": vdd, "power": ops * vdd * freq}[step.test]

    @property
    def attempts(self) -> int:
        """Exact for a full scan, and typical for a search on a chip without holes."""
        step = self.step
        if step.test in _POINT_S:
            return self.units
        line = len(step.freq_hz if step.test == "shmoo" else step.vdd_v)
        if step.search == "full":
            return self.units * line * step.attempts
        refining = 4 * step.attempts if step.refine_hz else 0
        return self.units * (min(line, 11) + 2 * (step.attempts - 1) + refining)

    @property
    def seconds(self) -> float:
        return self.attempts * _POINT_S.get(self.step.test, _ATTEMPT_S)


def tasks(plan: Plan, *, best: bool) -> list[Task]:
    """Chip by chip, so that each goes into the socket once. `best` steps come apart, after all others."""
    found = [
        Task(index, step, chip)
        for index, step in enumerate(plan.steps)
        if step.best == best
        for chip in plan.chips_of(step)[: 1 if best else None]
    ]
    order = {chip: place for place, chip in enumerate(dict.fromkeys(task.chip for task in found))}
    return sorted(found, key=lambda task: order[task.chip])


def all_tasks(plan: Plan) -> list[Task]:
    return tasks(plan, best=False) + tasks(plan, best=True)


def baseline_voltages(plan: Plan) -> list[float]:
    return sorted({vdd for step in plan.steps if step.test == "leakage" for vdd in step.vdd_v})


def check(plan: Plan, config: BenchConfig) -> None:
    """Refuse a plan with any point past the limits. Needs no connection."""
    target = Target(PARAMS[plan.variant], config.chip.profile)
    for number, step in enumerate(plan.steps, 1):
        try:
            for vdd_v in step.vdd_v:
                config.limits.check_vdd(vdd_v)
            for freq_hz in step.freq_hz:
                config.limits.check_freq(freq_hz)
            if step.refine_hz and config.generator is None:
                raise InputError("refining Fmax needs a generator")
            for op in step.ops:
                jobs.job_for(target, op, 0, plan.programs)
        except InputError as error:
            raise InputError(f"step {number}: {error}" if len(plan.steps) > 1 else str(error)) from None
    if (attempts := sum(task.attempts for task in all_tasks(plan))) > MAX_ATTEMPTS:
        raise InputError(
            f"the plan needs about {attempts:,} attempts; the limit for one run is {MAX_ATTEMPTS:,}"
        )


def seconds(plan: Plan) -> float:
    """A rough bench time, chip swaps included."""
    work = all_tasks(plan)
    baseline_s = len(baseline_voltages(plan)) * _POINT_S["leakage"]
    return sum(task.seconds for task in work) + baseline_s + _SWAP_S * (len({task.chip for task in work}) - 1)


def format_duration(duration_s: float) -> str:
    minutes = math.ceil(duration_s / 60)
    if duration_s < 90:
        return f"{math.ceil(duration_s)} s"
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"


def _span(values: tuple[float, ...], unit: str) -> str:
    low, high = (format_quantity(value, unit) for value in (values[0], values[-1]))
    return low if len(values) == 1 else f"{low} to {high} ({len(values)} values)"


def describe(plan: Plan, config: BenchConfig) -> list[str]:
    """What a run of the plan would do, a line a step."""
    work = all_tasks(plan)
    lines = [f"Each chip is first checked at {config.chip.nominal_v:g} V with a slow clock."]
    if baseline_voltages(plan):
        lines.append("The empty socket is measured first, as the leakage baseline.")
    for index, step in enumerate(plan.steps):
        chips = plan.chips_of(step)
        who = (
            "the best chip" if step.best else f"chip {chips[0]}" if len(chips) == 1 else f"{len(chips)} chips"
        )
        what = [f"{step.test} ({step.search} search)" if step.test == "shmoo" else step.test, who]
        what.append(_span(step.vdd_v, "V"))
        if step.freq_hz:
            what += [_span(step.freq_hz, "Hz"), " ".join(step.ops)]
        duration = format_duration(sum(task.seconds for task in work if task.index == index))
        lines.append(f"Step {index + 1}: {', '.join(what)}: about {duration}")
    lines.append(f"About {format_duration(seconds(plan))} in all, at {_SWAP_S:g} s a chip swap.")
    return lines
