"""Leakage, Fmax and energy against temperature."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from saberkit_analysis import figures, trends
from saberkit_analysis.group import Group
from saberkit_analysis.report.table import Table, measured_column, set_column, text_column
from saberkit_analysis.report.topic import Finding, Topic
from saberkit_analysis.study import MAX_SERIES, Study
from saberkit_analysis.wording import celsius, chip_name, file_name, quantity, volts

_QUANTITIES = (("Leakage", "A", trends.leakage), ("Fmax", "Hz", trends.fmax), ("Energy", "J", trends.energy))
_MOST_DRIFT_K = 3.0


@dataclass(frozen=True)
class _Shown:
    name: str
    quantity: str
    unit: str
    group: Group
    lines: list[trends.Trend]

    @property
    def rows(self) -> pd.DataFrame:
        frames = (
            line.points.assign(quantity=self.quantity.lower(), unit=self.unit, line=line.label)
            for line in self.lines
        )
        return pd.concat(frames, ignore_index=True)


def _shown(study: Study) -> Iterator[_Shown]:
    """Leakage for every die. The others for one die, at a few voltages from its lowest to its highest."""
    for number, family in enumerate(trends.families(study), 1):
        for name, unit, find in _QUANTITIES:
            lines = find(family)
            if lines and find is not trends.leakage:
                chip = next((line.chip for line in lines if line.chip in study.chips), lines[0].chip)
                own = [line for line in lines if line.chip == chip]
                picked = {round(step * (len(own) - 1) / (MAX_SERIES - 1)) for step in range(MAX_SERIES)}
                lines = [own[index] for index in sorted(picked)]
            if lines:
                file = file_name(name.lower(), "temperature", str(number) if number > 1 else "")
                yield _Shown(file, name, unit, family[0], lines)


class Temperature(Topic):
    name = "temperature"
    title = "Temperature"
    method = "Each line follows one die at one point. Rows of different temperatures are never averaged."

    def summary(self, study: Study) -> dict[str, Any]:
        frames = [shown.rows for shown in _shown(study)]
        return {"against_temperature": pd.concat(frames) if frames else []}

    def findings(self, study: Study) -> Iterator[Finding]:
        for shown in _shown(study):
            line = trends.headline(shown.group, shown.lines)
            cold, hot = line.ends
            ends = [
                f"{quantity(end['value'], shown.unit, end['u95'])} at {celsius(end['temperature_c'])}"
                for end in (cold, hot)
            ]
            where = volts(line.vdd_v) if shown.unit == "A" else line.label
            detail = f"On {chip_name(line.chip)}, {where}: {' and '.join(ends)}."
            if shown.unit == "A" and line.doubling_k:
                detail += f" It doubles every {line.doubling_k:.0f} K."
            topic = f"{shown.quantity} from {cold['temperature_c']:g} to {celsius(hot['temperature_c'])}"
            ratio = hot["value"] / cold["value"]
            headline = f"\N{MULTIPLICATION SIGN} {ratio:.3g}" if ratio > 2 else f"{100 * (ratio - 1):+.1f} %"
            yield Finding(topic, headline, detail, shown.group.basis)

    def cautions(self, group: Group) -> Iterator[str]:
        sensed = [
            rows["measured_temperature_c"].dropna()
            for run in group.runs.values()
            for rows in run.tables.values()
            if "measured_temperature_c" in rows
        ]
        ends = [float(end) for column in sensed if len(column) for end in (column.min(), column.max())]
        if not ends:
            return
        stated = [] if group.temperature_c is None else [group.temperature_c]
        if max(ends + stated) - min(ends + stated) > _MOST_DRIFT_K:
            rows = f"The rows that say {celsius(stated[0])}" if stated else "The rows"
            yield f"{rows} were measured at {min(ends):.1f} to {max(ends):.1f} °C, by the sensor."

    def figures(self, study: Study) -> Iterator[figures.Plot]:
        for shown in _shown(study):
            first = shown.lines[0]
            subject = f"at {volts(first.vdd_v)}" if shown.unit == "A" else f"of {chip_name(first.chip)}"
            yield figures.temperature.against_temperature(
                shown.name, subject, shown.quantity, shown.unit, shown.lines
            )

    def tables(self, study: Study) -> Iterator[Table]:
        for shown in _shown(study):
            data = shown.rows
            columns = [
                text_column("Chip", data["chip"]),
                set_column("Supply", data["vdd_v"], "V")
                if shown.unit != "J"
                else text_column("Point", data["line"]),
                set_column("Temperature", data["temperature_c"], "°C"),
                measured_column(shown.quantity, data["value"], shown.unit, data["u95"]),
            ]
            yield Table(shown.name, f"{shown.quantity} against temperature", data, columns)
