"""The chip on IHP's cells in Icarus: four logic states, two unrelated clocks, and timing checks."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pins
from pins import ADDR_READY, READ, RST, START, WE, op_pins, shift_address, shift_data

from saberkit.cache import cached, digest
from saberkit.names import DESIGNS

HERE = Path(__file__).resolve().parent
CELLS = HERE / "ihp_cells.sv"
CLK1 = 2 * RST
_SAMPLE, _AWAIT_DONE = 1, 2

# Icarus reads too little SystemVerilog, so Yosys translates. It optimizes nothing that could hide an X.
# Wires are split by driver, since Icarus slows with the square of a wire that is driven in parts.
_TRANSLATE = """
read_slang --no-synthesis-define -D PORTS_ONLY --unroll-limit 100000 --top saber_chip -G Core={core} \
    --blackboxed-module sg13g2_slgcp_1 --blackboxed-module RM_IHPSG13_1P_64x64_c2_bm_bist \
    --blackboxed-module RM_IHPSG13_1P_256x64_c2_bm_bist --timescale 1ns/1ps -f design.f
opt_clean
splitnets -driver
write_verilog -noattr -sv chip.sv
"""


def _run(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
    return done.stdout


def build(need, core, sources=None):
    sources = [CELLS, *(sources or pins.sources("ihp"))]
    script = _TRANSLATE.format(core=DESIGNS.index(core))
    tools = [need("yosys"), need("iverilog")]

    def make(program):
        (program.parent / "design.f").write_text("\n".join(f'"{source}"' for source in sources))
        (program.parent / "translate.ys").write_text(script)
        _run([tools[0], "-Q", "translate.ys"], program.parent)
        files = [HERE / "bench.sv", CELLS, "chip.sv"]
        _run([tools[1], "-g2012", "-s", "bench", "-o", program, *files], program.parent)

    versions = [str(tool.resolve().stat().st_mtime_ns) for tool in tools]
    return cached(f"rtl-tests/{core}-{digest(script, *versions, HERE / 'bench.sv', *sources)}.vvp", make)


@dataclass
class Outcome:
    words: list  # None for one with an unknown bit
    runs: list  # the level of done, and the clk2 edges until then
    complaints: list  # of timing checks and assertions


class Firmware:
    """The stores that the first release's firmware makes, and their times. Chips must go on obeying it."""

    def __init__(self, clk1_hz, clk2_hz, strobe_periods=4):
        self._clk2_half_ps = round(0.5e12 / clk2_hz)
        # The odd picoseconds walk every pin's edges across clk2's period.
        self._half_ps = round(0.5e12 / clk1_hz) + 37
        self._settle_ps = max(round(strobe_periods * 2 * self._clk2_half_ps) + 1, self._half_ps)
        self._stores = []
        self._store(RST, self._settle_ps)

    def _store(self, levels, hold_ps, kind=0):
        self._stores.append(kind << 60 | levels << 44 | hold_ps)

    def _cycle(self, levels, strobe=False, kind=0):
        self._store(levels, self._half_ps)
        self._store(levels | CLK1, self._settle_ps if strobe else self._half_ps, kind)

    def _rest(self):
        self._store(0, self._settle_ps)
        self._store(RST, self._settle_ps)

    def _write(self, shifts):
        """Each word is stored during the first two shifts of the next."""
        self._store(0, self._settle_ps)
        for index, rows in enumerate([*shifts, [0, 0]]):
            for edge, levels in enumerate(rows):
                strobe = (ADDR_READY, WE)[edge] if index and edge < 2 else 0
                self._cycle(levels | strobe, strobe == WE)
        self._rest()

    def write(self, segment):
        words = enumerate(segment.words, segment.address)
        self._write([shift_data(word) + shift_address(address) for address, word in words])

    def fill(self, address, count, word):
        later = [shift_address(at) for at in range(address + 1, address + count)]
        self._write([shift_data(word) + shift_address(address), *later])

    def read(self, address, count):
        self._store(0, self._settle_ps)
        self._cycle(0)
        for at in range(address, address + count):
            for levels in shift_address(at):
                self._cycle(levels)
            for edge in range(68):
                self._cycle(READ | ADDR_READY * (edge < 3), edge == 0, _SAMPLE * (3 <= edge < 67))
        self._rest()

    def run(self, opcode):
        self._store(op_pins(opcode), self._settle_ps)
        self._store(op_pins(opcode) | START, self._half_ps, _AWAIT_DONE)
        self._store(RST, self._settle_ps)

    def play(self, need, program, folder):
        (folder / "stores.hex").write_text("".join(f"{store:x}\n" for store in self._stores))
        output = _run([need("vvp"), "-n", program, f"+half_period_ps={self._clk2_half_ps}"], folder)
        bits = "".join(re.findall(r"^dout (.)", output, re.MULTILINE))
        words = [bits[at : at + 64][::-1] for at in range(0, len(bits), 64)]
        return Outcome(
            words=[int(word, 2) if word.isdigit() else None for word in words],
            runs=[(done, int(edges)) for done, edges in re.findall(r"^done (.) after (\d+)", output, re.M)],
            complaints=re.findall(r"^(?:violation|ERROR).*", output, re.MULTILINE),
        )
