"""What the flow knows about a library cell. Everything is in SI units, but for areas in µm²."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def _locate(axis: Floats, points: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    position = np.interp(points, axis, np.arange(len(axis)))
    below = position.astype(np.intp)
    return below, np.minimum(below + 1, len(axis) - 1), position - below


@dataclass(frozen=True)
class Table:
    """Values over input transition time and output load, interpolated, and held beyond the edges."""

    slews: Floats
    loads: Floats
    values: Floats

    def at(self, slew: Floats, load: Floats) -> Floats:
        top, bottom, down = _locate(self.slews, slew)
        left, right, across = _locate(self.loads, load)
        upper = self.values[top, left] * (1 - across) + self.values[top, right] * across
        lower = self.values[bottom, left] * (1 - across) + self.values[bottom, right] * across
        return np.asarray(upper * (1 - down) + lower * down)


@dataclass(frozen=True)
class Arc:
    """A pin's rise and fall tables, for changes caused by `related` while `when` holds."""

    related: str
    when: str
    tables: tuple[Table, ...]

    def mean(self, slew: Floats, load: Floats) -> Floats:
        return np.asarray(np.mean([table.at(slew, load) for table in self.tables], axis=0))


@dataclass(frozen=True)
class Pin:
    name: str  # `BUS[3]` for a bit of a bus
    is_output: bool
    capacitance: float
    function: str
    delays: tuple[Arc, ...]
    transitions: tuple[Arc, ...]
    energies: tuple[Arc, ...]


@dataclass(frozen=True)
class Flop:
    """The names of its state and the complement, and expressions over its pins."""

    state: str
    inverse: str
    clock: str
    next_state: str
    clear: str
    preset: str


@dataclass(frozen=True)
class ClockGate:
    """Pin names."""

    clock: str
    enable: str
    output: str


@dataclass(frozen=True)
class Ram:
    """Pin names of a single-port macro, with buses from the least significant bit."""

    clock: str
    enable: str
    write: str
    read: str | None
    address: tuple[str, ...]
    data_in: tuple[str, ...]
    data_out: tuple[str, ...]
    tied_high: tuple[str, ...]
    active_low: tuple[str, ...] = ()  # of the three control pins

    def control_levels(self, *, enable: bool, write: bool) -> dict[str, bool]:
        active = {self.enable: enable, self.write: write} | ({self.read: not write} if self.read else {})
        return {pin: level != (pin in self.active_low) for pin, level in active.items()}


@dataclass(frozen=True)
class Cell:
    name: str
    area_um2: float
    leakage_w: float
    pins: tuple[Pin, ...]
    role: Flop | ClockGate | Ram | None  # None for combinational logic
    preferred: bool  # not marked dont_use

    @cached_property
    def column(self) -> dict[str, int]:
        """Where each pin stands in `pins`."""
        return {pin.name: index for index, pin in enumerate(self.pins)}

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return tuple(pin.name for pin in self.pins if not pin.is_output)

    @cached_property
    def outputs(self) -> tuple[str, ...]:
        return tuple(pin.name for pin in self.pins if pin.is_output)

    def pin(self, name: str) -> Pin:
        return self.pins[self.column[name]]

    @cached_property
    def state_pin(self) -> str | None:
        """The output that shows a flip-flop's state as it is."""
        state = self.role.state if isinstance(self.role, Flop) else None
        return next((pin.name for pin in self.pins if pin.function.strip("() ") == state), None)
