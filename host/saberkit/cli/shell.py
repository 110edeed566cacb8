"""The command that keeps a bench open at a prompt."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from saberkit.cli.benches import BenchChoice, takes_bench, unopened
from saberkit.cli.options import ChipOption, ChipVariantOption
from saberkit.cli.output import remark


@takes_bench
def shell(
    choice: BenchChoice,
    script: Annotated[
        Path | None, Argument(metavar="[SCRIPT]", help="A saved session to replay, in place of the prompt.")
    ] = None,
    variant: ChipVariantOption = None,
    chip: ChipOption = "1",
) -> None:
    """Work on a powered chip at a prompt: power, clock, memory, pins, operations and current."""
    from saberkit.cli.prompt.interpreter import Interpreter, read_script
    from saberkit.experiments.plan_values import chip_names

    names = chip_names([chip])
    lines = read_script(script) if script else None
    with unopened(choice.source()) as bench:
        interpreter = Interpreter(bench, variant)
        bench.open()
        try:
            if bench.simulated:
                remark("SIMULATED: this is a virtual bench, not silicon.")
            for name in names:
                bench.assume_chip(name)
            if lines is not None:
                interpreter.play(lines, str(script))
            elif sys.stdin.isatty():
                from saberkit.cli.prompt.terminal import converse

                converse(interpreter)
                return
            else:
                for line in sys.stdin:
                    interpreter.execute(line)
                    if interpreter.finished:
                        break
        finally:
            bench.close()
    raise Exit(interpreter.status)
