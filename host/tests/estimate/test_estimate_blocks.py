"""Synthesis, simulation and timing of small blocks, against independent tools and known answers."""

import hashlib
import random
import re
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise

import pytest
import toy_library

from saberkit.errors import InputError
from saberkit.estimate import tools
from saberkit.estimate.elaborate import elaborate
from saberkit.estimate.energy import EnergyModel
from saberkit.estimate.simulator import Simulator
from saberkit.estimate.summary import block_areas
from saberkit.estimate.synthesis import synthesize
from saberkit.estimate.technology import load_technology
from saberkit.estimate.timing import worst_paths

pytest_plugins = ["estimate_fixtures"]

# Drives itself, so that any simulator can run it from a clock and a reset alone.
SAMPLING = """
module top (input logic clk, rst_n, output logic [7:0] out);
  logic [15:0] lfsr_q;
  logic [3:0][7:0] sums_q;
  logic [3:0] secret;
  logic gated;
  saber_sampler u_sampler (.mu_i(lfsr_q[15] ? 4'd8 : 4'd10), .bits_i(lfsr_q[9:0]), .secret_o(secret));
  saber_clock_gate u_gate (.clk_i(clk), .test_en_i(1'b0), .en_i(lfsr_q[3]), .clk_o(gated));
  always_ff @(posedge clk or negedge rst_n)
    if (!rst_n) lfsr_q <= 16'hace1;
    else lfsr_q <= {lfsr_q[14:0], ^(lfsr_q & 16'hb400)};
  always_ff @(posedge gated or negedge rst_n)
    if (!rst_n) sums_q <= '0;
    else if (lfsr_q[3] && lfsr_q[7]) sums_q[lfsr_q[12:11]] <= out + 8'(secret);
  assign out = sums_q[lfsr_q[5:4]];
endmodule
"""
SHA3 = """
module top (input logic clk, rst_n, start, first, input logic [63:0] message, output logic busy,
            output logic [255:0] digest);
  logic [63:0] block[21], state[21];
  always_comb begin
    block = '{default: '0};
    if (first) {block[16], block[1], block[0]} = {64'd1 << 63, 64'h06, message};
  end
  assign digest = {state[3], state[2], state[1], state[0]};
  saber_keccak u_keccak (.clk_i(clk), .rst_ni(rst_n), .start_i(start), .ready_o(), .busy_o(busy),
                         .restart_i(first), .block_i(block), .state_o(state));
endmodule
"""
LANES = """
module lane (input logic clk, input logic [12:0] a, b, output logic [12:0] sum_q);
  always_ff @(posedge clk) sum_q <= a + b;
endmodule
module row (input logic clk, input logic [12:0] a, output logic [12:0] sum);
  logic [12:0] a_q, sums[101];
  always_ff @(posedge clk) a_q <= a;
  assign {sum, sums[0]} = {sums[100], a};
  for (genvar i = 0; i < 100; i++) begin : g_lane
    lane u_lane (.clk, .a(a_q), .b(sums[i]), .sum_q(sums[i+1]));
  end
endmodule
module top (input logic clk, input logic [12:0] a, output logic [12:0] sum);
  row u_row (.*);
endmodule
"""
CYCLES = 200


def yosys_waves(read, files):
    """Each signal's value after the reset and after every later cycle, from Yosys's own simulator."""
    script = f"{read}; hierarchy -top top; flatten; sim -clock clk -resetn rst_n -n {CYCLES + 1} -vcd out.vcd"
    with tools.workspace(files) as folder:
        tools.run("yosys", "-q", "-p", script, folder=folder)
        head, body = (folder / "out.vcd").read_text().split("$enddefinitions")
    names = re.findall(r"\$var \w+ \d+ (\S+) (\S+)", head)
    values, waves = {}, defaultdict(list)
    for time, changes in re.findall(r"^#(\d+)\n([^#]*)", body, re.MULTILINE):
        values |= {code: value for value, code in re.findall(r"^b([01xz]+) (\S+)$", changes, re.MULTILINE)}
        if int(time) % 10 == 5:  # while the clock is low
            for code, name in names:
                waves[name].append(values[code])
    return waves


def our_waves(netlist):
    simulator = Simulator(netlist)
    simulator.pulse("clk")
    simulator.take_activity()
    simulator.set(rst_n=1)
    outputs = []
    for _ in range(CYCLES):
        simulator.pulse("clk")
        outputs.append(simulator.get("out"))
    return outputs, simulator.take_activity()


@pytest.mark.parametrize("clock_gating", [True, False])
def test_the_netlist_behaves_as_its_rtl(design_of, toy, clock_gating):
    design = design_of(SAMPLING)
    outputs, _ = our_waves(synthesize(design, toy, clock_gating=clock_gating))
    listing = {"design.f": "\n".join(f'"{source}"' for source in design.sources)}
    waves = yosys_waves("read_slang --ignore-assertions --top top -f design.f", listing)
    assert outputs == [int(value, 2) for value in waves["out"][1:]]
    assert len(set(outputs)) > 20


def test_every_flip_flop_keeps_its_rtl_name_whatever_it_resets_to(design_of, toy):
    assert Counter(synthesize(design_of(SAMPLING), toy).labels()["DFF"]) == {"lfsr_q": 16, "sums_q[*]": 32}


