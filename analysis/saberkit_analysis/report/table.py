"""A table of the report, and its CSV and Markdown forms. `latex.py` has the third."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import pandas as pd

from saberkit_analysis.group import as_set
from saberkit_analysis.report.latex import latex_table
from saberkit_analysis.study import Study
from saberkit_analysis.wording import NO_VALUE, SUPERSCRIPTS, basis_mark, figure, marked, one_line, unit_scale
from saberkit_base.cells import csv_line
from saberkit_base.record import Basis

_MOST_CAVEATS = 6
_BASIS_NOTES = {
    Basis.SIMULATED: "Simulated figures come from a model of a chip, and were not measured.",
    Basis.FPGA: "FPGA figures describe the FPGA that held the design, and no chip made from it.",
}


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]
    numeric: bool = True


def text_column(heading: str, cells: Iterable[object]) -> Column:
    return Column(heading, [str(cell) for cell in cells], numeric=False)


def column_scale(values: pd.Series, unit: str) -> tuple[float, str]:
    """The SI prefix for a whole column, which keeps its largest value under ten thousand."""
    return unit_scale(values.astype(float).abs().max() / 3, unit)


def set_column(heading: str, values: pd.Series, unit: str = "") -> Column:
    """Values that were set or counted, with all their digits and no more."""
    scale, prefix = column_scale(values, unit)
    cells = [NO_VALUE if pd.isna(value) else f"{value / scale:.7g}" for value in values]
    decimals = max((len(cell.partition(".")[2]) for cell in cells), default=0)
    if unit == "V":
        cells = [cell if cell == NO_VALUE else f"{float(cell):.{min(decimals, 6)}f}" for cell in cells]
    return Column(f"{heading} ({prefix}{unit})" if unit else heading, cells)


def measured_column(heading: str, values: pd.Series, unit: str, u95: pd.Series | None = None) -> Column:
    scale, prefix = column_scale(values, unit)
    if unit == "V" and u95 is None:  # to the same place all down the column
        return Column(f"{heading} (V)", [NO_VALUE if pd.isna(value) else f"{value:.4f}" for value in values])
    spreads = repeat(None) if u95 is None else u95.astype(float)
    cells = [
        figure(value, spread, scale) for value, spread in zip(values.astype(float), spreads, strict=False)
    ]
    return Column(f"{heading} ({prefix}{unit})" if unit else heading, cells)


def whose_columns(study: Study, rows: pd.DataFrame) -> list[Column]:
    """The chip and, where there are several, its run and its temperature."""
    runs = list(map(marked, rows["run"], rows["basis"])) if rows["basis"].nunique() > 1 else rows["run"]
    return [
        *([text_column("Run", runs)] if len(study.runs) > 1 else []),
        *([text_column("Chip", rows["chip"])] if "chip" in rows else []),
        *([set_column("Temperature", rows["temperature_c"], "°C")] if study.several_temperatures else []),
    ]


def point_columns(study: Study, rows: pd.DataFrame) -> list[Column]:
    """`whose_columns`, then the operation, the supply and the clock."""
    return [
        *whose_columns(study, rows),
        text_column("Operation", rows["op"].map(study.op_name)),
        set_column("Supply", rows["vdd_v"], "V"),
        set_column(as_set("Clock", study.groups), rows["freq_hz"], "Hz"),
    ]


def flat_frame(records: list[dict[str, Any]]) -> pd.DataFrame:
    """For CSV, which has no lists: each interval as its two ends, and names joined."""
    rows: list[dict[str, Any]] = [{} for _ in records]
    for row, record in zip(rows, records, strict=True):
        for key, value in record.items():
            if "ci95" in key:
                ends = (key.replace("ci95", end) for end in ("low95", "high95"))
                row.update(zip(ends, value or (None, None), strict=True))
            else:
                row[key] = "; ".join(value) if isinstance(value, list) else value
    return pd.DataFrame(rows)


def plus_minus_note(u95: pd.Series) -> str:
    return (
        "± is the half-width of a 95 % interval." if u95.notna().any() else "The data carry no uncertainties."
    )


class Footnotes:
    """A table's notes: some for the whole of it, and some that a cell points to with a raised letter."""

    def __init__(self, *general: str) -> None:
        self._general = list(general)
        self._marks: dict[str, str] = {}

    def add(self, *notes: str) -> None:
        self._general += notes

    def mark(self, note: str) -> str:
        """The letter to put in the cell. An empty note has none."""
        letters = list(SUPERSCRIPTS.values())
        rounds, place = divmod(len(self._marks), len(letters))
        return note and self._marks.setdefault(note, letters[place] * (rounds + 1))

    def __iter__(self) -> Iterator[str]:
        return iter([*self._general, *(f"{mark} {note}" for note, mark in self._marks.items())])


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", one_line(text))


class Table:
    """`data` goes to CSV in SI units and full precision; `columns` are what people read.

    `data` has the columns `simulated` and `basis`, from which the title is marked. An empty column is
    dropped. `caveats` are the report's cautions, which the files carry since they travel without it.
    """

    def __init__(self, name: str, title: str, data: pd.DataFrame, columns: list[Column], *notes: str) -> None:
        self.name, self.data = name, data
        self.notes = [note for note in dict.fromkeys(notes) if note]
        self.caveats: list[str] = []
        self.columns = [column for column in columns if set(column.cells) - {NO_VALUE, ""}]
        self._bases = set(data["basis"])
        mark = basis_mark(self._bases & {Basis.SIMULATED, Basis.FPGA})
        if mark and len(self._bases) > 1:
            mark = f"with {mark} data"
        self.title = f"{title} ({mark})" if mark else title

    @property
    def note(self) -> str:
        return " ".join(self.notes)

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    @property
    def _footnotes(self) -> list[str]:
        caveats = self.caveats[:_MOST_CAVEATS]
        if len(self.caveats) > _MOST_CAVEATS:
            caveats.append(f"The report has {len(self.caveats) - _MOST_CAVEATS:,} more cautions.")
        return [
            *self.notes,
            *(text for basis, text in _BASIS_NOTES.items() if basis in self._bases),
            *caveats,
        ]

    def files(self) -> dict[str, bytes]:
        columns = [(column.heading, column.cells, column.numeric) for column in self.columns]
        latex = latex_table(self.name, self.title, columns, self._footnotes)
        return {"csv": self._csv(), "md": self._markdown().encode(), "tex": latex.encode()}

    def _csv(self) -> bytes:
        plain = self.data.astype(object).where(self.data.notna(), None)
        return csv_line(self.data.columns) + b"".join(map(csv_line, plain.itertuples(index=False)))

    def _markdown(self) -> str:
        head, *body = (map(_markdown, row) for row in [[each.heading for each in self.columns], *self.rows])
        rule = ("--:" if column.numeric else ":--" for column in self.columns)
        lines = "\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *body])
        return "\n\n".join([f"**{_markdown(self.title)}**", lines, *map(_markdown, self._footnotes)]) + "\n"
