"""The commands that work on run folders and need no bench: `report`, `import` and `export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import saberkit_analysis
from saberkit.cli.options import JsonOption
from saberkit.cli.output import print_json, remark
from saberkit_base.errors import InputError
from saberkit_base.units import parse_quantity

_UNITS = "What the file does not say"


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


def _told(metavar: str, text: str) -> object:
    return Option(metavar=metavar, help=text, rich_help_panel=_UNITS)


def import_(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A shmoo or leakage table, long or wide: CSV, TSV or xlsx.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the run.")],
    vdd_unit: Annotated[str | None, _told("V|mV", "The unit of the voltages.")] = None,
    freq_unit: Annotated[str | None, _told("Hz|kHz|MHz|GHz", "The unit of the frequencies.")] = None,
    current_unit: Annotated[str | None, _told("A|mA|uA|nA", "The unit of the leakage currents.")] = None,
    cells: Annotated[
        str | None,
        _told("errors|passfail", "Numbers count errors (0 passes), or are 1 for pass and 0 for fail."),
    ] = None,
    rows: Annotated[str | None, _told("vdd|freq", "What runs down the side of a wide shmoo.")] = None,
    decimal: Annotated[
        str | None, _told("point|comma", "The decimal mark, for numbers such as 1,200.")
    ] = None,
    vdd: Annotated[str | None, _told("VALUE", "The supply, for a table without voltages.")] = None,
    chip: Annotated[str | None, _told("ID", "The chip's name; by default, the file's.")] = None,
    op: Annotated[str | None, _told("OP", "What the chip was running.")] = None,
    temperature: Annotated[
        float | None, _told("CELSIUS", "The temperature; of several in the file, the one to take.")
    ] = None,
    sheet: Annotated[str | None, _told("NAME", "The sheet of a workbook.")] = None,
    simulated: Annotated[
        bool, Option("--simulated", help="The data come from a simulation.", rich_help_panel=_UNITS)
    ] = False,
    json: JsonOption = False,
) -> None:
    """Turn another program's shmoo or leakage table into a run folder."""
    options = saberkit_analysis.ImportOptions(
        vdd_unit=vdd_unit,
        freq_unit=freq_unit,
        current_unit=current_unit,
        cells=cells,
        rows=rows,
        decimal=decimal,
        vdd_v=None if vdd is None else parse_quantity(vdd, "V"),
        chip=chip,
        op=op,
        temperature_c=temperature,
        sheet=sheet,
        simulated=simulated,
    )
    run = saberkit_analysis.import_table(file, out, options)
    imported = run.metadata["imported"]
    for note in imported["notes"]:
        remark(f"Note: {note}")
    if json:
        print_json({"out": str(out), "simulated": run.simulated, **imported})
    else:
        kind = f"simulated {imported['table']}" if run.simulated else imported["table"]
        print(f"Imported {imported['rows']:,} {kind} rows to {out}")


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
