"""Opening and closing a bench's links: the tester or the chip's own link, and one to each instrument."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from itertools import combinations
from typing import Any, TypeVar, cast

from saberkit.attendant import Attendant
from saberkit.bench.clock_path import REVISION_A, REVISION_B
from saberkit.bench.config import BenchConfig, InstrumentConfig
from saberkit.bench.guards import (
    Guard,
    GuardedLink,
    GuardedResource,
    GuardedTester,
    Rules,
)
from saberkit.bench.lanes import Errand, Lane, run_errand
from saberkit.bench.order import PINS
from saberkit.chambers import Line, chamber_driver
from saberkit.clock import Clock
from saberkit.errors import BenchError, InputError, SaberkitError
from saberkit.instruments import Instrument, ScpiReplay, SerialLine, open_instrument
from saberkit.instruments.transport import Transport
from saberkit.profiles import Link
from saberkit.tester import Tester
from saberkit.tester.log import replayed_file

_OWN_RESOURCE_METHODS = ("configure", "make_safe", "read_back")

GuardT = TypeVar("GuardT", bound=Guard)


class Connections:
    """Whatever could be reached. Asking for a device that could not raises its error.

    One missing device must not keep the others from being switched off.
    """

    def __init__(
        self,
        config: BenchConfig,
        clock: Clock,
        attendant: Attendant,
        transcript: Callable[[str], None],
        rules: Rules,
        own_link: Link | None = None,
        tester_log: Callable[[str], None] | None = None,
    ) -> None:
        self._config = config
        self._clock = clock
        self._attendant = attendant
        self._transcript = transcript
        self._tester_log = tester_log
        # A tester that is only a recording must never be paired with supplies that are real.
        recording = replayed_file(config.tester.port)
        self._replay = ScpiReplay.load(recording.with_name("scpi.log")) if recording else None
        self._rules = rules
        self._own_link = own_link
        self.has_own_link = own_link is not None
        self._link_role = "link" if own_link else "tester"
        self._link: GuardedLink | None = None
        self._instruments: dict[str, Instrument] = {}
        self._guards: dict[tuple[str, str], Any] = {}
        self._lanes: dict[str, Lane] = {}
        self._openings: list[Errand] = []
        self.failures: dict[str, SaberkitError] = {}

    def connect(self) -> None:
        """Start to open every link. No output changes. A slow one goes on opening in its own lane."""
        self.failures.clear()
        addresses = (section.resource for section in self._config.instruments.values() if not section.manual)
        self._lanes = {name: Lane(name) for name in dict.fromkeys([PINS, *addresses])}
        self._openings = [self.errand(PINS, self._connect_link)]
        for role in self._config.instruments:
            self._openings.append(self.errand(role, partial(self._connect_instrument, role)))

    def await_connections(self) -> None:
        """Return once each device has answered, or is among the `failures`."""
        for opening in self._openings:
            opening.result()

    def errand(self, role: str, action: Callable[[], None]) -> Errand:
        """Have `action` done after all else on that role's link, waiting only briefly for it."""
        # A person's prompts need this thread, and so may a lab's own link.
        if self.needs_person(role) or (role == PINS and self.has_own_link):
            return run_errand(action, Errand())
        return self._lanes[role if role == PINS else self._config.instruments[role].resource].submit(action)

    def needs_person(self, role: str) -> bool:
        return role != PINS and self._config.instruments[role].manual

    def longest_s(self, role: str) -> float:
        """After so long, an errand is taken to have failed."""
        if role == PINS:  # past all the tester's own retries, since the program goes on to use this link
            return 60 + 40 * self._config.tester.timeout_s
        return 5 + 4 * self._config.instruments[role].timeout_s

    def _connect_link(self) -> None:
        settings = self._config.tester
        try:
            if self._own_link:
                self._own_link.open()
                self._link = GuardedLink(self._own_link, self._rules)
                return
            port = None if settings.port.lower() == "auto" else settings.port
            tester = Tester.open(
                port, self._clock, baud=settings.baud, timeout_s=settings.timeout_s, log=self._tester_log
            )
            self._link = GuardedTester(tester, self._rules)
            self._rules.clock_path = REVISION_B if tester.greeting.board_revision == "B" else REVISION_A
        except SaberkitError as error:
            self.failures[self._link_role] = error

    def reconnect_link(self) -> None:
        """Open the way to the chip's pins afresh, with the pins released."""
        if self.has_own_link:
            self.link.open()
        else:
            self.tester.reconnect()

    def _connect_instrument(self, role: str) -> None:
        sections = self._config.instruments
        section = sections[role]
        first = (
            role if section.manual else next(r for r in sections if sections[r].resource == section.resource)
        )
        try:
            self._instruments[role] = self._open(role, section) if first == role else self._found(first)
            if role in self._config.resources:
                self.own(role)  # refuses a driver that lacks a method
        except SaberkitError as error:
            self.failures[role] = error

    def _open(self, role: str, section: InstrumentConfig) -> Instrument:
        serial = SerialLine.from_keys(section.model_dump(exclude_none=True))
        if role == "chamber" and section.driver and not section.manual:
            driver = chamber_driver(section.driver)
            ending = section.termination or driver.termination
            transport = (
                self._replay.transport(role, by_the_clock=True)
                if self._replay
                else Transport(section.resource, self._config.visa_library, ending, section.timeout_s, serial)
            )
            return driver(Line(transport, self._clock, self._transcript, section.timeout_s))
        return open_instrument(
            section.resource,
            label=self._config.label(role),
            clock=self._clock,
            attendant=self._attendant,
            transcript=self._transcript,
            timeout_s=section.timeout_s,
            driver=section.driver,
            termination=section.termination,
            visa_library=self._config.visa_library,
            serial=serial,
            replay=self._replay,
        )

    def close(self) -> None:
        """A link whose lane is stuck is closed when it comes free."""
        self._rules.custody.surprise = None
        links: dict[str, Any] = {PINS: self._link, **self._instruments}
        for role, link in links.items():
            if link:
                self.errand(role, link.close)
        for lane in self._lanes.values():
            lane.finish()
        self._link = None
        self._instruments = {}
        self._guards.clear()

    def _absent(self, role: str) -> SaberkitError:
        if role in self.failures:
            return self.failures[role]
        return BenchError("the bench is not open; call open(), or use it in a `with` block")

    def _found(self, role: str) -> Instrument:
        if role not in self._instruments:
            raise self._absent(role)
        return self._instruments[role]

    def _guarded(self, role: str, part: str, make: Callable[[Instrument], GuardT]) -> GuardT:
        """One guard for each part of an instrument, made on first use."""
        if (role, part) not in self._guards:
            self._guards[role, part] = make(self._found(role))
        return cast(GuardT, self._guards[role, part])

    def own(self, role: str) -> GuardedResource:
        """The driver of a table under `[resources]`."""
        found = self._found(role)
        if missing := [name for name in _OWN_RESOURCE_METHODS if not hasattr(found, name)]:
            raise InputError(f"the driver of resources.{role} lacks {', '.join(missing)}")
        return self._guarded(role, "own", lambda found: GuardedResource(found, self._rules))

    @property
    def link(self) -> GuardedLink:
        if self._link is None:
            raise self._absent(self._link_role)
        return self._link

    @property
    def tester(self) -> Tester:
        if self.has_own_link:
            raise InputError("this needs the tester, and the chip is reached through a link of its own")
        return cast(Tester, self.link)

    def require_separate_outputs(self) -> None:
        """One instrument has several addresses, and the I/O voltage on the core would destroy it."""
        outputs = {
            role: (self._instruments[role].identity, section.channel)
            for role, section in self._config.supplies.items()
            if role in self._instruments and not section.manual
        }
        for one, other in combinations(outputs, 2):
            if outputs[one] == outputs[other]:
                raise InputError(
                    f"{one} and {other} reach the same channel of the same supply, by two addresses"
                )

    @property
    def any_simulated(self) -> bool:
        """Whether an instrument says of itself that it is simulated."""
        return any("SIMULATED" in found.identity.upper() for found in self._instruments.values())

    def identities(self) -> dict[str, Any]:
        """Who answered, for a run's record."""
        sections = self._config.instruments
        found = {role: self._instruments[role] for role in sections if role in self._instruments}
        identities: dict[str, Any] = {
            "instruments": {
                role: {"resource": sections[role].resource, "identity": one.identity, "driver": one.driver}
                for role, one in found.items()
            }
        }
        if not self.has_own_link:
            greeting = self.tester.greeting
            identities["tester"] = asdict(greeting) | {"oscillator": greeting.oscillator.name}
        return identities
