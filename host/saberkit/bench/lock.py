"""One process to a bench. The operating system drops the locks when their process dies."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from saberkit.bench.config import BenchConfig
from saberkit.errors import BenchError


def _lock_folder() -> Path:
    """The same for every user and every shell, which the folder that `TMPDIR` names is not."""
    return Path(os.environ["PROGRAMDATA"] if sys.platform == "win32" else "/tmp")


def _lock_path(device: str) -> Path:
    # Spellings of one instrument, such as TCPIP:: and tcpip0::, must meet in one lock.
    kind, _, address = device.lower().partition("::")
    name = os.path.realpath(device) if device.startswith("/") else f"{kind.removesuffix('0')}::{address}"
    return _lock_folder() / f"saberkit-{hashlib.sha256(name.encode()).hexdigest()[:16]}.lock"


def claims(config: BenchConfig, with_tester: bool) -> dict[Path, str]:
    """The tester and each instrument have a lock of their own, since two bench files may share some."""
    devices = [section.resource for section in config.instruments.values() if not section.manual]
    return {_lock_path(device): device for device in devices + [config.tester.port] * with_tester}


@contextmanager
def claim(config: BenchConfig, with_tester: bool = True) -> Iterator[None]:
    with ExitStack() as locks:
        for path, device in claims(config, with_tester).items():
            try:
                locks.enter_context(FileLock(path, timeout=0, mode=0o666, thread_local=False))
            except Timeout:
                raise BenchError(
                    f"{device} is in use by another saberkit process, or by a bench that is open in this "
                    "one. Stop that one first: Ctrl-C or close() makes it switch its outputs off"
                ) from None
            except OSError as error:
                raise BenchError(f"cannot lock {device} through {path}: {error.strerror}") from error
        yield
