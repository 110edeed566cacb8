"""How a run goes wrong: past Fmax, after a glitch of the clock, or by an injected fault."""

import random
from dataclasses import replace

from saberkit.pins import DATA_BITS
from saberkit.virtual.faults import FaultSet
from saberkit.virtual.logic import RunDefects
from saberkit.virtual.operations import Operation
from saberkit.virtual.silicon import Die


class Failures:
    def __init__(self, faults: FaultSet, seed: int) -> None:
        self._faults = faults
        self._random = random.Random(f"failures {seed}")

    def of_timing(self, die: Die, operation: Operation, vdd_v: float, freq_hz: float) -> RunDefects:
        """Past Fmax a run fails now and then, further on always and in more words, and at last it hangs."""
        hang_share, fmax_hz = die.silicon.speed.hang_share, die.fmax_hz(operation.name, vdd_v)
        if freq_hz >= fmax_hz * (1 + hang_share):
            return RunDefects(hangs=True)
        error_rate = die.error_rate(operation.name, vdd_v, freq_hz)
        if not error_rate or self._random.random() >= error_rate:
            return RunDefects()
        return RunDefects(damage=self.damage(operation, max(freq_hz / fmax_hz - 1, 0) / hang_share))

    def with_faults(self, defects: RunDefects, operation: Operation, loop_from_s: float | None) -> RunDefects:
        if self._strikes("hang", operation):
            defects = replace(defects, hangs=True)
        if self._strikes("wrong-result", operation):
            defects = replace(defects, damage=self.damage(operation, 0))
        if self._strikes("wrong-cycle-count", operation):
            defects = replace(defects, extra_cycles=self._faults.detail("wrong-cycle-count").get("extra", 0))
        if loop_from_s is not None and self._faults.strikes("loop-stops-early"):
            lasts_s = self._faults.detail("loop-stops-early").get("seconds", 0)
            defects = replace(defects, start_lost_s=loop_from_s + lasts_s)
        return defects

    def damage(self, operation: Operation, share: float) -> dict[int, int]:
        """Wrong bits in that share of the answer's words, and in those that any error spoils."""
        outputs = operation.outputs
        wrong = {*self._random.sample(outputs, round(share * len(outputs))), *operation.always_spoiled}
        return {address: self._random.getrandbits(DATA_BITS) | 1 for address in sorted(wrong)}

    def _strikes(self, name: str, operation: Operation) -> bool:
        return self._faults.detail(name).get("op") in ("any", operation.name) and self._faults.strikes(name)
