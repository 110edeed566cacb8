"""Source text to instructions. docs/microprograms.md describes the language.

`for`, `if` and `macro` are unrolled here: the sequencer has no jumps.
"""

import inspect
import keyword
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from saberkit.chip.job import Segment
from saberkit.errors import InputError
from saberkit.microcode.expressions import evaluate, evaluate_operands
from saberkit.microcode.isa import Hash, Instruction, Op
from saberkit.microcode.mnemonics import DATA_WORDS, MNEMONICS, XOF
from saberkit.saber.params import SABER, Params
from saberkit.tomlfile import unknown_name

MAX_INSTRUCTIONS = 512
_MAX_STEPS = 20_000  # statements and loop passes while unrolling
_MAX_DEPTH = 32
_MAX_LINE = 2000
_BLOCKS = ("for", "if", "macro")
_DIRECTIVES = (*_BLOCKS, "else", "end", "let", "data")
_NAME = r"[a-z_][a-z0-9_]*"
_SHA3 = re.compile(r"\bsha3-(256|512)\b")  # the usual spelling, which would read as a subtraction


class SourceError(InputError):
    """A fault in a program, whose message already says where."""

    def __init__(self, origin: str, line: int, message: object) -> None:
        super().__init__(f"{origin}, line {line}: {message}")


@dataclass
class Program:
    origin: str
    instructions: list[Instruction] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # where each instruction came from
    data: list[Segment] = field(default_factory=list)

    @property
    def words(self) -> tuple[int, ...]:
        return tuple(instruction.encode() for instruction in self.instructions)


@dataclass
class _Statement:
    line: int
    word: str
    rest: str
    body: list["_Statement"] = field(default_factory=list)
    otherwise: list["_Statement"] | None = None


def assemble(
    text: str, params: Params = SABER, *, origin: str = "program", names: Mapping[str, int] | None = None
) -> Program:
    """Assemble for one variant, with `names` defined beside the built-in ones."""
    builtin = {"xof": XOF, "rank": params.rank, "mu": params.mu, "eps_t": params.eps_t}
    builtin |= {function.name.lower(): int(function) for function in Hash}
    unroller = _Unroller(Program(origin))
    unroller.run(_parse(text, origin), builtin | dict(names or {}), depth=0)
    program = unroller.program
    if not program.instructions:
        raise InputError(f"{origin} holds no instruction")
    if program.instructions[-1].op != Op.STOP:
        program.instructions.append(Instruction(Op.STOP))
        program.lines.append(program.lines[-1])
    return program


def _parse(text: str, origin: str) -> list[_Statement]:
    open_blocks = [_Statement(0, "", "")]
    for number, line in enumerate(text.splitlines(), start=1):
        code = _SHA3.sub(r"sha3_\1", re.split("[;#]", line, maxsplit=1)[0].lower()).split()
        if not code:
            continue
        statement, block = _Statement(number, code[0], " ".join(code[1:])), open_blocks[-1]
        if len(statement.rest) > _MAX_LINE:
            raise SourceError(origin, number, f"a statement may have at most {_MAX_LINE} characters")
        if statement.word in ("end", "else") and statement.rest:
            raise SourceError(origin, number, f"nothing may follow {statement.word}")
        if statement.word == "end":
            if len(open_blocks) == 1:
                raise SourceError(origin, number, "end without for, if or macro")
            open_blocks.pop()
        elif statement.word == "else":
            if block.word != "if" or block.otherwise is not None:
                raise SourceError(origin, number, "else without if")
            block.otherwise = []
        else:
            (block.body if block.otherwise is None else block.otherwise).append(statement)
            if statement.word in _BLOCKS:
                open_blocks.append(statement)
    if len(open_blocks) > 1:
        raise SourceError(origin, open_blocks[-1].line, f"this {open_blocks[-1].word} has no end")
    return open_blocks[0].body


def _match(pattern: str, text: str, form: str) -> tuple[str, ...]:
    found = re.fullmatch(pattern, text.strip())
    if not found:
        raise InputError(f"expected `{form}`")
    if keyword.iskeyword(found[1]):
        raise InputError(f"{found[1]!r} cannot be a name")
    return found.groups()


