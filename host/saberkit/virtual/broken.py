"""The fault `broken-block`: blocks that compute wrongly, and what the KEM gives on a chip that has one."""

from collections.abc import Collection, Mapping

import numpy as np

from saberkit.chip import behaviour, nibbles
from saberkit.chip.layout import Layout
from saberkit.microcode.isa import Hash
from saberkit.microcode.units import Units
from saberkit.saber import poly
from saberkit.saber.params import EPS_P, EPS_Q, H1, SEED_BYTES, N, Params
from saberkit.saber.poly import Poly

FAULT = "broken-block"


class _Keccak(Units):
    """Every output is garbage, as after any fault in the permutation."""

    def hash(self, function: Hash, message: bytes, size: int) -> bytes:
        return super().hash(function, message + b"\0", size)


class _Sampler(Units):
    """One lane of eight loses its sign."""

    def sample(self, noise: bytes, mu: int) -> Poly:
        secret = super().sample(noise, mu)
        secret[:, 3::8] = abs(secret[:, 3::8])
        return secret


class _Multiplier(Units):
    """One coefficient of every product is off, by enough to outlast any rounding."""

    def multiply(self, public: Poly, bits: int, secret: Poly) -> Poly:
        product = super().multiply(public, bits, secret)
        product[37] += 0x5A8
        return product


class _Packing(Units):
    """Rounding truncates."""

    def round(self, total: Poly) -> bytes:
        return super().round(total - H1)


BROKEN: Mapping[str, Units] = {
    "keccak": _Keccak(),
    "sampler": _Sampler(),
    "multiplier": _Multiplier(),
    "packing": _Packing(),
}


def compute(
    layout: Layout, inputs: behaviour.Values, errata: Collection[str], units: Units
) -> behaviour.Values:
    """As `behaviour.compute`, but by these units. The golden model is kept free of any such hook."""
    kem = _Kem(layout.params, units, errata)
    return {"keygen": kem.keygen, "encaps": kem.encaps, "decaps": kem.decaps}[layout.op](inputs)


class _Kem:
    def __init__(self, params: Params, units: Units, errata: Collection[str]) -> None:
        self._params = params
        self._units = units
        self._errata = errata

    def keygen(self, given: behaviour.Values) -> behaviour.Values:
        seed = self._units.hash(Hash.SHAKE128, given["d"], SEED_BYTES)
        secret = self._secret(given["noise_seed"])
        pk = self._rounded(self._matrix(seed).transpose(1, 0, 2), secret) + seed
        return {"pk": pk, "s": nibbles.encode(secret), "pk_hash": self._digest(pk)}

    def encaps(self, given: behaviour.Values) -> behaviour.Values:
        message, pk_hash = self._digest(given["coins"]), self._digest(given["pk"])
        pre_key, _, ct = self._encrypt(given["pk"], message, pk_hash)
        hashes = {"ct_hash": self._digest(ct), "ss": self._digest(pre_key + self._digest(ct))}
        return {"m": message, "pk_hash": pk_hash, "pre_key": pre_key, "ct": ct, **hashes}

    def decaps(self, given: behaviour.Values) -> behaviour.Values:
        params, ct = self._params, given["ct"]
        vector = poly.unpack(ct[: params.vector_bytes], EPS_P)
        mask = self._sum(vector, EPS_P, nibbles.decode(given["s"], max(4, params.mu // 2)))
        message = self._units.decrypt(mask, ct[params.vector_bytes :], params.eps_t)
        pre_key, secret, again = self._encrypt(given["pk"], message, given["pk_hash"], self._errata)
        ss = self._digest((pre_key if "e3" in self._errata or again == ct else given["z"]) + self._digest(ct))
        repeated = {"s_again": nibbles.encode(secret), "ct_again": again, "ss_copy": ss}
        return {"m": message, "pre_key": pre_key, "ct_hash": self._digest(ct), "ss": ss, **repeated}

    def _encrypt(
        self, pk: bytes, message: bytes, pk_hash: bytes, errata: Collection[str] = ()
    ) -> tuple[bytes, Poly, bytes]:
        params, both = self._params, self._units.hash(Hash.SHA3_512, message + pk_hash, 2 * SEED_BYTES)
        secret = self._secret(both[SEED_BYTES:])
        mask = self._sum(poly.unpack(pk[: params.vector_bytes], EPS_P), EPS_P, secret)
        vector = self._rounded(self._matrix(pk[params.vector_bytes :], errata), secret)
        return both[:SEED_BYTES], secret, vector + self._units.encrypt(mask, message, params.eps_t)

    def _digest(self, message: bytes) -> bytes:
        return self._units.hash(Hash.SHA3_256, message, SEED_BYTES)

    def _secret(self, seed: bytes) -> Poly:
        rank, mu = self._params.rank, self._params.mu
        return self._units.sample(self._units.hash(Hash.SHAKE128, seed, rank * N * mu // 8), mu)

    def _matrix(self, seed: bytes, errata: Collection[str] = ()) -> Poly:
        rank = self._params.rank
        stream = self._units.hash(Hash.SHAKE128, seed, rank**2 * N * EPS_Q // 8)
        return poly.unpack(behaviour.matrix_in_decaps(stream, errata), EPS_Q).reshape(rank, rank, N)

    def _sum(self, vector: Poly, bits: int, secret: Poly) -> Poly:
        products = [self._units.multiply(a, bits, s) for a, s in zip(vector, secret, strict=True)]
        total: Poly = np.sum(products, axis=0)
        return total

    def _rounded(self, matrix: Poly, secret: Poly) -> bytes:
        return b"".join(self._units.round(self._sum(row, EPS_Q, secret)) for row in matrix)
