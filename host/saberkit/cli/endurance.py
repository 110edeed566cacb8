"""The command that measures an error rate."""

from typing import Annotated

from typer import Option

from saberkit.cli.benches import BenchChoice, takes_bench
from saberkit.cli.measure import AtSpeed, DryRun, Freq, Temperature, Vdd, one_step, sweep_option
from saberkit.cli.options import ChipOption, ChipVariantOption, JsonOption, OpsOption, OutOption
from saberkit.cli.running import carry_out


@takes_bench
def endurance(
    choice: BenchChoice,
    vdd: Vdd,
    freq: Freq,
    out: OutOption = None,
    op: OpsOption = None,
    attempts: Annotated[
        int | None, Option(metavar="N", min=1, help="At each point; 1000 by default.")
    ] = None,
    at_speed: AtSpeed = False,
    variant: ChipVariantOption = None,
    chip: ChipOption = "1",
    temperature: Temperature = None,
    dry_run: DryRun = False,
    json: JsonOption = False,
) -> None:
    """Repeat each operation on changing vectors, and give its error rate."""
    plan = one_step(
        choice,
        [chip],
        variant,
        temperature,
        test="endurance",
        vdd_v=sweep_option("--vdd", vdd, "V"),
        freq_hz=sweep_option("--freq", freq, "Hz"),
        ops=op,
        attempts=attempts,
        at_speed=at_speed,
    )
    carry_out(choice, plan, out, dry_run, json)
