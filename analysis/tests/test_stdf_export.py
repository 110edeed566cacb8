"""The STDF export, read back by pystdf, which shares no code with the writer."""

from dataclasses import dataclass, replace

import pytest
from pystdf.IO import Parser
from synthetic_runs import leakage_rows, line, power_rows, write_run

from saberkit_analysis import export_stdf
from saberkit_base.errors import InputError
from saberkit_base.rows import LeakageRow, Outcome, Row


class Records(list):
    def __init__(self, path):
        with path.open("rb") as stream:
            parser = Parser(inp=stream)
            parser.addSink(self)
            parser.parse()

    def after_send(self, _, data):
        kind, values = data
        self.append({"kind": type(kind).__name__.upper(), **dict(zip(kind.fieldNames, values, strict=True))})

    def of(self, kind):
        return [record for record in self if record["kind"] == kind]


def test_every_result_reads_back(tmp_path):
    leakage, power = list(leakage_rows(2)), next(power_rows("die2"))
    attempts = line("P F B", "die1")
    attempts[1] = replace(attempts[1], wrong_bits=70_000, first_wrong_address=513, vector=7)
    spoiled = LeakageRow(chip="die1", vdd_v=1.0, outcome=Outcome.BENCH_ERROR)
    started = {"started": "2026-01-01T00:00:00+00:00", "bench_time_s": 60.5}
    records = Records(export_stdf(write_run(tmp_path, [*attempts, *leakage, spoiled, power], **started)))
    kinds = "FAR MIR PIR FTR FTR FTR PTR PTR PRR PIR PTR PTR PTR PTR PTR PTR PTR PRR HBR PCR MRR"
    assert " ".join(record["kind"] for record in records) == kinds
    assert records[0]["STDF_VER"] == 4
    assert (records[1]["START_T"], records[-1]["FINISH_T"]) == (1767225600, 1767225660)
    assert [(part["PART_ID"], part["NUM_TEST"]) for part in records.of("PRR")] == [("die1", 5), ("die2", 7)]

    passed, failed, unknown = records.of("FTR")
    assert (passed["TEST_FLG"], failed["TEST_FLG"], unknown["TEST_FLG"] & 0xC0) == (0, 0x80, 0x40)
    assert (failed["NUM_FAIL"], failed["REL_VADR"], failed["VECT_NAM"], failed["OPT_FLAG"]) == (
        70_000,
        513,
        "7",
        0xF5,
    )
    assert (failed["TEST_TXT"], failed["RSLT_TXT"]) == ("shmoo vdd_v=1.2 freq_hz=20000000 op=keygen", "wrong")

    first, lost, second, *figures = records.of("PTR")
    assert [first["RESULT"], second["RESULT"]] == pytest.approx([row.current_a for row in leakage])
    assert first["TEST_NUM"] == second["TEST_NUM"] != lost["TEST_NUM"]
    assert (first["UNITS"], first["TEST_FLG"] & 0x02, lost["TEST_FLG"] & 0x02) == ("A", 0, 0x02)
    for figure in figures:
        assert figure["RESULT"] == pytest.approx(
            getattr(power, figure["TEST_TXT"].split()[0]), abs=0, rel=1e-6
        )


@pytest.mark.parametrize("simulated", [True, False])
def test_simulated_is_said_in_the_lot_and_in_every_part(tmp_path, simulated):
    records = Records(export_stdf(write_run(tmp_path / "run", line("P"), simulated=simulated)))
    texts = [records[1]["LOT_ID"], records[1]["USER_TXT"], records.of("PRR")[0]["PART_TXT"]]
    assert ["simulated" in (text or "").lower() for text in texts] == [simulated] * 3


def test_names_that_stdf_cannot_hold_do_not_break_the_file(tmp_path):
    records = Records(export_stdf(write_run(tmp_path, line("P", "µ1") + line("P", "x" * 300, op="芯" * 99))))
    assert {part["PART_ID"] for part in records.of("PRR")} == {r"\xb51", "x" * 255}
    assert records[-1]["kind"] == "MRR"


@dataclass(frozen=True, kw_only=True)
class RailRow(Row):
    table = "rail"

    io_v: float
    current_a: float | None = None


def test_a_labs_own_table_its_temperatures_and_dead_dies_are_exported_and_the_rest_is_listed(tmp_path):
    rows = [RailRow(chip="A", vdd_v=1.2, io_v=2.5, current_a=1e-3, temperature_c=each) for each in (25, 85)]
    write_run(tmp_path, rows, simulated=False, basis="fpga", skipped={"B": "a short"})
    (tmp_path / "notes.csv").write_text("a,b\n")
    records = Records(export_stdf(tmp_path))
    assert [(each["TEST_TXT"], each["RESULT"], each["UNITS"]) for each in records.of("PTR")] == [
        (f"rail.current_a io_v=2.5 vdd_v=1.2 temperature_c={each}", pytest.approx(1e-3), "A")
        for each in (25, 85)
    ]
    assert [each["TEXT_DAT"] for each in records.of("DTR")] == ["Not exported: notes.csv"]
    dead = records.of("PRR")[1]
    assert (dead["PART_FLG"], dead["HARD_BIN"], dead["PART_TXT"]) == (
        8,
        2,
        "FPGA: measured on an FPGA; a short",
    )


def test_only_an_earlier_export_is_overwritten(tmp_path):
    write_run(tmp_path, line("P"))
    assert export_stdf(tmp_path) == export_stdf(tmp_path)
    with pytest.raises(InputError, match="not an STDF file"):
        export_stdf(tmp_path, tmp_path / "shmoo.csv")
