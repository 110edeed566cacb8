"""What the host may expect of a tester. Every test runs on every backend of the virtual bench."""

import random
from dataclasses import replace

import pytest

from saberkit.chip import Segment, Target
from saberkit.errors import BenchError, InputError
from saberkit.names import OPERATIONS
from saberkit.saber import kat
from saberkit.saber.params import SABER
from saberkit.tester import (
    CheckResult,
    ClockSource,
    LinkLapsed,
    Pin,
    Tester,
    TesterRebooted,
    Vector,
    protocol,
)
from saberkit.virtual.bench import VirtualBench

CLOCK_HZ = 10e6
RIGHT = CheckResult(0, None)
NO_OPERATION = 0


@pytest.fixture(params=["sim:model", "sim:rtl", "sim:elf"])
def bench(request, need):
    for tool in {"sim:rtl": ["verilator"], "sim:elf": ["verilator", "arm-none-eabi-gcc"]}.get(
        request.param, []
    ):
        need(tool)
    with VirtualBench(request.param) as bench:
        bench.power_up(1.2, CLOCK_HZ)
        yield bench
        assert bench.abuses == bench.near_misses == []


@pytest.fixture
def greeted(bench):
    with Tester.open(bench.config.tester.port, bench.clock, timeout_s=10) as tester:
        yield tester


@pytest.fixture
def tester(greeted):
    greeted.set_clk2(ClockSource.GENERATOR, CLOCK_HZ)
    greeted.enable_pins(True)
    return greeted


def job_of(op="encaps", count=0):
    return Target().official_job(op, count)


def random_words(count):
    chance = random.Random(count)
    return [chance.getrandbits(64) for _ in range(count)]


def traffic(tester):
    return tester.statistics.bytes_sent + tester.statistics.bytes_received


def test_the_greeting_says_simulated(bench, greeted):
    greeting = greeted.greeting
    assert (greeting.simulated, greeting.platform) == (True, bench.backend)
    assert (greeting.protocol_version, greeting.oscillator.name) == (protocol.PROTOCOL_VERSION, "HSE")
    assert 0 < greeting.timebase_tolerance < 1e-3 and 0 < greeting.timing_resolution_s < 1e-6


def test_nothing_reaches_the_chip_until_the_pins_are_enabled(bench, greeted):
    greeted.set_clk2(ClockSource.MCU, 1e6)
    greeted.reset()
    for action in (
        lambda: greeted.write(0, [1]),
        lambda: greeted.read(0, 1),
        lambda: greeted.fill(0, 1, 1),
        lambda: greeted.run(5, 0.1),
        lambda: greeted.count_cycles(5, 10),
        lambda: greeted.loop_start(5),
        lambda: greeted.load(job_of()),
        lambda: greeted.check(job_of()),
        lambda: greeted.point(job_of(), 0.1),
        lambda: greeted.drive([Vector(Pin.CLK1)]),
    ):
        with pytest.raises(BenchError, match="not enabled"):
            action()
    assert bench.clk1_edges == 0


def test_a_parked_clock_is_refused_by_what_needs_one(tester):
    assert tester.set_clk2(ClockSource.PARKED) == 0
    with pytest.raises(BenchError, match="parked"):
        tester.read(0, 1)
    assert tester.count_cycles(job_of().opcode, 20_000)


def test_all_of_memory_reads_back_and_survives_a_reset(tester):
    words = random_words(1024)
    tester.write(0, words)
    tester.fill(250, 10, 2**64 - 1)
    tester.reset()
    assert tester.read(0, 1024) == words[:250] + [2**64 - 1] * 10 + words[260:]


@pytest.mark.parametrize(("clk1_hz", "clk2_hz"), [(4e6, 1e3), (4e6, 20e6), (1e3, 1e3), (1e3, 20e6)])
def test_the_mcu_clocks_the_chip_without_a_generator(bench, tester, clk1_hz, clk2_hz):
    tester.set_clk1(clk1_hz)
    assert tester.set_clk2(ClockSource.MCU, clk2_hz) == pytest.approx(clk2_hz, rel=1e-4)
    bench.power_up(1.2, None)
    start = bench.clock.now()
    tester.write(1020, random_words(4))
    assert tester.read(1020, 4) == random_words(4)
    assert bench.clock.now() - start > 4 * (74 + 78) / clk1_hz


