import hashlib
import io
import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from rich.console import Console

from saberkit import Plan, run_plan, saber
from saberkit.bench.rails import Rail
from saberkit.cli.output import prepare_streams
from saberkit.cli.progress import Display
from saberkit.saber import kat
from saberkit_analysis import load_run

SIM = ("--bench", "sim:model")
VECTOR = kat.official(saber.SABER, 0)


def printed(finished):
    assert finished.status == 0, finished.err
    result = json.loads(finished.out)
    assert result["simulated"] is True
    return result


@pytest.mark.parametrize("params", saber.PARAMS.values(), ids=saber.PARAMS)
def test_the_three_operations_give_the_official_answers(cli, params):
    vector, options = kat.official(params, 3), (*SIM, "--variant", params.title, "--json")
    keys = printed(cli("keygen", "--coins", vector.keygen_coins.hex(), *options))
    assert (keys["pk"], keys["sk"]) == (vector.pk.hex(), vector.sk.hex())
    Path("keys.json").write_text(json.dumps(keys))
    sealed = printed(cli("encaps", "--pk", "keys.json", "--coins", vector.encaps_coins.hex(), *options))
    assert (sealed["ct"], sealed["ss"]) == (vector.ct.hex(), vector.ss.hex())
    Path("ct").write_bytes(vector.ct)
    opened = printed(cli("decaps", "--sk", "keys.json", "--ct", "ct", *options))
    assert opened["ss"] == vector.ss.hex()
    assert 0 < keys["cycles"] < sealed["cycles"] < opened["cycles"]


@pytest.mark.parametrize(
    "saved",
    [
        VECTOR.pk,
        VECTOR.pk.hex().upper().encode("utf-8-sig") + b"\r\n",
        VECTOR.pk.hex().encode("utf-16"),
        ("0x" + VECTOR.pk.hex("\n", 32)).encode(),
        ("# die 7\n" + VECTOR.pk.hex(":")).encode(),
        f"# simulated\npk = {VECTOR.pk.hex()}\nsk = 00\n".encode(),
    ],
    ids=range(6),
)
def test_a_key_file_reads_however_it_was_saved(cli, saved):
    Path("pk").write_bytes(saved)
    result = printed(cli("encaps", "--pk", "pk", "--coins", VECTOR.encaps_coins.hex(), *SIM, "--json"))
    assert result["ss"] == VECTOR.ss.hex()


@pytest.mark.parametrize(("profile", "rejects"), [("saberkit", True), ("published", False)])
def test_a_damaged_ciphertext(cli, profile, rejects):
    damaged = b"\xff" + VECTOR.ct[1:]
    Path("sk").write_bytes(VECTOR.sk)
    Path("ct").write_bytes(damaged)
    finished = cli("decaps", "--sk", "sk", "--ct", "ct", "--profile", profile, *SIM, "--json")
    assert (printed(finished)["ss"] == saber.decaps(saber.SABER, VECTOR.sk, damaged).hex()) == rejects
    assert ("never rejects" in finished.err) != rejects


def test_memory_words_read_back(cli):
    result = printed(cli("mem", "write", "0x3fe", "DEADBEEF", "0xffffffffffffffff", *SIM, "--json"))
    assert (result["address"], result["words"]) == (1022, ["00000000deadbeef", "f" * 16])
    assert len(printed(cli("mem", "read", 0, 1024, *SIM, "--json"))["words"]) == 1024


def test_kat_needs_no_generator(cli, monkeypatch):
    monkeypatch.setattr("saberkit.bench.clocking.CoreClock.tune", lambda *_: pytest.fail("RF was used"))
    assert printed(cli("kat", "--count", 1, *SIM, "--json"))["passed"] == 1


def test_kat_blames_the_chip_for_a_good_files_failures(cli):
    assert printed(cli("kat", "--count", 2, *SIM, "--json"))["passed"] == 2
    Path("kat.rsp").write_text(kat.format_rsp(saber.SABER, [VECTOR]))
    assert "1 of 1 Saber vectors passed (simulated)" in cli("kat", "kat.rsp", *SIM).out
    finished = cli("kat", "kat.rsp", *SIM, "--fault", "wrong-result")
    assert (finished.status, "count 0 keygen: wrong" in finished.out) == (1, True)


