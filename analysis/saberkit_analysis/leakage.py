"""The spread of leakage over dies: normal and log-normal fits, their 95 % intervals, and outliers."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from saberkit_analysis.edges import sort_rows
from saberkit_analysis.sweeps import Floats
from saberkit_base.rows import Outcome

OUTLIER_SCORE = 3.5  # the usual cut for the modified z-score of Iglewicz and Hoaglin
_FEWEST_FOR_OUTLIERS = 5
_MAD_OF_A_NORMAL = 0.6745

Interval = tuple[float, float]


@dataclass(frozen=True)
class Fit:
    """The mean and sample deviation of a normal variable, with Student and chi-square intervals."""

    mean: float
    mean_ci95: Interval
    std: float
    std_ci95: Interval

    def density(self, x: Floats) -> Floats:
        return np.exp(-0.5 * ((x - self.mean) / self.std) ** 2) / (self.std * math.sqrt(2 * math.pi))


@dataclass(frozen=True)
class Distribution:
    """Dies at one voltage. `dies` is sorted from the lowest current up, and has an `outlier` column.

    `log_fit` is the fit to the natural logarithm of the current, absent if a current is not above zero.
    """

    vdd_v: float
    dies: pd.DataFrame
    fit: Fit | None
    log_fit: Fit | None

    @property
    def mean_a(self) -> float:
        return float(self.dies["current_a"].mean())

    @property
    def better_fit(self) -> str | None:
        """The model that the data favour by at least 2 in AIC, if either."""
        if not (self.fit and self.log_fit and self.fit.std > 0 and self.log_fit.std > 0):
            return None
        gain = 2 * len(self.dies) * (math.log(self.fit.std / self.log_fit.std) - self.log_fit.mean)
        return None if abs(gain) < 2 else "log-normal" if gain > 0 else "normal"


def fit_normal(values: Floats) -> Fit | None:
    if len(values) < 2:
        return None
    mean, std, freedom = float(values.mean()), float(values.std(ddof=1)), len(values) - 1
    half = float(special.stdtrit(freedom, 0.975)) * std / math.sqrt(len(values))
    low, high = (std * math.sqrt(freedom / special.chdtri(freedom, tail)) for tail in (0.025, 0.975))
    return Fit(mean, (mean - half, mean + half), std, (low, high))


def flag_outliers(currents: Floats) -> list[bool]:
    """Judge by distance from the median, which an outlier cannot drag, on a log scale where there is one."""
    values = np.log(currents) if (currents > 0).all() else currents
    distance = np.abs(values - np.median(values))
    # Coarse readings can make most dies equal. The mean distance then stands in for the median one.
    sigma = np.median(distance) / _MAD_OF_A_NORMAL or distance.mean() * math.sqrt(math.pi / 2)
    return [len(values) >= _FEWEST_FOR_OUTLIERS and bool(each > OUTLIER_SCORE * sigma) for each in distance]


def per_die(readings: pd.DataFrame) -> pd.DataFrame:
    """One value for each die and voltage: the mean of its good readings, which are of one temperature."""
    good = readings[(readings["outcome"] == Outcome.PASS) & readings["current_a"].notna()]
    # Repeats share their instrument's error, so averaging them does not shrink the uncertainty.
    points = good.groupby(["chip", "vdd_v"])
    dies = points[["current_a", "current_u95_a", "vdd_pin_v", "baseline_a", "measured_temperature_c"]].mean()
    return sort_rows(dies.assign(readings=points.size()).reset_index(), ["chip", "vdd_v"])


def distribution(dies: pd.DataFrame, vdd_v: float) -> Distribution:
    """The distribution of those rows of `per_die` that are at `vdd_v`. No die is left out of the fits."""
    here = dies[dies["vdd_v"] == vdd_v].sort_values("current_a", kind="stable", ignore_index=True)
    currents = here["current_a"].to_numpy()
    log_fit = fit_normal(np.log(currents)) if (currents > 0).all() else None
    return Distribution(vdd_v, here.assign(outlier=flag_outliers(currents)), fit_normal(currents), log_fit)
