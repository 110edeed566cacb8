"""`saberkit estimate`: pre-silicon figures for one core."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from saberkit.cli.options import JsonOption, VariantOption
from saberkit.cli.output import print_json, remark
from saberkit.errors import InputError
from saberkit.names import DESIGNS

if TYPE_CHECKING:
    from saberkit.estimate.progress import Progress


def estimate(
    liberty: Annotated[
        list[Path],
        Option(
            "--liberty",
            metavar="FILE",
            help="The standard cells to map to, at one corner: a .lib or .lib.gz file. For a library in "
            "several files, repeat it, or give their folder or a pattern in quotes.",
        ),
    ],
    core: Annotated[str, Option("--core", metavar="NAME", help=f"One of {', '.join(DESIGNS)}.")] = DESIGNS[0],
    corners: Annotated[
        list[Path] | None,
        Option(
            "--corner",
            metavar="FILE",
            help="Another corner for the same netlist, named likewise. May be repeated.",
        ),
    ] = None,
    rams: Annotated[
        list[Path] | None,
        Option(
            "--ram",
            metavar="FILE|DIR",
            help="Liberty files of RAM macros, if they are not beside the cells'. May be repeated.",
        ),
    ] = None,
    ram_pins: Annotated[
        Path | None,
        Option("--ram-pins", metavar="FILE", help="Names the macros' control pins, unless they are IHP's."),
    ] = None,
    variant: VariantOption = "saber",
    no_clock_gating: Annotated[bool, Option("--no-clock-gating", help="Let every clock run free.")] = False,
    profile: Annotated[
        Path | None,
        Option("--write-profile", metavar="FILE", help="Write a new silicon profile, for --silicon."),
    ] = None,
    netlist: Annotated[
        Path | None, Option("--write-netlist", metavar="FILE", help="Write the gates as a new Verilog file.")
    ] = None,
    detail: Annotated[
        bool, Option("--detail", help="Also list the slowest paths and where the energy goes.")
    ] = False,
    json: JsonOption = False,
) -> None:
    """Estimate a core's area, Fmax, leakage and energy on a cell library, before silicon.

    IHP's open 130 nm cells and RAM macros are published in IHP-GmbH/IHP-Open-PDK on GitHub.
    """
    from saberkit.estimate import estimate_core, mapped_verilog, silicon_profile
    from saberkit.estimate.display import flip_flop_notice, show

    for path in filter(None, [profile, netlist]):
        _check_new(path)
    with _progress() as progress:
        result = estimate_core(
            core,
            liberty,
            corners=corners or (),
            rams=rams or (),
            ram_pins=ram_pins,
            variant=variant,
            clock_gating=not no_clock_gating,
            progress=progress,
        )
    if netlist:
        gating = not no_clock_gating
        _write(
            netlist, mapped_verilog(core, liberty, rams=rams or (), ram_pins=ram_pins, clock_gating=gating)
        )
    if profile:
        _write(profile, silicon_profile(result))
        remark(f"Away from {result.corners[0].vdd_v:g} V the profile's figures are extrapolated.")
    if json:
        if result.flip_flop_rams:
            remark(flip_flop_notice(result))
        print_json(result.to_json())
    else:
        show(result, detail=detail)


def _check_new(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists already; remove it or choose another name")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")


def _write(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    remark(f"Wrote {path}")


@contextmanager
def _progress() -> Iterator["Progress"]:
    """A bar on a terminal, and a line for each step in a log."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = [*progress.Progress.get_default_columns()[:2], progress.MofNCompleteColumn()]
    bar = progress.Progress(
        *columns,
        progress.TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    task = bar.add_task("")

    def update(step: str, done: int, total: int) -> None:
        if bar.disable and step != bar.tasks[0].description:
            remark(f"{step} ...")
        bar.update(task, description=step, completed=done, total=total)

    with bar:
        yield update
