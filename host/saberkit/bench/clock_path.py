"""What the test board's clock path can pass from the generator to the die. docs/board.md derives it."""

import math
from dataclasses import dataclass

LOWEST_SINE_HZ = 10e6  # under this a sine's edges are too slow, and the MCU's square wave must serve
USUAL_DBM = 11.5  # within the window of both revisions, with the I/O rail at 2.5 V
_ONE_VOLT_DBM = 10.0  # the level of a sine of 1 V peak into 50 ohms
_DIODE_V = 0.3  # how far a pad may be driven past its rails
_LOW_SHARE, _HIGH_SHARE = 0.28, 0.68  # of the I/O rail, which the pad must pass to switch


@dataclass(frozen=True)
class ClockPath:
    """The gains are from the SMA to the die, at their extremes over frequency, packages and sockets."""

    least_gain: float
    most_gain: float
    fixed_bias_v: float | None = None  # else the bias is half the I/O rail

    def highest_dbm(self, io_v: float) -> float:
        """Above this the clock may damage the pad."""
        bias_v = self.fixed_bias_v or io_v / 2
        return _dbm((min(bias_v, io_v - bias_v) + _DIODE_V) / self.most_gain)

    def lowest_dbm(self, io_v: float) -> float:
        """Under this the pad may fail to switch, at the top of the frequency range first."""
        bias_v = self.fixed_bias_v or io_v / 2
        return _dbm(max(bias_v - _LOW_SHARE * io_v, _HIGH_SHARE * io_v - bias_v) / self.least_gain)


REVISION_A = ClockPath(0.58, 1.16, fixed_bias_v=1.25)
REVISION_B = ClockPath(0.48, 1.14)


def _dbm(peak_v: float) -> float:
    return _ONE_VOLT_DBM + 20 * math.log10(max(peak_v, 1e-3))