class _Unroller:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._macros: dict[str, tuple[list[str], list[_Statement]]] = {}
        self._steps = 0

    def run(self, statements: list[_Statement], names: dict[str, int], depth: int) -> None:
        self._steps += 1 + len(statements)
        if self._steps > _MAX_STEPS:
            raise InputError(f"the program takes more than {_MAX_STEPS} steps to unroll")
        if depth > _MAX_DEPTH:
            raise InputError(f"blocks and macros nest more than {_MAX_DEPTH} deep")
        for statement in statements:
            with self._blaming(statement):
                self._step(statement, names, depth + 1)

    @contextmanager
    def _blaming(self, statement: _Statement) -> Iterator[None]:
        try:
            yield
        except SourceError:
            raise
        except InputError as error:
            raise SourceError(self.program.origin, statement.line, error) from error

    def _step(self, statement: _Statement, names: dict[str, int], depth: int) -> None:
        rest = statement.rest
        match statement.word:
            case "let":
                name, value = _match(rf"({_NAME})\s*=(.+)", rest, "let NAME = VALUE")
                names[name] = evaluate(value, names)
            case "for":
                name, first, last = _match(rf"({_NAME})\s*=(.+)\sto\s(.+)", rest, "for NAME = FIRST to LAST")
                for index in range(evaluate(first, names), evaluate(last, names) + 1):
                    self.run(statement.body, names | {name: index}, depth)
            case "if":
                self.run(statement.body if evaluate(rest, names) else statement.otherwise or [], names, depth)
            case "macro":
                self._define(statement)
            case "data":
                self._data(rest, names)
            case word if word in self._macros:
                parameters, body = self._macros[word]
                values, keywords = evaluate_operands(rest, names)
                if keywords or len(values) != len(parameters):
                    raise InputError(f"{word} takes {', '.join(parameters) or 'no operand'}")
                self.run(body, names | dict(zip(parameters, values, strict=True)), depth)
            case _:
                self._instruction(statement, names)

    def _define(self, statement: _Statement) -> None:
        pattern = rf"({_NAME})(\s+{_NAME}(?:\s*,\s*{_NAME})*|)"
        name, parameters = _match(pattern, statement.rest, "macro NAME PARAMETER, ...")
        if name in MNEMONICS or name in _DIRECTIVES:
            raise InputError(f"{name} is a word of the language, and cannot name a macro")
        self._macros[name] = (re.findall(_NAME, parameters), statement.body)

    def _data(self, operands: str, names: Mapping[str, int]) -> None:
        values, keywords = evaluate_operands(operands, names)
        if keywords or len(values) < 2:
            raise InputError("expected `data ADDRESS, WORD, ...`")
        segment = Segment(values[0], tuple(values[1:]))
        if segment.address + len(segment.words) > DATA_WORDS:
            raise InputError(f"data must lie in words 0 to {DATA_WORDS - 1}")
        self.program.data.append(segment)

    def _instruction(self, statement: _Statement, names: Mapping[str, int]) -> None:
        if statement.word not in MNEMONICS:
            known = [*MNEMONICS, *self._macros, *_DIRECTIVES]
            raise InputError(unknown_name("instruction", statement.word[:40], known))
        build = MNEMONICS[statement.word]
        values, keywords = evaluate_operands(statement.rest, names)
        signature = inspect.signature(build)
        try:
            signature.bind(*values, **keywords)
        except TypeError as error:
            operands = ", ".join(signature.parameters) or "no operand"
            raise InputError(f"{statement.word} takes {operands}: {error}") from error
        instructions = self.program.instructions
        if instructions and instructions[-1].op == Op.STOP:
            raise InputError("this instruction follows stop, and would never run")
        if len(instructions) == MAX_INSTRUCTIONS:
            raise InputError(f"a program may have at most {MAX_INSTRUCTIONS} instructions")
        instructions.append(build(*values, **keywords))
        self.program.lines.append(statement.line)
