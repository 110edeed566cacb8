"""Faults of the wires between the tester and the chip, and what each would show at dout and done.

Only two pins can be watched, so a fault is found by asking which one predicts what was seen.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, count

from saberkit import pins as protocol
from saberkit.pins import (
    ADDR,
    ADDR_READY,
    ADDRESS_BITS,
    CLK1,
    CONT,
    DATA_BITS,
    DIN,
    LAD1,
    LAD2,
    OPCODE_BIT,
    READ_EDGES,
    READ_LEAD_EDGES,
    RST,
    START,
    WE,
)
from saberkit.tester import Sample, Vector

OPCODE_PINS = protocol.opcode_pins(protocol.MAX_OPCODE)
DOUT, DONE = protocol.DOUT << protocol.OUTPUT_SHIFT, protocol.DONE << protocol.OUTPUT_SHIFT
NAMES = {1 << bit: name for bit, name in enumerate(protocol.WIRE_NAMES)}


# A level, or the name of a bit that nobody knows but that reads the same each time.
Level = bool | tuple[int, int]


@dataclass(frozen=True)
class WiringFault:
    """Masks of wires. With no argument, the wiring is sound."""

    low: int = 0
    high: int = 0
    swapped: int = 0
    clockless: bool = False
    write_through: bool = False  # whether the RAM's output follows a write, which only a fault can show

    def carry(self, levels: int) -> int:
        """The levels at the far ends of the wires."""
        if levels & self.swapped not in (0, self.swapped):
            levels ^= self.swapped
        return levels & ~self.low | self.high

    def __str__(self) -> str:
        names = [name for wire, name in NAMES.items() if wire & (self.low | self.high | self.swapped)]
        if self.swapped:
            return f"{' and '.join(names)} are swapped"
        if self.clockless:
            return "clk2 does not reach the chip"
        return f"{names[0]} is stuck {'high' if self.high else 'low'}" if names else "the wiring is sound"


def single_faults(wires: int = 2 * DONE - 1) -> Iterator[WiringFault]:
    """Each of these wires stuck either way, and each pair of inputs or of outputs swapped."""
    chosen = [wire for wire in NAMES if wire & wires]
    for wire in chosen:
        yield from (WiringFault(low=wire), WiringFault(high=wire))
    for first, second in combinations(chosen, 2):
        if (first < DOUT) == (second < DOUT):
            yield WiringFault(swapped=first | second)


class _Chip:
    """The pin protocol, from a reset with unknown memory. A run ends once it has had `run_steps` edges."""

    def __init__(self, run_steps: int, write_through: bool, opcodes: Sequence[int]) -> None:
        self._opcodes = opcodes
        self._write_through = write_through
        self._run_steps = run_steps
        self._memory: dict[int, int] = {}
        self._pins = 0
        self._stale_loads = count(-1, -1)  # negative addresses name whatever a hurried read leaves
        self._buffer: int | None = None
        self._buffer_address = next(self._stale_loads)
        self._reset()

    def _reset(self) -> None:
        self._address_shift = self._data_shift = self._address = self._data = self._edges = 0
        if self._buffer_address >= 0:  # a reset clears the buffer on some chips only
            self._buffer, self._buffer_address = None, next(self._stale_loads)
        self._ram_address: int | None = None
        self._steps_left: int | None = None
        self._opcode = 0
        # None where chips may differ.
        self.dout: Level | None = False
        self.done: Level | None = False

    def apply(self, pins: int, steps: int) -> None:
        rising, self._pins = pins & ~self._pins, pins
        if pins & RST:
            self._reset()
            return
        if rising & CLK1:
            self._shift(pins)
        if steps:
            self._access(pins)
            self._sequence(pins, steps)

    def _shift(self, pins: int) -> None:
        if pins & ADDR_READY:
            self._address, self._data = self._address_shift, self._data_shift
        mode = pins & (LAD1 | LAD2)
        if mode == LAD1:
            self._address_shift = self._address_shift >> 1 | bool(pins & ADDR) << ADDRESS_BITS - 1
        elif mode == LAD2:
            self._data_shift = self._data_shift >> 1 | bool(pins & DIN) << DATA_BITS - 1
        elif mode:
            self._edges = (self._edges + 1) % READ_EDGES
            self.dout = self._shifted_out()
        else:
            self._edges = 0

    def _shifted_out(self) -> Level | None:
        if self._edges <= 1:  # the first edge gives a stale bit, and the last a zero
            return None if self._edges else False
        bit = max(self._edges - READ_LEAD_EDGES - 1, 0)
        return (self._buffer_address, bit) if self._buffer is None else bool(self._buffer >> bit & 1)

    def _access(self, pins: int) -> None:
        if pins & WE:
            self._memory[self._address] = self._data
        if pins & ADDR_READY and (self._write_through or not pins & WE):
            # The first edge starts the RAM, and only the second loads its word.
            source = self._address if self._ram_address == self._address else next(self._stale_loads)
            self._buffer, self._buffer_address = self._memory.get(source), source
            self._ram_address = self._address

    def _sequence(self, pins: int, steps: int) -> None:
        if self._steps_left is not None:
            self._steps_left -= steps
            self.done = None
            if self._steps_left <= 0:
                self._steps_left = None
                self.done = False if pins & CONT else self._opcode in self._opcodes or None
            return
        if pins & CONT:
            self.done = False
        if pins & START and pins & OPCODE_PINS and not self.done:
            self._opcode, self._steps_left, self.done = pins // OPCODE_BIT, self._run_steps - steps, None


def predict(
    fault: WiringFault, vectors: Iterable[Vector], run_steps: int, opcodes: Sequence[int]
) -> list[tuple[Level | None, ...]]:
    """dout and done as the tester would see them after each vector. The chip finishes each of `opcodes`."""
    chip = _Chip(run_steps, fault.write_through, opcodes)
    seen = []
    for pins, steps in vectors:
        chip.apply(fault.carry(pins) % DOUT, 0 if fault.clockless else steps)
        outputs = (chip.done, chip.dout) if fault.swapped & DOUT else (chip.dout, chip.done)
        seen.append(
            tuple(
                bool(fault.high & wire) if (fault.low | fault.high) & wire else level
                for wire, level in zip((DOUT, DONE), outputs, strict=True)
            )
        )
    return seen


def misfit(predicted: Sequence[tuple[Level | None, ...]], seen: Sequence[Sample]) -> tuple[int, int]:
    """How many levels contradict the prediction, and how many bits of unknown memory it leans on."""
    assumed: dict[tuple[int, int], bool] = {}
    wrong = 0
    for expected, sample in zip(predicted, seen, strict=True):
        for level, found in zip(expected, sample, strict=True):
            if level is not None:
                wrong += found != (level if isinstance(level, bool) else assumed.setdefault(level, found))
    # A stale buffer may well hold zero, but memory powers up at random.
    stale = [found for (address, _), found in assumed.items() if address < 0]
    return wrong, len(assumed) - (0 if any(stale) else len(stale))
