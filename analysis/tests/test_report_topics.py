"""What a report says of a lab's own table and chip, of temperatures, and of runs that lost dies or rows."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from synthetic_runs import OWN_CHIP, leakage_rows, line, power_rows, write_run

from saberkit_analysis import digest, draw_figures, load_run, write_report
from saberkit_base.errors import InputError
from saberkit_base.rows import LeakageRow, Outcome, PowerRow, Row


@dataclass(frozen=True, kw_only=True)
class RailRow(Row):
    table = "io_sweep"

    io_v: float
    current_a: float | None = None
    current_u95_a: float | None = None
    steady: bool | None = None


@dataclass(frozen=True, kw_only=True)
class StatedRow(Row):
    table = "fmax"

    op: str
    vdd_v: float
    fmax_hz: float | None = None
    limit: str = "chip"


def rail_rows(chip="A", temperature_c=None):
    return [
        RailRow(
            chip=chip, vdd_v=1.2, io_v=v, current_a=v * 1e-4, current_u95_a=1e-6, temperature_c=temperature_c
        )
        for v in (1.8, 2.0, 2.5)
    ]


def edit_record(folder, change):
    record = json.loads((folder / "run.json").read_text())
    change(record)
    (folder / "run.json").write_text(json.dumps(record))


def words(folder):
    """All the text that a report wrote, but for the page's script and embedded files."""
    files = [path for path in folder.rglob("*.*") if path.suffix in (".svg", ".md", ".tex", ".csv", ".html")]
    text = "\n".join(path.read_text(encoding="utf-8") for path in files)
    return re.sub(r"(?s)<(script|style).*?</\1>|[A-Za-z0-9+/]{60,}", "", text)


def test_a_labs_own_table_gets_a_table_and_a_figure_and_its_code_is_never_run(tmp_path):
    spoiled = RailRow(chip="A", vdd_v=1.2, io_v=2.7, current_a=float("nan"), outcome=Outcome.BENCH_ERROR)
    write_run(tmp_path, [*rail_rows(), spoiled])
    (tmp_path / "code").mkdir()
    for name in ("io_sweep.py", "code/io_sweep.py"):
        (tmp_path / name).write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (tmp_path / "my notes.CSV").write_text("a,b\n1,2\n")
    report = write_report(tmp_path)
    assert "| A | 2.0 | 1.2 | 200.0 ± 1.0 | pass |" in (tmp_path / "tables/io_sweep.md").read_text("utf-8")
    assert ">I/O supply (V)<" in (tmp_path / "figures/io_sweep.svg").read_text("utf-8")
    assert [row["current_a"] for row in report.summary["tables"]["io_sweep"]][2:] == [2.5e-4, None]
    assert report.summary["runs"][0]["unread_files"] == ["my notes.CSV"]
    assert ["my notes.CSV" in report.cautions[0], "1 of 4 rows" in report.cautions[1]] == [True, True]
    assert report.findings == ["I/O sweep: 4 rows (simulated). Stored in io_sweep.csv, on 1 die."]
    assert not (tmp_path / "ran").exists()
    json.dumps(report.summary, allow_nan=False)


def test_a_line_of_such_a_table_keeps_to_one_die_and_one_temperature(tmp_path):
    write_run(tmp_path, [*rail_rows("A", 25), *rail_rows("B", 25), *rail_rows("A", 85)])
    figure = draw_figures(tmp_path)["io_sweep"]
    assert [len(each.get_xdata()) for each in figure.axes[0].lines] == [3, 3, 3]
    assert [text.get_text() for text in figure.legends[0].texts] == ["A, 25 °C", "B, 25 °C", "A, 85 °C"]


@pytest.mark.parametrize(
    "plot",
    [None, {"x": "gone", "y": ["current_a"]}, {"x": "chip", "y": ["steady", "detail"], "log_y": True}],
)
def test_an_odd_plot_hint_loses_no_row(tmp_path, plot):
    write_run(tmp_path, rail_rows())
    edit_record(tmp_path, lambda record: record["tables"]["io_sweep"].update(plot=plot))
    write_report(tmp_path)
    assert len((tmp_path / "tables/io_sweep.csv").read_text().splitlines()) == 4


