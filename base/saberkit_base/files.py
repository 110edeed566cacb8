"""Writing files so that a crash, a full disk or another program cannot leave half of one."""

import os
import time
from contextlib import suppress
from pathlib import Path

from saberkit_base.errors import InputError, SaberkitError

_RETRY_PAUSES_S = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file, so that a reader or a crash finds either the old content or the new."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        _replace(draft, path)
    except OSError as error:
        held = "; close it if another program has it open" * isinstance(error, PermissionError)
        raise SaberkitError(f"cannot write {path}: {error.strerror}{held}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _replace(draft: Path, path: Path) -> None:
    """Windows refuses while a virus scanner or a spreadsheet has either file open, which is often brief."""
    for pause_s in _RETRY_PAUSES_S:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(pause_s)
    draft.replace(path)


def sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some network file systems cannot sync a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def check_writable(folder: Path) -> None:
    """Raise InputError unless `folder` is a writable folder, or could be made as one."""
    try:
        nearest = next(path for path in (folder, *folder.parents) if path.is_symlink() or path.exists())
    except (OSError, ValueError) as error:
        raise InputError(f"cannot use {folder}: {getattr(error, 'strerror', error)}") from error
    if not nearest.is_dir():
        raise InputError(f"cannot write to {folder}: {nearest} is a file, not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"cannot write to {folder}: {nearest} is read-only")
