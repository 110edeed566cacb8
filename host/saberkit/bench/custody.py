"""Who may use the bench's links at this moment.

The program is not their only user: a thread keeps the tester's link alive, and the idle limit or a signal
may switch the bench off. Each must wait until the call in progress is over, since a link carries one
conversation at a time.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from saberkit.bench.lanes import Lane
from saberkit.errors import BenchError

IDLE = "it was left idle"


class Custody:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.surprise: str | None = None  # why the bench was switched off without the program asking
        self._depth = self._waits = 0
        self._last_use_s = time.monotonic()
        self._deferred: deque[Callable[[], None]] = deque()

    @property
    def idle_s(self) -> float:
        """In real time, even on a virtual bench, since it is a person who has walked away."""
        return 0.0 if self._waits else time.monotonic() - self._last_use_s

    @contextmanager
    def use(self) -> Iterator[None]:
        """Hold the links. Raises once after a surprise, so that no reading of a dead rail is believed."""
        if isinstance(threading.current_thread(), Lane):  # it works for the holder
            yield
            return
        with self.taken():
            if self.surprise and self._depth == 1:
                cause, self.surprise = self.surprise, None
                raise BenchError(f"the bench was switched off because {cause}, and the chip's memory is lost")
            yield

    @contextmanager
    def taken(self) -> Iterator[None]:
        """Hold the links, whatever has happened."""
        with self.lock:
            self._depth += 1
            try:
                yield
            finally:
                self._depth -= 1
                self._last_use_s = time.monotonic()
                while self._deferred and not self._depth:
                    self._deferred.popleft()()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """A wait that the program asked for leaves the links free, but is not idleness."""
        self._waits += 1
        try:
            yield
        finally:
            self._waits -= 1
            self._last_use_s = time.monotonic()

    def forgive_idleness(self) -> None:
        """Whoever comes back and powers up has been warned, and is starting afresh."""
        if self.surprise == IDLE:
            self.surprise = None

    def when_free(self, action: Callable[[], None]) -> None:
        """For a signal handler: act now, or when the call that the signal interrupted is over."""
        with self.taken():
            if action not in self._deferred:
                self._deferred.append(action)
