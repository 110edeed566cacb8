"""A test of all 1024 words of the chip's memory, through the pins.

First each word is given a value of its own, which shows any word that answers for another. Then come
their complements, and March C-, which finds stuck, slow and coupled cells.
"""

import hashlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from saberkit.bench import Bench
from saberkit.chip import MEMORY_WORDS, Segment, published
from saberkit.chip.job import WORD_BYTES, WORD_MASK
from saberkit.experiments.single import Conditions, Result, require_memory, set_point
from saberkit.tester import Tester

# Neighbouring bits differ, so that a bridge inside a word shows too.
_ZERO = 0x5555_5555_5555_5555
_ONE = _ZERO ^ WORD_MASK
_UP, _DOWN = range(MEMORY_WORDS), range(MEMORY_WORDS)[::-1]
# The order of the addresses, and what is written to each after it has been read.
_MARCH_ELEMENTS = ((_UP, _ONE), (_UP, _ZERO), (_DOWN, _ONE), (_DOWN, _ZERO))
_OWN_WORDS = Segment.from_bytes(0, hashlib.shake_128(b"march").digest(WORD_BYTES * MEMORY_WORDS)).words
_ERRATA_SETS = tuple(map(frozenset, ((), ("e1",), ("e2",), ("e1", "e2"))))


@dataclass(frozen=True)
class WrongWord:
    address: int
    expected: int
    found: int


@dataclass(frozen=True)
class MarchResult(Result):
    """`errata` holds those of E1 and E2 that the memory showed, and that the test then allowed for."""

    wrong: tuple[WrongWord, ...]
    errata: frozenset[str]

    def values(self) -> dict[str, object]:
        return {"passed": self.passed, "finding": self.finding}

    @property
    def passed(self) -> bool:
        return not self.wrong

    @property
    def aliased(self) -> bool:
        """Whether some word answers for another."""
        return _aliasing(self.wrong) is not None

    @property
    def finding(self) -> str:
        """What was found, in a sentence."""
        if self.wrong:
            return _aliasing(self.wrong) or _bad_cells(self.wrong)
        allowing = (
            f", allowing for {' and '.join(sorted(map(str.upper, self.errata)))}" if self.errata else ""
        )
        hidden = "; E1 hides word 768" if "e1" in self.errata else ""
        return f"all {MEMORY_WORDS} words pass March C- with no aliases{allowing}{hidden}"


class _Shadow:
    """What a sound memory with these errata holds."""

    def __init__(self, errata: frozenset[str], words: Sequence[int]) -> None:
        self.errata = errata
        self._reads = published.READ_ALIASES if "e1" in errata else {}
        self._writes = published.WRITE_ALIASES if "e2" in errata else {}
        self._words = [0] * MEMORY_WORDS
        self.write(0, words)

    def write(self, first: int, words: Sequence[int]) -> None:
        for address, word in enumerate(words, first):
            self._words[address] = self._words[self._writes.get(address, address)] = word

    def compare(self, first: int, found: Sequence[int]) -> list[WrongWord]:
        expected = (self._words[self._reads.get(at, at)] for at in range(first, first + len(found)))
        pairs = enumerate(zip(expected, found, strict=True), first)
        return [WrongWord(address, wanted, word) for address, (wanted, word) in pairs if wanted != word]


def march_test(
    bench: Bench, allowed: Collection[str] | None = None, freq_hz: float | None = None, *, quick: bool = False
) -> MarchResult:
    """Test the memory, losing its content. An unpowered chip is brought up at its nominal voltage.

    `allowed` names the errata that are no failure. By default they are those that the bench file lists,
    or any on a `published` chip. With `freq_hz`, the words are written and read with clk2 at that frequency.
    A `quick` test leaves out March C-.
    """
    tester, allowed = require_memory(bench), bench.chip.tolerated_errata if allowed is None else allowed
    set_point(bench, freq_hz=freq_hz)
    if freq_hz is None:
        bench.clk2.from_tester()
    tester.write(0, _OWN_WORDS)
    found = tester.read(0, MEMORY_WORDS)
    shadows = (_Shadow(errata, _OWN_WORDS) for errata in _ERRATA_SETS if errata <= set(allowed))
    shadow = min(shadows, key=lambda candidate: len(candidate.compare(0, found)))
    wrong = shadow.compare(0, found)
    if not _aliasing(wrong):
        wrong += _complements(tester, shadow)
    conditions = Conditions(bench.vdd_v, freq_hz, bench.basis)
    if not (wrong or quick):
        wrong = _march(tester, shadow)
    return MarchResult(tuple(wrong), shadow.errata, conditions=conditions)


def _complements(tester: Tester, shadow: _Shadow) -> list[WrongWord]:
    words = [word ^ WORD_MASK for word in _OWN_WORDS]
    tester.write(0, words)
    shadow.write(0, words)
    return shadow.compare(0, tester.read(0, MEMORY_WORDS))


def _march(tester: Tester, shadow: _Shadow) -> list[WrongWord]:
    tester.fill(0, MEMORY_WORDS, _ZERO)
    shadow.write(0, [_ZERO] * MEMORY_WORDS)
    wrong = []
    for addresses, word in _MARCH_ELEMENTS:
        for address in addresses:
            wrong += shadow.compare(address, tester.read(address, 1))
            tester.write(address, [word])
            shadow.write(address, [word])
    return wrong + shadow.compare(0, tester.read(0, MEMORY_WORDS))


def _aliasing(wrong: Sequence[WrongWord]) -> str | None:
    owners = {word: address for address, word in enumerate(_OWN_WORDS)}
    aliases = [(word.address, owners[word.found]) for word in wrong if word.found in owners]
    if not aliases:
        return None
    example = "word {} reads what was written to word {}".format(*aliases[0])
    difference, count = Counter(address ^ owner for address, owner in aliases).most_common(1)[0]
    if difference.bit_count() == 1 and count > MEMORY_WORDS // 4:
        return f"address bit {difference.bit_length() - 1} has no effect: {example}"
    if {address for address, _ in aliases} <= set(published.READ_ALIASES):
        return f"{example}, as under the errata of the published chip (chip.profile and chip.errata)"
    return f"{len(aliases)} addresses are aliases: {example}"


def _bad_cells(wrong: Sequence[WrongWord]) -> str:
    first, addresses = wrong[0], {word.address for word in wrong}
    differences = {word.expected ^ word.found for word in wrong}
    bits = first.expected ^ first.found
    if len(differences) > 1 or bits.bit_count() > 1:
        example = f"word {first.address} reads {first.found:016x}, not {first.expected:016x}"
        return f"{len(addresses)} of {MEMORY_WORDS} words read back wrong; {example}"
    levels = {int(bool(word.found & bits)) for word in wrong}
    state = f"reads {levels.pop()} whatever is written" if len(levels) == 1 else "changes by itself"
    where = (
        f"word {first.address}" if len(addresses) == 1 else f"{len(addresses)} words, from {min(addresses)},"
    )
    return f"bit {bits.bit_length() - 1} of {where} {state}"
