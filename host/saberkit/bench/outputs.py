"""A bench's outputs: what is on, whether it is still as it was set, and switching it all off."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress

from saberkit.attendant import Attendant
from saberkit.bench.chamber import Chamber
from saberkit.bench.clock_path import REVISION_A
from saberkit.bench.clocking import CoreClock
from saberkit.bench.config import BenchConfig
from saberkit.bench.custody import Custody
from saberkit.bench.devices import Devices
from saberkit.bench.guards import Rules
from saberkit.bench.order import PINS, PowerOrder
from saberkit.bench.pins import Pins
from saberkit.bench.rails import Changed, Rail
from saberkit.bench.resources import OwnResource, Resource
from saberkit.bench.shutdown import shut_down
from saberkit.bench.signals import SignalGuard
from saberkit.bench.transcript import Transcript
from saberkit.clock import Clock
from saberkit.errors import BenchError
from saberkit.profiles import Link
from saberkit.tester import Tripped

_PING_EVERY_S = 2.0


class Outputs(ABC):
    """The part of `Bench` that holds its resources. It raises no rail: `Power` adds that."""

    def __init__(
        self,
        config: BenchConfig,
        clock: Clock,
        attendant: Attendant,
        transcript: Transcript,
        link: Link | None,
    ) -> None:
        self.config = config
        self.clock = clock
        self.transcript = transcript
        self.tester_log = Transcript()
        self._custody = Custody()
        self._signals = SignalGuard()
        self._order = PowerOrder(config, self._lower)
        self._rules = Rules(
            config.limits, self._order, self._custody, clock_path=None if link else REVISION_A
        )
        self.devices = devices = Devices(
            config, clock, attendant, transcript, self._rules, link, self.tester_log
        )
        self.rails = {
            role: Rail(role, config, devices, clock, self.wait, self._off_on_failure)
            for role in config.supplies
        }
        self.clk2 = CoreClock(config, devices, self._rules, clock, self.wait, self.warn, self._off_on_failure)
        self._pins = Pins(devices, self.rails, self._order)
        self._rules.after_trip = self._after_trip
        self._chamber = Chamber(config.chamber_or_person, devices, clock, self.wait, attendant)
        # In the order in which they come up.
        self._resources: list[Resource] = [
            *self.rails.values(),
            self._pins,
            *([self.clk2] if config.generator else []),
            *(OwnResource(role, section, devices) for role, section in config.resources.items()),
        ]
        self._socket: tuple[str | None, ...] = ()  # what is in it, once that is known
        self._unknown: set[str] = set()  # outputs that have been warned about
        self._holding = False
        # Long enough for an instrument to time out and be tried again while a loop runs.
        self._link_timeout_s = 10 + 4 * max((s.timeout_s for s in config.instruments.values()), default=0)

    @abstractmethod
    def warn(self, message: str) -> None: ...

    @property
    def core(self) -> Rail:
        self.config.require_supplies("the core rail")
        return self.rails["core"]

    @property
    def io(self) -> Rail:
        self.config.require_supplies("the I/O rail")
        return self.rails["io"]

    @property
    def vdd_v(self) -> float | None:
        """The core rail's set value while the chip is fully powered. Without supplies, its nominal one."""
        if PINS not in self._order.on:
            return None
        return self._order.working.get("core") if self.rails else self.config.chip.nominal_v

    @property
    def io_v(self) -> float | None:
        """The I/O rail's set value while it is up."""
        return self._order.working.get("io")

    @property
    def unknown_outputs(self) -> list[str]:
        """Those that the last power-down could not confirm off."""
        return [self.config.label(one.role) for one in reversed(self._resources) if one.role in self._unknown]

    @contextmanager
    def _off_on_failure(self, hold_links: bool = True) -> Iterator[None]:
        """A rail whose voltage is in doubt must not stay on, even if the caller carries on."""
        try:
            with self._custody.use() if hold_links else nullcontext():
                yield
        except BaseException:
            with suppress(BenchError):
                self.power_down()
            raise

    def _after_trip(self, trip: Tripped) -> None:
        with self._off_on_failure():
            self._pins.explain(trip)

    def power_down(self) -> None:
        """Switch everything off and confirm it. Warns, and raises `BenchError`, if that cannot be done."""
        self._power_down(self._resources)

    def _power_down(self, resources: Sequence[Resource]) -> None:
        with self._custody.taken():
            self._custody.surprise = None
            if not self._order.in_doubt:
                return
            with self._signals.held():
                if self.rails and (self.vdd_v is not None or self._holding):
                    # Nothing on the board discharges an empty socket. A chip does, which spares a person.
                    self.core.drain = self._socket == (None,) or not self.core.config.manual
                self._holding = False
                self._make_safe(resources)
                self._order.in_doubt = len(resources) < len(self._resources)

    def _lower(self, roles: Sequence[str]) -> None:
        """Switch these outputs off in order, or else everything."""
        with self._off_on_failure(), self._signals.held():
            self._make_safe([resource for resource in self._resources if resource.role in roles])

    def _make_safe(self, resources: Sequence[Resource]) -> None:
        roles = [resource.role for resource in resources]
        pins_were_on = PINS in roles and PINS in self._order.on and not self.devices.has_own_link
        self._order.forget(roles)
        self.clk2.forget()
        release_s = self._link_timeout_s if pins_were_on else 0
        unknown = shut_down(resources, self.devices, self.clock, release_s, self._unknown)
        news = [role for role in unknown if role not in self._unknown]
        self._unknown = self._unknown - set(roles) | set(unknown)
        for role in news:
            self.warn(
                f"the state of the {self.config.label(role)} is UNKNOWN and it may be on. "
                f"Switch it off by hand ({unknown[role]})"
            )
        if unknown:
            labels = " and the ".join(map(self.config.label, unknown))
            raise BenchError(f"could not confirm that the {labels} switched off")

    def confirm_power(self) -> None:
        """Park the clock. Switch off and raise `BenchError` unless the rails and RF are as they were set."""
        with self._off_on_failure():
            self.clk2.park()
            for role, rail in self.rails.items():
                if role == "core" or not self._holding:
                    rail.confirm()
            self.clk2.confirm_on()

    def read_back(self, quick: bool = False, only: Collection[str] | None = None) -> None:
        """Check that nobody has changed a rail or the clock, and leave the chip as it is.

        If somebody has, everything is switched off and `BenchError` raised: a `RailFault` if a value is
        above its limit. `quick` asks for the settings and measures no voltage. `only` names the roles to ask,
        such as `("core", "generator")`.
        """
        with self._off_on_failure():
            if not self._order.on:
                raise BenchError("the chip is not powered")
            changes: list[BenchError] = []
            for resource in (*self._resources, self._chamber):
                if only is None or resource.role in only:
                    try:
                        resource.read_back(quick)
                    except Changed as change:  # a later one may be past a limit, which must not be hidden
                        changes.append(change)
            if changes:
                raise Changed("; ".join(map(str, changes)))

    def recover(self) -> None:
        """After a `BenchError`, get back to a known state: all off, with the tester greeted afresh."""
        self.power_down()
        if not self.devices.has_own_link:
            with suppress(BenchError):
                return self.devices.tester.initialise()
        return self.devices.reconnect_link()

    def keep_alive(self) -> None:
        """Tell the tester that the program lives. Raises `BenchError` if it has released the pins."""
        with self._custody.use():
            if not self.devices.has_own_link:
                self.devices.tester.ping()

    def wait(self, seconds: float) -> None:
        """Let bench time pass, keeping the tester's link alive. It does not count towards the idle limit."""
        with self._custody.waiting():
            while self._order.on and seconds > _PING_EVERY_S:
                self.clock.sleep(_PING_EVERY_S)
                self.keep_alive()
                seconds -= _PING_EVERY_S
            self.clock.sleep(seconds)
