"""The assembler, the interpreter and jobs. chip_rtl/tb runs the same programs on the RTL."""

import hashlib
import json
import re
from pathlib import Path

import pytest

from saberkit.chip import MEMORY_WORDS, Segment, Target
from saberkit.chip.job import to_bytes
from saberkit.chip.layout import DESCRIPTOR_ADDRESS
from saberkit.errors import InputError
from saberkit.microcode import (
    READY,
    STATUS_ADDRESS,
    assemble,
    describe_status,
    execute,
    load,
    program_job,
    rom,
)
from saberkit.microcode.interpreter import Interpreter
from saberkit.microcode.isa import Instruction
from saberkit.microcode.mnemonics import MNEMONICS, disassemble
from saberkit.names import OPERATIONS
from saberkit.saber.params import FIRESABER, PARAMS
from saberkit.toolchain import source_root

MANUAL = Path(__file__).parents[3] / "docs" / "microprograms.md"
every_level = pytest.mark.parametrize("params", PARAMS.values(), ids=PARAMS)


def memory_with(segments):
    memory = [0] * MEMORY_WORDS
    for segment in segments:
        memory[segment.address : segment.address + len(segment.words)] = segment.words
    return memory


def holds(memory, segments):
    return all(tuple(memory[s.address : s.address + len(s.words)]) == s.words for s in segments)


def listing(text, *params):
    return [disassemble(instruction) for instruction in assemble(text, *params).instructions]


def test_the_committed_rom_matches_its_source():
    committed = source_root() / "chip_rtl" / "rtl" / "sequencer" / "saber_rom.sv"
    assert committed.read_text() == rom.render(), "run `make rom`"


@every_level
@pytest.mark.parametrize("op", OPERATIONS)
def test_the_rom_keeps_the_schedule_and_gives_the_known_answers(op, params):
    job = Target(params).official_job(op, 0)
    machine = Interpreter(memory_with(job.inputs))
    for instruction in rom.kem_program(op, params).instructions:
        machine.step(instruction)
    assert holds(machine.memory, job.expected)


@pytest.mark.parametrize("op", OPERATIONS)
def test_words_and_listings_assemble_back(op):
    program = rom.kem_program(op, FIRESABER)
    assert [Instruction.decode(word) for word in program.words] == program.instructions
    assert assemble("\n".join(map(disassemble, program.instructions))).words == program.words


def test_loops_conditions_and_macros_unroll():
    text = """
        let size = 4 * (rank - 2)      ; a comment
        macro move to_block, from_block  # another
            copy 4 * to_block, 4 * from_block, size
        end
        FOR i = 1 TO 3
            if i % 2 == 1
                move 0x10 * i, i / 2
            else
                Wait
            end
        end
    """
    assert listing(text, FIRESABER) == ["copy 64, 0, 8", "wait", "copy 192, 4, 8", "stop"]


def test_sha3_may_be_spelt_with_a_hyphen():
    assert assemble("hash SHA3-256, 0, 4, 4").words == assemble("hash sha3_256, 0, 4, 4").words


def test_data_lines_give_the_operands():
    job = program_job(assemble("data 8, 1, 2, 3, 4 \n hash sha3_256, 8, 4, 4 \n copy 16, xof, 4"))
    assert job.expected[0] == Segment.from_bytes(16, hashlib.sha3_256(to_bytes([1, 2, 3, 4])).digest())


@every_level
@pytest.mark.parametrize("name", READY)
def test_a_ready_job_can_be_repeated_without_reloading(name, params):
    job = program_job(name, params)
    memory = memory_with(job.inputs)
    for _ in range(2):
        execute(memory, "schoolbook")
        assert holds(memory, job.expected + job.inputs)
    assert program_job(name, params) == job != program_job(name, params, seed=1)


