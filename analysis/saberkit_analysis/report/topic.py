"""What one kind of measurement adds to a report.

A topic is a subclass of `Topic` in one file of `topics/`, and one line in the list there. It overrides
what it has to offer. Every method is handed the whole `Study`, and gives nothing if its rows are absent.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from saberkit_analysis.group import Group
from saberkit_analysis.report.table import Table
from saberkit_analysis.study import Study
from saberkit_analysis.wording import count, listing, marked
from saberkit_base.record import Basis

if TYPE_CHECKING:
    from saberkit_analysis.figures import Plot


@dataclass(frozen=True)
class Finding:
    """A headline, such as `Fmax at 1.2 V`, `710 MHz`, and a sentence that says on what and how surely.

    `section` is the part of the page that bears it out: by default, its topic's.
    """

    topic: str
    headline: str
    detail: str
    basis: Basis
    section: str = ""

    @property
    def simulated(self) -> bool:
        return self.basis is Basis.SIMULATED

    def __str__(self) -> str:
        return f"{self.topic}: {marked(self.headline, self.basis)}. {self.detail}"


class Topic:
    """`name` is its anchor on the page, and `method` tells the reader how its numbers were obtained.

    `reads` names the run's tables that it shows. A table that no topic reads gets a generic one.
    """

    name: str
    title: str
    method: str
    reads: tuple[str, ...] = ()

    def summary(self, study: Study) -> dict[str, Any]:
        """Its keys of `--json`, present even when empty. A value may be a frame, which gives its rows."""
        return {}

    def findings(self, study: Study) -> Iterable[Finding]:
        return ()

    def cautions(self, group: Group) -> Iterable[str]:
        """What a reader must know before quoting a group's figures. They are the tables' footnotes too."""
        return ()

    def general_cautions(self, study: Study) -> Iterable[str]:
        """Those that are about no one group."""
        return ()

    def figures(self, study: Study) -> Iterable[Plot | None]:
        """Draw with `saberkit_analysis.figures`, whose names must be looked up here, not imported at the top
        of the file: the other methods run after every measurement, and must not wait for matplotlib."""
        return ()

    def tables(self, study: Study) -> Iterable[Table | None]:
        return ()

    def page_data(self, study: Study) -> Any:
        """Data for the page's script."""
        return None

    def source(self, study: Study) -> str:
        """The rows behind it, in a sentence."""
        held = {
            name: {run_name: len(run.tables.get(name, ())) for run_name, run in study.runs.items()}
            for name in self.reads
        }
        files = [
            f"{count(n, 'row')} of {name}.csv" for name, rows in held.items() if (n := sum(rows.values()))
        ]
        runs = [name for name in study.runs if any(rows[name] for rows in held.values())]
        return (
            f"From {listing(files)}{f' in {listing(runs, 3)}' if len(study.runs) > 1 else ''}."
            if files
            else ""
        )


def side_by_side(series: Iterable[Iterable[Finding]]) -> list[Finding]:
    """The first finding of each die or group, then the second of each, so that like stands beside like."""
    return [each for alike in zip_longest(*series) for each in alike if each]
