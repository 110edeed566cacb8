"""The die in the socket. A failure counts against it only once the bench has been ruled out.

A wire or a cable can come off at any time, and then looks just like a failing chip. So each operation must
first pass at the nominal voltage with a slow clock, and each failure is followed by a control run.
"""

from collections.abc import Callable
from typing import Any

from saberkit.bench import Bench
from saberkit.errors import BenchError, ChipError
from saberkit.experiments.attempt import Attempt, ClockCheck, attempt, check_clock, count_cycles
from saberkit.experiments.looping import PointFailed, read_idle, read_looping
from saberkit.experiments.metering import Reading
from saberkit.profiles import Chip
from saberkit_base.rows import Outcome
from saberkit_base.units import format_quantity


def _failed(result: Attempt) -> bool:
    return result.outcome.judges_chip and result.outcome != Outcome.PASS


def restore_io(bench: Bench) -> bool:
    """Put the I/O rail back at the bench file's voltage. True if a measurement had moved it."""
    usual = bench.config.io
    if usual is None or bench.io_v in (None, usual.voltage_v):
        return False
    bench.set_io(usual.voltage_v)
    return True


class Specimen:
    """Each method powers the die at the voltage that it is given."""

    def __init__(
        self, bench: Bench, name: str, chip: Chip[Any, Any], note_clock: Callable[[ClockCheck], None]
    ) -> None:
        self.chip = chip
        self._bench = bench
        self._name = name
        self._note_clock = note_clock
        self._cycles: dict[str, int] = {}  # of each operation that has qualified
        self._generator_checked = False
        # Operation, voltage and frequency at which the control fails too, by the chip's own fault.
        self._failed_controls: set[tuple[str, float, float]] = set()

    def cycles(self, op: str) -> int:
        """The cycles of `op`, counted at the nominal voltage. Raises `ChipError` if it fails even there."""
        if op not in self._cycles:
            bench = self._bench
            self.power(bench.config.chip.nominal_v)
            cycles = count_cycles(bench, self.chip.job(op, 0))
            if cycles is None:
                bench.read_back()
                bench.confirm_power()
                raise ChipError(
                    f"{op} fails on chip {self._name} even at {bench.vdd_v:g} V with a slow clock; "
                    "`saberkit bringup` tells a wiring fault from a bad die"
                )
            if bench.config.generator and not self._generator_checked:
                self._check_generator(op, cycles)
            self._cycles[op] = cycles
        return self._cycles[op]

    def _check_generator(self, op: str, cycles: int) -> None:
        freq_hz = self._bench.clk2.probe_hz
        result = attempt(self._bench, self.chip.job(op, 1), freq_hz, cycles=cycles)
        if _failed(result):
            raise BenchError(
                f"{op} passes on the tester's clock but not on the generator's at "
                f"{format_quantity(freq_hz, 'Hz')}: check the SMA cable, generator.level_dbm and "
                "chip.safe_freq_hz"
            )
        if check := check_clock(self._bench, freq_hz, cycles, result.duration_s):
            self._note_clock(check)
            check.require()
        self._generator_checked = True

    def attempt(self, op: str, vector: int, vdd_v: float, freq_hz: float, at_speed: bool = False) -> Attempt:
        """A pass is one on the right clock, and a failure is the chip's own. Else `BenchError`."""
        cycles = self.cycles(op)
        self.power(vdd_v)
        result = attempt(self._bench, self.chip.job(op, vector), freq_hz, cycles=cycles, at_speed=at_speed)
        if _failed(result):
            self.rule_out_bench(op, vdd_v, freq_hz)
        elif check := check_clock(self._bench, freq_hz, cycles, result.duration_s):
            check.require()
        return result

    def require_pass(self, op: str, vdd_v: float, freq_hz: float) -> Attempt:
        """One attempt. Unless it passes, the point ends with its outcome."""
        single = self.attempt(op, 0, vdd_v, freq_hz)
        if single.outcome != Outcome.PASS:
            raise PointFailed(single.outcome, "a single run did not pass")
        return single

    def read_looping(self, op: str, vdd_v: float, freq_hz: float) -> tuple[Reading, Reading]:
        """The core rail and the I/O rail while `op` loops. A wrong result ends the point."""
        cycles = self.cycles(op)
        self.power(vdd_v)
        try:
            return read_looping(self._bench, self.chip.job(op, 0), freq_hz, cycles)
        except PointFailed:
            self.rule_out_bench(op, vdd_v, freq_hz)
            raise

    def read_idle(self, vdd_v: float, freq_hz: float) -> tuple[Reading, Reading]:
        """Both rails while the clock runs and nothing is started.

        An idle chip leaves no result, and would read the same with its clock cable off. So an attempt before
        and another after show that the clock reaches it, whether or not the chip is fast enough to pass.
        """
        op = next(iter(self.chip.operations))
        self.attempt(op, 0, vdd_v, freq_hz)
        self.power(vdd_v)
        readings = read_idle(self._bench, freq_hz)
        self.attempt(op, 1, vdd_v, freq_hz)
        return readings

    def rule_out_bench(self, op: str, vdd_v: float, freq_hz: float) -> None:
        """After a failure, `op` must still pass on a slow clock, at that voltage or at the nominal."""
        bench, nominal_v = self._bench, self._bench.config.chip.nominal_v
        slow_hz = min(freq_hz, bench.clk2.probe_hz)
        if (op, vdd_v, slow_hz) in self._failed_controls or self._control(op, vdd_v, slow_hz):
            return
        bench.confirm_power()
        io_was_moved = restore_io(bench)
        if not self._control(op, nominal_v, bench.clk2.probe_hz):
            raise BenchError(
                f"{op} no longer passes at {nominal_v:g} V with a slow clock, so a wire or a cable has come "
                f"off, or chip {self._name} has died; try `saberkit bringup`"
            )
        if vdd_v != nominal_v and not io_was_moved:
            self._failed_controls.add((op, vdd_v, slow_hz))

    def _control(self, op: str, vdd_v: float, freq_hz: float) -> bool:
        self.power(vdd_v)
        job = self.chip.job(op, 0)
        return not _failed(attempt(self._bench, job, freq_hz, cycles=self._cycles[op], at_speed=True))

    def power(self, vdd_v: float) -> None:
        if vdd_v != self._bench.vdd_v:
            # A fast clock draws current even in reset, which a rising rail would take for a short.
            self._bench.clk2.park()
            self._bench.power_up(vdd_v)
