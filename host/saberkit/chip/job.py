"""Words, runs of words, and a test of the chip made from them."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from saberkit.errors import InputError
from saberkit.pins import DATA_BITS
from saberkit.pins import MEMORY_WORDS as MEMORY_WORDS

WORD_BYTES = DATA_BITS // 8
WORD_MASK = (1 << DATA_BITS) - 1


def check_span(address: int, count: int) -> None:
    if not 0 <= address < MEMORY_WORDS:
        raise InputError(f"address {address} is outside the memory, 0 to {MEMORY_WORDS - 1}")
    if count < 1:
        raise InputError(f"the number of words must be at least 1, not {count}")
    if address + count > MEMORY_WORDS:
        raise InputError(f"{count} words from address {address} run past address {MEMORY_WORDS - 1}")


def to_bytes(words: Sequence[int]) -> bytes:
    """The first byte of a string is the least significant byte of its first word."""
    return struct.pack(f"<{len(words)}Q", *words)


@dataclass(frozen=True)
class Segment:
    """Words at consecutive addresses."""

    address: int
    words: tuple[int, ...]

    def __post_init__(self) -> None:
        check_span(self.address, len(self.words))
        if min(self.words) < 0 or max(self.words) > WORD_MASK:
            raise InputError("a word must fit in 64 bits and not be negative")

    @classmethod
    def from_bytes(cls, address: int, data: bytes) -> Self:
        return cls(address, struct.unpack(f"<{len(data) // WORD_BYTES}Q", data))


@dataclass(frozen=True)
class Job:
    """Write `inputs`, run `opcode` (the pins crypto_op_3, _2, _1), and the memory holds `expected`."""

    name: str
    opcode: int
    inputs: tuple[Segment, ...]
    expected: tuple[Segment, ...]
