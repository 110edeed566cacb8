"""Libraries in the shapes that other foundries give them, each made from the toy library."""

import gzip
import re

import numpy as np
import pytest
import toy_library
from pytest import approx

from saberkit.errors import InputError
from saberkit.estimate import libfiles, simulator, synthesis, tools
from saberkit.estimate.energy import EnergyModel
from saberkit.estimate.library import read_library
from saberkit.estimate.macros import RamPins
from saberkit.estimate.netlist import Netlist
from saberkit.estimate.simulator import Simulator
from saberkit.estimate.synthesis import synthesize
from saberkit.estimate.technology import load_corners, load_technology
from saberkit.estimate.timing import worst_paths

pytest_plugins = ["estimate_fixtures"]

TOY = toy_library.standard_cells()
COUNTER = """
module top (input logic clk, en, clear, output logic [3:0] q);
  always_ff @(posedge clk) if (en) q <= clear ? '0 : q + 1'b1;
endmodule
"""
MEMORY = """
module top (input logic clk, en, write, input logic [2:0] addr, input logic [5:0] d, output logic [5:0] q);
  saber_ram #(.Depth(8), .Width(6)) u_ram (
      .clk_i(clk), .en_i(en), .write_i(write), .addr_i(addr), .wdata_i(d), .rdata_o(q));
endmodule
"""
PINS = 'enable = "!CSB"\nwrite = "!WEB"\nhigh = ["MASK"]\n'


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


def write_split(folder, corner="tt", volts=1.0):
    sequential = toy_library.standard_cells(f"toy_seq_{corner}", volts, without=toy_library.LOGIC)
    logic = toy_library.standard_cells(f"toy_logic_{corner}", volts, without=["DFF", "GATE"])
    return [write(folder / f"seq_{corner}.lib", sequential), write(folder / f"logic_{corner}.lib.gz", logic)]


def foreign_macro():
    """Active-low select and write, no read pin, and a write mask."""
    text = toy_library.ram_macro(6)
    for ours, theirs in [("MEN&REN", "!CSB&WEB"), ("MEN&WEN", "!CSB&!WEB"), ("!MEN", "CSB")]:
        text = text.replace(f'"{ours}"', f'"{theirs}"')
    return text.replace("MEN", "CSB").replace("WEN", "WEB").replace("REN", "MASK")


def step(chip, **pins):
    chip.set(**pins)
    chip.pulse("clk")
    return chip.get("q")


def check_counts(netlist):
    chip = Simulator(netlist)
    step(chip, en=1, clear=1)
    assert [step(chip, en=en, clear=0) for en in (1, 1, 0, 0, 1, 0)] == [1, 2, 2, 2, 3, 3]


def check_remembers(netlist):
    """Returns the activity of 8 writes, 8 reads, one more write and two idle cycles."""
    chip = Simulator(netlist)
    for address in range(8):
        step(chip, en=1, write=1, addr=address, d=63 - 7 * address)
    assert [step(chip, write=0, addr=address) for address in range(8)] == list(range(63, 7, -7))
    assert [step(chip, write=1, addr=0), step(chip, en=0), step(chip, write=0)] == [14] * 3
    return chip.take_activity()


def test_a_split_library_is_named_by_files_folder_or_pattern(tmp_path, toy):
    files = write_split(tmp_path / "tt")
    for places in (files, [tmp_path / "tt"], [tmp_path / "*" / "*_tt.*"]):
        (technology,) = load_corners(places)
        assert technology.cells.keys() == toy.standard.cells.keys()
        assert technology.standard.name == "toy_tt"


def test_a_split_library_maps_times_and_runs_like_a_whole_one(tmp_path, toy, design_of):
    design, (split,) = design_of(COUNTER), load_corners(write_split(tmp_path))
    check_counts(synthesize(design, split))
    periods = [worst_paths(synthesize(design, one), design, one)[0].period_s for one in (split, toy)]
    assert periods[0] / periods[1] == approx(1)


def test_the_files_of_split_corners_are_gathered_by_their_conditions(tmp_path):
    slow, fast = write_split(tmp_path, "ss", 0.9), write_split(tmp_path, "ff", 1.1)
    corners = load_corners(write_split(tmp_path), [slow[0], *fast, slow[1]])
    assert [corner.standard.name for corner in corners] == ["toy_tt", "toy_ss", "toy_ff"]


def test_files_that_are_not_parts_of_one_library_are_refused(tmp_path):
    typical, slow = write_split(tmp_path), write_split(tmp_path, "ss", 0.9)
    with pytest.raises(InputError, match=r"1 V.*0\.9 V.*are two corners.*--corner"):
        load_corners([typical[0], slow[1]])
    with pytest.raises(InputError, match="repeats DFF"):
        load_corners([*typical, typical[0]])


def test_a_small_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(libfiles, "MAX_LIBERTY_BYTES", 5000)
    with pytest.raises(InputError, match="unpacks to more than the limit of 5,000"):
        read_library(write(tmp_path / "cells.lib.gz", TOY))


