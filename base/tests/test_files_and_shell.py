"""Windows, played on any platform: files that another program holds, and quoting."""

import shlex
import sys
from pathlib import Path

import pytest

from saberkit_base import files
from saberkit_base.errors import SaberkitError
from saberkit_base.shell import command_line


@pytest.fixture
def held(monkeypatch):
    """Windows refuses to replace a file for as long as `held.refusals` lasts. No time passes."""
    replace = Path.replace

    def refusing(draft, target):
        refusing.refusals -= 1
        if refusing.refusals >= 0:
            raise PermissionError(13, "Access is denied")
        return replace(draft, target)

    refusing.waits_s = []
    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(files.time, "sleep", refusing.waits_s.append)
    return refusing


def test_a_file_that_a_virus_scanner_holds_for_a_while_is_replaced(tmp_path, held):
    path, held.refusals = tmp_path / "run.json", 4
    path.write_bytes(b"old")
    files.write_atomically(path, b"new")
    assert [(each, each.read_bytes()) for each in tmp_path.iterdir()] == [(path, b"new")]


def test_a_file_that_a_spreadsheet_keeps_open_is_left_whole_and_the_cause_is_named(tmp_path, held):
    path, held.refusals = tmp_path / "run.json", 1000
    path.write_bytes(b"old")
    with pytest.raises(SaberkitError, match=r"run\.json: Access is denied; close it if another program"):
        files.write_atomically(path, b"new")
    assert [(each, each.read_bytes()) for each in tmp_path.iterdir()] == [(path, b"old")]
    assert 1 < sum(held.waits_s) < 10


@pytest.mark.parametrize("folder", ["runs/lot 7", "it's", "a&b", "$HOME", "x;y", "50 µs (hot)", ""])
def test_a_posix_shell_reads_a_printed_command_back(folder, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    line = command_line("saberkit", "resume", folder)
    assert shlex.split(line) == ["saberkit", "resume", folder] and line.endswith("'")


@pytest.mark.parametrize(
    ("word", "printed"),
    [
        (r"C:\runs\lot7", r"C:\runs\lot7"),
        (r"C:\My Runs\lot 7", r'"C:\My Runs\lot 7"'),
        ("C:\\My Runs\\", r'"C:\My Runs\\"'),
        (r"C:\R&D\lot7", r'"C:\R&D\lot7"'),
        ("lot(7)", '"lot(7)"'),
        ("it's", '"it\'s"'),
        ("1.0,1.2", '"1.0,1.2"'),
        ("a;b", '"a;b"'),
        ("--column=vdd_v", "--column=vdd_v"),
        ("", '""'),
    ],
)
def test_windows_gets_double_quotes_around_whatever_its_shells_would_act_on(word, printed, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert command_line("saberkit", word) == f"saberkit {printed}"
