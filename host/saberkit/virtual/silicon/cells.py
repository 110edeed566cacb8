"""The retention voltage of every bit of one die's memory."""

from functools import lru_cache
from hashlib import sha256

import numpy as np

from saberkit.pins import DATA_BITS
from saberkit.virtual.silicon.profile import Retention


class Cells:
    """A bit that is held under its own voltage falls to the level that it prefers.

    The voltages here are those for a hold of 1 s at the reference temperature.
    """

    def __init__(self, retention: Retention, seed: str) -> None:
        draw = np.random.default_rng(list(sha256(seed.encode()).digest()))
        self._volts = draw.normal(retention.mean_v, retention.std_v, (retention.words, DATA_BITS))
        self.preferred: list[int] = draw.integers(
            2**DATA_BITS, size=retention.words, dtype=np.uint64
        ).tolist()
        self.highest_v = float(self._volts.max())

    def lost_at(self, volts: float) -> dict[int, int]:
        """The bits that do not survive this voltage, as a mask for each address that has any."""
        masks = np.packbits(self._volts > volts, axis=1, bitorder="little").view("<u8").ravel().tolist()
        return {address: mask for address, mask in enumerate(masks) if mask}


cells_of = lru_cache(maxsize=32)(Cells)
