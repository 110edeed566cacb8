"""Places and routes a carrier. KiCad's Python runs this module, with BOARD NETLIST NEAR_JSON.

A carrier is drawn where it lies over the main board, so that their connectors have the same coordinates.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pcbnew

from boardtools import editing
from boardtools.editing import Board, Box, Footprint, outline_of, pad_copper, place_of, point
from boardtools.pins import SIGNALS
from boardtools.router import BOTH, Copper, NoRouteError, Router, via

FIRST_PINS = {"J503": 130.22 + 72.54j, "J504": 130.22 + 100.24j}
MIDDLE = 149.27 + 86.39j
PITCH_MM = 2.54 / 8
# The clock's width makes about 66 ohms between the ground pours, which matches the resistance that drives it.
WIDTHS_MM = {"clk2": 0.6, "VCORE": 0.6, "VIO": 0.6, "GND": 0.4}
SIGNAL_WIDTH_MM = 0.25
ATTEMPTS = 12

Parts = dict[str, Footprint]
Near = dict[str, list[str]]


def _snap(place: complex) -> complex:
    steps = (place - MIDDLE.real - FIRST_PINS["J504"].imag * 1j) / PITCH_MM
    return place + (complex(round(steps.real), round(steps.imag)) - steps) * PITCH_MM


def _pad_place(part: Footprint, number: str) -> complex:
    """With no number, the middle of its pads."""
    places = [place_of(pad.GetPosition()) for pad in part.Pads() if number in ("", pad.GetNumber())]
    return sum(places) / len(places)


def _place_socket(socket: Footprint) -> None:
    """Between the connectors, whichever way round gives the shorter clock."""

    def clock_length(degrees: int) -> float:
        socket.SetOrientationDegrees(degrees)
        socket.SetPosition(point(0))
        middle = complex(_pad_place(socket, "").real, sum(outline_of(socket)).imag / 2)
        socket.SetPosition(point(_snap(MIDDLE - middle)))
        (clock,) = (place_of(pad.GetPosition()) for pad in socket.Pads() if pad.GetNetname() == "clk2")
        return abs(clock - (FIRST_PINS["J504"] + 7 * 2.54))

    clock_length(min((90, 270), key=clock_length))


def _place(parts: Parts, near: Near) -> Box:
    """Everything but the socket goes underneath. Gives the board's corners."""
    for reference, part in parts.items():
        if reference != "U1":
            part.Flip(part.GetPosition(), pcbnew.FLIP_DIRECTION_LEFT_RIGHT)
    for reference, place in FIRST_PINS.items():
        connector = parts[reference]
        connector.SetPosition(point(place))
        # Of the two ways to lie across the board, the one whose pins count to the right.
        connector.SetOrientationDegrees(90)
        if _pad_place(connector, "3").real < place.real:
            connector.SetOrientationDegrees(270)
    _place_socket(parts["U1"])
    left, right = (corner.real for corner in outline_of(parts["U1"]))
    low, high = _snap(min(left - 1, 125) + 59j), _snap(max(right + 1, 173.5) + 103.4j)
    taken = [outline_of(parts[reference]) for reference in FIRST_PINS]
    taken += [editing.corners(pad.GetBoundingBox()) for pad in parts["U1"].Pads()]
    taken = [(a - 0.2 - 0.2j, b + 0.2 + 0.2j) for a, b in taken]
    between_connectors = (
        low.real + 1 + FIRST_PINS["J503"].imag * 1j,
        high.real - 1 + FIRST_PINS["J504"].imag * 1j,
    )
    for reference, (owner, number) in near.items():
        anchor = _snap(_pad_place(parts[owner], number))
        editing.place_near(parts[reference], anchor, between_connectors, taken, PITCH_MM)
    return low, high


