"""The bases of drivers, under the module name by which released drivers import them."""

from saberkit.instruments.generator import GeneratorSpec, RfOutput
from saberkit.instruments.meter import SeriesMeter
from saberkit.instruments.output import Output
from saberkit.instruments.readings import valid_reading
from saberkit.instruments.smu import SmuChannel
from saberkit.instruments.supply import SupplyChannel, SupplySpec

__all__ = [
    "GeneratorSpec",
    "Output",
    "RfOutput",
    "SeriesMeter",
    "SmuChannel",
    "SupplyChannel",
    "SupplySpec",
    "valid_reading",
]
