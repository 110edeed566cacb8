"""A table as LaTeX that fits its column and keeps its footnotes."""

import math
import re
from collections.abc import Iterable, Sequence

from saberkit_analysis.report.latex_text import OTHER_SCRIPTS, escape, in_latin
from saberkit_analysis.wording import one_line

_LINES_ON_A_PAGE, _FEWEST_LINES = 50, 15
_FLOATS_IN_A_QUEUE = 8  # LaTeX refuses to hold many unplaced floats
# In ems of \footnotesize, and for `article`, whose two columns are narrower than any journal's.
_ONE_COLUMN, _TWO_COLUMNS, _GAP = 26.5, 54.5, 0.72
_TWO_COLUMNS_TIGHT, _TIGHT_GAP_SAVES = 58.5, 0.22  # the same in \scriptsize, with narrower gaps
_NARROWEST_TEXT, _CODE_POINT = 9.4, 4.6
_BETWEEN_FIGURES = re.compile(r"(?<=/)| (?=\()")  # where `1/2/3` and `2 (1 to 3)` may be broken
_LETTER_WIDTHS = {" .,:;il'!|": 0.3, "()ft": 0.39, "±≥≤%mw": 0.85, "MW": 1.05}


def _width(text: str) -> float:
    """In ems, and a little more than in Computer Modern, which is wider than Times."""

    def of(letter: str) -> float:
        if in_latin(letter) is None:
            return _CODE_POINT
        usual = 0.72 if letter.isupper() else 0.5
        return next((width for letters, width in _LETTER_WIDTHS.items() if letter in letters), usual)

    return sum(map(of, text))


def _wrap(pieces: Iterable[str], width: float, joint: str = " ") -> list[str]:
    lines = [""]
    for piece in pieces:
        if lines[-1] and _width(lines[-1] + joint + piece) > width + 1e-6:
            lines.append("")
        lines[-1] += joint + piece if lines[-1] else piece
    return lines


def _words(text: str, width: float) -> list[str]:
    """Its words, with any that is wider than `width` cut up."""
    return [piece for word in one_line(text).split() for piece in _wrap(word, width, "")]


class _Column:
    """Cells are broken into lines here, and not by TeX, so that the table's size is known."""

    def __init__(self, heading: str, cells: Sequence[str], numeric: bool) -> None:
        self.heading, self.cells, self.numeric = heading, cells, numeric
        self.align = "r" if numeric else "l"
        heading_width = min(max(map(_width, heading.split()), default=0), _NARROWEST_TEXT)
        self.width = max(heading_width, *map(_width, set(cells)), 0)
        figures = (piece for cell in set(cells) for piece in _BETWEEN_FIGURES.split(cell))
        self.narrowest = max(heading_width, *map(_width, figures), 0) if numeric else _NARROWEST_TEXT

    def lines(self, cell: str) -> list[str]:
        if _width(cell) <= self.width:
            return [cell]
        if self.numeric:
            return _wrap(_BETWEEN_FIGURES.split(cell), self.width, "" if "/" in cell else " ")
        return _wrap(_words(cell, self.width), self.width)

    def stacked(self, lines: list[str], anchor: str) -> str:
        text = r" \\ ".join(re.sub(r"^-(?=\d)", "$-$", escape(line)) for line in lines)
        if len(lines) == 1:
            return text
        return rf"\begin{{tabular}}[{anchor}]{{@{{}}{self.align}@{{}}}}{text}\end{{tabular}}"

    def head(self) -> str:
        return self.stacked(_wrap(_words(self.heading, self.width), self.width), "b")

    def body(self) -> list[tuple[str, int]]:
        """Each cell, and how many lines it takes."""
        broken = {cell: self.lines(cell) for cell in set(self.cells)}
        spelled = {cell: (self.stacked(lines, "t"), len(lines)) for cell, lines in broken.items()}
        return [spelled[cell] for cell in self.cells]


