"""The voltage and the clock of a command that works at one point."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Option

from saberkit.cli.benches import BenchChoice, open_bench
from saberkit.cli.output import remark

if TYPE_CHECKING:
    from saberkit.bench import Bench

VddOption = Annotated[
    str | None, Option("--vdd", metavar="V", help="The core voltage; the nominal one by default.")
]
FreqOption = Annotated[
    str | None, Option("--freq", metavar="F", help="The clock, such as 500M; a safe one by default.")
]


@contextmanager
def open_at(choice: BenchChoice, chip: str, vdd: str | None, freq: str | None = None) -> Iterator["Bench"]:
    """The chosen bench. If either option is given the chip is powered, but only once both are checked."""
    from saberkit.experiments.single import Conditions, set_point
    from saberkit_base.units import parse_quantity

    vdd_v = None if vdd is None else parse_quantity(vdd, "V")
    freq_hz = None if freq is None else parse_quantity(freq, "Hz")
    with open_bench(choice, chip) as bench:
        if (vdd_v, freq_hz) != (None, None):
            set_point(bench, vdd_v, freq_hz)
            remark(f"At {Conditions.of(bench)}.")
        yield bench
