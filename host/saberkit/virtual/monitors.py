"""What revision B of the board tells the MCU: its trips, its rails and the socket's temperature."""

import random

from saberkit.tester.protocol import Analog, Trip

REVISIONS = ("a", "b")

_ADC_COUNTS = 4096
_REFERENCE_V = 3.0
_BUFFER_FLOOR_V = 0.02
_NOISE_V = 0.0005
# The sensor's output bends upwards at these temperatures, to these slopes in V/°C.
_SENSOR_BENDS = ((100, 0.0101 - 0.01), (125, 0.0106 - 0.0101))


class Monitors:
    """Each part is off by a seeded share of its data sheet's tolerance. On revision A there are none."""

    def __init__(self, fitted: bool, seed: int) -> None:
        self.fitted = fitted
        self.trips = Trip(0)  # as the MCU's pins show them
        self._latching = False
        self._random = draw = random.Random(f"monitors {seed}")
        self._mcu_supply_v = 3.3 * (1 + draw.uniform(-0.02, 0.02))
        self._reference_v = _REFERENCE_V * (1 + draw.uniform(-0.002, 0.002))
        self._offsets_v = {rail: draw.uniform(-0.002, 0.002) for rail in (Analog.CORE, Analog.IO)}
        self._sensor_error_c = draw.uniform(-0.3, 0.3)

    @property
    def latched(self) -> Trip:
        """The trips that hold their rail off, even once the cause has gone."""
        return self.trips if self._latching else Trip(0)

    def latch(self, on: bool) -> None:
        self._latching = on

    def notice(self, causes: Trip) -> None:
        if self.fitted:
            self.trips = self.latched | causes

    def convert(self, analog: Analog, core_v: float, io_v: float, temperature_c: float) -> int:
        """One conversion of the MCU's ADC. On revision A the pin floats."""
        if not self.fitted:
            return self._random.randrange(_ADC_COUNTS)
        if analog is Analog.REFERENCE:
            volts = self._reference_v
        elif analog is Analog.TEMPERATURE:
            celsius = temperature_c + self._sensor_error_c
            volts = 0.5 + 0.01 * celsius + sum(more * max(celsius - at, 0) for at, more in _SENSOR_BENDS)
        else:
            volts = max(
                (core_v if analog is Analog.CORE else io_v) + self._offsets_v[analog], _BUFFER_FLOOR_V
            )
        counts = round((volts + self._random.gauss(0, _NOISE_V)) / self._mcu_supply_v * _ADC_COUNTS)
        return min(max(counts, 0), _ADC_COUNTS - 1)
