"""Dynamic energy from toggle counts.

Each toggle of a pin costs half of C V² for the pin's capacitance, and the library's internal energy
at the pin's transition time and load. Where the library gives that by condition, the conditions of
clock pins are counted, and any others are taken as equally likely.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from saberkit.estimate.boolean import truth_table, variables
from saberkit.estimate.cells import Arc, ClockGate, Floats, Flop, Pin, Ram
from saberkit.estimate.netlist import Instances, Ints, Netlist
from saberkit.estimate.signals import Signals
from saberkit.estimate.simulator import Activity


@dataclass(frozen=True)
class Spent:
    """Joules for each instance of a group. `kind` is clock, register, logic or ram."""

    group: Instances
    kind: str
    joules: Floats


class EnergyModel:
    def __init__(self, netlist: Netlist, vdd_v: float) -> None:
        self._netlist = netlist
        self._vdd_v = vdd_v
        self._signals = Signals(netlist)

    def _per_toggle(self, group: Instances, pin: Pin, arcs: Sequence[Arc], given: str = "1") -> Floats:
        """The mean energy of one toggle, over the states in which `given` holds."""
        total = np.full(len(group.places), pin.capacitance * self._vdd_v**2 / 2)
        for arc, share in zip(arcs, shares(arcs, given, pin.is_output), strict=True):
            if share:
                total += share * self._signals.look_up(group, pin, arc)
        return total

    def _input(self, group: Instances, name: str, toggles: Ints, given: str = "1") -> Floats:
        pin = group.cell.pin(name)
        if not toggles.any():
            return np.zeros(len(toggles))
        return toggles * self._per_toggle(group, pin, pin.energies, given)

    def _output(self, group: Instances, name: str, toggles: Ints) -> Floats:
        """An output's toggles are put down to its inputs in proportion to their own toggles."""
        pin = group.cell.pin(name)
        weighted, weights = np.zeros((2, len(group.places)))
        for cause in dict.fromkeys(arc.related for arc in pin.energies):
            weight = toggles[group.on(cause if cause in group.cell.column else name)]
            arcs = [arc for arc in pin.energies if arc.related == cause]
            weighted += weight * self._per_toggle(group, pin, arcs)
            weights += weight
        return np.asarray(toggles[group.on(name)] * weighted / np.maximum(weights, 1))

    def _pins(self, group: Instances, toggles: Ints, *, but: str = "", given: str = "1") -> Floats:
        total = np.zeros(len(group.places))
        for name in group.cell.inputs:
            if name != but:
                total += self._input(group, name, toggles[group.on(name)], given)
        for name in group.cell.outputs:
            total += self._output(group, name, toggles)
        return total

    def _flop_clocks(self, group: Instances, flop: Flop, toggles: Ints) -> Floats:
        """An edge that changes the state costs less on the clock pin, for the output's table has it."""
        edges = toggles[group.on(flop.clock)]
        changing = np.minimum(2 * toggles[group.on(group.cell.outputs[0])], edges)
        outputs = "".join(f" * !({pin} ^ ({group.cell.pin(pin).function}))" for pin in group.cell.outputs)
        running = f"{_released(flop)} * ({flop.state} ^ {flop.inverse}){outputs}"
        changes = f"({flop.state} ^ ({flop.next_state}))"
        holding = self._input(group, flop.clock, edges - changing, f"{running} * !{changes}")
        return holding + self._input(group, flop.clock, changing, f"{running} * {changes}")

    def _ram_clocks(self, group: Instances, ram: Ram, edges: Ints) -> Floats:
        total = np.zeros(len(group.places))
        for column in range(4):
            enable, write = divmod(column, 2)
            levels = ram.control_levels(enable=bool(enable), write=bool(write))
            state = " * ".join(pin if level else f"!{pin}" for pin, level in levels.items())
            total += self._input(group, ram.clock, 2 * edges[:, column], state)
        return total

    def spend(self, activity: Activity) -> Iterator[Spent]:
        toggles, ram_edges = activity.toggles, activity.ram_edges
        for group in self._netlist:
            match role := group.cell.role:
                case Flop():
                    yield Spent(group, "clock", self._flop_clocks(group, role, toggles))
                    # Behind a closed gate the clock is low, and the input latch follows the data.
                    waiting = f"{_released(role)} * !{role.clock}"
                    yield Spent(group, "register", self._pins(group, toggles, but=role.clock, given=waiting))
                case Ram():
                    edges, ram_edges = np.split(ram_edges, [len(group.places)])
                    accesses = self._ram_clocks(group, role, edges)
                    yield Spent(group, "ram", accesses + self._pins(group, toggles, but=role.clock))
                case ClockGate():
                    yield Spent(group, "clock", self._pins(group, toggles))
                case None:
                    yield Spent(group, "logic", self._pins(group, toggles))


def _released(flop: Flop) -> str:
    return f"!({flop.clear}) * !({flop.preset})"


def shares(arcs: Sequence[Arc], given: str, is_output: bool) -> list[float]:
    """How often each arc applies. One without a condition takes the states that the others leave."""
    names = variables(given, *(arc.when for arc in arcs))
    states = truth_table(given, names)
    covered = 0
    for arc in arcs:
        covered |= truth_table(arc.when or "0", names)
    masks = [states & (truth_table(arc.when, names) if arc.when else ~covered) for arc in arcs]
    if is_output and all(arc.when for arc in arcs):
        states &= covered  # in the other states this input cannot move the output
    return [mask.bit_count() / max(states.bit_count(), 1) for mask in masks]
