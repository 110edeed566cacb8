"""What the bench asks of a chamber, and the line of text that reaches one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, TypeVar

from saberkit.clock import Clock
from saberkit.errors import BenchError
from saberkit.instruments.instrument import Instrument
from saberkit.instruments.transport import LinkError, Wire

T = TypeVar("T")

_TRIES = 3
_READINGS = 4
_AGREEING_WITHIN_C = 0.3


def celsius(reply: str) -> float:
    if not math.isfinite(value := float(reply)):
        raise ValueError(f"{reply!r} is no temperature")
    return value


class Line:
    """Commands and their replies. Whatever goes wrong is a `BenchError`."""

    def __init__(
        self, transport: Wire, clock: Clock, transcript: Callable[[str], None], timeout_s: float
    ) -> None:
        self._transport = transport
        self._clock = clock
        self._transcript = transcript
        self._timeout_s = timeout_s
        transcript(f"chamber = {transport.resource}")

    def send(self, command: str, pause_s: float = 0.0) -> None:
        """A command that has no reply. `pause_s` is the rest that the controller needs after it."""
        self._try(command, lambda: None, pause_s)

    def ask(self, query: str, parse: Callable[[str], T], pause_s: float = 0.0) -> T:
        """The query is sent again if `parse` raises `ValueError`."""
        return self._try(query, lambda: parse(self._read()), pause_s)

    def error(self, problem: str) -> BenchError:
        return BenchError(f"the chamber at {self._transport.resource} {problem}")

    def close(self) -> None:
        self._transport.close()

    def _read(self) -> str:
        reply = self._transport.read(self._timeout_s)
        self._transcript(f"chamber < {reply if reply.isprintable() else ascii(reply)}")
        return reply

    def _try(self, message: str, receive: Callable[[], T], pause_s: float) -> T:
        for _ in range(_TRIES):
            try:
                self._transport.write(message)
                self._transcript(f"chamber > {message}")
                result = receive()
            except BaseException as error:
                self.close()  # a late reply must not answer the next question
                if not isinstance(error, LinkError | ValueError):
                    raise
                cause = error
            else:
                if pause_s:
                    self._clock.sleep(pause_s)
                return result
        raise self.error(f"failed at `{message}` {_TRIES} times: {cause}") from cause


class ChamberDriver(Instrument, ABC):
    """A subclass gives one controller's commands. Making one changes nothing in the chamber."""

    driver: ClassVar[str] = "own"
    termination: ClassVar[str] = "lf"

    def __init__(self, line: Line) -> None:
        self.line = line
        identity = self.identify()
        super().__init__(identity, identity)

    @abstractmethod
    def identify(self) -> str: ...

    @abstractmethod
    def command(self, set_point_c: float) -> None:
        """Hold this temperature from now on, ending any program that runs."""

    @abstractmethod
    def sample(self) -> tuple[float, float]:
        """The air's temperature and the set point, in degrees Celsius."""

    def read(self) -> tuple[float, float]:
        """As `sample`, but from two in a row that agree, since a reply may lose a digit."""
        before = self.sample()
        for _ in range(_READINGS - 1):
            before, earlier = self.sample(), before
            if abs(before[0] - earlier[0]) <= _AGREEING_WITHIN_C and before[1] == earlier[1]:
                return before
        raise self.line.error(f"gave {_READINGS} readings, of which no two in a row agree")

    def hold(self, set_point_c: float) -> None:
        """Set the temperature, and read it back."""
        for _ in range(_TRIES):
            self.command(set_point_c)
            if math.isclose(found_c := self.read()[1], set_point_c, abs_tol=0.06):
                return
        raise self.line.error(f"did not take a set point of {set_point_c:g} °C: it reads back {found_c:g} °C")

    def close(self) -> None:
        self.line.close()
