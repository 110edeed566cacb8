"""Tables as people save them read like clean ones, and a doubt is a question, never a guess."""

import csv
import zipfile

import openpyxl
import pytest
from synthetic_runs import line, write_run

from saberkit_analysis import ImportOptions, import_table
from saberkit_analysis.importing import melting, sheets
from saberkit_base.errors import InputError
from saberkit_base.store import RunWriter

SHMOO = {(0.9, 1e7, "pass"), (0.9, 2e7, "fail"), (1.2, 1e7, "pass"), (1.2, 2e7, "pass")}
LEAKAGE = {("A", 1.0, 1e-4), ("A", 1.2, 2.1e-4), ("B", 1.0, 1.5e-4), ("B", 1.2, 3e-4)}
LONG = "vdd (V),frequency (MHz),result\n0.9,10,pass\n0.9,20,fail\n1.2,10,pass\n1.2,20,pass\n"
BARE = "vcore, 10, 20,\n 1200, 0, 0,\n 900, 0, 1034,\n"
UNITS = {"vdd_unit": "mV", "freq_unit": "MHz"}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return import_table(path, tmp_path / "run", ImportOptions(**options))

    return read


def triples(frame, *columns):
    return set(frame[list(columns)].itertuples(index=False, name=None))


def workbook(tmp_path, **tables):
    book = openpyxl.Workbook()
    for name, rows in tables.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    return (tmp_path / "book.xlsx").read_bytes()


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (LONG, {}),
        (LONG.replace("\n", "\r\n").encode("utf-8-sig"), {}),
        (LONG.replace(",", "\t").encode("utf-16"), {}),
        ("sep=;\n" + LONG.replace(",", ";").replace(".", ","), {}),
        ("Shmoo of lot 7\nVoltage,1.2\n\n" + LONG.upper() + "\n,,\nEnd of report\n", {}),
        (
            LONG.replace("0.9,20", "vdd (V),frequency (MHz),result\n0.9,20").replace("0.9,10,pass\n", "")
            + "0.9,10,P",
            {},
        ),
        ("Supply,Clock,Errors\n(mV),[GHz],\n900,0.01,0\n900,0.02,7\n1200,1e-2,0\n1200,2.0E-02,0\n", {}),
        ("V,F,Passed\n900 mV,10M,TRUE\n0.9V,20 MHz,FALSE\n1.2 V,10MHz,yes\n1.2V,20000kHz,1\n", {}),
        ('vdd_mv,freq_hz,failed\n900,"10,000,000",0\n900,"20,000,000",1\n"1,200",1e7,0\n"1,200",2e7,0\n', {}),
        ("Vdd (V) \\ f (MHz),10,20\n0.9,P,F\n1.2,P,P\n", {}),
        ("f (MHz) / Vdd (V);0,9;1,2\n10;ok;ok\n20;NG;ok\n", {}),
        (",10 MHz,20 MHz\n0.9 V,✓,✗\n1.2 V,✓,✓\n", {}),
        ("Vdd (V),Frequency (MHz),\n,10,20\n0.9,1,0\n1.2,1,1\n", {"cells": "passfail"}),
        ("vdd [V],10,20,Fmax\n0.9,pass,fail,10\n1.2,pass,pass,20\nTotal,2,1\n", {"freq_unit": "mhz"}),
        (BARE, UNITS | {"cells": "errors"}),
        (BARE.replace("vcore", "MHz"), {"vdd_unit": "mV", "cells": "errors", "rows": "vdd"}),
        (BARE.replace("1034", '"1,034"'), UNITS | {"cells": "errors"}),
        (BARE.replace(",", " "), UNITS | {"cells": "errors"}),
        (",900,1200\n10,0,0\n20,3,0\n", UNITS | {"cells": "errors"}),
        (",10,20\n0.9,P,F\n1.2,P,P\n", {"vdd_unit": "V", "freq_unit": "MHz", "rows": "vdd"}),
        ("vdd (V);10;20\n0.900;P;F\n1.200;P;P\n", {"freq_unit": "MHz"}),
        ("vdd (mV);10;20\n900;P;F\n1.200;P;P\n", {"freq_unit": "MHz", "decimal": "comma"}),
        ("vdd (V),f (MHz),result\n0.9,10,P\n,20,F\n1.2,10,P\n,20,P\n", {}),
        ("vdd (V),f (MHz),result\n0.8996,10,P\n0.9003,20,F\n1.1998,10,P\n1.2001,20,P\n", {}),
        ("vdd,freq,value\n900,10,0\n900,20,4\n1200,10,0\n1200,20,0\n", UNITS | {"cells": "errors"}),
        ("vdd (V),freq (MHz),KeyGen\n0.9,10,P\n0.9,20,F\n1.2,10,P\n1.2,20,P\n", {}),
    ],
)
def test_shmoo_forms(read, content, options):
    run = read(content, **options)
    assert triples(run.shmoo, "vdd_v", "freq_hz", "outcome") == SHMOO
    assert not run.simulated


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("chip,vdd (V),leakage (mA)\nA,1.0,0.1\nA,1.2,0.21\nB,1.0,0.15\nB,1.2,0.3\n", {}),
        (
            "Die;VDD [mV];Iddq [µA]\nA;1000;100\n;1200;210\nB;1000;150\n;1200;300\nMean;;190\n".encode(
                "cp1252"
            ),
            {},
        ),
        ("chip,1.0 V,1.2 V\nA,100,210\nB,150,300\n", {"current_unit": "uA"}),
        ("Leakage (µA)\nchip,1.0 V,1.2 V\nA,100,210\nB,150,300\n", {}),
        ("Chip ID,Leakage @ 1.0V (mA),Leakage @ 1.2V (uA)\nA,0.1,210\nB,0.15,300\n", {}),
        ("Vdd (V),A (mA),B (mA),Mean (mA)\n1.0,0.1,0.15,0.125\n1.2,0.21,0.3,0.255\n", {}),
        ("1.0 V,1.2 V,chip\n100,210,A\n150,300,B\n", {"current_unit": "uA"}),
        ("Iddq (uA),1.0 V,1.2 V\nA,100,210\nB,150,300\n", {}),
        ("Vdd (V),A,B\n1.0,0.1,0.15\n1.2,0.21,0.3\n", {"current_unit": "mA"}),
        ("chip,A,A,B,B\nvdd (V),1.0,1.2,1.0,1.2\nleakage (mA),0.1,0.21,0.15,0.3\n", {}),
        ("chip,vdd (V),Iddq,unit\nA,1,100,uA\nA,1.2,0.21,mA\nB,1,150,uA\nB,1.2,0.3,mA\n", {}),
        ("chip,vdd (V),I (mA)\nA,0.9998,0.1\nA,1.2003,0.21\nB,1.001,0.15\nB,1.1999,0.3\n", {}),
        ("lot,chip,1 V,1.2 V\nX,A,100,210\nX,B,150,300\nX,Mean value,125,255\n", {"current_unit": "uA"}),
        (",1V,1.2V\nA,100 uA,0.21 mA\nB,150 µA,3e-4 A\n", {}),
    ],
)
def test_leakage_forms(read, content, options):
    assert triples(read(content, **options).leakage, "chip", "vdd_v", "current_a") == LEAKAGE


