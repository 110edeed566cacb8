"""Drafting a first bench file from the instruments that answer."""

from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

import tomli_w

from saberkit.attendant import Attendant
from saberkit.bench.clock_path import USUAL_DBM
from saberkit.clock import Clock
from saberkit.errors import InputError
from saberkit.instruments import SmuChannel, open_instrument
from saberkit.instruments.transport import LinkError, Transport

_TIMEOUT_S = 5.0
_MANUAL = 'resource = "manual"  # none was found: put a VISA resource here, or work it by hand'


@dataclass(frozen=True)
class Candidate:
    """An instrument that answered, and what it can be."""

    resource: str
    identity: str
    channels: tuple[int, ...]
    is_smu: bool
    is_meter: bool
    is_generator: bool
    is_chamber: bool = False


def identify(resource: str, clock: Clock, attendant: Attendant, visa_library: str = "@py") -> Candidate:
    """Ask who is at `resource`, changing nothing."""
    if resource.strip().lower() == "manual":
        raise InputError("name only real instruments; a rail without one is written as manual")
    if "F4T" in (identity := _plain_identity(resource.strip(), visa_library)):
        return Candidate(
            resource.strip(), identity.replace('"', ""), (), False, False, False, is_chamber=True
        )
    found = open_instrument(
        resource,
        clock=clock,
        attendant=attendant,
        transcript=lambda line: None,
        timeout_s=_TIMEOUT_S,
        visa_library=visa_library,
    )
    found.close()
    return Candidate(
        resource.strip(),
        found.identity,
        channels=tuple(found.supplies),
        is_smu=any(isinstance(supply, SmuChannel) for supply in found.supplies.values()),
        is_meter=bool(found.ammeters and not found.supplies),
        is_generator=found.clock_source is not None,
    )


def _plain_identity(resource: str, visa_library: str) -> str:
    """Watlow's chamber controller answers `*IDN?`, but not as a SCPI instrument does."""
    with closing(Transport(resource, visa_library, None, _TIMEOUT_S)) as transport, suppress(LinkError):
        transport.write("*IDN?")
        return transport.read(_TIMEOUT_S)
    return ""


def draft(candidates: Iterable[Candidate], ports: Sequence[str] = (), visa_library: str = "@py") -> str:
    """A commented bench file. The core gets an SMU if there is one, and the I/O rail the next channel."""
    found = list({candidate.identity: candidate for candidate in candidates}.values())
    outputs = [
        (one, channel) for one in sorted(found, key=lambda one: not one.is_smu) for channel in one.channels
    ]
    meter = next((one for one in found if one.is_meter), None)
    generator = next((one for one in found if one.is_generator), None)
    chamber = next((one for one in found if one.is_chamber), None)
    sections = [
        ["# A draft. Check each line against your wiring, then run `saberkit doctor`."],
        [_key("visa_library", visa_library)],
        ["[tester]", _port(ports)],
        [
            "[chip]",
            'profile = "saberkit"  # or "published" for the fabricated 65 nm chip',
            'core = "schoolbook"',
        ],
        [
            "[limits]  # nothing above these is ever applied",
            'core_max_v = "1.4 V"',
            'core_max_a = "250 mA"',
        ],
        [
            "[core]",
            *_supply(outputs[:1]),
            "remote_sense = false  # true once the sense leads are on the board's Kelvin points",
            "lead_ohm = 0.0  # both leads together; it matters only without remote sense",
        ],
        ["[io]", *_supply(outputs[1:2]), 'voltage_v = "2.5 V"'],
        _optional("[meter]  # in series with the core rail", meter),
        _optional("[generator]  # without one, the tester makes clk2", generator, f"level_dbm = {USUAL_DBM}"),
        _optional("[chamber]  # without one, a person sets the temperature", chamber, 'driver = "f4t"'),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections) + "\n"


def _key(name: str, value: str) -> str:
    return tomli_w.dumps({name: value}).strip()


def _port(ports: Sequence[str]) -> str:
    if len(ports) > 1:
        return f"{_key('port', ports[0])}  # one of {len(ports)} Nucleos that are plugged in"
    return 'port = "auto"  # the one Nucleo that is plugged in'


def _address(candidate: Candidate) -> list[str]:
    identity = "".join(filter(str.isprintable, candidate.identity))
    return [f"# {identity}", _key("resource", candidate.resource)]


def _supply(outputs: Sequence[tuple[Candidate, int]]) -> list[str]:
    return next(([*_address(one), f"channel = {channel}"] for one, channel in outputs), [_MANUAL])


def _optional(header: str, candidate: Candidate | None, *keys: str) -> list[str]:
    if candidate:
        return [header, *_address(candidate), *keys]
    return [f"# {line}" for line in (header, 'resource = "TCPIP::192.0.2.7::5025::SOCKET"', *keys)]
