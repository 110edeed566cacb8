"""Tables as instruments and test floors write them, and the flags that a refusal prints."""

import csv
import json
import shlex

import pytest

from saberkit.cli import app
from saberkit_analysis import digest
from saberkit_base.columns import unit_of

BUFFER = """Style,Standard
Count,3
Reading,Unit,Range Digits,Origin,Value,Unit,Source Limit,Time
0.0000310,Amp DC,.0001,Main,0.9000000,Volt DC,F,09:00:01
0.0000770,Amp DC,.0001,Main,1.1000000,Volt DC,F,09:00:02
0.0001000,Amp DC,.0001,Main,1.3000000,Volt DC,T,09:00:03
"""
MARKDOWN = "# Speed\n\nAt room temperature, on one board.\n\n| Supply | **Maximum frequency** |\n|:--|--:|\n"
SWEEP = [("t", 0.9, 31e-6), ("t", 1.1, 77e-6)]
DIES = [("4", 1.1, 70e-6), ("5", 1.1, 90e-6)]
IDDQ = "DUT,Iddq at 1.1 V (uA)\n"
FMAX = [("t", 0.8, 95e6), ("t", 1.1, 402e6)]
COLUMNS = {
    "leakage": "chip vdd_v current_a",
    "fmax": "chip vdd_v fmax_hz",
    "shmoo": "op outcome detail",
    "power": "op vdd_v freq_hz power_w energy_j",
    "retention": "chip vdd_v outcome bad_bits",
}


@pytest.fixture
def run_import(tmp_path, capsys):
    """Gives the table's kind and its rows, or None and the refusal."""

    def run_import(content, flags=""):
        (tmp_path / "t.csv").write_text(content, encoding="utf-8")
        out = tmp_path / "run"
        status = app.run(
            ["import", str(tmp_path / "t.csv"), "--out", str(out), "--json", *shlex.split(flags)]
        )
        printed = capsys.readouterr()
        if status:
            assert (status, out.exists()) == (2, False)
            return None, printed.err
        table = json.loads(printed.out)["table"]
        rows = csv.DictReader((out / f"{table}.csv").read_text(encoding="utf-8").splitlines())
        return table, [
            tuple(
                float(row[key]) if unit_of(key) and row[key] else row[key] for key in COLUMNS[table].split()
            )
            for row in rows
            if row["outcome"] != "current_limited"
        ]

    return run_import


@pytest.mark.parametrize(
    ("content", "flags", "table", "rows"),
    [
        (BUFFER, "", "leakage", SWEEP),
        (
            "U[V]\ti_a[A]\ti_dmm[A]\ttemp[degC]\n0.9\t-nan\t3.1E-5\tNaN\n1.1\t-nan\t7.7E-5\t+NAN\n",
            "",
            "leakage",
            SWEEP,
        ),
        ("V (V),I (uA)\n-4e-4,-0.01\n0.8992,31\n1.1004,77\n", "", "leakage", [("t", 0, -1e-8), *SWEEP]),
        (IDDQ + "Lo limit,1\nHiLim,400\n4,70\n5,90\nmean+3sigma,122\nCpk,1.9\n", "", "leakage", DIES),
        (IDDQ + "4,70\n5,90\nreference,80\n", "--skip reference", "leakage", DIES),
        (IDDQ + "4,-70\n5,-90\n", "", "leakage", DIES),
        (IDDQ + "4,-70\n", "--as-written", "leakage", [("4", 1.1, -70e-6)]),
        ("DUT,Iddq at 1.1 V [x100 nA]\n4,700\n5,900\n", "", "leakage", DIES),
        ("DUT,Iddq at 1.1 V (\N{MULTIPLICATION SIGN}10⁻⁵ A)\n4,7\n5,9\n", "", "leakage", DIES),
        ("DUT,Iddq x10 (uA)\n4,700\n5,900\n", "--vdd 1.1 --current-unit 0.1uA", "leakage", DIES),
        (
            "split," + IDDQ + "fast,4,70\nslow,4,9\n",
            "",
            "leakage",
            [("fast/4", 1.1, 7e-5), ("slow/4", 1.1, 9e-6)],
        ),
        ("Puce;Tension (V);Fuite (uA)\n4;1,1;70\n5;1,1;90\n", "--column die=puce", "leakage", DIES),
        (
            "Vdd (V),Clock (MHz),Result\n1,5,Fail: no reply\n",
            "",
            "shmoo",
            [("test", "fail", "line 2: Fail: no reply")],
        ),
        ("Op no,Op name,V (V),f (MHz),P/F\n3,Decaps,1,5,P\n", "", "shmoo", [("decaps", "pass", "line 2")]),
        (MARKDOWN + "| 800 mV | 95 MHz |\n| 1.1 V | **402 MHz** |\n", "", "fmax", FMAX),
        ("Vdd (V),Fmax\nV,MHz\n0.8,95\n1.1,402\n", "", "fmax", FMAX),
        ("Vdd (V),0.8,1.1\nFmax (MHz),95,402\n", "", "fmax", FMAX),
        ("die,Fmax at 0.8 V (MHz),Fmax at 1.1 V (GHz)\nt,95,0.402\n", "", "fmax", FMAX),
        (
            "Vdd (V),A (MHz),B (MHz)\n0.8,95,fail\n",
            "--table fmax",
            "fmax",
            [("A", 0.8, 95e6), ("B", 0.8, "")],
        ),
        (
            "Operation,Vdd (V),Clock (MHz),Power (mW),Energy (uJ)\nKeyGen,1.1,100,12.5,0.9\n",
            "",
            "power",
            [("keygen", 1.1, 1e8, 0.0125, 9e-7)],
        ),
        (
            "Vdd (V),KeyGen (mW),Encaps (mW)\n1,2,3\n",
            "--freq 50M",
            "power",
            [("keygen", 1, 5e7, 0.002, ""), ("encaps", 1, 5e7, 0.003, "")],
        ),
        ("Vdd (V),f (MHz),Idd (mA)\n0.5,10,4\n", "--table power", "power", [("test", 0.5, 1e7, 0.002, "")]),
        (
            "Die,DRV (mV)\n1,310\n2,312\n",
            "",
            "retention",
            [("1", 0.31, "pass", ""), ("2", 0.312, "pass", "")],
        ),
        (
            "Vret,Bad bits\n400,0\n300,6\n",
            "--vdd-unit mV",
            "retention",
            [("t", 0.4, "pass", "0"), ("t", 0.3, "fail", "6")],
        ),
        (
            "Vret (V),A,B\n0.3,0,2\n",
            "--cells errors",
            "retention",
            [("A", 0.3, "pass", "0"), ("B", 0.3, "fail", "2")],
        ),
    ],
)
def test_tables_are_read(run_import, content, flags, table, rows):
    assert run_import(content, flags) == (table, rows)


