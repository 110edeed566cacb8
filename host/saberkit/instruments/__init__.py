"""Supplies, SMUs, meters and generators, over PyVISA or worked by hand.

`open_instrument` returns an `Instrument`, which hands out the roles of `roles`. The other names are
what a new driver is built from; `drivers/` has one example for each family.
"""

from saberkit.instruments import replies
from saberkit.instruments.generator import GeneratorSpec, RfOutput, unswept
from saberkit.instruments.instrument import Driver, Instrument
from saberkit.instruments.meter import SeriesMeter, shunt_range
from saberkit.instruments.registry import open_instrument
from saberkit.instruments.replay import ReplayDiverged, ScpiReplay
from saberkit.instruments.roles import (
    Accuracy,
    Ammeter,
    CurrentRange,
    Generator,
    GeneratorSettings,
    Supply,
    SupplySettings,
    SupplySetup,
)
from saberkit.instruments.scpi import Pacing
from saberkit.instruments.settings import Setting, format_value, format_volts
from saberkit.instruments.smu import SmuChannel, smu_range
from saberkit.instruments.supply import SupplyChannel, SupplySpec
from saberkit.instruments.transport import SerialLine

__all__ = [
    "Accuracy",
    "Ammeter",
    "CurrentRange",
    "Driver",
    "Generator",
    "GeneratorSettings",
    "GeneratorSpec",
    "Instrument",
    "Pacing",
    "ReplayDiverged",
    "RfOutput",
    "ScpiReplay",
    "SerialLine",
    "SeriesMeter",
    "Setting",
    "SmuChannel",
    "Supply",
    "SupplyChannel",
    "SupplySettings",
    "SupplySetup",
    "SupplySpec",
    "format_value",
    "format_volts",
    "open_instrument",
    "replies",
    "shunt_range",
    "smu_range",
    "unswept",
]
