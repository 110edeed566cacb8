"""The figure of a table that is known only from the run's record."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from saberkit_analysis.described import DescribedTable
from saberkit_analysis.edges import in_order
from saberkit_analysis.figures.axes import draw_points, label_axis, spans_decades
from saberkit_analysis.figures.plot import Legend, Plot, finish, new_figure
from saberkit_analysis.figures.style import series_style
from saberkit_analysis.group import Group
from saberkit_analysis.study import MAX_SERIES, Study
from saberkit_analysis.wording import chip_name, count, shorten, unit_scale
from saberkit_base.record import Column
from saberkit_base.rows import Outcome

_MOST_PANELS = 4
_MOST_LINES = 200
_NUMBERS = ("number", "integer")
_JUDGED = [outcome for outcome in Outcome if outcome.judges_chip]

Series = tuple[str, pd.DataFrame]


def _axes_columns(table: DescribedTable) -> tuple[Column, list[Column]] | None:
    """The record's choice. With none, the outcome against the table's last setting that is a number."""
    columns, plot = table.columns, table.record.plot
    settings = [each.name for each in columns.values() if each.setting and each.kind in _NUMBERS]
    x, ys = (plot.x, plot.y) if plot else ("".join(settings[-1:]), ("outcome",))
    drawn = [columns[y] for y in ys if y in columns and columns[y].kind != "text"]
    return (columns[x], drawn[:_MOST_PANELS]) if x in columns and drawn else None


def _spell(group: Group, table: DescribedTable, column: Column, value: Any) -> str:
    if column.kind == "text":
        return chip_name(value) if column.name == "chip" else group.op_name(value)
    if column.kind not in _NUMBERS or pd.isna(value):
        return f"{table.heading(column)} {value}"
    scale, prefix = unit_scale(value, column.unit)
    number = f"{value / scale:g} {prefix}{column.unit}".strip()
    return number if column.unit else f"{table.heading(column)} {number}"


def _series(study: Study, table: DescribedTable, x: Column) -> list[Series]:
    """A line keeps to one die, one temperature and one value of every other setting."""
    everything = study.table(lambda group: group.rows(table.name))
    others = [each for each in table.record.columns if each.setting and each.name != x.name]
    varying = [each for each in others if each.name == "chip" or everything[each.name].nunique() > 1]
    found = []
    for group in study.groups:
        rows = group.rows(table.name)
        if x.name not in rows or rows.empty:
            continue
        if "outcome" in rows:
            rows = rows[rows["outcome"].isin(_JUDGED)]
        if "chip" in rows:
            chips = in_order(set(study.chips) & set(rows["chip"]) or rows["chip"])
            rows = rows.set_index("chip", drop=False).loc[chips].reset_index(drop=True)
        keys = [rows[each.name] for each in varying] or [rows["run"]]
        for _, line in rows.groupby(keys, sort=False, dropna=False):
            words = (_spell(group, table, each, line[each.name].iloc[0]) for each in varying)
            found.append((group.name(", ".join(words) or table.title), line))
    return found


def _values(rows: pd.DataFrame, column: Column) -> pd.Series:
    cells = rows[column.name]
    return (cells == Outcome.PASS if column.kind == "outcome" else cells).astype(float)


def _draw(axes: Axes, table: DescribedTable, series: list[Series], x: Column, y: Column) -> Legend:
    legend: Legend = {}
    many, u95 = len(series) > MAX_SERIES, table.interval(y)
    names = [] if x.kind in _NUMBERS else in_order(str(name) for _, rows in series for name in rows[x.name])
    for index, (label, rows) in enumerate(series[:_MOST_LINES]):
        rows = rows.sort_values(x.name, kind="stable")
        style = (
            series_style(0) | {"linewidth": 0.5, "markersize": 1.8, "alpha": 0.5}
            if many
            else series_style(index)
        )
        # A line would claim an order that names, verdicts and repeated readings do not have.
        if names or y.kind not in _NUMBERS or not x.setting or rows[x.name].duplicated().any():
            style["linestyle"] = "none"
        places = rows[x.name].astype(str).map(names.index) if names else rows[x.name].astype(float)
        handle = draw_points(axes, places, _values(rows, y), rows[u95] if u95 else None, style)
        legend[f"Each of {count(min(len(series), _MOST_LINES), 'sweep')}" if many else label] = handle
    values = np.concatenate([_values(rows, y) for _, rows in series])
    if spans_decades(values, 1 if table.record.plot and table.record.plot.log_y else 300):
        axes.set_yscale("log")
    if y.kind in _NUMBERS:
        label_axis(axes.yaxis, table.heading(y), y.unit)
    else:
        axes.set_yticks([0, 1], ["Fail", "Pass"] if y.kind == "outcome" else ["No", "Yes"])
        axes.set(ylim=(-0.4, 1.4), ylabel=shorten(table.heading(y)))
    if names:
        axes.set_xticks(range(len(names)), [shorten(name, 12) for name in names], rotation=30, ha="right")
    return legend


def table_plot(study: Study, table: DescribedTable) -> Plot | None:
    chosen = _axes_columns(table)
    if not chosen:
        return None
    x, ys = chosen
    if not (series := _series(study, table, x)):
        return None
    figure, panels = new_figure(1.2 + 1.2 * len(ys), nrows=len(ys), sharex=True)
    legend: Legend = {}
    for axes, y in zip(panels, ys, strict=True):
        legend |= _draw(axes, table, series, x, y)
    if x.kind in _NUMBERS:
        if spans_decades(np.concatenate([rows[x.name].astype(float) for _, rows in series]), 300):
            panels[-1].set_xscale("log")
        label_axis(panels[-1].xaxis, table.heading(x), x.unit)
    else:
        panels[-1].set_xlabel(shorten(table.heading(x)))
    caption = (
        f"{table.title}: {', '.join(map(table.heading, ys))} against {table.heading(x)}, from "
        f"{table.name}.csv. A series keeps to one die, one temperature and one value of every other setting."
    )
    if len(series) > _MOST_LINES:
        caption += f" Only the first {_MOST_LINES} of {len(series):,} are drawn."
    return finish(
        figure, table.name, table.title, caption, [rows["basis"].iloc[0] for _, rows in series], legend
    )
