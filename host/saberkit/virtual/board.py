"""The test board with a die in its socket: where the rails, the clock and the MCU's controls meet.

Nothing here runs by itself. `update` brings the board up to the bench's time, and is called before and
after anything changes.
"""

import random
from dataclasses import dataclass, replace

from saberkit.bench.clock_path import REVISION_A, REVISION_B
from saberkit.pins import RST
from saberkit.tester.protocol import Analog, ClockSource, Trip
from saberkit.virtual.failures import Failures
from saberkit.virtual.faults import FaultSet
from saberkit.virtual.logic import LOOP_PINS, Conditions, Logic, MemoryDefects, RunDefects, Wiring
from saberkit.virtual.monitors import Monitors
from saberkit.virtual.operations import ACCESS, IDLE, Operation
from saberkit.virtual.rail import BoardRail, Load, RailDesign
from saberkit.virtual.retention import Forgetting
from saberkit.virtual.silicon.die import STALLED_V, Die
from saberkit.virtual.sma import Sma
from saberkit.virtual.timeline import Timeline
from saberkit.virtual.watch import PADS_WORK_V, AbuseWatch

CORE_RAIL = RailDesign("core", series_ohm=0.15, capacitance_f=11e-6, leakage_siemens=0.04e-6, cut_off_v=1.52)
IO_RAIL = RailDesign("io", series_ohm=0.15, capacitance_f=2e-6, leakage_siemens=45e-6, cut_off_v=2.9)
LEAD_TOLERANCE_OHM = 0.03

COLDEST_C, HOTTEST_C = -55, 150

_INTERLOCK_V = 0.35  # with the core below this, the board keeps the I/O rail from the socket

_PAD_LEAKAGE_SIEMENS = 1e-6
_PULL_SIEMENS = 1e-4
_CLOCK_PAD_F = 2e-12
# A clock input left at mid-rail holds the pad's receiver and its level shifter half on.
_MID_RAIL_IO_SIEMENS = 4e-4
_MID_RAIL_CORE_SIEMENS = 3e-5


@dataclass(eq=False)
class _Run:
    operation: Operation
    defects: RunDefects


