"""The chip's pins, which the tester or the chip's own link drives."""

from saberkit.bench.devices import Devices
from saberkit.bench.order import PINS


class Pins:
    """A `Resource`. Released pins drive nothing, so they cannot feed an unpowered chip."""

    role = PINS

    def __init__(self, devices: Devices) -> None:
        self._devices = devices

    def configure(self) -> None:
        """The pins have no limits of their own: their levels follow the I/O rail."""

    def drive(self) -> None:
        self._devices.link.drive_pins(True)

    def make_safe(self) -> None:
        try:
            self._devices.link.drive_pins(False)
        except Exception:
            self._devices.reconnect_link()
            self._devices.link.drive_pins(False)

    def read_back(self, quick: bool) -> None:
        """The tester refuses every request once it has released the pins, so there is nothing to ask."""
