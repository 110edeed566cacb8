"""The commands that measure into a run folder. Each makes a plan and runs it."""

import shlex
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from saberkit.cli.benches import DEFAULT_BENCH_FILE, BenchChoice, connect, takes_bench
from saberkit.cli.options import ChipOption, JsonOption, OpsOption, OutOption, VariantOption
from saberkit.cli.output import print_json, remark
from saberkit.errors import InputError
from saberkit_base.units import parse_quantity, parse_sweep

if TYPE_CHECKING:
    from saberkit.bench import BenchConfig
    from saberkit.experiments.plan import Plan
    from saberkit.virtual import VirtualBench

Vdd = Annotated[str, Option("--vdd", metavar="VOLTS", help="Such as 1.2, 900mV,1V or 0.6:1.4:0.05.")]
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
DryRun = Annotated[bool, Option("--dry-run", help="Check the plan, and print its steps and its time.")]


def _sweep(option: str, text: str, unit: str) -> list[float]:
    try:
        return parse_sweep(text, unit)
    except InputError as error:
        raise InputError(f"{option}: {error}") from None


def _one_step(chips: object, variant: str, temperature_c: float | None, **step: Any) -> "Plan":
    from saberkit.experiments.plan import Plan

    given = {key: value for key, value in step.items() if value is not None}
    return Plan.of(
        name=step["test"], chips=chips, variant=variant, temperature_c=temperature_c, steps=[given]
    )


@contextmanager
def _resumable(folder: Path) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if (folder / "run.json").exists() and not isinstance(error, InputError):
            error.add_note(f"The rows so far are safe. To go on: saberkit resume {shlex.quote(str(folder))}")
        raise


def _point_out_gaps(plan: "Plan", config: "BenchConfig") -> None:
    """What would spoil the figures, said while there is still time to stop."""
    if plan.temperature_c is None and config.temperature_c is None:
        remark("No temperature is recorded: give --temperature, or temperature_c in the bench file.")
    if (
        config.core
        and not config.core.remote_sense
        and any(step.test in ("shmoo", "vmin") for step in plan.steps)
    ):
        remark(
            f"Without remote sense the leads{' and the meter' * bool(config.meter)} leave the pins below the "
            "set voltage, so Fmax will read low and Vmin high. `saberkit power` records the drop."
        )


def measure(choice: BenchChoice, plan: "Plan", out: Path) -> None:
    """Run a plan with a live display. All that can be checked without the bench is checked first."""
    from saberkit.cli.progress import Display
    from saberkit.experiments import runner, schedule
    from saberkit_base.store import RunWriter

    RunWriter.check_free(out)
    schedule.check(plan, choice.config())
    virtual = choice.virtual_bench(plan.temperature_c) if choice.is_virtual else None
    file = Path(choice.bench or DEFAULT_BENCH_FILE).absolute()
    origin = {"virtual": virtual.description} if virtual else {"bench_file": str(file)}
    with closing(Display()) as display, connect(virtual or choice.load_file(), display.close) as bench:
        _point_out_gaps(plan, bench.config)
        with _resumable(out):
            runner.run_plan(bench, plan, out, watcher=display, metadata=origin)


def _conclude(out: Path, as_json: bool) -> None:
    from saberkit_analysis import digest

    found = digest(out)
    if as_json:
        print_json({"run": str(out)} | found.summary)
    else:
        print("\n".join([*found.findings, *found.cautions]))
    remark(f"The run is in {out}. For its figures: saberkit report {shlex.quote(str(out))}")


def _carry_out(choice: BenchChoice, plan: "Plan", out: Path | None, dry_run: bool, as_json: bool) -> None:
    from saberkit.experiments import schedule
    from saberkit_base.store import RunWriter

    if not dry_run:
        if out is None:
            raise InputError("--out must name a folder for the run")
        measure(choice, plan, out)
        _conclude(out, as_json)
        return
    config = choice.config()
    schedule.check(plan, config)
    if out is not None:
        RunWriter.check_free(out)
    lines = schedule.describe(plan, config)
    if as_json:
        print_json({"plan": plan.record(), "steps": lines, "bench_time_s": schedule.seconds(plan)})
    else:
        print("\n".join([*lines, "This was a dry run: nothing was connected or written."]))


