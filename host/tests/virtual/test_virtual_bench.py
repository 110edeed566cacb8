"""The virtual bench as the host meets it, through pyserial and PyVISA."""

import json
import re
import shutil
import socket
import threading
from pathlib import Path

import pytest
from virtual_rig import SAFE_HZ, TIMEOUT_S, attempt, both_backends, job, outcome, powered  # noqa: F401

from saberkit.errors import BenchError, InputError
from saberkit.tester import ClockSource, LinkLapsed
from saberkit.virtual import Profile, VirtualBench
from saberkit.virtual.rtl import build


def send(resource, *commands):
    """As a script might: without waiting for anything, and without saying goodbye."""
    _, host, port, _ = resource.split("::")
    with socket.create_connection((host, int(port))) as connection:
        connection.sendall("".join(f"{command}\n" for command in commands).encode())


@pytest.mark.parametrize(
    "instruments",
    [
        {},
        {"core": "dp832", "io": "spd3303x", "meter": "34465a", "generator": "n5171b"},
        {"core": "hmp4040", "remote_sense": True, "meter": "dmm6500", "generator": None},
    ],
)
def test_the_hosts_bench_powers_the_chip_and_leaves_it_off(instruments):
    with VirtualBench("sim:model", instruments=instruments) as virtual:
        with virtual.open() as bench:
            bench.power_up(1.2)
            assert bench.simulated and virtual.outputs_on == ["core", "io"]
            bench.tester.set_clk2(ClockSource.MCU, SAFE_HZ)
            assert outcome(*bench.tester.point(job(), TIMEOUT_S)) == "pass"
        assert virtual.outputs_on == []
    assert virtual.attendant.warnings == []


def test_a_meter_reads_the_die_that_is_in_the_socket():
    with VirtualBench("sim:model", temperature_c=45) as virtual, virtual.open() as bench:
        for chip in ("1", "wafer 3, Ω7"):
            bench.swap_chip(chip)
            bench.power_core(1.2)
            bench.core.select_range(next(r for r in bench.core.ammeter.ranges if r.full_scale_a >= 1e-3))
            bench.wait(1)
            assert virtual.chip == chip
            assert bench.core.ammeter.read_current() == pytest.approx(
                virtual.truth(chip).leakage_a(1.2), rel=0.005
            )


@pytest.mark.needs_interlock
def test_what_was_sent_is_served_before_time_passes_and_outlives_its_client():
    with VirtualBench("sim:model") as virtual:
        send(virtual.config.io.resource, "VOLT 2.5,(@1)", "OUTP ON,(@1)")
        virtual.clock.sleep(100)
        assert virtual.outputs_on == ["io"]
        [near_miss] = virtual.near_misses
        assert near_miss.kind == "io-without-core" and near_miss.time_s < 1


def test_past_fmax_a_die_fails_now_and_then_then_always_then_hangs(backend):
    with powered(backend) as (virtual, tester):
        fmax_hz = virtual.truth().fmax_hz("keygen", 1.2)

        def outcomes(extra_hz, repeats):
            return {attempt(virtual, tester, job("keygen"), fmax_hz + extra_hz) for _ in range(repeats)}

        assert outcomes(-0.1e6, 3) == {"pass"}
        assert outcomes(2e6, 12) == {"pass", "wrong"}
        assert outcomes(5e6, 3) == {"wrong"}
        assert outcomes(70e6, 1) == {"hang"}
        assert outcomes(-0.1e6, 1) == {"pass"}


def test_a_seed_decides_the_intermittent_failures():
    def history(seed):
        with powered(seed=seed) as (virtual, tester):
            return [attempt(virtual, tester, job(), 719e6) for _ in range(20)], virtual.clock.now()

    assert history(1) == history(1)
    assert history(1)[0] != history(2)[0]


def test_the_low_power_profile_reaches_its_papers_corners():
    with powered(core="toomcook", silicon="ghosh-2023") as (virtual, tester):
        points = [(40e6, 0.7), (50e6, 0.7), (160e6, 1.1), (170e6, 1.1)]
        assert [attempt(virtual, tester, job(), *point) == "pass" for point in points] == [True, False] * 2


def test_loading_or_reading_above_fmax_goes_wrong(backend):
    with powered(backend, core_v=0.7) as (virtual, tester):
        tester.write(0, [1, 2])
        virtual.power_up(0.7, 200e6)
        assert tester.read(0, 1) != [1]
        tester.write(1, [2])
        virtual.power_up(0.7, SAFE_HZ)
        first, second = tester.read(0, 2)
        assert first == 1 and second != 2


@pytest.mark.parametrize(("core_v", "freq_hz"), [(1.2, 400e6), (0.7, 500e6)], ids=["retuned", "starved"])
def test_a_change_under_a_loop_derails_it(backend, core_v, freq_hz):
    with powered(backend) as (virtual, tester):
        tester.load(job())
        virtual.power_up(1.2, 500e6)
        tester.loop_start(job().opcode)
        virtual.power_up(core_v, freq_hz)
        assert not tester.loop_stop(TIMEOUT_S).looped
        assert attempt(virtual, tester, job()) == "pass"


