"""What the bench asks of an instrument, whoever made it.

A driver plays one or more roles: an SMU is a `Supply` and an `Ammeter` on the same channel. Every
setter returns only once the instrument has confirmed the value, and raises `BenchError` otherwise.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

MAX_ERROR = 0.10  # a meter whose error limit is a larger share of a current cannot resolve it
_HEADROOM = 1.3
_MAX_BURDEN_V = 0.05


@dataclass(frozen=True)
class Accuracy:
    """A data sheet's error limit on one range: `gain * |reading| + offset`."""

    gain: float
    offset: float

    def limit(self, reading: float) -> float:
        return self.gain * abs(reading) + self.offset


@dataclass(frozen=True)
class SupplySetup:
    voltage_v: float
    current_limit_a: float
    over_voltage_v: float
    remote_sense: bool = False


@dataclass(frozen=True)
class CurrentRange:
    """One fixed current range of a meter.

    `settling_s` is how long a reading takes to come within 0.1 % after a change to this range, with the
    test board's decoupling on the rail. `rated_load_f` is the most capacitance that an SMU's maker
    vouches for on it; with more, the output may ring.
    """

    full_scale_a: float
    accuracy: Accuracy
    resolution_a: float
    burden_ohm: float = 0.0
    settling_s: float = 0.0
    rated_load_f: float = math.inf

    def suits(self, current_a: float) -> bool:
        """Whether it holds this current with room to spare, and without much burden."""
        return self.full_scale_a >= _HEADROOM * current_a and self.burden_ohm * current_a <= _MAX_BURDEN_V


BOARD_DECOUPLING_F = 21.6e-6  # on the core rail of revision B with its carrier, which is more than A has


def range_holding(ranges: Sequence[CurrentRange], current_a: float) -> CurrentRange:
    """The lowest of `ranges` that holds the current, or else the highest."""
    return next((each for each in ranges if abs(current_a) <= each.full_scale_a), ranges[-1])


@dataclass(frozen=True)
class SupplySettings:
    """What a supply says that it is set to. `changes` has a sentence for each that the kit did not set."""

    voltage_v: float
    current_limit_a: float
    on: bool
    changes: tuple[str, ...] = ()


@dataclass(frozen=True)
class GeneratorSettings:
    """As `SupplySettings`, for a generator."""

    freq_hz: float
    level_dbm: float
    on: bool
    changes: tuple[str, ...] = ()


class Supply(Protocol):
    """One channel of a supply or an SMU."""

    @property
    def voltage_accuracy(self) -> Accuracy:
        """Of `read_voltage`."""

    @property
    def setting_accuracy(self) -> Accuracy:
        """How far the output may be from the set voltage, rounding to the model's step included."""

    @property
    def settling_s(self) -> float:
        """How long the output takes to reach a new voltage, or zero after it is switched off."""

    @property
    def min_limit_a(self) -> float:
        """The lowest current limit that it can hold."""

    def configure(self, setup: SupplySetup) -> None:
        """Switch the output off, then set and read back everything in `setup`.

        Over-voltage protection is armed where the model has it. Raises `InputError` for a setup
        that the model cannot give, such as remote sense without sense terminals.
        """

    def set_voltage(self, voltage_v: float) -> None: ...

    def set_output(self, on: bool) -> None: ...

    def output_is_on(self) -> bool: ...

    def read_settings(self) -> SupplySettings:
        """Three queries and no measurement. A value that has changed is asked again, to be sure of it."""

    def is_limiting(self) -> bool:
        """Whether it is holding the current at a limit now, or a protection has tripped."""

    def read_voltage(self) -> float:
        """Measured at the sense leads under remote sense, else at the terminals."""


class Ammeter(Protocol):
    """The current measurement of a meter, an SMU or a supply."""

    @property
    def ranges(self) -> tuple[CurrentRange, ...]:
        """Lowest first. Known without talking to the instrument."""

    @property
    def reading_s(self) -> float:
        """The longest that one reading takes."""

    def select_range(self, chosen: CurrentRange) -> None:
        """Fix the range. On an SMU, the current limit is as configured again on any range that holds it."""

    @property
    def integration_s(self) -> float | None:
        """The time over which one reading averages on 50 Hz mains, or None if it is not known."""

    def sample_current(self) -> float:
        """One reading in amperes on the range in use, however coarse. An overload raises `BenchError`.

        An SMU never overloads: it clamps just above its range, so ask its `is_limiting` as well.
        """

    def confirm_settings(self) -> None:
        """Raise `BenchError` if somebody has changed the range, or a mode that alters a reading."""

    def read_current(self) -> float:
        """The current, or `BenchError` if the meter cannot give it to 10 %.

        A current that is too small for the range in use is read on a finer one, and the range is put back.
        """


class Generator(Protocol):
    """The source of clk2."""

    @property
    def frequency_range_hz(self) -> tuple[float, float]: ...

    @property
    def frequency_accuracy(self) -> Accuracy: ...

    @property
    def settling_s(self) -> float:
        """How long the output may glitch after a change."""

    def configure(self, level_dbm: float, ceiling_dbm: float) -> None:
        """Switch RF and modulation off, clear any level offset, then set the ceiling and the level."""

    def set_frequency(self, freq_hz: float) -> None: ...

    def set_output(self, on: bool) -> None: ...

    def output_is_on(self) -> bool: ...

    def read_settings(self) -> GeneratorSettings:
        """Three queries. A value that has changed is asked again, to be sure of it."""
