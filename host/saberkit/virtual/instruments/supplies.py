"""Bench supplies by Rigol, Siglent and Rohde & Schwarz, each with its own way of naming a channel."""

from dataclasses import replace

from saberkit.virtual.instruments.analog import Spec
from saberkit.virtual.instruments.supply import ProtectedChannel, VirtualSupply, arm_over_current, bit, sheet
from saberkit.virtual.instruments.syntax import Call, Refusal, conflict


class Dp832(VirtualSupply):
    """States are words, and the over-voltage level is coarse and does nothing until it is enabled."""

    identity = "RIGOL TECHNOLOGIES,DP832,SIMULATED,00.01.19"
    no_error = '0,"No error"'
    message_s = 0.05
    trip_margin_v = 0.3
    has_stale_flag = True
    tracking_pair = (1, 2)
    _THIRTY_VOLTS = replace(
        sheet(32.0, 3.2, Spec(0.05, 0.02, 0.01), Spec(0.05, 0.01, 0.001), {3.2: Spec(0.15, 5e-3, 1e-3)}, 0.1),
        default_a=3.0,
    )
    _FIVE_VOLTS = replace(
        sheet(5.3, 3.2, Spec(0.1, 5e-3, 0.01), Spec(0.1, 5e-3, 0.001), {3.2: Spec(0.15, 5e-3, 1e-3)}, 0.1),
        default_a=3.0,
    )
    sheets = (_THIRTY_VOLTS, _THIRTY_VOLTS, _FIVE_VOLTS)

    def addressed(self, call: Call) -> list[int]:
        named = None if call.header.startswith((":SOUR", ":VOLT", ":CURR")) else call.channel_name()
        return [named or call.suffix or self.selected]

    def define(self) -> None:
        super().define()
        word = {True: "ON", False: "OFF"}
        answer = {True: "YES", False: "NO"}
        self.define_selection()
        self.define_levels("[:SOURce#]", ":MEASure")
        self.define_over_voltage(":OUTPut:OVP:VALue", lowest_v=0.01)
        self.each(":OUTPut[:STATe]", lambda ch, call: ch.set_output(call.flag()), lambda ch: word[ch.on])
        self.each(":OUTPut:OVP[:STATe]", self._arm_over_voltage, lambda ch: word[ch.over_voltage_armed])
        self.each(":OUTPut:OCP[:STATe]", arm_over_current, lambda ch: word[ch.over_current_armed])
        self.each(":OUTPut:OVP:QUES", query=lambda ch: answer[ch.over_voltage_tripped])
        self.each(":OUTPut:OCP:QUES", query=lambda ch: answer[ch.over_current_tripped])
        self.each(":OUTPut:OVP:CLEAR", lambda ch, _: ch.clear_trips())
        self.each(":OUTPut:OCP:CLEAR", lambda ch, _: ch.clear_trips())
        self.each(":OUTPut:MODE", query=lambda ch: "CC" if ch.shows_limiting() else "CV")
        self.each(":OUTPut:TRACk", self._track, self._tracking)
        self.switch(":TIMEr[:STATe]", False, "timer")
        self.switch(":DELAY[:STATe]", False, "delayer")

    def followers(self, channel: ProtectedChannel) -> list[int]:
        return list(self.tracking_pair) if channel.number in self._tracked else []

    def _track(self, channel: ProtectedChannel, call: Call) -> None:
        if channel.number not in self.tracking_pair:
            raise conflict()
        (self._tracked.add if call.flag() else self._tracked.discard)(channel.number)

    def _tracking(self, channel: ProtectedChannel) -> str:
        if channel.number not in self.tracking_pair:
            return "NONE"
        return "ON" if channel.number in self._tracked else "OFF"

    def reset(self) -> None:
        super().reset()
        self._tracked: set[int] = set()
        for channel in self.channels.values():
            channel.over_voltage_armed = False

    @staticmethod
    def _arm_over_voltage(channel: ProtectedChannel, call: Call) -> None:
        channel.over_voltage_armed = call.flag()


class Dp831A(Dp832):
    """Its third output is negative. The size of that voltage is modelled, and not the sign."""

    identity = "RIGOL TECHNOLOGIES,DP831A,SIMULATED,00.01.19"
    tracking_pair = (2, 3)
    _THIRTY_VOLTS = sheet(
        32.0, 2.1, Spec(0.05, 0.02, 1e-3), Spec(0.05, 0.01, 1e-3), {2.1: Spec(0.1, 5e-3, 1e-3)}, 0.1
    )
    sheets = (
        sheet(8.4, 5.3, Spec(0.1, 5e-3, 1e-3), Spec(0.1, 5e-3, 1e-3), {5.3: Spec(0.2, 0.01, 1e-3)}, 0.1),
        _THIRTY_VOLTS,
        _THIRTY_VOLTS,
    )


