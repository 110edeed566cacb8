"""Keithley DMM6500 multimeter."""

from saberkit.instruments import Driver, SeriesMeter, Setting, shunt_range

RANGES = (
    shunt_range(1e-5, 0.05, 0.5e-9, burden_ohm=13_000.0),
    shunt_range(1e-4, 0.05, 5e-9, burden_ohm=1400.0),
    shunt_range(1e-3, 0.05, 50e-9, burden_ohm=170.0),
    shunt_range(1e-2, 0.05, 500e-9, burden_ohm=17.0),
    shunt_range(0.1, 0.05, 5e-6, burden_ohm=2.0),
    shunt_range(1.0, 0.05, 50e-6, burden_ohm=0.75),
)


class _Meter(SeriesMeter):
    fetch_query = ":FETC?"

    def configure(self, full_scale_a: float) -> None:
        self.keep(
            # Asking for a setting of another function gets no reply, so the function comes first.
            Setting.of(":SENS:FUNC", '"CURR:DC"'),
            Setting.of(":SENS:CURR:NPLC", self.NPLC),
            Setting.of(":SENS:CURR:REL:STAT", False),
            Setting.of(":CALC:CURR:MATH:STAT", False),
            Setting.of(":SENS:CURR:AVER", False),
            Setting.of(":SENS:COUN", 1.0),
        )


class KeithleyDmm6500(Driver):
    driver = "keithley-dmm6500"
    makers = "Keithley"
    models = "MODEL DMM6500"
    joins_queries = True

    def attach(self) -> None:
        self.require_language("*LANG?", "SCPI", "change it under MENU, Settings, Command Set, and restart")
        self.ammeters[1] = _Meter(self.link, RANGES)
