"""The control channel of `saberkit sim serve`: one JSON object a line, each way."""

import json
import math
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, Protocol

from saberkit import tomlfile
from saberkit.errors import InputError
from saberkit.virtual.abuse import Abuse
from saberkit.virtual.faults import FaultSet
from saberkit.virtual.server import HangUp
from saberkit.virtual.standins import SimulatedClock, VirtualAttendant

_MAX_LINE_BYTES = 65536

Message = dict[str, Any]


class Controlled(Protocol):
    """What the channel needs of the virtual bench."""

    backend: str
    clock: SimulatedClock
    attendant: VirtualAttendant
    faults: FaultSet

    @property
    def chip(self) -> str | None: ...

    @property
    def outputs_on(self) -> list[str]: ...

    @property
    def abuses(self) -> list[Abuse]: ...

    @property
    def near_misses(self) -> list[Abuse]: ...


class ControlEndpoint:
    """One client's connection. `drain` serves what the other sockets have been sent."""

    def __init__(self, bench: Controlled, drain: Callable[[], None]) -> None:
        self._bench = bench
        self._drain = drain
        self._partial = b""
        self.keeps_time = False  # whether this client has asked for simulated time
        self._actions: dict[str, Callable[[Message], Message]] = {
            "now": self._now,
            "sleep": self._sleep,
            "swap": self._swap,
            "arm": self._arm,
            "disarm": self._disarm,
            "status": self._status,
        }

    def connected(self) -> None:
        """Every client has an endpoint of its own, so there is nothing to forget."""

    def receive(self, data: bytes) -> bytes:
        *lines, self._partial = (self._partial + data).split(b"\n")
        if len(self._partial) > _MAX_LINE_BYTES:
            raise HangUp
        return b"".join(json.dumps(self._answer(line)).encode() + b"\n" for line in lines if line.strip())

    def poll(self) -> bytes:
        return b""

    def _answer(self, line: bytes) -> Message:
        try:
            request = json.loads(line)
        except (ValueError, RecursionError):
            request = None
        if not isinstance(request, dict):
            return {"error": 'a request is one JSON object on a line, such as {"do": "now"}'}
        self._drain()
        try:
            return self._actions[tomlfile.choose("request", request.get("do"), self._actions)](request)
        except InputError as error:
            return {"error": str(error)}

    def _now(self, request: Message) -> Message:
        self.keeps_time = True
        return {"now": self._bench.clock.now()}

    def _sleep(self, request: Message) -> Message:
        seconds = request.get("seconds")
        if not isinstance(seconds, int | float) or not -math.inf < seconds < math.inf:
            raise InputError('"seconds" must be a number')
        self._bench.clock.sleep(seconds)
        return self._now(request)

    def _swap(self, request: Message) -> Message:
        chip = request.get("chip", 0)
        if not isinstance(chip, str | None):
            raise InputError('"chip" must be text, or null to empty the socket')
        self._bench.attendant.swap_chip(chip)
        return {}

    def _arm(self, request: Message) -> Message:
        self._bench.faults.arm_text(str(request.get("fault")))
        return {}

    def _disarm(self, request: Message) -> Message:
        self._bench.faults.disarm(str(request.get("fault")))
        return {}

    def _status(self, request: Message) -> Message:
        bench = self._bench
        return {
            "level": bench.backend,
            "chip": bench.chip,
            "outputs_on": bench.outputs_on,
            "abuses": list(map(asdict, bench.abuses)),
            "near_misses": list(map(asdict, bench.near_misses)),
        }
