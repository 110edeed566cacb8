"""The IHP and ECP5 versions of the cells, the timing constraints, and the FPGA's build."""

import csv
import importlib.util
import re
import subprocess
import sys

import pins
import pytest

from saberkit.estimate.elaborate import Design
from saberkit.estimate.synthesis import synthesize
from saberkit.estimate.technology import load_technology
from saberkit.pins import INPUT_NAMES, OUTPUT_NAMES

CHIP_RTL = pins.TB.parent
PINS = {"clk2", *INPUT_NAMES, *OUTPUT_NAMES}


def script(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    sys.modules[path.stem] = module  # where its dataclasses look
    spec.loader.exec_module(module)
    return module


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
    return done.stdout


@pytest.mark.parametrize(
    ("top", "parameters", "cell", "count"),
    [
        ("saber_clock_gate", "", "sg13g2_slgcp_1", 1),
        ("saber_ram", "", "RM_IHPSG13_1P_256x64_c2_bm_bist", 1),
        ("saber_ram", "-G Depth=64 -G Width=103", "RM_IHPSG13_1P_64x64_c2_bm_bist", 2),
    ],
)
def test_the_ihp_cells_connect_every_pin_of_the_real_ones(
    need, shared, tmp_path, top, parameters, cell, count
):
    (library,) = (shared / "liberty").glob(f"{cell if top == 'saber_ram' else 'sg13g2_stdcell'}_typ*.lib")
    commands = [
        f'read_liberty -lib "{library}"',
        f"read_slang -Werror {parameters} --top {top} {top}.sv",
        f"select -assert-count {count} t:{cell}",
        "check -assert",
    ]
    (tmp_path / f"{top}.sv").write_text((CHIP_RTL / "rtl/cells/ihp" / f"{top}.sv").read_text())
    assert "has no connection" not in run(tmp_path, need("yosys"), "-Q", "-p", "; ".join(commands))


def test_the_constraints_time_the_whole_pin_side(need, shared, tmp_path):
    """The chip less its datapath, which has no pin and no second clock, and would take a minute."""
    need("yosys"), need("sta")
    signoff = script(CHIP_RTL / "syn/signoff.py")
    sources = pins.sources()
    datapath = next(source for source in sources if source.name == "saber_datapath.sv")
    stub = """
      logic busy_q;
      always_ff @(posedge clk_i or negedge rst_ni) if (!rst_ni) busy_q <= 0; else busy_q <= |start_i;
      assign {busy_o, xof_claimed_o, multiplying_o} = {5{busy_q}};
      assign request_o = '{default: '0};
      assign wdata_o = '0;
    endmodule"""
    (tmp_path / datapath.name).write_text(datapath.read_text().partition("\n);\n")[0] + "\n);" + stub)
    sources[sources.index(datapath)] = tmp_path / datapath.name
    technology = load_technology(shared / "liberty/sg13g2_stdcell_typ_1p20V_25C.lib")
    netlist, labels = synthesize(Design(tuple(sources), "saber_chip", "clk2"), technology).verilog(
        "saber_chip"
    )
    verilog = "".join(f"// c{number}_*: {label}\n" for number, label in enumerate(labels)) + netlist

    timing = signoff.time_netlist(verilog, technology, 5.0)
    assert timing.unconstrained == []
    assert min(end.slack_ns for end in timing.late) > 0
    assert {end.place.rpartition(".")[2] for end in timing.early if end.slack_ns < 0} <= {"u_ram"}
    assert {place.rpartition(".")[2] for place in timing.sampling} == {"settling_q", "done_q"}
    released = {end.place for end in timing.late if end.check == "recovery"}
    assert {"u_datapath.busy_q", "u_sequencer.done_q", "u_serial.addr_q"} <= released
    assert min(end.slack_ns for end in signoff.time_netlist(verilog, technology, 1.0).late) < 0


def test_the_fpga_has_each_pin_once_and_its_page_agrees():
    located = re.findall(r'COMP "(\w+)" SITE "(\w+)"; # (\w+)', (CHIP_RTL / "fpga/ulx3s.lpf").read_text())
    assert {name for name, _, _ in located} == PINS
    assert len({ball for _, ball, _ in located}) == len(PINS)
    with (CHIP_RTL.parent / "pcb/pins.csv").open() as file:
        nucleo = {row["signal"]: row for row in csv.DictReader(file)}
    page = (CHIP_RTL.parent / "docs/fpga.md").read_text()
    for name, ball, label in located:
        assert (
            f"| `{name}` | {label} | {ball} | {nucleo[name]['mcu_pin']} | {nucleo[name]['morpho_pin']} |"
            in page
        )


SUMS = """
module sums (input logic [12:0] a, b, c, input logic [1:0] carry, output logic [12:0] y);
  assign y = saber_ripple_pkg::add(saber_ripple_pkg::add(a, b, carry[0]), c, carry[1]);
endmodule
"""


def test_a_row_of_sums_takes_carry_chains_and_is_exact_on_the_fpga(need, tmp_path):
    need("yosys")
    fpga = script(CHIP_RTL / "fpga/build_fpga.py")
    (tmp_path / "sums.sv").write_text(SUMS)
    used = fpga.synthesize("sums", {}, tmp_path, tmp_path / "sums.sv")
    assert used.luts == 2 * 14  # each has its 13 bits and the carry
    fpga.write_model(tmp_path)
    (tmp_path / "bench.sv").write_text("""
      module bench;
        logic [12:0] a, b, c, y;
        logic [1:0] carry;
        sums u_netlist (.a, .b, .c, .carry, .y);
        initial begin
          repeat (3000) begin
            {a, b, c, carry} = {$random, $random};
            #1 if (y !== 13'(a + b + c + carry[0] + carry[1])) $fatal;
          end
          $display("exact");
        end
      endmodule""")
    run(tmp_path, need("iverilog"), "-g2012", "bench.sv", "netlist.v")
    assert "exact" in run(tmp_path, need("vvp"), "a.out")


BLOCKS = """
module blocks (input logic clk, en, write, input logic [5:0] addr, input logic [39:0] d,
               output logic [39:0] q, output logic signed [23:0] product);
  saber_ram #(.Depth(64), .Width(40)) u_ram (
      .clk_i(clk), .en_i(en), .write_i(write), .addr_i(addr), .wdata_i(d), .rdata_o(q));
  always_ff @(posedge clk) product <= $signed(d[11:0]) * $signed(d[23:12]);
endmodule
"""
BENCH = """
module bench;
  logic clk = 0, en, write;
  logic [5:0] addr;
  logic [39:0] d, q, expected;
  logic signed [23:0] product;
  blocks u_netlist (.*);
  saber_ram #(64, 40) u_generic (clk, en, write, addr, d, expected);
  initial begin
    for (int i = 0; i < 3000; i++) begin
      {en, write, addr, d} = {$random, $random};
      if (i < 65) {en, write, addr} = {1'b1, i < 64, 6'(i)};
      #1 clk = 1;
      #1 clk = 0;
      if (i >= 64 && (q !== expected || product !== 24'($signed(d[11:0]) * $signed(d[23:12])))) $fatal;
    end
    $display("alike");
  end
endmodule
"""


def test_the_fpgas_netlist_behaves_as_the_generic_cells_do(need, tmp_path):
    need("yosys")
    fpga = script(CHIP_RTL / "fpga/build_fpga.py")
    (tmp_path / "blocks.sv").write_text(BLOCKS)
    (tmp_path / "bench.sv").write_text(BENCH)
    used = fpga.synthesize("blocks", {}, tmp_path, tmp_path / "blocks.sv")
    assert (used.block_rams, used.multipliers) == (2, 1)
    fpga.write_model(tmp_path)
    run(
        tmp_path,
        need("iverilog"),
        "-g2012",
        "bench.sv",
        "netlist.v",
        CHIP_RTL / "rtl/cells/generic/saber_ram.sv",
    )
    assert "alike" in run(tmp_path, need("vvp"), "a.out")


@pytest.mark.parametrize(
    ("luts", "device", "advice"),
    [(50_000, "45f", "45F.*Try DEVICE=85F"), (79_700, "85F", "85F.*fits no ULX3S")],
)
def test_a_core_that_does_not_fit_is_refused_before_layout(
    monkeypatch, tmp_path, capsys, luts, device, advice
):
    fpga = script(CHIP_RTL / "fpga/build_fpga.py")
    monkeypatch.setattr(fpga, "synthesize", lambda *_: fpga.Resources(luts, 9_000, 8, 0))
    monkeypatch.setattr("sys.argv", ["build_fpga.py", "Wide", "--device", device, "--out", str(tmp_path)])
    assert fpga.main() == 2
    assert re.match(f"wide does not fit the {advice}", capsys.readouterr().err)


@pytest.mark.parametrize(("luts", "patient"), [(52_169, False), (65_167, True)])
def test_only_a_crowded_device_gets_the_slow_routing(monkeypatch, tmp_path, capsys, luts, patient):
    fpga, commands = script(CHIP_RTL / "fpga/build_fpga.py"), []
    monkeypatch.setattr(fpga, "synthesize", lambda *_: fpga.Resources(luts, 9_000, 8, 0))
    monkeypatch.setattr(fpga, "run", lambda *command, folder: commands.append(command))
    figures = [("clk2", 27.69), ("clk1", 83.4), ("clk2", 25.06), ("clk1", 78.47)]  # placed, then routed
    lines = (f"Info: Max frequency for clock '$glbnet${c}$TRELLIS_IO_IN': {mhz} MHz" for c, mhz in figures)
    (tmp_path / "85F.log").write_text("\n".join(lines))
    fpga.build("karatsuba", "85F", tmp_path, "bitstream")
    assert ("--router2-alt-weights" in commands[0]) == patient
    assert "clk2 may reach 25.1 MHz, and clk1 78 MHz" in capsys.readouterr().out