class Board:
    logic: Logic  # set by whoever builds the bench, since the logic needs the board too

    def __init__(
        self,
        timeline: Timeline,
        faults: FaultSet,
        seed: int,
        sense_fallback: bool = False,
        revision: str = "b",
    ) -> None:
        self.timeline = timeline
        self.faults = faults
        self.temperature_c = 25.0
        self._random = random.Random(f"board {seed}")
        lead_ohm = CORE_RAIL.series_ohm + LEAD_TOLERANCE_OHM * self._random.uniform(-1, 1)
        core_design = replace(CORE_RAIL, series_ohm=lead_ohm, sense_fallback=sense_fallback)
        self.core = BoardRail(core_design, timeline, faults, self._core_load, self.update)
        self.io = BoardRail(IO_RAIL, timeline, faults, self._io_load, self.update)
        self.monitors = Monitors(revision == "b", seed)
        self.sma = Sma(REVISION_B if revision == "b" else REVISION_A, self.update)
        self._watch = AbuseWatch(self.core, self.io, self.sma, timeline.now)
        self.abuses, self.near_misses = self._watch.abuses, self._watch.near_misses
        self._failures = Failures(faults, seed)
        self._inserted: Die | None = None
        self._pins_enabled = False
        self._source, self._mcu_hz = ClockSource.PARKED, 0.0
        self._conditions = Conditions()
        self._settled_for: tuple[object, ...] = ()
        self._forgetting, self._held_until_s = Forgetting(), timeline.now()
        self._run: _Run | None = None
        self._upset_at_writes: int | None = None

    @property
    def die(self) -> Die | None:
        return None if self.faults.holds("empty-socket") else self._inserted

    def insert(self, die: Die | None) -> None:
        self.update()
        if moved := die or self._inserted:
            self._watch.check_swap(moved, self._pins_enabled)
        self._inserted = die
        self._forgetting.forget_all()
        self.update()

    def set_temperature(self, celsius: float) -> None:
        """The die and the socket's sensor follow at once."""
        if celsius == self.temperature_c:
            return
        self.temperature_c = celsius
        if die := self._inserted:
            self.update()
            self._inserted = Die(die.silicon, die.chip, celsius)
            self.update()

    def set_controls(self, pins_enabled: bool, source: ClockSource, mcu_hz: float) -> None:
        if (pins_enabled, source, mcu_hz) != (self._pins_enabled, self._source, self._mcu_hz):
            self.update()
            self._pins_enabled, self._source, self._mcu_hz = pins_enabled, source, mcu_hz
            self.update()

    def latch_trips(self, on: bool) -> None:
        self.update()
        self.monitors.latch(on)
        self._settled_for = ()
        self.update()

    def convert(self, analog: Analog) -> int:
        return self.monitors.convert(analog, self.core.pin_v, self.io.pin_v, self.temperature_c)

    def run_started(self, operation: Operation | None) -> RunDefects:
        """The chip has accepted start. `operation` is None for a code that does nothing."""
        self._run, self._settled_for = None, ()
        self._update_rails()
        if operation is None or self.die is None:
            return RunDefects()
        defects = self._timing_defects(self.die, operation)
        if self._upset_at_writes == self.logic.writes:
            defects = replace(defects, damage=self._failures.damage(operation, 1))
        looping = self.logic.inputs & LOOP_PINS == LOOP_PINS
        defects = self._failures.with_faults(defects, operation, self.timeline.now() if looping else None)
        self._run = _Run(operation, defects)
        return defects

    def update(self) -> None:
        self.logic.catch_up()
        # Every instrument asks at every step, and mostly nothing but the time has changed.
        if self.core.settled and self.io.settled and self._causes() == self._settled_for:
            self.core.coast()
            self.io.coast()
            self._age_memory()
        else:
            causes = self._causes()
            self._update()
            self._settled_for = causes if causes == self._causes() else ()

    def _causes(self) -> tuple[object, ...]:
        """All that an update depends on, but for the rails and the time."""
        sma, controls = self.sma, (self._pins_enabled, self._source, self._mcu_hz)
        chip = (self._inserted, self._run, self.logic.inputs, self.logic.gates_open, self._conditions)
        return (self.faults.changes, chip, controls, sma.on, sma.freq_hz, sma.level_dbm)

    def _update(self) -> None:
        self._update_rails()
        self._watch.check(self.die, self._pins_enabled, not self.faults.holds("no-interlock"))
        self._age_memory()
        if self.die and self._forgetting.wakes(self.core.pin_v):
            self._upset_at_writes = None
            self.logic.power_up(self._random.getrandbits(30) + 1)
        before, self._conditions = self._conditions, self._present_conditions()
        if self.die and self._conditions.connected and self.logic.inputs & RST:
            self._forgetting.take_lost_bits(self.die, self.logic)
        if self._conditions != before:
            self.logic.apply(self._conditions)
        if self.logic.inputs & RST:
            self._run = None
        elif before.clk2_hz and before.clk2_hz != self._conditions.clk2_hz:
            self._glitch()
        elif self._run and self.die:
            self._review(self.die, self._run)

    def _age_memory(self) -> None:
        now_s = self.timeline.now()
        if die := self.die:
            self._forgetting.hold(die, self.core.pin_v, now_s - self._held_until_s)
        else:
            self._forgetting.forget_all()
        self._held_until_s = now_s

    def _update_rails(self) -> None:
        self.core.locked_out = Trip.CORE in self.monitors.latched
        self.core.update()
        interlocked = self.core.pin_v < _INTERLOCK_V and not self.faults.holds("no-interlock")
        self.io.locked_out = interlocked or Trip.IO in self.monitors.latched
        self.io.update()
        # With the pins released, an I/O rail that is kept from the socket is only on its way up or down.
        io_trips = self._pins_enabled and (interlocked or self.io.cut_off)
        self.monitors.notice(Trip(Trip.CORE * self.core.cut_off | Trip.IO * io_trips))

    def _present_conditions(self) -> Conditions:
        die = self.die
        awake = die is not None and not die.dead and self.core.pin_v > STALLED_V
        connected = awake and self._pins_enabled and self.io.pin_v > PADS_WORK_V
        wired = not self.faults.holds("no-clock")
        clk2_hz = self._offered_hz() if connected and wired else 0.0
        garbled = bool(die and clk2_hz and clk2_hz > die.fmax_hz(ACCESS, self.core.pin_v))
        wiring, memory = Wiring.from_faults(self.faults), MemoryDefects.from_faults(self.faults)
        return Conditions(connected, clk2_hz, wired, garbled, wiring, memory, self.monitors.trips)

    def _offered_hz(self) -> float:
        if self._source is ClockSource.GENERATOR:
            return self.sma.passed_hz(self.io.pin_v)
        return self._mcu_hz if self._source is ClockSource.MCU else 0.0

    def _timing_defects(self, die: Die, operation: Operation) -> RunDefects:
        clk2_hz = self._conditions.clk2_hz
        vdd_v = self.core.loaded_v(self._core_load()._replace(op=operation.name))
        # Stepped by hand, the clock is slow but not infinitely so.
        return self._failures.of_timing(die, operation, vdd_v, clk2_hz or 1e3)

    def _review(self, die: Die, run: _Run) -> None:
        """The voltage may have fallen under a loop."""
        always_fails_hz = die.fmax_hz(run.operation.name, self.core.pin_v, error_rate=1)
        if not run.defects.hangs and self._conditions.clk2_hz > always_fails_hz:
            worse = self._timing_defects(die, run.operation)
            run.defects = replace(run.defects, hangs=worse.hangs, damage=run.defects.damage or worse.damage)
            self.logic.set_run_defects(run.defects)

    def _glitch(self) -> None:
        """A runt pulse outside reset derails a run, and spoils the next unless memory is loaded again."""
        self._upset_at_writes = self.logic.writes
        if self._run:
            self._run.defects = replace(self._run.defects, hangs=True)
            self.logic.set_run_defects(self._run.defects)

    def _activity(self) -> str:
        """A chip that has hung is still busy. A single run is too short to show on a meter."""
        looping = self._run and self.logic.inputs & (LOOP_PINS | RST) == LOOP_PINS
        return self._run.operation.name if self._run and looping else IDLE

    def _mid_rail(self) -> bool:
        return self._conditions.connected and self._source is ClockSource.GENERATOR and not self._offered_hz()

    def _core_load(self) -> Load:
        die = self.die
        if die is None:
            return Load()
        extra_siemens = self._extra_a("high-leakage") / die.silicon.reference_v
        siemens = _MID_RAIL_CORE_SIEMENS * self._mid_rail() + extra_siemens
        siemens += self.logic.gates_open * die.open_gates_capacitance_f * self._conditions.clk2_hz
        return Load(siemens, die, self._activity(), self._conditions.clk2_hz)

    def _io_load(self) -> Load:
        siemens = _PULL_SIEMENS * (self.logic.inputs ^ RST).bit_count()
        if self.die:
            siemens += _PAD_LEAKAGE_SIEMENS + _CLOCK_PAD_F * self._conditions.clk2_hz
            siemens += _MID_RAIL_IO_SIEMENS * self._mid_rail() + self._extra_a("high-io-current") / 2.5
        return Load(siemens)

    def _extra_a(self, fault: str) -> float:
        return self.faults.detail(fault).get("amps", 0.0) if self.faults.holds(fault) else 0.0
