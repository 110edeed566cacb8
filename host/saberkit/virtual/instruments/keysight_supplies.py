"""Bench supplies by Keysight and Agilent."""

from dataclasses import replace
from typing import ClassVar

from saberkit.virtual.instruments.analog import ChannelSheet, Spec
from saberkit.virtual.instruments.supply import ProtectedChannel, VirtualSupply, arm_over_current, bit, sheet
from saberkit.virtual.instruments.syntax import Call


class E36311A(VirtualSupply):
    """A command with no channel list acts on the selected channel."""

    identity = "Keysight Technologies,E36311A,SIMULATED,2.1.3-1.0.4-1.14"
    number_format = "{:+.8E}"
    _HIGH_VOLTS = sheet(
        25.75, 1.03, Spec(0.05, 0.02, 1e-3), Spec(0.05, 0.01, 1e-3), {1.03: Spec(0.2, 4e-3, 1e-3)}, 0.015
    )
    sheets: ClassVar[tuple[ChannelSheet, ...]] = (
        sheet(6.18, 5.15, Spec(0.1, 5e-3, 1e-3), Spec(0.1, 5e-3, 1e-3), {5.15: Spec(0.2, 0.01, 1e-3)}, 0.01),
        _HIGH_VOLTS,
        _HIGH_VOLTS,
    )

    def addressed(self, call: Call) -> list[int]:
        return call.channel_list() or [self.selected]

    def define(self) -> None:
        super().define()
        self.define_selection()
        self.define_levels("[:SOURce]")
        self.define_regulation()
        self.define_over_voltage("[:SOURce]:VOLTage:PROTection[:LEVel]", lowest_v=0.5)
        self.each(":OUTPut[:STATe]", self._output, lambda ch: bit(ch.on))
        self.switch(":OUTPut:TRACk[:STATe]", False, "tracking")
        self.each(":OUTPut:PROTection:CLEar", lambda ch, _: ch.clear_trips())
        self.each("[:SOURce]:VOLTage:PROTection:TRIPped", query=lambda ch: bit(ch.over_voltage_tripped))
        self.each("[:SOURce]:CURRent:PROTection:TRIPped", query=lambda ch: bit(ch.over_current_tripped))
        self.each(
            "[:SOURce]:CURRent:PROTection:STATe", arm_over_current, lambda ch: bit(ch.over_current_armed)
        )

    def followers(self, channel: ProtectedChannel) -> list[int]:
        return [2, 3] if channel.number > 1 and self.is_set("tracking") else []

    def _output(self, channel: ProtectedChannel, call: Call) -> None:
        channel.set_output(call.flag())


class E36312A(E36311A):
    """It adds remote sense, a low current range, lists, and outputs that are paired or switch together."""

    identity = "Keysight Technologies,E36312A,SIMULATED,2.1.3-1.0.4-1.14"
    _LOW_CURRENT = Spec(0.25, 80e-6, 1e-6)
    _SIX_VOLTS = sheet(
        6.18,
        5.15,
        Spec(0.03, 2e-3, 1e-3),
        Spec(0.04, 2e-3, 0.24e-3),
        {0.02: _LOW_CURRENT, 5.15: Spec(0.04, 3e-3, 0.2e-3)},
        lag_s=0.01,
    )
    _HIGH_VOLTS = sheet(
        25.75,
        1.03,
        Spec(0.03, 5e-3, 1e-3),
        Spec(0.04, 5e-3, 1e-3),
        {0.01: _LOW_CURRENT, 1.03: Spec(0.04, 3e-3, 0.16e-3)},
        lag_s=0.015,
    )
    sheets = (replace(_SIX_VOLTS, min_a=0.002), _HIGH_VOLTS, _HIGH_VOLTS)

    def define(self) -> None:
        super().define()
        self.each(
            "[:SOURce]:VOLTage:SENSe[:SOURce]", self._sense, lambda ch: "EXT" if ch.remote_sense else "INT"
        )
        self.choice(":OUTPut:PAIR", "OFF", "OFF", "PARallel", "SERies", name="pairing")
        self.choice(":OUTPut[:STATe]:COUPle:CHANnel", "NONE", "NONE", "ALL", name="coupling")
        self.each("[:SOURce]:VOLTage:MODE", self._set_mode, lambda ch: self._modes.get(ch.number, "FIX"))

    def reset(self) -> None:
        super().reset()
        self._modes: dict[int, str] = {}

    def followers(self, channel: ProtectedChannel) -> list[int]:
        paired = channel.number > 1 and self.options["pairing"] != "OFF"
        return [2, 3] if paired else super().followers(channel)

    def _set_mode(self, channel: ProtectedChannel, call: Call) -> None:
        self._modes[channel.number] = call.keyword("FIXed", "STEP", "LIST")

    def _output(self, channel: ProtectedChannel, call: Call) -> None:
        on = call.flag()
        for each in self.channels.values() if self.options["coupling"] == "ALL" else [channel]:
            each.set_output(on)

    @staticmethod
    def _sense(channel: ProtectedChannel, call: Call) -> None:
        channel.remote_sense = call.keyword("INTernal", "EXTernal") == "EXT"
        channel.drive()


