"""Fixtures for what a test needs from outside the project.

A missing tool skips the test on a user's machine, and fails it under CI.
"""

import os
from pathlib import Path

import pytest

from saberkit.toolchain import find_tool


def _missing(tool):
    if os.environ.get("CI"):
        pytest.fail(f"{tool} is required under CI")
    pytest.skip(f"{tool} is not available")


@pytest.fixture(scope="session")
def shared():
    """The folder of reference data beside the checkout."""
    folder = Path(__file__).resolve().parent.parent / "shared"
    if not (folder / "kat").is_dir():
        pytest.skip("the reference data in ../shared is not part of the project, and is not here")
    return folder


@pytest.fixture(scope="session")
def need():
    """`need("verilator")` gives the path of that program."""
    return lambda name: find_tool(name) or _missing(name)