@pytest.mark.parametrize(
    ("content", "options", "chips"),
    [
        ("chip,Leakage at 1.2 V (mA)\n007,0.1\nNA,0.2\n#3,0.3\n=1+1,0.4\n", {}, ["007", "NA", "#3", "=1+1"]),
        ("Leakage (mA)\n0,1\n0,2\n", {"vdd_v": 1.2}, ["line 2", "line 3"]),
        ("vdd (V),current (mA)\n1.2,0.1\n1.2,0.2\n", {}, ["line 2", "line 3"]),
        ("vdd (V),current (mA)\n1.0,0.1\n1.2,0.2\n", {}, ["table", "table"]),
        ("wafer,die,vdd (V),I (mA)\n1,7,1.2,0.1\n2,7,1.2,0.2\n", {}, ["1/7", "2/7"]),
        ("wafer,die,vdd (V),I (mA)\n1,7,1.2,0.1\n2,8,1.2,0.2\n", {}, ["7", "8"]),
        ("chip,vdd (V),I (mA)\nA,1.2000000477,0.1\n", {}, ["A"]),
        ("vdd (V),1,2\n1.2,0.1,0.2\n", {"current_unit": "mA"}, ["1", "2"]),
    ],
)
def test_dies_keep_their_names_and_stay_apart(read, content, options, chips):
    rows = read(content, **options).leakage
    assert rows["chip"].tolist() == chips
    assert rows["vdd_v"].iloc[-1] == 1.2


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (BARE, {}, "(?s)--vdd-unit.*--freq-unit.*--cells"),
        (BARE, UNITS, "--cells errors"),
        (BARE, UNITS | {"cells": "passfail"}, "line 3.*'1034' is neither 1 nor 0"),
        (BARE, UNITS | {"cells": "errors", "vdd_unit": "V"}, "line 2.*1.2 kV.*--vdd-unit"),
        (BARE, UNITS | {"cells": "counts"}, "--cells must be errors or passfail"),
        (BARE, {"freq_unit": "mV"}, "--freq-unit must be Hz"),
        (BARE.replace("vcore", "MHz"), {"vdd_unit": "mV", "cells": "errors"}, "0.02 V.*--rows"),
        (BARE.replace("10,", "#REF!,"), UNITS | {"cells": "errors"}, "column 2 has data"),
        ("chip,I at 1.2 V cold (mA),I at 1.2 V hot (mA)\nA,1,9\n", {}, "import them apart"),
        ("Puce,Tension,Fuite\nA,1.2,200\nB,1.2,300\n", {}, "no header"),
        (LONG, {"vdd_unit": "mV"}, "contradicts --vdd-unit"),
        (LONG, {"vdd_v": 1.0}, "--vdd does not apply"),
        (LONG.replace("pass", "1").replace("fail", "0"), {}, "--cells"),
        (LONG.replace("fail", "X"), {}, "line 3.*'X' is neither"),
        (LONG.replace("0.9,20", "0.9,twenty"), {}, "line 3.*not a value in Hz"),
        (LONG.replace("0.9,20", "0.9,-20"), {}, "line 3"),
        (LONG.replace("0.9,20", ",20"), {}, "line 3"),
        (LONG.replace("0.9,20", '"0.9,20'), {}, "line 3.*never closed"),
        (LONG.replace("0.9", "0,9"), {}, "line 2 has 4 cells"),
        (LONG + "die 2\n" + LONG, {}, "second header"),
        ("vdd (V),voltage (V),f (MHz),result\n1,1,1,P\n", {}, "same quantity"),
        (",10,20\n0.9,P,F\n", {"vdd_unit": "V", "freq_unit": "MHz"}, "--rows"),
        ('chip,vdd (V),leakage (uA)\nA,1,"1,200"\n', {}, "1.2 or 1200.*--decimal"),
        ("chip;vdd (V);leakage (uA)\nA;1;1.200\n", {}, "--decimal"),
        ("chip,vdd (V),leakage\nA,1.2,0.2\n", {}, "--current-unit"),
        ("chip,leakage (mA)\nA,0.2\n", {}, "--vdd 1.2V"),
        ("chip,vdd (V),leakage (mA)\nA,1.2,9.9e37\n", {}, "line 2"),
        ("vdd (V),f (MHz),current (mA)\n1.2,100,20\n", {}, "no column of results"),
        ("vdd (V),f (MHz),temp (°C),result\n1,1,25,P\n1,1,85,F\n", {}, "(?s)25 and 85 °C.*--temperature"),
        ("vdd (V),f (MHz),status,errors\n1.2,10,OK,0\n1.2,20,OK,12\n", {}, "line 3.*fails by 'errors'"),
        ("vdd (V),f (MHz),pass,fail\n1.2,10,1,0\n1.2,20,1,2\n", {}, "line 3.*fails by 'fail'"),
        (BARE + "Die 2\n1200,0,5\n", UNITS | {"cells": "errors"}, "line 5.*second header or title"),
        ("vcore 10 20 30\n1200 0    5\n", UNITS | {"cells": "errors"}, "line 2 has too few cells"),
        ("vdd (V),I 25C (mA),I 85C (mA)\n1.2,0.2,2\n", {}, "same quantity"),
        ("chip,vdd (V),low (mA),high (mA)\nA,1.2,0.2,2\n", {}, "same quantity"),
        ("chip,leakage (mA)\nA,0.2\nB,0.4\n,0.3\n", {"vdd_v": 1.2}, "line 4.*may be a sum"),
        (LONG + "1.2,,P\n1.2,30,P\n1.2,,F\n", {}, "line 6.*not a value in Hz"),
        (BARE.replace(" 10,", " n/a,"), UNITS | {"cells": "errors"}, "column 2 has data"),
        (LONG.split("\n")[0], {}, "no results"),
        ("", {}, "no header"),
        (b"\x89PNG\0\0", {}, "neither text"),
        (b"\xd0\xcf\x11\xe0", {}, "save it as xlsx"),
        (b"PK\x03\x04 cut short", {}, "damaged"),
    ],
)
def test_doubts_and_mistakes_are_named_and_nothing_is_written(read, tmp_path, content, options, cause):
    with pytest.raises(InputError, match=cause):
        read(content, **options)
    assert not (tmp_path / "run").exists()


