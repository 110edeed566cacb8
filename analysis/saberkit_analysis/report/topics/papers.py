"""The measurements beside the papers: those that the chip's record names, or a lab's own list."""

from __future__ import annotations

from collections.abc import Iterator

from saberkit_analysis import figures
from saberkit_analysis.published import known_papers
from saberkit_analysis.report.designs_table import designs_table
from saberkit_analysis.report.pairs import published_chip_table
from saberkit_analysis.report.table import Table
from saberkit_analysis.report.topic import Topic
from saberkit_analysis.study import Study
from saberkit_analysis.wording import listing


class Papers(Topic):
    name = "papers"
    title = "The papers"
    method = "Published figures belong to their authors, who are cited below."

    def general_cautions(self, study: Study) -> Iterator[str]:
        named = {key for group in study.groups for key in group.chip.papers}
        unknown = named - {paper.key for paper in (*known_papers(named), *study.papers)}
        if unknown:
            yield f"The kit does not know the chip's papers {listing(sorted(unknown))}; see --papers."

    def figures(self, study: Study) -> Iterator[figures.Plot | None]:
        if study.papers:
            yield figures.comparison.comparison(study)

    def tables(self, study: Study) -> Iterator[Table | None]:
        if study.papers:
            yield published_chip_table(study)
            yield designs_table(study)
