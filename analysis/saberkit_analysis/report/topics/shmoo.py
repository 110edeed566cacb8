"""The shmoo plots of the featured dies, and of every die in the page's viewer."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from saberkit_analysis import figures
from saberkit_analysis.edges import FAILURES
from saberkit_analysis.grids import MAX_GRID_CELLS
from saberkit_analysis.group import Group
from saberkit_analysis.report import explorer
from saberkit_analysis.report.topic import Topic
from saberkit_analysis.study import MAX_SERIES, Study
from saberkit_analysis.sweeps import plan_steps
from saberkit_analysis.wording import count, file_name
from saberkit_base.rows import Outcome

MAX_VIEWER_PANELS = 2000
MAX_VIEWER_CELLS = 20_000_000


class Shmoo(Topic):
    name = "shmoo"
    title = "Shmoo"
    method = (
        "A cell passes if every attempt on it passed, and is intermittent if only some did. An edge search "
        "skips cells: those are inferred only between measured cells that agree, or beyond an edge that "
        "failed at least twice."
    )
    reads = ("shmoo",)

    def cautions(self, group: Group) -> Iterator[str]:
        shmoos = [step for run in group.runs.values() for step in plan_steps(run.metadata)]
        if len({bool(step.get("at_speed")) for step in shmoos if step.get("test") == "shmoo"}) > 1:
            yield "Only some shmoo steps loaded the chip at speed. In a row that they share, all count."
        judged = [Outcome.PASS, *FAILURES]
        if spoiled := sum(int((~run.shmoo["outcome"].isin(judged)).sum()) for run in group.runs.values()):
            yield f"The bench spoiled {count(spoiled, 'shmoo attempt')}, counted neither as pass nor as fail."

    def figures(self, study: Study) -> Iterator[figures.Plot]:
        featured = study.featured(lambda group: group.shmooed)
        alone = len(study.dies(lambda group: group.shmooed)) == 1
        for _, (die, _, grids) in zip(featured, explorer.die_shmoos(study), strict=False):
            # Of several dies, only those asked for by name get a file for each operation.
            in_full = len(featured) == 1 or die.chip in study.chips
            widest = max(grids, key=lambda grid: len(grid.ops), default=None)
            for index, grid in enumerate(grids):
                if grid is widest or (in_full and index < MAX_SERIES):
                    op = "combined" if len(grid.ops) > 1 else grid.ops[0]
                    yield figures.shmoo.shmoo_plot(
                        file_name("shmoo", "" if alone else die.name, op), die, grid
                    )

    def page_data(self, study: Study) -> list[dict[str, Any]]:
        shown = []
        panels = cells = 0
        for die, attempts, grids in explorer.die_shmoos(study):
            panels, cells = panels + len(grids), cells + sum(grid.states.size for grid in grids)
            if panels > MAX_VIEWER_PANELS or cells > MAX_VIEWER_CELLS:
                break
            if grids:
                shown.append(explorer.viewer_data(die, attempts, grids))
        return shown


def not_shown(study: Study, shown: list[dict[str, Any]]) -> str:
    """A sentence on the dies that the viewer's data leave out, if any."""
    hidden = len(study.dies(lambda group: group.shmooed)) - len(shown)
    limits = f"{MAX_GRID_CELLS:,} cells a shmoo or {MAX_VIEWER_PANELS:,} shmoos a page"
    return f" Not shown: {count(hidden, 'die')}, past the limit of {limits}." if hidden else ""
