"""The portable core's pin sequences, states and refusals. The contract tests cover the rest."""

import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from saberkit.chip import Job, Segment
from saberkit.errors import InputError
from saberkit.tester import CheckResult, ClockSource, LinkLapsed, Pin, protocol
from saberkit.tester.protocol import LAYOUTS, REPLY_HEADER, REQUEST_HEADER, Command, Status

WORDS = [0x0123_4567_89AB_CDEF * (n + 1) % 2**64 for n in range(30)]


def ask(rig, command, payload=b"", sequence=0):
    frame = protocol.encode_frame(REQUEST_HEADER.pack(sequence, command) + payload)
    (body,) = protocol.FrameReader().feed(rig.send(frame))
    return Status(REPLY_HEADER.unpack_from(body)[1]), body[REPLY_HEADER.size :]


def edges_of(rig, action):
    before = rig.mcu["clk1_edges"]
    action()
    return rig.mcu["clk1_edges"] - before


def test_the_protocol_page_has_every_command_and_status():
    page = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text()
    rows = {(int(number), name) for number, name in re.findall(r"^\| (\d+) \| `(\w+)` \|", page, re.M)}
    assert rows == {(member.value, member.name) for member in (*Command, *Status)}


@pytest.mark.parametrize("command", Command, ids=lambda command: command.name)
def test_c_and_python_have_the_same_layouts(rig, tester, toy_job, command):
    fields = {
        Command.SET_BAUD: (115200,),
        Command.SET_LINK_TIMEOUT: (1000,),
        Command.SET_CLK1: (1000,),
        Command.SET_CLK2: (ClockSource.MCU, 1000),
        Command.READ: (0, 1),
        Command.FILL: (0, 1, 2**64 - 1),
        Command.RUN: (5, 1000),
        Command.COUNT_CYCLES: (5, 1000),
        Command.LOOP_START: (5,),
        Command.LOOP_STOP: (1000,),
        Command.POINT: (0, 5, 1000),
    }
    layout = LAYOUTS[command]
    payload = layout.request.pack(*fields[command]) if command in fields else bytes(layout.request.size)
    tester.upload(toy_job())
    if command is Command.LOOP_STOP:
        tester.loop_start(5)
    if layout.item_size != 1:
        assert ask(rig, command, payload + bytes(layout.item_size + 1))[0] is Status.BAD_ARGUMENT
    if payload:
        assert ask(rig, command, payload[:-1])[0] is Status.BAD_ARGUMENT

    status, reply = ask(rig, command, payload + bytes(layout.item_size))
    tail = {Command.READ: 8, Command.PING: 1, Command.DRIVE: 1}.get(command, 0)
    assert (status, len(reply)) == (Status.OK, layout.reply.size + tail)


@pytest.mark.parametrize(
    ("command", "fields", "tail"),
    [
        (Command.WRITE, (1023,), bytes(16)),
        (Command.WRITE, (0,), b""),
        (Command.READ, (1024, 1), b""),
        (Command.READ, (0, 31), b""),
        (Command.FILL, (1, 1024, 0), b""),
        (Command.RUN, (8, 1000), b""),
        (Command.RUN, (5, 0), b""),
        (Command.RUN, (5, protocol.MAX_RUN_US + 1), b""),
        (Command.SET_CLK1, (0,), b""),
        (Command.SET_CLK2, (3, 1000), b""),
        (Command.SET_CLK2, (ClockSource.GENERATOR, 0), b""),
        (Command.SET_BAUD, (0,), b""),
        (Command.SET_LINK_TIMEOUT, (0,), b""),
        (Command.UPLOAD, (protocol.STORE_WORDS - 1,), bytes(16)),
        (Command.LOAD, (0,), b""),
        (Command.CHECK, (0xFFFF,), b""),
        (Command.DRIVE, (False,), protocol.VECTOR.pack(Pin.CLK1, 1) + protocol.VECTOR.pack(1 << 13, 1)),
    ],
)
def test_the_firmware_checks_arguments_itself(rig, tester, command, fields, tail):
    assert ask(rig, command, LAYOUTS[command].request.pack(*fields) + tail) == (Status.BAD_ARGUMENT, b"")
    assert rig.mcu["clk1_edges"] == 0


def test_nothing_but_releasing_the_pins_works_before_the_greeting(rig):
    statuses = {command: ask(rig, command)[0] for command in Command if command is not Command.HELLO}
    assert statuses.pop(Command.DISABLE_PINS) is Status.OK
    assert set(statuses.values()) == {Status.NOT_GREETED}
    assert {ask(rig, command)[0] for command in (0, len(Command) + 1, 255)} == {Status.UNKNOWN_COMMAND}
    assert not rig.mcu["enabled"]


def test_the_shortest_sequences_are_used(rig, tester):
    assert edges_of(rig, lambda: tester.write(0, WORDS)) == 74 * 30 + 2
    assert edges_of(rig, lambda: tester.read(0, 30)) == 78 * 30 + 1
    assert edges_of(rig, lambda: tester.fill(0, 1024, 1)) == 64 + 10 * 1024 + 2


