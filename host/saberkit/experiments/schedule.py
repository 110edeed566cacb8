"""The order of a plan's work, its check against the limits, and how long it will take."""

import math
from dataclasses import dataclass
from functools import cached_property

from saberkit.bench import BenchConfig
from saberkit.errors import InputError
from saberkit.experiments.plan import Plan
from saberkit.experiments.step import MAX_ATTEMPTS, Step
from saberkit.profiles import load_chip

_SWAP_S = 20.0
_TEMPERATURE_CHANGE_S = 900.0


@dataclass(frozen=True)
class Task:
    """One step on one chip, at one temperature."""

    index: int
    step: Step
    chip: str
    temperature_c: float | None = None

    @cached_property
    def units(self) -> int:
        return self.step.units

    @property
    def attempts(self) -> int:
        return self.step.expected_attempts

    @cached_property
    def seconds(self) -> float:
        return self.step.seconds


def tasks(plan: Plan, *, best: bool) -> list[Task]:
    """Chip by chip, so that each goes into the socket once. `best` steps come apart, after all others."""
    found = [
        Task(index, step, chip, temperature_c)
        for temperature_c in plan.temperatures
        for index, step in enumerate(plan.steps)
        if bool(step.best) == best
        for chip in plan.chips_of(step)[: 1 if best else None]
    ]
    order = {chip: place for place, chip in enumerate(dict.fromkeys(task.chip for task in found))}
    return sorted(found, key=lambda task: order[task.chip])


def all_tasks(plan: Plan) -> list[Task]:
    return tasks(plan, best=False) + tasks(plan, best=True)


def needs_empty_socket(plan: Plan) -> bool:
    return any(step.needs_empty_socket for step in plan.steps)


def _passes(plan: Plan, step: Step) -> int:
    """How often the step is run."""
    return len(plan.temperatures) * (1 if step.best else len(plan.chips_of(step)))


def check(plan: Plan, config: BenchConfig) -> None:
    """Refuse a plan with any point past the limits. Needs no connection."""
    if (attempts := sum(_passes(plan, step) * step.expected_attempts for step in plan.steps)) > MAX_ATTEMPTS:
        raise InputError(
            f"the plan needs about {attempts:,} attempts or more; the limit for one run is {MAX_ATTEMPTS:,}"
        )
    chip = load_chip(config.chip).for_plan(plan.variant, plan.programs)
    config = config.for_chip(chip)
    for number, step in enumerate(plan.steps, 1):
        try:
            step.check(config, chip)
        except InputError as error:
            raise InputError(f"step {number}: {error}" if len(plan.steps) > 1 else str(error)) from None
    for temperature_c in plan.temperatures_c:
        config.check_temperature(temperature_c)


def seconds(plan: Plan) -> float:
    """A rough bench time, with chip swaps and changes of temperature."""
    chips = len({task.chip for task in all_tasks(plan)})
    sittings = chips + needs_empty_socket(plan)
    work_s = sum((_passes(plan, step) + step.needs_empty_socket) * step.seconds for step in plan.steps)
    return work_s + _SWAP_S * (chips - 1) + _TEMPERATURE_CHANGE_S * sittings * len(plan.temperatures_c)


def format_duration(duration_s: float) -> str:
    minutes = math.ceil(duration_s / 60)
    if duration_s < 90:
        return f"{math.ceil(duration_s)} s"
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"


def describe(plan: Plan, config: BenchConfig) -> list[str]:
    """What a run of the plan would do, a line a step."""
    lines = [f"Each chip is first checked at {load_chip(config.chip).usual_v:g} V with a slow clock."]
    if needs_empty_socket(plan):
        lines.append("The empty socket is measured first, as the leakage baseline.")
    if plan.temperatures_c:
        listed = ", ".join(f"{celsius:g}" for celsius in plan.temperatures_c)
        change = format_duration(_TEMPERATURE_CHANGE_S)
        lines.append(f"Every step is run at {listed} °C, counting {change} for each change.")
    for number, step in enumerate(plan.steps, 1):
        chips = plan.chips_of(step)
        who = f"chip {chips[0]}" if len(chips) == 1 else f"{len(chips)} chips"
        what = [step.title, f"the {'best' if step.best is True else step.best} chip" if step.best else who]
        duration = format_duration(_passes(plan, step) * step.seconds)
        lines.append(f"Step {number}: {', '.join(what + step.describe())}: about {duration}")
    lines.append(f"About {format_duration(seconds(plan))} in all, at {_SWAP_S:g} s a chip swap.")
    return lines
