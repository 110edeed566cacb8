"""Every fault of the board, the wiring, the chip and the tester's link."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from saberkit.names import OPERATIONS
from saberkit.pins import ADDRESS_BITS, DATA_BITS, MEMORY_WORDS, WIRE_NAMES
from saberkit.virtual import broken
from saberkit.virtual.faults import Fault
from saberkit.virtual.instruments import FAULTS as INSTRUMENT_FAULTS
from saberkit.virtual.operations import PROGRAM

_LEVELS = (0, 1)
_OPS = {"op": ("any", *OPERATIONS, PROGRAM)}
_DIRECTIONS = {"direction": ("reply", "request")}
_standing = partial(Fault, standing=True)

_BOARD = (
    _standing("core-short", "The core rail is shorted to ground."),
    _standing("io-short", "The I/O rail is shorted to ground."),
    _standing("core-open", "A force lead of the core rail is off."),
    _standing("io-open", "A force lead of the I/O rail is off."),
    _standing(
        "open-sense-lead", "A sense lead of the core rail is off: an SMU runs away, a supply rises 3 %."
    ),
    _standing("core-spike", "A spike opens the core rail's over-voltage cut-off. Try it with times=1."),
    _standing("io-spike", "A spike opens the I/O rail's over-voltage cut-off."),
    _standing("empty-socket", "There is no chip in the socket."),
    _standing("no-interlock", "The board lets the I/O rail, the pins and RF reach an unpowered chip."),
    _standing(
        "high-leakage", "The core draws so much more at its nominal voltage.", defaults={"amps": 0.005}
    ),
    _standing("high-io-current", "The pads draw so much more at 2.5 V.", defaults={"amps": 0.02}),
)

_WIRING = (
    _standing("no-clock", "clk2 never reaches the chip.", 19),
    _standing(
        "pin-stuck",
        "A pin stays at one level.",
        19,
        {"pin": "rst", "level": 0},
        {"pin": WIRE_NAMES, "level": _LEVELS},
    ),
    _standing(
        "pins-swapped",
        "Two wires are crossed.",
        None,
        {"a": "addr", "b": "din"},
        {"a": WIRE_NAMES, "b": WIRE_NAMES},
    ),
)

_CHIP = (
    _standing(
        "memory-bit-stuck",
        "One bit of one word always reads the same.",
        defaults={"address": 300, "bit": 17, "level": 0},
        choices={"address": range(MEMORY_WORDS), "bit": range(DATA_BITS), "level": _LEVELS},
    ),
    _standing(
        "address-alias",
        "One bit of the host's address stays low.",
        None,
        {"bit": 6},
        {"bit": range(ADDRESS_BITS)},
    ),
    _standing(
        broken.FAULT,
        "One block computes wrongly: at any clock, or only above so many hertz. For sim:model.",
        defaults={"block": "keccak", "above": 0},
        choices={"block": tuple(broken.BROKEN)},
    ),
    Fault("wrong-result", "A run ends with a wrong word, at any clock.", None, {"op": "any"}, _OPS),
    Fault(
        "wrong-cycle-count",
        "A run takes extra cycles.",
        defaults={"op": "any", "extra": 100},
        choices={**_OPS, "extra": range(1, 1_000_001)},
    ),
    Fault("hang", "A run never ends, at any clock.", 18, {"op": "any"}, _OPS),
    Fault("loop-stops-early", "A loop ends by itself, leaving a right answer.", None, {"seconds": 0.001}),
)

_LINK = (
    Fault("link-stall", "A longer burst freezes the port until it is opened again.", 15, {"bytes": 384}),
    Fault("link-drop-byte", "One byte of a frame is lost.", 15, {"direction": "reply"}, _DIRECTIONS),
    Fault("link-repeat-byte", "One byte of a frame comes twice.", 15, {"direction": "reply"}, _DIRECTIONS),
    Fault("link-zero-byte", "One byte of a frame becomes zero.", 15, {"direction": "reply"}, _DIRECTIONS),
    Fault("mcu-reboot", "The MCU reboots before a request, with its pins at their defaults.", 16),
    Fault("link-stolen-bytes", "Another program reads half of a reply.", 17),
    Fault("link-unplugged", "The port vanishes at a request, for so long.", 17, {"seconds": 1.0}),
    Fault("link-junk", "Junk comes before a reply.", 17, {"bytes": 40}, {"bytes": range(1, 4097)}),
    Fault("link-drop-reply", "A request is executed, but its reply is lost.", 18),
)

FAULTS: tuple[Fault, ...] = (
    *(replace(fault, placeable=False) for fault in (*_BOARD, *_WIRING, *_CHIP, *_LINK)),
    *INSTRUMENT_FAULTS,
)


def faults_for(operations: Iterable[str]) -> list[Fault]:
    """The catalogue for a design whose operations have these names."""
    ops = {"op": ("any", *operations, PROGRAM)}
    return [
        replace(fault, choices={**fault.choices, **ops}) if "op" in fault.choices else fault
        for fault in FAULTS
    ]
