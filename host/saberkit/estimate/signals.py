"""Each net's load and transition time, which index every table of the library."""

import numpy as np

from saberkit.estimate.cells import Arc, Floats, Pin
from saberkit.estimate.netlist import Instances, Netlist
from saberkit.estimate.timing import CLOCK_TRANSITION_S

_TRANSITION_ROUNDS = 4  # a gate's output remembers little of the transitions a few gates before


class Signals:
    def __init__(self, netlist: Netlist) -> None:
        self._loads = netlist.loads()
        self._slews = np.full(netlist.net_count, CLOCK_TRANSITION_S)
        is_clock = netlist.clock_nets()
        for _ in range(_TRANSITION_ROUNDS):
            for group in netlist:
                self._propagate(group)
            self._slews[is_clock] = CLOCK_TRANSITION_S

    def _propagate(self, group: Instances) -> None:
        for pin in group.cell.pins:
            if pin.transitions:
                slews = [self.look_up(group, pin, arc) for arc in pin.transitions]
                self._slews[group.on(pin.name)] = np.mean(slews, axis=0)

    def look_up(self, group: Instances, pin: Pin, arc: Arc) -> Floats:
        """The mean of an arc's rise and fall tables, for each instance."""
        cause = arc.related if pin.is_output and arc.related in group.cell.column else pin.name
        return arc.mean(self._slews[group.on(cause)], self._loads[group.on(pin.name)])

    def delay(self, group: Instances, output: str, cause: str) -> Floats:
        """Seconds from one pin to another, as the mean over rise, fall and conditions."""
        pin = group.cell.pin(output)
        delays = [self.look_up(group, pin, arc) for arc in pin.delays if arc.related == cause]
        return np.asarray(np.mean(delays, axis=0)) if delays else np.zeros(len(group.places))
