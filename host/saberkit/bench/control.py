"""The host's end of the control channel of `saberkit sim serve`: simulated time and chip swaps."""

import json
import socket
from typing import Any

from saberkit.attendant import Attendant
from saberkit.errors import BenchError

_TIMEOUT_S = 120


class ControlChannel:
    """A `Clock` and an `Attendant`. Questions and warnings still go to the person at the terminal."""

    def __init__(self, port: int, person: Attendant) -> None:
        self._port = port
        # A request takes a connection for itself, since another thread or a signal handler may make one too.
        self._spare: list[socket.socket] = []
        self._person = person

    def now(self) -> float:
        return float(self._request(do="now")["now"])

    def sleep(self, seconds: float) -> None:
        self._request(do="sleep", seconds=seconds)

    def swap_chip(self, chip: str | None) -> None:
        self._request(do="swap", chip=chip)

    def ask(self, question: str) -> str:
        return self._person.ask(question)

    def warn(self, message: str) -> None:
        self._person.warn(message)

    def close(self) -> None:
        while self._spare:
            self._spare.pop().close()

    def _request(self, **request: object) -> dict[str, Any]:
        try:
            reply: dict[str, Any] = json.loads(self._exchange(json.dumps(request).encode() + b"\n"))
        except (OSError, ValueError) as error:
            raise BenchError(
                f"the virtual bench does not answer on port {self._port}; is `saberkit sim serve` running?"
            ) from error
        if "error" in reply:
            raise BenchError(f"the virtual bench refused a request: {reply['error']}")
        return reply

    def _exchange(self, line: bytes) -> bytes:
        try:
            connection = self._spare.pop()
        except IndexError:
            connection = socket.create_connection(("127.0.0.1", self._port), _TIMEOUT_S)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            connection.sendall(line)
            with connection.makefile("rb") as replies:
                reply = replies.readline()
            if not reply:
                raise ConnectionResetError
        except BaseException:
            connection.close()  # the reply may still come, and must not answer the next request
            raise
        self._spare.append(connection)
        return reply
