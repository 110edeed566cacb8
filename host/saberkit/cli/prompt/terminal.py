"""The prompt in a terminal, with line editing, history and completion."""

from platformdirs import user_state_path
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import NestedCompleter, PathCompleter, WordCompleter
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.patch_stdout import patch_stdout

from saberkit.cli.output import remark
from saberkit.cli.prompt.interpreter import Interpreter
from saberkit.microcode import READY
from saberkit.pins import INPUT_NAMES
from saberkit.profiles.saber import OurChip


def _completer(interpreter: Interpreter) -> NestedCompleter:
    chip = interpreter.chip
    operations = {*chip.operations, *(READY if isinstance(chip, OurChip) else ())}
    return NestedCompleter.from_nested_dict(
        dict.fromkeys(interpreter.commands)
        | dict.fromkeys(("load", "loop", "run"), operations)
        | dict.fromkeys(("replay", "save"), PathCompleter(expanduser=True))
        | {
            "clock": {"safe"},
            "current": set(interpreter.bench.rails),
            "help": set(interpreter.commands),
            "hold": WordCompleter(list(INPUT_NAMES)),
            "pin": {name: {"0", "1"} for name in INPUT_NAMES},
            "power": {"on", "off"},
        }
    )


def _history() -> History:
    try:
        path = user_state_path("saberkit", ensure_exists=True) / "shell-history"
        path.touch()
    except OSError:  # a home folder that cannot be written is no reason to have no shell
        return InMemoryHistory()
    return FileHistory(path)


def converse(interpreter: Interpreter) -> None:
    session = PromptSession[str](
        "saberkit" + " (simulated)" * interpreter.bench.simulated + "> ",
        history=_history(),
        completer=_completer(interpreter),
        complete_while_typing=False,
    )
    remark("Type `help` for the commands. Leaving, with `quit` or Ctrl-D, switches everything off.")
    while not interpreter.finished:
        try:
            with patch_stdout():  # the idle limit speaks while the prompt waits
                text = session.prompt()
            for line in text.splitlines():  # a paste may hold several
                if not interpreter.execute(line) or interpreter.finished:
                    break
        except KeyboardInterrupt:
            remark("interrupted; the session goes on")
        except EOFError:
            return
