"""The micro-programs of a diagnosis, and what one run of such a *probe* shows."""

import random
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from saberkit.chip import Job, Segment, nibbles
from saberkit.chip.job import WORD_MASK, to_bytes
from saberkit.chip.layout import DESCRIPTOR_ADDRESS
from saberkit.experiments.diagnosis.result import Check
from saberkit.experiments.diagnosis.rig import Rig, Words, first_wrong, words_of
from saberkit.microcode import PROGRAM_OPCODE, STATUS_ADDRESS, assemble, describe_status, program_job
from saberkit.microcode.isa import Instruction, Op, Status
from saberkit.saber import poly
from saberkit.saber.params import EPS_Q, N
from saberkit_base.rows import Outcome

# The operands a, b and c and the result. In the second place every bit of each address is the opposite.
PLACES = (
    {"a": 0x15 * 4, "b": 0x6A * 4, "c": 0x33 * 4, "out": 0x93 * 4},
    {"a": 0xEA * 4, "b": 0x95 * 4, "c": 0xCC * 4, "out": 0x6C * 4},
)
_LONGEST_CYCLES = 20_000  # the chip's watchdog ends any probe before this

_draw = random.Random("probes")
PUBLIC, ADDEND = (poly.unpack(_draw.randbytes(N * EPS_Q // 8), EPS_Q)[0] for _ in range(2))
SECRET = poly.sample_binomial(_draw.randbytes(N), 8)[0]
_ONE = poly.unpack(b"\1".ljust(N // 8, b"\0"), 1)[0]
_EVERY_SECRET = (poly.unpack(_draw.randbytes(N), 8)[0] % 11) - 5


@dataclass(frozen=True)
class Probe:
    """A program, named after what it writes. An operand that is left empty is random."""

    name: str
    source: str
    a: bytes = b""
    b: bytes = b""
    c: bytes = b""


def _product(name: str, finish: str, public: poly.Poly = PUBLIC, secret: poly.Poly = SECRET) -> Probe:
    operands = poly.pack(public, EPS_Q), nibbles.encode(secret), poly.pack(ADDEND, EPS_Q)
    return Probe(name, f"mac a, 13, b, last=1, largest=4 \n {finish}", *operands)


def _noise(mu: int) -> bytes:
    """Random noise seldom gives a large coefficient. Half of this gives the largest, of either sign."""
    half = (1 << mu // 2) - 1
    draws = [_draw.choice((half, half << mu // 2, *_draw.choices(range(1 << mu), k=2))) for _ in range(N)]
    return poly.pack(np.array(draws), mu)


def _hash(name: str, function: str, words: int, output: int) -> Probe:
    return Probe(name, f"hash {function}, a, {words}, {output} \n copy out, xof, {output}")


STOP = Probe("an empty program", "stop")
COPY = Probe("a copy", "copy out, a, 60")
HASHES = (
    _hash("a SHA3-256 hash", "sha3_256", 20, 4),
    _hash("a SHA3-512 hash", "sha3_512", 28, 8),
    _hash("a SHAKE128 stream", "shake128", 24, 48),
    Probe("a hash in two parts", "absorb sha3_256, a, 8 \n hash sha3_256, b, 4, 4 \n copy out, xof, 4"),
)
CONSTANT_HASHES = tuple(
    replace(HASHES[0], name=f"a hash of {name}", a=to_bytes([word] * 20))
    for name, word in (("zeros", 0), ("ones", WORD_MASK))
)
SAMPLES = tuple(Probe(f"a secret of mu = {mu}", f"sample out, a, {mu}, 1", _noise(mu)) for mu in (8, 6, 10))
PRODUCT = _product("a product", "store out")
PRODUCTS = (
    PRODUCT,
    Probe(
        "a sum of products",
        "mac a, 13, b \n mac c, 10, b \n mac c, 13, b, last=1 \n store out",
        b=nibbles.encode(_EVERY_SECRET),
    ),
    # Between them, these two set and clear every bit of every coefficient of the secret.
    *(
        Probe(
            f"a product with all {value}",
            "mac a, 13, b, last=1 \n store out",
            b=nibbles.encode(np.full(N, value)),
        )
        for value in (-5, 2)
    ),
)
# A product with 1 shows the other operand as the multiplier received it.
SECRET_ALONE = _product("a secret times 1", "store out", public=_ONE)
PUBLIC_ALONE = _product("a polynomial times 1", "store out", secret=_ONE)
# These take the same product as PRODUCT, so they ask nothing new of the multiplier.
ADDED = _product("a product with an addend", "store out, add=c")
FINISHES = (
    ADDED,
    _product("a rounded product", "round out"),
    *(_product(f"a message masked in {bits} bits", f"encrypt out, c, {bits}") for bits in (3, 4, 6)),
    *(_product(f"a message unmasked from {bits} bits", f"decrypt out, c, {bits}") for bits in (3, 4, 6)),
)
CHOICES = tuple(
    Probe(f"the choice after {name} words", f"verify a, {other}, 12 \n select out, b, c, 16")
    for name, other in (("equal", "a"), ("unequal", "c"))
)
HASHED_PRODUCT = Probe(
    "a product with a SHAKE128 stream", "hash shake128, a, 4, 52 \n mac xof, 13, b, last=1 \n store out"
)


@cache
def job_of(probe: Probe, place: int) -> Job:
    if probe is STOP:  # `program_job` refuses a program that writes nothing
        start = PLACES[place]["a"]
        inputs = (Segment(start, (Instruction(Op.STOP).encode(),)), Segment(DESCRIPTOR_ADDRESS, (start,)))
        return Job(
            probe.name, PROGRAM_OPCODE, inputs, (Segment(STATUS_ADDRESS, (Status.FINISHED.word(start),)),)
        )
    names = PLACES[place]
    program = assemble(probe.source, origin="probe", names=names)
    given = {"a": probe.a, "b": probe.b, "c": probe.c}
    program.data += [Segment.from_bytes(names[name], data) for name, data in given.items() if data]
    return program_job(program)


@dataclass(frozen=True)
class Reading:
    name: str
    job: Job
    done: bool
    found: Words

    @classmethod
    def take(cls, rig: Rig, name: str, job: Job, cycles: int = _LONGEST_CYCLES) -> "Reading":
        done = rig.finishes(job, cycles)
        return cls(name, job, done, rig.outputs(job))

    @cached_property
    def expected(self) -> Words:
        return words_of(self.job.expected)

    @property
    def finished(self) -> bool:
        """Whether it ended as it should, whatever its results."""
        return self.done and self.found.get(STATUS_ADDRESS) == self.expected.get(STATUS_ADDRESS)

    @property
    def stalled(self) -> bool:
        return self.done and self.found.get(STATUS_ADDRESS, 0) >> 16 == Status.STALLED

    @property
    def check(self) -> Check:
        wrong = first_wrong(self.name, self.expected, self.found)
        if not self.done or self.stalled:
            return Check(self.name, Outcome.HANG, wrong)
        return Check(self.name, Outcome.WRONG if wrong else Outcome.PASS, wrong)

    @property
    def symptom(self) -> str:
        subject = self.name[0].upper() + self.name[1:]
        if not self.done:
            return f"{subject} never ends."
        if not self.finished:
            return f"{subject} fails: {describe_status(self.found[STATUS_ADDRESS])}."
        return f"{subject} is wrong."

    @property
    def result(self) -> bytes:
        return to_bytes([word for address, word in self.found.items() if address != STATUS_ADDRESS])

    @property
    def errors(self) -> list[int]:
        """The wrong bits of each word of the result."""
        return [word ^ self.found[at] for at, word in self.expected.items() if at != STATUS_ADDRESS]

    @property
    def polynomial(self) -> poly.Poly:
        coefficients: poly.Poly = poly.unpack(self.result, EPS_Q)[0]
        return coefficients


def passes(probes: tuple[Probe, ...], rig: Rig) -> bool:
    return all(Reading.take(rig, probe.name, job_of(probe, 0)).check.passed for probe in probes)
