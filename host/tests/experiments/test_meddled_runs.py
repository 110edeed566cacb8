"""The command line against `sim serve`, with a plain proxy that damages replies and turns knobs."""

import csv
import json
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from line_proxy import LineProxy, damaging, untouched

from saberkit.bench import BenchConfig
from saberkit.virtual.silicon import Die, SiliconProfile

DIE = Die(SiliconProfile.load("imran-2022"))
LEAKAGE = ("leakage", "--chips", "1", "--vdd", "1.2")
POWER = ("power", "--op", "keygen", "--vdd", "1.2", "--freq", "300M")
SHMOO = ("shmoo", "--op", "keygen", "--search", "full", "--freq", "450M,750M,800M")
POWER_UP_READ_BACKS = 2  # of the core: before the I/O rail rises, and before the pins are driven


@contextmanager
def serving(folder, *options):
    path = folder / "served.toml"
    command = [
        sys.executable,
        "-m",
        "saberkit",
        "sim",
        "serve",
        "--bench",
        "sim:model",
        "--write-bench",
        path,
    ]
    with subprocess.Popen([*command, *options], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert "serving" in server.stderr.readline()
            yield path
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Revision A, whose board measures nothing, so that the kit has only the instruments' word."""
    with serving(tmp_path_factory.mktemp("smu"), "--board", "A") as path:
        yield path


def proxied(served, stack):
    """Writes bench.toml, which reaches each instrument through a proxy."""
    text, proxies = served.read_text(), {}
    for role, section in BenchConfig.load(served).instruments.items():
        proxies[role] = stack.enter_context(LineProxy(section.resource))
        text = text.replace(section.resource, proxies[role].resource)
    Path("bench.toml").write_text(text)
    return SimpleNamespace(**proxies)


@pytest.fixture
def links(served, cli):
    with ExitStack() as stack:
        yield proxied(served, stack)


def rows(table, outcome=None):
    found = csv.DictReader(Path("run", f"{table}.csv").read_text().splitlines())
    return [
        row for row in found if row["outcome"] == outcome or (not outcome and row["outcome"] != "bench_error")
    ]


def assert_true_leakage(within=0.002):
    (row,) = rows("leakage")
    assert float(row["current_a"]) == pytest.approx(DIE.leakage_a(1.2), rel=within)


def assert_true_power():
    (row,) = rows("power")
    assert float(row["power_w"]) == pytest.approx(DIE.power_w("keygen", 1.2, 300e6), rel=0.002)


def assert_true_shmoo():
    assert [row["outcome"] == "pass" for row in rows("shmoo")] == [True, True, False]


def knob(proxy, command, after, skipping=0):
    """Turn it once, just behind the first query that follows a message that matches `after`."""
    cues = []

    def turn(line):
        if re.search(after, line):
            cues.append(line)
        if len(cues) > skipping and b"?" in line:
            proxy.commands = untouched
            return line + command + b"\n"
        return line

    proxy.commands = turn


def knob_while_reading(proxy, command, low_a, high_a):
    """Turn it after a dozen readings within these bounds."""

    def within(line):
        return re.fullmatch(rb"[-+]?\d\.\d{5,}E.\d+\s+", line) and low_a < float(line) < high_a

    proxy.replies = damaging(12, lambda line: knob(proxy, command, after=b"") or line, only=within)


def misreading(proxy, change):
    """The instrument itself misreads: `change(number, amperes)` alters a reading and its repeat alike."""
    state = SimpleNamespace(number=0, is_current=False)

    def note(line):
        state.is_current = line in (b":READ?\n", b":FETC?\n", b":FETC?;*IDN?\n")
        state.number += line == b":READ?\n"
        return line

    def alter(line):
        if not state.is_current:
            return line
        return re.sub(rb"^[^;\n]+", lambda found: b"%.6E" % change(state.number, float(found[0])), line)

    proxy.commands, proxy.replies = note, alter


DAMAGES = {
    "a lost digit": lambda line: re.sub(rb"(?<=\.)\d", b"", line, count=1),
    "a lost point": lambda line: line.replace(b".", b"", 1),
    "a reply that came twice": lambda line: line * 2,
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_damaged_readings_change_no_figure(cli, links, damage):
    readings = []

    def one_in_seven(line):
        if not re.match(rb"[-+]?\d\.\d{5}", line):
            return line
        readings.append(line)
        return line if len(readings) % 7 else DAMAGES[damage](line)

    links.core.replies = one_in_seven
    assert cli(*POWER, "--out", "run").status == 0
    assert_true_power()
    assert cli(*LEAKAGE, "--out", "run/again").status == 0
    Path("run/again/leakage.csv").replace("run/leakage.csv")
    assert_true_leakage()
    assert len(readings) > 100


@pytest.mark.parametrize("volts", [b"0.9", b"1.35"])
def test_a_knob_turned_in_a_row_of_the_shmoo_turns_no_cell(cli, links, volts):
    knob(
        links.core,
        b":SOUR:VOLT " + volts,
        after=rb"^:SOUR:VOLT\?;.*:OUTP\?",
        skipping=POWER_UP_READ_BACKS + 1,
    )
    assert cli(*SHMOO, "--vdd", "1.2", "--out", "run").status == 0
    assert_true_shmoo()
    (void,) = rows("shmoo", "bench_error")
    assert f"was set to 1.2, and now reads {volts.decode()}" in void["detail"]


def test_a_knob_turned_while_power_is_read_voids_the_reading(cli, links):
    knob_while_reading(links.core, b":SOUR:VOLT 1.0", 0.01, 0.2)
    assert cli(*POWER, "--out", "run").status == 0
    assert_true_power()
    assert len(rows("power", "bench_error")) == 1


def test_a_clock_that_was_turned_up_while_memory_was_read_is_not_laid_to_the_chip(cli, links):
    """The kit sets the next frequency straight afterwards, which would hide the knob."""
    text = re.sub(r"safe_freq_hz = .*\n", "", Path("bench.toml").read_text())
    Path("bench.toml").write_text(text.replace("[chip]", "[chip]\nsafe_freq_hz = 20e6"))
    knob(links.generator, b":FREQ 890e6", after=rb"^:FREQ 20000000\n", skipping=1)
    assert cli(*SHMOO, "--vdd", "1.2", "--out", "run").status == 0
    assert_true_shmoo()
    assert "now reads 890000000" in rows("shmoo", "bench_error")[0]["detail"]


@pytest.mark.parametrize("read_backs", [1, 2], ids=["in a row", "between two rows"])
def test_a_read_back_above_the_limit_is_reported_and_ends_the_run(cli, links, read_backs):
    knob(
        links.core,
        b":SOUR:VOLT 1.45",
        after=rb"^:SOUR:VOLT\?;.*:OUTP\?",
        skipping=POWER_UP_READ_BACKS + read_backs,
    )
    grid = ("--search", "full", "--freq", "100M,200M", "--vdd", "1.1,1.2")
    finished = cli("shmoo", "--op", "keygen", *grid, "--out", "run")
    assert finished.status != 0 and "was found set to 1.45 V, above its limit of 1.4 V" in finished.err
    assert json.loads(Path("run/run.json").read_text())["status"] == "failed"
    assert "core supply > :OUTP OFF" in Path("run/scpi.log").read_text().partition("< 1.45")[2]


def test_one_wild_sample_is_not_averaged_in(cli, links):
    batches = []

    def wild_in_the_first_batches(number, amperes):
        if amperes > 1e-4:
            batches.append(number)
        # Alike in two batches that follow each other, whose means then agree.
        return amperes * 1.5 if amperes > 1e-4 and len(set(batches)) in range(8, 28, 10) else amperes

    misreading(links.core, wild_in_the_first_batches)
    assert cli(*LEAKAGE, "--out", "run").status == 0
    assert_true_leakage()


def test_a_bad_baseline_is_read_again(cli, links):
    def high_until_the_next_power_cycle(number, amperes):
        since_power_up = Path("run/scpi.log").read_text().partition("SOUR:VOLT 1.200000")[2]
        return amperes if ":OUTP OFF" in since_power_up else amperes + 3e-6

    misreading(links.core, high_until_the_next_power_cycle)
    assert cli(*LEAKAGE, "--out", "run").status == 0
    assert_true_leakage()


def test_a_baseline_that_stays_bad_is_never_stored(cli, links):
    misreading(links.core, lambda number, amperes: amperes + 30e-6)
    finished = cli(*LEAKAGE, "--out", "run")
    assert finished.status != 0 and "the empty socket draws 30" in finished.err
    links.core.replies = untouched
    assert cli("resume", "run").status == 0
    assert_true_leakage()


def test_a_bad_baseline_in_a_stored_run_is_measured_again_or_refused(cli, links):
    def spoil():
        facts = json.loads(Path("run/run.json").read_text())
        facts["baselines"][0]["current_a"] = 30e-6
        Path("run/run.json").write_text(json.dumps(facts | {"status": "interrupted"}))

    assert cli(*LEAKAGE, "--out", "run").status == 0
    table = Path("run/leakage.csv")
    table.write_text(table.read_text().replace(rows("leakage")[0]["baseline_a"], "3e-05"))
    spoil()
    finished = cli("resume", "run")
    assert finished.status == 2 and "which no empty socket draws" in finished.err
    table.write_text(table.read_text().splitlines(keepends=True)[0])
    assert cli("resume", "run").status == 0
    assert_true_leakage()


@pytest.mark.parametrize("key", [b":SENS:CURR:RANG 1", b":SENS:CURR:NULL:STAT ON"])
def test_a_key_pressed_on_the_meter_voids_the_reading(cli, tmp_path, key):
    options = ("--instrument", "core=e36312a", "--instrument", "meter=34465a")
    with serving(tmp_path, *options) as served, ExitStack() as stack:
        meter = proxied(served, stack).meter
        knob_while_reading(meter, key, 1e-4, 2e-4)
        assert cli(*LEAKAGE, "--out", "run").status == 0
    assert_true_leakage(within=0.04)
    assert "the meter" in rows("leakage", "bench_error")[0]["detail"]
