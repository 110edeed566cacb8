"""Error rates, each with an exact interval. An attempt that the bench spoiled counts neither way."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from saberkit_analysis.sweeps import Floats
from saberkit_base.rows import Outcome

POINT = ["chip", "op", "vdd_v", "freq_hz"]
FAILURES = [outcome for outcome in Outcome if outcome.judges_chip and outcome is not Outcome.PASS]


def exact_interval(events: ArrayLike, trials: ArrayLike) -> tuple[Floats, Floats]:
    """The ends of the two-sided 95 % interval of Clopper and Pearson. No trials give 0 and 1."""
    hits = np.asarray(events, dtype=float)
    misses = np.asarray(trials, dtype=float) - hits
    low = special.betaincinv(np.maximum(hits, 1), misses + 1, 0.025)
    high = special.betaincinv(hits + 1, np.maximum(misses, 1), 0.975)
    return np.where(hits > 0, low, 0.0), np.where(misses > 0, high, 1.0)


def with_error_bound(edges: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """Add the `attempts` made at each `fmax_hz`, and the most that its error rate can then be."""
    at = edges.assign(freq_hz=edges["fmax_hz"])[POINT].merge(cells, how="left", on=POINT)
    attempts = (at["passes"] + at["fails"]).to_numpy(dtype=float)
    high = np.where(attempts > 0, exact_interval(at["fails"], attempts)[1], np.nan)
    return edges.assign(attempts=pd.array(attempts, dtype="Int64"), error_rate_high95=high)


def error_rates(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each point of an endurance table of one temperature."""
    outcome, failed = rows["outcome"], rows["outcome"].isin(FAILURES)
    judged = failed | (outcome == Outcome.PASS)
    tally = rows[POINT].assign(
        attempts=judged,
        errors=failed,
        hangs=outcome == Outcome.HANG,
        bench_errors=~judged,
        current_limited=outcome == Outcome.CURRENT_LIMITED,
    )
    vectors = rows[POINT].assign(
        vectors=rows["vector"].where(judged), failing_vectors=rows["vector"].where(failed)
    )
    points = tally.groupby(POINT).sum().join(vectors.groupby(POINT).nunique()).reset_index()
    low, high = exact_interval(points["errors"], points["attempts"])
    return points.assign(
        rate=points["errors"] / points["attempts"].where(points["attempts"] > 0),
        rate_low95=low,
        rate_high95=high,
    )
