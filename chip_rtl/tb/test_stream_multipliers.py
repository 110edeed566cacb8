"""Builds each core's multiplier alone, and runs multiplier_bench.py on it."""

import pytest

from saberkit.names import DESIGNS


@pytest.mark.parametrize("core", DESIGNS)
def test_multiplier(run_bench, core):
    run_bench("saber_multiplier", "multiplier_bench", {"Core": DESIGNS.index(core)})
