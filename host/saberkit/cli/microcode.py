"""The commands for micro-programs."""

from typing import Annotated

from typer import Argument, Option, Typer

from saberkit.cli.benches import BenchChoice, takes_bench
from saberkit.cli.options import ChipOption, JsonOption, VariantOption
from saberkit.cli.output import print_json
from saberkit.cli.point import FreqOption, VddOption, open_at
from saberkit.cli.values import parse_variant

app = Typer(
    no_args_is_help=True,
    help="Assemble and run micro-programs, which exercise one block. shmoo and power take them by --op.",
)

Source = Annotated[str, Argument(metavar="NAME|FILE", help="A ready program, or a file of assembly.")]


@app.command("list")
def list_ready(json: JsonOption = False) -> None:
    """Name the ready programs."""
    from saberkit.microcode import READY

    if json:
        print_json(READY)
        return
    for name, summary in READY.items():
        print(f"{name:14} {summary}")


@app.command()
def assemble(source: Source, variant: VariantOption = "saber", json: JsonOption = False) -> None:
    """Check a program and print its words. Needs no bench."""
    from saberkit.microcode import load, program_job
    from saberkit.microcode.mnemonics import disassemble

    params = parse_variant(variant)
    program = load(source, params)
    program_job(program, params)  # finds what would stall the chip or race
    listing = [(f"{one.encode():016x}", disassemble(one)) for one in program.instructions]
    if json:
        print_json({"instructions": [{"word": word, "text": text} for word, text in listing]})
        return
    for word, text in listing:
        print(f"{word}  {text}")


@app.command()
@takes_bench
def run(
    choice: BenchChoice,
    source: Source,
    vector: Annotated[int, Option(min=0, metavar="N", help="Chooses the random operands.")] = 0,
    variant: VariantOption = "saber",
    vdd: VddOption = None,
    freq: FreqOption = None,
    chip: ChipOption = "1",
    json: JsonOption = False,
) -> None:
    """Run a program once, check every word that it writes, and print them."""
    from saberkit.experiments.programs import run_program
    from saberkit.microcode import program_job

    job = program_job(source, parse_variant(variant), vector)
    with open_at(choice, chip, vdd, freq) as bench:
        result, simulated = run_program(bench, job), bench.simulated
    outputs = [(at.address, [f"{word:016x}" for word in at.words]) for at in result.outputs]
    if json:
        written = [{"address": address, "words": words} for address, words in outputs]
        print_json({"program": job.name, "cycles": result.cycles, "outputs": written, "simulated": simulated})
        return
    print(f"# {job.name} passed in {result.cycles} cycles" + ", simulated" * simulated)
    for first, words in outputs:
        for address, word in enumerate(words, first):
            print(f"{address:4}  {word}")
