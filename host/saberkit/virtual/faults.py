"""Things that go wrong on a bench, switched on by name.

A part of the virtual bench asks `faults.strikes(NAME)` on each occasion when that fault could happen. The
same set is armed by tests and by `--fault`, whose text form is `NAME[:KEY=VALUE,...]`:

    faults.arm("pin-stuck", pin="din", level=1)
    faults.arm_text("pin-stuck:pin=din,level=1")

An instrument's fault may be kept to one place on the bench, as in `late-reply@core`.
"""

import difflib
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from saberkit.errors import InputError
from saberkit_base.units import parse_quantity

Detail = str | int | float
PLACES = ("core", "io", "meter", "generator")


@dataclass(frozen=True)
class Fault:
    """An entry of the catalogue.

    `defaults` holds every detail that the fault takes, and `choices` the values allowed for some of them.
    A `standing` fault is a state and not an event: its occasions are the requests to the tester.
    `field_report` numbers the bug report from a real bench that a fault imitates; only tests and the JSON
    listing use it.
    """

    name: str
    summary: str
    field_report: int | None = None
    defaults: Mapping[str, Detail] = field(default_factory=dict)
    choices: Mapping[str, tuple[Detail, ...] | range] = field(default_factory=dict)
    standing: bool = False
    placeable: bool = True


@dataclass
class _Armed:
    skips_left: int
    strikes_left: int | None
    every: int
    detail: dict[str, Detail]


class FaultSet:
    """The faults armed on one bench. With a catalogue, unknown names and details are refused."""

    def __init__(self, catalogue: Iterable[Fault] = ()) -> None:
        self.catalogue = {fault.name: fault for fault in catalogue}
        self.changes = 0  # counts whatever may change what `holds`
        self._armed: dict[str, _Armed] = {}
        self._struck: dict[str, int] = {}
        self._lock = threading.Lock()

    def arm(
        self, name: str, after: int = 0, times: int | None = None, every: int = 1, **detail: Detail
    ) -> None:
        """Let `after` occasions pass, then strike on one in `every`, `times` times or for ever."""
        for key, count, least in (("after", after, 0), ("times", times or 0, 0), ("every", every, 1)):
            if not isinstance(count, int) or count < least:
                raise InputError(f"fault {name}: {key} must be a whole number from {least}, not {count!r}")
        if self.catalogue:
            detail = _checked(self._entry(name), detail)
        with self._lock:
            self._armed[name] = _Armed(after, times, every, detail)
            self.changes += 1

    def arm_text(self, text: str) -> None:
        """Arm a fault written as `NAME[:KEY=VALUE,...]`."""
        name, _, rest = (part.strip() for part in text.partition(":"))
        settings: dict[str, Any] = {}
        for item in filter(None, map(str.strip, rest.split(","))):
            key, equals, value = (part.strip() for part in item.partition("="))
            if not (key and equals and value) or key.lower() in ("name", "self"):
                raise InputError(f"fault {name}: {item!r} is not a KEY=VALUE that it takes")
            settings[key.lower()] = _typed(value.lower() if value.isidentifier() else value)
        self.arm(name.lower(), **settings)

    def disarm(self, name: str) -> None:
        if self.catalogue:
            self._entry(name)
        with self._lock:
            self._armed.pop(name, None)
            self.changes += 1

    def strikes(self, name: str) -> bool:
        """Count an occasion, and say whether the fault happens on it."""
        if name not in self._armed:  # as nearly always, and every message asks about several
            return False
        with self._lock:
            armed = self._armed.get(name)
            if armed is None or armed.strikes_left == 0:
                return False
            self.changes += 1
            if armed.skips_left:
                armed.skips_left -= 1
                return False
            if armed.strikes_left is not None:
                armed.strikes_left -= 1
            armed.skips_left = armed.every - 1
            self._struck[name] = self._struck.get(name, 0) + 1
            return True

    def holds(self, name: str) -> bool:
        """Whether a standing fault is there now."""
        armed = self._armed.get(name)
        return armed is not None and armed.skips_left == 0 and armed.strikes_left != 0

    def count_standing(self) -> None:
        """Count an occasion of every standing fault."""
        for name in list(self._armed):
            if name in self.catalogue and self.catalogue[name].standing:
                self.strikes(name)

    def struck(self, name: str) -> int:
        """How often the fault has happened."""
        return self._struck.get(name, 0)

    def detail(self, name: str) -> Mapping[str, Any]:
        """The details that a fault was armed with, over its defaults. Empty if it is not armed."""
        armed = self._armed.get(name)
        return armed.detail if armed else {}

    def _entry(self, name: str) -> Fault:
        name, at, place = name.partition("@")
        if at and place not in PLACES:
            raise InputError(f"fault {name}: the place after @ is one of {', '.join(PLACES)}, not {place!r}")
        if name not in self.catalogue:
            nearest = difflib.get_close_matches(name, self.catalogue, n=1, cutoff=0)[0]
            raise InputError(f"unknown fault {name!r}; the nearest is {nearest!r} (see saberkit sim faults)")
        if at and not self.catalogue[name].placeable:
            raise InputError(f"fault {name}: only an instrument's fault takes a place after @")
        return self.catalogue[name]


def _typed(text: str) -> Detail:
    readers: tuple[Callable[[str], Detail], ...] = (lambda t: int(t, 0), lambda t: parse_quantity(t, ""))
    for read in readers:
        try:
            return read(text)
        except (ValueError, InputError):
            continue
    return text


def _checked(fault: Fault, detail: Mapping[str, Detail]) -> dict[str, Detail]:
    for key, value in detail.items():
        if key not in fault.defaults:
            known = ", ".join(["after", "times", "every", *fault.defaults])
            raise InputError(f"fault {fault.name} takes no {key!r}; it takes {known}")
        allowed = fault.choices.get(key)
        if isinstance(allowed, range) and not (isinstance(value, int) and value in allowed):
            raise InputError(
                f"fault {fault.name}: {key} must be {allowed[0]} to {allowed[-1]}, not {value!r}"
            )
        if allowed is not None and value not in allowed:
            options = ", ".join(map(str, allowed))
            raise InputError(f"fault {fault.name}: {key} must be one of {options}, not {value!r}")
        numeric = allowed is None and not isinstance(fault.defaults[key], str)
        if numeric and (isinstance(value, str) or not 0 <= value < float("inf")):
            raise InputError(f"fault {fault.name}: {key} must be a number, 0 or more, not {value!r}")
    return {**fault.defaults, **detail}