def test_the_mcu_reports_the_clock_that_it_really_makes(tester):
    actual_hz = tester.set_clk2(ClockSource.MCU, 7.37e6)
    assert 7.2e6 < actual_hz < 7.37e6
    cycles = tester.count_cycles(job_of().opcode, 20_000)
    assert cycles / tester.run(job_of().opcode, 0.1).duration_s == pytest.approx(actual_hz, rel=1e-3)


@pytest.mark.parametrize("op", OPERATIONS)
@pytest.mark.parametrize("run_hz", [1e3, CLOCK_HZ, 500e6])
def test_a_point_in_three_short_commands(bench, tester, op, run_hz):
    job = job_of(op)
    cycles = tester.count_cycles(job.opcode, 20_000)
    tester.set_clk2(ClockSource.GENERATOR, min(run_hz, CLOCK_HZ))
    tester.upload(job)
    before = traffic(tester)
    tester.load(job)
    bench.power_up(1.2, run_hz)
    run = tester.run(job.opcode, 20)
    bench.power_up(1.2, CLOCK_HZ)
    assert run.done and tester.check(job) == RIGHT
    assert traffic(tester) - before <= 128
    assert run.duration_s == pytest.approx(
        cycles / run_hz, abs=1 / run_hz + tester.greeting.timing_resolution_s
    )


def test_the_known_answers(bench, tester):
    """Other tests put all 100 through the RTL, but only this one puts them through the image."""
    tester.set_clk1(protocol.MAX_CLK1_HZ)
    for count in range(100 if bench.backend == "sim:elf" else 3):
        for op in OPERATIONS:
            run, check = tester.point(job_of(op, count), 0.1)
            assert run.done and check == RIGHT, (op, count)
    secret = job_of("decaps").expected[0]
    assert Segment.from_bytes(secret.address, kat.official(SABER, count).ss).words == tuple(
        tester.read(secret.address, 4)
    )


def test_loading_makes_every_expected_word_wrong(tester):
    job = job_of("keygen")
    assert tester.point(job, 0.1)[1] == RIGHT
    tester.load(job)
    wrong_bits = 0
    for segment in job.expected:
        found = tester.read(segment.address, len(segment.words))
        wrong = [(a ^ b).bit_count() for a, b in zip(found, segment.words, strict=True)]
        assert all(wrong)
        wrong_bits += sum(wrong)
    assert tester.check(job) == CheckResult(wrong_bits, min(segment.address for segment in job.expected))


def test_the_spoiling_word_is_never_an_expected_one(tester):
    job = job_of()
    tester.load(job)
    address = job.expected[0].address
    job = replace(job, expected=(Segment(address, tuple(tester.read(address, 1))),))
    tester.load(job)
    assert tester.check(job).wrong_bits > 0


def test_checking_counts_bits_and_finds_the_lowest_address(tester):
    job = job_of()
    tester.point(job, 0.1)
    address = job.expected[0].address
    tester.write(address + 40, [job.expected[0].words[40] ^ 0b111])
    tester.write(address + 7, [job.expected[0].words[7] ^ 1 << 63])
    assert tester.check(job) == CheckResult(4, address + 7)


def test_an_old_answer_cannot_pass_for_a_chip_that_takes_no_writes(bench, tester):
    assert tester.point(job_of(), 0.1)[1] == RIGHT
    bench.faults.arm_text("pin-stuck:pin=we,level=0")
    assert tester.point(job_of(), 0.1)[1].wrong_bits > 0


