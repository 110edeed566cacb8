"""The manual's tables against the design."""

import pytest
from cycle_report import breakdown_row, totals_row
from pins import TB

from saberkit.chip.layout import layout_for
from saberkit.names import DESIGNS, OPERATIONS
from saberkit.saber.params import PARAMS

DOCS = TB.parents[1] / "docs"


@pytest.mark.parametrize("core", DESIGNS)
def test_the_cycle_tables(power_up, core):
    lines = (DOCS / "datapath.md").read_text(encoding="utf-8").splitlines()
    for row in (totals_row(core), *(breakdown_row(power_up(core), core, op) for op in OPERATIONS)):
        assert row in lines, "paste what `make cycles` prints"


def test_the_memory_maps():
    lines = (DOCS / "chip-interface.md").read_text(encoding="utf-8").splitlines()
    documented = [[cell.strip() for cell in line.split("|")[2:-1]] for line in lines]
    documented = [
        (row[0], row[1].split("`")[1], *row[2:]) for row in documented if len(row) == 5 and "`" in row[1]
    ]
    designed = []
    for op in OPERATIONS:
        layouts = [layout_for(op, params) for params in PARAMS.values()]
        for side, regions in (("in", [at.inputs for at in layouts]), ("out", [at.outputs for at in layouts])):
            for name in regions[0]:
                cells = (f"{at[name].address} ({at[name].count})".removesuffix(" (4)") for at in regions)
                designed.append((side, name, *cells))
    assert documented == designed
