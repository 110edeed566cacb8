"""The checks that tell one SABER chip from another: by its cycles, and by its errata."""

from saberkit.errors import ChipError
from saberkit.experiments.bringup.trial import DAMAGED, Failure, Skipped, Trial
from saberkit.names import DESIGNS
from saberkit.profiles import ChipConfig, SaberChip
from saberkit.profiles.errata import DecapsBroken, probe_errata
from saberkit.profiles.saber import OurChip, PublishedChip


def require_designed_cycles(chip: SaberChip, op: str, cycles: int) -> None:
    expected = chip.designed_cycles(op)
    if cycles in expected:
        return
    causes: dict[SaberChip, str] = {
        OurChip(ChipConfig(core=core)).for_plan(chip.variant, {}): (
            f'This is the {core} core: set chip.core = "{core}" and chip.profile = "saberkit".'
        )
        for core in DESIGNS
    }
    if (fabricated := PublishedChip(ChipConfig())).variant == chip.variant:
        causes[fabricated] = 'This is the fabricated chip: set chip.profile = "published".'
    cause = next(
        (cause for other, cause in causes.items() if cycles in other.designed_cycles(op)),
        "The chip is another design, or clk2 rings or loses edges on its way.",
    )
    raise Failure(f"{op} is right, but takes {cycles} cycles instead of {expected[0]}", cause)


def check_errata(trial: Trial) -> str:
    chip = trial.chip
    assert isinstance(chip, SaberChip)
    trial.bench.clk2.slow()
    try:
        found = trial.errata = probe_errata(trial.bench.tester)
    except DecapsBroken as broken:
        raise Skipped(str(broken)) from broken
    except ChipError as error:
        raise Failure(str(error), DAMAGED) from error
    if found and isinstance(chip, OurChip):  # its cycles have shown that it is ours, which has no errata
        raise Failure("; ".join(chip.known_errata[name] for name in sorted(found)), DAMAGED)
    finding = "; ".join(f"{name.upper()}, {chip.known_errata[name]}" for name in sorted(found))
    finding = finding or "none of E1 to E3"
    if not chip.errata <= found <= chip.tolerated_errata:
        cause = 'The bench file says otherwise. Set chip.profile = "published", and leave out chip.errata.'
        raise Failure(finding, cause)
    trial.chip = chip.with_errata(found)
    return finding
