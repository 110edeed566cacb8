"""Counts the edges behind every clock gate."""

import pytest
from pins import OPEN_GATES_KEY, START, op_pins

from saberkit.chip import Segment, Target
from saberkit.chip.cycles import cycles
from saberkit.microcode import assemble, program_job
from saberkit.names import DESIGNS, OPERATIONS
from saberkit.saber.params import SABER

every_core = pytest.mark.parametrize("core", DESIGNS)
BLOCKS = {"sponge", "keccak", "feeder", "multiplier", "finisher", "bank[0]", "bank[1]", "bank[2]", "bank[3]"}


def edges_during(chip, action):
    """By block, the edges through the busiest gate inside it."""
    before = chip.gate_edges()
    action()
    edges = {path: count - before[path] for path, count in chip.gate_edges().items()}
    by_block = {block: max(n for path, n in edges.items() if block in path) for block in BLOCKS}
    return by_block | {"any": max(edges.values())}


def edges_of(chip, job):
    chip.reset()
    chip.load(job)
    return edges_during(chip, lambda: chip.run(job.opcode))


@every_core
def test_nothing_is_clocked_while_idle_done_or_shifting(power_up, core):
    chip, job = power_up(core), Target().official_job("encaps", 0)
    chip.reset()
    assert edges_during(chip, lambda: chip.hold(0, 1000))["any"] == 0
    chip.check(job)
    assert edges_during(chip, lambda: chip.hold(START | op_pins(job.opcode), 1000))["any"] == 0


@pytest.mark.parametrize(("core", "bank"), [("schoolbook", "bank[2]"), ("wide", "bank[1]")])
def test_a_host_write_clocks_one_bank_only(power_up, core, bank):
    chip = power_up(core)
    chip.reset()
    edges = edges_during(chip, lambda: chip.write(Segment(513, (1,))))
    assert {block for block in BLOCKS if edges[block]} == {bank}


@pytest.mark.parametrize(
    ("program", "working"),
    [
        ("multiply", {"feeder", "multiplier", "finisher"}),
        ("shake128", {"sponge", "keccak", "finisher"}),
        ("sample", {"finisher"}),
        ("verify", {"feeder", "finisher"}),
    ],
)
@every_core
def test_only_the_blocks_that_work_are_clocked(power_up, core, program, working):
    edges = edges_of(power_up(core), program_job(program))
    assert {block for block in BLOCKS if edges[block] and "bank" not in block} == working


def test_a_bank_gets_one_edge_for_each_access(power_up):
    edges = edges_of(power_up(), program_job(assemble("copy 256, 0, 40")))
    # Bank 3 holds the descriptor, two instructions and the status.
    assert [edges[f"bank[{bank}]"] for bank in range(4)] == [40, 40, 0, 4]


@pytest.mark.parametrize(("core", "cycles_a_permutation"), list(zip(DESIGNS, (24, 12, 24, 12), strict=True)))
@pytest.mark.parametrize(("op", "permutations"), [("keygen", 37), ("encaps", 48), ("decaps", 39)])
def test_keccak_is_clocked_for_its_rounds_alone(power_up, core, cycles_a_permutation, op, permutations):
    edges = edges_of(power_up(core), Target().official_job(op, 0))
    assert edges["keccak"] == permutations * cycles_a_permutation


@every_core
def test_every_gate_sees_the_same_edges_for_any_data(power_up, core):
    good, other = Target().official_job("decaps", 0), Target().official_job("decaps", 1)
    counts = []
    for wrong_ciphertext in (False, True):
        chip = power_up(core)
        chip.reset()
        chip.load(other if wrong_ciphertext else good)
        chip.write(good.inputs[3])
        before = chip.gate_edges()
        chip.run(good.opcode)
        counts.append({path: count - before[path] for path, count in chip.gate_edges().items()})
        assert (chip.results(good) == good.expected) != wrong_ciphertext
    assert counts[0] == counts[1]


def open_gates(chip):
    before = chip.gate_edges()
    chip.hold(0, 100)
    return {count - before[path] == 100 for path, count in chip.gate_edges().items()}


@every_core
def test_the_key_opens_every_gate_until_reset_with_the_same_results(power_up, core):
    chip = power_up(core)
    for job in [*(Target().official_job(op, 0) for op in OPERATIONS), program_job("pack")]:
        gated_cycles = chip.check(job)
        chip.reset()
        assert open_gates(chip) == {False}
        chip.open_gates()
        assert open_gates(chip) == {True}
        chip.load(job)
        assert chip.run(job.opcode) == gated_cycles
        assert chip.results(job) == job.expected
        assert open_gates(chip) == {True}


def test_only_the_whole_key_opens_the_gates(power_up):
    chip = power_up()
    chip.reset()
    for bit in range(32):
        chip.open_gates(OPEN_GATES_KEY ^ 1 << bit)
    chip.write(Segment(0, (OPEN_GATES_KEY << 32 | OPEN_GATES_KEY,)))
    assert open_gates(chip) == {False}


def test_a_chip_built_without_gating_has_every_gate_open(power_up):
    chip = power_up("toomcook", clock_gating=False)
    assert chip.check(Target().official_job("decaps", 0)) == cycles("toomcook", SABER, "decaps")
    assert open_gates(chip) == {True}


@every_core
def test_the_identity_names_the_core_and_says_whether_the_gates_are_open(power_up, core):
    chip = power_up(core)
    chip.before = chip.after = 0  # it needs no clk2
    chip.reset()
    assert chip.identity() == 0x5ABE1200 + DESIGNS.index(core)
    chip.open_gates()
    assert chip.identity() == 0x5ABE1208 + DESIGNS.index(core)
