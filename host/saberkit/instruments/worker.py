"""A thread for calls that may never come back."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

T = TypeVar("T")


class Worker:
    """Runs calls one after another. Unlike an executor's, its thread does not keep the process alive."""

    def __init__(self, name: str) -> None:
        self._calls: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = queue.SimpleQueue()
        self._stuck = False
        threading.Thread(target=self._serve, name=name, daemon=True).start()

    def run(self, action: Callable[[], T], timeout_s: float) -> T:
        outcome = self._submit(action)
        try:
            self._stuck = not wait([outcome], timeout_s).done
        finally:
            outcome.cancel()  # a command that was given up on must not go out later
        if self._stuck:
            raise TimeoutError("it does not respond")
        return outcome.result()

    def finish(self, last: Callable[[], None], timeout_s: float) -> None:
        """End the thread after one more call, which is not waited for behind one that is stuck."""
        outcome = self._submit(last)
        self._calls.put(None)
        wait([outcome], 0 if self._stuck else timeout_s)

    def _submit(self, action: Callable[[], T]) -> Future[T]:
        outcome: Future[T] = Future()
        self._calls.put((action, outcome))
        return outcome

    def _serve(self) -> None:
        for action, outcome in iter(self._calls.get, None):
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(action())
                except Exception as error:
                    outcome.set_exception(error)