@pytest.mark.parametrize(
    "outputs", ['function : "IQN";', 'function : "IQN"; } pin (T) { direction : output; function : "IQ";']
)
def test_a_flip_flop_with_an_inverted_output_gives_the_same_behaviour(design_of, toy, tmp_path, outputs):
    path = tmp_path / "inverting.lib"
    path.write_text(toy_library.standard_cells().replace('function : "IQ";', outputs))
    design = design_of(SAMPLING)
    assert our_waves(synthesize(design, load_technology(path)))[0] == our_waves(synthesize(design, toy))[0]


def test_toggle_counts_match_an_independent_simulator_on_every_net(design_of, toy):
    netlist = synthesize(design_of(SAMPLING), toy)
    _, activity = our_waves(netlist)
    files = {"cells.lib": toy.files["cells.lib"], "netlist.v": netlist.verilog("top")[0]}
    waves = yosys_waves("read_liberty cells.lib; read_verilog netlist.v", files)
    is_clock = netlist.clock_nets()
    theirs = {
        int(name[1:]): sum(before != after for before, after in pairwise(wave))
        for name, wave in waves.items()
        if re.fullmatch(r"n\d+", name) and not is_clock[int(name[1:])]
    }
    assert len(theirs) > 200
    assert theirs == {net: activity.toggles[net] for net in theirs}


def test_keccak_on_the_real_library_hashes_and_its_corners_are_in_order(design_of, shared):
    slow, typical, fast = (
        load_technology(next((shared / "liberty").glob(f"sg13g2_stdcell_{name}_*")))
        for name in ("slow", "typ", "fast")
    )
    assert typical.ram(8, 64)[0].name.startswith("RM_IHPSG13_1P_256x64")
    assert typical.ram(6, 103)[0].name.startswith("RM_IHPSG13_1P_64x64")
    assert {macro.temperature_c for macro in fast.macros} == {-55}

    design = design_of(SHA3)
    netlist = synthesize(design, typical)
    assert block_areas(netlist)["keccak"].flip_flops >= 1600
    assert not any("dl" in name for name in netlist.groups)  # this library's latches

    simulator, message = Simulator(netlist), random.Random(1).randbytes(8)
    simulator.pulse("clk")
    simulator.set(rst_n=1, start=1, message=int.from_bytes(message, "little"))
    simulator.pulse("clk")
    simulator.take_activity()
    for cycle in range(24):
        simulator.set(start=0, first=cycle == 0)
        simulator.pulse("clk")
    assert not simulator.get("busy")
    assert simulator.get("digest").to_bytes(32, "little") == hashlib.sha3_256(message).digest()

    activity, periods, energies = simulator.take_activity(), [], []
    for corner in (slow, typical, fast):
        view = netlist.at_corner(corner)
        periods.append(worst_paths(view, design, corner)[0].period_s)
        energies.append(
            sum(part.joules.sum() for part in EnergyModel(view, corner.standard.vdd_v).spend(activity))
        )
    assert 5e-9 > periods[0] > periods[1] > periods[2] > 0.5e-9
    assert 1e-9 < energies[0] < energies[1] < energies[2] < 10e-9


def test_equal_lanes_are_mapped_once_and_their_shared_input_is_buffered(design_of, toy, monkeypatch):
    design = design_of(LANES)
    assert sorted(Counter(unit.logic for unit in elaborate(design).units).values()) == [1, 100]
    netlist = synthesize(design, toy)
    assert netlist.loads()[~netlist.clock_nets()][2:].max() < 30e-15

    simulator = Simulator(netlist)
    simulator.set(a=77)
    for _ in range(101):
        simulator.pulse("clk")
    assert simulator.get("sum") == 101 * 77

    scripts, run = [], tools.run
    monkeypatch.setattr(
        tools, "run", lambda *words, **options: scripts.append(words[-1]) or run(*words, **options)
    )
    synthesize(design_of(LANES.replace("a_q <= a", "a_q <= ~a")), toy)
    assert scripts == ["elaborate.ys", "map.ys"]


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("always_latch if (clk) q = d;", "latch outside the clock gates"),
        ("always_ff @(negedge clk) q <= d;", "a clock is inverted, combined or used as data"),
        ("always_ff @(posedge clk) q <= d & clk;", "a clock is inverted, combined or used as data"),
        ("assign q = d;  other u_other ();", "unknown module 'other'"),
    ],
)
def test_rtl_that_would_give_wrong_figures_is_refused(design_of, toy, body, complaint):
    with pytest.raises((InputError, tools.ToolError), match=complaint):
        synthesize(design_of(f"module top (input logic clk, d, output logic q); {body} endmodule"), toy)


def test_a_library_without_a_clock_gate_serves_only_for_free_running_clocks(design_of, tmp_path):
    path = tmp_path / "plain.lib"
    path.write_text(toy_library.standard_cells(without=["GATE"]))
    technology, design = load_technology(path), design_of(SAMPLING)
    with pytest.raises(InputError, match="no latch-based clock gate; --no-clock-gating"):
        synthesize(design, technology)
    assert "MUX2" in synthesize(design, technology, clock_gating=False).groups


def test_an_error_inside_opensta_is_not_taken_for_a_result(design_of, toy):
    design = design_of(SAMPLING)
    with pytest.raises(tools.ToolError, match="`sta` failed"):
        worst_paths(synthesize(design, toy), replace(design, clock="{"), toy)
