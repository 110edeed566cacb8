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
    {"test": "leakage"},
    {"test": "shmoo", "best": True, "vdd_v": "0.6:1.4:0.05", "freq_hz": "10M:900M:10M"},
    {"test": "power", "best": True, "vdd_v": "0.65,0.7,0.8,1.0,1.2", "freq_hz": "fmax"},
    {"test": "power", "best": True, "ops": "encaps,idle", "freq_hz": "160M"},
    {
        "test": "endurance",
        "best": True,
        "ops": "encaps",
        "vdd_v": 0.8,
        "freq_hz": "288M:290M:1M",
        "attempts": 25,
    },
    {"test": "retention", "best": True, "vdd_v": "0.2:0.4:0.025"},
]
# Every step of a plan runs at every temperature, so these few have a run of their own.
TEMPERATURES_C = [25, 55, 85]
TEMPERATURE_STEPS = [
    {"test": "leakage"},
    {"test": "shmoo", "ops": "encaps", "freq_hz": "10M:900M:10M"},
    {"test": "power", "ops": "encaps", "freq_hz": "160M"},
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
    """Run a low-power campaign on 25 virtual dies, and write the report."""
    from saberkit.experiments.plan import Plan

    out = out or _free_folder()
    choice = replace(choice, bench=choice.bench or "sim")
    measure(choice, Plan.of(name="demo", chips=25, variant=variant, steps=STEPS), out)
    heated = Plan.of(name="demo", variant=variant, temperatures_c=TEMPERATURES_C, steps=TEMPERATURE_STEPS)
    measure(choice, heated, out / "temperature")

    from saberkit_analysis import write_report

    report, over_temperature = write_report([out]), write_report([out / "temperature"])
    if json:
        print_json(report.summary)
    else:
        print("\n".join(report.findings))
        print(f"The report is {report.path}")
        print(f"One die against temperature is in {over_temperature.path}")
