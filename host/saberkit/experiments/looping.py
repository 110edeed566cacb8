"""Reading both rails while an operation loops, and only once the loop is proved."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from saberkit.bench import Bench
from saberkit.bench.rails import Rail
from saberkit.experiments import metering, ranging
from saberkit.experiments.attempt import timeout_s
from saberkit.experiments.metering import Reading, Unmeasurable
from saberkit_base.rows import Outcome

_WARM_UP_S = 0.2
_STEADY_WITHIN = 0.1

Result = TypeVar("Result")


class PointFailed(Exception):
    """The chip did not work at this point. That is a finding: the row gets this outcome, and no figures."""

    def __init__(self, outcome: Outcome, detail: str) -> None:
        super().__init__(detail)
        self.outcome = outcome


def read_looping(bench: Bench, job: object, freq_hz: float, cycles: int) -> tuple[Reading, Reading]:
    """The core rail and the I/O rail of the powered chip, while `job` loops."""
    return _read_rails(bench, partial(_looping, bench, job, freq_hz, cycles))


def read_idle(bench: Bench, freq_hz: float) -> tuple[Reading, Reading]:
    """The same, while the clock runs and nothing is started."""
    return _read_rails(bench, partial(_idling, bench, freq_hz))


def _read_rails(bench: Bench, meanwhile: Callable[[Callable[[], Any]], Any]) -> tuple[Reading, Reading]:
    """Earlier passes size the current, since no range may change under a running chip."""
    rails = (bench.core, bench.io)

    def each(measure: Callable[[Rail], Result]) -> list[Result]:
        found: list[Result] = meanwhile(lambda: list(map(measure, rails)))
        bench.clk2.park()
        return found

    with bench.core.on_range(bench.core.safe_range), bench.io.on_range(bench.io.safe_range):
        ranging.narrow(bench, rails, partial(each, ranging.sample))
        core, io = each(partial(metering.read, bench))
    core.require_resolved()
    spread_a = max(core.samples_a) - min(core.samples_a)
    if spread_a > _STEADY_WITHIN * core.current_a.value + 2 * core.range.accuracy.offset:
        raise Unmeasurable("the current was not steady, so the loop may have paused")
    return core, io


def _looping(bench: Bench, job: object, freq_hz: float, cycles: int, read: Callable[[], Result]) -> Result:
    """Call `read` while the chip loops. A lapse of the link raises from its next reply."""
    chip, link = bench.chip, bench.link
    bench.clk2.for_access(freq_hz)
    chip.load(link, job)
    bench.clk2.tune(freq_hz)
    chip.start_loop(link, job)
    bench.wait(_WARM_UP_S)
    if bench.core.supply.is_limiting():
        chip.abort_loop(link)
        bench.confirm_power()
        raise PointFailed(Outcome.CURRENT_LIMITED, "the core supply was at its current limit")
    result = read()
    looped = chip.stop_loop(link, timeout_s(freq_hz, cycles))
    bench.read_back()
    bench.clk2.for_access(freq_hz)
    if chip.check(link, job).wrong_bits:
        bench.confirm_power()
        raise PointFailed(Outcome.WRONG if looped else Outcome.HANG, "the loop's result was wrong")
    if not looped:
        # The answer is right, from an earlier pass, and the meter saw an idle chip.
        raise Unmeasurable("the loop had stopped early: done did not rise when cont dropped")
    return result


def _idling(bench: Bench, freq_hz: float, read: Callable[[], Result]) -> Result:
    bench.clk2.tune(freq_hz)
    with bench.chip.idling(bench.link):
        bench.wait(_WARM_UP_S)
        limiting = bench.core.supply.is_limiting()
        result = read()
        bench.read_back()
    if limiting:
        bench.confirm_power()
        raise PointFailed(Outcome.CURRENT_LIMITED, "the core supply was at its current limit")
    return result
