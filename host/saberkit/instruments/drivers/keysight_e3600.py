"""Agilent (Hewlett-Packard) E3631A and E3640A to E3649A supplies, after their User's Guides.

One switch serves all of a unit's outputs, so two rails on one unit could not rise in order. A unit
feeds one rail, and its other outputs are set to 0 V.
"""

from dataclasses import replace

from saberkit.errors import InputError
from saberkit.instruments import (
    Accuracy,
    CurrentRange,
    Driver,
    Pacing,
    Setting,
    SupplyChannel,
    SupplySetup,
    SupplySpec,
    replies,
)
from saberkit.instruments.scpi import ScpiLink

CONSTANT_CURRENT = 1
MIN_OVER_VOLTAGE_V = 1.0

E3631A_6V = SupplySpec(
    max_v=6.18,
    max_a=5.15,
    min_a=0.01,
    step_v=0.001,
    step_a=0.001,
    setting=Accuracy(0.001, 0.005),
    readback=Accuracy(0.001, 0.005),
    ranges=(CurrentRange(5.15, Accuracy(0.002, 0.01), 5e-4),),
    settling_s=0.4,
)
E3631A_25V = replace(
    E3631A_6V,
    max_v=25.75,
    max_a=1.03,
    step_v=0.002,
    setting=Accuracy(0.0005, 0.02),
    readback=Accuracy(0.0005, 0.01),
    ranges=(CurrentRange(1.03, Accuracy(0.0015, 0.004), 1e-4),),
)
# Volts and amperes of the low range, by the model's fourth digit.
LOW_RANGES = dict(
    enumerate([(8, 3), (35, 0.8), (8, 5), (35, 1.4), (8, 8), (35, 2.2), (8, 3), (35, 0.8), (8, 5), (35, 1.4)])
)
FIRST_DUAL = 6


def _e364x_specs(digit: int) -> list[SupplySpec]:
    max_v, max_a = LOW_RANGES[digit]
    first = replace(
        E3631A_6V,
        max_v=max_v,
        max_a=max_a,
        step_v=0.005,
        setting=Accuracy(0.0005, 0.01),
        readback=Accuracy(0.0005, 0.005),
        ranges=(CurrentRange(max_a, Accuracy(0.0015, 0.005), 1e-3),),
        has_sense=True,
    )
    second = replace(
        first,
        setting=Accuracy(0.001, 0.025),
        readback=Accuracy(0.001, 0.025),
        ranges=(CurrentRange(max_a, Accuracy(0.0015, 0.01), 1e-3),),
    )
    return [first, second] if digit >= FIRST_DUAL else [first]


class _Channel(SupplyChannel):
    """`in_use` is shared by a unit's channels."""

    def __init__(self, link: ScpiLink, number: int, spec: SupplySpec, outputs: int, in_use: set[int]) -> None:
        super().__init__(link, number, spec)
        self._others = [other for other in range(1, outputs + 1) if other != number]
        self._in_use = in_use

    def configure(self, setup: SupplySetup) -> None:
        self._in_use.add(self.number)
        if len(self._in_use) > 1:
            raise InputError(
                f"the supply at {self.link.resource} switches all its outputs together, so it can feed "
                "only one rail: the core must rise before the I/O rail"
            )
        super().configure(setup)

    def selection(self) -> Setting | None:
        return Setting.of("INST:NSEL", self.number) if self._others else None

    def isolate(self) -> None:
        for other in self._others:
            self.link.apply(Setting.of("INST:NSEL", other))
            self.link.apply(Setting.volts("VOLT", 0.0, self.spec.step_v))

    def protections(self, setup: SupplySetup) -> list[Setting]:
        untracked = [Setting.of("OUTP:TRAC", False)] if self._others else []
        return [*untracked, Setting.of("CURR", setup.current_limit_a, self.spec.step_a / 2)]

    def voltage(self, voltage_v: float) -> Setting:
        return Setting.volts("VOLT", voltage_v, self.spec.step_v / 2)

    def output(self, on: bool) -> Setting:
        return Setting.of("OUTP", on)

    def is_limiting(self) -> bool:
        query = f"STAT:QUES:INST:ISUM{self.number}:COND?" if self._others else "STAT:QUES:COND?"
        return bool(self.link.ask_twice(query, int) & CONSTANT_CURRENT)

    def read_voltage(self) -> float:
        return self.measure_volts("MEAS:VOLT?")

    def read_current(self) -> float:
        return self.measure_amperes("MEAS:CURR?")


class _ProtectedChannel(_Channel):
    """An E364xA has two ranges, and over-voltage protection."""

    def protections(self, setup: SupplySetup) -> list[Setting]:
        return [
            Setting("VOLT:RANG LOW", "VOLT:RANG?", f"P{self.spec.max_v:g}V"),
            *super().protections(setup),
            # Clearing a trip restores the voltage that caused it.
            self.voltage(0.0),
            Setting.of("VOLT:PROT", max(setup.over_voltage_v, MIN_OVER_VOLTAGE_V), 0.005),
            Setting.of("VOLT:PROT:STAT", True),
            Setting("VOLT:PROT:CLE", "VOLT:PROT:TRIP?", False),
        ]

    def is_limiting(self) -> bool:
        self.select()
        return super().is_limiting() or self.link.ask_twice("VOLT:PROT:TRIP?", replies.flag)


class KeysightE3600(Driver):
    driver = "keysight-e3600"
    makers = "Keysight|Agilent|Hewlett"
    models = r"E3631A|E364\dA"
    pacing = Pacing(after_write_s=0.05)

    def attach(self) -> None:
        self.go_remote_if_serial()
        channel, specs, outputs = _Channel, [E3631A_6V, E3631A_25V], 3  # the third is negative
        if self.model.startswith("E364"):
            channel, specs = _ProtectedChannel, _e364x_specs(int(self.model[4]))
            outputs = len(specs)
        in_use: set[int] = set()
        for number, spec in enumerate(specs, start=1):
            self.supplies[number] = self.ammeters[number] = channel(self.link, number, spec, outputs, in_use)
