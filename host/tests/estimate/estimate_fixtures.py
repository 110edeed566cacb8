"""Fixtures that the tests of the estimate flow share."""

import pytest
import toy_library

from saberkit.estimate.elaborate import Design
from saberkit.estimate.flow import chip_sources
from saberkit.estimate.technology import load_technology


@pytest.fixture(scope="module")
def flow_cache(tmp_path_factory):
    """An empty cache, so that every tool really runs."""
    folder = tmp_path_factory.getbasetemp() / "estimate cache"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SABERKIT_CACHE", str(folder))
        yield folder


@pytest.fixture(scope="module")
def flow_tools(need, flow_cache):
    for name in ("yosys", "sta", "c++"):
        need(name)


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return load_technology(toy_library.write_corner(tmp_path_factory.mktemp("toy")))


@pytest.fixture
def design_of(tmp_path, flow_tools):
    """Makes a design from the text of a module named `top`, which may use the chip's modules."""

    def make(text):
        source = tmp_path / "my top.sv"
        source.write_text(text)
        return Design((*chip_sources(), source), "top", "clk")

    return make
