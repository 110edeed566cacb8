"""Finding the driver for an instrument, and opening it."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from saberkit.attendant import Attendant
from saberkit.clock import Clock
from saberkit.errors import InputError
from saberkit.instruments import drivers
from saberkit.instruments.instrument import Driver, Instrument
from saberkit.instruments.manual import ManualInstrument
from saberkit.instruments.replay import ScpiReplay
from saberkit.instruments.scpi import ScpiLink
from saberkit.instruments.transport import SerialLine, Transport
from saberkit.tomlfile import choose
from saberkit.usercode import is_code, load_module

ENTRY_POINT_GROUP = "saberkit.instruments"


def open_instrument(
    resource: str,
    *,
    clock: Clock,
    attendant: Attendant,
    transcript: Callable[[str], None],
    timeout_s: float,
    label: str = "instrument",
    driver: str | None = None,
    termination: str | None = None,
    visa_library: str = "@py",
    serial: SerialLine | None = None,
    replay: ScpiReplay | None = None,
) -> Instrument:
    """Connect and identify, without changing an output or taking a reading.

    `resource` is a VISA resource or "manual". `label` names the instrument in prompts, errors and
    the transcript. `driver` is a driver's name or a Python file that defines one; without it, the
    identity decides. With `replay`, a stored log answers in the instrument's place.
    """
    if resource.strip().lower() == "manual":
        return ManualInstrument(label, attendant, transcript)
    named = _named_driver(driver) if driver else None
    link = ScpiLink(
        replay.transport(label)
        if replay
        else Transport(resource.strip(), visa_library, termination, timeout_s, serial),
        label=label,
        clock=clock,
        transcript=transcript,
        timeout_s=timeout_s,
        warn=lambda message: attendant.warn(f"the {label} {message}"),
    )
    try:
        return _driver_for(link.identify(), named, label)(link)
    except BaseException:
        link.close()
        raise


@cache
def _built_in_drivers() -> dict[str, type[Driver]]:
    names = [f"{drivers.__name__}.{module.name}" for module in pkgutil.iter_modules(drivers.__path__)]
    return {
        found.driver: found for name in names for found in _defined_in(vars(importlib.import_module(name)))
    }


@cache
def _plug_ins() -> dict[str, EntryPoint]:
    return {entry.name.lower(): entry for entry in entry_points(group=ENTRY_POINT_GROUP)}


def _defined_in(namespace: dict[str, object]) -> list[type[Driver]]:
    return [
        value
        for value in namespace.values()
        if isinstance(value, type) and issubclass(value, Driver) and value.__module__ == namespace["__name__"]
    ]


def _named_driver(name: str) -> type[Driver]:
    if is_code(name):
        return _driver_from_file(Path(name).expanduser())
    known = choose("driver", name, [*_built_in_drivers(), *_plug_ins()])
    return _load_plug_in(_plug_ins()[known]) if known in _plug_ins() else _built_in_drivers()[known]


def _driver_from_file(path: Path) -> type[Driver]:
    try:
        found = _defined_in(vars(load_module(path)))
    except InputError as error:
        raise InputError(f"the driver file {path} cannot be loaded: {error}") from error
    if len(found) != 1:
        raise InputError(f"{path} must define one subclass of saberkit.instruments.Driver, not {len(found)}")
    return _complete(found[0], str(path))


def _load_plug_in(entry: EntryPoint) -> type[Driver]:
    try:
        found = entry.load()
    except Exception as error:
        raise InputError(f"the driver plug-in {entry.value} cannot be loaded: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Driver)):
        raise InputError(f"the plug-in {entry.value} is not a subclass of saberkit.instruments.Driver")
    return _complete(found, entry.value)


def _complete(found: type[Driver], source: str) -> type[Driver]:
    if missing := [name for name in ("driver", "makers", "models") if not hasattr(found, name)]:
        raise InputError(f"the driver in {source} must set {' and '.join(missing)}")
    return found


def _first_to_recognise(identity: str, candidates: Iterable[type[Driver]]) -> type[Driver] | None:
    return next((candidate for candidate in candidates if candidate.recognises(identity)), None)


def _driver_for(identity: str, named: type[Driver] | None, label: str) -> type[Driver]:
    built_in = _first_to_recognise(identity, _built_in_drivers().values())
    if named is not None:
        # Naming a driver is for relatives that the kit does not know, not for a mixed-up address.
        if built_in is not None and not named.recognises(identity):
            raise InputError(
                f"the {label} is {identity!r}: it needs {built_in.driver!r}, not {named.driver!r}"
            )
        return named
    # Plug-ins load only when needed, so that a broken one cannot stop a known supply being switched off.
    found = built_in or _first_to_recognise(identity, map(_load_plug_in, _plug_ins().values()))
    if found is None:
        raise InputError(
            f"no driver knows the {label}, {identity!r}. If it shares the commands of one of "
            f"{', '.join(_built_in_drivers())}, name that as its `driver`. "
            'Otherwise use resource = "manual", or add a driver as docs/instruments.md describes'
        )
    return found
