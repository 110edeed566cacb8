"""The safety rules that every output obeys, so that a driver is left with its commands alone."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

from saberkit.errors import InputError
from saberkit.instruments import replies
from saberkit.instruments.roles import Accuracy, CurrentRange, SupplySetup
from saberkit.instruments.scpi import ScpiLink, Setting
from saberkit_base.units import format_quantity


def valid_reading(link: ScpiLink, value: float) -> float:
    if abs(value) >= replies.INVALID_FROM:
        raise link.error("gave no reading: its range is overloaded")
    return value


class Output(ABC):
    """Something that can be switched on, but only once its settings have been read back."""

    def __init__(self, link: ScpiLink) -> None:
        self.link = link
        self._in_force: dict[str, Setting] = {}
        self._configured = False

    @abstractmethod
    def output(self, on: bool) -> Setting:
        """The output switch."""

    def select(self) -> None:  # noqa: B027
        """Address this channel, on a model whose commands do not name it."""

    def prepare(self) -> None:  # noqa: B027
        """Send what has no read-back. Called with the output off, before the settings."""

    def set_output(self, on: bool) -> None:
        self.select()
        if not on:
            self.link.apply_at_once(self.output(False))
            return
        self._require_configured()
        for setting in self._in_force.values():
            self.link.confirm(setting)
        # An output that drops out at once has tripped, and must not be tried again.
        self.link.apply(self.output(True), tries=1)

    def output_is_on(self) -> bool:
        self.select()
        switch = self.output(True)
        return switch.holds(self.link.ask(switch.query, switch.read))

    def _configure(self, settings: Iterable[Setting]) -> None:
        self._configured = False
        self._in_force.clear()
        self.set_output(False)
        self.link.take_errors()
        self.prepare()
        self._apply(settings)
        self.link.check_errors("being set up")
        self._configured = True

    def _apply(self, settings: Iterable[Setting]) -> None:
        self.select()
        for setting in settings:
            self._in_force[setting.query] = setting
            self.link.apply(setting)

    def _require_configured(self) -> None:
        if not self._configured:
            raise self.link.error("has not been given its limits yet")


@dataclass(frozen=True)
class SupplySpec:
    """One channel's page of the data sheet."""

    max_v: float
    max_a: float
    step_v: float
    step_a: float
    setting: Accuracy
    readback: Accuracy
    ranges: tuple[CurrentRange, ...]
    settling_s: float
    reading_s: float = 0.2
    min_a: float = 0.001
    has_sense: bool = False


class SupplyChannel(Output):
    """One channel of a supply, as a `Supply` and as an `Ammeter`."""

    def __init__(self, link: ScpiLink, number: int, spec: SupplySpec) -> None:
        super().__init__(link)
        self.number = number
        self.spec = spec
        self._ceiling_v = 0.0

    @abstractmethod
    def protections(self, setup: SupplySetup) -> list[Setting]:
        """Everything in `setup` but the voltage, in the order that the model needs."""

    @abstractmethod
    def voltage(self, voltage_v: float) -> Setting: ...

    @abstractmethod
    def is_limiting(self) -> bool: ...

    @abstractmethod
    def read_voltage(self) -> float: ...

    @abstractmethod
    def read_current(self) -> float: ...

    @property
    def voltage_accuracy(self) -> Accuracy:
        return self.spec.readback

    @property
    def setting_accuracy(self) -> Accuracy:
        return Accuracy(self.spec.setting.gain, self.spec.setting.offset + self.spec.step_v / 2)

    @property
    def settling_s(self) -> float:
        return self.spec.settling_s

    @property
    def min_limit_a(self) -> float:
        return self.spec.min_a

    @property
    def ranges(self) -> tuple[CurrentRange, ...]:
        return self.spec.ranges

    @property
    def reading_s(self) -> float:
        return self.spec.reading_s

    def configure(self, setup: SupplySetup) -> None:
        self._check(setup)
        self._configure([*self.protections(setup), self.voltage(setup.voltage_v)])
        self._ceiling_v = min(setup.over_voltage_v, self.spec.max_v)

    def set_voltage(self, voltage_v: float) -> None:
        self._require_configured()
        # Several models have no protection that is low enough, so the ceiling is also kept here.
        if not 0 <= voltage_v <= self._ceiling_v:
            raise InputError(f"{voltage_v:g} V is outside the {self.link.label}'s 0 to {self._ceiling_v:g} V")
        self._apply([self.voltage(voltage_v)])

    def select_range(self, chosen: CurrentRange) -> None:
        """A supply chooses its own range."""

    def measure(self, query: str) -> float:
        self.select()
        return valid_reading(self.link, self.link.ask(query, replies.number, takes_s=self.reading_s))

    def _check(self, setup: SupplySetup) -> None:
        spec, name = self.spec, f"channel {self.number} of the {self.link.label}"
        ceiling_v = min(setup.over_voltage_v, spec.max_v)
        if not 0 <= setup.voltage_v <= ceiling_v:
            raise InputError(f"{setup.voltage_v:g} V is outside the 0 to {ceiling_v:g} V of {name}")
        if not spec.min_a <= setup.current_limit_a <= spec.max_a:
            wanted, low, high = (
                format_quantity(a, "A") for a in (setup.current_limit_a, spec.min_a, spec.max_a)
            )
            raise InputError(f"a current limit of {wanted} is outside the {low} to {high} of {name}")
        if setup.remote_sense and not spec.has_sense:
            raise InputError(f"{name} has no sense terminals; set remote_sense = false, and give lead_ohm")


