"""Keithley 2000 multimeter."""

from saberkit.instruments import Driver, SeriesMeter, Setting, shunt_range

RANGES = (
    shunt_range(1e-2, 0.05, 0.9e-6, burden_ohm=15.0),
    shunt_range(0.1, 0.05, 84e-6, burden_ohm=0.3),
    shunt_range(1.0, 0.08, 90e-6, burden_ohm=0.3),
)


class _Meter(SeriesMeter):
    range_header = ":SENS:CURR:DC:RANG"
    fetch_query = ":FETC?"

    def configure(self, full_scale_a: float) -> None:
        # One reading at each trigger. It comes up measuring continuously, and then refuses `:READ?`.
        self.link.send(":CONF:CURR:DC")
        self.keep(
            Setting.of(":SENS:FUNC", '"CURR:DC"'),
            Setting.of(":INIT:CONT", False),
            # The reply keeps a comma for each element that is left out.
            Setting(":FORM:ELEM READ", ":FORM:ELEM?", "READ", parse=lambda reply: reply.strip(", ").upper()),
            Setting.of(":SENS:CURR:DC:NPLC", self.NPLC),
            Setting.of(":SENS:CURR:DC:REF:STAT", False),
            Setting.of(":SENS:CURR:DC:AVER:STAT", False),
            Setting.of(":CALC:STAT", False),
        )


class Keithley2000(Driver):
    driver = "keithley-2000"
    makers = "Keithley"
    models = "MODEL 2000"

    def attach(self) -> None:
        self.ammeters[1] = _Meter(self.link, RANGES)
