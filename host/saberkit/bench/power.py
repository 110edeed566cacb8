"""Power: bringing a bench's resources up in order and within the limits, and taking them down again."""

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
from saberkit.errors import BenchError, InputError
from saberkit.profiles import Link
from saberkit.tester import Tripped

_PING_EVERY_S = 2.0
_BOARD_CUT_OFF_V = 1.48  # the lowest at which the test board may open the core rail


class Power(ABC):
    """The part of `Bench` that switches outputs."""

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

    def check_vdd(self, vdd_v: float) -> None:
        """Refuse a core voltage that the chip may not have, or that this bench cannot give."""
        self.config.limits.check_vdd(vdd_v)
        if vdd_v != self.config.chip.nominal_v:
            self.config.require_supplies(f"setting the core to {vdd_v:g} V")

    def check_headroom(self, vdd_v: float) -> None:
        """Refuse to run the chip where making up for a meter's burden could trip the core rail off."""
        if self.config.meter and self.core.config.remote_sense:
            core = self.core
            highest_v = vdd_v + core.limits.max_a * (core.safe_range.burden_ohm + core.config.lead_ohm)
            trip_v = min(core.limits.trip_v, _BOARD_CUT_OFF_V)
            if highest_v > trip_v:
                raise InputError(
                    f"to hold {vdd_v:g} V across the meter the supply may rise to {highest_v:.2f} V, "
                    f"past the trip at {trip_v:g} V; lower the voltage or limits.core_max_a, "
                    "or take the meter out"
                )

    def configure(self) -> None:
        """With everything off, give the instruments their limits. `InputError` if one cannot hold them."""
        self.power_down()
        for resource in self._resources:
            resource.configure()
        self.clk2.park()

    @contextmanager
    def current_limited(self, limit_a: float, remote_sense: bool = False) -> Iterator[None]:
        """For a chip that may be shorted: a low current limit on every rail, from all off to all off.

        The rails have local sense, which cannot run away, unless `remote_sense` asks for it on the core.
        """
        self.power_down()
        before = [(rail, rail.config, rail.limit_a) for rail in self.rails.values()]
        try:
            for rail in self.rails.values():
                sensed = remote_sense and rail is self.core and rail.config.remote_sense
                rail.config = rail.config.model_copy(update={"remote_sense": sensed})
                rail.limit_a = min(max(limit_a, rail.supply.min_limit_a), rail.limit_a)
            with self._off_on_failure(hold_links=False):
                yield
        finally:
            for rail, config, before_a in before:
                rail.config, rail.limit_a = config, before_a
        self.power_down()

    def power_core(self, vdd_v: float) -> None:
        """Start from all off, and raise the core rail alone."""
        self.core.limits.check(vdd_v)
        self._soak()
        self.configure()
        self.core.switch_on(vdd_v)

    def power_rails(self, io_v: float | None = None) -> None:
        """After `power_core`, raise the other rails, and drive no pin.

        An `io_v` of `io.probe_v` leaves the I/O rail where a short shows, and the rails after it off.
        """
        assert self.config.io
        voltages_v = {role: rail.voltage_v for role, rail in self.config.rails.items()}
        voltages_v["io"] = self.config.io.voltage_v if io_v is None else io_v
        for role, rail in list(self.rails.items())[1:]:
            if self._order.working.get(role) != voltages_v[role]:
                rail.switch_on(voltages_v[role])
            if role not in self._order.working:
                return

    def power_up(self, vdd_v: float | None = None) -> None:
        """Raise the core rail, then the others, then drive the pins. If they are up, only set the core.

        The chip is left in reset. The default voltage is the nominal one.
        """
        vdd_v = self.config.chip.nominal_v if vdd_v is None else vdd_v
        self.check_vdd(vdd_v)
        if self._holding:
            raise InputError("the chip cannot be used inside hold_core(), where its pins are down")
        self._custody.forgive_idleness()
        self._soak()
        with self._off_on_failure():
            if self.vdd_v is None:
                self.configure()
                if self.rails:
                    self.core.switch_on(vdd_v)
                    self.power_rails()
                self._pins.drive()
            elif vdd_v != self.vdd_v:
                self.core.move_to(vdd_v)

    def set_io(self, io_v: float) -> None:
        """Move the I/O rail of the powered chip. The next power-up from off goes back to the file's value."""
        self.io.limits.check(io_v)
        with self._custody.use():
            if self.vdd_v is None:
                raise InputError(
                    "the I/O rail can be set only while the chip is powered; call power_up() first"
                )
            if io_v != self.io_v:
                with self._off_on_failure():
                    self.clk2.stop_generator()  # its level must suit the rail
                    self.io.move_to(io_v)

    @contextmanager
    def hold_core(self, vdd_v: float) -> Iterator[None]:
        """Keep only the core rail of the powered chip on, at `vdd_v`, which may be far under `core_min_v`.

        All else goes down first and comes back afterwards, in order. The core is never switched off, so the
        memory keeps whatever it can at that voltage. The clock is left parked.
        """
        core = self.core
        self.config.limits.check_held(vdd_v)
        with self._custody.use():
            working_v, io_v = self.vdd_v, self.io_v
        if working_v is None:
            raise InputError("the core can be held only from a powered chip; call power_up() first")
        with self._off_on_failure(hold_links=False):
            with self._custody.use():
                self.clk2.park()
                self._lower(self._order.above("core"))
                self._holding = True
                core.sink_to(vdd_v)
            yield
            with self._custody.use():
                if not self._holding:
                    raise BenchError("the core was switched off while it was held, so its memory is lost")
                core.confirm()  # or else lost bits would be laid to the chip
                self._holding = False
                core.move_to(working_v)
                self.power_rails(io_v)
                self._pins.drive()

    def set_temperature(self, celsius: float) -> None:
        """Bring the chip to that temperature, unpowered, and return once it has soaked there."""
        self._custody.forgive_idleness()
        self._chamber.want(celsius)
        self._soak()

    def _soak(self) -> None:
        """After a swap or a drift too, so that no chip is powered at a temperature that was not asked for."""
        if not self._chamber.ready:
            self.power_down()
            self._chamber.configure()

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
