"""Single operations on the chip. Each result is read from the chip, and checked against the golden model.

Bad input raises `InputError` before anything is switched on. An unpowered chip is brought up at its
nominal voltage. The tester gives clk2, so `cycles` is exact and no generator is needed.
"""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from saberkit.bench import Bench
from saberkit.chip import Job, Segment, Target, nibbles
from saberkit.chip.job import check_span, to_bytes
from saberkit.errors import BenchError, ChipError
from saberkit.experiments.attempt import starved, timeout_s
from saberkit.names import OPERATIONS
from saberkit.profiles.saber import require_saber
from saberkit.saber import SABER, Params, kem
from saberkit.saber.kat import Kat
from saberkit.saber.params import SEED_BYTES
from saberkit.tester.protocol import MAX_COUNTED_CYCLES
from saberkit_base.rows import Outcome


@dataclass(frozen=True)
class KeyPair:
    pk: bytes
    sk: bytes
    cycles: int


@dataclass(frozen=True)
class Encapsulation:
    ct: bytes
    ss: bytes
    cycles: int


@dataclass(frozen=True)
class Decapsulation:
    ss: bytes
    cycles: int


@dataclass(frozen=True)
class KatResult:
    count: int
    op: str
    outcome: Outcome


def _ready(bench: Bench) -> None:
    bench.power_up(bench.vdd_v)
    bench.clk2.slow()
    bench.identify()


def read_memory(bench: Bench, address: int, count: int = 1) -> list[int]:
    check_span(address, count)
    _ready(bench)
    return bench.tester.read(address, count)


def write_memory(bench: Bench, address: int, words: Sequence[int]) -> None:
    segment = Segment(address, tuple(words))
    _ready(bench)
    bench.tester.write(address, segment.words)


def chip_answers(bench: Bench) -> bool:
    """Whether a live chip is in the socket."""
    _ready(bench)
    return bench.chip.answers(bench.link)


def _operate(bench: Bench, params: Params, make_job: Callable[[Target], Job]) -> tuple[dict[str, bytes], int]:
    chip = require_saber(bench.chip, params, "a KEM operation")
    make_job(chip.target)  # refuses bad input while the rails are still off
    _ready(bench)
    target = chip.identified(bench.tester).target
    job, tester = make_job(target), bench.tester
    tester.load(job)
    cycles = tester.count_cycles(job.opcode, MAX_COUNTED_CYCLES)
    if cycles is None:
        raise ChipError(f"{job.name} did not finish in {MAX_COUNTED_CYCLES:,} cycles; try `saberkit bringup`")
    check = tester.check(job)
    if check.wrong_bits:
        raise ChipError(
            f"{job.name} differs from the golden model in {check.wrong_bits} bits, "
            f"from address {check.first_wrong_address}; try `saberkit bringup`"
        )
    if job.name == "decaps" and "e3" in target.errata:
        bench.warn("this chip has erratum E3: it never rejects a damaged ciphertext")
    outputs = target.layout(job.name).outputs
    return {name: to_bytes(tester.read(at.address, at.count)) for name, at in outputs.items()}, cycles


def keygen(bench: Bench, coins: bytes | None = None, params: Params = SABER) -> KeyPair:
    """`coins` are 96 bytes: d, the noise seed and z. They are drawn at random by default."""
    draw = secrets.token_bytes(kem.KEYGEN_COIN_BYTES) if coins is None else coins
    found, cycles = _operate(bench, params, lambda target: target.keygen_job(draw))
    key = kem.SecretKey(nibbles.decode(found["s"]), found["pk"], found["pk_hash"], draw[-SEED_BYTES:])
    return KeyPair(key.pk, key.to_bytes(), cycles)


def encaps(bench: Bench, pk: bytes, coins: bytes | None = None, params: Params = SABER) -> Encapsulation:
    draw = secrets.token_bytes(kem.ENCAPS_COIN_BYTES) if coins is None else coins
    found, cycles = _operate(bench, params, lambda target: target.encaps_job(pk, draw))
    return Encapsulation(found["ct"], found["ss"], cycles)


def decaps(bench: Bench, sk: bytes, ct: bytes, params: Params = SABER) -> Decapsulation:
    found, cycles = _operate(bench, params, lambda target: target.decaps_job(sk, ct))
    return Decapsulation(found["ss"], cycles)


def run_kats(bench: Bench, vectors: Iterable[Kat], params: Params = SABER) -> Iterator[KatResult]:
    """Try all three operations of each vector, against the vector's own answers."""
    chip = require_saber(bench.chip, params, "a known-answer test")
    _ready(bench)
    target = chip.identified(bench.tester).target
    for vector in vectors:
        for op in OPERATIONS:
            job = target.kat_job(op, vector)
            run, check = bench.tester.point(job, timeout_s(bench.clk2.tester_hz, None))
            outcome = Outcome.HANG if not run.done else Outcome.WRONG if check.wrong_bits else Outcome.PASS
            if outcome != Outcome.PASS and starved(bench, job):
                raise BenchError(f"the core supply reached its current limit during {op}")
            yield KatResult(vector.count, op, outcome)
