"""Gate-level simulation of a netlist, by the functions that the library gives for its cells."""

import ctypes
import platform
import weakref
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from saberkit.cache import cached, digest
from saberkit.errors import InputError
from saberkit.estimate import tools
from saberkit.estimate.boolean import truth_table, variables
from saberkit.estimate.cells import ClockGate, Floats, Flop, Ram
from saberkit.estimate.elaborate import LOW
from saberkit.estimate.netlist import Instances, Ints, Netlist
from saberkit.estimate.signals import Signals
from saberkit.toolchain import compiler

SOURCE = Path(__file__).with_name("gatesim.cpp")
SOURCES = (SOURCE, SOURCE.with_name("glitches.h"))
_GATE_INPUTS = 6
_TICKS_PER_GATE = 16  # time is counted in this part of the median gate's delay


@dataclass(frozen=True)
class Activity:
    """`toggles` counts each net's settled changes, and `glitches` those that it makes on the way.

    `ram_edges` has a row for each macro, in netlist order, and a column for 2 * enable + write.
    """

    toggles: Ints
    ram_edges: Ints
    glitches: Ints

    def __add__(self, other: "Activity") -> "Activity":
        return Activity(
            self.toggles + other.toggles, self.ram_edges + other.ram_edges, self.glitches + other.glitches
        )

    def with_glitches(self) -> "Activity":
        """The same, with each glitch as a toggle like any other."""
        return Activity(self.toggles + self.glitches, self.ram_edges, np.zeros_like(self.glitches))


@cache
def _engine() -> ctypes.CDLL:
    flags = ["-std=c++17", "-O2", "-shared", "-fPIC"]
    key = digest(*SOURCES, tools.version("c++"), *compiler(), platform.machine(), *flags)
    built = cached(f"estimate/simulator/{key}.so", lambda path: tools.run("c++", *flags, SOURCE, "-o", path))
    engine = ctypes.CDLL(str(built))
    handle, number = ctypes.c_void_p, ctypes.c_int64
    array = np.ctypeslib.ndpointer(flags="C_CONTIGUOUS")
    for name, result, arguments in [
        ("sim_create", handle, [number, number, array, array, array]),
        ("sim_destroy", None, [handle]),
        ("sim_add_flops", None, [handle, number, array]),
        ("sim_add_clock_gates", None, [handle, number, array]),
        ("sim_add_ram", None, [handle, number, number, number, array]),
        ("sim_load_delays", None, [handle, array]),
        ("sim_count_glitches", None, [handle, number]),
        ("sim_set", None, [handle, number, number]),
        ("sim_get", number, [handle, number]),
        ("sim_pulse", None, [handle, number]),
        ("sim_take_counts", None, [handle, array, array, array]),
    ]:
        function = getattr(engine, name)
        function.restype, function.argtypes = result, arguments
    return engine


class _Gates:
    """Cells as truth tables. A flip-flop's inner functions get nets beyond the netlist's own."""

    def __init__(self, net_count: int) -> None:
        self.net_count = net_count
        self.outputs = [np.zeros(0, np.int64)]
        self.inputs = [np.zeros((0, _GATE_INPUTS), np.int64)]
        self.tables = [np.zeros(0, np.uint64)]
        self.flops: list[Ints] = []

    def _new_nets(self, count: int) -> Ints:
        self.net_count += count
        return np.arange(self.net_count - count, self.net_count)

    def _add(self, function: str, nets: dict[str, Ints], outputs: Ints) -> Ints:
        names = variables(function)
        if len(names) > _GATE_INPUTS or not nets.keys() >= set(names):
            raise InputError(f"cannot simulate a cell whose function is {function!r}; mark it dont_use")
        inputs = np.full((len(outputs), _GATE_INPUTS), LOW)
        for column, name in enumerate(names):
            inputs[:, column] = nets[name]
        self.outputs.append(outputs)
        self.inputs.append(inputs)
        self.tables.append(np.full(len(outputs), truth_table(function, names), np.uint64))
        return outputs

    def add_logic(self, group: Instances) -> None:
        nets = {pin: group.on(pin) for pin in group.cell.inputs}
        for pin in group.cell.outputs:
            self._add(group.cell.pin(pin).function, nets, group.on(pin))

    def add_flops(self, group: Instances, flop: Flop) -> None:
        cell, count = group.cell, len(group.places)
        nets = {pin: group.on(pin) for pin in cell.inputs}
        state = nets[flop.state] = group.on(cell.state_pin) if cell.state_pin else self._new_nets(count)
        self._add(f"({flop.state} + ({flop.preset})) * !({flop.clear})", nets, state)
        others = {pin: cell.pin(pin).function for pin in cell.outputs if pin != cell.state_pin}
        if flop.inverse in variables(flop.next_state, *others.values()):
            nets[flop.inverse] = self._add(f"!{flop.state}", nets, self._new_nets(count))
        for pin, function in others.items():
            self._add(function, nets, group.on(pin))
        data = nets.get(flop.next_state)
        if data is None:
            data = self._add(flop.next_state, nets, self._new_nets(count))
        self.flops.append(np.column_stack([nets[flop.clock], data, state]))


