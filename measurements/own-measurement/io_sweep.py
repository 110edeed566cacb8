"""A measurement of our own: how low the I/O rail can go, and what it draws on the way."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product

from saberkit import Measurement, Session, VoltSweep
from saberkit_base import Plot, Row


@dataclass(frozen=True, kw_only=True)
class IoRow(Row):
    table = "io_sweep"  # the name of the CSV file, and of the figure
    title = "The I/O rail"
    plot = Plot(x="io_v", y=("io_power_w",))

    # Fields without a default name the point. A name ends in its unit.
    op: str
    freq_hz: float
    io_v: float = field(metadata={"title": "I/O supply"})
    # The others are what was found there. A `_u95` column is the 95 % interval of its namesake.
    io_power_w: float | None = field(default=None, metadata={"title": "I/O power"})
    io_power_u95_w: float | None = None


class IoSweep(Measurement[IoRow]):
    name = "io_sweep"
    row = IoRow
    runs_operations = True  # so its steps have `ops` and `freq_hz`, as well as `vdd_v`

    io_v: VoltSweep  # a key of our own

    def points(self, chip: str) -> Iterator[IoRow]:
        """The kit holds each `vdd_v`, `freq_hz` and `io_v` against the limits before power-on."""
        for vdd_v, freq_hz, op, io_v in product(self.vdd_v, self.freq_hz, self.ops, reversed(self.io_v)):
            yield IoRow(chip=chip, vdd_v=vdd_v, freq_hz=freq_hz, op=op, io_v=io_v)

    def measure(self, session: Session, point: IoRow) -> IoRow:
        """If the chip fails here, the kit rules out the bench and records that in place of a figure."""
        die = session.specimen
        die.power(point.vdd_v)
        session.bench.set_io(point.io_v)
        die.require_pass(point.op, point.vdd_v, point.freq_hz)
        _, io = die.read_looping(point.op, point.vdd_v, point.freq_hz)
        if not io.resolved:
            return replace(point, detail="the I/O supply cannot resolve this current")
        return replace(point, io_power_w=io.power_w.value, io_power_u95_w=io.power_w.u95)
