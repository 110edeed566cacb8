"""Simulates both supply rails with the circuit that the schematic holds, so that the two cannot differ."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from boardtools.kicad import Netlist
from boardtools.spice import Trace, simulate

# The interlock's and the two supplies' sheets, and what else hangs on the rails. The translators' gate and
# its LED, the connectors and the test points do nothing to them.
SIMULATED = re.compile(r"(?!U301|R30[12]|D301)[RCDQU][378]\d\d|C50[78]|R519|R901|C9(0[89]|10)")

Waveform = Sequence[tuple[float, float]]
"""Corners of (seconds, value). It starts at zero, and stays at its last value."""

USB_ON: Waveform = [(10e-6, 4.8)]
SETTLED_S = 3e-3
"""From then on every threshold is steady, if +5 V came at once."""


class Rails(NamedTuple):
    seconds: Trace
    vcore: Trace
    vio: Trace
    core_ok: Trace
    io_ok: Trace
    core_trip: Trace
    io_trip: Trace
    core_feed: Trace
    io_feed: Trace
    core_watched: Trace


def _element(netlist: Netlist, part: str) -> str:
    value = netlist.values[part]
    by_number = sorted((int(pin), net) for (owner, pin), net in netlist.nets.items() if owner == part)
    nodes = ["0" if net == "GND" else re.sub(r"\W", "_", net.replace("+", "p")) for _, net in by_number]
    if part[0] in "QU":
        return f"X{part} {' '.join(nodes)} {value}"
    # A diode's pin 1 is its cathode, and SPICE reads M as milli.
    return f"{part} {nodes[1]} {nodes[0]} {value.replace('M', 'meg')}"


def step(at_s: float, before: float, after: float, takes_s: float = 100e-6) -> list[tuple[float, float]]:
    return [(at_s, before), (at_s + takes_s, after)]


def simulate_rails(
    netlist: Netlist,
    *,
    core: Waveform = (),
    io: Waveform = (),
    five: Waveform = USB_ON,
    arm: Waveform = (),
    enable: Waveform = (),
    load: Waveform = (),
    **parameters: float,
) -> Rails:
    """The supplies are in volts, `trip_arm` and `io_enable` are 0 or 1, and the chip's load is in amperes."""
    waveforms = {"core": core, "io": io, "five": five, "arm": arm, "enable": enable, "load": load}
    stimuli = (
        f"V{name} {name} 0 pwl(0 0 {' '.join(f'{seconds} {value}' for seconds, value in corners)})\n"
        for name, corners in waveforms.items()
    )
    board = (_element(netlist, part) + "\n" for part in netlist.values if SIMULATED.fullmatch(part))
    return Rails(
        *simulate("rails", {"board.inc": "".join(board), "stimuli.inc": "".join(stimuli)}, **parameters)
    )
