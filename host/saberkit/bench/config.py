"""The bench file: what is connected where, and what the chip may be given."""

from pathlib import Path
from typing import Self

import tomli_w
from pydantic import Field, ValidationInfo, field_validator, model_validator

from saberkit import tomlfile
from saberkit.errors import InputError
from saberkit.profiles.config import MIN_CLOCK_HZ
from saberkit.profiles.config import ChipConfig as ChipConfig
from saberkit.tomlfile import Amperes, Celsius, Dbm, Hertz, Ohms, Seconds, Section, Volts
from saberkit_base.units import format_quantity

FORMAT_VERSION = 1
LOWEST_CORE_V = 0.45  # any lower, and the board's interlock could fail a point in the chip's place


class TesterConfig(Section):
    __test__ = False  # its name would make pytest collect it

    port: str = "auto"
    baud: int = Field(115_200, ge=115_200, le=2_000_000)
    timeout_s: Seconds = Field(2.0, gt=0, le=600)
    clk1_hz: Hertz = Field(1e6, ge=1e3, le=4e6)


class Limits(Section):
    """The bounds on these fields are the test board's own, so that no bench file can lift them."""

    core_min_v: Volts = Field(0.5, ge=LOWEST_CORE_V)
    core_max_v: Volts = Field(1.4, gt=0, le=1.45)
    core_max_a: Amperes = Field(0.25, gt=0, le=0.5)
    io_max_v: Volts = Field(2.75, gt=0, le=2.75)
    io_max_a: Amperes = Field(0.05, gt=0, le=0.25)
    clock_max_hz: Hertz = Field(900e6, gt=0)
    clock_max_dbm: Dbm = Field(12.0, le=12)

    def check_vdd(self, vdd_v: float) -> None:
        if not self.core_min_v <= vdd_v <= self.core_max_v:
            raise InputError(
                f"{vdd_v:g} V is outside the chip's limits of {self.core_min_v:g} to {self.core_max_v:g} V "
                "(limits.core_min_v and limits.core_max_v)"
            )

    def check_freq(self, freq_hz: float) -> None:
        if not MIN_CLOCK_HZ <= freq_hz <= self.clock_max_hz:
            raise InputError(
                f"{format_quantity(freq_hz, 'Hz', 9)} is outside the clock's limits of "
                f"{format_quantity(MIN_CLOCK_HZ, 'Hz')} to {format_quantity(self.clock_max_hz, 'Hz')} "
                "(limits.clock_max_hz)"
            )


class InstrumentConfig(Section):
    resource: str = Field(min_length=1)  # a VISA resource, or "manual"
    driver: str | None = None  # chosen from *IDN? when absent
    timeout_s: Seconds = Field(5.0, gt=0, le=600)
    termination: str | None = None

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


class GeneratorConfig(InstrumentConfig):
    level_dbm: Dbm


class VirtualConfig(Section):
    """Written by `saberkit sim serve`: where simulated time and chip swaps are asked for."""

    control_port: int = Field(ge=1, le=65535)


class BenchConfig(Section):
    format_version: int = Field(FORMAT_VERSION, ge=1)
    visa_library: str = "@py"
    temperature_c: Celsius | None = None
    tester: TesterConfig = TesterConfig()
    chip: ChipConfig = ChipConfig()
    limits: Limits = Limits()
    core: SupplyConfig
    io: IoSupplyConfig
    meter: InstrumentConfig | None = None  # in series with the core rail
    generator: GeneratorConfig | None = None  # without one, the tester supplies clk2
    virtual: VirtualConfig | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        limits = self.limits
        if self.format_version > FORMAT_VERSION:
            raise InputError(f"format_version {self.format_version} needs a newer saberkit")
        if not limits.core_min_v <= self.chip.nominal_v <= limits.core_max_v:
            raise InputError("chip.nominal_v lies outside limits.core_min_v to limits.core_max_v")
        if self.chip.safe_freq_hz > limits.clock_max_hz:
            raise InputError("chip.safe_freq_hz is above limits.clock_max_hz")
        if self.io.voltage_v > limits.io_max_v:
            raise InputError(f"io.voltage_v is above limits.io_max_v, {limits.io_max_v:g} V")
        if self.generator and self.generator.level_dbm > limits.clock_max_dbm:
            raise InputError(f"generator.level_dbm is above limits.clock_max_dbm, {limits.clock_max_dbm:g}")
        shared = (self.core.resource, self.core.channel) == (self.io.resource, self.io.channel)
        if shared and not self.core.manual:
            raise InputError("core and io name the same channel of the same supply")
        return self

    @property
    def instruments(self) -> dict[str, InstrumentConfig]:
        """The instruments that this bench has, by role."""
        sections = {"core": self.core, "io": self.io, "meter": self.meter, "generator": self.generator}
        return {role: section for role, section in sections.items() if section}

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return tomlfile.load(cls, Path(path))

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(mode="json", exclude_none=True))