def test_what_is_left_out_is_said(read):
    run = read(
        "vdd (V),f (MHz),T (K),result,who\n1,1,298.15,P,me\n1,2,298,,me\n1,1,358,F,me\nsigned off\n",
        temperature_c=25,
    )
    assert run.shmoo["temperature_c"].tolist() == [25]
    notes = " ".join(run.metadata["imported"]["notes"])
    assert all(part in notes for part in ("who", "5 (signed off)", "1 blank result", "other temperatures"))


@pytest.mark.parametrize("heading", ["id", "Test #", "t"])
def test_a_line_counter_is_no_chip_operation_or_temperature(read, heading):
    run = read(f"{heading},vdd (V),f (MHz),result\n1,1.2,10,P\n2,1.2,20,F\n30,1.2,30,P\n")
    assert run.fmax()["fmax_hz"].tolist() == [1e7]


def test_a_fine_sweep_of_set_voltages_is_not_rounded(read):
    run = read("vdd (mV),10 MHz,20 MHz\n699,F,F\n700,P,F\n701,P,P\n")
    assert set(run.shmoo["vdd_v"]) == {0.699, 0.7, 0.701}


def test_a_spoiled_leakage_reading_is_no_figure_but_one_past_a_limit_is(read):
    run = read("chip,I (mA),status\nA,0.2,ok\nB,100,bench_error\nC,9,fail\n", vdd_v=1.2)
    assert run.leakage_per_die()["chip"].tolist() == ["A", "C"]


