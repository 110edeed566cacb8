"""The chip's pin protocol: its pins, the size of its memory, and the order of the serial strobes.

docs/chip-interface.md explains it. Everything in Python takes these facts from here, and
firmware/test/test_pin_protocol.py holds the copies in C, C++ and the board's pin table to them.

A *row* is the state of the inputs during one period of clk1, as a mask of pins with clk1 itself low. Our chip
acts on the third clk2 edge after a strobe, so keep clk2 going for two more rows after the last write.
"""

from collections.abc import Iterable
from enum import IntFlag


class Pin(IntFlag):
    """The chip's inputs, but for clk2."""

    CLK1 = 1 << 0
    RST = 1 << 1
    LAD1 = 1 << 2
    LAD2 = 1 << 3
    ADDR = 1 << 4
    DIN = 1 << 5
    ADDR_READY = 1 << 6
    WE = 1 << 7
    START = 1 << 8
    CONT = 1 << 9
    CRYPTO_OP_1 = 1 << 10
    CRYPTO_OP_2 = 1 << 11
    CRYPTO_OP_3 = 1 << 12


class Sense(IntFlag):
    """The chip's outputs."""

    DOUT = 1 << 0
    DONE = 1 << 1


# The same masks as plain integers, on which arithmetic is many times faster than on flags.
CLK1, RST, LAD1, LAD2, ADDR, DIN, ADDR_READY, WE, START, CONT, OPCODE_BIT = map(int, list(Pin)[:11])
DOUT, DONE = map(int, Sense)
ALL_PINS = (1 << len(Pin)) - 1

# As the schematic and the RTL spell them, in the order of their bits.
INPUT_NAMES = tuple(name.lower() for name in Pin.__members__)
OUTPUT_NAMES = tuple(name.lower() for name in Sense.__members__)
# A mask of *wires* holds the inputs, and above them the outputs.
WIRE_NAMES = INPUT_NAMES + OUTPUT_NAMES
OUTPUT_SHIFT = len(Pin)

ADDRESS_BITS = 10
DATA_BITS = 64
MEMORY_WORDS = 1 << ADDRESS_BITS
MAX_OPCODE = ALL_PINS // OPCODE_BIT

# What lad1 and lad2 make of a clk1 edge. With both low, it restarts the read sequence.
SHIFT_ADDRESS = LAD1
SHIFT_DATA = LAD2
SHIFT_OUT = LAD1 | LAD2

# The read sequence: some edges that give nothing yet, one for each bit, and one that restarts it.
READ_LEAD_EDGES = 3
READ_EDGES = READ_LEAD_EDGES + DATA_BITS + 1
# The last 32 bits shifted in as data, which open every clock gate of our chip until its next reset.
OPEN_GATES_KEY = int.from_bytes(b"OPEN", "little")
KEY_BITS = 32

# A read latches its address on one edge, and needs a clk2 edge after each of two more.
_LATCH_EDGES = 3
# Which of `read_rows` give the word's bits on dout.
_BIT_ROWS = slice(-2 - DATA_BITS, -2)


def opcode_pins(opcode: int) -> int:
    return opcode * OPCODE_BIT


def opcode_of(pins: int) -> int:
    return pins // OPCODE_BIT & MAX_OPCODE


def address_rows(address: int) -> list[int]:
    """Shifts in an address, least significant bit first."""
    return [SHIFT_ADDRESS | ADDR * (address >> bit & 1) for bit in range(ADDRESS_BITS)]


def data_rows(word: int) -> list[int]:
    return [SHIFT_DATA | DIN * (word >> bit & 1) for bit in range(DATA_BITS)]


def open_gates_rows() -> list[int]:
    return [*data_rows(OPEN_GATES_KEY)[:KEY_BITS], DIN]


def write_rows(address: int, word: int, meanwhile: Iterable[int] = ()) -> list[int]:
    """Writes one word, given a clk2 edge in each row. `meanwhile` comes between latching and writing."""
    return [*data_rows(word), *address_rows(address), ADDR_READY, *meanwhile, WE, 0]


def read_rows(address: int) -> list[int]:
    """Reads one word, given a clk2 edge in each row. `word_from` finds it among the outputs."""
    return [*address_rows(address), *[ADDR_READY] * _LATCH_EDGES, *[SHIFT_OUT] * READ_EDGES, 0]


def word_from(outputs: Iterable[int]) -> int:
    """The word in the outputs that were sampled after each of `read_rows`."""
    return sum((int(sensed) & DOUT) << bit for bit, sensed in enumerate(list(outputs)[_BIT_ROWS]))
