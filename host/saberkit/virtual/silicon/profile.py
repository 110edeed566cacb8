"""The silicon profile: a small physical model of one production lot, kept in a TOML file.

Every voltage and power means the value at the package's pins. `die.py` holds the equations.
"""

import random
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Self, TypeVar

import tomli_w
from pydantic import AfterValidator, Field, model_validator

from saberkit import tomlfile
from saberkit.errors import InputError
from saberkit.names import OPERATIONS
from saberkit.pins import MEMORY_WORDS
from saberkit.tomlfile import Amperes, Hertz, Ohms, Section, Volts, quantity
from saberkit.virtual.operations import OperationName

FORMAT_VERSION = 1
BUILT_IN = ("imran-2022", "ghosh-2023")

_Frequency = Annotated[Hertz, Field(ge=1e3, le=1e11)]
_Capacitance = Annotated[float, quantity("F"), Field(gt=0, le=1e-6)]


T = TypeVar("T")


class _ByOperation(dict[str, float]):
    """A figure for each operation. `figures.keygen` is the same as `figures["keygen"]`."""

    def __getattr__(self, name: str) -> float:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def _by_operation(figures: Mapping[str, float]) -> _ByOperation:
    if not figures:
        raise InputError("name at least one operation")
    return _ByOperation(figures)


ByOperation = Annotated[dict[OperationName, T], AfterValidator(_by_operation)]


class Speed(Section):
    """The alpha-power law, with a part of the delay that the voltage does not change."""

    fmax_hz: ByOperation[_Frequency]  # of the best die, at the reference voltage and temperature
    threshold_v: Volts = Field(0.45, gt=0)
    alpha: float = Field(1.3, ge=1, le=2)
    fixed_delay_share: float = Field(0.0, ge=0, lt=1)
    knee_v: Volts = Field(0.02, ge=0.001, le=0.2)  # rounds the law off into conduction below threshold
    delay_per_c: float = Field(0.001, ge=0, le=0.004)
    spread: float = Field(0.03, ge=0, le=0.3)  # of the delay that other dies add to the best one's
    intermittent_share: float = Field(0.005, gt=0, le=0.5)  # this far above Fmax, every run fails
    hang_share: float = Field(0.08, gt=0, le=10)  # and from this far above, it hangs
    # A die that leaks more than die 1 is faster, by this power of the ratio.
    leakage_exponent: float = Field(0.0, ge=0, le=1)
    failing_bands_hz: tuple[tuple[_Frequency, _Frequency], ...] = ()  # a wrong answer at every voltage


class Leakage(Section):
    mean_a: Amperes = Field(gt=0, le=0.1)  # over dies 1 to 25, at the reference voltage and temperature
    std_a: Amperes = Field(0.0, ge=0)
    slope_v: Volts = Field(0.4, ge=0.05)  # the rise that multiplies the die's conductance by e
    doubling_c: float = Field(20.0, ge=2)


class Power(Section):
    capacitance_f: ByOperation[_Capacitance]  # switched in each cycle, at the reference voltage
    series_ohm: Ohms = Field(0.0, ge=0, le=100)  # inside the package
    voltage_exponent: float = Field(0.0, ge=0, le=2)  # capacitance grows with this power of the voltage
    idle_share: float = Field(0.05, ge=0, le=1)  # of the capacitance, switched by a clock with no work
    open_gates_share: float = Field(0.3, ge=0, le=10)  # and in addition while the clock gates are forced open


class Retention(Section):
    """The voltage under which a bit of memory is lost in 1 s, which is normal over a die's bits."""

    mean_v: Volts = Field(0.24, gt=0, le=2)
    std_v: Volts = Field(0.022, gt=0, le=0.2)
    per_decade_v: Volts = Field(0.008, ge=0.001, le=0.1)  # higher, for a hold ten times as long
    per_c_v: Volts = Field(0.0002, ge=-0.01, le=0.01)  # and for each degree
    words: int = Field(MEMORY_WORDS, ge=1, le=MEMORY_WORDS)  # of the memory, from address 0


