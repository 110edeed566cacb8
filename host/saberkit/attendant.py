"""The person at the bench, or the virtual bench's stand-in for one."""

import select
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from saberkit.errors import BenchError

_CONFIRMATIONS = ("", "y", "yes", "ok", "done")
_STOPS = ("stop", "q", "quit", "exit", "abort", "cancel")
_BLOCKED_AFTER_S = 1.0


class Attendant(Protocol):
    def swap_chip(self, chip: str | None) -> None:
        """Put that chip in the unpowered socket, or empty it for `None`. Returns once it is done."""

    def ask(self, question: str) -> str:
        """Show an instruction or a question, and return the answer."""

    def warn(self, message: str) -> None:
        """Say something that must not be missed, such as an output in an unknown state."""


def is_blocked(descriptor: int, patience_s: float = 0.0) -> bool:
    """Whether a write would wait, as to a full pipe or a terminal after Ctrl-S. Windows cannot tell."""
    with suppress(OSError, ValueError):
        return not select.select([], [descriptor], [], patience_s)[1]
    return False


def stop_if_asked(answer: str) -> None:
    """Typing "stop" at a prompt acts as Ctrl-C does."""
    if answer.lower().strip(" .!") in _STOPS:
        raise KeyboardInterrupt


def confirm(ask: Callable[[str], str], action: str, hint: str = "") -> None:
    """Have a person do something. Only a plain confirmation goes on."""
    prompt = f"{action}, then press Enter."
    while (answer := ask(prompt).strip().lower()) not in _CONFIRMATIONS:
        stop_if_asked(answer)
        prompt = f'Not taken as done. {action} and press Enter alone, or type "stop"{hint}.'


def _drop_typed_ahead() -> None:
    """An Enter pressed twice must not power the socket while the next chip is going in."""
    if not sys.stdin.isatty():
        return
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        with suppress(termios.error):
            termios.tcflush(sys.stdin, termios.TCIFLUSH)


class ConsoleAttendant:
    """Prompts on the terminal. `before_prompt` lets a live display get out of the way."""

    def __init__(self, before_prompt: Callable[[], None] = lambda: None) -> None:
        self._before_prompt = before_prompt

    def swap_chip(self, chip: str | None) -> None:
        action = "Empty the socket" if chip is None else f"Put chip {chip} in the socket"
        # Going on after a refusal would file the last chip's figures under this one's name.
        confirm(self.ask, f"The socket is unpowered. {action}", "; `resume --skip` leaves a chip out")

    def ask(self, question: str) -> str:
        self._before_prompt()
        answer = ""
        with suppress(OSError):
            if sys.stdin:
                _drop_typed_ahead()
                print(question, end=" ", file=sys.stderr, flush=True)
                answer = sys.stdin.readline()
        if not answer:
            raise BenchError(f"standard input is closed, so nobody can answer: {question}")
        return answer.strip()

    def warn(self, message: str) -> None:
        # The shutdown must go on although the terminal is blocked, or gone after SIGHUP, or although a signal
        # came in the middle of another write to it.
        if is_blocked(2, _BLOCKED_AFTER_S):
            return
        with suppress(OSError, RuntimeError):
            self._before_prompt()
            print(f"\n*** WARNING: {message} ***\n", file=sys.stderr, flush=True)
