"""Keithley's SCPI source-measure units. Each comes up with a current limit below the chip's leakage."""

from collections.abc import Callable
from dataclasses import replace

from saberkit.virtual.instruments.analog import Spec
from saberkit.virtual.instruments.base import NO_VALUE
from saberkit.virtual.instruments.smu import SENSE, SOURCE, SmuChannel, VirtualSmu, sheet
from saberkit.virtual.instruments.syntax import Call, Refusal, conflict, illegal_value, keyword

FUNCTIONS = ("VOLTage[:DC]", "CURRent[:DC]", "RESistance")
ELEMENTS = ("VOLTage", "CURRent", "RESistance", "TIME", "STATus")

Reading = Callable[[SmuChannel], tuple[float, float]]


def _quoted(call: Call, *names: str) -> str:
    text = call.text()
    if text[0] not in "\"'":
        raise Refusal(-104, "Data type error")
    return keyword(text, *names)


class Keithley2450(VirtualSmu):
    identity = "KEITHLEY INSTRUMENTS,MODEL 2450,SIMULATED,1.7.12b"
    no_error = '0,"No error;0;0 0"'
    number_format = "{:.6E}"
    LEAST_LIMIT = 0.106
    sheet = sheet(
        105e-6,
        source={
            0.2: Spec(0.015, 200e-6, 5e-6),
            2: Spec(0.02, 300e-6, 50e-6),
            20: Spec(0.015, 2.4e-3, 500e-6),
        },
        voltage={0.2: Spec(0.012, 200e-6, 1e-7), 2: Spec(0.012, 300e-6, 1e-6), 20: Spec(0.015, 1e-3, 1e-5)},
        current={
            1e-8: Spec(0.1, 50e-12, 1e-14),
            1e-7: Spec(0.06, 100e-12, 1e-13),
            1e-6: Spec(0.025, 300e-12, 1e-12),
            1e-5: Spec(0.025, 700e-12, 1e-11),
            1e-4: Spec(0.02, 6e-9, 1e-10),
            1e-3: Spec(0.02, 60e-9, 1e-9),
            1e-2: Spec(0.02, 600e-9, 1e-8),
            0.1: Spec(0.025, 6e-6, 1e-7),
            1: Spec(0.03, 500e-6, 1e-6),
        },
    )

    def define(self) -> None:
        super().define()
        self.on("*LANG", query=lambda _: "SCPI")
        self.define_limit(f"{SOURCE}:ILIMit")
        self.define_remote_sense("[:SENSe#]:CURRent[:DC]:RSENse")
        self.each(f"{SOURCE}:PROTection[:LEVel]", self._protect, self._protection)
        self.each(f"{SOURCE}:PROTection[:LEVel]:TRIPped", query=lambda ch: str(int(ch.is_protecting())))
        self.switch(f"{SOURCE}:READ:BACK", True, "read back")
        self.define_flag(f"{SOURCE}:HIGH:CAPacitance", "high capacitance", False)
        self.define_flag(f"{SENSE}:RELative:STATe", "null", False)
        self.define_flag(":CALCulate#:CURRent[:DC]:MATH:STATe", "math", False)
        self.choice(":ROUTe:TERMinals", "FRON", "FRONt", "REAR")
        self.choice(":OUTPut#:VOLTage:SMODe", "NORM", "NORMal", "HIMPedance", "ZERO", "GUARd")
        self.option(
            "[:SENSe#]:FUNCtion[:ON]", '"CURR:DC"', lambda c: f'"{_quoted(c, *FUNCTIONS[:2])}"', "function"
        )
        self.on(":READ", query=lambda call: self._report(call, self.take_reading))
        self.on(":MEASure", query=lambda call: self._report(call, self.take_reading))
        self.on(":FETCh", query=lambda call: self._report(call, self.fetch_reading))

    def check_limit(self, channel: SmuChannel, limit_a: float) -> None:
        """On a fixed range, the limit lies between 10.6 % of it and its top."""
        scale = channel.current_range
        if scale and not self.LEAST_LIMIT * scale <= limit_a <= channel.ammeter.reach(scale):
            raise conflict()

    def check_range(self, channel: SmuChannel, scale: float) -> None:
        """A limit that is too low for a new range is raised to suit it."""
        channel.limit_a = max(channel.limit_a, self.LEAST_LIMIT * scale)

    @staticmethod
    def _protect(channel: SmuChannel, call: Call) -> None:
        level = call.keyword("NONE", *(f"PROT{volts}" for volts in (2, 5, 10, 20, 40, 60, 80, 100)))
        channel.protection_v = float("inf" if level == "NONE" else level.removeprefix("PROT"))
        channel.drive()

    @staticmethod
    def _protection(channel: SmuChannel) -> str:
        return f"PROT{channel.protection_v:g}".replace("PROTinf", "NONE")

    def _report(self, call: Call, reading: Reading) -> str:
        if call.arguments and call.text().strip("\"'") not in ("defbuffer1", "defbuffer2"):
            raise illegal_value()
        elements = [call.keyword("SOURce", "READing") for _ in list(call.arguments)]
        channel = self.channels[1]
        volts, amperes = reading(channel)
        fields = {
            "SOUR": volts if self.options["read back"] == "1" else channel.volts,
            "READ": amperes if "CURR" in self.options["function"] else volts,
        }
        return ",".join(self.number_format.format(fields[element]) for element in elements or ["READ"])


