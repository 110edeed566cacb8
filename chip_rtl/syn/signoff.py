"""Times one core under saber_chip.sdc, setup and hold, and says what is left for layout to mend."""

import argparse
import re
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from saberkit.errors import SaberkitError
from saberkit.estimate import tools
from saberkit.estimate.flow import mapped_verilog
from saberkit.estimate.technology import Technology, load_technology

_LABEL = re.compile(r"^// (c\d+)_\*: (.*)$", re.MULTILINE)
_END = re.compile(r"^(max|min|pins)\|([^|]*)\|([^|]*)\|(\S+)$", re.MULTILINE)


@dataclass(frozen=True)
class Endpoint:
    check: str  # OpenSTA's name, such as setup, hold, recovery or removal
    pin: str
    place: str  # the register, RAM or gate in the RTL
    slack_ns: float


@dataclass(frozen=True)
class Timing:
    late: list[Endpoint]  # the checks on the slowest paths
    early: list[Endpoint]  # and on the fastest
    sampling: set[str]  # what the asynchronous pins reach
    unconstrained: list[str]


def time_netlist(verilog: str, technology: Technology, period_ns: float) -> Timing:
    """`verilog` is headed by the RTL's names for its cells, as `saberkit estimate` writes it."""
    settings = f"set libraries {{{' '.join(technology.files)}}}\nset clk2_period {period_ns}\n"
    files = {"netlist.v": verilog, "saber_chip.sdc": tools.script("saber_chip.sdc")}
    files["signoff.tcl"] = settings + tools.script("signoff.tcl")
    with tools.workspace(technology.files | files) as folder:
        output = tools.run("sta", "-no_init", "-no_splash", "-exit", "signoff.tcl", folder=folder)
    # OpenSTA carries on after an error, and exits with status 0.
    problems = re.findall(r"^Error.*|^.*black box.*", output, re.MULTILINE)
    if problems or "timing finished" not in output:
        raise tools.failure("sta", "\n".join(problems) or output)
    labels = dict(_LABEL.findall(verilog))
    ends = defaultdict(list)
    for tag, check, pin, slack in _END.findall(output):
        ends[tag].append(Endpoint(check, pin, labels.get(pin.partition("_")[0], pin), float(slack)))
    unconstrained = re.findall(r"^untimed (.*)", output, re.MULTILINE)
    return Timing(ends["max"], ends["min"], {end.place for end in ends["pins"]}, unconstrained)


def describe(timing: Timing) -> list[str]:
    by_check = defaultdict(list)
    for end in timing.late + timing.early:
        by_check[end.check].append(end)
    lines = [f"{'Check':20}{'Endpoints':>10}{'Missed':>8}{'Slack, ns':>11}  Worst"]
    for check, ends in sorted(by_check.items()):
        worst, missed = min(ends, key=lambda end: end.slack_ns), sum(end.slack_ns < 0 for end in ends)
        lines.append(f"{check:20}{len(ends):>10}{missed:>8}{worst.slack_ns:>11.2f}  {worst.place}")
    if too_early := [end for end in timing.early if end.slack_ns < 0]:
        places = sorted({re.sub(r"\[\d+\]", "[*]", end.place) for end in too_early})
        pins = {end.pin for end in too_early}
        room = min((end.slack_ns for end in timing.late if end.pin in pins), default=float("inf"))
        lines.append(f"Layout must delay {len(pins)} inputs, with {room:.2f} ns of setup slack to spend, of:")
        lines += [f"  {place}" for place in places]
    lines.append(f"The asynchronous pins reach: {', '.join(sorted(timing.sampling))}")
    return [*lines, f"Unconstrained: {', '.join(timing.unconstrained) or 'nothing'}"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("core")
    parser.add_argument("corners", nargs="+", type=Path, help="Liberty files; the first is mapped to")
    parser.add_argument("--period", type=float, default=5.0, help="of clk2, in ns")
    options = parser.parse_args()
    try:
        verilog = mapped_verilog(options.core, options.corners[0])
        for corner in options.corners:
            timing = time_netlist(verilog, load_technology(corner), options.period)
            print(
                f"\n{options.core}, {corner.name}, clk2 at {options.period:g} ns", *describe(timing), sep="\n"
            )
    except SaberkitError as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
