"""What the virtual source-measure units share. They source volts only."""

from collections.abc import Callable
from typing import ClassVar

from saberkit.virtual.instruments.analog import Channel, ChannelSheet, Settling, Spec
from saberkit.virtual.instruments.base import LEFT_OFFSET_A, LEFT_SCALE, MAINS_HZ, VirtualInstrument
from saberkit.virtual.instruments.supply import LEVEL
from saberkit.virtual.instruments.syntax import Call, Refusal, conflict, stale_data

SOURCE = "[:SOURce#]:VOLTage"
SENSE = "[:SENSe#]:CURRent[:DC]"
# The output looks like this voltage over the range's full scale, as a resistance that feeds the load.
SHUNT_V = 0.007
# Out of high-capacitance mode, a larger load makes the ranges up to 10 uA ring. The size is a guess.
STABLE_LOAD_F, RINGING_UP_TO_A, RINGING_SHARE = 20e-9, 1e-5, 0.02


def sheet(
    default_a: float, source: dict[float, Spec], voltage: dict[float, Spec], current: dict[float, Spec]
) -> ChannelSheet:
    return ChannelSheet(21.0, 1e-8, 1.05, 0.0, default_a, source, voltage, current, 2e-4, overrange=1.05)


class SmuChannel(Channel):
    """A range of None is automatic."""

    def reset(self) -> None:
        self.source_range: float | None = None
        self.current_range: float | None = None
        self.protection_v = float("inf")
        self.nplc = 1.0
        self.flags: dict[str, bool] = {}
        self.latest: tuple[float, float] | None = None  # volts and amperes
        self._settling = Settling(self.hookup)
        self._ringing = self.hookup.random(f"{self.number}/ringing")
        super().reset()

    def source_scale(self) -> float:
        return self.source_range or super().source_scale()

    def output_v(self) -> float:
        return min(super().output_v(), self.protection_v)

    def clamp_a(self) -> float:
        """A fixed range limits the current too."""
        return min(self.limit_a, self.ammeter.reach(self.current_range or self.ammeter.highest))

    def fix_current_range(self, scale: float) -> None:
        before = self.current_range or self.ammeter.highest
        self.current_range = scale
        self._settling.begin(SHUNT_V / scale if scale < before else 0.0)
        self.drive()

    def sensed_a(self) -> float:
        amperes, scale = super().sensed_a() * self._settling.share(), self.current_range
        undamped = self.hookup.load_f > STABLE_LOAD_F and not self.flags.get("high capacitance")
        if undamped and scale and scale <= RINGING_UP_TO_A:
            amperes += RINGING_SHARE * scale * self._ringing.uniform(-1, 1)
        return amperes

    def current_scale(self) -> float:
        return self.current_range or self.ammeter.holding(self.rail.observe().current_a)

    def is_protecting(self) -> bool:
        return self.on and (
            self.volts > self.protection_v or self.rail.observe().terminal_v > self.protection_v
        )