def test_a_dozen_jobs_of_each_operation_stay_resident(tester):
    jobs = [job_of(op, count) for count in range(12) for op in OPERATIONS]
    for job in jobs:
        tester.upload(job)
    before = tester.statistics.requests
    assert tester.point(jobs[0], 0.1)[1] == tester.point(jobs[-1], 0.1)[1] == RIGHT
    assert tester.statistics.requests == before + 2


def test_a_run_that_never_ends_times_out_in_bench_time(bench, tester):
    start = bench.clock.now()
    run = tester.run(NO_OPERATION, timeout_s=15)
    assert not run.done and run.duration_s == pytest.approx(15, rel=0.01)
    assert bench.clock.now() - start == pytest.approx(15, rel=0.01)
    assert not tester.run(job_of().opcode, timeout_s=1e-5).done
    assert tester.point(job_of(), 0.1)[1] == RIGHT


def test_counting_cycles_is_exact_and_does_the_work(tester):
    job = job_of()
    tester.load(job)
    cycles = tester.count_cycles(job.opcode, 20_000)
    assert tester.check(job) == RIGHT
    assert tester.count_cycles(job.opcode, cycles) == cycles
    assert tester.count_cycles(job.opcode, cycles - 1) is None
    assert tester.count_cycles(NO_OPERATION, 100) is None


def test_a_loop_proves_itself(bench, tester):
    job = job_of()
    tester.load(job)
    tester.loop_start(job.opcode)
    for _ in range(5):
        bench.clock.sleep(8)
        tester.ping()
    with pytest.raises(BenchError, match="is looping"):
        tester.read(0, 1)
    loop = tester.loop_stop(0.1)
    assert loop.looped and loop.duration_s == pytest.approx(40, rel=0.01) and loop.last_pass_s < 1e-3
    assert tester.check(job) == RIGHT
    with pytest.raises(BenchError, match="not looping"):
        tester.loop_stop(0.1)


@pytest.mark.parametrize(
    "fault", ["loop-stops-early", "pin-stuck:pin=cont,level=0", "pin-stuck:pin=done,level=1"]
)
def test_a_loop_that_did_not_last_is_caught_despite_its_right_answer(bench, tester, fault):
    job = job_of()
    tester.load(job)
    bench.faults.arm_text(fault)
    tester.loop_start(job.opcode)
    bench.clock.sleep(1)
    assert not tester.loop_stop(0.1).looped
    assert tester.check(job) == RIGHT


def test_a_reset_ends_a_loop(tester):
    tester.loop_start(job_of().opcode)
    tester.reset()
    assert tester.point(job_of(), 0.1)[1] == RIGHT


def test_a_lapse_is_reported_until_the_next_greeting(bench, tester):
    tester.set_link_timeout(3600)
    tester.loop_start(job_of().opcode)
    bench.clock.sleep(3599)
    tester.set_link_timeout(2)
    bench.clock.sleep(2.2)
    with pytest.raises(LinkLapsed):
        tester.loop_stop(0.1)
    tester.enable_pins(False)
    with pytest.raises(LinkLapsed):
        tester.enable_pins(True)
    tester.initialise()
    bench.clock.sleep(100)  # With the pins disabled there is nothing to lapse.
    tester.enable_pins(True)
    assert tester.point(job_of(), 0.1)[1] == RIGHT


def test_a_reboot_is_reported_until_the_next_greeting(bench, tester):
    boot_count = tester.greeting.boot_count
    tester.load(job_of())
    bench.faults.arm("mcu-reboot", times=1)
    with pytest.raises(TesterRebooted):
        tester.run(job_of().opcode, 0.1)
    tester.enable_pins(False)
    with pytest.raises(TesterRebooted):
        tester.ping()
    tester.initialise()
    assert tester.greeting.boot_count == boot_count + 1
    with pytest.raises(BenchError, match="not enabled"):
        tester.read(0, 1)
    tester.enable_pins(True)
    assert tester.point(job_of(), 0.1)[1] == RIGHT


