"""What the shell can do to a bench. Each `do_` method is a command, and its docstring is the help.

A command checks all its arguments before it changes anything.
"""

import itertools
from pathlib import Path
from typing import Any

from saberkit.bench import Bench
from saberkit.chip import Job
from saberkit.cli.diagnose import show_diagnosis
from saberkit.cli.values import parse_integer, parse_word
from saberkit.errors import ChipError, InputError
from saberkit.experiments import single
from saberkit.experiments.attempt import timeout_s
from saberkit.experiments.diagnosis import diagnose
from saberkit.experiments.march import march_test
from saberkit.experiments.metering import read_rail, read_static
from saberkit.experiments.operations import read_memory, write_memory
from saberkit.experiments.single import Conditions, require_memory, safe_clock
from saberkit.pins import INPUT_NAMES, RST
from saberkit.profiles import BoardChip, SaberChip
from saberkit.tester import Sample, arguments
from saberkit.tomlfile import choose
from saberkit_base.units import format_quantity, parse_quantity

_MOST_WRONG_WORDS = 8


class BenchCommands:
    def __init__(self, bench: Bench, variant: str | None) -> None:
        self.bench = bench
        self.chip = bench.chip.for_plan(variant, {})
        self.looping = False
        self._job: Any = None  # the last that was loaded
        self._op = ""

    def _say(self, text: str) -> None:
        print(text + " (simulated)" * self.bench.simulated)

    def _require_power(self) -> None:
        if self.bench.vdd_v is None:
            raise InputError("the chip is off; switch it on with `power on`")

    def _require_rest(self) -> None:
        self._require_power()
        if self.looping:
            raise InputError(f"{self._op} is looping; end it with `stop`")

    def do_power(self, volts: str) -> None:
        """Set the core voltage, such as 0.9 or 900mV. `on` is the nominal one. `off` erases the memory."""
        word = volts.lower()
        if word == "off":
            self.bench.power_down()
        else:
            vdd_v = self.chip.usual_v if word == "on" else parse_quantity(volts, "V")
            if self.bench.vdd_v is None:
                self.looping, self._job = False, None
            else:
                self._require_rest()
            single.set_point(self.bench, vdd_v)
        self.do_status()

    def do_io(self, volts: str) -> None:
        """Set the voltage of the I/O rail, until the next `power off`."""
        self._require_rest()
        freq_hz = self.bench.clk2.tuned_hz
        self.bench.set_io(parse_quantity(volts, "V"))
        single.set_point(self.bench, freq_hz=freq_hz)

    def do_clock(self, frequency: str) -> None:
        """Set the clock that operations run on, such as 500M. `safe` goes back to the tester's slow one."""
        self._require_rest()
        if frequency.lower() == "safe":
            self.bench.clk2.tuned_hz = None
            self.bench.clk2.slow()
        else:
            single.set_point(self.bench, freq_hz=parse_quantity(frequency, "Hz"))
        self.do_status()

    def do_status(self) -> None:
        """Show the voltage and the clock as they are set, and whether the chip loops."""
        if self.bench.vdd_v is None:
            self._say("off")
        else:
            print(f"{self._op + ' loops' if self.looping else 'on'} at {Conditions.of(self.bench)}")

    def do_recover(self) -> None:
        """After a fault of the bench: switch everything off, and greet the tester afresh."""
        self.bench.recover()
        self.do_status()

    def do_peek(self, address: str, count: str = "1") -> None:
        """Print words of the memory. The address is decimal, or hex after 0x."""
        first, size = parse_integer(address, "the address"), parse_integer(count, "the count")
        self._require_rest()
        for at, word in enumerate(read_memory(self.bench, first, size), first):
            self._say(f"{at:4}  {word:016x}")

    def do_poke(self, address: str, *words: str) -> None:
        """Write words, given in hex, from this address upwards."""
        first, values = parse_integer(address, "the address"), [parse_word(word) for word in words]
        self._require_rest()
        write_memory(self.bench, first, values)

    def do_memtest(self) -> None:
        """Test the whole memory on the present clock. Its content is lost."""
        self._require_rest()
        result = march_test(self.bench, freq_hz=self.bench.clk2.tuned_hz)
        if not result.passed:
            raise ChipError(f"the memory test failed: {result.finding}")
        self._say(result.finding)

    def do_diagnose(self) -> None:
        """Say which block fails at the present voltage and clock. The memory's content is lost."""
        self._require_rest()
        found = diagnose(self.bench, self.chip.params if isinstance(self.chip, SaberChip) else None)
        show_diagnosis(found, "in the socket")
        if found.findings:
            raise ChipError("the diagnosis found a fault")

    def do_pin(self, name: str, level: str) -> None:
        """Hold one input at 0 or 1, with clk2 stopped. The next command that uses the chip resets it."""
        high = choose("level", level, ("0", "1")) == "1"
        self._require_rest()
        self._show_pins(require_memory(self.bench).set_pin(name, high))

    def do_hold(self, *names: str) -> None:
        """Hold these inputs at 1 and all the others at 0, in one step. `hold none` lowers them all."""
        pins = sum({arguments.input_pin(name) for name in names if name.lower() != "none"})
        self._require_rest()
        self._show_pins(require_memory(self.bench).hold(pins))

    def do_step(self, pulses: str = "1") -> None:
        """Give 0 to 255 pulses of clk2 with the inputs as they are held, and show the pins."""
        count = parse_integer(pulses, "the number of pulses")
        self._require_rest()
        tester = require_memory(self.bench)
        self._show_pins(tester.hold(tester.held_pins, count))

    def _show_pins(self, sample: Sample) -> None:
        high = [name for bit, name in enumerate(INPUT_NAMES) if self.bench.tester.held_pins >> bit & 1]
        self._say(f"high: {' '.join(high) or 'none'}; dout={sample.dout:d} done={sample.done:d}")

    def _choose_job(self, op: str, vector: str) -> None:
        number, programs = parse_integer(vector, "the vector"), dict[str, str]()
        if number < 0:
            raise InputError(f"the vector must be 0 or more, not {number}")
        name = self.chip.resolve(op, programs, Path())
        chip = self.chip.for_plan(self.chip.variant, programs)
        chip.job(name, number)  # refuses a bad program before the search for errata writes to the memory
        self._require_rest()
        with safe_clock(self.bench):
            self._op, self._job = name, chip.identified(self.bench.link).job(name, number)

    def _load(self) -> None:
        with safe_clock(self.bench):
            self.chip.load(self.bench.link, self._job)

    def do_load(self, op: str, vector: str = "0") -> None:
        """Write the inputs of an operation or a micro-program, and spoil its outputs. Nothing starts."""
        self._choose_job(op, vector)
        self._load()

    def do_start(self, code: str = "") -> None:
        """Start an operation code, 0 to 7, on the memory as it is. By default it is that of the last load."""
        require_memory(self.bench)
        number = parse_integer(code, "the code") if code else self._loaded().opcode
        self._require_rest()
        result = single.run_job(self.bench, number)
        took = format_quantity(result.duration_s, "s") if result.duration_s else f"{result.cycles} cycles"
        print(f"done after {took} at {result.conditions}")

    def _loaded(self) -> Any:
        if self._job is None:
            raise InputError("no operation is loaded; use `load` or `run` first")
        return self._job

    def do_compare(self) -> None:
        """Compare the memory with the golden model's answer to the last load, and list the wrong words."""
        self._require_rest()
        job = self._loaded()
        with safe_clock(self.bench):
            verdict = self.chip.check(self.bench.link, job)
            if verdict.wrong_bits:
                if isinstance(self.chip, BoardChip):
                    self._list_wrong_words(job)
                raise ChipError(f"{self._op} differs from the golden model in {verdict.wrong_bits} bits")
        self._say(f"{self._op} agrees with the golden model")

    def _list_wrong_words(self, job: Job) -> None:
        wrong = [
            f"{at:4}  {found:016x}, not {wanted:016x}"
            for part in job.expected
            for at, wanted, found in zip(
                itertools.count(part.address),
                part.words,
                self.bench.tester.read(part.address, len(part.words)),
            )
            if found != wanted
        ]
        for line in wrong[:_MOST_WRONG_WORDS]:
            self._say(line)
        if len(wrong) > _MOST_WRONG_WORDS:
            print(f"and {len(wrong) - _MOST_WRONG_WORDS} more words")

    def do_run(self, op: str, vector: str = "0") -> None:
        """Load an operation or a micro-program, count its cycles, run it on the clock, and check it."""
        self._choose_job(op, vector)
        try:
            with safe_clock(self.bench):
                cycles = single.run_checked(self.bench, self._job, self._op)
        except ChipError:
            # The check for a starved chip cut a loop short, and `compare` needs what a whole pass leaves.
            if freq_hz := self.bench.clk2.tuned_hz:
                self._load()
                self.chip.run(self.bench.link, self._job, timeout_s(freq_hz, None))
            raise
        counted = "" if self.chip.counts_cycles(self.bench.link, self._op) else " by design"
        print(f"{self._op} passed in {cycles} cycles{counted} at {Conditions.of(self.bench)}")

    def do_loop(self, op: str, vector: str = "0") -> None:
        """Have the chip repeat an operation until `stop`, so that its current can be read."""
        self._choose_job(op, vector)
        self._load()
        self.looping = True
        self.chip.start_loop(self.bench.link, self._job)
        self.do_status()

    def do_stop(self) -> None:
        """End the loop, and check that the chip was at work to the end and that its answer is right."""
        self._require_power()
        if not self.looping:
            raise InputError("nothing is looping")
        clk2 = self.bench.clk2
        looped = self.chip.stop_loop(self.bench.link, timeout_s(clk2.tuned_hz or clk2.tester_hz, None))
        self.looping = False
        if not looped:
            raise ChipError(f"{self._op} had stopped or hung, so the readings were not those of its loop")
        self.do_compare()

    def do_current(self, rail: str = "core") -> None:
        """Read a rail's voltage, current and power, without disturbing the chip."""
        self._require_power()
        held = isinstance(self.chip, BoardChip) and self.bench.tester.held_pins != RST
        read = read_rail if self.looping or held else single.read_at_rest
        print(read(self.bench, rail), flush=True)

    def do_watch(self, readings: str = "10", rail: str = "core") -> None:
        """Read a rail so many times, one after another. Ctrl-C ends it early."""
        number = parse_integer(readings, "the number of readings")
        if number < 1:
            raise InputError(f"the number of readings must be at least 1, not {number}")
        for _ in range(number):
            self.do_current(rail)

    def do_leakage(self) -> None:
        """Read the core with the clock parked, on the meter's best range. The board's share is included."""
        self._require_rest()
        self.bench.require_supplies("reading a rail")
        with safe_clock(self.bench):
            print(read_static(self.bench))

    def do_wait(self, seconds: str) -> None:
        """Let time pass, such as 2 or 500ms."""
        duration_s = parse_quantity(seconds, "s")
        if duration_s < 0:
            raise InputError("a wait cannot be negative")
        self.bench.wait(duration_s)
