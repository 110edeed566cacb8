"""The failing bands that the shmoos found, and how wide a one they could have missed."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from saberkit_analysis.bands import MISSABLE_WIDTHS
from saberkit_analysis.group import Group
from saberkit_analysis.report.table import Table, set_column, text_column, whose_columns
from saberkit_analysis.report.topic import Topic
from saberkit_analysis.study import Study
from saberkit_analysis.wording import count, hertz, listing


def _spans(bands: pd.DataFrame) -> list[str]:
    ends = sorted(set(zip(bands["low_hz"], bands["high_hz"], strict=True)))
    return [hertz(low) if low == high else f"{hertz(low)} to {hertz(high)}" for low, high in ends]


def _coverage(group: Group) -> pd.DataFrame:
    """A row for each die and operation with an Fmax that has frequencies under it."""
    rows = group.fmax[group.fmax["missable_band_hz"] > 0]
    widths = rows.groupby(["run", "chip", "op"], sort=False)[MISSABLE_WIDTHS].max()
    found = {key: listing(_spans(bands)) for key, bands in group.bands.groupby(["run", "chip", "op"])}
    return widths.assign(found=[found.get(key, "none") for key in widths.index], **group.marks).reset_index()


class Bands(Topic):
    name = "bands"
    title = "Failing bands"
    method = (
        "A band is a range of frequencies that fails at every voltage while higher ones pass, as a resonance "
        "does. One that was not seen must fit between two frequencies that passed at some voltage."
    )
    reads = ("shmoo",)

    def summary(self, study: Study) -> dict[str, Any]:
        return {"failing_bands": study.table(lambda group: group.bands)}

    def cautions(self, group: Group) -> Iterator[str]:
        if len(bands := group.bands):
            yield (
                f"On {count(bands['chip'].nunique(), 'die')}, {listing(_spans(bands), 3)} failed at every "
                "voltage tried, though faster clocks passed. Fmax stops there; suspect a resonance."
            )

    def tables(self, study: Study) -> Iterator[Table]:
        if len(data := study.table(_coverage)):
            columns = [
                *whose_columns(study, data),
                text_column("Operation", data["op"].map(study.op_name)),
                text_column("Bands found", data["found"]),
                set_column("Missable band", data["missable_band_hz"], "Hz"),
                set_column("Missable hole", data["missable_hole_hz"], "Hz"),
            ]
            note = "Only a narrower band, or hole at one voltage, could lie unseen under Fmax."
            yield Table("bands", "Failing bands", data, columns, note)
