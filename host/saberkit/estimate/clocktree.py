"""The buffers that layout would put between each clock's source and the pins that it clocks.

The netlist keeps its ideal clocks. The trees are only counted and weighed, without their wires.
"""

from dataclasses import dataclass

import numpy as np

from saberkit.estimate.buffering import buffer_share, load_limits
from saberkit.estimate.cells import Cell, Floats
from saberkit.estimate.energy import shares
from saberkit.estimate.netlist import Ints, Netlist
from saberkit.estimate.timing import CLOCK_TRANSITION_S


@dataclass(frozen=True)
class Rank:
    """One rank of the trees: `counts` buffers on each of the clock `nets`, each of which drives `loads`."""

    nets: Ints
    counts: Floats
    loads: Floats


@dataclass(frozen=True)
class ClockTrees:
    buffer: str
    ranks: tuple[Rank, ...]

    @property
    def buffer_count(self) -> int:
        return int(sum(rank.counts.sum() for rank in self.ranks))

    def energy(self, buffer: Cell, vdd_v: float, toggles: Ints) -> float:
        """With `buffer` as one corner gives it. Behind a closed gate a tree is still, and costs nothing."""
        input_j = buffer.pin(buffer.inputs[0]).capacitance * vdd_v**2 / 2
        total = 0.0
        for rank in self.ranks:
            slews = np.full(len(rank.nets), CLOCK_TRANSITION_S)
            each_j = input_j + sum(
                share * arc.mean(slews, rank.loads * pin.is_output)
                for pin in buffer.pins
                for arc, share in zip(pin.energies, shares(pin.energies, "1", pin.is_output), strict=True)
            )
            total += float(np.sum(toggles[rank.nets] * rank.counts * each_j))
        return total


def size_clock_trees(netlist: Netlist, buffer: Cell) -> ClockTrees:
    """By the rule for heavy data nets: ranks are added until the gate or the port can drive the first."""
    share, own_load = buffer_share(buffer), buffer.pin(buffer.inputs[0]).capacitance
    limits = load_limits(netlist, buffer)
    nets = np.flatnonzero(netlist.clock_nets())
    loads = netlist.loads()[nets]
    ranks = []
    while (heavy := loads > limits[nets]).any():
        nets, loads = nets[heavy], loads[heavy]
        counts = np.ceil(np.round(loads / share, 6))  # a full buffer is not overfull
        ranks.append(Rank(nets, counts, loads / counts))
        loads = counts * own_load
    return ClockTrees(buffer.name, tuple(ranks))
