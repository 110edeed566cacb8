"""Running the external tools."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from saberkit.errors import SaberkitError
from saberkit.toolchain import compiler, find_tool, source_root

_REMEDIES = {
    "yosys": "Yosys with read_slang: `make setup` takes it from conda-forge",
    "sta": "OpenSTA: on Debian and Ubuntu, `apt install opensta`",
    "c++": "a C++ compiler: on Debian and Ubuntu, `apt install g++`",
}


class ToolError(SaberkitError):
    """A tool of the flow is missing or failed."""


def command(name: str) -> list[str]:
    """The words that start a tool. The compiler is the virtual bench's, so `CXX` chooses it."""
    words = compiler() if name == "c++" else [str(path) for path in [find_tool(name)] if path]
    if not words:
        raise ToolError(f"`{name}` was not found. An estimate needs {_REMEDIES[name]}.")
    return words


@contextmanager
def workspace(files: Mapping[str, str]) -> Iterator[Path]:
    """A folder with these files, for one run of a tool. ABC cannot work under a path with a space."""
    with tempfile.TemporaryDirectory(prefix="saberkit-") as name:
        for file, text in files.items():
            (Path(name) / file).write_text(text, encoding="utf-8")
        yield Path(name)


def run(name: str, *arguments: str | Path, folder: Path | None = None) -> str:
    """Run a tool to its end and return what it printed. Its own temporary files go in `folder`."""
    try:
        done = subprocess.run(
            [*command(name), *arguments],
            cwd=folder,
            env=os.environ | {"TMPDIR": str(folder)} if folder else None,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    except OSError as error:
        raise ToolError(f"cannot run `{name}`: {error.strerror}") from error
    if done.returncode:
        raise failure(name, f"{done.stdout.rstrip()}\nexit status {done.returncode}")
    return done.stdout


def failure(name: str, output: str) -> ToolError:
    return ToolError("\n  ".join([f"`{name}` failed:", *output.strip().splitlines()[-12:]]))


@cache
def version(name: str) -> str:
    flag = {"yosys": "-V", "sta": "-version", "c++": "--version"}[name]
    return run(name, flag).strip().partition("\n")[0]


def check_tools() -> None:
    """Find out before any long step whether a tool is missing."""
    for name in _REMEDIES:
        command(name)
    if "No such command" in run("yosys", "-Q", "-T", "-p", "help read_slang"):
        raise ToolError(f"{version('yosys')} is too old. An estimate needs {_REMEDIES['yosys']}.")


def script_path(name: str) -> Path:
    return source_root() / "chip_rtl" / "syn" / name


def script(name: str) -> str:
    return script_path(name).read_text(encoding="utf-8")
