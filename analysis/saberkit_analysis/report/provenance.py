"""Where the figures came from: what run.json records, and how each current was read."""

from typing import Any

import pandas as pd

from saberkit_analysis.run import Run, lookup
from saberkit_analysis.study import Study
from saberkit_analysis.sweeps import plan_steps
from saberkit_analysis.wording import count, listing
from saberkit_base.units import format_quantity

_UNITS = {"hz": "Hz", "v": "V", "a": "A", "w": "W", "s": "s", "ohm": "Ω", "f": "F", "c": "°C"}
_DEEPEST = 4
_SHOWN_ELSEWHERE = ("plan", "simulated", "format_version", "tables")


def _split_unit(key: str) -> tuple[str, str]:
    name, _, suffix = key.rpartition("_")
    unit = _UNITS.get(suffix, "") if name and not name.endswith("per") else ""
    return (name if unit else key).replace("_", " "), unit


def _spell(value: Any, unit: str = "", depth: int = 0) -> str:
    """Any JSON value in a line, since later versions may record more."""
    if isinstance(value, dict | list) and depth > _DEEPEST:
        return "…"
    if isinstance(value, dict):
        line = "; ".join(f"{name}: {text}" for name, text in _lines(value, depth + 1, unit))
        return f"({line})" if depth and line else line
    if isinstance(value, list):
        items = [_spell(item, unit, depth + 1) for item in value]
        return (
            f"{items[0]} to {items[-1]} in {len(items):,} values"
            if unit and len(items) > 6
            else listing(items, 30)
        )
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float) and unit and abs(value) < 1e18:
        return (
            f"{value:.6g} {unit}"
            if unit in ("°C", "V") or (unit == "s" and value >= 1)
            else format_quantity(value, unit, 6)
        )
    return "" if value is None else f"{value:.7g}" if isinstance(value, float) else str(value)


def _lines(record: dict[str, Any], depth: int = 0, unit: str = "") -> list[tuple[str, str]]:
    names = {key: _split_unit(key) for key in record}
    return [
        (names[key][0], text)
        for key, value in record.items()
        if (text := _spell(value, names[key][1] or unit, depth))
    ]


def _unfold(name: str, value: Any) -> dict[str, Any]:
    """A line for each table inside a table, such as each instrument, and one for the rest."""
    if not isinstance(value, dict):
        return {name: value}
    inner = {f"{name}: {key}": item for key, item in value.items() if isinstance(item, dict)}
    return {name: {key: item for key, item in value.items() if not isinstance(item, dict)}} | inner


def _reading(run: Run, rows: pd.DataFrame) -> str:
    """The instrument that read these rows' currents, its ranges and its integration times."""
    meters = (lookup(run.metadata, "instruments", role, "identity") for role in ("meter", "core"))
    identity = next(filter(None, meters), None)
    parts = [" ".join(part.strip() for part in str(identity).split(",")[:2])] if identity else []
    for name, unit, what in (("range_a", "A", "range"), ("integration_s", "s", "integration time")):
        values = [format_quantity(value, unit) for value in sorted(rows[name].dropna().unique())]
        if values or identity:
            parts.append(f"{what} {listing(values) or 'not recorded'}")
    if len(samples := sorted(rows["samples"].dropna().unique())):
        parts.append(f"{listing(map(str, samples))} samples a point")
    return "; ".join(parts)


def how_current_was_read(study: Study, rows: pd.DataFrame) -> str:
    """A footnote for a table made from these leakage or power rows."""
    ways = dict.fromkeys(
        _reading(study.runs[str(name)], own) for name, own in rows.groupby("run", sort=False)
    )
    return " ".join(f"Core current: {way}." for way in list(filter(None, ways))[:3])


def provenance(run: Run) -> list[tuple[str, str]]:
    """The data files, the plan, and then the rest of the metadata."""
    files = [
        (each.name, f"{count(each.rows, 'row')}; SHA-256 {each.sha256}") for each in run.sources if each.rows
    ]
    files += [(name, "Not read: run.json does not describe it") for name in run.unread_files]
    for name, rows in (("Leakage", run.leakage), ("Power", run.power)):
        if len(rows) and (way := _reading(run, rows)):
            files.append((f"{name} read with", way))
    plan = run.metadata.get("plan")
    record = {
        "plan": {key: value for key, value in plan.items() if key != "steps"}
        if isinstance(plan, dict)
        else plan
    }
    record |= {f"step {index}": step for index, step in enumerate(plan_steps(run.metadata))}
    for key, value in run.metadata.items():
        if key not in _SHOWN_ELSEWHERE:
            record |= _unfold(key, value)
    return files + [(name[:1].upper() + name[1:], text) for name, text in _lines(record)]
