"""From RTL to one flat netlist: mapped units joined up, with RAM macros, clock gates and buffers."""

import os
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, as_completed

import numpy as np

from saberkit.errors import InputError
from saberkit.estimate.boolean import truth_table, variables
from saberkit.estimate.buffering import buffer_heavy_nets
from saberkit.estimate.cells import Cell, Flop
from saberkit.estimate.elaborate import HIGH, LOW, RAM_MODULE, Design, Unit, Wrapper, elaborate
from saberkit.estimate.flopram import flip_flop_ram
from saberkit.estimate.mapping import Mapped, map_unit
from saberkit.estimate.netlist import Netlist, Nets, without_indices
from saberkit.estimate.progress import Progress, quiet
from saberkit.estimate.technology import Technology

_INFERRED_GATE = "inferred_gate"  # as map.ys names it
_MAX_JOBS = 8


def synthesize(
    design: Design, technology: Technology, *, clock_gating: bool = True, progress: Progress = quiet
) -> Netlist:
    """Without `clock_gating`, the RTL's gates become wires and the inferred ones enable multiplexers."""
    if clock_gating:
        technology.clock_gate()
    progress("Elaborating the RTL", 0, 1)
    elaborated = elaborate(design)
    builder = _Builder(Netlist(elaborated.inputs, elaborated.outputs, elaborated.net_count), technology)
    units = list(elaborated.units)
    for wrapper in elaborated.wrappers:
        if wrapper.module != RAM_MODULE:
            builder.add_gate(wrapper, clock_gating)
        elif technology.has_ram(len(wrapper.ports["addr_i"])):
            builder.add_ram(wrapper)
        else:
            units += flip_flop_ram(wrapper, builder.netlist)
    mapped = _map_units(units, technology, progress)
    progress("Joining and buffering", 0, 1)
    for unit in units:
        builder.add_unit(unit, mapped[unit.logic])
    netlist = builder.finish(clock_gating)
    _replace_delay_cells(netlist, technology)
    buffer_heavy_nets(netlist, technology.buffer())
    return netlist


def _replace_delay_cells(netlist: Netlist, technology: Technology) -> None:
    """ABC takes them for buffers, and likes their small inputs."""
    for cell, buffer in technology.delay_cells():
        if group := netlist.groups.pop(cell.name, None):
            pins = {buffer.inputs[0]: group.on(cell.inputs[0]), buffer.outputs[0]: group.on(cell.outputs[0])}
            netlist.add(buffer, group.places, pins)


def _map_units(units: list[Unit], technology: Technology, progress: Progress) -> dict[str, Mapped]:
    distinct = {unit.logic: unit for unit in sorted(units, key=lambda unit: -len(unit.logic))}
    mapped: dict[str, Mapped] = {}
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_JOBS))
    try:
        jobs = {pool.submit(map_unit, unit, technology): logic for logic, unit in distinct.items()}
        progress("Mapping to gates", 0, len(jobs))
        for job in as_completed(jobs):
            mapped[jobs[job]] = job.result()
            progress("Mapping to gates", len(mapped), len(jobs))
    finally:
        pool.shutdown(cancel_futures=True)
    return mapped


