"""Bond-out tables, and the carriers that are made from them."""

import random
import re

import pytest

from boardtools import CARRIERS, PROJECT, carrier
from boardtools.bondout import read_bondout
from boardtools.kicad import read_netlist
from boardtools.pins import SIGNALS, SOCKETS, connector_nets, net_of
from boardtools.router import BOTH, FRONT, Copper, NoRouteError, Router
from saberkit_base.errors import InputError

DIP28 = (CARRIERS / "dip28.csv").read_text(encoding="utf-8")


def saved(folder, text, encoding="utf-8"):
    (folder / "mine.csv").write_bytes(text.encode(encoding))
    return folder / "mine.csv"


def check_wiring(table, schematic):
    """Each socket pin reaches the main board's pin for its signal, and the Kelvin pairs come back."""
    netlist, main_board = read_netlist(schematic), connector_nets()
    for pin, signal in read_bondout(table).signals.items():
        net = netlist.nets["U1", pin]
        reached = {place for place in main_board if netlist.nets[place] == net}
        assert reached == {place for place, name in main_board.items() if name == net_of(signal)}, pin
    for rail, supply in (("core", "VCORE"), ("io", "VIO")):
        for tap, source in ((f"{rail}_kelvin_p", supply), (f"{rail}_kelvin_n", "GND")):
            assert {part[:2] for part in netlist.parts_on(tap, source)} == {"NT", "J5"}
    return netlist


@pytest.mark.parametrize("name", ["dip28", "ulx3s"])
def test_a_shipped_carrier_has_its_tables_wiring(kicad, name):
    check_wiring(CARRIERS / f"{name}.csv", CARRIERS / name / f"{name}.kicad_sch")


def test_the_manual_has_the_dip28_pinout(manual):
    assert dict(re.findall(r"\| (\d+) \| `(\w+)` ", manual)) == read_bondout(CARRIERS / "dip28.csv").signals


def test_the_dip28_carrier_is_the_one_that_is_simulated(kicad):
    netlist = read_netlist(CARRIERS / "dip28" / "dip28.kicad_sch")
    on_core = sorted(
        netlist.values[part] for part in netlist.parts_on("VCORE", "GND") if part.startswith("C")
    )
    assert on_core == ["100n"] * 4 + ["10u"]
    assert [netlist.nets["U2", pin] for pin in "123"] == ["+3V3", "temperature", "GND"]
    assert 6 < carrier.clock_length_mm(CARRIERS / "dip28" / "dip28.kicad_pcb") < 8


def test_the_fpga_carrier_has_the_pins_of_the_bitstream():
    # From the ULX3S's constraints and schematic: the balls of GP0 to GP7 and GN0 to GN7, and J1's odd pins.
    positive, negative = (
        ["B11", "A10", "A9", "B9", "A7", "C8", "C6", "A6"],
        ["C11", "A11", "B10", "C10", "A8", "B8", "C7", "B6"],
    )
    odd = (5, 7, 9, 11, 13, 15, 17, 23)
    pin_of = dict(zip(negative, odd, strict=True)) | {
        ball: n + 1 for ball, n in zip(positive, odd, strict=True)
    }
    constraints = (PROJECT.parent / "chip_rtl" / "fpga" / "ulx3s.lpf").read_text(encoding="utf-8")
    sites = dict(re.findall(r'LOCATE COMP "(\w+)"\s+SITE "(\w+)"', constraints))
    bondout = read_bondout(CARRIERS / "ulx3s.csv")
    assert {name: bondout.pins_of(name) for name in SIGNALS} == {
        name: [str(pin_of[sites[name]])] for name in SIGNALS
    }
    assert bondout.pins_of("gnd") == ["3", "4", "21", "22", "37", "38"]
    assert {bondout.signals[pin] for pin in ("1", "2", "19", "20", "39", "40")} == {"nc"}


