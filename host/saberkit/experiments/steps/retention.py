"""Retention: whether the memory keeps its data with only the core rail on, far under the working voltage."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import Field

from saberkit.bench import Bench, BenchConfig
from saberkit.errors import BenchError, ChipError, InputError
from saberkit.experiments import baseline
from saberkit.experiments.metering import Figure, Unmeasurable, read_static
from saberkit.experiments.plan_values import VoltSweep
from saberkit.experiments.step import Measurement
from saberkit.experiments.steps.leakage import STEEPEST_PER_V
from saberkit.profiles import Chip
from saberkit.tomlfile import Seconds
from saberkit_base.rows import Outcome, RetentionRow

if TYPE_CHECKING:
    from saberkit.experiments.session import Session

# A cell that loses its bit falls to a level of its own, so it shows in only one of a pattern and its inverse.
_PATTERNS = (False, True)


class Retention(Measurement[RetentionRow]):
    name = "retention"
    row = RetentionRow

    vdd_v: VoltSweep  # at which the core is held; the memory is written and read at the nominal voltage
    hold_s: Seconds = Field(1.0, gt=0, le=86_400)

    def points(self, chip: str) -> Iterator[RetentionRow]:
        return (RetentionRow(chip=chip, vdd_v=vdd_v, hold_s=self.hold_s) for vdd_v in reversed(self.vdd_v))

    def run(self, session: "Session") -> None:
        proved: set[str] = set()
        for point in self.points(session.task.chip):
            session.measure(point, partial(self._after_control, session, proved))
            session.advance()

    def _after_control(self, session: "Session", proved: set[str], point: RetentionRow) -> RetentionRow:
        """A bit that is bad without any hold must not be taken for one that the hold lost."""
        if point.chip not in proved:
            if bad_bits := _bad_bits(session.bench, lambda: None):
                session.bench.read_back()
                raise ChipError(
                    f"chip {point.chip} has {bad_bits} bad memory bits at its nominal voltage; "
                    "try `saberkit mem test`"
                )
            proved.add(point.chip)
        return self.measure(session, point)

    def measure(self, session: "Session", point: RetentionRow) -> RetentionRow:
        bench = session.bench

        def hold() -> None:
            with bench.hold_core(point.vdd_v):
                bench.wait(self.hold_s)
                bench.read_back()

        bad_bits = _bad_bits(bench, hold)
        if bad_bits and not bench.chip.answers(bench.link):
            raise BenchError("the chip no longer reads back a word, so a wire has come off or it has died")
        row = replace(
            point,
            outcome=Outcome.WRONG if bad_bits else Outcome.PASS,
            bad_bits=bad_bits,
            bits=bench.chip.memory_bits,
        )
        # In a hold of its own, since reading a small current takes longer than the hold that was asked for.
        with bench.hold_core(point.vdd_v), suppress(Unmeasurable):
            row = _with_leakage(session, row)
        return row

    @property
    def seconds(self) -> float:
        return self.units * (12 + len(_PATTERNS) * self.hold_s)

    def check(self, config: BenchConfig, chip: Chip[Any, Any]) -> None:
        for vdd_v in self.vdd_v:
            config.limits.check_held(vdd_v)
        if not chip.memory_bits:
            raise InputError(f"retention needs a chip with a memory, and {chip.name} gives no `memory_bits`")

    def check_instruments(self, bench: Bench) -> None:
        bench.require_supplies("retention")

    def describe(self) -> list[str]:
        return [*super().describe(), f"held for {self.hold_s:g} s"]


def _bad_bits(bench: Bench, meanwhile: Callable[[], None]) -> int:
    bad_bits = 0
    for inverted in _PATTERNS:
        bench.clk2.park()
        bench.power_up()
        bench.clk2.slow()
        bench.chip.write_pattern(bench.link, inverted)
        meanwhile()
        bench.clk2.slow()
        bad_bits += bench.chip.count_bad_bits(bench.link, inverted)
    return bad_bits


def _with_leakage(session: "Session", row: RetentionRow) -> RetentionRow:
    reading = read_static(session.bench)
    at_pins = reading.current_a - baseline.stored(session, row.vdd_v)
    if not reading.resolved or at_pins.value <= at_pins.u95:
        return replace(row, detail="the leakage is too small to measure")
    # The pins are a little off the set voltage. That is not corrected, so it goes into the interval.
    # This low, the current also rises in proportion to the voltage.
    off_v = abs(reading.pin_v.value - row.vdd_v) + reading.pin_v.u95
    current = at_pins * Figure(1, math.expm1(off_v * (1 / row.vdd_v + STEEPEST_PER_V)))
    return replace(row, current_a=current.value, current_u95_a=current.u95, vdd_pin_v=reading.pin_v.value)