class VirtualSmu(VirtualInstrument):
    kind = "smu"
    sheet: ClassVar[ChannelSheet]
    channel_count: ClassVar[int] = 1
    number_format: ClassVar[str] = "{:+.6E}"
    # Integrations in one reading: the signal, and the references of autozero.
    conversions: ClassVar[int] = 3

    def define(self) -> None:
        self.channels = {n: SmuChannel(n, self.sheet, self.hookup) for n in range(1, self.channel_count + 1)}
        shown = self.number_format.format
        self.each(f"{SOURCE}{LEVEL}", self._set_volts, lambda ch: shown(ch.volts))
        self.each(f"{SOURCE}:RANGe", self._fix_source_range, lambda ch: self.show_range(ch.source_scale()))
        self.each(f"{SOURCE}:RANGe:AUTO", self._auto_source_range, lambda ch: str(int(not ch.source_range)))
        self.each(f"{SENSE}:RANGe[:UPPer]", self._fix_range, lambda ch: self.show_range(ch.current_scale()))
        self.each(f"{SENSE}:RANGe:AUTO", self._auto_range, lambda ch: str(int(not ch.current_range)))
        self.each(f"{SENSE}:NPLCycles", self._set_nplc, lambda ch: shown(ch.nplc))
        self.each(":OUTPut#[:STATe]", lambda ch, call: ch.set_output(call.flag()), lambda ch: str(int(ch.on)))
        self.each("[:SOURce#]:FUNCtion[:MODE]", lambda _, call: call.keyword("VOLTage"), lambda _: "VOLT")

    def reset(self) -> None:
        super().reset()
        for channel in self.channels.values():
            channel.reset()

    def outputs_on(self) -> list[int]:
        return [number for number, channel in self.channels.items() if channel.on]

    def show_range(self, scale: float) -> str:
        return self.number_format.format(scale)

    def check_limit(self, channel: SmuChannel, limit_a: float) -> None:
        """Refuse a limit that the model cannot have on its present range."""

    def check_range(self, channel: SmuChannel, scale: float) -> None:
        """Refuse a range that the model cannot have with its present limit."""

    def needs_fixed_range(self, channel: SmuChannel) -> bool:
        return False

    def channel(self, number: int | None) -> SmuChannel:
        if number not in (None, *self.channels):
            raise Refusal(-114, "Header suffix out of range")
        return self.channels[number or 1]

    def each(
        self,
        pattern: str,
        write: Callable[[SmuChannel, Call], object] | None = None,
        query: Callable[[SmuChannel], str] | None = None,
    ) -> None:
        """A command whose numeric suffix names the channel."""
        self.on(
            pattern,
            (lambda call: write(self.channel(call.suffix), call)) if write else None,
            (lambda call: query(self.channel(call.suffix))) if query else None,
        )

    def define_flag(self, pattern: str, name: str, default: bool) -> None:
        self.each(
            pattern,
            lambda ch, call: ch.flags.update({name: call.flag()}),
            lambda ch: str(int(ch.flags.get(name, default))),
        )

    def define_limit(self, pattern: str) -> None:
        def set_limit(channel: SmuChannel, call: Call) -> None:
            limit_a = call.number(channel.sheet.min_a, channel.sheet.max_a, "A")
            self.check_limit(channel, limit_a)
            channel.set_limit(limit_a)

        self.each(f"{pattern}[:LEVel]", set_limit, lambda ch: self.number_format.format(ch.limit_a))
        self.each(f"{pattern}[:LEVel]:TRIPped", query=lambda ch: str(int(ch.shows_limiting())))

    def define_remote_sense(self, pattern: str) -> None:
        def set_sense(channel: SmuChannel, call: Call) -> None:
            remote = call.flag()
            channel.on &= remote == channel.remote_sense
            channel.remote_sense = remote
            channel.drive()

        self.each(pattern, set_sense, lambda ch: str(int(ch.remote_sense)))

    def take_reading(self, channel: SmuChannel) -> tuple[float, float]:
        """Volts and amperes."""
        if self.hookup.strikes("limit-reset"):
            channel.limit_a = channel.sheet.default_a
            channel.drive()
        self.hookup.clock.sleep(self.conversions * channel.nplc / MAINS_HZ)
        volts, amperes = (
            channel.measure_v(channel.nplc),
            channel.measure_a(channel.nplc, channel.current_range),
        )
        amperes -= LEFT_OFFSET_A * channel.flags.get("null", False)
        amperes *= LEFT_SCALE if channel.flags.get("math") else 1
        channel.note_flag()
        channel.latest = volts, amperes
        return channel.latest

    def fetch_reading(self, channel: SmuChannel) -> tuple[float, float]:
        if channel.latest is None:
            raise stale_data()
        return channel.latest

    def _set_volts(self, channel: SmuChannel, call: Call) -> None:
        channel.set_volts(call.number(0, channel.dac.reach(channel.source_range or channel.dac.highest), "V"))

    def _fix_source_range(self, channel: SmuChannel, call: Call) -> None:
        scale = channel.dac.holding(call.number(0, channel.sheet.max_v, "V"))
        if channel.volts > channel.dac.reach(scale):
            raise conflict()
        channel.source_range = scale
        channel.drive()

    def _auto_source_range(self, channel: SmuChannel, call: Call) -> None:
        channel.source_range = None if call.flag() else channel.source_scale()
        channel.drive()

    def _fix_range(self, channel: SmuChannel, call: Call) -> None:
        scale = channel.ammeter.holding(call.number(0, channel.sheet.max_a, "A"))
        self.check_range(channel, scale)
        if not self._is_stuck_below(channel, scale):
            channel.fix_current_range(scale)

    def _auto_range(self, channel: SmuChannel, call: Call) -> None:
        if not call.flag():
            channel.current_range = channel.current_scale()
        elif self.needs_fixed_range(channel):
            raise conflict()
        elif not self._is_stuck_below(channel, channel.ammeter.highest):
            channel.current_range = None
        channel.drive()

    def _is_stuck_below(self, channel: SmuChannel, scale: float) -> bool:
        on_low_range = channel.current_range is not None and channel.current_range <= 1e-3
        return on_low_range and scale > 1e-3 and self.hookup.strikes("stuck-range")

    def _set_nplc(self, channel: SmuChannel, call: Call) -> None:
        channel.nplc = call.number(0.01, 10)
