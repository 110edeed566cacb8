"""The analog side of a virtual instrument: its errors, and a source channel."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from saberkit.virtual.instruments.base import Hookup
from saberkit.virtual.wiring import OperatingPoint, Rail, SourceState

# Shares of a data sheet's limit. Noise is cut off at three deviations, so the sum stays inside it.
CALIBRATION_SHARE = 0.6
NOISE_SHARE = 0.05
# A model that notes its current limit only when it measures shows the old state for this long.
STALE_FLAG_S = 0.3


class Spec(NamedTuple):
    """A line of a data sheet: within `percent` of the value plus `offset`, in steps of `step`."""

    percent: float
    offset: float
    step: float


def to_step(value: float, step: float) -> float:
    return round(value / step) * step if step else value


class Converter:
    """One range of an ADC or a DAC, with a gain error and an offset that never change."""

    def __init__(self, spec: Spec, hookup: Hookup, purpose: str) -> None:
        self._spec = spec
        self._random = hookup.random(purpose)
        self._gain = 1 + spec.percent / 100 * CALIBRATION_SHARE * self._random.uniform(-1, 1)
        self._offset = spec.offset * CALIBRATION_SHARE * self._random.uniform(-1, 1)

    def produce(self, setting: float) -> float:
        return setting * self._gain + self._offset

    def measure(self, true_value: float, nplc: float = 1.0) -> float:
        deviation = self._spec.offset * NOISE_SHARE / math.sqrt(nplc)
        noise = deviation * max(-3.0, min(3.0, self._random.gauss()))
        return to_step(self.produce(true_value) + noise, self._spec.step)


class Ranges:
    """A converter for each full scale."""

    def __init__(
        self, specs: dict[float, Spec], hookup: Hookup, purpose: str, overrange: float = 1.0
    ) -> None:
        self._converters = {
            scale: Converter(spec, hookup, f"{purpose}/{scale}") for scale, spec in specs.items()
        }
        self._overrange = overrange
        self.highest = max(specs)

    def __getitem__(self, scale: float) -> Converter:
        return self._converters[scale]

    def reach(self, scale: float) -> float:
        return scale * self._overrange * (1 + 1e-9)

    def holding(self, value: float) -> float:
        """The lowest full scale that holds `value`, or else the highest."""
        return min(
            (scale for scale in self._converters if abs(value) <= self.reach(scale)), default=self.highest
        )


class Settling:
    """After a step down in range, the load's capacitance supplies the current, and the reading creeps up."""

    def __init__(self, hookup: Hookup) -> None:
        self._hookup = hookup
        self._began_s = self._time_constant_s = 0.0

    def begin(self, ohm: float) -> None:
        self._began_s, self._time_constant_s = self._hookup.clock.now(), ohm * self._hookup.load_f

    def share(self) -> float:
        """Of the true current, that the meter sees now."""
        if not self._time_constant_s:
            return 1.0
        return -math.expm1((self._began_s - self._hookup.clock.now()) / self._time_constant_s)


class _Unplugged:
    """The load of a channel with nothing on it."""

    def __init__(self) -> None:
        self._volts = 0.0

    def drive(self, state: SourceState) -> None:
        self._volts = state.voltage_v * state.on

    def insert_meter(self, burden_ohm: float) -> None:
        """No current flows, so no voltage is lost."""

    def observe(self) -> OperatingPoint:
        return OperatingPoint(self._volts, self._volts, 0.0, False)


def rail_on(hookup: Hookup, channel: int) -> Rail:
    return hookup.rails.get(channel) or _Unplugged()


@dataclass(frozen=True)
class ChannelSheet:
    """One channel's page of a data sheet. Ranges map a full scale to its line."""

    max_v: float
    min_a: float
    max_a: float
    step_a: float
    default_a: float
    source: dict[float, Spec]
    voltage: dict[float, Spec]
    current: dict[float, Spec]
    time_constant_s: float
    overrange: float = 1.0


class Channel:
    """A voltage source with a current limit. Set its fields, then `drive`."""

    def __init__(self, number: int, sheet: ChannelSheet, hookup: Hookup) -> None:
        self.number = number
        self.sheet = sheet
        self.hookup = hookup
        self.rail = rail_on(hookup, number)
        self.dac = Ranges(sheet.source, hookup, f"{number}/source", sheet.overrange)
        self.voltmeter = Ranges(sheet.voltage, hookup, f"{number}/voltage", sheet.overrange)
        self.ammeter = Ranges(sheet.current, hookup, f"{number}/current", sheet.overrange)
        self.reset()

    def reset(self) -> None:
        self.on = False
        self.volts = 0.0
        self.limit_a = self.sheet.default_a
        self.remote_sense = False
        self.drive()

    def source_scale(self) -> float:
        return self.dac.holding(self.volts)

    def output_v(self) -> float:
        return max(0.0, self.dac[self.source_scale()].produce(self.volts))

    def clamp_a(self) -> float:
        return self.limit_a

    def is_live(self) -> bool:
        return self.on

    def drive(self) -> None:
        self._flag: tuple[float, bool] | None = None
        lag_s = self.sheet.time_constant_s
        self.rail.drive(
            SourceState(self.is_live(), self.output_v(), self.clamp_a(), self.remote_sense, lag_s)
        )

    def set_output(self, on: bool) -> None:
        self.on = on
        self.drive()

    def set_volts(self, volts: float) -> None:
        if self.hookup.strikes("rounded-number"):
            volts = round(volts, 6)
        self.volts = to_step(volts, self.sheet.source[self.dac.holding(volts)].step)
        self.drive()

    def set_limit(self, amperes: float) -> None:
        if not self.hookup.strikes("ignored-limit"):
            self.limit_a = to_step(amperes, self.sheet.step_a)
            self.drive()

    def is_limiting(self) -> bool:
        return self.is_live() and self.rail.observe().limiting

    def shows_limiting(self) -> bool:
        """The flag as of a recent reading."""
        if self._flag and self.hookup.clock.now() < self._flag[0] + STALE_FLAG_S:
            return self._flag[1]
        return self.is_limiting()

    def note_flag(self) -> None:
        self._flag = (self.hookup.clock.now(), self.is_limiting())

    def measure_v(self, nplc: float = 1.0) -> float:
        return self.voltmeter[self.source_scale()].measure(self.rail.observe().sense_v, nplc)

    def measure_a(self, nplc: float = 1.0, scale: float | None = None) -> float:
        amperes = self.sensed_a()
        return self.ammeter[scale or self.ammeter.holding(amperes)].measure(amperes, nplc)

    def sensed_a(self) -> float:
        return self.rail.observe().current_a
