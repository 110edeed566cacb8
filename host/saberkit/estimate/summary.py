"""Adding up a netlist's area, leakage and energy by block, by kind and by RTL name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from operator import add

import numpy as np

from saberkit.estimate.cells import ClockGate, Floats, Flop, Ram
from saberkit.estimate.clocktree import ClockTrees
from saberkit.estimate.energy import EnergyModel, Spent
from saberkit.estimate.kat import IDLE, Pass
from saberkit.estimate.netlist import Instances, Netlist
from saberkit.estimate.result import BlockArea, Corner, Hotspot, TimingPath
from saberkit.estimate.scaling import scale
from saberkit.estimate.simulator import Activity
from saberkit.estimate.technology import Technology

_HOTSPOTS = 30
_MM2_PER_UM2 = 1e-6


def _by_block(netlist: Netlist, parts: Iterable[tuple[Instances, Floats | float]]) -> dict[str, float]:
    by_place = np.zeros(len(netlist.places))
    for group, values in parts:
        np.add.at(by_place, group.places, values)
    totals = dict.fromkeys(sorted({place.block for place in netlist.places}), 0.0)
    for place, value in zip(netlist.places, by_place.tolist(), strict=True):
        totals[place.block] += value
    return totals


def block_areas(netlist: Netlist) -> dict[str, BlockArea]:
    def count(role: type) -> dict[str, float]:
        return _by_block(netlist, ((group, 1.0) for group in netlist if isinstance(group.cell.role, role)))

    def area(*, ram: bool) -> dict[str, float]:
        chosen = (group for group in netlist if isinstance(group.cell.role, Ram) == ram)
        return _by_block(netlist, ((group, group.cell.area_um2 * _MM2_PER_UM2) for group in chosen))

    columns = {
        "logic_mm2": area(ram=False),
        "ram_mm2": area(ram=True),
        "cells": count(object),
        "flip_flops": count(Flop),
        "clock_gates": count(ClockGate),
        "ram_macros": count(Ram),
    }
    return {
        block: BlockArea.model_validate({name: column[block] for name, column in columns.items()})
        for block, cells in columns["cells"].items()
        if cells
    }


def leakage_by_block(netlist: Netlist) -> dict[str, float]:
    return _by_block(netlist, ((group, group.cell.leakage_w) for group in netlist))


def _energy_by_block(netlist: Netlist, spent: Iterable[Spent]) -> dict[str, float]:
    return _by_block(netlist, ((part.group, part.joules) for part in spent))


def _by_kind(spent: Iterable[Spent]) -> dict[str, float]:
    totals = dict.fromkeys(("clock", "register", "logic", "ram"), 0.0)
    for part in spent:
        totals[part.kind] += float(part.joules.sum())
    return totals


def hotspots(netlist: Netlist, model: EnergyModel, activity: Activity) -> list[Hotspot]:
    """Where the most energy goes. A clock whose edges seldom change a bit wants a better gate."""
    labels = netlist.labels()
    joules: dict[tuple[str, str], float] = defaultdict(float)
    edges: Counter[tuple[str, str]] = Counter()
    changes: Counter[tuple[str, str]] = Counter()
    glitch_joules: dict[tuple[str, str], float] = defaultdict(float)
    for part, glitchy in zip(model.spend(activity), model.spend(activity.with_glitches()), strict=True):
        cell = part.group.cell
        keys = [(name, part.kind) for name in labels[cell.name]]
        for key, value, more in zip(keys, part.joules.tolist(), glitchy.joules.tolist(), strict=True):
            joules[key] += value
            glitch_joules[key] += more - value
        if part.kind == "clock" and isinstance(cell.role, Flop):
            toggles = activity.toggles[part.group.columns([cell.role.clock, cell.outputs[0]])]
            for key, (clock, output) in zip(keys, toggles.tolist(), strict=True):
                edges[key] += clock // 2
                changes[key] += output
    return [
        Hotspot(
            name=key[0],
            kind=key[1],
            energy_j=joules[key],
            changing_share=changes[key] / edges[key] if edges[key] else None,
            glitch_energy_j=glitch_joules[key],
        )
        for key in sorted(joules, key=lambda key: -joules[key])[:_HOTSPOTS]
    ]


def summarize_corner(
    netlist: Netlist,
    technology: Technology,
    paths: Sequence[TimingPath],
    passes: Mapping[str, Pass],
    trees: ClockTrees,
) -> Corner:
    library = technology.standard
    model = EnergyModel(netlist, library.vdd_v)
    spent = {name: list(model.spend(one.activity)) for name, one in passes.items()}
    idle_j = sum(_by_kind(spent.pop(IDLE)).values())
    by_kind = {op: _by_kind(parts) for op, parts in spent.items()}
    dynamic_j = {op: sum(kinds.values()) for op, kinds in by_kind.items()}
    leakage = leakage_by_block(netlist)
    leakage_w, fmax_hz = sum(leakage.values()), 1 / paths[0].period_s
    overall = reduce(add, (passes[op].activity for op in spent))
    energy_j = {op: joules + leakage_w * passes[op].cycles / fmax_hz for op, joules in dynamic_j.items()}
    by_block = {op: _energy_by_block(netlist, parts) for op, parts in spent.items()}
    glitches, tree_j = {}, {}
    for op, settled in by_block.items():
        activity = passes[op].activity
        glitchy = _energy_by_block(netlist, model.spend(activity.with_glitches()))
        glitches[op] = {block: glitchy[block] - joules for block, joules in settled.items()}
        tree_j[op] = trees.energy(library.cells[trees.buffer], library.vdd_v, activity.toggles)
    glitch_j = {op: sum(blocks.values()) for op, blocks in glitches.items()}
    return Corner(
        name=library.name,
        vdd_v=library.vdd_v,
        temperature_c=library.temperature_c,
        ram_libraries=[
            macro.name for macro in technology.macros if macro.cells.keys() & netlist.groups.keys()
        ],
        fmax_hz=fmax_hz,
        leakage_w=leakage_w,
        energy_j=energy_j,
        dynamic_energy_j=dynamic_j,
        glitch_energy_j=glitch_j,
        clock_tree_energy_j=tree_j,
        full_energy_j={op: joules + glitch_j[op] + tree_j[op] for op, joules in energy_j.items()},
        idle_cycle_energy_j=idle_j / passes[IDLE].cycles,
        leakage_by_block_w=leakage,
        energy_by_block_j=by_block,
        glitch_energy_by_block_j=glitches,
        energy_by_kind_j=by_kind,
        critical_path=paths[0],
        next_paths=list(paths[1:]),
        hotspots=hotspots(netlist, model, overall),
        scaling=scale(library.vdd_v, fmax_hz, leakage_w, dynamic_j),
    )
