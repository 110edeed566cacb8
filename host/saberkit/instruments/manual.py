"""An instrument with no link: the operator turns the knobs and reads the display."""

from collections.abc import Callable
from typing import TypeVar

from saberkit.attendant import Attendant
from saberkit.errors import BenchError, InputError
from saberkit.instruments.instrument import Instrument
from saberkit.instruments.roles import (
    Accuracy,
    Ammeter,
    CurrentRange,
    GeneratorSettings,
    Supply,
    SupplySettings,
    SupplySetup,
)
from saberkit_base.units import format_quantity, parse_quantity

T = TypeVar("T")

MAX_ANSWERS = 3
# The model is unknown, so the error bars assume a modest supply and a handheld meter.
SUPPLY_ACCURACY = Accuracy(0.005, 0.02)
SUPPLY_DISPLAY = (CurrentRange(1.0, Accuracy(0.005, 0.01), 1e-3),)
HANDHELD_METER = (
    CurrentRange(2e-3, Accuracy(0.01, 5e-7), 1e-7, burden_ohm=100.0),
    CurrentRange(0.4, Accuracy(0.01, 5e-5), 1e-5, burden_ohm=2.0),
)


def _yes_or_no(answer: str) -> bool:
    if answer.lower() not in ("y", "yes", "n", "no"):
        raise InputError("answer y or n")
    return answer.lower().startswith("y")


def _reading(answer: str, unit: str, most: float) -> float:
    # A bare 0.21 could be amperes or what the display shows in milliamperes.
    if not answer.upper().endswith(unit):
        raise InputError(f"give the unit too, such as m{unit}")
    value = parse_quantity(answer.replace(",", "."), unit)
    if abs(value) > most:
        raise InputError(f"that is more than {format_quantity(most, unit)}")
    return value


class _Operator:
    def __init__(self, label: str, attendant: Attendant, transcript: Callable[[str], None]) -> None:
        self.label = label
        self._attendant = attendant
        self._transcript = transcript

    def tell(self, instruction: str) -> None:
        self._converse(f"{instruction}, then press Enter.")

    def ask(self, question: str, parse: Callable[[str], T]) -> T:
        complaint = ""
        for _ in range(MAX_ANSWERS):
            answer = self._converse(complaint + question)
            try:
                return parse(answer)
            except InputError as error:
                complaint = f"Not understood: {error}. "
        raise BenchError(f"no usable answer to: {question}")

    def _converse(self, prompt: str) -> str:
        self._transcript(f"{self.label} > {prompt}")
        try:
            answer = " ".join(self._attendant.ask(prompt).split())
        except EOFError:
            raise BenchError(f"the {self.label} is worked by hand, and nobody is there to answer") from None
        self._transcript(f"{self.label} < {answer}")
        return answer


class _ManualOutput:
    settling_s = 0.0  # the operator is slower than any output

    def __init__(self, operator: _Operator) -> None:
        self._operator = operator
        self._name = f"the {operator.label}"
        self._on: bool | None = None

    def set_output(self, on: bool) -> None:
        if on == self._on:
            return
        self._on = None
        self._operator.tell(f"Switch the output of {self._name} {'ON' if on else 'OFF'}")
        self._on = on

    def output_is_on(self) -> bool:
        if self._on is None:
            self._on = self._operator.ask(f"Is the output of {self._name} on? [y/n]", _yes_or_no)
        return self._on