@takes_bench
def shmoo(
    choice: BenchChoice,
    vdd: Vdd,
    freq: Freq,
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
    at_speed: Annotated[bool, Option("--at-speed", help="Load and read at the test frequency too.")] = False,
    variant: VariantOption = "saber",
    chip: ChipOption = "1",
    temperature: Temperature = None,
    dry_run: DryRun = False,
    json: JsonOption = False,
) -> None:
    """Find where the chip works, over voltage and frequency."""
    from saberkit.tomlfile import choose

    search = choose("search", search, ("edge", "full", "vmin"))
    plan = _one_step(
        [chip],
        variant,
        temperature,
        **({"test": "vmin"} if search == "vmin" else {"test": "shmoo", "search": search}),
        vdd_v=_sweep("--vdd", vdd, "V"),
        freq_hz=_sweep("--freq", freq, "Hz"),
        ops=op,
        repeats=repeats,
        refine_hz=None if refine is None else parse_quantity(refine, "Hz"),
        at_speed=at_speed,
    )
    _carry_out(choice, plan, out, dry_run, json)


@takes_bench
def leakage(
    choice: BenchChoice,
    out: OutOption = None,
    chips: Annotated[
        str | None, Option(metavar="N|ID,ID...", help="Chips 1 to N, or a list of names.")
    ] = None,
    chip: Annotated[str | None, Option(metavar="ID", help="One chip, in place of --chips.")] = None,
    vdd: Vdd = "1.2",
    temperature: Temperature = None,
    dry_run: DryRun = False,
    json: JsonOption = False,
) -> None:
    """Measure the leakage of each chip, prompting for the swaps."""
    if chips is not None and chip is not None:
        raise InputError("give --chips or --chip, not both")
    names = chips if chips is not None else ["1" if chip is None else chip]
    plan = _one_step(names, "saber", temperature, test="leakage", vdd_v=_sweep("--vdd", vdd, "V"))
    _carry_out(choice, plan, out, dry_run, json)


@takes_bench
def power(
    choice: BenchChoice,
    vdd: Vdd,
    freq: Freq,
    out: OutOption = None,
    op: OpsOption = None,
    variant: VariantOption = "saber",
    chip: ChipOption = "1",
    temperature: Temperature = None,
    dry_run: DryRun = False,
    json: JsonOption = False,
) -> None:
    """Measure power and energy while each operation loops."""
    vdd_v, freq_hz = _sweep("--vdd", vdd, "V"), _sweep("--freq", freq, "Hz")
    plan = _one_step([chip], variant, temperature, test="power", vdd_v=vdd_v, freq_hz=freq_hz, ops=op)
    _carry_out(choice, plan, out, dry_run, json)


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

    _carry_out(choice, Plan.load(plan), out, dry_run, json)


def _bench_of_run(choice: BenchChoice, folder: Path) -> "BenchConfig | VirtualBench":
    """The bench that began the run, unless a bench file is named. Other dies would spoil its data."""
    from saberkit import tomlfile
    from saberkit.bench import BenchConfig
    from saberkit.virtual import VirtualBench
    from saberkit_base.record import read_metadata

    record = read_metadata(folder)
    if "virtual" in record and choice.bench and not choice.is_virtual:
        raise InputError(f"{folder} was begun on a virtual bench; give --bench sim, not {choice.bench}")
    if "virtual" not in record:
        if choice.is_virtual:
            raise InputError(f"{folder} was begun on a bench file, so it cannot go on with {choice.bench}")
        # The file is read afresh, since a fault is often mended by editing it.
        file = choice.bench or record.get("bench_file")
        if not (choice.bench or (file and Path(file).is_file())):
            return tomlfile.validate(BenchConfig, record["bench"], f"the bench of {folder}")
        core, profile = choice.core or record["chip"]["core"], choice.profile or record["chip"]["profile"]
        return replace(choice, bench=file, core=core, profile=profile).load_file()
    stored = VirtualBench.from_description(record["virtual"], faults=choice.fault or ())
    asked = choice.as_model().virtual_bench().description
    for option, key in {
        "core": "core",
        "profile": "chip_profile",
        "silicon": "silicon",
        "seed": "seed",
    }.items():
        if getattr(choice, option) is not None and asked[key] != stored.description[key]:
            raise InputError(
                f"{folder} was begun with another --{option}; leave it out to go on with the same"
            )
    return stored


@takes_bench
def resume(
    choice: BenchChoice,
    folder: Annotated[Path, Argument(metavar="DIR")],
    skip: Annotated[
        list[str] | None, Option(metavar="ID", help="Leave this chip out. May be repeated.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Finish a run that was cut short, on the bench that began it."""
    from saberkit.cli.progress import Display
    from saberkit.experiments import runner

    runner.stored_plan(folder)
    source = _bench_of_run(choice, folder)
    with closing(Display()) as display, connect(source, display.close) as bench, _resumable(folder):
        runner.resume(bench, folder, watcher=display, skip=skip or ())
    _conclude(folder, json)
