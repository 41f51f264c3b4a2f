"""Which bodies touch as they start."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..geometry.bvh import BoundingVolumeTree
from ..maths import rotations
from ..maths.chunks import slices
from ..maths.vectors import Floats, Ints, floats, unit
from ..work import Work

if TYPE_CHECKING:
    from .setup import Body

_GAP = 0.05  # of the smaller radius, within which two bodies count as touching
_WIDEST_GAP = 0.005  # metres
_AT_ONCE = 1 << 20  # heights of a corner along an axis


class PlacedShapes:
    """Bodies where they start. Each is the hull of some corners, padded by a radius if it is a ball."""

    def __init__(self, bodies: Sequence["Body"], places: Floats) -> None:
        self.places = places
        turns = floats([each.orientation for each in bodies])[:, None]
        point = np.zeros((1, 3))
        corners = _padded([e.hull.solid.vertices if e.hull else point for e in bodies])
        normals = _padded([e.hull.solid.normals if e.hull else point for e in bodies])
        self.corners = places[:, None] + rotations.rotate(turns, corners)
        self.normals = rotations.rotate(turns, normals)
        self.paddings = floats([0.0 if each.hull else each.radius for each in bodies])
        self.slacks = np.minimum(_GAP * floats([each.radius for each in bodies]), _WIDEST_GAP)

    def touching_pairs(self) -> Work[Ints]:
        """Returns (pairs, 2) indices, the lower first."""
        reach = (self.paddings + self.slacks)[:, None]
        lows, highs = self.corners.min(axis=1) - reach, self.corners.max(axis=1) + reach
        tree = yield from BoundingVolumeTree.of(lows, highs)
        pairs = np.column_stack(tree.overlaps(lows, highs))
        pairs, found = pairs[pairs[:, 0] < pairs[:, 1]], []
        heights = 2 * self.normals.shape[1] * self.corners.shape[1]
        for rows in slices(len(pairs), _AT_ONCE // heights + 1):
            some = pairs[rows]
            found.append(some[self.gaps(*some.T) < self.slacks[some].min(axis=1)])
            yield 0.0
        return np.concatenate(found)

    def gaps(self, first: Ints, second: Ints) -> Floats:
        """Returns how far apart pairs are at least: across a face, or between their centres."""
        between = unit(self.places[second] - self.places[first])[:, None]
        axes = np.concatenate([self.normals[first], -self.normals[second], between], axis=1)
        own, other = (axes @ self.corners[each].transpose(0, 2, 1) for each in (first, second))
        gaps = np.where(axes.any(axis=2), other.min(axis=2) - own.max(axis=2), -np.inf)
        return gaps.max(axis=1) - self.paddings[first] - self.paddings[second]


def _padded(arrays: list[Floats]) -> Floats:
    """Returns (arrays, rows, 3), in which the shorter ones repeat."""
    rows = np.arange(max(map(len, arrays)))
    return np.array([each.take(rows, 0, mode="wrap") for each in arrays])
