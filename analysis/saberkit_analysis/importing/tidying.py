"""What shows only in the rows as a whole. Each step adds what it did to `notes`."""

import re
import statistics
from collections import Counter
from dataclasses import replace
from typing import Any

from saberkit_analysis.importing.kinds import LOWEST_SUPPLY_V
from saberkit_analysis.importing.meaning import READBACK_ERROR_V
from saberkit_analysis.importing.melting import Reading
from saberkit_analysis.importing.options import ask
from saberkit_analysis.wording import count, listing
from saberkit_base.errors import InputError
from saberkit_base.rows import Row, ShmooRow

SAME_TEMPERATURE_C = 5
_USUAL_STEPS_V = (0.01, 0.025)
_FINEST_SET_V = 5e-5
_NINES = re.compile(r"(-999+|9999+)([.,]9*0*)?")


def refuse_marker(reading: Reading) -> InputError:
    doubt = f"{reading.value} on line {reading.line} may stand for a value that was not measured"
    return ask(doubt, [("--skip", reading.value), ("--as-written",)])


def check_markers(readings: list[Reading]) -> None:
    if marker := next((each for each in readings if _NINES.fullmatch(each.value)), None):
        raise refuse_marker(marker)


def right_sign(rows: list[Any], readings: list[Reading], column: str, notes: list[str]) -> list[Row]:
    """A powered chip draws current. Near zero, noise may have either sign."""
    pairs = zip(rows, readings, strict=True)
    powered = [(getattr(row, column), reading) for row, reading in pairs if row.vdd_v >= LOWEST_SUPPLY_V]
    if powered and all(value < 0 for value, _ in powered):
        notes.append("The values are negative, as from a meter wired the other way; their signs are turned.")
        return [replace(row, **{column: -getattr(row, column)}) for row in rows]
    noise = max((value for value, _ in powered), default=0) / 10
    for value, reading in powered:
        if value < -noise or re.fullmatch(r"-(1|9+)(\.0*)?", reading.value):
            raise refuse_marker(reading)
    return rows


def one_temperature(rows: list[Row], chosen: float | None, notes: list[str]) -> list[Row]:
    """The rows of one temperature, which they all state, so that a drifting sensor does not part them."""
    found = sorted({row.measured_temperature_c for row in rows if row.measured_temperature_c is not None})
    if chosen is None and found:
        if found[-1] - found[0] > 2 * SAME_TEMPERATURE_C:
            steps = sorted({SAME_TEMPERATURE_C * round(each / SAME_TEMPERATURE_C) for each in found})[:10]
            doubt = f"it holds the temperatures {listing(map(str, steps), 10)} °C; import each as its own run"
            raise ask(doubt, (("--temperature", str(step)) for step in steps))
        chosen = round(statistics.median(found), 1)
    elif chosen is not None:
        far = {each for each in found if abs(each - chosen) > SAME_TEMPERATURE_C}
        if not (kept := [row for row in rows if row.measured_temperature_c not in far]):
            raise InputError(f"it has no rows near {chosen:g} °C, only from {found[0]:g} to {found[-1]:g} °C")
        notes += [f"{count(len(rows) - len(kept), 'result')} at other temperatures left out."] * bool(far)
        rows = kept
    return rows if chosen is None else [replace(row, temperature_c=chosen) for row in rows]


def set_voltages(rows: list[Row], notes: list[str]) -> list[Row]:
    """Read-back voltages scatter, which would make each reading a point of its own. Give the set ones."""
    found = {row.vdd_v for row in rows}
    points = {(row.vdd_v, row.chip, getattr(row, "freq_hz", None)) for row in rows}
    others = {point[1:] for point in points}
    # A fine sweep also lies close to one round value, but has the same dies and frequencies at every voltage.
    is_grid = len(others) > 1 and len(points) == len(others) * len(found)
    for step in _USUAL_STEPS_V:
        nearest = {volts: round(round(volts / step) * step, 9) for volts in found}
        error = max(abs(volts - nearest[volts]) for volts in found)
        scatters = len(set(nearest.values())) < len(found) and not is_grid
        if 0 < error <= READBACK_ERROR_V and (scatters or error < _FINEST_SET_V or min(found) < 0):
            notes.append("Voltages look read back, not set, and are rounded to their steps by 3 mV at most.")
            return [replace(row, vdd_v=nearest[row.vdd_v]) for row in rows]
    return [replace(row, vdd_v=0.0) if row.vdd_v < 0 else row for row in rows]


def number_repeats(rows: list[Row], notes: list[str]) -> None:
    seen: Counter[tuple[object, ...]] = Counter()
    for index, row in enumerate(rows):
        point = (row.chip, row.vdd_v, getattr(row, "op", None), getattr(row, "freq_hz", None))
        if seen[point] and isinstance(row, ShmooRow):
            rows[index] = replace(row, attempt=seen[point])
        seen[point] += 1
    if repeats := len(rows) - len(seen):
        notes.append(f"{count(repeats, 'result')} of a point seen before, kept as repeats.")
