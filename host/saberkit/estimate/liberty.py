"""The syntax of Liberty files: nested groups of attributes.

The established Python parser is under the GPL, which this project's licence cannot take in.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from saberkit.errors import InputError

_BLANK = r"(?:\s|\\\s|/\*.*?\*/|//[^\n]*)*+"
_STRING = r'"[^"]*+"'
_STATEMENT = re.compile(
    rf"""{_BLANK} (?:
        (?P<close>\}}) | (?P<end>\Z) | ; |
        (?P<name>[\w.]++) {_BLANK} (?:
            : {_BLANK} (?P<value>{_STRING}|(?:(?!/[*/])[^;\n}}])*+) |
            \( (?P<arguments>(?:{_STRING}|[^")]++)*+) \) {_BLANK} (?P<open>\{{)?
        )
    )""",
    re.VERBOSE | re.DOTALL,
)


@dataclass
class Group:
    """`kind (name) { ... }`. An attribute with arguments keeps them as one text, without quotes."""

    kind: str
    name: str
    attributes: dict[str, str] = field(default_factory=dict)
    groups: list["Group"] = field(default_factory=list)

    def each(self, *kinds: str) -> Iterator["Group"]:
        return (group for group in self.groups if group.kind in kinds)

    def first(self, kind: str) -> "Group | None":
        return next(self.each(kind), None)

    def required(self, name: str) -> str:
        if name not in self.attributes:
            raise InputError(f"{self.kind} ({self.name}) gives no {name}")
        return self.attributes[name]

    def flag(self, name: str) -> bool:
        return self.attributes.get(name, "").lower() == "true"


def _plain(text: str) -> str:
    return text.replace('"', "").replace("\\", "").strip()


def parse(text: str) -> Group:
    """The `library` group of a Liberty file."""
    stack = [Group("file", "")]
    position = 0
    while (match := _STATEMENT.match(text, position)) and match["end"] is None:
        if match["close"]:
            if len(stack) == 1:
                break
            stack.pop()
        elif match["open"]:
            group = Group(match["name"], _plain(match["arguments"]))
            stack[-1].groups.append(group)
            stack.append(group)
        elif match["name"]:
            stack[-1].attributes[match["name"]] = _plain(match["value"] or match["arguments"] or "")
        position = match.end()

    if (match is None or match["end"] is None) and re.search(r"\blibrary\s*\(", text):
        rest = text[position:].lstrip()
        line = text.count("\n", 0, len(text) - len(rest)) + 1
        raise InputError(f"line {line} is not Liberty syntax: {rest[:200].splitlines()[0][:60]!r}")
    library = stack[0].first("library")
    if library is None:
        raise InputError("it holds no `library (...) {` group; a .db file must be turned into text")
    if len(stack) > 1:
        raise InputError(f"it is cut short inside {stack[-1].kind} ({stack[-1].name})")
    return library
