"""The virtual bench: a stand-in for the lab, reached through the same pyserial and PyVISA."""

from saberkit.virtual.abuse import Abuse, AbuseKind
from saberkit.virtual.bench import VirtualBench
from saberkit.virtual.catalogue import FAULTS
from saberkit.virtual.rtl.design import RtlDesign
from saberkit.virtual.setup import Instruments
from saberkit.virtual.silicon import Profile, SiliconProfile

__all__ = [
    "FAULTS",
    "Abuse",
    "AbuseKind",
    "Instruments",
    "Profile",
    "RtlDesign",
    "SiliconProfile",
    "VirtualBench",
]
