"""sim:model playing the fabricated chip."""

import json

import pytest
from virtual_rig import TIMEOUT_S, outcome, powered

from saberkit.chip import Target, published
from saberkit.names import ERRATA, OPERATIONS
from saberkit.saber import SABER, kat
from saberkit.tester import Pin


def words(table):
    return {int(address): int(word, 16) for address, word in table.items()}


@pytest.mark.parametrize("name", ["keygen", "encaps", "decaps", "decaps_corrupt"])
def test_it_matches_the_vectors_of_the_published_rtl(shared, name):
    record = json.loads((shared / "published-chip" / f"vectors_{name}.json").read_text())
    assert len(record["vectors"]) == 10
    with powered(chip_profile="published") as (_, tester):
        for vector in record["vectors"]:
            for address, word in words(vector["inputs"]).items():
                tester.write(address, [word])
            opcode = Target().layout(record["operation"]).opcode
            assert tester.count_cycles(opcode, 10_000) == vector["clk2_cycles"]
            memory, expected = tester.read(0, 1024), words(vector["outputs"] | vector["scratch"])
            assert {address: memory[address] for address in expected} == expected


@pytest.mark.parametrize(
    ("errata", "seen"),
    [
        ((), [0, 256, 512, 768]),
        (("e1",), [0, 0, 256, 512]),
        (("e2",), [0, 256, 768, 768]),
        (None, [0, 0, 256, 768]),
    ],
)
def test_e1_and_e2_show_at_the_starts_of_the_banks(errata, seen):
    with powered(chip_profile="published", errata=errata) as (_, tester):
        for address in (0, 256, 512, 768):
            tester.write(address, [address, address + 1])
        assert [tester.read(address, 2) for address in (0, 256, 512, 768)] == [
            [first, address + 1] for first, address in zip(seen, (0, 256, 512, 768), strict=True)
        ]


def test_one_stepped_edge_after_a_change_of_address_gets_round_e1():
    def cycles(pins, steps=0):
        return [(pins, 0), (pins | Pin.CLK1, steps)]

    def latch(address, steps):
        shifts = [Pin.LAD1 | Pin.ADDR * (address >> bit & 1) for bit in range(10)]
        return [vector for pins in shifts for vector in cycles(pins)] + cycles(Pin.ADDR_READY, steps)

    with powered(chip_profile="published") as (_, tester):
        tester.write(256, [0xABCDEF, 0])
        samples = tester.drive(latch(256, 2) + latch(257, 1) + cycles(Pin.LAD1 | Pin.LAD2) * 67)
        assert sum(sample.dout << bit for bit, sample in enumerate(samples[-127::2])) == 0xABCDEF


@pytest.mark.parametrize("errata", [ERRATA, ("e1", "e2"), ()])
def test_jobs_pass_only_when_they_allow_for_the_errata_that_are_there(errata):
    vector = kat.official(SABER, 0)
    damaged = bytes([vector.ct[0] ^ 1]) + vector.ct[1:]
    aware, unaware = (
        Target(profile="published", errata=frozenset(e)) for e in (errata, {*ERRATA} - {*errata})
    )
    with powered(chip_profile="published", errata=errata) as (_, tester):
        for op in OPERATIONS:
            assert outcome(*tester.point(aware.official_job(op, 0), TIMEOUT_S)) == "pass"
            assert tester.count_cycles(aware.layout(op).opcode, 10_000) == published.CYCLES[op]
        assert outcome(*tester.point(aware.decaps_job(vector.sk, damaged), TIMEOUT_S)) == "pass"
        assert outcome(*tester.point(unaware.decaps_job(vector.sk, damaged), TIMEOUT_S)) == "wrong"


def test_the_five_other_codes_do_nothing():
    with powered(chip_profile="published") as (_, tester):
        tester.write(1023, [3])
        assert not any(tester.run(opcode, TIMEOUT_S).done for opcode in range(5))
