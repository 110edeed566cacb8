"""Power and energy, measured while an operation loops."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

from saberkit.bench import Bench
from saberkit.experiments import metering
from saberkit.experiments.attempt import check_clock
from saberkit.experiments.metering import Figure
from saberkit.experiments.step import Measurement
from saberkit_base.rows import PowerRow

if TYPE_CHECKING:
    from saberkit.experiments.session import Session

_BOARD_LEAKAGE_A = 0.6e-6  # the most that the test board adds; only a leakage run measures it
_STATIC_POWER_EXPONENT = 6  # static power grows no faster than this power of the voltage


class Power(Measurement[PowerRow]):
    name = "power"
    row = PowerRow
    runs_operations = True
    attempt_s = 9.0

    def points(self, chip: str) -> Iterator[PowerRow]:
        for vdd_v, freq_hz, op in product(reversed(self.vdd_v), self.freq_hz, self.ops):
            yield PowerRow(chip=chip, op=op, vdd_v=vdd_v, freq_hz=freq_hz)

    def check_instruments(self, bench: Bench) -> None:
        bench.config.require_supplies("power")
        super().check_instruments(bench)

    def measure(self, session: "Session", point: PowerRow) -> PowerRow:
        bench, specimen, freq_hz = session.bench, session.specimen, point.freq_hz
        single = specimen.require_pass(point.op, point.vdd_v, freq_hz)
        static = metering.read_static(bench)
        core, io = specimen.read_looping(point.op, point.vdd_v, freq_hz)
        cycles = specimen.cycles(point.op)
        clock = check_clock(bench, freq_hz, cycles, single.duration_s)
        latency = Figure.within(cycles / freq_hz, cycles / freq_hz * bench.clk2.tolerance(freq_hz))
        # Without remote sense the pins are lower under load than they were for the static reading.
        sag = _STATIC_POWER_EXPONENT * abs(1 - core.pin_v.value / static.pin_v.value)
        static_w = static.power_w * Figure.within(1, sag) - Figure.within(0, _BOARD_LEAKAGE_A * point.vdd_v)
        dynamic_w, energy = core.power_w - static_w, core.power_w * latency
        row = replace(
            point,
            power_w=core.power_w.value,
            power_u95_w=core.power_w.u95,
            energy_j=energy.value,
            energy_u95_j=energy.u95,
            cycles=cycles,
            latency_s=latency.value,
            measured_freq_hz=clock.measured_hz if clock else None,
            vdd_pin_v=core.pin_v.value,
            current_a=core.current_a.value,
            samples=len(core.samples_a),
            range_a=core.range.full_scale_a,
            integration_s=core.integration_s,
        )
        # A meter that resolves the running core may yet be blind to these smaller parts.
        if static.resolved:
            row = replace(row, static_w=static_w.value, static_u95_w=static_w.u95)
            row = replace(row, dynamic_w=dynamic_w.value, dynamic_u95_w=dynamic_w.u95)
        if io.resolved:
            row = replace(row, io_power_w=io.power_w.value, io_power_u95_w=io.power_w.u95)
        return row
