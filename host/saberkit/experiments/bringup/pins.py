"""The checks for stuck and swapped pins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from saberkit.chip import Job, Target
from saberkit.chip.job import WORD_MASK
from saberkit.chip.layout import DESCRIPTOR_ADDRESS
from saberkit.experiments.bringup.trial import Failure, Skipped, Trial
from saberkit.experiments.bringup.wiring import DOUT, OPCODE_PINS, WiringFault, misfit, predict, single_faults
from saberkit.names import OPERATIONS
from saberkit.pins import CLK1, CONT, LAD1, OPCODE_BIT, RST, START, WE, data_rows, read_rows, write_rows
from saberkit.saber import SABER
from saberkit.tester import Sample, Tester, Vector

SOUND = WiringFault()
# The first two differ in every bit, so that an address alias is left for the memory test to name.
_ADDRESSES = (0x1A6, 0x259, 0x0C3)
_WORDS = (0x9E37_79B9_7F4A_7C15, 0xC2B2_AE3D_27D4_EB4F)
_MAX_STEPS = 255
_RUN_STEPS = 80 * _MAX_STEPS  # more than any core takes for Saber
_SLOW_HZ = 1e6
# In bits of evidence: a level that contradicts a fault, and the margin within which two faults tie.
_CONTRADICTION = 8
_TIE = 4
_MAX_BAD_CELLS = 12  # the wrong levels that one bad cell can give, which are left to the memory test
_MAX_CONTRADICTIONS = 16
_SPARE_SWAPS = 4  # tried beyond those that fit best

_WIRE_ADVICE = (
    "With the power off, check from the Nucleo's header through the translator to the socket. "
    "If that is sound, the fault is inside the die: try `saberkit diagnose`."
)
_BROKEN_CORE = "the die's logic is broken"
_BROKEN_PORT = "the die's serial port or memory is broken"


def _cycles(rows: Sequence[int]) -> list[Vector]:
    """One period of clk1 for each row, with a clk2 edge while it is high."""
    return [vector for pins in rows for vector in (Vector(pins), Vector(pins | CLK1, 1))]


def _serial_vectors() -> list[Vector]:
    (first, second, unwritten), (word, other) = _ADDRESSES, _WORDS
    rows = [
        0,
        *read_rows(unwritten),
        *write_rows(first, word),
        *write_rows(second, other),
        *read_rows(first),
        *read_rows(second),
    ]
    # The address moves on between latching and writing, which shows whether the latch holds.
    rows += write_rows(first, word ^ WORD_MASK, meanwhile=[LAD1, LAD1])
    # Data that is shifted in but not written must stay out of the memory.
    return _cycles([*rows, *data_rows(word)[:8], *read_rows(first)])


def _control_vectors(opcode: int) -> list[Vector]:
    """done must wait for start, stay until rst, and fall with cont."""

    def hold(pins: int, steps: int = _MAX_STEPS) -> list[Vector]:
        return [Vector(opcode * OPCODE_BIT | pins, _MAX_STEPS)] * (steps // _MAX_STEPS)

    unclocked_reset = [Vector(RST), Vector(0)]  # cont clears done too, but only with a clock
    run = [*hold(START), *hold(0, _RUN_STEPS)]
    return [*hold(RST), *hold(0, _RUN_STEPS), *run, *unclocked_reset, *hold(0), *run, *hold(CONT), *hold(0)]


@dataclass(frozen=True)
class _Observation:
    vectors: list[Vector]
    samples: list[Sample]
    opcodes: Sequence[int]  # the codes that the chip is known to finish

    def misfit(self, fault: WiringFault) -> tuple[int, int]:
        return misfit(predict(fault, self.vectors, _RUN_STEPS, self.opcodes), self.samples)

    @property
    def is_sound(self) -> bool:
        predicted = predict(SOUND, self.vectors, _RUN_STEPS, self.opcodes)
        done_alone = [(None, done) for _, done in predicted]
        return (
            not misfit(done_alone, self.samples)[0] and misfit(predicted, self.samples)[0] <= _MAX_BAD_CELLS
        )


def _observe(tester: Tester, opcodes: Sequence[int], opcode: int, undo: WiringFault = SOUND) -> _Observation:
    """Use every pin, with the two wires of `undo` crossed at the tester's end."""
    vectors = [Vector(RST, 1), *_serial_vectors(), *_control_vectors(opcode)]
    samples = tester.drive([(undo.carry(pins), steps) for pins, steps in vectors])
    return _Observation(
        vectors, [Sample(done, dout) for dout, done in samples] if undo.swapped & DOUT else samples, opcodes
    )


def _ranked(observation: _Observation) -> list[tuple[float, WiringFault]]:
    """Each fault with the evidence against it, least first."""
    faults = (WiringFault(clockless=True), *single_faults(), WiringFault(high=WE, write_through=True))
    fits = [(observation.misfit(fault), fault) for fault in faults]
    costs = [(_CONTRADICTION * wrong + assumed, fault) for (wrong, assumed), fault in fits]
    return sorted(costs, key=lambda pair: pair[0])


