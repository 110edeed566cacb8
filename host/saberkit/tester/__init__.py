"""The serial link to the Nucleo that drives the chip's pins.

with Tester.open(None, WallClock()) as tester:
    tester.set_clk2(ClockSource.MCU, 1e6)
    tester.enable_pins(True)  # Only once the I/O rail is up.
    tester.load(job)
    run = tester.run(job.opcode, timeout_s=0.1)
    passed = run.done and tester.check(job).wrong_bits == 0
"""

from saberkit.tester.errors import LinkError, LinkLapsed, TesterRebooted, Tripped
from saberkit.tester.ports import find_ports
from saberkit.tester.protocol import ClockSource, Oscillator, Pin, Trip
from saberkit.tester.results import CheckResult, Greeting, LoopResult, RunResult, Sample, Statistics, Vector
from saberkit.tester.tester import Tester
from saberkit.tester.witness import Witness

__all__ = [
    "CheckResult",
    "ClockSource",
    "Greeting",
    "LinkError",
    "LinkLapsed",
    "LoopResult",
    "Oscillator",
    "Pin",
    "RunResult",
    "Sample",
    "Statistics",
    "Tester",
    "TesterRebooted",
    "Trip",
    "Tripped",
    "Vector",
    "Witness",
    "find_ports",
]
