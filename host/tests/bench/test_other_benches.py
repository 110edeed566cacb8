"""Benches that lack a part: one with no supplies, and a chip that brings its own link and needs no tester."""

import pytest

import saberkit
from saberkit import BenchConfig, BenchError, InputError, tomlfile
from saberkit_base.record import Basis

CHIP = """
from saberkit.profiles import Chip, ChipLimits

class Probe:
    basis = "silicon"
    def __init__(self): self.events = []
    def open(self): self.events.append("open")
    def drive_pins(self, on): self.events.append(on)
    def close(self): self.events.append("close")

class Counter(Chip):
    name, operations, nominal_v = "Counter", {"count": "Count"}, 0.9
    limits = ChipLimits(core_max_v=1.0, core_min_v=0.3, clock_max_hz=200e6)
    def __init__(self, config):
        super().__init__(config)
        self.link = Probe()
    job = load = run = check = count_cycles = start_loop = stop_loop = None
"""


def without_supplies(lab, **keys):
    return tomlfile.validate(BenchConfig, {"tester": {"port": lab.config.tester.port}, **keys})


@pytest.mark.parametrize(("board", "keys"), [("B", {}), ("A", {"self_powered": True})])
def test_a_board_that_powers_itself_needs_only_the_tester(virtual, board, keys):
    lab = virtual(board=board)
    lab.power_up(freq_hz=None)
    lab.config = without_supplies(lab, **keys)
    with lab.open() as bench:
        report = saberkit.bring_up(bench)
        assert report.failure is None
        assert [check.status for check in report.checks[:6]] == ["skipped"] * 5 + ["pass"]
        assert saberkit.keygen(bench).pk
        bench.clk2.tune(5e6)
        bench.read_back()
        for needs_a_supply in (
            lambda: bench.power_up(1.0),
            lambda: bench.set_io(2.0),
            lambda: bench.hold_core(0.4).__enter__(),
            lambda: bench.devices.core,
        ):
            with pytest.raises(InputError, match=r"needs the \[core\] and \[io\] supplies"):
                needs_a_supply()
    saberkit.examine(lab.config, lab.clock, lab.attendant).require_pass()
    assert lab.open().switch_off() == {}


def test_the_commands_on_a_bench_file_with_no_supplies(virtual, cli, tmp_path):
    lab = virtual(served=True)
    lab.power_up(freq_hz=None)
    (tmp_path / "bench.toml").write_text(without_supplies(lab, virtual=lab.config.virtual).to_toml())
    sweep = ["--vdd", "1.2", "--freq", "1M,5M,10M"]
    for command in (["kat", "--count", "1"], ["shmoo", *sweep, "--out", "sweep"], ["off"]):
        assert (finished := cli(*command)).status == 0, finished.err
    for command in (
        ["leakage", "--vdd", "1.2"],
        ["power", *sweep],
        ["shmoo", "--vdd", "1.0,1.2", "--freq", "1M"],
    ):
        finished = cli(*command, "--out", "refused")
        assert (finished.status, (tmp_path / "refused").exists()) == (2, False)
        assert "needs the [core] and [io] supplies" in finished.err


@pytest.mark.parametrize(
    ("board", "keys", "cause"),
    [("B", {"self_powered": True}, "the socket is unpowered"), ("A", {}, "self_powered = true")],
)
def test_leaving_the_supplies_out_does_not_drive_an_unpowered_die(virtual, board, keys, cause):
    lab = virtual(board=board, faults=["no-interlock"])
    lab.config = without_supplies(lab, **keys)
    with lab.open() as bench:
        for path in (bench.power_up, lambda: bench.tester.enable_pins(True), lambda: saberkit.keygen(bench)):
            with pytest.raises(InputError, match=cause):
                path()


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({}, "core: this key is required"),
        ({"tester": {}, "core": {"resource": "manual"}}, "io: this key is required"),
        ({"tester": {}, "meter": {"resource": "manual"}}, "core: this key is required"),
    ],
)
def test_half_a_bench_is_a_mistake(tables, cause):
    with pytest.raises(InputError, match=cause):
        tomlfile.validate(BenchConfig, tables)


@pytest.fixture
def own_chip(virtual, tmp_path):
    """A bench file for that chip, whose tester's port leads nowhere."""
    lab = virtual()
    (tmp_path / "chip.py").write_text(CHIP)
    tables = lab.config.model_dump(exclude_none=True)
    tables |= {"chip": {"profile": "chip.py"}, "tester": {"port": str(tmp_path / "no-port")}}
    lab.config = tomlfile.validate(BenchConfig, tables, folder=tmp_path)
    return lab


def test_a_chip_with_its_own_link_needs_no_tester(own_chip):
    with own_chip.open() as bench:
        with pytest.raises(InputError, match="before the core rail is up"):
            bench.link.drive_pins(True)
        bench.power_up()
        bench.clk2.slow()
        assert (bench.vdd_v, own_chip.outputs_on) == (0.9, ["core", "io", "generator"])
        bench.keep_alive()
        bench.read_back()
        bench.clk2.park()
        assert own_chip.outputs_on == ["core", "io"]
        assert bench.basis is Basis.SIMULATED  # as the instruments say, whatever the link does
        with pytest.raises(InputError, match="link of its own"):
            bench.tester.ping()
        bench.recover()
    assert bench.chip.link.events == ["open", False, True, False, "open", "close"]
    examination = saberkit.examine(own_chip.config, own_chip.clock, own_chip.attendant)
    examination.require_pass()
    assert "tester" not in {finding.subject for finding in examination.findings}


def test_the_limits_are_the_tighter_of_the_files_and_the_chips(own_chip):
    limits = own_chip.open().config.limits
    assert (limits.core_min_v, limits.core_max_v, limits.clock_max_hz) == (0.5, 1.0, 200e6)
    with own_chip.open() as bench, pytest.raises(InputError, match=r"0\.5 to 1 V"):
        bench.power_up(1.2)


def test_a_link_that_cannot_release_its_pins_is_named(own_chip):
    with pytest.raises(BenchError, match="chip's link"), own_chip.open() as bench:
        bench.power_up()
        bench.chip.link.drive_pins = lambda on: 1 / 0
    assert own_chip.outputs_on == []


def test_off_works_with_a_broken_chip_file(own_chip, tmp_path):
    with own_chip.open() as bench:
        bench.power_up()
        bench.power_down = lambda: None
    (tmp_path / "chip.py").write_text("this is not Python")
    with pytest.raises(InputError, match=r"chip\.py"), own_chip.open():
        pass
    assert own_chip.outputs_on == ["core", "io"]
    own_chip.open().switch_off()
    assert own_chip.outputs_on == []
