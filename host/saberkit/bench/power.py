"""Power: bringing a bench's resources up, and moving them, in order and within the limits."""

from collections.abc import Iterator
from contextlib import contextmanager

from saberkit.bench.outputs import Outputs
from saberkit.errors import BenchError, InputError
from saberkit.profiles.identity import Identity

_BOARD_CUT_OFF_V = 1.48  # the lowest at which the test board may open the core rail


class Power(Outputs):
    """The part of `Bench` that switches outputs on."""

    identity: Identity | None = None  # of the chip in the socket, once `identify` has read it

    @property
    def holds_stand_in(self) -> bool:
        """Whether the design in the socket has said that it is our FPGA stand-in."""
        return bool(self.identity and self.identity.fpga)

    def require_supplies(self, purpose: str) -> None:
        """Refuse what makes sense only if the design runs from the bench's rails."""
        self.config.require_supplies(purpose)
        if self.holds_stand_in:
            raise InputError(f"{purpose} would say nothing of the FPGA stand-in, which its own board powers")

    def check_vdd(self, vdd_v: float) -> None:
        """Refuse a core voltage that the chip may not have, or that this bench cannot give."""
        self.config.limits.check_vdd(vdd_v)
        if vdd_v != self.config.chip.nominal_v:
            self.require_supplies(f"setting the core to {vdd_v:g} V")

    def check_headroom(self, vdd_v: float) -> None:
        """Refuse to run the chip where making up for a meter's burden could trip the core rail off."""
        if self.config.meter and self.core.config.remote_sense:
            core = self.core
            highest_v = vdd_v + core.limits.max_a * (core.safe_range.burden_ohm + core.config.lead_ohm)
            trip_v = min(core.limits.trip_v, _BOARD_CUT_OFF_V)
            if highest_v > trip_v:
                raise InputError(
                    f"to hold {vdd_v:g} V across the meter the supply may rise to {highest_v:.2f} V, "
                    f"past the trip at {trip_v:g} V; lower the voltage or limits.core_max_a, "
                    "or take the meter out"
                )

    def configure(self) -> None:
        """With everything off, give the instruments their limits. `InputError` if one cannot hold them."""
        self.power_down()
        for resource in self._resources:
            resource.configure()
        self.clk2.park()

    @contextmanager
    def current_limited(self, limit_a: float, remote_sense: bool = False) -> Iterator[None]:
        """For a chip that may be shorted: a low current limit on every rail, from all off to all off.

        The rails have local sense, which cannot run away, unless `remote_sense` asks for it on the core.
        """
        self.power_down()
        before = [(rail, rail.config, rail.limit_a) for rail in self.rails.values()]
        try:
            for rail in self.rails.values():
                sensed = remote_sense and rail is self.core and rail.config.remote_sense
                rail.config = rail.config.model_copy(update={"remote_sense": sensed})
                rail.limit_a = min(max(limit_a, rail.supply.min_limit_a), rail.limit_a)
            with self._off_on_failure(hold_links=False):
                yield
        finally:
            for rail, config, before_a in before:
                rail.config, rail.limit_a = config, before_a
        self.power_down()

    def power_core(self, vdd_v: float) -> None:
        """Start from all off, and raise the core rail alone."""
        self.core.limits.check(vdd_v)
        self._soak()
        self.configure()
        self.core.switch_on(vdd_v)

    def power_rails(self, io_v: float | None = None) -> None:
        """After `power_core`, raise the other rails, and drive no pin.

        An `io_v` of `io.probe_v` leaves the I/O rail where a short shows, and the rails after it off.
        """
        assert self.config.io
        voltages_v = {role: rail.voltage_v for role, rail in self.config.rails.items()}
        voltages_v["io"] = self.config.io.voltage_v if io_v is None else io_v
        for role, rail in list(self.rails.items())[1:]:
            if self._order.working.get(role) != voltages_v[role]:
                self._confirm_core()
                rail.switch_on(voltages_v[role])
            if role not in self._order.working:
                return
        self._confirm_core()

    def _confirm_core(self) -> None:
        """Somebody may have switched it off meanwhile, and then nothing more must rise."""
        with self._off_on_failure():
            self.core.read_back(quick=True)

    def power_up(self, vdd_v: float | None = None) -> None:
        """Raise the core rail, then the others, then drive the pins. If they are up, only set the core.

        The chip is left in reset. The default voltage is the nominal one.
        """
        vdd_v = self.config.chip.nominal_v if vdd_v is None else vdd_v
        self.check_vdd(vdd_v)
        if self._holding:
            raise InputError("the chip cannot be used inside hold_core(), where its pins are down")
        self._custody.forgive_idleness()
        self._soak()
        with self._off_on_failure():
            if self.vdd_v is None:
                self.configure()
                if self.rails:
                    self.core.switch_on(vdd_v)
                    self.power_rails()
                self._pins.drive()
            elif vdd_v != self.vdd_v:
                self.core.move_to(vdd_v)

    def set_io(self, io_v: float) -> None:
        """Move the I/O rail of the powered chip. The next power-up from off goes back to the file's value."""
        self.io.limits.check(io_v)
        with self._custody.use():
            if self.vdd_v is None:
                raise InputError(
                    "the I/O rail can be set only while the chip is powered; call power_up() first"
                )
            if io_v != self.io_v:
                with self._off_on_failure():
                    self.clk2.stop_generator()  # its level must suit the rail
                    self.io.move_to(io_v)

    @contextmanager
    def hold_core(self, vdd_v: float) -> Iterator[None]:
        """Keep only the core rail of the powered chip on, at `vdd_v`, which may be far under `core_min_v`.

        All else goes down first and comes back afterwards, in order. The core is never switched off, so the
        memory keeps whatever it can at that voltage. The clock is left parked.
        """
        core = self.core
        self.config.limits.check_held(vdd_v)
        with self._custody.use():
            working_v, io_v = self.vdd_v, self.io_v
        if working_v is None:
            raise InputError("the core can be held only from a powered chip; call power_up() first")
        with self._off_on_failure(hold_links=False):
            with self._custody.use():
                self.clk2.park()
                self._lower(self._order.above("core"))
                self._holding = True
                core.sink_to(vdd_v)
            yield
            with self._custody.use():
                if not self._holding:
                    raise BenchError("the core was switched off while it was held, so its memory is lost")
                core.confirm()  # or else lost bits would be laid to the chip
                self._holding = False
                core.move_to(working_v)
                self.power_rails(io_v)
                self._pins.drive()

    def set_temperature(self, celsius: float) -> None:
        """Bring the chip to that temperature, unpowered, and return once it has soaked there."""
        self._custody.forgive_idleness()
        self._chamber.want(celsius)
        self._soak()

    def _soak(self) -> None:
        """After a swap or a drift too, so that no chip is powered at a temperature that was not asked for."""
        if not self._chamber.ready:
            self.power_down()
            self._chamber.configure()
