"""Single operations on the chip. Each result is read from the chip, and checked against the golden model.

Bad input raises `InputError` before anything is switched on. An unpowered chip is brought up at its
nominal voltage. `cycles` is counted on the tester's clock, and so is exact. If a clock was tuned, the
operation then runs on it, and the result is that run's.
"""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from saberkit.bench import Bench
from saberkit.chip import Job, Segment, Target, nibbles
from saberkit.chip.job import check_span, to_bytes
from saberkit.errors import BenchError
from saberkit.experiments.attempt import attempt, starved, timeout_s
from saberkit.experiments.single import Conditions, Result, require_memory, run_checked, safe_clock
from saberkit.names import OPERATIONS
from saberkit.profiles.saber import require_saber
from saberkit.saber import SABER, Params, kem
from saberkit.saber.kat import Kat
from saberkit.saber.params import SEED_BYTES
from saberkit_base.rows import Outcome


@dataclass(frozen=True)
class KeyPair(Result):
    pk: bytes
    sk: bytes
    cycles: int


@dataclass(frozen=True)
class Encapsulation(Result):
    ct: bytes
    ss: bytes
    cycles: int


@dataclass(frozen=True)
class Decapsulation(Result):
    ss: bytes
    cycles: int


@dataclass(frozen=True)
class KatResult(Result):
    count: int
    op: str
    outcome: Outcome


def read_memory(bench: Bench, address: int, count: int = 1) -> list[int]:
    check_span(address, count)
    tester = require_memory(bench)
    with safe_clock(bench):
        return tester.read(address, count)


def write_memory(bench: Bench, address: int, words: Sequence[int]) -> None:
    segment = Segment(address, tuple(words))
    tester = require_memory(bench)
    with safe_clock(bench):
        tester.write(address, segment.words)


def chip_answers(bench: Bench) -> bool:
    """Whether a live chip is in the socket."""
    bench.power_up(bench.vdd_v)
    bench.clk2.slow()
    bench.identify()
    return bench.chip.answers(bench.link)


def _operate(bench: Bench, params: Params, make_job: Callable[[Target], Job]) -> tuple[dict[str, bytes], int]:
    chip = require_saber(bench.chip, params, "a KEM operation")
    make_job(chip.target)  # refuses bad input while the rails are still off
    with safe_clock(bench):
        target = chip.identified(bench.tester).target
        job = make_job(target)
        cycles = run_checked(bench, job, job.name)
        if job.name == "decaps" and "e3" in target.errata:
            bench.warn("this chip has erratum E3: it never rejects a damaged ciphertext")
        outputs = target.layout(job.name).outputs
        return {
            name: to_bytes(bench.tester.read(at.address, at.count)) for name, at in outputs.items()
        }, cycles


def keygen(bench: Bench, coins: bytes | None = None, params: Params = SABER) -> KeyPair:
    """`coins` are 96 bytes: d, the noise seed and z. They are drawn at random by default."""
    draw = secrets.token_bytes(kem.KEYGEN_COIN_BYTES) if coins is None else coins
    found, cycles = _operate(bench, params, lambda target: target.keygen_job(draw))
    key = kem.SecretKey(nibbles.decode(found["s"]), found["pk"], found["pk_hash"], draw[-SEED_BYTES:])
    return KeyPair(key.pk, key.to_bytes(), cycles, conditions=Conditions.of(bench))


def encaps(bench: Bench, pk: bytes, coins: bytes | None = None, params: Params = SABER) -> Encapsulation:
    draw = secrets.token_bytes(kem.ENCAPS_COIN_BYTES) if coins is None else coins
    found, cycles = _operate(bench, params, lambda target: target.encaps_job(pk, draw))
    return Encapsulation(found["ct"], found["ss"], cycles, conditions=Conditions.of(bench))


def decaps(bench: Bench, sk: bytes, ct: bytes, params: Params = SABER) -> Decapsulation:
    found, cycles = _operate(bench, params, lambda target: target.decaps_job(sk, ct))
    return Decapsulation(found["ss"], cycles, conditions=Conditions.of(bench))


def run_kats(bench: Bench, vectors: Iterable[Kat], params: Params = SABER) -> Iterator[KatResult]:
    """Try all three operations of each vector, against the vector's own answers."""
    chip = require_saber(bench.chip, params, "a known-answer test")
    with safe_clock(bench):
        target = chip.identified(bench.tester).target
        for vector in vectors:
            for op in OPERATIONS:
                outcome = _try_kat(bench, target.kat_job(op, vector))
                if outcome is Outcome.CURRENT_LIMITED:
                    raise BenchError(f"the core supply reached its current limit during {op}")
                yield KatResult(vector.count, op, outcome, conditions=Conditions.of(bench))


def _try_kat(bench: Bench, job: Job) -> Outcome:
    if freq_hz := bench.clk2.tuned_hz:
        return attempt(bench, job, freq_hz).outcome
    run, check = bench.tester.point(job, timeout_s(bench.clk2.tester_hz, None))
    outcome = Outcome.HANG if not run.done else Outcome.WRONG if check.wrong_bits else Outcome.PASS
    return Outcome.CURRENT_LIMITED if outcome != Outcome.PASS and starved(bench, job) else outcome
