"""Operands for testing multipliers. A case is a list of (public, secret) pairs whose products are summed."""

import numpy as np

from saberkit.saber.poly import multiply, sample_binomial

N = 256
Q = 1 << 13


def expected(pairs):
    return sum(multiply(public, secret) for public, secret in pairs) % Q


def monomial(degree, coefficient):
    poly = np.zeros(N, dtype=np.int64)
    poly[degree] = coefficient
    return poly


def random_case(rng, terms=1, mu=10, modulus=Q):
    return [(rng.integers(modulus, size=N), sample_binomial(rng.bytes(32 * mu), mu)[0]) for _ in range(terms)]


def level_cases(rng):
    """One row of the matrix product and one inner product of each security level."""
    return [random_case(rng, terms, mu, q) for terms, mu in [(2, 10), (3, 8), (4, 6)] for q in (Q, 1 << 10)]


def extreme_cases(rng, largest=7):
    """Operands that push each evaluation point and each Karatsuba sum to both ends of its range."""
    ones = np.ones(N, dtype=np.int64)
    alternating = (-1) ** np.arange(N)
    parity = np.array(
        [(-1) ** i.bit_count() for i in range(N)]
    )  # cancels in every sum, and adds in differences
    cases = [
        [(public, sign * bound * pattern)]
        for pattern in (ones, alternating, parity)
        for sign, bound, public in [(1, 5, (Q - 1) * (pattern > 0)), (-1, largest, rng.integers(Q, size=N))]
    ]
    return [
        *cases,
        [((Q - 1) * ones, -5 * ones)] * 4,
        [((Q - 1) * ones, 0 * ones)],
        [(0 * ones, 5 * ones)],
        [(monomial(N - 1, 1), monomial(1, 1))],
        [(monomial(N - 1, Q - 1), monomial(N - 1, -5))],
        [(rng.integers(Q, size=N), rng.choice([-largest, largest], size=N))],
    ]