def check_pins(trial: Trial) -> str:
    tester = trial.bench.tester
    trial.bench.power_up()
    trial.bench.clk2.from_tester(_SLOW_HZ)
    opcodes = [trial.chip.job(op, 0).opcode for op in trial.chip.operations]
    first, *others = opcodes
    observation = _observe(tester, opcodes, first)
    # One operation that hangs must not pass for a dead wire.
    if observation.is_sound or any(_observe(tester, opcodes, opcode).is_sound for opcode in others):
        trial.bench.identify()
        on_fpga = ", on the FPGA stand-in" * trial.bench.holds_stand_in
        return f"the serial port, rst, start, cont and done work{on_fpga}"
    ranked = _ranked(observation)
    tied = [fault for cost, fault in ranked if cost < ranked[0][0] + _TIE]
    # A swap can be proved, by undoing it.
    swaps = [fault for _, fault in ranked if fault.swapped]
    for fault in swaps[: _SPARE_SWAPS + len(set(swaps) & set(tied))]:
        if _observe(tester, opcodes, first, undo=fault).is_sound:
            raise Failure(
                str(fault), "The chip works with the two crossed back at the tester. Exchange them."
            )
    stuck = [f for f in tied if not f.swapped and observation.misfit(f)[0] <= _MAX_CONTRADICTIONS]
    if not stuck:
        finding = "dout and done answer wrongly, in a way that no single stuck or swapped pin explains"
        raise Failure(finding, "The chip is badly seated or damaged, or several wires are wrong.")
    # With crypto_op_1 or crypto_op_2 low, one of the other codes would have got through.
    stuck = [fault for fault in stuck if fault.low not in (OPCODE_BIT, 2 * OPCODE_BIT)] or stuck
    suspects = [*dict.fromkeys(map(str, stuck)), *_inside_the_die(observation)]
    empty = " Neither output ever rose, as is also so with an empty socket or a supply lead off."
    raise Failure(_either(suspects), _WIRE_ADVICE + empty * (not any(map(any, observation.samples))))


def _either(suspects: Sequence[str]) -> str:
    return suspects[0] if len(suspects) == 1 else f"one of these holds: {'; '.join(suspects)}"


def _inside_the_die(observation: _Observation) -> list[str]:
    """An output that never rises shows no pin at work, so a broken block fits it as well as a wire."""
    douts, dones = zip(*observation.samples, strict=True)
    return [_BROKEN_PORT] * (not any(douts)) + [_BROKEN_CORE] * (not any(dones))


def _runs_right(tester: Tester, job: Job, opcode: int, descriptor: int = WORD_MASK) -> bool:
    # On our chip the codes below 5 run whatever the descriptor names, so by default it names nothing.
    tester.write(DESCRIPTOR_ADDRESS, [descriptor])
    tester.load(job)
    return tester.run(opcode, _RUN_STEPS / _SLOW_HZ).done and not tester.check(job).wrong_bits


def check_operation_pins(trial: Trial) -> str:
    """Which operation each code really starts, told by the result that it leaves."""
    tester = trial.bench.tester
    trial.bench.clk2.from_tester(_SLOW_HZ)
    keygen, encaps, decaps = (Target().official_job(op, 1) for op in OPERATIONS)
    if [_runs_right(tester, job, code) for job, code in ((keygen, 5), (encaps, 6), (keygen, 1))] == [1, 1, 0]:
        return "crypto_op_1 to crypto_op_3 choose the right operation"
    codes = {job.opcode: _codes_that_run(tester, job) for job in (keygen, encaps, decaps)}
    # With crypto_op_3 low no code gives a right result, until the descriptor lets code 1 stand in for 5.
    if not any(codes.values()) and not _runs_right(tester, keygen, keygen.opcode, SABER.rank):
        raise Skipped("no code gives a right result, so the results cannot show which pins work")
    # An operation that is right under no code may just be broken, which is for its own check to say.
    suspects = _explaining(codes) or _explaining({opcode: found for opcode, found in codes.items() if found})
    if suspects and SOUND not in suspects:
        raise Failure(_either([str(fault) for fault in suspects]), _WIRE_ADVICE)
    return "no stuck or swapped pin explains the results"


def _codes_that_run(tester: Tester, job: Job) -> set[int]:
    return {code for code in range(8) if _runs_right(tester, job, code)}


def _explaining(codes: Mapping[int, set[int]]) -> list[WiringFault]:
    """The faults under which just these codes, sent by the tester, arrive as each operation's own."""

    def arriving_as(opcode: int, fault: WiringFault) -> set[int]:
        return {code for code in range(8) if fault.carry(code * OPCODE_BIT) == opcode * OPCODE_BIT}

    faults = (SOUND, *single_faults(OPCODE_PINS))
    return [fault for fault in faults if all(arriving_as(op, fault) == found for op, found in codes.items())]
