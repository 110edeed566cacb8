"""`saberkit sim`: the virtual bench on its own, for other programs."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from saberkit.cli.benches import BenchChoice, takes_bench
from saberkit.cli.options import JsonOption
from saberkit.cli.output import print_json, remark
from saberkit.errors import InputError
from saberkit_base.shell import command_line

if TYPE_CHECKING:
    from saberkit.virtual import VirtualBench
    from saberkit.virtual.faults import Fault

app = typer.Typer(no_args_is_help=True, help="Serve the virtual bench, or list its faults.")

_HEADING = "# A SIMULATED bench, written by `saberkit sim serve`. It lasts as long as that does.\n"
_WATCH_S = 0.2


@app.command()
@takes_bench
def serve(
    choice: BenchChoice,
    write_bench: Annotated[
        Path, typer.Option("--write-bench", metavar="FILE", help="Where to write the bench file.")
    ],
    instrument: Annotated[
        list[str] | None,
        typer.Option(metavar="PLACE=MODEL", help="Such as core=dp832 or generator=none. May be repeated."),
    ] = None,
    temperature: Annotated[float, typer.Option(metavar="CELSIUS", help="Of the dies.")] = 25.0,
    board: Annotated[str, typer.Option(metavar="A|B", help="The test board's revision.")] = "B",
) -> None:
    """Run a virtual bench on loopback ports until Ctrl-C. Its bench file appears when it is ready."""
    from saberkit.virtual import VirtualBench

    _check_replaceable(write_bench)
    # SABERKIT_BENCH may well name the file that is about to be written.
    named_file = choice.bench and Path(choice.bench).resolve() == write_bench.resolve()
    chosen = replace(choice, bench=None) if named_file else choice
    description = chosen.virtual_bench(temperature).description | {
        "instruments": _places(instrument or []),
        "board": board,
    }
    with VirtualBench.from_description(description, choice.fault or (), served=True) as virtual:
        _serve_until_stopped(virtual, write_bench)


@app.command()
def faults(as_json: JsonOption = False) -> None:
    """List the faults that --fault can inject, with the details that each takes."""
    from saberkit.virtual import FAULTS

    if as_json:
        print_json([_fault_json(fault) for fault in FAULTS])
        return
    for fault in FAULTS:
        details = ",".join(f"{key}={value}" for key, value in fault.defaults.items())
        print(f"{fault.name}{':' * bool(details)}{details}\n    {fault.summary}")
    print("\nEach also takes after=N, times=N and every=N, as in --fault mcu-reboot:after=200,times=1.")
    print("An instrument's fault can be kept to one place, as in --fault late-reply@core:every=50.")


def _fault_json(fault: "Fault") -> dict[str, object]:
    return {
        "name": fault.name,
        "summary": fault.summary,
        "field_report": fault.field_report,
        "details": dict(fault.defaults),
    }


def _places(settings: list[str]) -> dict[str, str | None]:
    places: dict[str, str | None] = {}
    for setting in settings:
        place, equals, model = (part.strip().lower() for part in setting.partition("="))
        if not equals:
            raise InputError(f"--instrument takes PLACE=MODEL, such as core=dp832, not {setting!r}")
        places[place] = None if model == "none" else model
    return places


def _check_replaceable(path: Path) -> None:
    """A real bench file took work to write."""
    if not path.resolve().parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")
    if path.exists() and not (path.is_file() and _HEADING.encode().startswith(path.read_bytes()[:40])):
        raise InputError(f"{path} exists, and was not written by `saberkit sim serve`; name another file")


def _serve_until_stopped(virtual: "VirtualBench", path: Path) -> None:
    import signal
    import time

    stops: list[int] = []
    stoppers = (signal.SIGINT, signal.SIGTERM)
    earlier = [signal.signal(number, lambda received, _: stops.append(received)) for number in stoppers]
    text, partial = _HEADING + virtual.config.to_toml(), path.with_name(f"{path.name}.partial")
    try:
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
        option = command_line("--bench", path)
        remark(f"SIMULATED: serving {virtual.backend}. Use {option}, and end with Ctrl-C.")
        told = {"ABUSE": 0, "NEAR MISS, stopped by the board": 0}
        while not stops:
            time.sleep(_WATCH_S)
            for heading, log in zip(told, (virtual.abuses, virtual.near_misses), strict=True):
                for entry in log[told[heading] :]:
                    remark(f"{heading}: {entry}")
                told[heading] = len(log)
        if left_on := virtual.outputs_on:
            remark(f"Left on: {', '.join(left_on)}.")
    finally:
        for number, handler in zip(stoppers, earlier, strict=True):
            signal.signal(number, handler)
        # Its ports mean nothing from now on, and another program may be given them.
        if path.is_file() and path.read_text(encoding="utf-8", errors="replace") == text:
            path.unlink()
