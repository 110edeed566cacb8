"""Draws one sheet of a KiCad schematic. Places are complex numbers, in steps of 2.54 mm, with y downwards."""

import copy
import functools
import uuid
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from boardtools import PROJECT
from boardtools.kicad import STOCK
from boardtools.sexpr import Node, dump, every, first, parse, quote

STEP_MM = 2.54
# A rail without a symbol of its own borrows VCC's.
POWER_SYMBOLS = ("GND", "+5V", "+3V3", "+3V0", "PWR_FLAG")


@dataclass(frozen=True)
class Component:
    """A thing to buy. A net tie has no part number."""

    symbol: str
    value: str
    footprint: str = ""
    manufacturer: str = ""
    mpn: str = ""


@functools.cache
def library_symbol(name: str) -> Node:
    """The symbol `library:name`, with all that it inherits, as a schematic embeds it."""
    library, short = name.split(":")
    folder = PROJECT if library == "saberkit" else STOCK / "symbols"
    text = (folder / f"{library}.kicad_sym").read_text(encoding="utf-8")
    # Some libraries are megabytes long, so only the one symbol is parsed.
    start = text.index(f'\n\t(symbol "{short}"')
    symbol = parse(text[start : text.index("\n\t)", start) + 3])
    for (parent,) in every(symbol, "extends"):
        inherited = copy.deepcopy(library_symbol(f"{library}:{parent}"))
        for child in inherited[2:]:
            if str(child[0]) == "symbol":
                child[1] = short + child[1].removeprefix(parent)
        own = [child for child in symbol[2:] if str(child[0]) == "property"]
        replaced = [child[:2] for child in own]
        symbol = inherited[:2] + [child for child in inherited[2:] if child[:2] not in replaced] + own
    return [symbol[0], name, *symbol[2:]]


def _mm(place: complex) -> str:
    return f"{place.real * STEP_MM:.4f} {place.imag * STEP_MM:.4f}"


def _font(size: float = 1.27, more: str = "") -> str:
    return f"(effects (font (size {size} {size}) {'(bold yes)' * (size > 2)}) {more})"


class Sheet:
    def __init__(self, project: str, path: str, first_number: int = 1) -> None:
        """`path` holds the identifiers from the root sheet to this one."""
        self._project, self._path, self._power_number = project, path, first_number
        self._items: list[Node] = []
        self._symbols: dict[str, Node] = {}
        self._wires: list[tuple[complex, complex]] = []
        self._pins: list[complex] = []

    def _add(self, text: str) -> None:
        identifier = uuid.uuid5(uuid.NAMESPACE_OID, self._path + text)
        self._items.append(parse(f'({text} (uuid "{identifier}"))'))

    def define(self, symbol: Node) -> None:
        """Makes known a symbol that is in no library yet."""
        self._symbols[symbol[1]] = symbol

    def place(
        self,
        reference: str,
        part: Component,
        at: complex,
        turn: int = 0,
        flip: bool = False,
        name_at: complex = 1 - 0.4j,
    ) -> dict[str, complex]:
        """Gives the place of each pin. `turn` is in degrees, and `flip` then swaps left and right."""
        symbol = self._symbols[part.symbol] = self._symbols.get(part.symbol) or library_symbol(part.symbol)
        hidden = "(hide yes)"
        fields = [
            ("Reference", reference, at + name_at, hidden if reference.startswith("#") else ""),
            ("Value", part.value, at + name_at + 0.8j, ""),
            ("Footprint", part.footprint, at, hidden),
            *(
                [("Manufacturer", part.manufacturer, at, hidden), ("MPN", part.mpn, at, hidden)]
                if part.mpn
                else []
            ),
        ]
        properties = "".join(
            f"(property {quote(key)} {quote(text)} (at {_mm(place)} {turn % 180}) {_font(more=more)})"
            for key, text, place, more in fields
        )
        self._add(
            f"symbol (lib_id {quote(part.symbol)}) (at {_mm(at)} {turn}) {'(mirror y)' * flip} (unit 1) "
            f"(in_bom {'yes' if part.mpn else 'no'}) (on_board yes) {properties} "
            f"(instances (project {quote(self._project)} "
            f"(path {quote(self._path)} (reference {quote(reference)}) (unit 1))))"
        )
        pins = {}
        for pin in (pin for unit in every(symbol, "symbol") for pin in every(unit, "pin")):
            x, y, _ = first(pin, "at")
            offset = complex(round(x / STEP_MM, 2), -round(y / STEP_MM, 2)) * (-1j) ** (turn // 90)
            pins[first(pin, "number")[0]] = at + (-offset.conjugate() if flip else offset)
        self._pins += set(pins.values())
        return pins

    def power(self, net: str, at: complex) -> None:
        part = Component(f"power:{net if net in POWER_SYMBOLS else 'VCC'}", net)
        self._power_number += 1
        self.place(f"#PWR{self._power_number:03}", part, at, name_at=0.8j if net == "GND" else -2.4j)

    def wire(self, *points: complex) -> None:
        """Between points that are not in line it goes across, then up or down."""
        for start, end in pairwise(points):
            corner = complex(end.real, start.imag)
            self._wires += [(a, b) for a, b in ((start, corner), (corner, end)) if a != b]

    def label(self, net: str, at: complex, leftwards: bool = False) -> None:
        side = "right" if leftwards else "left"
        self._add(
            f"label {quote(net)} (at {_mm(at)} {180 * leftwards}) {_font(more=f'(justify {side} bottom)')}"
        )

    def global_label(self, net: str, at: complex, turn: int = 0) -> None:
        side = "left" if turn < 180 else "right"
        self._add(
            f"global_label {quote(net)} (shape passive) (at {_mm(at)} {turn}) "
            f"{_font(more=f'(justify {side})')}"
        )

    def unused(self, at: complex) -> None:
        self._add(f"no_connect (at {_mm(at)})")

    def note(self, text: str, at: complex, size: float = 1.27) -> None:
        self._add(f"text {quote(text)} (at {_mm(at)} 0) {_font(size, '(justify left top)')}")

    def finish(self) -> tuple[list[Node], list[Node]]:
        """The embedded symbols and all that was drawn, with a junction wherever three things meet."""
        stops = {*self._pins, *(end for wire in self._wires for end in wire)}
        meetings = Counter(self._pins)
        for start, end in self._wires:
            along = (stop for stop in stops if abs(stop - start) + abs(end - stop) - abs(end - start) < 1e-9)
            for a, b in pairwise(sorted(along, key=lambda stop: (stop.real, stop.imag))):
                self._add(f"wire (pts (xy {_mm(a)}) (xy {_mm(b)}))")
                meetings.update((a, b))
        for place in (place for place, count in meetings.items() if count > 2):
            self._add(f"junction (at {_mm(place)})")
        return list(self._symbols.values()), self._items

    def text(self, title: str, company: str, paper: str = "A4") -> str:
        symbols, items = self.finish()
        head = parse(
            f'(kicad_sch (version 20250114) (generator "boardtools") '
            f"(uuid {quote(self._path.rpartition('/')[2])}) "
            f'(paper "{paper}") (title_block (title {quote(title)}) (rev "B") (company {quote(company)}) '
            '(comment 1 "Not yet built. Apache-2.0.")) (lib_symbols))'
        )
        head[-1] += symbols
        return dump(head + items) + "\n"
