"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from saberkit.names import DESIGNS, OPERATIONS, VARIANTS

_VIRTUAL = "Virtual bench"

JsonOption = Annotated[bool, Option("--json", help="Print JSON alone on standard output.")]
OutOption = Annotated[
    Path | None, Option("--out", metavar="DIR", help="A new folder for the run. Required, but for a dry run.")
]
BenchOption = Annotated[
    str | None,
    Option(
        "--bench",
        envvar="SABERKIT_BENCH",
        metavar="FILE|sim",
        help="A bench file (./bench.toml by default), or sim, sim:model, sim:rtl or sim:elf.",
    ),
]
ChipOption = Annotated[str, Option("--chip", metavar="ID", help="Your name for the chip in the socket.")]
VariantOption = Annotated[str, Option("--variant", metavar="|".join(VARIANTS), help="The Saber variant.")]
ChipVariantOption = Annotated[
    str | None,
    Option("--variant", metavar="|".join(VARIANTS), help="The variant of a SABER chip; saber by default."),
]
CoreOption = Annotated[
    str | None, Option("--core", metavar="NAME", help=f"The chip's core: {', '.join(DESIGNS)}.")
]
OpenGatesOption = Annotated[
    bool, Option("--open-gates", help="Force every clock gate of our chip open, to see what gating saves.")
]
ProfileOption = Annotated[
    str | None,
    Option(
        "--profile",
        metavar="NAME|FILE.py",
        help="saberkit for our chip, published for the fabricated one, or the file of your own.",
    ),
]
OpsOption = Annotated[
    list[str] | None,
    Option(
        "--op",
        metavar="OP",
        help=f"{', '.join(OPERATIONS)} or a micro-program; all by default. May be repeated.",
    ),
]
SiliconOption = Annotated[
    str | None,
    Option("--silicon", metavar="NAME|FILE", help="The dies' silicon profile.", rich_help_panel=_VIRTUAL),
]
SeedOption = Annotated[
    int | None, Option("--seed", min=0, help="Seeds noise and instrument errors.", rich_help_panel=_VIRTUAL)
]
FaultOption = Annotated[
    list[str] | None,
    Option(
        "--fault",
        metavar="NAME",
        help="A fault to rehearse with; see `saberkit sim faults`. May be repeated.",
        rich_help_panel=_VIRTUAL,
    ),
]
RtlOption = Annotated[
    Path | None,
    Option(
        "--rtl", metavar="FILE", help="A TOML file that names other RTL to run.", rich_help_panel=_VIRTUAL
    ),
]
