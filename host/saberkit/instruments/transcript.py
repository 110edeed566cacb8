"""The lines of `scpi.log`: `LABEL MARK TEXT`, with backslash escapes in the text."""

import re
from typing import NamedTuple

from saberkit.instruments.transport import LinkError, ReplyTimeout

OPENED, SENT, RECEIVED, MISHAP = "=", ">", "<", "!"
INTERRUPTED = "interrupted"
_TIMED_OUT = "no reply in time"
_LINK_FAILED = "the link failed: "
_LINE = re.compile(r"(.+?) ([=><!])(?: (.*))?")


class Line(NamedTuple):
    label: str
    mark: str
    text: str


def format_line(label: str, mark: str, text: str) -> str:
    return f"{label} {mark} {text.encode('unicode_escape').decode('ascii')}"


def parse_line(line: str) -> Line | None:
    """None for a line that is no part of a conversation, such as a warning."""
    match = _LINE.fullmatch(line.rstrip())
    if match is None:
        return None
    escaped = (match[3] or "").encode("ascii", "backslashreplace")
    return Line(match[1], match[2], escaped.decode("unicode_escape", "replace"))


def describe_failure(error: LinkError) -> str:
    return _TIMED_OUT if isinstance(error, ReplyTimeout) else f"{_LINK_FAILED}{error}"


def failure_described(text: str) -> BaseException | None:
    """What the transport raised, or None if the mishap was the kit's own doubt about a reply."""
    if text.startswith(_LINK_FAILED):
        return LinkError(text.removeprefix(_LINK_FAILED))
    return {_TIMED_OUT: ReplyTimeout(_TIMED_OUT), INTERRUPTED: KeyboardInterrupt()}.get(text)