class SiliconProfile(Section):
    format_version: int = Field(FORMAT_VERSION, ge=1)
    name: str = Field(min_length=1)
    description: str = ""
    reference_v: Volts = Field(1.2, ge=0.5, le=5)
    reference_c: float = Field(25.0, ge=-55, le=150)
    absolute_max_v: Volts = Field(1.51, gt=0)  # more than this on the core is an abuse
    seed: int = 0  # of the spread between dies
    dead_dies: tuple[Annotated[str, Field(coerce_numbers_to_str=True)], ...] = ()  # they never answer
    speed: Speed
    leakage: Leakage
    power: Power
    retention: Retention = Retention()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.format_version > FORMAT_VERSION:
            raise InputError(f"format_version {self.format_version} needs a newer saberkit")
        if self.speed.threshold_v >= self.reference_v:
            raise InputError("speed.threshold_v must be below reference_v")
        if self.speed.hang_share < self.speed.intermittent_share:
            raise InputError("speed.hang_share must not be below speed.intermittent_share")
        if self.leakage.std_a > 2 * self.leakage.mean_a:
            raise InputError("leakage.std_a may be at most twice leakage.mean_a")
        if set(self.speed.fmax_hz) != set(self.power.capacitance_f):
            raise InputError(
                f"speed.fmax_hz names {', '.join(self.speed.fmax_hz)}, but power.capacitance_f names "
                f"{', '.join(self.power.capacitance_f)}; give both for every operation"
            )
        if any(low > high for low, high in self.speed.failing_bands_hz):
            raise InputError(
                "speed.failing_bands_hz: each band is [low, high], with the lower frequency first"
            )
        return self

    @property
    def operation_names(self) -> tuple[str, ...]:
        return tuple(self.speed.fmax_hz)

    @classmethod
    def load(cls, source: str | Path) -> "SiliconProfile":
        """A built-in profile by name, or a file."""
        name = str(source).strip().lower()
        if name in BUILT_IN:
            return _built_in(name)
        path = Path(source)
        if not (path.exists() or path.suffix or len(path.parts) > 1):
            raise InputError(tomlfile.unknown_name("silicon profile", str(source), BUILT_IN))
        return tomlfile.load(cls, path)

    @classmethod
    def from_point(
        cls,
        name: str,
        *,
        vdd_v: float,
        temperature_c: float,
        fmax_hz: float,
        cycle_energy_j: Mapping[str, float],
        leakage_a: float,
        description: str = "",
    ) -> Self:
        """Identical dies that have these figures at one corner. Anywhere else they are extrapolated.

        `cycle_energy_j` is each operation's dynamic energy divided by its cycles.
        """
        data = {
            "name": name,
            "description": description,
            "reference_v": vdd_v,
            "reference_c": temperature_c,
            "speed": {"fmax_hz": dict.fromkeys(cycle_energy_j, fmax_hz), "spread": 0},
            "leakage": {"mean_a": leakage_a},
            "power": {"capacitance_f": {op: energy / vdd_v**2 for op, energy in cycle_energy_j.items()}},
        }
        return tomlfile.validate(cls, data, f"silicon profile {name}")

    @classmethod
    def random(cls, seed: int) -> Self:
        """A plausible lot that fits the default limits, and works at 10 MHz from 0.7 V."""
        between = random.Random(f"profile {seed}").uniform
        fmax_hz, capacitance_f, leakage_a = (
            between(350e6, 700e6),
            between(60e-12, 160e-12),
            between(1e-4, 5e-4),
        )
        speed = {
            "fmax_hz": {op: fmax_hz * between(0.9, 1.1) for op in OPERATIONS},
            "threshold_v": between(0.45, 0.65),
            "alpha": between(1.1, 1.5),
            "fixed_delay_share": between(0.1, 0.4),
        }
        leakage = {"mean_a": leakage_a, "std_a": leakage_a * between(0.1, 0.3), "slope_v": between(0.3, 0.6)}
        power = {
            "capacitance_f": {op: capacitance_f * between(0.92, 1.08) for op in OPERATIONS},
            "series_ohm": between(0.5, 3),
            "voltage_exponent": between(0, 0.4),
        }
        data = {"name": f"random-{seed}", "seed": seed, "speed": speed, "leakage": leakage, "power": power}
        return cls.model_validate(data)

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(mode="json"))


Profile = SiliconProfile  # its older name


@cache
def _built_in(name: str) -> SiliconProfile:
    return tomlfile.load(SiliconProfile, Path(__file__).with_name(f"{name}.toml"))
