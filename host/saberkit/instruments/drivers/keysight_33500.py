"""Keysight (Agilent) 33500B and 33600A waveform generators, giving a sine on channel 1."""

import math

from saberkit.instruments import Accuracy, Driver, GeneratorSpec, RfOutput, Setting, unswept

LOAD_OHM = 50.0
MODULATIONS = ("AM", "FM", "PM", "FSK", "BPSK", "PWM", "SUM", "BURS")
# By the model's first four digits. The 33509B is the slowest.
MAX_HZ = {"3351": 20e6, "3352": 30e6, "3361": 80e6, "3362": 120e6}
SLOWEST_MAX_HZ = 20e6


class _Output(RfOutput):
    def plain_carrier(self) -> list[Setting]:
        return [
            # The load cannot be changed under voltage limits.
            Setting.of(":VOLT:LIM:STAT", False),
            # With the load given as infinite, the same number means half the voltage.
            Setting.of(":OUTP:LOAD", LOAD_OHM),
            Setting.of(":FUNC", "SIN"),
            Setting.of(":VOLT:OFFS", 0.0),
            Setting.of(":VOLT:UNIT", "DBM"),
            *(Setting.of(f":{name}:STAT", False) for name in MODULATIONS),
            unswept(":FREQ:MODE", "CW"),
            Setting.of(":OUTP:MODE", "NORM"),
        ]

    def level(self, level_dbm: float) -> Setting:
        return Setting.of(":VOLT", level_dbm, tolerance=0.01)

    def ceiling(self, ceiling_dbm: float) -> list[Setting]:
        # Rounded up, so that a level at the ceiling still fits.
        peak_v = math.ceil(1000 * math.sqrt(2 * LOAD_OHM * 1e-3 * 10 ** (ceiling_dbm / 10))) / 1000
        return [
            Setting.of(":VOLT:LIM:HIGH", peak_v, tolerance=0.001),
            Setting.of(":VOLT:LIM:LOW", -peak_v, tolerance=0.001),
            Setting.of(":VOLT:LIM:STAT", True),
        ]


class Keysight33500(Driver):
    driver = "keysight-33500"
    makers = "Keysight|Agilent"
    models = r"335(09|1[0129]|2[012])B|3352[12]A|336[12][12]A"

    def attach(self) -> None:
        max_hz = MAX_HZ.get(self.model[:4], SLOWEST_MAX_HZ)
        if self.model == "33519B":
            max_hz = MAX_HZ["3352"]
        self.clock_source = _Output(
            self.link, GeneratorSpec(1.0, max_hz, Accuracy(3e-6, 0.0), settling_s=0.01)
        )
