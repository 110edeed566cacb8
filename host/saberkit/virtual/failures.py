"""How a run goes wrong: past Fmax, after a glitch of the clock, or by an injected fault."""

import random
from collections.abc import Sequence
from dataclasses import replace

from saberkit.virtual.faults import FaultSet
from saberkit.virtual.logic import RunDefects
from saberkit.virtual.operations import PROGRAM
from saberkit.virtual.silicon import Die

_HASH_WORDS = 4


class Failures:
    def __init__(self, faults: FaultSet, seed: int) -> None:
        self._faults = faults
        self._random = random.Random(f"failures {seed}")

    def of_timing(
        self, die: Die, op: str, outputs: Sequence[int], vdd_v: float, freq_hz: float
    ) -> RunDefects:
        """Past Fmax a run fails now and then, further on always and in more words, and at last it hangs."""
        speed = die.silicon.speed
        fmax_hz = die.fmax_hz(op, vdd_v)
        if freq_hz <= fmax_hz:
            return RunDefects()
        if freq_hz >= fmax_hz * (1 + speed.hang_share):
            return RunDefects(hangs=True)
        excess = freq_hz / fmax_hz - 1
        if self._random.random() * speed.intermittent_share >= excess:
            return RunDefects()
        return RunDefects(damage=self.damage(op, outputs, excess / speed.hang_share))

    def with_faults(
        self, defects: RunDefects, op: str, outputs: Sequence[int], loop_from_s: float | None
    ) -> RunDefects:
        if self._strikes("hang", op):
            defects = replace(defects, hangs=True)
        if self._strikes("wrong-result", op):
            defects = replace(defects, damage=self.damage(op, outputs, 0))
        if self._strikes("wrong-cycle-count", op):
            defects = replace(defects, extra_cycles=self._faults.detail("wrong-cycle-count").get("extra", 0))
        if loop_from_s is not None and self._faults.strikes("loop-stops-early"):
            lasts_s = self._faults.detail("loop-stops-early").get("seconds", 0)
            defects = replace(defects, start_lost_s=loop_from_s + lasts_s)
        return defects

    def damage(self, op: str, outputs: Sequence[int], share: float) -> dict[int, int]:
        """Wrong bits in that share of the words, and in the hash that ends them."""
        count = len(outputs) if op == PROGRAM else round(share * len(outputs))
        wrong = {*self._random.sample(outputs, count), *outputs[-_HASH_WORDS:]}
        return {address: self._random.getrandbits(64) | 1 for address in sorted(wrong)}

    def _strikes(self, name: str, op: str) -> bool:
        return self._faults.detail(name).get("op") in ("any", op) and self._faults.strikes(name)
