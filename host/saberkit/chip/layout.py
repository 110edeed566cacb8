"""Where each operation keeps its inputs and outputs, and how it is started.

Saber uses the fabricated chip's operation codes and addresses. The other two variants use codes that
do nothing on that chip, and read their variant from the descriptor word.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from saberkit.chip.job import WORD_BYTES, Segment
from saberkit.names import OPERATIONS
from saberkit.saber.params import PARAMS, SABER, N, Params

DESCRIPTOR_ADDRESS = 1023
_HASH_WORDS = 4


@dataclass(frozen=True)
class Region:
    address: int
    count: int


@dataclass(frozen=True)
class Layout:
    """`setup` is written with the inputs. The secret `s` is in the nibble format."""

    op: str
    params: Params
    opcode: int
    inputs: Mapping[str, Region]
    outputs: Mapping[str, Region]
    setup: tuple[Segment, ...] = ()


def layout_for(op: str, params: Params) -> Layout:
    sizes = {
        "pk": params.pk_bytes // WORD_BYTES,
        "ct": params.ct_bytes // WORD_BYTES,
        "s": params.rank * N // 16,
    }

    def regions(**addresses: int) -> dict[str, Region]:
        return {name: Region(address, sizes.get(name, _HASH_WORDS)) for name, address in addresses.items()}

    drop_in = params == SABER
    if op == "keygen":
        inputs = regions(d=0, noise_seed=4)
        outputs = regions(pk_hash=772, pk=776, s=776 + sizes["pk"])
    elif op == "encaps":
        inputs = regions(pk=0, coins=140 if drop_in else 164)
        outputs = regions(ct=800, ss=800 + sizes["ct"])
    elif drop_in:
        inputs, outputs = regions(pk=0, z=124, s=128, ct=200, pk_hash=340), regions(ss=1008)
    else:
        inputs, outputs = regions(pk=0, z=164, s=168, ct=232, pk_hash=416), regions(ss=1008)
    index = OPERATIONS.index(op)
    if drop_in:
        return Layout(op, params, 5 + index, inputs, outputs)
    return Layout(op, params, 1 + index, inputs, outputs, (Segment(DESCRIPTOR_ADDRESS, (params.rank,)),))


def selected_layout(opcode: int, memory: Sequence[int]) -> Layout | None:
    """The operation that our chip runs for this code and memory, if it is one of the KEM's."""
    if 5 <= opcode <= 7:
        return layout_for(OPERATIONS[opcode - 5], SABER)
    params = next((p for p in PARAMS.values() if p.rank == memory[DESCRIPTOR_ADDRESS]), None)
    if 1 <= opcode <= 3 and params:
        return layout_for(OPERATIONS[opcode - 1], params)
    return None
