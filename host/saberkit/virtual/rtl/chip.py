"""The Verilated chip in its socket, as the board sees it."""

import ctypes
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from ctypes import (
    CFUNCTYPE,
    POINTER,
    c_bool,
    c_char_p,
    c_int,
    c_size_t,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p,
)
from functools import cache
from pathlib import Path
from typing import Any

from saberkit.errors import BenchError
from saberkit.pins import MEMORY_WORDS, RST, opcode_of, read_rows, word_from, write_rows
from saberkit.tester.protocol import Analog, ClockSource
from saberkit.virtual.board import Board
from saberkit.virtual.logic import RESOLUTION_TICKS, TICK_HZ, TOLERANCE_PPM, Conditions, RunDefects, Trigger
from saberkit.virtual.operations import Decoder

_NEVER = 2**64 - 1
_Memory = c_uint64 * MEMORY_WORDS
_StartHandler = CFUNCTYPE(None)
_ControlsHandler = CFUNCTYPE(None, c_bool, c_int, c_uint32)
_LatchHandler = CFUNCTYPE(None, c_bool)
_ConvertHandler = CFUNCTYPE(c_uint16, c_int)


def _words(names: str) -> list[tuple[str, Any]]:
    return [(name, c_uint64) for name in names.split()]


class Shared(ctypes.Structure):
    """As in socket.h."""

    _fields_ = (
        *_words("now writes clk1_edges inputs gates_open trigger_pulses trigger_ticks"),
        ("written", _Memory),
        ("stopped", ctypes.c_char * 256),
        ("clk2_per_tick", ctypes.c_double),
        *_words("has_monitors trips connected clk2_wired garbled wires_low wires_high wires_swapped"),
        *_words("address_mask stuck_address bits_low bits_high hangs extra_cycles start_lost_at"),
        ("damage", _Memory),
    )


@cache
def _load(path: Path) -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(path))
    except OSError as error:
        raise BenchError(
            f"cannot load the compiled chip: {error}. Delete it to have it built again"
        ) from None
    signatures: dict[str, tuple[Any, ...]] = {
        "create": (
            c_void_p,
            _StartHandler,
            _ControlsHandler,
            _LatchHandler,
            _ConvertHandler,
            c_uint32,
            c_uint32,
            c_uint16,
        ),
        "destroy": (None, c_void_p),
        "shared": (POINTER(Shared), c_void_p),
        "power_up": (None, c_void_p, c_int),
        "apply": (None, c_void_p),
        "play": (None, c_void_p, POINTER(c_uint16), c_size_t),
        "pass": (None, c_void_p, c_uint64),
        "boot": (None, c_void_p),
        "exchange": (c_void_p, c_void_p, c_char_p, c_size_t, POINTER(c_size_t)),
    }
    for name, (result, *arguments) in signatures.items():
        function = getattr(library, f"bench_{name}")
        function.restype, function.argtypes = result, arguments
    return library


