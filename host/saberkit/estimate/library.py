"""Liberty files, read into cells."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from saberkit.errors import InputError
from saberkit.estimate import liberty
from saberkit.estimate.cells import Arc, Cell, ClockGate, Floats, Flop, Pin, Table
from saberkit.estimate.liberty import Group
from saberkit.estimate.libfiles import read_liberty_text
from saberkit.estimate.macros import RamPins, read_ram

_PREFIXES = {"": 1.0, "m": 1e-3, "u": 1e-6, "n": 1e-9, "p": 1e-12, "f": 1e-15}


@dataclass(frozen=True)
class Library:
    """The cells of one file, or of the several over which a library is split."""

    paths: tuple[Path, ...]
    name: str
    vdd_v: float
    temperature_c: float
    time_unit_s: float
    cells: dict[str, Cell] = field(repr=False)
    texts: tuple[str, ...] = field(repr=False)

    @property
    def path(self) -> Path:
        return self.paths[0]

    def same_corner(self, other: "Library") -> bool:
        same_voltage = math.isclose(self.vdd_v, other.vdd_v, rel_tol=1e-3)
        return same_voltage and self.temperature_c == other.temperature_c

    def joined(self, other: "Library") -> "Library":
        """Both as one, under what their names share."""
        if not self.same_corner(other):
            raise InputError(
                f"{self.path} ({self.vdd_v:g} V, {self.temperature_c:g} °C) and {other.path} "
                f"({other.vdd_v:g} V, {other.temperature_c:g} °C) are two corners, not parts of one library; "
                "name one with --liberty and the other with --corner"
            )
        if twice := self.cells.keys() & other.cells.keys():
            raise InputError(f"{other.path} is not a further part of {self.path}: it repeats {min(twice)}")
        name = "_".join(word for word in self.name.split("_") if word in other.name.split("_"))
        return replace(
            self,
            paths=self.paths + other.paths,
            name=name or self.name,
            cells=self.cells | other.cells,
            texts=self.texts + other.texts,
        )


def read_library(path: Path, ram_pins: RamPins | None = None) -> Library:
    """Read the cells that the flow can use. Latches and three-state cells are left out."""
    text = read_liberty_text(path)
    try:
        root = liberty.parse(text)
        reader = _CellReader(root, ram_pins)
        cells = {cell.name: cell for group in root.each("cell") if (cell := reader.cell(group))}
        vdd_v = _condition(root, "voltage") * reader.volt
        if vdd_v <= 0:
            raise InputError("its supply voltage is not above zero")
        celsius = _condition(root, "temperature")
        return Library((path,), root.name, vdd_v, celsius, reader.second, cells, (text,))
    except InputError as error:
        raise InputError(f"{path} is not a usable Liberty file: {error}") from None


def _number(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise InputError(f"{text.strip()[:40]!r} is not a number")


def _numbers(text: str) -> Floats:
    return np.array([_number(item) for item in text.replace(",", " ").split()])


def _condition(root: Group, quantity: str) -> float:
    for group in root.each("operating_conditions"):
        if group.name == root.attributes.get("default_operating_conditions"):
            return _number(group.required(quantity))
    return _number(root.required(f"nom_{quantity}"))


def _unit(text: str, symbol: str) -> float:
    match = re.fullmatch(rf"([\d.]+)[\s,]*([munpf]?){symbol}", text.lower())
    if not match:
        raise InputError(f"{text!r} is not a known unit")
    return _number(match[1]) * _PREFIXES[match[2]]


def _bits(name: str) -> list[str]:
    """The pins that `A[3:0]` or `A, B` stands for."""
    if span := re.fullmatch(r"(\w+)\[(\d{1,4}):(\d{1,4})\]", name):
        low, high = sorted([int(span[2]), int(span[3])])
        return [f"{span[1]}[{bit}]" for bit in range(low, high + 1)]
    return name.replace(",", " ").split()


class _CellReader:
    def __init__(self, root: Group, ram_pins: RamPins | None) -> None:
        self.root = root
        self.ram_pins = ram_pins
        self.second = _unit(root.attributes.get("time_unit", "1ns"), "s")
        self.volt = _unit(root.attributes.get("voltage_unit", "1V"), "v")
        self.farad = _unit(root.required("capacitive_load_unit"), "f")
        self.watt = _unit(root.required("leakage_power_unit"), "w")
        self.templates = {group.name: group for group in root.each("lu_table_template", "power_lut_template")}

    def cell(self, group: Group) -> Cell | None:
        try:
            return self._cell(group)
        except InputError as error:
            raise InputError(f"in cell {group.name}, {error}") from None

    def _cell(self, group: Group) -> Cell | None:
        pins = [pin for pin in self._pin_groups(group) if pin.attributes.get("direction") != "internal"]
        role = _clock_gate(group, pins) or _flop(group) or read_ram(group, pins, self.ram_pins)
        holds_state = any(group.each("ff", "ff_bank", "latch", "latch_bank", "statetable", "memory"))
        if (holds_state and role is None) or any("three_state" in pin.attributes for pin in pins):
            return None
        area = _number(group.attributes.get("area", "0"))
        read = tuple(self._pin(pin) for pin in pins)
        return Cell(group.name, area, self._leakage(group), read, role, not group.flag("dont_use"))

    def _leakage(self, cell: Group) -> float:
        if "cell_leakage_power" in cell.attributes:
            return _number(cell.attributes["cell_leakage_power"]) * self.watt
        rails: dict[str, list[float]] = defaultdict(list)  # a cell's states are averaged, its rails added
        for state in cell.each("leakage_power"):
            rails[state.attributes.get("related_pg_pin", "")].append(_number(state.required("value")))
        if not rails:
            return _number(self.root.attributes.get("default_cell_leakage_power", "0")) * self.watt
        parts = [rails[""]] if "" in rails else rails.values()  # with no rail named, it is the whole cell's
        return sum(float(np.mean(states)) for states in parts) * self.watt

    def _pin_groups(self, cell: Group) -> Iterator[Group]:
        """One group for each bit, with what it inherits from its bus."""
        for pin in cell.each("pin"):
            yield from (Group("pin", name, pin.attributes, pin.groups) for name in _bits(pin.name))
        types = {group.name: group for group in [*self.root.each("type"), *cell.each("type")]}
        for bus in cell.each("bus"):
            shape = types.get(bus.required("bus_type"))
            if shape is None:
                raise InputError(f"the type of bus {bus.name} is not defined")
            names = _bits(f"{bus.name}[{shape.required('bit_from')}:{shape.required('bit_to')}]")
            bits = {name: Group("pin", name, dict(bus.attributes), list(bus.groups)) for name in names}
            for part in bus.each("pin"):
                for name in bits.keys() & _bits(part.name):
                    bits[name].attributes |= part.attributes
                    bits[name].groups += part.groups
            yield from bits.values()

    def _pin(self, pin: Group) -> Pin:
        is_output = pin.attributes.get("direction") == "output"
        default = self.root.attributes.get("default_input_pin_cap", "0")
        return Pin(
            pin.name,
            is_output,
            0.0 if is_output else _number(pin.attributes.get("capacitance", default)) * self.farad,
            pin.attributes.get("function", ""),
            self._arcs(pin, "timing", self.second, "cell_rise", "cell_fall"),
            self._arcs(pin, "timing", self.second, "rise_transition", "fall_transition"),
            self._arcs(pin, "internal_power", self.farad * self.volt**2, "rise_power", "fall_power", "power"),
        )

    def _arcs(self, pin: Group, kind: str, unit: float, *table_kinds: str) -> tuple[Arc, ...]:
        return tuple(
            Arc(related, group.attributes.get("when", ""), tables)
            for group in pin.each(kind)
            if (tables := tuple(self._table(table, unit) for table in group.each(*table_kinds)))
            for related in group.attributes.get("related_pin", "").split() or [""]
        )

    def _table(self, table: Group, unit: float) -> Table:
        inherited = self.templates[table.name].attributes if table.name in self.templates else {}
        known = Group(table.kind, table.name, inherited | table.attributes)
        # A third index is the load on another output: its first column stands for all.
        count = sum(f"variable_{k}" in known.attributes for k in (1, 2, 3))
        axes = [_numbers(known.required(f"index_{k + 1}")) for k in range(count)]
        values = _numbers(known.required("values")) * unit
        if not values.size or values.size != math.prod(len(axis) for axis in axes):
            raise InputError(f"the values of a {table.kind} table do not match its indices")
        first, second = [*axes, np.zeros(1), np.zeros(1)][:2]
        grid = values.reshape(len(first), len(second), -1)[:, :, 0]
        if "capacitance" in known.attributes.get("variable_1", ""):
            first, second, grid = second, first, grid.T
        return Table(first * self.second, second * self.farad, grid)


def _clock_gate(cell: Group, pins: list[Group]) -> ClockGate | None:
    if not cell.attributes.get("clock_gating_integrated_cell", "").startswith("latch_posedge"):
        return None
    marks = ("clock_gate_clock_pin", "clock_gate_enable_pin", "clock_gate_out_pin")
    names = [pin.name for mark in marks for pin in pins if pin.flag(mark)]
    return ClockGate(*names) if len(names) == len(marks) else None


def _flop(cell: Group) -> Flop | None:
    group = cell.first("ff")
    if group is None or len(names := _bits(group.name)) != 2:
        return None
    clear, preset = (group.attributes.get(name, "0") for name in ("clear", "preset"))
    clock = group.required("clocked_on").strip("() ")
    return Flop(names[0], names[1], clock, group.required("next_state"), clear, preset)
