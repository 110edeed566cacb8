"""The one place where a user's text file is opened and decoded."""

import json
import math
import os
from pathlib import Path
from typing import Any

from saberkit_base.errors import InputError


def read_bytes(path: Path, *, max_bytes: int) -> bytes:
    """Read a file, refusing one past `max_bytes` without reading it all."""
    try:
        with path.open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size  # zero for a pipe, so the read is bounded too
            data = stream.read(max_bytes + 1) if size <= max_bytes else b""
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if max(size, len(data)) > max_bytes:
        raise InputError(f"{path} is larger than the limit of {max_bytes:,} bytes")
    return data


def to_unicode(data: bytes) -> str:
    """Decode UTF-8, UTF-16 or Windows-1252, dropping any BOM."""
    from charset_normalizer import from_bytes  # slow to load, and `--help` reads no file

    found = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf)
    if not found:
        raise InputError("the file is not text in UTF-8, UTF-16 or Windows-1252")
    # Windows-1252 reads almost any bytes, and the library's own ranking would spell a UTF-8 ✓ in it.
    return str(max(found, key=lambda reading: reading.multi_byte_usage))


def decode(data: bytes) -> str:
    """Decode as `to_unicode` does, and end every line with LF."""
    return to_unicode(data).replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, *, max_bytes: int) -> str:
    """Read a text file however it was saved."""
    data = read_bytes(path, max_bytes=max_bytes)
    try:
        return decode(data)
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from None


def read_json(path: Path, *, max_bytes: int) -> dict[str, Any]:
    """Read a file that holds one JSON object."""
    text = read_text(path, max_bytes=max_bytes)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold a JSON object")
    return content