class RtlChip:
    """`library` exports the firmware's `sk_port_` functions, which take `port`. Call them while `running`."""

    def __init__(self, board: Board, decoder: Decoder, library: Path) -> None:
        self._board = board
        self._decoder = decoder
        self._error: Exception | None = None
        self._handlers = (
            _StartHandler(self._guard(self._started)),
            _ControlsHandler(self._guard(self._set)),
            _LatchHandler(self._guard(board.latch_trips)),
            _ConvertHandler(self._guard(lambda analog: board.convert(Analog(analog)))),
        )
        self.library = _load(library)
        self.port = c_void_p(
            self.library.bench_create(*self._handlers, TICK_HZ, TOLERANCE_PPM, RESOLUTION_TICKS)
        )
        self._shared: Shared = self.library.bench_shared(self.port).contents
        self._shared.inputs, self._shared.has_monitors = RST, board.monitors.fitted
        self.set_run_defects(RunDefects())
        self.apply(Conditions())

    def close(self) -> None:
        self._shared = Shared.from_buffer_copy(self._shared)
        self.library.bench_destroy(self.port)
        self.port = c_void_p()

    @contextmanager
    def running(self) -> Iterator[None]:
        """The port's time jumps to the bench's on entry, and the bench's to the port's on exit."""
        self.catch_up()
        yield
        self._advance_bench()
        self._raise_errors()

    @property
    def inputs(self) -> int:
        return int(self._shared.inputs)

    @property
    def writes(self) -> int:
        return int(self._shared.writes)

    @property
    def gates_open(self) -> bool:
        return bool(self._shared.gates_open)

    @property
    def clk1_edges(self) -> int:
        return int(self._shared.clk1_edges)

    @property
    def trigger(self) -> Trigger:
        return Trigger(self._shared.trigger_pulses, self._shared.trigger_ticks / TICK_HZ)

    def catch_up(self) -> None:
        behind = int(self._board.timeline.now() * TICK_HZ) - self._shared.now
        if behind > 0 and self.port:
            self.library.bench_pass(self.port, behind)

    def power_up(self, seed: int) -> None:
        self.library.bench_power_up(self.port, seed)

    def lose_bits(self, masks: Mapping[int, int], preferred: Sequence[int]) -> None:
        """The RTL is a black box, so its words are changed through its own pins, unseen by the tester."""
        for address, mask in masks.items():
            word = word_from(self._drive_pins([0, *read_rows(address)]))
            if (word ^ preferred[address]) & mask:
                self._drive_pins(write_rows(address, word & ~mask | preferred[address] & mask))

    def _drive_pins(self, rows: Sequence[int]) -> Sequence[int]:
        buffer = (c_uint16 * len(rows))(*rows)
        self.library.bench_play(self.port, buffer, len(rows))
        return buffer[:]

    def apply(self, conditions: Conditions) -> None:
        shared = self._shared
        shared.connected, shared.garbled, shared.trips = (
            conditions.connected,
            conditions.garbled,
            conditions.trips,
        )
        shared.clk2_per_tick, shared.clk2_wired = conditions.clk2_hz / TICK_HZ, conditions.clk2_wired
        shared.wires_low, shared.wires_high, shared.wires_swapped = conditions.wiring
        shared.address_mask, shared.stuck_address, shared.bits_low, shared.bits_high = conditions.memory
        self.library.bench_apply(self.port)

    def set_run_defects(self, defects: RunDefects) -> None:
        shared = self._shared
        shared.hangs, shared.extra_cycles = defects.hangs, defects.extra_cycles
        lost_s = defects.start_lost_s
        shared.start_lost_at = _NEVER if lost_s is None else min(round(lost_s * TICK_HZ), _NEVER)
        shared.damage = _Memory()
        for address, wrong in defects.damage.items():
            shared.damage[address] = wrong

    def _advance_bench(self) -> None:
        timeline = self._board.timeline
        timeline.sleep(self._shared.now / TICK_HZ - timeline.now())

    def _started(self) -> None:
        operation = self._decoder.select(opcode_of(self.inputs), self._shared.written)
        self.set_run_defects(self._board.run_started(operation))

    def _set(self, pins_enabled: bool, source: int, period_ticks: int) -> None:
        mcu_hz = TICK_HZ / period_ticks if source == ClockSource.MCU else 0.0
        self._board.set_controls(pins_enabled, ClockSource(source), mcu_hz)

    def _guard(self, handler: Callable[..., int | None]) -> Callable[..., int]:
        """An exception cannot cross the C code, so it waits until that has returned."""

        def guarded(*arguments: object) -> int:
            try:
                self._advance_bench()
                return handler(*arguments) or 0
            except Exception as error:
                self._error = error
                return 0

        return guarded

    def _raise_errors(self) -> None:
        if self._shared.stopped:
            raise BenchError(
                f"the RTL ended the simulation at {self._shared.stopped.decode(errors='replace')}"
            )
        if self._error:
            raise self._error
