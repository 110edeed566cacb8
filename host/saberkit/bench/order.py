"""The order in which outputs come up, and which of them are up now.

The rails come first, each only when those before it are at a working voltage. The pins and the generator
need every rail. Going down is the same order backwards.
"""

from collections.abc import Callable, Sequence

from saberkit.bench.config import BenchConfig, rail_title
from saberkit.errors import InputError

PINS = "pins"
GENERATOR = "generator"


def _title(name: str) -> str:
    return {PINS: "chip's pins", GENERATOR: "generator"}.get(name, f"{rail_title(name)} rail")


class PowerOrder:
    """`lower` is how to switch outputs off, given their names in the order in which they came up."""

    def __init__(self, config: BenchConfig, lower: Callable[[Sequence[str]], None]) -> None:
        self._rails = list(config.supplies)
        self._names = [*self._rails, PINS, GENERATOR]
        self._lower = lower
        self.on: set[str] = set()  # from just before the command, since one that fails may still act
        self.working: dict[str, float] = {}  # each rail that is on at a voltage at which the chip works
        self.in_doubt = True  # until every output has been confirmed off

    def above(self, name: str) -> list[str]:
        """The outputs that are on and rely on this rail."""
        return [later for later in self._names[self._names.index(name) + 1 :] if later in self.on]

    def switching_on(self, name: str) -> None:
        for rail in self._rails[: self._names.index(name)]:
            if rail not in self.working:
                raise InputError(
                    f"the {_title(name)} cannot be switched on before the {_title(rail)} is up; "
                    "call power_up() first"
                )
        self.on.add(name)
        self.in_doubt = True

    def switching_off(self, rail: str) -> None:
        """Switching off is never refused: whatever relies on the rail goes off first."""
        if above := self.above(rail):
            self._lower(above)
        self.forget([rail])

    def require_alone(self, rail: str, voltage_v: float, least_v: float) -> None:
        if above := self.above(rail):
            raise InputError(
                f"the {_title(rail)} cannot go down to {voltage_v:g} V, under its least of {least_v:g} V, "
                f"with the {_title(above[0])} on"
            )

    def forget(self, names: Sequence[str]) -> None:
        self.on.difference_update(names)
        for name in names:
            self.working.pop(name, None)