def test_kat_blames_a_foreign_or_damaged_file_before_it_opens_the_bench(cli, monkeypatch):
    with monkeypatch.context() as patch:  # Saber-90s has the same sizes, and hashes with SHA-2
        patch.setattr(saber.kem, "sha3_256", hashlib.sha256)
        patch.setattr(saber.kem, "sha3_512", hashlib.sha512)
        foreign = kat.official.__wrapped__(saber.SABER, 0)
    for vectors, cause in [
        ([foreign], "count 0 differs from round-3 Saber in its sk, ct, ss. It may be of another round"),
        ([VECTOR, replace(VECTOR, count=1, ss=bytes(32))], "in its ss. It may have been damaged"),
    ]:
        Path("kat.rsp").write_text(kat.format_rsp(saber.SABER, vectors))
        finished = cli("kat", "kat.rsp", "--bench", "absent.toml")
        assert finished.status == 2
        assert "kat.rsp is at fault, not the chip" in finished.err
        assert cause in finished.err
    assert cli("kat", "kat.rsp", "--count", 1, *SIM).status == 0


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("keygen --fault wrong-result", 1, "differs from the golden model"),
        ("keygen --fault hang", 1, "did not finish"),
        ("mem write 300 ffffffff --fault memory-bit-stuck", 1, "address 300 reads back"),
        ("keygen --fault io-short", 3, "current limit"),
    ],
)
def test_exit_statuses(cli, command, status, cause):
    finished = cli(*command.split(), *SIM)
    assert finished.status == status
    assert cause in finished.err


GRID = "--vdd 1.2 --freq 10M"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("keygen --coins 00", "has 1 bytes, but Saber needs 96"),
        ("keygen --coins 0g", "not hex"),
        ("keygen --coins 000", "3 digits"),
        ("keygen --variant fire", "did you mean 'firesaber'"),
        ("keygen --variant firesaber --profile published", "Saber only"),
        ("keygen --core wyde", "did you mean 'wide'"),
        ("encaps --pk short", "has 2 bytes, but Saber needs 992"),
        ("encaps --pk absent", "cannot read absent"),
        ("encaps --pk /dev/zero", "larger than the limit"),
        ("decaps --sk short --ct short", "secret key has 2 bytes"),
        ("kat --count 101", "only 100"),
        ("kat short", "no known-answer vector"),
        ("mem read 1024", "outside the memory"),
        ("mem read 1020 5", "run past address 1023"),
        ("mem read 0 0", "at least 1"),
        ("mem read x", "not a number"),
        ("mem write 0 10000000000000000", "64 bits"),
        ("shmoo --vdd 1.4:0.6:0.1 --freq 10M --out new", "--vdd: .* is empty"),
        ("shmoo --vdd 1.2 --freq 10M:20M:0 --out new", "--freq: .* never ends"),
        ("shmoo --vdd 1.2 --freq 1:900M:1 --out new", "limit of 10,000 points"),
        ("shmoo --vdd 1.2,1.45 --freq 10M --out new", "1.45 V is outside the chip's limits"),
        ("shmoo --vdd 1.2 --freq 2G --out new", "2 GHz is outside"),
        ("shmoo --vdd 1.2 --freq 715 --out new", "715 Hz is outside"),
        (f"shmoo {GRID} --op encap --out new", "did you mean 'encaps'"),
        (f"shmoo {GRID} --op multiply --profile published --out new", "cannot run micro-programs"),
        (f"shmoo {GRID} --out taken", "already holds a run"),
        (f"shmoo {GRID} --out short/run", "is a file"),
        (f"shmoo {GRID}", "--out"),
        ("power --vdd 2.5 --freq 10M --out new", "outside the chip's limits"),
        ("leakage --chips 1-5 --out new", "looks like a range"),
        ("leakage --chips 0 --out new", "1 to 1000"),
        ("demo --out taken", "already holds a run"),
        ("run absent.toml --out new", "cannot read"),
        ("resume new", "not a run folder"),
    ],
)
def test_bad_input_exits_2_with_the_cause_before_any_output_is_on(cli, monkeypatch, command, cause):
    monkeypatch.setattr(Rail, "switch_on", lambda *_: pytest.fail("a rail was switched on"))
    Path("short").write_text("abcd")
    Path("taken").mkdir()
    Path("taken/run.json").write_text("precious")
    finished = cli(*command.split(), *SIM)
    assert (finished.status, finished.out) == (2, "")
    assert re.search(cause, finished.err), finished.err
    assert not Path("new").exists()
    assert Path("taken/run.json").read_text() == "precious"


def test_the_bench_comes_from_the_option_then_the_environment_then_the_folder(cli, monkeypatch, virtual):
    assert "no bench is chosen" in cli("off").err
    Path("bench.toml").write_text(virtual(served=True).config.to_toml())
    assert json.loads(cli("off", "--json").out)["off"] == ["core", "io", "generator"]
    assert "SIMULATED" in cli("off").out
    assert "--seed is for a virtual bench" in cli("off", "--seed", 1).err
    monkeypatch.setenv("SABERKIT_BENCH", "absent.toml")
    assert "cannot read absent.toml" in cli("off").err
    assert cli("off", *SIM).status == 0


def test_off_reaches_what_it_can_without_the_tester(cli, virtual):
    lab = virtual(served=True, timeout_s=0.5)
    with lab.open() as bench:
        bench.power_core(1.2)
        bench.power_down = lambda: None
    lab.faults.arm_text("link-unplugged:seconds=1000")
    Path("bench.toml").write_text(lab.config.to_toml())
    assert lab.outputs_on == ["core"]
    finished = cli("off")
    assert (finished.status, lab.outputs_on) == (0, [])
    assert "confirmed off: core, io, generator" in finished.out