class _Builder:
    def __init__(self, netlist: Netlist, technology: Technology) -> None:
        self.netlist = netlist
        self.technology = technology
        self.sources: dict[int, int] = {}
        self.places: dict[str, list[int]] = defaultdict(list)
        self.pins: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))

    def _enter(self, part: Unit | Wrapper) -> int:
        self.netlist.places.append(part.place)
        return len(self.netlist.places) - 1

    def add_unit(self, unit: Unit, mapped: Mapped) -> None:
        place = self._enter(unit)
        given = [LOW, HIGH, *unit.inputs]
        nets = np.concatenate([given, self.netlist.new_nets(mapped.net_count - len(given))])
        for name, pins in mapped.cells.items():
            self.places[name] += [place] * len(next(iter(pins.values())))
            for pin, local in pins.items():
                self.pins[name][pin] += nets[local].tolist()
        self.sources.update(zip(unit.outputs, nets[mapped.outputs].tolist(), strict=True))
        for name, keys in mapped.sources.items():
            if (cell := self.technology.cells.get(name)) and isinstance(cell.role, Flop):
                labels = [without_indices(unit.registers.get(key, unit.place.path)) for key in keys]
                for pin in cell.outputs:
                    outputs = nets[mapped.cells[name][pin]].tolist()
                    self.netlist.registers.update(zip(outputs, labels, strict=True))

    def add_gate(self, wrapper: Wrapper, clock_gating: bool) -> None:
        """The test enable is an OR in front, since not every library has a gate with that pin."""
        ports = wrapper.ports
        if not clock_gating:
            self.sources[ports["clk_o"][0]] = ports["clk_i"][0]
            return
        place, enable = [self._enter(wrapper)], ports["en_i"]
        if ports["test_en_i"] != [LOW]:
            closed = self._add_logic(self.technology.nor_gate(), place, enable, ports["test_en_i"])
            enable = self._add_logic(self.technology.inverter(), place, closed)
        self._add_gates(place, ports | {"en_i": enable})

    def _add_logic(self, cell: Cell, places: Nets, *inputs: Nets) -> list[int]:
        outputs: list[int] = self.netlist.new_nets(len(places)).tolist()
        self.netlist.add(
            cell, places, dict(zip(cell.inputs, inputs, strict=True)) | {cell.outputs[0]: outputs}
        )
        return outputs

    def _add_multiplexers(self, places: Nets, low: Nets, high: Nets, select: Nets) -> list[int]:
        if found := self.technology.multiplexer():
            cell, pins = found
            nets = dict(zip(pins, (low, high, select), strict=True))
            return self._add_logic(cell, places, *(nets[pin] for pin in cell.inputs))
        nor, deselect = (
            self.technology.nor_gate(),
            self._add_logic(self.technology.inverter(), places, select),
        )
        halves = self._add_logic(nor, places, low, select), self._add_logic(nor, places, high, deselect)
        return self._add_logic(nor, places, *halves)

    def _add_gates(self, places: list[int], ports: dict[str, list[int]]) -> None:
        cell, gate = self.technology.clock_gate()
        pins = {gate.clock: ports["clk_i"], gate.enable: ports["en_i"], gate.output: ports["clk_o"]}
        self.netlist.add(cell, places, pins)

    def add_ram(self, wrapper: Wrapper) -> None:
        """Whole macros stand side by side until they are wide enough; spare bits are tied low."""
        ports, place = wrapper.ports, [self._enter(wrapper)]
        cell, ram = self.technology.ram(len(ports["addr_i"]), len(ports["wdata_i"]))
        common = dict.fromkeys(ram.tied_high, HIGH) | dict(zip(ram.address, ports["addr_i"], strict=False))
        common[ram.clock] = ports["clk_i"][0]
        for pin, is_high in ram.control_levels(enable=True, write=True).items():
            net = ports["en_i" if pin == ram.enable else "write_i"]
            common[pin] = (net if is_high else self._add_logic(self.technology.inverter(), place, net))[0]
        for low in range(0, len(ports["wdata_i"]), len(ram.data_in)):
            pins = common | dict(zip(ram.data_in, ports["wdata_i"][low:], strict=False))
            pins |= dict(zip(ram.data_out, ports["rdata_o"][low:], strict=False))
            self.netlist.add(cell, place, {pin: [net] for pin, net in pins.items()})

    def finish(self, clock_gating: bool) -> Netlist:
        places, gates = self.places.pop(_INFERRED_GATE, []), self.pins[_INFERRED_GATE]
        for name in self.places:
            if name not in self.technology.cells:
                raise InputError(f"the RTL needs a {name}, which {self.technology.standard.path} cannot give")
            self.netlist.add(self.technology.cells[name], self.places[name], self.pins[name])
        if clock_gating:
            self._add_gates(places, gates)
        else:
            self._recirculate(gates["clk_o"], gates["en_i"])
            self.sources.update(zip(gates["clk_o"], gates["clk_i"], strict=True))
        self.netlist.connect(self.sources)
        self.netlist.sweep()
        _check_clocks(self.netlist)
        return self.netlist

    def _recirculate(self, clocks: list[int], enables: list[int]) -> None:
        """Let each flip-flop on one of `clocks` hold its value through a multiplexer instead."""
        enable_of = np.full(self.netlist.net_count, -1)
        enable_of[clocks] = enables
        for group in self.netlist:
            flop = group.cell.role
            if not isinstance(flop, Flop):
                continue
            enable = enable_of[group.on(flop.clock)]
            rows = np.flatnonzero(enable >= 0)
            if not rows.size:
                continue
            state, (data, *others) = group.cell.state_pin, variables(flop.next_state)
            if state is None or others or data not in group.cell.column:
                raise InputError(f"{group.cell.name} is no plain D flip-flop; mark it dont_use")
            places, held = group.places[rows], group.on(state)[rows].tolist()
            if truth_table(flop.next_state, (data,)) == truth_table(f"!{data}", (data,)):
                held = self._add_logic(self.technology.inverter(), places, held)
            group.on(data)[rows] = self._add_multiplexers(places, held, group.on(data)[rows], enable[rows])


def _check_clocks(netlist: Netlist) -> None:
    """The simulator and the ideal clock tree both rest on clocks that touch no logic."""
    for group in netlist:
        if group.cell.role and group.cell.role.clock not in group.cell.column:
            raise InputError(f"{netlist.labels()[group.cell.name][0]} is not clocked by a rising edge")
    is_clock = netlist.clock_nets()
    for group in netlist:
        role = group.cell.role
        pins = [pin for pin in group.cell.inputs if pin != role.clock] if role else list(group.cell.column)
        for row in np.flatnonzero(is_clock[group.columns(pins)].any(axis=1)):
            label = netlist.labels()[group.cell.name][row]
            raise InputError(f"a clock is inverted, combined or used as data in {label}")