class SmuChannel(SupplyChannel):
    """A channel whose fixed current range also limits its current."""

    OVERRANGE = 1.05
    # A `SupplySpec` describes the 2 V range. On the next, every model here is within this.
    ON_20V_RANGE = Accuracy(0.0002, 0.0055)

    def __init__(self, link: ScpiLink, number: int, spec: SupplySpec) -> None:
        super().__init__(link, number, spec)
        self._limit_a = 0.0
        self._ceiling_above_2v = False

    @abstractmethod
    def source(self, setup: SupplySetup, range_v: float) -> list[Setting]:
        """Source volts on a fixed range, and measure amperes."""

    @abstractmethod
    def current_limit(self, limit_a: float) -> Setting: ...

    @property
    @abstractmethod
    def range_header(self) -> str:
        """The header that fixes the current range."""

    def protections(self, setup: SupplySetup) -> list[Setting]:
        self._limit_a = setup.current_limit_a
        # The fixed 2 V range is the one hardware ceiling that an SMU has near the core's voltage.
        self._ceiling_above_2v = setup.over_voltage_v > 2
        range_v = 20.0 if self._ceiling_above_2v else 2.0
        return [*self.source(setup, range_v), *self._range_settings(self.ranges[-1])]

    @property
    def voltage_accuracy(self) -> Accuracy:
        return self.ON_20V_RANGE if self._ceiling_above_2v else super().voltage_accuracy

    @property
    def setting_accuracy(self) -> Accuracy:
        return self.ON_20V_RANGE if self._ceiling_above_2v else super().setting_accuracy

    @property
    def step_v(self) -> float:
        """On the source range in use."""
        return self.spec.step_v * (10 if self._ceiling_above_2v else 1)

    def select_range(self, chosen: CurrentRange) -> None:
        self._require_configured()
        self._apply(self._range_settings(chosen))

    def reset_keeping(self, header: str) -> None:
        """Clear whatever filter, offset or sweep was left on, but keep one choice of the operator's."""
        kept = self.link.ask(f"{header}?", replies.word)
        self.link.send("*RST")
        self.link.apply(Setting.of(header, kept))

    def require_output(self) -> None:
        """With the output off, a reading is an error on one model and switches it on on another."""
        if not self.output_is_on():
            raise self.link.error("cannot take a reading, because its output is off")

    def _range_settings(self, chosen: CurrentRange) -> list[Setting]:
        # A range above the one that holds the limit is refused, and could show no more.
        holding = next(
            r.full_scale_a for r in self.ranges if self._limit_a <= r.full_scale_a * self.OVERRANGE
        )
        scale_a = min(chosen.full_scale_a, holding)
        # The limit and a fixed range constrain each other, so the limit moves under autorange.
        return [
            Setting.of(f"{self.range_header}:AUTO", True),
            self.current_limit(min(self._limit_a, scale_a * self.OVERRANGE)),
            Setting.of(self.range_header, scale_a, tolerance=scale_a * 0.06),
            Setting.of(f"{self.range_header}:AUTO", False),
        ]


class SeriesMeter(ABC):
    """A multimeter in series with a rail, as an `Ammeter`. It never chooses its own range."""

    NPLC = 1.0
    # One cycle of 50 Hz mains, as much again for autozero, and the overhead.
    reading_s = 0.06

    def __init__(self, link: ScpiLink, ranges: tuple[CurrentRange, ...]) -> None:
        self.link = link
        self.ranges = ranges
        self._configured = False

    @abstractmethod
    def configure(self, full_scale_a: float) -> None:
        """Measure direct current, one plain reading at a time. Called before the first range is set."""

    def select_range(self, chosen: CurrentRange) -> None:
        scale_a = chosen.full_scale_a
        if not self._configured:
            self.link.take_errors()
            self.configure(scale_a)
            self.link.check_errors("being set up")
            self._configured = True
        self.link.apply(Setting.of(":SENS:CURR:RANG", scale_a, tolerance=scale_a * 0.01))

    def read_current(self) -> float:
        if not self._configured:
            self.select_range(self.ranges[-1])
        return valid_reading(self.link, self.link.ask(":READ?", replies.number, takes_s=self.reading_s))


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
