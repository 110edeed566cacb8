"""A table that the kit knows only from the run's record, such as that of a lab's own measurement."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from saberkit_analysis import figures
from saberkit_analysis.described import DescribedTable
from saberkit_analysis.group import Group
from saberkit_analysis.report.table import (
    Column,
    Table,
    measured_column,
    plus_minus_note,
    set_column,
    text_column,
    whose_columns,
)
from saberkit_analysis.report.topic import Finding, Topic
from saberkit_analysis.study import MAX_SERIES, Study
from saberkit_analysis.wording import NO_VALUE, count
from saberkit_base.record import TableRecord
from saberkit_base.rows import Outcome

_SHOWN_OTHERWISE = ("step", "chip", "temperature_c", "time_s")


class Generic(Topic):
    method = "Every row is shown as it was stored. The kit knows this table only by its columns."

    def __init__(self, table: str, record: TableRecord) -> None:
        self.described = DescribedTable(table, record)
        self.name, self.title, self.reads = f"rows-{table}", self.described.title, (table,)

    def rows(self, study: Study) -> pd.DataFrame:
        return study.table(lambda group: group.rows(self.described.name))

    def findings(self, study: Study) -> Iterator[Finding]:
        """Only that it is there: what its rows mean is the lab's to say."""
        for group in study.groups[:MAX_SERIES]:
            if len(rows := group.rows(self.described.name)):
                dies = f", on {count(rows['chip'].nunique(), 'die')}" if "chip" in rows else ""
                detail = f"Stored in {self.described.name}.csv{dies}."
                yield Finding(group.name(self.title), count(len(rows), "row"), detail, group.basis)

    def cautions(self, group: Group) -> Iterator[str]:
        rows = group.rows(self.described.name)
        if "outcome" in rows and (others := int((rows["outcome"] != Outcome.PASS).sum())):
            yield f"In {self.described.name}.csv, {others:,} of {count(len(rows), 'row')} did not pass."

    def figures(self, study: Study) -> Iterator[figures.Plot | None]:
        yield figures.generic.table_plot(study, self.described)

    def _columns(self, study: Study, data: pd.DataFrame) -> Iterator[Column]:
        described = self.described
        # The point comes first, then what was found there, then the verdict.
        for column in sorted(
            described.shown, key=lambda each: (not each.setting, each.name in ("outcome", "detail"))
        ):
            heading, cells = described.heading(column), data[column.name]
            if column.name in _SHOWN_OTHERWISE or (column.kind == "outcome" and cells.eq(Outcome.PASS).all()):
                continue
            if column.kind == "flag":
                yield text_column(
                    heading, cells.astype(object).map({True: "yes", False: "no"}).fillna(NO_VALUE)
                )
            elif column.kind in ("text", "outcome"):
                yield text_column(
                    heading, cells.fillna("").map(study.op_name if column.name == "op" else str)
                )
            elif column.setting or column.kind == "integer":
                yield set_column(heading, cells, column.unit)
            else:
                u95 = described.interval(column)
                yield measured_column(heading, cells, column.unit, data[u95] if u95 else None)

    def tables(self, study: Study) -> Iterator[Table]:
        if len(data := self.rows(study)):
            intervals = [
                data[u95] for column in self.described.shown if (u95 := self.described.interval(column))
            ]
            notes = [plus_minus_note(pd.concat(intervals))] if intervals else []
            columns = [*whose_columns(study, data), *self._columns(study, data)]
            yield Table(self.described.name, self.title, data, columns, *notes)
