"""Our chip, examined with micro-programs.

Each group of probes needs one block more than those before it. Yet the block that a failing probe adds is not
proved guilty: the sequencer may have given it a wrong command, or the memory a wrong word. So those stay
among the suspects until further probes clear them. The reasoning assumes one fault.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial, reduce
from operator import or_

import numpy as np

from saberkit.chip import Job
from saberkit.experiments.diagnosis import probes, rom
from saberkit.experiments.diagnosis.probes import PLACES, Probe, Reading, job_of
from saberkit.experiments.diagnosis.result import (
    CORE_BLOCKS,
    KECCAK,
    MEMORY,
    MULTIPLIER,
    PACKING,
    SAMPLER,
    SEQUENCER,
)
from saberkit.experiments.diagnosis.rig import Examination, Rig, Suspicion, Test
from saberkit.pins import DATA_BITS
from saberkit.profiles import SaberChip
from saberkit.saber import poly
from saberkit.saber.params import EPS_Q

_Verdict = tuple[tuple[str, ...], str]  # the suspects, and why

_ALL_BUT_SAMPLER = (PACKING, KECCAK, MULTIPLIER, SEQUENCER, MEMORY)  # it has no state to hold up a program
_UNCLEAR = "Nothing rules out a wrong command, or a wrong access to the memory."
_PINS = "A wire to start, done, cont or the operation pins looks the same, which `saberkit bringup` tests."


class ByPrograms(Examination):
    chip: SaberChip

    def __init__(self, rig: Rig, chip: SaberChip) -> None:
        super().__init__(rig, chip)
        self._readings: dict[tuple[Probe, int], Reading] = {}

    def examine(self) -> list[Suspicion]:
        if found := self._sequencer():
            self.untested += [PACKING, KECCAK, SAMPLER, MULTIPLIER]
        elif found := self._copying():
            self.untested += [KECCAK, SAMPLER, MULTIPLIER]
        else:
            found = self._keccak() + (self._multiplier() or self._finishing())
            found += self._sampler(found)
        return found or self._together() or rom.examine(self.rig, self.chip, self.checks)

    def block_tests(self) -> dict[str, Test]:
        tests = {
            SEQUENCER: (probes.STOP,),
            MEMORY: (probes.COPY,),
            KECCAK: probes.HASHES[:3],
            SAMPLER: probes.SAMPLES,
            MULTIPLIER: probes.PRODUCTS,
            PACKING: probes.FINISHES,
        }
        return {block: partial(probes.passes, chosen) for block, chosen in tests.items()}

    def others(self) -> tuple[str, ...]:
        return CORE_BLOCKS

    def _sequencer(self) -> list[Suspicion]:
        if not (failed := self._first_failure([probes.STOP])):
            return []
        if not failed.done:
            return _suspect(failed, (SEQUENCER,), f"Its watchdog should end any program. {_PINS}")
        if failed.stalled:
            return _suspect(failed, _ALL_BUT_SAMPLER, "One of the units is said to be busy for ever.")
        return _suspect(failed, (SEQUENCER, MEMORY, PACKING), f"No unit has been started. {_PINS}")

    def _copying(self) -> list[Suspicion]:
        if not (failed := self._first_failure([probes.COPY])):
            return []
        if not (self._only_data(probes.COPY) and _is_sparse(failed)):
            return _suspect(
                failed, _ALL_BUT_SAMPLER if failed.stalled else (PACKING, SEQUENCER, MEMORY), _UNCLEAR
            )
        if reduce(or_, failed.errors).bit_count() == 1:
            return _suspect(failed, (PACKING, MEMORY), "One bit of the word is lost between the two.")
        return _suspect(failed, (PACKING,), "It has the same few wrong bits at other addresses.")

    def _keccak(self) -> list[Suspicion]:
        for probe in probes.HASHES:
            if failed := self._first_failure([probe]):
                return _suspect(failed, *self._bad_hash(probe))
        return []

    def _bad_hash(self, probe: Probe) -> _Verdict:
        if not all(self._read(probe, place).finished for place in range(len(PLACES))):
            return (KECCAK, *_ALL_BUT_SAMPLER), "Any unit that takes its output can hold it up."
        if self._read(probes.HASHED_PRODUCT).check.passed or self._first_failure(probes.PRODUCTS):
            return (KECCAK, PACKING, SEQUENCER, MEMORY), "Nothing clears its way to and from the memory."
        if not self._only_data(probe):
            return (KECCAK, SEQUENCER, MEMORY), _UNCLEAR
        # A stuck bit on the way from the memory would leave one of these right.
        if any(self._read(constant).check.passed for constant in probes.CONSTANT_HASHES):
            return (
                KECCAK,
                MEMORY,
            ), "A constant message comes out right, as with a stuck bit between the two."
        return (KECCAK,), "So are the hashes of constant words, and the stream that the multiplier gets."

    def _multiplier(self) -> list[Suspicion]:
        if not (failed := self._first_failure(probes.PRODUCTS)):
            return []
        if failed.finished and not self._first_failure([probes.PRODUCT]):
            return _suspect(failed, (MULTIPLIER, SEQUENCER, MEMORY), "Another product is right.")
        if failed.name != probes.PRODUCT.name or not self._only_data(probes.PRODUCT):
            return _suspect(failed, (MULTIPLIER, PACKING, SEQUENCER, MEMORY), _UNCLEAR)
        return _suspect(failed, *self._bad_product(failed.polynomial))

    def _bad_product(self, found: poly.Poly) -> _Verdict:
        if not _same(self._read(probes.ADDED).polynomial, found + probes.ADDEND):
            return (PACKING, MULTIPLIER), "Adding to it does not give the chip's own product plus the addend."
        errors = (found ^ poly.multiply(probes.PUBLIC, probes.SECRET)) % (1 << EPS_Q)
        if int(np.bitwise_or.reduce(errors)).bit_count() == 1 and np.count_nonzero(errors) > 1:
            return (MULTIPLIER, PACKING), "One bit of its coefficients is lost between the two."
        secret, public = (self._read(one).polynomial for one in (probes.SECRET_ALONE, probes.PUBLIC_ALONE))
        if any(
            _same(found, poly.multiply(*pair)) for pair in ((probes.PUBLIC, secret), (public, probes.SECRET))
        ):
            return (MULTIPLIER, MEMORY), "It is the right product of an operand that arrived wrong."
        return (MULTIPLIER,), "Its operands arrive whole, and what follows it works on the wrong product."

    def _finishing(self) -> list[Suspicion]:
        for probe in (*probes.FINISHES, *probes.CHOICES):
            if not (failed := self._first_failure([probe], places=1)):
                continue
            if probe in probes.FINISHES and self._only_data(probe) and _is_sparse(failed):
                return _suspect(failed, (PACKING,), "The product that goes into it is right.")
            return _suspect(failed, (PACKING, MULTIPLIER, SEQUENCER, MEMORY), "It needs each of these.")
        return []

    def _sampler(self, others: Sequence[Suspicion]) -> list[Suspicion]:
        if not (failed := self._first_failure(probes.SAMPLES, places=1)):
            return []
        if others or not failed.finished or not self._on_schedule:
            return _suspect(
                failed, (SAMPLER, PACKING, SEQUENCER, MEMORY), "The sampler lies within the packing."
            )
        return _suspect(failed, (SAMPLER,), "Every other use of its path to and from the memory is right.")

    def _together(self) -> list[Suspicion]:
        failed = self._first_failure([probes.HASHED_PRODUCT], places=1)
        return _suspect(failed, (MULTIPLIER, *_ALL_BUT_SAMPLER), "Each block works alone.") if failed else []

    def _read(self, probe: Probe, place: int = 0) -> Reading:
        if (probe, place) not in self._readings:
            reading = self._readings[probe, place] = Reading.take(self.rig, probe.name, job_of(probe, place))
            self.checks.append(replace(reading.check, name=probe.name + ", at other addresses" * place))
        return self._readings[probe, place]

    def _first_failure(self, chosen: Sequence[Probe], places: int = len(PLACES)) -> Reading | None:
        readings = (self._read(probe, place) for probe in chosen for place in range(places))
        return next((reading for reading in readings if not reading.check.passed), None)

    def _only_data(self, probe: Probe) -> bool:
        """Whether the probe fails in the same way at any address, on a chip that keeps its schedule.

        A wrong address would differ between the places. Nearly any other wrong command changes a cycle count.
        """
        first = self._read(probe)
        if not first.finished:
            return False
        second = self._read(probe, 1)
        return second.finished and first.result == second.result and self._on_schedule

    @cached_property
    def _on_schedule(self) -> bool:
        return rom.keeps_schedule(self.rig, self.chip, self.checks)


def _suspect(failed: Reading, blocks: Sequence[str], reason: str) -> list[Suspicion]:
    test = partial(_job_passes, failed.job)
    return [Suspicion(tuple(blocks), f"{failed.symptom} {reason}", failed.check, test, failed.job)]


def _job_passes(job: Job, rig: Rig) -> bool:
    return Reading.take(rig, job.name, job).check.passed


def _is_sparse(reading: Reading) -> bool:
    """A wrong command gives unrelated words, of which half the bits are wrong."""
    return sum(map(int.bit_count, reading.errors)) < len(reading.errors) * DATA_BITS / 4


def _same(first: poly.Poly, second: poly.Poly) -> bool:
    return not np.any((first - second) % (1 << EPS_Q))
