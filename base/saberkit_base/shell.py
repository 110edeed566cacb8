"""Commands that the kit prints for its user to type."""

import re
import shlex
import subprocess
import sys


def command_line(*words: object) -> str:
    """The words, quoted for the shell of this platform."""
    quote = _quote_for_windows if sys.platform == "win32" else shlex.quote
    return " ".join(quote(str(word)) for word in words)


def _quote_for_windows(word: str) -> str:
    """`list2cmdline` quotes only for spaces, but cmd and PowerShell also act on such as `&`, `(` and `,`."""
    if re.fullmatch(r"[\w\\/:.=+-]+", word):
        return word
    return '"' + subprocess.list2cmdline([f" {word}"]).removeprefix('" ')
