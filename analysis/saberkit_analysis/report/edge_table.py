"""The table of an edge, Fmax or Vmin, with a column for each operation."""

import math

import pandas as pd

from saberkit_analysis.edges import Limit
from saberkit_analysis.report.table import Column, column_scale
from saberkit_analysis.study import Study
from saberkit_analysis.wording import NO_VALUE

_MARKS = {Limit.BENCH: " †", Limit.INCOMPLETE: " ‡"}
_NOTES = {
    "none": "None: the easiest tested point fails.",
    "≥": "≥ marks a bound; unless marked otherwise, the grid ran out.",
    "≤": "≤ marks a bound; unless marked otherwise, the grid ran out.",
    "†": "† The bench, not the chip, stopped the search.",
    "‡": "‡ The search is incomplete.",
    "(": "In brackets: the furthest pass beyond a failure.",
}


def edge_columns(
    study: Study, data: pd.DataFrame, along: str, names: tuple[str, str], unit: str, bound: str
) -> tuple[pd.DataFrame, list[Column], list[str]]:
    """A line for each die and value of `along`, its cells, and the notes that explain the marks in use.

    `names` are the columns of the edge and of the furthest pass beyond it.
    """
    scale, prefix = column_scale(data[names[0]], unit)
    figures = pd.concat([data[name] for name in names]).dropna().unique()
    decimals = max((len(f"{value:.6g}".partition(".")[2]) for value in figures), default=0)
    spec = f".{decimals}f" if unit == "V" else ".7g"

    def spell(edge: float, beyond: float, limit: Limit) -> str:
        text = f"{'' if limit == Limit.CHIP else f'{bound} '}{edge / scale:{spec}}"
        if math.isnan(edge):
            text = "none" if limit == Limit.CHIP else "unknown"
        return text + _MARKS.get(limit, "") + ("" if math.isnan(beyond) else f" ({beyond / scale:{spec}})")

    texts = [spell(*row) for row in data[[*names, "limit"]].itertuples(index=False)]
    die = data.groupby(["run", "temperature_c", "chip"], sort=False, dropna=False).ngroup()
    cells = data.assign(text=texts, die=die)
    lines = cells.drop_duplicates(["die", along]).sort_values(["die", along])
    wide = cells.pivot(index=["die", along], columns="op", values="text").sort_index()
    columns = [
        Column(f"{study.op_name(op)} ({prefix}{unit})", wide[op].fillna(NO_VALUE).tolist())
        for op in study.ordered(data["op"])
    ]
    return lines, columns, [text for mark, text in _NOTES.items() if any(mark in cell for cell in texts)]
