"""The options of `report` that shape figures and tables for a paper."""

import json
from pathlib import Path

import pytest

from saberkit.cli.app import run


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("run.json").write_text(json.dumps({"format_version": 1, "simulated": True}))
    Path("power.csv").write_text("chip,op,vdd_v,freq_hz,power_w\nA,encaps,1.2,715e6,0.15\n")


def test_figures_for_a_paper():
    Path("mine.mplstyle").write_text("axes.prop_cycle: cycler('color', ['123456'])\n")
    assert (
        run(["report", ".", "--no-papers", "--no-titles", "--style", "mine.mplstyle", "--width", "12,7 cm"])
        == 0
    )
    svg = Path("figures/power.svg").read_text(encoding="utf-8")
    assert [text in svg for text in ('width="360pt"', "#123456", ">SIMULATED<")] == [True] * 3
    assert [text in svg for text in (">Power of A<", "Imran")] == [False] * 2
    assert not Path("tables/papers.csv").exists()


def test_the_labs_own_row_in_the_comparison():
    assert run(["report", ".", "--name", "This work", "--process", "0.13um", "--area", "0.31mm2"]) == 0
    assert "| This work | simulated | 130 | 0.31 | 1.2 | 715 |" in Path("tables/papers.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--width", "wide"], "in, mm, cm, pt"),
        (["--width", "89"], "as in 89mm"),
        (["--area", "0"], "above zero"),
        (["--area", "1,200"], "--area takes"),
        (["--style", "missing.mplstyle"], "cannot read missing.mplstyle"),
        (["--papers", "run.json", "--no-papers"], "contradict"),
    ],
)
def test_a_bad_option_names_its_cause(capsys, options, cause):
    assert run(["report", ".", *options]) == 2
    assert cause in capsys.readouterr().err
    assert not Path("report.html").exists()
