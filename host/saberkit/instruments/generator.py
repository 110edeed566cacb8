"""The output of a signal generator, on which a driver builds."""

from abc import abstractmethod
from dataclasses import dataclass

from saberkit.errors import InputError
from saberkit.instruments import replies
from saberkit.instruments.output import Output
from saberkit.instruments.roles import Accuracy, GeneratorSettings
from saberkit.instruments.scpi import ScpiLink
from saberkit.instruments.settings import Setting
from saberkit_base.units import format_quantity


@dataclass(frozen=True)
class GeneratorSpec:
    """The data sheet of a family's smallest frequency option."""

    min_hz: float
    max_hz: float
    accuracy: Accuracy
    settling_s: float


class RfOutput(Output):
    """An RF generator's output, as a `Generator`."""

    # Low enough for any ceiling, so that the ceiling can be moved without a conflict.
    PARKED_DBM = -30.0

    def __init__(self, link: ScpiLink, spec: GeneratorSpec) -> None:
        super().__init__(link)
        self.frequency_range_hz = (spec.min_hz, spec.max_hz)
        self.frequency_accuracy = spec.accuracy
        self.settling_s = spec.settling_s

    @abstractmethod
    def plain_carrier(self) -> list[Setting]:
        """No modulation, no sweep, no offsets, and levels in dBm."""

    @abstractmethod
    def ceiling(self, ceiling_dbm: float) -> list[Setting]:
        """The instrument's own cap on the level, where it has one."""

    def output(self, on: bool) -> Setting:
        return Setting.of(":OUTP", on)

    def level(self, level_dbm: float) -> Setting:
        return Setting.of(":POW", level_dbm, tolerance=0.01)

    def frequency(self, freq_hz: float) -> Setting:
        return Setting.of(":FREQ", freq_hz, tolerance=0.1)

    def configure(self, level_dbm: float, ceiling_dbm: float) -> None:
        if not level_dbm <= ceiling_dbm:
            raise InputError(f"a level of {level_dbm:g} dBm is above the ceiling of {ceiling_dbm:g} dBm")
        parked = self.level(min(level_dbm, self.PARKED_DBM))
        self._configure([*self.plain_carrier(), parked, *self.ceiling(ceiling_dbm), self.level(level_dbm)])

    def set_frequency(self, freq_hz: float) -> None:
        low, high = self.frequency_range_hz
        if not low <= freq_hz <= high:
            wanted, lowest, highest = (format_quantity(hz, "Hz") for hz in (freq_hz, low, high))
            raise InputError(f"{wanted} is outside the {self.link.label}'s {lowest} to {highest}")
        self._apply([self.frequency(freq_hz)])

    def read_settings(self) -> GeneratorSettings:
        examples = {"frequency": self.frequency(0.0), "level": self.level(0.0)}
        (freq_hz, level_dbm), on, changes = self._read_back(examples)
        return GeneratorSettings(freq_hz, level_dbm, on, changes)


def unswept(header: str, word: str) -> Setting:
    """A mode of no sweep. SCPI calls it both `CW` and `FIX`, and a model may answer either."""
    return Setting(f"{header} {word}", f"{header}?", word, parse=lambda reply: _mode(reply, word))


def _mode(reply: str, unswept_word: str) -> str:
    mode = replies.word(reply)
    return unswept_word if mode in ("CW", "FIX", "FIXED") else mode
