"""Everything on a bench that can be left in a dangerous state, in the order in which it comes up.

A new kind of resource is one class of the shape of `Resource`, and one table in the bench file.
docs/adding-an-instrument.md has an example.
"""

from typing import Protocol

from saberkit.bench.config import OwnResourceConfig
from saberkit.bench.devices import Devices


class Resource(Protocol):
    @property
    def role(self) -> str:
        """Its name among the bench's devices, which is that of its table in the bench file."""

    def configure(self) -> None:
        """With the chip unpowered, give the instrument its limits and read them back."""

    def make_safe(self) -> None:
        """Switch off from any state, and confirm it. Raises if that cannot be done."""

    def read_back(self, quick: bool) -> None:
        """Raise `BenchError` unless it is still as the kit set it. With `quick`, measure nothing."""


class OwnResource:
    """A table under `[resources]`. Its driver is the lab's own, and does the work."""

    def __init__(self, role: str, config: OwnResourceConfig, devices: Devices) -> None:
        self.role = role
        self._config = config
        self._devices = devices

    def configure(self) -> None:
        self._devices.own(self.role).configure(self._config.limits)

    def make_safe(self) -> None:
        self._devices.own(self.role).make_safe()

    def read_back(self, quick: bool) -> None:
        self._devices.own(self.role).read_back()
