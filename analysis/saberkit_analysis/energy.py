"""Energy over operations and voltages. Each function takes the points of one temperature."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from saberkit_analysis.edges import sort_rows
from saberkit_base.rows import IDLE

_COLUMNS = ["chip", "op", "vdd_v", "freq_hz", "energy_j", "energy_u95_j"]


def cheapest_at_each_voltage(points: pd.DataFrame) -> pd.DataFrame:
    """For each chip, operation and voltage, the measured point with the least energy."""
    keys = ["chip", "op", "vdd_v"]
    return sort_rows(points.dropna(subset="energy_j").sort_values("energy_j").drop_duplicates(keys), keys)


def _at_fmax(points: pd.DataFrame) -> pd.Series:
    return points.reindex(columns=["fmax_hz"])["fmax_hz"].notna()


def operating_points(points: pd.DataFrame, ops: Collection[str]) -> list[pd.DataFrame]:
    """One die's rows for these operations, split by supply and clock. Operations that each ran at their own
    Fmax are one point."""
    own = points[points["op"].isin(list(ops))]
    clock = own["freq_hz"].mask(_at_fmax(own), np.inf)
    return [rows.drop_duplicates("op", keep="last") for _, rows in own.groupby([own["vdd_v"], clock])]


def with_added_energy(points: pd.DataFrame) -> pd.DataFrame:
    """With the energy that each operation adds to that of the idle chip, at the same voltage and clock.

    One meter took both readings, on ranges that may differ, so their uncertainties are added in full.
    """
    keys = ["chip", "vdd_v", "freq_hz"]
    idle = points[points["op"] == IDLE].drop_duplicates(keys, keep="last")
    beside = points[keys].merge(idle, on=keys, how="left").set_axis(points.index)
    return points.assign(
        added_energy_j=points["energy_j"] - beside["power_w"] * points["latency_s"],
        added_energy_u95_j=points["energy_u95_j"] + beside["power_u95_w"] * points["latency_s"],
    )


def like_curves(points: pd.DataFrame) -> dict[float | None, pd.DataFrame]:
    """One die's points for one operation, as the curves against voltage that a line may join.

    A curve keeps to one clock, which is its key, or else to each voltage's own Fmax, under the key None.
    Static energy goes with the clock's period, so a line from a slow point to a fast one would show a
    change that the voltage did not make.
    """
    at_fmax = _at_fmax(points)
    curves: dict[float | None, pd.DataFrame] = {None: points[at_fmax]}
    for freq_hz in sorted(points.loc[~at_fmax, "freq_hz"].unique()):
        curves[float(freq_hz)] = points[~at_fmax & (points["freq_hz"] == freq_hz)]
    return {
        clock: rows.drop_duplicates("vdd_v", keep="last").sort_values("vdd_v")
        for clock, rows in curves.items()
        if len(rows)
    }


def minimum_energy(points: pd.DataFrame) -> pd.DataFrame:
    """The measured point of least energy for each chip and operation that has two voltages or more.

    Nothing is fitted or extrapolated. `vdd_low_v` to `vdd_high_v` are the voltages whose energy cannot be
    told from the least within their uncertainties. `bracketed` says that it rises beyond them on both sides.
    Only one clock, or a clock that rises with every voltage, brackets anything: any other dip may be that
    of one faster point. Where several voltages were measured at their own Fmax, those points alone count.
    """
    rows = []
    for _, own in sort_rows(points, ["chip", "op"]).groupby(["chip", "op"], sort=False):
        at_fmax = like_curves(own).get(None, own.iloc[:0])
        curve = cheapest_at_each_voltage(at_fmax if len(at_fmax) > 1 else own)
        if len(curve) < 2:
            continue
        vdd_v, energy = curve["vdd_v"].to_numpy(), curve["energy_j"].to_numpy()
        u95, least = curve["energy_u95_j"].fillna(0).to_numpy(), int(energy.argmin())
        tied = vdd_v[energy - energy[least] <= np.hypot(u95, u95[least])]
        rises = np.diff(curve["freq_hz"])
        alike = len(at_fmax) > 1 or (rises == 0).all() or (rises > 0).all()
        bracketed = bool(vdd_v[0] < tied[0] and tied[-1] < vdd_v[-1] and alike)
        rows.append([*curve.iloc[least][_COLUMNS], tied[0], tied[-1], bracketed])
    return pd.DataFrame(rows, columns=[*_COLUMNS, "vdd_low_v", "vdd_high_v", "bracketed"])


def summed_over(points: pd.DataFrame, ops: Collection[str]) -> pd.DataFrame:
    """One die's latency and energy for these operations together, wherever all of them were measured.

    They share their instruments' errors, so their uncertainties add in full.
    """
    sums = ["latency_s", "energy_j", "energy_u95_j"]
    totals = [rows[sums].sum(min_count=len(ops)) for rows in operating_points(points, ops)]
    return pd.DataFrame(totals, columns=sums).dropna(subset=sums[:2])
