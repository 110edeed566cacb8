"""Keithley Series 2600 SourceMeters, with as much of their Lua as sourcing volts needs."""

import re
from collections.abc import Callable
from typing import NamedTuple

from saberkit.virtual.instruments.analog import Spec
from saberkit.virtual.instruments.smu import SmuChannel, VirtualSmu, sheet
from saberkit.virtual.instruments.syntax import Refusal

_NAME = r"[A-Za-z_][\w.]*"
_NUMBER = r"-?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?"
_VALUE = rf"math\.min\({_NUMBER}, *{_NUMBER}\)|{_NUMBER}|{_NAME}(?:\(\))?"
_STATEMENT = re.compile(
    rf"\s*(?:print\(({_VALUE})\)|({_NAME}) *= *({_VALUE})|({_NAME}\(\)))(?:[\s;]+|$)", re.ASCII
)
_CONSTANTS = {"OUTPUT_OFF": 0.0, "OUTPUT_ON": 1.0, "OUTPUT_DCVOLTS": 1.0, "DISABLE": 0.0, "ENABLE": 1.0}
_LEAST_HIGH_C_A = 1e-6

Value = float | bool | str | None

_CURRENT = {
    1e-7: Spec(0.05, 100e-12, 1e-13),
    1e-6: Spec(0.025, 500e-12, 1e-12),
    1e-5: Spec(0.025, 1.5e-9, 1e-11),
    1e-4: Spec(0.02, 25e-9, 1e-10),
    1e-3: Spec(0.02, 200e-9, 1e-9),
    1e-2: Spec(0.02, 2.5e-6, 1e-8),
    0.1: Spec(0.02, 20e-6, 1e-7),
    1: Spec(0.03, 1.5e-3, 1e-6),
}


class _Attribute(NamedTuple):
    get: Callable[[], Value]
    set: Callable[[float], object] | None = None


def _runtime_error() -> Refusal:
    return Refusal(-286, "TSP Runtime error")


def _within(value: float, low: float, high: float) -> float:
    if not low <= value <= high:
        raise Refusal(1101, "Parameter too big") if value > high else Refusal(1102, "Parameter too small")
    return value


