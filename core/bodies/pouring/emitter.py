"""Where poured copies may start."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...geometry.bvh import BoundingVolumeTree
from ...maths.vectors import Floats, Ints, Keys, at_index, cross, dot
from ...model.digest import COSMETIC, digest
from ...model.variations import combine, uniform
from ...work import Work

_INSTANT = 1e-4  # seconds over which a spot's velocity is measured
_OUTLINE = 256  # spots that show how far it reaches


@dataclass(frozen=True, eq=False)
class Emitter:
    """Spots that are spread evenly over a surface or through a volume, which may move."""

    name: str = field(metadata=COSMETIC)  # for messages
    spots: Floats  # (spots, 3) in its own coordinates
    times: Floats  # (samples,) seconds; just one if it is still
    matrices: Floats  # (samples, 3, 4) from its own coordinates to metres

    @cached_property
    def signature(self) -> str:
        return digest((self.spots, self.times, self.matrices))

    def choices(self, streams: Keys, ordinals: Ints) -> Ints:
        """Returns the spots that copies try. Streams and ordinals broadcast."""
        return (combine(streams, ordinals) % np.uint64(len(self.spots))).astype(np.int64)

    def places(self, spots: Ints, times: Floats) -> Floats:
        """Returns the (spots, 3) metres at which some spots are, each at its own second."""
        if len(self.times) == 1:
            matrices = self.matrices
        else:
            matrices = at_index(self.matrices, np.interp(times, self.times, range(len(self.times))))
        return dot(matrices[..., :3], self.spots[spots, None]) + matrices[..., 3]

    def lies_within(self, points: Floats, time: float) -> bool:
        """Whether it is all inside the box around some (points, 3)."""
        some = np.arange(0, len(self.spots), -(-len(self.spots) // _OUTLINE))
        places = self.places(some, np.full(len(some), time))
        return bool(((places > points.min(axis=0)) & (places < points.max(axis=0))).all())

    def velocities(self, spots: Ints, times: Floats) -> Floats:
        return (self.places(spots, times + _INSTANT) - self.places(spots, times)) / _INSTANT


def spots_inside(corners: Floats, count: int) -> Work[Floats]:
    """Returns (count, 3) points inside a closed mesh of (triangles, 3, 3), or none if it is flat.

    Upright lines are inside it from each odd crossing to the next, whichever way its faces look.
    """
    lows, highs = corners.min(axis=1), corners.max(axis=1)
    low, high = lows.min(axis=0), highs.max(axis=0)
    randoms = uniform(combine(np.arange(count)[:, None], np.arange(4)))
    feet = low + (high - low) * randoms[:, :3] * (1, 1, 0)
    tree = yield from BoundingVolumeTree.of(lows, highs)
    lines, triangles = tree.overlaps(feet, feet + (high - low) * (0, 0, 1))
    offsets = corners[triangles] - feet[lines, None]
    weights = cross(offsets[:, [1, 2, 0]], offsets[:, [2, 0, 1]])[..., 2]
    crosses = (weights > 0).all(axis=1) | (weights < 0).all(axis=1)
    lines, weights = lines[crosses], weights[crosses]
    heights = dot(weights, offsets[crosses, :, 2]) / weights.sum(axis=1)
    order = np.lexsort((heights, lines))
    order = order[np.bincount(lines, minlength=count)[lines[order]] % 2 == 0]
    lines, (bottoms, tops) = lines[order][::2], heights[order].reshape(-1, 2).T
    if not (tops - bottoms).sum() > 0:
        return np.zeros((0, 3))
    ends = np.cumsum(tops - bottoms)
    along = (np.arange(count) + randoms[:, 3]) / count * ends[-1]
    rows = np.minimum(ends.searchsorted(along), len(ends) - 1)
    return feet[lines[rows]] + (tops[rows] - ends[rows] + along)[:, None] * (0, 0, 1)
