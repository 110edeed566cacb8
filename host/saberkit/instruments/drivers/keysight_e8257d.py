"""Keysight (Agilent) PSG signal generators: E8257D, E8267D and E8663D."""

from saberkit.instruments import Accuracy, Driver, GeneratorSpec, Setting
from saberkit.instruments.drivers.keysight_n5171 import KeysightRfOutput

SPEC = GeneratorSpec(min_hz=250e3, max_hz=3.2e9, accuracy=Accuracy(3e-6, 0.0), settling_s=0.03)


class _Output(KeysightRfOutput):
    PARKED_DBM = -20.0  # the least that a unit without the step attenuator gives

    def ceiling(self, ceiling_dbm: float) -> list[Setting]:
        return []


class KeysightE8257D(Driver):
    driver = "keysight-e8257d"
    makers = "Keysight|Agilent"
    models = "E8257D|E8267D|E8663D"

    def attach(self) -> None:
        self.clock_source = _Output(self.link, SPEC)
