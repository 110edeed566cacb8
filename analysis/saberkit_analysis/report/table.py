"""A table of the report, and its CSV, Markdown and LaTeX forms."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import pandas as pd

from saberkit_analysis.study import Study
from saberkit_analysis.wording import NO_VALUE, figure, one_line
from saberkit_base.cells import csv_line
from saberkit_base.units import si_scale

_ROWS_ON_A_PAGE = 45
_LATEX = str.maketrans(
    {letter: rf"\{letter}" for letter in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # at the start of a row, LaTeX would take it or a star as an option of \\
        "*": "{*}",
        "µ": r"$\mu$",
        "\N{GREEK SMALL LETTER MU}": r"$\mu$",
        "±": r"$\pm$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "°": r"$^\circ$",
        "²": "$^2$",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        NO_VALUE: "--",
    }
)


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]
    numeric: bool = True


def text_column(heading: str, cells: Iterable[object]) -> Column:
    return Column(heading, [str(cell) for cell in cells], numeric=False)


def column_scale(values: pd.Series, unit: str) -> tuple[float, str]:
    """The SI prefix for a whole column, which keeps its largest value under ten thousand."""
    return (
        (1.0, "") if unit in ("V", "°C", "mm²", "nm", "") else si_scale(values.astype(float).abs().max() / 3)
    )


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
    spreads = repeat(None) if u95 is None else u95.astype(float)
    cells = [
        figure(value, spread, scale) for value, spread in zip(values.astype(float), spreads, strict=False)
    ]
    return Column(f"{heading} ({prefix}{unit})", cells)


def whose_columns(study: Study, rows: pd.DataFrame) -> list[Column]:
    """The chip and, where there are several, its run."""
    mixed = rows["simulated"].nunique() > 1
    runs = rows["run"] + rows["simulated"].map({True: " (simulated)" if mixed else "", False: ""})
    return [*([text_column("Run", runs)] if len(study.runs) > 1 else []), text_column("Chip", rows["chip"])]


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


def _latex(text: str) -> str:
    return one_line(text).translate(_LATEX)


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", one_line(text))


class Table:
    """`data` goes to CSV in SI units and full precision; `columns` are what people read.

    `data` has a `simulated` column, from which the title is marked. A column with nothing in it is dropped.
    """

    def __init__(
        self, name: str, title: str, data: pd.DataFrame, columns: list[Column], note: str = ""
    ) -> None:
        self.name, self.data, self.note = name, data, note
        self.columns = [column for column in columns if set(column.cells) - {NO_VALUE, ""}]
        self.title = title
        if data["simulated"].all():
            self.title += " (simulated)"
        elif data["simulated"].any():
            self.title += " (with simulated data)"

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    def files(self) -> dict[str, bytes]:
        return {"csv": self._csv(), "md": self._markdown().encode(), "tex": self._latex().encode()}

    def _csv(self) -> bytes:
        plain = self.data.astype(object).where(self.data.notna(), None)
        return csv_line(self.data.columns) + b"".join(map(csv_line, plain.itertuples(index=False)))

    def _markdown(self) -> str:
        head, *body = (map(_markdown, row) for row in [[each.heading for each in self.columns], *self.rows])
        rule = ("--:" if column.numeric else ":--" for column in self.columns)
        lines = "\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *body])
        return "\n\n".join(filter(None, [f"**{_markdown(self.title)}**", lines, _markdown(self.note)])) + "\n"

    def _latex(self) -> str:
        rows = [[column.heading for column in self.columns], *self.rows]
        head, *body = (" & ".join(map(_latex, row)) + r" \\" for row in rows)
        layout = "".join("r" if column.numeric else "l" for column in self.columns)
        caption = rf"\caption{{{_latex(f'{self.title}. {self.note}')}}}\label{{tab:{self.name}}}"
        top = [r"\toprule", head, r"\midrule"]
        if len(body) > _ROWS_ON_A_PAGE:
            start = [
                rf"\begin{{longtable}}{{{layout}}}",
                rf"{caption} \\",
                *top,
                r"\endfirsthead",
                *top,
                r"\endhead",
            ]
            return "\n".join(
                [r"% \usepackage{booktabs,longtable}", *start, *body, r"\bottomrule", "\\end{longtable}\n"]
            )
        kind = "table*" if len(self.columns) > 5 else "table"
        start = [
            rf"\begin{{{kind}}}",
            r"\centering\footnotesize",
            caption,
            rf"\begin{{tabular}}{{{layout}}}",
            *top,
        ]
        end = [r"\bottomrule", r"\end{tabular}", f"\\end{{{kind}}}\n"]
        return "\n".join([r"% \usepackage{booktabs}", *start, *body, *end])
