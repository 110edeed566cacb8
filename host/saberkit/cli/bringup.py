"""The commands for first power-on, and for testing the memory."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Option

from saberkit.cli.benches import BenchChoice, open_bench, takes_bench
from saberkit.cli.checklist import TranscriptOption, print_line, recording
from saberkit.cli.options import ChipOption, ChipVariantOption, JsonOption
from saberkit.cli.output import print_json
from saberkit.cli.point import FreqOption, VddOption, open_at
from saberkit.cli.values import parse_variant
from saberkit.errors import ChipError

if TYPE_CHECKING:
    from saberkit.experiments.bringup import CheckResult


def _show(result: "CheckResult") -> None:
    print_line(result.status.upper() if result.cause else result.status, result.name, result.finding)
    if result.cause:
        print_line("", "likely cause", result.cause)


@takes_bench
def bringup(
    choice: BenchChoice,
    chip: ChipOption = "1",
    variant: ChipVariantOption = None,
    max_idle: Annotated[
        str, Option("--max-idle", metavar="CURRENT", help="The most that either rail may draw with no clock.")
    ] = "2mA",
    transcript: TranscriptOption = None,
    json: JsonOption = False,
) -> None:
    """Power a chip for the first time: a checklist that stops at the first failure and names its cause."""
    from saberkit.experiments.bringup import bring_up
    from saberkit_base.units import parse_quantity

    params, max_idle_a = parse_variant(variant) if variant else None, parse_quantity(max_idle, "A")
    with open_bench(choice, chip) as bench, recording(bench.transcript, transcript):
        if not json:
            print(f"Bring-up of chip {chip}" + " (simulated)" * bench.simulated)
        report = bring_up(bench, params, max_idle_a=max_idle_a, show=(lambda _: None) if json else _show)
    if json:
        errata = None if report.errata is None else sorted(report.errata)
        print_json({"chip": chip, "passed": report.failure is None, **asdict(report), "errata": errata})
    report.require_pass()


@takes_bench
def mem_test(
    choice: BenchChoice,
    vdd: VddOption = None,
    freq: FreqOption = None,
    chip: ChipOption = "1",
    json: JsonOption = False,
) -> None:
    """March through all 1024 words, looking for bad bits and for addresses that answer for others."""
    from saberkit.experiments.march import march_test

    with open_at(choice, chip, vdd, freq) as bench:
        result, simulated = march_test(bench, freq_hz=bench.clk2.tuned_hz), bench.simulated
    if json:
        print_json(
            {
                "passed": result.passed,
                "finding": result.finding,
                "errata": sorted(result.errata),
                "wrong_addresses": sorted({word.address for word in result.wrong}),
                "simulated": simulated,
            }
        )
    elif result.passed:
        print(f"pass: {result.finding}" + " (simulated)" * simulated)
    if not result.passed:
        raise ChipError(f"the memory test failed: {result.finding}")
