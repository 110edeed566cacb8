"""Rigol DP831, DP831A, DP832 and DP832A supplies, after the DP800 Programming Guide and User's Guide."""

from dataclasses import replace

from saberkit.instruments import (
    Accuracy,
    CurrentRange,
    Driver,
    Pacing,
    Setting,
    SupplyChannel,
    SupplySetup,
    SupplySpec,
    format_value,
    replies,
)

CHANNEL_30V = SupplySpec(
    max_v=32.0,
    max_a=3.2,
    step_v=0.01,
    step_a=0.001,
    setting=Accuracy(0.0005, 0.02),
    readback=Accuracy(0.0005, 0.01),
    ranges=(CurrentRange(3.2, Accuracy(0.0015, 0.005), 1e-3),),
    settling_s=1.0,  # a lightly loaded output falls slowly
)
CHANNEL_5V = replace(CHANNEL_30V, max_v=5.3, setting=Accuracy(0.001, 0.005), readback=Accuracy(0.001, 0.005))
DP832 = (CHANNEL_30V, CHANNEL_30V, CHANNEL_5V)
# Its third output is negative, and is not offered.
DP831 = (
    replace(
        CHANNEL_30V,
        max_v=8.4,
        max_a=5.3,
        setting=Accuracy(0.001, 0.005),
        readback=Accuracy(0.001, 0.005),
        ranges=(CurrentRange(5.3, Accuracy(0.002, 0.01), 1e-3),),
    ),
    replace(CHANNEL_30V, max_a=2.1, ranges=(CurrentRange(2.1, Accuracy(0.001, 0.005), 1e-3),)),
)


def _untracked(number: int) -> Setting:
    """A channel that cannot track answers NONE."""
    return Setting(
        f":OUTP:TRAC CH{number},OFF",
        f":OUTP:TRAC? CH{number}",
        False,
        parse=lambda reply: reply != "NONE" and replies.flag(reply),
        shared=True,
    )


class _Channel(SupplyChannel):
    def prepare(self) -> None:
        """The timer steps the voltage, and the delayer switches the output. Both act on the selection."""
        for setting in (
            Setting.of(":INST:NSEL", self.number),
            Setting.of(":TIME", False, shared=True),
            Setting.of(":DELAY", False, shared=True),
        ):
            self.link.apply(setting)

    def _setting(self, header: str, value: float | bool, tolerance: float = 0.0) -> Setting:
        name = f"CH{self.number}"
        return Setting(f"{header} {name},{format_value(value)}", f"{header}? {name}", value, tolerance)

    def protections(self, setup: SupplySetup) -> list[Setting]:
        return [
            # Tracking is switched on at one channel and moves another, so all three are looked at.
            *map(_untracked, (1, 2, 3)),
            Setting.of(f":SOUR{self.number}:CURR", setup.current_limit_a, self.spec.step_a / 2),
            self._setting(":OUTP:OCP", False),
            self._setting(":OUTP:OVP:VAL", setup.over_voltage_v, self.spec.step_v / 2),
            # The level does nothing until the protection is enabled.
            self._setting(":OUTP:OVP", True),
            Setting(f":OUTP:OVP:CLEAR CH{self.number}", f":OUTP:OVP:QUES? CH{self.number}", False),
        ]

    def voltage(self, voltage_v: float) -> Setting:
        return Setting.volts(f":SOUR{self.number}:VOLT", voltage_v, self.spec.step_v / 2)

    def output(self, on: bool) -> Setting:
        return self._setting(":OUTP", on)

    def is_limiting(self) -> bool:
        self.refresh_flags(f":MEAS:CURR? CH{self.number}")
        if self.link.ask_twice(f":OUTP:MODE? CH{self.number}", _is_constant_current):
            return True
        return self.link.ask_twice(f":OUTP:OVP:QUES? CH{self.number}", replies.flag)

    def read_voltage(self) -> float:
        return self.measure_volts(f":MEAS:VOLT? CH{self.number}")

    def read_current(self) -> float:
        return self.measure_amperes(f":MEAS:CURR? CH{self.number}")


def _is_constant_current(reply: str) -> bool:
    if reply not in ("CV", "CC", "UR"):
        raise ValueError(f"{reply!r} is not a regulation mode")
    return reply == "CC"


class RigolDp800(Driver):
    driver = "rigol-dp800"
    makers = "Rigol"
    models = "DP83[12]A?"
    pacing = Pacing(after_write_s=0.1)

    def attach(self) -> None:
        for number, spec in enumerate(DP831 if self.model.startswith("DP831") else DP832, start=1):
            if self.model in ("DP831A", "DP832A"):
                spec = replace(spec, step_v=0.001)
            self.supplies[number] = self.ammeters[number] = _Channel(self.link, number, spec)
