"""Multimeters in series with a rail."""

from collections.abc import Callable
from typing import ClassVar

from saberkit.virtual.instruments.analog import Spec
from saberkit.virtual.instruments.meter import CURRENT, Shunt, VirtualMeter
from saberkit.virtual.instruments.syntax import Call, Refusal, conflict


class _Keysight(VirtualMeter):
    """`CONF` and `MEAS?` put the other measurement settings back to their defaults."""

    default_nplc = 10.0

    def define(self) -> None:
        super().define()
        self.on(":CONFigure:CURRent[:DC]", self._configure)
        self.on(":MEASure:CURRent[:DC]", query=lambda call: self.read(self._configure(call)))

    def function_name(self) -> str:
        return super().function_name().replace(":DC", "")

    def allowed_nplc(self, call: Call) -> float:
        wanted = call.number(0.001, 100)
        return next(nplc for nplc in (0.02, 0.06, 0.2, 1, 10, 100) if nplc >= wanted)

    def _configure(self, call: Call) -> Call:
        self.measures_current, self.autorange, self.nplc = True, True, self.default_nplc
        if call.arguments and call.arguments[0].upper() in ("AUTO", "DEF"):
            call.text()
        elif call.arguments:
            self.fix_range(call)
        return call


class Hp34401A(_Keysight):
    """`READ?` goes straight to the link, and leaves nothing to fetch."""

    identity = "HEWLETT-PACKARD,34401A,SIMULATED,11-5-2"
    message_s = 0.005
    shunts: ClassVar = {
        1e-2: Shunt(5.5, Spec(0.05, 2e-6, 1e-8)),
        0.1: Shunt(5.5, Spec(0.05, 5e-6, 1e-7)),
        1: Shunt(0.6, Spec(0.1, 100e-6, 1e-6)),
        3: Shunt(0.6, Spec(0.12, 600e-6, 1e-6)),
    }

    def define(self) -> None:
        super().define()
        self.switch(":CALCulate:STATe", False, "math")
        self.on(":SYSTem:REMote", lambda _: None)

    def read(self, _: Call) -> str:
        reply, self.stored = self.measure(), None
        return reply


class Agilent34410A(Hp34401A):
    identity = "Agilent Technologies,34410A,SIMULATED,2.35-2.35-0.09-46-09"
    message_s = 0.001
    shunts: ClassVar = {
        1e-4: Shunt(200.0, Spec(0.05, 25e-9, 1e-10)),
        1e-3: Shunt(200.0, Spec(0.05, 60e-9, 1e-9)),
        1e-2: Shunt(2.4, Spec(0.05, 2e-6, 1e-8)),
        0.1: Shunt(2.4, Spec(0.05, 5e-6, 1e-7)),
        1: Shunt(0.5, Spec(0.1, 100e-6, 1e-6)),
        3: Shunt(0.5, Spec(0.15, 600e-6, 1e-6)),
    }

    def define(self) -> None:
        super().define()
        self.switch(f"{CURRENT}:NULL[:STATe]", False, "null")


class Keysight34465A(_Keysight):
    identity = "Keysight Technologies,34465A,SIMULATED,A.03.01-03.15-03.01-00.52-04-02"
    shunts: ClassVar = {
        1e-6: Shunt(1000.0, Spec(0.05, 50e-12, 1e-12)),
        1e-5: Shunt(1000.0, Spec(0.05, 200e-12, 1e-11)),
        1e-4: Shunt(1000.0, Spec(0.05, 5e-9, 1e-10)),
        1e-3: Shunt(100.0, Spec(0.05, 50e-9, 1e-9)),
        1e-2: Shunt(2.5, Spec(0.05, 2e-6, 1e-8)),
        0.1: Shunt(2.5, Spec(0.05, 5e-6, 1e-7)),
        1: Shunt(0.6, Spec(0.08, 100e-6, 1e-6)),
        3: Shunt(0.6, Spec(0.2, 600e-6, 1e-6)),
    }

    def define(self) -> None:
        super().define()
        self.choice(f"{CURRENT}:SWITch:MODE", "CONT", "FAST", "CONTinuous", name="switching")
        self.switch(f"{CURRENT}:NULL[:STATe]", False, "null")
        self.switch(":CALCulate:SCALe[:STATe]", False, "math")

    def breaks_circuit(self) -> bool:
        return self.options["switching"] == "FAST"


