"""The record of every message on a link: the instruments' SCPI, or the tester's requests."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

_LINES_KEPT = 10_000


class Transcript:
    """Keeps the latest lines until a run takes them, so that a run's log starts with the bench's opening."""

    def __init__(self) -> None:
        self.lines: deque[str] = deque(maxlen=_LINES_KEPT)
        self._file: TextIO | None = None

    def __call__(self, line: str) -> None:
        self.lines.append(line)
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
