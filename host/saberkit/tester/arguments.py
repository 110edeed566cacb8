"""Checks that name a bad argument before anything is sent."""

import math

from saberkit.errors import InputError
from saberkit.pins import INPUT_NAMES, MAX_OPCODE
from saberkit.tester.protocol import MAX_RUN_US, MIN_CLOCK_HZ
from saberkit.tomlfile import choose


def within(name: str, value: float, low: float, high: float, unit: str = "") -> None:
    if not low <= value <= high:
        raise InputError(f"{name} must be from {low:.10g} to {high:.10g}{unit}, not {value:.10g}.")


def opcode(value: int) -> int:
    within("An opcode", value, 0, MAX_OPCODE)
    return value


def input_pin(name: str) -> int:
    return 1 << INPUT_NAMES.index(choose("input pin", name, INPUT_NAMES))


def frequency_hz(name: str, hz: float, highest: int) -> int:
    within(name, hz, MIN_CLOCK_HZ, highest, " Hz")
    return round(hz)


def timeout_us(seconds: float) -> int:
    within("An operation's timeout", seconds, 1e-6, MAX_RUN_US / 1e6, " s")
    return math.ceil(seconds * 1e6)