class E3631A(VirtualSupply):
    """One switch serves all three outputs, and there is no over-voltage protection."""

    identity = "HEWLETT-PACKARD,E3631A,SIMULATED,2.1-5.0-1.0"
    number_format = "{:+.8E}"
    message_s = 0.02
    _HIGH_VOLTS = sheet(
        25.75, 1.03, Spec(0.05, 0.02, 1.5e-3), Spec(0.05, 0.01, 1.5e-3), {1.03: Spec(0.15, 4e-3, 1e-4)}, 0.04
    )
    sheets: ClassVar[tuple[ChannelSheet, ...]] = (
        sheet(6.18, 5.15, Spec(0.1, 5e-3, 5e-4), Spec(0.1, 5e-3, 5e-4), {5.15: Spec(0.2, 0.01, 5e-4)}, 0.03),
        _HIGH_VOLTS,
        _HIGH_VOLTS,
    )

    def define(self) -> None:
        super().define()
        self.define_levels("[:SOURce]", ":MEASure")
        self.on(":OUTPut[:STATe]", self._switch, lambda _: bit(self.channels[1].on))
        self.on(":SYSTem:REMote", lambda _: None)
        if len(self.channels) == 1:
            only = self.channels[1]
            self.on(
                ":STATus:QUEStionable:CONDition",
                query=lambda _: "+0" if not only.is_live() else "+1" if only.is_limiting() else "+2",
            )
        else:
            self.define_selection()
            self.define_regulation()
            self.switch(":OUTPut:TRACk[:STATe]", False, "tracking")

    def reset(self) -> None:
        super().reset()
        for channel in self.channels.values():
            channel.over_voltage_armed = False

    def followers(self, channel: ProtectedChannel) -> list[int]:
        pair = list(self.channels)[-2:]
        return pair if len(pair) == 2 and channel.number in pair and self.is_set("tracking") else []

    def _switch(self, call: Call) -> None:
        on = call.flag()
        for channel in self.channels.values():
            channel.set_output(on)


class E3640A(E3631A):
    """It has two ranges and over-voltage protection, and senses remotely once the leads are plugged in."""

    identity = "Agilent Technologies,E3640A,SIMULATED,1.8-5.0-1.0"
    _FIRST = sheet(
        8.24, 3.09, Spec(0.05, 0.01, 3.5e-4), Spec(0.05, 5e-3, 2e-3), {3.09: Spec(0.15, 5e-3, 1e-3)}, 0.03
    )
    sheets: ClassVar[tuple[ChannelSheet, ...]] = (_FIRST,)

    def define(self) -> None:
        super().define()
        self.define_over_voltage("[:SOURce]:VOLTage:PROTection[:LEVel]", lowest_v=1.0)
        self.define_over_voltage_state()
        self.each("[:SOURce]:VOLTage:PROTection:TRIPped", query=lambda ch: bit(ch.over_voltage_tripped))
        self.each("[:SOURce]:VOLTage:PROTection:CLEar", lambda ch, _: ch.clear_trips())
        self.option("[:SOURce]:VOLTage:RANGe", "P8V", self._range)

    def reset(self) -> None:
        super().reset()
        for number, channel in self.channels.items():
            channel.over_voltage_armed = True
            channel.remote_sense = number in self.hookup.sense_leads

    @staticmethod
    def _range(call: Call) -> str:
        return "P8V" if call.keyword("LOW", "P8V", "HIGH", "P20V") in ("LOW", "P8V") else "P20V"


class E3646A(E3640A):
    identity = "Agilent Technologies,E3646A,SIMULATED,1.7-5.0-1.0"
    sheets = (
        E3640A.sheets[0],
        sheet(
            8.24, 3.09, Spec(0.1, 0.025, 3.5e-4), Spec(0.1, 0.025, 2e-3), {3.09: Spec(0.15, 0.01, 1e-3)}, 0.03
        ),
    )
