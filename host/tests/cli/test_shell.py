"""`saberkit shell`, from a pipe, a script and the prompt."""

import io
from pathlib import Path

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from saberkit.cli.prompt.interpreter import Interpreter
from saberkit.cli.prompt.terminal import converse

SHELL = ("shell", "--bench", "sim:model")


@pytest.fixture
def piped(cli, monkeypatch):
    def call(*lines, options=()):
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines)))
        return cli(*SHELL, *options)

    return call


def test_each_mistake_gives_one_line_and_changes_nothing(piped):
    mistakes = ["power 9", "clock 90G", "poke 16 1 zz", "poke 1023 1 2", "peek -1", "peek", "pek", "run x"]
    mistakes += ["start 9", "pin we 2", "hold we x", "step 999", "stop", "compare", "peek '", "io 9"]
    mistakes += [
        "run keygen -1",
        "run keygen 100",
        "current x",
        "replay none.txt",
        "watch 0",
        "save .",
        "wait -1",
    ]
    done = piped("power 1,0", "clock 100M", "POKE 0x10 c0ffee", *mistakes, "peek 16", "status")
    assert done.status == 2
    assert [line[:6] for line in done.err.splitlines()[1:]] == ["error:"] * len(mistakes)
    assert done.out.endswith("0000000000c0ffee (simulated)\non at 1 V and 100 MHz (simulated)\n")


def test_a_saved_session_replays_with_its_findings_and_without_its_mistakes(piped, cli):
    first = piped(
        "power 1", "oops", "clock 900M", "run keygen", "compare", "clock safe", "run keygen", "save s"
    )
    assert "oops" not in Path("s").read_text()
    again = cli(*SHELL, "s")
    assert again.status == 1
    for done in (first, again):
        assert "it passes on the safe clock" in done.err
        assert ", not " in done.out
        assert "keygen passed in" in done.out


def test_a_script_stops_at_a_mistake_and_is_not_saved_over(cli, piped):
    text = "power on\r\n# a comment\r\npower 9\r\nrun keygen\r\n"
    Path("s").write_bytes(text.encode("utf-16"))
    done = cli(*SHELL, "s")
    assert (done.status, "s, line 3" in done.err, "passed" in done.out) == (2, True, False)
    assert piped("save s").status == 2
    assert Path("s").read_bytes() == text.encode("utf-16")


def test_a_loop_outlasts_readings_and_refused_commands(piped):
    done = piped("power 1", "clock 300M", "loop keygen", "watch 2", "clock 1M", "stop")
    assert done.out.count(" mA ± ") == 2
    assert "keygen is looping" in done.err
    assert "keygen agrees" in done.out


def test_a_changed_input_is_seen_by_compare_and_pins_are_held(piped):
    done = piped("power on", "load keygen", "start", "compare", "poke 772 0", "compare", "pin we 1", "step")
    assert done.status == 1
    assert "keygen agrees" in done.out
    assert " 772  0000000000000000, not " in done.out
    assert done.out.count("high: rst we;") == 2


def test_the_prompt_survives_ctrl_c_and_keeps_a_history(virtual, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("saberkit.cli.prompt.terminal.user_state_path", lambda *_, **__: tmp_path)
    with virtual().open() as bench, create_pipe_input() as keys, create_app_session(keys, DummyOutput()):
        keys.send_text("power on\rpoke 3 abc\rpower off\x03peek 3\r\x04")
        converse(Interpreter(bench, None))
    assert "0000000000000abc" in capsys.readouterr().out
    assert "poke 3 abc" in (tmp_path / "shell-history").read_text()


def test_a_resting_chip_is_read_on_a_fine_range_and_a_held_pin_stays(piped):
    done = piped("power 1", "poke 1 abc", "current", "pin we 1", "current", "step 0", "pin we 0", "peek 1")
    _, resting, _, held, pins, _, word = done.out.splitlines()
    assert ("too small" in resting, "too small" in held) == (False, True)
    assert "rst we" in pins
    assert "0abc" in word


def test_diagnose_works_at_the_present_point_and_leaves_it(piped):
    done = piped("power 1", "clock 100M", "diagnose", "status")
    assert (done.status, "No block fails" in done.out) == (0, True)
    assert done.out.count("at 1 V and 100 MHz") == 3
