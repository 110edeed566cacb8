"""The lowest voltage at which each die's memory kept its data."""

import pandas as pd

from saberkit_analysis.edges import sort_rows
from saberkit_base.rows import Outcome

POINT_COLUMNS = [
    "run",
    "chip",
    "hold_s",
    "vdd_v",
    "outcome",
    "bad_bits",
    "bits",
    "current_a",
    "current_u95_a",
]
_MARKS = ["temperature_c", "simulated", "basis"]


def points(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that judge the chip. An imported table may give only `outcome` and `vdd_v`."""
    known = rows.reindex(columns=[*POINT_COLUMNS, *_MARKS])
    judging = [outcome for outcome in Outcome if outcome.judges_chip]
    return sort_rows(known[known["outcome"].isin(judging)], ["chip", "vdd_v"])


def retention_voltages(judged: pd.DataFrame) -> pd.DataFrame:
    """For each die and hold time, the lowest voltage that kept every bit, as did every higher one.

    `lost_at_v` is the highest voltage that lost a bit, so the true figure lies between the two. Either is NaN
    where the sweep did not reach it. `current_a` is the leakage at `vdd_v`.
    """
    found = []
    for _, line in judged.groupby(["chip", "hold_s"], sort=False, dropna=False):
        lost_at_v = line.loc[line["outcome"] != Outcome.PASS, "vdd_v"].max()
        kept = line[~(line["vdd_v"] <= lost_at_v)].sort_values("vdd_v")
        lowest = kept.iloc[0] if len(kept) else line.iloc[0].drop(["vdd_v", "current_a", "current_u95_a"])
        found.append({**lowest, "lost_at_v": lost_at_v})
    columns = ["run", "chip", "hold_s", "vdd_v", "lost_at_v", "current_a", "current_u95_a", *_MARKS]
    return pd.DataFrame(found).reindex(columns=columns)
