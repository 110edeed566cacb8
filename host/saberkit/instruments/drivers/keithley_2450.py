"""Keithley 2450, 2460 and 2461 SourceMeters, after the 2450's Reference Manual and data sheet."""

import re
from dataclasses import replace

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

OVER_VOLTAGE_STEPS_V = (2, 5, 10, 20)
CHANGE_COMMAND_SET = "change it under MENU, Settings, Command Set, and restart"
# The data sheet vouches for high-capacitance mode from the 100 uA range up.
NORMAL_F, HIGH_CAPACITANCE_F = 20e-9, 50e-6

SPEC = SupplySpec(
    max_v=20.0,
    max_a=1.05,
    min_a=1e-5,
    step_v=50e-6,
    step_a=0.0,
    setting=Accuracy(0.0002, 300e-6),
    readback=Accuracy(0.00012, 300e-6),
    ranges=(
        smu_range(1e-8, 0.1, 50e-12, NORMAL_F),
        smu_range(1e-7, 0.06, 100e-12, NORMAL_F),
        smu_range(1e-6, 0.025, 300e-12, NORMAL_F),
        smu_range(1e-5, 0.025, 700e-12, NORMAL_F),
        smu_range(1e-4, 0.02, 6e-9, HIGH_CAPACITANCE_F),
        smu_range(1e-3, 0.02, 60e-9, HIGH_CAPACITANCE_F),
        smu_range(1e-2, 0.02, 600e-9, HIGH_CAPACITANCE_F),
        smu_range(0.1, 0.025, 6e-6, HIGH_CAPACITANCE_F),
        smu_range(1.0, 0.03, 500e-6, HIGH_CAPACITANCE_F),
    ),
    settling_s=0.02,
    reading_s=0.12,
    has_sense=True,
    integration_s=0.02,
)
# The current limits are from a user's table for the 2460. The ranges above 1 A are not offered.
SPEC_2460 = replace(
    SPEC,
    max_v=7.0,
    ranges=(
        smu_range(1e-6, 0.025, 700e-12, NORMAL_F),
        smu_range(1e-5, 0.025, 1e-9, NORMAL_F),
        smu_range(1e-4, 0.02, 10e-9, HIGH_CAPACITANCE_F),
        smu_range(1e-3, 0.02, 100e-9, HIGH_CAPACITANCE_F),
        smu_range(1e-2, 0.02, 1e-6, HIGH_CAPACITANCE_F),
        smu_range(0.1, 0.02, 10e-6, HIGH_CAPACITANCE_F),
        smu_range(1.0, 0.05, 500e-6, HIGH_CAPACITANCE_F),
    ),
)


def emulates_a_2400(identity: str) -> bool:
    """It says `MODEL 2400` too, but its firmware is numbered like 1.6.7c, and a real one's like C30."""
    _, model, _, firmware = replies.identity_fields(identity)[:4]
    return bool(re.fullmatch(r"MODEL 24[0-4]\d", model, re.I) and re.match(r"\d+\.\d+\.\d", firmware))


class _Channel(SmuChannel):
    def prepare(self) -> None:
        self.reset_keeping(":ROUT:TERM")

    def source(self, setup: SupplySetup, range_v: float) -> list[Setting]:
        protection_v = next((step for step in OVER_VOLTAGE_STEPS_V if step >= setup.over_voltage_v), 20)
        return [
            # Settings belong to a function, so the functions come first.
            Setting.of(":SOUR:FUNC", "VOLT"),
            Setting(':SENS:FUNC "CURR"', ":SENS:FUNC?", "CURR:DC"),
            Setting.of(":SOUR:VOLT:RANG", range_v, tolerance=range_v * 0.06),
            Setting.of(":SOUR:VOLT:PROT", f"PROT{protection_v}"),
            Setting.of(":SOUR:VOLT:READ:BACK", True),
            # Without it the source is stable only into 20 nF, far less than the board's decoupling.
            Setting.of(":SOUR:VOLT:HIGH:CAP", True),
            Setting.of(":SENS:CURR:RSEN", setup.remote_sense),
            Setting.of(":SENS:CURR:NPLC", 1.0),
            # The reset has no read-back, and these two would change a reading without a sign.
            Setting.of(":SENS:CURR:REL:STAT", False, shared=True),
            Setting.of(":CALC:CURR:MATH:STAT", False, shared=True),
        ]

    def current_limit(self, limit_a: float) -> Setting:
        return Setting.of(":SOUR:VOLT:ILIM", limit_a, tolerance=limit_a * 1e-3)

    def voltage(self, voltage_v: float) -> Setting:
        return Setting.volts(":SOUR:VOLT", voltage_v, self.step_v)

    def output(self, on: bool) -> Setting:
        return Setting.of(":OUTP", on)

    def is_limiting(self) -> bool:
        self.refresh_flags(":READ?")
        query = ":SOUR:VOLT:ILIM:TRIP?;:SOUR:VOLT:PROT:TRIP?"
        return any(self.link.ask_twice(query, lambda reply: replies.numbers(reply, 2)))

    def read_voltage(self) -> float:
        return self.measure_volts(':READ? "defbuffer1",SOUR', again=':FETC? "defbuffer1",SOUR')

    def read_current(self) -> float:
        return self.measure_amperes(":READ?", again=":FETC?")


class _Channel2460(_Channel):
    SOURCE_RANGES_V = (2.0, 7.0)


class EmulatingChannel(_Channel):
    """Its output can be switched off, since both command sets spell that alike. Nothing else is done."""

    REFUSAL = f"is a 2450 or a relative in 2400 emulation, not in the SCPI command set: {CHANGE_COMMAND_SET}"

    @classmethod
    def attach_to(cls, driver: Driver) -> None:
        driver.link.warn(cls.REFUSAL)
        driver.supplies[1] = driver.ammeters[1] = cls(driver.link, 1, SPEC)

    def configure(self, setup: SupplySetup) -> None:
        raise self.link.error(self.REFUSAL)

    def read_current(self) -> float:
        raise self.link.error(self.REFUSAL)

    read_voltage = read_current


class Keithley2450(Driver):
    driver = "keithley-2450"
    makers = "Keithley"
    models = "MODEL 24(50|60|61)"
    joins_queries = True

    @classmethod
    def recognises(cls, identity: str) -> bool:
        return super().recognises(identity) or emulates_a_2400(identity)

    def attach(self) -> None:
        if emulates_a_2400(self.identity):
            EmulatingChannel.attach_to(self)
            return
        self.require_language("*LANG?", "SCPI", CHANGE_COMMAND_SET)
        if self.model.startswith("MODEL 246"):
            self.supplies[1] = self.ammeters[1] = _Channel2460(self.link, 1, SPEC_2460)
        else:
            self.supplies[1] = self.ammeters[1] = _Channel(self.link, 1, SPEC)
