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
    file: Annotated[Path, Argument(metavar="FILE", help="The table, as CSV, TSV, Markdown or xlsx.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the run.")],
    column: Annotated[
        list[str] | None,
        _told("ROLE=HEADING", "What a column holds, as in current=i_smu or ignore=#3. May be repeated."),
    ] = None,
    table: Annotated[str | None, _told("KIND", "shmoo, leakage, fmax, power or retention.")] = None,
    vdd_unit: Annotated[str | None, _told("V|mV", "The unit of the voltages.")] = None,
    freq_unit: Annotated[str | None, _told("Hz|kHz|MHz|GHz", "The unit of the frequencies.")] = None,
    current_unit: Annotated[str | None, _told("A|mA|uA|nA", "The unit of the currents.")] = None,
    power_unit: Annotated[str | None, _told("W|mW|uW", "The unit of the powers.")] = None,
    cells: Annotated[
        str | None,
        _told("errors|passfail", "Numbers count errors (0 passes), or are 1 for pass and 0 for fail."),
    ] = None,
    rows: Annotated[str | None, _told("vdd|freq", "What runs down the side of a wide shmoo.")] = None,
    decimal: Annotated[
        str | None, _told("point|comma", "The decimal mark, for numbers such as 1,200.")
    ] = None,
    vdd: Annotated[str | None, _told("VALUE", "The supply, for a table without voltages.")] = None,
    freq: Annotated[str | None, _told("VALUE", "The clock, for a table without frequencies.")] = None,
    skip: Annotated[
        list[str] | None,
        _told("TEXT", "A value that means not measured, or a row that is no die. May be repeated."),
    ] = None,
    as_written: Annotated[
        bool,
        Option(
            "--as-written",
            help="Keep negative values, values such as 9999, and dies named like sums or limits.",
            rich_help_panel=_UNITS,
        ),
    ] = False,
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
    """Turn another program's table of results into a run folder."""
    options = saberkit_analysis.ImportOptions(
        vdd_unit=vdd_unit,
        freq_unit=freq_unit,
        current_unit=current_unit,
        power_unit=power_unit,
        table=table,
        column=column or (),
        skip=skip or (),
        as_written=as_written,
        cells=cells,
        rows=rows,
        decimal=decimal,
        vdd_v=None if vdd is None else parse_quantity(vdd, "V"),
        freq_hz=None if freq is None else parse_quantity(freq, "Hz"),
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
