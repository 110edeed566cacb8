"""Keysight E36311A, E36312A and E36313A supplies.

A command without a channel list acts on whichever channel was selected last, so every one has a list.
"""

from dataclasses import replace

from saberkit.instruments import (
    Accuracy,
    CurrentRange,
    Driver,
    Setting,
    SupplyChannel,
    SupplySetup,
    SupplySpec,
    format_value,
    format_volts,
    replies,
)

MIN_OVER_VOLTAGE_V = 0.5
CONSTANT_CURRENT = 1  # also set in the fault state, 3

CHANNEL_6V = SupplySpec(
    max_v=6.18,
    max_a=5.0,
    min_a=0.002,
    step_v=0.001,
    step_a=0.001,
    setting=Accuracy(0.0003, 0.003),
    readback=Accuracy(0.0004, 0.003),
    ranges=(
        CurrentRange(0.01, Accuracy(0.0025, 80e-6), 1e-6),
        CurrentRange(5.0, Accuracy(0.0005, 0.005), 1e-3),
    ),
    settling_s=0.2,
    has_sense=True,
)
CHANNEL_25V = replace(
    CHANNEL_6V,
    max_v=25.75,
    max_a=1.0,
    min_a=0.001,
    setting=Accuracy(0.0003, 0.005),
    readback=Accuracy(0.0004, 0.005),
)
# The economy model. Its third output is negative, and is not offered.
E36311A = (
    replace(
        CHANNEL_6V,
        setting=Accuracy(0.001, 0.005),
        readback=Accuracy(0.001, 0.005),
        ranges=(CurrentRange(5.0, Accuracy(0.002, 0.01), 1e-3),),
        has_sense=False,
    ),
    replace(
        CHANNEL_25V,
        setting=Accuracy(0.0005, 0.02),
        readback=Accuracy(0.0005, 0.01),
        ranges=(CurrentRange(1.0, Accuracy(0.002, 0.004), 1e-3),),
        has_sense=False,
    ),
)


class _Channel(SupplyChannel):
    def _setting(self, header: str, value: float | bool | str, tolerance: float = 0.0) -> Setting:
        where = f"(@{self.number})"
        return Setting(f"{header} {format_value(value)},{where}", f"{header}? {where}", value, tolerance)

    def protections(self, setup: SupplySetup) -> list[Setting]:
        return [
            # Tracking makes outputs 2 and 3 follow each other.
            Setting.of("OUTP:TRAC", False, shared=True),
            self._setting("CURR", setup.current_limit_a, self.spec.step_a / 2),
            self._setting("CURR:PROT:STAT", False),
            self._setting("VOLT:PROT", max(setup.over_voltage_v, MIN_OVER_VOLTAGE_V), 0.005),
            Setting(f"OUTP:PROT:CLE (@{self.number})", f"VOLT:PROT:TRIP? (@{self.number})", False),
        ]

    def voltage(self, voltage_v: float) -> Setting:
        command = f"VOLT {format_volts(voltage_v)},(@{self.number})"
        return replace(self._setting("VOLT", voltage_v, self.spec.step_v / 2), command=command)

    def output(self, on: bool) -> Setting:
        return self._setting("OUTP", on)

    def is_limiting(self) -> bool:
        query = f"STAT:QUES:INST:ISUM{self.number}:COND?;:VOLT:PROT:TRIP? (@{self.number})"
        regulation, tripped = self.link.ask_twice(query, lambda reply: replies.numbers(reply, 2))
        return bool(int(regulation) & CONSTANT_CURRENT or tripped)

    def read_voltage(self) -> float:
        return self.measure_volts(f"MEAS:VOLT? (@{self.number})")

    def read_current(self) -> float:
        return self.measure_amperes(f"MEAS:CURR? (@{self.number})")


class _FullChannel(_Channel):
    """With what the E36311A lacks."""

    def protections(self, setup: SupplySetup) -> list[Setting]:
        return [
            # Paired outputs add up, coupled ones switch together, and a list steps the voltage.
            Setting.of("OUTP:PAIR", "OFF", shared=True),
            Setting.of("OUTP:COUP:CHAN", "NONE", shared=True),
            self._setting("VOLT:MODE", "FIX"),
            self._setting("VOLT:SENS:SOUR", "EXT" if setup.remote_sense else "INT"),
            *super().protections(setup),
        ]


class KeysightE36300(Driver):
    driver = "keysight-e36300"
    makers = "Keysight"
    models = "E3631[123]A"
    joins_queries = True

    def attach(self) -> None:
        economy = self.model == "E36311A"
        channel = _Channel if economy else _FullChannel
        for number, spec in enumerate(
            E36311A if economy else (CHANNEL_6V, CHANNEL_25V, CHANNEL_25V), start=1
        ):
            self.supplies[number] = self.ammeters[number] = channel(self.link, number, spec)
