"""The command that switches everything off."""

from saberkit.cli.benches import BenchChoice, takes_bench, unopened
from saberkit.cli.options import JsonOption
from saberkit.cli.output import print_json, remark


@takes_bench
def off(choice: BenchChoice, json: JsonOption = False) -> None:
    """Switch every output off, in order, and confirm it. It needs no tester and no chip."""
    with unopened(choice.source()) as bench:
        silent = bench.switch_off()
    outputs = [role for role in bench.config.instruments if role not in ("meter", "chamber")]
    simulated = choice.is_virtual or bench.config.virtual is not None
    for role, cause in silent.items():
        remark(f"The {role} did not answer: {cause}")
    chamber = bench.config.chamber
    if chamber and not chamber.manual:
        remark(f"The chamber is set to {chamber.rest_c:g} °C.")
    if json:
        print_json({"off": outputs, "not_reached": silent, "simulated": simulated})
    else:
        print(
            f"These {'SIMULATED ' * simulated}outputs are confirmed off: {', '.join(outputs) or 'the pins'}."
        )