@pytest.mark.parametrize("clk1_hz", [1e3, 4e6])
@pytest.mark.parametrize("clk2_hz", [1e3, 333e3, 20e6])
def test_any_ratio_of_the_clocks_works_and_feeds_the_watchdog(tester, toy_job, clk1_hz, clk2_hz):
    tester.set_clk1(clk1_hz)
    tester.set_clk2(ClockSource.MCU, clk2_hz)
    tester.write(100, WORDS)
    tester.fill(110, 5, 7)
    assert tester.read(100, 30) == WORDS[:10] + [7] * 5 + WORDS[15:]
    assert tester.point(toy_job(), 1)[1] == CheckResult(0, None)
    assert tester.count_cycles(5, 1000) == 100


def test_a_slow_generator_needs_the_stretching(rig, tester):
    rig.command("generator 16000")  # 10 kHz
    tester.set_clk2(ClockSource.GENERATOR, 10e6)
    tester.write(0, WORDS)
    assert tester.read(0, 30) != WORDS
    tester.set_clk2(ClockSource.GENERATOR, 10e3)
    tester.write(0, WORDS)
    assert tester.read(0, 30) == WORDS


def test_clk1_keeps_to_its_rate(rig, tester):
    tester.set_clk1(10e3)
    start = rig.now()
    edges = edges_of(rig, lambda: tester.fill(0, 1024, 0))
    assert edges / (rig.now() - start) == pytest.approx(10e3, rel=0.01)


@pytest.mark.parametrize(
    "inputs", [[Segment(512, tuple(range(1, 258)))], [Segment(512, (1,)), Segment(768, (257,))]]
)
def test_loading_survives_the_alias_from_768_to_512(tester, toy_job, inputs):
    tester.load(toy_job(extra=inputs))
    assert tester.read(512, 1) + tester.read(768, 1) == [1, 257]


def test_spoiling_cannot_reach_an_input_through_the_alias(tester):
    tester.load(Job("alias", 5, (Segment(512, (1,)),), (Segment(768, (2,)),)))
    assert tester.read(512, 1) == [1]


def test_an_old_answer_fails_if_writes_stop_working(rig, tester, toy_job):
    assert tester.point(toy_job(), 1)[1].wrong_bits == 0
    rig.command(f"stick-low {Pin.WE.value}")
    run, check = tester.point(toy_job(), 1)
    assert run.done and check.wrong_bits > 0 and check.first_wrong_address == 903
    rig.command("stick-low 0")
    assert tester.point(toy_job(), 1)[1].wrong_bits == 0


def test_a_moment_of_done_held_high_spoils_a_loop(rig, tester):
    tester.loop_start(5)
    rig.command("stick-done 1")
    rig.sleep(0.01)
    rig.command("stick-done 0")
    loop = tester.loop_stop(0.1)
    assert loop.done_rose and not loop.done_low_before and not loop.looped


def test_done_stuck_high_is_no_cycle_count(rig, tester):
    rig.command("stick-done 1")
    assert tester.count_cycles(5, 1000) is None


def test_a_lapse_stops_the_loop_and_releases_everything(rig, tester):
    tester.loop_start(5)
    rig.sleep(9.9)
    assert rig.mcu["enabled"] and rig.mcu["pins"] & Pin.CONT
    rig.send(b"junk keeps no link alive\0")
    rig.sleep(0.2)
    assert (rig.mcu["enabled"], rig.mcu["pins"], rig.mcu["clk2_source"]) == (0, Pin.RST, ClockSource.PARKED)
    with pytest.raises(LinkLapsed):
        tester.loop_stop(0.1)


def test_a_long_command_is_no_lapse(tester):
    tester.set_link_timeout(0.1)
    assert not tester.run(0, timeout_s=20).done
    tester.ping()


def test_the_oldest_jobs_make_room(tester, toy_job):
    jobs = [toy_job(seed, extra=[Segment(4, (seed,) * 890)]) for seed in range(15)]
    for job in jobs:
        tester.upload(job)
    before = tester.statistics.requests
    for job in jobs[2:]:
        tester.upload(job)
    assert tester.statistics.requests == before
    for job in jobs + jobs[::-1]:
        assert tester.point(job, 1)[1].wrong_bits == 0
        assert tester.read(893, 1) == [jobs.index(job)]


def test_jobs_that_cannot_work_are_refused(tester, toy_job):
    with pytest.raises(InputError, match="could not fail"):
        tester.load(replace(toy_job(), expected=()))
    with pytest.raises(InputError, match="segments"):
        tester.load(toy_job(extra=[Segment(10 + n, (0,)) for n in range(64)]))
    with pytest.raises(InputError, match="the tester holds"):
        tester.load(toy_job(extra=[Segment(0, (0,) * 1024)] * 12))


def test_seeded_fuzzing(build):
    result = subprocess.run([build("fuzz.c"), "1", "10000"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert int(result.stdout.split()[0]) > 100_000
