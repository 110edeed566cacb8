"""The faults of the wiring, the chip and the tester's link, on both backends that take them."""

import pytest
from virtual_rig import SAFE_HZ, TIMEOUT_S, attempt, both_backends, job, outcome, powered  # noqa: F401

from saberkit.chip.cycles import cycles
from saberkit.errors import InputError
from saberkit.pins import WIRE_NAMES
from saberkit.saber import SABER
from saberkit.tester import ClockSource, LinkError, TesterRebooted
from saberkit.virtual import FAULTS
from saberkit.virtual.faults import FaultSet

LISTEN_S = 0.05  # a lost reply costs this much real time; on a slow machine it only means more retries
WORDS = [0x0123_4567_89AB_CDEF, 0xFEDC_BA98_7654_3210, 0x00FF_00FF_0F0F_3333]

WIRING_FAULTS = [f"pin-stuck:pin={pin},level={stuck}" for pin in WIRE_NAMES for stuck in (0, 1)] + [
    "no-clock",
    "pins-swapped:a=addr,b=din",
    "pins-swapped:a=lad1,b=lad2",
    "pins-swapped:a=dout,b=done",
    "pins-swapped:a=din,b=dout",
    "pins-swapped:a=crypto_op_1,b=crypto_op_2",
]
# Its three codes have their top bit set, and a run that loops still raises done once with the right answer.
# A word is written once, as we rises, so latches that never close still hold it then.
HARMLESS_TO_SABER = (
    "pin-stuck:pin=addr_ready,level=1",
    "pin-stuck:pin=crypto_op_3,level=1",
    "pin-stuck:pin=cont,level=1",
)


def test_a_fault_waits_then_strikes_at_its_pace_until_it_is_spent():
    faults = FaultSet(FAULTS)
    faults.arm_text(" Hang : after=2, every=3, times=2, OP=KeyGen")
    assert [index for index in range(20) if faults.strikes("hang")] == [2, 5]
    assert faults.struck("hang") == 2 and faults.detail("hang") == {"op": "keygen"}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("mcu-rebot", "the nearest is 'mcu-reboot'"),
        ("pin-stuck:pin=clk3", "pin must be one of clk1, rst"),
        ("pin-stuck:wire=rst", "takes no 'wire'"),
        ("pin-stuck:rst", "not a KEY=VALUE"),
        ("memory-bit-stuck:address=1024", "address must be 0 to 1023"),
        ("memory-bit-stuck:bit=3.0", "bit must be 0 to 63"),
        ("high-leakage:amps=lots", "amps must be a number"),
        ("hang:after=-1", "after must be a whole number"),
        ("hang:every=0", "every must be a whole number from 1"),
        ("late-reply@cpu", "the place after @"),
        ("hang@core", "only an instrument's fault"),
    ],
)
def test_a_mistyped_fault_is_refused(text, complaint):
    with pytest.raises(InputError, match=complaint):
        FaultSet(FAULTS).arm_text(text)


def test_names_are_unique_and_the_testers_field_reports_are_covered():
    assert len({fault.name for fault in FAULTS}) == len(FAULTS)
    assert {fault.field_report for fault in FAULTS} >= {15, 16, 17, 18, 19}


def symptoms(virtual, tester):
    """Whether the memory, runs, a count and a loop work. Between them, Encaps and KeyGen move every pin."""
    tester.write(340, WORDS)
    memory = tester.read(340, 3) == WORDS
    runs = [outcome(*tester.point(job(op), TIMEOUT_S / 10)) == "pass" for op in ("keygen", "encaps")]
    count = tester.count_cycles(job().opcode, 5000) == cycles("schoolbook", SABER, "encaps")
    tester.loop_start(job().opcode)
    virtual.clock.sleep(0.01)
    return memory, *runs, count, tester.loop_stop(TIMEOUT_S / 10).looped


@pytest.mark.parametrize("fault", WIRING_FAULTS)
def test_field_report_19_a_wiring_fault_shows_and_shows_alike_on_the_model_and_the_rtl(fault, need):
    need("verilator")
    seen = []
    for name in ("sim:model", "sim:rtl"):
        with powered(name) as (virtual, tester):
            tester.point(job("keygen"), TIMEOUT_S)  # a right answer stays in the chip
            virtual.faults.arm_text(fault)
            seen.append(symptoms(virtual, tester))
    assert seen[0] == seen[1]
    assert all(seen[0]) == (fault in HARMLESS_TO_SABER)


def test_a_standing_fault_comes_and_goes_with_the_requests(backend):
    with powered(backend) as (virtual, tester):
        tester.write(0, WORDS)
        virtual.faults.arm("pin-stuck", after=1, times=2, pin="dout", level=0)
        assert [tester.read(0, 1)[0] for _ in range(4)] == [WORDS[0], 0, 0, WORDS[0]]


