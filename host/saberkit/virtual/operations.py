"""What the bench must know of the design in its socket: which operation a start begins.

The silicon profile gives speed and power by an operation's name, and a timing failure spoils its answer.
`saber.py` has the two SABER chips. Any other design is known by its codes alone.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Protocol

from pydantic import AfterValidator

from saberkit.errors import InputError
from saberkit.pins import MEMORY_WORDS

# What a die can be doing besides its operations.
IDLE = "idle"  # the clock runs, and nothing is started
ACCESS = "access"  # the tester loads or reads the memory
PROGRAM = "program"  # work that has no name in the silicon profile, such as a micro-program


def _operation_name(text: str) -> str:
    name = text.strip().lower()
    if name in ("", "any", IDLE, ACCESS):
        raise InputError(f"an operation cannot be called {text!r}")
    return name


OperationName = Annotated[str, AfterValidator(_operation_name)]


@dataclass(frozen=True)
class Operation:
    name: str
    outputs: Sequence[int]  # the addresses of the answer
    always_spoiled: Sequence[int]  # those of them that the least error reaches, such as a hash of the rest


class Decoder(Protocol):
    @property
    def operation_names(self) -> Sequence[str]: ...

    def select(self, opcode: int, memory: Sequence[int]) -> Operation | None:
        """What this code starts, given what the host has written. None where the chip stays idle."""


@dataclass(frozen=True)
class CodeTable:
    """A lab's own design. Nobody has said where its answers are, so a failure spoils every word."""

    codes: Mapping[str, int]

    @property
    def operation_names(self) -> Sequence[str]:
        return tuple(self.codes)

    def select(self, opcode: int, memory: Sequence[int]) -> Operation:
        name = next((name for name, code in self.codes.items() if code == opcode), PROGRAM)
        return Operation(name, range(MEMORY_WORDS), range(MEMORY_WORDS))
