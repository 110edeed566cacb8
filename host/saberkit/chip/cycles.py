"""How many clk2 edges our chip takes, from the one that accepts start to the one that raises done.

The counts are the same for every input. In a loop, a pass takes one edge more. The RTL's tests hold
this table to the design.
"""

from saberkit.names import OPERATIONS
from saberkit.saber.params import Params

# KeyGen, Encaps, Decaps
_CYCLES = {
    "schoolbook": {
        "lightsaber": (1557, 2220, 2591),
        "saber": (3222, 4044, 4591),
        "firesaber": (5489, 6388, 7161),
    },
    "wide": {
        "lightsaber": (685, 970, 1056),
        "saber": (1362, 1662, 1780),
        "firesaber": (2268, 2530, 2712),
    },
    "toomcook": {
        "lightsaber": (5125, 7614, 9721),
        "saber": (11117, 14670, 17857),
        "firesaber": (19508, 23979, 28301),
    },
    "karatsuba": {
        "lightsaber": (601, 835, 941),
        "saber": (1026, 1368, 1524),
        "firesaber": (1590, 2041, 2278),
    },
}


def cycles(core: str, params: Params, op: str) -> int:
    return _CYCLES[core][params.name][OPERATIONS.index(op)]
