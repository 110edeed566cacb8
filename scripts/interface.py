"""Prints the public interface of the saberkit on Python's path, in the form that the tests compare.

    python scripts/interface.py python > host/tests/released/python.txt
    python scripts/interface.py commands > host/tests/released/commands.json

Run both at each release. Moving or inheriting a name breaks no program, so each is written out flat, under
the name by which a program reaches it.
"""

import json
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

import griffe
import typer

from saberkit.cli.app import app

_PACKAGES = ("saber", "chip", "microcode", "tester", "instruments", "estimate", "virtual")
PUBLIC_MODULES = ("saberkit", "saberkit_analysis", *(f"saberkit.{name}" for name in _PACKAGES))


def _stub(name: str, found: griffe.Object | griffe.Alias) -> Iterator[str]:
    if found.is_attribute and isinstance(found.value, griffe.ExprName):  # an old name for a renamed thing
        with suppress(KeyError):
            found = found.modules_collection[found.value.canonical_path]
    if found.is_function:
        parameters = griffe.Parameters(
            *(griffe.Parameter(p.name, kind=p.kind, default=p.default) for p in found.parameters)
        )
        yield f"def {griffe.Function(name, parameters=parameters).signature()}: ..."
    elif found.is_class:
        yield f"class {name}:"
        members = sorted(found.all_members.items())
        shown = [(key, member) for key, member in members if not key.startswith("_") or key.endswith("__")]
        yield from [f"    {line}" for key, member in shown for line in _stub(key, member)] or ["    ..."]
    else:
        yield f"{name}: ..."


def python_interface() -> str:
    """Python stubs, with a class for each public module."""
    loader = griffe.GriffeLoader(allow_inspection=False)
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):  # it parses options' help as types
        for package in PUBLIC_MODULES[:2]:
            loader.load(package)
    loader.resolve_aliases(external=True)
    lines = []
    for path in PUBLIC_MODULES:
        module, public = loader.modules_collection[path], sorted(import_module(path).__all__)
        lines.append(f"class {path.replace('.', '_')}:")
        lines += [f"    {line}" for name in public for line in _stub(name, module[name])]
    return "\n".join(lines)


def command_interface(command: Any = None, path: str = "saberkit") -> dict[str, Any]:
    """Each command's arguments in order, and its options by every spelling."""
    command = command or typer.main.get_command(app)
    found: dict[str, Any] = {path: {}}
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    for parameter in command.params:
        is_argument = parameter in arguments
        spellings = [f"argument {arguments.index(parameter) + 1}"] if is_argument else parameter.opts
        for spelling in [*spellings, *parameter.secondary_opts]:
            found[path][spelling] = {
                "required": parameter.required,
                "flag": bool(getattr(parameter, "is_flag", False)),
                "repeats": parameter.multiple or parameter.nargs == -1,
                "default": None if parameter.default is None else str(parameter.default),
                "variable": parameter.envvar,
            }
    for name, subcommand in getattr(command, "commands", {}).items():
        found |= command_interface(subcommand, f"{path} {name}")
    return found


if __name__ == "__main__":
    if sys.argv[1] == "python":
        print(python_interface())
    else:
        lines = (f"{json.dumps(name)}: {json.dumps(given)}" for name, given in command_interface().items())
        print("{", ",\n".join(lines), "}", sep="\n")
