"""Siglent SPD3303X and SPD3303X-E supplies.

They need pauses, take one command to a message, and have no over-voltage protection. Channel 3 is
set by a switch and cannot be read back, so it is not offered.
"""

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
)

STATUS = "SYST:STAT?"
CONSTANT_CURRENT_BIT, TRACKING_BITS, OUTPUT_BIT, TIMER_BIT = 0, 2, 4, 6
INDEPENDENT = 0b01

SPD3303X = SupplySpec(
    max_v=32.0,
    max_a=3.2,
    step_v=0.001,
    step_a=0.001,
    setting=Accuracy(0.0003, 0.01),
    readback=Accuracy(0.0003, 0.01),
    ranges=(CurrentRange(3.2, Accuracy(0.003, 0.01), 1e-3),),
    settling_s=1.0,
)
SPD3303X_E = replace(
    SPD3303X,
    min_a=0.01,
    step_v=0.01,
    step_a=0.01,
    setting=Accuracy(0.005, 0.02),
    readback=Accuracy(0.005, 0.02),
    ranges=(CurrentRange(3.2, Accuracy(0.005, 0.02), 1e-2),),
)


def _status(reply: str) -> int:
    if not reply.lower().startswith("0x"):
        raise ValueError(f"{reply!r} is not a status word")
    return int(reply, 16)


def _is_independent(reply: str) -> bool:
    return _status(reply) >> TRACKING_BITS & 0b11 == INDEPENDENT


class _Channel(SupplyChannel):
    def _status_bit(self, reply: str, first: int) -> bool:
        return bool(_status(reply) >> (first + self.number - 1) & 1)

    def prepare(self) -> None:
        """The timer would step the voltage through the last user's list."""
        command = f"TIMER CH{self.number},OFF"
        self.link.apply(
            Setting(command, STATUS, False, parse=lambda reply: self._status_bit(reply, TIMER_BIT))
        )

    def protections(self, setup: SupplySetup) -> list[Setting]:
        return [
            # In series mode the voltage is doubled.
            Setting("OUTP:TRACK 0", STATUS, True, parse=_is_independent, shared=True),
            Setting.of(f"CH{self.number}:CURR", setup.current_limit_a, self.spec.step_a / 2),
        ]

    def voltage(self, voltage_v: float) -> Setting:
        return Setting.volts(f"CH{self.number}:VOLT", voltage_v, self.spec.step_v / 2)

    def output(self, on: bool) -> Setting:
        command = f"OUTP CH{self.number},{format_value(on)}"
        return Setting(command, STATUS, on, parse=lambda reply: self._status_bit(reply, OUTPUT_BIT))

    def is_limiting(self) -> bool:
        self.refresh_flags(f"MEAS:CURR? CH{self.number}")
        return self.link.ask_twice(STATUS, lambda reply: self._status_bit(reply, CONSTANT_CURRENT_BIT))

    def read_voltage(self) -> float:
        return self.measure_volts(f"MEAS:VOLT? CH{self.number}")

    def read_current(self) -> float:
        return self.measure_amperes(f"MEAS:CURR? CH{self.number}")


class SiglentSpd3303x(Driver):
    driver = "siglent-spd3303x"
    makers = "Siglent"
    models = "SPD3303X(-E)?"
    pacing = Pacing(after_write_s=0.02, before_read_s=0.1)

    def attach(self) -> None:
        spec = SPD3303X if self.model == "SPD3303X" else SPD3303X_E
        for number in (1, 2):
            self.supplies[number] = self.ammeters[number] = _Channel(self.link, number, spec)
