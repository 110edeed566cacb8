"""`report`, `import` and `export` from the command line."""

import json
import re
import shutil
from pathlib import Path

import pytest

from saberkit.cli.app import run

ROOT = Path(__file__).resolve().parents[3]
EXAMPLE = ROOT / "measurements" / "simulated-run"


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("die7.csv").write_text("vcore, 10, 20, 30,\n 1200, 0, 0, 5,\n 900, 1, 0, 1034,\n")
    return ["import", "die7.csv", "--out", "run"]


def test_a_table_goes_from_import_to_report_and_export(table, capsys):
    assert run([*table, "--vdd-unit", "mV", "--freq-unit", "MHz", "--cells", "errors"]) == 0
    assert capsys.readouterr().out == "Imported 6 shmoo rows to run\n"
    assert run(["report", "run", "--json", "--yield-at", "1200mV@20M"]) == 0
    summary = json.loads(capsys.readouterr().out)
    found = [(row["chip"], row["vdd_v"], row["fmax_hz"], row["highest_pass_hz"]) for row in summary["fmax"]]
    assert found == [("die7", 0.9, None, 20e6), ("die7", 1.2, 20e6, None)]
    assert (summary["simulated"], summary["yield"][0]["share"]) == (False, 1)
    assert "die7.csv" in Path("run/report.html").read_text(encoding="utf-8")
    assert run(["export", "run", "--json"]) == 0
    assert Path(json.loads(capsys.readouterr().out)["out"]).read_bytes().startswith(b"\x02\x00\x00\x0a")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["import", "die7.csv", "--out", "run"], "--vdd-unit"),
        (["import", "missing.csv", "--out", "run"], "cannot read missing.csv"),
        (["report", "run"], "not a run folder"),
        (["report", "run", "--yield-at", "700MHz"], "1.2V@700MHz"),
        (["export", "die7.csv"], "not a run folder"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(table, capsys, command, cause):
    assert run(command) == 2
    printed = capsys.readouterr()
    assert (printed.out, cause in printed.err) == ("", True)
    assert not Path("run").exists()


def test_the_stored_run_of_format_1_opens_whole(tmp_path, capsys):
    """Never make this run again: it stands for the runs that users already have."""
    folder = shutil.copytree(EXAMPLE, tmp_path / "run")
    assert run(["report", str(folder), "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["simulated"]
    assert not summary["cautions"]
    nominal = [row["fmax_hz"] for row in summary["fmax"] if (row["chip"], row["vdd_v"]) == ("1", 1.2)]
    assert nominal == pytest.approx([770e6, 715e6, 840e6], abs=3e6)
    assert (summary["leakage"]["n"], len(summary["vmin"]), len(summary["power"])) == (25, 3, 18)


def test_the_manuals_example_runs(monkeypatch, capsys):
    (example,) = re.findall(
        r"(?s)```python\n(.*?)```", (ROOT / "docs" / "run-format.md").read_text(encoding="utf-8")
    )
    monkeypatch.chdir(ROOT)
    exec(example, {})
    assert "encaps" in capsys.readouterr().out
