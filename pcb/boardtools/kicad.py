"""Runs `kicad-cli`, and reads the schematic's netlist through it."""

import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from boardtools import SCHEMATIC

STOCK = Path("/usr/share/kicad")


class KicadError(Exception):
    """KiCad is missing, or one of its commands failed."""


def cli(*arguments: str | Path) -> str:
    """Runs one command and returns what it printed."""
    if not shutil.which("kicad-cli"):
        raise KicadError("kicad-cli is not on the PATH; install KiCad 9")
    with tempfile.TemporaryDirectory() as settings:
        environment = dict(os.environ)
        # A KiCad whose editor has never been opened knows none of its own libraries.
        if tables := list(STOCK.glob("template/*-lib-table")):
            environment["KICAD_CONFIG_HOME"] = settings
            (Path(settings) / "9.0").mkdir()
            for table in tables:
                shutil.copy(table, Path(settings) / "9.0")
        run = subprocess.run(["kicad-cli", *arguments], capture_output=True, text=True, env=environment)
    if run.returncode:
        raise KicadError(f"kicad-cli {' '.join(map(str, arguments[:3]))} failed:\n{run.stdout}{run.stderr}")
    return run.stdout


def check_rules(schematic: Path, reports: Path) -> None:
    """Runs ERC, and DRC with schematic parity. A warning fails them as an error does."""
    for report, *command in (
        (reports / "erc.txt", "sch", "erc", schematic),
        (reports / "drc.txt", "pcb", "drc", "--schematic-parity", schematic.with_suffix(".kicad_pcb")),
    ):
        try:
            cli(*map(str, command), "--severity-all", "--exit-code-violations", "--output", str(report))
        except KicadError as error:
            details = report.read_text(encoding="utf-8") if report.exists() else ""
            raise KicadError(f"{error}{details}") from None


def quantity(value: str) -> float:
    """A resistor's or a capacitor's value, such as 4.02k, in ohms or farads."""
    return float(value.translate(str.maketrans({"n": "e-9", "u": "e-6", "k": "e3", "M": "e6"})))


@dataclass(frozen=True)
class Netlist:
    values: dict[str, str]
    """By reference."""
    nets: dict[tuple[str, str], str]
    """By reference and pin number; names are without their sheet."""
    pin_names: dict[tuple[str, str], str]

    def parts_on(self, *nets: str) -> set[str]:
        """The references that have a pin on every one of these nets."""
        return set.intersection(*({part for (part, _), n in self.nets.items() if n == net} for net in nets))


def read_netlist(schematic: Path = SCHEMATIC) -> Netlist:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "netlist.xml"
        cli("sch", "export", "netlist", "--format", "kicadxml", "--output", path, schematic)
        root = ElementTree.parse(path)
    netlist = Netlist({part.attrib["ref"]: part.findtext("value", "") for part in root.iter("comp")}, {}, {})
    for net in root.iter("net"):
        for node in net:
            pin = node.attrib["ref"], node.attrib["pin"]
            netlist.nets[pin] = net.attrib["name"].rpartition("/")[2]
            netlist.pin_names[pin] = node.get("pinfunction", "")
    return netlist
