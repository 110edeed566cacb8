"""What the MCU itself sees of a revision B board: a second witness beside the instruments."""

from dataclasses import dataclass

from saberkit.errors import BenchError
from saberkit.tester.protocol import ADC_SAMPLES, Trip

REFERENCE_V = 3.0
# A reading is good to the sum of these. They cover the reference, the buffers and the ADC's own errors.
_GAIN_TOLERANCE = 0.005
_OFFSET_TOLERANCE_V = 0.008
_BUFFER_FLOOR_V = 0.03  # the buffers cannot swing lower
# Against the MCU's own 3.3 V, a sound reference reads within a few percent of this.
_REFERENCE_SUM = ADC_SAMPLES * 4096 * REFERENCE_V / 3.3

# The TMP235's line in three pieces, from the hottest: where each starts in V and in °C, and its V/°C.
_SENSOR_PIECES = ((1.7525, 125.0, 0.0106), (1.5, 100.0, 0.0101), (0.5, 0.0, 0.01))
_NO_SENSOR_V = 0.05


@dataclass(frozen=True)
class Witness:
    """The voltages are those at the socket, behind the board's cut-offs."""

    trips: Trip
    core_v: float
    io_v: float
    temperature_c: float | None  # to ±2 °C; None if the carrier has no sensor

    @staticmethod
    def tolerance_v(volts: float) -> float:
        """How far a sound board's reading may be from a rail that is really at `volts`."""
        return max(_OFFSET_TOLERANCE_V + _GAIN_TOLERANCE * volts, _BUFFER_FLOOR_V - volts)


def from_sums(trips: int, core: int, io: int, sensor: int, reference: int) -> Witness:
    """The board's reference scales the ADC's counts, so the MCU's own supply does not matter."""
    if abs(reference / _REFERENCE_SUM - 1) > 0.08:
        raise BenchError(
            "the board's 3 V reference reads wrong; check that the Nucleo is seated and +5 V is present"
        )
    core_v, io_v, sensor_v = (REFERENCE_V * counts / reference for counts in (core, io, sensor))
    return Witness(Trip(trips), core_v, io_v, _celsius(sensor_v) if sensor_v > _NO_SENSOR_V else None)


def _celsius(volts: float) -> float:
    start_v, start_c, slope = next((p for p in _SENSOR_PIECES if volts >= p[0]), _SENSOR_PIECES[-1])
    return start_c + (volts - start_v) / slope
