"""Tools around the KiCad project: its netlist, its simulations, its carriers and its fabrication outputs."""

from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
SCHEMATIC = PROJECT / "saberkit.kicad_sch"
BOARD = PROJECT / "saberkit.kicad_pcb"
CARRIERS = PROJECT / "carriers"
