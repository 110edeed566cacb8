"""Keysight B2901, B2902, B2910, B2911 and B2912 source-measure units.

They have no over-voltage level, so the fixed source range is the ceiling. Nothing is reset, because
the other channel may be in use. High-capacitance mode, which the board's decoupling needs, allows only
fixed current ranges, and none under 1 uA.
"""

from saberkit.instruments import (
    Accuracy,
    Driver,
    Setting,
    SmuChannel,
    SupplySetup,
    SupplySpec,
    replies,
    smu_range,
)

RATED_LOAD_F = 50e-6

SPEC = SupplySpec(
    max_v=20.0,
    max_a=1.05,
    min_a=1e-5,
    step_v=10e-6,
    step_a=0.0,
    setting=Accuracy(0.0002, 350e-6),
    readback=Accuracy(0.0002, 350e-6),
    ranges=(
        smu_range(1e-6, 0.025, 500e-12, RATED_LOAD_F),
        smu_range(1e-5, 0.025, 1.5e-9, RATED_LOAD_F),
        smu_range(1e-4, 0.02, 25e-9, RATED_LOAD_F),
        smu_range(1e-3, 0.02, 200e-9, RATED_LOAD_F),
        smu_range(1e-2, 0.02, 2.5e-6, RATED_LOAD_F),
        smu_range(0.1, 0.02, 20e-6, RATED_LOAD_F),
        smu_range(1.0, 0.03, 1.5e-3, RATED_LOAD_F),
    ),
    settling_s=0.02,
    reading_s=0.06,
    has_sense=True,
    integration_s=0.02,
)


class _Channel(SmuChannel):
    @property
    def range_header(self) -> str:
        return f":SENS{self.number}:CURR:RANG"

    def source(self, setup: SupplySetup, range_v: float) -> list[Setting]:
        n = self.number
        return [
            # By default a measurement switches the output on.
            Setting.of(f":OUTP{n}:ON:AUTO", False),
            Setting.of(f":OUTP{n}:OFF:AUTO", False),
            # Inrush would trip it, and the limit holds without it.
            Setting.of(f":OUTP{n}:PROT", False),
            Setting.of(f":SOUR{n}:FUNC:MODE", "VOLT"),
            Setting.of(f":SOUR{n}:VOLT:MODE", "FIX"),
            Setting.of(f"{self.range_header}:AUTO", False),
            # Math or an offset may have been left on.
            Setting.of(f":CALC{n}:MATH:STAT", False),
            Setting.of(f":CALC{n}:OFFS:STAT", False),
            self.voltage(0.0),
            Setting.of(f":SOUR{n}:VOLT:RANG:AUTO", False),
            Setting.of(f":SOUR{n}:VOLT:RANG", range_v, tolerance=range_v * 0.06),
            Setting.of(f":SENS{n}:REM", setup.remote_sense),
            Setting.of(f":SENS{n}:CURR:NPLC", 1.0),
        ]

    def fix_range(self, scale_a: float, limit_a: float) -> list[Setting]:
        return [self.current_limit(limit_a), Setting.of(self.range_header, scale_a, tolerance=scale_a * 0.06)]

    def protections(self, setup: SupplySetup) -> list[Setting]:
        return [*super().protections(setup), Setting.of(f":OUTP{self.number}:HCAP", True)]

    def current_limit(self, limit_a: float) -> Setting:
        return Setting.of(f":SENS{self.number}:CURR:PROT", limit_a, tolerance=limit_a * 1e-3)

    def voltage(self, voltage_v: float) -> Setting:
        return Setting.volts(f":SOUR{self.number}:VOLT", voltage_v, self.step_v)

    def output(self, on: bool) -> Setting:
        return Setting.of(f":OUTP{self.number}", on)

    def is_limiting(self) -> bool:
        if not self.output_is_on():
            return False
        self.refresh_flags(f":MEAS:CURR? (@{self.number})")
        return self.link.ask_twice(f":SENS{self.number}:CURR:PROT:TRIP?", replies.flag)

    def read_voltage(self) -> float:
        self.require_output()
        return self.measure_volts(f":MEAS:VOLT? (@{self.number})", again=f":FETC:VOLT? (@{self.number})")

    def read_current(self) -> float:
        self.require_output()
        return self.measure_amperes(f":MEAS:CURR? (@{self.number})", again=f":FETC:CURR? (@{self.number})")


class KeysightB2900(Driver):
    driver = "keysight-b2900"
    makers = "Keysight|Agilent"
    models = "B29[01][12][ABC]|B29(01|10)[BC]L"
    joins_queries = True

    def attach(self) -> None:
        self.require_language(":SYST:LANG?", "DEF", "leave the 2400 emulation in its System menu")
        for number in (1, 2) if self.model[4:5] == "2" else (1,):
            self.supplies[number] = self.ammeters[number] = _Channel(self.link, number, SPEC)
