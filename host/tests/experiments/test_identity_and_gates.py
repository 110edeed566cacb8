"""What our chip says of itself, and forcing its clock gates open."""

import json
from dataclasses import replace

import pytest

import saberkit
from saberkit import BenchConfig, BenchError, InputError, tomlfile
from saberkit.profiles.identity import Identity, read_identity
from saberkit.tester import session
from saberkit.virtual.model import chip as model
from saberkit.virtual.silicon import BUILT_IN, SiliconProfile
from saberkit_base.record import Basis, read_record

POWER = ("power", "--bench", "sim:model", "--vdd", "1.2", "--freq", "100M", "--op", "idle,encaps")


@pytest.mark.parametrize("backend", ["sim:model", "sim:rtl"])
def test_the_firmware_opens_the_gates_for_every_kind_of_access(virtual, need, backend):
    if backend == "sim:rtl":
        need("verilator")
    lab = virtual(backend, open_gates=True)
    with lab.open() as bench:
        assert saberkit.keygen(bench).pk
        assert bench.identity == Identity("schoolbook", gates_open=True)
        tester, job = bench.tester, bench.chip.job("keygen", 0)
        actions = [
            lambda: tester.write(0, [1]),
            lambda: tester.fill(0, 2, 1),
            lambda: tester.read(0, 1),
            lambda: tester.run(job.opcode, 1),
            lambda: tester.count_cycles(job.opcode, 10_000),
            lambda: (tester.loop_start(0), tester.reset()),
        ]

        def clk1_edges(action):
            before = lab._board.logic.clk1_edges
            action()
            return lab._board.logic.clk1_edges - before

        with_key = list(map(clk1_edges, actions))
        tester.open_gates(False)
        assert with_key == [clk1_edges(action) + 33 for action in actions]


@pytest.mark.parametrize("options", [{"chip_profile": "published"}, {"faults": ["empty-socket"]}])
def test_nothing_else_has_an_identity(virtual, options):
    with virtual(**options).open() as bench:
        bench.power_up()
        assert read_identity(bench.tester) is None


def test_the_report_says_what_gating_saves(cli, virtual, tmp_path):
    assert cli(*POWER, "--out", "gated").status == 0
    opened = cli(*POWER, "--open-gates", "--out", "open")
    assert "The clock gates were forced open" in opened.out
    assert read_record(tmp_path / "open").chip.open_gates
    summary = json.loads(cli("report", "gated", "open", "--json").out)
    die = virtual().truth()
    assert {row["op"] for row in summary["gating"]} == {"idle", "encaps"}
    for row in summary["gating"]:
        assert row["saved_w"] == pytest.approx(die.open_gates_capacitance_f * 1.2**2 * 100e6, rel=0.02)
        assert row["saved_share"] == pytest.approx(row["saved_w"] / row["open_power_w"])
    assert "| Idle |" in (tmp_path / "gated/tables/gating.md").read_text()


def test_the_gates_stay_open_after_the_tester_reboots(virtual):
    lab = virtual(open_gates=True)
    with lab.open() as bench:
        bench.tester.initialise()
        bench.power_up()
        bench.clk2.slow()
        bench.tester.loop_start(0)
        assert lab._board.logic.gates_open


def test_gates_that_cannot_be_opened_are_refused(virtual, monkeypatch):
    with pytest.raises(InputError, match="only the chip of the profile saberkit"):
        virtual(chip_profile="published", open_gates=True).open().open()
    with pytest.raises(BenchError, match=r"Firmware 0\.1\.0 cannot open the clock gates"):
        virtual(firmware="0.1.0", open_gates=True).open().open()
    monkeypatch.setattr(model, "OPEN_GATES_KEY", 0)
    with virtual(open_gates=True).open() as bench, pytest.raises(InputError, match="does not confirm"):
        saberkit.keygen(bench)


