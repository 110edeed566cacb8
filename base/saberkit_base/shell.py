"""Commands that the kit prints for its user to type."""

import shlex
import subprocess
import sys


def command_line(*words: object) -> str:
    """The words, quoted for the shell of this platform."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join([str(word) for word in words])
