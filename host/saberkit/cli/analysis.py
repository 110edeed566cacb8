"""The commands that work on run folders and need no bench: `report` and `export`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import saberkit_analysis
from saberkit.cli.options import JsonOption
from saberkit.cli.output import print_json, remark
from saberkit_base.errors import InputError
from saberkit_base.units import may_mark_thousands, parse_quantity

_FIGURES, _PAPERS = "Figures", "Comparison with papers"
_LENGTH = re.compile(r"(\d{1,9}[.,]?\d*)\s*(\S*)")
_INCHES = {
    "": 1,
    "in": 1,
    "mm": 1 / 25.4,
    "cm": 1 / 2.54,
    "pt": 1 / 72.27,
}  # TeX's points, as \the\columnwidth prints
_NANOMETRES = {"": 1, "nm": 1, "um": 1e3, "µm": 1e3}
_SQUARE_MILLIMETRES = {"": 1, "mm2": 1, "mm²": 1, "um2": 1e-6, "µm²": 1e-6}


def _size(option: str, text: str | None, units: dict[str, float]) -> float | None:
    if text is None:
        return None
    found = _LENGTH.fullmatch(text.strip().lower())
    if not found or found[2] not in units or may_mark_thousands(found[1]):
        raise InputError(f"{option} takes a number in {', '.join(filter(None, units))}, not {text!r}")
    return float(found[1].replace(",", ".")) * units[found[2]]


def _option(metavar: str, text: str, panel: str) -> object:
    return Option(metavar=metavar, help=text, rich_help_panel=panel)


def _operating_point(text: str) -> tuple[float, float]:
    voltage, at, frequency = text.partition("@")
    if not at:
        raise InputError(f"--yield-at takes a voltage and a frequency, such as 1.2V@700MHz, not {text!r}")
    return parse_quantity(voltage, "V"), parse_quantity(frequency, "Hz")


def report(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Run folders. Several are overlaid.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where to write, if not in the first run's folder.")
    ] = None,
    chip: Annotated[
        list[str] | None,
        Option(metavar="ID", help="A die to draw, in place of the fastest. May be repeated."),
    ] = None,
    yield_at: Annotated[
        list[str] | None,
        Option(metavar="VDD@FREQ", help="Give the yield there, as in 1.2V@700MHz. May be repeated."),
    ] = None,
    estimate: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="Saved output of `estimate --json`, to lay over the figures. May be repeated.",
        ),
    ] = None,
    json: JsonOption = False,
    no_titles: Annotated[
        bool,
        Option("--no-titles", help="Leave the titles to the paper's captions.", rich_help_panel=_FIGURES),
    ] = False,
    style: Annotated[
        Path | None, _option("FILE", "A matplotlib style, laid over the kit's own.", _FIGURES)
    ] = None,
    width: Annotated[
        str | None, _option("W", "The width, as in 3.5in (the default), 89mm or 252pt.", _FIGURES)
    ] = None,
    no_papers: Annotated[
        bool,
        Option("--no-papers", help="Leave every paper out, of figures and tables.", rich_help_panel=_PAPERS),
    ] = False,
    papers: Annotated[Path | None, _option("FILE", "Your own list of papers, in TOML.", _PAPERS)] = None,
    name: Annotated[str | None, _option("TEXT", "Your design's name, such as 'This work'.", _PAPERS)] = None,
    process: Annotated[str | None, _option("NM", "Its process, as in 65nm.", _PAPERS)] = None,
    area: Annotated[str | None, _option("MM2", "Its area, as in 0.31mm2.", _PAPERS)] = None,
) -> None:
    """Write report.html, with journal figures and tables, from one or more runs."""
    points = [_operating_point(text) for text in yield_at or ()]
    if no_papers and papers:
        raise InputError("--no-papers and --papers contradict each other; give one")
    design = saberkit_analysis.Design(
        name, _size("--process", process, _NANOMETRES), _size("--area", area, _SQUARE_MILLIMETRES)
    )
    width_in = _size("--width", width, _INCHES)
    written = saberkit_analysis.write_report(
        folders,
        out,
        chips=chip or (),
        yield_at=points,
        estimates=estimate or (),
        papers=papers or not no_papers,
        design=design,
        titles=not no_titles,
        style=style,
        width_in=width_in,
    )
    for caution in written.cautions:
        remark(f"Note: {caution}")
    if json:
        print_json(written.summary)
    else:
        print(*written.findings, f"Report: {written.path}", sep="\n")


def export(
    folder: Annotated[Path, Argument(metavar="DIR", help="A run folder.")],
    out: Annotated[
        Path | None,
        Option(
            "--out", "--stdf", metavar="FILE", help="The file to write, if not run.stdf in the run's folder."
        ),
    ] = None,
    json: JsonOption = False,
) -> None:
    """Write a run as STDF V4, for test-data tools."""
    from saberkit_analysis.stdf import left_out
    from saberkit_analysis.wording import listing, marked

    run = saberkit_analysis.load_run(folder)
    path, missing = saberkit_analysis.export_stdf(run, out), left_out(run)
    if missing:
        remark(f"Note: not exported, since run.json describes no die's rows in them: {listing(missing, 20)}")
    if json:
        about = {"simulated": run.simulated, "basis": run.basis.value, "left_out": missing}
        print_json({"out": str(path), "format": "STDF V4", **about})
    else:
        print(marked(f"Wrote {path}", run.basis))
