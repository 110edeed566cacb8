"""A table as the run's record describes it, for those that the analysis knows in no other way."""

from dataclasses import dataclass

from saberkit_base.record import Column, TableRecord

_USUAL_HEADINGS = {"vdd_v": "Core supply", "freq_hz": "Clock", "op": "Operation", "io_v": "I/O supply"}


def _sentence(name: str) -> str:
    words = " ".join("I/O" if word == "io" else word for word in name.split("_"))
    return words[:1].upper() + words[1:]


@dataclass(frozen=True)
class DescribedTable:
    name: str
    record: TableRecord

    @property
    def title(self) -> str:
        own = self.record.title
        return own if own and own != self.name else _sentence(self.name)

    @property
    def columns(self) -> dict[str, Column]:
        return {column.name: column for column in self.record.columns}

    @property
    def shown(self) -> list[Column]:
        """The columns, but for those that are another's interval."""
        intervals = {self.interval(column) for column in self.record.columns}
        return [column for column in self.record.columns if column.name not in intervals]

    def heading(self, column: Column) -> str:
        """Without its unit: `Core current` for `core_current_a`, unless the record gives a title."""
        stem = column.name.rpartition("_")[0] if column.unit else ""
        return column.title or _USUAL_HEADINGS.get(column.name) or _sentence(stem or column.name)

    def interval(self, column: Column) -> str | None:
        """The column of its 95 % interval: `power_u95_w` for `power_w`, or `gain_u95` for `gain`."""
        stem, _, suffix = column.name.rpartition("_")
        names = (f"{stem}_u95_{suffix}", f"{column.name}_u95")
        return next(
            (name for name in names if name in self.columns and self.columns[name].kind == "number"), None
        )
