"""Loopback sockets for the bench's devices, all served from one thread.

The bench's state belongs to that thread, and other threads reach it through `call`. So a signal that
interrupts the host never leaves the bench half-way through a change, and events keep the order in
which the host caused them.
"""

import contextlib
import queue
import selectors
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from saberkit.errors import BenchError
from saberkit.virtual.timeline import Timeline
from saberkit.virtual.wiring import Endpoint

HOST = "127.0.0.1"
_CHUNK_BYTES = 65536
_SEND_TIMEOUT_S = 5.0
_TICK_S = 0.1  # between polls of the devices, unless the host waits

T = TypeVar("T")


class HangUp(Exception):
    """Raised by an endpoint to close its client's connection, and refuse others for some bench time."""

    def __init__(self, absent_s: float = 0.0) -> None:
        self.absent_s = absent_s


@dataclass(eq=False)
class _Link:
    endpoint: Endpoint
    connection: socket.socket

    def greet(self) -> bytes:
        self.endpoint.connected()
        return self.endpoint.poll()

    def take(self, data: bytes) -> bytes:
        if not (reply := self.endpoint.receive(data)):  # or else the reply carries the acknowledgement
            _acknowledge_now(self.connection)
        return reply


@dataclass(eq=False)
class _Port:
    make_endpoint: Callable[[], Endpoint]
    listener: socket.socket
    shared: bool
    link: _Link | None = None
    absent_until_s: float | None = None


