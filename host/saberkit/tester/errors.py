"""How the tester can fail. None of these says anything about the chip."""

from saberkit.errors import BenchError
from saberkit.tester.protocol import Trip


class LinkError(BenchError):
    """The serial port failed, or the tester did not answer. `Tester.reconnect()` may help."""


class TesterRebooted(BenchError):
    """The MCU was reset, which released the pins. Call `Tester.initialise()`."""

    __test__ = False  # Not a pytest class, despite its name.


class LinkLapsed(BenchError):
    """The tester heard nothing for too long and released the pins. Call `Tester.initialise()`."""


class Tripped(BenchError):
    """The board has cut a rail off, and holds it off. Power down, and call `Tester.clear_trips()`."""

    def __init__(self, trips: Trip) -> None:
        # The core's cut-off takes the I/O rail with it, so with both it is the cause.
        super().__init__(
            "the board's over-voltage cut-off tripped: the core rail passed 1.52 V. "
            "Check the supply's setting and its sense leads"
            if trips & Trip.CORE
            else "the board's interlock tripped, and cut off the I/O rail: the core rail was lost, "
            "or the I/O rail passed 2.9 V, or USB power sagged"
        )
        self.trips = trips
