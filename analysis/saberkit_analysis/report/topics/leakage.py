"""Leakage: its spread over the dies, and its rise with voltage."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from saberkit_analysis import figures
from saberkit_analysis.edges import in_order
from saberkit_analysis.group import Group
from saberkit_analysis.leakage import Distribution
from saberkit_analysis.report.provenance import how_current_was_read
from saberkit_analysis.report.table import (
    Column,
    Table,
    column_scale,
    flat_frame,
    measured_column,
    plus_minus_note,
    set_column,
    text_column,
    whose_columns,
)
from saberkit_analysis.report.topic import Finding, Topic, side_by_side
from saberkit_analysis.study import MAX_SERIES, ROOM_C, Study
from saberkit_analysis.wording import NO_VALUE, chip_name, count, figure, interval, listing, quantity, volts

_STEADY_C = 5  # leakage doubles in about 20 °C, so a wider drift shows in its spread


def leakage_record(group: Group, spread: Distribution) -> dict[str, Any]:
    """The statistics of one group at one voltage."""
    dies, fit, log_fit = spread.dies, spread.fit, spread.log_fit
    return {
        "group": group.label,
        "vdd_v": spread.vdd_v,
        "measured_temperature_c": dies["measured_temperature_c"].mean(),
        "n": len(dies),
        "mean_a": spread.mean_a,
        "mean_ci95_a": fit and fit.mean_ci95,
        "std_a": fit and fit.std,
        "std_ci95_a": fit and fit.std_ci95,
        "lognormal_median_a": log_fit and math.exp(log_fit.mean),
        "lognormal_median_ci95_a": log_fit and tuple(math.exp(min(end, 700)) for end in log_fit.mean_ci95),
        "lognormal_sigma": log_fit and log_fit.std,
        "lognormal_sigma_ci95": log_fit and log_fit.std_ci95,
        "better_fit": spread.better_fit,
        "best_chip": dies["chip"].iloc[0],
        "best_a": dies["current_a"].iloc[0],
        "worst_chip": dies["chip"].iloc[-1],
        "worst_a": dies["current_a"].iloc[-1],
        "outliers": dies.loc[dies["outlier"], "chip"].tolist(),
        "mean_without_outliers_a": dies.loc[~dies["outlier"], "current_a"].mean(),
        **group.marks,
    }


def _records(study: Study) -> list[dict[str, Any]]:
    return [
        leakage_record(group, spread) for group in study.groups for spread in group.distributions.values()
    ]


def _temperature_note(study: Study) -> str:
    stated = study.groups[0].conditions["temperature"]
    return f"At {stated}." if stated and not study.several_temperatures else ""


def _fitted(heading: str, data: pd.DataFrame, name: str, unit: str) -> Column:
    suffix = f"_{unit.lower()}" if unit else ""
    values = data[[name + suffix, f"{name}_low95{suffix}", f"{name}_high95{suffix}"]].astype(float)
    scale, prefix = column_scale(data["mean_a"], unit)
    cells = []
    for row in values.itertuples(index=False):
        value, low, high = (figure(each, scale=scale, digits=4 if unit else 2) for each in row)
        cells.append(value if low == NO_VALUE else f"{value} ({low} to {high})")
    return Column(f"{heading} ({prefix}{unit})" if unit else heading, cells)


def _fits_table(study: Study) -> Table | None:
    records = _records(study)
    if not records:
        return None
    data = flat_frame(records)
    columns = [
        text_column("Group", data["group"]),
        set_column("Supply", data["vdd_v"], "V"),
        set_column("Dies", data["n"]),
        _fitted("Mean", data, "mean", "A"),
        _fitted("Deviation", data, "std", "A"),
        _fitted("Log-normal median", data, "lognormal_median", "A"),
        _fitted("Log-normal sigma", data, "lognormal_sigma", ""),
        text_column(
            "Better fit",
            (each["better_fit"] or ("neither" if each["lognormal_sigma"] else "") for each in records),
        ),
    ]
    return Table(
        "leakage-fits",
        "Leakage fits",
        data,
        columns,
        "In brackets: 95 % intervals. Every die is in the fits.",
        _temperature_note(study),
    )


def _ranked_dies(group: Group) -> pd.DataFrame:
    """Each voltage's dies from the best up, starting with the voltage that the figure shows."""
    spreads = sorted(group.distributions.values(), key=lambda spread: spread is not group.main_distribution)
    return pd.concat([spread.dies for spread in spreads]) if spreads else group.leakage


