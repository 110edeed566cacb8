"""Prints the two cycle tables of docs/datapath.md. `make cycles` runs it."""

import sys

from pins import DONE, START, Chip, build, op_pins

from saberkit.chip import Target
from saberkit.chip.cycles import cycles
from saberkit.names import DESIGNS, OPERATIONS
from saberkit.saber.params import PARAMS
from saberkit.toolchain import find_tool


def totals_row(core):
    cells = (" / ".join(str(cycles(core, params, op)) for op in OPERATIONS) for params in PARAMS.values())
    return f"| {core} | {' | '.join(cells)} |"


def breakdown_row(chip, core, op):
    """Splits Saber's cycles by whether the multiplier's clock gate is open."""
    job = Target().official_job(op, 0)
    chip.reset()
    chip.load(job)
    gate = min((path for path in chip.gate_edges() if "u_multiplier" in path), key=len)
    clocked, edges, pins, done = "", chip.gate_edges()[gate], START | op_pins(job.opcode), False
    while not done:
        done, pins = chip.hold(pins, 1) & DONE, 0
        before, edges = edges, chip.gate_edges()[gate]
        clocked += "1" if edges > before else "0"
    lead, working, tail = clocked.index("1"), clocked.count("1"), clocked[::-1].index("1")
    waiting = len(clocked) - lead - working - tail
    return f"| {core} | {op} | {lead} | {working} | {waiting} | {tail} | {working / len(clocked):.0%} |"


if __name__ == "__main__":
    verilator = find_tool("verilator") or sys.exit("this needs Verilator: run `make setup`")
    print(*map(totals_row, DESIGNS), "", sep="\n")
    for core in DESIGNS:
        chip = Chip(build(verilator, core))
        print(*(breakdown_row(chip, core, op) for op in OPERATIONS), sep="\n")
