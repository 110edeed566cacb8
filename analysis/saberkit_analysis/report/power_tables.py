"""The tables of power and energy, and of points that gave no figure."""

from collections.abc import Callable

import pandas as pd

from saberkit_analysis.report.table import (
    Column,
    Table,
    measured_column,
    plus_minus_note,
    set_column,
    text_column,
    whose_columns,
)
from saberkit_analysis.study import Study
from saberkit_analysis.wording import as_set, op_name
from saberkit_base.rows import Outcome


def _operating_points(study: Study, data: pd.DataFrame) -> list[Column]:
    return [
        *whose_columns(study, data),
        text_column("Operation", data["op"].map(op_name)),
        set_column("Supply", data["vdd_v"], "V"),
        set_column(as_set("Clock", study.groups), data["freq_hz"], "Hz"),
    ]


def _points_table(
    name: str, title: str, study: Study, figures: Callable[[pd.DataFrame], list[Column]]
) -> Table | None:
    data = study.table(lambda group: group.power)
    if data.empty:
        return None
    return Table(
        name,
        title,
        data,
        _operating_points(study, data) + figures(data),
        plus_minus_note(data["power_u95_w"]),
    )


def power_table(study: Study) -> Table | None:
    parts = {"power": "Core", "static": "Static", "dynamic": "Dynamic", "io_power": "I/O rail"}
    return _points_table(
        "power",
        "Power while looping",
        study,
        lambda data: [
            measured_column("At the pins", data["vdd_pin_v"], "V"),
            *(
                measured_column(title, data[f"{key}_w"], "W", data[f"{key}_u95_w"])
                for key, title in parts.items()
            ),
        ],
    )


def energy_table(study: Study) -> Table | None:
    return _points_table(
        "energy",
        "Latency and energy per operation",
        study,
        lambda data: [
            set_column("Cycles", data["cycles"]),
            measured_column("Latency", data["latency_s"], "s"),
            measured_column("Energy", data["energy_j"], "J", data["energy_u95_j"]),
        ],
    )


def minimum_energy_table(study: Study) -> Table | None:
    data = study.table(lambda group: group.minimum_energy)
    if data.empty:
        return None
    ties = data[["vdd_low_v", "vdd_high_v"]].itertuples(index=False)
    columns = [
        *_operating_points(study, data),
        measured_column("Energy", data["energy_j"], "J", data["energy_u95_j"]),
        Column(
            "Tied within uncertainty (V)",
            [f"{low:g} to {high:g}" if low < high else "" for low, high in ties],
        ),
        text_column("A true minimum", data["bracketed"].map({True: "yes", False: "not shown"})),
    ]
    note = "A minimum is true where energy rises beyond its uncertainty at measured voltages on both sides."
    return Table("minimum-energy", "Least measured energy over voltage", data, columns, note)


def unmeasured_points(study: Study) -> pd.DataFrame:
    """The last attempt at each leakage or power point that never gave a figure."""
    frames = []
    for name, run in study.runs.items():
        for test, rows, value in (("leakage", run.leakage, "current_a"), ("power", run.power, "power_w")):
            keys = [key for key in ("chip", "op", "vdd_v", "freq_hz") if key in rows]
            good = (rows["outcome"] == Outcome.PASS) & rows[value].notna()
            lost = rows[~good.groupby([rows[key] for key in keys]).transform("any").astype(bool)]
            frames.append(lost.drop_duplicates(keys, keep="last").assign(run=name, test=test))
    columns = ["run", "test", "chip", "op", "vdd_v", "freq_hz", "outcome", "detail", "simulated"]
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True).reindex(
        columns=columns
    )


def unmeasured_table(study: Study) -> Table | None:
    data = unmeasured_points(study)
    if data.empty:
        return None
    columns = [
        text_column("Test", data["test"]),
        *_operating_points(study, data.assign(op=data["op"].astype(object).where(data["op"].notna(), ""))),
        text_column("Outcome", data["outcome"].str.replace("_", " ")),
        text_column("Detail", data["detail"]),
    ]
    return Table("not-measured", "Points that gave no figure", data, columns)
