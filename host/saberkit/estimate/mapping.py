"""Mapping one unit to library cells with Yosys and ABC."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from saberkit.cache import cached, digest
from saberkit.estimate import tools
from saberkit.estimate.elaborate import HIGH, LOW, Unit
from saberkit.estimate.technology import Technology

_FORMAT = "2"  # of the cached files
_OUTPUT_LOAD_PINS = 3  # what ABC assumes that each of a unit's outputs drives


@dataclass(frozen=True)
class Mapped:
    """Nets are numbered LOW, HIGH, the unit's inputs in order, then its own."""

    cells: dict[str, dict[str, list[int]]]  # cell type, pin name, that pin's net on each instance
    outputs: list[int]
    sources: dict[str, list[str]]  # cell type, and the key in Unit.registers of each instance, if any
    net_count: int


def map_unit(unit: Unit, technology: Technology) -> Mapped:
    inverter = technology.inverter()
    load_ff = _OUTPUT_LOAD_PINS * inverter.pin(inverter.inputs[0]).capacitance * 1e15
    files = {
        "unit.json": unit.logic,
        **technology.cell_files,
        "map.ys": tools.script("map.ys").replace("cells.lib", " -liberty ".join(technology.cell_files)),
        "map.abc": tools.script("map.abc"),
        "map.constr": f"set_driving_cell {inverter.name}\nset_load {load_ff:.3f}\n",
    }

    def make(result: Path) -> None:
        with tools.workspace(files) as folder:
            tools.run("yosys", "-q", "map.ys", folder=folder)
            mapped = _read_blif((folder / "unit.blif").read_text(encoding="utf-8"), unit)
        result.write_text(json.dumps(vars(mapped), separators=(",", ":")), encoding="utf-8")

    key = digest(_FORMAT, tools.version("yosys"), *files.values())
    return Mapped(**json.loads(cached(f"estimate/units/{key}.json", make).read_bytes()))


def _bus(name: str, width: int) -> list[str]:
    return [name] if width == 1 else [f"{name}[{bit}]" for bit in range(width)]


def _read_blif(text: str, unit: Unit) -> Mapped:
    lines = [line.split() for line in text.splitlines()]
    source = {words[2]: words[1] for words in lines if words[:1] == [".conn"]}
    source["$undef"] = "$false"
    numbers = {"$false": LOW, "$true": HIGH}

    def net(name: str) -> int:
        while name in source:
            name = source[name]
        return numbers.setdefault(name, len(numbers))

    for name in _bus("i", len(unit.inputs)):
        net(name)
    cells: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    sources: dict[str, list[str]] = defaultdict(list)
    for words in lines:
        if words[:1] == [".subckt"]:
            latest = sources[words[1]]
            latest.append("")
            for connection in words[2:]:
                pin, _, name = connection.partition("=")
                cells[words[1]][pin].append(net(name))
        elif words[:2] == [".attr", "src"]:
            latest[-1] = words[2].strip('"').partition("|")[0]
    outputs = [net(name) for name in _bus("o", len(unit.outputs))]
    return Mapped(cells, outputs, sources, len(numbers))
