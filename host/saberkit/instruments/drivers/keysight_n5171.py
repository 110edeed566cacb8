"""Keysight (Agilent) EXG and MXG signal generators: N5171B, N5172B, N5181A/B and N5182A/B."""

from saberkit.instruments import Accuracy, Driver, GeneratorSpec, RfOutput, Setting, unswept

SPEC = GeneratorSpec(min_hz=250e3, max_hz=1e9, accuracy=Accuracy(3e-6, 0.0), settling_s=0.005)


class KeysightRfOutput(RfOutput):
    def plain_carrier(self) -> list[Setting]:
        return [
            Setting.of(":OUTP:MOD", False),
            Setting.of(":UNIT:POW", "DBM"),
            Setting.of(":POW:OFFS", 0.0),
            Setting.of(":FREQ:OFFS", 0.0),
            # A reference or a multiplier changes what a number means, as an offset does.
            Setting.of(":POW:REF:STAT", False),
            Setting.of(":FREQ:REF:STAT", False),
            Setting.of(":FREQ:MULT", 1.0),
            unswept(":FREQ:MODE", "CW"),
            unswept(":POW:MODE", "FIX"),
        ]

    def ceiling(self, ceiling_dbm: float) -> list[Setting]:
        return [Setting.of(":POW:USER:MAX", ceiling_dbm, tolerance=0.01), Setting.of(":POW:USER:ENAB", True)]


class KeysightN5171(Driver):
    driver = "keysight-n5171"
    makers = "Keysight|Agilent"
    models = "N517[12]B|N518[12][AB]"
    joins_queries = True

    def attach(self) -> None:
        self.clock_source = KeysightRfOutput(self.link, SPEC)
