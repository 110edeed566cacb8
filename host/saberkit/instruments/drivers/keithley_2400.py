"""Keithley 2400, 2401 and 2410 SourceMeters, after the Series 2400 User's Manual.

Readings use `:READ?` alone: `:MEAS?` and `:CONF` can put the current limit back to 105 uA and switch
the output on.
"""

from collections.abc import Callable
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
from saberkit.instruments.drivers.keithley_2450 import EmulatingChannel, emulates_a_2400
from saberkit.instruments.readings import valid_reading

ELEMENTS = "VOLT,CURR,STAT"
# Status bits: the set limit, over-voltage protection, and the limit of a fixed range.
LIMITING = 1 << 3 | 1 << 4 | 1 << 16
RATED_LOAD_F = 20e-9
COUNTS = 1e5

SPEC = SupplySpec(
    max_v=20.0,
    max_a=1.05,
    min_a=1e-5,
    step_v=50e-6,
    step_a=0.0,
    setting=Accuracy(0.0002, 600e-6),
    readback=Accuracy(0.00012, 300e-6),
    ranges=(
        smu_range(1e-6, 0.029, 300e-12, RATED_LOAD_F, COUNTS),
        smu_range(1e-5, 0.027, 700e-12, RATED_LOAD_F, COUNTS),
        smu_range(1e-4, 0.025, 6e-9, RATED_LOAD_F, COUNTS),
        smu_range(1e-3, 0.027, 60e-9, RATED_LOAD_F, COUNTS),
        smu_range(1e-2, 0.035, 600e-9, RATED_LOAD_F, COUNTS),
        smu_range(0.1, 0.055, 6e-6, RATED_LOAD_F, COUNTS),
        smu_range(1.0, 0.22, 570e-6, RATED_LOAD_F, COUNTS),
    ),
    settling_s=0.02,
    reading_s=0.2,
    has_sense=True,
    integration_s=0.02,
)
# It has a 20 mA range in place of the 10 mA one.
SPEC_2410 = replace(
    SPEC,
    ranges=(*SPEC.ranges[:4], smu_range(0.02, 0.035, 1.2e-6, RATED_LOAD_F, 2 * COUNTS), *SPEC.ranges[5:]),
)


def _measures_both(reply: str) -> bool:
    return {replies.word(name) for name in reply.split(",")} == {"VOLT:DC", "CURR:DC"}


class _Channel(SmuChannel):
    _warned = False

    def prepare(self) -> None:
        if not self._warned:
            self._warned = True
            self.link.warn(
                "is a 2400 or a relative, rated for a load of 20 nF and with no high-capacitance mode. "
                "The test board's core rail has 21.6 µF: check with an oscilloscope and an empty socket "
                "that it does not ring"
            )
        self.reset_keeping(":ROUT:TERM")

    def source(self, setup: SupplySetup, range_v: float) -> list[Setting]:
        return [
            Setting.of(":SOUR:FUNC", "VOLT"),
            Setting.of(":SOUR:VOLT:RANG", range_v, tolerance=range_v * 0.06),
            Setting.of(":SOUR:VOLT:PROT", 20.0),  # its lowest step
            # Unless the voltage is measured too, its field holds the set value.
            Setting(':SENS:FUNC "VOLT","CURR"', ":SENS:FUNC?", True, parse=_measures_both),
            Setting.of(":SYST:RSEN", setup.remote_sense),
            Setting.of(":SENS:CURR:NPLC", 1.0),
            Setting.of(":FORM:ELEM", ELEMENTS),
        ]

    def current_limit(self, limit_a: float) -> Setting:
        return Setting.of(":SENS:CURR:PROT", limit_a, tolerance=limit_a * 1e-3)

    def voltage(self, voltage_v: float) -> Setting:
        return Setting.volts(":SOUR:VOLT", voltage_v, self.step_v)

    def output(self, on: bool) -> Setting:
        return Setting.of(":OUTP", on)

    def is_limiting(self) -> bool:
        return self.output_is_on() and bool(int(self._read()[2]) & LIMITING)

    def read_voltage(self) -> float:
        self.require_output()
        return valid_reading(self.link, self._read(lambda fields: self.is_as_set(fields[0]))[0])

    def read_current(self) -> float:
        self.require_output()
        return valid_reading(self.link, self._read()[1])

    def _read(self, expected: Callable[[list[float]], bool] = lambda _: True) -> list[float]:
        return self.link.ask_twice(
            ":READ?",
            lambda reply: replies.numbers(reply, 3),
            again=":FETC?",
            takes_s=self.reading_s,
            expected=expected,
        )


class Keithley2400(Driver):
    driver = "keithley-2400"
    makers = "Keithley"
    models = "MODEL 24(00|01|10)"
    joins_queries = True

    def attach(self) -> None:
        if emulates_a_2400(self.identity):
            EmulatingChannel.attach_to(self)
        else:
            spec = SPEC_2410 if self.model == "MODEL 2410" else SPEC
            self.supplies[1] = self.ammeters[1] = _Channel(self.link, 1, spec)
