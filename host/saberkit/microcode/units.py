"""The arithmetic of the chip's blocks, one method each. A virtual chip with a broken block replaces one."""

import hashlib

from saberkit.microcode.isa import Hash
from saberkit.saber import poly
from saberkit.saber.params import EPS_P, EPS_Q, H1
from saberkit.saber.poly import Poly


class Units:
    def hash(self, function: Hash, message: bytes, size: int) -> bytes:
        if function == Hash.SHAKE128:
            return hashlib.shake_128(message).digest(size)
        return hashlib.new(function.name.lower(), message).digest()[:size]

    def sample(self, noise: bytes, mu: int) -> Poly:
        return poly.sample_binomial(noise, mu)

    def multiply(self, public: Poly, bits: int, secret: Poly) -> Poly:
        """The product modulo q. Narrower coefficients are aligned to its top bit."""
        return poly.multiply(public << (EPS_Q - bits), secret)

    def round(self, total: Poly) -> bytes:
        return poly.pack((total + H1) >> (EPS_Q - EPS_P), EPS_P)

    def encrypt(self, total: Poly, message: bytes, bits: int) -> bytes:
        masked = (total >> (EPS_Q - EPS_P)) + H1 - (poly.unpack(message, 1) << (EPS_P - 1))
        return poly.pack(masked >> (EPS_P - bits), bits)

    def decrypt(self, total: Poly, masked: bytes, bits: int) -> bytes:
        h2 = (1 << (EPS_P - 2)) - (1 << (EPS_P - bits - 1)) + H1
        unmasked = (total >> (EPS_Q - EPS_P)) + h2 - (poly.unpack(masked, bits) << (EPS_P - bits))
        return poly.pack(unmasked >> (EPS_P - 1), 1)


SOUND = Units()
