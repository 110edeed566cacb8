"""Currents and voltages with their uncertainties.

An interval joins two parts in quadrature: the scatter of the readings, by Student's t, and the data
sheet's error limit, taken as a uniform distribution.
"""

import math
import statistics
from contextlib import suppress
from dataclasses import dataclass

from saberkit.bench import Bench
from saberkit.bench.rails import Rail
from saberkit.errors import BenchError, InputError
from saberkit.experiments import ranging
from saberkit.instruments import CurrentRange
from saberkit.instruments.roles import MAX_ERROR
from saberkit.tomlfile import choose
from saberkit_base.display import html_table
from saberkit_base.units import format_quantity

_LIMIT_TO_U95 = 1.96 / math.sqrt(3)
_STUDENT_T = {3: 4.303, 10: 2.262}  # by number of readings: a person's, and an instrument's
_BURDEN_SHARE = 0.75  # a data sheet gives the largest burden; the true one is taken as 50 to 100 % of it
_UNKNOWN_BURDEN_SHARE = 0.5  # a meter that is read by hand may have next to none
_SETTLING_PAUSE_S = 0.4
_SETTLING_ROUNDS = 20
_SETTLED_WITHIN = 2e-4
_WILD_BEYOND = 12  # median distances from the median, which is 8 standard deviations of a normal scatter


class Unmeasurable(BenchError):
    """This point gave no figure that can be trusted, though the bench is in order."""


@dataclass(frozen=True)
class Figure:
    """A value and the half-width of its 95 % interval. Arithmetic takes errors as independent."""

    value: float
    u95: float

    @classmethod
    def within(cls, value: float, limit: float) -> "Figure":
        return cls(value, _LIMIT_TO_U95 * limit)

    def agrees(self, other: "Figure") -> bool:
        return abs(self.value - other.value) <= self.u95 + other.u95

    def __sub__(self, other: "Figure") -> "Figure":
        return Figure(self.value - other.value, math.hypot(self.u95, other.u95))

    def __mul__(self, other: "Figure") -> "Figure":
        return Figure(self.value * other.value, math.hypot(self.u95 * other.value, other.u95 * self.value))


@dataclass(frozen=True)
class Reading:
    """A rail's current, and its voltage at the chip's pins."""

    current_a: Figure
    pin_v: Figure
    burden_v: float
    samples_a: tuple[float, ...]
    range: CurrentRange
    integration_s: float | None
    simulated: bool = False

    def _parts(self) -> list[tuple[str, str]]:
        figures = {
            "voltage": (self.pin_v, "V"),
            "current": (self.current_a, "A"),
            "power": (self.power_w, "W"),
        }
        return [
            (name, f"{format_quantity(figure.value, unit)} ± {format_quantity(figure.u95, unit, 2)}")
            for name, (figure, unit) in figures.items()
        ]

    @property
    def _remarks(self) -> str:
        return (
            ", too small for this range of the meter" * (not self.resolved) + " (simulated)" * self.simulated
        )

    def __str__(self) -> str:
        return ", ".join(text for _, text in self._parts()) + self._remarks

    def _repr_html_(self) -> str:
        return html_table("Reading, with 95 % intervals" + self._remarks, self._parts())

    @property
    def power_w(self) -> Figure:
        return self.current_a * self.pin_v

    @property
    def resolved(self) -> bool:
        return not _unresolved(self.range, self.current_a.value)

    def require_resolved(self) -> None:
        if problem := _unresolved(self.range, self.current_a.value):
            raise Unmeasurable(problem)


def _unresolved(chosen: CurrentRange, current_a: float) -> str | None:
    limit_a = chosen.accuracy.limit(current_a)
    if limit_a <= MAX_ERROR * current_a:
        return None
    return (
        f"the core rail's meter cannot resolve {format_quantity(current_a, 'A', 3)}: it may be off by "
        f"{format_quantity(limit_a, 'A', 2)}. Use an SMU, or add a [meter] in series"
    )


def require_resolution(rail: Rail, current_a: float) -> None:
    """Refuse, before power-on, a meter that could not measure a current of this size."""
    if problem := _unresolved(ranging.best_range(rail, current_a), current_a):
        raise InputError(problem)


def _samples(bench: Bench, rail: Rail) -> list[float]:
    samples = []
    for _ in range(min(_STUDENT_T) if rail.read_by_hand else max(_STUDENT_T)):
        samples.append(rail.ammeter.sample_current())
        bench.keep_alive()
    return samples


