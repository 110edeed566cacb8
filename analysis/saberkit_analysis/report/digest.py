"""What runs found, without drawing anything."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from saberkit_analysis.edges import in_order
from saberkit_analysis.estimates import load_estimate
from saberkit_analysis.group import chips_of
from saberkit_analysis.published import Design, Paper, known_papers, load_papers
from saberkit_analysis.report.cautions import cautions
from saberkit_analysis.report.topic import Finding
from saberkit_analysis.report.topics import generic_topics, topics_of
from saberkit_analysis.run import Run, load_run
from saberkit_analysis.study import Points, Study
from saberkit_analysis.wording import listing, volts
from saberkit_base.errors import InputError
from saberkit_base.table import MAX_ROWS

MAX_RUNS = 1000

Folders = Iterable[Run | Path | str] | Run | Path | str
Papers = bool | Path | str


@dataclass(frozen=True)
class Digest:
    """`summary` is what `saberkit report --json` prints. `findings` and `cautions` are sentences."""

    summary: dict[str, Any]
    findings: list[str]
    cautions: list[str]


def _load(folders: Sequence[Run | Path | str]) -> list[Run]:
    if not 0 < len(folders) <= MAX_RUNS:
        raise InputError(f"a report takes from 1 to {MAX_RUNS:,} run folders")
    runs: dict[Path, Run] = {}
    rows = 0
    for folder in folders:
        run = folder if isinstance(folder, Run) else load_run(folder)
        if run.folder.resolve() not in runs:  # a folder named twice must not count its dies twice
            runs[run.folder.resolve()] = run
            rows += sum(source.rows for source in run.sources)
        if rows > MAX_ROWS:
            raise InputError(f"these runs have more than the limit of {MAX_ROWS:,} rows between them")
    return list(runs.values())


def _check_choices(study: Study) -> None:
    for chip in study.chips:
        chips = {chip for run in study.runs.values() for chip in chips_of(run)}
        if chip not in chips:
            names = listing(in_order(chips), 10) or "none"
            raise InputError(f"no run has a chip called {chip!r}; they have {names}")
    searched = sorted(study.table(lambda group: group.fmax)["vdd_v"].unique())
    for vdd_v, freq_hz in study.yield_at:
        if round(vdd_v, 9) not in searched:
            choices = listing(map(volts, searched), 20) or "none"
            raise InputError(
                f"no shmoo was searched at {volts(vdd_v)}, so it has no yield; the voltages are {choices}"
            )
        if not freq_hz > 0:
            raise InputError("the frequency of a yield must be above zero")


def _is_of_another_chip(run: Run) -> bool:
    """An imported table does not say what its chip is, but operations that are all strange do."""
    ops = {op for rows in run.tables.values() if "op" in rows for op in rows["op"].unique()}
    return "imported" in run.metadata and bool(ops) and ops.isdisjoint(run.record.chip.operations)


def _choose_papers(runs: list[Run], papers: Papers) -> list[Paper]:
    if isinstance(papers, bool):
        own = [run for run in runs if papers and not _is_of_another_chip(run)]
        return known_papers(key for run in own for key in run.record.chip.papers)
    return load_papers(papers, runs[0].record.chip.operations)


def open_study(
    folders: Folders,
    chips: Sequence[str] = (),
    yield_at: Points = (),
    estimates: Sequence[Path | str] = (),
    papers: Papers = True,
    design: Design | None = None,
) -> Study:
    runs = _load([folders] if isinstance(folders, Run | Path | str) else list(folders))
    loaded = [load_estimate(path) for path in estimates]
    study = Study(runs, loaded, chips, yield_at, _choose_papers(runs, papers), design)
    _check_choices(study)
    return study


def _plain(value: Any) -> Any:
    """Nothing but JSON's own types, with null for what is not known."""
    if isinstance(value, pd.DataFrame):
        return _plain(value.to_dict("records"))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if value is pd.NA or (isinstance(value, float) and not math.isfinite(value)) else value


def _runs(study: Study) -> list[dict[str, Any]]:
    return [
        {
            "run": name,
            "folder": str(run.folder),
            "group": listing((group.label for group in study.groups if name in group.runs), MAX_RUNS),
            "status": run.record.status,
            "simulated": run.simulated,
            "basis": run.basis.value,
            "unread_files": run.unread_files,
        }
        for name, run in study.runs.items()
    ]


def digest_study(study: Study) -> tuple[Digest, list[Finding]]:
    topics = topics_of(study)
    findings = [
        replace(finding, section=finding.section or topic.name)
        for topic in topics
        for finding in topic.findings(study)
    ]
    warnings = cautions(study, topics)
    summary = {
        "simulated": study.simulated,
        "runs": _runs(study),
        **{key: value for topic in topics for key, value in topic.summary(study).items()},
        "tables": {topic.described.name: topic.rows(study) for topic in generic_topics(study)},
        "cautions": warnings,
    }
    return Digest(_plain(summary), [str(finding) for finding in findings], warnings), findings


def digest(
    folders: Folders,
    *,
    chips: Sequence[str] = (),
    yield_at: Points = (),
    estimates: Sequence[Path | str] = (),
) -> Digest:
    """The results of `write_report`, with the same options, but quickly and with nothing written."""
    return digest_study(open_study(folders, chips, yield_at, estimates))[0]
