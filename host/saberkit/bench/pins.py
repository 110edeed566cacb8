"""The chip's pins, which the tester or the chip's own link drives."""

from collections.abc import Mapping
from typing import NoReturn

from saberkit.bench.devices import Devices
from saberkit.bench.order import PINS, PowerOrder
from saberkit.bench.rails import CutOff, Rail
from saberkit.tester import Tripped
from saberkit.tester.protocol import Trip


class Pins:
    """A `Resource`. Released pins drive nothing, so they cannot feed an unpowered chip."""

    role = PINS

    def __init__(self, devices: Devices, rails: Mapping[str, Rail], order: PowerOrder) -> None:
        self._rails = rails
        self._order = order
        self._devices = devices

    def configure(self) -> None:
        """Arm the board's trips. The pins have no limits of their own, since they follow the I/O rail."""
        if not self._devices.has_own_link:
            self._devices.tester.clear_trips()

    def drive(self) -> None:
        self._devices.link.drive_pins(True)

    def make_safe(self) -> None:
        try:
            self._devices.link.drive_pins(False)
        except Exception:
            self._devices.reconnect_link()
            self._devices.link.drive_pins(False)

    def explain(self, trip: Tripped) -> NoReturn:
        """The board knows only that it tripped. The supplies may know why, such as for a short."""
        if trip.trips & Trip.CORE:
            raise CutOff(trip.trips) from None
        for role, rail in self._rails.items():
            if role in self._order.on and not rail.config.manual:
                rail.confirm()
        raise trip

    def read_back(self, quick: bool) -> None:
        """Hold the rails against what the board sees at the socket, which no instrument's fault can hide.

        The quick form asks nothing, since the tester refuses the next command after a trip anyway.
        """
        if quick or (seen := self._devices.witness()) is None:
            return
        if seen.trips:
            self.explain(Tripped(seen.trips))
        for role, seen_v in (("core", seen.core_v), ("io", seen.io_v)):
            if role in self._rails and role in self._order.on:
                self._rails[role].compare(seen_v, seen.tolerance_v(seen_v))