def _dies_table(study: Study) -> Table | None:
    data = study.table(_ranked_dies)
    if data.empty:
        return None
    columns = [
        *whose_columns(study, data),
        set_column("Supply", data["vdd_v"], "V"),
        measured_column("At the pins", data["vdd_pin_v"], "V"),
        set_column("Measured temperature", data["measured_temperature_c"].round(1), "°C"),
        measured_column("Leakage", data["current_a"], "A", data["current_u95_a"]),
        measured_column("Baseline removed", data["baseline_a"], "A"),
        text_column("Flag", data["outlier"].map({True: "outlier", False: ""})),
    ]
    return Table(
        "leakage-dies",
        "Leakage of every die",
        data,
        columns,
        plus_minus_note(data["current_u95_a"]),
        _temperature_note(study),
        how_current_was_read(study, study.table(lambda group: group.rows("leakage"))),
    )


def _finding(group: Group) -> Iterator[Finding]:
    if not (spread := group.main_distribution):
        return
    found, fit = leakage_record(group, spread), spread.fit
    detail = f"On {chip_name(found['best_chip'])}, the only die."
    if fit:
        best, worst = (
            f"{chip_name(found[f'{end}_chip'])} ({quantity(found[f'{end}_a'], 'A')})"
            for end in ("best", "worst")
        )
        detail = (
            f"Mean of {count(found['n'], 'die')} (95 % interval {interval(fit.mean_ci95, 'A')}), "
            f"deviation {quantity(fit.std, 'A')}. Best is {best}, worst {worst}."
        )
    if found["outliers"]:
        without = quantity(found["mean_without_outliers_a"], "A")
        outliers = listing(map(chip_name, found["outliers"]))
        detail += f" Outlying, but counted: {outliers}; the mean of the rest is {without}."
    yield Finding(
        group.name(f"Leakage at {volts(spread.vdd_v)}"), quantity(spread.mean_a, "A"), detail, group.basis
    )


def _at_nominal(study: Study) -> dict[str, Any]:
    """Unlike conditions are never pooled, so this is of the first run that has the nominal voltage. Of its
    temperatures, it is the nearest to a room's."""
    spreads = {
        group: found
        for group in study.groups
        if (found := group.distributions.get(group.chip.nominal_v or 0))
    }
    if not spreads:
        return {"vdd_v": study.groups[0].chip.nominal_v, "n": 0, "mean_a": None, "std_a": None}
    first = [group for group in spreads if group.runs.keys() & next(iter(spreads)).runs.keys()]
    group = min(first, key=lambda group: group.degrees_from(ROOM_C))
    return leakage_record(group, spreads[group])


class Leakage(Topic):
    name = "leakage"
    title = "Leakage"
    method = (
        "One value for each die and voltage. Intervals are Student's for a mean and chi-square for a "
        "deviation. An outlier has a modified z-score above 3.5 on a log scale; it is flagged and stays in "
        "every fit."
    )
    reads = ("leakage",)

    def summary(self, study: Study) -> dict[str, Any]:
        return {
            "leakage": _at_nominal(study),
            "leakage_fits": _records(study),
            "leakage_dies": study.table(lambda group: group.leakage),
        }

    def findings(self, study: Study) -> list[Finding]:
        return side_by_side(map(_finding, study.groups[:MAX_SERIES]))

    def cautions(self, group: Group) -> Iterator[str]:
        if not (spread := group.main_distribution):
            return
        if (nominal_v := group.chip.nominal_v) and spread.vdd_v != nominal_v:
            yield f"Leakage was not measured at the nominal {volts(nominal_v)}."
        if missing := in_order(set(group.leakage["chip"]) - set(spread.dies["chip"])):
            yield f"No leakage at {volts(spread.vdd_v)} for {listing(map(chip_name, missing))}."
        if spread.fit and not spread.log_fit:
            yield "A leakage current is not above zero, so there is no log-normal fit."
        low, high = spread.dies["measured_temperature_c"].agg(["min", "max"])
        if high - low > _STEADY_C:
            yield f"Leakage was measured between {low:g} and {high:g} °C, which widens its spread."

    def figures(self, study: Study) -> Iterator[figures.Plot | None]:
        yield figures.leakage.leakage_distribution(study)
        yield figures.leakage.leakage_against_voltage(study)

    def tables(self, study: Study) -> Iterator[Table | None]:
        yield _fits_table(study)
        yield _dies_table(study)
