"""Glitches and clock trees, on the toy library: by hand, and against Icarus."""

import subprocess

import numpy as np
import pytest
from pytest import approx

from saberkit.estimate.clocktree import size_clock_trees
from saberkit.estimate.elaborate import HIGH, Place
from saberkit.estimate.energy import EnergyModel
from saberkit.estimate.netlist import Netlist
from saberkit.estimate.simulator import Simulator
from saberkit.estimate.synthesis import synthesize

pytest_plugins = ["estimate_fixtures"]
pytestmark = pytest.mark.usefixtures("flow_tools")

CLK, EN = 2, 3
PRODUCT = """
module top (input logic [7:0] a, b, output logic [15:0] y);
  assign y = a * b;
endmodule
"""
IN_VERILOG = {  # the toy cells, with their own delays in ps
    "INV": (20, "!{A}"),
    "BUF": (50, "{A}"),
    "NAND2": (30, "!({A} & {B})"),
    "NOR2": (40, "!({A} | {B})"),
    "XOR2": (80, "{A} ^ {B}"),
    "MUX2": (90, "{S} ? {B} : {A}"),
}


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


def test_a_multiplier_glitches_as_it_does_in_icarus(toy, design_of, need, tmp_path):
    netlist = synthesize(design_of(PRODUCT), toy)
    operands = np.random.default_rng(1).integers(256, size=(200, 2)).tolist()
    inputs = [*netlist.inputs["b"], *netlist.inputs["a"]]
    lines = ["module bench; integer toggles = 0; reg [15:0] ab = 0; wire n0 = 0, n1 = 1;"]
    lines += [f"wire n{net};" for net in range(2, netlist.net_count)]
    lines += [f"assign n{net} = ab[{bit}];" for bit, net in enumerate(inputs)]
    loads_ff, outputs = netlist.loads() * 1e15, []
    for group in netlist:
        own_ps, function = IN_VERILOG[group.cell.name]
        for row in group.nets:
            pins = {pin: f"n{net}" for pin, net in zip(group.cell.column, row, strict=True)}
            outputs.append(row[group.cell.column["Y"]])
            delay_ps = round(own_ps + 5 * loads_ff[outputs[-1]])
            lines.append(f"assign #{delay_ps} {pins['Y']} = {function.format(**pins)};")
            lines.append(f"always @({pins['Y']}) toggles = toggles + 1;")
    steps = "".join(f"ab = {a << 8 | b}; #20000 " for a, b in operands)
    lines.append(f'initial begin #20000 toggles = 0; {steps} $display("%0d", toggles); end endmodule')
    (tmp_path / "bench.v").write_text("\n".join(lines))
    subprocess.run([need("iverilog"), "-o", "bench", "bench.v"], cwd=tmp_path, check=True)
    icarus = int(subprocess.check_output([need("vvp"), "bench"], cwd=tmp_path))

    simulator = Simulator(netlist)
    simulator.take_activity()
    simulator.count_glitches(True)
    for a, b in operands:
        simulator.set(a=a, b=b)
        assert simulator.get("y") == a * b
    activity = simulator.take_activity()
    settled, glitches = activity.toggles[outputs].sum(), activity.glitches[outputs].sum()
    assert glitches > settled / 2
    assert glitches == approx(icarus - settled, rel=0.05)
