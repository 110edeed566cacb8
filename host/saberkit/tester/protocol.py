"""The link between host and tester, as docs/protocol.md describes it.

A test holds every number here to firmware/lib/saberkit/sk_protocol.h.
"""

import struct
import zlib
from collections.abc import Sequence
from enum import IntEnum, IntFlag
from typing import NamedTuple

from cobs import cobs

from saberkit.pins import ALL_PINS as ALL_PINS
from saberkit.pins import MEMORY_WORDS as MEMORY_WORDS
from saberkit.pins import Pin as Pin
from saberkit.pins import Sense as Sense

PROTOCOL_VERSION = 1

BASE_BAUD = 115_200
MAX_BAUD = 2_000_000
BAUD_PROBATION_MS = 500
MAX_FRAME = 249
MAX_ATTEMPTS = 6

STORE_WORDS = 12_288
MAX_SEGMENTS = 64
MAX_WORDS = 30
MAX_VECTORS = 80
NO_ADDRESS = 0xFFFF

MIN_CLOCK_HZ = 1000
DEFAULT_CLK1_HZ = 1_000_000
MAX_CLK1_HZ = 4_000_000
MAX_MCU_CLK2_HZ = 20_000_000

DEFAULT_LINK_TIMEOUT_MS = 10_000
MIN_LINK_TIMEOUT_MS = 100
MAX_LINK_TIMEOUT_MS = 3_600_000
MAX_RUN_US = 20_000_000
MAX_COUNTED_CYCLES = 100_000

ADC_SAMPLES = 4  # summed in each reading


class Command(IntEnum):
    HELLO = 1
    PING = 2
    SET_BAUD = 3
    SET_LINK_TIMEOUT = 4
    ENABLE_PINS = 5
    DISABLE_PINS = 6
    SET_CLK1 = 7
    SET_CLK2 = 8
    RESET = 9
    WRITE = 10
    READ = 11
    FILL = 12
    RUN = 13
    COUNT_CYCLES = 14
    LOOP_START = 15
    LOOP_STOP = 16
    UPLOAD = 17
    LOAD = 18
    CHECK = 19
    POINT = 20
    DRIVE = 21
    MONITOR = 22
    CLEAR_TRIPS = 23
    OPEN_GATES = 24


class Status(IntEnum):
    OK = 0
    DAMAGED = 1
    UNKNOWN_COMMAND = 2
    NOT_GREETED = 3
    LAPSED = 4
    BAD_ARGUMENT = 5
    PINS_DISABLED = 6
    NO_CLOCK = 7
    LOOPING = 8
    NOT_LOOPING = 9
    TRIPPED = 10


class ClockSource(IntEnum):
    """What drives the chip's clk2."""

    PARKED = 0
    GENERATOR = 1
    MCU = 2


class Oscillator(IntEnum):
    """What clocks the MCU: the ST-LINK's crystal, or its own RC oscillator."""

    HSE = 0
    HSI = 1


class Trip(IntFlag):
    """Which of the board's protections have cut a rail off."""

    CORE = 1 << 0
    IO = 1 << 1


class Analog(IntEnum):
    """What the ADC reads, in the order of MONITOR's reply."""

    CORE = 0
    IO = 1
    TEMPERATURE = 2
    REFERENCE = 3


class Layout(NamedTuple):
    """The fixed fields of a request and of its reply, and the size of each item in the request's tail."""

    request: struct.Struct
    reply: struct.Struct
    item_size: int


def _layout(request: str = "", reply: str = "", item_size: int = 0) -> Layout:
    return Layout(struct.Struct("<" + request), struct.Struct("<" + reply), item_size)


REQUEST_HEADER = struct.Struct("<HB")  # sequence, command
REPLY_HEADER = struct.Struct("<HBH")  # sequence, status, boot count
VECTOR = struct.Struct("<HB")  # pins, clk2 steps
_CHECKSUM = struct.Struct("<I")

LAYOUTS = {
    # -> version, simulated, oscillator, tick Hz, tolerance ppm, resolution ticks, platform, firmware
    Command.HELLO: _layout(reply="B?BIIH12s12s"),
    Command.PING: _layout(item_size=1),  # any bytes... -> the same bytes
    Command.SET_BAUD: _layout("I"),
    Command.SET_LINK_TIMEOUT: _layout("I"),  # ms
    Command.ENABLE_PINS: _layout(),
    Command.DISABLE_PINS: _layout(),
    Command.SET_CLK1: _layout("I"),  # Hz
    Command.SET_CLK2: _layout("BI", "I"),  # source, Hz -> period in ticks, 0 unless the MCU makes it
    Command.RESET: _layout(),
    Command.WRITE: _layout("H", item_size=8),  # address, words...
    Command.READ: _layout("HB"),  # address, count -> words...
    Command.FILL: _layout("HHQ"),  # address, count, word
    Command.RUN: _layout("BI", "?I"),  # opcode, timeout us -> done, ticks
    Command.COUNT_CYCLES: _layout("BI", "I"),  # opcode, limit -> cycles, 0 if done never rose
    Command.LOOP_START: _layout("B"),  # opcode
    Command.LOOP_STOP: _layout("I", "??QI"),  # timeout us -> done low before, done rose, ticks, last ticks
    Command.UPLOAD: _layout("H", item_size=8),  # place in the store, words...
    Command.LOAD: _layout("H"),  # place
    Command.CHECK: _layout("H", "IH"),  # place -> wrong bits, first wrong address
    Command.POINT: _layout("HBI", "?IIH"),  # place, opcode, timeout us -> as RUN, as CHECK
    Command.DRIVE: _layout("?", item_size=VECTOR.size),  # more follows, vectors... -> a Sense byte for each
    Command.MONITOR: _layout(reply="?B4H"),  # -> has monitors, trips, a sum for each Analog
    Command.CLEAR_TRIPS: _layout(),
    Command.OPEN_GATES: _layout("?"),
}


def pack_words(words: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(words)}Q", *words)


def unpack_words(data: bytes) -> list[int]:
    return list(struct.unpack(f"<{len(data) // 8}Q", data))


def encode_frame(body: bytes) -> bytes:
    """The bytes on the wire. The leading zero parts the frame from any junk before it."""
    return b"\0" + bytes(cobs.encode(body + _CHECKSUM.pack(zlib.crc32(body)))) + b"\0"


class FrameReader:
    """Cuts a byte stream into frames."""

    def __init__(self) -> None:
        self._partial = b""

    def feed(self, data: bytes) -> list[bytes | None]:
        """The body of each frame that `data` completes, or None for a damaged one."""
        *complete, partial = (self._partial + data).split(b"\0")
        self._partial = partial[: MAX_FRAME + 2]  # Enough to stay oversized.
        return [_decode(encoded) for encoded in complete if encoded]


def _decode(encoded: bytes) -> bytes | None:
    try:
        frame = bytes(cobs.decode(encoded))
    except cobs.DecodeError:
        return None
    if not REQUEST_HEADER.size + _CHECKSUM.size <= len(frame) <= MAX_FRAME:
        return None
    body, checksum = frame[: -_CHECKSUM.size], frame[-_CHECKSUM.size :]
    return body if checksum == _CHECKSUM.pack(zlib.crc32(body)) else None
