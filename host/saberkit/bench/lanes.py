"""One thread for each link, so that a frozen instrument holds up nothing but itself."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait

# How long an instrument may take before the others go ahead without it. A healthy one needs well under 1 s.
PATIENCE_S = 2.0

Errand = Future[None]


class Lane(threading.Thread):
    """Runs errands in the order given.

    It is a daemon that starts with the bench, because the last errands come while Python is exiting, when
    an executor takes no more work and no thread may start.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name=f"saberkit {name}", daemon=True)
        self._errands: queue.SimpleQueue[tuple[Callable[[], None], Errand] | None] = queue.SimpleQueue()
        self.start()

    def submit(self, action: Callable[[], None]) -> Errand:
        """Returns when `action` is done, or has had its fair time."""
        errand: Errand = Future()
        self._errands.put((action, errand))
        wait([errand], PATIENCE_S)
        return errand

    def finish(self) -> None:
        self._errands.put(None)

    def run(self) -> None:
        while entry := self._errands.get():
            if entry[1].set_running_or_notify_cancel():
                run_errand(*entry)


def run_errand(action: Callable[[], None], errand: Errand) -> Errand:
    try:
        action()
    except Exception as error:  # not even a driver's bug may stop the other errands
        errand.set_exception(error)
    else:
        errand.set_result(None)
    return errand
