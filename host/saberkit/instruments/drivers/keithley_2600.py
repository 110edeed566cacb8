"""Keithley Series 2600A and 2600B SourceMeters, after the 2600B's Reference Manual and data sheet.

They speak TSP, which is Lua: a setting is an assignment, and a query prints. In high-capacitance mode,
which the board's decoupling needs, the current range follows the limit and is 1 uA at least.
"""

from dataclasses import replace

from saberkit.instruments import (
    Accuracy,
    Driver,
    Setting,
    SmuChannel,
    SupplySetup,
    SupplySpec,
    format_value,
    format_volts,
    replies,
    smu_range,
)

RATED_LOAD_F = 50e-6
ONE_CHANNEL = ("2601", "2611", "2635")
DC_VOLTS, OFF_NORMAL, AUTOZERO_ALWAYS = 1, 0, 2

# The 2611 to 2636, on their 2 V range. The current limits are the 2601's, which are the family's widest.
SPEC = SupplySpec(
    max_v=20.0,
    max_a=1.0,
    min_a=1e-5,
    step_v=50e-6,
    step_a=0.0,
    setting=Accuracy(0.0002, 600e-6),
    readback=Accuracy(0.0002, 350e-6),
    ranges=(
        smu_range(1e-6, 0.025, 500e-12, RATED_LOAD_F),
        smu_range(1e-5, 0.025, 1.5e-9, RATED_LOAD_F),
        smu_range(1e-4, 0.02, 25e-9, RATED_LOAD_F),
        smu_range(1e-3, 0.02, 200e-9, RATED_LOAD_F),
        smu_range(1e-2, 0.02, 2.5e-6, RATED_LOAD_F),
        smu_range(0.1, 0.02, 20e-6, RATED_LOAD_F),
        smu_range(1.0, 0.03, 1.5e-3, RATED_LOAD_F),
    ),
    settling_s=0.02,
    reading_s=0.3,
    has_sense=True,
    integration_s=0.02,
)
# The 2601 to 2604 have no range between 1 V and 6 V.
SPEC_6V = replace(SPEC, max_v=6.0, setting=Accuracy(0.0002, 1.8e-3), readback=Accuracy(0.00015, 1e-3))


def _error_entry(reply: str) -> tuple[int, str]:
    """The code is printed as a float, and tabs part it from the text, the severity and the node."""
    code, *rest = reply.split("\t")
    number = int(replies.number(code))
    return number, ",".join([str(number), *rest[:1]])


def _switch(reply: str) -> bool:
    return replies.flag(format_value(replies.number(reply)))


def _truth(reply: str) -> bool:
    if reply not in ("true", "false"):
        raise ValueError(f"{reply!r} is neither true nor false")
    return reply == "true"


class _Channel(SmuChannel):
    OVERRANGE = 1.0

    @property
    def _smu(self) -> str:
        return "smu" + "ab"[self.number - 1]

    def _attribute(self, name: str, value: float, tolerance: float = 0.0) -> Setting:
        path = f"{self._smu}.{name}"
        return Setting(f"{path} = {format_value(value)}", f"print({path})", value, tolerance)

    def prepare(self) -> None:
        # The last user may have left it printing too few digits, or its errors among the replies.
        self.link.write("localnode.showerrors = 0")
        self.link.apply(Setting("format.asciiprecision = 7", "print(format.asciiprecision)", 7.0))
        self.link.send(f"{self._smu}.reset()")

    def source(self, setup: SupplySetup, range_v: float) -> list[Setting]:
        return [
            self._attribute("source.func", DC_VOLTS),
            self._attribute("source.offmode", OFF_NORMAL),
            self._attribute("source.rangev", range_v, range_v * 0.02),
            self._attribute("source.highc", 1),
            self._attribute("sense", int(setup.remote_sense)),
            self._attribute("measure.nplc", 1),
            self._attribute("measure.autozero", AUTOZERO_ALWAYS),
            self._attribute("measure.rel.enablei", 0),
            self._attribute("measure.rel.enablev", 0),
        ]

    def fix_range(self, scale_a: float, limit_a: float) -> list[Setting]:
        return [self.current_limit(limit_a)]

    def current_limit(self, limit_a: float) -> Setting:
        return self._attribute("source.limiti", limit_a, limit_a * 1e-3)

    def voltage(self, voltage_v: float) -> Setting:
        # Damage to either copy of the number can only lower the voltage.
        volts = format_volts(voltage_v)
        command = f"{self._smu}.source.levelv = math.min({volts}, {volts})"
        return replace(self._attribute("source.levelv", voltage_v, self.step_v), command=command)

    def output(self, on: bool) -> Setting:
        return replace(self._attribute("source.output", int(on)), value=on, parse=_switch)

    def is_limiting(self) -> bool:
        return self.link.ask_twice(f"print({self._smu}.source.compliance)", _truth)

    def read_voltage(self) -> float:
        return self.measure_volts(self._reading("v"), again="print(reading)")

    def read_current(self) -> float:
        return self.measure_amperes(self._reading("i"), again="print(reading)")

    def _reading(self, quantity: str) -> str:
        """Lua takes a damaged name for a new variable, and would then print the reading before."""
        return f"reading = nil reading = {self._smu}.measure.{quantity}() print(reading)"


class _Channel6V(_Channel):
    SOURCE_RANGES_V = (6.0, 6.0)


class Keithley2600(Driver):
    driver = "keithley-2600"
    makers = "Keithley"
    models = "MODEL 26(0[124]|1[124]|3[456])[AB]"
    error_query = "print(errorqueue.next())"

    def attach(self) -> None:
        self.link.parse_error = _error_entry
        series = self.model.removeprefix("MODEL ")[:4]
        channel, spec = (_Channel6V, SPEC_6V) if series.startswith("260") else (_Channel, SPEC)
        for number in (1,) if series in ONE_CHANNEL else (1, 2):
            self.supplies[number] = self.ammeters[number] = channel(self.link, number, spec)
