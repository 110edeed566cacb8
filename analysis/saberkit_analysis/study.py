"""One or more runs, arranged for a report.

Runs of different dies under the same conditions form a group, whose dies are counted together in
distributions and yields. Anything else is overlaid, never pooled: each temperature is a group of its own.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from saberkit_analysis.edges import in_order
from saberkit_analysis.estimates import Corner, Estimate
from saberkit_analysis.group import Die, Group, conditions
from saberkit_analysis.published import Design, Paper, Point
from saberkit_analysis.run import Run, stack
from saberkit_analysis.wording import BASIS_NAMES, basis_mark
from saberkit_base.record import Basis
from saberkit_base.rows import IDLE

MAX_SERIES = 6  # as many as can be told apart in greyscale
ROOM_C = 25

Points = Sequence[tuple[float, float]]


def _can_pool(one: Run, other: Run) -> bool:
    if (one.basis, conditions(one)) != (other.basis, conditions(other)):
        return False
    tables = [(rows, other.tables[name]) for name, rows in one.tables.items() if name in other.tables]
    ops = [set(run.shmoo["op"].unique()) for run in (one, other)]
    return (ops[0] == ops[1] or not all(ops)) and all(
        set(mine["chip"].unique()).isdisjoint(theirs["chip"].unique())
        for mine, theirs in tables
        if "chip" in mine and "chip" in theirs
    )


@dataclass(frozen=True)
class NamedCorner:
    label: str
    estimate: Estimate
    corner: Corner


def _run_names(runs: Sequence[Run]) -> list[str]:
    """The shortest ends of the folders' paths that tell them apart."""
    paths = [run.folder.resolve().parts for run in runs]
    for depth in range(1, max(map(len, paths)) + 1):
        names = ["/".join(parts[-depth:]) for parts in paths]
        if len(set(names)) == len(names):
            break
    return [name.encode(errors="replace").decode() for name in names]


def _folders(group: Group, groups: list[Group]) -> str:
    first, *others = group.runs
    parent = first.rpartition("/")[0]
    siblings = {name for each in groups for name in each.runs if name.rpartition("/")[0] == parent}
    if others and parent and siblings == set(group.runs):
        return parent
    return f"{first} and {len(others)} more" if others else first


def _label(groups: list[Group]) -> None:
    """Name groups by the conditions that differ or, where those do not tell them apart, by their folders."""
    differing = [key for key in groups[0].conditions if len({g.conditions[key] for g in groups} - {""}) > 1]
    gates = len({group.chip.open_gates for group in groups}) > 1
    if {"core", "name"} & set(differing) and "silicon" in differing:
        differing.remove("silicon")  # each design has its own silicon profile
    if "name" in differing and "profile" in differing:
        differing.remove("profile")
    labels = [", ".join(filter(None, (group.conditions[key] for key in differing))) for group in groups]
    if gates:
        states = [group.conditions["gates"] or "gated" for group in groups]
        labels = [", ".join(filter(None, parts)) for parts in zip(labels, states, strict=True)]
    folders = [_folders(group, groups) for group in groups]
    mixed = len({group.basis for group in groups}) > 1
    for group, label, folder in zip(groups, labels, folders, strict=True):
        if folders.count(folder) > 1:  # one run at several temperatures
            temperature = group.conditions["temperature"] or "temperature not stated"
            folder = f"{folder}, {temperature}" if len(set(folders)) > 1 else temperature
        group.label = label if label and labels.count(label) == 1 else folder
        if mixed and group.basis is not Basis.SILICON:
            group.label = f"{BASIS_NAMES[group.basis]} {group.label}"


def _name_corners(estimates: Sequence[Estimate]) -> list[NamedCorner]:
    several = len({estimate.design for estimate in estimates}) > 1
    pairs = [(estimate, corner) for estimate in estimates for corner in estimate.corners]
    labels = [(f"{estimate.design}, " if several else "") + corner.conditions for estimate, corner in pairs]
    counts = Counter(labels)
    return [
        NamedCorner(label if counts[label] == 1 else f"{label}, {corner.name}", estimate, corner)
        for label, (estimate, corner) in zip(labels, pairs, strict=True)
    ]


