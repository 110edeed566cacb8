"""A design that is not SABER in the socket: measurements/own-chip, without its chip.py."""

import random
import struct
import subprocess
import zlib

import pytest
from virtual_rig import SAFE_HZ, TIMEOUT_S, attempt, powered

from saberkit.chip import Job, Segment
from saberkit.errors import InputError
from saberkit.toolchain import source_root
from saberkit.virtual import VirtualBench

FOLDER = source_root() / "measurements" / "own-chip"
OWN = {"rtl": FOLDER / "rtl.toml", "silicon": FOLDER / "silicon.toml"}
DATA = random.Random(1).randbytes(1024)
NUMBERS = struct.unpack("<512H", DATA)
DOT = sum(left * right for left, right in zip(NUMBERS[:256], NUMBERS[256:], strict=True))
JOBS = {
    "crc": Job("crc", 1, (Segment.from_bytes(0, DATA[:128]),), (Segment(256, (zlib.crc32(DATA[:128]),)),)),
    "dot": Job("dot", 2, (Segment.from_bytes(0, DATA),), (Segment(256, (DOT,)),)),
}


@pytest.fixture
def own(need):
    need("verilator")
    with powered("sim:rtl", core_v=1.0, **OWN) as rig:
        yield rig


def test_the_example_is_clean_under_all_of_verilators_warnings(need):
    subprocess.run([need("verilator"), "--lint-only", "-Wall", "-F", FOLDER / "chip.f"], check=True)


@pytest.mark.parametrize(("op", "cycles", "fmax_hz"), [("crc", 1026, 430e6), ("dot", 258, 310e6)])
def test_each_operation_has_its_own_cycles_and_fails_past_its_own_fmax(own, op, cycles, fmax_hz):
    virtual, tester = own
    assert tester.count_cycles(JOBS[op].opcode, 5000) == cycles
    assert virtual.truth().fmax_hz(op, 1.0) == pytest.approx(fmax_hz)
    points = [attempt(virtual, tester, JOBS[op], share * fmax_hz, 1.0) for share in (0.99, 1.02, 1.1, 0.99)]
    assert points == ["pass", "wrong", "hang", "pass"]


@pytest.mark.parametrize(("op", "farads"), [("crc", 6e-12), ("dot", 14e-12)])
def test_a_loop_draws_its_own_operations_current(own, op, farads):
    virtual, tester = own
    tester.load(JOBS[op])
    tester.loop_start(JOBS[op].opcode)
    virtual.clock.sleep(2)
    drawn_a = virtual._server.call(virtual._board.core.observe).current_a
    assert drawn_a - virtual.truth().leakage_a(1.0) == pytest.approx(farads * SAFE_HZ, rel=0.01)
    assert tester.loop_stop(TIMEOUT_S).looped and not tester.check(JOBS[op]).wrong_bits


def test_a_fault_takes_the_designs_own_names(own):
    virtual, tester = own
    virtual.faults.arm_text("wrong-result:op=dot")
    assert [attempt(virtual, tester, job, core_v=1.0) for job in JOBS.values()] == ["pass", "wrong"]
    with pytest.raises(InputError, match="any, crc, dot"):
        virtual.faults.arm_text("hang:op=keygen")


@pytest.mark.abuses_die
def test_the_die_is_harmed_above_its_own_limit(own):
    virtual, _ = own
    virtual.power_up(1.3)
    assert [abuse.kind for abuse in virtual.abuses] == ["core-over-voltage"]


@pytest.mark.parametrize("given", OWN)
def test_rtl_and_silicon_that_do_not_belong_together_are_refused(given):
    with pytest.raises(InputError, match=r"has figures for .*, but the design in the socket runs"):
        VirtualBench("sim:rtl", **{given: OWN[given]})
