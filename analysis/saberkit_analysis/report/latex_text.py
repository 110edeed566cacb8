"""Users' text as LaTeX: printed as it is and never obeyed, in any script, under any engine."""

import unicodedata
from itertools import groupby

from saberkit_analysis.wording import NO_VALUE, SUPERSCRIPTS, one_line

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
OTHER_SCRIPTS = (
    r"% Letters outside Latin print under XeLaTeX or LuaLaTeX with a font that has them, or under pdfLaTeX",
    r"% with \usepackage{CJKutf8}. Otherwise their code points print in their place.",
    r"\ifdefined\saberkittext\else\DeclareRobustCommand{\saberkittext}[3]{\ifdefined\Umathchar#2\else"
    r"\ifdefined\CJKfamily\ifx\relax#1\relax#3\else\begin{CJK}{UTF8}{#1}#2\end{CJK}\fi\else#3\fi\fi}\fi",
)


def in_latin(letter: str) -> str | None:
    """The letter in what every LaTeX has, or None if it needs a font of its own."""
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
    runs = groupby(unicodedata.normalize("NFC", one_line(text)), lambda letter: in_latin(letter) is not None)
    return "".join(
        "".join(in_latin(letter) or "" for letter in run) if latin else _other_script("".join(run))
        for latin, run in runs
    )
