"""Glitches and clock trees, on netlists that are wired by hand from the toy library."""

import numpy as np
import pytest
from pytest import approx

from saberkit.estimate.clocktree import size_clock_trees
from saberkit.estimate.elaborate import HIGH, Place
from saberkit.estimate.energy import EnergyModel
from saberkit.estimate.netlist import Netlist
from saberkit.estimate.simulator import Simulator

pytest_plugins = ["estimate_fixtures"]
pytestmark = pytest.mark.usefixtures("flow_tools")

CLK, EN = 2, 3


class Circuit:
    def __init__(self, toy):
        self.toy = toy
        self.netlist = Netlist({"clk": [CLK], "en": [EN]}, {}, 4, [Place("", "top")])

    def add(self, name, output=None, **inputs):
        cell = self.toy.cells[name]
        output = output or int(self.netlist.new_nets(1)[0])
        pins = inputs | {cell.outputs[0]: output}
        self.netlist.add(cell, [0], {pin: [net] for pin, net in pins.items()})
        return output

    def divider(self):
        """A flip-flop that changes at every edge."""
        q = int(self.netlist.new_nets(1)[0])
        return self.add("DFF", q, CK=CLK, RN=HIGH, D=self.add("INV", A=q))

    def delayed(self, net, buffers):
        for _ in range(buffers):
            net = self.add("BUF", A=net)
        return net

    def run(self, cycles, enabled=0):
        simulator = Simulator(self.netlist)
        simulator.take_activity()
        simulator.count_glitches(True)
        for cycle in range(cycles):
            simulator.set(en=cycle < enabled)
            simulator.pulse("clk")
        return simulator.take_activity()


@pytest.mark.parametrize(("buffers", "glitches"), [(0, 0), (1, 0), (2, 20), (5, 20)])
def test_a_gate_passes_only_pulses_longer_than_its_own_delay(toy, buffers, glitches):
    """Each buffer takes 60 ps, and the XOR 90 ps. Its settled output never changes."""
    circuit = Circuit(toy)
    q = circuit.divider()
    pulse = circuit.add("XOR2", A=q, B=circuit.delayed(q, buffers))
    beyond = circuit.add("INV", A=pulse)
    activity = circuit.run(10)
    assert activity.toggles[[q, pulse, beyond]].tolist() == [10, 0, 0]
    assert activity.glitches[[q, pulse, beyond]].tolist() == [0, glitches, glitches]
    assert activity.glitches.sum() == 2 * glitches


def test_a_glitch_costs_what_any_toggle_does_and_stops_at_a_flip_flop(toy):
    circuit = Circuit(toy)
    q = circuit.divider()
    held = circuit.add("DFF", CK=CLK, RN=HIGH, D=circuit.add("XOR2", A=q, B=circuit.delayed(q, 2)))
    activity, model = circuit.run(10), EnergyModel(circuit.netlist, 1.0)
    settled, glitchy = (
        sum(part.joules.sum() for part in model.spend(one)) for one in (activity, activity.with_glitches())
    )
    assert activity.glitches[held] == 0
    assert (glitchy - settled) * 1e15 == approx(20 * ((3 + 1) + (1 + 5)))  # the XOR's Y, and D


@pytest.mark.parametrize(("flops", "ranks"), [(12, []), (40, [8]), (200, [40, 8])])
def test_a_clock_tree_fits_its_gate_s_load_and_rests_with_it(toy, flops, ranks):
    """A toy buffer is given 10 fF, five pins, and a gate may drive 25 fF itself."""
    circuit = Circuit(toy)
    gated = circuit.add("GATE", CK=CLK, E=EN)
    for _ in range(flops):
        circuit.add("DFF", CK=gated, RN=HIGH, D=HIGH)
    trees = size_clock_trees(circuit.netlist, toy.buffer())
    assert [rank.counts.tolist() for rank in trees.ranks] == [[count] for count in ranks]
    assert trees.buffer_count == sum(ranks)

    toggles = circuit.run(10, enabled=4).toggles
    each_fj = 1 + (3 + 5)  # A, and Y at 10 fF
    assert trees.energy(toy.buffer(), 1.0, toggles) * 1e15 == approx(8 * sum(ranks) * each_fj)
    assert trees.energy(toy.buffer(), 1.0, np.zeros_like(toggles)) == 0
