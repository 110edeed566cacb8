"""The analogue side of a virtual die: speed, leakage and power, from a silicon profile."""

from saberkit.virtual.silicon.die import Die
from saberkit.virtual.silicon.profile import BUILT_IN, Profile, SiliconProfile

__all__ = ["BUILT_IN", "Die", "Profile", "SiliconProfile"]
