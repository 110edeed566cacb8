"""Draws a carrier's schematic from its bond-out."""

import uuid
from pathlib import Path

from boardtools import parts
from boardtools.bondout import NOT_CONNECTED, Bondout
from boardtools.pins import SOCKETS, connector_nets, net_of
from boardtools.sexpr import Node, dump, parse
from boardtools.sheet import STEP_MM, Component, Sheet

SOCKET = "U1"
CAPACITORS_A_RAIL = 4
LIBRARY_TABLE = """(sym_lib_table
  (version 7)
  (lib (name "carrier")(type "KiCad")(uri "${KIPRJMOD}/carrier.kicad_sym")(options "")(descr "The socket"))
)
"""

Pad = tuple[str, str]
"""A reference and a pin number."""


def _socket_symbol(bondout: Bondout, name: str) -> Node:
    """Pins down the left side and up the right, as on a DIP."""
    rows, font = len(bondout.signals) // 2, "(effects (font (size 1.27 1.27)))"
    pins = []
    for index, (number, signal) in enumerate(bondout.signals.items()):
        x, row, turn = (-7, index, 0) if index < rows else (7, 2 * rows - 1 - index, 180)
        pins.append(
            f"(pin passive line (at {x * STEP_MM:.2f} {-row * STEP_MM:.2f} {turn}) (length 2.54) "
            f'(name "{signal}" {font}) (number "{number}" {font}))'
        )
    body = f"(rectangle (start -15.24 2.54) (end 15.24 {-rows * STEP_MM:.2f}) (fill (type background)))"
    return parse(
        f'(symbol "{name}" (in_bom yes) (on_board yes) (property "Reference" "U" (at 0 7.62 0) {font}) '
        f'(property "Value" "Socket" (at 0 5.08 0) {font}) (symbol "Socket_1_1" {body} {"".join(pins)}))'
    )


def _name_pins(sheet: Sheet, pins: dict[str, complex], nets: dict[str, str], middle: float) -> None:
    for number, place in pins.items():
        if number in nets:
            sheet.global_label(nets[number], place, 180 * (place.real < middle))
        else:
            sheet.unused(place)


def _draw_rail(sheet: Sheet, bondout: Bondout, rail: str, at: complex, near: dict[str, Pad]) -> None:
    """Its Kelvin taps and its capacitors."""
    net, prefix = net_of(rail), rail.removeprefix("v")
    if pins := [(SOCKET, pin) for pin in bondout.pins_of(rail)]:
        grounds = [(SOCKET, pin) for pin in bondout.pins_of("gnd")]
    else:
        pins, grounds = (
            [pad for pad, name in connector_nets().items() if name == n and pad[0] == "J504"]
            for n in (net, "GND")
        )
    pairs = ((pin, ground) for pin in pins for ground in grounds)
    taps = min(pairs, key=lambda pair: abs(int(pair[0][1]) - int(pair[1][1])))

    def numbered(kind: str, pad: Pad) -> str:
        reference = f"{kind}{1 + sum(other.startswith(kind) for other in near)}"
        near[reference] = pad
        return reference

    for place, pad, source, sign in ((at, taps[0], net, "p"), (at + 4j, taps[1], "GND", "n")):
        ends = sheet.place(numbered("NT", pad), parts.KELVIN_TIE, place, name_at=-2j)
        _name_pins(sheet, ends, {"1": source, "2": f"{prefix}_kelvin_{sign}"}, place.real)
    capacitors = [(parts.DECOUPLING, pad) for pad in pins[:CAPACITORS_A_RAIL] if pad[0] == SOCKET]
    if capacitors and rail == "vcore":
        capacitors.append((parts.BULK, pins[0]))
    for index, (part, pad) in enumerate(capacitors):
        ends = sheet.place(numbered("C", pad), part, at + 14 + 6 * index + 2j, name_at=2 - 0.4j)
        sheet.global_label(net, ends["1"], 90)
        sheet.global_label("GND", ends["2"], 270)


def write_schematic(bondout: Bondout, path: Path) -> dict[str, Pad]:
    """Gives the pad that each small part belongs beside, in the order to place them."""
    sheet = Sheet(path.stem, f"/{uuid.uuid5(uuid.NAMESPACE_OID, path.stem)}")
    sheet.note(f"Carrier: {path.stem}", 8 + 7j, 2.2)
    sheet.note("Generated from its pin table. Change the table and run make carrier again.", 8 + 10j)
    socket = SOCKETS[bondout.socket]
    sheet.define(_socket_symbol(bondout, "carrier:Socket"))
    part = Component(
        "carrier:Socket", bondout.socket, socket["footprint"], socket["manufacturer"], socket["mpn"]
    )
    nets = {pin: net_of(signal) for pin, signal in bondout.signals.items() if signal != NOT_CONNECTED}
    _name_pins(sheet, sheet.place(SOCKET, part, 58 + 18j, name_at=-2.6j), nets, 58)

    near: dict[str, Pad] = {}
    sheet.note("Kelvin taps and decoupling, at the pins", 8 + 41j, 2.2)
    _draw_rail(sheet, bondout, "vcore", 14 + 49j, near)
    _draw_rail(sheet, bondout, "vio", 14 + 61j, near)
    present = {
        *nets.values(),
        "VCORE",
        "VIO",
        *(f"{rail}_kelvin_{sign}" for rail in ("core", "io") for sign in "pn"),
    }
    # Without a core rail this is no chip, and has no temperature worth recording.
    if bondout.pins_of("vcore"):
        present |= {"+3V3", "temperature"}
        sheet.note("Temperature, under the socket", 70 + 41j, 2.2)
        sensor = sheet.place("U2", parts.SENSOR, 82 + 53j, name_at=4 + 2j)
        capacitor = sheet.place("C20", parts.DECOUPLING, 72 + 53j, name_at=2 - 0.4j)
        sheet.global_label("temperature", sensor["2"])
        for net, ends, step in (
            ("+3V3", (sensor["1"], capacitor["1"]), -1j),
            ("GND", (sensor["3"], capacitor["2"]), 1j),
        ):
            corner = complex(ends[1].real, ends[0].imag)
            sheet.wire(ends[0], corner, ends[1])
            sheet.wire(corner, corner + step)
            sheet.global_label(net, corner + step, 90 if net == "+3V3" else 270)
            sheet.power("PWR_FLAG", corner + 5)
        near |= {"U2": (SOCKET, ""), "C20": ("U2", "1")}

    for reference, part, at in (
        ("J503", parts.SIGNAL_CONNECTOR, 22 + 25j),
        ("J504", parts.POWER_CONNECTOR, 96 + 25j),
    ):
        wired = {
            pin: net
            for (owner, pin), net in connector_nets().items()
            if owner == reference and net in present
        }
        _name_pins(sheet, sheet.place(reference, part, at, name_at=0.5 - 9.5j), wired, at.real)

    path.write_text(sheet.text(f"Carrier: {path.stem}", "saberkit"), encoding="utf-8")
    library = [
        *parse('(kicad_symbol_lib (version 20241209) (generator "boardtools"))'),
        _socket_symbol(bondout, "Socket"),
    ]
    path.with_name("carrier.kicad_sym").write_text(dump(library) + "\n", encoding="utf-8")
    path.with_name("sym-lib-table").write_text(LIBRARY_TABLE, encoding="utf-8")
    return near