def test_a_core_that_is_not_the_bench_files_is_pointed_out(virtual):
    lab = virtual(core="wide")
    lab.config = lab.config.model_copy(update={"chip": lab.config.chip.changed(core="toomcook")})
    with lab.open() as bench:
        saberkit.keygen(bench)
    assert any("its core is wide, not toomcook" in warning for warning in lab.attendant.warnings)


@pytest.fixture
def board_with(virtual, monkeypatch, tmp_path):
    """Writes the bench file of a Nucleo that passes for real, wired straight to a self-powered design."""
    greet = session._parse_greeting
    monkeypatch.setattr(session, "_parse_greeting", lambda reply: replace(greet(reply), simulated=False))

    def wire(fpga):
        monkeypatch.setattr(model, "Identity", lambda *design, **state: Identity(*design, fpga, **state))
        lab = virtual(board="A", served=True)
        lab.power_up(freq_hz=None)
        keys = {"self_powered": True, "tester": {"port": lab.config.tester.port}}
        (tmp_path / "bench.toml").write_text(tomlfile.validate(BenchConfig, keys).to_toml())

    return wire


def test_the_stand_in_is_never_called_silicon(board_with, cli, tmp_path):
    board_with(fpga=True)
    sweep = "shmoo --freq 5M,10M --op keygen --out sweep"
    for command in ("bringup", "kat --count 1", "diagnose", sweep, "report sweep"):
        done = cli(*command.split())
        assert done.status == 0 and "FPGA" in done.out and "silicon" not in done.out + done.err, command
    assert read_record(tmp_path / "sweep").basis is Basis.FPGA


@pytest.mark.parametrize(
    "command",
    [
        "power --vdd 1.2 --freq 10M --out run",
        "leakage --out run",
        "retention --vdd 0.3 --out run",
        "shmoo --vdd 0.8,1.2 --freq 10M --out run",
        "keygen --vdd 0.8",
    ],
)
def test_the_test_boards_rails_give_no_figure_of_the_stand_in(cli, monkeypatch, tmp_path, command):
    monkeypatch.setattr(model, "Identity", lambda *design, **state: Identity(*design, True, **state))
    refused = cli(*command.split(), "--bench", "sim:model")
    assert refused.status == 2 and "would say nothing of the FPGA stand-in" in refused.err
    assert all(len(table.read_text().splitlines()) == 1 for table in tmp_path.glob("run/*.csv"))
    assert (
        cli("shmoo", "--freq", "10M", "--op", "keygen", "--bench", "sim:model", "--out", "sweep").status == 0
    )


@pytest.mark.parametrize("core_supply", ["2450", "dp832"])
def test_the_stand_in_comes_up_on_its_carrier_although_it_draws_nothing(virtual, monkeypatch, core_supply):
    monkeypatch.setattr(model, "Identity", lambda *design, **state: Identity(*design, True, **state))
    usual = SiliconProfile.load(BUILT_IN[0])
    nothing = usual.model_copy(
        update={"leakage": usual.leakage.model_copy(update={"mean_a": 1e-12, "std_a": 0})}
    )
    with virtual(silicon=nothing, instruments={"core": core_supply}).open() as bench:
        assert saberkit.bring_up(bench).failure is None and bench.holds_stand_in


def test_a_run_cannot_mix_the_stand_in_with_silicon(board_with, cli, tmp_path):
    board_with(fpga=True)
    assert cli("shmoo", "--vdd", "1.2", "--freq", "5M,10M", "--op", "keygen", "--out", "sweep").status == 0
    rows = tmp_path / "sweep" / "shmoo.csv"
    rows.write_text("".join(rows.read_text().splitlines(keepends=True)[:2]))
    record = tmp_path / "sweep" / "run.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"status": "interrupted", "tables": {}}))
    board_with(fpga=False)
    refused = cli("resume", "sweep", "--yes")
    assert refused.status == 2 and "would mix FPGA and silicon" in refused.err
    board_with(fpga=True)
    assert cli("resume", "sweep", "--yes").status == 0