class _ManualSupply(_ManualOutput):
    voltage_accuracy = setting_accuracy = SUPPLY_ACCURACY
    min_limit_a = 0.01
    _ceiling_v = _set_v = _limit_a = 0.0

    def configure(self, setup: SupplySetup) -> None:
        self.set_output(False)
        self._operator.tell(
            f"Set {self._name} to {setup.voltage_v:g} V with a current limit of "
            f"{format_quantity(setup.current_limit_a, 'A')}, {'remote' if setup.remote_sense else 'local'} "
            f"sense and, if it has one, an over-voltage trip at {setup.over_voltage_v:g} V"
        )
        self._ceiling_v = setup.over_voltage_v
        self._set_v, self._limit_a = setup.voltage_v, setup.current_limit_a

    def set_voltage(self, voltage_v: float) -> None:
        if not 0 <= voltage_v <= self._ceiling_v:
            raise InputError(f"{voltage_v:g} V is outside {self._name}'s 0 to {self._ceiling_v:g} V")
        self._operator.tell(f"Set {self._name} to {voltage_v:g} V")
        self._set_v = voltage_v

    def read_settings(self) -> SupplySettings:
        """What the operator was asked to set."""
        return SupplySettings(self._set_v, self._limit_a, self.output_is_on())

    def is_limiting(self) -> bool:
        return self._operator.ask(f"Does {self._name} show CC, or a tripped protection? [y/n]", _yes_or_no)

    def read_voltage(self) -> float:
        return self._operator.ask(
            f"What voltage does {self._name} show?", lambda text: _reading(text, "V", 10)
        )


class _ManualAmmeter:
    reading_s = 10.0
    integration_s = None

    def __init__(self, operator: _Operator, ranges: tuple[CurrentRange, ...]) -> None:
        self.ranges = ranges
        self._operator = operator
        self._range: CurrentRange | None = ranges[0] if len(ranges) == 1 else None

    def select_range(self, chosen: CurrentRange) -> None:
        if chosen != self._range:
            self._range = None
            scale = format_quantity(chosen.full_scale_a, "A")
            self._operator.tell(f"Set the {self._operator.label} to the lowest DC range that holds {scale}")
            self._range = chosen

    def confirm_settings(self) -> None:
        """Only the person can see them."""

    def read_current(self) -> float:
        most_a = (self._range or self.ranges[-1]).full_scale_a
        question = f"What current does the {self._operator.label} show?"
        return self._operator.ask(question, lambda text: _reading(text, "A", most_a))

    sample_current = read_current


class _ManualGenerator(_ManualOutput):
    frequency_range_hz = (1e3, 6e9)
    frequency_accuracy = Accuracy(1e-4, 0.0)
    _freq_hz: float | None = None
    _level_dbm = 0.0

    def configure(self, level_dbm: float, ceiling_dbm: float) -> None:
        if not level_dbm <= ceiling_dbm:
            raise InputError(f"a level of {level_dbm:g} dBm is above the ceiling of {ceiling_dbm:g} dBm")
        self.set_output(False)
        self._operator.tell(f"Set {self._name} to a plain carrier of {level_dbm:g} dBm, with no level offset")
        self._level_dbm = level_dbm

    def read_settings(self) -> GeneratorSettings:
        """What the operator was asked to set."""
        return GeneratorSettings(self._freq_hz or 0.0, self._level_dbm, self.output_is_on())

    def set_frequency(self, freq_hz: float) -> None:
        if freq_hz != self._freq_hz:
            self._freq_hz = None
            self._operator.tell(f"Set {self._name} to {format_quantity(freq_hz, 'Hz', digits=10)}")
            self._freq_hz = freq_hz


class ManualInstrument(Instrument):
    """Plays any role on any channel. Once it is a supply, its ammeter is that supply's display."""

    driver = "manual"

    def __init__(self, label: str, attendant: Attendant, transcript: Callable[[str], None]) -> None:
        super().__init__("manual", "manual instrument")
        self._operator = _Operator(label, attendant, transcript)
        self.clock_source = _ManualGenerator(self._operator)

    def supply(self, channel: int = 1) -> Supply:
        return self.supplies.setdefault(channel, _ManualSupply(self._operator))

    def ammeter(self, channel: int = 1) -> Ammeter:
        ranges = SUPPLY_DISPLAY if self.supplies else HANDHELD_METER
        return self._handed_out.setdefault(channel, _ManualAmmeter(self._operator, ranges))
