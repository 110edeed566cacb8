"""`run.json`: all that a report needs to know of a run, so that it needs neither the host nor a user's code.

Every model keeps the keys that it does not know, and every new key has a default. So the format can grow
without a new version, and an older saberkit loses nothing when it resumes a newer run.
"""

import os
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from saberkit_base.errors import InputError
from saberkit_base.migration import migrate
from saberkit_base.textfile import read_json

FORMAT_VERSION = 1
METADATA_FILE = "run.json"
MAX_METADATA_BYTES = 16_000_000
# A table's name is also that of its file and of its figure, so it must not be able to leave the folder.
TABLE_NAME = r"[a-z][a-z0-9_-]{0,63}"


class Basis(StrEnum):
    """What was in the socket."""

    SILICON = "silicon"
    FPGA = "fpga"
    SIMULATED = "simulated"


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")


class Column(_Part):
    """`setting` marks a column that names the point, as against one that was measured there."""

    name: str
    kind: Literal["text", "integer", "number", "flag", "outcome"]
    unit: str = ""
    title: str = ""
    setting: bool = False


class Plot(_Part):
    """A table's figure: the columns `y` against the column `x`, with a line for each other setting."""

    x: str
    y: tuple[str, ...]
    log_y: bool = False


class TableRecord(_Part):
    """`rows` is how many the table held when the run last stopped. A killed run may hold more."""

    title: str = ""
    columns: tuple[Column, ...] = ()
    plot: Plot | None = None
    rows: int | None = None


class ChipRecord(_Part):
    """`operations` maps each name in the tables to its title. `papers` are keys of the published figures."""

    name: str = ""
    profile: str | None = None
    core: str | None = None
    variant: str | None = None
    errata: tuple[str, ...] | None = None
    operations: dict[str, str] = Field(default_factory=dict)
    nominal_v: float | None = None
    papers: tuple[str, ...] = ()
    open_gates: bool = False  # its clock gates were forced open
    estimated_cycles: tuple[str, ...] = ()  # operations whose cycle count is a model's guess


class Baseline(_Part):
    """The current of the board with its socket empty."""

    vdd_v: float
    temperature_c: float | None = None
    current_a: float
    current_u95_a: float


class RunRecord(_Part):
    """docs/run-format.md describes each key."""

    format_version: int = FORMAT_VERSION
    simulated: bool
    basis: Basis
    status: str | None = None
    error: str | None = None
    started: str | None = None
    resumed: tuple[dict[str, Any], ...] = ()
    bench_time_s: float | None = None
    plan: dict[str, Any] | None = None
    plan_sha256: str | None = None
    chip: ChipRecord
    tables: dict[Annotated[str, Field(pattern=f"^{TABLE_NAME}$")], TableRecord] = Field(default_factory=dict)
    baselines: tuple[Baseline, ...] = ()
    skipped: dict[str, str] = Field(default_factory=dict)
    faults: dict[str, str] = Field(default_factory=dict)  # of a rail, by the chip that was in the socket
    candidates: dict[int, tuple[str, ...]] = Field(default_factory=dict)  # that a `best` step chose among
    in_socket: str | None = None
    notes: tuple[str, ...] = ()
    bench: dict[str, Any] | None = None
    bench_file: str | None = None
    virtual: dict[str, Any] | None = None

    @classmethod
    def of(cls, metadata: Mapping[str, Any], source: object = METADATA_FILE) -> "RunRecord":
        """From the content of a `run.json` of any release. A null stands for the key's default."""
        try:
            return cls.model_validate(migrate({k: v for k, v in metadata.items() if v is not None}))
        except ValidationError as error:
            problem = error.errors()[0]
            key = ".".join(map(str, problem["loc"]))
            raise InputError(f"{source} is damaged at {key[:80]}: {problem['msg']}") from None


def read_metadata(folder: Path | str) -> dict[str, Any]:
    """The content of a run's `run.json`, as it was written."""
    path = Path(folder) / METADATA_FILE
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise InputError(f"{folder} is not a run folder: it has no {METADATA_FILE}")
    metadata = read_json(path, max_bytes=MAX_METADATA_BYTES)
    version = metadata.get("format_version")
    if type(version) is not int or version < 1:
        raise InputError(f"{path} has no valid format_version, so it does not describe a run")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} is in format {version}, and this saberkit reads format {FORMAT_VERSION}; "
            "upgrade saberkit to read it"
        )
    if not isinstance(metadata.get("simulated"), bool):
        raise InputError(f"{path} must say whether the run is simulated, as true or false")
    return metadata


def read_record(folder: Path | str) -> RunRecord:
    return RunRecord.of(read_metadata(folder), Path(folder) / METADATA_FILE)
