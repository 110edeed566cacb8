"""A run that a person has opened, edited or saved again resumes rightly, or is refused with the cause."""

import json
import re
import shutil
from contextlib import suppress

import pytest
from interrupting import StopAfter

from saberkit import InputError, Plan, resume, run_plan
from saberkit.virtual import VirtualBench
from saberkit_analysis import load_run

PLAN = Plan.of(
    chips=["007", "B"],
    steps=[
        {"test": "leakage"},
        {"test": "shmoo", "chips": ["007"], "ops": "keygen", "freq_hz": "100M:400M:25M", "search": "full"},
    ],
)


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stopped")
    with VirtualBench("sim:model") as lab, suppress(KeyboardInterrupt), lab.open() as bench:
        run_plan(bench, PLAN, folder, watcher=StopAfter(9), metadata={"virtual": lab.description})
    return folder


@pytest.fixture
def run(stopped, tmp_path):
    return shutil.copytree(stopped, tmp_path / "run")


def edit(path, change):
    path.write_bytes(change(path.read_text()).encode())


def edit_record(run, change):
    record = json.loads((run / "run.json").read_text())
    change(record)
    (run / "run.json").write_text(json.dumps(record))


def detail(line, text):
    def change(table):
        rows = [row.split(",") for row in table.split("\n")]
        rows[line][rows[0].index("detail")] = text
        return "\n".join(map(",".join, rows))

    return change


def without_column(name):
    def change(table):
        rows = [row.split(",") for row in table.splitlines()]
        place = rows[0].index(name)
        return "".join(",".join(row[:place] + row[place + 1 :]) + "\n" for row in rows)

    return change


def files(run):
    return {path.name: path.read_bytes() for path in run.iterdir()}


@pytest.mark.parametrize(
    "change",
    [
        detail(2, 'a 5" probe'),
        without_column("duration_s"),
        lambda table: "\ufeff" + table.replace("\n", "\r\n").replace("true", "TRUE"),
        lambda table: table.rstrip("\n"),
        lambda table: table + ",,,\n\n",
        lambda table: table.replace("step,chip", "Step,Chip"),
        lambda table: re.sub("(?m)^1,007,keygen,1.2,150000000.*\n", "", table),
        lambda table: table.replace("\n", ",mine\n"),
    ],
    ids=["quote", "column", "windows", "no-ending", "blank-rows", "case", "lost-row", "notes"],
)
def test_it_resumes_with_each_cell_measured_once(cli, run, change):
    edit(run / "shmoo.csv", change)
    finished = cli("resume", run)
    assert finished.status == 0, finished.err
    shmoo = load_run(run).shmoo
    assert sorted(shmoo.freq_hz) == list(PLAN.steps[1].freq_hz)
    assert shmoo.time_s.is_monotonic_increasing


def test_a_persons_own_column_is_kept(cli, run):
    edit(run / "shmoo.csv", lambda table: table.replace("\n", ",mine\n"))
    cli("resume", run)
    assert (run / "shmoo.csv").read_text().count("mine") == 9


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("shmoo.csv", detail(2, '"oops'), 'line 3 of .* stray "'),
        ("shmoo.csv", lambda table: detail(5, 'b"')(detail(2, '"a')(table)), 'line 3 of .* stray "'),
        ("leakage.csv", lambda table: table.replace(",007,", ",7,"), "no chip '7'"),
        ("shmoo.csv", lambda table: table.replace("125000000.0", "1.3E+08"), "may round numbers"),
        ("shmoo.csv", lambda table: table.replace(",", ";"), "changed the heading"),
        ("shmoo.csv", lambda table: table.replace("\n1,007", "\n5,007", 1), "no step 5"),
        ("shmoo.csv", lambda table: table.replace(",1.2,", ",,", 1), "line 2 .* as its vdd_v"),
        ("shmoo.csv", without_column("op"), "changed the heading"),
        ("run.json", lambda text: text.replace('"keygen"\n', '"encaps"\n'), "plan .* was edited"),
    ],
)
def test_it_is_refused_with_the_cause_and_left_as_it_is(cli, run, name, change, cause):
    edit(run / name, change)
    before = files(run)
    finished = cli("resume", run)
    assert (finished.status, files(run) == before) == (2, True)
    assert re.search(cause, finished.err)


def test_an_edited_plan_is_noticed_in_a_run_that_has_no_digest_of_it(cli, run):
    def reorder(record):
        del record["plan_sha256"]
        record["plan"]["steps"].reverse()

    edit_record(run, reorder)
    assert "not of the plan" in cli("resume", run).err


@pytest.mark.parametrize("value", [None, 5, "text", [], [5], {"a": 5}])
@pytest.mark.parametrize(
    "key", ["plan", "chip", "bench", "virtual", "baselines", "resumed", "bench_time_s", "tables"]
)
def test_no_damage_to_the_record_gives_a_traceback(cli, run, key, value, monkeypatch):
    monkeypatch.setattr("saberkit.experiments.lot.Lot.measure", lambda lot: None)
    edit_record(run, lambda record: record.update({key: value}))
    assert cli("resume", run).status in (0, 2, 3)


def test_new_rows_are_not_stamped_with_a_temperature_that_no_longer_holds(virtual, run):
    with virtual(temperature_c=60).open() as bench, pytest.raises(InputError, match="say 25 °C"):
        resume(bench, run)


def test_a_baseline_that_no_empty_socket_draws_is_measured_again(cli, run):
    edit_record(run, lambda record: record["baselines"][0].update(current_a=1.4e-4))
    assert cli("resume", run).status == 0
    (baseline,) = load_run(run).metadata["baselines"]
    assert baseline["current_a"] < 1e-6


def test_a_complete_run_that_has_lost_rows_is_reported_with_a_caution(cli, run):
    assert "lost" not in cli("resume", run).out
    edit(run / "shmoo.csv", lambda table: "".join(table.splitlines(keepends=True)[:-3]))
    assert "shmoo.csv has 10 rows, but the run wrote 13" in cli("report", run).err