def test_another_chip_on_an_fpga_is_reported_as_itself(tmp_path):
    rows = [
        *(row for op in OWN_CHIP["operations"] for v in (0.9, 1.0) for row in line("P P F", op=op, vdd_v=v)),
        *(LeakageRow(chip="A", vdd_v=v, current_a=v * 1e-3) for v in (0.9, 1.0)),
        PowerRow(chip="A", op="FIR", vdd_v=0.9, freq_hz=1e7, power_w=1e-3, energy_j=1e-9, latency_s=1e-6),
    ]
    run = write_run(tmp_path / "run", rows, simulated=False, basis="fpga", chip=OWN_CHIP)
    edit_record(run, lambda record: record["plan"].pop("variant"))
    report = write_report(run, tmp_path / "out")
    assert report.findings[0].startswith("Fmax at 0.9 V: 20 MHz (FPGA). On A: FIR filter 20 MHz and IIR")
    assert (report.summary["leakage"]["vdd_v"], report.summary["leakage"]["n"]) == (0.9, 1)
    assert (report.summary["simulated"], report.summary["power"][0]["basis"]) == (False, "fpga")
    text = words(tmp_path / "out") + json.dumps(report.summary | {"report": "", "runs": ""})
    assert re.findall(r"(?i)saber(?!kit)|imran|keygen|encaps|silicon|1\.2 V", text) == []
    for figure in (tmp_path / "out/figures").glob("*.svg"):
        assert ">FPGA</text>" in figure.read_text("utf-8")


def test_temperatures_are_never_mixed(tmp_path):
    def at(celsius, cells, scale):
        rows = [
            *line(cells),
            *leakage_rows(3, median_a=2e-4 * scale),
            *power_rows("A", static_a=2e-4 * scale),
        ]
        return [replace(row, temperature_c=celsius) for row in rows]

    write_run(
        tmp_path, [*at(85, "P F F", 8), *at(-40, "P P P F", 0.1), *at(25, "P P F", 1)], temperature_c=None
    )
    found = digest(tmp_path, yield_at=[(1.2, 2e7)]).summary
    assert [(row["temperature_c"], row["fmax_hz"]) for row in found["fmax"]] == [
        (-40, 3e7),
        (25, 2e7),
        (85, 1e7),
    ]
    assert [(row["temperature_c"], row["share"]) for row in found["yield"]] == [(-40, 1), (25, 1), (85, 0)]
    means = {
        fit["temperature_c"]: fit["mean_a"] / found["leakage"]["mean_a"] for fit in found["leakage_fits"]
    }
    assert means == pytest.approx({-40: 0.1, 25: 1, 85: 8})
    for key, each in (("power", 9), ("minimum_energy", 3)):
        assert [row["temperature_c"] for row in found[key]] == [-40] * each + [25] * each + [85] * each
    assert load_run(tmp_path).leakage_per_die()["readings"].tolist() == [1] * 9


def test_readings_of_temperature_in_an_old_import_do_not_split_its_dies(tmp_path):
    rows = [replace(row, temperature_c=24.8 + 0.1 * index) for index, row in enumerate(leakage_rows(4))]
    write_run(tmp_path, rows, imported={"file": "old.csv"})
    edit_record(tmp_path, lambda record: record.pop("tables"))
    (fit,) = digest(tmp_path).summary["leakage_fits"]
    assert (fit["n"], fit["temperature_c"], fit["measured_temperature_c"]) == (4, 25, pytest.approx(24.95))


def test_a_die_that_was_given_up_counts_against_the_yield(tmp_path):
    dead = {f"D{index}": "it never answered" for index in range(5)}
    write_run(tmp_path, [row for die in range(20) for row in line("P P F", chip=f"A{die}")], skipped=dead)
    found = digest(tmp_path, yield_at=[(1.2, 1e7)])
    assert [found.summary["yield"][0][key] for key in ("passed", "failed", "unknown", "share")] == [
        20,
        5,
        0,
        0.8,
    ]
    assert {row["chip"]: row["reason"] for row in found.summary["given_up"]} == dead
    assert "5 of 25" in found.findings[-2]
    assert "10 MHz: 80 %" in found.findings[-1]


def test_dead_dies_beside_one_shmoo_give_a_range_and_no_false_share(tmp_path):
    write_run(tmp_path, [*leakage_rows(9), *line("P F", chip="die1")], skipped={"die10": "a short"})
    assert "10 MHz: 10 to 90 %" in " ".join(digest(tmp_path, yield_at=[(1.2, 1e7)]).findings)


def test_a_die_that_a_later_run_measured_is_not_held_against_the_lot(tmp_path):
    first = write_run(tmp_path / "first", line("P F"), skipped={"B": "badly seated"})
    again = write_run(tmp_path / "again", line("P F", chip="B"))
    assert digest([first, again], yield_at=[(1.2, 1e7)]).summary["yield"][0]["share"] == 1


def drop_last_row(path):
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))


