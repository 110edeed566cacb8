"""The board's clock connector, and the path from it to the die."""

from collections.abc import Callable

from saberkit.bench.clock_path import ClockPath

CLOCK_DBM = 10.0
MAX_CLOCK_DBM = 12.0
_TYPICAL_MARGIN_DB = 2.5  # the virtual package passes a clock this much weaker than the worst one needs


class Sma:
    """`changing` is called before and after every change."""

    def __init__(self, path: ClockPath, changing: Callable[[], None]) -> None:
        self.path = path
        self._changing = changing
        self.on, self.freq_hz, self.level_dbm = False, 0.0, 0.0

    def drive(self, on: bool, freq_hz: float, level_dbm: float) -> None:
        self._changing()
        self.on, self.freq_hz, self.level_dbm = on, freq_hz, level_dbm
        self._changing()

    def passed_hz(self, io_v: float) -> float:
        """The frequency at which a pad on that rail switches, or zero."""
        strong_enough = self.level_dbm >= self.path.lowest_dbm(io_v) - _TYPICAL_MARGIN_DB
        return self.freq_hz if self.on and strong_enough else 0.0
