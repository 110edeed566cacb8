"""Micro-programs on the RTL, against the interpreter."""

import contextlib
import copy
import random

import pytest
from pins import START, op_pins

from saberkit.chip import MEMORY_WORDS, Segment
from saberkit.chip.layout import DESCRIPTOR_ADDRESS
from saberkit.errors import InputError
from saberkit.microcode import PROGRAM_OPCODE, READY, STATUS_ADDRESS, assemble, execute, program_job
from saberkit.microcode.isa import Instruction, Op, Status
from saberkit.microcode.model import most_cycles
from saberkit.microcode.schedule import Schedule
from saberkit.names import DESIGNS
from saberkit.saber.params import PARAMS, SABER

every_core = pytest.mark.parametrize("core", DESIGNS)
STOP = Instruction(Op.STOP).encode()


@pytest.mark.parametrize("name", READY)
@every_core
def test_ready_programs(power_up, core, name):
    chip = power_up(core)
    taken = {params: chip.check(program_job(name, params)) for params in PARAMS.values()}
    job = program_job(name, seed=1)
    assert chip.check(job) == taken[SABER]

    memory = [0] * MEMORY_WORDS
    for segment in job.inputs:
        memory[segment.address : segment.address + len(segment.words)] = segment.words
    assert execute(memory, core) == pytest.approx(taken[SABER], rel=0.4)


@pytest.mark.parametrize(
    "body",
    [
        "mac 0, 13, 52",
        "mac 0, 13, 52, last=1 \n store 152, add=100",
        "select 200, 0, 100, 52",
        "sample 160, 0, 6, 4",
        "absorb sha3_512, 0, 400",
        "hash sha3_512, 0, 4, 4 \n copy 100, xof, 4",
        "copy 4, 0, 4",
        "wait",
    ],
)
def test_the_slowest_core_keeps_within_the_bound_on_cycles(power_up, body):
    program = assemble(f"for i = 1 to 10 \n {body} \n end \n copy 600, 0, 4")
    assert power_up("toomcook").check(program_job(program)) <= most_cycles(program.instructions)


def random_line(rng):
    # Addresses crowd together around a bank boundary, so that instructions depend on each other.
    target, a, b = (4 * rng.randrange(40, 90) for _ in range(3))
    source, words, bits = rng.choice([a, "xof"]), 4 * rng.randint(1, 12), rng.choice([3, 4, 6])
    function = rng.choice(["sha3_256", "sha3_512", "shake128"])
    return rng.choice(
        [
            f"absorb {function}, {a}, {words}",
            f"hash {function}, {a}, {words}, {rng.choice([4, 8, 24, 52, 84, 168])}",
            f"mac {source}, {rng.choice([10, 13])}, {b}, {rng.randrange(2)}, {rng.choice([4, 5])}",
            f"copy {rng.choice([target, a])}, {source}, {rng.choice([4, words])}",
            f"sample {rng.choice([target, a])}, {source}, {rng.choice([6, 8, 10])}, {rng.randint(1, 2)}",
            f"{rng.choice(['store', 'round'])} {target}{rng.choice(['', f', {a}', f', {target}'])}",
            f"{rng.choice(['encrypt', 'decrypt'])} {target}, {a}, {bits}",
            f"verify {a}, {rng.choice([a, b])}, {words}",
            f"select {rng.choice([target, b])}, {a}, {b}, {words}",
            rng.choice(["wait", f"copy {target}, xof, 4"]),
        ]
    )


def random_program(rng, length):
    """Random instructions that keep to the rules of the schedule."""
    schedule, words = Schedule(), []
    while STOP not in words:
        with contextlib.suppress(InputError):
            line = "stop" if len(words) >= length and rng.random() < 0.5 else random_line(rng)
            instruction = assemble(line).instructions[0]
            trial = copy.copy(schedule)
            trial.issue(instruction)
            schedule = trial
            words.append(instruction.encode())
    return Segment(600, tuple(words))


@every_core
def test_random_programs_act_as_if_run_in_order(power_up, core):
    chip, rng = power_up(core), random.Random(core)
    for _ in range(15):
        chip.reset()
        memory = [0] * MEMORY_WORDS
        data = Segment.from_bytes(160, rng.randbytes(8 * 280))
        for segment in (data, random_program(rng, 60), Segment(DESCRIPTOR_ADDRESS, (600,))):
            chip.write(segment)
            memory[segment.address : segment.address + len(segment.words)] = segment.words
        chip.run(PROGRAM_OPCODE)
        execute(memory, core)
        assert memory[STATUS_ADDRESS] >> 16 == Status.FINISHED
        assert chip.read(STATUS_ADDRESS).words[0] == memory[STATUS_ADDRESS]
        assert list(chip.read(160, 280).words) == memory[160:440]


def status_of(chip, words, start=100):
    chip.reset()
    chip.write(Segment(100, words))
    chip.write(Segment(STATUS_ADDRESS, (0, start)))
    chip.run(PROGRAM_OPCODE)
    return chip.read(STATUS_ADDRESS).words[0]


def test_the_chip_and_the_decoder_agree_on_what_is_illegal(power_up):
    chip = power_up()
    words = [op | width << 36 | xof << 40 for op in range(16) for width in range(16) for xof in (0, 1)]
    for word in (*words, STOP | 1 << 43, STOP | 1 << 63):
        flagged = status_of(chip, (word, STOP)) == Status.ILLEGAL.word(100)
        assert flagged == (Instruction.decode(word) is None), hex(word)


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("copy 0, xof, 4", 1),
        ("store 0", 1),
        ("mac 0, 13, 52, last=1", 1),
        ("mac xof, 13, 0 \n wait \n wait", 1),
    ],
)
@every_core
def test_a_program_that_waits_for_ever_is_flagged_and_leaves_no_trace(power_up, core, source, line):
    chip = power_up(core)
    assert status_of(chip, assemble(source).words) == Status.STALLED.word(100 + line)
    chip.check(program_job("pack"))


def test_work_before_an_illegal_word_completes(power_up):
    chip = power_up()
    assert status_of(chip, (assemble("copy 256, 0, 40").words[0], 0)) == Status.ILLEGAL.word(101)
    assert chip.read(256, 40).words == chip.read(0, 40).words


def test_a_program_address_past_the_memory_is_flagged(power_up):
    assert status_of(power_up(), (STOP,), start=1024 + 100) == Status.DESCRIPTOR.word(DESCRIPTOR_ADDRESS)


@every_core
def test_the_watchdog_outlasts_the_longest_instructions(power_up, core):
    longest = "hash sha3_512, 0, 1020, 8 \n copy 0, xof, 8"
    assert status_of(power_up(core), assemble(longest).words) == Status.FINISHED.word(102)


@every_core
def test_reset_recovers_from_arbitrary_words(power_up, core):
    chip, rng = power_up(core), random.Random(3)
    for _ in range(6):
        words = (Instruction.decode(rng.getrandbits(43)) for _ in range(30))
        chip.reset()
        chip.write(Segment(100, tuple(word.encode() for word in words if word and word.op != Op.STOP)))
        chip.write(Segment(DESCRIPTOR_ADDRESS, (100,)))
        chip.hold(START | op_pins(PROGRAM_OPCODE), 1)
        chip.hold(0, 2000)
        chip.check(program_job("pack"))
