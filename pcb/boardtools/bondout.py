"""Reads a bond-out: the table that says which socket a chip needs, and what is on each of its pins."""

import csv
import difflib
import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from boardtools.pins import SIGNALS, SOCKETS, SUPPLIES
from saberkit_base.errors import InputError
from saberkit_base.textfile import read_text

MAX_BYTES = 100_000
NOT_CONNECTED = "nc"
# No carrier works without these.
ESSENTIAL = ("gnd", "clk2")

Row = tuple[int, list[str]]
"""A line's number, and its cells in lower case."""


@dataclass(frozen=True)
class Bondout:
    socket: str
    signals: dict[str, str]
    """By pin number, for every pin of the socket, in order."""

    def pins_of(self, signal: str) -> list[str]:
        return [pin for pin, name in self.signals.items() if name == signal]


def read_bondout(path: Path) -> Bondout:
    text = read_text(path, max_bytes=MAX_BYTES)
    try:
        return _parse(text)
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def _choice(word: str, known: Iterable[str], kind: str, line: int) -> str:
    if word in (names := list(known)):
        return word
    hint = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(word, names, n=1))
    raise InputError(f"line {line}: there is no {kind} {word!r}.{hint} The choices are {', '.join(names)}")


def _split(text: str) -> tuple[list[Row], list[str], list[Row]]:
    """What is above the headings, the headings, and what is below."""
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = [(reader.line_num, [cell.strip().lower() for cell in cells]) for cells in reader]
        rows = [row for row in rows if any(row[1])]
        for index, (_, cells) in enumerate(rows):
            if {"pin", "signal"} <= set(cells):
                return rows[:index], cells, rows[index + 1 :]
    raise InputError("no row has the headings pin and signal")


def _settings(rows: list[Row]) -> tuple[str, set[str]]:
    """The socket and the unused signals. Any other row above the headings is a title."""
    sockets, unused = [], set()
    for line, cells in rows:
        values = [cell for cell in cells if cell not in ("", "socket", "unused")]
        if "socket" in cells:
            sockets.append(_choice(next(iter(values), ""), SOCKETS, "socket", line))
        elif "unused" in cells:
            optional = [name for name in SIGNALS + SUPPLIES if name not in ESSENTIAL]
            unused |= {_choice(name, optional, "optional signal", line) for name in " ".join(values).split()}
    if len(sockets) != 1:
        raise InputError(
            "one row above the headings must name the socket, as in socket,zif28. "
            f"The choices are {', '.join(SOCKETS)}"
        )
    return sockets[0], unused


def _parse(text: str) -> Bondout:
    above, headings, below = _split(text)
    socket, unused = _settings(above)
    numbers = [str(number) for number in range(1, int(SOCKETS[socket]["pins"]) + 1)]
    signals: dict[str, str] = {}
    for line, cells in below:
        row = dict(zip(headings, cells, strict=False))
        pin, signal = row.get("pin", "").lstrip("0").removesuffix(".0"), row.get("signal", "")
        if pin not in numbers:
            raise InputError(
                f"line {line}: {socket} has pins 1 to {len(numbers)}, and no pin {row.get('pin', '')!r}"
            )
        if pin in signals:
            raise InputError(f"line {line}: pin {pin} is listed twice")
        if not signal:
            raise InputError(f"line {line}: pin {pin} has no signal. Write nc if it is not connected")
        _choice(signal, [*SIGNALS, *SUPPLIES, NOT_CONNECTED], "signal", line)
        if signal in SIGNALS and signal in signals.values():
            raise InputError(f"line {line}: {signal} is on two pins, and only a supply may be")
        if signal in unused:
            raise InputError(f"line {line}: {signal} is on pin {pin}, but is listed as unused")
        signals[pin] = signal
    if unlisted := [pin for pin in numbers if pin not in signals]:
        raise InputError(f"no row has pin {', '.join(unlisted)}. Write nc for a pin that is not connected")
    if missing := [name for name in SIGNALS + SUPPLIES if name not in {*signals.values(), *unused}]:
        way_out = f" If the chip has none, add the row unused,{' '.join(missing)} above the headings"
        raise InputError(
            f"no pin has {', '.join(missing)}.{'' if set(missing) & set(ESSENTIAL) else way_out}"
        )
    return Bondout(socket, {pin: signals[pin] for pin in numbers})
