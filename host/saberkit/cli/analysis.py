"""The commands that work on run folders and need no bench: `report` and `export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import saberkit_analysis
from saberkit.cli.options import JsonOption
from saberkit.cli.output import print_json, remark
from saberkit_base.errors import InputError
from saberkit_base.units import parse_quantity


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
) -> None:
    """Write report.html, with journal figures and tables, from one or more runs."""
    points = [_operating_point(text) for text in yield_at or ()]
    written = saberkit_analysis.write_report(
        folders, out, chips=chip or (), yield_at=points, estimates=estimate or ()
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
    run = saberkit_analysis.load_run(folder)
    path = saberkit_analysis.export_stdf(run, out)
    if json:
        print_json({"out": str(path), "format": "STDF V4", "simulated": run.simulated})
    else:
        print(f"Wrote {path}{' (simulated)' if run.simulated else ''}")