@pytest.mark.parametrize("lose", [drop_last_row, Path.unlink])
def test_a_complete_run_that_lost_rows_says_so_in_its_tables_too(tmp_path, lose):
    write_run(tmp_path, [*leakage_rows(3), *line("P F")])
    edit_record(tmp_path, lambda record: record["tables"]["leakage"].update(rows=3))
    assert digest(tmp_path).cautions == []
    lose(tmp_path / "leakage.csv")
    (caution,) = write_report(tmp_path).cautions
    assert re.fullmatch(r"Rows have been lost: leakage.csv has [02] rows, but the run wrote 3\.", caution)
    assert caution in (tmp_path / "tables/fmax.md").read_text("utf-8")


@pytest.mark.parametrize("table", ["leakage", "power", "shmoo"])
def test_a_run_that_counted_no_rows_is_held_against_its_plan(tmp_path, table):
    for path in (Path(__file__).parents[2] / "measurements/simulated-run").glob("*.*"):
        (tmp_path / path.name).write_bytes(path.read_bytes())
    edit_record(tmp_path, lambda record: record.pop("tables", None))
    assert not [caution for caution in digest(tmp_path).cautions if "lost" in caution]
    rows = (tmp_path / f"{table}.csv").read_text().splitlines(keepends=True)
    (tmp_path / f"{table}.csv").write_text("".join(row for row in rows if ",1.0," not in row))
    assert [caution for caution in digest(tmp_path).cautions if "lost" in caution and table in caution]


def test_rows_swallowed_by_stray_quotes_are_not_dropped_in_silence(tmp_path):
    write_run(tmp_path, [replace(row, detail="note") for row in leakage_rows(4)])
    text = (tmp_path / "leakage.csv").read_text()
    (tmp_path / "leakage.csv").write_text(text.replace("note", '"odd', 1).replace("note", 'odd"', 1))
    with pytest.raises(InputError, match="stray"):
        load_run(tmp_path)


def test_headlines_are_true(tmp_path):
    power = list(power_rows("A", [(1.2, 25e6)]))
    program = replace(power[0], op="my_loop", power_w=9.0, energy_j=9.0)
    chip = {"estimated_cycles": ["encaps"]}
    shmoo = [
        *line("P P F", op="encaps"),
        *line("P F", op="encaps", vdd_v=1.0),
        *line("F", op="encaps", vdd_v=0.9),
    ]
    found = digest(write_run(tmp_path, [*shmoo, *power, program], chip=chip))
    _, lowest, watts, joules = found.findings
    assert lowest.startswith("Lowest working supply: 1 V at 10 MHz")
    assert lowest.endswith("At 0.9 V it failed even at 10 MHz.")
    assert watts.startswith(f"Power of Encaps at 1.2 V, 25 MHz: {power[1].power_w * 1e3:.3f} mW")
    assert "above the 20 MHz Fmax of Encaps, but under the shmoo's first failure, at 30 MHz" in watts
    assert joules.startswith(f"Energy of Encaps at 1.2 V, 25 MHz: {power[1].energy_j * 1e6:.3f} µJ")
    assert "estimated, not counted" in joules
    assert found.cautions == [
        "The cycles of Encaps are a model's estimate, and so are the latency and energy."
    ]


def test_an_old_run_on_the_model_is_known_to_have_estimated_a_programs_cycles(tmp_path):
    rows = list(power_rows("A", [(1.2, 1e7)]))
    write_run(tmp_path, [*rows, replace(rows[0], op="mine")], tester={"level": "sim:model"})
    assert digest(tmp_path).cautions[0].startswith("The cycles of mine are a model's estimate")


def test_a_stated_fmax_shows_as_a_searched_one_does(tmp_path):
    stated = {"A": (5e8, "chip"), "B": (3e8, "chip"), "C": (None, "chip"), "D": (3e8, "grid")}
    rows = [
        StatedRow(chip=k, op="test", vdd_v=1.2, fmax_hz=hz, limit=limit) for k, (hz, limit) in stated.items()
    ]
    report = write_report(write_run(tmp_path, rows), yield_at=[(1.2, 4e8)])
    assert [(row["fmax_hz"], row["limit"]) for row in report.summary["fmax"]] == list(stated.values())
    assert [report.summary["yield"][0][key] for key in ("passed", "failed", "unknown")] == [1, 2, 1]
    assert {path.stem for path in tmp_path.glob("figures/*")} == {"fmax-dies", "fmax-a"}


def test_the_numbers_do_not_wait_for_matplotlib(tmp_path):
    write_run(tmp_path, [*line("P F"), *rail_rows(), *power_rows("A")])
    code = "import sys, saberkit_analysis as a; a.digest(sys.argv[1]); sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, tmp_path], check=True)
