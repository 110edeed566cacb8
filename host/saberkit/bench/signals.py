"""What a signal does while a bench is open. None that can be caught ends or stops the process with power on.

Inside a `with` block, a signal that would end the process raises `KeyboardInterrupt`, and the unwinding
switches off. While that is being handled further signals are ignored, so that a second Ctrl-C cannot leave
a rail on. A session has no block to unwind: there the handler switches off, and then lets the signal act.
"""

import ctypes
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


def _numbers(names: str) -> list[int]:
    return [getattr(signal, f"SIG{name}") for name in names.split() if hasattr(signal, f"SIG{name}")]


_ASKING_TO_END = _numbers("INT TERM HUP QUIT BREAK")
# These are taken only where the program has no use for them. Python cannot handle SIGSEGV and its like.
_OTHERWISE_FATAL = _numbers("USR1 USR2 ALRM VTALRM PROF XCPU XFSZ PIPE POLL PWR STKFLT ABRT SYS TRAP")
if real_time := _numbers("RTMIN RTMAX"):
    _OTHERWISE_FATAL += range(real_time[0], real_time[1] + 1)
_STOPPING = _numbers("TSTP TTIN TTOU")
_CONSOLE_ENDINGS = (2, 5, 6)  # on Windows: the console is closed, the user logs off, the PC shuts down

Action = Callable[[], None]


def _unwinding() -> bool:
    """False again once a program has caught the interrupt and carried on."""
    error = sys.exception()
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None


def _in_main_thread() -> bool:
    """Only that thread receives signals."""
    return threading.current_thread() is threading.main_thread()


def stop_process() -> None:
    """As Ctrl-Z would have. Returns when the process is continued."""
    os.kill(os.getpid(), signal.SIGSTOP)


class SignalGuard:
    def __init__(self) -> None:
        self._previous: dict[int, Any] = {}
        self._holds = 0
        self._pending = False
        self._in_session = False

    def install(self, on_stop: Action, on_end: Callable[[int], None] | None = None) -> None:
        """With `on_end`, which is told the signal, the bench is a session and Ctrl-C is the program's affair.

        A signal that is ignored, as under nohup, stays ignored. Not so SIGINT: a shell has its background
        jobs ignore it, and a bench must still be stoppable.
        """
        self._pending, self._in_session = False, on_end is not None
        if not _in_main_thread():
            return
        owner = os.getpid()

        def handle(number: int, frame: FrameType | None) -> None:
            if os.getpid() != owner:  # a forked child shares the links, but the bench is not its to switch
                self.remove()
                signal.raise_signal(number)
            elif number in _STOPPING:
                on_stop()
            elif on_end:
                on_end(number)
            else:
                self._handle(number, frame)

        for number in (*_ASKING_TO_END, *_OTHERWISE_FATAL, *_STOPPING):
            before = signal.getsignal(number)
            if number == signal.SIGINT:
                wanted = before is not None and not on_end
            elif number in _ASKING_TO_END and not on_end:
                wanted = before not in (None, signal.SIG_IGN)
            else:
                wanted = before == signal.SIG_DFL
            if wanted:
                self._previous[number] = signal.signal(number, handle)

    def remove(self) -> None:
        while self._previous and _in_main_thread():
            signal.signal(*self._previous.popitem())

    @contextmanager
    def held(self) -> Iterator[None]:
        """Let the block finish, and only then act on a signal that came during it."""
        if not _in_main_thread():
            yield
            return
        # A notebook's kernel sets its own handler for each cell, so in a session Ctrl-C is only borrowed.
        borrowed = signal.getsignal(signal.SIGINT) if self._in_session else None
        self._holds += 1
        try:
            if borrowed:
                signal.signal(signal.SIGINT, self._handle)
            yield
        finally:
            self._holds -= 1
            if borrowed:
                signal.signal(signal.SIGINT, borrowed)
        if self._pending and not self._holds:
            self._interrupt()

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if _unwinding():
            return
        self._pending = True
        if not self._holds:
            self._interrupt()

    def _interrupt(self) -> None:
        self._pending = False
        raise KeyboardInterrupt


@contextmanager
def before_console_closes(action: Action) -> Iterator[None]:
    """Windows sends no signal for this. It calls a handler on a new thread, and ends the process after it."""
    if not hasattr(ctypes, "windll"):
        yield
        return

    def on_event(event: int) -> bool:
        if event in _CONSOLE_ENDINGS:
            action()
        return False  # Ctrl-C goes on to Python's own handler

    handler = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_ulong)(on_event)
    register = ctypes.windll.kernel32.SetConsoleCtrlHandler
    register(handler, True)
    try:
        yield
    finally:
        register(handler, False)
