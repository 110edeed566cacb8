import os

import pins
import pytest
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner


@pytest.fixture(scope="session")
def power_up(need):
    """`power_up("wide")` gives that chip with noise in every register and word, and no reset yet."""

    def chip(core="schoolbook", *, seed=1, held=0, clock_gating=True):
        return pins.Chip(pins.build(need("verilator"), core, clock_gating), seed, held)

    return chip


@pytest.fixture
def run_bench(need, tmp_path, monkeypatch):
    """Builds one module alone, with noise in its registers, and runs a module of cocotb tests on it."""
    monkeypatch.setenv("PATH", str(need("verilator").parent), prepend=os.pathsep)
    monkeypatch.setenv("MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0")  # building takes longer than running

    def run(top, bench, parameters):
        # cocotb would make every signal visible, which keeps Verilator from optimizing any away.
        visible = tmp_path / "visible.vlt"
        visible.write_text(f'`verilator_config\npublic_flat_rw -module "{top}" -var "*"\n')
        runner = get_runner("verilator")
        runner.build(
            sources=[visible, *pins.sources()],
            hdl_toplevel=top,
            parameters=parameters,
            build_args=["--no-public-flat-rw", "--assert", "--x-initial", "unique"],
            build_dir=tmp_path,
        )
        results = runner.test(bench, top, plusargs=["+verilator+rand+reset+2", "+verilator+seed+1"])
        tests, failures = get_results(results)
        assert tests > 0 and failures == 0

    return run