@pytest.mark.parametrize(
    ("rails", "nanowatts"),
    [({"VDD": (6, 2), "VSS": (0, 0)}, 4), ({"VDD": (6, 2), "VNW": (1, 1)}, 5), ({"": (6, 2)}, 4)],
)
def test_leakage_is_averaged_over_states_and_added_over_rails(tmp_path, rails, nanowatts):
    groups = "".join(
        f'leakage_power () {{ value : {value}; when : "{when}"; {rail and f"related_pg_pin : {rail};"} }}'
        for rail, values in rails.items()
        for when, value in zip(("A", "!A"), values, strict=True)
    )
    path = write(tmp_path / "cells.lib", TOY.replace("cell_leakage_power : 4;", groups))
    assert read_library(path).cells["INV"].leakage_w * 1e9 == approx(nanowatts)


def test_a_delay_cell_is_no_buffer_whatever_its_area(tmp_path, monkeypatch):
    monkeypatch.setitem(toy_library.LOGIC, "DLY", (12, 0.5, "A"))
    monkeypatch.setitem(toy_library.LOGIC, "BUF4", (15, 0.05, "A"))
    technology = load_technology(toy_library.write_corner(tmp_path))
    assert technology.buffer().name == "BUF4"

    netlist = Netlist({"a": [2]}, {"y": [3]}, 4)
    netlist.add(technology.cells["DLY"], [0], {"A": [2], "Y": [3]})
    synthesis._replace_delay_cells(netlist, technology)
    assert {group.cell.name: group.nets.tolist() for group in netlist} == {"BUF": [[2, 3]]}


def test_clocks_run_free_with_inverting_flip_flops_and_no_multiplexer(tmp_path, design_of):
    text = toy_library.standard_cells(without=["MUX2"]).replace('next_state : "D"', 'next_state : "!D"')
    technology = load_technology(write(tmp_path / "cells.lib", text))
    check_counts(synthesize(design_of(COUNTER), technology, clock_gating=False))


def test_a_pin_file_brings_in_another_vendor_s_macro(tmp_path, design_of):
    cells = write(tmp_path / "cells.lib", TOY)
    write(tmp_path / "ram.lib.gz", foreign_macro())
    (technology,) = load_corners([cells], ram_pins=RamPins.load(write(tmp_path / "pins.toml", PINS)))
    netlist = synthesize(design_of(MEMORY), technology)
    assert netlist.flip_flop_rams == []
    assert netlist.groups["RAM64"].on("MASK").tolist() == [1]
    spent = EnergyModel(netlist, 1.0).spend(check_remembers(netlist))
    (picojoules,) = (part.joules.sum() * 1e12 for part in spent if part.kind == "ram")
    assert picojoules == approx(9 * 50 + 8 * 30 + 2 * 1, abs=0.2)  # and 1 fJ for each toggle of a pin


@pytest.mark.parametrize(
    ("macro", "pins", "cause"),
    [
        (foreign_macro(), PINS.replace("CSB", "CEN"), "no single-port RAM macro with the pins CEN, WEB"),
        (foreign_macro(), PINS.replace("MASK", "WMASK"), "no pin WMASK to tie high"),
        (foreign_macro(), PINS.replace("enable", "enabled"), "did you mean 'enable'"),
        (foreign_macro(), PINS.replace("!CSB", "~CSB"), "enable: expected one pin's name, with ! before"),
        (foreign_macro(), 'enable = "!CSB"', "write: this key is required"),
        (foreign_macro().replace("rising_edge", "falling_edge"), PINS, "after a falling edge"),
    ],
    ids=lambda value: "" if "=" in value or "{" in value else value,
)
def test_a_pin_file_that_fits_no_macro_is_refused(tmp_path, macro, pins, cause):
    write(tmp_path / "ram.lib", macro)
    with pytest.raises(InputError, match=cause):
        load_corners([write(tmp_path / "cells.lib", TOY)], ram_pins=RamPins.load(write(tmp_path / "p", pins)))


@pytest.mark.parametrize("clock_gating", [True, False])
def test_a_ram_with_no_macro_is_flip_flops_and_says_so(tmp_path, design_of, clock_gating):
    write(tmp_path / "ram.lib", foreign_macro())
    technology = load_technology(write(tmp_path / "cells.lib", TOY))
    netlist = synthesize(design_of(MEMORY), technology, clock_gating=clock_gating)
    assert netlist.flip_flop_rams == ["u_ram (8 x 6)"]
    assert len(netlist.groups["DFF"].places) == 8 * 6 + 6
    assert np.size(check_remembers(netlist).ram_edges) == 0


def test_cxx_chooses_the_compiler(tmp_path, need, monkeypatch):
    log = tmp_path / "log"
    wrapper = write(tmp_path / "my c++", f'#!/bin/sh\necho "$@" >> "{log}"\nexec {need("c++")} "$@" -O0\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("CXX", f'"{wrapper}" -DCHOSEN')
    monkeypatch.setenv("SABERKIT_CACHE", str(tmp_path / "cache"))
    assert tools.command("c++") == [str(wrapper), "-DCHOSEN"]
    simulator._engine.__wrapped__()
    assert re.search(r"^-DCHOSEN .*gatesim\.cpp", log.read_text(), re.MULTILINE)
