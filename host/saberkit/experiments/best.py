"""Ranking the dies of a lot for a `best` step, by the rows that earlier steps gave."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable

from saberkit.experiments.plan import Plan
from saberkit.experiments.step import Step
from saberkit_base.rows import LeakageRow, Outcome, Row, ShmooRow


def ranking(
    plan: Plan, step: Step, rows: Iterable[Row], chips: Collection[str], nominal_v: float
) -> list[str]:
    """Those of `chips` that gave a figure, best first.

    Like is compared with like: at the plan's first temperature, and the voltage nearest to the nominal.
    """
    test, merit = ("shmoo", _slowness) if step.best == "fastest" else ("leakage", _leakage)
    points: dict[tuple[float, str], list[Row]] = defaultdict(list)
    for row in rows:
        measured_by = plan.steps[row.step]
        comparable = measured_by.test == test and not measured_by.best
        if comparable and row.chip in chips and row.temperature_c == plan.temperatures[0]:
            points[row.vdd_v, row.chip].append(row)
    ranked = sorted(
        (abs(vdd_v - nominal_v), vdd_v, figure, chip)
        for (vdd_v, chip), found in points.items()
        if (figure := merit(found)) is not None
    )
    return list(dict.fromkeys(chip for *_, chip in ranked))


def _leakage(rows: list[Row]) -> float | None:
    return min(
        (r.current_a for r in rows if isinstance(r, LeakageRow) and r.current_a is not None), default=None
    )


def _slowness(rows: list[Row]) -> float | None:
    """The clock periods that the operations need, added up. None if one of them never passed."""
    attempts = [row for row in rows if isinstance(row, ShmooRow)]
    periods_s = []
    for op in dict.fromkeys(row.op for row in attempts):
        line = [row for row in attempts if row.op == op]
        failing_hz = min((row.freq_hz for row in line if row.outcome != Outcome.PASS), default=math.inf)
        fmax_hz = max((row.freq_hz for row in line if row.freq_hz < failing_hz), default=None)
        if fmax_hz is None:
            return None
        periods_s.append(1 / fmax_hz)
    return sum(periods_s)
