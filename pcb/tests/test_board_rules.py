"""KiCad's own checks, and the outputs for a fabricator."""

import csv
import json
import re
import shutil
import zipfile

import pytest

from boardtools import CARRIERS, PROJECT, SCHEMATIC, fab
from boardtools.kicad import KicadError, check_rules, quantity, read_netlist

BOARDS = {".": SCHEMATIC} | {
    f"carrier-{name}": CARRIERS / name / f"{name}.kicad_sch" for name in ("dip28", "ulx3s")
}
every_board = pytest.mark.parametrize("board", BOARDS)


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def outputs(kicad, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fab")
    fab.main(folder)
    return folder


@every_board
def test_erc_and_drc_find_nothing(outputs, board):
    assert "ERC messages: 0 " in (outputs / board / "erc.txt").read_text(encoding="utf-8")
    drc = (outputs / board / "drc.txt").read_text(encoding="utf-8")
    for kind in ("DRC violations", "unconnected pads", "Footprint errors"):
        assert f"Found 0 {kind}" in drc


@pytest.mark.parametrize("schematic", BOARDS.values(), ids=BOARDS)
def test_no_check_is_switched_off(schematic):
    project = json.loads(schematic.with_suffix(".kicad_pro").read_text(encoding="utf-8"))
    board, erc = project["board"]["design_settings"], project["erc"]
    assert "ignore" not in {*board["rule_severities"].values(), *erc["rule_severities"].values()}
    # KiCad ignores these unless the project says otherwise.
    assert {"four_way_junction", "single_global_label", "footprint_filter"} <= set(erc["rule_severities"])
    assert not board["drc_exclusions"] and not erc["erc_exclusions"]
    assert not list(PROJECT.rglob("*.kicad_dru"))


def test_a_board_that_lags_its_schematic_is_refused(kicad, tmp_path):
    copy = shutil.copytree(PROJECT, tmp_path / "pcb")
    sheet = copy / "core_supply.kicad_sch"
    sheet.write_text(sheet.read_text(encoding="utf-8").replace('"22k"', '"1k"'), encoding="utf-8")
    with pytest.raises(KicadError, match="R702"):
        check_rules(copy / SCHEMATIC.name, tmp_path)


def test_fab_without_kicad_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SystemExit, match="install KiCad 9"):
        fab.main(tmp_path)


@every_board
def test_the_archive_has_every_copper_layer_an_outline_and_both_drill_files(outputs, board):
    layers = 4 if board == "." else 2
    with zipfile.ZipFile(outputs / board / "gerbers.zip") as archive:
        text = "".join(archive.read(name).decode() for name in archive.namelist())
    assert text.count("TF.FileFunction,Copper") == layers
    for function in (
        "Soldermask,Top",
        "Soldermask,Bot",
        "Profile",
        f"Plated,1,{layers}",
        f"NonPlated,1,{layers}",
    ):
        assert f"TF.FileFunction,{function}" in text


@every_board
def test_every_part_has_a_part_number_and_a_place(outputs, board):
    netlist = read_netlist(BOARDS[board])
    bom = read_rows(outputs / board / "bom.csv")
    assert all(row["Manufacturer"] and row["MPN"] for row in bom)
    listed = {part for row in bom for part in row["Designator"].split(",") if part}
    assert listed == {part for part in netlist.values if not part.startswith(("H", "NT"))}
    assert listed == {row["Ref"] for row in read_rows(outputs / board / "placement.csv")}


@pytest.mark.parametrize("board", [".", "carrier-dip28"])
def test_each_resistors_and_capacitors_part_number_spells_its_value_and_size(outputs, board):
    sizes = {
        "0402": "0402",
        "0603": "0603",
        "1206": "1206",
        "GRM155": "0402",
        "GRM188": "0603",
        "CL21": "0805",
    }
    passives = [
        row for row in read_rows(outputs / board / "bom.csv") if row["Designator"].startswith(("R", "C"))
    ]
    assert passives
    for row in passives:
        if resistor := re.fullmatch(r"RC(\d{4})FR-07(\d+)([RKM])(\d*)L", row["MPN"]):
            size, whole, unit, fraction = resistor.groups()
            spelt = float(f"{whole}.{fraction}") * {"R": 1, "K": 1e3, "M": 1e6}[unit]
        else:
            size, digits, zeros = re.match(r"(GRM155|GRM188|CL21)\w+?(\d\d)(\d)[JK]", row["MPN"]).groups()
            spelt = float(f"{digits}e{int(zeros) - 12}")
        assert f"_{sizes[size]}_" in row["Footprint"], row
        assert quantity(row["Value"]) == pytest.approx(spelt), row


@every_board
def test_the_drawings_are_written(outputs, board):
    for name in ("schematic.pdf", "assembly.pdf"):
        assert (outputs / board / name).read_bytes().startswith(b"%PDF")
