"""The share of dies that work at a voltage and a frequency."""

from dataclasses import dataclass

import pandas as pd

from saberkit_analysis.error_rates import exact_interval


@dataclass(frozen=True)
class Yield:
    """`share` and its exact (Clopper-Pearson) interval leave out the `unknown` dies."""

    vdd_v: float
    freq_hz: float
    passed: int
    failed: int
    unknown: int
    share: float | None
    share_ci95: tuple[float, float] | None


def yield_at(slowest: pd.DataFrame, vdd_v: float, freq_hz: float) -> Yield:
    """Count the dies of `slowest_operation`. Nothing is interpolated.

    A die passes if its Fmax reaches `freq_hz`, and fails if it failed at or below it. Otherwise it is
    unknown: that voltage was not searched, or the frequency lies between its last pass and first failure.
    """
    here = slowest[slowest["vdd_v"] == round(vdd_v, 9)]
    passed, failed = int((here["fmax_hz"] >= freq_hz).sum()), int((here["first_fail_hz"] <= freq_hz).sum())
    unknown = slowest["chip"].nunique() - passed - failed
    if passed + failed == 0:
        return Yield(vdd_v, freq_hz, 0, 0, unknown, None, None)
    low, high = map(float, exact_interval(passed, passed + failed))
    return Yield(vdd_v, freq_hz, passed, failed, unknown, passed / (passed + failed), (low, high))
