"""Chips that speak the test board's own pin protocol, of which docs/chip-interface.md is the reference."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from saberkit.chip import Job
from saberkit.chip.job import MEMORY_WORDS, WORD_MASK
from saberkit.profiles.interface import Chip, Ending, Verdict
from saberkit.tester import Tester
from saberkit.tester.protocol import MAX_COUNTED_CYCLES

_PRESENCE_ADDRESS = 0x155
_PRESENCE_WORD = 0x0F1E_2D3C_4B5A_6978
# Every word is the same, so that an address that answers for another, as under some errata, does no harm.
_PATTERN = 0x5555_5555_5555_5555


class BoardChip(Chip[Tester, Job]):
    """A chip with a memory behind the serial port, started by an operation code. It needs only `job`."""

    memory_bits = MEMORY_WORDS * WORD_MASK.bit_count()
    idle_code: ClassVar[int] = 0  # an operation code that starts nothing

    def load(self, link: Tester, job: Job) -> None:
        link.load(job)

    def run(self, link: Tester, job: Job, timeout_s: float) -> Ending:
        run = link.run(job.opcode, timeout_s)
        return Ending(run.done, run.duration_s)

    def check(self, link: Tester, job: Job) -> Verdict:
        check = link.check(job)
        return Verdict(check.wrong_bits, check.first_wrong_address)

    def load_run_check(self, link: Tester, job: Job, timeout_s: float) -> tuple[Ending, Verdict | None]:
        run, check = link.point(job, timeout_s)
        verdict = Verdict(check.wrong_bits, check.first_wrong_address) if run.done else None
        return Ending(run.done, run.duration_s), verdict

    def count_cycles(self, link: Tester, job: Job) -> int | None:
        return link.count_cycles(job.opcode, MAX_COUNTED_CYCLES)

    def counts_cycles(self, link: Tester, op: str) -> bool:
        return True

    def start_loop(self, link: Tester, job: Job) -> None:
        link.loop_start(job.opcode)

    def stop_loop(self, link: Tester, timeout_s: float) -> bool:
        return link.loop_stop(timeout_s).looped

    def abort_loop(self, link: Tester) -> None:
        link.reset()

    @contextmanager
    def idling(self, link: Tester) -> Iterator[None]:
        """Out of reset, which could stop or force the chip's clocks, with a code that starts nothing."""
        link.loop_start(self.idle_code)
        yield
        link.reset()

    def write_pattern(self, link: Tester, inverted: bool) -> None:
        link.fill(0, MEMORY_WORDS, _PATTERN ^ WORD_MASK * inverted)

    def count_bad_bits(self, link: Tester, inverted: bool) -> int:
        return sum(
            (word ^ _PATTERN ^ WORD_MASK * inverted).bit_count() for word in link.read(0, MEMORY_WORDS)
        )

    def answers(self, link: Tester) -> bool:
        """A word and its complement read back, which no empty socket or stuck data pin can fake."""
        for word in (_PRESENCE_WORD, _PRESENCE_WORD ^ WORD_MASK):
            link.write(_PRESENCE_ADDRESS, [word])
            if link.read(_PRESENCE_ADDRESS, 1) != [word]:
                return False
        return True
