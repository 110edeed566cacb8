"""Every core on the bench, other people's RTL, and the cache of builds."""

import json
import os
import shutil
from pathlib import Path

import pytest
from virtual_rig import TIMEOUT_S, attempt, both_backends, job, outcome, powered  # noqa: F401

from saberkit.chip import Target
from saberkit.chip.cycles import cycles
from saberkit.errors import BenchError, InputError
from saberkit.microcode import READY, program_job
from saberkit.names import DESIGNS, OPERATIONS
from saberkit.saber import PARAMS
from saberkit.toolchain import find_tool, source_root
from saberkit.virtual import RtlDesign, VirtualBench
from saberkit.virtual.rtl import build
from saberkit.virtual.rtl.design import INPUTS, OUTPUTS

# It has no memory. done rises after `CYCLES edges of start, and code 1 ends the simulation.
TOY = f"""
`include "toy.svh"
module toy (input {", ".join(INPUTS)}, output dout, output done);
  logic [7:0] count;
  assign done = count == `CYCLES;
  assign dout = 0;
  always @(posedge clk2 or posedge rst)
    if (rst) count <= 0;
    else if (start && crypto_op_1 && !crypto_op_3) $finish;
    else if (start && !done) begin
      count <= count + 1;
      $display("noise");
    end
endmodule
"""


@pytest.mark.parametrize("core", DESIGNS)
def test_every_core_runs_every_variant_and_ready_program(backend, core):
    with powered(backend, core=core) as (virtual, tester):
        for params in PARAMS.values():
            for op in OPERATIONS:
                work = Target(params).official_job(op, 0)
                run, check = tester.point(work, TIMEOUT_S)
                assert outcome(run, check) == "pass"
                assert run.duration_s * 10e6 == pytest.approx(cycles(core, params, op), abs=1)
        for name in READY:
            assert outcome(*tester.point(program_job(name), TIMEOUT_S)) == "pass", name
        points = [attempt(virtual, tester, program_job("sha3-256"), hz) for hz in (715e6, 725e6, 800e6)]
        assert points == ["pass", "wrong", "hang"]


@pytest.mark.parametrize("core", DESIGNS)
def test_the_emulated_image_drives_every_core(core, need):
    need("verilator")
    need("arm-none-eabi-gcc")
    jobs = [
        Target(params).official_job(op, 0) for params, op in zip(PARAMS.values(), OPERATIONS, strict=True)
    ]
    with powered("sim:elf", core=core) as (virtual, tester):
        assert [attempt(virtual, tester, work) for work in (*jobs, program_job("multiply"))] == ["pass"] * 4
        assert attempt(virtual, tester, jobs[0], 790e6) == "wrong"


def test_a_descriptor_that_names_no_variant_is_flagged_alike(backend):
    with powered(backend) as (_, tester):
        tester.write(1022, [0, 9])
        assert tester.count_cycles(2, 20) and tester.read(1022, 1) == [4 << 16 | 1023]


def test_every_power_up_finds_other_bits_in_memory(backend):
    def first_words(seed):
        with powered(backend, seed=seed) as (_, tester):
            return tester.read(0, 4)

    assert first_words(1) == first_words(1) != first_words(2)


def test_our_rtl_runs_under_other_port_names(tmp_path, need, monkeypatch):
    """Where the system has a Verilator of its own, most likely an older one, that builds it."""
    verilator = Path(shutil.which("verilator", path=os.defpath) or need("verilator"))
    monkeypatch.setattr(
        build, "find_tool", lambda name: verilator if name == "verilator" else find_tool(name)
    )
    (tmp_path / "other.sv").write_text(
        f"""module other #(parameter int Flavour = 1) (
              input {", ".join(f"pad_{pin}" for pin in INPUTS if pin != "rst")}, reset_n, awake,
              output {", ".join(f"pad_{pin}" for pin in OUTPUTS)});
            saber_chip #(.Core(Flavour)) chip (.rst(!reset_n || !awake),
              {", ".join(f".{pin}(pad_{pin})" for pin in INPUTS + OUTPUTS if pin != "rst")});
            endmodule"""
    )
    (tmp_path / "other.f").write_text(f"-F {source_root() / 'chip_rtl' / 'saber_chip.f'}\nother.sv\n")
    ports = "\n".join(f'{pin} = "pad_{pin}"' for pin in INPUTS + OUTPUTS if pin != "rst")
    (tmp_path / "other.toml").write_text(
        f'file_list = "other.f"\ntop = "other"\n[parameters]\nFlavour = 0\n[tie]\nawake = 1\n'
        f'[ports]\nRST = "!reset_n"\n{ports}\n'
    )
    with powered("sim", rtl=tmp_path / "other.toml") as (virtual, tester):
        assert virtual.backend == "sim:rtl"
        assert [attempt(virtual, tester, job(op)) for op in OPERATIONS] == ["pass"] * 3
        assert tester.count_cycles(job().opcode, 10_000) == cycles("schoolbook", PARAMS["saber"], "encaps")
    description = json.loads(json.dumps(virtual.description))
    assert VirtualBench.from_description(description).description == description


@pytest.fixture
def toy(tmp_path, need):
    need("verilator")
    folder = tmp_path / "my designs"
    folder.mkdir()
    (folder / "toy.sv").write_text(TOY)
    (folder / "toy.svh").write_text("`define CYCLES 11\n")
    (folder / "toy.f").write_text("toy.sv\n")
    return RtlDesign(file_list=folder / "toy.f", top="toy")


def test_a_design_is_built_again_only_when_a_file_that_it_reads_changes(toy, capfd):
    def count():
        with powered("sim:rtl", rtl=toy) as (_, tester):
            counted = tester.count_cycles(6, 100)
        output = capfd.readouterr()
        assert output.out == ""
        return counted, "Compiling toy" in output.err

    assert [count(), count()] == [(11, True), (11, False)]
    toy.file_list.with_suffix(".svh").write_text("`define CYCLES 12\n")
    assert count() == (12, True)


def test_rtl_that_ends_the_simulation_does_not_end_the_process(toy):
    with (
        pytest.raises(BenchError, match=r"toy\.sv:\d+: \$finish"),
        powered("sim:rtl", rtl=toy) as (_, tester),
    ):
        tester.run(1, TIMEOUT_S)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"top": "troy"}, "troy"),
        ({"ports": {"din": "data_in"}}, "data_in"),
        ({"parameters": {"Width": 1}}, "Width"),
    ],
)
def test_a_design_that_does_not_fit_gets_verilators_reason(toy, change, complaint):
    with pytest.raises(InputError, match=f"(?s)cannot go on the bench.*{complaint}"):
        VirtualBench("sim:rtl", rtl=toy.model_copy(update=change)).__enter__()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('file_list = "gone.f"\ntop = "t"', "there is no file"),
        ('file_list = "rtl.toml"', "top: this key is required"),
        ('file_list = "rtl.toml"\ntop = "t"\n[ports]\nclk3 = "c"', "did you mean 'clk"),
        ('file_list = "rtl.toml"\ntop = "t"\n[ports]\ndin = "addr"', "'addr' is connected twice"),
        ('file_list = "rtl.toml"\ntop = "my chip"', "'my chip' is not a Verilog name"),
    ],
)
def test_a_mistake_in_the_description_of_rtl_is_named(tmp_path, text, complaint):
    (tmp_path / "rtl.toml").write_text(text)
    with pytest.raises(InputError, match=complaint):
        RtlDesign.load(tmp_path / "rtl.toml")
