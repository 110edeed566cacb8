"""Makes a carrier's KiCad project from its bond-out: `python -m boardtools.carrier TABLE.csv FAB_FOLDER`."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from boardtools import PROJECT, SCHEMATIC, fab
from boardtools.bondout import read_bondout
from boardtools.carrier_schematic import write_schematic
from boardtools.kicad import KicadError, check_rules, cli
from boardtools.sexpr import every, first, load
from saberkit_base.errors import InputError

# A track between ground pours on 1.6 mm FR-4 has an effective permittivity of about 2.7.
DELAY_S_PER_MM = 5.5e-12
LONGEST_CLOCK_MM = 27


def clock_length_mm(board_file: Path) -> float:
    board = load(board_file)
    (clock,) = (number for number, name in every(board, "net") if name == "clk2")
    tracks = (track for track in every(board, "segment") if first(track, "net") == [clock])
    return sum(abs(complex(*first(track, "end")) - complex(*first(track, "start"))) for track in tracks)


def _write_project(path: Path) -> None:
    """The main board's rules and checks."""
    project = json.loads(SCHEMATIC.with_suffix(".kicad_pro").read_text(encoding="utf-8"))
    project["meta"]["filename"] = path.name
    project["sheets"] = []
    # Every ground pad has a track of its own, so none depends on its spokes to the pour.
    project["board"]["design_settings"]["rules"]["min_resolved_spokes"] = 0
    path.write_text(json.dumps(project, indent=2) + "\n", encoding="utf-8")


def _lay_out(*arguments: str | Path) -> None:
    python = os.environ.get("KICAD_PYTHON", "/usr/bin/python3")
    environment = {**os.environ, "PYTHONPATH": str(PROJECT)}
    if (
        not shutil.which(python)
        or subprocess.run([python, "-c", "import numpy, pcbnew"], capture_output=True).returncode
    ):
        raise KicadError(
            f"{python} cannot import pcbnew and numpy; set KICAD_PYTHON to the Python that KiCad uses"
        )
    command = [python, "-m", "boardtools.carrier_layout", *arguments]
    run = subprocess.run(command, capture_output=True, text=True, env=environment)
    if run.returncode:
        raise KicadError(f"the carrier could not be laid out: {run.stderr.strip()}")


def generate(table: Path) -> Path:
    """Gives the project's schematic. Its folder, named after the table, is written once ERC and DRC pass."""
    bondout = read_bondout(table)
    with tempfile.TemporaryDirectory() as scratch:
        netlist, folder = Path(scratch) / "netlist.xml", Path(scratch) / "project"
        folder.mkdir()
        schematic = folder / f"{table.stem}.kicad_sch"
        cli("version")  # A missing KiCad is named before its libraries are looked for.
        near = write_schematic(bondout, schematic)
        cli("sch", "export", "netlist", "--format", "kicadxml", "--output", netlist, schematic)
        _lay_out(schematic.with_suffix(".kicad_pcb"), netlist, json.dumps(near))
        _write_project(schematic.with_suffix(".kicad_pro"))
        check_rules(schematic, Path(scratch))
        ignore = shutil.ignore_patterns("*.kicad_prl", "fp-info-cache")
        shutil.copytree(folder, table.with_suffix(""), ignore=ignore, dirs_exist_ok=True)
    return table.with_suffix("") / schematic.name


def main(table: Path, fab_folder: Path) -> None:
    try:
        schematic = generate(table)
        outputs = fab.write_outputs(schematic, fab_folder)
    except (InputError, KicadError, OSError) as error:
        sys.exit(str(error))
    print(f"ERC and DRC are clean. The project is in {schematic.parent}, and its outputs are in {outputs}.")
    if (length := clock_length_mm(schematic.with_suffix(".kicad_pcb"))) > LONGEST_CLOCK_MM:
        print(
            f"Warning: clk2's track is {length:.0f} mm long, and the generator's limits are simulated up to "
            f"{LONGEST_CLOCK_MM} mm. See docs/carriers.md."
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