def delay_ticks(netlist: Netlist, net_count: int) -> NDArray[np.uint16]:
    """For each net, the delay from each input of its gate, or from the clock of its flip-flop or macro."""
    signals = Signals(netlist)
    seconds: Floats = np.zeros((net_count, _GATE_INPUTS))
    for group in netlist:
        role = group.cell.role
        for pin in group.cell.outputs:
            if role:  # all columns: an output may be a gate on a flip-flop's inner state
                seconds[group.on(pin)] = signals.delay(group, pin, role.clock)[:, np.newaxis]
                continue
            for column, cause in enumerate(variables(group.cell.pin(pin).function)):
                seconds[group.on(pin), column] = signals.delay(group, pin, cause)
    tick_s = np.median(seconds[seconds > 0]) / _TICKS_PER_GATE if seconds.max() > 0 else 1.0
    return np.asarray(np.clip(np.rint(seconds / tick_s), 1, np.iinfo(np.uint16).max), np.uint16)


class Simulator:
    """Drives a netlist by its ports. Registers and RAM start from a fixed random state."""

    def __init__(self, netlist: Netlist) -> None:
        self._netlist = netlist
        self._engine = _engine()
        gates = _Gates(netlist.net_count)
        for group in netlist:
            if isinstance(group.cell.role, Flop):
                gates.add_flops(group, group.cell.role)
            elif group.cell.role is None:
                gates.add_logic(group)
        self._net_count = gates.net_count
        outputs, inputs = np.concatenate(gates.outputs), np.concatenate(gates.inputs)
        tables = np.concatenate(gates.tables)
        self._handle = self._engine.sim_create(gates.net_count, len(outputs), outputs, inputs, tables)
        if not self._handle:
            raise InputError("the netlist has a combinational loop")
        weakref.finalize(self, self._engine.sim_destroy, self._handle)
        self._engine.sim_load_delays(self._handle, delay_ticks(netlist, gates.net_count))

        for rows in gates.flops:
            self._engine.sim_add_flops(self._handle, len(rows), rows)
        self._ram_count = 0
        for group in netlist:
            if isinstance(role := group.cell.role, ClockGate):
                rows = np.ascontiguousarray(group.columns([role.clock, role.enable, role.output]))
                self._engine.sim_add_clock_gates(self._handle, len(rows), rows)
            elif isinstance(role, Ram):
                self._add_rams(group, role)

    def _add_rams(self, group: Instances, ram: Ram) -> None:
        pins = [ram.clock, ram.enable, ram.write, *ram.address, *ram.data_in, *ram.data_out]
        active_low = 2 * (ram.enable in ram.active_low) + (ram.write in ram.active_low)
        for nets in np.ascontiguousarray(group.columns(pins)):
            self._engine.sim_add_ram(self._handle, len(ram.address), len(ram.data_in), active_low, nets)
            self._ram_count += 1

    def set(self, **ports: int) -> None:
        for name, value in ports.items():
            for bit, net in enumerate(self._netlist.inputs[name]):
                self._engine.sim_set(self._handle, net, value >> bit & 1)

    def get(self, port: str) -> int:
        nets = self._netlist.outputs[port]
        return sum(self._engine.sim_get(self._handle, net) << bit for bit, net in enumerate(nets))

    def pulse(self, clock: str) -> None:
        """Give a rising and a falling edge."""
        self._engine.sim_pulse(self._handle, self._netlist.inputs[clock][0])

    def count_glitches(self, on: bool) -> None:
        """Switch this just after `take_activity`. While it is on, the simulation is several times slower."""
        self._engine.sim_count_glitches(self._handle, on)

    def take_activity(self) -> Activity:
        """What has happened since the last call."""
        toggles, replayed = np.zeros((2, self._net_count), np.int64)
        ram_edges = np.zeros((self._ram_count, 4), np.int64)
        self._engine.sim_take_counts(self._handle, toggles, replayed, ram_edges)
        own = slice(self._netlist.net_count)
        return Activity(toggles[own], ram_edges, np.maximum(replayed - toggles, 0)[own])