class Keithley2602B(VirtualSmu):
    """It knows no SCPI but the common commands. A message with a syntax error is not run at all."""

    identity = "Keithley Instruments Inc., Model 2602B, SIMULATED, 3.2.2"
    channel_count = 2
    no_error = "0.00000e+00\tQueue Is Empty\t0.00000e+00\t1.00000e+00"
    sheet = sheet(
        1.0,
        source={1: Spec(0.02, 400e-6, 50e-6), 6: Spec(0.02, 1.8e-3, 50e-6)},
        voltage={1: Spec(0.015, 200e-6, 1e-6), 6: Spec(0.015, 1e-3, 1e-5)},
        current=_CURRENT,
    )

    def define(self) -> None:
        self.channels = {n: SmuChannel(n, self.sheet, self.hookup) for n in range(1, self.channel_count + 1)}
        self._variables: dict[str, Value] = {"format.asciiprecision": 6.0, "localnode.showerrors": 0.0}
        self._names = {"errorqueue.next()": _Attribute(self._pop_error)}
        for letter, channel in zip("ab", self.channels.values(), strict=False):
            self._names |= {f"smu{letter}.{name}": each for name, each in self._attributes(channel).items()}

    def describe(self, error: Refusal) -> str:
        return f"{error.code:.5e}\t{error.text}\t2.00000e+01\t1.00000e+00"

    def _pop_error(self) -> str:
        return self.describe(self._errors.popleft()) if self._errors else self.no_error

    def _attributes(self, channel: SmuChannel) -> dict[str, _Attribute]:
        def flag(name: str) -> _Attribute:
            return _Attribute(
                lambda: float(channel.flags.get(name, False)),
                lambda value: channel.flags.update({name: bool(_within(value, 0, 1))}),
            )

        def only(value: float) -> _Attribute:
            return _Attribute(lambda: value, lambda wanted: _within(wanted, value, value))

        def set_field(name: str, value: float | bool) -> None:
            setattr(channel, name, value)
            channel.drive()

        def set_volts(volts: float) -> None:
            channel.set_volts(_within(volts, 0, channel.source_range or channel.dac.highest))

        def set_limit(amperes: float) -> None:
            if self._is_stuck_below(channel, amperes):
                return
            channel.set_limit(_within(amperes, 1e-8, 1.0))
            self._follow_limit(channel)

        return {
            **{name: only(value) for name, value in _CONSTANTS.items()},
            "reset()": _Attribute(channel.reset),
            "source.func": only(1.0),
            "source.offmode": only(0.0),
            "source.levelv": _Attribute(lambda: channel.volts, set_volts),
            "source.limiti": _Attribute(lambda: channel.limit_a, set_limit),
            "source.rangev": _Attribute(
                channel.source_scale, lambda volts: set_field("source_range", channel.dac.holding(volts))
            ),
            "source.output": _Attribute(
                lambda: float(channel.on), lambda on: channel.set_output(bool(_within(on, 0, 1)))
            ),
            "source.highc": flag("high capacitance"),
            "source.compliance": _Attribute(channel.is_limiting),
            "sense": _Attribute(
                lambda: float(channel.remote_sense),
                lambda remote: set_field("remote_sense", bool(_within(remote, 0, 1))),
            ),
            "measure.nplc": _Attribute(
                lambda: channel.nplc, lambda n: set_field("nplc", _within(n, 0.001, 25))
            ),
            "measure.autozero": only(2.0),
            "measure.rel.enablei": flag("null"),
            "measure.rel.enablev": flag("voltage null"),
            "measure.v()": _Attribute(lambda: self.take_reading(channel)[0]),
            "measure.i()": _Attribute(lambda: self.take_reading(channel)[1]),
        }

    def _follow_limit(self, channel: SmuChannel) -> None:
        """In high-capacitance mode, the current is measured on the range of the limit."""
        if channel.flags.get("high capacitance"):
            channel.limit_a = max(channel.limit_a, _LEAST_HIGH_C_A)
            channel.fix_current_range(channel.ammeter.holding(channel.limit_a))

    def _execute(self, message: str) -> list[str]:
        if message.startswith("*"):
            return super()._execute(message)
        printed = []
        try:
            for shown, name, value, called in self._parse(message):
                if shown:
                    printed.append(self._show(self._evaluate(shown)))
                elif name:
                    self._assign(name, self._evaluate(value))
                else:
                    self._evaluate(called)
        except Refusal as error:
            self.queue_error(error)
        return printed

    @staticmethod
    def _parse(message: str) -> list[tuple[str, ...]]:
        statements, position = [], 0
        while position < len(message):
            match = _STATEMENT.match(message, position)
            if match is None:
                raise Refusal(-285, "TSP Syntax error")
            statements.append(match.groups(""))
            position = match.end()
        return statements

    def _evaluate(self, text: str) -> Value:
        if re.fullmatch(_NUMBER, text):
            return float(text)
        if text.startswith("math.min(") and "," in text:
            return min(map(float, text.removeprefix("math.min(")[:-1].split(",")))
        if text in self._names:
            return self._names[text].get()
        if text.endswith("()"):
            raise _runtime_error()
        return self._variables.get(text)  # a name that nothing was given is nil

    def _assign(self, name: str, value: Value) -> None:
        if "." not in name:
            self._variables[name] = value
        elif not isinstance(value, float):
            raise _runtime_error()
        elif name in self._variables:
            self._variables[name] = _within(value, 0, 16)
        elif name in self._names and (store := self._names[name].set):
            store(value)
        else:
            raise _runtime_error()

    def _show(self, value: Value) -> str:
        if value is None or isinstance(value, bool):
            return {None: "nil", True: "true", False: "false"}[value]
        digits = max(1, int(float(self._variables["format.asciiprecision"] or 1)))
        return value if isinstance(value, str) else f"{value:.{digits - 1}e}"


class Keithley2636B(Keithley2602B):
    """Its ranges under 100 nA are left out: high-capacitance mode, which the board needs, bars them."""

    identity = "Keithley Instruments Inc., Model 2636B, SIMULATED, 3.2.2"
    sheet = sheet(
        0.1,
        source={2: Spec(0.02, 600e-6, 50e-6), 20: Spec(0.02, 5e-3, 500e-6)},
        voltage={2: Spec(0.02, 350e-6, 1e-6), 20: Spec(0.015, 5e-3, 1e-5)},
        current=_CURRENT,
    )
