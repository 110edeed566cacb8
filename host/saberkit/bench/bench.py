"""The one owner of power: it checks limits, sequences the rails, and leaves every output off.

    with Bench(BenchConfig.load("bench.toml")) as bench:
        bench.power_up(1.2)
        print(bench.tester.read(0, 4))

At a prompt or in a notebook, `bench = Bench(config).open()` stays open until `close()` or the process ends.
"""

import atexit
import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from types import TracebackType
from typing import Any, Self, cast

from saberkit.attendant import Attendant, ConsoleAttendant, confirm
from saberkit.bench import lock
from saberkit.bench.chamber import may_open
from saberkit.bench.config import BenchConfig
from saberkit.bench.control import ControlChannel
from saberkit.bench.custody import IDLE
from saberkit.bench.guardian import guardian
from saberkit.bench.guards import GuardedTester
from saberkit.bench.limits import LOWEST_CORE_V
from saberkit.bench.order import PINS
from saberkit.bench.power import Power
from saberkit.bench.signals import before_console_closes, stop_process
from saberkit.bench.transcript import Transcript
from saberkit.bench.watch import Watch
from saberkit.clock import Clock, WallClock
from saberkit.errors import BenchError, InputError, SaberkitError
from saberkit.profiles import Chip, load_chip
from saberkit.tester import Tester
from saberkit.tester.protocol import MAX_LINK_TIMEOUT_MS
from saberkit_base.record import Basis

_TEMPERATURE_KEEPS_S = 5.0
_LOWEST_IO_V = 1.1  # at which the board's translators work


