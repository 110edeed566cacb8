"""A table as LaTeX that fits its column, keeps its footnotes, and compiles whatever its text holds."""

import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

from saberkit_analysis.wording import NO_VALUE, SUPERSCRIPTS, one_line

_ROWS_ON_A_PAGE = 45
_FLOATS_IN_A_QUEUE = 8  # LaTeX refuses to hold many unplaced floats
# In ems of \footnotesize, and for `article`, whose two columns are narrower than any journal's.
_ONE_COLUMN, _TWO_COLUMNS, _GAP = 26.5, 54.5, 0.72
_NARROWEST_TEXT, _LONGEST_WORD = 7.0, 14
_LETTER_WIDTHS = {" .,:;()il'!|": 0.32, "±≥≤%mwMW": 0.85}

_SYMBOLS = (
    {letter: rf"\{letter}" for letter in "&%$#_{}"}
    | {mark: f"$^{{\\mathrm{{{letter}}}}}$" for letter, mark in SUPERSCRIPTS.items()}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': "''",
        "[": "{[}",  # at the start of a row, LaTeX would take it or a star as an option of \\
        "*": "{*}",
        "µ": r"$\mu$",
        "\N{GREEK SMALL LETTER MU}": r"$\mu$",
        "Ω": r"$\Omega$",
        "±": r"$\pm$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "\N{MULTIPLICATION SIGN}": r"$\times$",
        "\N{MINUS SIGN}": "$-$",
        "°": r"$^\circ$",
        "²": "$^2$",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        "…": r"\dots{}",
        "ß": r"\ss{}",
        "ø": r"\o{}",
        "ł": r"\l{}",
        NO_VALUE: "--",
    }
)
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
# The CJK package's font for each legacy character set.
_CJK_FAMILIES = {"gb2312": "gbsn", "big5": "bsmi", "euc_jp": "min", "euc_kr": "mj"}
_OTHER_SCRIPTS = (
    r"% Letters outside Latin print under XeLaTeX or LuaLaTeX with a font that has them, or under pdfLaTeX",
    r"% with \usepackage{CJKutf8}. Otherwise their code points print in their place.",
    r"\ifdefined\saberkittext\else\DeclareRobustCommand{\saberkittext}[3]{\ifdefined\Umathchar#2\else"
    r"\ifdefined\CJKfamily\ifx\relax#1\relax#3\else\begin{CJK}{UTF8}{#1}#2\end{CJK}\fi\else#3\fi\fi}\fi",
)


def _latin(letter: str) -> str | None:
    if letter in _SYMBOLS or letter.isascii():
        return _SYMBOLS.get(letter, letter)
    base, *accents = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and base.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{base}}}"
    return None


def _other_script(text: str) -> str:
    families = (
        family
        for codec, family in _CJK_FAMILIES.items()
        if text.encode(codec, "ignore").decode(codec) == text
    )
    codes = r"\allowbreak{}".join(f"{{[}}U+{ord(letter):04X}]" for letter in text)
    return rf"\saberkittext{{{next(families, '')}}}{{{text}}}{{{codes}}}"


def escape(text: str) -> str:
    """Users' text, to be printed as it is and never obeyed."""
    runs = groupby(unicodedata.normalize("NFC", one_line(text)), lambda letter: _latin(letter) is not None)
    return "".join(
        "".join(_latin(letter) or "" for letter in run) if latin else _other_script("".join(run))
        for latin, run in runs
    )


def _breakable(text: str) -> str:
    """Escaped, with leave to break inside a word that is too long for a cell."""
    pieces = re.split(rf"(\S{{{_LONGEST_WORD}}})(?=\S)", one_line(text))
    spelled = (
        r"\allowbreak{}".join(map(escape, piece)) + r"\allowbreak{}" if index % 2 else _spaced(piece)
        for index, piece in enumerate(pieces)
    )
    return "".join(spelled)


def _spaced(piece: str) -> str:
    return " ".join(map(escape, piece.split(" ")))


def _width(text: str) -> float:
    """In ems, and a little more than in Computer Modern, which is wider than Times."""

    def of(letter: str) -> float:
        if _latin(letter) is None:
            return 4.6  # as a code point
        usual = 0.72 if letter.isupper() else 0.5
        return next((width for letters, width in _LETTER_WIDTHS.items() if letter in letters), usual)

    return sum(map(of, text))


