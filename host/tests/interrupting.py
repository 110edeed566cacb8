"""Cutting a run short at a chosen row."""

from saberkit import Watcher


class StopAfter(Watcher):
    """Presses Ctrl-C once so many rows are on disk."""

    def __init__(self, rows):
        self.rows = rows

    def recorded(self, row):
        self.rows -= 1
        if not self.rows:
            raise KeyboardInterrupt
