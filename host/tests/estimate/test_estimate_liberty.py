"""Reading Liberty files, and finding a corner's RAM macros."""

import gzip

import numpy as np
import pytest
import toy_library
from pytest import approx

from saberkit.errors import InputError
from saberkit.estimate.boolean import truth_table
from saberkit.estimate.library import read_library
from saberkit.estimate.technology import load_technology

TOY = toy_library.standard_cells()


@pytest.mark.parametrize(
    ("expression", "function"),
    [
        ("!(A*B)", lambda a, b, c: not (a and b)),
        ("A B' + C", lambda a, b, c: (a and not b) or c),
        ("A&B^C", lambda a, b, c: a and b != c),
        ("(A|B)(!C) + 0", lambda a, b, c: (a or b) and not c),
        ("1", lambda a, b, c: True),
    ],
)
def test_boolean_expressions(expression, function):
    table = truth_table(expression, ("A", "B", "C"))
    for row in range(8):
        assert table >> row & 1 == function(row & 1, row >> 1 & 1, row >> 2)


@pytest.mark.parametrize("expression", ["", "(A", "A)", "A +", "Z", "A % A", "(" * 5000])
def test_a_broken_expression_is_refused(expression):
    with pytest.raises(InputError, match="cannot read"):
        truth_table(expression, ("A",))


def inverter_of(tmp_path, data):
    path = tmp_path / "cells.lib"
    path.write_bytes(data)
    cell = read_library(path).cells["INV"]
    energy = cell.pin("Y").energies[0].mean(np.array([0.1e-9]), np.array([10e-15]))[0]
    return cell.area_um2, cell.leakage_w * 1e9, cell.pin("A").capacitance * 1e15, energy * 1e15


@pytest.mark.parametrize(
    "data",
    [
        TOY.encode(),
        TOY.replace("\n", "\r\n").encode("utf-8-sig"),
        TOY.encode("utf-16"),
        TOY.replace("Invented", "5 µm").encode("cp1252"),
        TOY.replace(";\n", "\n").encode(),
        TOY.replace("cell (INV)", '// the least\ncell("INV") /* } */\n').encode(),
        gzip.compress(TOY.replace("\n", "\r\n").encode("utf-8-sig"), mtime=0),
    ],
    ids=["clean", "bom-crlf", "utf-16", "cp1252", "no-semicolons", "comments", "gzip"],
)
def test_a_file_reads_alike_however_it_was_saved(tmp_path, data):
    assert inverter_of(tmp_path, data) == approx((4, 4, 2, 3 + 5))


def test_units_are_honoured(tmp_path):
    text = TOY.replace("(1, pf)", "(100, ff)").replace('"1nW"', '"10pW"')
    assert inverter_of(tmp_path, text.encode()) == approx((4, 0.04, 0.2, (3 + 50) / 10))


def test_a_table_may_have_its_load_first(tmp_path):
    template = (
        "power_lut_template (swapped) { variable_1 : total_output_net_capacitance; "
        'variable_2 : input_transition_time; index_1 ("0, 0.02"); index_2 ("0, 0.4"); }\ncell (INV)'
    )
    power = 'function : "!A"; internal_power () { power (swapped) { values ("0, 0.004", "0.1, 0.104"); } }'
    text = TOY.replace("cell (INV)", template).replace('function : "!A";', power)
    assert inverter_of(tmp_path, text.encode())[3] == approx(50 + 1)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no `library"),
        (b"module top; endmodule", "no `library"),
        (gzip.compress(TOY.encode(), mtime=0)[:-100], "ended before"),
        (TOY[: TOY.index("cell (DFF)")].encode(), r"cut short inside library \(toy\)"),
        (TOY.replace("nom_voltage :", "nom_voltage =").encode(), "line 8 is not Liberty syntax"),
        (f"From the vendor:\n{TOY}".encode(), "line 1 is not Liberty syntax: 'From the vendor:'"),
        (TOY.replace("nom_voltage", "comment").encode(), "gives no nom_voltage"),
        (TOY.replace("nom_voltage : 1.0", "nom_voltage : 0").encode(), "voltage is not above zero"),
        (TOY.replace("area : 4;", "area : 4,5;").encode(), "in cell INV, '4,5' is not a number"),
        (TOY.replace("area : 4;", "area : nan;").encode(), "'nan' is not a number"),
        (TOY.replace('"1nW"', '"1hp"').encode(), "'1hp' is not a known unit"),
        (TOY.replace('"0.01, 1"', '"0.01"').encode(), "do not match its indices"),
        (TOY.replace("internal_power", "other").encode(), "no internal_power tables"),
        (toy_library.standard_cells(without=["DFF"]).encode(), "no flip-flop"),
        (toy_library.standard_cells(without=["BUF"]).encode(), "no buffer"),
        (toy_library.ram_macro(8).encode(), "not a usable standard-cell library: it has no inverter"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_refused_with_its_name_and_the_cause(tmp_path, data, cause):
    path = tmp_path / "cells.lib"
    path.write_bytes(data)
    with pytest.raises(InputError, match=rf"cells\.lib.*{cause}"):
        load_technology(path)


def test_macros_come_from_the_same_voltage_and_the_nearest_temperature(tmp_path):
    cells = toy_library.write_corner(tmp_path, "fast", volts=1.1, celsius=-40)
    toy_library.write_corner(tmp_path, "typical")
    for name, celsius in [("fast", -55), ("hot", 125)]:
        (tmp_path / f"ram256_{name}.lib").write_text(toy_library.ram_macro(8, name, 1.1, celsius))
    (tmp_path / "archive.lib").write_bytes(b"!<arch>\n\0\xff")
    technology = load_technology(cells)
    assert [macro.name for macro in technology.macros] == ["RAM256_fast", "RAM64_fast"]
    assert [technology.ram(bits, 100)[0].name for bits in (5, 6, 7)] == ["RAM64", "RAM64", "RAM256"]


def test_macros_elsewhere_are_named_by_file_or_folder(tmp_path):
    folder = tmp_path / "macros"
    folder.mkdir()
    cells = toy_library.write_corner(folder).rename(tmp_path / "toy.lib")
    with pytest.raises(InputError, match=r"no single-port RAM macro of 256 words at 1 V.*--ram"):
        load_technology(cells).ram(8, 64)
    assert len(load_technology(cells, [folder]).macros) == 2
    assert len(load_technology(cells, [folder / "ram256_toy.lib"]).macros) == 1
    with pytest.raises(InputError, match=r"toy\.lib holds no single-port RAM"):
        load_technology(cells, [cells])
