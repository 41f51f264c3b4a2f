"""The ground: the slice of the colliders in the puppet's plane, as segments with a grid over them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import require
from ..geometry.collider import Collider
from ..maths.vectors import Floats, Ints, ragged_range
from ..model.digest import digest
from .plane import MotionPlane, Points, Segments

CANDIDATES = 3  # segments that one disc may meet within a tick
REACH = 0.6  # metres: the grid finds every segment this near a point
_CELL = 0.5  # metres
_MOST_IN_A_CELL = 24
_FLATNESS = 0.001  # metres by which a simplified outline may leave the true one
_FARTHEST = 2000.0  # metres from the start, beyond which there is no ground
_MOST_LENGTH = 20_000.0  # metres of outline
_HALF_WIDTH = 5.0  # metres, as a collider
_ROWS = 1 << 20  # cells in one column of the grid


@dataclass(frozen=True, eq=False)
class Terrain:
    starts: Points  # (segments,) metres
    ends: Points
    frictions: Floats

    @staticmethod
    def through(points: Points, friction: float = 0.7) -> "Terrain":
        kept = points[_simplified(points)]
        return Terrain(kept[:-1], kept[1:], np.full(len(kept) - 1, friction))

    @staticmethod
    def join(parts: Sequence["Terrain"]) -> "Terrain":
        starts = np.concatenate([np.zeros(0, complex), *(each.starts for each in parts)])
        ends = np.concatenate([np.zeros(0, complex), *(each.ends for each in parts)])
        frictions = np.concatenate([np.zeros(0), *(each.frictions for each in parts)])
        # Which way round and in what order a mesh gave them must not change the run.
        starts, ends = np.round(starts, 5), np.round(ends, 5)
        starts, ends = np.minimum(starts, ends), np.maximum(starts, ends)
        order = np.lexsort((ends.imag, ends.real, starts.imag, starts.real))
        order = order[starts[order] != ends[order]]
        return Terrain(starts[order], ends[order], frictions[order])

    @cached_property
    def signature(self) -> str:
        return digest((self.starts.view(float), self.ends.view(float), self.frictions))

    @cached_property
    def segments(self) -> Segments:
        return Segments.along(self.starts, self.ends - self.starts)

    def near(self, points: Points, reaches: Floats) -> tuple[Ints, Ints]:
        """Returns which points have ground within their reach, and the nearest segments of each."""
        cells, table = self._grid
        keys = _cell_of(points)
        rows = cells.searchsorted(keys)
        found = (cells[rows] == keys).nonzero()[0]
        listed = table[rows[found]]
        distances = np.abs(self.segments[listed].offsets(points[found, None]))
        close = (distances.min(axis=1) < reaches[found]).nonzero()[0]
        nearest = distances[close].argsort(axis=1, kind="stable")[:, :CANDIDATES]
        return found[close], listed[close[:, None], nearest]

    def as_collider(self, name: str, plane: MotionPlane) -> Collider:
        """Returns it drawn out to either side, further than any figure reaches."""
        ends = plane.points(np.column_stack([self.starts, self.ends]))
        corners = ends[:, :, None] + np.outer((-_HALF_WIDTH, _HALF_WIDTH), plane.left)
        triangles = 4 * np.arange(len(ends))[:, None, None] + np.array([(0, 2, 3), (0, 3, 1)])
        return Collider(name, corners.reshape(-1, 3), triangles.reshape(-1, 3))

    def check_size(self, name: str) -> None:
        require(
            self._within_range()[1].sum() <= _MOST_LENGTH,
            f"The ground in line with '{name}' has over {_MOST_LENGTH / 1000:.0f} km of outline. "
            "Give it a collection of fewer colliders, or a curve.",
        )

    def _within_range(self) -> tuple[Floats, Floats]:
        """Returns how far along each segment the part near enough to matter starts, and its length."""
        nearest, lengths = -self.starts * self.segments.ways.conj(), self.segments.lengths
        half = np.sqrt(np.maximum(_FARTHEST**2 - nearest.imag**2, 0.0))
        first, last = (np.clip(nearest.real + side * half, 0, lengths) for side in (-1, 1))
        return first, last - first

    @cached_property
    def _grid(self) -> tuple[Ints, Ints]:
        """The sorted cells, and the segments of each. The last cell is one that no point is in."""
        first, lengths = self._within_range()
        segments, steps = ragged_range(np.ceil(lengths / _CELL).astype(np.int64))
        along = first[segments] + np.minimum((steps + 0.5) * _CELL, lengths[segments])
        around = _CELL * (np.arange(-2, 3)[:, None] + 1j * np.arange(-2, 3)).ravel()
        samples = self.starts[segments] + self.segments.ways[segments] * along
        spots = (samples[:, None] + around).ravel()
        count = max(len(self.starts), 1)
        pairs = _cell_of(spots) * count + segments.repeat(len(around))
        pairs, once = np.unique(pairs, return_index=True)
        keys, segments = np.divmod(pairs, count)
        middles = (np.floor(spots[once].view(float) / _CELL) + 0.5).view(complex) * _CELL
        distances = np.abs(self.segments[segments].offsets(middles))
        order = np.lexsort((distances, keys))
        order = order[distances[order] < REACH + _CELL * 0.71]
        cells, firsts, counts = np.unique(keys[order], return_index=True, return_counts=True)
        width = min(counts.max(initial=1), _MOST_IN_A_CELL)
        table = segments[order][firsts[:, None] + np.minimum(np.arange(width), counts[:, None] - 1)]
        return np.append(cells, np.iinfo(np.int64).max), table


def _cell_of(points: Points) -> Ints:
    cells = np.floor(points.view(float) / _CELL).astype(np.int64)
    return cells[::2] * _ROWS + cells[1::2]


def slice_of(collider: Collider, plane: MotionPlane) -> Terrain:
    aside = plane.aside(collider.vertices)
    # Just off the plane, so that a row of vertices that lies in it is on one side.
    for nudge in (1e-5, -1e-5):
        left = (aside > nudge)[collider.triangles]
        cut = np.flatnonzero(left.any(axis=1) & ~left.all(axis=1))
        if len(cut):
            break
    corners, left = collider.triangles[cut], left[cut]
    crossing = left != np.roll(left, -1, axis=1)
    a, b = corners[crossing], np.roll(corners, -1, axis=1)[crossing]
    a, b = np.minimum(a, b), np.maximum(a, b)
    share = np.clip(aside[a] / (aside[a] - aside[b]), 0, 1)
    flat_a, flat_b = plane.flatten(collider.vertices[a]), plane.flatten(collider.vertices[b])
    ends = (flat_a + share * (flat_b - flat_a)).reshape(-1, 2)
    kinds = 0 * cut if collider.surface_indices is None else collider.surface_indices[cut]
    frictions = {kind: collider.surfaces[kind].friction for kind in np.unique(kinds)}
    return Terrain.join([outline_of(ends[kinds == kind], each) for kind, each in frictions.items()])


def outline_of(ends: Points, friction: float) -> Terrain:
    """Returns the terrain of (segments, 2) ends, which may be in any order and repeated."""
    places, links = np.unique(np.round(ends.ravel(), 6), return_inverse=True)
    links = np.unique(np.sort(links.reshape(-1, 2), axis=1), axis=0)
    chains = _chains(links[links[:, 0] != links[:, 1]])
    return Terrain.join([Terrain.through(places[each], friction) for each in chains])


def _chains(links: Ints) -> Iterator[list[int]]:
    """Yields the runs of links that meet end to end."""
    onward = defaultdict(list)
    for a, b in links.tolist():
        onward[a].append(b)
        onward[b].append(a)
    for start in sorted(onward, key=lambda each: (len(onward[each]) == 2, each)):
        while onward[start]:
            chain = [start]
            while onward[chain[-1]]:
                chain.append(onward[chain[-1]].pop())
                onward[chain[-1]].remove(chain[-2])
            yield chain


def _simplified(points: Points) -> Ints:
    """Returns the indices of the points that Douglas and Peucker's method keeps."""
    kept, pending = {0, len(points) - 1}, [(0, len(points) - 1)]
    while pending:
        first, last = pending.pop()
        chord = points[last] - points[first]
        way = np.asarray(chord / abs(chord) if chord else 1.0)
        errors = np.abs(Segments(points[first], way, abs(chord)).offsets(points[first:last]))
        if errors.max(initial=0.0) > _FLATNESS:
            # Of several that are as far, such as a flat top's, the first is a corner.
            worst = first + int((errors > errors.max() - 1e-5).argmax())
            kept.add(worst)
            pending += [(first, worst), (worst, last)]
    return np.array(sorted(kept))
