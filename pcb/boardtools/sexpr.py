"""Reads and writes KiCad's S-expression files."""

from pathlib import Path
from typing import Any

import sexpdata

Node = list[Any]


def parse(text: str) -> Node:
    node: Node = sexpdata.loads(text, nil=None, true=None)
    return node


def load(path: Path) -> Node:
    return parse(path.read_text(encoding="utf-8"))


def quote(text: str) -> str:
    return str(sexpdata.dumps(text))


def every(node: Node, key: str) -> list[Node]:
    """The children that begin with `key`, without it."""
    return [child[1:] for child in node if isinstance(child, list) and str(child[0]) == key]


def first(node: Node, key: str) -> Node:
    return every(node, key)[0]


def dump(node: Node, depth: int = 0) -> str:
    """One line for each child of a long node, so that a change shows as a small difference."""
    if len(line := str(sexpdata.dumps(node))) < 120 or not any(isinstance(child, list) for child in node):
        return line
    indent = "\n" + "\t" * (depth + 1)
    children = (
        indent + dump(child, depth + 1) if isinstance(child, list) else " " + sexpdata.dumps(child)
        for child in node[1:]
    )
    return f"({node[0]}{''.join(children)})"
