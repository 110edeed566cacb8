"""From readings to the rows of a run. A doubt becomes a request for the flag that settles it."""

from dataclasses import dataclass, field
from decimal import Decimal

from saberkit_analysis.edges import usual_op
from saberkit_analysis.importing.axes import HIGHEST_SUPPLY_V
from saberkit_analysis.importing.headings import Heading, read_unit
from saberkit_analysis.importing.layout import Layout
from saberkit_analysis.importing.melting import Reading, is_blank
from saberkit_analysis.importing.numbers import plain, read_number, split_number
from saberkit_analysis.importing.options import UNITS, ImportOptions
from saberkit_base.cells import unguard
from saberkit_base.errors import InputError
from saberkit_base.rows import LeakageRow, Outcome, ShmooRow
from saberkit_base.units import format_quantity, prefix_exponent

UNNAMED_OP = "test"

_WORDS = {
    **{outcome.value.replace("_", " "): outcome for outcome in Outcome},
    **dict.fromkeys(["p", "passed", "ok", "good", "✓", "✔", "✅"], Outcome.PASS),
    **dict.fromkeys(["f", "failed", "ng", "nok", "bad", "✗", "✘", "❌"], Outcome.FAIL),
    **dict.fromkeys(["hung", "timeout"], Outcome.HANG),
}
_TRUTHS = {"true": 1, "yes": 1, "y": 1, "wahr": 1, "vrai": 1} | dict.fromkeys(
    ["false", "no", "n", "falsch", "faux"], 0
)
_RANGES = {"vdd": (0, HIGHEST_SUPPLY_V), "freq": (0.001, 1e12), "current": (-20, 20)}
_QUESTIONS = {
    "vdd": "the unit of its voltages: give --vdd-unit V or mV",
    "freq": "the unit of its frequencies: give --freq-unit Hz, kHz, MHz or GHz",
    "current": "the unit of its currents: give --current-unit A, mA, uA or nA",
    "cells": "what its results mean: give --cells errors (0 passes) or --cells passfail (1 passes)",
    "supply": "its supply voltage: give --vdd, as in --vdd 1.2V",
}


def _word(cell: str) -> str:
    return plain(cell).lower().replace("_", " ").rstrip("\ufe0f")


def is_true(cell: str) -> bool:
    return cell == "1" or _TRUTHS.get(_word(cell)) == 1


