"""Leakage and power points that were tried and never gave a figure."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from saberkit_analysis.report.table import Table, point_columns, text_column
from saberkit_analysis.report.topic import Topic
from saberkit_analysis.run import stack
from saberkit_analysis.study import Study
from saberkit_analysis.wording import count
from saberkit_base.rows import Outcome

_POINT = ["chip", "op", "vdd_v", "freq_hz", "temperature_c"]


def _lost_points(study: Study) -> pd.DataFrame:
    """The last attempt at each."""
    frames = []
    for name, run in study.runs.items():
        for test, rows, value in (("leakage", run.leakage, "current_a"), ("power", run.power, "power_w")):
            keys = [key for key in _POINT if key in rows]
            good = (rows["outcome"] == Outcome.PASS) & rows[value].notna()
            lost = rows[
                ~good.groupby([rows[key] for key in keys], dropna=False).transform("any").astype(bool)
            ]
            last = lost.drop_duplicates(keys, keep="last")
            frames.append(last.assign(run=name, test=test, basis=run.basis.value))
    return stack(frames).reindex(columns=["run", "test", *_POINT, "outcome", "detail", "simulated", "basis"])


class Unmeasured(Topic):
    name = "not-measured"
    title = "Not measured"
    method = "These points are in no figure above."

    def summary(self, study: Study) -> dict[str, Any]:
        return {"not_measured": _lost_points(study)}

    def general_cautions(self, study: Study) -> Iterator[str]:
        if lost := len(_lost_points(study)):
            yield f"{count(lost, 'leakage or power point')} gave no figure; a table lists them."

    def tables(self, study: Study) -> Iterator[Table]:
        if len(data := _lost_points(study)):
            columns = [
                text_column("Test", data["test"]),
                *point_columns(
                    study, data.assign(op=data["op"].astype(object).where(data["op"].notna(), ""))
                ),
                text_column("Outcome", data["outcome"].str.replace("_", " ")),
                text_column("Detail", data["detail"]),
            ]
            yield Table("not-measured", "Points that gave no figure", data, columns)
