"""The word that our chip gives after a reset, until an address is latched. It needs no clk2."""

from dataclasses import dataclass

from saberkit.names import DESIGNS
from saberkit.pins import CLK1, DATA_BITS, READ_LEAD_EDGES, SHIFT_OUT, open_gates_rows
from saberkit.tester import Tester

_SIGNATURE = 0x5ABE12 << 8
_DESIGN, _FPGA, _GATES_OPEN = 0b0011, 0b0100, 0b1000


@dataclass(frozen=True)
class Identity:
    design: str
    fpga: bool = False
    gates_open: bool = False

    @property
    def word(self) -> int:
        return _SIGNATURE | DESIGNS.index(self.design) | _FPGA * self.fpga | _GATES_OPEN * self.gates_open


def read_identity(tester: Tester) -> Identity | None:
    """None from an empty socket, a dead die or another design.

    The key is sent first, so `gates_open` tells whether the chip obeys it. The reset afterwards undoes it.
    """
    rows = [*open_gates_rows(), *[SHIFT_OUT] * (READ_LEAD_EDGES + DATA_BITS)]
    samples = tester.drive((pins | clk1, 0) for pins in rows for clk1 in (0, CLK1))
    word = sum(sample.dout << bit for bit, sample in enumerate(samples[1::2][-DATA_BITS:]))
    identity = Identity(DESIGNS[word & _DESIGN], bool(word & _FPGA), bool(word & _GATES_OPEN))
    return identity if identity.word == word else None
