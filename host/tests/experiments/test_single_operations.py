"""Single operations at a chosen voltage and clock, a person's own job, and reading a rail."""

import pytest

import saberkit
from saberkit.experiments.bringup import CheckResult, Report, Status
from saberkit.experiments.looping import read_looping


@pytest.fixture
def bench(virtual):
    with virtual().open() as opened:
        yield opened


def test_keygen_runs_on_the_tuned_clock_and_still_counts_exactly(bench):
    slow = saberkit.keygen(bench, bytes(96))
    saberkit.set_point(bench, 1.0, 300e6)
    fast = saberkit.keygen(bench, bytes(96))
    assert (fast, fast.conditions.freq_hz) == (slow, 300e6)
    bench.clk2.tune(900e6)
    with pytest.raises(saberkit.ChipError, match="900 MHz"):
        saberkit.keygen(bench)


def test_an_own_job_is_counted_or_timed(bench):
    job = bench.chip.job("keygen", 0)
    inputs = {part.address: part.words for part in job.inputs}
    outputs = {part.address: len(part.words) for part in job.expected}
    counted = saberkit.run_job(bench, job.opcode, inputs, outputs)
    assert counted.outputs == job.expected
    bench.clk2.tune(100e6)
    timed = saberkit.run_job(bench, job.opcode, inputs, outputs)
    assert timed.duration_s == pytest.approx(counted.cycles / 100e6, rel=0.03)


def test_a_rail_reads_as_in_a_run_and_the_loop_goes_on(bench):
    with pytest.raises(saberkit.InputError, match="off"):
        saberkit.read_rail(bench)
    job, cycles = bench.chip.job("keygen", 0), saberkit.keygen(bench).cycles
    in_a_run, _ = read_looping(bench, job, 300e6, cycles)
    bench.clk2.tune(300e6)
    bench.chip.start_loop(bench.link, job)
    reading = saberkit.read_rail(bench)
    assert bench.chip.stop_loop(bench.link, 1)
    assert reading.current_a.agrees(in_a_run.current_a)
    assert reading.pin_v.agrees(in_a_run.pin_v)


def test_a_bad_point_is_refused_before_power_on(bench):
    for point in ((9, 1e6), (1.0, 9e10)):
        with pytest.raises(saberkit.InputError):
            saberkit.set_point(bench, *point)
        assert bench.vdd_v is None


@pytest.mark.parametrize("command", ["keygen", "kat --count 1", "program run multiply"])
def test_commands_take_a_voltage_and_a_clock(cli, command):
    arguments = (*command.split(), "--bench", "sim:model", "--vdd", "0.8", "--freq")
    assert [cli(*arguments, freq).status for freq in ("20M", "900M", "90G")] == [0, 1, 2]


def test_the_memory_is_tested_at_a_chosen_point(cli):
    done = cli("mem", "test", "--bench", "sim:model", "--vdd", "0.8", "--freq", "900M")
    assert done.status == 1
    assert "0.8 V and 900 MHz" in done.err


def test_text_stays_text_in_a_notebook():
    html = Report((CheckResult("<script>", Status.PASS),), True, None, {})._repr_html_()
    assert "&lt;script&gt;" in html
    assert "(simulated)" in html
