"""A bench from its opening to its closing, whichever way that comes: a block's end, a signal, or neglect."""

import atexit
import os
import signal
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Self, cast

from saberkit.bench import lock
from saberkit.bench.chamber import may_open
from saberkit.bench.custody import IDLE
from saberkit.bench.guardian import guardian
from saberkit.bench.guards import GuardedTester
from saberkit.bench.power import Power
from saberkit.bench.signals import before_console_closes, stop_process
from saberkit.bench.watch import Watch
from saberkit.errors import BenchError, SaberkitError

_SESSIONS: list["Lifetime"] = []


class Lifetime(Power):
    """The part of `Bench` that opens and closes it."""

    _exit: ExitStack | None = None  # while it is open
    _outlives_process: bool
    _needs_pings: bool

    @abstractmethod
    def _prepare(self) -> None:
        """With every link open and every output off, check the bench and set it up."""

    def open(self) -> Self:
        """Begin a session, which lasts until `close()` or the end of the process. Returns the bench."""
        if self._exit:
            return self
        # A notebook's cell that is run again has lost its name for the session that it opened before.
        for earlier in [one for one in _SESSIONS if one._claims.keys() & self._claims.keys()]:
            earlier.close()
        return self._open(session=True)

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
        self._chamber.commanded = True  # a killed process may have left it hot
        with ExitStack() as stack:
            self._connect(stack, session=False, switch_off=True)
        return {role: str(failure) for role, failure in self.devices.failures.items()}

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Lock the bench and start to open its links, switching nothing. For `doctor`."""
        with ExitStack() as stack:
            self._connect(stack, session=False, switch_off=False)
            yield

    def _open(self, session: bool) -> Self:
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
            if session:
                _SESSIONS.append(self)
                stack.callback(_SESSIONS.remove, self)
            self._exit = stack.pop_all()
        return self

    @property
    def _claims(self) -> dict[Path, str]:
        return lock.claims(self.config, with_tester=not self.devices.has_own_link)

    def _connect(self, stack: ExitStack, session: bool, switch_off: bool) -> None:
        """Open every link. With `switch_off`, arrange for `stack` to switch off before it closes them."""
        stack.enter_context(lock.claim(self.config, with_tester=not self.devices.has_own_link))
        if session and self._outlives_process:
            stack.enter_context(guardian(self.config))
        stack.callback(self._signals.remove)
        self._signals.install(partial(self._custody.when_free, self._suspend), self._end if session else None)
        stack.callback(self.devices.close)
        stack.enter_context(before_console_closes(partial(self._abandon, "its console was closed")))
        if switch_off:
            stack.push(self._finish)
        self._order.in_doubt, self._socket, self._unknown = True, (), set()
        with self._custody.taken(), self._signals.held():
            self.devices.connect()

    def _finish(self, kind: type[BaseException] | None, *_: object) -> None:
        # The warning about an unknown output has been given, and the first error is the one to report.
        with suppress(*([BenchError] if kind else [])), self._custody.taken(), self._signals.held():
            try:
                self.power_down()
            finally:
                if self._chamber.commanded:
                    self._rest_chamber()
                self._chamber.wanted_c = None

    def _rest_chamber(self) -> None:
        chamber, was_c = self._chamber, self._chamber.wanted_c
        if chamber.config.manual:
            chamber.make_safe()
        else:
            with self._custody.taken(), self._signals.held():
                self._make_safe([chamber])
        if was_c is not None and not may_open(was_c) and chamber.attended:
            doing = "bring the chamber" if chamber.config.manual else "the chamber is on its way"
            self.warn(f"{doing} to {chamber.config.rest_c:g} °C. Keep it shut until the board is there")

    def _ping_if_quiet(self) -> None:
        if self._needs_pings:
            cast(GuardedTester, self.devices.tester).ping_if_quiet()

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
