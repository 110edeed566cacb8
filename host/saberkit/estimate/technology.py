"""The standard cells and RAM macros of one corner, and the choice of cells for particular jobs."""

import difflib
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from pathlib import Path

from saberkit.errors import InputError
from saberkit.estimate.boolean import truth_table
from saberkit.estimate.cells import Cell, ClockGate, Flop, Ram
from saberkit.estimate.libfiles import holds_memory, liberty_files
from saberkit.estimate.library import Library, read_library
from saberkit.estimate.macros import RamPins

_DEFAULT_WIRE_LOAD = re.compile(r"\bdefault_wire_load(_selection)?\s*:[^;\n]*;?")
_MUCH_SLOWER = 1.5  # times
_TYPICAL_FANOUT = 8  # inverters


@dataclass(frozen=True)
class Technology:
    standard: Library
    macros: tuple[Library, ...]

    @cached_property
    def cells(self) -> dict[str, Cell]:
        return {name: cell for part in (*self.macros, self.standard) for name, cell in part.cells.items()}

    @cached_property
    def cell_files(self) -> dict[str, str]:
        """The standard cells' texts for the tools by file name, with no wire-load model."""
        texts = enumerate(self.standard.texts)
        return {f"cells{k or ''}.lib": _DEFAULT_WIRE_LOAD.sub("", text) for k, text in texts}

    @cached_property
    def files(self) -> dict[str, str]:
        """The same, and then the macros'."""
        texts = enumerate(text for macro in self.macros for text in macro.texts)
        return self.cell_files | {f"ram{k}.lib": _DEFAULT_WIRE_LOAD.sub("", text) for k, text in texts}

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

    def multiplexer(self) -> tuple[Cell, tuple[str, ...]] | None:
        """The cell, if there is one, and its pins: the input for select low, that for select high, select."""
        return next(self._matches("a !s + b s", "abs"), None)

    @cached_property
    def _buffers(self) -> list[tuple[Cell, float]]:
        """Smallest first, each with its delay at a typical load.

        Liberty does not mark delay cells, which compute the same. Only their speed gives them away.
        """
        buffers = [cell for cell, _ in self._matches("a", "a")]
        if not buffers:
            raise self._lacks("buffer with delay tables")
        inverter = self.inverter()
        load = _TYPICAL_FANOUT * inverter.pin(inverter.inputs[0]).capacitance
        delays = [own + slope * load for own, slope in (drive(cell, cell.outputs[0]) for cell in buffers)]
        return list(zip(buffers, delays, strict=True))

    def buffer(self) -> Cell:
        """The buffer for fan-out trees: the quick one nearest to twice the area of the smallest."""
        limit = _MUCH_SLOWER * min(delay for _, delay in self._buffers)
        wanted = 2 * self._buffers[0][0].area_um2
        quick = (pair for pair in self._buffers if pair[1] <= limit)
        return min(quick, key=lambda pair: (abs(pair[0].area_um2 - wanted), pair[1]))[0]

    def delay_cells(self) -> Iterator[tuple[Cell, Cell]]:
        """Each buffer that is much slower than one that is no larger, and the fastest of those."""
        for cell, delay in self._buffers:
            rivals = (pair for pair in self._buffers if pair[0].area_um2 <= cell.area_um2)
            rival, least = min(rivals, key=lambda pair: pair[1])
            if delay > _MUCH_SLOWER * least:
                yield cell, rival

    def clock_gate(self) -> tuple[Cell, ClockGate]:
        """Libraries mark these dont_use to keep them out of logic, so the mark is ignored."""
        for cell in sorted(self.standard.cells.values(), key=lambda cell: cell.area_um2):
            if isinstance(cell.role, ClockGate):
                return cell, cell.role
        raise self._lacks("latch-based clock gate; --no-clock-gating needs none")

    def has_ram(self, address_bits: int) -> bool:
        roles = (cell.role for cell in self.cells.values())
        return any(isinstance(role, Ram) and len(role.address) >= address_bits for role in roles)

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


def _macro_names(library: Library) -> list[str]:
    return [name for name, cell in library.cells.items() if isinstance(cell.role, Ram)]


def _read_macros(place: Path, pins: RamPins | None) -> list[Library]:
    libraries = (
        read_library(path, pins) for path in liberty_files(place) if path == place or holds_memory(path)
    )
    return [library for library in libraries if _macro_names(library)]


def _named_macros(place: Path, pins: RamPins | None) -> list[Library]:
    if macros := _read_macros(place, pins):
        return macros
    named = f"the pins {', '.join(pins.controls)}" if pins else "pins named as IHP's: CLK, MEN, WEN and REN"
    raise InputError(f"{place} holds no single-port RAM with {named}; --ram-pins names a macro's pins")


def _read_cells(places: Sequence[Path]) -> list[Library]:
    libraries: list[Library] = []
    for place in places:
        paths = [path for path in liberty_files(place) if path == place or not holds_memory(path)]
        if not paths:
            raise InputError(f"{place} gives no .lib or .lib.gz file of standard cells")
        libraries += map(read_library, paths)
    return libraries


def _gather_corners(parts: Sequence[Library]) -> list[Library]:
    """Files of one voltage and temperature that share no cell are the parts of one corner."""
    corners: list[Library] = []
    for part in parts:
        for index, corner in enumerate(corners):
            if corner.same_corner(part) and not corner.cells.keys() & part.cells.keys():
                corners[index] = corner.joined(part)
                break
        else:
            corners.append(part)
    return corners


def load_corners(
    liberty: Sequence[Path],
    corners: Sequence[Path] = (),
    rams: Sequence[Path] = (),
    ram_pins: RamPins | None = None,
) -> list[Technology]:
    """The library in `liberty`, then its `corners`. Macros come from `rams`, or else from their folders."""
    if not liberty:
        raise InputError("no Liberty file is named")
    libraries = [reduce(Library.joined, _read_cells(liberty)), *_gather_corners(_read_cells(corners))]
    named = [macro for place in rams for macro in _named_macros(place, ram_pins)]
    folders = set() if rams else {library.path.parent for library in libraries}
    beside = {folder: _read_macros(folder, ram_pins) for folder in folders}
    technologies = [_with_macros(part, named or beside[part.path.parent]) for part in libraries]
    first = technologies[0]
    if (rams or ram_pins) and not first.macros:  # flip-flops are no answer to one who asked for macros
        pins = f" with the pins {', '.join(ram_pins.controls)}" if ram_pins else ""
        raise InputError(
            f"no single-port RAM macro{pins} at {first.standard.vdd_v:g} V was found "
            f"for {first.standard.path}"
        )
    for technology in technologies[1:]:
        technology.check_corner_of(first)
    return technologies


def load_technology(path: Path, rams: Sequence[Path] = ()) -> Technology:
    return load_corners([path], rams=rams)[0]


def _with_macros(standard: Library, candidates: Sequence[Library]) -> Technology:
    """A macro's corner must have the same voltage.

    Of several, the nearest in temperature and then in name is taken, because vendors do not always
    characterize macros and cells at one temperature.
    """

    def distance(macro: Library) -> tuple[float, float]:
        likeness = difflib.SequenceMatcher(None, macro.name, standard.name).ratio()
        return abs(macro.temperature_c - standard.temperature_c), -likeness

    chosen: dict[str, Library] = {}
    for macro in sorted(candidates, key=distance):
        if math.isclose(macro.vdd_v, standard.vdd_v, rel_tol=1e-3):
            chosen.setdefault(_macro_names(macro)[0], macro)
    technology = Technology(standard, tuple(chosen[name] for name in sorted(chosen)))
    technology.check()
    return technology
