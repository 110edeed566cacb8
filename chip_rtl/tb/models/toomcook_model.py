"""Striding Toom-Cook-4 with lazy interpolation in Z[x]/(x^256 + 1), as the toomcook core computes it.

With y = x^4, a polynomial is a cubic in x over Z[y]/(y^64 + 1). Each four consecutive coefficients are
evaluated at seven points, the seven negacyclic products of 64 coefficients are summed over a whole inner
product, and the sum is interpolated once.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

Poly = NDArray[np.int64]

Q = 1 << 13
WORDS = 64
MULTIPLIERS = 4
SUMS = 16

# The points 0, 1, -1, 1/2, -1/2, 2 and infinity. The halves are scaled by 8 to stay integers.
POINTS = np.array(
    [[1, 0, 0, 0], [1, 1, 1, 1], [1, -1, 1, -1], [8, 4, 2, 1], [8, -4, 2, -1], [1, 2, 4, 8], [0, 0, 0, 1]]
)
# Bits kept at each point: 13, and as many more as interpolation shifts out of it.
WIDTHS = (14, 14, 14, 16, 16, 14, 15)


def evaluate(poly: Poly) -> Poly:
    """One row of 64 values for each point."""
    values: Poly = POINTS @ poly.reshape(WORDS, 4).T
    return values


def unit_product(public: Poly, secret: Poly) -> Poly:
    """A negacyclic product of 64 coefficients, 16 at a time, on one unit's four multipliers.

    Four public values stay for a block of 16 steps while the secret slides past them, one new value in a
    step. The window of a block's fifth step is saved, for it is the first of the next block. A round
    opens with a block that only fills the window.
    """
    product = np.zeros(WORDS, dtype=np.int64)
    window = saved = [0] * MULTIPLIERS
    for base in range(0, WORDS, SUMS):
        for lowest in range(WORDS, -1, -MULTIPLIERS):  # of the block's public values
            window = saved
            for step in range(SUMS if lowest < WORDS else MULTIPLIERS + 1):
                if step:
                    index = base + step - lowest
                    window = [secret[index] if index >= 0 else -secret[index + WORDS], *window[:-1]]
                if step == MULTIPLIERS:
                    saved = window
                if lowest < WORDS:
                    product[base + step] += public[lowest : lowest + MULTIPLIERS] @ window
    return product


def interpolate(values: Poly) -> Poly:
    """The 256 coefficients, from seven rows of values. Odd divisors are inverses modulo 2^13."""
    c0, one, minus_one, half, minus_half, two, c6 = values
    even_one = ((one + minus_one) >> 1) - c0 - c6  # c2 + c4
    odd_one = (one - minus_one) >> 1  # c1 + c3 + c5
    even_half = (half + minus_half - 128 * c0 - 2 * c6) >> 3  # 4 c2 + c4
    odd_half = (half - minus_half) >> 2  # 16 c1 + 4 c3 + c5
    inner_two = (two - c0 - 64 * c6) >> 1  # c1 + 2 c2 + 4 c3 + 8 c4 + 16 c5

    c2 = (even_half - even_one) * pow(3, -1, Q)
    c4 = even_one - c2
    odd_two = inner_two - 10 * even_one + 2 * even_half  # c1 + 4 c3 + 16 c5
    c3 = (17 * odd_one - odd_half - odd_two) * pow(9, -1, Q)

    c1 = (odd_half - odd_one - 3 * c3) * pow(15, -1, Q)
    c5 = odd_one - c3 - c1

    # x^4 = y: the upper three coefficients belong to the next word, and the last word's wrap negated.
    carry = np.roll(np.column_stack([c4, c5, c6, np.zeros_like(c6)]), 1, axis=0)
    carry[0] = -carry[0]
    words: Poly = np.column_stack([c0, c1, c2, c3]) + carry
    return words.ravel() % Q


def inner_product(pairs: Iterable[tuple[Poly, Poly]], widths: Sequence[int] = WIDTHS) -> Poly:
    """The sum of public * secret over the pairs, with a single interpolation."""
    moduli = 1 << np.array(widths)[:, np.newaxis]
    sums = np.zeros((len(POINTS), WORDS), dtype=np.int64)
    for public, secret in pairs:
        rows = zip(evaluate(public) % moduli, evaluate(secret), strict=True)
        sums = (sums + [unit_product(a, s) for a, s in rows]) % moduli
    return interpolate(sums)
