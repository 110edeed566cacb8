"""Estimates all four cores on IHP SG13G2, and writes the tables and the plot of docs/estimates.md."""

import argparse
import os
import re
import resource
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from saberkit.errors import SaberkitError
from saberkit.estimate import Estimate, estimate_core
from saberkit.names import DESIGNS, OPERATIONS
from saberkit_analysis.figures import style
from saberkit_analysis.published import load_published

DOCS = Path(__file__).resolve().parents[2] / "docs"
CORNERS = ("typ_1p20V_25C", "slow_1p08V_125C", "fast_1p32V_m40C")
COMMON_CLOCK_HZ = 100e6


@dataclass(frozen=True)
class Core:
    gated: Estimate
    free: Estimate

    def latency_s(self, op: str) -> float:
        return self.gated.cycles[op] / self.gated.corners[0].fmax_hz

    def saving(self, op: str) -> float:
        return 1 - self.gated.corners[0].energy_j[op] / self.free.corners[0].energy_j[op]


def run(name: str, folder: Path, rams: Sequence[Path]) -> Core:
    typical, *others = (folder / f"sg13g2_stdcell_{corner}.lib" for corner in CORNERS)
    started, cpu_before = time.monotonic(), sum(os.times()[:4])

    def progress(step: str, done: int, total: int) -> None:
        if not done:
            print(f"{name}: {step}", flush=True)

    gated = estimate_core(name, typical, corners=others, rams=rams, progress=progress)
    free = estimate_core(name, typical, rams=rams, clock_gating=False, progress=progress)
    peaks = [resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    own, tool = (peak / (1e9 if sys.platform == "darwin" else 1e6) for peak in peaks)
    elapsed, cpu = time.monotonic() - started, sum(os.times()[:4]) - cpu_before
    print(f"{name}: {elapsed:.0f} s, {cpu:.0f} s of CPU; peak so far {own:.2f} GB, {tool:.2f} GB in a tool")
    return Core(gated, free)


def table(rows: Iterable[Sequence[str]]) -> str:
    head, *body = rows
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *body])


def by_core(cores: Sequence[Core], title: str, rows: dict[str, Callable[[Core], str]]) -> str:
    return table([[title, *DESIGNS], *([name, *map(cell, cores)] for name, cell in rows.items())])


def each_op(value: Callable[[str], float], spec: str) -> str:
    return " / ".join(format(value(op), spec) for op in OPERATIONS)


def main_table(cores: Sequence[Core]) -> str:
    rows: dict[str, Callable[[Core], str]] = {
        "Logic, mm²": lambda c: f"{c.gated.logic_area_mm2:.2f}",
        "RAM macros, mm²": lambda c: f"{c.gated.ram_area_mm2:.2f}",
        "Flip-flops": lambda c: f"{sum(block.flip_flops for block in c.gated.blocks.values()):,}",
        "Fmax, MHz": lambda c: f"{c.gated.corners[0].fmax_hz / 1e6:.0f}",
        "Latency at Fmax, µs": lambda c: each_op(lambda op: c.latency_s(op) * 1e6, ".1f"),
        "Power at 100 MHz, mW": lambda c: each_op(
            lambda op: c.gated.power_w(op, COMMON_CLOCK_HZ) * 1e3, ".1f"
        ),
        "Energy, nJ": lambda c: each_op(lambda op: c.gated.corners[0].energy_j[op] * 1e9, ".0f"),
        "Energy with glitches and clock trees, nJ": lambda c: each_op(
            lambda op: c.gated.corners[0].full_energy_j[op] * 1e9, ".0f"
        ),
        "Of that in Decaps: glitches / clock trees, nJ": lambda c: " / ".join(
            f"{part['decaps'] * 1e9:.0f}"
            for part in (c.gated.corners[0].glitch_energy_j, c.gated.corners[0].clock_tree_energy_j)
        ),
        "Energy without clock gating, nJ": lambda c: each_op(
            lambda op: c.free.corners[0].energy_j[op] * 1e9, ".0f"
        ),
        "Saved by clock gating, %": lambda c: each_op(lambda op: c.saving(op) * 100, ".0f"),
        "An idle cycle with / without gating, pJ": lambda c: " / ".join(
            f"{one.corners[0].idle_cycle_energy_j * 1e12:.1f}" for one in (c.gated, c.free)
        ),
    }
    versions = cores[0].gated.tools
    origin = f"Simulated, with Yosys {versions['yosys']} and OpenSTA {versions['opensta']}."
    return f"{by_core(cores, '1.2 V, 25 °C', rows)}\n\n{origin}"


