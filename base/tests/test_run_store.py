"""The run folder survives crashes, full disks, second writers and awkward text."""

import csv
import json
import subprocess
import sys

import pytest

from saberkit_base.errors import InputError, SaberkitError
from saberkit_base.record import read_metadata
from saberkit_base.rows import LeakageRow, Outcome, PowerRow, ShmooRow
from saberkit_base.store import RunWriter

AWKWARD = [
    "=1+1",
    "007",
    "NA",
    'a,"b"',
    "two\nlines",
    "cr\r\nlf",
    "'quoted",
    "'=x",
    "-5",
    "@x",
    "µ 芯片",
    " x ",
]


def attempt(chip="A", **changes):
    fields = {"op": "keygen", "vdd_v": 0.1 + 0.2, "freq_hz": 1e9 / 3, "outcome": Outcome.PASS}
    return ShmooRow(chip=chip, **fields | changes)


def create(folder):
    return RunWriter.create(folder, simulated=True, plan={})


def test_rows_round_trip_exactly(tmp_path):
    rows = [attempt(chip, detail=chip, vector=3) for chip in AWKWARD]
    leakage = LeakageRow(chip="A", vdd_v=1.2, current_a=-1e-9 / 3)
    with create(tmp_path) as run:
        run.append(*rows, leakage)
    with RunWriter.reopen(tmp_path) as run:
        assert (run.rows(ShmooRow), run.rows(LeakageRow), run.rows(PowerRow)) == (rows, [leakage], [])


def test_no_text_cell_is_a_formula_and_every_row_says_simulated(tmp_path):
    with create(tmp_path) as run:
        run.append(*map(attempt, AWKWARD))
    with (tmp_path / "shmoo.csv").open(newline="", encoding="utf-8") as stream:
        records = list(csv.DictReader(stream))
    assert not any(record["chip"].startswith(tuple("=+-@")) for record in records)
    assert [record["simulated"] for record in records] == ["true"] * len(AWKWARD)


def test_a_table_cut_at_any_byte_is_repaired(tmp_path):
    rows = [attempt(), attempt('µ\n"x"\n')]
    with create(tmp_path) as run:
        run.append(rows[0])
        first = (tmp_path / "shmoo.csv").stat().st_size
        run.append(rows[1])
    data = (tmp_path / "shmoo.csv").read_bytes()
    for size in [0, 9, *range(first - 2, len(data) - 1)]:
        (tmp_path / "shmoo.csv").write_bytes(data[:size])
        with RunWriter.reopen(tmp_path) as run:
            run.append(attempt("B"))
            assert run.rows(ShmooRow) == [*rows[: size >= first - 1], attempt("B")]


def test_a_full_disk_leaves_no_partial_row(tmp_path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with create(tmp_path) as run:
        run.append(attempt())
        before = (tmp_path / "shmoo.csv").read_bytes()
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 10, limits[1]))
        try:
            with pytest.raises(SaberkitError, match="earlier rows are safe"):
                run.append(attempt())
            with pytest.raises(SaberkitError, match=r"run\.json"):
                run.update(error="x" * 1000)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (tmp_path / "shmoo.csv").read_bytes() == before
    assert read_metadata(tmp_path)["error"] is None


def test_the_lock_keeps_others_out_until_its_holder_is_killed(tmp_path):
    script = (
        "import sys; from saberkit_base.store import RunWriter;"
        "run = RunWriter.create(sys.argv[1], simulated=True, plan={});"
        "print('pandas' in sys.modules, flush=True); input()"
    )
    command = [sys.executable, "-c", script, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        assert holder.stdout.readline() == "False\n"
        with pytest.raises(InputError, match="in use"):
            RunWriter.reopen(tmp_path)
        holder.kill()
    with RunWriter.reopen(tmp_path) as run:
        assert run.metadata["status"] == "running"


def test_check_free_names_the_cause_and_changes_nothing(tmp_path):
    RunWriter.check_free(tmp_path / "new" / "deeper")
    assert not list(tmp_path.iterdir())
    create(tmp_path).close()
    with pytest.raises(InputError, match="already holds a run"):
        RunWriter.check_free(tmp_path)
    with pytest.raises(InputError, match="is a file"):
        RunWriter.check_free(tmp_path / "run.json" / "below")
    with pytest.raises(InputError, match="too long"):
        RunWriter.check_free(tmp_path / ("x" * 300))


def test_a_table_that_another_program_rewrote_is_left_alone(tmp_path):
    create(tmp_path).close()
    (tmp_path / "shmoo.csv").write_text("chip;op\nA;keygen")
    with pytest.raises(InputError, match="another program"):
        RunWriter.reopen(tmp_path)
    assert (tmp_path / "shmoo.csv").read_text() == "chip;op\nA;keygen"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps({"format_version": 2, "simulated": True}), "upgrade saberkit"),
        (json.dumps({"format_version": 1}), "simulated"),
        ("{}", "format_version"),
        ("[]", "JSON object"),
        ("{", "not valid JSON"),
    ],
)
def test_bad_metadata_is_refused(tmp_path, content, cause):
    (tmp_path / "run.json").write_text(content)
    with pytest.raises(InputError, match=cause):
        read_metadata(tmp_path)
