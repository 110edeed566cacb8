"""Everything that decides what a virtual bench is, in a form that a run can record."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from saberkit.errors import InputError
from saberkit.names import DESIGNS, ERRATA
from saberkit.tomlfile import Section, choose, one_of
from saberkit.virtual.board import COLDEST_C, HOTTEST_C
from saberkit.virtual.chamber import CHAMBERS
from saberkit.virtual.instruments import MODELS
from saberkit.virtual.model.commands import FIRMWARES, NEWEST_FIRMWARE
from saberkit.virtual.monitors import REVISIONS
from saberkit.virtual.operations import CodeTable, Decoder
from saberkit.virtual.rtl.design import RtlDesign
from saberkit.virtual.saber import SABER_CHIPS, OurSaber
from saberkit.virtual.silicon import SiliconProfile

BACKENDS = ("sim", "sim:model", "sim:rtl", "sim:elf")
LEVELS = BACKENDS  # its older name


def _models(*kinds: str) -> list[str]:
    return [name for name, model in MODELS.items() if model.kind in kinds]


def _name_or_file(chip: object) -> str:
    """A lab's own chip file is for the host to load. The virtual bench only passes its path on."""
    if Path(str(chip)).suffix.lower() == ".py":
        return str(Path(str(chip)).resolve())
    return choose("chip profile", chip, SABER_CHIPS)


class Instruments(Section):
    """The model in each place. With no generator, the tester makes clk2."""

    core: Annotated[str, one_of("core supply", _models("smu", "supply"))] = "2450"
    io: Annotated[str, one_of("I/O supply", _models("smu", "supply"))] = "e36312a"
    meter: Annotated[str, one_of("meter", _models("meter"))] | None = None
    generator: Annotated[str, one_of("generator", _models("generator"))] | None = "smb100a"
    chamber: Annotated[str, one_of("chamber", CHAMBERS)] | None = "f4t"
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
    design: Annotated[str, one_of("core", DESIGNS)] = Field(DESIGNS[0], alias="core")
    chip_profile: Annotated[str, BeforeValidator(_name_or_file)]
    errata: tuple[Annotated[str, one_of("erratum", ERRATA)], ...] | None
    silicon: SiliconProfile
    seed: int
    instruments: Instruments
    rtl: RtlDesign | None
    temperature_c: float = Field(ge=COLDEST_C, le=HOTTEST_C)
    board: Annotated[str, one_of("board revision", REVISIONS)] = "b"
    open_gates: bool = False  # for its bench file
    firmware: Annotated[str, one_of("firmware", FIRMWARES)] = NEWEST_FIRMWARE

    @model_validator(mode="after")
    def _check(self) -> Self:
        saber, name = self.saber, self.chip_profile
        if not saber.errata <= set(saber.known_errata):
            raise InputError("only the published chip has errata")
        if self.design not in saber.designs:
            raise InputError(f"the {name} chip has no {self.design} core")
        if self.rtl and self.backend == "sim:model":
            raise InputError("sim:model runs no RTL; use sim:rtl")
        if not (saber.has_rtl or self.rtl) and self.backend in ("sim:rtl", "sim:elf"):
            raise InputError(f"the {name} chip runs on sim:model, or on {self.backend} if you name its RTL")
        if self.firmware != NEWEST_FIRMWARE and (self.rtl or self.backend in ("sim:rtl", "sim:elf")):
            raise InputError(f"only sim:model plays firmware {self.firmware}")
        # A lab's chip with no RTL brings its own link, and the logic in the socket is of no account.
        if self.rtl or name in SABER_CHIPS:
            self._check_operations()
        return self

    def _check_operations(self) -> None:
        given, needed = self.silicon.operation_names, self.decoder.operation_names
        if not set(needed) <= set(given):
            raise InputError(
                f"the silicon profile {self.silicon.name} has figures for {', '.join(given)}, but the design "
                f"in the socket runs {', '.join(needed)}. Give --silicon a profile with those names, or name "
                "your design's own under [operations] in the file for --rtl"
            )

    @property
    def saber(self) -> OurSaber:
        """What is in the socket, unless RTL with operations of its own is."""
        kind = SABER_CHIPS.get(self.chip_profile, OurSaber)
        return kind(self.design, frozenset(kind.known_errata if self.errata is None else self.errata))

    @property
    def decoder(self) -> Decoder:
        return CodeTable(self.rtl.operations) if self.rtl and self.rtl.operations else self.saber
