"""What runs found, without drawing anything."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from saberkit_analysis.estimates import load_estimate
from saberkit_analysis.report.cautions import cautions
from saberkit_analysis.report.findings import Finding, find
from saberkit_analysis.report.summary import summarize
from saberkit_analysis.run import Run, load_run
from saberkit_analysis.study import Study
from saberkit_analysis.wording import listing, volts
from saberkit_base.errors import InputError
from saberkit_base.table import MAX_ROWS

MAX_RUNS = 1000

Folders = Iterable[Path | str] | Path | str
Points = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Digest:
    """`summary` is what `saberkit report --json` prints. `findings` and `cautions` are sentences."""

    summary: dict[str, Any]
    findings: list[str]
    cautions: list[str]


def _load(folders: Sequence[Path]) -> list[Run]:
    if not 0 < len(folders) <= MAX_RUNS:
        raise InputError(f"a report takes from 1 to {MAX_RUNS:,} run folders")
    runs: dict[Path, Run] = {}
    rows = 0
    for folder in folders:
        run = load_run(folder)
        if folder.resolve() not in runs:  # a folder named twice must not count its dies twice
            runs[folder.resolve()] = run
            rows += sum(source.rows for source in run.sources)
        if rows > MAX_ROWS:
            raise InputError(f"these runs have more than the limit of {MAX_ROWS:,} rows between them")
    return list(runs.values())


def _check_choices(study: Study, yield_points: Sequence[tuple[float, float]]) -> None:
    tables = [table for run in study.runs.values() for table in (run.shmoo, run.leakage, run.power)]
    chips = dict.fromkeys(chip for table in tables for chip in table["chip"].unique())
    for chip in study.chips:
        if chip not in chips:
            raise InputError(f"no run has a chip called {chip!r}; they have {listing(chips, 10) or 'none'}")
    searched = sorted(study.table(lambda group: group.fmax)["vdd_v"].unique())
    for vdd_v, freq_hz in yield_points:
        if round(vdd_v, 9) not in searched:
            choices = listing(map(volts, searched), 20) or "none"
            raise InputError(
                f"no shmoo was searched at {volts(vdd_v)}, so it has no yield; the voltages are {choices}"
            )
        if not freq_hz > 0:
            raise InputError("the frequency of a yield must be above zero")


def open_study(
    folders: Folders, chips: Sequence[str], yield_at: Points, estimates: Sequence[Path | str]
) -> Study:
    paths = [Path(folders)] if isinstance(folders, Path | str) else [Path(folder) for folder in folders]
    study = Study(_load(paths), [load_estimate(path) for path in estimates], chips)
    _check_choices(study, yield_at)
    return study


def digest_study(study: Study, yield_at: Points) -> tuple[Digest, list[Finding]]:
    findings, warnings = find(study, yield_at), cautions(study)
    summary = summarize(study, yield_at) | {"cautions": warnings}
    return Digest(summary, [str(finding) for finding in findings], warnings), findings


def digest(
    folders: Folders,
    *,
    chips: Sequence[str] = (),
    yield_at: Points = (),
    estimates: Sequence[Path | str] = (),
) -> Digest:
    """The results of `write_report`, with the same options, but quickly and with nothing written."""
    return digest_study(open_study(folders, chips, yield_at, estimates), yield_at)[0]
