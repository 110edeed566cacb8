"""Programs written against the release keep working. `released/` holds its interface, from commit a2b0089."""

import json
import runpy
from pathlib import Path

import griffe
import pytest

RELEASED = Path(__file__).with_name("released")
interface = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "interface.py"))


def python_breaks(old, new):
    modules = []
    for stubs in (old, new):
        collection = griffe.ModulesCollection()
        collection["kit"] = griffe.visit("kit", Path("kit.py"), stubs, modules_collection=collection)
        modules.append(collection["kit"])
    return [
        f"{found.obj.path}: {found.kind.value} {found.old_value or ''}"
        for found in griffe.find_breaking_changes(*modules)
        # A default that became None is now taken from the chip, and is the same for the released ones.
        if not (
            found.kind is griffe.BreakageKind.PARAMETER_CHANGED_DEFAULT
            and str(found.new_value.default) == "None"
        )
    ]


def command_breaks(old, new):
    breaks = [f"{command} is gone" for command in old if command not in new]
    for command in old.keys() & new.keys():
        for name, was in (dict.fromkeys(new[command]) | old[command]).items():
            now = new[command].get(name)
            if now is None:
                breaks.append(f"{command} {name} is gone")
            elif now["required"] and not (was and was["required"]):
                breaks.append(f"{command} {name} is now required")
            elif was and (
                (now["flag"], now["variable"]) != (was["flag"], was["variable"])
                or now["repeats"] < was["repeats"]
                or (now["default"] not in (was["default"], None) and not was["required"])
            ):
                breaks.append(f"{command} {name} has changed")
    return breaks


@pytest.fixture(scope="module")
def stubs():
    return (RELEASED / "python.txt").read_text()


@pytest.fixture
def commands():
    return json.loads((RELEASED / "commands.json").read_text())


def test_no_public_name_or_argument_has_gone(stubs):
    assert python_breaks(stubs, interface["python_interface"]()) == []


def test_no_command_or_option_has_gone(commands):
    assert command_breaks(commands, interface["command_interface"]()) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def run_plan(", "def run("),
        ("power_up(self, vdd_v", "power_up(self, volts"),
        ("coins=None", "coins"),
    ],
)
def test_a_break_in_python_is_noticed(stubs, old, new):
    assert python_breaks(stubs, stubs.replace(old, new))


def test_a_break_in_the_commands_is_noticed(commands):
    now = interface["command_interface"]()
    del now["saberkit off"], now["saberkit shmoo"]["--refine"]
    now["saberkit power"]["--out"]["required"] = True
    now["saberkit shmoo"]["--search"]["default"] = "full"
    assert len(command_breaks(commands, now)) == 4
