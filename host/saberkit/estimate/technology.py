"""The standard cells and RAM macros of one corner, and the choice of cells for particular jobs."""

import difflib
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from saberkit.errors import InputError
from saberkit.estimate.boolean import truth_table
from saberkit.estimate.cells import Cell, ClockGate, Flop, Ram
from saberkit.estimate.library import Library, read_liberty_text, read_library

_MEMORY_GROUP = re.compile(r"\bmemory\s*\(")
_DEFAULT_WIRE_LOAD = re.compile(r"\bdefault_wire_load(_selection)?\s*:[^;\n]*;?")


@dataclass(frozen=True)
class Technology:
    standard: Library
    macros: tuple[Library, ...]

    @cached_property
    def cells(self) -> dict[str, Cell]:
        return {name: cell for part in (*self.macros, self.standard) for name, cell in part.cells.items()}

    @cached_property
    def files(self) -> dict[str, str]:
        """Texts for the tools by file name, standard cells first, with no wire-load model."""
        parts = {"cells.lib": self.standard} | {f"ram{k}.lib": part for k, part in enumerate(self.macros)}
        return {name: _DEFAULT_WIRE_LOAD.sub("", part.text) for name, part in parts.items()}

    def _lacks(self, what: str) -> InputError:
        return InputError(f"{self.standard.path} is not a usable standard-cell library: it has no {what}")

    def check(self) -> None:
        """Refuse, before any long step, a library that cannot give the figures."""
        cells = self.standard.cells.values()
        self.inverter()
        self.buffer()
        if not any(isinstance(cell.role, Flop) and cell.preferred for cell in cells):
            raise self._lacks("flip-flop")
        if not any(pin.energies for cell in cells for pin in cell.pins):
            raise self._lacks("internal_power tables")

    def check_corner_of(self, other: "Technology") -> None:
        for name, cell in other.standard.cells.items():
            if name not in self.cells or self.cells[name].column.keys() != cell.column.keys():
                raise InputError(
                    f"{self.standard.path} is not a corner of the same library as {other.standard.path}: "
                    f"it does not have the cell {name} with the same pins"
                )

    def _matches(self, function: str, names: str) -> Iterator[tuple[Cell, tuple[str, ...]]]:
        """Cells that compute `function`, smallest first, each with its inputs in the order of `names`."""
        wanted = truth_table(function, tuple(names))
        for cell in sorted(self.standard.cells.values(), key=lambda cell: (cell.area_um2, cell.name)):
            if cell.role or not cell.preferred or (len(cell.inputs), len(cell.outputs)) != (len(names), 1):
                continue
            output = cell.pin(cell.outputs[0])
            for order in itertools.permutations(cell.inputs):
                if output.function and output.delays and truth_table(output.function, order) == wanted:
                    yield cell, order

    def inverter(self) -> Cell:
        for cell, _ in self._matches("!a", "a"):
            return cell
        raise self._lacks("inverter with delay tables")

    def nor_gate(self) -> Cell:
        for cell, _ in self._matches("!(a + b)", "ab"):
            return cell
        raise self._lacks("two-input NOR gate")

    def multiplexer(self) -> tuple[Cell, tuple[str, ...]]:
        """The cell, and its pins: the input for select low, the input for select high, select."""
        for match in self._matches("a !s + b s", "abs"):
            return match
        raise self._lacks("two-input multiplexer")

    def buffer(self) -> Cell:
        """The buffer for fan-out trees: the one nearest to twice the area of the smallest."""
        buffers = [cell for cell, _ in self._matches("a", "a")]
        if not buffers:
            raise self._lacks("buffer with delay tables")
        # Delay cells are buffers too; their speed gives them away.
        return min(
            buffers,
            key=lambda cell: (abs(cell.area_um2 - 2 * buffers[0].area_um2), drive(cell, cell.outputs[0])),
        )

    def clock_gate(self) -> tuple[Cell, ClockGate]:
        """Libraries mark these dont_use to keep them out of logic, so the mark is ignored."""
        for cell in sorted(self.standard.cells.values(), key=lambda cell: cell.area_um2):
            if isinstance(cell.role, ClockGate):
                return cell, cell.role
        raise self._lacks("latch-based clock gate; --no-clock-gating needs none")

    def ram(self, address_bits: int, width: int) -> tuple[Cell, Ram]:
        """The macro that gives this RAM the least area when several stand side by side."""
        fitting = [
            (math.ceil(width / len(cell.role.data_in)) * cell.area_um2, cell.name, cell, cell.role)
            for cell in self.cells.values()
            if isinstance(cell.role, Ram) and len(cell.role.address) >= address_bits
        ]
        if not fitting:
            raise InputError(
                f"no single-port RAM macro of {1 << address_bits} words at {self.standard.vdd_v:g} V was "
                f"found for {self.standard.path}; put its Liberty file beside that one, or name it with --ram"
            )
        return min(fitting)[2:]


def drive(cell: Cell, output: str) -> tuple[float, float]:
    """An output's worst delay at the lightest load, and its growth in seconds per farad."""
    tables = [table for arc in cell.pin(output).delays for table in arc.tables]
    slopes = [
        (table.values[0, -1] - table.values[0, 0]) / (table.loads[-1] - table.loads[0])
        for table in tables
        if len(table.loads) > 1
    ]
    return max((table.values[0, 0] for table in tables), default=0.0), max(slopes, default=0.0)


def _holds_memory(path: Path) -> bool:
    try:
        return bool(_MEMORY_GROUP.search(read_liberty_text(path)))
    except InputError:
        return False  # a neighbour that nobody asked for


def _macro_names(library: Library) -> list[str]:
    return [name for name, cell in library.cells.items() if isinstance(cell.role, Ram)]


def _read_macros(place: Path) -> list[Library]:
    if place.is_dir():
        files = (path for path in sorted(place.iterdir()) if path.suffix.lower() == ".lib")
        return [read_library(path) for path in files if _holds_memory(path)]
    library = read_library(place)
    if not _macro_names(library):
        raise InputError(f"{place} holds no single-port RAM with pins named as IHP's: CLK, MEN, WEN and REN")
    return [library]


def load_technology(path: Path, rams: Sequence[Path] = ()) -> Technology:
    """Read standard cells, and the macros of their corner from `rams` or else from the same folder.

    A macro's corner must have the same voltage. Of several, the nearest in temperature and then in
    name is taken, because vendors do not always characterize macros and cells at one temperature.
    """
    standard = read_library(path)

    def distance(macro: Library) -> tuple[float, float]:
        likeness = difflib.SequenceMatcher(None, macro.name, standard.name).ratio()
        return abs(macro.temperature_c - standard.temperature_c), -likeness

    candidates = [macro for place in rams or [path.parent] for macro in _read_macros(place)]
    chosen: dict[str, Library] = {}
    for macro in sorted(candidates, key=distance):
        if (names := _macro_names(macro)) and math.isclose(macro.vdd_v, standard.vdd_v, rel_tol=1e-3):
            chosen.setdefault(names[0], macro)
    technology = Technology(standard, tuple(chosen[name] for name in sorted(chosen)))
    technology.check()
    return technology