def test_swaps_are_prompted_for_on_the_terminal(cli, virtual, monkeypatch):
    lab = virtual(served=True)
    chips = iter([None, "B", "=1+1"])

    class Person(io.StringIO):
        def readline(self):
            lab.attendant.swap_chip(next(chips))
            return "\n"

    monkeypatch.setattr("saberkit.bench.bench.WallClock", lambda: lab.clock)
    monkeypatch.setattr("sys.stdin", Person())
    Path("bench.toml").write_text(lab.config.model_copy(update={"virtual": None}).to_toml())
    finished = cli("leakage", "--chips", "B,=1+1", "--out", "run")
    assert finished.status == 0
    assert re.findall(r"unpowered\. (.*?), then", finished.err) == [
        "Empty the socket",
        "Put chip B in the socket",
        "Put chip =1+1 in the socket",
    ]
    assert list(load_run("run").leakage.chip) == ["B", "=1+1"]


def test_a_dry_run_prints_the_steps_and_the_time_and_writes_nothing(cli):
    plan = Path(__file__).parents[3] / "measurements" / "plans" / "paper.toml"
    bench = plan.parents[1] / "benches" / "smu.toml"
    finished = cli("run", plan, "--bench", bench, "--out", "run", "--dry-run")
    assert finished.status == 0
    assert re.search(r"Step 1: leakage, 25 chips, .*: about \d+ min", finished.out)
    assert not Path("run").exists()


def test_a_virtual_run_is_resumed_on_its_own_dies(cli):
    grid = ("--vdd", "0.7", "--freq", "20M,200M", "--op", "keygen", "--search", "full", "--out", "run")
    assert cli("shmoo", *grid, *SIM, "--silicon", "ghosh-2023", "--fault", "slow-clock").status == 3
    assert "another --silicon" in cli("resume", "run", "--silicon", "imran-2022").err
    assert printed(cli("resume", "run", "--json"))["fmax"][0]["fmax_hz"] == 20e6


@pytest.mark.parametrize("terminal", [True, False])
def test_the_shmoo_fills_in_on_a_terminal_and_is_plain_lines_elsewhere(virtual, tmp_path, terminal):
    screen = io.StringIO()
    display = Display(Console(file=screen, force_terminal=terminal, width=60, height=20, _environ={}))
    step = {
        "test": "shmoo",
        "ops": "keygen",
        "vdd_v": "0.8,1.2",
        "freq_hz": "100M:900M:100M",
        "search": "full",
    }
    with virtual().open() as bench:
        run_plan(bench, Plan.of(steps=[step]), tmp_path, watcher=display)
    text = screen.getvalue()
    assert ("\x1b" in text) == terminal
    assert "simulated" in text
    if terminal:
        assert "1.200 V ███████xx\n0.800 V ███xxxxxx\n" in re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", text)
    else:
        assert re.search(r"keygen at 1.2 V passes up to 700 MHz \[50 %, \d+ s left\]", text)


@pytest.mark.parametrize(
    ("redirection", "status"), [("2>&- >out", 0), ("2>&1 >out | true", 0), ("| true", 3), (">&- <&-", 0)]
)
def test_a_closed_stream_neither_blames_the_chip_nor_spoils_the_json(tmp_path, need, redirection, status):
    command = f"set -o pipefail; '{sys.executable}' -m saberkit kat --count 1 --bench sim:model --json"
    finished = subprocess.run(
        [need("bash"), "-c", f"{command} {redirection}"], cwd=tmp_path, capture_output=True, check=False
    )
    assert (finished.returncode, b"Traceback" in finished.stderr) == (status, False)
    if ">out" in redirection:
        assert json.loads((tmp_path / "out").read_text())["passed"] == 1


def test_units_and_cells_stay_legible_in_ascii(monkeypatch):
    screen = io.BytesIO()
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(screen, "ascii"))
    for name in ("sys.stdin", "sys.stderr"):
        monkeypatch.setattr(name, io.StringIO())
    prepare_streams()
    print("█▒x· 210 ± 2 µA", flush=True)
    assert screen.getvalue().strip() == b"#~x. 210 +/- 2 uA"


def test_help_loads_nothing_heavy():
    script = "import sys; from saberkit.cli.app import run; run(['--help']); print(*sys.modules)"
    words = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "shmoo" in words
    assert not {"numpy", "pandas", "pydantic", "pyvisa", "matplotlib", "rich"} & set(words)


def test_a_dry_run_checks_the_level_of_a_virtual_bench(cli):
    finished = cli("leakage", "--bench", "sim:rlt", "--dry-run")
    assert finished.status == 2
    assert "did you mean 'sim:rtl'" in finished.err
