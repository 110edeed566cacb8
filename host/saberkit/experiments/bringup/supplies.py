"""The checks of the two rails. They run with a low current limit, and only the last drives any pin."""

import math
import statistics
from collections.abc import Iterator
from contextlib import contextmanager

from saberkit.bench.rails import PROBE_V, Changed, Rail, RailFault, RailOverload
from saberkit.experiments.bringup.trial import Failure, Skipped, Status, Trial
from saberkit.experiments.metering import Unmeasurable, read_static
from saberkit.experiments.operations import chip_answers
from saberkit_base.units import format_quantity

_PROBE_LIMIT_A = 0.01
_SOAK_S = 0.5  # the board's decoupling draws current for a while after a step
_READINGS = 8
_BOARD_LEAKAGE_A = 1e-6
# Between two readings on one range the offset cancels. This share of it is allowed for noise and drift.
_DRIFT_SHARE = 0.25
# The chip's leakage, and the board's bleeder on the I/O rail, are well above this.
_LEAST_DRAW_A = 40e-6
# Through its internal resistors, a supply with a sense lead off rises by a few per cent.
_SENSE_RISE = 0.02

_SHORTED = "The chip is the wrong way round or damaged, or there is a solder bridge. Try the empty socket."
_OVERDRAWN = {
    "core": "The die is damaged or hot, or the board leaks. Try another die, then the empty socket.",
    "I/O": "A pad is damaged, or a pin is bridged to a rail or to another pin. Try the empty socket.",
}


def _amperes(current_a: float) -> str:
    return format_quantity(current_a, "A", 3)


def _low_v(trial: Trial) -> float:
    return max(PROBE_V, trial.bench.config.limits.core_min_v)


@contextmanager
def _gently(trial: Trial, finding: str = "draws too much", remote_sense: bool = False) -> Iterator[None]:
    """Under a low current limit. A rail that its load holds down is then a finding, and no bench fault."""
    bench = trial.bench
    if not bench.rails:
        raise Skipped("the bench has no supplies")
    with bench.current_limited(max(_PROBE_LIMIT_A, 2 * trial.max_idle_a), remote_sense):
        try:
            yield
        except RailOverload as fault:
            rail = fault.rail
            said = finding.format(at=f"at {fault.voltage_v:g} V")
            cause = _SHORTED if finding == "is shorted" else _overdrawn(rail)
            limit = _amperes(rail.limit_a)
            raise Failure(f"the {rail.name} rail {said}: it is at its {limit} limit", cause) from fault


def _overdrawn(rail: Rail) -> str:
    return _OVERDRAWN.get(rail.name, _OVERDRAWN["core"])


def _readings(trial: Trial, rail: Rail, count: int = _READINGS) -> list[float]:
    trial.bench.wait(_SOAK_S)
    return [rail.ammeter.sample_current() for _ in range(1 if rail.read_by_hand else count)]


def _floor_a(rail: Rail) -> float:
    """The least rise in current that this meter can be trusted to see."""
    chosen = rail.safe_range
    return _BOARD_LEAKAGE_A + _DRIFT_SHARE * chosen.accuracy.offset + chosen.resolution_a


def _rise_a(trial: Trial, rail: Rail, *voltages_v: float) -> tuple[float, float]:
    """The first of these voltages at which the rail draws current, or the last, and that current."""
    rail.zero()
    zero_a = statistics.fmean(_readings(trial, rail))
    for voltage_v in voltages_v:
        rail.move_to(voltage_v)
        rise_a = statistics.fmean(_readings(trial, rail)) - zero_a
        if abs(rise_a) > _floor_a(rail):
            break
    return voltage_v, rise_a


def check_shorts(trial: Trial) -> str:
    bench = trial.bench
    with _gently(trial, "is shorted"):
        bench.power_core(_low_v(trial))
        bench.power_rails(io_v=bench.io.probe_v)
        return f"both rails hold {PROBE_V:g} V within {_amperes(max(bench.core.limit_a, bench.io.limit_a))}"


def _require_meter(rail: Rail) -> None:
    if _floor_a(rail) > _LEAST_DRAW_A:
        raise Skipped(
            f"its meter is too coarse to see the {rail.name} rail's current: check with a voltmeter"
        )


def check_core_lead(trial: Trial) -> str:
    """An open core lead is found before the I/O rail rises, so that no interlock has to stop it."""
    bench, nominal_v = trial.bench, trial.bench.config.chip.nominal_v
    with _gently(trial, "draws too much {at}"):
        _require_meter(bench.core)
        bench.power_core(_low_v(trial))
        voltage_v, rise_a = _rise_a(trial, bench.core, _low_v(trial), nominal_v)
        if rise_a < -_floor_a(bench.core):
            finding = f"the core's current reads {_amperes(rise_a)}"
            raise Failure(finding, "The meter's leads are the wrong way round.", Status.BENCH_FAULT)
        if rise_a <= _floor_a(bench.core):
            if faint_a := _faint_die_a(trial):
                return f"the core and the board draw {_amperes(faint_a)} at {voltage_v:g} V"
            # Nothing drains an empty socket, and a chip may be about to go in.
            bench.core.zero()
            raise Failure(
                f"the core rail draws no current: under {_amperes(_floor_a(bench.core))} at {voltage_v:g} V",
                "The socket is empty, a core lead or the METER link is off, or a meter's fuse has blown.",
                Status.BENCH_FAULT,
            )
        trial.leakage_a = _rise_a(trial, bench.core, nominal_v)[1] if voltage_v < nominal_v else rise_a
    return f"the core draws {_amperes(rise_a)} at {voltage_v:g} V"


