"""Ready programs and users' files, as jobs that the host can test, shmoo and loop."""

import random
from importlib.resources import files
from itertools import groupby
from pathlib import Path

from saberkit.chip import nibbles
from saberkit.chip.job import MEMORY_WORDS, Job, Segment
from saberkit.chip.layout import DESCRIPTOR_ADDRESS
from saberkit.errors import InputError
from saberkit.microcode.assembler import Program, SourceError, assemble
from saberkit.microcode.interpreter import Interpreter
from saberkit.microcode.isa import PROGRAM_OPCODE, STATUS_ADDRESS, Status
from saberkit.microcode.mnemonics import DATA_WORDS
from saberkit.microcode.model import most_cycles
from saberkit.saber import poly
from saberkit.saber.params import SABER, N, Params
from saberkit.tester.protocol import MAX_COUNTED_CYCLES
from saberkit.tomlfile import unknown_name
from saberkit_base.textfile import read_text

_MAX_FILE_BYTES = 256 * 1024
_SOURCES = {
    file.name.removesuffix(".s"): file.read_text(encoding="utf-8")
    for file in sorted(files("saberkit.microcode").joinpath("programs").iterdir(), key=lambda file: file.name)
    if file.name.endswith(".s")
}

READY = {name: text.splitlines()[0].removeprefix("; ") for name, text in _SOURCES.items()}


def load(source: str | Path, params: Params = SABER) -> Program:
    """Assemble the ready program of that name, or else that file."""
    if isinstance(source, str):
        name = source.strip().lower()
        if name in _SOURCES:
            return assemble(_SOURCES[name], params, origin=name)
        if source.replace("-", "_").isidentifier() and not Path(source[:255]).exists():
            raise InputError(unknown_name("program", source[:60], READY))
    return assemble(read_text(Path(source), max_bytes=_MAX_FILE_BYTES), params, origin=str(source))


def program_job(source: str | Path | Program, params: Params = SABER, seed: int = 0) -> Job:
    """A job that runs a program and checks every word that it writes, and its status.

    Words that the program reads, and that neither it nor its `data` lines provide, are filled from
    `seed`: secrets from the binomial distribution of `params`, anything else uniformly.
    """
    program = source if isinstance(source, Program) else load(source, params)
    # The tester could not tell a longer program from a chip that hangs.
    if (cycles := most_cycles(program.instructions)) > MAX_COUNTED_CYCLES:
        raise InputError(
            f"{program.origin} may take {cycles:,} cycles on the slowest core, "
            f"and the tester waits for {MAX_COUNTED_CYCLES:,}: shorten it"
        )
    run = _Rehearsal(program, params, seed)
    start = _free_place(program, run.inputs | run.machine.written)
    inputs = (
        *run.segments(run.inputs),
        Segment(start, program.words),
        Segment(DESCRIPTOR_ADDRESS, (start,)),
    )
    status = Segment(STATUS_ADDRESS, (Status.FINISHED.word(start + len(program.words) - 1),))
    name = program.origin if program.origin in READY else Path(program.origin).stem
    return Job(name, PROGRAM_OPCODE, inputs, (*run.segments(run.machine.written), status))


class _Rehearsal:
    """Runs a program on the interpreter, inventing each input when it is first read."""

    def __init__(self, program: Program, params: Params, seed: int) -> None:
        self.machine = Interpreter([0] * MEMORY_WORDS, self._provide)
        self.inputs: set[int] = set()
        self._random = random.Random(seed)
        self._mu = params.mu
        for segment in program.data:
            for address, word in enumerate(segment.words, segment.address):
                self._set(address, word)
        for instruction, line in zip(program.instructions, program.lines, strict=True):
            try:
                self.machine.step(instruction)
            except InputError as error:
                raise SourceError(program.origin, line, error) from error
            if lost := self.inputs.intersection(instruction.writes):
                problem = f"this overwrites input word {min(lost)}, so the program could not be repeated"
                raise SourceError(program.origin, line, problem)
        if not self.machine.written:
            raise InputError(f"{program.origin} writes nothing, so a wrong result could not be seen")

    def _set(self, address: int, word: int) -> None:
        self.machine.memory[address] = word
        self.inputs.add(address)

    def _provide(self, addresses: range, secret: bool) -> None:
        if secret:
            noise = self._random.randbytes(N * self._mu // 8)
            words = Segment.from_bytes(0, nibbles.encode(poly.sample_binomial(noise, self._mu))).words
        else:
            words = tuple(self._random.getrandbits(64) for _ in addresses)
        for address, word in zip(addresses, words, strict=True):
            if address not in self.inputs and address not in self.machine.written:
                self._set(address, word)

    def segments(self, addresses: set[int]) -> list[Segment]:
        runs = (list(run) for used, run in groupby(range(MEMORY_WORDS), addresses.__contains__) if used)
        return [Segment(run[0], tuple(self.machine.memory[address] for address in run)) for run in runs]


def _free_place(program: Program, used: set[int]) -> int:
    """The highest address at which the program fits between its data."""
    room = 0
    for address in reversed(range(DATA_WORDS)):
        room = 0 if address in used else room + 1
        if room == len(program.instructions):
            return address
    raise InputError(
        f"{program.origin} leaves no {len(program.instructions)} consecutive words free for its instructions"
    )
