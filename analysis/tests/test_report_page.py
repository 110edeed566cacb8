"""The report's files and figures."""

import csv
import json
import re
import statistics
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import Image
from synthetic_runs import (
    HOSTILE,
    OPS,
    leakage_rows,
    line,
    power_rows,
    true_fmax,
    write_estimate,
    write_run,
)

from saberkit_analysis import digest, import_table, write_report
from saberkit_analysis.figures.shmoo import LOOKS
from saberkit_analysis.grids import Cell
from saberkit_base.errors import InputError
from saberkit_base.rows import LeakageRow, Outcome, PowerRow


def test_the_summary_follows_the_contract(demo):
    summary = json.loads(json.dumps(demo.summary, allow_nan=False))
    assert summary["simulated"] is True
    assert len(summary["fmax"]) == 3 * 17
    for row in summary["fmax"]:
        truth = min(true_fmax(row["op"], row["vdd_v"]), 900e6)
        assert row["fmax_hz"] is None if truth == 0 else abs(row["fmax_hz"] - truth) < 10e6
    currents = [row.current_a for row in leakage_rows()]
    expected = {"n": 25, "mean_a": statistics.mean(currents), "std_a": statistics.stdev(currents)}
    assert {key: summary["leakage"][key] for key in expected} == pytest.approx(expected, rel=1e-9)
    keys = ("chip", "op", "vdd_v", "freq_hz")
    found = {tuple(row[key] for key in keys): row["power_w"] for row in summary["power"]}
    assert found == pytest.approx(
        {tuple(getattr(row, key) for key in keys): row.power_w for row in power_rows("die1")}
    )