class Study:
    """The runs, and what the user asked of their report.

    `chips` are the dies to draw on their own; by default that is the fastest of each group. `yield_at` lists
    (volts, hertz) points. `papers` are those to compare with, and `design` is the lab's own entry.
    """

    def __init__(
        self,
        runs: Sequence[Run],
        estimates: Sequence[Estimate] = (),
        chips: Sequence[str] = (),
        yield_at: Points = (),
        papers: Sequence[Paper] = (),
        design: Design | None = None,
    ) -> None:
        self.runs = dict(zip(_run_names(runs), runs, strict=True))
        self.corners = _name_corners(estimates)
        self.chips, self.yield_at, self.papers, self.design = chips, yield_at, papers, design or Design()
        self.groups: list[Group] = []
        for name, run in self.runs.items():
            for part in run.by_temperature.values():
                self._add(name, part)
        if len(self.groups) > 1:
            _label(self.groups)

    def _add(self, name: str, run: Run) -> None:
        pools = (group for group in self.groups if all(_can_pool(run, x) for x in group.runs.values()))
        if pool := next(pools, None):
            pool.runs[name] = run
        else:
            self.groups.append(Group({name: run}))

    @property
    def simulated(self) -> bool:
        return any(group.simulated for group in self.groups)

    @property
    def mark(self) -> str:
        """What the whole must be called, such as `simulated` or `partly FPGA`. Silicon needs no word."""
        return basis_mark(group.basis for group in self.groups)

    @property
    def several_temperatures(self) -> bool:
        return len({group.temperature_c for group in self.groups}) > 1

    def op_name(self, op: str) -> str:
        return next((group.op_name(op) for group in self.groups if op in (*group.chip.operations, IDLE)), op)

    def ordered(self, ops: Sequence[str] | pd.Series) -> list[str]:
        """These operations, the chips' own first."""
        return in_order(ops, dict.fromkeys(op for group in self.groups for op in group.chip.operations))

    @property
    def comparable_groups(self) -> list[Group]:
        """Those to set beside a paper's chip: no FPGA or open gates, and each run nearest to 25 °C."""
        nearest: dict[tuple[str, ...], Group] = {}
        for group in sorted(self.groups, key=lambda group: group.degrees_from(ROOM_C)):
            nearest.setdefault(tuple(group.runs), group)
        as_built = [g for g in self.groups if g.basis is not Basis.FPGA and not g.chip.open_gates]
        return [group for group in as_built if group in nearest.values()]

    def reference(self, groups: Sequence[Group]) -> Paper | None:
        """The paper to draw on a figure of these groups: the first of the list."""
        return self.papers[0] if self.papers and set(groups) & set(self.comparable_groups) else None

    @property
    def variants(self) -> set[str]:
        return {group.conditions["variant"] for group in self.groups} - {""}

    def points_of(self, paper: Paper) -> list[Point]:
        """Its points for the variants that were measured or, if it has none such, for its first variant."""
        same = [point for point in paper.points if any(point.is_for(variant) for variant in self.variants)]
        return same or [point for point in paper.points if point.variant == paper.points[0].variant]

    @property
    def compared_ops(self) -> list[str]:
        """The operations that the papers give figures for."""
        return self.ordered(
            [op for paper in self.papers for point in paper.points for op in point.operations]
        )

    def design_name(self, die: Die) -> str:
        """What to call a die beside the papers: the lab's name for its design, if that tells it apart."""
        if not self.design.name:
            return die.name
        alone = len(self.featured(lambda group: group.power)) == 1
        return self.design.name if alone else f"{self.design.name}, {die.name}"

    def table(self, frame: Callable[[Group], pd.DataFrame]) -> pd.DataFrame:
        """One of the groups' frames, for all of them."""
        return stack([frame(group) for group in self.groups])

    def dies(self, frame: Callable[[Group], pd.DataFrame]) -> list[Die]:
        """The dies that have rows in one of the groups' frames."""
        return [Die(group, chip) for group in self.groups for chip in in_order(frame(group)["chip"].unique())]

    def featured(self, frame: Callable[[Group], pd.DataFrame]) -> list[Die]:
        """Of those dies, the ones asked for; failing that, each group's fastest, or else its first.

        A run's later temperatures follow the die that was chosen at its first, so that they compare.
        """
        dies = self.dies(frame)
        if asked := [die for die in dies if die.chip in self.chips]:
            return asked
        chosen: list[Die] = []
        for group in self.groups:
            own = [die for die in dies if die.group is group]
            followed = [die.chip for die in chosen if die.group.runs.keys() & group.runs.keys()]
            wanted = [*followed, *([group.fastest_chip] if own and len(group.fmax) else [])]
            chosen += [*(die for chip in wanted for die in own if die.chip == chip), *own][:1]
        return chosen[:MAX_SERIES]
