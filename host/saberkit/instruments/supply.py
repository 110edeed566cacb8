"""One channel of a bench supply, on which a driver builds."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from saberkit.errors import InputError
from saberkit.instruments import replies
from saberkit.instruments.output import Output
from saberkit.instruments.readings import corroborated, valid_reading
from saberkit.instruments.roles import Accuracy, CurrentRange, SupplySettings, SupplySetup, range_holding
from saberkit.instruments.scpi import ScpiLink
from saberkit.instruments.settings import Setting, Value
from saberkit_base.units import format_quantity

# Two readings agree when they are within this share of the data sheet's error limit.
_NOISE_SHARE = 0.3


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
    integration_s: float | None = None


class SupplyChannel(Output):
    """One channel of a supply, as a `Supply` and as an `Ammeter`."""

    def __init__(self, link: ScpiLink, number: int, spec: SupplySpec) -> None:
        super().__init__(link)
        self.number = number
        self.spec = spec
        self.fixed_range: CurrentRange | None = None  # None while the model chooses its own
        self._ceiling_v = 0.0
        self._latest: dict[str, float] = {}  # by query, since the last change of a setting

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
    def read_current(self) -> float:
        """One reading on the range in use."""

    def current_limit(self, limit_a: float) -> Setting:
        """The one of the `protections` that holds the limit."""
        protections = self.protections(SupplySetup(0.0, limit_a, self.spec.max_v))
        return next(setting for setting in protections if setting.value == limit_a)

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

    @property
    def integration_s(self) -> float | None:
        return self.spec.integration_s

    def configure(self, setup: SupplySetup) -> None:
        self._check(setup)
        self._configure([*self.protections(setup), self.voltage(setup.voltage_v)])
        self._ceiling_v = min(setup.over_voltage_v, self.spec.max_v)

    def set_voltage(self, voltage_v: float) -> None:
        self._require_configured()
        # Several models have no protection that is low enough, so the ceiling is also kept here.
        if not 0 <= voltage_v <= self._ceiling_v:
            raise InputError(f"{voltage_v:g} V is outside the {self.link.label}'s 0 to {self._ceiling_v:g} V")
        setting = self.voltage(voltage_v)
        before = self._in_force[setting.query]
        strays = [found for found in self._apply([setting]) if not before.holds(found)]
        if strays and self._switch and self._switch.value:
            # The right voltage is back, but the die was stressed or may have lost its memory.
            raise self.link.error(
                f"was set to {strays[0]} V for a moment with its output on: "
                f"`{setting.command}` was damaged on its way"
            )

    def set_output(self, on: bool) -> None:
        self._latest.clear()
        super().set_output(on)

    def read_settings(self) -> SupplySettings:
        examples = {"voltage": self.voltage(0.0), "current limit": self.current_limit(self.spec.min_a)}
        (voltage_v, limit_a), on, changes = self._read_back(examples)
        return SupplySettings(voltage_v, limit_a, on, changes)

    def select_range(self, chosen: CurrentRange) -> None:
        """A supply chooses its own range."""

    def measure_volts(self, query: str, again: str | None = None) -> float:
        """A verified reading. `again` is the query that repeats it, if the model has one."""
        return self._measure(query, again, self.voltage_accuracy.limit, self.is_as_set)

    def measure_amperes(self, query: str, again: str | None = None) -> float:
        return self._measure(query, again, self._current_error_a, self._is_within_limit)

    def measure(self, query: str) -> float:
        """As those two, for a query of either kind. It may take more readings than they do."""
        return self._measure(
            query,
            None,
            lambda x: min(self.voltage_accuracy.limit(x), self._current_error_a(x)),
            lambda _: True,
        )

    def refresh_flags(self, query: str) -> None:
        """Take a reading, on a model whose limit flag may be as old as its last one."""
        self.link.ask(query, replies.number, takes_s=self.reading_s)

    def is_as_set(self, measured_v: float) -> bool:
        made = self._in_force.get(self.voltage(0.0).query)
        slack_v = self.setting_accuracy.limit(measured_v) + self.voltage_accuracy.limit(measured_v)
        return made is not None and abs(measured_v - float(made.value)) <= slack_v

    def _is_within_limit(self, current_a: float) -> bool:
        made = self._in_force.get(self.current_limit(self.spec.min_a).query)
        error_a = self._current_error_a(current_a)
        return made is not None and -error_a <= current_a <= float(made.value) + error_a

    def _current_error_a(self, current_a: float) -> float:
        used = self.fixed_range or range_holding(self.ranges, current_a)
        return used.accuracy.limit(current_a) + used.resolution_a

    def _measure(
        self,
        query: str,
        again: str | None,
        error: Callable[[float], float],
        expected: Callable[[float], bool],
    ) -> float:
        self.select()
        link, takes_s = self.link, self.reading_s
        if again:
            value = link.ask_twice(query, replies.number, again=again, takes_s=takes_s, expected=expected)
        else:
            take = partial(link.ask_in_step, query, replies.number, takes_s=takes_s)
            value = corroborated(take, lambda x: _NOISE_SHARE * error(x), self._latest.get(query), expected)
            self._latest[query] = value
        return valid_reading(link, value)

    def _apply(self, settings: Iterable[Setting]) -> list[Value]:
        self._latest.clear()
        return super()._apply(settings)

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
