"""One VISA session that moves lines of text, and the only code that knows PyVISA."""

import contextlib
import socket
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Protocol, Self, TypeVar

import pyvisa
from pyvisa import constants, rname
from pyvisa_py.sessions import Session

from saberkit.errors import InputError
from saberkit.instruments.worker import Worker
from saberkit.tomlfile import choose

T = TypeVar("T")

TERMINATIONS = {"lf": "\n", "cr": "\r", "crlf": "\r\n", "none": ""}
PARITIES = ("none", "even", "odd")
FLOW_CONTROLS = {
    "none": constants.ControlFlow.none,
    "xon-xoff": constants.ControlFlow.xon_xoff,
    "rts-cts": constants.ControlFlow.rts_cts,
    "dtr-dsr": constants.ControlFlow.dtr_dsr,
}
MAX_REPLY_BYTES = 4096
_GRACE = 0.05  # of a timeout: the time that a back end gets to report it, or to close


class LinkError(Exception):
    """The session failed, and has to be opened again."""


class ReplyTimeout(LinkError):
    """No reply came in time. The session still works, and the reply may yet arrive."""


class Wire(Protocol):
    """What carries lines to an instrument and back. Its failures are `LinkError`s."""

    resource: str

    def write(self, message: str) -> None: ...

    def read(self, timeout_s: float) -> str: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class SerialLine:
    """As set on the instrument's front panel. The defaults are VISA's."""

    baud: int = 9600
    parity: str = "none"
    data_bits: int = 8
    stop_bits: int = 1
    flow_control: str = "none"

    @classmethod
    def from_keys(cls, keys: Mapping[str, Any]) -> Self | None:
        """From an instrument's table in the bench file. None if it sets nothing of a serial line."""
        given = {field.name: keys[field.name] for field in fields(cls) if field.name in keys}
        return cls(**given) if given else None

    def visa_attributes(self) -> dict[str, object]:
        return {
            "baud_rate": self.baud,
            "parity": constants.Parity[choose("parity", self.parity, PARITIES)],
            "data_bits": self.data_bits,
            "stop_bits": constants.StopBits(10 * self.stop_bits),
            "flow_control": FLOW_CONTROLS[choose("flow control", self.flow_control, FLOW_CONTROLS)],
        }


class Transport:
    """A `Wire` over PyVISA. No call takes much longer than its timeout, whatever the back end does."""

    def __init__(
        self,
        resource: str,
        visa_library: str,
        termination: str | None,
        timeout_s: float,
        serial: SerialLine | None = None,
    ) -> None:
        self.resource = resource
        self._ending = _line_ending(termination)
        self._manager = _resource_manager(visa_library)
        self._attributes = serial.visa_attributes() if serial else {}
        self._timeout_s = timeout_s
        self._session: _VisaSession | None = None
        # A vendor's library also takes aliases, which have no syntax to check.
        if visa_library == "@py":
            _check_resource(resource)
            if serial and not resource.upper().startswith("ASRL"):
                raise InputError(f"{resource} is no serial port, so it takes no baud rate or parity")

    def write(self, message: str) -> None:
        """Send one line, opening the session if need be."""
        if self._session is None:
            self._session = _VisaSession(self._manager, self.resource)
        session, data = self._session, (message + self._ending).encode("ascii")

        def open_and_write() -> None:
            session.open(self._timeout_s, read_termination=self._ending[-1:] or "\n", **self._attributes)
            session.visa.write_raw(data)

        session.run(open_and_write, self._timeout_s)

    def read(self, timeout_s: float) -> str:
        """The next line, without its terminator or a stray CR."""
        session = self._session
        if session is None:
            raise LinkError("the session is closed")
        line = session.run(lambda: session.read_line(timeout_s), timeout_s)
        return line.decode("ascii", "backslashreplace").strip("\r\n\0 ")

    def close(self) -> None:
        session, self._session = self._session, None
        if session is not None:
            session.close(_GRACE * self._timeout_s)


