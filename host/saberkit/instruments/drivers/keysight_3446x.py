"""Keysight 34460A, 34461A, 34465A and 34470A multimeters, after the Truevolt Operating and Service Guide.

The error limits are the 34461A's, but for the 34460A. The 10 A range has other terminals, and is never used.
"""

from dataclasses import replace

from saberkit.instruments import Accuracy, Driver, SeriesMeter, Setting, format_value, shunt_range

RANGES = (
    shunt_range(1e-4, 0.05, 25e-9, burden_ohm=110.0),
    shunt_range(1e-3, 0.05, 60e-9, burden_ohm=110.0),
    shunt_range(1e-2, 0.05, 2e-6, burden_ohm=5.0),
    shunt_range(0.1, 0.05, 5e-6, burden_ohm=5.0),
    shunt_range(1.0, 0.1, 100e-6, burden_ohm=0.7),
)
RANGES_34465A = (
    shunt_range(1e-6, 0.05, 50e-12, burden_ohm=1100.0),
    shunt_range(1e-5, 0.05, 200e-12, burden_ohm=1100.0),
    shunt_range(1e-4, 0.05, 25e-9, burden_ohm=1100.0),
    *RANGES[1:],
)
RANGES_34460A = tuple(replace(r, accuracy=Accuracy(r.accuracy.gain * 1.8, r.accuracy.offset)) for r in RANGES)


class KeysightMeter(SeriesMeter):
    fetch_query = ":FETC?"

    def configure(self, full_scale_a: float) -> None:
        # This resets the other measurement settings, so it comes first.
        self.link.send(f"CONF:CURR:DC {format_value(full_scale_a)}")
        self.keep(Setting(':SENS:FUNC "CURR:DC"', ":SENS:FUNC?", "CURR"))
        self.keep(Setting.of(":SENS:CURR:DC:NPLC", self.NPLC))


class _Truevolt(KeysightMeter):
    def configure(self, full_scale_a: float) -> None:
        super().configure(full_scale_a)
        self.keep(Setting.of(":SENS:CURR:NULL:STAT", False))
        self.keep(Setting.of(":CALC:SCAL:STAT", False))


class _UnbrokenMeter(_Truevolt):
    """A model that can change range without opening the circuit."""

    def configure(self, full_scale_a: float) -> None:
        super().configure(full_scale_a)
        self.keep(Setting.of(":SENS:CURR:SWIT:MODE", "CONT"))


class Keysight3446x(Driver):
    driver = "keysight-3446x"
    makers = "Keysight|Agilent"
    models = "344(60|61|65|70)A"
    joins_queries = True

    def attach(self) -> None:
        if self.model in ("34465A", "34470A"):
            self.ammeters[1] = _UnbrokenMeter(self.link, RANGES_34465A)
        else:
            self.ammeters[1] = _Truevolt(self.link, RANGES_34460A if self.model == "34460A" else RANGES)