class Spd3303x(VirtualSupply):
    """One command to a message, no protection, and the outputs' state only in a status word."""

    identity = "Siglent Technologies,SPD3303X,SIMULATED,1.01.01.02.07R2,V3.0"
    no_error = "0  No Error"
    has_operation_complete = False
    message_s = reading_s = 0.0  # it gives no sign of being busy: the host has to wait
    BUSY_S = 0.01
    has_stale_flag = True
    _CHANNEL = sheet(
        32.0, 3.2, Spec(0.03, 0.01, 1e-3), Spec(0.03, 0.01, 1e-3), {3.2: Spec(0.3, 0.01, 1e-3)}, 0.1
    )
    sheets = (_CHANNEL, _CHANNEL)
    _INDEPENDENT, _SERIES, _PARALLEL = 0, 1, 2

    def addressed(self, call: Call) -> list[int]:
        return [call.suffix or call.channel_name() or self.selected]

    def describe(self, error: Refusal) -> str:
        return f"{error.code}  {error.text}"

    def define(self) -> None:
        super().define()
        self._ready_s = 0.0
        self._unread = b""
        self.define_levels("[:CH#]", ":MEASure", level="")
        self.each(":OUTPut", lambda ch, call: ch.set_output(call.keyword("ON", "OFF") == "ON"))
        self.each(":TIMEr", self._set_timer)
        self.on(":OUTPut:TRACK", self._track)
        self.on(":SYSTem:STATus", query=self._status)

    def reset(self) -> None:
        super().reset()
        self._tracking = self._INDEPENDENT
        self._timed: set[int] = set()
        for channel in self.channels.values():
            channel.over_voltage_armed = False

    def handle(self, message: str) -> bytes:
        message = message.split(";")[0]
        if not self.hookup.strikes("needs-pause"):
            return super().handle(message)
        now_s = self.hookup.clock.now()
        self._unread = super().handle(message) if now_s >= self._ready_s else b""
        self._ready_s = now_s + self.BUSY_S
        return b""

    def poll(self) -> bytes:
        if self.hookup.clock.now() < self._ready_s:
            return b""
        reply, self._unread = self._unread, b""
        return reply

    def followers(self, channel: ProtectedChannel) -> list[int]:
        return [] if self._tracking == self._INDEPENDENT else [1, 2]

    def _track(self, call: Call) -> None:
        self._tracking = int(call.keyword("0", "1", "2"))

    def _set_timer(self, channel: ProtectedChannel, call: Call) -> None:
        (self._timed.add if call.keyword("ON", "OFF") == "ON" else self._timed.discard)(channel.number)

    def _status(self, _: Call) -> str:
        status = {self._INDEPENDENT: 0b01, self._PARALLEL: 0b10, self._SERIES: 0b11}[self._tracking] << 2
        for index, channel in enumerate(self.channels.values()):
            status |= channel.shows_limiting() << index | channel.on << (4 + index)
            status |= (channel.number in self._timed) << (6 + index)
        return f"0x{status:04X}"


class Hmp4040(VirtualSupply):
    """Commands act on the selected channel. A channel is live when it is chosen and the master is on."""

    identity = "ROHDE&SCHWARZ,HMP4040,SIMULATED,HW50020003/SW2.62"
    no_error = '0,"No error"'
    number_format = "{:.4f}"
    message_s = 0.01
    has_stale_flag = True
    _CHANNEL = sheet(
        32.05, 10.01, Spec(0.05, 5e-3, 1e-3), Spec(0.05, 2e-3, 1e-3), {10: Spec(0.1, 2e-3, 2e-4)}, 0.05
    )
    sheets = (_CHANNEL,) * 4

    def define(self) -> None:
        super().define()
        self.define_selection()
        self.define_levels("[:SOURce]")
        self.define_regulation()
        self.define_over_voltage("[:SOURce]:VOLTage:PROTection[:LEVel]", lowest_v=0.1)
        self.each("[:SOURce]:VOLTage:PROTection:TRIPped", query=lambda ch: bit(ch.over_voltage_tripped))
        self.each("[:SOURce]:VOLTage:PROTection:CLEar", lambda ch, _: ch.clear_trips())
        self.each(":OUTPut[:STATe]", self._output, lambda ch: bit(ch.on))
        self.each(":OUTPut:SELect", lambda ch, call: self._choose(ch, call.flag()), self._is_chosen)
        self.on(":ARBitrary:STOP", lambda call: call.number(1, len(self.channels)))
        self.on(":OUTPut:GENeral", lambda call: self._switch(call.flag()), lambda _: bit(self._master))

    def reset(self) -> None:
        super().reset()
        self._master = False
        self._chosen: set[int] = set()
        for number, channel in self.channels.items():
            channel.remote_sense = number in self.hookup.sense_leads

    def _is_chosen(self, channel: ProtectedChannel) -> str:
        return bit(channel.number in self._chosen)

    def _output(self, channel: ProtectedChannel, call: Call) -> None:
        on = call.flag()
        self._master |= on
        self._choose(channel, on)

    def _choose(self, channel: ProtectedChannel, chosen: bool) -> None:
        (self._chosen.add if chosen else self._chosen.discard)(channel.number)
        self._switch(self._master and bool(self._chosen))

    def _switch(self, master: bool) -> None:
        self._master = master
        for number, channel in self.channels.items():
            channel.set_output(master and number in self._chosen and not channel.over_voltage_tripped)
