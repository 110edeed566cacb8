"""What the virtual bench supplies share: several channels, each with a protection that trips."""

from collections.abc import Callable
from typing import ClassVar

from saberkit.virtual.instruments.analog import Channel, ChannelSheet, Spec
from saberkit.virtual.instruments.base import VirtualInstrument
from saberkit.virtual.instruments.syntax import Call, Refusal, out_of_range

LEVEL = "[:LEVel][:IMMediate][:AMPLitude]"


def sheet(
    max_v: float, max_a: float, source: Spec, voltage: Spec, current: dict[float, Spec], lag_s: float
) -> ChannelSheet:
    """A supply has one voltage range, and comes up with its current limit wide open."""
    return ChannelSheet(max_v, 0.001, max_a, 0.001, max_a, {max_v: source}, {max_v: voltage}, current, lag_s)


class ProtectedChannel(Channel):
    def reset(self) -> None:
        self.over_voltage_v = self.sheet.max_v * 1.05
        self.over_voltage_armed = True
        self.over_voltage_tripped = False
        self.over_current_armed = False
        self.over_current_tripped = False
        super().reset()

    def is_live(self) -> bool:
        return self.on and not (self.over_voltage_tripped or self.over_current_tripped)

    def watch(self, margin_v: float) -> None:
        if not (self.is_live() and (self.over_voltage_armed or self.over_current_armed)):
            return
        point = self.rail.observe()
        self.over_voltage_tripped = (
            self.over_voltage_armed and point.terminal_v > self.over_voltage_v + margin_v
        )
        self.over_current_tripped = self.over_current_armed and point.limiting
        if not self.is_live():
            self.set_output(False)

    def clear_trips(self) -> None:
        self.over_voltage_tripped = self.over_current_tripped = False
        self.drive()


def bit(state: bool) -> str:
    return str(int(state))


def arm_over_current(channel: ProtectedChannel, call: Call) -> None:
    channel.over_current_armed = call.flag()


class VirtualSupply(VirtualInstrument):
    kind = "supply"
    sheets: ClassVar[tuple[ChannelSheet, ...]]
    number_format: ClassVar[str] = "{:.3f}"
    reading_s: ClassVar[float] = 0.1
    # How far above its setting the over-voltage protection really trips.
    trip_margin_v: ClassVar[float] = 0.0
    has_stale_flag: ClassVar[bool] = False

    def define(self) -> None:
        self.channels = {
            number: ProtectedChannel(number, page, self.hookup)
            for number, page in enumerate(self.sheets, start=1)
        }

    def reset(self) -> None:
        super().reset()
        self.selected = 1
        for channel in self.channels.values():
            channel.reset()

    def watch(self) -> None:
        for channel in self.channels.values():
            channel.watch(self.trip_margin_v)

    def poll(self) -> bytes:
        self.watch()
        return b""

    def outputs_on(self) -> list[int]:
        return [number for number, channel in self.channels.items() if channel.is_live()]

    def addressed(self, call: Call) -> list[int]:
        """The channels that a command is for, in this model's way of naming them."""
        return [call.suffix or self.selected]

    def followers(self, channel: ProtectedChannel) -> list[int]:
        """The channels that track this one's voltage."""
        return []

    def set_volts(self, channel: ProtectedChannel, volts: float) -> None:
        for number in (channel.number, *self.followers(channel)):
            self.channels[number].set_volts(volts)

    def each(
        self,
        pattern: str,
        write: Callable[[ProtectedChannel, Call], object] | None = None,
        query: Callable[[ProtectedChannel], str] | None = None,
    ) -> None:
        """A command that acts on the addressed channels."""

        def write_each(call: Call) -> None:
            assert write is not None
            channels, arguments = self._channels(call), call.arguments
            for channel in channels:
                call.arguments = list(arguments)
                write(channel, call)

        def query_each(call: Call) -> str:
            assert query is not None
            return ",".join(query(channel) for channel in self._channels(call))

        self.on(pattern, write_each if write else None, query_each if query else None)

    def define_levels(self, source: str, measure: str = ":MEASure[:SCALar]", level: str = LEVEL) -> None:
        shown = self.number_format.format
        self.each(
            f"{source}:VOLTage{level}",
            lambda ch, call: self.set_volts(ch, call.number(0, ch.sheet.max_v, "V")),
            lambda ch: shown(ch.volts),
        )
        self.each(
            f"{source}:CURRent{level}",
            lambda ch, call: ch.set_limit(call.number(ch.sheet.min_a, ch.sheet.max_a, "A")),
            lambda ch: shown(ch.limit_a),
        )
        self.each(f"{measure}:VOLTage[:DC]", query=lambda ch: shown(self._after_a_reading(ch).measure_v()))
        self.each(f"{measure}:CURRent[:DC]", query=lambda ch: shown(self._after_a_reading(ch).measure_a()))

    def define_selection(self) -> None:
        def select(call: Call) -> None:
            self.selected = round(call.number(1, len(self.channels)))

        self.on(":INSTrument:NSELect", select, lambda _: str(self.selected))

    def define_over_voltage(self, pattern: str, lowest_v: float) -> None:
        def set_level(channel: ProtectedChannel, call: Call) -> None:
            channel.over_voltage_v = call.number(lowest_v, channel.sheet.max_v * 1.07, "V")

        self.each(pattern, set_level, lambda ch: self.number_format.format(ch.over_voltage_v))

    def define_regulation(self) -> None:
        def regulation(call: Call) -> str:
            if call.suffix not in self.channels:
                raise Refusal(-114, "Header suffix out of range")
            channel = self.channels[call.suffix]
            return "0" if not channel.is_live() else "1" if channel.shows_limiting() else "2"

        self.on(":STATus:QUEStionable:INSTrument:ISUMmary#:CONDition", query=regulation)

    def define_over_voltage_state(self) -> None:
        def arm(channel: ProtectedChannel, call: Call) -> None:
            channel.over_voltage_armed = call.flag()

        self.each("[:SOURce]:VOLTage:PROTection:STATe", arm, lambda ch: str(int(ch.over_voltage_armed)))

    def _channels(self, call: Call) -> list[ProtectedChannel]:
        numbers = self.addressed(call)
        if not set(numbers) <= set(self.channels):
            raise out_of_range()
        return [self.channels[number] for number in numbers]

    def _after_a_reading(self, channel: ProtectedChannel) -> ProtectedChannel:
        self.hookup.clock.sleep(self.reading_s)
        channel.watch(self.trip_margin_v)
        if self.has_stale_flag:
            channel.note_flag()
        return channel
