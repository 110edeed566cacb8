"""What the virtual multimeters share. Each range has its burden, and they come up measuring volts."""

import math
from collections.abc import Callable
from typing import ClassVar, NamedTuple

from saberkit.virtual.instruments.analog import Ranges, Settling, Spec, rail_on
from saberkit.virtual.instruments.base import LEFT_OFFSET_A, LEFT_SCALE, MAINS_HZ, OVERLOAD, VirtualInstrument
from saberkit.virtual.instruments.syntax import Call, stale_data

CURRENT = "[:SENSe#]:CURRent[:DC]"
OPEN_OHM = 1e9
BREAK_S = 0.001


class Shunt(NamedTuple):
    burden_ohm: float
    spec: Spec


class VirtualMeter(VirtualInstrument):
    kind = "meter"
    shunts: ClassVar[dict[float, Shunt]]
    number_format: ClassVar[str] = "{:+.8E}"
    default_nplc: ClassVar[float]

    def define(self) -> None:
        self._rail = rail_on(self.hookup, 1)
        self._ranges = Ranges(
            {s: shunt.spec for s, shunt in self.shunts.items()}, self.hookup, "current", 1.2
        )
        self._settling = Settling(self.hookup)
        self._scale = self._ranges.highest
        self._rail.insert_meter(self.shunts[self._scale].burden_ohm)
        shown = self.number_format.format
        self.setting(f"{CURRENT}:RANGe[:UPPer]", self.fix_range, lambda: shown(self._scale))
        self.setting(f"{CURRENT}:RANGe:AUTO", self._auto_range, lambda: str(int(self.autorange)))
        self.setting(f"{CURRENT}:NPLCycles", self._set_nplc, lambda: shown(self.nplc))
        self.on("[:SENSe#]:FUNCtion[:ON]", self._set_function, lambda _: self.function_name())
        self.on(":READ", query=self.read)
        self.on(":INITiate[:IMMediate]", lambda _: self.measure())
        self.on(":FETCh", query=self._fetch)

    def reset(self) -> None:
        super().reset()
        self.measures_current = False
        self.stored: str | None = None
        self.autorange = True
        self.nplc = self.default_nplc
        self._switch_to(self._ranges.highest)

    def setting(self, pattern: str, write: Callable[[Call], None], query: Callable[[], str]) -> None:
        """A setting of the current function."""
        self.on(pattern, write, lambda _: query())

    def function_name(self) -> str:
        return '"CURR:DC"' if self.measures_current else '"VOLT:DC"'

    def allowed_nplc(self, call: Call) -> float:
        raise NotImplementedError

    def breaks_circuit(self) -> bool:
        return True

    def fix_range(self, call: Call) -> None:
        scale = self._ranges.holding(call.number(0, self._ranges.highest, "A") * 1.2)
        self.autorange = False
        if not (self._scale <= 1e-3 < scale and self.hookup.strikes("stuck-range")):
            self._switch_to(scale)

    def read(self, _: Call) -> str:
        return self.measure()

    def measure(self) -> str:
        # Autozero doubles the time.
        self.hookup.clock.sleep(2 * self.nplc / MAINS_HZ)
        self.stored = self.number_format.format(self._amperes() if self.measures_current else 0.0)
        return self.stored

    def _amperes(self) -> float:
        true_a = self._rail.observe().current_a
        if self.autorange:
            self._switch_to(self._ranges.holding(true_a))
            true_a = self._rail.observe().current_a
        amperes = self._ranges[self._scale].measure(true_a * self._settling.share(), self.nplc)
        if abs(amperes) > self._ranges.reach(self._scale):
            return math.copysign(OVERLOAD, amperes)
        amperes -= LEFT_OFFSET_A * (self.options.get("null") == "1")
        return amperes * (LEFT_SCALE if self.options.get("math") == "1" else 1)

    def _fetch(self, _: Call) -> str:
        if self.stored is None:
            raise stale_data()
        return self.stored

    def _switch_to(self, scale: float) -> None:
        if scale == self._scale:
            return
        if self.breaks_circuit():
            self._rail.insert_meter(OPEN_OHM)
            self.hookup.clock.sleep(BREAK_S)
        self._settling.begin(self.shunts[scale].burden_ohm if scale < self._scale else 0.0)
        self._scale = scale
        self._rail.insert_meter(self.shunts[scale].burden_ohm)

    def _auto_range(self, call: Call) -> None:
        self.autorange = call.flag()

    def _set_nplc(self, call: Call) -> None:
        self.nplc = self.allowed_nplc(call)

    def _set_function(self, call: Call) -> None:
        self.measures_current = call.keyword("CURRent[:DC]", "VOLTage[:DC]") == "CURR:DC"
