"""RF and waveform generators."""

import math

from saberkit.virtual.instruments.generator import FREQUENCY, POWER, VirtualGenerator
from saberkit.virtual.instruments.syntax import Call, conflict


class Smb100A(VirtualGenerator):
    """Its ceiling survives `*RST`."""

    identity = "Rohde&Schwarz,SMB100A,1406.6000k02/SIMULATED,3.1.19.15-3.20.390.24"
    no_error = '0,"No error"'
    range_hz = (9e3, 1.1e9)

    def define(self) -> None:
        super().define()
        self.define_ceiling(f"{POWER}:LIMit[:AMPLitude]")
        self.switch("[:SOURce#]:MODulation[:ALL]:STATe", False)
        self.choice(":UNIT:POWer", "DBM", "DBM")
        self.define_mode(f"{FREQUENCY}:MODE", "frequency mode", "CW", "SWEep")
        self.define_mode(f"{POWER}:MODE", "level mode", "CW", "SWEep")


class Smb100B(Smb100A):
    identity = "Rohde&Schwarz,SMB100B,1422.1000K02/SIMULATED,4.70.026.51"
    range_hz = (8e3, 1e9)


class Smc100A(Smb100A):
    identity = "Rohde&Schwarz,SMC100A,1411.4002k02/SIMULATED,3.1.17.1-3.01.134.34"
    range_dbm = (-120.0, 17.0)


class E8257D(VirtualGenerator):
    """Its identity has spaces. It has no ceiling, and without the step attenuator it stops at -20 dBm."""

    identity = "Agilent Technologies, E8257D, SIMULATED, C.06.10"
    range_hz = (250e3, 20e9)
    range_dbm = (-20.0, 15.0)
    default_dbm = -20.0
    number_format = "{:+.13E}"

    def define(self) -> None:
        super().define()
        self.switch(":OUTPut#:MODulation[:STATe]", True)
        self.choice(":UNIT:POWer", "DBM", "DBM")
        self.define_mode(f"{FREQUENCY}:MODE", "frequency mode", "FIX", "LIST")
        self.define_mode(f"{POWER}:MODE", "level mode", "FIX", "LIST")
        self.switch(f"{FREQUENCY}:REFerence:STATe", False)
        self.switch(f"{POWER}:REFerence:STATe", False)
        self.option(f"{FREQUENCY}:MULTiplier", "1", lambda call: f"{call.number(-1000, 1000):g}")


class N5171B(E8257D):
    """Its ceiling does nothing until it is enabled."""

    identity = "Agilent Technologies, N5171B, SIMULATED, B.01.80"
    range_hz = (9e3, 1e9)
    range_dbm = (-144.0, 21.0)
    default_dbm = -110.0

    def define(self) -> None:
        super().define()
        self.define_ceiling(f"{POWER}:USER:MAX")
        self.switch(f"{POWER}:USER:ENABle", False, "ceiling")

    def ceiling_applies(self) -> bool:
        return self.is_set("ceiling")


class N5172B(N5171B):
    identity = "Agilent Technologies, N5172B, SIMULATED, B.01.80"
    range_hz = (9e3, 3e9)


class N5181A(N5171B):
    identity = "Agilent Technologies, N5181A, SIMULATED, A.01.80"
    range_hz = (250e3, 1e9)
    range_dbm = (-110.0, 17.0)


class N5182A(N5181A):
    identity = "Agilent Technologies, N5182A, SIMULATED, A.01.80"
    range_hz = (250e3, 3e9)


class Ssg3032X(VirtualGenerator):
    """It has no ceiling, and no error queue to say that a command was refused."""

    identity = "Siglent Technologies,SSG3032X,SIMULATED, 03.01.16r2"
    has_error_queue = False
    range_hz = (9e3, 3.2e9)
    range_dbm = (-110.0, 20.0)
    default_dbm = -110.0

    def define(self) -> None:
        super().define()
        self.switch("[:SOURce]:MODulation", False)
        self.choice("[:SOURce]:SWEep:STATe", "OFF", "OFF", "FREQuency", "LEVel", name="sweep")

    def sweeps(self, quantity: str) -> bool:
        return self.options["sweep"] == {"frequency": "FREQ", "level": "LEV"}[quantity]


class Keysight33522B(VirtualGenerator):
    """Channel 1 of a waveform generator. Its level is in dBm only once the unit and the load say so."""

    identity = "Agilent Technologies,33522B,SIMULATED,3.05-1.19-2.00-52-00"
    range_hz = (1e-6, 30e6)
    range_dbm = (-56.0, 23.9)
    default_dbm = -16.0
    number_format = "{:+.15E}"
    _VOLTAGE = "[:SOURce#]:VOLTage"

    def define_level_and_offsets(self) -> None:
        self.number(f"{self._VOLTAGE}[:AMPLitude]", "level", self._set_amplitude)
        self.option(f"{self._VOLTAGE}:OFFSet", "0", lambda call: f"{call.number(-5, 5, 'V'):g}")
        self.choice(f"{self._VOLTAGE}:UNIT", "VPP", "VPP", "VRMS", "DBM", name="unit")
        self.option(f"{self._VOLTAGE}:LIMit:HIGH", "5", lambda call: f"{call.number(-5, 5, 'V'):g}", "high")
        self.option(f"{self._VOLTAGE}:LIMit:LOW", "-5", lambda call: f"{call.number(-5, 5, 'V'):g}")
        self.switch(f"{self._VOLTAGE}:LIMit:STATe", False, "limits")
        self.option(":OUTPut#:LOAD", "50", self._load, "load")
        self.choice(":OUTPut#:MODE", "NORM", "NORMal", "GATed")
        self.choice("[:SOURce#]:FUNCtion", "SIN", "SINusoid", "SQUare", "RAMP", "PULSe", "DC")
        self.define_mode(f"{FREQUENCY}:MODE", "frequency mode", "CW", "SWEep")
        for name in ("AM", "FM", "PM", "FSKey", "BPSK", "PWM", "SUM", "BURSt"):
            self.switch(f"[:SOURce#]:{name}:STATe", False)

    def _load(self, call: Call) -> str:
        if self.is_set("limits"):
            raise conflict()
        if call.arguments and call.arguments[0].upper().startswith("INF"):
            call.text()
            return "9.9E+37"
        return f"{call.number(1, 1e4):g}"

    def _set_amplitude(self, call: Call) -> None:
        if (self.options["unit"], self.options["load"]) != ("DBM", "50"):
            raise conflict()  # the other units are not modelled
        level_dbm = call.number(-250, 130, "DBM")
        peak_v = math.sqrt(0.1 * 10 ** (level_dbm / 10))
        if self.is_set("limits") and peak_v > float(self.options["high"]):
            raise conflict()
        self._set("level", round(level_dbm, 2), self.range_dbm)


class Keysight33622A(Keysight33522B):
    identity = "Agilent Technologies,33622A,SIMULATED,A.02.01-2.25-03-64-02"
    range_hz = (1e-6, 120e6)
