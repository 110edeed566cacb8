"""What the board asks of a chip's logic, be that the word-level model or RTL in Verilator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from saberkit.pins import CONT, MEMORY_WORDS, OUTPUT_SHIFT, START, WIRE_NAMES
from saberkit.virtual.faults import FaultSet

# The simulated MCU's timebase, as the Nucleo's.
TICK_HZ = 160_000_000
TOLERANCE_PPM = 100
RESOLUTION_TICKS = 32

LOOP_PINS = START | CONT
ALL_ADDRESS_BITS = MEMORY_WORDS - 1


class Wiring(NamedTuple):
    """Faults between the MCU and the chip, as masks of wires."""

    stuck_low: int = 0
    stuck_high: int = 0
    swapped: int = 0  # two wires, or none

    def carry(self, levels: int) -> int:
        """The levels at the far ends."""
        if levels & self.swapped not in (0, self.swapped):
            levels ^= self.swapped
        return levels & ~self.stuck_low | self.stuck_high

    @classmethod
    def from_faults(cls, faults: FaultSet) -> "Wiring":
        low = high = swapped = 0
        if faults.holds("pin-stuck"):
            stuck = faults.detail("pin-stuck")
            wire = 1 << WIRE_NAMES.index(stuck["pin"])
            low, high = (0, wire) if stuck["level"] else (wire, 0)
        if faults.holds("pins-swapped"):
            first, second = (WIRE_NAMES.index(name) for name in faults.detail("pins-swapped").values())
            swapped = (1 << first) ^ (1 << second)
            if (first < OUTPUT_SHIFT) != (second < OUTPUT_SHIFT):
                # An input crossed with an output leaves both to the board's pull-downs.
                low, swapped = low | swapped, 0
        return cls(low, high, swapped)


class MemoryDefects(NamedTuple):
    """Faults of the memory, as the host meets them."""

    address_mask: int = ALL_ADDRESS_BITS
    stuck_address: int = 0
    stuck_low: int = 0
    stuck_high: int = 0

    @classmethod
    def from_faults(cls, faults: FaultSet) -> "MemoryDefects":
        mask = ALL_ADDRESS_BITS
        if faults.holds("address-alias"):
            mask ^= 1 << faults.detail("address-alias")["bit"]
        if not faults.holds("memory-bit-stuck"):
            return cls(mask)
        stuck = faults.detail("memory-bit-stuck")
        bit = 1 << stuck["bit"]
        return cls(mask, stuck["address"], *((0, bit) if stuck["level"] else (bit, 0)))


class Conditions(NamedTuple):
    """What the logic works under, until it is told otherwise."""

    connected: bool = False  # powered, and reached through enabled translators
    clk2_hz: float = 0.0
    clk2_wired: bool = True
    garbled: bool = False  # clk2 is too fast for the memory
    wiring: Wiring = Wiring()
    memory: MemoryDefects = MemoryDefects()
    trips: int = 0  # at the MCU's pins


@dataclass(frozen=True)
class RunDefects:
    """How a run will differ from a perfect one."""

    hangs: bool = False
    damage: Mapping[int, int] = field(default_factory=dict)  # the wrong bits, by address
    extra_cycles: int = 0
    start_lost_s: float | None = None  # the bench time from which the chip sees start low


class Trigger(NamedTuple):
    """What a scope on the trigger output has seen."""

    pulses: int = 0
    last_width_s: float = 0.0


class Logic(Protocol):
    """It calls `Board.run_started` when it accepts start, and `Board.set_controls` for the MCU."""

    @property
    def inputs(self) -> int:
        """The levels at the chip's inputs."""

    @property
    def writes(self) -> int:
        """How many words the host has written."""

    @property
    def clk1_edges(self) -> int: ...

    @property
    def gates_open(self) -> bool:
        """Whether the key has come since the last reset."""

    @property
    def trigger(self) -> Trigger: ...

    def catch_up(self) -> None:
        """Come up to the bench's time."""

    def power_up(self, seed: int) -> None:
        """Forget everything, as after a power cut."""

    def lose_bits(self, masks: Mapping[int, int], preferred: Sequence[int]) -> None:
        """At each address of `masks`, those bits of memory fall to their levels in `preferred`."""

    def apply(self, conditions: Conditions) -> None: ...

    def set_run_defects(self, defects: RunDefects) -> None:
        """Replace the defects of the run in progress."""
