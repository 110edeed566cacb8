"""What a diagnosis reports."""

from dataclasses import dataclass, field
from enum import StrEnum

from saberkit_base.record import Basis
from saberkit_base.rows import Outcome

# The blocks of a SABER chip. docs/diagnosing.md says what each holds.
SERIAL = "serial"
MEMORY = "memory"
SEQUENCER = "sequencer"
KECCAK = "keccak"
SAMPLER = "sampler"
MULTIPLIER = "multiplier"
PACKING = "packing"
CORE_BLOCKS = (SEQUENCER, MEMORY, KECCAK, SAMPLER, MULTIPLIER, PACKING)
LINK = "link"  # a lab's own way to its chip


class Nature(StrEnum):
    LOGIC = "logic"  # it failed at every clock and voltage tried
    TIMING = "timing"  # it passed on a slower clock
    VOLTAGE = "voltage"  # it passed at another voltage, but on no slower clock
    INTERMITTENT = "intermittent"  # it comes and goes, on a slow clock too


@dataclass(frozen=True)
class WrongValue:
    """One word of an intermediate value. The words are None where the chip's own check hides them."""

    value: str
    address: int | None
    expected: int | None = None
    found: int | None = None

    def __str__(self) -> str:
        place = "" if self.address is None else f", word {self.address}"
        words = "" if self.found is None else f": {self.found:016x}, not {self.expected:016x}"
        return self.value + place + words


@dataclass(frozen=True)
class Check:
    name: str
    outcome: Outcome
    wrong: WrongValue | None = None

    @property
    def passed(self) -> bool:
        return self.outcome is Outcome.PASS


@dataclass(frozen=True)
class Retest:
    """The failing check, tried again."""

    vdd_v: float | None  # None on a bench with no supplies
    freq_hz: float
    passes: int
    tries: int


@dataclass(frozen=True)
class Finding:
    """A fault. `blocks` holds every block that the evidence leaves open, the likeliest first."""

    blocks: tuple[str, ...]
    evidence: str
    first_wrong: WrongValue | None
    nature: Nature
    retests: tuple[Retest, ...]


@dataclass(frozen=True)
class Fmax:
    """The fastest clock that passed, if any did, and the next one up, unless the bench has none."""

    passing_hz: float | None
    failing_hz: float | None


@dataclass(frozen=True)
class Diagnosis:
    """`untested` names the blocks that a fault in another hid. `fmax` is by block, and filled on request."""

    vdd_v: float | None
    freq_hz: float
    checks: tuple[Check, ...]
    findings: tuple[Finding, ...]
    untested: tuple[str, ...]
    simulated: bool
    basis: Basis
    fmax: dict[str, Fmax] = field(default_factory=dict)

    @property
    def failing_blocks(self) -> list[str]:
        return list(dict.fromkeys(block for finding in self.findings for block in finding.blocks))
