"""What the tests of the virtual bench share."""

from contextlib import contextmanager

import pytest

from saberkit.chip import Target
from saberkit.tester import ClockSource, Tester
from saberkit.virtual import VirtualBench

SAFE_HZ = 10e6
TIMEOUT_S = 0.01


@pytest.fixture(name="backend", params=["sim:model", "sim:rtl"])
def both_backends(request, need):
    if request.param == "sim:rtl":
        need("verilator")
        need("c++")
    return request.param


@contextmanager
def powered(backend="sim:model", *, core_v=1.2, listen_s=5.0, **options):
    """A bench whose chip is powered and clocked, and its tester."""
    with VirtualBench(backend, **options) as virtual:
        virtual.power_up(core_v, SAFE_HZ)
        with Tester.open(virtual.config.tester.port, virtual.clock, timeout_s=listen_s) as tester:
            tester.enable_pins(True)
            tester.set_clk2(ClockSource.GENERATOR, SAFE_HZ)
            yield virtual, tester


def job(op="encaps", count=0):
    return Target().official_job(op, count)


def outcome(run, check):
    return "hang" if not run.done else "wrong" if check.wrong_bits else "pass"


def attempt(virtual, tester, job, freq_hz=SAFE_HZ, core_v=1.2):
    """One careful shmoo point: only the run is at speed."""
    virtual.power_up(core_v, SAFE_HZ)
    tester.load(job)
    virtual.power_up(core_v, freq_hz)
    run = tester.run(job.opcode, 1e5 / freq_hz)
    virtual.power_up(core_v, SAFE_HZ)
    return outcome(run, tester.check(job))
