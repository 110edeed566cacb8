"""Instruments that answer from a stored `scpi.log`, so that a bug report can become a test.

    replay = ScpiReplay.load("runs/lot7/scpi.log")
    supply = open_instrument(resource, label="core supply", replay=replay, ...).supply()

Replies, timeouts and broken links come back as they happened, with no waiting and no connection.
"""

from collections import defaultdict, deque
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Self

from saberkit.instruments import transcript
from saberkit.instruments.transport import Wire
from saberkit_base.textfile import read_text

MAX_LOG_BYTES = 200_000_000

_Script = deque[tuple[int, transcript.Line]]


class ReplayDiverged(Exception):
    """The kit did something else than the log holds. No `BenchError`, which would be retried."""


class ScpiReplay:
    """Each label's lines are played in order. Opening an instrument again goes on to its next opening."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._scripts: dict[str, _Script] = defaultdict(deque)
        for number, line in enumerate(map(transcript.parse_line, lines), start=1):
            if (
                line
                and not line.label.startswith("#")
                and (line.mark != transcript.MISHAP or transcript.failure_described(line.text))
            ):
                self._scripts[line.label].append((number, line))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return cls(read_text(Path(path), max_bytes=MAX_LOG_BYTES).splitlines())

    def transport(self, label: str, by_the_clock: bool = False) -> Wire:
        """An instrument that is asked `by_the_clock` may be asked more or less often than the log has it."""
        script = self._scripts[label]
        while script:
            _, line = script.popleft()
            if line.mark == transcript.OPENED:
                return (_LoosePlayback if by_the_clock else _Playback)(label, line.text, script)
        raise ReplayDiverged(f"the log does not open the {label}, or not again")

    def unplayed(self, label: str) -> int:
        """How many of an instrument's lines have not been reached."""
        return len(self._scripts[label])


class _Playback:
    def __init__(self, label: str, resource: str, script: _Script) -> None:
        self.resource = resource
        self._label = label
        self._script = script

    def write(self, message: str) -> None:
        self._next_line(transcript.SENT, message, f"is sent `{message}`")

    def read(self, timeout_s: float) -> str:
        return self._next_line(transcript.RECEIVED, None, "is waited for")

    def close(self) -> None:
        """There is no session."""

    def _next_line(self, mark: str, text: str | None, event: str) -> str:
        if not self._script:
            raise ReplayDiverged(f"the {self._label} {event}, but the log has ended")
        number, line = self._script[0]
        if line.mark == transcript.MISHAP and (failure := transcript.failure_described(line.text)):
            self._script.popleft()
            raise failure
        if line.mark != mark or text not in (None, line.text):
            raise ReplayDiverged(
                f"the {self._label} {event}, but line {number} of the log is `{line.mark} {line.text}`"
            )
        self._script.popleft()
        return line.text


class _LoosePlayback(_Playback):
    """A question that the log does not have next gets its latest answer again."""

    def __init__(self, label: str, resource: str, script: _Script) -> None:
        super().__init__(label, resource, script)
        self._answers: dict[str, str] = {}
        self._asked = ""
        # Until the log reaches a question, its first answer there serves.
        for (_, sent), (_, reply) in reversed(list(pairwise(script))):
            if (sent.mark, reply.mark) == (transcript.SENT, transcript.RECEIVED):
                self._answers[sent.text] = reply.text

    def write(self, message: str) -> None:
        script, self._asked = self._script, message
        if message not in self._answers:  # a command, up to which the log's questions are passed over
            while script and script[0][1][1:] != (transcript.SENT, message):
                script.popleft()
        if script and script[0][1][1:] == (transcript.SENT, message):
            script.popleft()
            if script and script[0][1].mark == transcript.RECEIVED:
                self._answers[message] = script.popleft()[1].text

    def read(self, timeout_s: float) -> str:
        if self._asked not in self._answers:
            raise ReplayDiverged(f"the {self._label} is asked `{self._asked}`, which the log never answers")
        return self._answers[self._asked]
