"""The safety rules that every output obeys, so that a driver is left with its commands alone."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from saberkit.instruments.scpi import ScpiLink
from saberkit.instruments.settings import Setting, Value, format_value


class ReadBack(NamedTuple):
    values: list[float]
    on: bool
    changes: tuple[str, ...]


class Output(ABC):
    """Something that can be switched on, but only once its settings have been read back."""

    def __init__(self, link: ScpiLink) -> None:
        self.link = link
        self._in_force: dict[str, Setting] = {}
        self._switch: Setting | None = None  # as it was last confirmed
        self._configured = False
        link.output_checks.append(self.confirm_settings)

    @abstractmethod
    def output(self, on: bool) -> Setting:
        """The output switch."""

    def selection(self) -> Setting | None:
        """The setting that addresses this channel, on a model whose commands do not name it."""
        return None

    def select(self) -> None:
        if selection := self.selection():
            self.link.apply(selection)

    def prepare(self) -> None:  # noqa: B027
        """Send what has no read-back. Called with the output off, before the settings."""

    def isolate(self) -> None:  # noqa: B027
        """See to it that switching on makes no other channel live. Called just before."""

    def set_output(self, on: bool) -> None:
        self._switch = None
        if on:
            self._require_configured()
            self.isolate()
            self._confirm()
            # An output that drops out at once has tripped, and must not be tried again.
            self.link.apply(self.output(True), tries=1)
        else:
            self._switch_off()
        self._switch = self.output(on)

    def output_is_on(self) -> bool:
        self.select()
        switch = self.output(True)
        return switch.holds(self.link.ask_twice(switch.query, switch.read))

    def _switch_off(self) -> None:
        off, selection = self.output(False), self.selection()
        if selection is None:
            self.select()  # a driver may override this instead of `selection`
            self.link.apply_at_once(off)
            return
        self.link.apply_at_once(off, after=[selection.command])
        if not selection.holds(self.link.read_back(selection)):
            self.select()
            self.link.apply(off)

    def _configure(self, settings: Iterable[Setting]) -> None:
        wanted = list(settings)

        def steps() -> None:
            self.prepare()
            self._apply(wanted)

        self._configured = False
        self._in_force.clear()
        self.set_output(False)
        self.link.set_up(steps)
        self._configured = True

    def _apply(self, settings: Iterable[Setting]) -> list[Value]:
        """Returns the values that were found where a command did not arrive as it was sent."""
        self.select()
        missed: list[Value] = []
        for setting in settings:
            self._in_force[setting.query] = setting
            missed += self.link.apply(setting)
        if missed:
            for check in self.link.output_checks:
                check()
        return missed

    def _confirm(self) -> None:
        self.select()
        self.link.confirm_all(list(self._in_force.values()))

    def confirm_settings(self) -> None:
        """Raise `BenchError` unless every setting is still as it was made."""
        if self._configured:
            self._confirm()

    def _read_back(self, examples: Mapping[str, Setting]) -> ReadBack:
        """Read the output's switch and the named numbers. An example gives only the query."""
        self.select()
        examples = {**examples, "output": self.output(True)}
        known = {name: self._in_force.get(each.query) for name, each in examples.items()}
        made = {name: each for name, each in (known | {"output": self._switch}).items() if each}
        found = dict(zip(made, self.link.read_back_all(list(made.values())), strict=True))
        changes = tuple(
            f"the {self.link.label}'s {name} was set to {format_value(setting.value)}, "
            f"and now reads {format_value(found[name])}"
            for name, setting in made.items()
            if not setting.holds(found[name])
        )
        *values, switch = (
            found[name] if name in made else self.link.ask_twice(each.query, each.read)
            for name, each in examples.items()
        )
        return ReadBack([float(value) for value in values], self.output(True).holds(switch), changes)

    def _require_configured(self) -> None:
        if not self._configured:
            raise self.link.error("has not been given its limits yet")
