"""A multimeter in series with a rail, on which a driver builds."""

import math
from abc import ABC, abstractmethod

from saberkit.instruments import replies
from saberkit.instruments.readings import corroborated, valid_reading
from saberkit.instruments.roles import BOARD_DECOUPLING_F, Accuracy, CurrentRange
from saberkit.instruments.scpi import ScpiLink
from saberkit.instruments.settings import Setting


def shunt_range(full_scale_a: float, percent: float, offset_a: float, burden_ohm: float) -> CurrentRange:
    """A line of a 6.5-digit meter's data sheet. It settles as its shunt charges the board's decoupling."""
    settling_s = math.log(1000) * burden_ohm * BOARD_DECOUPLING_F
    accuracy = Accuracy(percent / 100, offset_a)
    return CurrentRange(full_scale_a, accuracy, full_scale_a * 1e-6, burden_ohm, settling_s)


class SeriesMeter(ABC):
    """It never chooses its own range."""

    NPLC = 1.0
    # One cycle of 50 Hz mains, as much again for autozero, and the overhead.
    reading_s = 0.06
    integration_s: float | None = NPLC / 50
    range_header = ":SENS:CURR:RANG"
    read_query = ":READ?"
    # The query that repeats the last reading. Without one, a reading is held against the next.
    fetch_query: str | None = None

    def __init__(self, link: ScpiLink, ranges: tuple[CurrentRange, ...]) -> None:
        self.link = link
        self.ranges = ranges
        self.fixed_range: CurrentRange | None = None
        self._configured = False
        self._kept: dict[str, Setting] = {}

    @abstractmethod
    def configure(self, full_scale_a: float) -> None:
        """Measure direct current, one plain reading at a time. Called before the first range is set."""

    def keep(self, *settings: Setting) -> None:
        """Make these settings, and check after each reading and change of range that they still hold."""
        for setting in settings:
            self.link.apply(setting)
            self._kept[setting.query] = setting

    def select_range(self, chosen: CurrentRange) -> None:
        scale_a, self.fixed_range = chosen.full_scale_a, None
        if not self._configured:
            self.link.set_up(lambda: self.configure(scale_a))
            self._configured = True
        self.keep(Setting.of(self.range_header, scale_a, tolerance=scale_a * 0.01))
        self.fixed_range = chosen
        self.confirm_settings()

    def confirm_settings(self) -> None:
        # Until all holds, so that a second try sets the meter up anew.
        configured, self._configured = self._configured, False
        self.link.confirm_all(list(self._kept.values()))
        self._configured = configured

    def read_current(self) -> float:
        used = self.fixed_range or self.ranges[-1]
        if self.fixed_range is None:
            self.select_range(used)
        link, query = self.link, self.read_query

        def plausible(current_a: float) -> bool:
            return -used.accuracy.offset <= current_a <= used.full_scale_a

        if self.fetch_query:
            value = link.ask_twice(
                query, replies.number, again=self.fetch_query, takes_s=self.reading_s, expected=plausible
            )
        else:
            value = corroborated(
                lambda: link.ask_in_step(query, replies.number, takes_s=self.reading_s),
                used.accuracy.limit,
                None,
                plausible,
            )
        return valid_reading(link, value)
