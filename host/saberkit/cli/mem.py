"""The commands that reach the chip's memory."""

from typing import Annotated

from typer import Argument, Typer

from saberkit.cli.benches import BenchChoice, takes_bench
from saberkit.cli.options import ChipOption, JsonOption
from saberkit.cli.output import print_json
from saberkit.cli.point import VddOption, open_at
from saberkit.cli.values import parse_integer, parse_word
from saberkit.errors import ChipError

app = Typer(
    no_args_is_help=True,
    help="Read, write or test the chip's memory. Each command ends with the power off, which erases it.",
)

Address = Annotated[str, Argument(metavar="ADDR", help="0 to 1023, in decimal or after 0x.")]


def _show(address: int, words: list[int], simulated: bool, as_json: bool) -> None:
    if as_json:
        print_json({"address": address, "words": [f"{word:016x}" for word in words], "simulated": simulated})
        return
    if simulated:
        print("# simulated")
    for offset, word in enumerate(words):
        print(f"{address + offset:4}  {word:016x}")


@app.command()
@takes_bench
def read(
    choice: BenchChoice,
    address: Address,
    count: Annotated[str, Argument(metavar="[COUNT]")] = "1",
    vdd: VddOption = None,
    chip: ChipOption = "1",
    json: JsonOption = False,
) -> None:
    """Print words as they are after power-up."""
    from saberkit.chip.job import check_span
    from saberkit.experiments.operations import read_memory

    first, size = parse_integer(address, "the address"), parse_integer(count, "the count")
    check_span(first, size)
    with open_at(choice, chip, vdd) as bench:
        _show(first, read_memory(bench, first, size), bench.simulated, json)


@app.command()
@takes_bench
def write(
    choice: BenchChoice,
    address: Address,
    words: Annotated[list[str], Argument(metavar="WORD...", help="64-bit words in hex.")],
    vdd: VddOption = None,
    chip: ChipOption = "1",
    json: JsonOption = False,
) -> None:
    """Write words, and print them as they read back."""
    from saberkit.chip.job import check_span
    from saberkit.experiments.operations import read_memory, write_memory

    first, values = parse_integer(address, "the address"), [parse_word(word) for word in words]
    check_span(first, len(values))
    with open_at(choice, chip, vdd) as bench:
        write_memory(bench, first, values)
        found = read_memory(bench, first, len(values))
        _show(first, found, bench.simulated, json)
    for offset, (value, word) in enumerate(zip(values, found, strict=True)):
        if word != value:
            raise ChipError(f"address {first + offset} reads back as {word:016x}, not {value:016x}")