def corner_table(cores: Sequence[Core]) -> str:
    rows = [["Corner", "", *DESIGNS]]
    for index, name in [(1, "slow"), (0, "typical"), (2, "fast")]:
        at = [core.gated.corners[index] for core in cores]
        title = f"{name}, {at[0].vdd_v:g} V, {at[0].temperature_c:g} °C"
        rows.append([title, "Leakage, µW", *(f"{one.leakage_w * 1e6:.1f}" for one in at)])
        if index:
            rows.append(["", "Fmax, MHz", *(f"{one.fmax_hz / 1e6:.0f}" for one in at)])
            rows.append(["", "Decaps energy, nJ", *(f"{one.energy_j['decaps'] * 1e9:.0f}" for one in at)])
    return table(rows)


def block_table(cores: Sequence[Core]) -> str:
    rows = [["Logic in mm², Decaps energy in nJ", *DESIGNS]]
    for name, block in cores[0].gated.blocks.items():
        if block.logic_mm2 >= 0.001:  # not the few cells between the blocks
            areas = (core.gated.blocks[name].logic_mm2 for core in cores)
            energies = (core.gated.corners[0].energy_by_block_j["decaps"][name] for core in cores)
            rows.append([name, *(f"{a:.3f}, {e * 1e9:.1f}" for a, e in zip(areas, energies, strict=True))])
    return table(rows)


def path_table(cores: Sequence[Core]) -> str:
    def short(name: str) -> str:
        steps = [step for step in name.replace("[*]", "").split(".") if not step.startswith("g_")]
        steps = [step.removeprefix("u_") for step in steps if step not in ("u_datapath", "u_core")]
        return f"`{'.'.join(steps if len(steps) <= 3 else [*steps[:2], '*', steps[-1]])}`"

    paths = (core.gated.corners[0].critical_path for core in cores)
    rows = ([name, short(path.start), short(path.end)] for name, path in zip(DESIGNS, paths, strict=True))
    return table([["Critical path", "From", "To"], *rows])


def paper_table() -> str:
    def optional(value: float | None, scale: float, spec: str) -> str:
        return "not given" if value is None else format(value * scale, spec)

    head = ["Paper", "Process", "Area, mm²", "V", "Clock, MHz", "Decaps, µs", "Power, mW", "Energy, nJ"]
    rows = (
        [
            f"{paper.label}, {'silicon' if paper.silicon else 'no silicon'}",
            f"{point.process_nm} nm",
            f"{point.area_mm2:g}",
            optional(point.vdd_v, 1, "g"),
            f"{point.freq_hz / 1e6:g}",
            optional(point.latency("decaps"), 1e6, ".1f"),
            optional(point.power("decaps"), 1e3, ".4g"),
            optional(point.energy("decaps"), 1e9, ".0f"),
        ]
        for paper in load_published()
        for point in paper.points
    )
    notes = (f"- {paper.label}: {paper.note}" for paper in load_published())
    return "\n".join([table([head, *rows]), "", *notes])


def bars(axes: Axes, title: str, solid: Sequence[float], outline: Sequence[float] = ()) -> None:
    colours = [style.series_style(index)["color"] for index in range(len(DESIGNS))]
    if outline:
        axes.barh(DESIGNS, outline, 0.66, fill=False, edgecolor=colours, linewidth=0.7)
    axes.barh(DESIGNS, solid, 0.66, color=colours)
    axes.set_title(title, loc="left")
    axes.grid(axis="x")
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=4)


