"""One channel of a source-measure unit (SMU), on which a driver builds."""

from abc import abstractmethod

from saberkit.instruments import replies
from saberkit.instruments.roles import BOARD_DECOUPLING_F, Accuracy, CurrentRange, SupplySetup
from saberkit.instruments.scpi import ScpiLink
from saberkit.instruments.settings import Setting
from saberkit.instruments.supply import SupplyChannel, SupplySpec

# The B2900's data sheet gives 230 ms on the 1 uA range into 4.7 uF, and a tenth of that on the next.
# Every SMU is taken to scale like it, with the capacitance and against the range.
_SETTLING_V = 0.23 * 1e-6 / 4.7e-6
_HOLDS_UP_TO = 1.06  # a 2450 takes no limit under 10.6 % of its range


def smu_range(
    full_scale_a: float, percent: float, offset_a: float, rated_load_f: float, counts: float = 1e6
) -> CurrentRange:
    """A line of an SMU's data sheet. `counts` is the full scale in units of the last digit."""
    settling_s = _SETTLING_V * BOARD_DECOUPLING_F / full_scale_a
    accuracy = Accuracy(percent / 100, offset_a)
    return CurrentRange(full_scale_a, accuracy, full_scale_a / counts, 0.0, settling_s, rated_load_f)


class SmuChannel(SupplyChannel):
    """A channel whose fixed current range also limits its current."""

    OVERRANGE = 1.05
    # A `SupplySpec` describes the first of these. On the second, every model here is within `ON_20V_RANGE`.
    SOURCE_RANGES_V = (2.0, 20.0)
    ON_20V_RANGE = Accuracy(0.0002, 0.0055)

    def __init__(self, link: ScpiLink, number: int, spec: SupplySpec) -> None:
        super().__init__(link, number, spec)
        self._limit_a = 0.0
        self._on_upper_range = False
        self._modes: list[Setting] = []  # what could change a reading's meaning behind the kit's back

    @abstractmethod
    def source(self, setup: SupplySetup, range_v: float) -> list[Setting]:
        """Source volts on a fixed range, and measure amperes."""

    @abstractmethod
    def current_limit(self, limit_a: float) -> Setting: ...

    @property
    def range_header(self) -> str:
        """The header that fixes the current range."""
        return ":SENS:CURR:RANG"

    def fix_range(self, scale_a: float, limit_a: float) -> list[Setting]:
        """The limit and a fixed range constrain each other, so the limit moves under autorange."""
        return [
            Setting.of(f"{self.range_header}:AUTO", True),
            self.current_limit(limit_a),
            Setting.of(self.range_header, scale_a, tolerance=scale_a * 0.06),
            Setting.of(f"{self.range_header}:AUTO", False),
        ]

    def protections(self, setup: SupplySetup) -> list[Setting]:
        self._limit_a = setup.current_limit_a
        # The fixed source range is the one hardware ceiling that an SMU has near the core's voltage.
        lower_v, upper_v = self.SOURCE_RANGES_V
        self._on_upper_range = setup.over_voltage_v > lower_v
        range_v = upper_v if self._on_upper_range else lower_v
        source = self.source(setup, range_v)
        self._modes = [setting for setting in source if setting.query != self.voltage(0.0).query]
        return [*source, *self._range_settings(self.ranges[-1])]

    @property
    def voltage_accuracy(self) -> Accuracy:
        return self.ON_20V_RANGE if self._on_upper_range else super().voltage_accuracy

    @property
    def setting_accuracy(self) -> Accuracy:
        return self.ON_20V_RANGE if self._on_upper_range else super().setting_accuracy

    @property
    def step_v(self) -> float:
        """On the source range in use."""
        return self.spec.step_v * (10 if self._on_upper_range else 1)

    def select_range(self, chosen: CurrentRange) -> None:
        self._require_configured()
        self._apply(self._range_settings(chosen))
        self.link.confirm_all(self._modes)

    def reset_keeping(self, header: str) -> None:
        """Clear whatever filter, offset or sweep was left on, but keep one choice of the operator's."""
        kept = self.link.ask_twice(f"{header}?", replies.word)
        try:
            self.link.send("*RST")
        finally:
            self.link.apply(Setting.of(header, kept))

    def require_output(self) -> None:
        """With the output off, a reading is an error on one model and switches it on on another."""
        on = self.output(True)
        if not on.holds(self.link.read_back(on)):
            raise self.link.error("cannot take a reading, because its output is off")

    def _range_settings(self, chosen: CurrentRange) -> list[Setting]:
        # A range above the one that holds the limit is refused, and could show no more. A limit just
        # past a range's reach is too low for the next one, and is cut down to that reach.
        holding = next(each for each in self.ranges if self._limit_a < each.full_scale_a * _HOLDS_UP_TO)
        self.fixed_range = min(chosen, holding, key=lambda each: each.full_scale_a)
        scale_a = self.fixed_range.full_scale_a
        return self.fix_range(scale_a, min(self._limit_a, scale_a * self.OVERRANGE))
