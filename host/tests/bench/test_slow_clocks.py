"""A sine of 10 MHz or less has edges too slow for the board, so the tester's square wave takes its place."""

import pytest

from saberkit.experiments.attempt import attempt


def retunes(bench):
    return [line for line in bench.transcript.lines if line.startswith("generator >") and "FREQ " in line]


@pytest.mark.parametrize("freq_hz", [10e6, 5e6, 1e6, 100e3, 2e3])
def test_a_slow_run_needs_no_generator_and_is_on_the_clock_that_was_asked_for(virtual, freq_hz):
    lab = virtual()
    with lab.open() as bench:
        bench.power_up()
        before = retunes(bench)
        result = attempt(bench, bench.chip.job("keygen", 0), freq_hz)
        assert result.outcome == "pass" and result.duration_s * freq_hz == pytest.approx(3222, abs=2)
        assert retunes(bench) == before and "generator" not in lab.outputs_on
        assert bench.clk2.tolerance(freq_hz) == bench.tester.greeting.timebase_tolerance
    assert lab.attendant.warnings == []


def test_a_slow_clock_that_the_tester_cannot_make_stays_exact_and_draws_a_warning(virtual):
    lab = virtual()
    with lab.open() as bench:
        bench.power_up()
        result = attempt(bench, bench.chip.job("keygen", 0), 7e6)
        assert result.duration_s * 7e6 == pytest.approx(3222, abs=2)
    assert ["too slow" in warning for warning in lab.attendant.warnings] == [True]


def test_repeated_attempts_at_one_frequency_tune_the_generator_once(virtual):
    with virtual().open() as bench:
        bench.power_up()
        before = len(retunes(bench))
        assert [attempt(bench, bench.chip.job("keygen", n), 300e6).outcome for n in range(3)] == ["pass"] * 3
        assert len(retunes(bench)) == before + 1


def test_the_generator_is_proved_on_a_clock_of_its_own(virtual):
    lab = virtual()
    with lab.open() as bench:
        bench.power_up()
        bench.clk2.tune(bench.clk2.probe_hz)
        assert "generator" in lab.outputs_on and 10e6 < bench.clk2.probe_hz < 11e6