def _heading_lines(heading: str, width: float) -> list[str]:
    lines = [""]
    for word in heading.split():
        if lines[-1] and _width(f"{lines[-1]} {word}") > width:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".strip()
    return lines


class _Column:
    def __init__(self, heading: str, cells: Sequence[str], numeric: bool) -> None:
        self.heading, self.cells, self.numeric = heading, cells, numeric
        self.narrowest = max(map(_width, heading.split()), default=0)
        self.width = max(self.narrowest, *map(_width, set(cells)), 0)
        self.align = "r" if numeric else "l"

    def head(self) -> str:
        lines = [escape(line) for line in _heading_lines(self.heading, self.width)]
        stacked = r" \\ ".join(lines)
        return (
            stacked
            if len(lines) == 1
            else rf"\begin{{tabular}}[b]{{@{{}}{self.align}@{{}}}}{stacked}\end{{tabular}}"
        )

    def body(self) -> list[str]:
        spelled = {
            cell: rf"\parbox[t]{{{self.width:.1f}em}}{{\raggedright {_breakable(cell)}\strut}}"
            if _width(cell) > self.width
            else re.sub(r"^-(?=\d)", "$-$", escape(cell))
            for cell in set(self.cells)
        }
        return [spelled[cell] for cell in self.cells]


def _total(columns: list[_Column]) -> float:
    return sum(column.width for column in columns) + _GAP * (len(columns) - 1)


def _fit(columns: list[_Column]) -> tuple[list[_Column], list[str]]:
    """Narrow a table that needs it: a column that says one thing becomes a footnote, and long text wraps."""
    notes = []
    same = [each for each in columns[:-1] if len(each.cells) > 1 and len(set(each.cells)) == 1]
    rest = [each for each in columns if each not in same]
    if same and any(_total(rest) <= room < _total(columns) for room in (_ONE_COLUMN, _TWO_COLUMNS)):
        notes.append(f"In every row: {'; '.join(f'{each.heading} {each.cells[0]}' for each in same)}.")
        columns = rest
    for column in sorted((each for each in columns if not each.numeric), key=lambda each: -each.width):
        spare = column.width - max(column.narrowest, _NARROWEST_TEXT)
        column.width -= max(min(_total(columns) - _TWO_COLUMNS, spare), 0)
    return columns, notes


def latex_table(
    name: str, title: str, columns: Sequence[tuple[str, Sequence[str], bool]], notes: Sequence[str]
) -> str:
    """`columns` are each a heading, its cells, and whether they are numbers.

    A long table is several floats, since `longtable` does not work in two columns.
    """
    fitted, constants = _fit([_Column(*column) for column in columns])
    kind = "table" if _total(fitted) <= _ONE_COLUMN else "table*"
    head = " & ".join(column.head() for column in fitted) + r" \\"
    rows = [" & ".join(cells) + r" \\" for cells in zip(*(column.body() for column in fitted), strict=True)]
    footnotes = [rf"{_breakable(note)}\par" for note in (*constants, *notes)]
    wraps = any(r"\parbox" in row for row in rows)
    pages = max(math.ceil(len(rows) / (_ROWS_ON_A_PAGE // (3 if wraps else 1))), 1)
    size = math.ceil(len(rows) / pages)
    lines = []
    for page in range(pages):
        continued = rf"\addtocounter{{table}}{{-1}}\caption[]{{{escape(title)}, continued}}"
        lines += [
            *([r"\clearpage"] if page and page % _FLOATS_IN_A_QUEUE == 0 else []),
            rf"\begin{{{kind}}}",
            continued if page else rf"\caption{{{escape(title)}}}\label{{tab:{name}}}",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\sbox0{{\begin{{tabular}}{{@{{}}{''.join(column.align for column in fitted)}@{{}}}}",
            *(r"\toprule", head, r"\midrule", *rows[page * size : (page + 1) * size], r"\bottomrule"),
            r"\end{tabular}}",
            r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
            r"\usebox0\par\smallskip\raggedright\scriptsize",
            *footnotes,
            rf"\end{{{kind}}}",
        ]
    preamble = _OTHER_SCRIPTS if any(r"\saberkittext" in line for line in lines) else ()
    return "\n".join([r"% \usepackage{booktabs,graphicx}", *preamble, *lines, ""])
