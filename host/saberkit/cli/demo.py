"""The whole chain in one command."""

from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Option

from saberkit.cli.benches import BenchChoice, takes_bench
from saberkit.cli.options import JsonOption, VariantOption
from saberkit.cli.output import print_json
from saberkit.cli.running import measure

STEPS = [
    {"test": "leakage", "vdd_v": 1.2},
    {"test": "shmoo", "best": True, "vdd_v": "0.6:1.4:0.05", "freq_hz": "10M:900M:10M"},
    {"test": "power", "best": True, "vdd_v": 1.2, "freq_hz": ["160M", "715M"]},
    {"test": "power", "best": True, "vdd_v": 0.7, "freq_hz": "10M"},
]


def _free_folder() -> Path:
    folders = (Path("runs", "demo" if number == 1 else f"demo-{number}") for number in count(1))
    return next(folder for folder in folders if not folder.exists())


@takes_bench
def demo(
    choice: BenchChoice,
    out: Annotated[Path | None, Option(metavar="DIR", help="A new folder; runs/demo by default.")] = None,
    variant: VariantOption = "saber",
    json: JsonOption = False,
) -> None:
    """Characterize 25 virtual dies and write the report."""
    from saberkit.experiments.plan import Plan

    out = out or _free_folder()
    plan = Plan.of(name="demo", chips=25, variant=variant, steps=STEPS)
    measure(replace(choice, bench=choice.bench or "sim"), plan, out)

    from saberkit_analysis import write_report

    report = write_report([out])
    if json:
        print_json(report.summary)
    else:
        print("\n".join([*report.findings, f"The report is {report.path}"]))
