"""The parts of the page: each topic's figures and tables, drawn and named."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from saberkit_analysis.figures.plot import Plot
from saberkit_analysis.report.cautions import group_cautions, run_cautions
from saberkit_analysis.report.table import Table
from saberkit_analysis.report.topic import Topic
from saberkit_analysis.report.topics import topics_of
from saberkit_analysis.report.topics.shmoo import Shmoo, not_shown
from saberkit_analysis.study import Study


@dataclass
class Section:
    """`name` is its anchor. `source` names the rows behind it, and `data` feeds its script."""

    name: str
    title: str
    method: str
    source: str
    plots: list[Plot]
    tables: list[Table]
    data: Any


def _free_name(wanted: str, taken: set[str]) -> str:
    """Two dies' names may give one file name, and a lab's table may be called `energy`."""
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}-{number}"
    taken.add(name)
    return name


def draw_topics(study: Study) -> Iterator[tuple[Topic, list[Plot]]]:
    taken: set[str] = set()
    for topic in topics_of(study):
        yield (
            topic,
            [replace(plot, name=_free_name(plot.name, taken)) for plot in topic.figures(study) if plot],
        )


def build_sections(study: Study) -> list[Section]:
    """The sections that have something to show."""
    sections, taken, caveats = [], set[str](), run_cautions(study)
    for topic, plots in draw_topics(study):
        tables = [table for table in topic.tables(study) if table]
        for table in tables:
            table.name, table.caveats = (
                _free_name(table.name, taken),
                [*caveats, *group_cautions(study, topic)],
            )
        data = topic.page_data(study)
        hidden = not_shown(study, data) if isinstance(topic, Shmoo) else ""
        if plots or tables or data or hidden:
            source = topic.source(study) + hidden
            sections.append(Section(topic.name, topic.title, topic.method, source, plots, tables, data))
    return sections