def plot(cores: Sequence[Core], path: Path) -> None:
    gated, free = [core.gated for core in cores], [core.free for core in cores]
    with style.journal_style():
        figure = Figure(figsize=(9, 2.5), layout="constrained")
        area, fmax, latency, power, energy = figure.subplots(1, 5, sharey=True)
        logic, total = [one.logic_area_mm2 for one in gated], [one.area_mm2 for one in gated]
        bars(area, "Logic (mm²)\noutline: with RAM", logic, total)
        typical, slow, fast = ([one.corners[k].fmax_hz / 1e6 for one in gated] for k in range(len(CORNERS)))
        bars(fmax, "Fmax (MHz)\nline: slow to fast corner", typical)
        fmax.hlines(DESIGNS, slow, fast, color=style.INK)
        bars(latency, "Decaps latency (µs)\nat Fmax", [core.latency_s("decaps") * 1e6 for core in cores])
        powers = ([one.power_w("decaps", COMMON_CLOCK_HZ) * 1e3 for one in side] for side in (gated, free))
        bars(power, "Power at 100 MHz (mW)\noutline: no clock gating", *powers)
        energies = ([one.corners[0].energy_j["decaps"] * 1e6 for one in side] for side in (gated, free))
        bars(energy, "Decaps energy (µJ)\noutline: no clock gating", *energies)
        full_uj = [one.corners[0].full_energy_j["decaps"] * 1e6 for one in gated]
        energy.plot(full_uj, DESIGNS, "D", color=style.INK, markersize=3)
        energy.set_xlabel("diamond: with glitches\nand clock trees")
        area.invert_yaxis()
        title = "SIMULATED: pre-silicon estimates on IHP SG13G2 (130 nm) at 1.2 V and 25 °C"
        figure.suptitle(title, x=0.01, ha="left", color=style.ESTIMATE, fontweight="bold")
        figure.savefig(path, dpi=180)


def missed_targets(cores: dict[str, Core]) -> list[str]:
    fmax_hz = {name: core.gated.corners[0].fmax_hz for name, core in cores.items()}
    leaders = {
        min(cores, key=lambda name: cores[name].gated.power_w(op, COMMON_CLOCK_HZ)) for op in OPERATIONS
    }
    leaders.add(min(cores, key=lambda name: cores[name].gated.logic_area_mm2))
    decaps_j = {name: core.gated.corners[0].energy_j["decaps"] for name, core in cores.items()}
    targets = {
        "every core reaches 200 MHz": min(fmax_hz.values()) >= 200e6,
        "schoolbook's Decaps takes at most 950 nJ": decaps_j["schoolbook"] <= 950e-9,
        "toomcook's Decaps takes at most 2000 nJ": decaps_j["toomcook"] <= 2000e-9,
        "some core's Decaps takes at most 550 nJ": min(decaps_j.values()) <= 550e-9,
        "toomcook has the least logic and the lowest power": leaders == {"toomcook"},
        "clock gating saves toomcook 30 %": min(map(cores["toomcook"].saving, OPERATIONS)) >= 0.3,
    }
    return [target for target, met in targets.items() if not met]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of the sg13g2_stdcell_*.lib files")
    parser.add_argument("rams", type=Path, nargs="*", help="the RAM macros' folder, if that is another")
    arguments = parser.parse_args()
    cores = [run(name, arguments.folder, arguments.rams) for name in DESIGNS]

    sections = {
        "cores": main_table(cores),
        "corners": corner_table(cores),
        "blocks": block_table(cores),
        "paths": path_table(cores),
        "papers": paper_table(),
    }
    page = DOCS / "estimates.md"
    marked = re.compile(r"(<!-- make estimates: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
    text = marked.sub(lambda part: f"{part[1]}\n{sections[part[2]]}\n\n{part[3]}", page.read_text("utf-8"))
    page.write_text(text, "utf-8")
    plot(cores, DOCS / "images" / "estimates.png")
    print(sections["cores"])
    if missed := missed_targets(dict(zip(DESIGNS, cores, strict=True))):
        sys.exit(f"Targets missed: {'; '.join(missed)}")


if __name__ == "__main__":
    try:
        main()
    except SaberkitError as error:
        sys.exit(f"{error}\ndocs/estimates.md says where the library is published.")
