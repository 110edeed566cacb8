"""Drives the Verilated chip through its 16 pins, by the sequences of docs/chip-interface.md.

It reads that page independently of the host's own sequences, and orders the pins as the pin traces do.
"""

import ctypes
import os
import subprocess
from functools import cache
from pathlib import Path

import numpy as np

from saberkit.cache import cached, digest
from saberkit.chip import Segment
from saberkit.names import DESIGNS

TB = Path(__file__).resolve().parent
FILE_LIST = TB.parent / "saber_chip.f"
RST, START, WE, CONT, ADDR, ADDR_READY, DIN, LAD1, LAD2, OP_1, OP_2, OP_3 = (2048 >> n for n in range(12))
DOUT, DONE = 1, 2
READ = LAD1 | LAD2
OPEN_GATES_KEY = int.from_bytes(b"OPEN", "little")


def sources(cells="generic"):
    names = FILE_LIST.read_text().replace("cells/generic/", f"cells/{cells}/").split()
    return [FILE_LIST.parent / name for name in names]


@cache
def build(verilator, core, clock_gating=True):
    """The library for one core. It is kept in the kit's cache, for all tests and workers to share."""
    files = [*sources(), TB / "gate_probe.sv", TB / "pins.cpp"]
    options = [
        *("--cc", "--exe", "--build", "--assert", "--top-module", "saber_chip", "-o", "pins.so"),
        *(f"-GCore={DESIGNS.index(core)}", f"-GClockGating=1'b{clock_gating:d}"),
        *("--x-initial", "unique", "--x-assign", "unique", "--output-split", "0"),
        *("-CFLAGS", "-fPIC -fvisibility-inlines-hidden", "-LDFLAGS", "-shared -Wl,-Bsymbolic"),
        *("-MAKEFLAGS", "OPT_FAST=-O1 OPT_GLOBAL=-O0"),
    ]
    version = subprocess.run([verilator, "--version"], capture_output=True, check=True).stdout

    def make(library):
        path = os.pathsep.join([str(Path(verilator).parent), os.environ["PATH"]])
        command = [verilator, *options, "--Mdir", library.parent, *files]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PATH": path})
        assert done.returncode == 0, done.stderr
        library.with_name("pins.so").rename(library)

    return cached(f"rtl-tests/{core}-{digest(version, *options, *files)}.so", make)


def op_pins(opcode):
    return sum(pin for bit, pin in enumerate((OP_1, OP_2, OP_3)) if opcode >> bit & 1)


def shift_address(address):
    return [LAD1 | ADDR * (address >> bit & 1) for bit in range(10)]


def shift_data(word):
    return [LAD2 | DIN * (word >> bit & 1) for bit in range(64)]


def word_of(outputs):
    return int.from_bytes(np.packbits(outputs & DOUT, bitorder="little").tobytes(), "little")


class Chip:
    """A chip just powered up, with noise in every register and word. Only one of a build lives at a time."""

    def __init__(self, library, seed=1, pins=0):
        self._library = ctypes.CDLL(str(library))
        self._library.gate_path.restype = ctypes.c_char_p
        self._library.gate_edges.restype = ctypes.c_uint64
        self._library.power_up(seed, pins)
        self.before, self.after = 0, 1  # clk2 edges on each side of a clk1 edge

    def _play(self, rows, *edges):
        rows = np.array(rows, np.uint16)
        self._library.play(rows.ctypes.data_as(ctypes.c_void_p), len(rows), *edges)
        assert not self._library.failed_assertions(), "the output names the RTL's assertion"
        return rows

    def play(self, rows):
        """One clk1 cycle for each row of pins; returns the outputs after each."""
        return self._play(rows, self.before, 1, self.after)

    def hold(self, pins, edges):
        """Hold the pins for some clk2 edges, with clk1 stopped; returns the outputs."""
        return self._play([pins], 0, 0, edges)[0]

    def wait_done(self, pins=0, limit=60_000):
        edges = self._library.wait_done(pins, limit)
        assert not self._library.failed_assertions(), "the output names the RTL's assertion"
        assert edges > 0, "done never rose"
        return edges

    def reset(self):
        self.play([RST, 0])

    def open_gates(self, key=OPEN_GATES_KEY):
        self.play([*shift_data(key)[:32], DIN, 0, 0])

    def identity(self):
        """What a read gives before any address has been latched."""
        return word_of(self.play([0, *[READ] * 67, 0])[4:68])

    def write(self, segment):
        rows = []
        for address, word in enumerate(segment.words, segment.address):
            rows += [*shift_data(word), *shift_address(address), ADDR_READY, WE, 0]
        self.play([*rows, 0])  # the last word lands on the third clk2 edge of `we`

    def read(self, address, count=1):
        rows = []
        for at in range(address, address + count):
            rows += [*shift_address(at), *[ADDR_READY] * 3, *[READ] * 67, 0]
        return Segment(address, tuple(word_of(row[16:80]) for row in self.play(rows).reshape(count, 81)))

    def run(self, opcode):
        """The clk2 edges to done, with the one that accepts start."""
        self.hold(op_pins(opcode) | START, 1)
        return 1 + self.wait_done()

    def load(self, job):
        """Write the inputs, and spoil the outputs so that an old answer cannot pass."""
        for segment in job.expected:
            self.write(Segment(segment.address, tuple(word ^ (2**64 - 1) for word in segment.words)))
        for segment in job.inputs:
            self.write(segment)

    def results(self, job):
        return tuple(self.read(segment.address, len(segment.words)) for segment in job.expected)

    def check(self, job):
        """Run a job from reset and compare every word; returns its cycles."""
        self.reset()
        self.load(job)
        cycles = self.run(job.opcode)
        assert self.results(job) == job.expected, f"{job.name} gave wrong words"
        return cycles

    def gate_edges(self):
        """The edges so far through each clock gate, by its path under the top."""
        edges = {}
        for gate in range(self._library.gate_count()):
            path = self._library.gate_path(gate).decode().split("saber_chip.")[1].removesuffix(".u_probe")
            edges[path] = self._library.gate_edges(gate)
        return edges
