"""What a low-power campaign must recover from a virtual die: each true value, seen at the pins."""

import statistics

import pytest
from virtual_rig import SAFE_HZ, attempt, both_backends, job, powered  # noqa: F401

from saberkit import tomlfile
from saberkit.errors import InputError
from saberkit.pins import MEMORY_WORDS
from saberkit.virtual import SiliconProfile
from saberkit.virtual.silicon import Die
from saberkit.virtual.wiring import SourceState

PATTERN = 0x5555_AAAA_3333_CCCC


def silicon(**changes):
    data = SiliconProfile.load("imran-2022").model_dump()
    for key, change in changes.items():
        data[key] = data[key] | change if isinstance(change, dict) else change
    return tomlfile.validate(SiliconProfile, data)


def core_current_a(virtual):
    virtual.clock.sleep(3)
    return virtual._server.call(virtual._board.core.observe).current_a


def hold_low(virtual, tester, core_v, seconds):
    """In the order that the board needs: pins, clock, I/O rail, and only then the core."""
    board = virtual._board

    def lower():
        board.sma.drive(False, 0, 0)
        board.io.drive(SourceState())
        board.core.drive(SourceState(True, core_v, 0.5, remote_sense=True))

    tester.enable_pins(False)
    virtual._server.call(lower)
    virtual.clock.sleep(seconds)
    virtual.power_up(1.2, SAFE_HZ)
    tester.enable_pins(True)


def bad_bits(virtual, tester, core_v, seconds):
    count = 0
    for word in (PATTERN, PATTERN ^ 2**64 - 1):
        tester.fill(0, MEMORY_WORDS, word)
        hold_low(virtual, tester, core_v, seconds)
        count += sum((found ^ word).bit_count() for found in tester.read(0, MEMORY_WORDS))
    return count


def test_memory_loses_its_weakest_bits_first_and_more_in_a_longer_hold(backend):
    with powered(backend) as (virtual, tester):
        die = virtual.truth()
        edge_v = die.retention_v(2)
        assert 0.3 < edge_v < 0.4
        holds = [(edge_v + 0.001, 2), (edge_v - 0.001, 2), (0.3, 2), (0.3, 200)]
        found = [bad_bits(virtual, tester, *hold) for hold in holds]
        assert found == [pytest.approx(die.bad_bits(*hold), rel=0.002) for hold in holds]
        assert 0 == found[0] < found[1] < found[2] < found[3]


def test_an_operation_sees_the_bits_that_were_lost(backend):
    with powered(backend) as (virtual, tester):
        for core_v, survives in ((0.4, True), (0.27, False)):
            tester.load(job())
            hold_low(virtual, tester, core_v, 1)
            assert tester.run(job().opcode, 0.01).done
            assert (tester.check(job()).wrong_bits == 0) == survives


def test_at_50_mv_every_bit_is_lost_and_a_nanoamp_die_still_leaks_its_true_current():
    with powered(silicon=silicon(leakage={"mean_a": "50 nA", "std_a": "10 nA"})) as (virtual, tester):
        assert bad_bits(virtual, tester, 0.05, 1) == 64 * MEMORY_WORDS
        tester.enable_pins(False)
        board = virtual._board
        virtual._server.call(lambda: (board.sma.drive(False, 0, 0), board.io.drive(SourceState())))
        for volts in (1.2, 0.05):
            virtual._server.call(lambda v=volts: board.core.drive(SourceState(True, v, 0.5, True)))
            core_current_a(virtual)
            own_a = core_current_a(virtual) - board.core.design.leakage_siemens * volts
            assert own_a == pytest.approx(virtual.truth().leakage_a(volts), rel=1e-3) and 0 < own_a < 50e-9


def test_a_dead_die_never_answers_and_leaks_like_any_other(backend):
    with powered(backend, silicon=silicon(dead_dies=[1, "5"])) as (virtual, tester):
        assert [virtual.truth(chip).dead for chip in "125"] == [True, False, True]
        assert attempt(virtual, tester, job()) == "hang" and tester.read(0, 2) == [0, 0]
        assert core_current_a(virtual) == pytest.approx(virtual.truth().leakage_a(1.2), rel=0.01)


def test_a_band_fails_at_every_voltage(backend):
    with powered(backend, silicon=silicon(speed={"failing_bands_hz": [["200 MHz", 220e6]]})) as (
        virtual,
        tester,
    ):
        for core_v in (0.9, 1.3):
            points = [attempt(virtual, tester, job(), hz, core_v) for hz in (199e6, 200e6, 220e6, 221e6)]
            assert points == ["pass", "wrong", "wrong", "pass"]
        assert virtual.truth().error_rate("encaps", 1.2, 210e6) == 1


def test_runs_fail_at_the_true_error_rate():
    with powered() as (virtual, tester):
        die = virtual.truth()
        hz = die.fmax_hz("encaps", 1.2, error_rate=0.3)
        assert die.error_rate("encaps", 1.2, hz) == pytest.approx(0.3)
        failures = sum(attempt(virtual, tester, job(), hz) != "pass" for _ in range(200))
        assert 40 <= failures <= 80  # three deviations


def test_idle_current_and_fmax_follow_the_temperature():
    with powered() as (virtual, tester):
        currents = []
        for celsius, outcome in ((25, "pass"), (85, "wrong"), (25, "pass")):
            virtual.temperature_c = celsius
            assert attempt(virtual, tester, job(), 700e6) == outcome
            currents.append(core_current_a(virtual))
            assert currents[-1] * 1.2 == pytest.approx(
                virtual.truth().power_w("idle", 1.2, SAFE_HZ), rel=1e-3
            )
        assert currents[1] > 3 * currents[0]
        assert virtual.truth(temperature_c=85).retention_v() > virtual.truth().retention_v()
        with pytest.raises(InputError, match="-55 to 150"):
            virtual.temperature_c = 200


def test_leaky_dies_are_faster_where_the_profile_says_so():
    lot = silicon(speed={"leakage_exponent": 0.15, "spread": 0.01})
    dies = [Die(lot, str(number)) for number in range(1, 26)]
    speeds = [die.fmax_hz("encaps", 1.2) for die in dies]
    assert statistics.correlation([die.leakage_a(1.2) for die in dies], speeds) > 0.9
    assert speeds[0] == pytest.approx(717e6) and max(speeds) > 750e6


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"speed": {"failing_bands_hz": [[3e8, 2e8]]}}, "lower frequency first"),
        ({"speed": {"fmax_hz": {"keygen": 1e8}}}, "give both for every operation"),
        ({"speed": {"fmax_hz": {"idle": 1e8}}}, "cannot be called 'idle'"),
        ({"dead_dies": "2"}, "dead_dies: expected a list"),
    ],
)
def test_a_mistake_in_the_newer_keys_is_named(change, complaint):
    with pytest.raises(InputError, match=complaint):
        silicon(**change)
