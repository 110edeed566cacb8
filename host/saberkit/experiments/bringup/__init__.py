"""First power-on, as a checklist that stops at the first failure and names the likely cause.

    with Bench(BenchConfig.load("bench.toml")) as bench:
        report = bring_up(bench, show=print)

Each check is a function of a `Trial`. It returns what it found, or raises `Failure` or `Skipped`.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from saberkit.bench import Bench
from saberkit.errors import BenchError, InputError
from saberkit.experiments.bringup import logic, pins, saber, supplies
from saberkit.experiments.bringup.trial import (
    MAX_IDLE_A,
    CheckResult,
    Failure,
    Report,
    Skipped,
    Status,
    Trial,
)
from saberkit.profiles import BoardChip, Chip, SaberChip
from saberkit.saber import Params

__all__ = ["CheckResult", "Report", "Status", "bring_up"]

Check = Callable[[Trial], str]

_SUPPLY_CHECKS: dict[str, Check] = {
    "shorts": supplies.check_shorts,
    "core lead": supplies.check_core_lead,
    "sense leads": supplies.check_sense_leads,
    "I/O lead": supplies.check_io_lead,
    "idle currents": supplies.check_idle_currents,
}


def checklist(chip: Chip[Any, Any]) -> dict[str, Check]:
    """The checks that apply to this kind of chip. Each relies on those before it."""
    logic_checks: list[tuple[str, Check]] = [
        (op, partial(logic.check_operation, op=op)) for op in chip.operations
    ]
    if isinstance(chip, SaberChip):
        logic_checks.insert(0, ("operation pins", pins.check_operation_pins))
        logic_checks.insert(-1, ("errata", saber.check_errata))  # the words that Decaps gives depend on them
    if isinstance(chip, BoardChip):
        link_checks: dict[str, Check] = {"pins": pins.check_pins, "memory": logic.check_memory}
    else:
        link_checks = {"link": logic.check_link}
    return _SUPPLY_CHECKS | link_checks | dict(logic_checks) | {"generator": logic.check_generator}


def bring_up(
    bench: Bench,
    params: Params | None = None,
    *,
    max_idle_a: float = MAX_IDLE_A,
    show: Callable[[CheckResult], None] = lambda result: None,
) -> Report:
    """Run the checklist on the chip in the socket, and leave the bench off.

    `params` is the variant of a SABER chip. `max_idle_a` is the most that either rail may draw with the
    clock parked. `show` is given each result as it comes.
    """
    if not max_idle_a > 0:
        raise InputError(f"the highest idle current must be above zero, not {max_idle_a:g} A")
    trial = Trial(bench, bench.chip.for_plan(params.name if params else None, {}), max_idle_a)
    trial.check_settings()
    results: list[CheckResult] = []
    stopped = False
    for name, check in checklist(trial.chip).items():
        result = CheckResult(name, Status.NOT_RUN) if stopped else _run(name, check, trial)
        if result.status in (Status.FAIL, Status.BENCH_FAULT):
            stopped = True
            with suppress(BenchError):  # it has warned, and is tried again below
                bench.power_down()
        results.append(result)
        show(result)
    with suppress(*([BenchError] if stopped else [])):
        bench.power_down()
    return Report(tuple(results), bench.simulated, trial.errata, trial.cycles)


def _run(name: str, check: Callable[[Trial], str], trial: Trial) -> CheckResult:
    try:
        return CheckResult(name, Status.PASS, check(trial))
    except Skipped as reason:
        return CheckResult(name, Status.SKIPPED, str(reason))
    except Failure as failure:
        return CheckResult(name, failure.status, failure.finding, failure.cause)
    except BenchError as error:
        cause = "The bench failed, which says nothing about the chip. Try `saberkit doctor`."
        return CheckResult(name, Status.BENCH_FAULT, str(error), cause)