@pytest.mark.parametrize(
    "fault",
    [
        *(
            f"link-{slip}-byte:direction={way},times=1"
            for slip in ("drop", "repeat", "zero")
            for way in ("request", "reply")
        ),
        "link-junk:bytes=4000,times=1",
        "link-stolen-bytes:times=1",
    ],
)
def test_a_damaged_frame_costs_one_retry_and_is_executed_once(bench, tester, fault):
    bench.faults.arm_text(fault)
    tester.write(10, random_words(3))
    assert tester.statistics.retries <= 1
    assert bench.faults.struck(fault.partition(":")[0]) and bench.clk1_edges == 3 * 74 + 2
    assert tester.read(10, 3) == random_words(3)


def test_a_lost_reply_is_retried_and_a_slow_one_is_no_failure(bench):
    with Tester.open(bench.config.tester.port, bench.clock, timeout_s=0.001) as tester:
        tester.set_clk2(ClockSource.GENERATOR, CLOCK_HZ)
        tester.enable_pins(True)
        bench.faults.arm("link-drop-reply", times=1)
        tester.fill(0, 1024, 5)
        assert tester.statistics.retries and bench.clk1_edges == 64 + 10 * 1024 + 2
        assert tester.point(job_of(), 0.1)[1] == RIGHT


def test_a_raised_rate_saves_bench_time(bench):
    def upload_s(baud):
        with Tester.open(bench.config.tester.port, bench.clock, baud=baud, timeout_s=10) as tester:
            start = bench.clock.now()
            tester.upload(job_of())
            assert tester.baud == baud
            return bench.clock.now() - start

    assert upload_s(921_600) < upload_s(115_200) / 4


def test_raw_vectors_write_and_read_a_word(tester):
    def cycles(*states):
        return [Vector(pins | clk1, 1) for pins in states for clk1 in (0, Pin.CLK1)]

    def bits(mode, pin, value, count):
        return [mode | (pin if value >> n & 1 else 0) for n in range(count)]

    (word,) = random_words(1)
    address = bits(Pin.LAD1, Pin.ADDR, 613, 10)
    tester.drive(cycles(*bits(Pin.LAD2, Pin.DIN, word, 64), *address, Pin.ADDR_READY, Pin.WE, 0))
    assert tester.read(613, 1) == [word]

    samples = tester.drive(cycles(0, *address, *[Pin.ADDR_READY] * 3, *[Pin.LAD1 | Pin.LAD2] * 67))
    assert sum(sample.dout << n for n, sample in enumerate(samples[-127::2])) == word
    assert not any(sample.done for sample in samples)


def test_raw_vectors_run_an_operation(tester):
    cycles = tester.count_cycles(job_of().opcode, 20_000)
    op_pins = job_of().opcode * Pin.CRYPTO_OP_1
    steps = [255] * ((cycles - 1) // 255) + [(cycles - 1) % 255, 1]
    samples = tester.drive(
        [Vector(op_pins, 4), *(Vector(op_pins | Pin.START, n) for n in steps), (Pin.RST, 0)]
    )
    assert [sample.done for sample in samples[-3:]] == [False, True, False]


def test_bad_arguments_are_named_and_never_sent(tester):
    before = traffic(tester)
    for action, cause in [
        (lambda: tester.read(1024, 1), "address 1024"),
        (lambda: tester.write(1023, [1, 2]), "past address 1023"),
        (lambda: tester.write(0, [2**64]), "64 bits"),
        (lambda: tester.fill(0, 1, -1), "64 bits"),
        (lambda: tester.run(8, 1), "opcode"),
        (lambda: tester.run(5, float("nan")), "timeout"),
        (lambda: tester.count_cycles(5, 0), "cycle limit"),
        (lambda: tester.set_clk1(5e6), "clk1"),
        (lambda: tester.set_clk2(ClockSource.MCU, 50e6), "clk2"),
        (lambda: tester.set_link_timeout(3601), "link timeout"),
        (lambda: tester.drive([(0, 0), (1 << 13, 0)]), "pins"),
    ]:
        with pytest.raises(InputError, match=cause):
            action()
    assert traffic(tester) == before
