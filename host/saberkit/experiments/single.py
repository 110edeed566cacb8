"""One job at a time, at the voltage and on the clock that a person has set.

A job runs on the clock that was last tuned, or on the safe one if none was. Its words are always loaded and
read on a safe clock, so that a failure is the operation's and not the serial port's.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from saberkit.bench import Bench
from saberkit.chip import Segment
from saberkit.chip.job import check_span
from saberkit.errors import BenchError, ChipError, InputError
from saberkit.experiments import ranging
from saberkit.experiments.attempt import attempt, check_clock, timeout_s
from saberkit.experiments.metering import Reading, rail_named, read_rail
from saberkit.profiles import BoardChip
from saberkit.tester import Tester, arguments
from saberkit.tester.protocol import MAX_COUNTED_CYCLES
from saberkit_base.display import html_table
from saberkit_base.record import Basis
from saberkit_base.rows import Outcome
from saberkit_base.units import format_quantity

_Read = TypeVar("_Read")


@dataclass(frozen=True)
class Conditions:
    """Where a result was taken. `freq_hz` is None if no clock was tuned."""

    vdd_v: float | None
    freq_hz: float | None
    basis: Basis

    @classmethod
    def of(cls, bench: Bench) -> "Conditions":
        return cls(bench.vdd_v, bench.clk2.tuned_hz, bench.basis)

    def __str__(self) -> str:
        clock = format_quantity(self.freq_hz, "Hz", 9) if self.freq_hz else "the safe clock"
        mark = {Basis.SIMULATED: " (simulated)", Basis.FPGA: " (FPGA)"}.get(self.basis, "")
        return (f"{self.vdd_v:g} V and " if self.vdd_v else "") + clock + mark


@dataclass(frozen=True)
class Result:
    """What a single operation gave. A notebook shows it as a table."""

    conditions: Conditions | None = field(default=None, kw_only=True, compare=False)

    def values(self) -> dict[str, Any]:
        return {one.name: getattr(self, one.name) for one in fields(self) if one.name != "conditions"}

    def _repr_html_(self) -> str:
        rows = [(name, _as_text(value)) for name, value in self.values().items() if value is not None]
        return html_table(type(self).__name__ + f" at {self.conditions}" * bool(self.conditions), rows)


def _as_text(value: object) -> str:
    match value:
        case bytes():
            return value[:32].hex() + f"… ({len(value):,} bytes)" * (len(value) > 32)
        case Segment():
            return f"from {value.address}: " + " ".join(f"{word:016x}" for word in value.words)
        case tuple():
            return "; ".join(map(_as_text, value))
    return str(value)


@dataclass(frozen=True)
class JobResult(Result):
    """The job runs once: its cycles are counted on the safe clock, and it is timed on a tuned one."""

    outputs: tuple[Segment, ...]
    cycles: int | None
    duration_s: float | None


def set_point(bench: Bench, vdd_v: float | None = None, freq_hz: float | None = None) -> None:
    """Power the chip and tune its clock, having checked both first. None leaves either as it is."""
    if vdd_v is not None:
        bench.check_vdd(vdd_v)
        bench.check_headroom(vdd_v)
    if freq_hz is not None:
        bench.clk2.check(freq_hz)
    bench.power_up(bench.vdd_v if vdd_v is None else vdd_v)
    if freq_hz is not None:
        bench.clk2.tune(freq_hz)


def require_memory(bench: Bench) -> Tester:
    """The tester, if the chip has words and pins that it can reach."""
    if not isinstance(bench.chip, BoardChip):
        raise InputError(f"{bench.chip.name} does not have the test board's memory and pins")
    return bench.tester


def _slow_down(bench: Bench) -> None:
    """A tuned clock under the safe one is kept to, since the chip may be at a voltage that needs it."""
    clk2 = bench.clk2
    if clk2.tuned_hz is None:
        clk2.slow()
    elif bench.chip.link is None:
        clk2.from_tester(min(clk2.tuned_hz, clk2.tester_hz))
    else:
        clk2.for_access(clk2.tuned_hz)


@contextmanager
def safe_clock(bench: Bench) -> Iterator[None]:
    """Have the chip powered and on a safe clock for a while. The tuned clock comes back afterwards."""
    bench.power_up(bench.vdd_v)
    _slow_down(bench)
    bench.identify()
    try:
        yield
    except ChipError:
        _retune(bench)
        raise
    _retune(bench)


def _retune(bench: Bench) -> None:
    if bench.clk2.tuned_hz:
        bench.clk2.tune(bench.clk2.tuned_hz)


def read_at_rest(bench: Bench, name: str = "core") -> Reading:
    """A rail of a clocked chip that does nothing, on the best range. The clock stops while ranges change."""
    rail = rail_named(bench, name)

    def clocked(read: Callable[[], _Read]) -> _Read:
        _slow_down(bench)
        _retune(bench)
        found = read()
        bench.clk2.park()
        return found

    with safe_clock(bench), rail.on_range(rail.safe_range):
        ranging.narrow(bench, [rail], lambda: [clocked(lambda: ranging.sample(rail))])
        return clocked(lambda: read_rail(bench, name))


def run_checked(bench: Bench, job: object, name: str, model: str = "the golden model") -> int:
    """Inside `safe_clock`: count the job's cycles, then run it on the tuned clock if there is one.

    Raises `ChipError` unless both runs are right. The outputs of the last one stay in the memory.
    """
    chip, link = bench.chip, bench.link
    usual = bench.vdd_v in (chip.usual_v, bench.config.chip.nominal_v)
    advice = "try `saberkit bringup`" if usual else f"that is on the safe clock, at {bench.vdd_v:g} V"
    chip.load(link, job)
    cycles = chip.count_cycles(link, job)
    if cycles is None:
        raise ChipError(f"{name} did not finish in {MAX_COUNTED_CYCLES:,} cycles; {advice}")
    verdict = chip.check(link, job)
    if verdict.wrong_bits:
        wrong = _difference(model, verdict.wrong_bits, verdict.first_wrong_address)
        raise ChipError(f"{name} {wrong}; {advice}")
    if freq_hz := bench.clk2.tuned_hz:
        tried = attempt(bench, job, freq_hz, cycles=cycles)
        _slow_down(bench)
        if tried.outcome is Outcome.CURRENT_LIMITED:
            raise BenchError(f"the core supply reached its current limit during {name}")
        if tried.outcome is not Outcome.PASS:
            wrong = "did not finish"
            if tried.wrong_bits:
                wrong = _difference(model, tried.wrong_bits, tried.first_wrong_address)
            raise ChipError(f"at {Conditions.of(bench)}, {name} {wrong}; it passes on the safe clock")
        if chip.counts_cycles(link, name) and (
            clock := check_clock(bench, freq_hz, cycles, tried.duration_s)
        ):
            clock.require()
    return cycles


def _difference(model: str, bits: int, address: int | None) -> str:
    return f"differs from {model} in {bits} bits" + f", from address {address}" * (address is not None)


def run_job(
    bench: Bench,
    code: int,
    inputs: Mapping[int, Sequence[int]] | None = None,
    outputs: Mapping[int, int] | None = None,
) -> JobResult:
    """Write words, start the operation `code` once, and read words back. Nothing judges them.

    `inputs` gives the words to write from each address, and `outputs` how many to read from each.
    The rest of the memory is left as it was. Raises `ChipError` if the chip does not finish.
    """
    tester, spans = require_memory(bench), outputs or {}
    arguments.opcode(code)
    segments = [Segment(address, tuple(words)) for address, words in (inputs or {}).items()]
    for address, count in spans.items():
        check_span(address, count)
    cycles = duration_s = None
    with safe_clock(bench):
        for segment in segments:
            tester.write(segment.address, segment.words)
        if freq_hz := bench.clk2.tuned_hz:
            bench.clk2.tune(freq_hz)
            run = tester.run(code, timeout_s(freq_hz, None))
            duration_s = run.duration_s if run.done else None
            bench.read_back(quick=True)
            _slow_down(bench)
        else:
            cycles = tester.count_cycles(code, MAX_COUNTED_CYCLES)
        if cycles is None and duration_s is None:
            raise ChipError(f"code {code} did not finish at {Conditions.of(bench)}")
        found = tuple(Segment(address, tuple(tester.read(address, n))) for address, n in spans.items())
    return JobResult(found, cycles, duration_s, conditions=Conditions.of(bench))
