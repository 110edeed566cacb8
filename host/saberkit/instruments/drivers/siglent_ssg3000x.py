"""Siglent SSG3021X and SSG3032X signal generators.

No level ceiling and no error queue are known, so the kit's own cap and the read-back stand alone.
"""

from saberkit.instruments import Accuracy, Driver, GeneratorSpec, RfOutput, Setting

SPEC = GeneratorSpec(min_hz=9e3, max_hz=2.1e9, accuracy=Accuracy(3e-6, 0.0), settling_s=0.01)


class _Output(RfOutput):
    def plain_carrier(self) -> list[Setting]:
        return [
            Setting.of(":MOD", False),
            Setting(
                ":SWE:STAT OFF", ":SWE:STAT?", False, parse=lambda reply: reply.upper() not in ("OFF", "0")
            ),
            Setting.of(":POW:OFFS", 0.0),
            Setting.of(":FREQ:OFFS", 0.0),
        ]

    def ceiling(self, ceiling_dbm: float) -> list[Setting]:
        return []


class SiglentSsg3000x(Driver):
    driver = "siglent-ssg3000x"
    makers = "Siglent"
    models = "SSG30(21|32)X(-IQE)?"
    error_query = None

    def attach(self) -> None:
        self.clock_source = _Output(self.link, SPEC)
