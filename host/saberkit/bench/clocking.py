"""The chip's core clock, clk2: from the generator if the bench has one, else from the tester."""

from collections.abc import Callable

from saberkit.bench.config import BenchConfig
from saberkit.bench.devices import Devices
from saberkit.errors import BenchError, InputError
from saberkit.tester import ClockSource
from saberkit.tester.protocol import MAX_MCU_CLK2_HZ
from saberkit_base.units import format_quantity


class CoreClock:
    """Every change happens between tester commands, while the chip is held in reset."""

    def __init__(self, config: BenchConfig, devices: Devices, wait: Callable[[float], None]) -> None:
        self._config = config
        self._devices = devices
        self._wait = wait
        self._selected: tuple[ClockSource, float] | None = None
        self._generator_hz: float | None = None  # None while RF is off

    @property
    def safe_hz(self) -> float:
        """For loading and reading."""
        return self._config.chip.safe_freq_hz if self._config.generator else self.tester_hz

    @property
    def tester_hz(self) -> float:
        """The safe frequency, or as much of it as the MCU can give."""
        return min(self._config.chip.safe_freq_hz, MAX_MCU_CLK2_HZ)

    def forget(self) -> None:
        """The bench is being switched off."""
        self._selected = self._generator_hz = None

    def configure(self) -> None:
        """With RF off, cap and set the level, and park the chip's input."""
        if self._config.generator:
            self._devices.generator.configure(
                self._config.generator.level_dbm, self._config.limits.clock_max_dbm
            )
        self.park()

    def check(self, freq_hz: float) -> None:
        """Refuse a frequency that this bench cannot give. Only for use before power-on."""
        self._config.limits.check_freq(freq_hz)
        wanted = format_quantity(freq_hz, "Hz", 9)
        if self._config.generator:
            low, high = self._devices.generator.frequency_range_hz
            if not low <= freq_hz <= high:
                span = f"{format_quantity(low, 'Hz')} to {format_quantity(high, 'Hz')}"
                raise InputError(f"{wanted} is outside the generator's range of {span}")
            return
        nearest_hz = self._devices.tester.set_clk2(ClockSource.MCU, min(freq_hz, MAX_MCU_CLK2_HZ))
        self._selected = None
        if abs(nearest_hz - freq_hz) > 1e-6 * freq_hz:
            raise InputError(
                f"the bench has no generator, and the tester cannot make {wanted}; "
                f"its nearest lower clock is {format_quantity(nearest_hz, 'Hz', 9)}"
            )

    def park(self) -> None:
        """Hold the input low. A stopped generator would leave it at mid-rail, where it draws current."""
        self._select(ClockSource.PARKED, 0)

    def from_tester(self, freq_hz: float | None = None) -> None:
        """Use the MCU's clock, at the nearest frequency that is not above the one asked for."""
        self._select(ClockSource.MCU, freq_hz or self.tester_hz)

    def for_access(self, run_hz: float) -> None:
        """Set the frequency for loading and reading around a run at `run_hz`."""
        self.tune(min(run_hz, self.safe_hz))

    def tune(self, freq_hz: float) -> None:
        self._config.limits.check_freq(freq_hz)
        if self._config.generator is None:
            self.from_tester(freq_hz)
            return
        if freq_hz != self._generator_hz:
            generator, was_off = self._devices.generator, self._generator_hz is None
            self._generator_hz = None
            generator.set_frequency(freq_hz)
            if was_off:
                generator.set_output(True)
            self._generator_hz = freq_hz
            self._wait(generator.settling_s)
        # The tester stretches its phases to suit the slowest clock at which memory is reached.
        self._select(ClockSource.GENERATOR, min(freq_hz, self.safe_hz))

    def confirm_on(self) -> None:
        if self._generator_hz and not self._devices.generator.output_is_on():
            raise BenchError("the generator's output has gone off")

    def _select(self, source: ClockSource, freq_hz: float) -> None:
        if (source, freq_hz) != self._selected:
            self._selected = None
            self._devices.tester.set_clk2(source, freq_hz)
            self._selected = (source, freq_hz)
