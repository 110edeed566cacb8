"""The whole flow for one core: synthesis, known-answer tests on the gates, timing and energy."""

from collections.abc import Sequence
from pathlib import Path

from saberkit.cache import cached, digest
from saberkit.chip import Target
from saberkit.estimate import tools
from saberkit.estimate.clocktree import size_clock_trees
from saberkit.estimate.elaborate import Design
from saberkit.estimate.kat import run_jobs
from saberkit.estimate.macros import RamPins
from saberkit.estimate.progress import Progress, quiet
from saberkit.estimate.result import Estimate
from saberkit.estimate.summary import block_areas, summarize_corner
from saberkit.estimate.synthesis import synthesize
from saberkit.estimate.technology import Technology, load_corners
from saberkit.estimate.timing import worst_paths
from saberkit.names import DESIGNS, OPERATIONS, VARIANTS
from saberkit.saber.params import PARAMS
from saberkit.tomlfile import choose
from saberkit.toolchain import source_root

Places = Path | str | Sequence[Path | str]


def chip_sources() -> tuple[Path, ...]:
    listing = source_root() / "chip_rtl" / "saber_chip.f"
    lines = (line.partition("//")[0].strip() for line in listing.read_text(encoding="utf-8").splitlines())
    return tuple(listing.parent / line for line in lines if line)


def chip_design(core: str, clock_gating: bool = True) -> Design:
    parameters = {"Core": DESIGNS.index(core), "ClockGating": int(clock_gating)}
    return Design(chip_sources(), "saber_chip", "clk2", parameters, containers=("u_datapath",))


def _technologies(
    liberty: Places, corners: Sequence[Path | str], rams: Sequence[Path | str], ram_pins: Path | str | None
) -> list[Technology]:
    cells = [liberty] if isinstance(liberty, Path | str) else liberty
    pins = RamPins.load(Path(ram_pins)) if ram_pins else None
    return load_corners([*map(Path, cells)], [*map(Path, corners)], [*map(Path, rams)], pins)


def mapped_verilog(
    core: str,
    liberty: Places,
    *,
    rams: Sequence[Path | str] = (),
    ram_pins: Path | str | None = None,
    clock_gating: bool = True,
) -> str:
    """The netlist that `estimate_core` times and simulates for the same arguments."""
    design = chip_design(choose("core", core, DESIGNS), clock_gating)
    (technology,) = _technologies(liberty, (), rams, ram_pins)
    tools.check_tools()
    verilog, labels = synthesize(design, technology, clock_gating=clock_gating).verilog(design.top)
    return "".join(f"// c{number}_*: {label}\n" for number, label in enumerate(labels)) + verilog


def estimate_core(
    core: str,
    liberty: Places,
    *,
    corners: Sequence[Path | str] = (),
    rams: Sequence[Path | str] = (),
    ram_pins: Path | str | None = None,
    variant: str = "saber",
    clock_gating: bool = True,
    progress: Progress = quiet,
) -> Estimate:
    """Map `core` to the cells in `liberty`, and give its figures there and at each of `corners`.

    Each name is a Liberty file, a folder or a pattern, and a library may be split over several.
    `rams` names RAM macros; without it they are sought beside each library. `ram_pins` is the file that
    names their control pins, unless those are IHP's. A RAM that finds no macro is built of flip-flops,
    and listed in `flip_flop_rams`. A netlist that fails a known-answer test raises `ChipError`.
    """
    core, variant = choose("core", core, DESIGNS), choose("variant", variant, VARIANTS)
    progress("Reading the libraries", 0, 1)
    technologies = _technologies(liberty, corners, rams, ram_pins)
    tools.check_tools()
    design = chip_design(core, clock_gating)
    jobs = [Target(PARAMS[variant]).official_job(op, 0) for op in OPERATIONS]
    versions = {"yosys": " ".join(tools.version("yosys").split()[1:2]), "opensta": tools.version("sta")}

    def make(path: Path) -> None:
        netlist = synthesize(design, technologies[0], clock_gating=clock_gating, progress=progress)
        views = [netlist.at_corner(technology) for technology in technologies]
        passes = run_jobs(netlist, jobs, progress)
        trees = size_clock_trees(netlist, technologies[0].buffer())
        figures = []
        for index, (view, technology) in enumerate(zip(views, technologies, strict=True)):
            progress("Timing and weighing", index, len(views))
            paths = worst_paths(view, design, technology)
            figures.append(summarize_corner(view, technology, paths, passes, trees))
        estimate = Estimate(
            core=core,
            variant=variant,
            clock_gating=clock_gating,
            tools=versions,
            cycles={op: passes[op].cycles for op in OPERATIONS},
            blocks=block_areas(netlist),
            clock_buffers=trees.buffer_count,
            flip_flop_rams=netlist.flip_flop_rams,
            corners=figures,
        )
        path.write_text(estimate.model_dump_json(), encoding="utf-8")

    flow = [*Path(__file__).parent.glob("*.*"), *(source_root() / "chip_rtl" / "syn").glob("*.*")]
    macros = [cell.role for macro in technologies[0].macros for cell in macro.cells.values()]
    key = digest(
        repr((design.parameters, jobs, versions, macros)),
        *(text for technology in technologies for text in technology.files.values()),
        *(path.read_bytes() for path in (*design.sources, *sorted(flow))),
    )
    return Estimate.model_validate_json(cached(f"estimate/results/{key}.json", make).read_bytes())
