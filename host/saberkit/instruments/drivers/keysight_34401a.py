"""Agilent (Hewlett-Packard) 34401A, 34410A and 34411A multimeters."""

from saberkit.instruments import Driver, Setting, shunt_range
from saberkit.instruments.drivers.keysight_3446x import KeysightMeter

# The data sheet's offsets are for 100 power-line cycles. One cycle adds 0.001 % of the range.
RANGES_34401A = (
    shunt_range(1e-2, 0.05, 2.1e-6, burden_ohm=10.0),
    shunt_range(0.1, 0.05, 6e-6, burden_ohm=6.0),
    shunt_range(1.0, 0.1, 110e-6, burden_ohm=1.0),
)
RANGES_34410A = (
    shunt_range(1e-4, 0.05, 26e-9, burden_ohm=300.0),
    shunt_range(1e-3, 0.05, 70e-9, burden_ohm=300.0),
    shunt_range(1e-2, 0.05, 2.1e-6, burden_ohm=3.0),
    shunt_range(0.1, 0.05, 6e-6, burden_ohm=3.0),
    shunt_range(1.0, 0.1, 110e-6, burden_ohm=0.8),
)


class _Meter(KeysightMeter):
    # The 34401A needs the `DC` that later models let one leave out.
    range_header = ":SENS:CURR:DC:RANG"
    # Its `READ?` stores nothing that could be fetched again.
    read_query = ":INIT;:FETC?"

    def configure(self, full_scale_a: float) -> None:
        super().configure(full_scale_a)
        self.keep(Setting.of(":CALC:STAT", False))


class _Meter34410A(_Meter):
    def configure(self, full_scale_a: float) -> None:
        super().configure(full_scale_a)
        self.keep(Setting.of(":SENS:CURR:NULL:STAT", False))


class Keysight34401A(Driver):
    driver = "keysight-34401a"
    makers = "Keysight|Agilent|Hewlett"
    models = "344(01|10|11)A"

    def attach(self) -> None:
        self.go_remote_if_serial()
        if self.model.startswith("3441"):
            self.ammeters[1] = _Meter34410A(self.link, RANGES_34410A)
        else:
            self.ammeters[1] = _Meter(self.link, RANGES_34401A)
