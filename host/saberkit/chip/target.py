"""The chip in the socket as the host understands it, and the jobs that test it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from saberkit.chip import behaviour, nibbles, published
from saberkit.chip.job import Job, Segment
from saberkit.chip.layout import Layout, Region, layout_for
from saberkit.errors import InputError
from saberkit.saber import kat, kem
from saberkit.saber.params import SABER, SEED_BYTES, Params


@dataclass(frozen=True)
class _Traits:
    """Where a chip's jobs differ from those of ours."""

    only_variant: Params | None = None
    checked_scratch: Mapping[str, Mapping[str, Region]] = field(default_factory=dict)


# Under E3 the secret does not depend on the re-encryption, which is most of the work.
_TRAITS = {"published": _Traits(SABER, {"decaps": published.SCRATCH["decaps"]})}


def _segments(regions: Mapping[str, Region], values: Mapping[str, bytes]) -> tuple[Segment, ...]:
    return tuple(Segment.from_bytes(region.address, values[name]) for name, region in regions.items())


@dataclass(frozen=True)
class Target:
    """Builds jobs whose expected words allow for the chip's errata. Bad input raises `InputError`."""

    params: Params = SABER
    profile: str = "saberkit"
    errata: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        if (only := self._traits.only_variant) and self.params != only:
            raise InputError(f"the {self.profile} chip runs {only.title} only, not {self.params.title}")

    @property
    def _traits(self) -> _Traits:
        return _TRAITS.get(self.profile, _Traits())

    def layout(self, op: str) -> Layout:
        return layout_for(op, self.params)

    def keygen_job(self, coins: bytes) -> Job:
        kem.check_length("the coins value", coins, kem.KEYGEN_COIN_BYTES, self.params)
        # The chip never uses z, and E1 hides its address, so the host keeps it.
        return self._job("keygen", d=coins[:SEED_BYTES], noise_seed=coins[SEED_BYTES:-SEED_BYTES])

    def encaps_job(self, pk: bytes, coins: bytes) -> Job:
        kem.check_length("the public key", pk, self.params.pk_bytes, self.params)
        kem.check_length("the coins value", coins, kem.ENCAPS_COIN_BYTES, self.params)
        return self._job("encaps", pk=pk, coins=coins)

    def decaps_job(self, sk: bytes, ct: bytes) -> Job:
        key = kem.SecretKey.from_bytes(self.params, sk)
        kem.check_length("the ciphertext", ct, self.params.ct_bytes, self.params)
        if abs(key.secret).max() > self.params.mu // 2:
            raise InputError(f"this is no {self.params.title} secret key: a coefficient is too large")
        return self._job(
            "decaps", pk=key.pk, z=key.z, s=nibbles.encode(key.secret), ct=ct, pk_hash=key.pk_hash
        )

    def kat_job(self, op: str, vector: kat.Kat) -> Job:
        """The outputs expected are those that the vector states, so that a wrong vector fails."""
        if op == "keygen":
            job, key = self.keygen_job(vector.keygen_coins), kem.SecretKey.from_bytes(self.params, vector.sk)
            stated = {"pk": vector.pk, "s": nibbles.encode(key.secret), "pk_hash": key.pk_hash}
        elif op == "encaps":
            job, stated = self.encaps_job(vector.pk, vector.encaps_coins), {"ct": vector.ct, "ss": vector.ss}
        else:
            job, stated = self.decaps_job(vector.sk, vector.ct), {"ss": vector.ss}
            if self.errata & {"e2", "e3"} == {"e2"}:  # such a chip rejects every ciphertext
                return job
        outputs = _segments(self.layout(op).outputs, stated)
        return replace(job, expected=outputs + job.expected[len(outputs) :])

    def official_job(self, op: str, count: int) -> Job:
        """The job of official known-answer vector `count`."""
        return _official_job(self, op, count)

    def _job(self, op: str, **inputs: bytes) -> Job:
        layout = self.layout(op)
        checked = {**layout.outputs, **self._traits.checked_scratch.get(op, {})}
        values = behaviour.compute(layout, inputs, self.errata)
        return Job(
            op, layout.opcode, layout.setup + _segments(layout.inputs, inputs), _segments(checked, values)
        )


@lru_cache(maxsize=1024)
def _official_job(target: Target, op: str, count: int) -> Job:
    return target.kat_job(op, kat.official(target.params, count))
