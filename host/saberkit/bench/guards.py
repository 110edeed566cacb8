"""The only handles to outputs that a bench gives out. Each holds a request to the limits and to the order.

The checks are here, directly above the drivers, so that they hold whichever way a program comes:
`bench.power_up`, `bench.core.move_to`, `bench.core.supply` or `bench.devices`.
"""

import functools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from saberkit.bench.clock_path import REVISION_A, ClockPath
from saberkit.bench.custody import Custody
from saberkit.bench.limits import Limits, RailLimits
from saberkit.bench.order import GENERATOR, PINS, PowerOrder
from saberkit.errors import InputError
from saberkit.instruments.roles import SupplySetup
from saberkit.tester import ClockSource, Tripped

_PING_EVERY_S = 2.0


@dataclass
class Rules:
    """What every guard of one bench consults."""

    limits: Limits
    order: PowerOrder
    custody: Custody
    before_pins: Callable[[], None] = lambda: None  # raises if the pins must not be driven
    after_trip: Callable[[Tripped], None] = lambda trip: None  # may raise a better account of it
    clock_path: ClockPath | None = REVISION_A  # None without the test board
    level_dbm: float = math.inf  # the generator's, once it is known

    def highest_dbm(self, io_v: float | None) -> float:
        """The board's clock swings about a bias, so a lower I/O rail leaves it less room."""
        return self.clock_path.highest_dbm(io_v) if self.clock_path and io_v else math.inf

    def check_swing(self, io_v: float | None) -> None:
        if self.level_dbm > self.highest_dbm(io_v):
            raise InputError(
                f"a clock of {self.level_dbm:+g} dBm would overdrive a pad on {io_v:g} V; "
                "set_io() and clk2.tune() lower the level to suit"
            )


class Guard:
    """Passes on whatever a subclass does not check, holding the links meanwhile."""

    def __init__(self, device: Any, rules: Rules) -> None:
        self._device = device
        self._rules = rules
        self._used_s = time.monotonic()

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._device, name)
        return functools.wraps(found)(functools.partial(self._call, found)) if callable(found) else found

    def _call(self, method: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        with self._rules.custody.use():
            self._used_s = time.monotonic()
            return method(*arguments, **options)


class GuardedSupply(Guard):
    def __init__(self, device: Any, rules: Rules, rail: str, limits: RailLimits) -> None:
        super().__init__(device, rules)
        self._rail = rail
        self._limits = limits
        self.set_v: float | None = None  # None while it is not known

    def configure(self, setup: SupplySetup) -> None:
        self._limits.check_setup(setup)
        with self._rules.custody.use():
            self._rules.order.switching_off(self._rail)
            self.set_v = None
            self._device.configure(setup)
            self.set_v = setup.voltage_v

    def check(self, voltage_v: float) -> None:
        """A rail may be under its working range, on its way up or down, only while nothing relies on it."""
        self._limits.check_ceiling(voltage_v)
        if voltage_v < self._limits.min_v:
            self._rules.order.require_alone(self._rail, voltage_v, self._limits.min_v)
        if self._rail == "io" and GENERATOR in self._rules.order.on:
            self._rules.check_swing(voltage_v)

    def set_voltage(self, voltage_v: float) -> None:
        with self._rules.custody.use():
            self.check(voltage_v)
            self._note(None)
            self._device.set_voltage(voltage_v)
            self._note(voltage_v)

    def set_output(self, on: bool) -> None:
        with self._rules.custody.use():
            if not on:
                self._rules.order.switching_off(self._rail)
            else:
                self._rules.order.switching_on(self._rail)
                if self.set_v is None:
                    raise InputError("the supply has not been given its limits yet; call power_up()")
            self._device.set_output(on)
            self._note(self.set_v)

    def _note(self, voltage_v: float | None) -> None:
        order, self.set_v = self._rules.order, voltage_v
        if self._rail in order.on and voltage_v is not None and voltage_v >= self._limits.min_v:
            order.working[self._rail] = voltage_v
        else:
            order.working.pop(self._rail, None)


class GuardedGenerator(Guard):
    freq_hz: float | None = None  # as last set

    def configure(self, level_dbm: float, ceiling_dbm: float) -> None:
        for dbm in (level_dbm, ceiling_dbm):
            self._rules.limits.check_level(dbm)
        self._rules.order.forget([GENERATOR])
        self.freq_hz, self._rules.level_dbm = None, math.inf
        self._call(self._device.configure, level_dbm, ceiling_dbm)
        self._rules.level_dbm = level_dbm

    def set_frequency(self, freq_hz: float) -> None:
        self._rules.limits.check_freq(freq_hz)
        self.freq_hz = None
        self._call(self._device.set_frequency, freq_hz)
        self.freq_hz = freq_hz

    def set_output(self, on: bool) -> None:
        with self._rules.custody.use():
            if not on:
                self._rules.order.forget([GENERATOR])
            elif self.freq_hz is None or self._rules.level_dbm == math.inf:
                raise InputError("the generator has not been set up yet; call power_up(), then clk2.tune()")
            else:
                self._rules.check_swing(self._rules.order.working.get("io"))
                self._rules.order.switching_on(GENERATOR)
            freq_hz, self.freq_hz = self.freq_hz, None  # so that a failure is not taken for a running clock
            self._device.set_output(on)
            self.freq_hz = freq_hz


class GuardedLink(Guard):
    """A chip's own link."""

    def drive_pins(self, on: bool) -> None:
        self._switch_pins(self._device.drive_pins, on)

    def _switch_pins(self, switch: Callable[[bool], None], on: bool) -> None:
        with self._rules.custody.use():
            if on:
                self._rules.before_pins()
                self._rules.order.switching_on(PINS)
            else:
                self._rules.order.forget([PINS])
            self._call(switch, on)


class GuardedTester(GuardedLink):
    _ping_every_s = _PING_EVERY_S

    def enable_pins(self, on: bool) -> None:
        self._switch_pins(self._device.enable_pins, on)

    drive_pins = enable_pins

    def set_clk2(self, source: ClockSource, hz: float = 0) -> float:
        if source is ClockSource.MCU:
            self._rules.limits.check_freq(hz)
        return float(self._call(self._device.set_clk2, source, hz))

    def set_link_timeout(self, seconds: float) -> None:
        self._call(self._device.set_link_timeout, seconds)
        self._ping_every_s = min(_PING_EVERY_S, seconds / 4)

    def _call(self, method: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        try:
            return super()._call(method, *arguments, **options)
        except Tripped as trip:
            self._rules.after_trip(trip)
            raise

    def ping_if_quiet(self) -> None:
        """For the thread that keeps the link alive, whose pings must not count as use of the bench."""
        if time.monotonic() - self._used_s >= self._ping_every_s:
            self._used_s = time.monotonic()
            self._device.ping()


class GuardedChamber(Guard):
    def __init__(self, device: Any, rules: Rules, check: Callable[[float], None]) -> None:
        super().__init__(device, rules)
        self._check = check

    def hold(self, set_point_c: float) -> None:
        self._check(set_point_c)
        self._call(self._device.hold, set_point_c)

    command = hold


class GuardedResource(Guard):
    """A lab's own kind of instrument. Any call but `make_safe` may have switched something on."""

    def make_safe(self) -> None:
        super()._call(self._device.make_safe)

    def _call(self, method: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        self._rules.order.in_doubt = True
        return super()._call(method, *arguments, **options)
