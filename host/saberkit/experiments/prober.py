"""The attempts that a search makes."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from saberkit_base.rows import Outcome, ShmooRow

if TYPE_CHECKING:
    from saberkit.experiments.session import Session

VECTORS = 5  # few enough to stay in the tester's RAM
MANY_VECTORS = 100  # for an error rate, which may depend on the data; SABER has as many official ones
EDGE_REPEATS = 3
ATTEMPT_S = 0.09  # of bench time
UPLOAD_S = 0.19  # more for each attempt on `MANY_VECTORS`, which must be sent to the tester every time


class Prober:
    """Attempts at one operation, each with another vector than the last, and each a row."""

    def __init__(
        self,
        session: "Session",
        op: str,
        at_speed: bool = False,
        row_type: type[ShmooRow] = ShmooRow,
        vectors: int = VECTORS,
    ) -> None:
        self._row_type = row_type
        self._session = session
        self._op = op
        self._at_speed = at_speed
        self._vectors = vectors
        self._count = 0

    def passes(self, vdd_v: float, freq_hz: float) -> bool | None:
        """None where the bench could not tell."""
        point = self._row_type(
            chip=self._session.task.chip,
            op=self._op,
            vdd_v=vdd_v,
            freq_hz=freq_hz,
            vector=self._count % self._vectors,
            outcome=Outcome.PASS,
        )
        outcome = self._session.measure(point, self._attempt).outcome
        self._count += 1
        return outcome == Outcome.PASS if outcome.judges_chip else None

    def _attempt(self, point: ShmooRow) -> ShmooRow:
        specimen, vector = self._session.specimen, self._count % self._vectors
        return replace(
            point, **asdict(specimen.attempt(self._op, vector, point.vdd_v, point.freq_hz, self._at_speed))
        )
