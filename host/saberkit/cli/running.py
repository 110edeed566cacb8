"""Running a plan from the command line: its checks, its live display, and what is said at the end."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from saberkit.cli.benches import DEFAULT_BENCH_FILE, BenchChoice, connect
from saberkit.cli.output import print_json, remark
from saberkit.errors import InputError
from saberkit_base.shell import command_line

if TYPE_CHECKING:
    from saberkit.bench import BenchConfig
    from saberkit.experiments.plan import Plan


@contextmanager
def resumable(folder: Path) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if (folder / "run.json").exists() and not isinstance(error, InputError):
            error.add_note(
                f"The rows so far are safe. To go on: {command_line('saberkit', 'resume', folder)}"
            )
        raise


def _point_out_gaps(plan: "Plan", config: "BenchConfig") -> None:
    """What would spoil the figures, said while there is still time to stop."""
    from saberkit_base.rows import ShmooRow

    if plan.temperatures == (None,) and config.temperature_c is None:
        remark("No temperature is recorded: give --temperature, or temperature_c in the bench file.")
    if config.core and not config.core.remote_sense and any(ShmooRow in step.tables for step in plan.steps):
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
        with resumable(out):
            runner.run_plan(bench, plan, out, watcher=display, metadata=origin)


def conclude(out: Path, as_json: bool) -> None:
    from saberkit_analysis import digest

    found = digest(out)
    if as_json:
        print_json({"run": str(out)} | found.summary)
    else:
        print("\n".join([*found.findings, *found.cautions]))
    remark(f"The run is in {out}. For its figures: {command_line('saberkit', 'report', out)}")


def carry_out(choice: BenchChoice, plan: "Plan", out: Path | None, dry_run: bool, as_json: bool) -> None:
    from saberkit.experiments import schedule
    from saberkit_base.store import RunWriter

    if not dry_run:
        if out is None:
            raise InputError("--out must name a folder for the run")
        measure(choice, plan, out)
        conclude(out, as_json)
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
