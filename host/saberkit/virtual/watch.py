"""Watches the rails, the pins and the clock for whatever could harm the die in the socket."""

from collections.abc import Callable

from saberkit.virtual.abuse import Abuse, AbuseKind
from saberkit.virtual.rail import BoardRail
from saberkit.virtual.silicon.die import STALLED_V, Die
from saberkit.virtual.sma import MAX_CLOCK_DBM, Sma

PADS_WORK_V = 1.6

_MAX_IO_V = 2.8
_CHARGED_V = 0.3  # a rail below this is as good as off
_DIODE_V = 0.6  # an I/O rail above this can feed the core through the pads
_TRANSLATORS_OFF_V = 0.1  # on an I/O rail below this they drive nothing, and the clock switch parks
_LEVEL_ERROR_DB = 0.5  # a generator's own, which the margin of the limit covers


class AbuseWatch:
    """A mistake is recorded once, as it begins: an abuse if it reaches the die, and else a near miss."""

    def __init__(self, core: BoardRail, io: BoardRail, sma: Sma, now: Callable[[], float]) -> None:
        self.abuses: list[Abuse] = []
        self.near_misses: list[Abuse] = []
        self._core, self._io, self._sma, self._now = core, io, sma, now
        self._mistakes: set[AbuseKind] = set()
        self._harms: set[AbuseKind] = set()  # those of them that reach the die

    def check_swap(self, die: Die, pins_enabled: bool) -> None:
        live = any(rail.source.on or rail.pin_v > _CHARGED_V for rail in (self._core, self._io))
        if live or self._sma.on or pins_enabled:
            self.abuses.append(self._entry(AbuseKind.SWAP_POWERED, die, pins_enabled))

    def check(self, die: Die | None, pins_enabled: bool, has_interlock: bool) -> None:
        mistakes = self._present_mistakes(die, pins_enabled) if die else set()
        harms = mistakes - self._stopped_by_interlock(pins_enabled) if has_interlock else mistakes
        if die:
            self.abuses += [self._entry(kind, die, pins_enabled) for kind in sorted(harms - self._harms)]
            stopped = sorted(mistakes - harms - self._mistakes)
            self.near_misses += [self._entry(kind, die, pins_enabled) for kind in stopped]
        self._mistakes, self._harms = mistakes, harms

    def _present_mistakes(self, die: Die, pins_enabled: bool) -> set[AbuseKind]:
        core, io, sma = self._core, self._io, self._sma
        core_up = core.source.on and core.pin_v > STALLED_V
        powered = core_up and io.source.on and io.pin_v > PADS_WORK_V
        io_offered = io.source.on and io.source.voltage_v > _DIODE_V
        io_up = io.pin_v > _DIODE_V or (io_offered and (io.locked_out or not core.source.on))
        most_dbm = min(MAX_CLOCK_DBM, sma.path.highest_dbm(io.pin_v)) if powered else MAX_CLOCK_DBM
        happening = {
            AbuseKind.CORE_OVER_VOLTAGE: core.peak_v > die.silicon.absolute_max_v,
            AbuseKind.IO_OVER_VOLTAGE: io.peak_v > _MAX_IO_V,
            AbuseKind.IO_WITHOUT_CORE: io_up and not core_up,
            AbuseKind.PINS_UNPOWERED: pins_enabled and not powered,
            AbuseKind.CLOCK_UNPOWERED: sma.on and not powered,
            AbuseKind.CLOCK_OVERDRIVE: sma.on and sma.level_dbm > most_dbm + _LEVEL_ERROR_DB,
        }
        return {kind for kind in happening if happening[kind]}

    def _stopped_by_interlock(self, pins_enabled: bool) -> set[AbuseKind]:
        if pins_enabled and self._io.pin_v > _TRANSLATORS_OFF_V:
            return {AbuseKind.IO_WITHOUT_CORE}
        return {AbuseKind.IO_WITHOUT_CORE, AbuseKind.PINS_UNPOWERED, AbuseKind.CLOCK_UNPOWERED}

    def _entry(self, kind: AbuseKind, die: Die, pins_enabled: bool) -> Abuse:
        rails = (
            f"{rail.design.name} {'on' if rail.source.on else 'off'} at {rail.peak_v:.2f} V"
            for rail in (self._core, self._io)
        )
        pins = f"pins {'enabled' if pins_enabled else 'released'}"
        clock = f"RF on at {self._sma.level_dbm:+.1f} dBm" if self._sma.on else "RF off"
        return Abuse(kind, die.chip, self._now(), ", ".join([*rails, pins, clock]))
