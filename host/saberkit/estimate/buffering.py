"""Buffer trees for the loads that ABC never saw: those in other units, and on flip-flops and macros."""

import numpy as np

from saberkit.estimate.cells import Cell, Floats
from saberkit.estimate.netlist import Ints, Netlist
from saberkit.estimate.technology import drive

# In units of the buffer's own delay: what load may add to a driver, and to a buffer of the tree.
_DRIVER_BUDGET = 2.5
_BUFFER_BUDGET = 1.0
_MAX_LEVELS = 6


def buffer_heavy_nets(netlist: Netlist, buffer: Cell) -> None:
    """Clocks are left alone: they are ideal."""
    share = buffer_share(buffer)
    for _ in range(_MAX_LEVELS):
        loads = netlist.loads()
        heavy = (loads > load_limits(netlist, buffer)) & ~netlist.clock_nets()
        if not heavy.any():
            return
        _add_level(netlist, np.flatnonzero(heavy), buffer, np.ceil(loads[heavy] / share), loads[heavy])


def buffer_share(buffer: Cell) -> float:
    """The capacitance that one buffer of a tree is given."""
    delay, resistance = drive(buffer, buffer.outputs[0])
    if resistance <= 0:
        return np.inf
    return max(_BUFFER_BUDGET * delay / resistance, 4 * buffer.pin(buffer.inputs[0]).capacitance)


def load_limits(netlist: Netlist, buffer: Cell) -> Floats:
    """The most capacitance that each net may carry. There is none if load does not slow the buffer."""
    limits = np.full(netlist.net_count, np.inf)
    delay, slope = drive(buffer, buffer.outputs[0])
    if slope <= 0:
        return limits
    limits[[net for nets in netlist.inputs.values() for net in nets]] = buffer_share(buffer)
    for group in netlist:
        for pin in group.cell.outputs:
            if (resistance := drive(group.cell, pin)[1]) > 0:
                limits[group.on(pin)] = _DRIVER_BUDGET * delay / resistance
    return np.asarray(np.maximum(limits, 2 * buffer.pin(buffer.inputs[0]).capacitance))


def _add_level(netlist: Netlist, nets: Ints, buffer: Cell, counts: Floats, loads: Floats) -> None:
    """Deal each net's pins out to `counts` buffers, evenly, with neighbours in the RTL together."""
    rank = np.full(netlist.net_count, -1)
    rank[nets] = np.arange(len(nets))
    sinks = [
        (group, pin, rows)
        for group in netlist
        for pin in group.cell.inputs
        if (rows := np.flatnonzero(rank[group.on(pin)] >= 0)).size
    ]
    net = np.concatenate([rank[group.on(pin)[rows]] for group, pin, rows in sinks])
    place = np.concatenate([group.places[rows] for group, _, rows in sinks])
    load = np.concatenate([np.full(len(rows), group.cell.pin(pin).capacitance) for group, pin, rows in sinks])

    order = np.lexsort((place, net))
    before = np.empty(len(order))
    before[order] = np.cumsum(load[order]) - load[order] / 2
    fraction = (before - (np.cumsum(loads) - loads)[net]) / loads[net]
    within = np.clip(np.floor(fraction * counts[net]), 0, counts[net] - 1)
    slot = (np.cumsum(counts) - counts)[net] + within
    _, first, chosen = np.unique(slot, return_index=True, return_inverse=True)

    outputs = netlist.new_nets(len(first))
    parts = np.split(outputs[chosen], np.cumsum([len(rows) for _, _, rows in sinks])[:-1])
    for (group, pin, rows), part in zip(sinks, parts, strict=True):
        group.on(pin)[rows] = part
    netlist.add(buffer, place[first], {buffer.inputs[0]: nets[net[first]], buffer.outputs[0]: outputs})
