"""Our RTL with stuck-at faults, of which one is switched on at each power-up.

Verilator lists the signals, so nothing here names one. The design is built once, inside a module that
holds a `force` for every fault and reads from a file which of them applies.
"""

import json
import random
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from saberkit.cache import cache_dir, digest
from saberkit.toolchain import find_tool, run_build
from saberkit.virtual.rtl.design import INPUTS, OUTPUTS, RtlDesign

Node = dict[str, Any]

# A signal belongs to the innermost of these instances that holds it, as docs/diagnosing.md says.
BLOCKS = {
    "u_serial": "serial",
    "u_memory": "memory",
    "u_sequencer": "sequencer",
    "u_sponge": "keccak",
    "u_sampler": "sampler",
    "u_feeder": "multiplier",
    "u_multiplier": "multiplier",
    "u_finisher": "packing",
}


@dataclass(frozen=True)
class StuckAt:
    block: str
    bit: str  # its hierarchical name
    level: int


class Netlist:
    """The elaborated design. A signal qualifies if a module declares and drives it.

    So each net counts once, in the block that drives it. The assertions' own signals are no part of the chip.
    """

    def __init__(self, design: RtlDesign) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            options = ["--json-only", "--json-only-output", "tree.json", "-Wno-fatal", "-Wno-lint"]
            options += ["--top-module", design.top, "-F", str(design.file_list)]
            options += [f"-G{name}={value}" for name, value in design.parameters.items()]
            run_build([str(find_tool("verilator")), *options], Path(scratch))
            tree = json.loads(Path(scratch, "tree.json").read_text(encoding="utf-8"))
        self._nodes = {node["addr"]: node for node in _descendants(tree)}
        self._wired_to_outputs = {
            node["varp"]
            for pin in self._nodes.values()
            if pin["type"] == "PIN" and self._nodes.get(pin["modVarp"], {}).get("direction") == "OUTPUT"
            for node in _descendants(pin)
            if node["type"] == "VARREF" and node["access"] == "WR"
        }
        self.signals: dict[str, list[tuple[str, Node]]] = {block: [] for block in BLOCKS.values()}
        self._visit(tree["modulesp"][0]["stmtsp"], [])

    def _visit(self, items: Sequence[Node], path: list[str]) -> None:
        block = next((BLOCKS[name] for name in reversed(path) if name in BLOCKS), None)
        for item in items:
            if item["type"] == "GENBLOCK":
                self._visit(item.get("itemsp", []), path if item.get("implied") else [*path, item["name"]])
            elif item["type"] == "CELL" and not item["modName"].startswith("saber_assert"):
                self._visit(self._nodes[item["modp"]]["stmtsp"], [*path, item["name"]])
            elif item["type"] == "VAR" and block and self._qualifies(item):
                self.signals[block].append((".".join([*path, item["name"]]), self._nodes[item["dtypep"]]))

    def _qualifies(self, variable: Node) -> bool:
        return (
            variable["varType"] in ("VAR", "PORT", "WIRE")
            and variable["direction"] != "INPUT"
            and variable["addr"] not in self._wired_to_outputs
            and not variable["name"].startswith(("unused", "__"))
        )

    def draw(self, count: int, seed: int) -> list[StuckAt]:
        """The blocks take turns. Within one, a signal is drawn, then a bit of it, then a level."""
        draw, blocks = random.Random(seed), list(self.signals)
        faults: dict[StuckAt, None] = {}
        while len(faults) < count:
            block = blocks[len(faults) % len(blocks)]
            name, kind = draw.choice(self.signals[block])
            faults[StuckAt(block, name + self._select(kind, draw), draw.getrandbits(1))] = None
        return list(faults)

    def _select(self, kind: Node, draw: random.Random) -> str:
        """What follows a name of this type to give one bit of it."""
        if "refDTypep" in kind:
            index = f"[{draw.randint(*_ends(kind['declRange']))}]" if "declRange" in kind else ""
            return index + self._select(self._nodes[kind["refDTypep"]], draw)
        if members := kind.get("membersp"):
            member = draw.choice(members)
            return f".{member['name']}{self._select(member, draw)}"
        return f"[{draw.randint(*_ends(kind['range']))}]" if "range" in kind else ""


def _ends(span: str) -> list[int]:
    return sorted(map(int, span.strip("[]").split(":")))


def _descendants(node: Node) -> Iterator[Node]:
    yield node
    for children in node.values():
        for child in children if isinstance(children, list) else ():
            yield from _descendants(child)


class FaultyChip:
    """`design` goes in the socket of `sim:rtl`. Two processes may not share one set of faults."""

    def __init__(self, sound: RtlDesign, faults: Sequence[StuckAt]) -> None:
        self._faults = faults
        folder = cache_dir() / "stuck-at" / digest(repr(sound), repr(faults))
        folder.mkdir(parents=True, exist_ok=True)
        self._choice = folder / "choice.txt"
        ports = [f"input wire {pin}" for pin in INPUTS] + [f"output wire {pin}" for pin in OUTPUTS]
        parameters = ", ".join(f".{name}({value})" for name, value in sound.parameters.items())
        lines = [
            f"module faulty_chip ({', '.join(ports)});",
            f"  {sound.top} #({parameters}) chip (.*);",
            "  int file, choice;",
            "  initial begin",
            f'    file = $fopen("{self._choice.as_posix()}", "r");',
            '    if ($fscanf(file, "%d", choice) != 1) $finish;',
            "    $fclose(file);",
            *(
                f"    if (choice == {number}) force chip.{fault.bit} = 1'b{fault.level};"
                for number, fault in enumerate(faults, start=1)
            ),
            "  end",
            "endmodule",
        ]
        (folder / "faulty.sv").write_text("\n".join(lines) + "\n", encoding="utf-8")
        (folder / "faulty.f").write_text(f"-F {sound.file_list.as_posix()}\nfaulty.sv\n", encoding="utf-8")
        self.design = RtlDesign(file_list=folder / "faulty.f", top="faulty_chip")

    def choose(self, fault: StuckAt | None) -> None:
        """From the next power-up on."""
        self._choice.write_text(f"{self._faults.index(fault) + 1 if fault else 0}\n", encoding="utf-8")
