"""The current of the board with its socket empty, which is taken off every reading of leakage."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from saberkit.errors import BenchError, InputError
from saberkit.experiments.metering import Figure, Reading
from saberkit_base.record import Baseline
from saberkit_base.rows import LeakageRow
from saberkit_base.units import format_quantity

if TYPE_CHECKING:
    from saberkit.experiments.session import Session

DEFAULT_MAX_A = 5e-6  # several times what a clean board leaks, and far under a typical die
_BOARD_LEAKAGE_A = 0.6e-6  # the most that a clean test board leaks at room temperature


def stored(session: "Session", vdd_v: float) -> Figure:
    """The baseline at this voltage and the present temperature, or a bound on it if the run has none."""
    if found := _find(session, vdd_v):
        return Figure(found.current_a, found.current_u95_a)
    # The board leaks no more than it did at any higher voltage.
    higher_a = [b.current_a + b.current_u95_a for b in _at_this_temperature(session) if b.vdd_v > vdd_v]
    return (
        Figure.within(min(higher_a) / 2, min(higher_a) / 2)
        if higher_a
        else Figure.within(0, _BOARD_LEAKAGE_A)
    )


def measure_missing(
    session: "Session", voltages: Iterable[float], read_at: Callable[[float], Reading], max_a: float
) -> None:
    """Measure at each voltage for which the run has no believable baseline, emptying the socket if any."""
    for vdd_v in voltages:
        old = _find(session, vdd_v)
        if old and _believable(Figure(old.current_a, old.current_u95_a), max_a):
            continue
        if old and any(row.baseline_a == old.current_a for row in session.writer.rows(LeakageRow)):
            raise InputError(
                f"the run's leakage rests on a baseline of {format_quantity(old.current_a, 'A')} at "
                f"{vdd_v:g} V, which no empty socket draws; measure it again in a new run"
            )
        session.empty_socket()
        current = session.retrying(partial(_read_twice, session, partial(read_at, vdd_v), max_a))
        new = Baseline(
            vdd_v=vdd_v,
            temperature_c=session.temperature_c,
            current_a=current.value,
            current_u95_a=current.u95,
        )
        session.writer.update(baselines=[*(b for b in session.writer.record.baselines if b != old), new])


def _at_this_temperature(session: "Session") -> list[Baseline]:
    """A baseline with no temperature is from a run at only one."""
    return [b for b in session.writer.record.baselines if b.temperature_c in (None, session.temperature_c)]


def _find(session: "Session", vdd_v: float) -> Baseline | None:
    return next((baseline for baseline in _at_this_temperature(session) if baseline.vdd_v == vdd_v), None)


def _believable(current: Figure, max_a: float) -> bool:
    return -2 * current.u95 <= current.value <= max_a + current.u95


def _read_twice(session: "Session", read: Callable[[], Reading], max_a: float) -> Figure:
    """Every die's figure rests on this one, so it is read again after a power cycle."""
    first = read().current_a
    session.bench.power_down()
    second = read().current_a
    amperes = [format_quantity(current.value, "A") for current in (first, second)]
    if abs((first - second).value) > (first - second).u95 + 0.01 * abs(second.value):
        raise BenchError(f"the empty socket drew {amperes[0]}, and then {amperes[1]}")
    if not _believable(second, max_a):
        raise BenchError(
            f"the empty socket draws {amperes[1]}, outside 0 to {format_quantity(max_a, 'A')}: look for "
            "a dead chip in it or dirt on the board, or raise the step's baseline_max_a"
        )
    return second
