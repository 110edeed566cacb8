"""What an operation leaves in memory, by name, on a correct chip or on one with errata."""

from collections.abc import Collection, Mapping

from saberkit.chip import nibbles
from saberkit.chip.job import WORD_BYTES
from saberkit.chip.layout import Layout
from saberkit.saber import pke
from saberkit.saber.kem import derive, digest
from saberkit.saber.params import Params

# Under E2 the fabricated chip's Decaps, which stores the matrix at word 352, loses word 512 to 768.
_E2_LOST = slice(160 * WORD_BYTES, 161 * WORD_BYTES)
_E2_FROM = slice(416 * WORD_BYTES, 417 * WORD_BYTES)

Values = Mapping[str, bytes]


def compute(layout: Layout, inputs: Values, errata: Collection[str] = ()) -> Values:
    """The outputs of `layout`'s operation and its intermediate values."""
    if layout.op == "keygen":
        return _keygen(layout.params, inputs)
    if layout.op == "encaps":
        return _encaps(layout.params, inputs)
    return _decaps(layout.params, inputs, errata)


def matrix_in_decaps(stream: bytes, errata: Collection[str]) -> bytes:
    """The expanded matrix as the re-encryption finds it in memory."""
    matrix = bytearray(stream)
    if "e2" in errata:
        matrix[_E2_LOST] = matrix[_E2_FROM]
    return bytes(matrix)


def _keygen(params: Params, inputs: Values) -> Values:
    pk, secret = pke.keygen(params, inputs["d"], inputs["noise_seed"])
    return {"pk": pk, "s": nibbles.encode(secret), "pk_hash": digest(pk)}


def _encaps(params: Params, inputs: Values) -> Values:
    message, pk_hash = digest(inputs["coins"]), digest(inputs["pk"])
    pre_key, noise_seed = derive(message, pk_hash)
    ct = pke.encrypt(params, inputs["pk"], message, pke.expand_secret(params, noise_seed))
    return {
        "m": message,
        "pk_hash": pk_hash,
        "pre_key": pre_key,
        "ct": ct,
        "ct_hash": digest(ct),
        "ss": digest(pre_key + digest(ct)),
    }


def _decaps(params: Params, inputs: Values, errata: Collection[str]) -> Values:
    pk, ct = inputs["pk"], inputs["ct"]
    message = pke.decrypt(params, nibbles.decode(inputs["s"], max(4, params.mu // 2)), ct)
    pre_key, noise_seed = derive(message, inputs["pk_hash"])
    secret = pke.expand_secret(params, noise_seed)
    matrix = matrix_in_decaps(pke.expand_matrix(params, pk[params.vector_bytes :]), errata)
    again = pke.encrypt(params, pk, message, secret, matrix)
    accepted = "e3" in errata or again == ct
    ss = digest((pre_key if accepted else inputs["z"]) + digest(ct))
    return {
        "m": message,
        "pre_key": pre_key,
        "ct_hash": digest(ct),
        "s_again": nibbles.encode(secret),
        "ct_again": again,
        "ss_copy": ss,
        "ss": ss,
    }
