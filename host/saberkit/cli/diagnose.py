"""The command that finds the block at fault."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Option

from saberkit.cli.benches import BenchChoice, open_bench, takes_bench
from saberkit.cli.options import ChipOption, ChipVariantOption, JsonOption
from saberkit.cli.output import print_json
from saberkit.cli.point import FreqOption, VddOption
from saberkit.cli.values import parse_variant
from saberkit.errors import ChipError
from saberkit_base.units import format_quantity, parse_quantity

if TYPE_CHECKING:
    from saberkit.experiments.diagnosis import Diagnosis, Finding, Fmax

_NATURES = {
    "logic": "it fails wherever it was tried",
    "timing": "it passes on a slower clock",
    "voltage": "it passes at another voltage, but not on a slower clock",
    "intermittent": "it comes and goes",
}


@takes_bench
def diagnose(
    choice: BenchChoice,
    vdd: VddOption = None,
    freq: FreqOption = None,
    fmax: Annotated[bool, Option("--fmax", help="Also find the fastest clock of each block.")] = False,
    variant: ChipVariantOption = None,
    chip: ChipOption = "1",
    json: JsonOption = False,
) -> None:
    """Say which block of a chip fails, and whether the fault is one of timing or of logic."""
    from saberkit.experiments import diagnosis

    params = parse_variant(variant) if variant else None
    vdd_v = None if vdd is None else parse_quantity(vdd, "V")
    freq_hz = None if freq is None else parse_quantity(freq, "Hz")
    with open_bench(choice, chip) as bench:
        found = diagnosis.diagnose(bench, params, vdd_v=vdd_v, freq_hz=freq_hz, fmax=fmax)
    if json:
        fields = asdict(found)
        wrong_values = [check["wrong"] for check in fields["checks"]]
        wrong_values += [finding["first_wrong"] for finding in fields["findings"]]
        for wrong in filter(None, wrong_values):  # many readers of JSON would round a number of 64 bits
            wrong |= {key: f"{wrong[key]:016x}" for key in ("expected", "found") if wrong[key] is not None}
        print_json({"chip": chip, "failing_blocks": found.failing_blocks, **fields})
    else:
        show_diagnosis(found, chip)
    if found.findings:
        raise ChipError("at fault: " + "; ".join(_either(finding) for finding in found.findings))


def show_diagnosis(found: "Diagnosis", chip: str) -> None:
    from saberkit_base.record import Basis

    basis = {Basis.SIMULATED: " (simulated)", Basis.FPGA: " (FPGA)"}.get(found.basis, "")
    print(f"Diagnosis of chip {chip} at {_point(found.vdd_v, found.freq_hz)}{basis}")
    for check in found.checks:
        _line("pass" if check.passed else check.outcome.upper(), check.name)
    for finding in found.findings:
        print()
        _line("at fault", _either(finding))
        _line("evidence", finding.evidence)
        if finding.first_wrong:
            _line("first wrong", str(finding.first_wrong))
        _line("nature", f"{finding.nature}: {_NATURES[finding.nature]}")
        for retest in finding.retests:
            _line("", f"{retest.passes} of {retest.tries} pass at {_point(retest.vdd_v, retest.freq_hz)}")
    if not found.findings:
        print("\nNo block fails." + " Try --vdd and --freq where the chip does." * (not found.fmax))
    if found.untested:
        _line("not tested", ", ".join(found.untested))
    if found.fmax:
        print("\nFmax")
    for block, edge in found.fmax.items():
        _line(block, _fmax(edge))


def _line(label: str, text: str) -> None:
    print(f"{label:<12} {text}")


def _either(finding: "Finding") -> str:
    return "one of " * (len(finding.blocks) > 1) + ", ".join(finding.blocks)


def _point(vdd_v: float | None, freq_hz: float) -> str:
    return ("" if vdd_v is None else f"{vdd_v:g} V and ") + format_quantity(freq_hz, "Hz")


def _fmax(edge: "Fmax") -> str:
    if edge.passing_hz is None:
        return "none: it fails at every clock"
    return format_quantity(edge.passing_hz, "Hz") + " or more: the bench's fastest" * (
        edge.failing_hz is None
    )
