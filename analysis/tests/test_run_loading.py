"""`load_run` on runs that are unfinished, saved again by a spreadsheet, or damaged."""

import json
import re

import pandas as pd
import pytest
from synthetic_runs import leakage_rows, line, write_run

from saberkit_analysis import frames, load_run
from saberkit_base.errors import InputError


def edit(folder, name, change):
    changed = change((folder / name).read_text(encoding="utf-8"))
    (folder / name).write_bytes(changed.encode() if isinstance(changed, str) else changed)


def test_names_stay_text(tmp_path):
    chips = ["007", "7", "NA", "nan", "=1+1", "1e3", "a,b", "two\r\nlines", "'x", "芯片"]
    run = load_run(write_run(tmp_path, [row for chip in chips for row in line("P", chip)]))
    assert run.shmoo["chip"].tolist() == chips
    assert sorted(run.fmax()["chip"]) == sorted(chips)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace(",", "\t").encode("utf-16"),
        lambda text: text.replace(",", ";").replace(".", ",").replace("true", "TRUE"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.rstrip(),
        lambda text: text.replace("pass", "PASS").replace("chip", "Chip") + "\n,,,\n",
    ],
)
def test_a_table_that_a_spreadsheet_saved_reads_the_same(tmp_path, resave):
    before = load_run(write_run(tmp_path, leakage_rows(3))).leakage
    edit(tmp_path, "leakage.csv", resave)
    pd.testing.assert_frame_equal(load_run(tmp_path).leakage, before)


def test_a_row_cut_anywhere_is_left_out_and_the_file_is_untouched(tmp_path):
    write_run(tmp_path, leakage_rows(2), status="running")
    data = (tmp_path / "leakage.csv").read_bytes()
    for size in range(len(data) - 2, data.rindex(b"\n0,") + 1, -9):
        (tmp_path / "leakage.csv").write_bytes(data[:size])
        run = load_run(tmp_path)
        assert (len(run.leakage), run.sources[1].torn) == (1, True)
        assert (tmp_path / "leakage.csv").read_bytes() == data[:size]


def test_the_least_that_a_run_folder_can_hold(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format_version": 1, "simulated": False}))
    (tmp_path / "shmoo.csv").write_text(
        "chip,op,vdd_v,freq_hz,outcome\n1,keygen,1.2,1e7,pass\n1,keygen,1.2,2e7,fail"
    )
    run = load_run(tmp_path)
    assert run.fmax()[["chip", "fmax_hz", "limit"]].to_numpy().tolist() == [["1", 1e7, "chip"]]
    assert run.power.empty
    assert "energy_j" in run.power


def test_editing_run_json_does_not_hide_a_simulation(tmp_path):
    write_run(tmp_path, line("P"))
    edit(tmp_path, "run.json", lambda text: text.replace('"simulated": true', '"simulated": false'))
    assert load_run(tmp_path).simulated


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("wrong,", "maybe,", "row 3 .* the outcome 'maybe'"),
        ("20000000.0", "fast", "row 3 .* 'fast' as its freq_hz"),
        ("20000000.0", "inf", "row 3 .* as its freq_hz"),
        ("20000000.0", "", "row 3 .* has no freq_hz"),
        ("wrong,", "wrong,,", "damaged"),
        ("vdd_v", "volts", "no column vdd_v"),
    ],
)
def test_damage_is_named(tmp_path, old, new, cause):
    write_run(tmp_path, line("P F"))
    edit(tmp_path, "shmoo.csv", lambda text: re.sub(f"(?<=,){old}", new, text))
    with pytest.raises(InputError, match=cause):
        load_run(tmp_path)


def test_a_table_past_the_limit_is_refused_before_it_is_parsed(tmp_path):
    write_run(tmp_path, [])
    edit(tmp_path, "shmoo.csv", lambda text: text + "x\n" * (frames.MAX_ROWS + 1))
    with pytest.raises(InputError, match="limit of 3,000,000 rows"):
        load_run(tmp_path)


BY_HAND = "chip,op,vdd_v,freq_hz,outcome\nµ,keygen,1.2,1e8,pass\nµ,keygen,1.2,2e8,wrong\n"


def by_hand(folder, name, data):
    (folder / "run.json").write_text('{"format_version": 1, "simulated": false}')
    (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return load_run(folder)


@pytest.mark.parametrize(
    "data",
    [
        BY_HAND.replace(",", ", "),
        BY_HAND.replace("\n", ",,\n"),
        BY_HAND.replace("keygen", " KeyGen "),
        BY_HAND.replace("1.2", '"1,2"'),
        "sep=;\n" + BY_HAND.replace(",", ";").replace("1.2", '"1,2"'),
        "Lot 7\n\n" + BY_HAND,
        "vdd_v;chip;op;freq_hz;outcome\n1,2;µ;keygen;100000000;pass\n",
        (BY_HAND + "µ").encode()[:-1],
    ],
)
def test_another_programs_shmoo_reads_however_it_was_saved(tmp_path, data):
    found = by_hand(tmp_path, "shmoo.csv", data).fmax()
    assert found[["chip", "op", "vdd_v", "fmax_hz"]].to_numpy().tolist() == [["µ", "keygen", 1.2, 1e8]]


def test_a_comma_that_may_mark_thousands_is_refused_by_its_row(tmp_path):
    with pytest.raises(InputError, match=r"row 4 .* '200,000' as its freq_hz"):
        by_hand(tmp_path, "shmoo.csv", "Lot 7\n" + BY_HAND.replace("2e8", '"200,000"'))


@pytest.mark.parametrize("separator", [";", "\t"])
def test_such_a_comma_is_no_decimal_mark_between_other_separators_either(tmp_path, separator):
    with pytest.raises(InputError, match=r"row 3 .* '200,000' as its freq_hz"):
        by_hand(tmp_path, "shmoo.csv", BY_HAND.replace(",", separator).replace("2e8", "200,000"))


def test_the_cell_with_a_thousands_separator_is_blamed_and_not_the_first_of_its_column(tmp_path):
    data = "chip;vdd_v;current_a;time_s\nA;1,2;0,001;54,8\nB;1,2;0,001;1.020,9\n"
    with pytest.raises(InputError, match=r"row 3 .* '1.020,9' as its time_s; use no thousands"):
        by_hand(tmp_path, "leakage.csv", data)


def test_power_and_leakage_need_their_figure_but_no_outcome(tmp_path):
    run = by_hand(tmp_path, "power.csv", "chip,op,vdd_v,freq_hz,power_w\nA,keygen,1.2,1e8,0.1\n")
    assert run.power_points()["power_w"].tolist() == [0.1]
    with pytest.raises(InputError, match="no column current_a"):
        by_hand(tmp_path, "leakage.csv", "chip,vdd_v,leak\nA,1.2,1e-4\n")
