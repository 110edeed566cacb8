"""Built files, each kept under a digest of what it was made from. The cache may be deleted at any time."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from saberkit.errors import BenchError


def cache_dir() -> Path:
    """`SABERKIT_CACHE`, else a folder in the user's cache."""
    return Path(os.environ.get("SABERKIT_CACHE") or user_cache_path("saberkit", appauthor=False)).resolve()


def digest(*parts: str | bytes | Path) -> str:
    """Of texts, bytes, and the contents of files."""
    total = hashlib.sha256()
    for part in parts:
        data = part.read_bytes() if isinstance(part, Path) else part
        total.update(hashlib.sha256(data.encode() if isinstance(data, str) else data).digest())
    return total.hexdigest()[:32]


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """The cache's file `name`. If it is missing, `make` writes it at a path in a scratch folder.

    The file appears whole or not at all, and processes that want it at once make it only once.
    """
    path = cache_dir() / name
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{path}.lock"), tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                if not path.exists():
                    make(Path(scratch, path.name))
                    Path(scratch, path.name).replace(path)
    except OSError as error:
        raise BenchError(f"cannot build {path}: {error.strerror}; SABERKIT_CACHE moves the cache") from error
    return path
