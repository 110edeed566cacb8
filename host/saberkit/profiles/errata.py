"""Finding out which of the fabricated chip's errata the chip in the socket really has."""

from saberkit.chip import Target
from saberkit.errors import ChipError
from saberkit.saber import SABER, kat
from saberkit.tester import Tester
from saberkit.tester.protocol import MAX_COUNTED_CYCLES

_MARKS = {
    0: 0x0123_4567_89AB_CDEF,
    256: 0x1032_5476_98BA_DCFE,
    512: 0x5A5A_C3C3_0F0F_9669,
    768: 0xA5A5_3C3C_F0F0_6996,
}


class DecapsBroken(ChipError):
    """Decaps is wrong for any ciphertext, so it cannot show E3. `errata` holds those of the memory."""

    def __init__(self, errata: frozenset[str]) -> None:
        super().__init__("Decaps is wrong for a sound ciphertext too, so it cannot show whether it rejects")
        self.errata = errata


def probe_errata(tester: Tester) -> frozenset[str]:
    """Test the chip for E1 to E3, on the tester's clock. Raises `ChipError` if it behaves in another way."""
    found = _probe_memory(tester)
    vector = kat.official(SABER, 0)
    damaged = bytes([vector.ct[0] ^ 1]) + vector.ct[1:]
    candidates = (found | {"e3"}, found)
    for errata in candidates:
        if _decapsulates(tester, errata, vector.sk, damaged):
            return errata
    if not any(_decapsulates(tester, errata, vector.sk, vector.ct) for errata in candidates):
        raise DecapsBroken(found)
    raise ChipError("Decaps of a damaged ciphertext is wrong, though that of a sound one is right")


def _decapsulates(tester: Tester, errata: frozenset[str], sk: bytes, ct: bytes) -> bool:
    # Only the shared secret is compared, since the scratch words belong to one profile.
    job = Target(errata=errata).decaps_job(sk, ct)
    tester.load(job)
    return bool(tester.count_cycles(job.opcode, MAX_COUNTED_CYCLES)) and not tester.check(job).wrong_bits


def _probe_memory(tester: Tester) -> frozenset[str]:
    for address, mark in _MARKS.items():  # 768 comes last, so that E2 shows at 512
        tester.write(address, [mark])
    seen = {address: tester.read(address, 1)[0] for address in _MARKS}
    for errata in ((), ("e1",), ("e2",), ("e1", "e2")):
        stored = _MARKS | ({512: _MARKS[768]} if "e2" in errata else {})
        if seen == {
            address: stored[max(address - 256, 0) if "e1" in errata else address] for address in _MARKS
        }:
            return frozenset(errata)
    words = ", ".join(f"{address}: {word:016x}" for address, word in seen.items())
    raise ChipError(f"the memory reads back wrong ({words}); try `saberkit diagnose`")
