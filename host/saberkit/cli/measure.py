"""The commands that measure into a run folder. Each makes a plan and runs it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from saberkit.cli.benches import BenchChoice, takes_bench
from saberkit.cli.options import ChipOption, ChipVariantOption, JsonOption, OpsOption, OutOption
from saberkit.cli.running import carry_out
from saberkit.errors import InputError
from saberkit_base.units import parse_quantity, parse_sweep

if TYPE_CHECKING:
    from saberkit.experiments.plan import Plan

Vdd = Annotated[str, Option("--vdd", metavar="VOLTS", help="Such as 1.2, 900mV,1V or 0.6:1.4:0.05.")]
VddOrNominal = Annotated[
    str | None,
    Option("--vdd", metavar="VOLTS", help="Such as 0.8:1.2:0.1. The chip's nominal voltage by default."),
]
Freq = Annotated[str, Option("--freq", metavar="HERTZ", help="Such as 715M or 10M:900M:10M.")]
Repeats = Annotated[
    int | None,
    Option(
        metavar="N", min=1, help="Attempts at each cell of a full scan (1), or at the edge of a search (3)."
    ),
]
Temperature = Annotated[
    float | None, Option("--temperature", metavar="CELSIUS", help="Recorded with each row.")
]
AtSpeed = Annotated[bool, Option("--at-speed", help="Load and read at the test frequency too.")]
MaxErrorRate = Annotated[
    str | None,
    Option(
        metavar="SHARE", help="Lower each Fmax until its error rate is shown to be under this, such as 1%."
    ),
]
DryRun = Annotated[bool, Option("--dry-run", help="Check the plan, and print its steps and its time.")]


def sweep_option(option: str, text: str, unit: str) -> list[float]:
    try:
        return parse_sweep(text, unit)
    except InputError as error:
        raise InputError(f"{option}: {error}") from None


def one_step(
    choice: BenchChoice, chips: object, variant: str | None, temperature_c: float | None, **step: Any
) -> "Plan":
    from saberkit.experiments.plan import Plan

    given = {key: value for key, value in step.items() if value is not None}
    return Plan.of(
        choice.chip(),
        name=step["test"],
        chips=chips,
        variant=variant,
        temperature_c=temperature_c,
        steps=[given],
    )


@takes_bench
def shmoo(
    choice: BenchChoice,
    freq: Freq,
    vdd: VddOrNominal = None,
    out: OutOption = None,
    op: OpsOption = None,
    search: Annotated[
        str,
        Option(
            metavar="edge|full|vmin", help="Follow the edge, try every cell, or find Vmin at each frequency."
        ),
    ] = "edge",
    repeats: Repeats = None,
    refine: Annotated[
        str | None, Option(metavar="HERTZ", help="Refine each Fmax to this step, such as 1M.")
    ] = None,
    max_error_rate: MaxErrorRate = None,
    at_speed: AtSpeed = False,
    variant: ChipVariantOption = None,
    chip: ChipOption = "1",
    temperature: Temperature = None,
    dry_run: DryRun = False,
    json: JsonOption = False,
) -> None:
    """Find where the chip works, over voltage and frequency."""
    from saberkit.tomlfile import choose

    search = choose("search", search, ("edge", "full", "vmin"))
    plan = one_step(
        choice,
        [chip],
        variant,
        temperature,
        **({"test": "vmin"} if search == "vmin" else {"test": "shmoo", "search": search}),
        vdd_v=None if vdd is None else sweep_option("--vdd", vdd, "V"),
        freq_hz=sweep_option("--freq", freq, "Hz"),
        ops=op,
        repeats=repeats,
        refine_hz=None if refine is None else parse_quantity(refine, "Hz"),
        max_error_rate=max_error_rate,
        at_speed=at_speed,
    )
    carry_out(choice, plan, out, dry_run, json)


@takes_bench
def leakage(
    choice: BenchChoice,
    out: OutOption = None,
    chips: Annotated[
        str | None, Option(metavar="N|ID,ID...", help="Chips 1 to N, or a list of names.")
    ] = None,
    chip: Annotated[str | None, Option(metavar="ID", help="One chip, in place of --chips.")] = None,
    vdd: VddOrNominal = None,
    temperature: Temperature = None,
    dry_run: DryRun = False,
    json: JsonOption = False,
) -> None:
    """Measure the leakage of each chip, prompting for the swaps."""
    if chips is not None and chip is not None:
        raise InputError("give --chips or --chip, not both")
    names = chips if chips is not None else ["1" if chip is None else chip]
    vdd_v = None if vdd is None else sweep_option("--vdd", vdd, "V")
    plan = one_step(choice, names, None, temperature, test="leakage", vdd_v=vdd_v)
    carry_out(choice, plan, out, dry_run, json)


@takes_bench
def power(
    choice: BenchChoice,
    vdd: Vdd,
    freq: Annotated[
        str, Option(metavar="HERTZ|fmax", help="Such as 160M,715M; or fmax, for each voltage's own.")
    ],
    out: OutOption = None,
    op: OpsOption = None,
    margin: Annotated[
        str | None, Option(metavar="SHARE", help="How far under Fmax to measure; 5% by default.")
    ] = None,
    max_error_rate: MaxErrorRate = None,
    variant: ChipVariantOption = None,
    chip: ChipOption = "1",
    temperature: Temperature = None,
    dry_run: DryRun = False,
    json: JsonOption = False,
) -> None:
    """Measure power and energy while each operation loops. With `--op idle`, also while none does."""
    vdd_v = sweep_option("--vdd", vdd, "V")
    freq_hz = freq if "fmax" in freq.lower() else sweep_option("--freq", freq, "Hz")
    plan = one_step(
        choice,
        [chip],
        variant,
        temperature,
        test="power",
        vdd_v=vdd_v,
        freq_hz=freq_hz,
        ops=op,
        margin=margin,
        max_error_rate=max_error_rate,
    )
    carry_out(choice, plan, out, dry_run, json)


@takes_bench
def retention(
    choice: BenchChoice,
    vdd: Annotated[str, Option(metavar="VOLTS", help="At which the core is held, such as 0.1:0.6:0.02.")],
    out: OutOption = None,
    hold: Annotated[str, Option(metavar="SECONDS", help="How long each voltage is held.")] = "1",
    chip: ChipOption = "1",
    temperature: Temperature = None,
    dry_run: DryRun = False,
    json: JsonOption = False,
) -> None:
    """Find the lowest voltage at which the memory keeps its data."""
    vdd_v = sweep_option("--vdd", vdd, "V")
    plan = one_step(choice, [chip], None, temperature, test="retention", vdd_v=vdd_v, hold_s=hold)
    carry_out(choice, plan, out, dry_run, json)


@takes_bench
def run(
    choice: BenchChoice,
    plan: Annotated[Path, Argument(metavar="PLAN.toml")],
    out: OutOption = None,
    dry_run: DryRun = False,
    json: JsonOption = False,
) -> None:
    """Run the tests of a plan over its chips."""
    from saberkit.experiments.plan import Plan

    carry_out(choice, Plan.load(plan, choice.chip()), out, dry_run, json)
