"""The command that finishes a run, on the bench that began it."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from saberkit.cli.benches import BenchChoice, connect, takes_bench
from saberkit.cli.options import JsonOption
from saberkit.cli.output import remark
from saberkit.cli.running import conclude, resumable
from saberkit.errors import InputError

if TYPE_CHECKING:
    from saberkit.bench import BenchConfig
    from saberkit.virtual import VirtualBench
    from saberkit_base.record import RunRecord

# The options that choose the dies, and their keys in a virtual bench's description.
_DIE_OPTIONS = {"core": "core", "profile": "chip_profile", "silicon": "silicon", "seed": "seed"}


def _profile(record: "RunRecord", folder: Path) -> str | None:
    from saberkit.experiments.resuming import same_code
    from saberkit.usercode import is_code

    if not is_code(record.chip.profile or ""):
        return record.chip.profile
    file = same_code(folder, Path(record.chip.profile or ""), "chip").absolute()
    remark(f"This run's chip is the Python code in {file}.")
    return str(file)


def _real_bench(choice: BenchChoice, record: "RunRecord", folder: Path) -> "BenchConfig":
    from saberkit import tomlfile
    from saberkit.bench import BenchConfig

    if choice.is_virtual:
        raise InputError(f"{folder} was begun on a bench file, so it cannot go on with {choice.bench}")
    core, profile = choice.core or record.chip.core, choice.profile or _profile(record, folder)
    # The file is read afresh, since a fault is often mended by editing it.
    if choice.bench or (record.bench_file and Path(record.bench_file).is_file()):
        file, open_gates = choice.bench or record.bench_file, choice.open_gates or record.chip.open_gates
        return replace(choice, bench=file, core=core, profile=profile, open_gates=open_gates).load_file()
    config = tomlfile.validate(BenchConfig, record.bench, f"the bench of {folder}")
    return config.model_copy(update={"chip": config.chip.changed(core=core, profile=profile)})


def _virtual_bench(choice: BenchChoice, record: "RunRecord", folder: Path) -> "VirtualBench":
    """The very same one, since other dies would spoil the run's data."""
    from saberkit.virtual import VirtualBench

    if choice.bench and not choice.is_virtual:
        raise InputError(f"{folder} was begun on a virtual bench; give --bench sim, not {choice.bench}")
    described: dict[str, Any] = {**(record.virtual or {}), "chip_profile": _profile(record, folder)}
    stored = VirtualBench.from_description(described, faults=choice.fault or ())
    if choice.open_gates and not record.chip.open_gates:
        raise InputError(f"{folder} was begun without --open-gates; leave it out to go on with the same")
    asked = choice.as_model().virtual_bench().description
    for option, key in _DIE_OPTIONS.items():
        if getattr(choice, option) is not None and asked.get(key) != stored.description.get(key):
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
    yes: Annotated[
        bool,
        Option(
            "--yes",
            help="The chip that was in the socket still is, so do not ask. Swaps are still asked for.",
        ),
    ] = False,
    json: JsonOption = False,
) -> None:
    """Finish a run that was cut short, on the bench that began it."""
    from saberkit.cli.progress import Display
    from saberkit.experiments import resuming, runner

    record = resuming.resumable_record(folder)
    source = (_real_bench if record.virtual is None else _virtual_bench)(choice, record, folder)
    with closing(Display()) as display, connect(source, display.close) as bench, resumable(folder):
        runner.resume(bench, folder, watcher=display, skip=skip or (), same_chip=yes)
    conclude(folder, json)
