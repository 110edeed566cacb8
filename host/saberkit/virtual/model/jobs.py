"""The jobs that the host has uploaded, as in sk_job.c."""

from collections.abc import Sequence
from typing import NamedTuple

from saberkit.pins import MEMORY_WORDS
from saberkit.tester.protocol import MAX_SEGMENTS, MAX_WORDS, NO_ADDRESS, STORE_WORDS
from saberkit.virtual.model.sequences import Sequences

_Segment = tuple[int, Sequence[int]]


class Verdict(NamedTuple):
    wrong_bits: int = 0
    first_wrong_address: int = NO_ADDRESS

    def compared(self, address: int, found: Sequence[int], expected: Sequence[int]) -> "Verdict":
        if found == expected:
            return self
        wrong = [got ^ wanted for got, wanted in zip(found, expected, strict=True)]
        first = next((address + index for index, bits in enumerate(wrong) if bits), NO_ADDRESS)
        return Verdict(self.wrong_bits + sum(map(int.bit_count, wrong)), min(self.first_wrong_address, first))


class StoredJob(NamedTuple):
    spoil: int
    inputs: list[_Segment]
    expected: list[_Segment]


class Store:
    def __init__(self) -> None:
        self.words = [0] * STORE_WORDS
        self._stale = Verdict()

    def job_at(self, place: int) -> StoredJob | None:
        """None unless a job starts there, and lies within both the store and the chip's memory."""
        if place + 2 >= STORE_WORDS:
            return None
        inputs, expected = _halves(self.words[place])
        if not expected or inputs + expected > MAX_SEGMENTS:
            return None
        segments: list[_Segment] = []
        at = place + 2
        for _ in range(inputs + expected):
            address, count = _halves(self.words[at]) if at < STORE_WORDS else (0, 0)
            at += 1 + count
            if not count or address + count > MEMORY_WORDS or at > STORE_WORDS:
                return None
            segments.append((address, self.words[at - count : at]))
        return StoredJob(self.words[place + 1], segments[:inputs], segments[inputs:])

    def load(self, job: StoredJob, pins: Sequences) -> None:
        for address, words in job.expected:
            pins.write(range(address, address + len(words)), [job.spoil] * len(words), fill=True)
        address, words = job.expected[-1]
        witness = address + len(words) - 1
        found = pins.read(witness, 1)
        self._stale = Verdict().compared(witness, found, [job.spoil]) if found[0] == words[-1] else Verdict()
        for address, words in reversed(job.inputs):
            pins.write(range(address, address + len(words))[::-1], words[::-1])

    def check(self, job: StoredJob, pins: Sequences) -> Verdict:
        verdict = self._stale
        for address, words in job.expected:
            for start in range(0, len(words), MAX_WORDS):
                part = words[start : start + MAX_WORDS]
                verdict = verdict.compared(address + start, pins.read(address + start, len(part)), part)
        return verdict


def _halves(word: int) -> tuple[int, int]:
    return word & 0xFFFF, word >> 16 & 0xFFFF
