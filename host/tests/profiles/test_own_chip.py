"""A lab's own chip, in one file: on the board's pins, or behind a link of its own."""

import json
import re
import shutil
from pathlib import Path

import pytest
from interrupting import StopAfter

import saberkit
from saberkit import Plan, load_chip, run_plan
from saberkit.virtual import VirtualBench
from saberkit_analysis import load_run

EXAMPLE = Path(__file__).parents[3] / "measurements" / "own-chip"
OPTIONS = ("--profile", "chip.py", "--bench", "sim:rtl", "--rtl", "rtl.toml", "--silicon", "silicon.toml")


@pytest.fixture
def example(cli, tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def lab(example, need):
    need("verilator")
    return VirtualBench("sim:rtl", chip_profile="chip.py", rtl=Path("rtl.toml"), silicon="silicon.toml")


def test_the_example_is_brought_up(cli, lab):
    assert len(Path("chip.py").read_text().splitlines()) <= 80
    finished = cli("bringup", *OPTIONS, "--json")
    assert finished.status == 0, finished.out + finished.err
    assert json.loads(finished.out)["cycles"] == {"crc": 1026, "dot": 258}
    assert "done is stuck low" in cli("bringup", *OPTIONS, "--fault", "pin-stuck:pin=done,level=0").out


def test_the_examples_plan_recovers_the_truth_and_names_no_other_chip(cli, lab):
    finished = cli("run", "plan.toml", *OPTIONS, "--out", "run", "--json")
    assert finished.status == 0, finished.err
    summary = json.loads(finished.out)
    assert (len(summary["leakage_dies"]), len(summary["fmax"]), len(summary["power"])) == (5, 10, 4)
    for row in summary["leakage_dies"]:
        assert row["current_a"] == pytest.approx(lab.truth(row["chip"]).leakage_a(1.0), rel=0.01)
    for row in summary["fmax"]:
        assert row["fmax_hz"] == pytest.approx(
            lab.truth(row["chip"]).fmax_hz(row["op"], row["vdd_v"]), abs=25e6
        )
    for row in summary["power"]:
        true_w = lab.truth(row["chip"]).power_w(row["op"], 1.0, row["freq_hz"])
        assert row["power_w"] == pytest.approx(true_w, rel=0.02)

    assert cli("report", "run").status == 0
    written = [path for path in Path("run").rglob("*") if path.suffix in (".html", ".svg", ".tex", ".md")]
    text = re.sub(r"base64,[^\"')]+", "", "\n".join(path.read_text() for path in written))
    assert "Dot product" in text
    assert (
        set(re.findall(r"(?i)saber(?!kit)|imran|ghosh|keygen|encaps|decaps|schoolbook|1\.2 V", text)) == set()
    )


def test_it_resumes_with_no_options(cli, lab):
    plan = Plan.of(steps=[{"test": "shmoo", "freq_hz": "100M,500M", "repeats": 1}])
    with lab, lab.open() as bench, pytest.raises(KeyboardInterrupt):
        run_plan(bench, plan, "run", watcher=StopAfter(1), metadata={"virtual": lab.description})
    finished = cli("resume", "run")
    assert (finished.status, "chip is the Python code in" in finished.err) == (0, True), finished.err
    assert load_run("run").fmax()[["op", "vdd_v", "fmax_hz"]].to_numpy().tolist() == [
        ["crc", 1.0, 100e6],
        ["dot", 1.0, 100e6],
    ]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("shmoo --vdd 1.2 --freq 10M --dry-run", "1.2 V is outside the chip's limits of 0.5 to 1.15 V"),
        ("shmoo --vdd 1 --freq 700M --dry-run", "700 MHz is outside"),
        ("shmoo --vdd 1 --freq 10M --op keygen --dry-run", "choose from crc, dot"),
        ("shmoo --vdd 1 --freq 10M --variant saber --dry-run", "Checksum chip has no variants"),
        ("keygen", "needs a SABER chip"),
    ],
)
def test_what_the_chip_cannot_do_is_refused(cli, example, need, command, cause):
    need("verilator")
    finished = cli(*command.split(), *OPTIONS)
    assert (finished.status, cause in finished.err) == (2, True), finished.err


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("    nominal_v = 1.0\n", "", "needs `nominal_v`"),
        ("def job(", "def task(", "lacks job"),
        ('"crc": "CRC-32"', '"CRC": "CRC-32"', "small letters"),
        ("class ChecksumChip(BoardChip)", "class ChecksumChip", "one subclass of saberkit.Chip, not 0"),
    ],
)
def test_a_mistake_in_the_file_is_named(example, old, new, cause):
    Path("chip.py").write_text(Path("chip.py").read_text().replace(old, new))
    with pytest.raises(saberkit.InputError, match=cause):
        load_chip("chip.py")


def test_the_guides_chip_with_its_own_link_needs_no_nucleo(virtual, tmp_path, monkeypatch):
    """The guide's adapter is played by a few lines of Python, whose chip fails above 300 MHz."""
    guide = (EXAMPLE.parents[1] / "docs" / "adding-a-chip.md").read_text()
    (tmp_path / "uart_chip.py").write_text(re.findall(r"```python\n(.*?)```", guide, re.DOTALL)[-1])
    lab = virtual()

    class Uart:
        def __init__(self, *port, **settings):
            self.data, self.sum, self.reply = b"", 0, b""

        def write(self, line):
            command, *argument = line.split()
            if command == b"LOAD":
                self.data, self.sum = bytes.fromhex(argument[0].decode()), 0
            elif command in (b"RUN", b"STOP"):
                self.sum = sum(self.data) + ((bench.clk2.tuned_hz or 0) > 300e6)
            self.reply = b"%d\n" % (self.sum if command == b"READ" else 1)

        def readline(self):
            return self.reply

        def close(self):
            pass

    monkeypatch.setattr("serial.Serial", Uart)
    config = lab.config.model_copy(
        update={
            "chip": lab.config.chip.changed(profile=str(tmp_path / "uart_chip.py")),
            "tester": lab.config.tester.model_copy(update={"port": str(tmp_path / "no Nucleo")}),
        }
    )
    steps = [{"test": "shmoo", "freq_hz": "100M:500M:100M"}, {"test": "power", "freq_hz": "100M"}]
    with saberkit.Bench(config, clock=lab.clock, attendant=lab.attendant) as bench:
        report = saberkit.bring_up(bench)
        run_plan(bench, Plan.of(steps=steps), tmp_path / "run")
    assert report.failure is None
    run = load_run(tmp_path / "run")
    assert (run.simulated, list(run.fmax().fmax_hz), list(run.power.outcome)) == (True, [300e6], ["pass"])
    assert run.metadata["chip"]["estimated_cycles"] == ["sum"]
