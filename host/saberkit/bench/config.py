"""The bench file: what is connected where, and what the chip may be given."""

from dataclasses import asdict
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

import tomli_w
from pydantic import Field, ValidationInfo, field_validator, model_validator

from saberkit import tomlfile, usercode
from saberkit.bench.limits import Limits as Limits
from saberkit.bench.limits import RailLimits
from saberkit.errors import InputError
from saberkit.profiles.config import MIN_CLOCK_HZ as MIN_CLOCK_HZ
from saberkit.profiles.config import ChipConfig as ChipConfig
from saberkit.tomlfile import Amperes, Celsius, Dbm, Hertz, Ohms, Seconds, Section, Volts, one_of

if TYPE_CHECKING:
    from saberkit.profiles import Chip

FORMAT_VERSION = 1
# A name is also a heading in the bench file and a word in messages.
_Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,31}$")]
_BUILT_IN_ROLES = ("core", "io", "meter", "generator", "chamber", "tester", "link", "pins")


class TesterConfig(Section):
    __test__ = False  # its name would make pytest collect it

    port: str = "auto"
    baud: int = Field(115_200, ge=115_200, le=2_000_000)
    timeout_s: Seconds = Field(2.0, gt=0, le=600)
    clk1_hz: Hertz = Field(1e6, ge=1e3, le=4e6)


class InstrumentConfig(Section):
    resource: str = Field(min_length=1)  # a VISA resource, or "manual"
    driver: str | None = None  # chosen from *IDN? when absent
    timeout_s: Seconds = Field(5.0, gt=0, le=600)
    termination: str | None = None
    # For a serial port, as set on the instrument's front panel. Those left out are VISA's defaults.
    baud: int | None = Field(None, ge=300, le=1_000_000)
    parity: Annotated[str, one_of("parity", ("none", "even", "odd"))] | None = None
    data_bits: int | None = Field(None, ge=7, le=8)
    stop_bits: int | None = Field(None, ge=1, le=2)
    flow_control: str | None = None

    @field_validator("driver")
    @classmethod
    def _locate_driver(cls, driver: str | None, info: ValidationInfo) -> str | None:
        """A driver file is found beside the bench file."""
        if driver and driver.endswith(".py") and info.context:
            return str((info.context["folder"] / driver).absolute())
        return driver

    @property
    def manual(self) -> bool:
        return self.resource.lower() == "manual"


class SupplyConfig(InstrumentConfig):
    channel: int = Field(1, ge=1)
    remote_sense: bool = False
    # Both leads together, for the voltage at the pins where there is no remote sense.
    lead_ohm: Ohms = Field(0.0, ge=0, le=5)
    lead_tolerance_ohm: Ohms = Field(0.1, ge=0)


class IoSupplyConfig(SupplyConfig):
    voltage_v: Volts = Field(2.5, gt=0)


class RailConfig(SupplyConfig):
    """A further rail. It comes up after the one that `after` names, and goes down before it."""

    voltage_v: Volts = Field(gt=0)
    min_v: Volts | None = Field(None, gt=0)  # by default the rail does not go under `voltage_v`
    max_v: Volts = Field(gt=0)
    max_a: Amperes = Field(gt=0)
    after: Annotated[str, one_of("rail", ("core", "io"))] = "core"


class OwnResourceConfig(InstrumentConfig):
    """A kind of instrument that the kit does not know. Its driver is given `limits` as they stand here."""

    driver: str
    limits: dict[str, float] = Field(default_factory=dict)


class ChamberConfig(InstrumentConfig):
    min_c: Celsius = -40.0
    max_c: Celsius = 85.0
    # Where the chamber is left, and where a person may open it: above the dew point, and cool to touch.
    rest_c: Celsius = Field(25.0, ge=15, le=45)
    tolerance_c: float = Field(1.0, gt=0, le=10)
    soak_s: Seconds = Field(600.0, ge=0, le=86_400)
    reach_s: Seconds = Field(7200.0, gt=0, le=86_400)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.min_c <= self.rest_c <= self.max_c:
            raise InputError("rest_c lies outside min_c to max_c")
        if not (self.manual or self.driver):
            raise InputError('it needs driver = "f4t", "espec" or a Python file')
        return self

    def check(self, celsius: float) -> None:
        if not self.min_c <= celsius <= self.max_c:
            raise InputError(
                f"{celsius:g} °C is outside the limits of {self.min_c:g} to {self.max_c:g} °C "
                "(chamber.min_c and chamber.max_c)"
            )


class GeneratorConfig(InstrumentConfig):
    level_dbm: Dbm


class VirtualConfig(Section):
    """Written by `saberkit sim serve`: where simulated time and chip swaps are asked for."""

    control_port: int = Field(ge=1, le=65535)


