"""The pin protocol: word access, running and looping, reset, and the fabricated chip's own traces."""

import random

import numpy as np
import pytest
from pins import (
    ADDR_READY,
    CONT,
    DONE,
    DOUT,
    READ,
    RST,
    START,
    WE,
    op_pins,
    shift_address,
    shift_data,
    word_of,
)

from saberkit.chip import MEMORY_WORDS, Segment, Target
from saberkit.chip.cycles import cycles
from saberkit.chip.layout import DESCRIPTOR_ADDRESS
from saberkit.microcode import STATUS_ADDRESS, describe_status
from saberkit.names import DESIGNS, OPERATIONS
from saberkit.saber.params import SABER

both_memories = pytest.mark.parametrize("core", ["schoolbook", "wide"])
KEYGEN = Target().official_job("keygen", 0)
KEYGEN_CYCLES = cycles("schoolbook", SABER, "keygen")


def noise(address, count, seed=0):
    return Segment.from_bytes(address, random.Random(seed).randbytes(8 * count))


@pytest.fixture
def chip(power_up):
    chip = power_up()
    chip.reset()
    return chip


def replay(chip, trace):
    rows = [line.split(",") for line in trace.read_text().splitlines()[1:]]
    wait = next(index for index, row in enumerate(rows) if row[2] == "W")
    levels = [int(row[0], 2) for row in rows]
    before = chip.play(levels[:wait])
    chip.wait_done(levels[wait])
    outputs = np.concatenate([before, chip.play(levels[wait:])])
    for column, pin in ((1, DOUT), (2, DONE)):
        wrong = [n for n, row in enumerate(rows) if row[column] == str(int(not outputs[n] & pin))]
        assert not wrong, f"{trace.name}, line {wrong[0] + 2}"


@pytest.mark.parametrize(
    ("core", "before", "after"),
    [
        *[("schoolbook", *edges) for edges in ((0, 1), (1, 0), (1, 1), (3, 4), (0, 50))],
        *[(core, 1, 0) for core in DESIGNS[1:]],
    ],
)
@pytest.mark.parametrize("op", OPERATIONS)
def test_traces_of_the_fabricated_chip(power_up, shared, op, core, before, after):
    chip = power_up(core)
    chip.before, chip.after = before, after
    replay(chip, shared / "published-chip" / f"trace_{op}.csv")


@both_memories
def test_every_word_reads_back_and_none_is_an_alias(power_up, core):
    chip = power_up(core)
    chip.reset()
    rising, falling = noise(0, MEMORY_WORDS), noise(0, MEMORY_WORDS, seed=1)
    chip.write(rising)
    assert chip.read(0, MEMORY_WORDS) == rising
    for address in reversed(range(MEMORY_WORDS)):
        chip.write(Segment(address, (falling.words[address],)))
    assert chip.read(0, MEMORY_WORDS) == falling


@pytest.mark.parametrize("edges", [(0, 1), (1, 0), (3, 4)])
def test_shortest_sequences(chip, edges):
    chip.before, chip.after = edges
    segment = noise(254, 4)
    rows = []
    for address, word in enumerate(segment.words, segment.address):
        shifts = shift_data(word) + shift_address(address)
        if rows:
            shifts[0] |= ADDR_READY
            shifts[1] |= WE
        rows += shifts
    chip.play([*rows, ADDR_READY, WE, 0])
    for address, word in enumerate(segment.words, segment.address):
        assert (
            word_of(chip.play([*shift_address(address), *[READ | ADDR_READY] * 3, *[READ] * 65])[13:77])
            == word
        )


def test_the_data_register_keeps_its_value_for_a_fill(chip):
    chip.play(shift_data(0xDEAD_BEEF))
    for address in range(510, 514):
        chip.play([*shift_address(address), ADDR_READY, WE, 0])
    assert chip.read(510, 4).words == (0xDEAD_BEEF,) * 4


def test_read_sequence_edge_by_edge(chip):
    word = 0x8000_0000_0000_0005
    chip.write(Segment(9, (word,)))
    chip.play([*shift_address(9), *[ADDR_READY] * 3])
    once = [1, 1, *(word >> bit & 1 for bit in range(64)), 0]
    bits = list(chip.play([READ] * 136) & DOUT)
    assert bits[1:68] == once and bits[69:] == once


