"""Stepping down from an Fmax to a clock that is shown to fail no more than a given share of its runs."""

import math
from collections.abc import Generator, Iterable, Iterator
from typing import Annotated

from pydantic import Field

from saberkit.experiments.plan_values import Share

ErrorRate = Annotated[Share, Field(ge=1e-5, le=0.5)]

_RISK = 0.05  # of settling on a clock whose error rate is above the one asked for


def passes_needed(error_rate: float, candidate: int = 1) -> int:
    """How many passes in a row clear the first, the second or a later clock to be tried.

    Each clock is another chance to be fooled, so they share the risk: a half for the first, a sixth for
    the second, a twelfth for the third. A half is also what makes the report's two-sided bound hold.
    """
    risk = _RISK / (candidate * (candidate + 1))
    return math.ceil(math.log(risk) / math.log1p(-error_rate))


def typical_attempts(error_rate: float | None) -> int:
    """For one Fmax. A clock that is too fast mostly fails early."""
    return 0 if error_rate is None else round(1.5 * passes_needed(error_rate))


def descent(start_hz: float, stops_hz: Iterable[float], step_hz: float = math.inf) -> Iterator[float]:
    """Clocks from `start_hz` down to the lowest of `stops_hz`, in strides that double from `step_hz`.

    No stop is skipped. Pass every clock that has been tried, or one with few attempts would stand as Fmax.
    """
    freq_hz = start_hz
    yield freq_hz
    for stop_hz in sorted({stop_hz for stop_hz in stops_hz if stop_hz < start_hz}, reverse=True):
        while freq_hz - step_hz > stop_hz:
            freq_hz, step_hz = freq_hz - step_hz, 2 * step_hz
            yield freq_hz
        freq_hz = stop_hz
        yield freq_hz


def step_down(clocks_hz: Iterable[float], error_rate: float) -> Generator[float, bool | None, float | None]:
    """A strategy that gives the first of these clocks to hold the rate. Each is left at its first failure."""
    for candidate, freq_hz in enumerate(clocks_hz, 1):
        for _ in range(passes_needed(error_rate, candidate)):
            if not (yield freq_hz):
                break
        else:
            return freq_hz
    return None
