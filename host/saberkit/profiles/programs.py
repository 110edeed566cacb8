"""From the name or the file of a micro-program, as a plan gives it, to its job."""

from functools import lru_cache
from pathlib import Path

from saberkit import microcode
from saberkit.chip import Job
from saberkit.errors import InputError
from saberkit.names import OPERATIONS
from saberkit.saber import Params
from saberkit.tomlfile import unknown_name
from saberkit_base.textfile import read_text

_MAX_PROGRAM_BYTES = 256 * 1024
_BUILT_IN = (*OPERATIONS, *microcode.READY)


def resolve(op: str, programs: dict[str, str], folder: Path) -> str:
    """The name under which `op` is recorded. A program file is read into `programs`, under its stem."""
    if op in programs:
        return op
    if op.strip().lower() in _BUILT_IN:
        return op.strip().lower()
    path = folder / op
    if not path.suffix:
        raise InputError(unknown_name("operation", op[:60], [*_BUILT_IN, *programs]))
    source = read_text(path, max_bytes=_MAX_PROGRAM_BYTES)
    if path.stem.lower() in _BUILT_IN or programs.setdefault(path.stem, source) != source:
        raise InputError(f"{path} would be recorded as {path.stem!r}, which is taken; rename the file")
    return path.stem


@lru_cache(maxsize=256)
def program_job(name: str, source: str | None, params: Params, seed: int) -> Job:
    program = name if source is None else microcode.assemble(source, params, origin=name)
    return microcode.program_job(program, params, seed)
