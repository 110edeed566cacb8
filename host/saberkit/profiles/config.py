"""The bench file's `[chip]` table."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, ValidationInfo, field_validator

from saberkit import tomlfile, usercode
from saberkit.errors import InputError
from saberkit.names import DESIGNS, ERRATA, PROFILES
from saberkit.tomlfile import Hertz, Section, Volts, one_of

MIN_CLOCK_HZ = 1e3


class ChipConfig(Section):
    """Reading it runs no code, so that `saberkit off` works even when a chip's file is broken."""

    profile: str = "saberkit"  # a built-in chip, or the absolute path of a Python file
    core: Annotated[str, one_of("core", DESIGNS)] = "schoolbook"
    # None: those that the chip has by design, or for one that may have any, those that a probe finds.
    errata: tuple[Annotated[str, one_of("erratum", ERRATA)], ...] | None = None
    open_gates: bool = False  # force every clock gate of our chip open
    # Loading and reading happen at this frequency, which must work at every voltage of interest.
    safe_freq_hz: Hertz = Field(10e6, ge=MIN_CLOCK_HZ)
    # Where this is not given, the chip's own takes its place.
    nominal_v: Volts = Field(1.2, gt=0)

    @field_validator("profile")
    @classmethod
    def _locate_profile(cls, profile: str, info: ValidationInfo) -> str:
        """A chip's file is found beside the bench file."""
        if usercode.is_code(profile):
            return str(((info.context or {}).get("folder", Path()) / profile).absolute())
        try:
            return tomlfile.choose("chip profile", profile, PROFILES)
        except InputError as error:
            raise InputError(f"{error} (a lab's own chip is a file that ends in .py)") from None

    @classmethod
    def of(cls, **keys: object) -> Self:
        return tomlfile.validate(cls, keys)

    def changed(self, **keys: object) -> Self:
        """With these keys in place of the file's, where they are not None."""
        given = {key: value for key, value in keys.items() if value is not None}
        return self.of(**self.model_dump(exclude_unset=True) | given)
