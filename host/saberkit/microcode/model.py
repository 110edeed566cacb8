"""Operation code 4 for a word-level model of the chip."""

from collections.abc import Iterable

from saberkit.chip.job import MEMORY_WORDS
from saberkit.chip.layout import DESCRIPTOR_ADDRESS
from saberkit.errors import InputError
from saberkit.microcode.interpreter import Interpreter
from saberkit.microcode.isa import BLOCK_WORDS, DRAINS, STATUS_ADDRESS, Hash, Instruction, Op, Status
from saberkit.microcode.units import SOUND, Units

_WATCHDOG_CYCLES = 1 << 14
_FIXED_CYCLES = 16
_ISSUE_CYCLES = 8
_LONGEST_PRODUCT = 1270
_RATE_WORDS = {Hash.SHA3_256: 17, Hash.SHA3_512: 9, Hash.SHAKE128: 21}
# Cycles for a product, a permutation and a drain, and for each word that is hashed or copied.
_COSTS = {
    "schoolbook": (274, 24, 50, 1, 1.0),
    "wide": (104, 12, 30, 1, 0.5),
    "toomcook": (1190, 24, 130, 3, 2.0),
    "karatsuba": (92, 12, 36, 1, 0.5),
}


def execute(memory: list[int], core: str, units: Units = SOUND) -> int:
    """Run the program that the descriptor word points to, in place, and leave its status word.

    The words are exact. The cycles returned are an estimate, since only the RTL knows how far
    instructions overlap. A program that breaks a rule of the schedule stalls, where the chip's
    result is undefined.
    """
    status, address, cycles = _run(memory, core, units)
    memory[STATUS_ADDRESS] = status.word(address)
    return _FIXED_CYCLES + cycles


def most_cycles(instructions: Iterable[Instruction]) -> int:
    """An upper bound for a program on any core.

    It takes the slowest core with no overlap, and doubles all but the products: units that share a
    bank wait for each other.
    """
    return _FIXED_CYCLES + sum(
        _LONGEST_PRODUCT if one.op == Op.MAC else 2 * _cycles(one, "toomcook") + _ISSUE_CYCLES
        for one in instructions
    )


def _run(memory: list[int], core: str, units: Units) -> tuple[Status, int, int]:
    if memory[DESCRIPTOR_ADDRESS] >= MEMORY_WORDS:
        return Status.DESCRIPTOR, DESCRIPTOR_ADDRESS, 0
    machine, cycles = Interpreter(memory, units=units), 0
    for address in range(memory[DESCRIPTOR_ADDRESS], MEMORY_WORDS):
        instruction = Instruction.decode(memory[address])
        if instruction is None:
            return Status.ILLEGAL, address, cycles
        try:
            machine.step(instruction)
        except InputError:
            break
        if instruction.op == Op.STOP:
            return Status.FINISHED, address, cycles
        cycles += _cycles(instruction, core)
    return Status.STALLED, address, cycles + _WATCHDOG_CYCLES


def _cycles(instruction: Instruction, core: str) -> int:
    product, permutation, drain, hashed, copied = _COSTS[core]
    words = instruction.count * BLOCK_WORDS
    if instruction.op == Op.MAC:
        return product
    if instruction.op in DRAINS:
        return drain
    if instruction.op in (Op.ABSORB, Op.HASH):
        rate = _RATE_WORDS[Hash(instruction.width)]
        return round(words * max(hashed, permutation / rate)) + permutation * (instruction.op == Op.HASH)
    if instruction.xof:
        return round(words * max(copied, 1, permutation / _RATE_WORDS[Hash.SHAKE128]))
    return round(words * copied)
