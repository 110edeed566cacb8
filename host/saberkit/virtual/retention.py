"""What the memory of the die in the socket loses while its core is low."""

import math

from saberkit.virtual.logic import Logic
from saberkit.virtual.silicon.die import STALLED_V, Die

_OFF_V = 0.02
# A bit that is this many decades of time from failing is safe for longer than any run lasts.
_SAFE_DECADES = 9
_WEAKEST_BIT_SIGMAS = 6


class Forgetting:
    """Adds up the time that the core spends at low voltages, and takes bits away once it is back.

    A bit lasts ten times longer for every `per_decade_v` above its own voltage. So each stretch of time
    uses up a share of every bit's life, and one sum, the exposure, serves for them all.
    """

    def __init__(self) -> None:
        self.forget_all()

    def forget_all(self) -> None:
        self.blank = True  # nothing is left, so the logic is to start afresh
        self._exposure = 0.0

    def hold(self, die: Die, core_v: float, seconds: float) -> None:
        retention = die.silicon.retention
        decades = (core_v - retention.mean_v - die.retention_shift_v()) / retention.per_decade_v
        if core_v <= _OFF_V:
            self.forget_all()
        elif decades < _SAFE_DECADES + _WEAKEST_BIT_SIGMAS * retention.std_v / retention.per_decade_v:
            self._exposure += seconds * 10 ** min(-decades, 100)

    def wakes(self, core_v: float) -> bool:
        """Whether a die that has lost everything has the voltage to start again."""
        if core_v <= STALLED_V or not self.blank:
            return False
        self.blank, self._exposure = False, 0.0
        return True

    def take_lost_bits(self, die: Die, logic: Logic) -> None:
        """Call this before the pins can reach the memory."""
        if self._exposure:
            retention = die.silicon.retention
            like_one_second_at_v = retention.mean_v - retention.per_decade_v * math.log10(self._exposure)
            self._exposure = 0.0
            if like_one_second_at_v < retention.mean_v + _WEAKEST_BIT_SIGMAS * retention.std_v:
                logic.lose_bits(die.cells.lost_at(like_one_second_at_v), die.cells.preferred)
