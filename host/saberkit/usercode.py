"""A lab's own Python files, such as a chip or a measurement: loading one, and naming its faults."""

import inspect
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from saberkit.cache import digest
from saberkit.errors import InputError
from saberkit_base.textfile import read_text

MAX_CODE_BYTES = 1_000_000
_MODULE_PREFIX = "saberkit_user_"

T = TypeVar("T")


def is_code(name: str) -> bool:
    return name.strip().lower().endswith(".py")


def load_module(path: Path) -> ModuleType:
    """Run the file, once for each content that it has."""
    source = read_text(path, max_bytes=MAX_CODE_BYTES)
    name = _MODULE_PREFIX + digest(str(path.absolute()), source)
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)  # dataclasses and pydantic look their module up there
        module.__file__ = str(path.absolute())
        try:
            exec(compile(source, module.__file__, "exec", dont_inherit=True), vars(module))
        except Exception as error:
            del sys.modules[name]
            raise InputError(describe_fault(error) or f"{path} is not valid Python: {error}") from error
    return sys.modules[name]


def load_class(path: Path, base: type[T]) -> type[T]:
    """The one subclass of `base` that the file defines, not counting those that it builds on."""
    module = load_module(path)
    own = {
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, base) and value.__module__ == module.__name__
    }
    leaves = [kind for kind in own if not own & set(kind.__subclasses__())]
    if len(leaves) != 1:
        raise InputError(f"{path} must define one subclass of saberkit.{base.__name__}, not {len(leaves)}")
    (found,) = leaves
    if inspect.isabstract(found):
        missing = ", ".join(sorted(vars(found)["__abstractmethods__"]))
        raise InputError(f"{path}: {found.__name__} lacks {missing}")
    return found


def describe_fault(error: BaseException) -> str | None:
    """Where a user's file raised `error`, in place of a traceback. None if no such file had a part in it."""
    places = [
        f"{frame.f_code.co_filename}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith(_MODULE_PREFIX)
    ]
    return f"{places[-1]}: {type(error).__name__}: {error}" if places else None
