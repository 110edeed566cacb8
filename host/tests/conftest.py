from contextlib import ExitStack
from typing import NamedTuple

import pytest

from saberkit.cli.app import run
from saberkit.virtual import VirtualBench


@pytest.fixture(autouse=True)
def no_abuse(monkeypatch, request):
    """No test may harm a virtual die or lean on the board to prevent it, unless it is marked so."""
    benches = []
    enter = VirtualBench.__enter__
    monkeypatch.setattr(VirtualBench, "__enter__", lambda self: benches.append(self) or enter(self))
    yield
    if not request.node.get_closest_marker("abuses_die"):
        assert [abuse for bench in benches for abuse in bench.abuses] == []
    if not request.node.get_closest_marker("needs_interlock"):
        assert [near_miss for bench in benches for near_miss in bench.near_misses] == []


@pytest.fixture
def virtual():
    """Starts virtual benches, `sim:model` by default, and stops them after the test."""
    with ExitStack() as stack:
        yield lambda backend="sim:model", **options: stack.enter_context(VirtualBench(backend, **options))


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SABERKIT_BENCH", raising=False)

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return Finished(status, *capsys.readouterr())

    return call