class _VisaSession:
    """Only a raw socket keeps to its timeout. Every other kind is run by a `Worker`.

    With a frozen instrument, pyvisa-py's VXI-11 and HiSLIP wait for fixed times of their own, of 5 s
    for each step of opening and closing.
    """

    def __init__(self, manager: pyvisa.ResourceManager, resource: str) -> None:
        self.visa: Any = None
        self._manager = manager
        self._resource = resource
        self._worker = None if resource.upper().endswith("::SOCKET") else Worker(resource)
        self._timeout_ms = 0

    def run(self, action: Callable[[], T], timeout_s: float) -> T:
        try:
            return self._worker.run(action, (1 + _GRACE) * timeout_s) if self._worker else action()
        except Exception as error:  # back ends raise socket, RPC, USB and serial errors, and a bare Exception
            if getattr(error, "error_code", None) == constants.StatusCode.error_timeout:
                raise ReplyTimeout("no reply in time") from error
            raise LinkError(" ".join(str(error).split()) or type(error).__name__) from error

    def open(self, timeout_s: float, **attributes: Any) -> None:
        if self.visa is None:
            self._timeout_ms = _milliseconds(timeout_s)
            self.visa = self._manager.open_resource(
                self._resource, open_timeout=self._timeout_ms, timeout=self._timeout_ms, **attributes
            )
            _send_without_delay(self.visa)

    def read_line(self, timeout_s: float) -> bytes:
        if _milliseconds(timeout_s) != self._timeout_ms:
            self.visa.timeout = self._timeout_ms = _milliseconds(timeout_s)
        return bytes(self.visa.read_bytes(MAX_REPLY_BYTES, break_on_termchar=True))

    def close(self, patience_s: float) -> None:
        # PyVISA closes what it still knows of when the process ends, and would wait there instead.
        if self.visa is not None:
            self._manager._created_resources.discard(self.visa)
        if self._worker:
            self._worker.finish(self._close_now, patience_s)
        else:
            self._close_now()

    def _close_now(self) -> None:
        if self.visa is not None:
            with contextlib.suppress(Exception):
                self.visa.close()


def _milliseconds(seconds: float) -> int:
    return max(1, round(seconds * 1000))


def find_resources(visa_library: str = "@py", *, network: bool = False) -> list[str]:
    """The instruments on USB and GPIB, and with `network` those that answer a broadcast on the LAN.

    Serial ports are left out, because anything may be behind one.
    """
    manager = _resource_manager(visa_library)
    found: Iterable[str] = ()
    # A missing USB library is an error to one back end, and an empty list is one to another.
    with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
        if network:
            found = manager.list_resources()
        elif visa_library == "@py":
            # Its own listing broadcasts first and filters afterwards, so only its USB part is asked.
            found = Session.get_session_class(constants.InterfaceType.usb, "INSTR").list_resources()
        else:
            found = manager.list_resources("(USB|GPIB)?*INSTR")
    return sorted(name for name in found if not name.startswith("ASRL"))


def _send_without_delay(session: Any) -> None:
    """Switch Nagle's algorithm off: it holds a read-back for 40 ms behind the command before it.

    Vendors' libraries do so by default. pyvisa-py does not, and refuses the VISA attribute.
    """
    backend = getattr(session.visalib, "sessions", {}).get(session.session)
    connection = getattr(backend, "interface", None)
    if isinstance(connection, socket.socket):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _line_ending(termination: str | None) -> str:
    if termination is None:
        return "\n"
    if termination in TERMINATIONS.values():
        return termination
    name = termination.replace(r"\r", "cr").replace(r"\n", "lf")
    return TERMINATIONS[choose("termination", name, TERMINATIONS)]


def _resource_manager(visa_library: str) -> pyvisa.ResourceManager:
    try:
        return pyvisa.ResourceManager(visa_library)
    except (OSError, ValueError, pyvisa.Error) as error:
        raise InputError(f"the VISA library {visa_library!r} cannot be loaded: {error}") from None


def _check_resource(resource: str) -> None:
    try:
        rname.parse_resource_name(resource)
    except ValueError:
        raise InputError(
            f"{resource!r} is not a VISA resource; write one such as TCPIP::192.0.2.7::5025::SOCKET, "
            'USB0::0x05E6::0x2450::04512345::INSTR, GPIB0::24::INSTR or ASRL3::INSTR, or "manual"'
        ) from None
