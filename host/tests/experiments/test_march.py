"""The memory test, on the virtual bench and on memories with faults that only a march can find."""

import json
from types import SimpleNamespace

import pytest

from saberkit import load_chip
from saberkit.experiments.march import march_test


class Memory:
    """Stands in for the tester. `disturb` is called after each write, with the word that was there."""

    def __init__(self, disturb):
        self.words = [0] * 1024
        self.disturb = disturb

    def write(self, first, words):
        for address, word in enumerate(words, first):
            old, self.words[address] = self.words[address], word
            self.disturb(self.words, address, old)

    def fill(self, first, count, word):
        self.write(first, [word] * count)

    def read(self, first, count):
        return self.words[first : first + count]


def marched(disturb, profile="saberkit"):
    bench = SimpleNamespace(
        chip=load_chip(profile),
        tester=Memory(disturb),
        vdd_v=1.2,
        basis="simulated",
        power_up=lambda vdd_v: None,
        clk2=SimpleNamespace(from_tester=lambda: None),
    )
    return march_test(bench)


@pytest.mark.parametrize("forced", [0, 1])
@pytest.mark.parametrize("rising", [False, True])
@pytest.mark.parametrize(("aggressor", "victim"), [(100, 900), (900, 100)])
def test_every_coupling_between_two_cells_is_found(aggressor, victim, rising, forced):
    def couple(words, address, old):
        if address == aggressor and (old >> 9 & 1, words[address] >> 9 & 1) == (not rising, rising):
            words[victim] = words[victim] & ~(1 << 9) | forced << 9

    result = marched(couple)
    assert {word.address for word in result.wrong} == {victim}
    assert result.finding.startswith(f"bit 9 of word {victim} ")


def test_a_dead_column():
    def dead(words, address, old):
        if address >= 768:
            words[address] &= ~(1 << 63)

    assert marched(dead).finding == "bit 63 of 256 words, from 768, reads 0 whatever is written"


def test_a_bridge_inside_a_word():
    def bridge(words, address, old):
        if address == 5 and words[5] & 0b11:
            words[5] |= 0b11

    assert {word.address for word in marched(bridge).wrong} == {5}


def test_one_alias_is_not_taken_for_an_erratum():
    def alias(words, address, old):
        if address == 513:
            words[257] = words[513]

    assert "word 257 reads what was written to word 513" in marched(alias, "published").finding


@pytest.mark.parametrize("profile", ["saberkit", "published"])
@pytest.mark.parametrize("bit", [0, 8, 9])
def test_a_dead_address_line(virtual, profile, bit):
    with virtual(faults=[f"address-alias:bit={bit}"], chip_profile=profile).open() as bench:
        assert march_test(bench).finding.startswith(f"address bit {bit} has no effect")


def test_errata_fail_a_chip_that_should_have_none(virtual):
    with virtual(chip_profile="published").open() as bench:
        result = march_test(bench, allowed=())
    assert not result.passed
    assert "errata of the published chip" in result.finding


def test_the_command_allows_for_the_published_chip(cli):
    done = cli("mem", "test", "--bench", "sim:model", "--profile", "published")
    assert done.status == 0
    assert "allowing for E1 and E2; E1 hides word 768 (simulated)" in done.out


def test_the_command_finds_a_stuck_bit(cli):
    done = cli("mem", "test", "--bench", "sim:model", "--fault", "memory-bit-stuck", "--json")
    assert (done.status, json.loads(done.out)["wrong_addresses"]) == (1, [300])
    assert "bit 17 of word 300 reads 0" in done.err
