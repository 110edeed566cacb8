"""The `Ammeter` that a user is handed: it waits for a range to settle, and gives no unresolved number.

A rail rests on a range that carries all that the chip may draw. On a 2450 that is the 1 A range, whose
offset may be 500 uA, so a sample of a 141 uA leakage can come out negative.
"""

from typing import Protocol

from saberkit.errors import BenchError
from saberkit.instruments.roles import MAX_ERROR, CurrentRange, range_holding
from saberkit.instruments.scpi import ScpiLink
from saberkit_base.units import format_quantity

_FINE_ENOUGH = 0.01  # with a larger share of error, a finer range is worth its time
_NEGLIGIBLE_A = 1e-9  # an error that is accepted in any reading, so that an open circuit can be read
# Any longer, and the tester would take the silence for a dead host and release the pins.
_MAX_WAIT_S = 6.0


class Sampler(Protocol):
    """A driver's own current measurement.

    It may also have `fixed_range`, `integration_s` and `confirm_settings`.
    """

    @property
    def ranges(self) -> tuple[CurrentRange, ...]: ...

    @property
    def reading_s(self) -> float: ...

    def select_range(self, chosen: CurrentRange) -> None: ...

    def read_current(self) -> float:
        """One reading on the range in use."""


class RangingAmmeter:
    def __init__(self, link: ScpiLink, sampler: Sampler) -> None:
        self.ranges = sampler.ranges
        self.reading_s = sampler.reading_s
        self.integration_s: float | None = getattr(sampler, "integration_s", None)
        self._link = link
        self._sampler = sampler
        self._settled_at_s = link.clock.now()

    def select_range(self, chosen: CurrentRange) -> None:
        before = self._fixed_range()
        self._sampler.select_range(chosen)
        if (used := self._fixed_range()) and used != before:
            self._settled_at_s = self._link.clock.now() + used.settling_s

    def confirm_settings(self) -> None:
        if confirm := getattr(self._sampler, "confirm_settings", None):
            confirm()

    def sample_current(self) -> float:
        used = self._fixed_range()
        wait_s = min(self._settled_at_s - self._link.clock.now(), used.settling_s) if used else 0.0
        if wait_s > _MAX_WAIT_S:
            raise self._link.error(f"needs another {wait_s:.0f} s to settle on this range; wait for it first")
        if wait_s > 0:
            self._link.clock.sleep(wait_s)
        return self._sampler.read_current()

    def read_current(self) -> float:
        current_a = self.sample_current()
        resting = self._fixed_range()
        if resting and self._error_a(current_a) > _FINE_ENOUGH * abs(current_a):
            try:
                return self._read_on_finer_ranges(current_a, resting)
            finally:
                self._restore(resting)
        return self._resolved(current_a)

    def _read_on_finer_ranges(self, current_a: float, used: CurrentRange) -> float:
        """Each reading bounds the current more tightly, and so may allow a finer range."""
        while (finer := self._finest_for(abs(current_a) + self._error_a(current_a), used)) != used:
            self.select_range(finer)
            current_a, used = self.sample_current(), finer
            if abs(current_a) >= used.full_scale_a:
                raise self._link.error("saw the current rise while it was being read")
        # A ringing output, or a current that is still settling, shows only against another reading.
        again_a = self.sample_current()
        if abs(again_a - current_a) > max(_FINE_ENOUGH * abs(current_a), self._error_a(current_a)):
            shown = " and then ".join(format_quantity(a, "A", 3) for a in (current_a, again_a))
            raise self._link.error(f"reads {shown}: the current is not steady")
        return self._resolved(again_a)

    def _finest_for(self, most_a: float, used: CurrentRange) -> CurrentRange:
        usable = [
            each
            for each in self.ranges
            if each.suits(most_a) and each.full_scale_a < used.full_scale_a and each.settling_s <= _MAX_WAIT_S
        ]
        return min([used, *usable], key=lambda each: each.accuracy.limit(most_a))

    def _restore(self, resting: CurrentRange) -> None:
        """A fine range would starve a running chip, so this gets a second try."""
        try:
            self.select_range(resting)
        except BenchError:
            self.select_range(resting)

    def _fixed_range(self) -> CurrentRange | None:
        """None where the instrument chooses its own."""
        return getattr(self._sampler, "fixed_range", None)

    def _error_a(self, current_a: float) -> float:
        return (self._fixed_range() or range_holding(self.ranges, current_a)).accuracy.limit(current_a)

    def _resolved(self, current_a: float) -> float:
        if self._error_a(current_a) > max(MAX_ERROR * abs(current_a), _NEGLIGIBLE_A):
            shown, error = (format_quantity(a, "A", 3) for a in (current_a, self._error_a(current_a)))
            raise self._link.error(
                f"cannot resolve so small a current: it shows {shown}, and may be off by {error}. "
                "Use an SMU or a finer meter"
            )
        return current_a
