"""What the tester reports."""

from dataclasses import dataclass
from typing import NamedTuple

from saberkit.tester.protocol import Oscillator


@dataclass(frozen=True)
class Greeting:
    """The tester's own account of itself."""

    simulated: bool
    level: str  # The older name of `platform`.
    firmware: str
    protocol_version: int
    oscillator: Oscillator
    timebase_hz: int
    timebase_tolerance: float  # Relative. It applies to every duration, and to the MCU's clk2.
    timing_resolution_s: float  # The largest error of a duration, apart from the tolerance.
    boot_count: int
    board_revision: str | None = None  # "A" or "B". Firmware 0.1.0 cannot tell. With no board at all, "A".

    @property
    def platform(self) -> str:
        """What the firmware runs on: "stm32f446", or a backend of the virtual bench such as "sim:rtl"."""
        return self.level


@dataclass(frozen=True)
class RunResult:
    done: bool
    duration_s: float  # From start rising to done rising, or to the timeout.


@dataclass(frozen=True)
class CheckResult:
    wrong_bits: int
    first_wrong_address: int | None


@dataclass(frozen=True)
class LoopResult:
    done_low_before: bool  # done never stayed high while cont was high.
    done_rose: bool  # done rose once cont dropped, so the chip was still at work.
    duration_s: float  # From start rising to cont dropping.
    last_pass_s: float  # From cont dropping to done rising, or to the timeout.

    @property
    def looped(self) -> bool:
        """Whether the pins show a chip that looped to the end. Its result must be checked as well."""
        return self.done_low_before and self.done_rose


class Vector(NamedTuple):
    """A state of the chip's inputs, as `Pin` flags, and the clk2 pulses to give in that state."""

    pins: int
    clk2_steps: int = 0


class Sample(NamedTuple):
    dout: bool
    done: bool


@dataclass
class Statistics:
    """The traffic since the port was first opened."""

    bytes_sent: int = 0
    bytes_received: int = 0
    requests: int = 0
    retries: int = 0
