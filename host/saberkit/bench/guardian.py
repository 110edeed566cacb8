"""A second process that switches a session's bench off if the first one dies without doing so.

A notebook's kernel is often ended with `os._exit` or SIGKILL, which no code inside it can meet. The guardian
reads a pipe from it: a word says that the bench was closed, and the bare end of the pipe that it was not.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from saberkit.bench.config import BenchConfig

# The kit is imported only when it is needed, so that a session does not pay for it twice.
_PROGRAM = """import sys
bench, _, dismissed = sys.stdin.buffer.read().partition(b"\\0")
if not dismissed:
    from saberkit.bench.guardian import take_over
    take_over(bench.decode())
"""
_LOCK_RELEASE_S = 0.2


@contextmanager
def guardian(config: BenchConfig) -> Iterator[None]:
    process = subprocess.Popen(
        [sys.executable, "-c", _PROGRAM],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        bufsize=0,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        # Whatever ends the session's terminal or process group must not reach it.
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
    assert process.stdin
    process.stdin.write(config.to_toml().encode())
    try:
        yield
    finally:
        with suppress(OSError), process.stdin:
            process.stdin.write(b"\0closed")
        process.kill()  # a forked child may still hold the pipe open
        process.wait()


def take_over(bench_file: str) -> None:
    import tomllib

    from saberkit import tomlfile
    from saberkit.bench.bench import Bench
    from saberkit.errors import SaberkitError

    time.sleep(_LOCK_RELEASE_S)
    bench = Bench(tomlfile.validate(BenchConfig, tomllib.loads(bench_file)))
    # Each output that stays unknown is warned of. Whoever holds the bench by now has switched it off.
    with suppress(SaberkitError):
        bench.switch_off()
        bench.warn("the program ended without closing its bench, so every output was switched off")
