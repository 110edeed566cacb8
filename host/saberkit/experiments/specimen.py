"""The chip in the socket. A failure counts against it only once the bench has been ruled out.

A wire or a cable can come off at any time, and then looks just like a failing chip. So each operation must
first pass at the nominal voltage with a slow clock, and each failure is followed by a control run.
"""

from collections.abc import Callable, Mapping

from saberkit.bench import Bench
from saberkit.chip import Job, Target
from saberkit.errors import BenchError, ChipError
from saberkit.experiments import jobs
from saberkit.experiments.attempt import Attempt, ClockCheck, attempt, check_clock, count_cycles
from saberkit_base.rows import Outcome
from saberkit_base.units import format_quantity


def _failed(result: Attempt) -> bool:
    return result.outcome.judges_chip and result.outcome != Outcome.PASS


class Specimen:
    def __init__(self, bench: Bench, chip: str, target: Target, programs: Mapping[str, str]) -> None:
        self.cycles: dict[str, int] = {}  # of each operation that has qualified
        self._bench = bench
        self._chip = chip
        self._target = target
        self._programs = programs
        self._hopeless: set[tuple[str, float, float]] = set()  # where the control fails by the chip's fault

    def job(self, op: str, vector: int) -> Job:
        return jobs.job_for(self._target, op, vector, self._programs)

    def qualify(self, op: str, note_clock: Callable[[ClockCheck], None]) -> None:
        """Count the cycles of `op` on the tester's clock, and time the generator by them."""
        bench = self._bench
        self._power(bench.config.chip.nominal_v)
        cycles = count_cycles(bench, self.job(op, 0))
        if cycles is None:
            bench.confirm_power()
            raise ChipError(
                f"{op} fails on chip {self._chip} even at {bench.vdd_v:g} V with a slow clock; "
                "`saberkit bringup` tells a wiring fault from a bad die"
            )
        if bench.config.generator and not self.cycles:
            self._check_generator(op, cycles, note_clock)
        self.cycles[op] = cycles

    def _check_generator(self, op: str, cycles: int, note_clock: Callable[[ClockCheck], None]) -> None:
        freq_hz = self._bench.clk2.safe_hz
        result = attempt(self._bench, self.job(op, 1), freq_hz, cycles=cycles)
        if _failed(result):
            raise BenchError(
                f"{op} passes on the tester's clock but not on the generator's at "
                f"{format_quantity(freq_hz, 'Hz')}: check the SMA cable, generator.level_dbm and "
                "chip.safe_freq_hz"
            )
        if result.duration_s is not None:
            check = check_clock(self._bench, freq_hz, cycles, result.duration_s)
            note_clock(check)
            check.require()

    def attempt(self, op: str, vector: int, vdd_v: float, freq_hz: float, at_speed: bool = False) -> Attempt:
        """A pass is one on the right clock, and a failure is the chip's own. Else `BenchError`."""
        self._power(vdd_v)
        result = attempt(
            self._bench, self.job(op, vector), freq_hz, cycles=self.cycles[op], at_speed=at_speed
        )
        if _failed(result):
            self.rule_out_bench(op, vdd_v, freq_hz)
        elif result.duration_s is not None:
            check_clock(self._bench, freq_hz, self.cycles[op], result.duration_s).require()
        return result

    def rule_out_bench(self, op: str, vdd_v: float, freq_hz: float) -> None:
        """After a failure, `op` must still pass on a slow clock, at that voltage or at the nominal."""
        bench, nominal_v = self._bench, self._bench.config.chip.nominal_v
        slow_hz = min(freq_hz, bench.clk2.safe_hz)
        if (op, vdd_v, slow_hz) in self._hopeless or self._control(op, vdd_v, slow_hz):
            return
        bench.confirm_power()
        if not self._control(op, nominal_v, bench.clk2.safe_hz):
            raise BenchError(
                f"{op} no longer passes at {nominal_v:g} V with a slow clock, so a wire or a cable has come "
                f"off, or chip {self._chip} has died; try `saberkit bringup`"
            )
        if vdd_v != nominal_v:
            self._hopeless.add((op, vdd_v, slow_hz))

    def _control(self, op: str, vdd_v: float, freq_hz: float) -> bool:
        self._power(vdd_v)
        return not _failed(
            attempt(self._bench, self.job(op, 0), freq_hz, cycles=self.cycles[op], at_speed=True)
        )

    def _power(self, vdd_v: float) -> None:
        if vdd_v != self._bench.vdd_v:
            # A fast clock draws current even in reset, which a rising rail would take for a short.
            self._bench.clk2.park()
            self._bench.power_up(vdd_v)
