"""Fitting a profile's parameters to figures measured on, or published for, its best die."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from scipy.optimize import least_squares

from saberkit import tomlfile
from saberkit.errors import InputError
from saberkit.virtual.silicon.die import Die
from saberkit.virtual.silicon.profile import SiliconProfile


@dataclass(frozen=True)
class FmaxFigure:
    """With no `op`, the frequency up to which all operations work."""

    vdd_v: float
    value: float
    op: str | None = None

    def predict(self, die: Die) -> float:
        return min(
            die.fmax_hz(op, self.vdd_v) for op in ([self.op] if self.op else die.silicon.operation_names)
        )


@dataclass(frozen=True)
class PowerFigure:
    """With no `op`, the mean power of the operations."""

    vdd_v: float
    freq_hz: float
    value: float
    op: str | None = None

    def predict(self, die: Die) -> float:
        ops = [self.op] if self.op else die.silicon.operation_names
        return statistics.fmean(die.power_w(op, self.vdd_v, self.freq_hz) for op in ops)


Figure = FmaxFigure | PowerFigure


def residuals(profile: SiliconProfile, figures: Sequence[Figure]) -> list[float]:
    """The model's relative error on each figure, at the profile's reference temperature."""
    die = Die(profile, temperature_c=profile.reference_c)
    return [figure.predict(die) / figure.value - 1 for figure in figures]


def fit(start: SiliconProfile, figures: Sequence[Figure], free: Sequence[str]) -> SiliconProfile:
    """Vary the `free` keys, such as `speed.threshold_v`, to make the squared relative errors least."""
    if len(free) > len(figures):
        raise InputError(f"{len(figures)} figures cannot settle {len(free)} parameters")
    data = start.model_dump()
    slots = [_slot(data, key) for key in free]
    first = [table[name] for table, name in slots]

    def scaled(logarithms: Iterable[float]) -> SiliconProfile:
        for (table, name), value, logarithm in zip(slots, first, logarithms, strict=True):
            table[name] = value * math.exp(logarithm)
        return tomlfile.validate(SiliconProfile, data, "the fit left the model's range")

    def errors(logarithms: Iterable[float]) -> list[float]:
        return residuals(scaled(logarithms), figures)

    return scaled(least_squares(errors, [0.0] * len(free), x_scale=0.1).x)


def _slot(data: dict[str, Any], key: str) -> tuple[dict[str, Any], str]:
    *tables, name = key.split(".")
    table = reduce(lambda outer, inner: outer.get(inner, {}), tables, data)
    if not (isinstance(table.get(name), float) and table[name] > 0):
        raise InputError(f"{key} is not a parameter of the profile with a starting value above zero")
    return table, name
