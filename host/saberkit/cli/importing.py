"""The `import` command, which turns another program's table into a run folder."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import saberkit_analysis
from saberkit.cli.options import JsonOption
from saberkit.cli.output import print_json, remark
from saberkit_base.units import parse_quantity

_UNITS = "What the file does not say"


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