def test_a_column_known_only_by_its_unit_is_said(read):
    run = read("chip,Limit (mA),Reading\nA,10,0.2\n", vdd_v=1.2)
    assert "'Limit (mA)'" in run.metadata["imported"]["notes"][0]


def test_a_workbook_with_titles_and_several_sheets(read, tmp_path):
    table = [
        ["Lot 7"],
        [],
        [None, "Vdd (V)", "10 MHz", "20 MHz"],
        [None, 0.9, "P", "F"],
        [None, 0.4 * 3, "P", "P"],
    ]
    data = workbook(tmp_path, Notes=[["by us"]], Cold=table[:-1], Hot=table)
    with pytest.raises(InputError, match=r"(?s)Cold and Hot.*--sheet"):
        read(data)
    assert triples(read(data, sheet="hot").shmoo, "vdd_v", "freq_hz", "outcome") == SHMOO


def test_a_stored_number_is_never_read_as_thousands(read, tmp_path):
    data = workbook(tmp_path, S=[["chip", "leakage (mA)"], [1, 1.125], [2, "0,5"]])
    assert triples(read(data, vdd_v=1.2).leakage, "chip", "current_a") == {("1", 1.125e-3), ("2", 5e-4)}


def test_a_formula_without_a_value_is_not_a_blank(read, tmp_path):
    with pytest.raises(InputError, match="=B2"):
        read(workbook(tmp_path, S=[["chip", "leakage (mA)"], [1, 1], [2, "=B2*2"]]), vdd_v=1.2)


def test_size_limits(read, tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as stream:
        stream.truncate(sheets.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 50,000,000 bytes"):
        import_table(tmp_path / "huge.csv", tmp_path / "run")
    monkeypatch.setattr(melting, "MAX_READINGS", 3)
    with pytest.raises(InputError, match="limit of 3 results"):
        read(LONG)
    monkeypatch.setattr(sheets, "MAX_UNPACKED_BYTES", 999)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * 1000)
    with pytest.raises(InputError, match="unpacks"):
        import_table(tmp_path / "big.xlsx", tmp_path / "run")


def test_the_kits_own_table_comes_back_and_stays_simulated(tmp_path):
    write_run(tmp_path / "ours", line("P PF H B", chip="=A"))
    run = import_table(tmp_path / "ours" / "shmoo.csv", tmp_path / "again")
    assert run.simulated
    assert set(run.shmoo["chip"]) == {"=A"}
    assert run.shmoo["outcome"].tolist() == ["pass", "pass", "wrong", "hang", "bench_error"]
    assert run.shmoo["attempt"].tolist() == [0, 0, 1, 0, 0]


def test_a_run_is_never_overwritten(read, tmp_path):
    RunWriter.create(tmp_path / "run", simulated=True, plan={}).close()
    with pytest.raises(InputError, match="already holds a run"):
        read(LONG)


def test_real_shmoos_import_cell_for_cell(shared, tmp_path):
    files = sorted((shared / "real-shmoos").glob("*/*/*.csv"))
    assert len(files) == 18
    for number, path in enumerate(files):
        head, *body = (
            [cell.strip() for cell in row[:-1]] for row in csv.reader(path.read_text().splitlines())
        )
        cells = {
            (int(row[0]) / 1000, int(mhz) * 1e6, int(bits))
            for row in body
            for mhz, bits in zip(head[1:], row[1:], strict=True)
        }
        run = import_table(path, tmp_path / str(number), ImportOptions(**UNITS, cells="errors"))
        assert triples(run.shmoo, "vdd_v", "freq_hz", "wrong_bits") == cells
        for vdd_v, fmax_hz in triples(run.fmax().fillna({"fmax_hz": 9e6}), "vdd_v", "fmax_hz"):
            assert (
                fmax_hz
                == min((hz for volts, hz, bits in cells if volts == vdd_v and bits), default=45e6) - 1e6
            )