def _faint_die_a(trial: Trial) -> float | None:
    """The current of a die that leaks no more than a bare board may, if one is there.

    Any current at all shows that the lead is on, and so that the I/O rail may rise. The die must then answer.
    """
    bench = trial.bench
    try:
        if bench.core.read_by_hand or not (reading := read_static(bench)).resolved:
            return None
    except (Changed, Unmeasurable):  # the board sees no voltage at the socket, or the meter only noise
        return None
    bench.power_up()
    answers = chip_answers(bench)
    bench.power_core(bench.config.chip.nominal_v)
    return reading.current_a.value if answers else None


def check_sense_leads(trial: Trial) -> str:
    """With a sense lead off an SMU sees 0 V. A supply reads right, but the chip leaks more than it should."""
    bench = trial.bench
    if not (bench.config.core and bench.config.core.remote_sense):
        raise Skipped("the core supply does not use remote sense")
    cause = "A sense lead of the core supply is off, or the two are crossed."
    with _gently(trial, remote_sense=True):
        try:
            bench.power_core(_low_v(trial))
        except RailFault as fault:
            finding = f"with remote sense the core supply cannot hold {_low_v(trial):g} V, and without it can"
            raise Failure(finding, cause, Status.BENCH_FAULT) from fault
    if trial.leakage_a is None:
        raise Skipped(
            "the supply regulates, but its meter is too coarse to show a small rise: use a voltmeter"
        )
    local, remote = (_nominal_readings(trial, remote_sense) for remote_sense in (False, True))
    rise_a = statistics.fmean(remote) - statistics.fmean(local)
    scatter_a = math.hypot(statistics.pstdev(local), statistics.pstdev(remote)) / math.sqrt(len(local))
    if rise_a > _SENSE_RISE * trial.leakage_a + 3 * scatter_a:
        finding = (
            f"the core draws {rise_a / trial.leakage_a:.0%} more with remote sense, so its voltage is higher"
        )
        raise Failure(finding, cause, Status.BENCH_FAULT)
    return "remote and local sense agree"


def _nominal_readings(trial: Trial, remote_sense: bool) -> list[float]:
    with _gently(trial, remote_sense=remote_sense):
        trial.bench.power_core(trial.bench.config.chip.nominal_v)
        return _readings(trial, trial.bench.core, 4 * _READINGS)


def check_io_lead(trial: Trial) -> str:
    bench = trial.bench
    with _gently(trial, "draws too much {at}"):
        assert bench.config.io
        io_v = bench.config.io.voltage_v
        _require_meter(bench.io)
        bench.power_core(bench.config.chip.nominal_v)
        bench.power_rails(io_v=bench.io.probe_v)
        _, rise_a = _rise_a(trial, bench.io, io_v)
        if rise_a <= _floor_a(bench.io):
            raise Failure(
                f"the I/O rail draws no current: under {_amperes(_floor_a(bench.io))} at {io_v:g} V",
                "A lead of the I/O supply or its METER link is off, or io.channel is wrong.",
                Status.BENCH_FAULT,
            )
    return f"the I/O rail draws {_amperes(rise_a)} at {io_v:g} V"


def check_idle_currents(trial: Trial) -> str:
    """Every rail at its working voltage, with the chip in reset and its clock parked."""
    bench = trial.bench
    with _gently(trial):
        bench.power_up()
        found = {rail.name: _idle_current(trial, rail) for rail in bench.rails.values()}
    if not any(found.values()):
        raise Skipped(f"neither rail is at its limit, but no meter can resolve {_amperes(trial.max_idle_a)}")
    return ", ".join(f"{name} {current or 'too small for its meter'}" for name, current in found.items())


def _idle_current(trial: Trial, rail: Rail) -> str | None:
    current_a = statistics.fmean(_readings(trial, rail))
    trial.bench.keep_alive()
    error_a = rail.safe_range.accuracy.limit(current_a)
    if current_a - error_a > trial.max_idle_a:
        raise Failure(
            f"the {rail.name} rail draws {_amperes(current_a)} when idle, over {_amperes(trial.max_idle_a)}",
            f"{_overdrawn(rail)} If this is normal for your chip, raise --max-idle.",
        )
    return (
        f"{_amperes(current_a)} ± {format_quantity(error_a, 'A', 2)}" if error_a < trial.max_idle_a else None
    )
