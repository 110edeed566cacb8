"""The command that checks a bench with its outputs off, or drafts its file."""

from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from saberkit.attendant import ConsoleAttendant
from saberkit.cli.benches import DEFAULT_BENCH_FILE, BenchChoice, takes_bench
from saberkit.cli.checklist import TranscriptOption, print_line, recording
from saberkit.cli.options import JsonOption
from saberkit.cli.output import print_json, remark
from saberkit.clock import Clock, WallClock
from saberkit.errors import InputError, SaberkitError
from saberkit_base.shell import command_line

_DRAFTING = "Drafting a bench file"


@takes_bench
def doctor(
    choice: BenchChoice,
    write: Annotated[
        Path | None,
        Option("--write", metavar="FILE", help="Write a first bench file.", rich_help_panel=_DRAFTING),
    ] = None,
    instrument: Annotated[
        list[str] | None,
        Option(
            "--instrument",
            metavar="RESOURCE",
            help="An instrument for the draft, besides those on USB. May be repeated.",
            rich_help_panel=_DRAFTING,
        ),
    ] = None,
    scan: Annotated[
        bool, Option("--scan", help="Also search the network for instruments.", rich_help_panel=_DRAFTING)
    ] = False,
    visa_library: Annotated[
        str, Option("--visa-library", metavar="NAME", help="For the draft.", rich_help_panel=_DRAFTING)
    ] = "@py",
    transcript: TranscriptOption = None,
    json: JsonOption = False,
) -> None:
    """Check the bench file, the instruments and the tester with every output off, or draft a bench file."""
    if write or instrument or scan:
        _draft(write, instrument or [], scan, visa_library, json)
    elif not choice.bench and not DEFAULT_BENCH_FILE.exists():
        raise InputError(
            f"there is no ./{DEFAULT_BENCH_FILE} to check. Draft one from the instruments on USB with\n"
            f"  saberkit doctor --write {DEFAULT_BENCH_FILE}\n"
            "and add --instrument TCPIP::ADDRESS::5025::SOCKET for each one on the network, or --scan.\n"
            "To try it without hardware, give --bench sim"
        )
    else:
        _examine(choice, transcript, json)


def _examine(choice: BenchChoice, log: Path | None, as_json: bool) -> None:
    from saberkit.bench.doctor import examine
    from saberkit.bench.transcript import Transcript

    transcript = Transcript()
    clock: Clock = WallClock()
    with ExitStack() as stack:
        if choice.is_virtual:
            virtual = stack.enter_context(choice.virtual_bench())
            config, clock = virtual.config, virtual.clock
        else:
            config = choice.load_file()
        stack.enter_context(recording(transcript, log))
        examination = examine(config, clock, ConsoleAttendant(), transcript)
    if as_json:
        print_json(asdict(examination))
    else:
        print_line("ok", "bench file", "valid")
        for finding in examination.findings:
            print_line(finding.verdict, finding.subject, finding.text)
    examination.require_pass()
    remark("Next: put a chip in the socket and run `saberkit bringup`.")


def _draft(path: Path | None, named: list[str], scan: bool, visa_library: str, as_json: bool) -> None:
    from saberkit.bench.draft import draft, identify
    from saberkit.instruments.transport import find_resources
    from saberkit.tester import find_ports

    if path and path.exists():
        raise InputError(f"{path} already exists; choose another name, or edit it")
    candidates = [identify(resource, WallClock(), ConsoleAttendant(), visa_library) for resource in named]
    for resource in find_resources(visa_library, network=scan):
        try:
            candidates.append(identify(resource, WallClock(), ConsoleAttendant(), visa_library))
        except SaberkitError as error:
            remark(f"Left out {resource}: {error}")
    ports = find_ports()
    remark(f"Instruments found: {len(candidates)}. Nucleos found: {len(ports)}.")
    if not candidates:
        remark("Those on USB need libusb. Name those on the network with --instrument, or give --scan.")
    text = draft(candidates, ports, visa_library)
    if path:
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        again = command_line("saberkit", "doctor", "--bench", path)
        remark(f"Wrote {path}. Check it against your wiring, then run `{again}`.")
    if as_json:
        print_json({"instruments": [asdict(one) for one in candidates], "ports": ports, "bench_file": text})
    elif not path:
        print(text, end="")