class Bench(Power):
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
        self._keeps_own_time = clock is None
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
        self._exit: ExitStack | None = None
        self._rules.before_pins = self._require_powered_board

    def open(self) -> Self:
        """Begin a session, which lasts until `close()` or the end of the process. Returns the bench."""
        return self if self._exit else self._open(session=True)

    def close(self) -> None:
        """Switch every output off, and let go of the instruments. Closing twice does no harm."""
        self.__exit__(None, None, None)

    def __enter__(self) -> Self:
        return self if self._exit else self._open(session=False)

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        stack, self._exit = self._exit, None
        if stack:
            stack.__exit__(kind, error, traceback)

    def switch_off(self) -> dict[str, str]:
        """Without opening the bench, switch off all that can be reached.

        Returns why each device that did not answer did not. Raises `BenchError` if one of them has an output.
        """
        with self.connected():
            try:
                self.power_down()
            finally:
                self._rest_chamber()
        return {role: str(failure) for role, failure in self.devices.failures.items()}

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Lock the bench and start to open its links, switching nothing. For `doctor` and `off`."""
        with ExitStack() as stack:
            self._connect(stack, session=False, switch_off=False)
            yield

    def _open(self, session: bool) -> Self:
        if isinstance(self._chip, SaberkitError):
            raise self._chip
        with ExitStack() as stack:
            self._connect(stack, session, switch_off=True)
            # An earlier process may have been killed with the rails on.
            try:
                self.power_down()
            finally:
                self.devices.await_connections()
                for failure in self.devices.failures.values():
                    raise failure
            self._prepare()
            watch = Watch(self._custody, self.config.idle_limit_s, self._ping_if_quiet, self._abandon)
            watch.start()
            stack.callback(watch.stop)
            at_exit = partial(self._close_at_exit, os.getpid())
            atexit.register(at_exit)
            stack.callback(atexit.unregister, at_exit)
            self._exit = stack.pop_all()
        return self

    def _connect(self, stack: ExitStack, session: bool, switch_off: bool) -> None:
        """Open every link. With `switch_off`, arrange for `stack` to switch off before it closes them."""
        stack.enter_context(lock.claim(self.config, with_tester=not self.devices.has_own_link))
        if self._control:
            stack.callback(self._control.close)
        if session and self._keeps_own_time:  # else the bench is virtual, and dies with this process
            stack.enter_context(guardian(self.config))
        stack.callback(self._signals.remove)
        self._signals.install(partial(self._custody.when_free, self._suspend), self._end if session else None)
        stack.callback(self.devices.close)
        stack.enter_context(before_console_closes(partial(self._abandon, "its console was closed")))
        if switch_off:
            stack.push(self._finish)
        self._order.in_doubt, self._socket, self._unknown = True, (), set()
        self._socket_is_vouched = False
        self._measured = None
        with self._custody.taken(), self._signals.held():
            self.devices.connect()

    def _finish(self, kind: type[BaseException] | None, *_: object) -> None:
        # The warning about an unknown output has been given, and the first error is the one to report.
        with suppress(*([BenchError] if kind else [])), self._signals.held():
            try:
                self.power_down()
            finally:
                if self._chamber.commanded:
                    self._rest_chamber()
                self._chamber.wanted_c = None

    def _prepare(self) -> None:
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

    def _ping_if_quiet(self) -> None:
        # Simulated time stands still while the program thinks, and a ping would move it.
        time_passes = type(self.clock) is WallClock or self._link_basis is not Basis.SIMULATED
        if time_passes and not self.devices.has_own_link:
            cast(GuardedTester, self.tester).ping_if_quiet()

    def _abandon(self, cause: str) -> None:
        """Switch off although the program has not asked, with nobody there to work an instrument by hand."""
        with self._custody.lock:
            if self._custody.surprise or not (self._order.in_doubt or self._chamber.commanded):
                return
            was_on = bool(self._order.on)
            by_hand = [one for one in self._resources if self.devices.needs_person(one.role)]
            # A rail that a later one relies on has to stay on with it.
            stay = {
                role for role in self.rails for one in by_hand if one.role in (role, *self._later_rails(role))
            }
            stay |= {one.role for one in by_hand}
            try:
                self._power_down([one for one in self._resources if one.role not in stay])
            finally:
                self._custody.surprise = cause if was_on else None
                if self._chamber.commanded and not self._chamber.config.manual:
                    self._rest_chamber()
            if was_on:
                when = f" for {self.config.idle_limit_s / 60:g} minutes (idle_limit_s)" * (cause == IDLE)
                left = " and the ".join(self.config.label(role) for role in sorted(stay))
                rest = f" The {left} may still be ON: power_down() has a person switch off." * bool(stay)
                self.warn(f"the bench has powered down, because {cause}{when}.{rest}")

    def _later_rails(self, role: str) -> list[str]:
        roles = list(self.rails)
        return roles[roles.index(role) + 1 :]

    def _suspend(self) -> None:
        """A stopped process can keep no watch, so Ctrl-Z switches off first."""
        with suppress(BenchError):
            self._abandon("the program was suspended")
        stop_process()

    def _end(self, number: int) -> None:
        def close_and_die() -> None:
            with suppress(SaberkitError):
                self.close()
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

        self._custody.when_free(close_and_die)

    def _close_at_exit(self, owner: int) -> None:
        if os.getpid() == owner:  # not in a forked child
            with suppress(SaberkitError):  # it has warned
                self.close()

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
        return Basis.SIMULATED if self.tester.greeting.simulated else Basis.SILICON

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
            self._prepare_to_open()
            self._socket, self._socket_is_vouched = (), False
            self._attendant.swap_chip(chip)
            self._socket = (chip,)

    def _rest_chamber(self) -> None:
        chamber, was_c = self._chamber, self._chamber.wanted_c
        if chamber.config.manual:
            chamber.make_safe()
        else:
            with self._custody.taken(), self._signals.held():
                self._make_safe([chamber])
        if was_c is not None and not may_open(was_c) and not self._swaps_itself:
            doing = "bring the chamber" if chamber.config.manual else "the chamber is on its way"
            self.warn(f"{doing} to {chamber.config.rest_c:g} °C. Keep it shut until the board is there")

    def _prepare_to_open(self) -> None:
        if self._chamber.commanded:
            self._chamber.prepare_to_open()
        elif not self._swaps_itself:  # somebody else has set the chamber, so it is theirs to bring back
            while (air_c := self._chamber.measured_c()) is not None and not may_open(air_c):
                confirm(self.ask, f"The chamber is at {air_c:g} °C. Bring it to room temperature to open it")

    def temperature_c(self) -> float | None:
        """From the socket's sensor, else the chamber, else a person's word, else the bench file."""
        known = (self.measured_temperature_c(), self._chamber.told_c, self.config.temperature_c)
        return next((celsius for celsius in known if celsius is not None), None)

    def measured_temperature_c(self) -> float | None:
        """A sensor's reading, at most a few seconds old. None if the bench has no sensor."""
        if self._measured is None or self.clock.now() - self._measured[0] > _TEMPERATURE_KEEPS_S:
            seen = self.devices.witness()
            celsius = seen.temperature_c if seen else None
            celsius = self._chamber.measured_c() if celsius is None else round(celsius, 1)
            self._measured = self.clock.now(), celsius
        return self._measured[1]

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
