"""`diagnose` against faults whose place is known, and the other commands against false blame."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from saberkit import Bench, BenchError, diagnose, run_kats
from saberkit.chip import behaviour
from saberkit.chip.job import to_bytes
from saberkit.chip.layout import layout_for
from saberkit.experiments import march
from saberkit.experiments.bringup import Status, bring_up
from saberkit.experiments.diagnosis import Nature, probes
from saberkit.experiments.diagnosis.rig import words_of
from saberkit.microcode import execute, program_job
from saberkit.microcode.rom import kem_program
from saberkit.microcode.units import SOUND, Units
from saberkit.names import OPERATIONS
from saberkit.profiles import ChipConfig
from saberkit.profiles.saber import OurChip
from saberkit.saber import PARAMS, SABER, kat
from saberkit.virtual import broken

OWN_CHIP = Path(__file__).parents[3] / "measurements" / "own-chip"
PROFILES = ("saberkit", "published")
THREE = ("keccak", "sampler", "multiplier")


@pytest.fixture
def diagnosed(virtual):
    def run(*faults, bench=None, **arguments):
        lab = virtual(faults=faults, **(bench or {}))
        with lab.open() as opened:
            found = diagnose(opened, **arguments)
            assert lab.outputs_on == []
        return found

    return run


@pytest.mark.parametrize(
    "bench",
    [
        {},
        {"core": "toomcook"},
        *({"chip_profile": "published", "errata": errata} for errata in (None, (), ("e2",))),
    ],
)
def test_a_good_chip_has_no_failing_block(diagnosed, bench):
    found = diagnosed(bench=bench)
    assert (found.failing_blocks, found.untested, found.simulated) == ([], (), True)
    assert len(found.checks) > 15
    assert all(check.passed for check in found.checks)


@pytest.mark.parametrize("core", ["schoolbook", "karatsuba"])
def test_the_rtl_passes_every_probe(diagnosed, need, core):
    need("verilator")
    assert diagnosed(bench={"backend": "sim:rtl", "core": core}).failing_blocks == []


@pytest.mark.parametrize(
    ("profile", "block"), [*((one, block) for one in PROFILES for block in THREE), ("saberkit", "packing")]
)
def test_a_broken_block_is_named_alone(diagnosed, profile, block):
    found = diagnosed(f"broken-block:block={block}", bench={"chip_profile": profile})
    assert found.failing_blocks == [block]
    assert found.findings[0].nature is Nature.LOGIC
    assert found.findings[0].first_wrong.found != found.findings[0].first_wrong.expected


def test_causes_that_the_scratch_words_cannot_separate_are_listed(diagnosed):
    found = diagnosed("broken-block:block=packing", bench={"chip_profile": "published"})
    assert found.failing_blocks[:2] == ["packing", "multiplier"]
    assert "sampler" not in found.failing_blocks


def test_the_first_wrong_value_is_the_word_of_the_spoiled_coefficient(diagnosed):
    wrong = diagnosed("broken-block:block=multiplier").findings[0].first_wrong
    assert (wrong.value, wrong.address) == ("a product", probes.PLACES[0]["out"] + 37 * 13 // 64)


class SecretBitStuck(Units):
    """As if the memory lost one bit of each word on its way to the multiplier."""

    def multiply(self, public, bits, secret):
        secret = secret.copy()
        secret[5::16] = abs(secret[5::16])
        return super().multiply(public, bits, secret)


class MessageBitStuck(Units):
    def hash(self, function, message, size):
        return super().hash(
            function, bytes(b & (0xFE if i % 8 else 0xFF) for i, b in enumerate(message)), size
        )


class ResultBitStuck(Units):
    def multiply(self, public, bits, secret):
        product = super().multiply(public, bits, secret)
        product[2::8] |= 0x40
        return product


@pytest.mark.parametrize(
    ("units", "blocks"),
    [
        (SecretBitStuck(), ["multiplier", "memory"]),
        (MessageBitStuck(), ["keccak", "memory"]),
        (ResultBitStuck(), ["multiplier", "packing"]),
    ],
)
def test_a_wire_between_two_blocks_is_laid_to_both(diagnosed, monkeypatch, units, blocks):
    monkeypatch.setitem(broken.BROKEN, "keccak", units)
    assert diagnosed("broken-block:block=keccak").failing_blocks == blocks


@pytest.mark.parametrize(
    ("fault", "blocks", "evidence"),
    [
        ("memory-bit-stuck:address=300,bit=17", ["memory"], "bit 17 of word 300"),
        ("address-alias:bit=6", ["memory", "serial", "sequencer"], "address bit 6"),
        ("pin-stuck:pin=din,level=0", ["serial"], "saberkit bringup"),
        ("hang", ["sequencer"], "never ends"),
        ("wrong-result:op=encaps", ["sequencer"], "not the ROM"),
    ],
)
def test_faults_outside_the_arithmetic(diagnosed, fault, blocks, evidence):
    found = diagnosed(fault)
    assert (found.failing_blocks, found.findings[0].nature) == (blocks, Nature.LOGIC)
    assert evidence in found.findings[0].evidence
    assert ("keccak" in found.untested) == (not fault.startswith("wrong-result"))


@pytest.mark.parametrize("profile", PROFILES)
def test_a_slow_block_is_a_fault_of_timing_and_has_the_lowest_fmax(diagnosed, profile):
    fault, bench = "broken-block:block=multiplier,above=200M", {"chip_profile": profile}
    assert diagnosed(fault, bench=bench, freq_hz=150e6).failing_blocks == []
    found = diagnosed(fault, bench=bench, freq_hz=300e6, fmax=True)
    assert (found.failing_blocks, found.findings[0].nature) == (["multiplier"], Nature.TIMING)
    edge = found.fmax["multiplier"]
    assert 197e6 < edge.passing_hz <= 200e6 < edge.failing_hz < 203e6
    assert min(found.fmax[block].passing_hz for block in ("keccak", "sampler")) > 600e6


def test_too_low_a_voltage_moves_with_both_clock_and_voltage(diagnosed):
    finding = diagnosed(vdd_v=0.8, freq_hz=600e6).findings[0]
    assert finding.nature is Nature.TIMING
    assert [(one.vdd_v, one.freq_hz, bool(one.passes)) for one in finding.retests] == [
        (0.8, 600e6, False),
        (0.8, 1e6, True),
        (1.2, 600e6, True),
    ]


def test_a_failure_that_comes_and_goes_clears_no_block(diagnosed):
    found = diagnosed("wrong-result:op=keygen,every=2")
    assert found.findings[0].nature is Nature.INTERMITTENT
    assert {"keccak", "multiplier", "sequencer"} < set(found.failing_blocks)


def with_settings(lab, **sections):
    changes = {key: new and getattr(lab.config, key).model_copy(update=new) for key, new in sections.items()}
    return Bench(lab.config.model_copy(update=changes), clock=lab.clock, attendant=lab.attendant)


def test_a_clock_that_does_not_arrive_is_not_blamed_on_the_chip(virtual):
    with (
        with_settings(virtual(), generator={"level_dbm": -10.0}) as bench,
        pytest.raises(BenchError, match="clock cable"),
    ):
        diagnose(bench, freq_hz=100e6)


def test_a_supply_that_limits_is_not_blamed_on_the_chip(virtual):
    with (
        with_settings(virtual(), limits={"core_max_a": 0.02}) as bench,
        pytest.raises(BenchError, match="current limit"),
    ):
        diagnose(bench, freq_hz=900e6)


def test_a_bench_with_no_supplies_and_the_testers_clock(virtual):
    lab = virtual(faults=["broken-block:block=sampler"])
    lab.power_up(1.2, None)
    with with_settings(lab, core=None, io=None, generator=None, chamber=None) as bench:
        found = diagnose(bench, fmax=True)
    assert (found.failing_blocks, found.vdd_v) == (["sampler"], None)
    assert [one.vdd_v for one in found.findings[0].retests] == [None, None]
    assert (found.fmax["sampler"].passing_hz, found.fmax["keccak"].failing_hz) == (None, None)


def test_a_session_keeps_its_voltage_and_clock(virtual):
    with virtual(faults=["broken-block:block=keccak,above=50M"]).open() as bench:
        bench.power_up(1.1)
        bench.clk2.tune(100e6)
        found = diagnose(bench)
        assert (found.vdd_v, found.freq_hz, found.failing_blocks) == (1.1, 100e6, ["keccak"])
        assert (bench.vdd_v, bench.clk2.tuned_hz) == (1.1, 100e6)


def test_a_labs_own_chip_is_diagnosed_by_operation(diagnosed, need):
    need("verilator")
    bench = {
        "backend": "sim:rtl",
        "chip_profile": OWN_CHIP / "chip.py",
        "rtl": OWN_CHIP / "rtl.toml",
        "silicon": OWN_CHIP / "silicon.toml",
    }
    assert diagnosed(bench=bench).failing_blocks == []
    assert diagnosed("wrong-result:op=dot", bench=bench).failing_blocks == ["dot"]
    assert diagnosed("memory-bit-stuck", bench=bench).failing_blocks == ["memory"]


@pytest.mark.parametrize("variant", PARAMS)
@pytest.mark.parametrize("block", [None, *broken.BROKEN])
def test_a_broken_block_spoils_an_operation_as_it_does_the_same_program(variant, block):
    params, units = PARAMS[variant], broken.BROKEN.get(block, SOUND)
    for op in OPERATIONS:
        job, layout = OurChip(ChipConfig()).for_plan(variant, {}).job(op, 0), layout_for(op, params)
        given = [segment for segment in job.inputs if segment not in layout.setup]
        words = words_of(program_job(replace(kem_program(op, params), data=given), params).inputs)
        memory = [words.get(address, 0) for address in range(1024)]
        execute(memory, "schoolbook", units)
        inputs, outputs = (
            {name: to_bytes(memory[at.address : at.address + at.count]) for name, at in regions.items()}
            for regions in (layout.inputs, layout.outputs)
        )
        values = broken.compute(layout, inputs, (), units)
        assert outputs == {name: values[name] for name in outputs}
        assert (values == behaviour.compute(layout, inputs)) == (block is None)


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize(
    "fault", [*(f"broken-block:block={block}" for block in broken.BROKEN), "wrong-result"]
)
def test_a_broken_core_is_not_blamed_on_a_pin_or_an_erratum(virtual, monkeypatch, profile, fault):
    monkeypatch.setattr(march, "_MARCH_ELEMENTS", ())
    with virtual(faults=[fault], chip_profile=profile).open() as bench:
        report = bring_up(bench)
        outcomes = [result.outcome for result in run_kats(bench, [kat.official(SABER, 0)])]
    assert (report.failure.name, outcomes) == ("keygen", ["wrong"] * 3)
    assert "saberkit diagnose" in report.failure.cause
    assert "crypto_op" not in str(report)


@pytest.mark.parametrize(
    ("fault", "finding"),
    [("pin-stuck:pin=crypto_op_3,level=0", "crypto_op_3 is stuck low"), ("hang", "one of these")],
)
def test_a_pin_is_named_alone_only_if_the_core_is_seen_to_work(virtual, monkeypatch, fault, finding):
    monkeypatch.setattr(march, "_MARCH_ELEMENTS", ())
    with virtual(faults=[fault]).open() as bench:
        failure = bring_up(bench).failure
    assert (failure.status, failure.finding[: len(finding)]) == (Status.FAIL, finding)
    assert ("the die's logic is broken" in failure.finding) == (fault == "hang")


def test_the_command(cli):
    done = cli("diagnose", "--bench", "sim:model", "--json")
    assert (done.status, json.loads(done.out)["failing_blocks"]) == (0, [])
    done = cli("diagnose", "--bench", "sim", "--fault", "broken-block:block=keccak", "--json")
    result = json.loads(done.out)
    assert (done.status, result["failing_blocks"], result["simulated"]) == (1, ["keccak"], True)
    assert len(result["findings"][0]["first_wrong"]["found"]) == 16
    slow = ("--fault", "broken-block:block=sampler,above=100M", "--vdd", "1.1", "--freq", "200M", "--fmax")
    done = cli("diagnose", "--bench", "sim:model", *slow)
    assert done.out.startswith("Diagnosis of chip 1 at 1.1 V and 200 MHz (simulated)")
    assert "at fault     sampler\n" in done.out
    assert "\nsampler      99." in done.out


@pytest.mark.parametrize(
    "arguments",
    [
        ("sim:model", "--vdd", "3"),
        ("sim:model", "--vdd", "high"),
        ("sim:model", "--freq", "0"),
        ("sim:model", "--freq", "90G"),
        ("sim:model", "--profile", "published", "--variant", "firesaber"),
        ("sim:model", "--fault", "broken-block:block=alu"),
        ("sim:rtl", "--fault", "broken-block"),
    ],
)
def test_bad_input(cli, arguments):
    assert cli("diagnose", "--bench", *arguments).status == 2


def test_the_pages_example(capsys):
    page = (OWN_CHIP.parents[1] / "docs" / "diagnosing.md").read_text(encoding="utf-8")
    exec(page.split("```python\n")[1].split("```")[0], {})
    assert capsys.readouterr().out == "['keccak'] timing\n"


LINKED_CHIP = """
from saberkit.profiles import Chip, Ending, Verdict

class Probe:
    basis = "simulated"
    open = close = drive_pins = lambda *_: None

class Counter(Chip):
    name, operations, nominal_v = "Counter", {"up": "Up", "down": "Down"}, 0.9
    link, wrong = Probe(), ()
    load = start_loop = stop_loop = count_cycles = lambda *_: None
    def job(self, op, vector): return op
    def run(self, link, job, timeout_s): return Ending(True)
    def check(self, link, job): return Verdict(job in self.wrong)
"""


@pytest.mark.parametrize(
    ("wrong", "blocks"), [((), []), (("down",), ["down"]), (("up", "down"), ["up", "link", "down"])]
)
def test_a_link_of_a_labs_own_is_suspected_until_something_passes(virtual, tmp_path, wrong, blocks):
    (tmp_path / "chip.py").write_text(LINKED_CHIP)
    with virtual(chip_profile=tmp_path / "chip.py").open() as bench:
        type(bench.chip).wrong = wrong
        found = diagnose(bench, freq_hz=50e6, fmax=True)
    assert (found.failing_blocks, found.vdd_v) == (blocks, 0.9)
    assert [op for op, edge in found.fmax.items() if edge.passing_hz is None] == list(wrong)