def _route(parts: Parts, near: Near, board_corners: Box) -> Router:
    pads = {(name, pad.GetNumber()): pad_copper(pad) for name, part in parts.items() for pad in part.Pads()}
    margin = 3 * PITCH_MM * (1 + 1j)
    ties = [name for name in near if name.startswith("NT")]
    # No track fits between a tie's pads, but a via could come too near the bar that joins them.
    bars = [Copper("", (), _pad_place(parts[tie], "1"), _pad_place(parts[tie], "2"), 0.25) for tie in ties]
    router = Router(board_corners[0] + margin, board_corners[1] - margin, PITCH_MM, [*pads.values(), *bars])
    # A Kelvin tap has its own track to its pin, and is no part of the supply's tree.
    for tie in ties:
        owner, number = near[tie]
        router.join([pads.pop((tie, "1"))], [pads[owner, number]], SIGNAL_WIDTH_MM)
    groups: dict[str, list[list[Copper]]] = {}
    for pad in pads.values():
        groups.setdefault(pad.net, []).append([pad])
    router.connect(groups.pop("clk2"), WIDTHS_MM["clk2"])
    for group in groups["GND"]:
        if (pad := group[0]).layers != BOTH:
            free = router.free_for_via("GND")
            hole = via("GND", complex(free[abs(free - (pad.start + pad.end) / 2).argmin()]))
            router.laid.append(hole)
            group += [hole, *router.join([pad], [hole], WIDTHS_MM["GND"])]
    # Supplies go first, for the shortest way. Ground goes last, since its pours do most of its work.
    order = sorted(groups, key=lambda net: (net == "GND", net not in WIDTHS_MM, net))
    kept = len(router.laid)
    for _ in range(ATTEMPTS):
        del router.laid[kept:]
        try:
            for net in order:
                router.connect(groups[net], WIDTHS_MM.get(net, SIGNAL_WIDTH_MM))
        except NoRouteError:
            order.insert(0, order.pop(order.index(net)))
        else:
            return router
    raise NoRouteError(order[0])


def _pour_ground(board: Board, router: Router, outline: list[complex]) -> None:
    """On both sides, stitched together wherever both reach."""
    pours = [editing.add_pour(board, "GND", layer, outline) for layer in editing.LAYERS.values()]
    editing.fill(board)
    stitches: list[complex] = []
    for place in router.free_for_via("GND").tolist():
        in_both = all(pour.GetFilledPolysList(pour.GetLayer()).Contains(point(place)) for pour in pours)
        if in_both and place.imag > FIRST_PINS["J503"].imag and np.all(abs(np.array(stitches) - place) > 3.5):
            stitches.append(place)
    for place in stitches:
        editing.add_copper(board, via("GND", place))
    editing.fill(board)


def _mark(board: Board, parts: Parts, name: str) -> None:
    for pad in parts["J503"].Pads():
        if (signal := pad.GetNetname()) in SIGNALS:
            text = editing.add_text(board, signal, place_of(pad.GetPosition()) - 4j, 0.8, 90)
            text.SetHorizJustify(pcbnew.GR_TEXT_H_ALIGN_LEFT)
    editing.add_text(board, "GND", FIRST_PINS["J503"] - 3 - 2.54j, 0.8)
    editing.add_text(board, "SIG", FIRST_PINS["J503"] - 3, 0.8)
    editing.add_text(board, f"saberkit carrier: {name[:24]}", MIDDLE.real + 102.2j, 0.9)


def lay_out(path: Path, netlist: Path, near: Near) -> None:
    # The same table then gives the same file.
    pcbnew.KIID.SeedGenerator(1)
    board = pcbnew.NewBoard(str(path))
    parts = editing.update_from_netlist(board, netlist)
    low, high = _place(parts, near)
    outline = [low, complex(high.real, low.imag), high, complex(low.real, high.imag)]
    edge = pcbnew.PCB_SHAPE(board, pcbnew.SHAPE_T_RECT)
    edge.SetLayer(pcbnew.Edge_Cuts)
    edge.SetStart(point(low))
    edge.SetEnd(point(high))
    board.Add(edge)
    board.GetDesignSettings().SetAuxOrigin(point(outline[-1]))
    router = _route(parts, near, (low, high))
    for copper in router.laid:
        editing.add_copper(board, copper)
    _mark(board, parts, path.stem)
    _pour_ground(board, router, outline)
    pcbnew.SaveBoard(str(path), board, True)


if __name__ == "__main__":
    try:
        lay_out(Path(sys.argv[1]), Path(sys.argv[2]), json.loads(sys.argv[3]))
    except NoRouteError as error:
        sys.exit(f"no route was found for {error}")