def test_bench_time_counts_bytes_edges_and_cycles(backend):
    with powered(backend) as (virtual, tester):
        before, edges, traffic = virtual.clock.now(), virtual.clk1_edges, tester.statistics
        tester.read(0, 30)
        run = tester.run(job().opcode, TIMEOUT_S)
        sent = tester.statistics.bytes_sent - traffic.bytes_sent
        received = tester.statistics.bytes_received - traffic.bytes_received
        assert virtual.clk1_edges - edges == 30 * 78 + 1
        expected_s = (sent + received) * 10 / 115_200 + 30 * 78e-6 + run.duration_s + 2 * 0.001
        assert virtual.clock.now() - before == pytest.approx(expected_s, abs=20e-6)


def test_an_hours_loop_ends_with_the_right_answer(backend):
    """Two and a half million million cycles: this would never end if they were simulated."""
    with powered(backend) as (virtual, tester):
        tester.set_link_timeout(3600)
        tester.load(job())
        virtual.power_up(1.2, 700e6)
        tester.loop_start(job().opcode)
        virtual.clock.sleep(3599)
        loop = tester.loop_stop(TIMEOUT_S)
        assert loop.looped and loop.duration_s == pytest.approx(3599, abs=0.01)
        assert tester.check(job()).wrong_bits == 0


def test_the_link_timeout_runs_in_bench_time(backend):
    with powered(backend) as (virtual, tester):
        virtual.clock.sleep(11)
        with pytest.raises(LinkLapsed):
            tester.ping()


@pytest.mark.parametrize("page", ["virtual-bench.md", "silicon-profiles.md"])
def test_the_manuals_example_runs(page, capsys):
    text = (Path(__file__).parents[3] / "docs" / page).read_text(encoding="utf-8")
    [example] = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    exec(example, {})
    assert capsys.readouterr().out


def test_the_manuals_profile_shows_the_defaults(tmp_path):
    text = (Path(__file__).parents[3] / "docs" / "silicon-profiles.md").read_text(encoding="utf-8")
    (tmp_path / "lot.toml").write_text(re.search(r"```toml\n(.*?)```", text, re.DOTALL)[1])
    changed = Profile.load(tmp_path / "lot.toml").model_dump(exclude_defaults=True)
    assert [list(changed[key]) for key in ("speed", "leakage", "power")] == [
        ["fmax_hz"],
        ["mean_a"],
        ["capacitance_f"],
    ]


def test_a_description_makes_the_same_bench_again():
    options = {"core": "wide", "seed": 5, "instruments": {"generator": None}, "temperature_c": 60}
    first = VirtualBench("sim:model", silicon=Profile.random(4), faults=["hang"], **options)
    again = VirtualBench.from_description(json.loads(json.dumps(first.description)))
    assert again.description == first.description and not again.faults.holds("hang")
    assert again.truth("9").leakage_a(1.0) == first.truth("9").leakage_a(1.0)


def test_sim_falls_back_to_the_model_and_sim_rtl_says_what_it_lacks(monkeypatch):
    assert VirtualBench("sim", chip_profile="published").level == "sim:model"
    monkeypatch.setattr(shutil, "which", lambda name, path: None)
    assert VirtualBench("sim").backend == "sim:model"
    with pytest.raises(BenchError, match=r"needs Verilator 5.006 or later and a C\+\+ compiler"):
        VirtualBench("sim:rtl")


def test_a_verilator_that_is_too_old_counts_as_none(monkeypatch, tmp_path):
    old = tmp_path / "verilator"
    old.write_text("#!/bin/sh\necho Verilator 4.038 2020-07-11\n")
    old.chmod(0o755)
    monkeypatch.setattr(build, "find_tool", lambda name: old)
    assert build.missing_tools() == ["Verilator 5.006 or later"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"backend": "sim:modle"}, "did you mean 'sim:model'"),
        ({"core": "toomcock"}, "did you mean 'toomcook'"),
        ({"instruments": {"core": "smb100a"}}, "unknown core supply 'smb100a'"),
        ({"errata": ["e1"]}, "only the published chip has errata"),
        ({"chip_profile": "published", "core": "wide"}, "has no wide core"),
        ({"chip_profile": "published", "level": "sim:rtl"}, "if you name its RTL"),
        ({"silicon": "nowhere/profile.toml"}, "profile.toml"),
        ({"temperature_c": 900}, "temperature_c"),
    ],
)
def test_a_bench_that_cannot_be_is_refused(options, complaint):
    with pytest.raises(InputError, match=complaint):
        VirtualBench(**options)


def test_a_bug_in_a_virtual_device_is_raised_and_not_taken_for_a_fault(monkeypatch):
    monkeypatch.setattr("saberkit.virtual.link.TesterPort.receive", lambda self, data: 1 // 0)
    with pytest.raises(BenchError, match=r"virtual bench itself failed.*ZeroDivisionError"), powered():
        pass


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="counts descriptors the Linux way")
def test_a_bench_leaves_no_thread_or_socket_behind():
    def use():
        with powered() as (_, tester):
            tester.ping()
        return threading.active_count(), len(list(Path("/proc/self/fd").iterdir()))

    first = use()
    assert all(later <= earlier for later, earlier in zip([use() for _ in range(5)][-1], first, strict=True))