def test_a_stuck_memory_bit_is_in_one_word_only(backend):
    with powered(backend, faults=["memory-bit-stuck:address=301,bit=63,level=1"]) as (_, tester):
        tester.fill(300, 3, 0)
        assert tester.read(300, 3) == [0, 1 << 63, 0]


def test_an_alias_makes_two_addresses_one(backend):
    with powered(backend, faults=["address-alias:bit=9"]) as (_, tester):
        tester.write(5, [1, 2])
        tester.fill(517, 1, 3)
        assert (tester.read(5, 2), tester.read(517, 2)) == ([3, 2], [3, 2])


def test_a_wrong_result_keeps_to_its_operation(backend):
    with powered(backend, faults=["wrong-result:op=decaps"]) as (virtual, tester):
        assert [attempt(virtual, tester, job(op)) for op in ("decaps", "keygen")] == ["wrong", "pass"]


def test_extra_cycles_show_in_the_count_and_the_time_but_not_the_answer(backend):
    with powered(backend, faults=["wrong-cycle-count:extra=77"]) as (_, tester):
        run, check = tester.point(job(), TIMEOUT_S)
        expected = cycles("schoolbook", SABER, "encaps") + 77
        assert tester.count_cycles(job().opcode, 10_000) == expected and check.wrong_bits == 0
        assert run.duration_s * SAFE_HZ == pytest.approx(expected, abs=1)


def test_field_report_18_a_hang_strikes_the_run_that_was_chosen(backend):
    with powered(backend, faults=["hang:every=2"]) as (virtual, tester):
        assert [attempt(virtual, tester, job()) for _ in range(3)] == ["hang", "pass", "hang"]


def test_a_loop_that_stops_early_leaves_a_right_answer_and_an_idle_current(backend):
    with powered(backend, faults=["loop-stops-early:seconds=0.5"]) as (virtual, tester):
        tester.load(job())
        tester.loop_start(job().opcode)
        currents = []
        for _ in range(2):
            virtual.clock.sleep(0.4)
            currents.append(virtual._server.call(virtual._board.core.observe).current_a)
        loop = tester.loop_stop(TIMEOUT_S)
        assert currents[1] < currents[0] / 5
        assert loop.done_low_before and not loop.done_rose and tester.check(job()).wrong_bits == 0


@pytest.mark.parametrize(
    "fault",
    [
        *(
            f"link-{slip}-byte:direction={way}"
            for slip in ("drop", "repeat", "zero")
            for way in ("request", "reply")
        ),
        "link-stolen-bytes:after=0",
        "link-junk:bytes=300",
        "link-drop-reply:after=0",
    ],
)
def test_field_reports_15_17_and_18_a_damaged_link_costs_retries_and_never_a_word(backend, fault):
    with powered(backend, listen_s=LISTEN_S) as (virtual, tester):
        virtual.faults.arm_text(f"{fault},every=2,times=2")
        tester.write(0, WORDS)
        assert [tester.read(0, 3) for _ in range(3)] == [WORDS] * 3
        assert virtual.faults.struck(fault.partition(":")[0]) == 2
        assert tester.statistics.retries > 0 or "junk" in fault


def test_field_report_15_the_kits_frames_are_too_short_to_stall_the_port():
    with powered(faults=["link-stall"], listen_s=0.002) as (virtual, tester):
        tester.write(0, [1] * 1024)
        assert virtual.faults.struck("link-stall") == 0
        virtual.faults.arm("link-stall", bytes=100, times=1)
        with pytest.raises(LinkError, match="did not answer"):
            tester.write(0, [2] * 30)


def test_field_report_16_a_reboot_is_noticed_and_ends_a_loop(backend):
    with powered(backend) as (virtual, tester):
        tester.load(job())
        tester.loop_start(job().opcode)
        virtual.faults.arm("mcu-reboot", times=1)
        with pytest.raises(TesterRebooted):
            tester.loop_stop(TIMEOUT_S)
        tester.initialise()
        tester.enable_pins(True)
        assert attempt(virtual, tester, job()) == "pass"


def test_field_report_17_a_port_that_vanishes_comes_back():
    with powered() as (virtual, tester):
        virtual.faults.arm("link-unplugged", times=1, seconds=2)
        with pytest.raises(LinkError, match="unplugged"):
            tester.ping()
        tester.reconnect()
        tester.enable_pins(True)
        tester.set_clk2(ClockSource.MCU, SAFE_HZ)
        assert virtual.clock.now() > 2 and outcome(*tester.point(job(), TIMEOUT_S)) == "pass"
