"""How a run tells a display about its progress."""

from saberkit.experiments.schedule import Task
from saberkit_base.rows import Row


class Watcher:
    """Does nothing. Override what you want to show."""

    def started(self, tasks: list[Task], simulated: bool) -> None:
        """The run, or its resumption, begins."""

    def began(self, task: Task) -> None:
        """One step on one chip begins."""

    def recorded(self, row: Row) -> None:
        """A row has been measured, and is on disk."""

    def replayed(self, row: Row) -> None:
        """A row from before a resume stands in for its measurement."""

    def advanced(self) -> None:
        """One of the task's `units` is complete."""

    def finished(self) -> None:
        """The last task is complete."""
