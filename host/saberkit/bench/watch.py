"""The thread that looks after an open bench while the program is busy elsewhere, thinking or stuck."""

import threading
from collections.abc import Callable
from contextlib import suppress

from saberkit.attendant import is_blocked
from saberkit.bench.custody import IDLE, Custody
from saberkit.errors import SaberkitError

_TICK_S = 0.1
_BLOCKED_LIMIT_S = 3.0


class Watch(threading.Thread):
    """`ping` keeps the link alive. `abandon` switches off, and is told why. Both run with the links held."""

    def __init__(
        self, custody: Custody, idle_limit_s: float, ping: Callable[[], None], abandon: Callable[[str], None]
    ) -> None:
        super().__init__(name="saberkit watch", daemon=True)
        self._custody = custody
        self._idle_limit_s = idle_limit_s
        self._ping = ping
        self._abandon = abandon
        self._stopping = threading.Event()

    def stop(self) -> None:
        """Once this returns, the thread will not touch the bench again."""
        with self._custody.lock:
            self._stopping.set()

    def run(self) -> None:
        while not self._stopping.wait(_TICK_S):
            # The program meets a failed link at its next request, and an unknown output has been warned of.
            with self._custody.lock, suppress(SaberkitError):
                if not self._stopping.is_set():
                    self._look()

    def _look(self) -> None:
        idle_s = self._custody.idle_s
        if idle_s > self._idle_limit_s:
            self._abandon(IDLE)
        elif idle_s > _BLOCKED_LIMIT_S and (is_blocked(1) or is_blocked(2)):
            # A program that is stuck in a write cannot unwind either, since that writes too.
            self._abandon("the program's output was blocked")
        self._ping()
