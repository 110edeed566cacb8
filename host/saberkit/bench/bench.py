"""The one owner of power: it checks limits, sequences the rails, and leaves every output off.

    with Bench(BenchConfig.load("bench.toml")) as bench:
        bench.power_up(1.2)
        print(bench.tester.read(0, 4))

At a prompt or in a notebook, `bench = Bench(config).open()` stays open until `close()` or the process ends.
"""

from contextlib import ExitStack, suppress
from typing import Any, Self

from saberkit.attendant import Attendant, ConsoleAttendant
from saberkit.bench.config import BenchConfig
from saberkit.bench.control import ControlChannel
from saberkit.bench.lifetime import Lifetime
from saberkit.bench.limits import LOWEST_CORE_V
from saberkit.bench.order import PINS
from saberkit.bench.transcript import Transcript
from saberkit.clock import Clock, WallClock
from saberkit.errors import BenchError, InputError, SaberkitError
from saberkit.profiles import Chip, load_chip
from saberkit.profiles.identity import read_identity
from saberkit.profiles.saber import OurChip
from saberkit.tester import Tester
from saberkit.tester.protocol import MAX_LINK_TIMEOUT_MS
from saberkit_base.record import Basis

_LOWEST_IO_V = 1.1  # at which the board's translators work


class Bench(Lifetime):
    """A real or virtual bench. Opening it switches every output off, and so does closing it, on any exit."""

    def __init__(
        self,
        config: BenchConfig,
        *,
        clock: Clock | None = None,
        attendant: Attendant | None = None,
        transcript: Transcript | None = None,
    ) -> None:
        self._attendant: Attendant = attendant or ConsoleAttendant()
        self._control = None
        self._outlives_process = clock is None  # a bench that comes with a clock is in this process
        if config.virtual and clock is None:
            self._control = ControlChannel(config.virtual.control_port, self._attendant)
            clock = self._attendant = self._control
        self._swaps_itself = clock is not None  # a virtual bench comes with its own clock and attendant
        self._chip: Chip[Any, Any] | SaberkitError
        link = None
        try:
            self._chip = load_chip(config.chip)
            link = self._chip.link
            config = config.for_chip(self._chip)
        except SaberkitError as error:  # raised on opening, since `switch_off` must work whatever the chip
            self._chip = error
        super().__init__(config, clock or WallClock(), self, transcript or Transcript(), link)
        self._chamber.attended = not self._swaps_itself
        self._rules.before_pins = self._require_powered_board

    def _open(self, session: bool) -> Self:
        if isinstance(self._chip, SaberkitError):
            raise self._chip
        with self.transcript.opening(), self.tester_log.opening():
            return super()._open(session)

    def begin_logs(self) -> None:
        """For a run: make the bench and its logs as they were after opening, so that the logs replay."""
        logs = (self.transcript, self.tester_log)
        by_hand = any(section.manual for section in self.config.instruments.values())
        if any(log.count_since_opening for log in logs) and not by_hand:
            with suppress(BenchError):  # the run meets it again, and can retry
                self.recover()
            self.clk2.forget()
            self.identity = None
        for log in logs:
            log.begin_session()

    def _connect(self, stack: ExitStack, session: bool, switch_off: bool) -> None:
        if self._control:
            stack.callback(self._control.close)
        super()._connect(stack, session, switch_off)

    def _prepare(self) -> None:
        self._socket_is_vouched, self.identity = False, None
        if self.config.chip.open_gates and not isinstance(self.chip, OurChip):
            raise InputError("only the chip of the profile saberkit can open its clock gates")
        # Simulated time stands still while the program thinks, and a ping would move it.
        self._needs_pings = not self.devices.has_own_link and (
            type(self.clock) is WallClock or self._link_basis is not Basis.SIMULATED
        )
        if self.config.virtual and self._link_basis is not Basis.SIMULATED:
            raise InputError("the bench file has a [virtual] section, but the tester is real; remove it")
        self.devices.require_separate_outputs()
        for role in self.rails:
            self.devices.ammeter(role)  # refuses an instrument that cannot play its role
        for resource in self._resources:
            if resource.role in self.config.resources:
                resource.configure()
        if not self.devices.has_own_link:
            self.tester.set_clk1(self.config.tester.clk1_hz)
            self.tester.set_link_timeout(self._link_timeout_s)
            if self.config.chip.open_gates:
                self.tester.open_gates(True)

    def _require_powered_board(self) -> None:
        """With no supplies of its own, the bench needs the board's or a person's word that there is power."""
        if self.rails:
            return
        if seen := self.devices.witness():
            if seen.core_v < LOWEST_CORE_V or seen.io_v < _LOWEST_IO_V:
                raise InputError(
                    f"the bench file has no supplies, and the socket is unpowered: its core is at "
                    f"{seen.core_v:.2f} V and its I/O rail at {seen.io_v:.2f} V. Add [core] and [io]"
                )
            return
        if self.config.self_powered or self._socket_is_vouched:
            return
        question = "The bench file has no supplies. Is this a board that powers itself, and is it on? [y/n]"
        with suppress(BenchError):  # nobody is there
            self._socket_is_vouched = self._attendant.ask(question).lower() in ("y", "yes")
        if not self._socket_is_vouched:
            raise InputError(
                "the bench file has no [core] and [io], and the pins of an unpowered die must not be driven. "
                "Add the supplies, or for an FPGA board that powers itself put `self_powered = true` first"
            )

    @property
    def chip(self) -> Chip[Any, Any]:
        """What the kit knows of the design in the socket."""
        if isinstance(self._chip, SaberkitError):
            raise self._chip
        return self._chip

    @property
    def tester(self) -> Tester:
        return self.devices.tester

    @property
    def link(self) -> Any:
        """What the methods of `chip` take: the tester, or the chip's own link."""
        return self.devices.link

    @property
    def resources(self) -> dict[str, Any]:
        """The driver of each table under `[resources]`, by its name."""
        return {role: self.devices.own(role) for role in self.config.resources}

    @property
    def _link_basis(self) -> Basis:
        if self.devices.has_own_link:
            return Basis(self.link.basis)
        if self.tester.greeting.simulated:
            return Basis.SIMULATED
        return Basis.FPGA if self.holds_stand_in else Basis.SILICON

    def identify(self) -> None:
        """Ask the powered and clocked chip what it is, once. Until then an FPGA passes for silicon."""
        if self.identity or not isinstance(self.chip, OurChip):
            return
        found, wanted = read_identity(self.tester), self.config.chip
        if wanted.open_gates and not (found and found.gates_open) and self.chip.answers(self.tester):
            raise InputError("this chip does not confirm that its clock gates open; leave out open_gates")
        if found and found.design != wanted.core:
            self.warn(f"the chip says that its core is {found.design}, not {wanted.core}; give --core")
        self.identity = found
        if self.holds_stand_in and self.vdd_v:
            self.check_vdd(self.vdd_v)

    @property
    def basis(self) -> Basis:
        """From what the link and the instruments say of themselves, so that no bench file can hide it."""
        return Basis.SIMULATED if self.devices.any_simulated else self._link_basis

    @property
    def simulated(self) -> bool:
        return self.basis is Basis.SIMULATED

    def assume_chip(self, chip: str) -> None:
        """Take the user's word for what is in the socket. On a virtual bench, that die is put in."""
        if self.simulated and self._swaps_itself:
            self.swap_chip(chip)
        self._socket = (chip,)

    def swap_chip(self, chip: str | None) -> None:
        """Have that chip put in, or the socket emptied, with everything off. Does nothing if it is so."""
        if self._socket != (chip,):
            self.power_down()
            self._chamber.prepare_to_open()
            self._socket, self._socket_is_vouched, self.identity = (), False, None
            self._attendant.swap_chip(chip)
            self._socket = (chip,)

    def temperature_c(self) -> float | None:
        """From the socket's sensor, else the chamber, else a person's word, else the bench file."""
        known = (self.measured_temperature_c(), self._chamber.told_c, self.config.temperature_c)
        return next((celsius for celsius in known if celsius is not None), None)

    def measured_temperature_c(self) -> float | None:
        """A sensor's reading, at most a few seconds old. None if the bench has no sensor."""
        return self._chamber.measured_c()

    def ask(self, question: str) -> str:
        """A person takes longer than the link may be silent, so its timeout is raised meanwhile."""
        if PINS not in self._order.on or self.devices.has_own_link:
            return self._attendant.ask(question)
        self.tester.set_link_timeout(MAX_LINK_TIMEOUT_MS / 1000)
        try:
            return self._attendant.ask(question)
        finally:
            self.tester.set_link_timeout(self._link_timeout_s)

    def warn(self, message: str) -> None:
        self.transcript(f"WARNING: {message}")  # the terminal may be gone
        self._attendant.warn(message)
