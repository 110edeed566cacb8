"""A maze router for a board's two outer layers. Places are complex numbers, in millimetres."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

FRONT, BACK = 0, 1
BOTH = (FRONT, BACK)
# The design rule is 0.15 mm. The rest covers a track that cuts a corner between two points of the grid.
CLEARANCE_MM = 0.2
VIA_RADIUS_MM = 0.3
# Costs, in millimetres of track. Front tracks prefer to run down the board and back ones across it.
VIA_COST, TURN_COST, AGAINST_GRAIN = 3.0, 0.4, 1.25
STEPS = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]

Cell = tuple[int, int, int]
"""Layer, column and row."""


class NoRouteError(Exception):
    """Other copper walls a net in. The argument is the net."""


@dataclass(frozen=True)
class Copper:
    """All within `radius` of the line from `start` to `end`, or of the rectangle that a `box` spans."""

    net: str
    layers: tuple[int, ...]
    start: complex
    end: complex
    radius: float
    box: bool = False
    pad: bool = False

    def distance(self, places: NDArray[np.complex128]) -> NDArray[np.float64]:
        span = self.end - self.start
        if self.box:
            offset = places - (self.start + span / 2)
            beyond_x, beyond_y = abs(offset.real) - abs(span.real) / 2, abs(offset.imag) - abs(span.imag) / 2
            return np.asarray(np.hypot(beyond_x.clip(0), beyond_y.clip(0)) - self.radius)
        along = ((places - self.start) / span).real.clip(0, 1) if span else 0
        return np.asarray(abs(places - self.start - along * span) - self.radius)


def via(net: str, place: complex) -> Copper:
    return Copper(net, BOTH, place, place, VIA_RADIUS_MM)


class Router:
    def __init__(self, low: complex, high: complex, pitch: float, fixed: Sequence[Copper]) -> None:
        """Routes between the corners `low` and `high`, on a grid that starts at `low`."""
        self._low, self._pitch, self._fixed = low, pitch, list(fixed)
        columns, rows = np.arange(low.real, high.real, pitch), np.arange(low.imag, high.imag, pitch)
        self._places = columns[:, None] + 1j * rows[None, :]
        self.laid: list[Copper] = []

    def _near(self, copper: Copper, reach: float) -> tuple[slice, slice]:
        def extent(a: float, b: float) -> slice:
            margin = reach + copper.radius + self._pitch
            first, last = (min(a, b) - margin) / self._pitch, (max(a, b) + margin) / self._pitch
            return slice(max(0, int(first)), max(0, int(last) + 1))

        start, end = copper.start - self._low, copper.end - self._low
        return extent(start.real, end.real), extent(start.imag, end.imag)

    def _blocked(self, net: str, width: float) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Where this net's track cannot run, on each layer, and where its via cannot stand."""
        tracks, vias = np.zeros((2, *self._places.shape), bool), np.zeros(self._places.shape, bool)
        tracks[:, [0, -1], :] = tracks[:, :, [0, -1]] = True
        for copper in self._fixed + self.laid:
            near = self._near(copper, max(width / 2, VIA_RADIUS_MM) + CLEARANCE_MM)
            distance = copper.distance(self._places[near])
            # A via would draw the solder from its own net's pad, and two holes must not touch.
            if copper.net != net or copper.pad or copper.layers == BOTH:
                vias[near] |= distance < VIA_RADIUS_MM + CLEARANCE_MM
            if copper.net != net:
                for layer in copper.layers:
                    tracks[layer][near] |= distance < width / 2 + CLEARANCE_MM
        return tracks, vias

    def _cells(self, coppers: Sequence[Copper]) -> Iterator[Cell]:
        """Where a track may end: in the middle of a pad, or along the middle of a track."""
        for copper in coppers:
            middle = (copper.start + copper.end) / 2
            spine = Copper("", (), *((middle, middle) if copper.pad else (copper.start, copper.end)), 0)
            columns, rows = near = self._near(spine, self._pitch)
            places = self._places[near]
            inside = (spine.distance(places) < 0.71 * self._pitch) & (copper.distance(places) <= 0)
            for x, y in np.argwhere(inside).tolist():
                yield from ((layer, x + columns.start, y + rows.start) for layer in copper.layers)

    def free_for_via(self, net: str) -> NDArray[np.complex128]:
        return np.asarray(self._places[~self._blocked(net, 0)[1]])

    def join(self, sources: Sequence[Copper], targets: Sequence[Copper], width: float) -> list[Copper]:
        """Lays the cheapest track from any source to any target, and gives its pieces."""
        net = sources[0].net
        path = self._search(list(self._cells(sources)), set(self._cells(targets)), *self._blocked(net, width))
        if not path:
            raise NoRouteError(net)
        pieces = []
        moves = pairwise(path)
        for (changes_layer, *_), run in groupby(moves, lambda move: np.subtract(move[1], move[0]).tolist()):
            straight = list(run)
            (layer, *first), (_, *last) = straight[0][0], straight[-1][1]
            start, end = complex(self._places[*first]), complex(self._places[*last])
            pieces.append(via(net, start) if changes_layer else Copper(net, (layer,), start, end, width / 2))
        self.laid += pieces
        return pieces

    def _search(
        self, starts: list[Cell], goals: set[Cell], no_track: NDArray[np.bool_], no_via: NDArray[np.bool_]
    ) -> list[Cell]:
        """A*, guided by the distance to the box around the goals."""
        if not goals:
            return []
        (_, left, top), (_, right, bottom) = np.min(list(goals), 0).tolist(), np.max(list(goals), 0).tolist()
        walls, holes = no_track.tolist(), no_via.tolist()
        queue = [(0.0, 0.0, cell, cell) for cell in sorted(starts) if not no_track[cell]]
        came_from: dict[Cell, Cell] = {}
        while queue:
            _, cost, cell, previous = heapq.heappop(queue)
            if cell in came_from:
                continue
            came_from[cell] = previous
            if cell in goals:
                path = [cell]
                while came_from[path[-1]] != path[-1]:
                    path.append(came_from[path[-1]])
                return path
            layer, x, y = cell
            before_x, before_y = x - previous[1], y - previous[2]
            moves = [] if holes[x][y] else [((1 - layer, x, y), VIA_COST)]
            # No turn is sharper than 45 degrees.
            for dx, dy in (
                s for s in STEPS if s[0] * before_x + s[1] * before_y > 0 or not (before_x or before_y)
            ):
                length = self._pitch * abs(complex(dx, dy)) * (AGAINST_GRAIN if (dx, dy)[layer] else 1)
                moves.append(
                    ((layer, x + dx, y + dy), length + TURN_COST * ((dx, dy) != (before_x, before_y)))
                )
            for onward, price in moves:
                if onward not in came_from and not walls[onward[0]][onward[1]][onward[2]]:
                    _, nx, ny = onward
                    left_to_go = abs(complex(max(left - nx, nx - right, 0), max(top - ny, ny - bottom, 0)))
                    heapq.heappush(
                        queue, (cost + price + left_to_go * self._pitch, cost + price, onward, cell)
                    )
        return []

    def connect(self, groups: Sequence[Sequence[Copper]], width: float) -> None:
        """Joins groups of one net's copper into a tree, always taking the nearest group next."""
        tree, *apart = (list(group) for group in groups)
        while apart:
            nearest = min(apart, key=lambda group: min(abs(a.start - b.start) for a in group for b in tree))
            apart.remove(nearest)
            tree += self.join(tree, nearest, width) + nearest