def test_every_figure_is_a_column_wide_in_three_formats_and_stamped(demo):
    figures = demo.path.parent / "figures"
    shmoos = {f"shmoo-{op}" for op in (*OPS, "combined")}
    names = shmoos | {"fmax", "leakage", "leakage-voltage", "operations", "power", "energy"}
    assert {path.name for path in figures.iterdir()} == {
        f"{name}.{kind}" for name in names for kind in ("pdf", "svg", "png")
    }
    for name in names:
        pdf, svg = (
            (figures / f"{name}.pdf").read_bytes(),
            (figures / f"{name}.svg").read_text(encoding="utf-8"),
        )
        assert re.search(rb"/MediaBox \[ 0 0 252 ", pdf)
        assert b"/Type3" not in pdf
        assert 'width="252pt"' in svg
        assert ">SIMULATED</text>" in svg
        with Image.open(figures / f"{name}.png") as png:
            assert png.width / png.info["dpi"][0] == pytest.approx(3.5, abs=0.01)
            corner = np.asarray(png.convert("RGB"))[: png.width // 14, png.width // 2 :]
        assert (corner == (0xA3, 0x3A, 0)).all(axis=2).sum() > 500, f"{name}.png has no stamp"


def test_every_table_says_simulated_in_every_format(demo):
    tables = list((demo.path.parent / "tables").glob("*.csv"))
    assert len(tables) == 10
    for path in tables:
        assert "true" in {
            row["simulated"] for row in csv.DictReader(path.read_text(encoding="utf-8").splitlines())
        }
        for suffix in (".md", ".tex"):
            assert "simulated" in path.with_suffix(suffix).read_text(encoding="utf-8")
        assert path.with_suffix(".tex").read_bytes().isascii()


def test_silicon_is_not_stamped_and_a_mixture_says_so(overlay):
    stamps = {
        path.stem: re.findall(r">([A-Z ]*SIMULATED)</text>", path.read_text(encoding="utf-8"))
        for path in overlay.path.parent.glob("figures/*.svg")
    }
    assert (stamps["leakage"], stamps["yield-25-c"], stamps["fmax-dies"]) == ([], [], ["PARTLY SIMULATED"])
    assert stamps["shmoo-b-simulated-85-c-keygen"] == ["SIMULATED"]


def test_cell_states_differ_in_greyscale():
    def lightness(look):
        linear = np.array(to_rgb(look.colour)) ** 2.2
        return 116 * (linear @ [0.2126, 0.7152, 0.0722]) ** (1 / 3) - 16

    for state, look in LOOKS.items():
        for other in (LOOKS[each] for each in Cell if each > state):
            assert look.mark != other.mark or abs(lightness(look) - lightness(other)) > 7


def test_users_text_stays_text_in_tables(overlay):
    tables = overlay.path.parent / "tables"
    assert f"'{HOSTILE}" in [
        row["chip"] for row in csv.DictReader((tables / "fmax.csv").read_text().splitlines())
    ]
    latex, markdown = ((tables / f"fmax.{kind}").read_text(encoding="utf-8") for kind in ("tex", "md"))
    assert r"\$\textbackslash{}input\{x\}\$ 50\%\_a\textbar{}b" in latex
    assert r"\<img" in markdown
    assert (
        len({len(re.findall(r"(?<!\\)\|", row)) for row in markdown.splitlines() if row.startswith("|")}) == 1
    )


def test_estimates_are_compared_corner_by_corner(demo):
    rows = {(row["corner"], row["quantity"]): row for row in demo.summary["estimates"]}
    assert rows["typ", "Fmax"]["ratio"] == pytest.approx(710e6 / true_fmax("encaps", 1.2))
    assert rows["typ", "Leakage"]["reference"] == pytest.approx(1.8e-4)
    assert rows["slow", "Fmax"]["remark"] == "interpolated in voltage; run at 25 °C"
    assert rows["slow", "Fmax"]["measured"] == pytest.approx(true_fmax("encaps", 1.08), abs=10e6)
    assert rows["fast", "Leakage"]["measured"] is None
    assert "Estimate, extrapolated" in (demo.path.parent / "figures" / "fmax.svg").read_text(encoding="utf-8")


def test_only_different_dies_under_the_same_conditions_are_pooled(tmp_path):
    rows = list(leakage_rows(6))
    monday, tuesday = write_run(tmp_path / "monday", rows[:4]), write_run(tmp_path / "tuesday", rows[4:])
    others = [
        write_run(tmp_path / "again", rows[:1]),
        write_run(tmp_path / "hot", [replace(rows[0], chip="X")], temperature_c=85),
        write_run(tmp_path / "silicon", [replace(rows[0], chip="Y")], simulated=False),
    ]
    summary = digest([monday, tuesday, monday, *others]).summary
    assert [fit["n"] for fit in summary["leakage_fits"]] == [6, 1, 1, 1]
    assert summary["leakage"]["n"] == 6


def test_cautions_name_what_qualifies_the_figures(tmp_path):
    lost = PowerRow(chip="A", op="keygen", vdd_v=1.0, freq_hz=1e8, outcome=Outcome.BENCH_ERROR)
    good = next(power_rows("A"))
    retried = [replace(lost, vdd_v=good.vdd_v, freq_hz=good.freq_hz), good]
    rows = [*line("P F P"), *line("P L L", vdd_v=1.1), *leakage_rows(2, [1.0]), lost, *retried]
    check = {"set_hz": 1e7, "measured_hz": 9e6, "agrees": False}
    run = write_run(
        tmp_path / "run",
        rows,
        status="interrupted",
        skipped={"9": "a short"},
        clock_check=check,
        chip={"core": "wide"},
    )
    found = digest(run, estimates=[write_estimate(tmp_path / "estimate.json")])
    causes = [
        "unfinished",
        "chip 9 (a short)",
        "timed at 9 MHz",
        "2 shmoo attempts",
        "passed again",
        "limits Fmax",
        "nominal",
        "1 leakage or power",
        "of wide",
    ]
    assert [cause in caution for cause, caution in zip(causes, found.cautions, strict=True)] == [True] * 9
    assert found.summary["leakage"] == {"vdd_v": 1.2, "n": 0, "mean_a": None, "std_a": None}
    assert [row["vdd_v"] for row in found.summary["power"] + found.summary["not_measured"]] == [1.2, 1.0]


@pytest.mark.parametrize(
    "rows",
    [
        [],
        [*line("B"), LeakageRow(chip="A", vdd_v=1.2, outcome=Outcome.BENCH_ERROR)],
        [
            *line("F", "A"),
            *line("F", "B"),
            *(LeakageRow(chip=chip, vdd_v=1.2, current_a=0.0) for chip in "AB"),
        ],
        [PowerRow(chip="A", op="_mine", vdd_v=1.2, freq_hz=1e8, outcome=Outcome.PASS, power_w=0.1)],
    ],
    ids=["empty", "only bench errors", "dead chips", "power without energy"],
)
def test_a_run_with_next_to_nothing_reports_what_it_has(tmp_path, rows):
    report = write_report(write_run(tmp_path, rows, status="running"))
    page = re.sub(r"(?s)<(script|style).*?</\1>|base64,[^\"]*", "", report.path.read_text(encoding="utf-8"))
    assert "unfinished" in page
    assert not re.search(r"\b(nan|inf|None\b(?!:))\b", page)
    json.dumps(report.summary, allow_nan=False)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (lambda run: {"chips": ["Z"]}, "no run has a chip called 'Z'"),
        (lambda run: {"yield_at": [(0.9, 1e8)]}, "the voltages are 1.2 V"),
        (lambda run: {"estimates": [run / "run.json"]}, "saberkit estimate --json"),
        (lambda run: {"out": run / "run.json"}, "is a file"),
    ],
)
def test_a_bad_request_writes_nothing(tmp_path, options, cause):
    before = set(write_run(tmp_path, line("P F")).iterdir())
    with pytest.raises(InputError, match=cause):
        write_report(tmp_path, **options(tmp_path))
    assert set(tmp_path.iterdir()) == before


def test_an_imported_run_says_so_and_is_not_called_simulated(tmp_path):
    (tmp_path / "old.csv").write_text("vdd (V),10 MHz,20 MHz\n1.2,P,F\n")
    import_table(tmp_path / "old.csv", tmp_path / "old")
    text = write_report(tmp_path / "old").path.read_text(encoding="utf-8")
    assert "The data of old were imported, not measured with this kit." in text
    assert 'class="tag">simulated' not in text
    assert "Imran" not in text


def test_pooled_runs_are_named_by_a_folder_that_holds_just_them(tmp_path):
    folders = [
        write_run(tmp_path / place / die, line("P F", chip=die)) for place in ("cold", "hot") for die in "AB"
    ]
    assert [run["group"] for run in digest(folders).summary["runs"]] == ["cold", "cold", "hot", "hot"]
