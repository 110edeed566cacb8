"""What the virtual generators share. An offset changes what a number means, and a ceiling clips it."""

from typing import ClassVar

from saberkit.virtual.instruments.analog import Converter, Spec
from saberkit.virtual.instruments.base import VirtualInstrument, Write
from saberkit.virtual.instruments.syntax import Call, out_of_range

FREQUENCY = "[:SOURce#]:FREQuency"
POWER = "[:SOURce#]:POWer"
LEVEL = f"{POWER}[:LEVel][:IMMediate]"
SLOW_CLOCK = 0.95
# Where a sweep that was left on has got to.
SWEPT_SHARE, SWEPT_DB = 0.8, -6.0


class VirtualGenerator(VirtualInstrument):
    kind = "generator"
    range_hz: ClassVar[tuple[float, float]]
    range_dbm: ClassVar[tuple[float, float]] = (-120.0, 19.0)
    default_dbm: ClassVar[float] = -30.0
    number_format: ClassVar[str] = "{:.13g}"

    def define(self) -> None:
        self._reference = Converter(Spec(1e-4, 0.0, 0.0), self.hookup, "reference")
        self._attenuator = Converter(Spec(0.0, 0.5, 0.0), self.hookup, "level")
        self.ceiling_dbm = 30.0
        self.number(f"{FREQUENCY}[:CW]", "frequency", self._set_frequency)
        self.define_level_and_offsets()
        self.on(":OUTPut#[:STATe]", self._set_output, lambda _: str(int(self._on)))

    def define_level_and_offsets(self) -> None:
        self.number(f"{FREQUENCY}:OFFSet", "frequency offset", self._set_frequency_offset)
        self.number(f"{LEVEL}[:AMPLitude]", "level", self._set_level)
        self.number(f"{LEVEL}:OFFSet", "level offset", self._set_level_offset)

    def define_mode(self, pattern: str, name: str, unswept: str, swept: str) -> None:
        """`CW` and `FIX` are one mode, and the model answers with its own word for it."""

        def read(call: Call) -> str:
            word = call.keyword("CW", "FIXed", swept)
            return unswept if word in ("CW", "FIX") else word

        self.option(pattern, unswept, read, name)

    def sweeps(self, quantity: str) -> bool:
        return self.options.get(f"{quantity} mode", "CW") not in ("CW", "FIX")

    def reset(self) -> None:
        super().reset()
        self._on = False
        self._shown = {
            "frequency": min(1e9, self.range_hz[1]),
            "frequency offset": 0.0,
            "level": self.default_dbm,
            "level offset": 0.0,
        }
        self.drive()

    def outputs_on(self) -> list[int]:
        return [1] if self._on else []

    def ceiling_applies(self) -> bool:
        return True

    def number(self, pattern: str, name: str, write: Write) -> None:
        self.on(pattern, write, lambda _: self.number_format.format(self._shown[name]))

    def define_ceiling(self, pattern: str) -> None:
        def set_ceiling(call: Call) -> None:
            self.ceiling_dbm = call.number(self.range_dbm[0], 30, "DBM")
            self.drive()

        self.on(pattern, set_ceiling, lambda _: self.number_format.format(self.ceiling_dbm))

    def drive(self) -> None:
        if self.hookup.clock_input is None:
            return
        freq_hz = self._reference.produce(self._shown["frequency"] - self._shown["frequency offset"])
        if self._on and self.hookup.strikes("slow-clock"):
            freq_hz *= SLOW_CLOCK
        if self.sweeps("frequency"):
            freq_hz *= SWEPT_SHARE
        level_dbm = self._shown["level"] - self._shown["level offset"] + SWEPT_DB * self.sweeps("level")
        if self.ceiling_applies():
            level_dbm = min(level_dbm, self.ceiling_dbm)
        self.hookup.clock_input.drive(self._on, freq_hz, self._attenuator.produce(level_dbm))

    def _set(self, name: str, value: float, limits: tuple[float, float]) -> None:
        if not limits[0] <= value - self._shown[f"{name} offset"] <= limits[1]:
            raise out_of_range()
        self._shown[name] = value
        self.drive()

    def _set_offset(self, name: str, offset: float) -> None:
        """The output stays as it is, and the number shown moves."""
        self._shown[name] += offset - self._shown[f"{name} offset"]
        self._shown[f"{name} offset"] = offset

    def _set_frequency(self, call: Call) -> None:
        freq_hz = round(call.number(0, 1e11, "HZ"), 2)
        if self.hookup.strikes("rounded-number"):
            freq_hz = float(f"{freq_hz:g}")
        self._set("frequency", freq_hz, self.range_hz)

    def _set_level(self, call: Call) -> None:
        self._set("level", round(call.number(-250, 130, "DBM"), 2), self.range_dbm)

    def _set_frequency_offset(self, call: Call) -> None:
        self._set_offset("frequency", call.number(-5e10, 5e10, "HZ"))

    def _set_level_offset(self, call: Call) -> None:
        self._set_offset("level", call.number(-100, 100, "DB"))

    def _set_output(self, call: Call) -> None:
        self._on = call.flag()
        self.drive()
