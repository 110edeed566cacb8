"""Eight-level Karatsuba in Z[x]/(x^256 + 1), as the karatsuba core computes it.

Every level splits by stride, a(x) = even(y) + x odd(y) with y = x^2. The halves live in Z[y]/(y^(n/2) + 1),
so each sub-product is negacyclic too, and none is longer than its operands. The form is the transposed
one, in which one product serves both halves of the result and each of the others serves one.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Poly = NDArray[np.int64]
Multiply = Callable[[Poly, Poly], Poly]

Q = 1 << 13
KERNEL_COEFFS = 16


def split(public: Poly, secret: Poly) -> list[tuple[Poly, Poly]]:
    """The three pairs of operands of one level, in the order the hardware takes them."""
    a_even, a_odd, s_even, s_odd = public[0::2], public[1::2], secret[0::2], secret[1::2]
    y_a_odd = np.concatenate([-a_odd[-1:], a_odd[:-1]])
    return [(a_even, s_even + s_odd), (a_even - y_a_odd, s_odd), (a_even - a_odd, s_even)]


def merge(shared: Poly, for_even: Poly, for_odd: Poly) -> Poly:
    """The product, from the products of the three pairs of operands."""
    pairs: Poly = np.column_stack([shared - for_even, shared - for_odd])
    return pairs.ravel() % Q


def _levels(public: Poly, secret: Poly, size: int, leaf: Multiply) -> Poly:
    if len(public) == size:
        return leaf(public % Q, secret)
    return merge(*(_levels(a, s, size, leaf) for a, s in split(public, secret)))


def truncated_multiply(public: Poly, secret: Poly) -> Poly:
    """One of the kernel's 81 multipliers: the low 13 bits of a 13-bit number times a small signed one."""
    return public * secret % Q


def kernel(public: Poly, secret: Poly, multiplier: Multiply = truncated_multiply) -> Poly:
    """The four levels laid out in space: a product of 16 coefficients, which takes one cycle."""
    return _levels(public, secret, 1, multiplier)


def multiply(public: Poly, secret: Poly, kernel_call: Multiply = kernel) -> Poly:
    """The four levels scheduled in time: a product of 256 coefficients in 81 calls of the kernel."""
    return _levels(public, secret, KERNEL_COEFFS, kernel_call)
