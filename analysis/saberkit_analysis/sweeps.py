"""What a run's plan set out to search, as far as the analysis needs to know."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Sweep:
    """A shmoo or Vmin step of the plan. An empty axis means that the plan does not give it."""

    step: int
    test: str
    vdd_v: Floats
    freq_hz: Floats
    skips_cells: bool
    refines: bool
    max_error_rate: float | None = None


def plan_steps(metadata: dict[str, Any]) -> list[dict[str, Any]]:
    """The plan's steps. A run that another program wrote may have none."""
    plan = metadata.get("plan")
    steps = plan.get("steps") if isinstance(plan, dict) else None
    return [step if isinstance(step, dict) else {} for step in steps] if isinstance(steps, list) else []


def _axis(values: object, digits: int) -> Floats:
    numbers = (
        [x for x in values if type(x) in (int, float) and 0 < x < 1e18] if isinstance(values, list) else []
    )
    return np.unique(np.round(np.array(numbers, dtype=float), digits))


def read_sweeps(metadata: dict[str, Any]) -> list[Sweep]:
    return [
        Sweep(
            step=index,
            test=step["test"],
            vdd_v=_axis(step.get("vdd_v"), 9),
            freq_hz=_axis(step.get("freq_hz"), 3),
            skips_cells=step.get("search") == "edge",
            refines=bool(step.get("refine_hz")),
            max_error_rate=rate if isinstance(rate := step.get("max_error_rate"), float) else None,
        )
        for index, step in enumerate(plan_steps(metadata))
        if step.get("test") in ("shmoo", "vmin")
    ]