def _total(columns: list[_Column]) -> float:
    return sum(column.width for column in columns) + _GAP * (len(columns) - 1)


def _fit(columns: list[_Column]) -> tuple[list[_Column], list[str]]:
    """Narrow a table that needs it: a column that says one thing becomes a footnote, then text is broken
    into lines. Figures are broken only if smaller type is not enough."""
    notes = []
    same = [each for each in columns[:-1] if len(each.cells) > 1 and len(set(each.cells)) == 1]
    rest = [each for each in columns if each not in same]
    if same and (_total(rest) <= _ONE_COLUMN < _total(columns) or _total(columns) > _TWO_COLUMNS):
        notes.append(f"In every row: {'; '.join(f'{each.heading} {each.cells[0]}' for each in same)}.")
        columns = rest
    for column in sorted((each for each in columns if not each.numeric), key=lambda each: -each.width):
        column.width -= max(min(_total(columns) - _TWO_COLUMNS, column.width - column.narrowest), 0)
    if _total(columns) > _TWO_COLUMNS_TIGHT + _TIGHT_GAP_SAVES * (len(columns) - 1):
        for column in columns:
            column.width = min(column.width, column.narrowest)
    return columns, notes


def _pages(columns: list[_Column], room: int) -> list[list[str]]:
    """The rows, in runs of at most `room` lines."""
    pages: list[list[str]] = [[]]
    used = 0
    for cells in zip(*(column.body() for column in columns), strict=True):
        height = max(lines for _, lines in cells)
        if used and used + height > room:
            pages.append([])
            used = 0
        pages[-1].append(" & ".join(text for text, _ in cells) + r" \\")
        used += height
    return pages


def latex_table(
    name: str, title: str, columns: Sequence[tuple[str, Sequence[str], bool]], notes: Sequence[str]
) -> str:
    """`columns` are each a heading, its cells, and whether they are numbers.

    A long table is several floats, since `longtable` does not work in two columns.
    """
    fitted, constants = _fit([_Column(*column) for column in columns])
    kind, width = ("table", _ONE_COLUMN) if _total(fitted) <= _ONE_COLUMN else ("table*", _TWO_COLUMNS)
    size, gap = ("scriptsize", "2pt") if _total(fitted) > _TWO_COLUMNS + 1e-6 else ("footnotesize", "3pt")
    head = " & ".join(column.head() for column in fitted) + r" \\"
    footnotes = [" ".join(_words(note, _ONE_COLUMN)) for note in (*constants, *notes)]
    notes_width = min(max(_total(fitted), _ONE_COLUMN) / width, 1)
    room = _LINES_ON_A_PAGE - sum(math.ceil(_width(note) / (notes_width * width)) for note in footnotes)
    continued = rf"\addtocounter{{table}}{{-1}}\caption[]{{{escape(title)}, continued}}"
    lines = []
    for page, rows in enumerate(_pages(fitted, max(room, _FEWEST_LINES))):
        lines += [
            *([r"\clearpage"] if page and page % _FLOATS_IN_A_QUEUE == 0 else []),
            rf"\begin{{{kind}}}",
            continued if page else rf"\caption{{{escape(title)}}}\label{{tab:{name}}}",
            rf"\centering\{size}\setlength{{\tabcolsep}}{{{gap}}}",
            rf"\sbox0{{\begin{{tabular}}{{@{{}}{''.join(column.align for column in fitted)}@{{}}}}",
            *(r"\toprule", head, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}}",
            r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
            r"\usebox0\par\smallskip",
            rf"\parbox{{{notes_width:.2f}\linewidth}}{{\raggedright\scriptsize",
            *(rf"{escape(note)}\par" for note in footnotes),
            "}",
            rf"\end{{{kind}}}",
        ]
    preamble = OTHER_SCRIPTS if any(r"\saberkittext" in line for line in lines) else ()
    return "\n".join([r"% \usepackage{booktabs,graphicx}", *preamble, *lines, ""])
