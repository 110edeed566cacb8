"""The table of commands, and the turning of errors into messages and exit statuses."""

import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from saberkit.cli import (
    analysis,
    bringup,
    demo,
    diagnose,
    doctor,
    endurance,
    estimate,
    importing,
    kem,
    measure,
    mem,
    microcode,
    off,
    resume,
    shell,
    sim,
)
from saberkit.cli.output import remark
from saberkit.errors import BenchError, InputError, SaberkitError

INTERRUPTED = 130

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

for command in (
    demo.demo,
    doctor.doctor,
    bringup.bringup,
    diagnose.diagnose,
    off.off,
    shell.shell,
    kem.keygen,
    kem.encaps,
    kem.decaps,
    kem.kat,
    measure.shmoo,
    endurance.endurance,
    measure.leakage,
    measure.power,
    measure.retention,
    measure.run,
    resume.resume,
    analysis.report,
    importing.import_,
    analysis.export,
    estimate.estimate,
):
    app.command(command.__name__.rstrip("_"))(command)
mem.app.command("test")(bringup.mem_test)
app.add_typer(mem.app, name="mem")
app.add_typer(microcode.app, name="program")
app.add_typer(sim.app, name="sim")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"saberkit {version('saberkit')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Bring up and characterize a SABER test chip. Start with `saberkit demo`, which needs no hardware."""


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    try:
        status = _invoke(arguments)
        sys.stdout.flush()
    except SaberkitError as error:
        _complain(str(error), error)
        return error.exit_status
    except OSError as error:
        _complain(str(error), error)
        return BenchError.exit_status
    except Exception as error:
        from saberkit.usercode import describe_fault

        if not (fault := describe_fault(error)):
            raise
        _complain(fault, error)
        return InputError.exit_status
    return status


def _invoke(arguments: Sequence[str]) -> int:
    try:
        app(list(arguments), prog_name="saberkit")
    except SystemExit as ending:
        if isinstance(ending.__context__, BrokenPipeError):  # Typer's status of 1 would blame the chip
            raise ending.__context__ from None
        if ending.code == INTERRUPTED:
            _complain("interrupted", getattr(ending.__context__, "__context__", None))
        return ending.code if isinstance(ending.code, int) else 0
    return 0


def _complain(message: str, error: BaseException | None) -> None:
    remark("\n".join([f"saberkit: {message}", *getattr(error, "__notes__", ())]))
