"""A TCP proxy that knows nothing of the kit: it passes lines, and lets a test change them."""

import contextlib
import socket
import threading


def untouched(line):
    return line


def damaging(position, damage, only=lambda line: True):
    """Damages the line at that position among those that `only` accepts. Its `seen` counts them."""

    def change(line):
        if not only(line):
            return line
        change.seen += 1
        return damage(line) if change.seen - 1 == position else line

    change.seen = 0
    return change


class LineProxy(contextlib.AbstractContextManager):
    def __init__(self, resource):
        self.commands = self.replies = untouched
        self._target = ("127.0.0.1", int(resource.split("::")[2]))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.resource = f"TCPIP::127.0.0.1::{self.port}::SOCKET"
        threading.Thread(target=self._accept, daemon=True).start()

    def __exit__(self, *exception):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                far = socket.create_connection(self._target)
                for source, sink, direction in ((near, far, "commands"), (far, near, "replies")):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pass, args=(source, sink, direction), daemon=True).start()

    def _pass(self, source, sink, direction):
        with contextlib.suppress(OSError), source, source.makefile("rb") as lines:
            for line in lines:
                sink.sendall(getattr(self, direction)(line))
            sink.shutdown(socket.SHUT_WR)
