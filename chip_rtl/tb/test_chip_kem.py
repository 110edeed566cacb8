"""KeyGen, Encaps and Decaps through the pins, for every core and level."""

import os
import random
from dataclasses import replace

import pytest

from saberkit.chip import Segment, Target, behaviour
from saberkit.chip.cycles import cycles
from saberkit.names import DESIGNS, OPERATIONS
from saberkit.saber import kat, kem
from saberkit.saber.params import PARAMS, SABER

KAT_COUNT = int(os.environ.get("KAT_COUNT", "3"))  # `make kat` runs all 100
TARGETS = {
    "schoolbook": (3300, 4300, 5000),
    "wide": (2000, 2600, 2900),
    "toomcook": (13500, 17500, 21500),
    "karatsuba": (1066, 1456, 1701),
}

every_core = pytest.mark.parametrize("core", DESIGNS)
every_level = pytest.mark.parametrize("params", PARAMS.values(), ids=PARAMS)


def flipped(data, bit):
    return (int.from_bytes(data, "little") ^ 1 << bit).to_bytes(len(data), "little")


@every_core
def test_the_cycle_table_meets_the_targets(core):
    for op, target in zip(OPERATIONS, TARGETS[core], strict=True):
        assert cycles(core, SABER, op) <= target


@every_level
@every_core
def test_known_answers(power_up, core, params):
    for count in range(KAT_COUNT):
        chip = power_up(core, seed=count + 1)
        for op in OPERATIONS:
            assert chip.check(Target(params).official_job(op, count)) == cycles(core, params, op), (op, count)


@every_level
@every_core
def test_a_damaged_ciphertext_is_rejected_in_the_same_time(power_up, core, params):
    chip, vector = power_up(core), kat.official(params, 0)
    damaged = [flipped(vector.ct, bit) for bit in (0, 8 * params.vector_bytes - 1, 8 * params.ct_bytes - 1)]
    for ct in (*damaged, random.Random(0).randbytes(params.ct_bytes)):
        job = Target(params).decaps_job(vector.sk, ct)
        rejection = kem.digest(vector.sk[-32:] + kem.digest(ct))
        assert job.expected == (Segment.from_bytes(1008, rejection),)
        assert chip.check(job) == cycles(core, params, "decaps")


@pytest.mark.parametrize("core", ["schoolbook", "wide"])
def test_every_ciphertext_word_is_compared(power_up, core):
    chip, vector, target = power_up(core), kat.official(SABER, 1), Target()
    chip.check(target.decaps_job(vector.sk, vector.ct))
    ct = target.layout("decaps").inputs["ct"]
    good = Segment.from_bytes(ct.address, vector.ct).words
    for index in range(ct.count):
        bit = index % 64
        job = target.decaps_job(vector.sk, flipped(vector.ct, 64 * index + bit))
        chip.reset()
        chip.write(Segment(ct.address + index, (good[index] ^ 1 << bit,)))
        chip.run(job.opcode)
        assert chip.results(job) == job.expected, index
        chip.write(Segment(ct.address + index, (good[index],)))


@every_level
@every_core
def test_large_secrets_saturate_and_negative_zero_is_zero(power_up, core, params):
    layout, noise = Target(params).layout("decaps"), random.Random(2)
    inputs = {name: noise.randbytes(8 * region.count) for name, region in layout.inputs.items()}
    segments = tuple(Segment.from_bytes(layout.inputs[name].address, data) for name, data in inputs.items())
    # The shared secret of a rejection would hide a wrong message, so read the scratch words.
    message = Segment.from_bytes(512, behaviour.compute(layout, inputs)["m"])
    job = Target(params).official_job("decaps", 0)
    power_up(core).check(replace(job, inputs=layout.setup + segments, expected=(message,)))


@every_level
@pytest.mark.parametrize("op", OPERATIONS)
def test_inputs_survive_an_operation(power_up, op, params):
    job = Target(params).official_job(op, 0)
    z = (Segment(768, (1, 2, 3, 4)),) if op == "keygen" else ()
    power_up().check(replace(job, inputs=job.inputs + z, expected=job.inputs + z))
