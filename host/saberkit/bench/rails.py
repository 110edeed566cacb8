"""One supply rail with its ammeter. Every change of voltage is checked by measuring it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import cast

from saberkit.bench.config import BenchConfig, rail_title
from saberkit.bench.devices import Devices
from saberkit.bench.guards import GuardedSupply
from saberkit.clock import Clock
from saberkit.errors import BenchError
from saberkit.instruments.roles import Ammeter, CurrentRange, Supply, SupplySetup
from saberkit.tester import Tripped

# A rail starts here, where a short shows before it can do harm.
PROBE_V = 0.5
_TRICKLE_A = 20e-6
_TRICKLE_S = 0.1
_SENSED_AT_LEAST_V = 0.01
_VOLTAGE_SLACK_V = 0.02
_SETTLING_TRIES = 10
_SINKING_TRIES = 300
_SETTLING_STEP_S = 0.2
_LIMIT_ROUNDING = 1.01
_UNSTATED_LEAD_OHM = 0.3  # since a bench file need not give its leads


class RailFault(BenchError):
    """A rail did not reach its voltage, or an output was past its limit. It must not be tried again."""


class CutOff(Tripped, RailFault):
    """The board has cut the core rail off for too high a voltage."""


class Changed(BenchError):
    """An output is not as the kit set it, though within its limits. Setting it again may mend that."""


class SenseFault(RailFault):
    """A rail's sense leads do not follow its output."""


class RailOverload(RailFault):
    """A rail is held down by its load, with its supply in order."""

    def __init__(self, message: str, rail: "Rail", voltage_v: float) -> None:
        super().__init__(message)
        self.rail = rail
        self.voltage_v = voltage_v


