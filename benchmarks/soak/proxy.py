"""A TCP proxy that knows nothing of the kit. It damages what it passes, and adds commands of its own.

To it a link is a stream of messages: lines for an instrument, and for the tester whatever arrives together.
"""

import random
import re
import socket
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress

HOST = "127.0.0.1"
DAMAGES = ("byte dropped", "byte repeated", "byte altered", "message dropped", "message repeated", "delay")
_WEIGHTS = (4, 4, 6, 1, 3, 1)  # those that cost a timeout are the rarer
# Most messages are routine, so one that carries a figure is damaged this many times as often.
FIGURES_FAVOURED = 8
_FIGURE = re.compile(rb"\d\.\d{3}")


def _altered(byte: int, dice: random.Random) -> int:
    """A digit mostly becomes another, since a reply that still reads as a number is the dangerous one."""
    if byte in b"0123456789" and dice.random() < 0.8:
        return dice.choice([digit for digit in b"0123456789" if digit != byte])
    return byte ^ 1 << dice.randrange(8)


class Noise:
    """Damages a share of the messages that go one way. A delay lasts up to `longest_s`."""

    def __init__(self, seed: str, share: float, longest_s: float) -> None:
        self.struck: Counter[str] = Counter()
        self.striking: Callable[[], None] = lambda: None  # called just before each damage
        self._dice, self._share, self._longest_s = random.Random(seed), share, longest_s

    def pieces(self, message: bytes) -> Iterator[bytes]:
        dice = self._dice
        if dice.random() >= self._share * (FIGURES_FAVOURED if _FIGURE.search(message) else 1):
            yield message
            return
        (kind,), at = dice.choices(DAMAGES, _WEIGHTS), dice.randrange(len(message))
        self.struck[kind] += 1
        self.striking()
        head, byte, tail = message[:at], message[at : at + 1], message[at + 1 :]
        if kind == "delay":
            yield head
            time.sleep(dice.uniform(0, self._longest_s))
            yield byte + tail
            return
        yield {
            "byte dropped": head + tail,
            "byte repeated": head + byte + byte + tail,
            "byte altered": head + bytes([_altered(byte[0], dice)]) + tail,
            "message dropped": b"",
            "message repeated": message + message,
        }[kind]


class Proxy:
    """Listens on `port`, and passes each client on to the device at `target`."""

    def __init__(self, target: int, commands: Noise, replies: Noise, in_lines: bool) -> None:
        self.commands, self.replies = commands, replies
        self.passed = 0  # messages towards the device
        self.before: dict[int, list[Callable[[], None]]] = defaultdict(list)  # what to do, by that count
        self._target, self._in_lines = target, in_lines
        self._device: socket.socket | None = None
        self._sending = threading.RLock()
        self._sockets: list[socket.socket] = []
        self._threads: list[threading.Thread] = []
        self._listener = socket.create_server((HOST, 0))
        self.port: int = self._listener.getsockname()[1]
        self._start(self._accept)

    def interject(self, command: str) -> bool:
        """Send the device a command that its client knows nothing of. False if it has no client."""
        with self._sending, suppress(OSError):
            if self._device:
                # The first line end keeps it apart from a message that has lost its own.
                self._device.sendall(f"\n{command}\n".encode())
                return True
        return False

    def close(self) -> None:
        """Returns once all that the clients sent has been passed on. They must have hung up."""
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        for thread in self._threads:
            thread.join(timeout=5)
        for each in (self._listener, *self._sockets):
            each.close()

    def _start(self, target: Callable[..., None], *arguments: object) -> None:
        thread = threading.Thread(target=target, args=arguments, daemon=True)
        thread.start()
        self._threads.append(thread)

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                try:
                    device = self._device = socket.create_connection((HOST, self._target))
                except OSError:
                    client.close()
                    continue
                for each in (client, device):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._sockets.append(each)
                self._start(self._pass, client, device, self._command)
                self._start(self._pass, device, client, self._reply)

    def _pass(
        self, source: socket.socket, sink: socket.socket, send: Callable[[socket.socket, bytes], None]
    ) -> None:
        with suppress(OSError):
            while data := source.recv(65536):
                for message in data.splitlines(keepends=True) if self._in_lines else [data]:
                    send(sink, message)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)

    def _command(self, device: socket.socket, message: bytes) -> None:
        for action in self.before.pop(self.passed, ()):
            action()
        self.passed += 1
        with self._sending:
            for piece in self.commands.pieces(message):
                device.sendall(piece)

    def _reply(self, client: socket.socket, message: bytes) -> None:
        for piece in self.replies.pieces(message):
            client.sendall(piece)