def test_the_pack_program_recovers_its_message():
    job = program_job("pack")
    assert job.expected[1].words == job.inputs[0].words[40:44]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("; nothing", "holds no instruction"),
        ("\ncpoy 0, 4, 4", "line 2: unknown instruction 'cpoy'; did you mean 'copy'"),
        ("copy 0, 4", "copy takes target, source, words"),
        ("copy 0 4 4", "between commas"),
        ("copy 0, 4, 4) + (1", "between commas"),
        ("copy 2, 4, 4", "address 2 is not a multiple of 4"),
        ("copy 0, 8, 6", "multiple of 4 words"),
        ("copy 1016, 0, 8", "do not fit in words 0 to 1019"),
        ("copy -4, 0, 4", "do not fit"),
        ("copy xof, 0, 4", "must be in memory"),
        ("let secret = 4 \n copy 0, secert, 4", "line 2: unknown name 'secert'; did you mean 'secret'"),
        ("copy 0, 4.0, 4", "not a whole number"),
        ("copy 0, 9 ** 9 ** 9, 4", "not a whole number"),
        ("copy 0, __import__('os'), 4", "not a whole number"),
        ("copy 0, 4 / 0, 4", "division by zero"),
        ("copy 0, " + "(" * 500 + "4" + ")" * 500 + ", 4", "cannot read"),
        ("copy 0, " + "4 + " * 1000 + "4, 4", "at most 2000 characters"),
        ("let a = 99 \n" + "let a = a * a \n" * 9, "too large"),
        ("mac 0, 12, 52", "bits must be 10 or 13"),
        ("mac 0, 13, 52, last=1, last=0", "named twice"),
        ("sample 0, 256, 7", "mu must be 6 or 8 or 10"),
        ("sample 0, 256, 8, 0", "1 to 31 polynomials"),
        ("hash 3, 0, 4, 4", "sha3_256, sha3_512 or shake128"),
        ("hash sha3_256, 0, 4, 8", "at most 4 words"),
        ("for i = 0 to 3 \n wait", "line 1: this for has no end"),
        ("for i in range(3) \n end", "expected `for NAME = FIRST to LAST`"),
        ("for i = 0 to 999999999999 \n end", "steps to unroll"),
        ("for i = 0 to 999 \n wait \n end", "line 2: a program may have at most 512"),
        ("macro again \n again \n end \n again", "nest more than"),
        ("macro copy \n end", "cannot name a macro"),
        ("macro m a \n end \n m", "m takes a"),
        ("let lambda = 4", "cannot be a name"),
        ("end", "end without"),
        ("else", "else without if"),
        ("stop \n wait", "would never run"),
        ("data 0, -1", "fit in 64 bits"),
        ("data 1022, 0", "data must lie in words 0 to 1019"),
        ("copy 0, xof, 4", "takes 4 words from xof, but earlier hashes leave 0"),
        ("hash shake128, 0, 4, 8 \n hash shake128, 0, 4, 8", "line 2: 8 words of the previous hash"),
        ("absorb shake128, 0, 4 \n hash sha3_256, 0, 4, 4", "another hash function"),
        ("mac 0, 13, 52 \n store 256", "needs last=1"),
        ("mac 0, 13, 52, last=1", "stops with a finished sum"),
        ("mac 0, 13, 52, last=1 \n" * 3, "line 3: the mac before this waits"),
        ("copy 0, 100, 52 \n mac 0, 13, 52 \n copy 8, 100, 4", "line 3: .* add a wait"),
        ("copy 4, 0, 8", "overlaps an operand"),
        ("copy 8, 0, 4 \n copy 0, 16, 4", "line 2: this overwrites input word 0"),
        ("verify 0, 4, 4", "writes nothing"),
        ("for i = 0 to 99 \n mac 0, 13, 52, i == 99 \n end \n store 256", "waits for 100,000: shorten"),
        ("copy 0, 508, 508 \n copy 1016, 0, 4", "no 3 consecutive words free"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_program_is_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        program_job(assemble(text))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_read_however_they_were_saved(tmp_path, encoding):
    file = tmp_path / "mine.s"
    file.write_bytes("; 5 µs\r\n\tCOPY\u00a04,\u00a00, 4 \r\n".encode(encoding))
    assert load(file).words == assemble("copy 4, 0, 4").words
    assert program_job(file).name == "mine"


@pytest.mark.parametrize(
    ("words", "start", "status"),
    [
        ((1,), 100, "finished at word 100"),
        ((2, 0), 100, "word 101 is not an instruction"),
        (assemble("store 0").words, 100, "stalled"),
        ((1,), 5000, "descriptor"),
    ],
)
def test_the_model_leaves_a_status(words, start, status):
    memory = memory_with([Segment(100, words), Segment(DESCRIPTOR_ADDRESS, (start,))])
    assert "not a status" in describe_status(memory[STATUS_ADDRESS])
    execute(memory, "wide")
    assert status in describe_status(memory[STATUS_ADDRESS])


def test_the_manual_covers_the_language_and_its_examples_run():
    manual = MANUAL.read_text(encoding="utf-8")
    assert all(f"| `{name}" in manual for name in (*MNEMONICS, *READY))
    examples = re.findall(r"```asm\n(.*?)```", manual, re.DOTALL)
    assert examples and all(program_job(assemble(example)).expected for example in examples)


def test_the_command_line_lists_assembles_and_runs(cli, tmp_path):
    assert json.loads(cli("program", "list", "--json").out) == READY
    assert (
        cli("program", "assemble", "sample", "--variant", "lightsaber").out.count("sample 256, 0, 10, 2") == 1
    )
    (tmp_path / "mine.s").write_text("data 0, 1, 2, 3, 4 \n copy 8, 0, 4")
    result = json.loads(cli("program", "run", "mine.s", "--bench", "sim:model", "--json").out)
    assert result["simulated"]
    assert result["outputs"] == [{"address": 8, "words": [f"{word:016x}" for word in (1, 2, 3, 4)]}]


def test_the_command_line_reports_bad_input_and_a_bad_chip(cli):
    misspelt = cli("program", "run", "multipy", "--bench", "sim:model")
    assert misspelt.status == 2 and "did you mean 'multiply'" in misspelt.err
    assert cli("program", "assemble", "absent.s").status == 2
    assert cli("program", "run", "copy", "--bench", "sim:model", "--profile", "published").status == 2
    stuck = "memory-bit-stuck:address=8,bit=0,level=0"
    Path("mine.s").write_text("data 0, 1 \n copy 8, 0, 4")
    failed = cli("program", "run", "mine.s", "--bench", "sim:model", "--fault", stuck)
    assert failed.status == 1 and "from address 8" in failed.err
