"""The chip's logic, at its pins: the serial port, the memory, and runs that take their cycles at once."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace

from saberkit.chip import published
from saberkit.pins import (
    ADDR,
    ADDR_READY,
    ADDRESS_BITS,
    CLK1,
    CONT,
    DATA_BITS,
    DIN,
    DONE,
    KEY_BITS,
    MEMORY_WORDS,
    OPEN_GATES_KEY,
    OUTPUT_SHIFT,
    READ_EDGES,
    READ_LEAD_EDGES,
    RST,
    SHIFT_ADDRESS,
    SHIFT_DATA,
    SHIFT_OUT,
    START,
    WE,
    opcode_of,
)
from saberkit.profiles.identity import Identity
from saberkit.virtual import broken
from saberkit.virtual.board import Board
from saberkit.virtual.logic import Conditions, MemoryDefects, RunDefects, Trigger
from saberkit.virtual.saber import ModelledOperation, OurSaber

_NO_DEFECTS = MemoryDefects()
_BANK_WORDS = 256


class ModelChip:
    def __init__(self, board: Board, kind: OurSaber) -> None:
        self._board = board
        self._timeline = board.timeline
        self._kind = kind
        self._write_aliases = published.WRITE_ALIASES if "e2" in kind.errata else {}
        self._late_bank = "e1" in kind.errata
        self.conditions = Conditions()
        self.inputs = self._driven = RST
        self.writes = self.clk1_edges = 0
        self._updated_s = self._timeline.now()
        self.trigger = Trigger()
        self._phase = 0.0
        self._start_lost = False
        self.power_up(0)

    def power_up(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._memory = memoryview(self._random.randbytes(8 * MEMORY_WORDS)).cast("Q").tolist()
        self._ram_address = 0
        self._reset()

    def lose_bits(self, masks: Mapping[int, int], preferred: Sequence[int]) -> None:
        for address, mask in masks.items():
            self._memory[address] = self._memory[address] & ~mask | preferred[address] & mask

    def apply(self, conditions: Conditions) -> None:
        self.conditions = conditions
        self._carry_inputs()

    def set_run_defects(self, defects: RunDefects) -> None:
        self._run_defects = defects

    def catch_up(self) -> None:
        now_s, lost_s = self._timeline.now(), self._run_defects.start_lost_s
        if lost_s is not None and lost_s <= now_s and not self._start_lost:
            self._clock_until(lost_s)
            self._start_lost = True
            self._carry_inputs()
        self._clock_until(now_s)

    def drive(self, pins: int) -> None:
        """Set the MCU's end of the wires."""
        self.catch_up()
        self.clk1_edges += pins & ~self._driven & CLK1
        self._driven = pins
        self._carry_inputs()

    def sense(self) -> int:
        self.catch_up()
        outputs = self._dout | DONE * self._done if self.conditions.connected else 0
        return self.conditions.wiring.carry(outputs << OUTPUT_SHIFT) >> OUTPUT_SHIFT

    def step(self, edges: int = 1) -> None:
        """Pulses from the MCU on the parked clk2."""
        if edges and self.conditions.connected and self.conditions.clk2_wired:
            self._clock(edges)

    def edges_to_done(self) -> int | None:
        """How many more edges a run in progress needs, if it will end at all."""
        return self._cycles_left if self._operation and not self._run_defects.hangs else None

    def store(self, addresses: range, words: Sequence[int]) -> None:
        """What the write sequence does, word by word."""
        mask = self.conditions.memory.address_mask
        self.writes += len(words)
        if self._is_flawless():
            first, rising = min(addresses[0], addresses[-1]), addresses.step > 0
            self._memory[first : first + len(words)] = words if rising else words[::-1]
            return
        for at, word in zip(addresses, self._through_port(words), strict=True):
            self._memory[at & mask] = word
            if at & mask in self._write_aliases:
                self._memory[self._write_aliases[at & mask]] = word

    def fetch(self, address: int, count: int) -> Sequence[int]:
        """What the read sequence gives."""
        if self._is_flawless():
            return self._memory[address : address + count]
        mask = self.conditions.memory.address_mask
        return self._through_port(
            [self._word(at & mask, at & mask) for at in range(address, address + count)]
        )

    def _is_flawless(self) -> bool:
        return not (self._kind.errata or self.conditions.garbled) and self.conditions.memory == _NO_DEFECTS

    def _through_port(self, words: Sequence[int]) -> Sequence[int]:
        if self.conditions.garbled:
            return [word ^ self._random.getrandbits(64) for word in words]
        return words

    def _word(self, ram_address: int, latched_address: int) -> int:
        if self._late_bank:
            # E1: the bank is chosen by the present address less one, not by the address that was read.
            bank = max(latched_address - 1, 0) // _BANK_WORDS
            ram_address = bank * _BANK_WORDS + ram_address % _BANK_WORDS
        defects, word = self.conditions.memory, self._memory[ram_address]
        return (
            word & ~defects.stuck_low | defects.stuck_high if ram_address == defects.stuck_address else word
        )

    def _reset(self) -> None:
        self._address_shift = self._data_shift = self._address = self._data = 0
        self._read_buffer = self._read_edges = self._dout = 0
        self._addressed = self.gates_open = False
        self._operation: ModelledOperation | None = None
        self._last_operation: ModelledOperation | None = None
        self._cycles_left = 0
        self._done = self._start_lost = self._locked = self._was_ready = self._has_written = False
        self._run_defects = RunDefects()

    def _carry_inputs(self) -> None:
        conditions, before = self.conditions, self.inputs
        inputs = conditions.wiring.carry(self._driven) % (1 << OUTPUT_SHIFT) if conditions.connected else RST
        self.inputs = inputs = inputs & ~START if self._start_lost else inputs
        if inputs & RST:
            self._reset()
        elif inputs & ~before & CLK1:
            self._shift(inputs)

    def _shift(self, inputs: int) -> None:
        if inputs & ADDR_READY:
            address = self._address_shift & self.conditions.memory.address_mask
            self._has_written &= self._was_ready and address == self._address
            self._address, self._data, self._addressed = address, self._data_shift, True
        self._was_ready = bool(inputs & ADDR_READY)
        mode = inputs & SHIFT_OUT
        if mode == SHIFT_ADDRESS:
            self._address_shift = self._address_shift >> 1 | bool(inputs & ADDR) << ADDRESS_BITS - 1
        elif mode == SHIFT_DATA:
            self._data_shift = self._data_shift >> 1 | bool(inputs & DIN) << DATA_BITS - 1
        elif mode:
            self._read_edges = (self._read_edges + 1) % READ_EDGES
            bit = max(self._read_edges - READ_LEAD_EDGES - 1, 0)
            self._dout = self._outgoing_word() >> bit & 1 if self._read_edges else 0
        else:
            self._read_edges = 0
            if inputs & DIN and self._data_shift >> DATA_BITS - KEY_BITS == OPEN_GATES_KEY:
                self.gates_open = self._kind.identifies_itself

    def _outgoing_word(self) -> int:
        if self._addressed or not self._kind.identifies_itself:
            return self._read_buffer
        return Identity(self._kind.design, gates_open=self.gates_open).word

    def _clock_until(self, time_s: float) -> None:
        if time_s > self._updated_s:
            edges, self._phase = divmod(self._phase + (time_s - self._updated_s) * self.conditions.clk2_hz, 1)
            self._updated_s = time_s
            if edges:
                self._clock(int(edges))

    def _clock(self, edges: int) -> None:
        inputs = self.inputs
        if not self._operation:
            self._clock_memory(inputs, edges)
        if not inputs & RST and (inputs & START or self._operation or self._done):
            self._clock_core(inputs, edges)

    def _clock_memory(self, inputs: int, edges: int) -> None:
        if inputs & WE and not self._locked and not (self._kind.writes_once and self._has_written):
            self.store(range(self._address, self._address + 1), [self._data])
        self._has_written = bool(inputs & WE)
        if inputs & ADDR_READY and not inputs & RST:
            ram_address = self._address if edges > 1 else self._ram_address
            self._read_buffer = self._through_port([self._word(ram_address, self._address)])[0]
        self._ram_address = self._address

    def _clock_core(self, inputs: int, edges: int) -> None:
        while edges > 0:
            if self._operation:
                edges = self._work(self._operation, edges)
            elif self._done:
                if not inputs & CONT:
                    return
                self._done = False
                edges -= self._kind.restart_cycles
            elif inputs & START and self._begin(opcode_of(inputs)):
                if inputs & CONT and edges > 2 * self._cycles_left:
                    # Every pass of a loop is the same, so all but one and a part can be left out.
                    period = self._cycles_left + self._kind.restart_cycles
                    edges = period + edges % period
            else:
                return

    def _begin(self, opcode: int) -> bool:
        operation = self._last_operation
        if operation is None or operation.opcode != opcode:
            operation = self._last_operation = self._present_kind().select(opcode, self._memory)
            if operation is None:
                return False
            self._run_defects = self._board.run_started(operation)
        self._operation = operation
        self._cycles_left = operation.cycles + self._run_defects.extra_cycles
        return True

    def _present_kind(self) -> OurSaber:
        faults = self._board.faults
        if not faults.holds(broken.FAULT):
            return self._kind
        detail = faults.detail(broken.FAULT)
        # Stepped by hand, clk2 counts as 0 Hz, which only a fault of logic spoils.
        if detail["above"] and self.conditions.clk2_hz <= detail["above"]:
            return self._kind
        return replace(self._kind, units=broken.BROKEN[detail["block"]])

    def _work(self, operation: ModelledOperation, edges: int) -> int:
        """Returns the edges that are left over."""
        if self._run_defects.hangs:
            return 0
        if edges < self._cycles_left:
            self._cycles_left -= edges
            return 0
        for segment in operation.results():
            self._memory[segment.address : segment.address + len(segment.words)] = segment.words
        for address, wrong in self._run_defects.damage.items():
            self._memory[address] ^= wrong
        self._operation, self._done = None, True
        self._locked = operation.name in self._kind.locks_memory_after
        if not self.inputs & CONT:
            self._last_operation = None
        return edges - self._cycles_left
