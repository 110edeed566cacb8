"""Everything that decides what a virtual bench is, in a form that a run can record."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from saberkit.errors import InputError
from saberkit.names import CORES, ERRATA, PROFILES
from saberkit.tomlfile import Section, one_of
from saberkit.virtual.instruments import MODELS
from saberkit.virtual.operations import ChipKind
from saberkit.virtual.rtl.design import RtlDesign
from saberkit.virtual.silicon import SiliconProfile

BACKENDS = ("sim", "sim:model", "sim:rtl", "sim:elf")
LEVELS = BACKENDS  # its older name


def _models(*kinds: str) -> list[str]:
    return [name for name, model in MODELS.items() if model.kind in kinds]


class Instruments(Section):
    """The model in each place. With no generator, the tester makes clk2."""

    core: Annotated[str, one_of("core supply", _models("smu", "supply"))] = "2450"
    io: Annotated[str, one_of("I/O supply", _models("smu", "supply"))] = "e36312a"
    meter: Annotated[str, one_of("meter", _models("meter"))] | None = None
    generator: Annotated[str, one_of("generator", _models("generator"))] | None = "smb100a"
    remote_sense: bool | None = None  # of the core rail; by default an SMU has it and a supply does not

    @property
    def core_is_smu(self) -> bool:
        return MODELS[self.core].kind == "smu"

    @property
    def core_is_sensed(self) -> bool:
        return self.core_is_smu if self.remote_sense is None else self.remote_sense


class Setup(Section):
    """The aliases are the keys in a run's record, and the arguments of `VirtualBench`."""

    backend: Annotated[str, one_of("virtual bench", BACKENDS)] = Field(alias="level")
    design: Annotated[str, one_of("core", CORES)] = Field(alias="core")
    chip_profile: Annotated[str, one_of("chip profile", PROFILES)]
    errata: tuple[Annotated[str, one_of("erratum", ERRATA)], ...] | None
    silicon: SiliconProfile
    seed: int
    instruments: Instruments
    rtl: RtlDesign | None
    temperature_c: float = Field(ge=-55, le=150)

    @model_validator(mode="after")
    def _check(self) -> Self:
        fabricated = self.chip_profile == "published"
        if self.errata and not fabricated:
            raise InputError("only the published chip has errata")
        if fabricated and self.design != CORES[0]:
            raise InputError(f"the published chip has no {self.design} core")
        if self.rtl and self.backend == "sim:model":
            raise InputError("sim:model runs no RTL; use sim:rtl")
        if fabricated and not self.rtl and self.backend in ("sim:rtl", "sim:elf"):
            raise InputError(
                f"the published chip runs on sim:model, or on {self.backend} if you name its RTL"
            )
        return self

    @property
    def chip_kind(self) -> ChipKind:
        default = ERRATA if self.chip_profile == "published" else ()
        return ChipKind(
            self.chip_profile, self.design, frozenset(default if self.errata is None else self.errata)
        )
