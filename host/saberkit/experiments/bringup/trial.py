"""What the checks share, and what they report."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from saberkit.bench import Bench
from saberkit.errors import BenchError, ChipError
from saberkit.profiles import Chip
from saberkit_base.display import html_table

# Ten times the leakage that was measured on the fabricated chip.
MAX_IDLE_A = 0.002


class Status(StrEnum):
    PASS = "pass"
    SKIPPED = "skipped"  # this bench cannot make the check
    FAIL = "fail"  # the chip, its socket or its wiring
    BENCH_FAULT = "bench fault"  # a lead, an instrument or a link
    NOT_RUN = "not run"


@dataclass(frozen=True)
class CheckResult:
    name: str
    status: Status
    finding: str = ""
    cause: str = ""


@dataclass(frozen=True)
class Report:
    """`errata` is None, and `cycles` lacks an operation, if the checklist did not get that far."""

    checks: tuple[CheckResult, ...]
    simulated: bool
    errata: frozenset[str] | None
    cycles: dict[str, int]

    @property
    def failure(self) -> CheckResult | None:
        return next((c for c in self.checks if c.status in (Status.FAIL, Status.BENCH_FAULT)), None)

    def _repr_html_(self) -> str:
        rows = [(check.name, check.status, check.finding, check.cause) for check in self.checks]
        headings = ("Check", "Status", "Finding", "Likely cause" * bool(self.failure))
        return html_table("Bring-up" + " (simulated)" * self.simulated, rows, headings)

    def require_pass(self) -> None:
        """Raise `ChipError` or `BenchError` for the check that failed."""
        if failure := self.failure:
            kind = ChipError if failure.status is Status.FAIL else BenchError
            raise kind(f"bring-up stopped at the {failure.name} check: {failure.finding}")


DAMAGED = "The memory works, so the die's logic is likely damaged. `saberkit diagnose` finds the block."


class Failure(Exception):
    """What a check saw, and the likely cause."""

    def __init__(self, finding: str, cause: str, status: Status = Status.FAIL) -> None:
        super().__init__(finding)
        self.finding = finding
        self.cause = cause
        self.status = status


class Skipped(Exception):
    """Why this bench cannot make a check."""


@dataclass
class Trial:
    """One chip's way through the checklist, with what earlier checks have learnt."""

    bench: Bench
    chip: Chip[Any, Any]
    max_idle_a: float
    leakage_a: float | None = None  # the core alone at its nominal voltage, if the meter can tell
    errata: frozenset[str] | None = None
    cycles: dict[str, int] = field(default_factory=dict)

    def check_settings(self) -> None:
        """Refuse, before anything is switched on, what a later check would."""
        bench, config = self.bench, self.bench.config
        bench.power_down()
        for rail in bench.rails.values():
            if not rail.config.manual:
                rail.configure()
        if config.generator:
            bench.clk2.check(bench.clk2.probe_hz)
