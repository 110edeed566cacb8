"""The chip's temperature: set by a chamber or by a person, waited for, and brought back to rest."""

import math
from collections.abc import Callable

from saberkit.attendant import Attendant, confirm, stop_if_asked
from saberkit.bench.config import ChamberConfig
from saberkit.bench.devices import Devices
from saberkit.bench.rails import Changed, RailFault
from saberkit.clock import Clock
from saberkit.errors import BenchError, InputError
from saberkit_base.units import parse_quantity

# Outside these, an open chamber wets the board with the room's air, or burns the hand that changes the die.
COLDEST_OPEN_C, HOTTEST_OPEN_C = 15.0, 45.0
_POLL_S = 10.0
_READING_KEEPS_S = 5.0
_DRIFT_SHARE = 2  # of `tolerance_c`, so that a chamber at the edge of it does not end a run
_SAME_SET_POINT_C = 0.06
_NEAR_ENOUGH_C = 5.0


class Chamber:
    """A `Resource` that stays as it is while the chip is powered down and up. Safe is `rest_c`."""

    role = "chamber"

    def __init__(
        self,
        config: ChamberConfig,
        devices: Devices,
        clock: Clock,
        wait: Callable[[float], None],
        attendant: Attendant,
    ) -> None:
        self.config = config
        self._devices = devices
        self._clock = clock
        self._wait = wait
        self._attendant = attendant
        self.attended = True  # whether it is a person who opens it
        self.wanted_c: float | None = None  # what the program last asked for
        self.commanded = False  # whether the kit has left it anywhere but at rest
        self._soaked_c: float | None = None
        self.told_c: float | None = None  # a person's word
        self._measured: tuple[float, float | None] | None = None  # when, and what
        self._read_back_s = -math.inf

    @property
    def ready(self) -> bool:
        return self.wanted_c is None or self._soaked_c == self.wanted_c

    def want(self, celsius: float) -> None:
        """Nothing moves until `configure`."""
        self.config.check(celsius)
        if celsius < COLDEST_OPEN_C and (self.wanted_c is None or self.wanted_c >= COLDEST_OPEN_C):
            self._attendant.warn(
                f"at {celsius:g} °C, moist air will wet the board and spoil leakage: use dry air"
            )
        self.wanted_c = celsius

    def measured_c(self) -> float | None:
        """From the socket's sensor, or else the chamber's, which is slow and so is kept a while.

        The tester is asked every time. A replay could not tell a look by the clock from a look at the rails.
        """
        if (socket_c := self._socket_c()) is not None:
            return socket_c
        if self._measured is None or self._clock.now() - self._measured[0] > _READING_KEEPS_S:
            self._measured = self._clock.now(), self._air_c()
        return self._measured[1]

    def _socket_c(self) -> float | None:
        seen = self._devices.witness()
        return None if seen is None or seen.temperature_c is None else round(seen.temperature_c, 1)

    def _air_c(self) -> float | None:
        return None if self.config.manual else self._devices.chamber.read()[0]

    def configure(self) -> None:
        """Go to the wanted temperature and soak there, unless that is done."""
        if self.wanted_c is None or self.ready:
            return
        self._reach(self.wanted_c)
        if (socket_c := self._socket_c()) is not None and abs(socket_c - self.wanted_c) > _NEAR_ENOUGH_C:
            self._attendant.warn(
                f"the socket is at {socket_c:.0f} °C, not {self.wanted_c:g} °C. Is the board in the "
                "chamber, and chamber.soak_s long enough?"
            )

    def prepare_to_open(self) -> None:
        """The wanted temperature comes back at the next power-up."""
        if self._soaked_c is not None and may_open(self._soaked_c):
            return
        if not self.commanded:  # if somebody else has set it, it is theirs to bring back
            while self.attended and (air_c := self._air_c()) is not None and not may_open(air_c):
                confirm(self._attendant.ask, f"The chamber is at {air_c:g} °C. Bring it to room temperature")
        elif self.config.manual:
            self._soaked_c = self.told_c = None
            rest = f"{self.config.rest_c:g} °C"
            confirm(self._attendant.ask, f"Keep the chamber shut until the board is back at {rest}")
            self.commanded = False
        else:
            self._reach(self.config.rest_c)

    def make_safe(self) -> None:
        """It does not wait, since the ramp may take an hour and needs no watching."""
        self._soaked_c = self.told_c = None
        if not self.config.manual:
            self._devices.chamber.hold(self.config.rest_c)
        self.commanded = False

    def read_back(self, quick: bool) -> None:
        """Air changes slowly, so the quick form asks only every few seconds."""
        if self.config.manual or self._soaked_c is None:
            return
        if quick and self._clock.now() - self._read_back_s < _READING_KEEPS_S:
            return
        self._read_back_s = self._clock.now()
        wanted_c, self._soaked_c = self._soaked_c, None
        air_c, set_point_c = self._read_within_limits()
        if abs(set_point_c - round(wanted_c, 1)) > _SAME_SET_POINT_C:
            raise Changed(
                f"the chamber was set to {set_point_c:g} °C from outside, in place of {wanted_c:g} °C"
            )
        if abs(air_c - wanted_c) > _DRIFT_SHARE * self.config.tolerance_c:
            raise Changed(f"the chamber has drifted to {air_c:g} °C from {wanted_c:g} °C")
        self._soaked_c = wanted_c

    def _read_within_limits(self) -> tuple[float, float]:
        config, found = self.config, self._devices.chamber.read()
        slack_c = _DRIFT_SHARE * config.tolerance_c
        for celsius in found:
            if not config.min_c - slack_c <= celsius <= config.max_c + slack_c:
                raise RailFault(
                    f"the chamber is at {found[0]:g} °C and set to {found[1]:g} °C, outside its limits of "
                    f"{config.min_c:g} to {config.max_c:g} °C (chamber.min_c and chamber.max_c)"
                )
        return found

    def _reach(self, celsius: float) -> None:
        self.config.check(celsius)
        self._soaked_c, self.told_c, self.commanded = None, None, True
        if self.config.manual:
            self.told_c = self._ask_for(celsius)
        else:
            self._devices.chamber.hold(round(celsius, 1))
            self._soak(celsius)
        self._soaked_c, self._measured = celsius, None

    def _soak(self, celsius: float) -> None:
        """Until the air has been within tolerance for `soak_s` without a break."""
        config = self.config
        began_s = steady_since_s = self._clock.now()
        while True:
            (air_c, set_point_c), now_s = self._devices.chamber.read(), self._clock.now()
            if abs(set_point_c - round(celsius, 1)) > _SAME_SET_POINT_C:  # as after Ctrl-Z, which rests it
                self.commanded = True
                self._devices.chamber.hold(round(celsius, 1))
            if abs(air_c - celsius) > config.tolerance_c:
                steady_since_s = now_s + _POLL_S
                if now_s - began_s > config.reach_s:
                    raise BenchError(
                        f"the chamber is at {air_c:g} °C, and has not held {celsius:g} °C within "
                        f"{config.reach_s / 60:g} minutes (chamber.reach_s). Is it switched on, and shut?"
                    )
            elif now_s - steady_since_s >= config.soak_s:
                return
            self._wait(_POLL_S)

    def _ask_for(self, celsius: float) -> float:
        question = (
            f"The chip is unpowered. Bring it to {celsius:g} °C and let it soak for "
            f"{self.config.soak_s / 60:g} minutes. Then type the temperature that you measure, or press "
            f"Enter if it is {celsius:g} °C."
        )
        complaint = ""
        while answer := self._attendant.ask(complaint + question).strip():
            stop_if_asked(answer)
            try:
                told_c = parse_quantity(answer.upper().removesuffix("C").rstrip(" °"), "")
            except InputError:
                complaint = "That is no temperature. "
                continue
            if abs(told_c - celsius) <= _NEAR_ENOUGH_C:
                return told_c
            complaint = f"{told_c:g} °C is more than {_NEAR_ENOUGH_C:g} °C from what is wanted. "
        return celsius


def may_open(celsius: float) -> bool:
    return COLDEST_OPEN_C <= celsius <= HOTTEST_OPEN_C
