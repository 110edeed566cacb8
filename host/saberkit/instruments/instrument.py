"""An instrument as the bench sees it, and the base class of the SCPI drivers."""

import re
from typing import ClassVar

from saberkit.errors import InputError
from saberkit.instruments import replies
from saberkit.instruments.ammeter import RangingAmmeter, Sampler
from saberkit.instruments.roles import Ammeter, Generator, Supply
from saberkit.instruments.scpi import Pacing, ScpiLink


class Instrument:
    """One box on the bench, and the roles that it can play."""

    driver: ClassVar[str]

    def __init__(self, identity: str, model: str) -> None:
        self.identity = identity
        self.model = model
        self.supplies: dict[int, Supply] = {}
        self.ammeters: dict[int, Sampler] = {}
        self.clock_source: Generator | None = None
        self._handed_out: dict[int, Ammeter] = {}

    def supply(self, channel: int = 1) -> Supply:
        self._check_role("a supply", channel, list(self.supplies))
        return self.supplies[channel]

    def ammeter(self, channel: int = 1) -> Ammeter:
        self._check_role("an ammeter", channel, list(self.ammeters))
        return self._handed_out[channel]

    def generator(self) -> Generator:
        if self.clock_source is None:
            raise InputError(f"the {self.model} cannot be a generator")
        return self.clock_source

    def close(self) -> None:
        """Let go of the link. Outputs stay as they are."""

    def _check_role(self, role: str, channel: int, channels: list[int]) -> None:
        if not channels:
            raise InputError(f"the {self.model} cannot be {role}")
        if channel not in channels:
            listed = ", ".join(map(str, channels))
            raise InputError(f"the {self.model} has no programmable channel {channel}; it has {listed}")


class Driver(Instrument):
    """A family of SCPI instruments. A subclass names its models, and fills in its roles in `attach`."""

    # Regular expressions for the first two fields of `*IDN?`, in any letter case.
    makers: ClassVar[str]
    models: ClassVar[str]
    pacing: ClassVar[Pacing] = Pacing()
    error_query: ClassVar[str | None] = "SYST:ERR?"
    # Whether one message may hold several queries, as in `A?;:B?;*IDN?`, which saves many messages.
    joins_queries: ClassVar[bool] = False

    def __init__(self, link: ScpiLink) -> None:
        super().__init__(link.identity, replies.identity_fields(link.identity)[1].upper())
        self.link = link
        link.pacing = self.pacing
        link.error_query = self.error_query
        link.joins_queries = self.joins_queries
        self.attach()
        self._handed_out = {number: RangingAmmeter(link, each) for number, each in self.ammeters.items()}

    @classmethod
    def recognises(cls, identity: str) -> bool:
        maker, model = replies.identity_fields(identity)[:2]
        return bool(re.match(cls.makers, maker, re.I) and re.fullmatch(cls.models, model, re.I))

    def attach(self) -> None:
        """Fill in `supplies`, `ammeters` or `clock_source`, changing no output and taking no reading."""
        raise NotImplementedError

    def require_language(self, query: str, language: str, remedy: str) -> None:
        """Refuse an instrument that is set to another command set."""
        found = self.link.ask_twice(query, replies.word)
        if found != language:
            raise self.link.error(f"is set to the {found} command set, not {language}: {remedy}")

    def go_remote_if_serial(self) -> None:
        """The older Hewlett-Packard designs obey a serial port only after this."""
        if self.link.resource.upper().startswith("ASRL"):
            self.link.write("SYST:REM")

    def close(self) -> None:
        self.link.close()
