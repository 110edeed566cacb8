"""A lab's own chip. The kit knows none of its blocks, so it can only say which operations fail."""

from functools import partial

from saberkit.experiments.diagnosis.result import LINK, Check, WrongValue
from saberkit.experiments.diagnosis.rig import Examination, Rig, Suspicion, Test
from saberkit_base.rows import Outcome

_VECTORS = 2


class ByOperation(Examination):
    def examine(self) -> list[Suspicion]:
        found = []
        for op in self.chip.operations:
            check, job = self._try(op, self.rig)
            self.checks.append(check)
            if not check.passed:
                symptom = "never ends" if check.outcome is Outcome.HANG else "gives a wrong answer"
                found.append((op, f"{op} {symptom}.", check, job))
        # Unless a memory test or one operation has passed, nothing shows that the link works.
        unproven = self.chip.link and not self.chip.memory_bits and len(found) == len(self.chip.operations)
        return [
            Suspicion((op, LINK) if unproven else (op,), evidence, check, partial(self._passes, op), job)
            for op, evidence, check, job in found
        ]

    def block_tests(self) -> dict[str, Test]:
        return {op: partial(self._passes, op) for op in self.chip.operations}

    def _passes(self, op: str, rig: Rig) -> bool:
        return self._try(op, rig)[0].passed

    def _try(self, op: str, rig: Rig) -> tuple[Check, object]:
        for vector in range(_VECTORS):
            job = self.chip.job(op, vector)
            if not rig.finishes(job, None):
                return Check(op, Outcome.HANG), job
            verdict = self.chip.check(rig.bench.link, job)
            if verdict.wrong_bits:
                wrong = WrongValue(f"the answer of {op}", verdict.first_wrong_address)
                return Check(op, Outcome.WRONG, wrong), job
        return Check(op, Outcome.PASS), job
