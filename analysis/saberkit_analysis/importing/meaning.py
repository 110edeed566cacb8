"""From readings to the rows of a run. A doubt becomes a request for the flag that settles it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from saberkit_analysis.importing.headings import UNITS, Heading, read_unit
from saberkit_analysis.importing.kinds import HIGHEST_SUPPLY_V
from saberkit_analysis.importing.layout import KEM_OPERATION, Layout
from saberkit_analysis.importing.melting import Reading
from saberkit_analysis.importing.numbers import is_blank, plain, read_number, split_number
from saberkit_analysis.importing.options import UNIT_FLAGS, ImportOptions
from saberkit_base.cells import unguard
from saberkit_base.errors import InputError
from saberkit_base.rows import FmaxRow, LeakageRow, Outcome, PowerRow, RetentionRow, Row, ShmooRow
from saberkit_base.units import format_quantity, prefix_exponent

READBACK_ERROR_V = 0.003
QUESTIONS = {
    "V": "the unit of its voltages: give --vdd-unit V or mV",
    "Hz": "the unit of its frequencies: give --freq-unit Hz, kHz, MHz or GHz",
    "A": "the unit of its currents: give --current-unit A, mA, uA or nA, with any factor, as in 10uA",
    "W": "the unit of its powers: give --power-unit W, mW or uW",
    "vdd": "its supply voltage: give --vdd, as in --vdd 1.2V, or --column vdd=HEADING",
    "freq": "its clock frequency: give --freq, as in --freq 100MHz, or --column freq=HEADING",
    "cells": "what its results mean: give --cells errors (0 passes) or --cells passfail (1 passes)",
}
_WORDS = {
    **{outcome.value.replace("_", " "): outcome for outcome in Outcome},
    **dict.fromkeys(["p", "passed", "ok", "good", "✓", "✔", "✅"], Outcome.PASS),
    **dict.fromkeys(["f", "failed", "ng", "nok", "bad", "✗", "✘", "❌"], Outcome.FAIL),
    **dict.fromkeys(["hung", "timeout"], Outcome.HANG),
}
_TRUTHS = dict.fromkeys(["true", "yes", "y", "wahr", "vrai"], 1)
_TRUTHS |= dict.fromkeys(["false", "no", "n", "falsch", "faux"], 0)
_FAILURE_AND_REASON = re.compile(r"fail(?:ed|ure)?[ :,(-]+(.+?)\)?")
_RANGES = {"V": (-READBACK_ERROR_V, HIGHEST_SUPPLY_V), "Hz": (0.001, 1e12), "A": (-20, 20), "W": (-1e3, 1e3)}


def _word(cell: str) -> str:
    return plain(cell).lower().replace("_", " ").rstrip("\ufe0f")


def is_true(cell: str) -> bool:
    return cell in ("1", "T") or _TRUTHS.get(_word(cell)) == 1


def _outcome(cell: str) -> Outcome | None:
    if failure := _FAILURE_AND_REASON.fullmatch(_word(cell)):
        return Outcome.FAIL if (cause := _WORDS.get(failure[1], Outcome.FAIL)).judges_chip else cause
    return _WORDS.get(_word(cell))


@dataclass
class Interpreter:
    """`row` reads one reading. Doubts gather in `questions`, so that one message can name every flag."""

    layout: Layout
    options: ImportOptions
    mark: str | None
    questions: set[str] = field(default_factory=set)
    _known: dict[tuple[str, str, Heading | None], float] = field(default_factory=dict)

    def _quantity(self, role: str, cell: str, heading: Heading | None = None) -> float:
        if (key := (role, cell, heading)) not in self._known:
            self._known[key] = self._read_quantity(UNITS[role], cell, heading, self.layout.heading(role))
        return self._known[key]

    def _read_quantity(self, unit: str, cell: str, *headings: Heading | None) -> float:
        sources = filter(None, [*headings, *self.layout.labels.values()])
        stated = next((each for each in sources if each.unit == unit), None)
        scale, flag = self.options.scale(unit), f"--{UNIT_FLAGS.get(unit)}-unit"
        if stated and stated.scale and scale not in (None, stated.scale):
            raise InputError(f"the heading {stated.text!r} contradicts {flag}; correct one of them")
        scale, number = scale or (stated.scale if stated else None), split_number(cell)
        if number and number.suffix:
            # A bare prefix under a prefixed heading, such as 5k under MHz, has no one meaning.
            bare = (unit, prefix_exponent(number.suffix, unit) if scale in (None, 1) else None)
            symbol, exponent = read_unit(number.suffix) or bare
            scale = Decimal(10) ** exponent if symbol == unit and exponent is not None else None
        if not number or (number.suffix and not scale):
            raise InputError(f"{cell[:40]!r} is not a value in {unit}")
        if not scale:
            self.questions.add(unit)
            return 1.0
        value, (low, high) = float(read_number(number, self.mark) * scale), _RANGES.get(unit, (0, 1e6))
        if not low <= value <= high:
            raise InputError(f"{cell!r} would be {format_quantity(value, unit)}; check it and {flag}")
        return value

    def _cell(self, reading: Reading, role: str, told: float | None = None) -> float:
        """A quantity from its own column, or from the flag `told`."""
        if (cell := reading.cells.get(role)) is None:
            self.questions.update([role] if told is None else [])
            return self._quantity(role, f"{1 if told is None else told:.9e} {UNITS[role]}")
        if told is not None:
            raise InputError(f"the table gives `{role}` itself, so --{role} does not apply")
        return self._quantity(role, f"{cell} {reading.cells.get(f'{role} unit', '')}".strip())

    def _value(self, reading: Reading, role: str) -> float:
        cell = f"{reading.value.lstrip('>≥= ') if role == 'fmax' else reading.value} "
        return self._quantity(role, (cell + reading.cells.get(f"{role} unit", "")).strip(), reading.heading)

    def _celsius(self, cell: str) -> float | None:
        if (heading := self.layout.heading("temperature")) is None or is_blank(cell):
            return None
        if number := split_number(cell):
            value = read_number(number, self.mark)
            scales = {"C": value, "F": (value - 32) / Decimal("1.8"), "K": value - Decimal("273.15")}
            celsius = scales.get(number.suffix.upper().replace("DEG", "").strip("° ") or heading.unit or "C")
            if celsius is not None and -273.15 <= celsius <= 1000:
                return float(celsius)
        raise InputError(f"{cell[:40]!r} is not a temperature")

    def _name(self, reading: Reading, role: str, default: str) -> str:
        flag, cell = getattr(self.options, role), reading.cells.get(role)
        if cell is None:
            return str(flag or default)
        if flag:
            raise InputError(f"the table names each {role} itself, so --{role} does not apply")
        if not cell:
            raise InputError(f"its {role} is blank")
        return plain(cell) if cell.startswith('="') else unguard(cell)

    def _count(self, cell: str) -> int:
        # A count is whole, so of the two readings of 1,034 only one is possible; 1.000 is a matter of marks.
        number = split_number(cell)
        values = [number.value(mark) for mark in number.marks] if number and not number.suffix else []
        whole = {value for value in values if value == value.to_integral_value() and 0 <= value < 2**63}
        if not number or not whole:
            raise InputError(f"{cell[:40]!r} is neither a count nor a result such as pass, fail, P or F")
        return int(whole.pop() if len(whole) == 1 else read_number(number, self.mark))

    def _read_verdict(self, reading: Reading) -> tuple[Outcome, int | None]:
        word, role = _word(reading.value), reading.heading.role or ""
        if outcome := _outcome(reading.value):
            errors = reading.cells.get("errors", "") if role != "errors" else ""
            return outcome, None if is_blank(errors) else self._count(errors)
        count = _TRUTHS[word] if word in _TRUTHS else self._count(reading.value)
        stated = {"errors": "errors", "failed": "errors", "passed": "passfail"}.get(role)
        if stated and self.options.cells not in (None, stated):
            raise InputError(f"the heading {reading.heading.text!r} contradicts --cells {self.options.cells}")
        if (meaning := stated or self.options.cells) is None:
            self.questions.add("cells")
        elif meaning == "errors":
            counted = word not in _TRUTHS and role != "failed"
            return Outcome.FAIL if count else Outcome.PASS, count if counted else None
        elif count > 1:
            raise InputError(f"{reading.value!r} is neither 1 nor 0; for counts give --cells errors")
        return Outcome.PASS if count else Outcome.FAIL, None

    def _verdict(self, reading: Reading) -> tuple[Outcome, int | None]:
        outcome, errors = self._read_verdict(reading)
        for role in ("failed", "errors") if outcome is Outcome.PASS else ():
            cell, heading = reading.cells.get(role, ""), self.layout.heading(role)
            number = split_number(cell)
            if heading and (is_true(cell) or (number and number.value(number.marks[0]))):
                doubt = f"it passes by {reading.heading.text!r} but fails by {heading.text!r}"
                raise InputError(f"{doubt}; leave one out with --column ignore=HEADING")
        return outcome, errors

    def _op(self, reading: Reading) -> str:
        name = self._name(reading, "op", "test")
        return name.strip().lower() if KEM_OPERATION.fullmatch(name.strip()) else name

    def _status(self, reading: Reading) -> Outcome:
        if is_true(reading.cells.get("limited", "")):
            return Outcome.CURRENT_LIMITED
        return _outcome(reading.cells.get("result", "")) or Outcome.PASS

    def _shmoo(self, reading: Reading, **common: Any) -> Row:
        outcome, bits = self._verdict(reading)
        freq_hz = self._cell(reading, "freq", self.options.freq_hz)
        return ShmooRow(op=self._op(reading), freq_hz=freq_hz, outcome=outcome, wrong_bits=bits, **common)

    def _leakage(self, reading: Reading, **common: Any) -> Row:
        # A die that fails a leakage limit still has a good reading. One that the bench spoiled has not.
        outcome = Outcome.PASS if (status := self._status(reading)).judges_chip else status
        return LeakageRow(outcome=outcome, current_a=self._value(reading, "current"), **common)

    def _fmax(self, reading: Reading, **common: Any) -> Row:
        if _outcome(reading.value) is Outcome.FAIL or re.fullmatch(r"0([.,]0*)? ?[^\W\d]*", reading.value):
            return FmaxRow(op=self._op(reading), outcome=Outcome.FAIL, **common)
        limit = "grid" if reading.value[0] in ">≥" else "chip"
        return FmaxRow(op=self._op(reading), fmax_hz=self._value(reading, "fmax"), limit=limit, **common)

    def _power(self, reading: Reading, **common: Any) -> Row:
        given = {role for role, cell in reading.cells.items() if not is_blank(cell)}
        drawn = reading.heading.role == "current"
        return PowerRow(
            op=self._op(reading),
            freq_hz=self._cell(reading, "freq", self.options.freq_hz),
            outcome=self._status(reading),
            power_w=self._value(reading, "current" if drawn else "power") * (common["vdd_v"] if drawn else 1),
            energy_j=self._cell(reading, "energy") if "energy" in given else None,
            latency_s=self._cell(reading, "latency") if "latency" in given else None,
            cycles=self._count(reading.cells["cycles"]) if "cycles" in given else None,
            **common,
        )

    def _retention(self, reading: Reading, **common: Any) -> Row:
        if reading.heading.role == "retention":
            return RetentionRow(**common)  # the lowest pass; no failure is invented below it
        outcome, bad_bits = self._verdict(reading)
        return RetentionRow(outcome=outcome, bad_bits=bad_bits, **common)

    def row(self, table: str, reading: Reading, default_chip: str) -> Row:
        make: Callable[..., Row] = getattr(self, f"_{table}")
        reason = f": {reading.value[:200]}" if _FAILURE_AND_REASON.fullmatch(_word(reading.value)) else ""
        return make(
            reading,
            chip=self._name(reading, "chip", default_chip),
            vdd_v=self._cell(reading, "vdd", self.options.vdd_v),
            measured_temperature_c=self._celsius(reading.cells.get("temperature", "")),
            detail=f"line {reading.line}{reason}",
        )