def _scatter(samples: list[float]) -> float:
    return _STUDENT_T[len(samples)] * statistics.stdev(samples) / math.sqrt(len(samples))


def _has_wild_sample(samples: list[float], chosen: CurrentRange) -> bool:
    """Whether one reading lies far from the others, by both their own spread and the meter's error limit."""
    middle_a = statistics.median(samples)
    distances_a = [abs(sample - middle_a) for sample in samples]
    limit_a = chosen.accuracy.limit(abs(middle_a)) + chosen.resolution_a
    return max(distances_a) > max(_WILD_BEYOND * statistics.median(distances_a), limit_a)


def _settled_samples(bench: Bench, rail: Rail) -> list[float]:
    """Read until two batches in a row agree. One with a wild sample is dropped whole, to add no bias."""
    bench.wait(_SETTLING_PAUSE_S)
    samples = _samples(bench, rail)
    for _ in range(_SETTLING_ROUNDS):
        if rail.read_by_hand and not _has_wild_sample(samples, rail.range):
            return samples
        bench.wait(_SETTLING_PAUSE_S)
        earlier, samples = samples, _samples(bench, rail)
        if _has_wild_sample(samples, rail.range):
            continue
        mean_a = statistics.fmean(samples)
        # A drift within the earlier batch would pass for scatter, so only the later batch's counts.
        allowed_a = 2 * _scatter(samples) + _SETTLED_WITHIN * abs(mean_a) + rail.range.resolution_a
        if abs(mean_a - statistics.fmean(earlier)) <= allowed_a:
            return samples
    raise Unmeasurable(f"the current on the {rail.name} rail did not settle")


def read(bench: Bench, rail: Rail) -> Reading:
    """A settled reading on the range that the rail is on."""
    chosen, samples = rail.range, _settled_samples(bench, rail)
    mean_a = statistics.fmean(samples)
    limit = Figure.within(mean_a, chosen.accuracy.limit(mean_a) + chosen.resolution_a / 2)
    current_a = Figure(mean_a, math.hypot(limit.u95, _scatter(samples)))
    measured_v = rail.supply.read_voltage()
    pin_v = Figure.within(measured_v, rail.supply.voltage_accuracy.limit(measured_v))
    most_v = chosen.burden_ohm * mean_a
    burden_v = (_UNKNOWN_BURDEN_SHARE if rail.read_by_hand else _BURDEN_SHARE) * most_v
    if not rail.config.remote_sense:
        pin_v -= Figure.within(burden_v, most_v - burden_v)
        pin_v -= Figure.within(rail.config.lead_ohm * mean_a, rail.config.lead_tolerance_ohm * mean_a)
    return Reading(
        current_a, pin_v, burden_v, tuple(samples), chosen, rail.ammeter.integration_s, bench.simulated
    )


def rail_named(bench: Bench, name: str) -> Rail:
    bench.require_supplies("reading a rail")
    return bench.rails[choose("rail", name, bench.rails)]


def read_rail(bench: Bench, name: str = "core") -> Reading:
    """A rail as it is now. No clock, pin or range changes, so a looping chip goes on undisturbed."""
    rail = rail_named(bench, name)
    if bench.vdd_v is None and not rail.supply.output_is_on():
        raise InputError(f"the {rail.name} rail is off; power the chip first")
    reading = read(bench, rail)
    if rail.supply.is_limiting():
        raise Unmeasurable(f"the {rail.name} supply is at its current limit")
    return reading


def read_static(bench: Bench) -> Reading:
    """The core rail with the clock parked and the chip in reset. The safe range is back afterwards."""
    rail = bench.core
    bench.clk2.park()
    bench.wait(_SETTLING_PAUSE_S)
    with rail.on_range(rail.safe_range):
        ranging.narrow(bench, [rail], lambda: [ranging.sample(rail)])
        reading = read(bench, rail)
        # Each reading so far was on a sure range, so a finer one that rings can be given up again.
        sure, most_a = rail.range, abs(reading.current_a.value) + reading.current_a.u95
        if ranging.best_range(rail, most_a, patient=True).full_scale_a < sure.full_scale_a:
            with suppress(Unmeasurable):
                ranging.narrow(bench, [rail], lambda: [ranging.sample(rail)], patient=True)
                finer = read(bench, rail)
                if finer.current_a.u95 < reading.current_a.u95 and finer.current_a.agrees(reading.current_a):
                    reading = finer
            ranging.select(bench, rail, sure)
        if rail.supply.is_limiting():
            raise Unmeasurable("the core supply was at its current limit")
        bench.read_back()
    return reading