@pytest.mark.parametrize(
    ("content", "table", "rows"),
    [
        ("Vdd (V),Bob's DMM (uA),SMU (uA)\n0.9,31,32\n1.1,77,78\n", "leakage", SWEEP),
        ("Vdd (V),I (uA),I (uA)\n0.9,31,32\n1.1,77,78\n", "leakage", SWEEP),
        (IDDQ + "4,70\n6,-9999.0\n5,90\n", "leakage", DIES),
        (IDDQ + "4,70\n6,-1\n5,90\n", "leakage", DIES),
        (
            "Bias," + IDDQ + "on,4,1\noff,4,2\non,5,3\noff,5,4\n",
            "leakage",
            [("on/4", 1.1, 1e-6), ("off/4", 1.1, 2e-6), ("on/5", 1.1, 3e-6), ("off/5", 1.1, 4e-6)],
        ),
        ("Vdd (V),Frequency (MHz)\n0.8,95\n1.1,402\n", "fmax", FMAX),
        ("Vdd (V),Fmax (MHz),Power (mW)\n0.8,95,1\n1.1,402,9\n", "fmax", FMAX),
        ("Vdd (V),Errors\n0.3,6\n", "retention", [("t", 0.3, "fail", "6")]),
    ],
)
def test_the_first_answer_that_a_refusal_prints_settles_it(run_import, content, table, rows):
    refused, message = run_import(content)
    assert refused is None
    assert run_import(content, message.split("Add one of:\n")[1].splitlines()[0]) == (table, rows)


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (IDDQ + "4,70\n", "--column chip=Nope", "no column 'Nope'"),
        (IDDQ + "4,70\n", "--column colour=DUT", "ROLE=HEADING"),
        ("DUT,Iddq x10 (uA)\n4,700\n", "--vdd 1.1", "--current-unit"),
        ("Vdd (V),Power (mW)\n1,2\n", "", "--freq"),
        ("Vdd (V),f (MHz),Static (uW)\n1,2,3\n", "", "--table power"),
    ],
)
def test_what_is_missing_is_named(run_import, content, flags, cause):
    assert cause in run_import(content, flags)[1]


def test_imported_fmax_reaches_the_report_without_cells(run_import, tmp_path):
    run_import("Vdd (V),Fmax (MHz)\n0.6,fail\n0.8,95\n1.1,>400\n")
    found = [(row["vdd_v"], row["fmax_hz"], row["limit"]) for row in digest(tmp_path / "run").summary["fmax"]]
    assert found == [(0.6, None, "chip"), (0.8, 95e6, "chip"), (1.1, 400e6, "grid")]
    assert len((tmp_path / "run" / "shmoo.csv").read_text().splitlines()) == 1
