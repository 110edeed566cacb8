"""The firmware's pin sequences, as in sk_chip.c.

With sound wiring and a clock that keeps up, words move whole and only their time is counted. Otherwise
every edge is driven, so that a fault has the effect that it has on the other backends.
"""

import math
from collections.abc import Iterable, Sequence

from saberkit.pins import (
    ADDR_READY,
    ADDRESS_BITS,
    CLK1,
    CONT,
    DATA_BITS,
    DONE,
    DOUT,
    READ_EDGES,
    READ_LEAD_EDGES,
    RST,
    SHIFT_OUT,
    START,
    WE,
    address_rows,
    data_rows,
    opcode_pins,
    open_gates_rows,
)
from saberkit.tester.protocol import DEFAULT_CLK1_HZ, ClockSource
from saberkit.virtual.board import Board
from saberkit.virtual.logic import TICK_HZ, Trigger, Wiring
from saberkit.virtual.model.chip import ModelChip

_SETTLE_PERIODS = 4
_STUCK_SAMPLES = 4
_SWITCH_TICKS = TICK_HZ // 100_000
_SOUND = Wiring()


class Sequences:
    """The chip rests with rst high. Each sequence starts and ends so, but for loops and raw vectors."""

    def __init__(self, board: Board, chip: ModelChip) -> None:
        self._board = board
        self._chip = chip
        self.source = ClockSource.PARKED
        self.clk2_ticks = self.loop_pins = 0
        self.enabled = self.stepping = self.open_gates = False
        self._triggered_s: float | None = None
        self.set_clk1(DEFAULT_CLK1_HZ)
        self.enable(False)

    def set_clk1(self, hz: int) -> None:
        self._half_ticks = math.ceil(TICK_HZ / (2 * hz))

    def set_clk2(self, source: ClockSource, hz: int) -> None:
        self.rest()
        self.source = source
        self.clk2_ticks = 0 if source is ClockSource.PARKED else math.ceil(TICK_HZ / hz)
        self._connect_clk2()

    def enable(self, on: bool) -> None:
        self.rest()
        self.enabled = on
        self._connect_clk2()

    def rest(self) -> None:
        if self._triggered_s is not None:
            width_s, self._triggered_s = self._board.timeline.now() - self._triggered_s, None
            self._chip.trigger = Trigger(self._chip.trigger.pulses + 1, width_s)
        self._settle(RST)
        self.loop_pins = 0
        if self.stepping:
            self.stepping = False
            self._connect_clk2()

    def write(self, addresses: range, words: Sequence[int], fill: bool = False) -> None:
        """Store each word at its address in turn. A `fill` shifts its one word in only once."""
        self._wake(0)
        if self._is_plain():
            if self._chip.conditions.clk2_hz:
                self._chip.store(addresses, words)
            data_edges = DATA_BITS * (1 if fill else len(words))
            self._count(data_edges + ADDRESS_BITS * len(words) + 2, stretched=len(words))
        else:
            for index, (address, word) in enumerate(zip(addresses, words, strict=True)):
                data = [] if fill and index else data_rows(word)
                cycles = data + address_rows(address)
                if index:
                    self._store(*cycles[:2])
                self._cycles(cycles[2:] if index else cycles)
            self._store(0, 0)
        self._settle(0)
        self.rest()

    def read(self, address: int, count: int) -> Sequence[int]:
        self._wake(0)
        self._cycles([0])
        if self._is_plain():
            words = self._chip.fetch(address, count) if self._chip.conditions.clk2_hz else [0] * count
            self._count((ADDRESS_BITS + READ_EDGES) * count, stretched=count)
        else:
            words = [self._read_word(at) for at in range(address, address + count)]
        self._settle(0)
        self.rest()
        return words

    def run(self, opcode: int, timeout_us: int) -> tuple[bool, int]:
        self._wake(opcode_pins(opcode))
        self._triggered_s = self._board.timeline.now()
        return self.finish(opcode_pins(opcode) | START, timeout_us)

    def finish(self, pins: int, timeout_us: int) -> tuple[bool, int]:
        """Whether done rose once these pins were set, and after how many ticks."""
        timeline, clk2_hz = self._board.timeline, self._chip.conditions.clk2_hz
        began_s = timeline.now()
        self._chip.drive(pins)
        # A few single edges let the chip accept start, or pass the gap between two passes.
        for _ in range(_SETTLE_PERIODS if clk2_hz else 0):
            if self._done() or self._chip.edges_to_done():
                break
            timeline.sleep(1 / clk2_hz)
        if not self._done():
            left_s = began_s + timeout_us / 1e6 - timeline.now()
            edges = self._chip.edges_to_done() if clk2_hz else None
            timeline.sleep(min(left_s, (edges + 0.01) / clk2_hz) if edges else left_s)
        if not (done := self._done()):
            timeline.sleep(began_s + timeout_us / 1e6 - timeline.now())
        ticks = round((timeline.now() - began_s) * TICK_HZ)
        self.rest()
        return done, ticks

    def start_loop(self, opcode: int) -> bool:
        """Returns whether done was low beforehand."""
        self._wake(opcode_pins(opcode))
        was_low = not self._done()
        self._settle(opcode_pins(opcode) | CONT)
        self.loop_pins = opcode_pins(opcode) | CONT | START
        self._triggered_s = self._board.timeline.now()
        self._settle(self.loop_pins)
        return was_low

    def loop_is_stuck(self) -> bool:
        for _ in range(_STUCK_SAMPLES):
            if not self._done():
                return False
            self._settle(self.loop_pins)
        return True

    def apply(self, pins: int, steps: int) -> int:
        if not self.stepping:
            self.stepping = True
            self._connect_clk2()
        self._drive(pins, self._half_ticks)
        self._step(steps)
        return self._chip.sense()

    def count_cycles(self, opcode: int, limit: int) -> int:
        if self.open_gates:
            self.apply(0, 0)
            self._wake(0)
        self.apply(opcode_pins(opcode), _SETTLE_PERIODS)
        done = bool(self.apply(opcode_pins(opcode) | START, 0) & DONE)
        cycles = 0
        while not done and cycles < limit:
            steps = min(limit - cycles, self._chip.edges_to_done() or limit) if cycles else 1
            self._step(steps)
            cycles += steps
            done = self._done()
        self.rest()
        return cycles if done else 0

    def _connect_clk2(self) -> None:
        source = self.source if self.enabled and not self.stepping else ClockSource.PARKED
        mcu_hz = TICK_HZ / self.clk2_ticks if source is ClockSource.MCU else 0.0
        self._board.set_controls(self.enabled, source, mcu_hz)
        self._drive(RST, _SWITCH_TICKS)

    def _settle_ticks(self) -> int:
        return max(_SETTLE_PERIODS * self.clk2_ticks, self._half_ticks)

    def _is_plain(self) -> bool:
        conditions = self._chip.conditions
        keeps_up = not conditions.clk2_hz or conditions.clk2_hz * self._settle_ticks() >= 2 * TICK_HZ
        return conditions.wiring == _SOUND and keeps_up

    def _count(self, edges: int, stretched: int) -> None:
        self._chip.clk1_edges += edges
        ticks = 2 * edges * self._half_ticks + stretched * (self._settle_ticks() - self._half_ticks)
        self._board.timeline.sleep(ticks / TICK_HZ)

    def _drive(self, pins: int, ticks: int) -> None:
        self._chip.drive(pins)
        self._board.timeline.sleep(ticks / TICK_HZ)

    def _settle(self, pins: int) -> None:
        self._drive(pins, self._settle_ticks())

    def _wake(self, pins: int) -> None:
        if self.open_gates:
            self._cycles(open_gates_rows())
        self._settle(pins)

    def _step(self, steps: int) -> None:
        self._chip.step(steps)
        self._board.timeline.sleep(2 * steps * self._half_ticks / TICK_HZ)

    def _done(self) -> bool:
        return bool(self._chip.sense() & DONE)

    def _cycles(self, states: Iterable[int], stretched: bool = False) -> None:
        for pins in states:
            self._drive(pins, self._half_ticks)
            self._drive(pins | CLK1, self._settle_ticks() if stretched else self._half_ticks)

    def _store(self, first: int, second: int) -> None:
        self._cycles([first | ADDR_READY])
        self._cycles([second | WE], stretched=True)

    def _read_word(self, address: int) -> int:
        self._cycles(address_rows(address))
        self._cycles([SHIFT_OUT | ADDR_READY], stretched=True)
        self._cycles([SHIFT_OUT | ADDR_READY] * (READ_LEAD_EDGES - 1))
        word = 0
        for bit in range(DATA_BITS):
            self._cycles([SHIFT_OUT])
            word |= (self._chip.sense() & DOUT) << bit
        self._cycles([SHIFT_OUT])
        return word
