"""The comparison table, footnotes, and LaTeX under a real TeX."""

import csv
import re
import subprocess
from dataclasses import replace

import pytest
from synthetic_runs import leakage_rows, line, power_rows, write_estimate, write_run

from saberkit_analysis import Design
from saberkit_analysis.report.digest import open_study
from saberkit_analysis.report.topics import topics_of
from saberkit_base.errors import InputError
from saberkit_base.rows import Outcome, PowerRow

OWN_LIST = """
include = ["zhu2021"]
[[papers]]
label = "Müller 2025"
silicon = true
note = "Without its RAM."
[[papers.points]]
freq_hz = 100e6
cycles = [1000, 2000, 3000]
power_w = 1e-3
"""


def tables_of(runs, **options):
    study = open_study(runs, **options)
    return {table.name: table for topic in topics_of(study) for table in topic.tables(study) if table}


def rows_of(table):
    return list(csv.DictReader(table.files()["csv"].decode().splitlines()))


def test_the_comparison_takes_the_labs_own_design_and_papers(tmp_path):
    (tmp_path / "papers.toml").write_text(OWN_LIST.replace("\n", "\r\n"), encoding="utf-8-sig")
    run = write_run(tmp_path / "run", power_rows("A", [(1.2, 1e8)]), simulated=False)
    table = tables_of(run, papers=tmp_path / "papers.toml", design=Design("This work", 28, 0.25))["papers"]
    ours, theirs, included = rows_of(table)
    assert [ours[key] for key in ("design", "process_nm", "area_mm2")] == ["This work", "28.0", "0.25"]
    assert (theirs["design"], float(theirs["decaps_energy_j"])) == ("Müller 2025", pytest.approx(3e-8))
    assert included["design"] == "Zhu 2021"
    assert (table.rows[1][0], table.notes[4]) == ("Müller 2025ᵇ", "ᵇ Without its RAM.")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("zhu2021", "zhu", "the kit's papers are imran2022"),
        ("1000, ", "", "one for each of keygen, encaps, decaps"),
        ("100e6", "-1", "freq_hz"),
        ("power_w", "power", "power"),
        ("[[papers]]", "[[papers]", "not valid TOML"),
        ("silicon", "a." * 20_000 + "b", "limit"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_list_of_papers_names_the_cause(tmp_path, old, new, cause):
    (tmp_path / "papers.toml").write_text(OWN_LIST.replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        open_study(write_run(tmp_path / "run", []), papers=tmp_path / "papers.toml")


def test_another_variant_is_compared_and_named(tmp_path):
    write_run(tmp_path, power_rows("A", [(1.2, 715e6)]), simulated=False, variant="firesaber")
    tables = tables_of(tmp_path)
    variants = {row["design"]: (row["variant"], row["keygen_cycles"]) for row in rows_of(tables["papers"])}
    assert [variants[name] for name in ("A", "Zhu 2021", "Imran 2022")] == [
        ("firesaber", "3200.0"),
        ("firesaber", "1716.0"),
        ("saber", "7154.0"),
    ]
    assert "Variant" in [column.heading for column in tables["papers"].columns]
    assert "published-chip" not in tables


def test_a_simulated_energy_is_not_set_beside_a_papers_and_the_cell_says_why(tmp_path):
    table = tables_of(write_run(tmp_path, power_rows("A", [(1.2, 715e6)])))["papers"]
    assert rows_of(table)[0]["encaps_energy_j"] == ""
    words, mark = table.rows[0][-1][:-1], table.rows[0][-1][-1]
    assert words == "not compared"
    assert [note for note in table.notes if note.startswith(f"{mark} A simulated energy")]


def test_the_power_table_says_how_it_was_read_and_why_a_cell_is_empty(tmp_path):
    first, second, _ = (
        replace(row, range_a=0.1, integration_s=0.02, samples=10) for row in power_rows("A", [(1.2, 1e8)])
    )
    instruments = {
        "core": {"identity": "Rigol,DP832,1,2"},
        "meter": {"identity": "Keysight,34465A,1,2"},
        "io": {"resource": "GPIB::1"},
    }
    write_run(tmp_path, [replace(first, io_power_w=1e-3), second], instruments=instruments)
    table = tables_of(tmp_path)["power"]
    assert (
        "Core current: Keysight 34465A; range 100 mA; integration time 20 ms; 10 samples a point."
        in table.notes
    )
    assert table.rows[1][-1] == "\N{EN DASH}ᵃ"
    assert table.notes[-1].startswith("ᵃ No I/O power: the I/O supply's reading")


@pytest.fixture(scope="module")
def latex_tables(tmp_path_factory):
    """Every kind of table, from two runs with awkward names, one of them too long for a page."""
    folder = tmp_path_factory.mktemp("latex")
    chips = ["芯片一号", r"Müller_50%&$\input{x}^~", "칩😀Ж", "W" * 60]
    points = [(1.2, 715e6), (1.2, 160e6), (0.7, 1e7)]
    detail = "the supply did not answer, and then it did not answer again, " * 3
    rows = [
        *(row for chip in chips for row in line("P F P", chip)),
        *leakage_rows(60),
        *(replace(row, io_power_w=1e-3, vdd_pin_v=1.1999) for row in power_rows(chips[0], points)),
        PowerRow(
            chip=chips[1], op="keygen", vdd_v=1, freq_hz=1e8, outcome=Outcome.BENCH_ERROR, detail=detail
        ),
    ]
    runs = [
        write_run(folder / "monday", rows, simulated=False, skipped={"9": detail}),
        write_run(folder / "hot", power_rows("A", points), temperature_c=85, variant="lightsaber"),
    ]
    options = {"yield_at": [(1.2, 1e7)], "estimates": [write_estimate(folder / "estimate.json")]}
    tables = tables_of(runs, design=Design("我们的设计", 65, 0.3), **options)
    assert len(tables) == 12
    return {name: table.files()["tex"] for name, table in tables.items()}


@pytest.mark.parametrize(
    ("options", "packages"),
    # Without graphicx nothing can be scaled down, so each table must fit as it stands.
    [("twocolumn", "booktabs"), ("onecolumn", "booktabs,graphicx,CJKutf8")],
)
def test_every_latex_table_compiles_and_fits_its_column(need, tmp_path, latex_tables, options, packages):
    for name, text in latex_tables.items():
        # Debian packs each CJK font apart, and the tests install the one for simplified Chinese.
        (tmp_path / f"{name}.tex").write_bytes(text.replace(b"{mj}", b"{}"))
    body = "".join(rf"\typeout{{TABLE {name}}}\input{{./{name}.tex}}\clearpage" for name in latex_tables)
    preamble = rf"\documentclass[{options}]{{article}}\usepackage{{{packages}}}"
    (tmp_path / "main.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    command = [need("pdflatex"), "-interaction=nonstopmode", "-no-shell-escape", "main.tex"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False
    )
    assert done.returncode == 0, done.stdout[-3000:]
    parts = [part.split(maxsplit=1) for part in done.stdout.split("TABLE ")[1:]]
    assert {
        name: found for name, log in parts if (found := re.findall(r"Overfull.*|Float too large.*", log))
    } == {}
    assert ("gbsn" in done.stdout) == ("CJKutf8" in packages)
