"""Finding and opening Liberty files: plain or gzipped, and named by file, folder or pattern."""

import glob
import gzip
import io
import re
import zlib
from pathlib import Path

from saberkit.errors import InputError
from saberkit_base.textfile import decode, read_bytes

MAX_LIBERTY_BYTES = 300_000_000
_GZIP_MAGIC = b"\x1f\x8b"
_MEMORY_GROUP = re.compile(r"\bmemory\s*\(")


def read_liberty_text(path: Path) -> str:
    data = read_bytes(path, max_bytes=MAX_LIBERTY_BYTES)
    try:
        if data.startswith(_GZIP_MAGIC):
            data = gzip.open(io.BytesIO(data)).read(MAX_LIBERTY_BYTES + 1)  # noqa: SIM115
        if len(data) > MAX_LIBERTY_BYTES:
            raise InputError(f"it unpacks to more than the limit of {MAX_LIBERTY_BYTES:,} bytes")
        return decode(data)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot unpack {path}: {error}") from None
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from None


def liberty_files(place: Path) -> list[Path]:
    """The Liberty files in a folder, those that a pattern such as `*_TT_*` matches, or the file itself."""
    if place.is_dir():
        found = list(place.iterdir())
    elif place.exists() or not glob.has_magic(str(place)):
        return [place]
    else:
        found = [Path(name) for name in glob.glob(str(place))]  # noqa: PTH207
    return sorted(path for path in found if path.name.lower().endswith((".lib", ".lib.gz")))


def holds_memory(path: Path) -> bool:
    try:
        return bool(_MEMORY_GROUP.search(read_liberty_text(path)))
    except InputError:
        return False  # a neighbour that nobody asked for