def test_reset_needs_no_clock_and_keeps_the_memory(chip):
    chip.check(KEYGEN)
    chip.write(Segment(9, (2**64 - 1,)))
    assert chip.play([*shift_address(9), *[ADDR_READY] * 3, *[READ] * 9])[-1] == DONE | DOUT
    assert chip.hold(RST, 0) == 0
    chip.hold(0, 0)
    assert chip.results(KEYGEN) == KEYGEN.expected


def test_code_0_does_nothing(chip):
    memory = chip.read(0, MEMORY_WORDS)
    assert not chip.hold(START, 10_000) & DONE
    assert chip.read(0, MEMORY_WORDS) == memory


def test_done_holds_and_start_is_ignored_until_cont(chip):
    chip.check(KEYGEN)
    assert all(chip.play([START | op_pins(6)] * 100) & DONE)
    assert not chip.hold(CONT, 1) & DONE
    assert not chip.hold(0, 10_000) & DONE


def test_operations_follow_each_other_with_cont_alone(chip):
    for op in ("decaps", "keygen", "decaps", "encaps"):
        job = Target().official_job(op, 2)
        chip.load(job)
        assert chip.run(job.opcode) == cycles("schoolbook", SABER, op)
        chip.hold(CONT, 1)
        assert chip.results(job) == job.expected


@pytest.mark.parametrize("op", OPERATIONS)
@pytest.mark.parametrize("core", DESIGNS)
def test_loop(power_up, core, op):
    chip, job = power_up(core), Target().official_job(op, 1)
    chip.reset()
    chip.load(job)
    looping = START | CONT | op_pins(job.opcode)
    once = cycles(core, SABER, op)
    assert [chip.wait_done(looping) for _ in range(3)] == [once, once + 1, once + 1]
    chip.hold(looping, 100)
    chip.wait_done(looping & ~CONT)
    assert chip.hold(looping & ~CONT, 100) & DONE
    assert chip.results(job) == job.expected


def test_lowering_start_first_leaves_the_loop_idle(chip):
    chip.load(KEYGEN)
    chip.hold(START | CONT | op_pins(KEYGEN.opcode), 100)
    chip.wait_done(CONT)
    assert not any(chip.play([CONT] * 2 * KEYGEN_CYCLES) & DONE)


def test_the_pins_cannot_disturb_a_running_operation(chip):
    chip.load(KEYGEN)
    chip.hold(START | op_pins(KEYGEN.opcode), 1)
    levels = random.Random(0)
    chip.play([levels.randrange(RST) for _ in range(KEYGEN_CYCLES - 10)])
    assert chip.wait_done() == 9
    chip.play([0])
    assert chip.results(KEYGEN) == KEYGEN.expected


@pytest.mark.parametrize("core", DESIGNS)
def test_an_operation_can_be_repeated_after_an_abort(power_up, core):
    chip, job = power_up(core), Target().official_job("decaps", 0)
    chip.reset()
    chip.load(job)
    total = cycles(core, SABER, "decaps")
    for abort_at in (1, 2, 3, *random.Random(0).sample(range(4, total), 12)):
        chip.write(Segment(1008, (0,) * 4))
        chip.hold(START | op_pins(job.opcode), abort_at)
        chip.hold(RST, 0)
        assert chip.run(job.opcode) == total
        assert chip.results(job) == job.expected, abort_at
        chip.reset()


@pytest.mark.parametrize("held", [0, RST], ids=["reset-pulse", "powered-in-reset"])
@pytest.mark.parametrize("core", DESIGNS)
def test_random_power_up(power_up, core, held):
    for seed in range(10, 22):
        chip = power_up(core, seed=seed, held=held)
        op = OPERATIONS[seed % 3]
        assert chip.check(Target().official_job(op, 0)) == cycles(core, SABER, op), seed


def test_power_up_state_really_is_random(power_up):
    assert len({power_up(seed=seed).hold(0, 0) for seed in range(1, 40)}) == 4


@pytest.mark.parametrize("rank", [0, 1, 5, 11, 2**10 + 3, 2**63 + 3])
def test_a_bad_descriptor_is_flagged(chip, rank):
    chip.write(Segment(DESCRIPTOR_ADDRESS, (rank,)))
    assert chip.run(1) < 10
    assert "descriptor" in describe_status(chip.read(STATUS_ADDRESS).words[0])


def test_saber_also_runs_by_descriptor(chip):
    chip.load(KEYGEN)
    chip.write(Segment(DESCRIPTOR_ADDRESS, (SABER.rank,)))
    chip.run(1)
    assert chip.results(KEYGEN) == KEYGEN.expected
