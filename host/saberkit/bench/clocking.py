"""The chip's core clock, clk2: from the generator if the bench has one, else from the tester.

The tester also makes the clocks of 10 MHz and under, where a sine's edges are too slow for the board.

On the test board a switch chooses between the two, or parks the chip's input low. A chip with a link of its
own has no such switch: the generator drives it directly, and parking is RF off.
"""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import cast

from saberkit.bench.clock_path import LOWEST_SINE_HZ
from saberkit.bench.config import BenchConfig
from saberkit.bench.devices import Devices
from saberkit.bench.guards import GuardedGenerator, Rules
from saberkit.bench.order import GENERATOR
from saberkit.bench.rails import Changed, RailFault
from saberkit.clock import Clock
from saberkit.errors import BenchError, InputError
from saberkit.tester import ClockSource
from saberkit.tester.protocol import MAX_MCU_CLK2_HZ, MIN_CLOCK_HZ
from saberkit_base.units import format_quantity

_PROBE_OVER_SAFE = 1.05
_LEVEL_STEP_DB = 0.1
_LEVEL_ROUNDING_DB = 0.02


class CoreClock:
    """A `Resource`. Every change happens between tester commands, while the chip is held in reset."""

    role = GENERATOR

    def __init__(
        self,
        config: BenchConfig,
        devices: Devices,
        rules: Rules,
        clock: Clock,
        wait: Callable[[float], None],
        warn: Callable[[str], None],
        off_on_failure: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._off_on_failure = off_on_failure
        self._config = config
        self._devices = devices
        self._rules = rules
        self._clock = clock
        self._wait = wait
        self._warn = warn
        self._selected: tuple[ClockSource, float] | None = None
        self._warned: set[str] = set()
        self.tuned_hz: float | None = None  # what `tune` last asked for, until the chip is powered down

    @property
    def safe_hz(self) -> float:
        """For loading and reading."""
        return self._config.chip.safe_freq_hz if self._config.generator else self.tester_hz

    @property
    def tester_hz(self) -> float:
        """The safe frequency, or as much of it as the MCU can give."""
        return min(self._config.chip.safe_freq_hz, MAX_MCU_CLK2_HZ)

    @property
    def probe_hz(self) -> float:
        """A safe frequency that comes from the generator, if there is one, and so tests it and its cable."""
        if not self._prefers_tester(self.safe_hz):
            return self.safe_hz
        return min(self.safe_hz * _PROBE_OVER_SAFE, self._config.limits.clock_max_hz)

    def tolerance(self, freq_hz: float) -> float:
        """The relative error of the clock that `tune` gives at this frequency."""
        if self._config.generator is None or self._tester_stands_in(freq_hz):
            return self._devices.tester.greeting.timebase_tolerance
        return self._devices.generator.frequency_accuracy.limit(freq_hz) / freq_hz

    @property
    def highest_hz(self) -> float:
        """The fastest clock that this bench may give."""
        source_hz = (
            self._devices.generator.frequency_range_hz[1] if self._config.generator else MAX_MCU_CLK2_HZ
        )
        return self.nearest_hz(min(self._config.limits.clock_max_hz, source_hz))

    def nearest_hz(self, freq_hz: float) -> float:
        """A frequency at or just under this one, that the better source for it makes exactly."""
        if self._config.generator is None or self._prefers_tester(freq_hz):
            self._require_source()
            return self._devices.tester.nearest_clk2_hz(freq_hz)
        step_hz = 10.0 ** (math.floor(math.log10(freq_hz)) - 3)
        return math.floor(round(freq_hz / step_hz, 6)) * step_hz

    @property
    def _generator_hz(self) -> float | None:
        """None while RF is off."""
        is_on = GENERATOR in self._rules.order.on
        return cast(GuardedGenerator, self._devices.generator).freq_hz if is_on else None

    @property
    def _generator_reaches_chip(self) -> bool:
        return self._selected is None or self._selected[0] is ClockSource.GENERATOR

    @property
    def level_window_dbm(self) -> tuple[float, float] | None:
        """The levels that the test board passes safely at the bench file's I/O voltage."""
        path, io = self._rules.clock_path, self._config.io
        return (path.lowest_dbm(io.voltage_v), path.highest_dbm(io.voltage_v)) if path and io else None

    def forget(self) -> None:
        """The bench is being switched off."""
        self._selected = self.tuned_hz = None

    def configure(self) -> None:
        """With RF off, cap and set the level."""
        if self._config.generator:
            self._set_level(self._config.io.voltage_v if self._config.io else None)

    def make_safe(self) -> None:
        generator = self._devices.generator
        generator.set_output(False)
        if generator.output_is_on():
            raise BenchError("it says that its output is still on")
        with suppress(Exception):
            self._clock.sleep(generator.settling_s)

    def read_back(self, quick: bool) -> None:
        found, limits = self._devices.generator.read_settings(), self._config.limits
        if not found.changes:
            return
        changed = f"the generator was changed from outside: {'; '.join(found.changes)}"
        highest_dbm = min(limits.clock_max_dbm, self._rules.highest_dbm(self._io_v))
        too_fast = found.freq_hz > limits.clock_max_hz
        if found.on and (too_fast or found.level_dbm > highest_dbm + _LEVEL_ROUNDING_DB):
            limit = format_quantity(limits.clock_max_hz, "Hz") if too_fast else f"{highest_dbm:+.1f} dBm"
            raise RailFault(f"{changed}. That is above its limit of {limit}, so everything was switched off")
        raise Changed(changed)

    def check(self, freq_hz: float) -> None:
        """Refuse a frequency that this bench cannot give. Only for use before power-on."""
        self._config.limits.check_freq(freq_hz)
        wanted = format_quantity(freq_hz, "Hz", 9)
        if self._tester_stands_in(freq_hz):
            return
        if self._config.generator:
            low, high = self._devices.generator.frequency_range_hz
            if not low <= freq_hz <= high:
                span = f"{format_quantity(low, 'Hz')} to {format_quantity(high, 'Hz')}"
                raise InputError(f"{wanted} is outside the generator's range of {span}")
            self._warn_if_slow(freq_hz)
            return
        self._require_source()
        nearest_hz = self._devices.tester.set_clk2(ClockSource.MCU, min(freq_hz, MAX_MCU_CLK2_HZ))
        self._selected = None
        if abs(nearest_hz - freq_hz) > 1e-6 * freq_hz:
            raise InputError(
                f"the bench has no generator, and the tester cannot make {wanted}; "
                f"its nearest lower clock is {format_quantity(nearest_hz, 'Hz', 9)}"
            )

    def park(self) -> None:
        """Hold the input low. A stopped generator would leave it at mid-rail, where it draws current."""
        if self._devices.has_own_link:
            self.stop_generator()
        self._select(ClockSource.PARKED, 0)

    def stop_generator(self) -> None:
        """RF comes on again at the next `tune`."""
        if GENERATOR in self._rules.order.on:
            self._select(ClockSource.PARKED, 0)
            self.make_safe()

    def slow(self) -> None:
        """The surest clock: the tester's, or for a chip with its own link the safe frequency."""
        if not self._devices.has_own_link:
            self.from_tester()
        elif self._config.generator:  # else the link makes the clock itself
            self._tune(self.safe_hz)

    def from_tester(self, freq_hz: float | None = None) -> None:
        """Use the MCU's clock, at the nearest frequency that is not above the one asked for."""
        self._require_source(needs_tester=True)
        self._select(ClockSource.MCU, freq_hz or self.tester_hz)

    def for_access(self, run_hz: float) -> None:
        """Set the frequency for loading and reading around a run at `run_hz`."""
        freq_hz = min(run_hz, self.safe_hz)
        if self._prefers_tester(freq_hz):  # here any frequency below will do
            self.from_tester(freq_hz)
        else:
            self._tune(freq_hz)

    def tune(self, freq_hz: float) -> None:
        self._tune(freq_hz)
        self.tuned_hz = freq_hz

    def confirm_on(self) -> None:
        if self._generator_hz and not self._devices.generator.output_is_on():
            raise BenchError("the generator's output has gone off")

    def _tune(self, freq_hz: float) -> None:
        self._config.limits.check_freq(freq_hz)
        if self._config.generator is None or self._tester_stands_in(freq_hz):
            self._require_source()
            self.from_tester(freq_hz)
            return
        with self._rules.custody.use():
            if freq_hz != self._generator_hz:
                generator, was_off = self._devices.generator, self._generator_hz is None
                self._warn_if_slow(freq_hz)
                if was_off and self._level_for(self._io_v) != self._rules.level_dbm:
                    self._set_level(self._io_v)
                if not was_off and self._generator_reaches_chip:
                    with self._off_on_failure():  # the new frequency would hide a knob that was turned
                        self.read_back(quick=True)
                generator.set_frequency(freq_hz)
                if was_off:
                    generator.set_output(True)
                self._wait(generator.settling_s)
            # The tester stretches its phases to suit the slowest clock at which memory is reached.
            self._select(ClockSource.GENERATOR, min(freq_hz, self.safe_hz))

    def _prefers_tester(self, freq_hz: float) -> bool:
        has_both = self._config.generator and not self._devices.has_own_link
        return bool(has_both and self._rules.clock_path and MIN_CLOCK_HZ <= freq_hz <= LOWEST_SINE_HZ)

    def _tester_stands_in(self, freq_hz: float) -> bool:
        """A run's frequency is recorded as it was asked for, so the tester must make exactly that."""
        if not self._prefers_tester(freq_hz):
            return False
        return math.isclose(self._devices.tester.nearest_clk2_hz(freq_hz), freq_hz, rel_tol=1e-6)

    @property
    def _io_v(self) -> float | None:
        return self._rules.order.working.get("io")

    def _level_for(self, io_v: float | None) -> float:
        """The file's level, or as much of it as a pad on that rail can take."""
        assert self._config.generator
        wanted_dbm, highest_dbm = self._config.generator.level_dbm, self._rules.highest_dbm(io_v)
        return wanted_dbm if wanted_dbm <= highest_dbm else round(highest_dbm - _LEVEL_STEP_DB / 2, 1)

    def _set_level(self, io_v: float | None) -> None:
        assert self._config.generator
        level_dbm, path = self._level_for(io_v), self._rules.clock_path
        self._devices.generator.configure(level_dbm, self._config.limits.clock_max_dbm)
        if path and io_v and level_dbm < min(self._config.generator.level_dbm, path.lowest_dbm(io_v)):
            self._warn_once(
                "level",
                f"with the I/O rail at {io_v:g} V the clock is lowered to {level_dbm:+g} dBm to spare the "
                "pad. The board may not pass so weak a clock, so a failure may not be the chip's",
            )

    def _warn_if_slow(self, freq_hz: float) -> None:
        if self._rules.clock_path and freq_hz <= LOWEST_SINE_HZ:
            self._warn_once(
                "slow",
                f"the board may not pass the generator's sine at {format_quantity(freq_hz, 'Hz')}: under "
                f"{format_quantity(LOWEST_SINE_HZ, 'Hz')} its edges are too slow, so a failure may not be "
                "the chip's. The tester's square wave takes its place at 160 MHz over any whole number",
            )

    def _warn_once(self, topic: str, message: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            self._warn(message)

    def _require_source(self, needs_tester: bool = False) -> None:
        if self._devices.has_own_link:
            lack = "so there is no tester to clock it" if needs_tester else "and the bench has no [generator]"
            raise InputError(f"the chip is reached through a link of its own, {lack}")

    def _select(self, source: ClockSource, freq_hz: float) -> None:
        if (source, freq_hz) != self._selected and not self._devices.has_own_link:
            self._selected = None
            self._devices.tester.set_clk2(source, freq_hz)
            self._selected = (source, freq_hz)
