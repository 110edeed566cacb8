"""Edits a board through `pcbnew`, which only KiCad's own Python can import. Places are in millimetres."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias
from xml.etree import ElementTree

import pcbnew

from boardtools.kicad import STOCK
from boardtools.router import BACK, BOTH, FRONT, Copper

# pcbnew has no type annotations.
Board: TypeAlias = Any
Footprint: TypeAlias = Any
Item: TypeAlias = Any
Box = tuple[complex, complex]
LAYERS = {FRONT: pcbnew.F_Cu, BACK: pcbnew.B_Cu}
VIA_DRILL_MM = 0.3


def point(place: complex) -> Item:
    return pcbnew.VECTOR2I(round(place.real * 1e6), round(place.imag * 1e6))


def place_of(position: Item) -> complex:
    return complex(position.x, position.y) / 1e6


def corners(box: Item) -> Box:
    return place_of(box.GetOrigin()), place_of(box.GetEnd())


def outline_of(part: Footprint) -> Box:
    """Its courtyard's extent, or its pads' if it has none."""
    part.BuildCourtyardCaches()
    courtyard = part.GetCourtyard(pcbnew.B_CrtYd if part.IsFlipped() else pcbnew.F_CrtYd)
    return corners(courtyard.BBox() if courtyard.OutlineCount() else part.GetBoundingBox(False))


def update_from_netlist(board: Board, path: Path) -> dict[str, Footprint]:
    """Adds the footprints that the board lacks, and gives every one its fields and nets. By reference."""
    netlist = ElementTree.parse(path)
    parts = {part.GetReference(): part for part in board.GetFootprints()}
    for entry in netlist.iter("comp"):
        reference, (library, name) = entry.attrib["ref"], entry.findtext("footprint", "").split(":")
        if reference not in parts:
            part = parts[reference] = pcbnew.FootprintLoad(
                str(STOCK / "footprints" / f"{library}.pretty"), name
            )
            part.SetFPID(pcbnew.LIB_ID(library, name))
            part.SetReference(reference)
            part.Reference().SetVisible(False)
            part.Value().SetVisible(False)
            board.Add(part)
        part = parts[reference]
        part.SetValue(entry.findtext("value"))
        (sheet,) = entry.iter("sheetpath")
        part.SetPath(pcbnew.KIID_PATH(sheet.attrib["tstamps"] + entry.findtext("tstamps", "")))
        for field in (field for field in entry.iter("field") if field.attrib["name"] != "Footprint"):
            part.SetField(field.attrib["name"], field.text or "")
            part.GetFieldByName(field.attrib["name"]).SetVisible(False)
    for entry in netlist.iter("net"):
        if not (net := board.FindNet(entry.attrib["name"])):
            board.Add(net := pcbnew.NETINFO_ITEM(board, entry.attrib["name"]))
        for node in entry:
            for pad in parts[node.attrib["ref"]].Pads():
                if pad.GetNumber() == node.attrib["pin"]:
                    pad.SetNet(net)
    return parts


def pad_copper(pad: Item) -> Copper:
    low, high = corners(pad.GetBoundingBox())
    layers = tuple(side for side, layer in LAYERS.items() if pad.IsOnLayer(layer))
    if pad.GetShape(pcbnew.F_Cu) not in (pcbnew.PAD_SHAPE_CIRCLE, pcbnew.PAD_SHAPE_OVAL):
        return Copper(pad.GetNetname(), layers, low, high, 0, box=True, pad=True)
    radius = min((high - low).real, (high - low).imag) / 2
    return Copper(
        pad.GetNetname(), layers, low + radius * (1 + 1j), high - radius * (1 + 1j), radius, pad=True
    )


def place_near(part: Footprint, anchor: complex, within: Box, taken: list[Box], pitch: float) -> None:
    """Puts it on the free spot that brings its pad 1 nearest to the anchor, and adds that spot to `taken`."""
    options = []
    reach = range(-round(12 / pitch), round(12 / pitch) + 1)
    for degrees in (90, 270, 0, 180):
        part.SetOrientationDegrees(degrees)
        part.SetPosition(point(anchor))
        low, high = outline_of(part)
        first = place_of(part.FindPadByNumber("1").GetPosition()) - anchor
        shifts = (complex(x, y) * pitch for x in reach for y in reach)
        options += [(abs(first + shift), degrees, shift, low + shift, high + shift) for shift in shifts]
    for _, degrees, shift, low, high in sorted(options, key=lambda option: option[0]):
        inside = within[0].real < low.real < high.real < within[1].real
        inside &= within[0].imag < low.imag < high.imag < within[1].imag
        if inside and not any(
            low.real < b.real and a.real < high.real and low.imag < b.imag and a.imag < high.imag
            for a, b in taken
        ):
            part.SetOrientationDegrees(degrees)
            part.SetPosition(point(anchor + shift))
            taken.append((low - 0.3 - 0.3j, high + 0.3 + 0.3j))
            return
    raise ValueError(f"there is no room for {part.GetReference()}")


def add_copper(board: Board, copper: Copper) -> Item:
    if copper.layers == BOTH:
        item = pcbnew.PCB_VIA(board)
        item.SetPosition(point(copper.start))
        item.SetDrill(pcbnew.FromMM(VIA_DRILL_MM))
        item.SetWidth(pcbnew.F_Cu, pcbnew.FromMM(2 * copper.radius))
    else:
        item = pcbnew.PCB_TRACK(board)
        item.SetStart(point(copper.start))
        item.SetEnd(point(copper.end))
        item.SetLayer(LAYERS[copper.layers[0]])
        item.SetWidth(pcbnew.FromMM(2 * copper.radius))
    item.SetNet(board.FindNet(copper.net))
    board.Add(item)
    return item


def add_text(board: Board, words: str, place: complex, size: float = 1.0, degrees: float = 0) -> Item:
    text = pcbnew.PCB_TEXT(board)
    text.SetText(words)
    text.SetLayer(pcbnew.F_SilkS)
    text.SetPosition(point(place))
    text.SetTextSize(point(size * (1 + 1j)))
    text.SetTextThickness(pcbnew.FromMM(0.15 * size))
    text.SetTextAngleDegrees(degrees)
    board.Add(text)
    return text


def add_pour(board: Board, net: str, layer: int, outline: Sequence[complex]) -> Item:
    zone = pcbnew.ZONE(board)
    zone.SetLayer(layer)
    zone.SetNet(board.FindNet(net))
    zone.SetLocalClearance(pcbnew.FromMM(0.2))
    zone.SetMinThickness(pcbnew.FromMM(0.2))
    zone.SetThermalReliefGap(pcbnew.FromMM(0.3))
    zone.SetThermalReliefSpokeWidth(pcbnew.FromMM(0.4))
    zone.Outline().NewOutline()
    for corner in outline:
        zone.Outline().Append(point(corner))
    board.Add(zone)
    return zone


def fill(board: Board) -> None:
    board.BuildConnectivity()
    pcbnew.ZONE_FILLER(board).Fill(board.Zones())
