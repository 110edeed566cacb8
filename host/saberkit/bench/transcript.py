"""The record of every message on a link: the instruments' SCPI, or the tester's requests."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

_LINES_KEPT = 10_000
SESSION = "# A session begins"  # in a run's log: at its start, and at each resume


class Transcript:
    """Keeps the latest lines until a run takes them, so that a run's log starts with the bench's opening."""

    def __init__(self) -> None:
        self.lines: deque[str] = deque(maxlen=_LINES_KEPT)
        self._file: TextIO | None = None
        self._opening: list[str] = []
        self._is_opening = False
        self.count_since_opening = 0

    @contextmanager
    def opening(self) -> Iterator[None]:
        """Encloses the opening of the bench, whose lines are kept for every run on it."""
        self._opening, self._is_opening = [], True
        try:
            yield
        finally:
            self._is_opening, self.count_since_opening = False, 0

    def begin_session(self) -> None:
        """Start again from the opening. What came since becomes comments, which a replay passes over."""
        kept = min(self.count_since_opening, len(self.lines), _LINES_KEPT // 2)
        since = [f"# {line}" for line in list(self.lines)[len(self.lines) - kept :]]
        self.lines.clear()
        self.lines += [SESSION, *self._opening, *since]

    def __call__(self, line: str) -> None:
        self.lines.append(line)
        self.count_since_opening += 1
        if self._is_opening:
            self._opening.append(line)
        # A full disk must not stop the command that switches a rail off. The run's next row reports it.
        with suppress(OSError):
            while self._file and self.lines:
                self._file.write(self.lines.popleft() + "\n")

    @contextmanager
    def appending_to(self, path: Path) -> Iterator[None]:
        self._file = file = path.open("a", encoding="utf-8", buffering=1)
        try:
            yield
        finally:
            self._file = None
            with suppress(OSError):
                file.close()
