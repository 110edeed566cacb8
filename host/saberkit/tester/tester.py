"""The chip, as the host reaches it through the Nucleo."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Self

from saberkit.chip import Job, Segment
from saberkit.chip.job import check_span
from saberkit.clock import Clock
from saberkit.errors import BenchError
from saberkit.pins import RST
from saberkit.tester import arguments, protocol
from saberkit.tester.protocol import MAX_VECTORS, MAX_WORDS, ClockSource, Command, Sense
from saberkit.tester.results import CheckResult, Greeting, LoopResult, RunResult, Sample, Statistics
from saberkit.tester.session import Session
from saberkit.tester.store import JobStore, job_image
from saberkit.tester.witness import Witness, from_sums

_MAX_GENERATOR_HZ = 4_000_000_000
_TIMER_COUNTS = 1 << 16


class Tester:
    """The Nucleo and its firmware.

    Every method but `loop_start`, `hold` and `set_pin` leaves the chip in reset, where clk2 may be retuned.
    Any of them raises `TesterRebooted` or `LinkLapsed`, and returns no result, if the pins were released
    since `initialise()`. Those that reach the chip raise `Tripped` if the board has cut a rail off since
    `clear_trips()`.
    """

    __test__ = False  # Not a pytest class, despite its name.

    def __init__(self, session: Session) -> None:
        self._session = session
        self._store = JobStore()
        self._link_timeout_s = protocol.DEFAULT_LINK_TIMEOUT_MS / 1000
        self._clk1_hz: float = protocol.DEFAULT_CLK1_HZ
        self._clk2: tuple[ClockSource, float] = (ClockSource.PARKED, 0)
        self._closed = self._open_gates = False

    @classmethod
    def open(
        cls,
        port: str | None,
        clock: Clock,
        *,
        baud: int = protocol.BASE_BAUD,
        timeout_s: float = 1.0,
        log: Callable[[str], None] | None = None,
    ) -> Self:
        """Greets the tester on a device or pyserial URL, or with None on the one Nucleo that is plugged in.

        The link runs at the highest rate up to `baud` that works. A request is sent again once its reply is
        `timeout_s` late. The pins start disabled, with clk2 parked. `log` is given each line of `tester.log`,
        and the port `replay://FILE` plays such a file back.
        """
        arguments.within("The baud rate", baud, protocol.BASE_BAUD, protocol.MAX_BAUD)
        arguments.within("The tester's timeout", timeout_s, 0.001, 3600, " s")
        return cls(Session(port, clock, baud, timeout_s, log))

    def close(self) -> None:
        """Releases the pins if the tester can still be reached, and then the port."""
        if self._closed:
            return
        self._closed = True
        try:
            with suppress(BenchError):
                self.enable_pins(False)
                self._session.lower_baud()
        finally:
            self._session.link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def greeting(self) -> Greeting:
        return self._session.greeting

    @property
    def baud(self) -> int:
        return self._session.link.baud

    @property
    def statistics(self) -> Statistics:
        return replace(self._session.statistics)

    def initialise(self) -> None:
        """Greets the tester again, restoring the clocks and the link timeout. The pins stay disabled."""
        self._store = JobStore()
        self._session.greet()
        self.set_link_timeout(self._link_timeout_s)
        self.set_clk1(self._clk1_hz)
        self.set_clk2(*self._clk2)
        if self._open_gates:
            self.open_gates(True)

    def reconnect(self) -> None:
        """Opens a lost port again, and initialises."""
        self._session.reopen()
        self._closed = False
        self.initialise()

    def ping(self) -> None:
        """Keeps the link alive, and proves that it has been so."""
        self._session.call(Command.PING)

    def set_link_timeout(self, seconds: float) -> None:
        """After so long without a request, the tester stops any loop and releases the pins."""
        low, high = protocol.MIN_LINK_TIMEOUT_MS / 1000, protocol.MAX_LINK_TIMEOUT_MS / 1000
        arguments.within("The link timeout", seconds, low, high, " s")
        self._session.call(Command.SET_LINK_TIMEOUT, round(seconds * 1000))
        self._link_timeout_s = seconds

    def enable_pins(self, on: bool) -> None:
        """Says that the I/O rail is up, or is about to go down. The latter works in any state."""
        if on:
            self._session.call(Command.ENABLE_PINS)
        else:
            self._session.held_pins = RST
            self._session.link.exchange(Command.DISABLE_PINS)

    def witness(self) -> Witness | None:
        """The board's trips, rails and temperature. None unless board and firmware are new enough to tell."""
        if self.greeting.board_revision != "B":
            return None
        _, *fields = self._session.call(Command.MONITOR)
        return from_sums(*fields)

    def clear_trips(self) -> None:
        """Clears the board's latches and arms them. That reconnects a rail, so have the supplies off."""
        if self.greeting.board_revision == "B":
            self._session.call(Command.CLEAR_TRIPS)

    def open_gates(self, on: bool) -> None:
        """Has every later access and run force our chip's clock gates open. Raw vectors do not."""
        if self.greeting.board_revision is None:
            raise BenchError(
                f"Firmware {self.greeting.firmware} cannot open the clock gates. "
                "Flash the firmware of this release: run `pio run -t upload` in firmware/."
            )
        self._session.call(Command.OPEN_GATES, on)
        self._open_gates = on

    def set_clk1(self, hz: float) -> None:
        """The highest rate of the serial clock, and of clk2 where the MCU steps it."""
        self._session.call(Command.SET_CLK1, arguments.frequency_hz("clk1", hz, protocol.MAX_CLK1_HZ))
        self._clk1_hz = hz

    def set_clk2(self, source: ClockSource, hz: float = 0) -> float:
        """Selects the core clock, and returns its frequency: for the MCU, the nearest not above `hz`.

        For the generator, `hz` is the lowest frequency at which memory will be written or read.
        """
        highest = protocol.MAX_MCU_CLK2_HZ if source is ClockSource.MCU else _MAX_GENERATOR_HZ
        whole_hz = 0 if source is ClockSource.PARKED else arguments.frequency_hz("clk2", hz, highest)
        (period_ticks,) = self._session.call(Command.SET_CLK2, source, whole_hz)
        self._clk2 = (source, whole_hz)
        return 1 / self._seconds(period_ticks) if source is ClockSource.MCU else float(whole_hz)

    def nearest_clk2_hz(self, hz: float) -> float:
        """What `set_clk2` would make of `hz` on the MCU's timer, without asking the tester."""
        ticks = math.ceil(self.greeting.timebase_hz / round(hz))
        prescaler = math.ceil(ticks / _TIMER_COUNTS)
        return 1 / self._seconds(math.ceil(ticks / prescaler) * prescaler)

    def reset(self) -> None:
        """Ends any loop, and holds the chip in reset. Its memory is kept."""
        self._session.call(Command.RESET)

    def write(self, address: int, words: Sequence[int]) -> None:
        """Writes in order of rising address."""
        segment = Segment(address, tuple(words))
        self._send_words(Command.WRITE, address, segment.words, self._access_s(MAX_WORDS))

    def read(self, address: int, count: int) -> list[int]:
        check_span(address, count)
        data = b""
        for start in range(address, address + count, MAX_WORDS):
            size = min(MAX_WORDS, address + count - start)
            data += self._session.transfer(Command.READ, (start, size), b"", self._access_s(size), 8 * size)
        return protocol.unpack_words(data)

    def fill(self, address: int, count: int, word: int) -> None:
        check_span(address, count)
        segment = Segment(address, (word,))
        self._session.call(Command.FILL, address, count, *segment.words, busy_s=self._access_s(count))

    def run(self, opcode: int, timeout_s: float) -> RunResult:
        """Runs one operation, and times it to within `greeting.timing_resolution_s`."""
        fields = (arguments.opcode(opcode), arguments.timeout_us(timeout_s))
        done, ticks = self._session.call(Command.RUN, *fields, busy_s=timeout_s)
        return RunResult(done, self._seconds(ticks))

    def count_cycles(self, opcode: int, limit: int) -> int | None:
        """The exact number of clk2 edges from start to done, or None if `limit` edges are too few."""
        arguments.within("The cycle limit", limit, 1, protocol.MAX_COUNTED_CYCLES)
        fields = (arguments.opcode(opcode), limit)
        (cycles,) = self._session.call(Command.COUNT_CYCLES, *fields, busy_s=self._steps_s(limit))
        return int(cycles) or None

    def loop_start(self, opcode: int) -> None:
        """Has the chip repeat an operation. Keep the link alive until `loop_stop`."""
        self._session.call(Command.LOOP_START, arguments.opcode(opcode))

    def loop_stop(self, timeout_s: float) -> LoopResult:
        """Lets the present pass finish, so that its result can be checked."""
        timeout_us = arguments.timeout_us(timeout_s)
        low, rose, ticks, last_ticks = self._session.call(Command.LOOP_STOP, timeout_us, busy_s=timeout_s)
        return LoopResult(low, rose, self._seconds(ticks), self._seconds(last_ticks))

    def upload(self, job: Job) -> None:
        """Keeps a job in the MCU's RAM, unless it is there already. The oldest jobs make room."""
        self._place(job)

    def load(self, job: Job) -> None:
        """Makes every expected word wrong, then writes the inputs."""
        self._session.call(Command.LOAD, self._place(job), busy_s=self._job_s(job))

    def check(self, job: Job) -> CheckResult:
        """Compares the chip's memory with the expected words, on the MCU.

        An old answer cannot pass: if `load` saw that it had failed to spoil the outputs, this fails too.
        """
        return _check_result(*self._session.call(Command.CHECK, self._place(job), busy_s=self._job_s(job)))

    def point(self, job: Job, timeout_s: float) -> tuple[RunResult, CheckResult]:
        """`load`, `run` and `check` in one command, and so all at the same clk2."""
        fields = (arguments.opcode(job.opcode), arguments.timeout_us(timeout_s))
        busy_s = timeout_s + 2 * self._job_s(job)
        done, ticks, *check = self._session.call(Command.POINT, self._place(job), *fields, busy_s=busy_s)
        return RunResult(done, self._seconds(ticks)), _check_result(*check)

    def drive(self, vectors: Iterable[tuple[int, int]]) -> list[Sample]:
        """Applies each `Vector` in turn, with no clk2 but its steps, and samples the outputs after it."""
        return self._apply(list(vectors), keep_last=False)

    @property
    def held_pins(self) -> int:
        """The state of the chip's inputs between commands: what `hold` left there, or else rst alone."""
        return self._session.held_pins

    def hold(self, pins: int, clk2_steps: int = 0) -> Sample:
        """Puts this state on the inputs and leaves it there, with clk2 parked but for these pulses.

        It lasts through `ping` and `witness`. Any other request, or a lapse, ends it with a reset.
        """
        (sample,) = self._apply([(pins, clk2_steps)], keep_last=True)
        self._session.held_pins = int(pins)
        return sample

    def set_pin(self, name: str, high: bool) -> Sample:
        """Changes one input, such as "we", and holds the others as they are."""
        pin = arguments.input_pin(name)
        return self.hold(self.held_pins | pin if high else self.held_pins & ~pin)

    def _apply(self, vectors: Sequence[tuple[int, int]], keep_last: bool) -> list[Sample]:
        for pins, steps in vectors:
            arguments.within("A vector's pins", pins, 0, protocol.ALL_PINS)
            arguments.within("A vector's clk2 steps", steps, 0, 255)
        senses = b""
        for start in range(0, len(vectors), MAX_VECTORS):
            part = vectors[start : start + MAX_VECTORS]
            more = keep_last or start + MAX_VECTORS < len(vectors)
            tail = b"".join(protocol.VECTOR.pack(*vector) for vector in part)
            busy_s = self._steps_s(sum(1 + steps for _, steps in part))
            senses += self._session.transfer(Command.DRIVE, (more,), tail, busy_s, len(part))
        return [Sample(bool(sense & Sense.DOUT), bool(sense & Sense.DONE)) for sense in senses]

    def _place(self, job: Job) -> int:
        place = self._store.find(job)
        if place is None:
            image = job_image(job)
            with self._store.placing(job, len(image)) as place:
                self._send_words(Command.UPLOAD, place, image, busy_s=0)
        return place

    def _send_words(self, command: Command, first: int, words: Sequence[int], busy_s: float) -> None:
        for start in range(0, len(words), MAX_WORDS):
            tail = protocol.pack_words(words[start : start + MAX_WORDS])
            self._session.transfer(command, (first + start,), tail, busy_s)

    def _seconds(self, ticks: int) -> float:
        return ticks / self.greeting.timebase_hz

    def _steps_s(self, steps: int) -> float:
        """A bound on the time of so many clk1 cycles or clk2 steps, the MCU's own overhead included."""
        return steps * (1 / self._clk1_hz + 1e-6)

    def _access_s(self, words: int) -> float:
        """A bound on the time of writing or reading so many words, stretched phases included."""
        return (words + 1) * (self._steps_s(80) + 8 / max(self._clk2[1], protocol.MIN_CLOCK_HZ))

    def _job_s(self, job: Job) -> float:
        return self._access_s(sum(len(segment.words) + 2 for segment in (*job.inputs, *job.expected)))


def _check_result(wrong_bits: int, address: int) -> CheckResult:
    return CheckResult(wrong_bits, None if address == protocol.NO_ADDRESS else address)
