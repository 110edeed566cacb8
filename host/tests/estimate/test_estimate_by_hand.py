"""The estimator against circuits small enough to work by hand, on the toy library."""

import pytest
from pytest import approx

from saberkit.estimate.energy import EnergyModel
from saberkit.estimate.simulator import Simulator
from saberkit.estimate.summary import block_areas, hotspots, leakage_by_block
from saberkit.estimate.synthesis import synthesize
from saberkit.estimate.timing import worst_paths

pytest_plugins = ["estimate_fixtures"]

DIVIDER = """
module top (input logic clk, en, output logic q);
  logic gated;
  saber_clock_gate u_gate (.clk_i(clk), .test_en_i(1'b0), .en_i(en), .clk_o(gated));
  always_ff @(posedge gated) q <= !q;
endmodule
"""
REGISTER = """
module top (input logic clk, en, input logic [3:0] d, output logic [3:0] q);
  always_ff @(posedge clk) if (en) q <= d;
endmodule
"""
MEMORY = """
module top (input logic clk, en, write, input logic [4:0] addr, input logic [69:0] d, output logic [69:0] q);
  saber_ram #(.Depth(32), .Width(70)) u_ram (
      .clk_i(clk), .en_i(en), .write_i(write), .addr_i(addr), .wdata_i(d), .rdata_o(q));
endmodule
"""
GATED_BY_MEMORY = """
module top (input logic clk, write, input logic [3:0] d, output logic [3:0] q);
  logic en;
  saber_ram #(.Depth(16), .Width(1)) u_ram (
      .clk_i(clk), .en_i(1'b1), .write_i(write), .addr_i(d), .wdata_i(d[0]), .rdata_o(en));
  always_ff @(posedge clk) if (en) q <= d;
endmodule
"""


def cell_counts(netlist):
    return {group.cell.name: len(group.places) for group in netlist}


def femtojoules(netlist, activity, volts=1.0):
    spent = EnergyModel(netlist, volts).spend(activity)
    return {(part.group.cell.name, part.kind): part.joules.sum() * 1e15 for part in spent}


def run(simulator, cycles, **pins):
    simulator.set(**pins)
    for _ in range(cycles):
        simulator.pulse("clk")


def four_of_ten_cycles(netlist, **pins):
    simulator = Simulator(netlist)
    run(simulator, 1, en=1, **pins)
    simulator.take_activity()
    run(simulator, 4)
    run(simulator, 6, en=0)
    return simulator.take_activity()


def test_a_gated_divider_has_the_area_leakage_and_period_of_its_three_cells(design_of, toy):
    design = design_of(DIVIDER)
    netlist = synthesize(design, toy)
    assert cell_counts(netlist) == {"GATE": 1, "DFF": 1, "INV": 1}
    assert block_areas(netlist)["top"].logic_mm2 == approx((20 + 40 + 4) * 1e-6)
    assert leakage_by_block(netlist)["top"] * 1e9 == approx(64)

    (path,) = worst_paths(netlist, design, toy)
    assert (path.start, path.end) == ("q", "q")
    assert [stage.cell for stage in path.stages] == ["DFF", "DFF", "INV", "DFF"]
    assert path.period_s * 1e12 == approx((200 + 5 * 2) + (20 + 5 * 2) + 100)


def test_paths_into_clock_gates_and_out_of_macros_are_timed(design_of, toy):
    design = design_of(GATED_BY_MEMORY)
    path = worst_paths(synthesize(design, toy), design, toy)[0]
    assert (path.start, path.end) == ("u_ram", "clock gate of q")
    assert path.period_s * 1e12 == approx((2000 + 5 * 2) + 100)


@pytest.mark.parametrize("volts", [1.0, 2.0])
def test_a_gated_divider_spends_what_its_pins_add_up_to(design_of, toy, volts):
    netlist = synthesize(design_of(DIVIDER), toy)
    pin = 2 * volts**2 / 2
    assert femtojoules(netlist, four_of_ten_cycles(netlist), volts) == approx(
        {
            ("GATE", "clock"): 20 * (pin + 3) + 1 * pin + 8 * (6 + 1),  # CK, E, G
            ("DFF", "clock"): 8 * pin + 4 * (0 + 8),  # every edge changes the state
            ("DFF", "register"): 4 * (pin + 5) + 4 * (20 + 1),  # D, Q
            ("INV", "logic"): 4 * pin + 2 * (2 + 1) + 2 * (4 + 1),  # A, Y rising, Y falling
        }
    )


def test_an_enable_becomes_a_clock_gate_or_else_multiplexers(design_of, toy):
    gated = synthesize(design_of(REGISTER), toy)
    free = synthesize(design_of(REGISTER), toy, clock_gating=False)
    assert cell_counts(gated) == {"GATE": 1, "DFF": 4}
    assert cell_counts(free) == {"MUX2": 4, "DFF": 4}

    unchanging_cycle = 4 * (2 * 1 + 12 + 8)
    for netlist, clocked in [(gated, 4), (free, 10)]:
        activity = four_of_ten_cycles(netlist, d=9)
        assert femtojoules(netlist, activity)["DFF", "clock"] == approx(clocked * unchanging_cycle)
        worst = next(spot for spot in hotspots(netlist, EnergyModel(netlist, 1.0), activity))
        assert (worst.name, worst.kind, worst.changing_share) == ("q", "clock", 0)


def test_a_ram_is_whole_macros_each_charged_by_its_accesses(design_of, toy):
    netlist = synthesize(design_of(MEMORY), toy)
    assert cell_counts(netlist)["RAM64"] == 2
    assert block_areas(netlist)["top"].ram_mm2 == approx(2 * 64 * 200e-6)

    simulator, word = Simulator(netlist), 1 << 69 | 0b11
    run(simulator, 1, en=1, write=1, addr=21, d=word)
    simulator.take_activity()
    run(simulator, 2)
    run(simulator, 3, write=0)
    assert simulator.get("q") == word
    run(simulator, 5, en=0)
    assert simulator.get("q") == word
    pins = 20 + 3  # CLK, then one toggle each of WEN, REN and MEN, at 1 fJ
    expected = 2 * ((2 * 50 + 3 * 30 + 5 * 1) * 1000 + pins)
    assert femtojoules(netlist, simulator.take_activity())["RAM64", "ram"] == approx(expected)
