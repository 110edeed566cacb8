"""Pre-silicon predictions, as `saberkit estimate --json` prints them."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from saberkit_base.errors import InputError
from saberkit_base.textfile import read_json

MAX_FILE_BYTES = 10_000_000

Positive = Annotated[float, Field(gt=0, lt=1e18)]
NotNegative = Annotated[float, Field(ge=0, lt=1e18)]


class Prediction(BaseModel):
    """The figures at one voltage."""

    vdd_v: Positive
    fmax_hz: Positive
    leakage_w: NotNegative
    dynamic_energy_j: dict[str, Positive] = {}

    @property
    def leakage_a(self) -> float:
        return self.leakage_w / self.vdd_v


class Corner(Prediction):
    """One library corner. `scaling` extrapolates it to other voltages."""

    name: str
    temperature_c: float | None = None
    scaling: list[Prediction] = []

    @property
    def conditions(self) -> str:
        return f"{self.vdd_v:g} V" + ("" if self.temperature_c is None else f", {self.temperature_c:g} °C")


class Estimate(BaseModel):
    """`file` is where it was read from."""

    file: str
    format_version: Literal[1]
    core: str
    variant: str = "saber"
    clock_gating: bool = True
    cycles: dict[str, Positive] = {}
    corners: list[Corner] = Field(min_length=1)

    @property
    def design(self) -> str:
        return self.core if self.clock_gating else f"{self.core}, ungated"

    def energy(self, at: Prediction, op: str, freq_hz: float) -> float | None:
        """The operation's energy at this clock, leakage included."""
        if op not in at.dynamic_energy_j or op not in self.cycles:
            return None
        return at.dynamic_energy_j[op] + at.leakage_w * self.cycles[op] / freq_hz


def load_estimate(path: Path | str) -> Estimate:
    try:
        return Estimate.model_validate(
            read_json(Path(path), max_bytes=MAX_FILE_BYTES) | {"file": Path(path).name}
        )
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"{path} is not what `saberkit estimate --json` prints in this version: "
            f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
        ) from None
