"""One supply rail, from an instrument's terminals to the chip's pins.

    source ── meter ── leads ── cut-off ──┬── chip
       └───────── sense leads ────────────┤
                                      decoupling

The source approaches its setting with a lag. The pins follow as fast as the current limit can charge
the decoupling or the load can drain it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from saberkit.virtual.faults import FaultSet
from saberkit.virtual.operations import IDLE
from saberkit.virtual.silicon.die import Die
from saberkit.virtual.solve import crossing
from saberkit.virtual.timeline import Timeline
from saberkit.virtual.wiring import OperatingPoint, SourceState

_SHORT_OHM = 0.5
_SETTLED_V = 1e-9
_SENSE_HEADROOM_V = 2.0  # the most that a source adds to make up for what its sense leads miss
_FALLBACK_RISE = 1.03  # of a supply that senses through its internal resistors

# Dielectric absorption: this share of a ceramic capacitor charges slowly.
_SOAK_SHARE = 0.02
_SOAK_S = 0.1


@dataclass(frozen=True)
class RailDesign:
    name: str
    series_ohm: float  # the leads and the board's copper
    capacitance_f: float
    leakage_siemens: float  # of the board, with the socket empty
    cut_off_v: float
    # With a sense lead off, a supply falls back to its terminals. An SMU sees 0 V and runs away.
    sense_fallback: bool = False


class Load(NamedTuple):
    """What draws current from a rail: a conductance, and on the core rail a die at its work."""

    siemens: float = 0.0
    die: Die | None = None
    op: str = IDLE
    clk2_hz: float = 0.0

    def current_a(self, volts: float) -> float:
        return self.siemens * volts + (self.die.current_a(self.op, volts, self.clk2_hz) if self.die else 0.0)


class _Steady(NamedTuple):
    pin_v: float
    limiting: bool


@lru_cache(maxsize=256)  # a sweep keeps returning to a few states
def _solve(load: Load, demand_v: float, headroom_v: float, series_ohm: float, limit_a: float) -> _Steady:
    pin_v = crossing(lambda v: v + series_ohm * load.current_a(v), demand_v + headroom_v, demand_v)
    if load.current_a(pin_v) <= limit_a:
        return _Steady(pin_v, False)
    return _Steady(crossing(load.current_a, limit_a, pin_v), True)


class BoardRail:
    """`load` gives the socket's present load. `changing` is called before and after every change."""

    def __init__(
        self,
        design: RailDesign,
        timeline: Timeline,
        faults: FaultSet,
        load: Callable[[], Load],
        changing: Callable[[], None],
    ) -> None:
        self.design = design
        self.source = SourceState()
        self.pin_v = 0.0
        self.peak_v = 0.0  # the highest that the pins reached in the last update
        self.settled = False
        self.locked_out = False  # while set, the board holds the switch open and grounds the pins
        self._timeline = timeline
        self._faults = faults
        self._load = load
        self._changing = changing
        self._burden_ohm = 0.0
        self._updated_s = timeline.now()
        self._setpoint_v = 0.0
        self._soaked_v = 0.0
        self._limiting = False
        self._cut_off = False
        self._short_name, self._open_name = f"{design.name}-short", f"{design.name}-open"
        self._spike_name = f"{design.name}-spike"

    @property
    def cut_off(self) -> bool:
        """Whether the over-voltage cut-off is open."""
        return self._cut_off or self._faults.holds(self._spike_name)

    def drive(self, state: SourceState) -> None:
        self._changing()
        self.source, self.settled = state, False
        self._cut_off &= state.on and self._demand_v(state.voltage_v) > self.design.cut_off_v
        self._changing()

    def insert_meter(self, burden_ohm: float) -> None:
        self._changing()
        self._burden_ohm, self.settled = burden_ohm, False

    def observe(self) -> OperatingPoint:
        self._changing()
        if not self.source.on:
            return OperatingPoint(self.pin_v, self.pin_v, 0.0, False)
        if not self._connected():
            terminal_v = self._setpoint_v + _SENSE_HEADROOM_V * self._sensing()
            return OperatingPoint(terminal_v, self._sensed_v(terminal_v), 0.0, False)
        current_a = self._source_current_a()
        ceiling_v = self._setpoint_v + _SENSE_HEADROOM_V * self.source.remote_sense
        terminal_v = min(self.pin_v + current_a * self._series_ohm(), max(ceiling_v, self.pin_v))
        return OperatingPoint(terminal_v, self._sensed_v(terminal_v), current_a, self._limiting)

    def loaded_v(self, load: Load) -> float:
        """Where the pins would settle under another load. They cannot be above where they are now."""
        return min(self.pin_v, self._steady(self._with_board(load)).pin_v)

    def update(self) -> None:
        """Bring the rail up to the present, under the source and the load that it had meanwhile."""
        elapsed_s = self._timeline.now() - self._updated_s
        goal_v = self.source.voltage_v if self.source.on else 0.0
        lag_s = self.source.time_constant_s
        gap_v = (self._setpoint_v - goal_v) * (math.exp(-elapsed_s / lag_s) if lag_s else 0)
        self._setpoint_v = goal_v + gap_v if abs(gap_v) > _SETTLED_V else goal_v
        load = self._with_board(self._load())
        steady = self._steady(load)
        if self.locked_out or self._faults.holds(self._spike_name):
            self.pin_v, self._limiting = 0.0, False
        elif self.source.on:
            self._follow_source(load, steady, elapsed_s)
        else:
            self.pin_v, self._limiting = min(self.pin_v, self._setpoint_v), False
        self.settled = self._setpoint_v == goal_v and self.pin_v == steady.pin_v
        self.peak_v = min(self.pin_v, self.design.cut_off_v)
        if self.pin_v > self.design.cut_off_v:
            self.pin_v, self._limiting, self._cut_off, self.settled = 0.0, False, True, False
        self.coast()

    def coast(self) -> None:
        """All that is left of `update` for a settled rail under the same load."""
        elapsed_s = self._timeline.now() - self._updated_s
        self._updated_s = self._timeline.now()
        self._soaked_v = self.pin_v + (self._soaked_v - self.pin_v) * math.exp(-elapsed_s / _SOAK_S)

    def _follow_source(self, load: Load, steady: _Steady, elapsed_s: float) -> None:
        volts_per_ampere = elapsed_s / self.design.capacitance_f
        drawn_a = load.current_a(self.pin_v)
        if steady.pin_v > self.pin_v:
            reach_v = self.pin_v + max(self.source.current_limit_a - drawn_a, 0) * volts_per_ampere
            self._limiting = steady.limiting or reach_v < steady.pin_v - 1e-6
            self.pin_v = min(steady.pin_v, reach_v)
        else:
            reach_v = min(self.pin_v - drawn_a * volts_per_ampere, self._demand_v(self._setpoint_v))
            self._limiting = steady.limiting
            self.pin_v = max(steady.pin_v, reach_v)

    def _steady(self, load: Load) -> _Steady:
        if not (self.source.on and self._connected()):
            return _Steady(0.0, False)
        demand_v, headroom_v = self._demand_v(self._setpoint_v), _SENSE_HEADROOM_V * self._sensing()
        return _solve(load, demand_v, headroom_v, self._series_ohm(), self.source.current_limit_a)

    def _with_board(self, load: Load) -> Load:
        siemens = self.design.leakage_siemens + self._faults.holds(self._short_name) / _SHORT_OHM
        return Load(load.siemens + siemens, load.die, load.op, load.clk2_hz)

    def _source_current_a(self) -> float:
        limit_a = self.source.current_limit_a
        if self._limiting:
            return limit_a
        lag_s = self.source.time_constant_s
        slope = (self.source.voltage_v - self._setpoint_v) / lag_s if lag_s else 0.0
        slope += _SOAK_SHARE * (self.pin_v - self._soaked_v) / _SOAK_S
        current_a = self._with_board(self._load()).current_a(self.pin_v) + self.design.capacitance_f * slope
        return min(max(current_a, -limit_a), limit_a)

    def _series_ohm(self) -> float:
        return self.design.series_ohm + self._burden_ohm

    def _connected(self) -> bool:
        return not (self.cut_off or self.locked_out or self._faults.holds(self._open_name))

    def _sense_lost(self) -> bool:
        return (
            self.source.remote_sense and self.design.name == "core" and self._faults.holds("open-sense-lead")
        )

    def _sensing(self) -> bool:
        return self.source.remote_sense and not self._sense_lost()

    def _demand_v(self, setting_v: float) -> float:
        """What the source tries to put on an unloaded rail."""
        if not self._sense_lost():
            return setting_v
        return setting_v * _FALLBACK_RISE if self.design.sense_fallback else setting_v + _SENSE_HEADROOM_V

    def _sensed_v(self, terminal_v: float) -> float:
        if self._sense_lost():
            return terminal_v / _FALLBACK_RISE if self.design.sense_fallback else 0.0
        return self.pin_v if self.source.remote_sense else terminal_v
