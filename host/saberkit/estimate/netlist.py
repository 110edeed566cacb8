"""A flat netlist of library cells, held as one array for each type of cell."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from saberkit.cache import digest
from saberkit.errors import InputError
from saberkit.estimate.cells import Cell, ClockGate, Floats, Flop
from saberkit.estimate.elaborate import HIGH, LOW, Place
from saberkit.estimate.technology import Technology

Ints = NDArray[np.int64]
Nets = Ints | Sequence[int]


@dataclass
class Instances:
    """Every instance of one cell: a row of `nets` each, in the order of the cell's pins."""

    cell: Cell
    nets: Ints
    places: Ints  # indices into Netlist.places

    def on(self, pin: str) -> Ints:
        """That pin's net on each instance, as a view that can be assigned to."""
        return self.nets[:, self.cell.column[pin]]

    def columns(self, pins: Sequence[str]) -> Ints:
        return self.nets[:, [self.cell.column[pin] for pin in pins]]


@dataclass
class Netlist:
    inputs: dict[str, list[int]]
    outputs: dict[str, list[int]]
    net_count: int
    places: list[Place] = field(default_factory=list)
    registers: dict[int, str] = field(default_factory=dict)  # RTL names, by a flip-flop's output net
    groups: dict[str, Instances] = field(default_factory=dict)
    flip_flop_rams: list[str] = field(default_factory=list)  # those that found no macro

    def __iter__(self) -> Iterator[Instances]:
        return iter([self.groups[name] for name in sorted(self.groups)])

    def new_nets(self, count: int) -> Ints:
        self.net_count += count
        return np.arange(self.net_count - count, self.net_count)

    def add(self, cell: Cell, places: Nets, pins: Mapping[str, Nets]) -> None:
        """Add an instance for each of `places`. Other inputs are tied low, other outputs left open."""
        nets = np.full((len(places), len(cell.pins)), LOW)
        for column, pin in enumerate(cell.pins):
            if pin.name in pins:
                nets[:, column] = pins[pin.name]
            elif pin.is_output:
                nets[:, column] = self.new_nets(len(places))
        group = self.groups.setdefault(cell.name, Instances(cell, nets[:0], np.zeros(0, np.int64)))
        group.nets = np.concatenate([group.nets, nets])
        group.places = np.concatenate([group.places, np.asarray(places, np.int64)])

    def connect(self, sources: Mapping[int, int]) -> None:
        """Replace each key by the net that drives it."""
        target = np.arange(self.net_count)
        target[list(sources)] = list(sources.values())
        for _ in range(len(sources).bit_length()):
            target = target[target]
        for group in self:
            group.nets = target[group.nets]
        self.outputs = {name: target[nets].tolist() for name, nets in self.outputs.items()}

    def sweep(self) -> None:
        """Remove the cells that drive nothing."""
        while True:
            used = np.zeros(self.net_count, bool)
            used[[net for nets in self.outputs.values() for net in nets]] = True
            for group in self:
                used[group.columns(group.cell.inputs)] = True
            before = self.cell_count()
            for group in self:
                alive = used[group.columns(group.cell.outputs)].any(axis=1)
                group.nets, group.places = group.nets[alive], group.places[alive]
                if not alive.any():
                    del self.groups[group.cell.name]
            if self.cell_count() == before:
                return

    def cell_count(self) -> int:
        return sum(len(group.places) for group in self)

    def digest(self) -> str:
        """Equal for netlists that behave alike, net for net, at whatever corner."""
        parts: list[str | bytes] = [repr((self.inputs, self.outputs, self.net_count))]
        for group in self:
            functions = [(pin.name, pin.function) for pin in group.cell.pins]
            parts += [repr((group.cell.role, functions)), group.nets.tobytes()]
        return digest(*parts)

    def at_corner(self, technology: Technology) -> "Netlist":
        """The same instances, with the cells' figures from another corner's libraries."""
        groups = {}
        for name, group in self.groups.items():
            cell = technology.cells.get(name)
            if cell is None or cell.column.keys() != group.cell.column.keys():
                raise InputError(
                    f"{name} was not found at {technology.standard.vdd_v:g} V for "
                    f"{technology.standard.path}; put its Liberty file beside that one, or name it with --ram"
                )
            groups[name] = Instances(cell, group.columns(list(cell.column)), group.places)
        return replace(self, groups=groups)

    def loads(self) -> Floats:
        """The capacitance of the pins on each net."""
        total = np.zeros(self.net_count)
        for group in self:
            for pin in group.cell.pins:
                np.add.at(total, group.on(pin.name), pin.capacitance)
        return total

    def clock_nets(self) -> NDArray[np.bool_]:
        is_clock = np.zeros(self.net_count, bool)
        for group in self:
            role = group.cell.role
            if role:
                is_clock[group.on(role.clock)] = True
            if isinstance(role, ClockGate):
                is_clock[group.on(role.output)] = True
        is_clock[[LOW, HIGH]] = False
        return is_clock

    def labels(self) -> dict[str, list[str]]:
        """For each group, its instances' RTL names, with `[*]` for every index.

        A flip-flop has its variable's name, a clock gate names what it clocks, and any other cell
        has the path of the instance that it stands in.
        """
        paths = [without_indices(place.path) or place.block for place in self.places]
        labels = {group.cell.name: [paths[place] for place in group.places] for group in self}
        clocked: dict[int, str] = {}
        for group in self:
            if isinstance(group.cell.role, Flop):
                own = [self.registers[net] for net in group.on(group.cell.outputs[0]).tolist()]
                labels[group.cell.name] = own
                clocked.update(zip(group.on(group.cell.role.clock).tolist(), own, strict=True))
        for group in self:
            if isinstance(group.cell.role, ClockGate):
                pairs = zip(group.on(group.cell.role.output).tolist(), labels[group.cell.name], strict=True)
                labels[group.cell.name] = [f"clock gate of {clocked.get(net, own)}" for net, own in pairs]
        return labels

    def verilog(self, top: str) -> tuple[str, list[str]]:
        """Structural Verilog and a list of RTL names, in which instance `cN_...` has name N."""
        names = np.array([f"n{net}" for net in range(self.net_count)], dtype=object)
        names[[LOW, HIGH]] = "1'b0", "1'b1"
        ports = self.inputs | self.outputs
        lines = [f"module {top} ({', '.join(ports)});"]
        for name, nets in ports.items():
            direction = "input" if name in self.inputs else "output"
            lines.append(f"{direction} {f'[{len(nets) - 1}:0] ' if len(nets) > 1 else ''}{name};")
        used = np.unique(np.concatenate([*(group.nets.ravel() for group in self), *ports.values()]))
        for name, nets in self.inputs.items():
            names[nets] = _port_bits(name, nets)
        given = [LOW, HIGH, *(net for nets in self.inputs.values() for net in nets)]
        lines += [f"wire {name};" for name in names[np.setdiff1d(used, given)]]
        for name, nets in self.outputs.items():
            lines += map("assign {} = {};".format, _port_bits(name, nets), names[nets])
        labels = self.labels()
        numbers: dict[str, int] = {}
        for group in self:
            pattern = f"{group.cell.name} {{0}} ({_connections(group.cell)});"
            for label, row in zip(labels[group.cell.name], names[group.nets], strict=True):
                lines.append(pattern.format(f"c{numbers.setdefault(label, len(numbers))}_{len(lines)}", *row))
        return "\n".join([*lines, "endmodule", ""]), list(numbers)


@cache
def without_indices(name: str) -> str:
    return re.sub(r"(\[[\d:]+\])+", "[*]", name)


def _port_bits(name: str, nets: list[int]) -> list[str]:
    return [name] if len(nets) == 1 else [f"{name}[{bit}]" for bit in range(len(nets))]


def _connections(cell: Cell) -> str:
    """A format string whose field k stands for the net on the cell's pin k - 1."""
    ports: dict[str, list[str]] = {}
    for column, pin in enumerate(cell.pins):
        ports.setdefault(pin.name.partition("[")[0], []).insert(0, f"{{{column + 1}}}")
    return ", ".join(
        f".{name}({bits[0] if len(bits) == 1 else '{{' + ', '.join(bits) + '}}'})"
        for name, bits in ports.items()
    )
