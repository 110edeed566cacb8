"""Believing a measurement. A reply has no checksum, so a lost digit shows only against another reply."""

import statistics
from collections.abc import Callable

from saberkit.instruments import replies
from saberkit.instruments.scpi import ScpiLink

MAX_READINGS = 5


def valid_reading(link: ScpiLink, value: float) -> float:
    if abs(value) >= replies.INVALID_FROM:
        raise link.error("gave no reading: its range is overloaded")
    return value


def corroborated(
    take: Callable[[], float],
    tolerance: Callable[[float], float],
    previous: float | None,
    expected: Callable[[float], bool],
) -> float:
    """For a model that cannot repeat a reading: one that agrees with another, or with two if unexpected.

    The `previous` result counts as a reading, so a steady quantity costs no more than before. A
    quantity that keeps moving gives the median, which two damaged replies cannot pull outside the true ones.
    """
    earlier = [] if previous is None else [previous]
    for _ in range(MAX_READINGS):
        reading = take()
        agreeing = sum(abs(reading - other) <= tolerance(min(reading, other, key=abs)) for other in earlier)
        if agreeing >= (1 if expected(reading) else 2):
            return reading
        earlier.append(reading)
    return statistics.median(earlier[-MAX_READINGS:])
