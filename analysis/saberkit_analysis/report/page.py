"""The report: one offline page, with its figures and tables as files beside it."""

import base64
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from saberkit_analysis.figures.shmoo import LOOKS
from saberkit_analysis.figures.style import journal_style
from saberkit_analysis.published import Design
from saberkit_analysis.report.digest import Digest, Folders, Papers, digest_study, open_study
from saberkit_analysis.report.provenance import provenance
from saberkit_analysis.report.sections import Section, build_sections, draw_topics
from saberkit_analysis.run import lookup
from saberkit_analysis.study import Points, Study
from saberkit_analysis.wording import basis_mark, listing
from saberkit_base.files import check_writable, write_atomically


@dataclass(frozen=True)
class Report(Digest):
    """A digest, and the page that was written."""

    path: Path


def _version() -> str:
    try:
        return version("saberkit")
    except PackageNotFoundError:
        return ""


def _render(study: Study, sections: list[Section], **opening: Any) -> str:
    templates = Environment(
        loader=PackageLoader("saberkit_analysis.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["base64"] = lambda data: base64.b64encode(data).decode()
    templates.filters["mark"] = lambda basis: basis_mark([basis])
    plans = {str(lookup(run.metadata, "plan", "name") or name) for name, run in study.runs.items()}
    return templates.get_template("page.html").render(
        title=plans.pop() if len(study.runs) == 1 else listing(study.runs, 4),
        study=study,
        imported=listing(name for name, run in study.runs.items() if run.metadata.get("imported")),
        dies=len({chip for group in study.groups for chip in group.chips}),
        sections=sections,
        looks={state.value: asdict(look) | {"name": state.name} for state, look in LOOKS.items()},
        papers=study.papers,
        provenance={name: provenance(run) for name, run in study.runs.items()},
        version=_version(),
        **opening,
    )


def _save(out: Path, sections: list[Section], page: str) -> Path:
    files: dict[Path, bytes] = {}
    for section in sections:
        for plot in section.plots:
            files |= {out / "figures" / f"{plot.name}.{kind}": data for kind, data in plot.files.items()}
        for table in section.tables:
            files |= {out / "tables" / f"{table.name}.{kind}": data for kind, data in table.files().items()}
    for path, data in (files | {out / "report.html": page.encode(errors="replace")}).items():
        write_atomically(path, data)
    return out / "report.html"


def draw_figures(
    runs: Folders,
    *,
    chips: Sequence[str] = (),
    estimates: Sequence[Path | str] = (),
    papers: Papers = True,
    design: Design | None = None,
    titles: bool = True,
    style: Path | str | None = None,
    width_in: float | None = None,
) -> dict[str, Figure]:
    """The report's figures by the names of their files, with nothing written. `runs` are folders, or what
    `load_run` gives; the options are those of `write_report`."""
    study = open_study(runs, chips, (), estimates, papers, design)
    with journal_style(titles=titles, style=style, width_in=width_in):
        return {plot.name: plot.figure for _, plots in draw_topics(study) for plot in plots}


def write_report(
    folders: Folders,
    out: Path | str | None = None,
    *,
    chips: Sequence[str] = (),
    yield_at: Points = (),
    estimates: Sequence[Path | str] = (),
    papers: Papers = True,
    design: Design | None = None,
    titles: bool = True,
    style: Path | str | None = None,
    width_in: float | None = None,
) -> Report:
    """Write `report.html`, `figures/` and `tables/` to `out`, by default the first run's folder.

    `chips` are the dies to draw on their own, in place of the fastest. `yield_at` lists (volts, hertz)
    points, and `estimates` files saved from `saberkit estimate --json`. `papers` is False for none, or a
    file that lists a lab's own; `design` is how its chip appears beside them. `style` is a .mplstyle file.
    """
    study = open_study(folders, chips, yield_at, estimates, papers, design)
    folder = next(iter(study.runs.values())).folder if out is None else Path(out)
    for name in ("figures", "tables"):
        check_writable(folder / name)
    with journal_style(titles=titles, style=style, width_in=width_in):
        sections = build_sections(study)
    found, findings = digest_study(study)
    path = _save(folder, sections, _render(study, sections, findings=findings, cautions=found.cautions))
    return Report({"report": str(path)} | found.summary, found.findings, found.cautions, path)