class Rail:
    """A `Resource`. `off_on_failure` encloses each change, since a rail in doubt must not stay on."""

    def __init__(
        self,
        role: str,
        bench: BenchConfig,
        devices: Devices,
        clock: Clock,
        wait: Callable[[float], None],
        off_on_failure: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self.role = role
        self.name = rail_title(role)
        self.config = bench.supplies[role]
        self.limits = bench.rail_limits(role)
        self.limit_a = self.limits.max_a
        self.read_by_hand = (bench.meter if role == "core" and bench.meter else self.config).manual
        self.probe_v = min(PROBE_V, self.limits.max_v)
        self.drain = False  # whether to go to 0 V before switching off
        self._devices = devices
        self._clock = clock
        self._wait = wait
        self._off_on_failure = off_on_failure
        self._range: CurrentRange | None = None

    @property
    def supply(self) -> Supply:
        return cast(Supply, self._guard)

    @property
    def _guard(self) -> GuardedSupply:
        return cast(GuardedSupply, self._devices.supply(self.role))

    @property
    def ammeter(self) -> Ammeter:
        return self._devices.ammeter(self.role)

    @property
    def set_v(self) -> float | None:
        """The voltage that the supply was last set to, whether it is on or not."""
        return self._guard.set_v

    @property
    def safe_range(self) -> CurrentRange:
        """Measurements return to the range that carries all that the chip may draw, with least burden."""
        ranges = self.ammeter.ranges
        ample = [r for r in ranges if r.full_scale_a >= self.limit_a] or [ranges[-1]]
        return min(ample, key=lambda r: r.burden_ohm)

    def configure(self, over_voltage_v: float | None = None) -> None:
        """With the output off, set and read back the limits."""
        self._range, trip_v = None, over_voltage_v or self.limits.trip_v
        self.supply.configure(SupplySetup(self.probe_v, self.limit_a, trip_v, self.config.remote_sense))
        self.select_range(self.safe_range)

    def make_safe(self) -> None:
        supply, drain, self.drain = self.supply, self.drain, False
        if drain:
            with suppress(Exception):
                supply.set_voltage(0.0)
                self._clock.sleep(supply.settling_s)
        supply.set_output(False)
        if supply.output_is_on():
            raise BenchError("it says that its output is still on")
        with suppress(Exception):
            self._clock.sleep(supply.settling_s)

    @property
    def range(self) -> CurrentRange:
        if self._range is None:
            raise BenchError(f"the range of the {self.name} rail's ammeter is not known")
        return self._range

    def select_range(self, chosen: CurrentRange) -> None:
        if chosen != self._range:
            self._range = None
            self.ammeter.select_range(chosen)
            self._range = chosen

    @contextmanager
    def on_range(self, chosen: CurrentRange) -> Iterator[None]:
        """Use a finer range for a while. It could starve a running chip, so the safe one comes back."""
        try:
            self.select_range(chosen)
            yield
        except BaseException:
            with suppress(BenchError):
                self.select_range(self.safe_range)
            raise
        self.select_range(self.safe_range)

    def switch_on(self, voltage_v: float) -> None:
        self._guard.check(voltage_v)
        if voltage_v != self.probe_v:
            self.limits.check(voltage_v)
        with self._off_on_failure():
            if self.set_v != self.probe_v:
                self.configure()
            # A supply's limit does not go so low. It falls back to its terminals, and does not run away.
            if self.config.remote_sense and not self.config.manual and self.supply.min_limit_a <= _TRICKLE_A:
                self._prove_sense_leads()
            self.supply.set_output(True)
            self._await(self.probe_v)
            self._move(voltage_v)

    def _prove_sense_leads(self) -> None:
        """An SMU whose sense lead is off sees 0 V and runs away, whatever it is set to.

        So it is first given a current that charges the board's decoupling by under 2 V a second.
        A leaky die holds the rail near 0 V under local sense too, and is then safe with ten times as much.
        """
        current_a = _TRICKLE_A
        while current_a < self.limit_a and self._trickle(current_a, remote_sense=True) < _SENSED_AT_LEAST_V:
            if self._trickle(current_a, remote_sense=False) > 3 * _SENSED_AT_LEAST_V:
                raise SenseFault(
                    f"the {self.name} rail's sense leads see 0 V: one is off, or the rail is open or shorted"
                )
            current_a *= 10

    def _trickle(self, current_a: float, remote_sense: bool) -> float:
        """The voltage that the supply sees shortly after switching on with this limit."""
        self.supply.configure(SupplySetup(self.probe_v, current_a, self.limits.trip_v, remote_sense))
        self.supply.set_output(True)
        self._wait(_TRICKLE_S)
        sensed_v = self.supply.read_voltage()
        self.configure()  # switches off
        return sensed_v

    def move_to(self, voltage_v: float) -> None:
        """Change to another voltage at which the chip works."""
        self.limits.check(voltage_v)
        self._guard.check(voltage_v)
        self._leave_for(voltage_v, _SETTLING_TRIES)

    def sink_to(self, voltage_v: float) -> None:
        """For `Bench.hold_core`. It can be slow, since only leakage may bring the rail down."""
        self._guard.check(voltage_v)
        self._leave_for(voltage_v, _SINKING_TRIES)

    def _leave_for(self, voltage_v: float, tries: int) -> None:
        """The new voltage would hide a knob that was turned, even past the limit."""
        with self._off_on_failure():
            self.read_back(quick=True)
            self._move(voltage_v, tries)

    def zero(self) -> None:
        """Stay on at 0 V, where the ammeter shows its own offset. Nothing may be relying on the rail."""
        self.supply.set_voltage(0.0)
        self._wait(self.supply.settling_s)

    def _move(self, voltage_v: float, tries: int = _SETTLING_TRIES) -> None:
        with self._off_on_failure():
            self.select_range(self.safe_range)
            self.supply.set_voltage(voltage_v)
            self._await(voltage_v, tries)

    def confirm(self) -> None:
        """With the chip at rest, raise `BenchError` unless the rail is still as it was set."""
        if not self.supply.output_is_on():
            raise BenchError(f"the {self.name} supply's output has gone off")
        self.read_back(quick=True)
        self.supply.set_output(True)  # reads every other setting back
        self._await(self.set_v or 0.0)

    def read_back(self, quick: bool) -> None:
        supply, limits = self.supply, self.limits
        found = supply.read_settings()
        if found.changes:
            changed = f"the {self.name} supply was changed from outside: {'; '.join(found.changes)}"
            if found.voltage_v > limits.max_v + supply.setting_accuracy.offset:
                raise self._over_limit(f"was found set to {found.voltage_v:g} V")
            if found.current_limit_a > _LIMIT_ROUNDING * limits.max_a:
                raise RailFault(
                    f"{changed}. That is above {limits.prefix}max_a, so everything was switched off"
                )
            raise Changed(changed)
        if quick or not found.on:
            return
        self.ammeter.confirm_settings()
        if not self.config.manual:
            self._require_near("at its supply", supply.read_voltage(), 0.0, 0.0)

    def compare(self, socket_v: float, tolerance_v: float) -> None:
        """Hold the rail against a reading at the socket. Without remote sense, the leads take their share."""
        config, drop_v = self.config, 0.0
        if not config.remote_sense:
            burden_v = self.range.burden_ohm * min(self.limit_a, self.range.full_scale_a)
            drop_v = (
                config.lead_ohm + config.lead_tolerance_ohm + _UNSTATED_LEAD_OHM
            ) * self.limit_a + burden_v
        self._require_near("at the socket", socket_v, tolerance_v, drop_v)

    def _require_near(self, place: str, measured_v: float, tolerance_v: float, drop_v: float) -> None:
        set_v = self.set_v or 0.0
        slack_v = self._slack_v(set_v) + tolerance_v
        if not -slack_v - drop_v <= measured_v - set_v <= slack_v:
            if measured_v > self.limits.max_v:
                raise self._over_limit(f"reads {measured_v:.3f} V {place}")
            raise Changed(f"the {self.name} rail reads {measured_v:.3f} V {place} when set to {set_v:g} V")

    def _over_limit(self, finding: str) -> RailFault:
        return RailFault(
            f"the {self.name} rail {finding}, above its limit of {self.limits.max_v:g} V "
            f"({self.limits.prefix}max_v). Everything was switched off, and the chip may have been harmed"
        )

    def _slack_v(self, voltage_v: float) -> float:
        errors = (self.supply.setting_accuracy, self.supply.voltage_accuracy)
        return _VOLTAGE_SLACK_V + sum(error.limit(voltage_v) for error in errors)

    def _await(self, voltage_v: float, tries: int = _SETTLING_TRIES) -> None:
        supply = self.supply
        self._wait(supply.settling_s)
        for _ in range(tries):  # a lightly loaded rail falls slowly
            measured_v = supply.read_voltage()
            if supply.is_limiting():
                if not self.config.manual and supply.output_is_on():
                    supply.set_output(True)  # reads every setting back, in case it was the limit that fell
                raise RailOverload(
                    f"the {self.name} rail is at its current limit, or has tripped, with {measured_v:.3f} V "
                    f"of {voltage_v:g} V: look for a short, or a chip the wrong way round",
                    self,
                    voltage_v,
                )
            if abs(measured_v - voltage_v) <= self._slack_v(voltage_v):
                return
            if measured_v < voltage_v:
                break
            self._wait(_SETTLING_STEP_S)
        hint = "check the sense leads" if self.config.remote_sense else "check the supply"
        raise RailFault(f"the {self.name} rail reads {measured_v:.3f} V when set to {voltage_v:g} V: {hint}")
