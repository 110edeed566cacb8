"""The tester's commands, as in sk_commands.c. Each method bears its command's name."""

from collections.abc import Sequence
from enum import Flag, auto

from saberkit.pins import CONT, MAX_OPCODE, MEMORY_WORDS
from saberkit.tester import protocol
from saberkit.tester.protocol import LAYOUTS, MAX_WORDS, Analog, ClockSource, Command, Oscillator, Status
from saberkit.virtual.board import Board
from saberkit.virtual.logic import RESOLUTION_TICKS, TICK_HZ, TOLERANCE_PPM
from saberkit.virtual.model.chip import ModelChip
from saberkit.virtual.model.jobs import Store, StoredJob
from saberkit.virtual.model.sequences import Sequences

_MAX_REPLY_BYTES = 8 * MAX_WORDS
_CONVERSION_S = 25e-6

# The releases of the firmware that this plays, oldest first, each with the last command that it knows.
FIRMWARES = {"0.1.0": Command.DRIVE, "0.2.0": Command.OPEN_GATES}
NEWEST_FIRMWARE = list(FIRMWARES)[-1]

Fields = Sequence[int | bytes]


class _BadArgument(Exception):
    pass


class _Needs(Flag):
    NOTHING = 0
    GREETED = auto()
    NO_LOOP = auto()
    LOOP = auto()
    PINS = auto()
    CLOCK = auto()
    IDLE = GREETED | NO_LOOP
    STEPPED = IDLE | PINS
    CLOCKED = STEPPED | CLOCK


# Every other command needs a clocked chip.
_NEEDS = {
    **dict.fromkeys([Command.HELLO, Command.DISABLE_PINS], _Needs.NOTHING),
    **dict.fromkeys([Command.PING, Command.SET_BAUD, Command.SET_LINK_TIMEOUT], _Needs.GREETED),
    **dict.fromkeys([Command.RESET, Command.UPLOAD, Command.MONITOR], _Needs.GREETED),
    **dict.fromkeys(
        [Command.ENABLE_PINS, Command.SET_CLK1, Command.SET_CLK2, Command.CLEAR_TRIPS], _Needs.IDLE
    ),
    **dict.fromkeys([Command.COUNT_CYCLES, Command.DRIVE], _Needs.STEPPED),
    Command.OPEN_GATES: _Needs.IDLE,
    Command.LOOP_STOP: _Needs.GREETED | _Needs.LOOP,
}


def _require(condition: object) -> None:
    if not condition:
        raise _BadArgument


def _require_span(first: int, count: int, size: int = MEMORY_WORDS) -> None:
    _require(count > 0 and first + count <= size)


def _require_run(opcode: int, timeout_us: int = 1) -> None:
    _require(opcode <= MAX_OPCODE and 1 <= timeout_us <= protocol.MAX_RUN_US)


