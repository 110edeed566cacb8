"""Keysight's B2900 source-measure units."""

from typing import ClassVar

from saberkit.virtual.instruments.analog import Spec
from saberkit.virtual.instruments.base import NO_VALUE
from saberkit.virtual.instruments.smu import SENSE, SOURCE, SmuChannel, VirtualSmu, sheet
from saberkit.virtual.instruments.syntax import Call, conflict


class B2902A(VirtualSmu):
    """Two channels. Unless told otherwise, a measurement switches the output on."""

    identity = "Keysight Technologies,B2902A,SIMULATED,3.4.2011.5100"
    channel_count = 2
    conversions = 1
    _VOLTS: ClassVar = {
        0.2: Spec(0.015, 225e-6, 1e-6),
        2: Spec(0.02, 350e-6, 1e-5),
        20: Spec(0.015, 5e-3, 1e-4),
    }
    sheet = sheet(
        100e-6,
        source=_VOLTS,
        voltage=_VOLTS,
        current={
            1e-7: Spec(0.06, 100e-12, 1e-13),
            1e-6: Spec(0.025, 500e-12, 1e-12),
            1e-5: Spec(0.025, 1.5e-9, 1e-11),
            1e-4: Spec(0.02, 25e-9, 1e-10),
            1e-3: Spec(0.02, 200e-9, 1e-9),
            1e-2: Spec(0.02, 2.5e-6, 1e-8),
            0.1: Spec(0.02, 20e-6, 1e-7),
            1: Spec(0.03, 1.5e-3, 1e-6),
        },
    )

    def define(self) -> None:
        super().define()
        self.on(":SYSTem:LANGuage", query=lambda _: '"DEF"')
        self.define_limit(f"{SENSE}:PROTection")
        self.define_remote_sense(":SENSe#:REMote")
        self.define_flag(":OUTPut#:ON:AUTO", "auto on", True)
        self.define_flag(":OUTPut#:OFF:AUTO", "auto off", False)
        self.define_flag(":OUTPut#:PROTection[:STATe]", "off at limit", False)
        self.define_flag(":OUTPut#:HCAPacitance[:STATe]", "high capacitance", False)
        self.each(f"{SOURCE}:MODE", lambda _, call: call.keyword("FIXed"), lambda _: "FIX")
        self.define_flag(":CALCulate#:MATH:STATe", "math", False)
        self.define_flag(":CALCulate#:OFFSet:STATe", "null", False)
        self.on(":FETCh[:SCALar]:VOLTage", query=lambda call: self._fetch(call, 0))
        self.on(":FETCh[:SCALar]:CURRent", query=lambda call: self._fetch(call, 1))
        self.on(":MEASure:VOLTage[:DC]", query=lambda call: self._measure(call, 0))
        self.on(":MEASure:CURRent[:DC]", query=lambda call: self._measure(call, 1))

    def needs_fixed_range(self, channel: SmuChannel) -> bool:
        return channel.flags.get("high capacitance", False)

    def check_range(self, channel: SmuChannel, scale: float) -> None:
        if self.needs_fixed_range(channel) and scale < 1e-6:
            raise conflict()

    def _fetch(self, call: Call, field: int) -> str:
        channels = map(self.channel, call.channel_list() or [1])
        return ",".join(self.number_format.format(self.fetch_reading(each)[field]) for each in channels)

    def watch(self) -> None:
        for channel in self.channels.values():
            if channel.flags.get("off at limit") and channel.is_limiting():
                channel.set_output(False)

    def _measure(self, call: Call, field: int) -> str:
        values = []
        for channel in map(self.channel, call.channel_list() or [1]):
            if channel.flags.get("auto on", True):
                channel.set_output(True)
            values.append(self.take_reading(channel)[field] if channel.on else NO_VALUE)
            if channel.flags.get("auto off"):
                channel.set_output(False)
        return ",".join(map(self.number_format.format, values))


class B2901BL(B2902A):
    identity = "Keysight Technologies,B2901BL,SIMULATED,5.0.2029.1911"
    channel_count = 1