class Keithley2000(VirtualMeter):
    """It comes up measuring continuously, and refuses `READ?` until that is stopped."""

    identity = "KEITHLEY INSTRUMENTS INC.,MODEL 2000,SIMULATED,A20  /A02"
    no_error = '0,"No error"'
    message_s = 0.005
    default_nplc = 1.0
    shunts: ClassVar = {
        1e-2: Shunt(10.5, Spec(0.05, 0.8e-6, 1e-8)),
        0.1: Shunt(0.25, Spec(0.05, 80e-6, 1e-7)),
        1: Shunt(0.25, Spec(0.08, 80e-6, 1e-6)),
        3: Shunt(0.25, Spec(0.12, 120e-6, 1e-5)),
    }

    def define(self) -> None:
        super().define()
        self.switch(":INITiate:CONTinuous", True, "continuous")
        self.switch(f"{CURRENT}:REFerence:STATe", False, "null")
        self.switch(f"{CURRENT}:AVERage:STATe", True)
        self.switch(":CALCulate#:STATe", False, "math")
        self.option(":FORMat:ELEMents", "READ,,", lambda call: f"{call.keyword('READing')},,")
        self.on(":CONFigure:CURRent[:DC]", self._configure)

    def allowed_nplc(self, call: Call) -> float:
        return call.number(0.01, 10)

    def read(self, _: Call) -> str:
        if self.is_set("continuous"):
            raise Refusal(-213, "Init ignored")
        return self.measure()

    def _configure(self, _: Call) -> None:
        self.measures_current, self.autorange, self.nplc = True, True, self.default_nplc
        self.options["continuous"] = "0"


class Dmm6500(VirtualMeter):
    """Asking for a setting that the active function lacks gets no reply."""

    identity = "KEITHLEY INSTRUMENTS,MODEL DMM6500,SIMULATED,1.7.12b"
    no_error = '0,"No error;0;0 0"'
    number_format = "{:.6E}"
    default_nplc = 1.0
    shunts: ClassVar = {
        1e-5: Shunt(10_000.0, Spec(0.045, 5e-10, 1e-11)),
        1e-4: Shunt(1200.0, Spec(0.045, 5e-9, 1e-10)),
        1e-3: Shunt(150.0, Spec(0.045, 50e-9, 1e-9)),
        1e-2: Shunt(15.0, Spec(0.02, 500e-9, 1e-8)),
        0.1: Shunt(1.8, Spec(0.02, 5e-6, 1e-7)),
        1: Shunt(0.55, Spec(0.04, 50e-6, 1e-6)),
        3: Shunt(0.55, Spec(0.05, 120e-6, 1e-6)),
    }

    def define(self) -> None:
        super().define()
        self.on("*LANG", query=lambda _: "SCPI")
        self.switch(f"{CURRENT}:RELative:STATe", False, "null")
        self.switch(":CALCulate#:CURRent[:DC]:MATH:STATe", False, "math")
        self.switch(f"{CURRENT}:AVERage[:STATe]", False)
        self.option("[:SENSe#]:COUNt", "1", lambda call: str(round(call.number(1, 1e6))))

    def setting(self, pattern: str, write: Callable[[Call], None], query: Callable[[], str]) -> None:
        def if_active() -> str:
            if not self.measures_current:
                raise conflict()
            return query()

        super().setting(pattern, write, if_active)

    def function_name(self) -> str:
        return super().function_name().strip('"')

    def allowed_nplc(self, call: Call) -> float:
        return call.number(0.0005, 12)
