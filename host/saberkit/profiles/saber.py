"""The two SABER chips: ours, and the 65 nm one that was fabricated. They share pins and a memory map."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

from saberkit.chip import Job, Target, published
from saberkit.chip.cycles import cycles
from saberkit.errors import InputError
from saberkit.names import OPERATIONS
from saberkit.profiles import programs as micro_programs
from saberkit.profiles.board import BoardChip
from saberkit.profiles.errata import DecapsBroken, probe_errata
from saberkit.profiles.interface import Chip
from saberkit.saber import PARAMS, Params
from saberkit.tester import Tester
from saberkit_base.record import ChipRecord


class SaberChip(BoardChip):
    name = "Saber"
    operations: ClassVar[Mapping[str, str]] = {"keygen": "KeyGen", "encaps": "Encaps", "decaps": "Decaps"}
    nominal_v = 1.2
    papers = ("imran2022", "ghosh2023", "imran2023", "zhu2021")
    variants = ("saber", "lightsaber", "firesaber")
    known_errata = published.DESCRIPTIONS

    _target_profile = "saberkit"
    _programs: Mapping[str, str] = {}

    @property
    def params(self) -> Params:
        return PARAMS[self.variant or self.variants[0]]

    @property
    def target(self) -> Target:
        """The maker of jobs on any keys and ciphertexts."""
        return Target(self.params, self._target_profile, self.errata)

    def require_programs(self, name: str) -> None:
        """Raise `InputError` if the chip cannot run micro-programs."""

    def designed_cycles(self, op: str) -> tuple[int, ...]:
        """The counts that a good die may take."""
        return (cycles(self.config.core, self.params, op),)

    def job(self, op: str, vector: int) -> Job:
        if op in self.operations:
            return self.target.official_job(op, vector)
        self.require_programs(op)
        return micro_programs.program_job(op, self._programs.get(op), self.params, vector)

    def counts_cycles(self, link: Tester, op: str) -> bool:
        return op in self.operations or link.greeting.platform != "sim:model"

    def resolve(self, op: str, programs: dict[str, str], folder: Path) -> str:
        return micro_programs.resolve(op, programs, folder)

    def for_plan(self, variant: str | None, programs: Mapping[str, str]) -> Self:
        chosen = super().for_plan(variant, programs)._with(_programs=programs)
        Target(chosen.params, self._target_profile)  # refuses a variant that the chip lacks
        return chosen

    def with_errata(self, errata: frozenset[str]) -> Self:
        return self._with(errata=errata)

    def record(self) -> ChipRecord:
        return super().record().model_copy(update={"core": self.config.core})


def require_saber(chip: Chip[Any, Any], params: Params, purpose: str) -> SaberChip:
    """`chip`, making the jobs of that variant. Raises `InputError` if it is not a SABER chip that can."""
    if not isinstance(chip, SaberChip):
        raise InputError(f"{purpose} needs a SABER chip, and {chip.name} is not one")
    return chip.for_plan(params.name, {})


class OurChip(SaberChip):
    """The design in `chip_rtl/`, with the core that the bench file names."""


class PublishedChip(SaberChip):
    """The chip of Imran et al. (2022). Its published RTL has errata, which its silicon may or may not."""

    _target_profile = "published"
    # Its paper gives other counts than its published RTL takes. Silicon may have either.
    _PAPER_CYCLES = (7154, 7136, 9359)

    @property
    def tolerated_errata(self) -> frozenset[str]:
        return frozenset(self.known_errata) if self.config.errata is None else self.errata

    def require_programs(self, name: str) -> None:
        raise InputError(f"the published chip cannot run micro-programs, such as {name}")

    def designed_cycles(self, op: str) -> tuple[int, ...]:
        return published.CYCLES[op], self._PAPER_CYCLES[OPERATIONS.index(op)]

    def identified(self, link: Tester) -> Self:
        if self.config.errata is not None:
            return self
        try:
            return self.with_errata(probe_errata(link))
        except DecapsBroken as broken:  # which every test of Decaps will go on to show
            return self.with_errata(broken.errata)
