"""What DRC cannot know: the fit on the Nucleo, the 50 ohm line and the names on the silkscreen."""

import math

import pytest

from boardtools import BOARD, CARRIERS
from boardtools.sexpr import every, first, load

# The Arduino sockets, the tallest parts under the board, are this far either side of the Nucleo's middle.
ARDUINO_OFFSET_MM = 24.13


def footprints(board):
    return {first(part, "property")[1]: part for part in every(board, "footprint")}


def holes(part):
    """The position of each drilled pad on the board, by pad number."""
    x, y, *angle = first(part, "at")
    turn = math.radians(angle[0] if angle else 0)
    turned = complex(math.cos(turn), -math.sin(turn))
    drilled = (pad for pad in every(part, "pad") if every(pad, "drill"))
    return [(pad[0], complex(x, y) + complex(*first(pad, "at")[:2]) * turned) for pad in drilled]


def microstrip_ohms(width, height, thickness, permittivity):
    """Hammerstad and Jensen's formula, with their correction for the copper's thickness."""

    def in_air(u):
        shape = 6 + (2 * math.pi - 6) * math.exp(-((30.666 / u) ** 0.7528))
        return 60 * math.log(shape / u + math.sqrt(1 + 4 / u**2))

    u, t = width / height, thickness / height
    widening = t / math.pi * math.log(1 + 4 * math.e * math.tanh(math.sqrt(6.517 * u)) ** 2 / t)
    u += widening * (1 + 1 / math.cosh(math.sqrt(permittivity - 1))) / 2
    effective = (permittivity + 1) / 2 + (permittivity - 1) / 2 * (1 + 10 / u) ** -0.55
    return in_air(u) / math.sqrt(effective)


@pytest.fixture(scope="module")
def board():
    return load(BOARD)


@pytest.fixture(scope="module")
def template(kicad):
    return load(kicad / "template" / "STM32_Nucleo-64_Morpho" / "STM_Nucleo64_Morpho.kicad_pcb")


@pytest.fixture(scope="module")
def shift(board, template):
    """From the template's coordinates to the board's."""
    return dict(holes(footprints(board)["J201"]))["1"] - dict(holes(footprints(template)["J1"]))["1"]


def test_the_morpho_sockets_lie_as_in_kicads_template(board, template, shift):
    for ours, theirs in (("J201", "J1"), ("J202", "J2")):
        socket = footprints(board)[ours]
        assert first(socket, "layer") == ["B.Cu"]
        expected = {number: place + shift for number, place in holes(footprints(template)[theirs])}
        assert dict(holes(socket)) == pytest.approx(expected, abs=0.01)


def test_connectors_and_screws_clear_the_nucleo(board, template, shift):
    corners = [complex(*first(line, "start")) + shift for line in every(template, "gr_line")]
    left, right = min(c.real for c in corners), max(c.real for c in corners)
    edges = [(first(line, "start"), first(line, "end")) for line in every(template, "gr_line")]

    def bottom(x):
        """The Nucleo is longer in the middle than at its sides."""
        spanning = [(a, b) for a, b in edges if min(a[0], b[0]) - 3 < x - shift.real < max(a[0], b[0]) + 3]
        return max((max(a[1], b[1]) + shift.imag for a, b in spanning), default=math.inf)

    for name, part in footprints(board).items():
        for _, place in holes(part):
            beyond = max(left - place.real, place.real - right, place.imag - bottom(place.real))
            if name in ("J503", "J504"):
                assert abs(place.real - (left + right) / 2) < ARDUINO_OFFSET_MM - 2.54, name
            elif name not in ("J201", "J202"):
                assert beyond > 3, name


@pytest.mark.parametrize("name", ["dip28", "ulx3s"])
def test_a_carriers_connectors_lie_over_the_boards_and_are_of_the_other_gender(board, name):
    carrier = footprints(load(CARRIERS / name / f"{name}.kicad_pcb"))
    for reference in ("J503", "J504"):
        above, below = carrier[reference], footprints(board)[reference]
        assert dict(holes(above)) == pytest.approx(dict(holes(below)), abs=0.01)
        assert (first(above, "layer"), first(below, "layer")) == (["B.Cu"], ["F.Cu"])
        assert ("PinSocket" in above[0]) != ("PinSocket" in below[0])


def test_the_clock_line_is_50_ohms_on_one_layer_and_ends_at_the_carrier(board, manual):
    nets = [number for number, name in every(board, "net") if name.endswith(("/clk2_sma", "/clk2_line"))]
    tracks = [track for track in every(board, "segment") if first(track, "net")[0] in nets]
    ((layer, width),) = {(first(track, "layer")[0], first(track, "width")[0]) for track in tracks}
    assert layer == "F.Cu"
    stack = {entry[0]: entry for entry in every(first(first(board, "setup"), "stackup"), "layer")}
    (height,), (permittivity,) = (first(stack["dielectric 1"], key) for key in ("thickness", "epsilon_r"))
    ohms = microstrip_ohms(width, height, first(stack["F.Cu"], "thickness")[0], permittivity)
    assert ohms == pytest.approx(50, rel=0.05)
    assert f"{ohms:.0f} Ω bare" in manual
    pin = dict(holes(footprints(board)["J504"]))["8"]
    for part in ("R601", "R602", "R603", "R604", "U601"):
        assert abs(complex(*first(footprints(board)[part], "at")[:2]) - pin) < 8, part


def test_the_silkscreen_names_every_connector_and_jumper(board):
    for name, part in footprints(board).items():
        if name.startswith("J"):
            reference = first(part, "property")
            assert first(reference, "layer")[0].endswith(".SilkS") and not every(reference, "hide"), name
    words = {text[0] for text in every(board, "gr_text") if first(text, "layer") == ["F.SilkS"]}
    assert {"CORE", "I/O", "CLK2", "METER", "CORE SENSE", "I/O SENSE", "CN7", "CN10", "1"} <= words
    assert {"SIGNALS", "CARRIER", "SHUNT", "TRACE", "TRIG"} <= words