class Commands:
    def __init__(self, board: Board, chip: ModelChip, firmware: str) -> None:
        self._firmware = firmware
        self._board = board
        self._chip = chip
        self._pins = Sequences(board, chip)
        self._store = Store()
        self._greeted = self._lapsed = self._done_stayed_low = self._reports_trips = False
        self._timeout_s = self._loop_started_s = 0.0
        self.baud = protocol.BASE_BAUD
        board.latch_trips(False)

    def supervise(self, silent_s: float) -> None:
        if self._pins.enabled and silent_s > self._timeout_s:
            self._pins.enable(False)
            self._lapsed = True
        if self._pins.loop_pins and self._done_stayed_low:
            self._done_stayed_low = not self._pins.loop_is_stuck()

    def execute(self, code: int, request: bytes) -> tuple[Status, bytes]:
        if code not in LAYOUTS or code > FIRMWARES[self._firmware]:
            return Status.UNKNOWN_COMMAND, b""
        command = Command(code)
        needs = _NEEDS.get(command, _Needs.CLOCKED)
        if refusal := self._refusal(needs):
            return refusal, b""
        raw = (
            (Command.DRIVE,) if self._firmware == "0.1.0" else (Command.DRIVE, Command.PING, Command.MONITOR)
        )
        if self._pins.stepping and command not in raw:
            self._pins.rest()
        layout = LAYOUTS[command]
        extra = len(request) - layout.request.size
        if extra < 0 or (extra % layout.item_size if layout.item_size else extra):
            return Status.BAD_ARGUMENT, b""
        tail = [request[layout.request.size :]] if layout.item_size else []
        try:
            reply = getattr(self, f"_{command.name.lower()}")(*layout.request.unpack_from(request), *tail)
        except _BadArgument:
            return Status.BAD_ARGUMENT, b""
        if self._reports_trips and needs & (_Needs.PINS | _Needs.LOOP) and self._board.monitors.trips:
            return Status.TRIPPED, bytes([self._board.monitors.trips])
        return Status.OK, reply if isinstance(reply, bytes) else layout.reply.pack(*reply or ())

    def _refusal(self, needs: _Needs) -> Status | None:
        pins = self._pins
        refusals = (
            (not self._greeted, _Needs.GREETED, Status.NOT_GREETED),
            (self._lapsed, _Needs.GREETED, Status.LAPSED),
            (pins.loop_pins, _Needs.NO_LOOP, Status.LOOPING),
            (not pins.loop_pins, _Needs.LOOP, Status.NOT_LOOPING),
            (not pins.enabled, _Needs.PINS, Status.PINS_DISABLED),
            (pins.source is ClockSource.PARKED, _Needs.CLOCK, Status.NO_CLOCK),
        )
        return next((status for unmet, need, status in refusals if unmet and need in needs), None)

    def _job(self, place: int) -> StoredJob:
        if job := self._store.job_at(place):
            return job
        raise _BadArgument

    def _hello(self) -> Fields:
        self._pins, self._store = Sequences(self._board, self._chip), Store()
        self._timeout_s = protocol.DEFAULT_LINK_TIMEOUT_MS / 1000
        self._greeted, self._lapsed, self._reports_trips = True, False, False
        self._board.latch_trips(False)
        timebase = (Oscillator.HSE, TICK_HZ, TOLERANCE_PPM, RESOLUTION_TICKS)
        return protocol.PROTOCOL_VERSION, True, *timebase, b"sim:model", self._firmware.encode()

    def _ping(self, data: bytes) -> bytes:
        _require(len(data) <= _MAX_REPLY_BYTES)
        return data

    def _set_baud(self, baud: int) -> None:
        _require(protocol.BASE_BAUD <= baud <= protocol.MAX_BAUD)
        self.baud = baud

    def _set_link_timeout(self, milliseconds: int) -> None:
        _require(protocol.MIN_LINK_TIMEOUT_MS <= milliseconds <= protocol.MAX_LINK_TIMEOUT_MS)
        self._timeout_s = milliseconds / 1000

    def _enable_pins(self) -> None:
        self._pins.enable(True)

    def _disable_pins(self) -> None:
        self._pins.enable(False)

    def _set_clk1(self, hz: int) -> None:
        _require(protocol.MIN_CLOCK_HZ <= hz <= protocol.MAX_CLK1_HZ)
        self._pins.set_clk1(hz)

    def _set_clk2(self, source: int, hz: int) -> Fields:
        _require(source == ClockSource.PARKED or (source <= ClockSource.MCU and hz >= protocol.MIN_CLOCK_HZ))
        _require(source != ClockSource.MCU or hz <= protocol.MAX_MCU_CLK2_HZ)
        self._pins.set_clk2(ClockSource(source), hz)
        return [self._pins.clk2_ticks if source == ClockSource.MCU else 0]

    def _reset(self) -> None:
        self._pins.rest()

    def _write(self, address: int, data: bytes) -> None:
        words = protocol.unpack_words(data)
        _require_span(address, len(words))
        self._pins.write(range(address, address + len(words)), words)

    def _read(self, address: int, count: int) -> bytes:
        _require(count <= MAX_WORDS)
        _require_span(address, count)
        return protocol.pack_words(self._pins.read(address, count))

    def _fill(self, address: int, count: int, word: int) -> None:
        _require_span(address, count)
        self._pins.write(range(address, address + count), [word] * count, fill=True)

    def _run(self, opcode: int, timeout_us: int) -> Fields:
        _require_run(opcode, timeout_us)
        return self._pins.run(opcode, timeout_us)

    def _count_cycles(self, opcode: int, limit: int) -> Fields:
        _require(opcode <= MAX_OPCODE and 1 <= limit <= protocol.MAX_COUNTED_CYCLES)
        return [self._pins.count_cycles(opcode, limit)]

    def _loop_start(self, opcode: int) -> None:
        _require_run(opcode)
        self._done_stayed_low = self._pins.start_loop(opcode)
        self._loop_started_s = self._board.timeline.now()

    def _loop_stop(self, timeout_us: int) -> Fields:
        _require_run(0, timeout_us)
        stayed_low = self._done_stayed_low and not self._pins.loop_is_stuck()
        ticks = round((self._board.timeline.now() - self._loop_started_s) * TICK_HZ)
        rose, last_ticks = self._pins.finish(self._pins.loop_pins & ~CONT, timeout_us)
        return stayed_low, rose, ticks, last_ticks

    def _upload(self, place: int, data: bytes) -> None:
        words = protocol.unpack_words(data)
        _require_span(place, len(words), protocol.STORE_WORDS)
        self._store.words[place : place + len(words)] = words

    def _load(self, place: int) -> None:
        self._store.load(self._job(place), self._pins)

    def _check(self, place: int) -> Fields:
        return self._store.check(self._job(place), self._pins)

    def _point(self, place: int, opcode: int, timeout_us: int) -> Fields:
        job = self._job(place)
        _require_run(opcode, timeout_us)
        self._store.load(job, self._pins)
        return *self._pins.run(opcode, timeout_us), *self._store.check(job, self._pins)

    def _drive(self, more_follows: bool, data: bytes) -> bytes:
        vectors = list(protocol.VECTOR.iter_unpack(data))
        _require(all(pins <= protocol.ALL_PINS for pins, _ in vectors))
        senses = bytes(self._pins.apply(pins, steps) for pins, steps in vectors)
        if not more_follows:
            self._pins.rest()
        return senses

    def _monitor(self) -> Fields:
        board, samples = self._board, range(protocol.ADC_SAMPLES)
        board.timeline.sleep(_CONVERSION_S * len(Analog) * len(samples))
        sums = [sum(board.convert(analog) for _ in samples) for analog in Analog]
        return board.monitors.fitted, board.monitors.trips, *sums

    def _open_gates(self, on: bool) -> None:
        self._pins.open_gates = on

    def _clear_trips(self) -> None:
        self._board.latch_trips(False)
        self._board.latch_trips(True)
        self._reports_trips = True
