"""The serial port and the memory, through which everything else is seen."""

from collections.abc import Sequence
from functools import partial

from saberkit.chip import MEMORY_WORDS, published
from saberkit.chip.job import WORD_MASK
from saberkit.experiments.diagnosis.result import LINK, MEMORY, SEQUENCER, SERIAL, Check, WrongValue
from saberkit.experiments.diagnosis.rig import Rig, Suspicion
from saberkit.experiments.march import MarchResult, WrongWord
from saberkit.profiles import SaberChip
from saberkit.profiles.identity import read_identity
from saberkit.profiles.saber import OurChip
from saberkit_base.rows import Outcome

_NAME = "memory through the serial port"
_BANKS = 4
_BANK_WORDS = MEMORY_WORDS // _BANKS
_WIRES = "A bad wire or a dead die looks the same: try `saberkit bringup`."


def judge_march(rig: Rig, march: MarchResult) -> tuple[Check, Suspicion | None]:
    if march.passed:
        return Check(_NAME, Outcome.PASS), None
    first, addresses = march.wrong[0], {word.address for word in march.wrong}
    is_saber = isinstance(rig.bench.chip, SaberChip)
    blocks: tuple[str, ...]
    if march.aliased:
        blocks, reason = (MEMORY, SERIAL), "Addresses pass through both."
    elif len(addresses) <= MEMORY_WORDS - _BANK_WORDS:
        blocks, reason = (MEMORY,), "Other words are right, so the port works."
        reason = _bank(addresses) * is_saber + reason
    elif isinstance(rig.bench.chip, OurChip) and not _port_answers(rig):
        blocks, reason = (SERIAL,), f"Its identity is wrong too, which needs no other block. {_WIRES}"
    else:
        blocks, reason = (SERIAL, MEMORY), f"Every word passes through both. {_WIRES}"
    if is_saber and len(blocks) > 1 and len({word.expected ^ word.found for word in march.wrong}) > 1:
        blocks += (SEQUENCER,)  # it takes the memory from the port while it runs
    check = Check(_NAME, Outcome.WRONG, WrongValue("the pattern", first.address, first.expected, first.found))
    return check, Suspicion(blocks, f"{march.finding}. {reason}", check, partial(_holds, march.wrong))


def _port_answers(rig: Rig) -> bool:
    """The identity shows that the port shifts out, and its obeying the key that it shifts in."""
    identity = read_identity(rig.bench.tester)
    return identity is not None and identity.gates_open


def _bank(addresses: set[int]) -> str:
    """Our fast designs deal the words to the banks in turn. The others give each bank a run of them."""
    for banks in ({at // _BANK_WORDS for at in addresses}, {at % _BANKS for at in addresses}):
        if len(banks) == 1 and len(addresses) > _BANKS:
            return f"All are in bank {banks.pop()}. "
    return ""


def _holds(wrong: Sequence[WrongWord], rig: Rig) -> bool:
    """Whether a word that failed keeps its value, while each word one address bit away gets the opposite."""
    word = next((word for word in wrong if word.address not in published.READ_ALIASES), wrong[0])
    tester = rig.bench.tester
    rig.for_access()
    tester.write(word.address, [word.expected])
    for bit in range(MEMORY_WORDS.bit_length() - 1):
        tester.write(word.address ^ 1 << bit, [word.expected ^ WORD_MASK])
    return tester.read(word.address, 1) == [word.expected]


def judge_patterns(rig: Rig) -> tuple[Check, Suspicion | None]:
    """For a chip with a link of its own, which tells only how many bits are wrong."""
    bad, total = _bad_bits(rig), rig.bench.chip.memory_bits
    check = Check("memory through the link", Outcome.WRONG if bad else Outcome.PASS)
    evidence = f"{bad} of {total} bits read back wrong."
    return check, Suspicion((MEMORY, LINK), evidence, check, lambda rig: not _bad_bits(rig)) if bad else None


def _bad_bits(rig: Rig) -> int:
    chip, link, bad = rig.bench.chip, rig.bench.link, 0
    rig.for_access()
    for inverted in (False, True):
        chip.write_pattern(link, inverted)
        bad += chip.count_bad_bits(link, inverted)
    return bad