class Keithley2461(Keithley2450):
    """Its ranges above 1 A are not modelled."""

    identity = "KEITHLEY INSTRUMENTS,MODEL 2461,SIMULATED,1.7.12b"
    sheet = sheet(
        105e-6,
        source={2: Spec(0.015, 300e-6, 50e-6), 7: Spec(0.015, 2.4e-3, 250e-6), 20: Spec(0.015, 2.4e-3, 5e-4)},
        voltage={2: Spec(0.012, 300e-6, 1e-6), 7: Spec(0.015, 1e-3, 1e-6), 20: Spec(0.015, 1e-3, 1e-5)},
        current={
            1e-6: Spec(0.025, 700e-12, 1e-12),
            1e-5: Spec(0.025, 1e-9, 1e-11),
            1e-4: Spec(0.02, 10e-9, 1e-10),
            1e-3: Spec(0.02, 100e-9, 1e-9),
            1e-2: Spec(0.02, 1e-6, 1e-8),
            0.1: Spec(0.02, 10e-6, 1e-7),
            1: Spec(0.05, 500e-6, 1e-6),
        },
    )


class Keithley2400(VirtualSmu):
    """Its readings have five fields, and `:MEAS?` and `:CONF` undo the limit and switch the output on."""

    identity = "KEITHLEY INSTRUMENTS INC.,MODEL 2400,SIMULATED,C30   Mar 17 2006 09:29:29/A02  /K/J"
    terminator = "\r\n"
    no_error = '0,"No error"'
    message_s = 0.01
    sheet = sheet(
        105e-6,
        source={0.2: Spec(0.02, 600e-6, 5e-6), 2: Spec(0.02, 600e-6, 50e-6), 20: Spec(0.02, 2.4e-3, 500e-6)},
        voltage={0.2: Spec(0.012, 300e-6, 1e-6), 2: Spec(0.012, 300e-6, 1e-5), 20: Spec(0.015, 1.5e-3, 1e-4)},
        current={
            1e-6: Spec(0.029, 300e-12, 1e-11),
            1e-5: Spec(0.027, 700e-12, 1e-10),
            1e-4: Spec(0.025, 6e-9, 1e-9),
            1e-3: Spec(0.027, 60e-9, 1e-8),
            1e-2: Spec(0.035, 600e-9, 1e-7),
            0.1: Spec(0.055, 6e-6, 1e-6),
            1: Spec(0.22, 570e-6, 1e-5),
        },
    )
    AT_LIMIT, FRONT, AT_RANGE_LIMIT, FOUR_WIRE = 1 << 3, 1 << 2, 1 << 16, 1 << 22

    def define(self) -> None:
        super().define()
        self.define_limit(f"{SENSE}:PROTection")
        self.define_remote_sense(":SYSTem:RSENse")
        self.option(f"{SOURCE}:PROTection[:LEVel]", "210", self._protection_step)
        self.choice(":ROUTe:TERMinals", "FRON", "FRONt", "REAR")
        self.choice(":OUTPut#:SMODe", "NORM", "NORMal", "HIMPedance", "ZERO", "GUARd")
        self.option(":FORMat:ELEMents[:SENSe#]", "VOLT,CURR,RES,TIME,STAT", self._elements, "elements")
        self.option("[:SENSe#]:FUNCtion[:ON]", '"CURR:DC"', self._functions, "functions")
        self.on(":READ", query=self._read)
        self.on(":FETCh", query=self._fetch)
        self.on(":CONFigure:CURRent[:DC]", self._configure)
        self.on(":MEASure:CURRent[:DC]", query=lambda call: self._read(self._configure(call)))

    def show_range(self, scale: float) -> str:
        return super().show_range(scale * 1.05)

    def check_range(self, channel: SmuChannel, scale: float) -> None:
        if scale > channel.ammeter.holding(channel.limit_a):
            raise Refusal(824, "Cannot exceed compliance range")

    @staticmethod
    def _protection_step(call: Call) -> str:
        volts = call.number(0, 210, "V")
        return str(next(step for step in (20, 40, 60, 80, 100, 120, 160, 210) if step >= volts))

    @staticmethod
    def _elements(call: Call) -> str:
        """They come in a fixed order, however they were asked for."""
        chosen = {call.keyword(*ELEMENTS) for _ in list(call.arguments)}
        return ",".join(name for name in ("VOLT", "CURR", "RES", "TIME", "STAT") if name in chosen)

    def _functions(self, call: Call) -> str:
        """Functions are added to those already on."""
        chosen = {_quoted(call, *FUNCTIONS) for _ in list(call.arguments)}
        enabled = (
            name for name in ("VOLT:DC", "CURR:DC") if name in chosen or name in self.options["functions"]
        )
        return ",".join(f'"{name}"' for name in enabled)

    def _configure(self, call: Call) -> Call:
        channel = self.channels[1]
        channel.limit_a, channel.current_range, channel.nplc = channel.sheet.default_a, None, 1.0
        channel.set_output(True)
        return call

    def _fetch(self, _: Call) -> str:
        self.fetch_reading(self.channels[1])
        return self._latest_reply

    def _read(self, _: Call) -> str:
        channel = self.channels[1]
        if not channel.on or self.hookup.strikes("error-803"):
            raise Refusal(803, "Not permitted with OUTPUT off")
        volts, amperes = self.take_reading(channel)
        status = self.FRONT | self.FOUR_WIRE * channel.remote_sense
        if channel.is_limiting():
            status |= self.AT_LIMIT if channel.limit_a <= channel.clamp_a() else self.AT_RANGE_LIMIT
        fields = {
            "VOLT": volts if "VOLT" in self.options["functions"] else channel.volts,
            "CURR": amperes,
            "RES": NO_VALUE,
            "TIME": self.hookup.clock.now(),
            "STAT": status,
        }
        elements = filter(None, self.options["elements"].split(","))
        self._latest_reply: str = ",".join(self.number_format.format(fields[name]) for name in elements)
        return self._latest_reply


class Keithley2410(Keithley2400):
    """It has a 20 mA range in place of the 10 mA one."""

    identity = "KEITHLEY INSTRUMENTS INC.,MODEL 2410,SIMULATED,C33   Mar 31 2015 09:32:39/A02  /J/K"
    sheet = replace(
        Keithley2400.sheet,
        current={scale: spec for scale, spec in Keithley2400.sheet.current.items() if scale != 1e-2}
        | {0.02: Spec(0.035, 1.2e-6, 1e-7)},
    )