class BenchConfig(Section):
    format_version: int = Field(FORMAT_VERSION, ge=1)
    visa_library: str = "@py"
    temperature_c: Celsius | None = None
    idle_limit_s: Seconds = Field(1800.0, gt=0)  # a bench that is left alone for so long powers down
    tester: TesterConfig = TesterConfig()
    chip: ChipConfig = ChipConfig()
    limits: Limits = Limits()
    # Both supplies, or neither for a board that powers itself. `self_powered` vouches that it does.
    self_powered: bool = False
    core: SupplyConfig | None = None
    io: IoSupplyConfig | None = None
    rails: dict[_Name, RailConfig] = Field(default_factory=dict, max_length=16)
    meter: InstrumentConfig | None = None  # in series with the core rail
    generator: GeneratorConfig | None = None  # without one, the tester supplies clk2
    chamber: ChamberConfig | None = None
    resources: dict[_Name, OwnResourceConfig] = Field(default_factory=dict, max_length=16)
    virtual: VirtualConfig | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.format_version > FORMAT_VERSION:
            raise InputError(f"format_version {self.format_version} needs a newer saberkit")
        self._check_tables()
        self._check_limits()
        return self

    def _check_tables(self) -> None:
        # A file that says nothing at all is a mistake, and no board that powers itself.
        is_blank = not {"tester", "chip", "self_powered"} & self.model_fields_set
        missing = [role for role in ("core", "io") if getattr(self, role) is None]
        if missing and (self.core or self.io or self.rails or self.meter or is_blank):
            raise InputError("\n".join(f"{role}: this key is required" for role in missing))
        if self.self_powered and self.core:
            raise InputError("self_powered is for a bench file without [core] and [io]")
        names = [*_BUILT_IN_ROLES, *(name.lower() for name in (*self.rails, *self.resources))]
        if taken := next((name for name in names if names.count(name) > 1), None):
            raise InputError(f"the name {taken!r} is taken; give that rail or resource another")
        wired = [(role, (s.resource, s.channel)) for role, s in self.supplies.items() if not s.manual]
        for (one, output), (other, same) in combinations(wired, 2):
            if output == same:
                raise InputError(f"{one} and {other} name the same channel of the same supply")

    def _check_limits(self) -> None:
        limits, chip = self.limits, self.chip
        nominal_is_known = "nominal_v" in chip.model_fields_set or not usercode.is_code(chip.profile)
        if nominal_is_known and not limits.core_min_v <= chip.nominal_v <= limits.core_max_v:
            raise InputError("chip.nominal_v lies outside limits.core_min_v to limits.core_max_v")
        if chip.safe_freq_hz > limits.clock_max_hz:
            raise InputError("chip.safe_freq_hz is above limits.clock_max_hz")
        if self.io and self.io.voltage_v > limits.io_max_v:
            raise InputError(f"io.voltage_v is above limits.io_max_v, {limits.io_max_v:g} V")
        if self.generator and self.generator.level_dbm > limits.clock_max_dbm:
            raise InputError(f"generator.level_dbm is above limits.clock_max_dbm, {limits.clock_max_dbm:g}")
        for name, rail in self.rails.items():
            if not (rail.min_v or 0) <= rail.voltage_v <= rail.max_v:
                raise InputError(f"rails.{name}.voltage_v lies outside its min_v to max_v")

    def for_chip(self, chip: "Chip[Any, Any]") -> Self:
        """With the chip's nominal voltage, unless the file gives one, and the tighter of each two limits."""
        tighter = {
            key: (max if "_min_" in key else min)(value, getattr(self.limits, key))
            for key, value in asdict(chip.limits).items()
            if value is not None
        }
        limits = self.limits.model_copy(update=tighter)
        if self.io and self.io.voltage_v < limits.io_min_v:  # the file's own voltage is always allowed
            limits = limits.model_copy(update={"io_min_v": self.io.voltage_v})
        defaults = {
            "nominal_v": chip.nominal_v,
            "safe_freq_hz": min(self.chip.safe_freq_hz, limits.clock_max_hz),
        }
        unset = {key: value for key, value in defaults.items() if key not in self.chip.model_fields_set}
        fitted = self.model_copy(update={"limits": limits, "chip": self.chip.model_copy(update=unset)})
        try:
            fitted._check_limits()
        except InputError as error:
            raise InputError(f"with the limits of {chip.name}, {error}") from None
        return fitted

    @property
    def chamber_or_person(self) -> ChamberConfig:
        """Without a `[chamber]`, a person is asked to set the temperature."""
        return self.chamber or ChamberConfig(resource="manual")

    def check_temperature(self, celsius: float) -> None:
        self.chamber_or_person.check(celsius)

    def require_supplies(self, purpose: str) -> None:
        if not self.supplies:
            raise InputError(f"{purpose} needs the [core] and [io] supplies, and the bench file has none")

    @property
    def supplies(self) -> dict[str, SupplyConfig]:
        """Each rail's supply by role, in the order in which the rails come up."""
        ordered: dict[str, SupplyConfig] = {}
        for role, section in (("core", self.core), ("io", self.io)):
            if section:
                ordered |= {role: section} | {n: rail for n, rail in self.rails.items() if rail.after == role}
        return ordered

    def rail_limits(self, role: str) -> RailLimits:
        if rail := self.rails.get(role):
            return RailLimits(rail.min_v or rail.voltage_v, rail.max_v, rail.max_a, f"rails.{role}.")
        return self.limits.core if role == "core" else self.limits.io

    @property
    def instruments(self) -> dict[str, InstrumentConfig]:
        """The instruments that this bench has, by role."""
        others = {"meter": self.meter, "generator": self.generator, "chamber": self.chamber}
        return {**self.supplies, **{role: one for role, one in others.items() if one}, **self.resources}

    def label(self, role: str) -> str:
        """What messages call the instrument in that role."""
        if role == "pins":
            return "chip's link"
        return f"{rail_title(role)} supply" if role in self.supplies else role

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return tomlfile.load(cls, Path(path))

    def to_toml(self) -> str:
        tables = self.model_dump(mode="json", exclude_none=True)
        tables["chip"] = self.chip.model_dump(mode="json", exclude_none=True, exclude_unset=True)
        return tomli_w.dumps({key: value for key, value in tables.items() if value != {} or key == "chip"})


def rail_title(role: str) -> str:
    return "I/O" if role == "io" else role