def test_a_shuffled_bondout_in_another_socket_gives_a_clean_board(kicad, tmp_path, capsys):
    signals = (
        [name for name in SIGNALS if name != "cont"] + ["vcore"] * 5 + ["vio"] * 2 + ["gnd"] * 5 + ["nc"] * 13
    )
    random.Random(1).shuffle(signals)
    rows = "".join(f"{pin},{signal}\n" for pin, signal in enumerate(signals, 1))
    table = saved(tmp_path, "socket,zif40\nunused,cont\npin,signal\n" + rows)
    carrier.main(table, tmp_path / "fab")
    assert "ERC and DRC are clean" in capsys.readouterr().out
    check_wiring(table, tmp_path / "mine" / "mine.kicad_sch")
    assert "240-1280-00-0602J" in (tmp_path / "fab" / "carrier-mine" / "bom.csv").read_text(encoding="utf-8")


def test_every_socket_has_a_footprint_with_its_number_of_pins(kicad, manual):
    for name, socket in SOCKETS.items():
        library, footprint = socket["footprint"].split(":")
        text = (kicad / "footprints" / f"{library}.pretty" / f"{footprint}.kicad_mod").read_text(
            encoding="utf-8"
        )
        assert text.count('(pad "') == int(socket["pins"])
        assert f"`{name}`" in manual


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (DIP28.replace("\n", "\r\n"), "utf-8-sig"),
        (DIP28.replace(",", "\t"), "utf-16"),
        (DIP28.upper().replace(",", " ; "), "utf-8"),
        (
            "Socket wiring, Müller's lab\n,,\n" + DIP28.replace("\n", ",a note\n") + ",,\n",
            "cp1252",
        ),
        (re.sub(r"(?m)^(\w+),(\w+)$", r'"\2","\1"', DIP28), "utf-8"),
    ],
    ids=["windows", "tabs", "capitals", "title-and-notes", "quoted-and-swapped"],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    assert read_bondout(saved(tmp_path, text, encoding)) == read_bondout(CARRIERS / "dip28.csv")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("pin,signal", "pad,name", "no row has the headings pin and signal"),
        ("socket,zif28\n", "", "must name the socket"),
        ("zif28", "zif-28", "line 1: there is no socket 'zif-28'. Did you mean zif28?"),
        ("2,clk1", "2,clk_1", "line 4: there is no signal 'clk_1'. Did you mean clk1?"),
        ("2,clk1", "2,", "line 4: pin 2 has no signal"),
        ("2,clk1", "29,clk1", "line 4: zif28 has pins 1 to 28, and no pin '29'"),
        ("2,clk1", "1,clk1", "line 4: pin 1 is listed twice"),
        ("2,clk1", "2,lad2", "line 4: lad2 is on two pins"),
        ("\n24,vio", "", "no row has pin 24"),
        ("2,clk1", "2,nc", "no pin has clk1. If the chip has none, add the row unused,clk1"),
        ("zif28\n", "zif28\nunused,clk1\n", "line 5: clk1 is on pin 2, but is listed as unused"),
        ("zif28\n", "zif28\nunused,gnd\n", "line 2: there is no optional signal 'gnd'"),
        ("zif28\n", "zif28\n" + "\n" * 100_000, "larger than the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_table_is_refused_by_name_and_line_and_writes_nothing(tmp_path, old, new, message):
    table = saved(tmp_path, DIP28.replace(old, new))
    with pytest.raises(InputError, match=re.escape(message)):
        read_bondout(table)
    with pytest.raises(SystemExit, match=r"mine\.csv"):
        carrier.main(table, tmp_path / "fab")
    assert list(tmp_path.iterdir()) == [table]


def test_a_python_without_pcbnew_is_named(kicad, tmp_path, monkeypatch):
    monkeypatch.setenv("KICAD_PYTHON", "false")
    with pytest.raises(SystemExit, match="set KICAD_PYTHON"):
        carrier.main(saved(tmp_path, DIP28), tmp_path / "fab")


def test_the_router_dives_under_a_track_and_gives_up_at_a_wall():
    left, right = (Copper("a", (FRONT,), place, place, 0.3, pad=True) for place in (1 + 2j, 7 + 2j))
    under = Router(0, 8 + 4j, 0.25, [left, right, Copper("b", (FRONT,), 4, 4 + 4j, 0.1)]).join(
        [left], [right], 0.2
    )
    assert sum(piece.layers == BOTH for piece in under) == 2
    with pytest.raises(NoRouteError):
        Router(0, 8 + 4j, 0.25, [left, right, Copper("b", BOTH, 4, 4 + 4j, 0.1)]).join([left], [right], 0.2)
