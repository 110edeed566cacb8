"""Writes what a fabricator and an assembler need, for every board: `python -m boardtools.fab FOLDER`."""

import csv
import shutil
import sys
import tempfile
from pathlib import Path

from boardtools import CARRIERS, SCHEMATIC
from boardtools.kicad import KicadError, check_rules, cli

# KiCad leaves out the inner layers of a board that has none.
LAYERS = "F.Cu,In1.Cu,In2.Cu,B.Cu,F.Paste,B.Paste,F.SilkS,B.SilkS,F.Mask,B.Mask,Edge.Cuts"
# They push on to JP701, JP801 and JP901, so they have no symbol or footprint.
LINKS = ["", "3", "Jumper link", "", "Samtec", "SNT-100-BK-G"]


def write_gerbers(board: Path, archive: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        common = ("--output", scratch + "/", board)
        cli("pcb", "export", "gerbers", "--layers", LAYERS, "--use-drill-file-origin", *common)
        cli("pcb", "export", "drill", "--drill-origin", "plot", "--excellon-separate-th", *common)
        shutil.make_archive(str(archive.with_suffix("")), "zip", scratch)


def write_bom(schematic: Path, path: Path) -> None:
    columns = ("--fields", "Reference,${QUANTITY},Value,Footprint,Manufacturer,MPN")
    labels = ("--labels", "Designator,Quantity,Value,Footprint,Manufacturer,MPN")
    grouping = ("--group-by", "MPN", "--ref-range-delimiter", "")
    cli("sch", "export", "bom", *columns, *labels, *grouping, "--output", path, schematic)
    if schematic == SCHEMATIC:
        with path.open("a", encoding="utf-8", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerow(LINKS)


def write_outputs(schematic: Path, top: Path) -> Path:
    """Checks one board and gives the folder of its files: `top` itself, or one inside it for a carrier."""
    is_main, board = schematic == SCHEMATIC, schematic.with_suffix(".kicad_pcb")
    folder = top if is_main else top / f"carrier-{schematic.stem}"
    folder.mkdir(parents=True, exist_ok=True)
    check_rules(schematic, folder)
    write_gerbers(board, folder / "gerbers.zip")
    write_bom(schematic, folder / "bom.csv")
    placement = ("--format", "csv", "--units", "mm", "--use-drill-file-origin")
    cli("pcb", "export", "pos", *placement, "--output", folder / "placement.csv", board)
    # A carrier's small parts are underneath.
    side = ("F.Fab,Edge.Cuts,User.Comments",) if is_main else ("B.Fab,Edge.Cuts", "--mirror")
    drawing = ("--mode-single", "--black-and-white", "--layers", *side)
    cli("pcb", "export", "pdf", *drawing, "--output", folder / "assembly.pdf", board)
    cli("sch", "export", "pdf", "--output", folder / "schematic.pdf", schematic)
    return folder


def main(folder: Path) -> None:
    for schematic in (SCHEMATIC, *sorted(CARRIERS.glob("*/*.kicad_sch"))):
        try:
            outputs = write_outputs(schematic, folder)
        except KicadError as error:
            sys.exit(str(error))
        print(f"{schematic.stem}: ERC and DRC are clean. The outputs are in {outputs}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
