"""What the two SABER chips do when they accept start, given the operation code and their memory."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from hashlib import shake_128
from typing import ClassVar

from saberkit.chip import Segment, behaviour, published
from saberkit.chip.cycles import cycles
from saberkit.chip.job import WORD_BYTES, to_bytes
from saberkit.chip.layout import DESCRIPTOR_ADDRESS, Layout, Region, layout_for, selected_layout
from saberkit.microcode import PROGRAM_OPCODE, STATUS_ADDRESS, execute
from saberkit.microcode.isa import Status
from saberkit.microcode.units import SOUND, Units
from saberkit.names import DESIGNS, ERRATA, OPERATIONS
from saberkit.saber import pke
from saberkit.saber.params import SEED_BYTES, Params
from saberkit.virtual import broken
from saberkit.virtual.operations import PROGRAM, Operation

_HASH_WORDS = 4
_REFUSAL_CYCLES = 6  # roughly, for a descriptor that names no variant
# The words that the fabricated chip uses for its work, and where its KeyGen leaves the matrix's word 308.
_PUBLISHED_WORKSPACE = {
    "keygen": (range(100, 620), range(772, 996)),
    "encaps": (range(200, 764),),
    "decaps": (range(352, 820),),
}
_MATRIX_WORD, _MATRIX_WORD_ADDRESS = 308, 512


@dataclass(frozen=True)
class ModelledOperation(Operation):
    """An operation that `sim:model` can carry out without RTL."""

    opcode: int
    cycles: int
    results: Callable[[], Sequence[Segment]]  # all that it writes, in order


@dataclass(frozen=True)
class OurSaber:
    design: str = DESIGNS[0]
    errata: frozenset[str] = frozenset()
    units: Units = SOUND

    operation_names: ClassVar[Sequence[str]] = OPERATIONS
    designs: ClassVar[Sequence[str]] = DESIGNS
    known_errata: ClassVar[Sequence[str]] = ()
    has_rtl: ClassVar[bool] = True  # in this project
    identifies_itself: ClassVar[bool] = True  # and opens its clock gates for the key
    first_opcode: ClassVar[int] = 1
    restart_cycles: ClassVar[int] = 1  # between the passes of a loop
    writes_once: ClassVar[bool] = True  # for each rise of we or new address, and not on every edge with we
    locks_memory_after: ClassVar[Sequence[str]] = ()  # operations after which no write lands until a reset

    def select(self, opcode: int, memory: Sequence[int]) -> ModelledOperation | None:
        if opcode < self.first_opcode:
            return None
        if opcode == PROGRAM_OPCODE:
            return _program(self.design, self.units, tuple(memory))
        layout = selected_layout(opcode, memory)
        if layout is None:
            status = Segment(STATUS_ADDRESS, (Status.DESCRIPTOR.word(DESCRIPTOR_ADDRESS),))
            flag = [STATUS_ADDRESS]
            return ModelledOperation(PROGRAM, flag, flag, opcode, _REFUSAL_CYCLES, lambda: [status])
        op, params = layout.op, layout.params
        inputs = tuple(to_bytes(memory[at.address : at.address + at.count]) for at in layout.inputs.values())
        outputs, results = _outputs(op, params), partial(_results, self, op, params, inputs)
        return ModelledOperation(op, outputs, outputs[-_HASH_WORDS:], opcode, self.cycles(layout), results)

    def cycles(self, layout: Layout) -> int:
        return cycles(self.design, layout.params, layout.op)

    def written(self, layout: Layout, values: behaviour.Values) -> list[Segment]:
        return _segments(layout.outputs, values)


@dataclass(frozen=True)
class PublishedSaber(OurSaber):
    """The fabricated chip of Imran et al., of which ours is a drop-in replacement."""

    designs = DESIGNS[:1]
    known_errata = ERRATA
    has_rtl = False
    identifies_itself = False
    first_opcode = 5
    restart_cycles = 2
    writes_once = False
    locks_memory_after = ("decaps",)

    def cycles(self, layout: Layout) -> int:
        return published.CYCLES[layout.op]

    def written(self, layout: Layout, values: behaviour.Values) -> list[Segment]:
        """The workspace holds stand-ins, but for the one word that E1 shows at the address of z."""
        noise = shake_128(values["pk_hash" if layout.op == "keygen" else "ss"])
        spans = _PUBLISHED_WORKSPACE[layout.op]
        segments = [Segment.from_bytes(span.start, noise.digest(WORD_BYTES * len(span))) for span in spans]
        if layout.op == "keygen":
            matrix = pke.expand_matrix(layout.params, values["pk"][-SEED_BYTES:])
            word = matrix[_MATRIX_WORD * WORD_BYTES :][:WORD_BYTES]
            segments.append(Segment.from_bytes(_MATRIX_WORD_ADDRESS, word))
        return segments + _segments({**layout.outputs, **published.SCRATCH[layout.op]}, values)


SABER_CHIPS: Mapping[str, type[OurSaber]] = {"saberkit": OurSaber, "published": PublishedSaber}


def _segments(regions: Mapping[str, Region], values: behaviour.Values) -> list[Segment]:
    return [Segment.from_bytes(at.address, values[name]) for name, at in regions.items()]


@cache
def _outputs(op: str, params: Params) -> Sequence[int]:
    """With the hash last."""
    regions = sorted(layout_for(op, params).outputs.items(), key=lambda item: item[0] in ("pk_hash", "ss"))
    return [address for _, at in regions for address in range(at.address, at.address + at.count)]


@lru_cache(maxsize=16)
def _program(design: str, units: Units, before: tuple[int, ...]) -> ModelledOperation:
    memory = list(before)
    count = execute(memory, design, units)
    changed = [address for address, word in enumerate(memory) if word != before[address]]
    results = [Segment(address, (memory[address],)) for address in changed]
    outputs = changed or [STATUS_ADDRESS]
    return ModelledOperation(PROGRAM, outputs, outputs, PROGRAM_OPCODE, count, lambda: results)


@lru_cache(maxsize=512)
def _results(chip: OurSaber, op: str, params: Params, inputs: tuple[bytes, ...]) -> Sequence[Segment]:
    layout = layout_for(op, params)
    named = dict(zip(layout.inputs, inputs, strict=True))
    if chip.units is SOUND:
        return chip.written(layout, behaviour.compute(layout, named, chip.errata))
    return chip.written(layout, broken.compute(layout, named, chip.errata, chip.units))
