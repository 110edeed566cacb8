"""From a line of text to a command, and the commands that concern the session itself."""

import inspect
import shlex
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from saberkit.bench import Bench
from saberkit.cli.output import remark
from saberkit.cli.prompt.commands import BenchCommands
from saberkit.errors import BenchError, ChipError, InputError, SaberkitError
from saberkit.tomlfile import choose
from saberkit.usercode import describe_fault
from saberkit_base.files import write_atomically
from saberkit_base.textfile import read_text

_MAX_SCRIPT_BYTES = 1_000_000
_HEADING = "# A session of `saberkit shell`. Replay it with `saberkit shell FILE`."
_NOT_SAVED = ("help", "save", "replay", "quit")  # a replayed script's own commands are saved in its place


def read_script(path: Path) -> list[str]:
    return read_text(path, max_bytes=_MAX_SCRIPT_BYTES).splitlines()


class _Parser(ArgumentParser):
    """The arguments of one command, from its method's signature."""

    def __init__(self, name: str, command: Callable[..., None]) -> None:
        # No command has options, and a negative number is an argument.
        super().__init__(name, description=inspect.getdoc(command), add_help=False, prefix_chars="\0")
        for one in inspect.signature(command).parameters.values():
            count = "+" if one.kind is one.VAR_POSITIONAL else 1 if one.default is one.empty else "?"
            note = f"{one.default} by default" if count == "?" and one.default else None
            self.add_argument(one.name, metavar=one.name.upper(), nargs=count, help=note)

    @property
    def synopsis(self) -> str:
        return self.format_usage().partition(": ")[2].strip()

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; use `{self.synopsis}`")


def _split(line: str) -> list[str]:
    lexer = shlex.shlex(line.lstrip("\ufeff"), posix=True)
    lexer.whitespace_split, lexer.escape = True, ""  # a path may have backslashes
    try:
        return list(lexer)
    except ValueError:
        raise InputError("a quotation mark is not closed") from None


class Interpreter(BenchCommands):
    """`status` is the exit status of the first command that failed."""

    def __init__(self, bench: Bench, variant: str | None) -> None:
        super().__init__(bench, variant)
        self.commands = {name[3:]: getattr(self, name) for name in dir(self) if name.startswith("do_")}
        self.status = 0
        self.finished = False
        self._done: list[str] = []
        self._replaying = False

    def execute(self, line: str, place: str = "") -> bool:
        """Run one line, and report any failure. False if it could not be carried out.

        A chip that fails is a finding, so that line counts as carried out, and is saved.
        """
        try:
            self._call(line)
        except SaberkitError as error:
            simulated = (
                isinstance(error, ChipError) and self.bench.simulated and "simulated" not in str(error)
            )
            remark(f"error: {place}{error}" + " (simulated)" * simulated)
            self.status = self.status or error.exit_status
            return isinstance(error, ChipError)
        except BrokenPipeError:
            raise
        except Exception as error:  # ending the session would erase the memory that is being examined
            fault = describe_fault(error)
            remark(f"error: {place}{fault or repr(error)}")
            self.status = self.status or (InputError if fault else BenchError).exit_status
            return False
        return True

    def _call(self, line: str) -> None:
        if not (words := _split(line)):
            return
        name = "quit" if words[0].lower() == "exit" else choose("command", words[0][:60], self.commands)
        _Parser(name, self.commands[name]).parse_args(words[1:])
        saved = [] if name in _NOT_SAVED else [line.strip()]
        try:
            self.commands[name](*words[1:])
        except ChipError:
            self._done += saved
            raise
        self._done += saved

    def play(self, lines: Sequence[str], name: str) -> None:
        """Stop at a line that cannot be carried out, since those after it were written to follow it."""
        self._replaying = True
        try:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    print(f"> {line}", flush=True)
                if not self.execute(line, f"{name}, line {number}: ") or self.finished:
                    break
        finally:
            self._replaying = False

    def do_help(self, command: str = "") -> None:
        """List the commands, or explain one."""
        if command:
            name = choose("command", command, self.commands)
            _Parser(name, self.commands[name]).print_help()
            return
        for name, method in self.commands.items():
            parser = _Parser(name, method)
            print(f"{parser.synopsis:30} {str(parser.description).partition('. ')[0].rstrip('.')}")

    def do_save(self, file: str) -> None:
        """Write this session's commands as a script. Mistakes and interrupted commands are left out."""
        path = Path(file).expanduser()
        try:
            if path.exists() and read_script(path)[:1] != [_HEADING]:
                raise InputError(f"{path} exists, and is not a saved session; choose another name")
            write_atomically(path, "\n".join([_HEADING, *self._done, ""]).encode())
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}") from None
        print(f"saved {len(self._done)} commands to {path}")

    def do_replay(self, file: str) -> None:
        """Run the commands in a file."""
        if self._replaying:
            raise InputError("a script cannot replay another")
        self.play(read_script(Path(file).expanduser()), file)

    def do_quit(self) -> None:
        """Switch everything off, and leave. So do `exit` and Ctrl-D."""
        self.finished = True
