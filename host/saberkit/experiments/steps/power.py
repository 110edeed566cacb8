"""Power and energy while an operation loops, at given clocks or just under each voltage's own Fmax."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, model_validator

from saberkit.bench import Bench
from saberkit.errors import InputError
from saberkit.experiments import baseline, fmax, metering
from saberkit.experiments.attempt import check_clock
from saberkit.experiments.error_rate import ErrorRate, typical_attempts
from saberkit.experiments.looping import PointFailed
from saberkit.experiments.metering import Figure, Reading
from saberkit.experiments.plan_values import Share, as_list
from saberkit.experiments.prober import ATTEMPT_S, EDGE_REPEATS, UPLOAD_S
from saberkit.experiments.step import Measurement
from saberkit.profiles import Chip
from saberkit_base.rows import IDLE, FmaxSearchRow, Outcome, PowerRow, Row
from saberkit_base.units import format_quantity

if TYPE_CHECKING:
    from saberkit.experiments.session import Session

_FMAX = re.compile(r"(?:^|[,;])\s*fmax\s*(?=$|[,;])", re.IGNORECASE)
_STATIC_POWER_EXPONENT = 6  # static power grows no faster than this power of the voltage


class Power(Measurement[PowerRow]):
    name = "power"
    row = PowerRow
    runs_operations = True
    attempt_s = 9.0

    at_fmax: bool = False  # which a plan usually asks for with "fmax" in `freq_hz`
    margin: Share = Field(0.05, ge=0, le=0.5)
    max_error_rate: ErrorRate | None = None

    @model_validator(mode="before")
    @classmethod
    def _take_out_fmax(cls, data: Any) -> Any:
        if not isinstance(data, dict) or "freq_hz" not in data:
            return data
        given = as_list(data["freq_hz"])
        others = [_FMAX.sub("", item).lstrip(",;") if isinstance(item, str) else item for item in given]
        if others == given:
            return data
        clocks = [item for item in others if item != ""]
        rest = {key: value for key, value in data.items() if key != "freq_hz"}
        return rest | {"at_fmax": True} | ({"freq_hz": clocks} if clocks else {})

    @model_validator(mode="after")
    def _check_fmax_keys(self) -> Self:
        if not self.at_fmax and (given := {"margin", "max_error_rate"} & self.model_fields_set):
            raise InputError(f'{min(given)} has a meaning only with the frequency "fmax"')
        if self.at_fmax and {op.strip().lower() for op in self.ops} == {IDLE}:
            raise InputError("an idle chip has no Fmax; name an operation beside idle, whose clock it takes")
        return self

    def points(self, chip: str) -> Iterator[PowerRow]:
        """Those at given clocks."""
        for vdd_v, freq_hz, op in product(reversed(self.vdd_v), self.freq_hz, self.ops):
            yield PowerRow(chip=chip, op=op, vdd_v=vdd_v, freq_hz=freq_hz)

    def run(self, session: "Session") -> None:
        super().run(session)
        for op in self.chip_operations if self.at_fmax else ():
            finder = fmax.FmaxFinder(session, op, EDGE_REPEATS, self.max_error_rate)
            for vdd_v in reversed(self.vdd_v):
                self._measure_at_edge(session, op, vdd_v, finder.at(vdd_v))

    def _measure_at_edge(self, session: "Session", op: str, vdd_v: float, edge: fmax.Edge) -> None:
        """The operation, and then the idle chip on the same clock."""
        point = PowerRow(
            chip=session.task.chip, op=op, vdd_v=vdd_v, freq_hz=edge.failing_hz or fmax.LOWEST_HZ
        )
        take = partial(self.measure, session)
        if edge.passing_hz is None:
            take = partial(_no_clock_passes, edge.failure or Outcome.FAIL)
        else:
            point = replace(point, freq_hz=session.bench.clk2.nearest_hz(edge.passing_hz * (1 - self.margin)))
            if edge.failure and edge.failure.judges_chip:
                point = replace(point, fmax_hz=edge.passing_hz)
            else:
                limit = "current limit" if edge.failure else "highest clock"
                point = replace(point, detail=f"Fmax is beyond the bench's {limit}")
        for each in [point, replace(point, op=IDLE, fmax_hz=None)][: 1 + (IDLE in self.ops)]:
            session.measure(each, take)
            session.advance()

    def measure(self, session: "Session", point: PowerRow) -> PowerRow:
        bench, specimen, freq_hz = session.bench, session.specimen, point.freq_hz
        board_w = baseline.stored(session, point.vdd_v) * Figure(point.vdd_v, 0)
        if point.op == IDLE:
            core, io = specimen.read_idle(point.vdd_v, freq_hz)
            specimen.power(point.vdd_v)
            return _with_power(point, core, io, metering.read_static(bench), board_w)
        single = specimen.require_pass(point.op, point.vdd_v, freq_hz)
        static = metering.read_static(bench)
        core, io = specimen.read_looping(point.op, point.vdd_v, freq_hz)
        cycles = specimen.cycles(point.op)
        clock = check_clock(bench, freq_hz, cycles, single.duration_s)
        latency = Figure.within(cycles / freq_hz, cycles / freq_hz * bench.clk2.tolerance(freq_hz))
        energy = (core.power_w - board_w) * latency
        return replace(
            _with_power(point, core, io, static, board_w),
            energy_j=energy.value,
            energy_u95_j=energy.u95,
            cycles=cycles,
            latency_s=latency.value,
            measured_freq_hz=clock.measured_hz if clock else None,
        )

    @property
    def has_clock(self) -> bool:
        return self.at_fmax or super().has_clock

    @property
    def chip_operations(self) -> tuple[str, ...]:
        return tuple(op for op in self.ops if op != IDLE)

    @property
    def tables(self) -> tuple[type[Row], ...]:
        return (PowerRow, FmaxSearchRow) if self.at_fmax else (PowerRow,)

    @property
    def _edges(self) -> int:
        return len(self.chip_operations) * len(self.vdd_v) * self.at_fmax

    @property
    def units(self) -> int:
        return super().units + self._edges * (1 + (IDLE in self.ops))

    @property
    def seconds(self) -> float:
        holding_s = typical_attempts(self.max_error_rate) * (ATTEMPT_S + UPLOAD_S)
        return super().seconds + self._edges * (fmax.TYPICAL_SECONDS + holding_s)

    def holds(self, row: Row) -> bool:
        at_edge = self.at_fmax and row.vdd_v in self.vdd_v and getattr(row, "op", None) in self.ops
        return at_edge or super().holds(row)

    def resolve(self, op: str, chip: Chip[Any, Any], programs: dict[str, str], folder: Path) -> str:
        return IDLE if op.strip().lower() == IDLE else super().resolve(op, chip, programs, folder)

    def check_instruments(self, bench: Bench) -> None:
        bench.require_supplies("power")
        super().check_instruments(bench)

    def describe(self) -> list[str]:
        if not self.at_fmax:
            return super().describe()
        voltages, *clocks = super().describe()
        return [voltages, *clocks[:1], f"{100 * self.margin:g} % under Fmax", " ".join(self.ops)]

    def record(self) -> dict[str, Any]:
        record = super().record()
        del record["at_fmax"]
        if self.at_fmax:
            record["freq_hz"].append("fmax")
        else:
            del record["margin"], record["max_error_rate"]
        return record


def _no_clock_passes(outcome: Outcome, point: PowerRow) -> PowerRow:
    raise PointFailed(outcome, f"no clock passes, down to {format_quantity(point.freq_hz, 'Hz')}")


def _with_power(point: PowerRow, core: Reading, io: Reading, static: Reading, board_w: Figure) -> PowerRow:
    power_w = core.power_w - board_w
    row = replace(
        point,
        power_w=power_w.value,
        power_u95_w=power_w.u95,
        vdd_pin_v=core.pin_v.value,
        current_a=core.current_a.value,
        samples=len(core.samples_a),
        range_a=core.range.full_scale_a,
        integration_s=core.integration_s,
    )
    # A meter that resolves the running core may yet be blind to these smaller parts.
    if static.resolved:
        # Without remote sense the pins are lower under load than they were for the static reading.
        sag = _STATIC_POWER_EXPONENT * abs(1 - core.pin_v.value / static.pin_v.value)
        parked_w = static.power_w * Figure.within(1, sag)
        static_w, dynamic_w = parked_w - board_w, core.power_w - parked_w
        row = replace(row, static_w=static_w.value, static_u95_w=static_w.u95)
        row = replace(row, dynamic_w=dynamic_w.value, dynamic_u95_w=dynamic_w.u95)
    if io.resolved:
        row = replace(row, io_power_w=io.power_w.value, io_power_u95_w=io.power_w.u95)
    return row