@dataclass
class Interpreter:
    """Doubts gather in `questions` and do not stop the reading, so that one message can name every flag.

    Leakage without names is one chip if it `is_sweep`, with no voltage twice; otherwise each line is a die.
    """

    layout: Layout
    options: ImportOptions
    mark: str | None
    default_chip: str
    is_sweep: bool
    questions: dict[str, str] = field(default_factory=dict)
    _known: dict[tuple[str, str, int | None], float] = field(default_factory=dict)

    def _ask(self, doubt: str) -> None:
        self.questions[doubt] = _QUESTIONS[doubt]

    def _exponent(self, role: str, heading: Heading | None) -> int | None:
        sources = [heading, self.layout.heading(role), self.layout.labels.get(role)]
        stated = next(
            (each for each in sources if each and each.role == role and each.exponent is not None), None
        )
        flag = self.options.exponent(role)
        if stated and flag is not None and flag != stated.exponent:
            raise InputError(f"the heading {stated.text!r} contradicts --{role}-unit; correct one of them")
        return stated.exponent if stated else flag

    def _quantity(self, role: str, cell: str, heading: Heading | None = None) -> float:
        key = (role, cell, heading.exponent if heading else None)
        if key not in self._known:
            self._known[key] = self._read_quantity(role, cell, heading)
        return self._known[key]

    def _read_quantity(self, role: str, cell: str, heading: Heading | None) -> float:
        number, unit = split_number(cell), UNITS[role]
        exponent = self._exponent(role, heading)
        if number and number.suffix:
            spelled = read_unit(number.suffix) or (role, prefix_exponent(number.suffix, unit))
            # A bare prefix under a prefixed heading, such as 5k under MHz, has no one meaning.
            clear = spelled[0] == role and (read_unit(number.suffix) or not exponent)
            exponent = spelled[1] if clear else None
        if not number or (number.suffix and exponent is None):
            raise InputError(f"{cell[:40]!r} is not a value in {unit}")
        if exponent is None:
            self._ask(role)
            return 1.0
        value = float(read_number(number, self.mark).scaleb(exponent))
        if not _RANGES[role][0] <= value <= _RANGES[role][1]:
            raise InputError(
                f"{cell!r} would be {format_quantity(value, unit)}; check it, its heading and --{role}-unit"
            )
        return value

    def _supply(self, reading: Reading) -> float:
        if (cell := reading.cells.get("vdd")) is not None:
            if self.options.vdd_v is not None:
                raise InputError("the table has its own voltages, so --vdd does not apply")
            return self._quantity("vdd", cell)
        if self.options.vdd_v is None:
            self._ask("supply")
        return self._quantity("vdd", f"{self.options.vdd_v or 0:.9e} V")

    def _temperature(self, reading: Reading) -> float | None:
        cell, heading = reading.cells.get("temperature", ""), self.layout.heading("temperature")
        if heading is None or is_blank(cell):
            return self.options.temperature_c
        number = split_number(cell)
        scale = number.suffix.upper().replace("DEG", "").strip("° ") or heading.degrees if number else ""
        if not number or scale not in ("C", "F", "K"):
            raise InputError(f"{cell[:40]!r} is not a temperature")
        value = read_number(number, self.mark)
        celsius = float(
            {"C": value, "F": (value - 32) / Decimal("1.8"), "K": value - Decimal("273.15")}[scale]
        )
        if not -273.15 <= celsius <= 1000:
            raise InputError(f"{cell[:40]!r} is not a temperature")
        return celsius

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

    def _verdict(self, reading: Reading) -> tuple[Outcome, int | None]:
        word = _word(reading.value)
        if word in _WORDS:
            errors = reading.cells.get("errors", "") if reading.heading.role != "errors" else ""
            return _WORDS[word], None if is_blank(errors) else self._count(errors)
        count = _TRUTHS[word] if word in _TRUTHS else self._count(reading.value)
        stated = {"errors": "errors", "failed": "errors", "passed": "passfail"}.get(
            reading.heading.role or ""
        )
        if stated and self.options.cells not in (None, stated):
            raise InputError(f"the heading {reading.heading.text!r} contradicts --cells {self.options.cells}")
        if (meaning := stated or self.options.cells) is None:
            self._ask("cells")
        elif meaning == "errors":
            counted = word not in _TRUTHS and reading.heading.role != "failed"
            return Outcome.FAIL if count else Outcome.PASS, count if counted else None
        elif count > 1:
            raise InputError(
                f"{reading.value!r} is neither 1 nor 0; for counts of errors give --cells errors"
            )
        return Outcome.PASS if count else Outcome.FAIL, None

    def _check_no_failures(self, reading: Reading) -> None:
        for role in ("failed", "errors"):
            cell, heading = reading.cells.get(role, ""), self.layout.heading(role)
            number = split_number(cell)
            if heading and (is_true(cell) or (number and number.value(number.marks[0]))):
                raise InputError(
                    f"it passes by {reading.heading.text!r} but fails by {heading.text!r}; remove one column"
                )

    def shmoo_row(self, reading: Reading) -> ShmooRow:
        outcome, wrong_bits = self._verdict(reading)
        if outcome is Outcome.PASS:
            self._check_no_failures(reading)
        return ShmooRow(
            chip=self._name(reading, "chip", self.default_chip),
            op=usual_op(self._name(reading, "op", UNNAMED_OP)),
            vdd_v=self._supply(reading),
            freq_hz=self._quantity("freq", reading.cells["freq"]),
            outcome=outcome,
            wrong_bits=wrong_bits,
            temperature_c=self._temperature(reading),
            detail=f"line {reading.line}",
        )

    def leakage_row(self, reading: Reading) -> LeakageRow:
        # A die that fails a leakage limit still has a good reading. One that the bench spoiled has not.
        status = _WORDS.get(_word(reading.cells.get("outcome", "")), Outcome.PASS)
        current = f"{reading.value} {reading.cells.get('unit', '')}".strip()
        return LeakageRow(
            chip=self._name(reading, "chip", self.default_chip if self.is_sweep else f"line {reading.line}"),
            vdd_v=self._supply(reading),
            outcome=Outcome.PASS if status.judges_chip else status,
            current_a=self._quantity("current", current, reading.heading),
            temperature_c=self._temperature(reading),
            detail=f"line {reading.line}",
        )