class Server:
    """While `follows_wall_clock()` is true, time spent waiting for clients is bench time too."""

    def __init__(self, timeline: Timeline, follows_wall_clock: Callable[[], bool] | None = None) -> None:
        self._timeline = timeline
        self._follows_wall_clock = follows_wall_clock
        self._selector = selectors.DefaultSelector()
        self._ports: list[_Port] = []
        self._links: list[_Link] = []
        self._calls: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._wake: tuple[socket.socket, ...] = ()
        self._thread = threading.Thread(target=self._serve, name="virtual bench", daemon=True)
        self._stopping = False
        self._polled_s = timeline.now()
        self._serving: set[_Link] = set()
        self.failure: BaseException | None = None

    def listen(self, endpoint: Endpoint) -> int:
        """Give a device a port. A new client replaces the one before."""
        return self._listen(lambda: endpoint, shared=False)

    def listen_shared(self, make_endpoint: Callable[[], Endpoint]) -> int:
        """Open a port where every client gets an endpoint of its own."""
        return self._listen(make_endpoint, shared=True)

    def endpoints(self) -> list[Endpoint]:
        """Those that have a client."""
        return [link.endpoint for link in self._links]

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def start(self) -> None:
        self._wake = socket.socketpair()
        self._selector.register(self._wake[1], selectors.EVENT_READ)
        self._thread.start()

    def stop(self) -> None:
        """Serve what clients have already sent, then close every socket."""
        if self.running:
            self.call(lambda: setattr(self, "_stopping", True))
            self._thread.join()
        self._selector.close()
        connections = [link.connection for link in self._links]
        for each in (*connections, *(port.listener for port in self._ports), *self._wake):
            each.close()

    def call(self, action: Callable[[], T]) -> T:
        """Run `action` on the bench's thread, after everything that clients have sent so far."""
        if not self.running or threading.current_thread() is self._thread:
            return action()
        outcome: queue.SimpleQueue[tuple[T] | Exception] = queue.SimpleQueue()

        def run() -> None:
            try:
                self.drain()
                outcome.put((action(),))
            except Exception as error:
                outcome.put(error)

        self._calls.put(run)
        self._wake[0].send(b"!")
        result = outcome.get()
        if isinstance(result, Exception):
            raise result
        return result[0]

    def sleep(self, seconds: float) -> None:
        """Let bench time pass, and the devices do whatever has become due."""

        def advance() -> None:
            self._timeline.sleep(seconds)
            self._poll()

        self.call(advance)

    def drain(self) -> None:
        """Serve everything that has arrived. An endpoint may call this before it moves time."""
        while sum(self._handle(key) for key, _ in self._selector.select(0) if key.data):
            pass

    def _listen(self, make_endpoint: Callable[[], Endpoint], shared: bool) -> int:
        listener = socket.create_server((HOST, 0))
        self._ports.append(_Port(make_endpoint, listener, shared))
        self._open(self._ports[-1])
        return int(listener.getsockname()[1])

    def _open(self, port: _Port) -> None:
        port.absent_until_s = None
        port.listener.listen()
        port.listener.setblocking(False)
        self._selector.register(port.listener, selectors.EVENT_READ, port)

    def _withdraw(self, port: _Port, seconds: float) -> None:
        """A socket that is bound but not listening refuses clients, and keeps the number for us."""
        address = port.listener.getsockname()
        self._selector.unregister(port.listener)
        port.listener.close()
        port.listener = socket.socket()
        port.listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        port.listener.bind(address)
        port.absent_until_s = self._timeline.now() + seconds

    def _serve(self) -> None:
        while not self._stopping:
            try:
                for key, _ in self._wait():
                    if key.data:
                        self._handle(key)
                    else:
                        self._run_calls()
            except Exception as error:
                self.failure = self.failure or error

    def _wait(self) -> list[tuple[selectors.SelectorKey, int]]:
        if not (self._follows_wall_clock and self._follows_wall_clock()):
            return self._selector.select()
        began_s = time.monotonic()
        events = self._selector.select(_TICK_S)
        self._timeline.sleep(time.monotonic() - began_s)
        self._poll()
        return events

    def _run_calls(self) -> None:
        self._wake[1].recv(_CHUNK_BYTES)
        while not self._calls.empty():
            self._calls.get()()

    def _handle(self, key: selectors.SelectorKey) -> bool:
        """Whether there was anything to do."""
        if isinstance(key.data, _Port):
            return self._accept(key.data)
        return self._receive(key.data)

    def _accept(self, port: _Port) -> bool:
        try:
            connection, _ = port.listener.accept()
        except OSError:
            return False
        if port.link and not port.shared:
            while self._receive(port.link):
                pass
            self._drop(port.link)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.setblocking(False)
        link = port.link = _Link(port.make_endpoint(), connection)
        self._links.append(link)
        self._selector.register(connection, selectors.EVENT_READ, link)
        self._answer(link, link.greet)
        return True

    def _receive(self, link: _Link) -> bool:
        if link in self._serving or link not in self._links:
            return False
        try:
            data = link.connection.recv(_CHUNK_BYTES)
        except BlockingIOError:
            return False
        except OSError:
            data = b""
        if data:
            self._answer(link, lambda: link.take(data))
            if self._timeline.now() >= self._polled_s + _TICK_S:
                self._poll()
        else:
            self._drop(link)
        return True

    def _poll(self) -> None:
        if self._polled_s == self._timeline.now():
            return
        self._polled_s = self._timeline.now()
        for port in self._ports:
            if port.absent_until_s is not None and port.absent_until_s <= self._polled_s:
                self._open(port)
            if port.shared:
                continue
            if port.link and port.link in self._links:
                self._answer(port.link, port.link.endpoint.poll)
            else:
                port.make_endpoint().poll()  # a device's timeouts run even while nobody listens

    def _answer(self, link: _Link, produce: Callable[[], bytes]) -> None:
        if link in self._serving:
            return
        self._serving.add(link)
        try:
            if reply := produce():
                _send(link.connection, reply)
        except HangUp as hang_up:
            if hang_up.absent_s:
                self._withdraw(next(port for port in self._ports if port.link is link), hang_up.absent_s)
            self._drop(link)
        except (ConnectionError, TimeoutError):
            self._drop(link)
        except Exception as error:
            # A bug in a virtual device must neither hang its client nor pass for a bench fault.
            self.failure = self.failure or error
            self._drop(link)
        finally:
            self._serving.discard(link)

    def _drop(self, link: _Link) -> None:
        if link in self._links:
            self._links.remove(link)
            self._selector.unregister(link.connection)
            link.connection.close()

    def raise_failure(self) -> None:
        if self.failure:
            raise BenchError(f"the virtual bench itself failed: {self.failure!r}") from self.failure


def _send(connection: socket.socket, data: bytes) -> None:
    with contextlib.suppress(BlockingIOError):
        data = data[connection.send(data) :]
    if data:
        connection.settimeout(_SEND_TIMEOUT_S)
        connection.sendall(data)
        connection.setblocking(False)


def _acknowledge_now(connection: socket.socket) -> None:
    """Clients leave Nagle's algorithm on, so a delayed ACK would hold their next command for 40 ms."""
    if hasattr(socket, "TCP_QUICKACK"):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
