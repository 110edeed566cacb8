"""Proves the assertions for all time, with Yosys and ABC's property-directed reachability."""

import re
import subprocess

import pins
import pytest

# With two clocks each becomes data, and whatever is clocked by `step_i` counts the proof's steps.
TWO_CLOCKS, ONE_CLOCK = "clk2fflogic w:step_i %co1 %n", "async2sync"
SCRIPT = """
read_slang --no-synthesis-define -D FORMAL --unroll-limit 100000 --top {top} -f design.f
opt_clean
memory_collect
memory_map
{clocks}
chformal -lower
opt_clean
formalff -clk2ff
setundef -anyseq
techmap
setundef -anyseq
opt_clean
select -assert-min {assertions} t:$assert
aigmap
write_aiger -zinit design.aig
"""
ASSERTIONS = {"serial": 8, "reader": 5, "writer": 5, "memory": 34, "sequencer": 8}


@pytest.fixture
def prove(need, tmp_path):
    def run(block, right="", wrong=""):
        """Whether the proof holds, with `wrong` in place of `right` in the block's source."""
        sources = [*pins.sources("ecp5"), *sorted((pins.TB / "formal").glob("*.sv"))]  # its gates are wires
        original = next(source for source in sources if source.name == f"saber_{block}.sv")
        assert right in original.read_text()
        (tmp_path / original.name).write_text(original.read_text().replace(right, wrong))
        sources[sources.index(original)] = tmp_path / original.name
        (tmp_path / "design.f").write_text("\n".join(f'"{source}"' for source in sources))
        clocks = TWO_CLOCKS if block == "serial" else ONE_CLOCK
        script = SCRIPT.format(top=f"prove_{block}", clocks=clocks, assertions=ASSERTIONS[block])
        (tmp_path / "prove.ys").write_text(script)
        search = "read design.aig; fold; orpos; strash; dprove -T 600"
        for command in ([need("yosys"), "-Q", "prove.ys"], [need("yosys-abc"), "-c", search]):
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
            assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
        verdict = re.search("Networks are (equivalent|NOT EQUIVALENT|not equivalent)", done.stdout)
        assert verdict, done.stdout
        return verdict[1] == "equivalent"

    return run


@pytest.mark.parametrize("block", ASSERTIONS)
def test_the_assertions_hold_for_all_time(prove, block):
    assert prove(block)


@pytest.mark.parametrize(
    ("block", "right", "wrong"),
    [
        ("serial", "valid ? addr_q : '0", "addr_q"),
        ("serial", "(latched || !we_seen_q)", "!we_seen_q"),
        ("serial", "(latched || !we_seen_q)", "1'b1"),
        ("serial", "(awake_i && latched)", "latched"),
        ("reader", "position_t'(RingBits - WordBits)", "position_t'(RingBits)"),
        ("writer", "position_t'(width_i) <= position_t'(Units)", "1'b1 <= position_t'(Units)"),
        ("memory", "taken |= wanted;", ""),
        ("sequencer", "start_i && !running_o && !done_q", "start_i && !done_q"),
    ],
)
def test_a_planted_bug_is_found(prove, block, right, wrong):
    assert not prove(block, right, wrong)
