import re

import pytest

from boardtools import PROJECT
from boardtools.kicad import STOCK, cli, quantity, read_netlist


@pytest.fixture(scope="session")
def kicad(need):
    """KiCad 9 or later; gives the folder of its stock libraries."""
    need("kicad-cli")
    if int(cli("version").split(".")[0]) < 9:
        need("KiCad 9")
    return STOCK


@pytest.fixture(scope="session")
def netlist(kicad):
    return read_netlist()


@pytest.fixture
def ngspice(need):
    need("ngspice")


@pytest.fixture(scope="session")
def manual():
    """The board's three pages, with each paragraph on one line."""
    pages = (PROJECT.parent / "docs" / f"{name}.md" for name in ("board", "board-circuits", "carriers"))
    return re.sub(r"(?<=[^\n|])\n *(?=[^\n|#])", " ", "\n".join(page.read_text("utf-8") for page in pages))


@pytest.fixture(scope="session")
def value(netlist):
    """`value("R706")` is that part's value in ohms or farads."""
    return lambda part: quantity(netlist.values[part])
