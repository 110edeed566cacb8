"""What a program does to memory, one instruction after another.

The chip runs instructions concurrently. It gives this result for every program that `Schedule`
accepts.
"""

from collections.abc import Callable

import numpy as np

from saberkit.chip import nibbles
from saberkit.chip.job import WORD_BYTES, Segment, to_bytes
from saberkit.microcode.isa import BLOCK_WORDS, SECRET_BLOCKS, Hash, Instruction, Op, span
from saberkit.microcode.schedule import Schedule
from saberkit.microcode.units import SOUND, Units
from saberkit.saber import poly
from saberkit.saber.params import EPS_Q, N

_BLOCK_BYTES = BLOCK_WORDS * WORD_BYTES

# Told of the words about to be read, and whether they are a secret in the nibble format.
ReadHook = Callable[[range, bool], None]


class Interpreter:
    def __init__(self, memory: list[int], before_read: ReadHook | None = None, units: Units = SOUND) -> None:
        self.memory = memory
        self.written: set[int] = set()
        self._before_read = before_read
        self._units = units
        self._schedule = Schedule()
        self._message = b""
        self._output = b""
        self._sum = np.zeros(N, np.int64)
        self._finished: list[poly.Poly] = []
        self._differ = False

    def step(self, instruction: Instruction) -> None:
        """Raises `InputError` if the chip would stall here, or its result would depend on timing."""
        self._schedule.issue(instruction)
        if instruction.op in (Op.STOP, Op.WAIT):
            return
        result = self._compute(instruction, self._operand(instruction))
        if result:
            target = instruction.writes
            self.memory[target.start : target.stop] = Segment.from_bytes(target.start, result).words
            self.written.update(target)

    def _read(self, words: range, secret: bool = False) -> bytes:
        if self._before_read:
            self._before_read(words, secret)
        return to_bytes(self.memory[words.start : words.stop])

    def _operand(self, instruction: Instruction) -> bytes:
        if not instruction.xof:
            return self._read(span(instruction.a, instruction.count))
        size = instruction.count * _BLOCK_BYTES
        taken, self._output = self._output[:size], self._output[size:]
        return taken

    def _compute(self, i: Instruction, operand: bytes) -> bytes | None:
        match i.op:
            case Op.ABSORB | Op.HASH:
                self._absorb(i, operand)
            case Op.MAC:
                self._multiply(i, operand)
            case Op.VERIFY:
                self._differ = operand != self._read(span(i.b, i.count))
            case Op.SELECT:
                other = self._read(span(i.b, i.count))
                return other if self._differ else operand
            case Op.COPY:
                return operand
            case Op.SAMPLE:
                return nibbles.encode(self._units.sample(operand, i.width))
            case _:
                return self._drain(i, self._finished.pop(0), operand)
        return None

    def _absorb(self, i: Instruction, part: bytes) -> None:
        self._message += part
        if i.op == Op.HASH:
            self._output = self._units.hash(Hash(i.width), self._message, i.b * _BLOCK_BYTES)
            self._message = b""

    def _multiply(self, i: Instruction, public: bytes) -> None:
        secret = nibbles.decode(self._read(span(i.b, SECRET_BLOCKS), secret=True), 5 if i.fives else 4)
        self._sum = self._sum + self._units.multiply(poly.unpack(public, i.width)[0], i.width, secret[0])
        if i.last:
            self._finished.append(self._sum)
            self._sum = np.zeros(N, np.int64)

    def _drain(self, i: Instruction, total: poly.Poly, operand: bytes) -> bytes:
        if i.op == Op.ENCRYPT:
            return self._units.encrypt(total, operand, i.width)
        if i.op == Op.DECRYPT:
            return self._units.decrypt(total, operand, i.width)
        if operand:
            total = total + poly.unpack(operand, EPS_Q)
        return poly.pack(total, EPS_Q) if i.op == Op.STORE else self._units.round(total)
