"""An estimate as text for a terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from saberkit.estimate.result import BlockArea, Corner, Estimate
from saberkit_base.units import format_quantity


def show(estimate: Estimate, *, detail: bool = False) -> None:
    console = Console(markup=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    gating = "with" if estimate.clock_gating else "without"
    console.print(f"Pre-silicon estimate (simulated) of the {estimate.core} core, {gating} clock gating")
    console.print(f"The mapped netlist passed {estimate.variant} KAT 0 of each operation through its pins.")
    console.print("Wires and pads are left out. Only the last energy has glitches and the clock trees in it.")
    if estimate.flip_flop_rams:
        console.print(flip_flop_notice(estimate))
    console.print(_areas(estimate))
    console.print(f"Cell area {estimate.area_mm2:.3f} mm²\n")
    for corner in estimate.corners:
        console.print(f"{corner.name}: {corner.vdd_v:g} V, {corner.temperature_c:g} °C", style="bold")
        console.print(f"RAM: {', '.join(corner.ram_libraries) or 'flip-flops'}")
        console.print(
            f"Fmax {format_quantity(corner.fmax_hz, 'Hz')}, leakage {format_quantity(corner.leakage_w, 'W')}"
        )
        console.print(_energies(estimate, corner))
        path = corner.critical_path
        console.print(f"Critical path, {path.period_s * 1e9:.2f} ns: {path.start} to {path.end}\n")
        if detail:
            console.print(*_details(corner))


def flip_flop_notice(estimate: Estimate) -> str:
    return (
        f"No macro was found for {', '.join(estimate.flip_flop_rams)}. They are built of flip-flops, "
        "which count as logic and take several times a macro's area. --ram and --ram-pins name macros."
    )


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]], *, names: int = 1) -> Table:
    """The first `names` columns hold text, and the others numbers."""
    table = Table(box=box.SIMPLE_HEAD)
    for index, heading in enumerate(headings):
        table.add_column(heading, justify="left" if index < names else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def _areas(estimate: Estimate) -> Table:
    def row(name: str, blocks: Sequence[BlockArea]) -> list[str]:
        areas = (sum(getattr(block, key) for block in blocks) for key in ("logic_mm2", "ram_mm2"))
        counts = (
            sum(getattr(block, key) for block in blocks) for key in ("cells", "flip_flops", "clock_gates")
        )
        return [name, *(f"{area:.4f}" for area in areas), *(f"{count:,}" for count in counts)]

    rows = [row(name, [block]) for name, block in estimate.blocks.items()]
    rows.append(row("total", list(estimate.blocks.values())))
    return _table(["Block", "Logic mm²", "RAM mm²", "Cells", "Flip-flops", "Clock gates"], rows)


def _energies(estimate: Estimate, corner: Corner) -> Table:
    ops = list(estimate.cycles)
    seconds = [estimate.cycles[op] / corner.fmax_hz for op in ops]
    joules = {block: [corner.energy_by_block_j[op][block] for op in ops] for block in estimate.blocks}
    joules["leakage"] = [corner.leakage_w * time for time in seconds]
    joules["total"] = [corner.energy_j[op] for op in ops]
    watts = [energy / time for energy, time in zip(joules["total"], seconds, strict=True)]
    joules["glitches"] = [corner.glitch_energy_j[op] for op in ops]
    joules[f"clock trees, of {estimate.clock_buffers:,} buffers"] = [
        corner.clock_tree_energy_j[op] for op in ops
    ]
    joules["total with both"] = [corner.full_energy_j[op] for op in ops]
    rows = [
        ["Cycles", *(str(estimate.cycles[op]) for op in ops)],
        ["Latency, µs", *(f"{time * 1e6:.2f}" for time in seconds)],
        ["Power, mW", *(f"{power * 1e3:.2f}" for power in watts)],
        *([f"Energy, nJ: {name}", *(f"{value * 1e9:.1f}" for value in row)] for name, row in joules.items()),
    ]
    return _table(["At Fmax", *ops], rows)


def _details(corner: Corner) -> list[Table]:
    total_j = sum(corner.dynamic_energy_j.values())
    stages = ([s.name, s.cell, s.pin, f"{s.arrival_s * 1e9:.3f}"] for s in corner.critical_path.stages)
    paths = ([path.start, path.end, f"{path.period_s * 1e9:.2f}"] for path in corner.next_paths)
    spots = (
        [
            s.name,
            s.kind,
            f"{s.energy_j / total_j:.1%}",
            f"{s.glitch_energy_j / total_j:+.1%}",
            "" if s.changing_share is None else f"{s.changing_share:.0%}",
        ]
        for s in corner.hotspots
    )
    return [
        _table(["Critical path", "Cell", "Pin", "ns"], stages, names=3),
        _table(["Next paths: from", "To", "ns"], paths, names=2),
        _table(["Most energy", "Kind", "Share", "Glitches add", "Edges that change a bit"], spots, names=2),
    ]
