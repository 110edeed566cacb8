"""Rohde & Schwarz SMB100A, SMB100B and SMC100A signal generators, after the SMC100A Operating Manual."""

from saberkit.instruments import Accuracy, Driver, GeneratorSpec, RfOutput, Setting, unswept

SPEC = GeneratorSpec(min_hz=9e3, max_hz=1.1e9, accuracy=Accuracy(3e-6, 0.0), settling_s=0.005)
SPEC_SMB100B = GeneratorSpec(min_hz=8e3, max_hz=1e9, accuracy=Accuracy(3e-6, 0.0), settling_s=0.005)


class _Output(RfOutput):
    def plain_carrier(self) -> list[Setting]:
        return [
            Setting.of(":MOD:STAT", False),
            Setting.of(":UNIT:POW", "DBM"),
            Setting.of(":POW:OFFS", 0.0),
            Setting.of(":FREQ:OFFS", 0.0),
            unswept(":FREQ:MODE", "CW"),
            unswept(":POW:MODE", "CW"),
        ]

    def ceiling(self, ceiling_dbm: float) -> list[Setting]:
        return [Setting.of(":POW:LIM:AMPL", ceiling_dbm, tolerance=0.01)]


class RohdeSchwarzSmb(Driver):
    driver = "rs-smb"
    makers = "Rohde ?& ?Schwarz"
    models = "SM[BC]100A|SMB100B"
    joins_queries = True

    def attach(self) -> None:
        self.clock_source = _Output(self.link, SPEC_SMB100B if self.model == "SMB100B" else SPEC)
