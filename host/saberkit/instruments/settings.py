"""A setting: the command that makes it, and the query that reads it back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from saberkit.instruments import replies

Value = float | bool | str


def format_value(value: Value) -> str:
    """Twelve digits keep both 2.5e-07 and 715123456."""
    if isinstance(value, bool):
        return "ON" if value else "OFF"
    return value if isinstance(value, str) else f"{value:.12g}"


def format_volts(voltage_v: float) -> str:
    """With its point lost on the way, `1.2` would be obeyed as 12 V. `1.200000` is refused."""
    return f"{voltage_v:.6f}"


@dataclass(frozen=True)
class Setting:
    """A command, the query that reads it back, and the value that the reply must show.

    A `shared` setting belongs to the whole instrument. Sending it can disturb a channel that is
    already on, so it is sent only if it does not hold.
    """

    command: str
    query: str
    value: Value
    tolerance: float = 0.0
    parse: Callable[[str], Value] | None = None
    shared: bool = False

    @classmethod
    def of(cls, header: str, value: Value, tolerance: float = 0.0, *, shared: bool = False) -> Self:
        """The usual form: `HEADER value`, read back by `HEADER?`."""
        return cls(f"{header} {format_value(value)}", f"{header}?", value, tolerance, shared=shared)

    @classmethod
    def volts(cls, header: str, voltage_v: float, tolerance: float) -> Self:
        """As `of`, for an output's voltage."""
        return cls(f"{header} {format_volts(voltage_v)}", f"{header}?", voltage_v, tolerance)

    def read(self, reply: str) -> Value:
        if self.parse is not None:
            return self.parse(reply)
        if isinstance(self.value, bool):
            return replies.flag(reply)
        return replies.word(reply) if isinstance(self.value, str) else replies.number(reply)

    def holds(self, found: Value) -> bool:
        if isinstance(self.value, str) or isinstance(found, str):
            return found == replies.word(str(self.value))
        return abs(found - self.value) <= self.tolerance + 1e-11 * abs(self.value)
