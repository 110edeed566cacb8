"""The device in each role of a bench, behind the guard that holds it to the limits."""

import copy
from typing import Any, cast

from saberkit.bench.connections import Connections
from saberkit.bench.guards import (
    Guard,
    GuardedChamber,
    GuardedGenerator,
    GuardedSupply,
)
from saberkit.chambers import ChamberDriver
from saberkit.errors import InputError
from saberkit.instruments import Instrument
from saberkit.instruments.roles import Ammeter, Generator
from saberkit.tester import Witness


class Devices(Connections):
    """The supplies, ammeters, generator and chamber that the open connections offer."""

    def instrument(self, role: str) -> Instrument:
        """The instrument in that role. Those of its outputs that reach the chip are behind their guards."""
        found = self._found(role)
        if role in self._config.resources:
            return cast(Instrument, self.own(role))
        if isinstance(found, ChamberDriver):
            return self.chamber
        view = copy.copy(found)
        view.supplies, view.ammeters = dict(found.supplies), dict(found.ammeters)
        for rail, section in self._config.supplies.items():
            if self._instruments.get(rail) is found:
                view.supplies[section.channel] = self.supply(rail)
                view.ammeters[section.channel] = self._own_ammeter(rail)
        if self._instruments.get("generator") is found:
            view.clock_source = self.generator
        return view

    def witness(self) -> Witness | None:
        """What the test board itself measures, if it is of a revision that can."""
        return None if self.has_own_link else self.tester.witness()

    def supply(self, role: str) -> Any:
        """The `GuardedSupply` of that rail, which is a `Supply`."""
        self._config.require_supplies(f"the {role} rail")
        channel, limits = self._config.supplies[role].channel, self._config.rail_limits(role)
        return self._guarded(
            role, "supply", lambda found: GuardedSupply(found.supply(channel), self._rules, role, limits)
        )

    def ammeter(self, role: str) -> Ammeter:
        """That of the rail's supply, or for the core the series meter if there is one."""
        if role == "core" and self._config.meter:
            return cast(Ammeter, self._guarded("meter", "ammeter", lambda m: Guard(m.ammeter(), self._rules)))
        return self._own_ammeter(role)

    def _own_ammeter(self, role: str) -> Ammeter:
        self.supply(role)  # an instrument worked by hand has the ranges of a supply only once it is one
        channel = self._config.supplies[role].channel
        return cast(
            Ammeter, self._guarded(role, "ammeter", lambda one: Guard(one.ammeter(channel), self._rules))
        )

    core = property(lambda self: self.supply("core"))
    io = property(lambda self: self.supply("io"))
    core_ammeter = property(lambda self: self.ammeter("core"))
    io_ammeter = property(lambda self: self.ammeter("io"))

    @property
    def generator(self) -> Generator:
        if self._config.generator is None:
            raise InputError("the bench file has no [generator]")
        guard = self._guarded(
            "generator", "clock", lambda one: GuardedGenerator(one.generator(), self._rules)
        )
        return cast(Generator, guard)

    @property
    def chamber(self) -> ChamberDriver:
        limits = self._config.chamber_or_person
        guard = self._guarded(
            "chamber", "air", lambda found: GuardedChamber(found, self._rules, limits.check)
        )
        return cast(ChamberDriver, guard)
