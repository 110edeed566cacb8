"""Choosing a rail's current range for the die, whether it draws nanoamperes or an ampere."""

from collections.abc import Callable, Sequence

from saberkit.bench import Bench
from saberkit.bench.rails import Rail
from saberkit.instruments import CurrentRange
from saberkit.instruments.roles import BOARD_DECOUPLING_F

_STIFF_FROM_A = 1e-4  # an SMU rings by the resistance of its range, which from here up is small
_QUICK_S = 1.5
_LONGEST_SETTLING_S = 120.0
_GOOD_ENOUGH = 0.005  # with a smaller share of error, no slow or unrated range is worth trying


def is_sure(candidate: CurrentRange) -> bool:
    """Whether it settles quickly on the board's decoupling, and is not expected to ring on it."""
    stable = candidate.rated_load_f >= BOARD_DECOUPLING_F or candidate.full_scale_a >= _STIFF_FROM_A
    return stable and candidate.settling_s <= _QUICK_S


def best_range(rail: Rail, current_a: float, patient: bool = False) -> CurrentRange:
    """The most accurate range that holds the current without much burden.

    Only a `patient` reading goes beyond the sure ranges, and only if it must.
    """
    usable = [
        candidate
        for candidate in rail.ammeter.ranges
        if candidate.suits(current_a) and candidate.settling_s <= _LONGEST_SETTLING_S
    ]

    def error_a(candidate: CurrentRange) -> float:
        return candidate.accuracy.limit(current_a)

    chosen = min([*filter(is_sure, usable), rail.safe_range], key=error_a)
    for candidate in sorted(usable, key=error_a, reverse=True) if patient else ():
        if error_a(candidate) < error_a(chosen) > _GOOD_ENOUGH * current_a:
            chosen = candidate
    return chosen


def select(bench: Bench, rail: Rail, chosen: CurrentRange) -> None:
    """Change range, and let the rail settle with the tester's link kept alive."""
    if chosen != rail.range:
        rail.select_range(chosen)
        bench.wait(chosen.settling_s)


def sample(rail: Rail) -> float:
    """The size of the present current. On a range that may ring, it is the largest of several readings."""
    return max(abs(rail.ammeter.sample_current()) for _ in range(1 if is_sure(rail.range) else 5))


def narrow(
    bench: Bench, rails: Sequence[Rail], sizes_a: Callable[[], Sequence[float]], patient: bool = False
) -> None:
    """Step each rail down to its best range. `sizes_a` gives a `sample` of each, and leaves the chip parked.

    A range is taken only once a reading has proved that it holds the current, since an SMU on too low a range
    starves the chip. Each reading bounds the current more tightly, and so may allow a finer range.
    """
    worth_another = True
    while worth_another:
        worth_another = False
        for rail, size_a in zip(rails, sizes_a(), strict=True):
            error_a = rail.range.accuracy.limit(size_a)
            proved, hoped = (best_range(rail, max(size_a + e, 0), patient) for e in (error_a, -error_a))
            if proved.full_scale_a < rail.range.full_scale_a:
                select(bench, rail, proved)
                worth_another |= hoped != proved
