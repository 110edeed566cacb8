"""Known-answer tests: the official vectors, made again from their seeds, and NIST's `.rsp` format."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from saberkit.errors import InputError
from saberkit.saber import drbg, kem
from saberkit.saber.params import PARAMS, SEED_BYTES, Params
from saberkit_base.textfile import read_text

OFFICIAL_COUNT = 100
MAX_FILE_BYTES = 20_000_000
_FIELDS = ("seed", "pk", "sk", "ct", "ss")


@dataclass(frozen=True)
class Kat:
    count: int
    seed: bytes
    pk: bytes
    sk: bytes
    ct: bytes
    ss: bytes

    @property
    def keygen_coins(self) -> bytes:
        return _coins(self.seed)[0]

    @property
    def encaps_coins(self) -> bytes:
        return _coins(self.seed)[1]


def _coins(seed: bytes) -> tuple[bytes, bytes]:
    source = drbg.Drbg(seed)
    return b"".join(source.draw(SEED_BYTES) for _ in range(3)), source.draw(SEED_BYTES)


@lru_cache(maxsize=1)
def _official_seeds() -> list[bytes]:
    source = drbg.Drbg(bytes(range(drbg.SEED_BYTES)))
    return [source.draw(drbg.SEED_BYTES) for _ in range(OFFICIAL_COUNT)]


@lru_cache(maxsize=3 * OFFICIAL_COUNT)
def official(params: Params, count: int) -> Kat:
    """Vector `count`, 0 to 99, of the round-3 submission."""
    if not 0 <= count < OFFICIAL_COUNT:
        raise InputError(f"the official vectors are numbered 0 to {OFFICIAL_COUNT - 1}, not {count}")
    seed = _official_seeds()[count]
    keygen_coins, encaps_coins = _coins(seed)
    pk, sk = kem.keygen(params, keygen_coins)
    return Kat(count, seed, pk, sk, *kem.encaps(params, pk, encaps_coins))


def format_rsp(params: Params, vectors: Iterable[Kat]) -> str:
    lines = [f"# {params.title}", ""]
    for vector in vectors:
        lines.append(f"count = {vector.count}")
        lines += [f"{name} = {getattr(vector, name).hex().upper()}" for name in _FIELDS]
        lines.append("")
    return "\n".join(lines) + "\n"


def read_rsp(path: Path) -> tuple[Params, list[Kat]]:
    """The vectors of a `.rsp` file, and the variant that their sizes show."""
    records = _records(path)
    if not records:
        raise InputError(f"{path} holds no known-answer vector: no line reads 'count = 0'")
    vectors = [_vector(path, record) for record in records]
    params = next((p for p in PARAMS.values() if p.pk_bytes == len(vectors[0].pk)), None)
    if params is None:
        raise InputError(f"{path}: no Saber variant has a public key of {len(vectors[0].pk)} bytes")
    sizes = (drbg.SEED_BYTES, params.pk_bytes, params.sk_bytes, params.ct_bytes, SEED_BYTES)
    for vector in vectors:
        for name, size in zip(_FIELDS, sizes, strict=True):
            kem.check_length(f"{path}: {name} of count {vector.count}", getattr(vector, name), size, params)
    return params, vectors


def check_answers(path: Path, params: Params, vectors: Iterable[Kat]) -> None:
    """Refuse vectors that a correct chip would fail. Other Sabers have keys of the very same sizes."""
    for number, vector in enumerate(vectors):
        pk, sk = kem.keygen(params, vector.keygen_coins)
        right = Kat(vector.count, vector.seed, pk, sk, *kem.encaps(params, pk, vector.encaps_coins))
        if wrong := [name for name in _FIELDS if getattr(vector, name) != getattr(right, name)]:
            cause = (
                "It may be of another round of Saber, or of a relative such as Saber-90s"
                if number == 0 and len(wrong) > 1
                else "It may have been damaged or edited"
            )
            raise InputError(
                f"{path} is at fault, not the chip: count {vector.count} differs from round-3 {params.title} "
                f"in its {', '.join(wrong)}. {cause}. Leave the file out to run the official vectors"
            )


def _records(path: Path) -> list[dict[str, str]]:
    records: list[dict[str, str]] = []
    for line in read_text(path, max_bytes=MAX_FILE_BYTES).split("\n"):
        name, _, value = (part.strip().lower() for part in line.partition("="))
        if name == "count":
            records.append({})
        if records and name in ("count", *_FIELDS):
            if name in records[-1]:
                raise InputError(f"{path}: count {records[-1]['count']} has two {name} lines")
            records[-1][name] = value
    return records


def _vector(path: Path, record: dict[str, str]) -> Kat:
    if not re.fullmatch(r"[0-9]{1,9}", record["count"]):
        raise InputError(f"{path}: count {record['count'][:20]!r} is not a number")
    values = []
    for name in _FIELDS:
        try:
            values.append(bytes.fromhex(record[name]))
        except KeyError:
            raise InputError(f"{path}: count {record['count']} has no {name} line") from None
        except ValueError:
            raise InputError(f"{path}: {name} of count {record['count']} is not whole bytes of hex") from None
    return Kat(int(record["count"]), *values)
