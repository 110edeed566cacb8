"""The published chip, which runs no micro-programs but leaves its intermediate values in memory.

Each value is computed again from the chip's own earlier values, right or wrong. So one that differs was
spoiled by its own step, and not by an earlier one.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import shake_128
from typing import NamedTuple

from saberkit.chip import Job, Segment, behaviour, nibbles, published
from saberkit.chip.job import to_bytes
from saberkit.chip.layout import Region, layout_for
from saberkit.experiments.diagnosis.result import (
    CORE_BLOCKS,
    KECCAK,
    MEMORY,
    MULTIPLIER,
    PACKING,
    SAMPLER,
    SEQUENCER,
    Check,
)
from saberkit.experiments.diagnosis.rig import Examination, Rig, Suspicion, Test, first_wrong, words_of
from saberkit.names import OPERATIONS
from saberkit.profiles import SaberChip
from saberkit.saber import SABER, pke, poly
from saberkit.saber.kem import derive, digest
from saberkit.saber.params import EPS_P, EPS_Q, H1, SEED_BYTES, N
from saberkit_base.rows import Outcome

# What a step needs, with the block that it tests above all first.
_HASH = (KECCAK,)
_SECRET = (SAMPLER, KECCAK)
_ROUNDED = (PACKING, MULTIPLIER, KECCAK)
_MASKED = (MULTIPLIER, PACKING)
_CHOSEN = (PACKING, KECCAK)
_VECTOR = SABER.vector_bytes


class _Step(NamedTuple):
    title: str
    needs: tuple[str, ...]
    region: str
    expected: bytes
    offset: int = 0  # in bytes


def _secret(data: bytes) -> poly.Poly:
    return nibbles.decode(data, SABER.mu // 2)


def _keygen(v: behaviour.Values, errata: frozenset[str]) -> Iterator[_Step]:
    yield _Step("the matrix's seed", _HASH, "pk", shake_128(v["d"]).digest(SEED_BYTES), _VECTOR)
    yield _Step("the secret s", _SECRET, "s", nibbles.encode(pke.expand_secret(SABER, v["noise_seed"])))
    matrix = poly.unpack(pke.expand_matrix(SABER, v["pk"][_VECTOR:]), EPS_Q).reshape(SABER.rank, -1, N)
    product = poly.matrix_product(matrix.transpose(1, 0, 2), _secret(v["s"]))
    yield _Step("the rounded product b", _ROUNDED, "pk", poly.pack((product + H1) >> (EPS_Q - EPS_P), EPS_P))
    yield _Step("H(pk)", _HASH, "pk_hash", digest(v["pk"]))


def _encaps(v: behaviour.Values, errata: frozenset[str]) -> Iterator[_Step]:
    """Its secret is not kept, so its ciphertext cannot be laid to one step. Decaps repeats that work."""
    yield _Step("the message m", _HASH, "m", digest(v["coins"]))
    yield _Step("H(pk)", _HASH, "pk_hash", digest(v["pk"]))
    pre_key, noise_seed = derive(v["m"], v["pk_hash"])
    yield _Step("the pre-key", _HASH, "pre_key", pre_key)
    ct = pke.encrypt(SABER, v["pk"], v["m"], pke.expand_secret(SABER, noise_seed))
    yield _Step("the ciphertext", (MULTIPLIER, PACKING, SAMPLER, KECCAK), "ct", ct)
    yield _Step("H(ct)", _HASH, "ct_hash", digest(v["ct"]))
    yield _Step("the shared secret", _HASH, "ss", digest(v["pre_key"] + v["ct_hash"]))


def _decaps(v: behaviour.Values, errata: frozenset[str]) -> Iterator[_Step]:
    yield _Step("the decrypted message", _MASKED, "m", pke.decrypt(SABER, _secret(v["s"]), v["ct"]))
    pre_key, noise_seed = derive(v["m"], v["pk_hash"])
    yield _Step("the pre-key", _HASH, "pre_key", pre_key)
    yield _Step("the secret s'", _SECRET, "s_again", nibbles.encode(pke.expand_secret(SABER, noise_seed)))
    matrix = behaviour.matrix_in_decaps(pke.expand_matrix(SABER, v["pk"][_VECTOR:]), errata)
    again = pke.encrypt(SABER, v["pk"], v["m"], _secret(v["s_again"]), matrix)
    yield _Step("the rounded product b'", _ROUNDED, "ct_again", again[:_VECTOR])
    yield _Step("the masked message", _MASKED, "ct_again", again[_VECTOR:], _VECTOR)
    yield _Step("H(ct)", _HASH, "ct_hash", digest(v["ct"]))
    # Whether this die has E3 is not known, so a ciphertext that it fails to repeat may go either way.
    accepted, rejected = (digest(key + v["ct_hash"]) for key in (v["pre_key"], v["z"]))
    may_reject = v["ct_again"] != v["ct"] and v["ss"] == rejected
    yield _Step("the shared secret", _CHOSEN, "ss", rejected if may_reject else accepted)


_STEPS = {"keygen": _keygen, "encaps": _encaps, "decaps": _decaps}


@dataclass(frozen=True)
class _Judged:
    op: str
    needs: tuple[str, ...]
    check: Check


class ByScratchWords(Examination):
    chip: SaberChip

    def examine(self) -> list[Suspicion]:
        steps = [step for op in OPERATIONS for step in self._judge(op, self.rig)]
        self.checks += [step.check for step in steps]
        failed = [step for step in steps if not step.check.passed]
        if not failed:
            return []
        blocks, evidence = self._explain(steps, failed)
        first = next((step for step in failed if blocks[0] in step.needs), failed[0])
        test = partial(self._passes, first.op, first.needs)
        return [Suspicion(blocks, evidence, first.check, test, self._job(first.op))]

    def block_tests(self) -> dict[str, Test]:
        return {
            KECCAK: partial(self._passes, "encaps", _HASH),
            SAMPLER: partial(self._passes, "keygen", _SECRET),
            MULTIPLIER: partial(self._passes, "decaps", _MASKED),
            PACKING: partial(self._passes, "keygen", _ROUNDED),
        }

    def others(self) -> tuple[str, ...]:
        return CORE_BLOCKS

    def _explain(self, steps: Sequence[_Judged], failed: Sequence[_Judged]) -> tuple[tuple[str, ...], str]:
        """Steps of one kind use one block at several addresses, so a fault in it spoils them all."""

        def all_fail(needs: tuple[str, ...]) -> bool:
            return all(not step.check.passed for step in steps if step.needs == needs)

        first, kinds = failed[0], {step.needs for step in failed}
        if hung := next((step for step in failed if step.check.outcome is Outcome.HANG), None):
            # The step before may have written its value, and never said that it was done.
            before = [step for step in steps[: steps.index(hung)] if step.op == hung.op][-1:]
            blocks = (*(block for step in (hung, *before) for block in step.needs), SEQUENCER, MEMORY)
            return blocks, f"{hung.op} never ends, and the first value that it lacks is {hung.check.name}."
        if all_fail(_HASH) and len(failed) == len(steps):
            return (SEQUENCER, *CORE_BLOCKS[1:]), "No step of any operation gives the right value."
        if all_fail(_HASH):
            return _HASH, "Every hash is wrong for the words that went into it, while other steps are right."
        if _HASH not in kinds and all_fail(_SECRET) and not kinds & {_ROUNDED, _MASKED}:
            return (SAMPLER,), "Both secrets are wrong. Every hash, and every product with them, is right."
        # Rounding, masking and decrypting each have a unit of their own on this chip.
        if all_fail(_ROUNDED) and _MASKED in kinds and not kinds & {_HASH, _SECRET}:
            evidence = "Products are wrong whether they are rounded or masked. Hashes and secrets are right."
            return (MULTIPLIER,), evidence
        common = [block for block in first.needs if all(block in step.needs for step in failed)]
        evidence = f"{len(failed)} of {len(steps)} steps are wrong, which does not single out a block."
        involved = [block for step in failed for block in step.needs]
        return (*(common or involved), SEQUENCER, MEMORY), evidence

    def _passes(self, op: str, needs: tuple[str, ...], rig: Rig) -> bool:
        steps = self._judge(op, rig)
        return all(
            step.check.passed for step in steps if step.needs == needs or step.check.outcome is Outcome.HANG
        )

    def _regions(self, op: str) -> Mapping[str, Region]:
        return {**layout_for(op, SABER).outputs, **published.SCRATCH[op]}

    def _job(self, op: str) -> Job:
        """It expects the scratch words too, so that loading it spoils them."""
        job, layout = self.chip.job(op, 0), layout_for(op, SABER)
        values = behaviour.compute(layout, _values(layout.inputs, words_of(job.inputs)), self.chip.errata)
        expected = (Segment.from_bytes(at.address, values[name]) for name, at in self._regions(op).items())
        return replace(job, expected=tuple(expected))

    def _judge(self, op: str, rig: Rig) -> list[_Judged]:
        job, regions = self._job(op), self._regions(op)
        finished = rig.finishes(job, max(self.chip.designed_cycles(op)))
        found = rig.outputs(job)
        values = _values(layout_for(op, SABER).inputs, words_of(job.inputs)) | _values(regions, found)
        judged: list[_Judged] = []
        for step in _STEPS[op](values, self.chip.errata):
            name, address = f"{step.title} of {op}", regions[step.region].address + step.offset // 8
            wrong = first_wrong(name, words_of([Segment.from_bytes(address, step.expected)]), found)
            if wrong and not finished:
                return [*judged, _Judged(op, step.needs, Check(name, Outcome.HANG, wrong))]
            judged.append(
                _Judged(op, step.needs, Check(name, Outcome.WRONG if wrong else Outcome.PASS, wrong))
            )
        return judged if finished else [*judged, _Judged(op, (), Check(f"the end of {op}", Outcome.HANG))]


def _values(regions: Mapping[str, Region], words: Mapping[int, int]) -> dict[str, bytes]:
    return {
        name: to_bytes([words[address] for address in range(at.address, at.address + at.count)])
        for name, at in regions.items()
    }
