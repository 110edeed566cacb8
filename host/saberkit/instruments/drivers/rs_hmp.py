"""Rohde & Schwarz (HAMEG) HMP2020, HMP2030, HMP4030 and HMP4040 supplies.

Commands act on the selected channel, so the selection is read back before each use. A channel is
live when it is armed and the master switch is on, and `OUTP ON` does both. Sensing is
remote whenever the sense leads are plugged in, with no command.
"""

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

CHANNELS = {"HMP2020": 2, "HMP2030": 3, "HMP4030": 3, "HMP4040": 4}
CONSTANT_CURRENT = 1

SPEC = SupplySpec(
    max_v=32.0,
    max_a=5.0,
    step_v=0.001,
    step_a=0.001,
    setting=Accuracy(0.0005, 0.005),
    readback=Accuracy(0.0005, 0.005),
    ranges=(CurrentRange(5.0, Accuracy(0.001, 0.002), 2e-4),),
    settling_s=0.5,
    has_sense=True,
)


class _Channel(SupplyChannel):
    def __init__(self, link: ScpiLink, number: int, channel_count: int) -> None:
        super().__init__(link, number, SPEC)
        self._others = [other for other in range(1, channel_count + 1) if other != number]

    def selection(self) -> Setting:
        return Setting.of("INST:NSEL", self.number)

    def prepare(self) -> None:
        """An arbitrary waveform steps the voltage."""
        self.link.send(f"ARB:STOP {self.number}")

    def isolate(self) -> None:
        """With the master off, armed channels would come on with this one. With it on, they are in use."""
        if not self.link.ask_twice("OUTP:GEN?", replies.flag):
            for other in self._others:
                self.link.apply(Setting.of("INST:NSEL", other))
                self.link.apply(Setting.of("OUTP:SEL", False))

    def protections(self, setup: SupplySetup) -> list[Setting]:
        return [
            Setting.of("CURR", setup.current_limit_a, self.spec.step_a / 2),
            Setting.of("VOLT:PROT", setup.over_voltage_v, 0.005),
            Setting("VOLT:PROT:CLE", "VOLT:PROT:TRIP?", False),
        ]

    def voltage(self, voltage_v: float) -> Setting:
        return Setting.volts("VOLT", voltage_v, self.spec.step_v / 2)

    def output(self, on: bool) -> Setting:
        return Setting.of("OUTP", on)

    def is_limiting(self) -> bool:
        self.select()
        self.refresh_flags("MEAS:CURR?")
        regulation = self.link.ask_twice(f"STAT:QUES:INST:ISUM{self.number}:COND?", int)
        return bool(regulation & CONSTANT_CURRENT) or self.link.ask_twice("VOLT:PROT:TRIP?", replies.flag)

    def read_voltage(self) -> float:
        return self.measure_volts("MEAS:VOLT?")

    def read_current(self) -> float:
        return self.measure_amperes("MEAS:CURR?")


class RohdeSchwarzHmp(Driver):
    driver = "rs-hmp"
    makers = "Rohde ?& ?Schwarz|HAMEG"
    models = "|".join(CHANNELS)
    pacing = Pacing(after_write_s=0.05)

    def attach(self) -> None:
        count = CHANNELS.get(self.model, 4)
        for number in range(1, count + 1):
            self.supplies[number] = self.ammeters[number] = _Channel(self.link, number, count)
