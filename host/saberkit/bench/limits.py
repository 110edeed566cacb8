"""What the chip may be given."""

from dataclasses import dataclass

from pydantic import Field

from saberkit.errors import InputError
from saberkit.instruments.roles import SupplySetup
from saberkit.profiles.config import MIN_CLOCK_HZ
from saberkit.tomlfile import Amperes, Dbm, Hertz, Section, Volts
from saberkit_base.units import format_quantity

LOWEST_CORE_V = 0.45  # any lower, and the board's interlock could fail a point in the chip's place
LOWEST_HELD_V = 0.05  # of a core that only keeps its memory. A supply cannot tell less from a short
OVER_VOLTAGE_MARGIN_V = 0.1


class Limits(Section):
    """The bounds on these fields are the test board's own, so that no bench file can lift them."""

    core_min_v: Volts = Field(0.5, ge=LOWEST_CORE_V)
    core_max_v: Volts = Field(1.4, gt=0, le=1.45)
    core_max_a: Amperes = Field(0.25, gt=0, le=0.5)
    io_min_v: Volts = Field(1.65, gt=0)
    io_max_v: Volts = Field(2.75, gt=0, le=2.75)
    io_max_a: Amperes = Field(0.05, gt=0, le=0.25)
    clock_max_hz: Hertz = Field(900e6, gt=0)
    clock_max_dbm: Dbm = Field(12.0, le=12)

    def check_vdd(self, vdd_v: float) -> None:
        self.core.check(vdd_v)

    def check_io(self, io_v: float) -> None:
        self.io.check(io_v)

    def check_held(self, vdd_v: float) -> None:
        """For `Bench.hold_core`, in which the core may be far under the voltage at which it can run."""
        if not LOWEST_HELD_V <= vdd_v <= self.core_max_v:
            raise InputError(
                f"the core can be held at {LOWEST_HELD_V:g} to {self.core_max_v:g} V, not at {vdd_v:g} V"
            )

    def check_freq(self, freq_hz: float) -> None:
        if not MIN_CLOCK_HZ <= freq_hz <= self.clock_max_hz:
            raise InputError(
                f"{format_quantity(freq_hz, 'Hz', 9)} is outside the clock's limits of "
                f"{format_quantity(MIN_CLOCK_HZ, 'Hz')} to {format_quantity(self.clock_max_hz, 'Hz')} "
                "(limits.clock_max_hz)"
            )

    def check_level(self, level_dbm: float) -> None:
        if not level_dbm <= self.clock_max_dbm:
            raise InputError(f"{level_dbm:+g} dBm is above limits.clock_max_dbm, {self.clock_max_dbm:+g}")

    @property
    def core(self) -> "RailLimits":
        return RailLimits(self.core_min_v, self.core_max_v, self.core_max_a, "limits.core_")

    @property
    def io(self) -> "RailLimits":
        return RailLimits(self.io_min_v, self.io_max_v, self.io_max_a, "limits.io_")


@dataclass(frozen=True)
class RailLimits:
    """The chip works from `min_v` to `max_v`. `prefix` turns these names into the bench file's keys."""

    min_v: float
    max_v: float
    max_a: float
    prefix: str

    @property
    def trip_v(self) -> float:
        """Where the supply's own over-voltage protection is set."""
        return self.max_v + OVER_VOLTAGE_MARGIN_V

    def check(self, voltage_v: float) -> None:
        if not self.min_v <= voltage_v <= self.max_v:
            raise self._outside(voltage_v)

    def check_ceiling(self, voltage_v: float) -> None:
        if not 0 <= voltage_v <= self.max_v:
            raise self._outside(voltage_v)

    def check_setup(self, setup: SupplySetup) -> None:
        self.check_ceiling(setup.voltage_v)
        if not setup.current_limit_a <= self.max_a:
            wanted, most = (format_quantity(a, "A") for a in (setup.current_limit_a, self.max_a))
            raise InputError(f"a current limit of {wanted} is above {self.prefix}max_a, {most}")
        if not setup.over_voltage_v <= self.trip_v:
            raise InputError(
                f"the over-voltage trip may be at {self.trip_v:g} V at most ({self.prefix}max_v)"
            )

    def _outside(self, voltage_v: float) -> InputError:
        return InputError(
            f"{voltage_v:g} V is outside the chip's limits of {self.min_v:g} to {self.max_v:g} V "
            f"({self.prefix}min_v and {self.prefix}max_v)"
        )
