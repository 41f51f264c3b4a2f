"""How deep a puppet's convex pieces and its props are in each other and in the ground.

Moving A along a direction frees it from B after max (b - a) . n, and the depth is the least of those.
A shift changes each by a dot product, so one table of them serves however the two are lifted.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..audit.penetration import ConvexSets, convex_depths
from ..geometry.scenery import Scenery
from ..maths.chunks import slices
from ..maths.rows import Rows
from ..maths.vectors import Bools, Floats, Ints, cross, dot, unit
from .plane import MotionPlane, Points

SIDES = 8  # directions of its own that a piece adds to the fan
_FAN = np.exp(1j * np.pi * np.arange(24) / 24)  # half a turn, since each is tried both ways
_LEFT = np.array([0.0, 1.0, 0.0])
_SLICES = np.array([0.001, 0.501, 0.999])  # of the width of a piece
_SAME = 0.0006  # metres
_AT_ONCE = 1 << 15  # corners


@dataclass(frozen=True, eq=False)
class PosedSkin:
    points: Floats  # (moments, points, 3) metres in the world
    pieces: Ints  # (pieces, corners) the points whose hull each is

    def moved(self, shifts: Floats) -> "PosedSkin":
        return replace(self, points=self.points + shifts[:, None])

    def at(self, moments: Ints) -> "PosedSkin":
        return replace(self, points=self.points[moments])


@dataclass(frozen=True, eq=False)
class PairDepths(Rows):
    moments: Ints
    pieces: Ints
    others: Ints  # another piece, or -1 - the index of a collider
    normals: Floats  # (pairs, 3) the one direction that may leave the plane
    ways: Points  # (pairs, directions) in the plane; the last of each half is from the normal
    depths: Floats  # (pairs, directions) metres that the first must go to get free
    faces: Floats  # (pairs, 3, 3) the corners of a collider's triangle


class PosedPieces:
    """The pieces of some skins, in the plane's own space: X forward, Y left and Z up."""

    def __init__(
        self, skins: Sequence[PosedSkin], sides: Sequence[Points], plane: MotionPlane
    ) -> None:
        """`sides` are (moments, `SIDES`) normals, for as many of the first skins as have flat ones."""
        self._origin, self._axes = plane.frame[0], plane.to_world[:3, :3]
        self._corners = [self._own(each.points)[:, each.pieces] for each in skins]
        counts = [len(each.pieces) for each in skins]
        self.skin_of = np.arange(len(skins)).repeat(counts)
        self._firsts = np.cumsum(counts) - counts
        self._lows = np.hstack([each.min(axis=2) for each in self._corners])
        self._highs = np.hstack([each.max(axis=2) for each in self._corners])
        across = [_across(each)[..., None].repeat(SIDES, 2) for each in self._corners[len(sides) :]]
        self._sides = np.hstack([*(each[:, None] for each in sides), *across])

    def between(self, firsts: Ints, seconds: Ints, wanted: Bools, margins: Floats) -> PairDepths:
        """Returns those of the (moments, pairs) wanted that are within their moment's margin."""
        shared = np.minimum(self._highs[:, firsts], self._highs[:, seconds])
        shared -= np.maximum(self._lows[:, firsts], self._lows[:, seconds])
        is_near = (shared[..., ::2].min(axis=2) > -margins[:, None]) & (shared[..., 1] > 0)
        moments, pairs = (wanted & is_near).nonzero()
        pieces, others = firsts[pairs], seconds[pairs]
        normals = np.tile(_LEFT, (len(pairs), 1))
        ways = _directions(self._sides[moments, pieces], self._sides[moments, others], normals)
        extents = self._extents(moments, pieces, ways), self._extents(moments, others, ways)
        faces = np.zeros((len(pairs), 3, 3))
        return PairDepths(moments, pieces, others, normals, *_both_ways(ways, *extents), faces)

    def in_ground(
        self, scenery: Scenery, grounds: int, wanted: Bools, margins: Floats, is_thorough: bool
    ) -> PairDepths:
        """Likewise for (moments, pieces), and the triangles of the first `grounds` colliders.

        Of a fine mesh it takes three slices under each piece, and whatever may be deeper in it than
        those. A thorough search takes whatever may be in it at all.
        """
        moments, pieces = wanted.nonzero()
        lows, highs = self._lows[moments, pieces], self._highs[moments, pieces]
        middles = self._origin + (lows + highs) / 2 @ self._axes.T
        halves = (highs - lows) / 2 + margins[moments, pieces, None] * (1 - _LEFT)
        rows, colliders, faces = _triangles_near(scenery, middles, halves @ np.abs(self._axes.T))
        is_ground = colliders < grounds
        rows, colliders, faces = rows[is_ground], colliders[is_ground], faces[is_ground]
        moments, pieces, faces = moments[rows], pieces[rows], self._own(faces)
        normals = unit(cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0]))
        heights = self._extents(moments, pieces, normals[:, None])[:, :, 0]
        heights -= dot(faces[:, 0], normals)
        depths, deepest = np.minimum(-heights[0], heights[1]), np.zeros(len(lows))
        cuts = lows[rows, 1:2] + (highs - lows)[rows, 1:2] * _SLICES
        rightmost, leftmost = (each(faces[..., 1:2], axis=1) for each in (np.min, np.max))
        is_cut = ((rightmost < cuts) & (cuts <= leftmost)).any(axis=1)
        if not is_thorough:
            np.maximum.at(deepest, rows[is_cut], depths[is_cut])
        kept = (is_cut & (depths > -margins[moments, pieces])) | (depths > deepest[rows] + _SAME)
        moments, pieces, colliders, normals, faces = (
            each[kept] for each in (moments, pieces, colliders, normals, faces)
        )
        sides = self._sides[moments, pieces]
        ways = _directions(sides, sides, normals)
        table = _both_ways(ways, self._extents(moments, pieces, ways), _extents(faces, ways))
        return PairDepths(moments, pieces, -1 - colliders, normals, *table, faces)

    def true_depths(self, pairs: PairDepths, enough: Floats) -> Floats:
        """Returns depths in all three dimensions. One under `enough` is only a bound."""
        depths = pairs.depths.min(axis=1)
        ways = pairs.ways[np.arange(len(pairs)), pairs.depths.argmin(axis=1)]
        guesses = unit(np.column_stack([ways.real, 1e-9 + 0 * depths, ways.imag]))
        partners = np.where(pairs.others < 0, -1, self.skin_of[np.maximum(pairs.others, 0)])
        skins = np.column_stack([self.skin_of[pairs.pieces], partners])
        for pair in np.unique(skins, axis=0):
            rows = np.flatnonzero((skins == pair).all(axis=1))
            own = pairs[rows]
            first = self._of(pair[0], own.moments, own.pieces)
            second = own.faces if pair[1] < 0 else self._of(pair[1], own.moments, own.others)
            sets, apart = map(ConvexSets.of, (first, second)), first.mean(1) - second.mean(1)
            found = convex_depths(
                next(sets), next(sets), guesses[rows], apart, enough[rows], [own.normals]
            )
            depths[rows] = np.minimum(depths[rows], found[0])
        return depths

    def _own(self, points: Floats) -> Floats:
        return (points - self._origin) @ self._axes

    def _of(self, skin: int, moments: Ints, pieces: Ints) -> Floats:
        return self._corners[skin][moments, pieces - self._firsts[skin]]

    def _extents(self, moments: Ints, pieces: Ints, ways: Floats) -> Floats:
        found, skins = np.zeros((2, *ways.shape[:2])), self.skin_of[pieces]
        for skin in np.unique(skins):
            own = np.flatnonzero(skins == skin)
            for some in slices(len(own), 1 + _AT_ONCE // self._corners[skin].shape[2]):
                rows = own[some]
                found[:, rows] = _extents(self._of(skin, moments[rows], pieces[rows]), ways[rows])
        return found


def _across(corners: Floats) -> Points:
    """Returns the direction across the length of each piece."""
    flat = corners[..., 0] + 1j * corners[..., 2]
    spread = ((flat - flat.mean(axis=-1, keepdims=True)) ** 2).sum(axis=-1)
    return 1j * np.exp(0.5j * np.angle(spread))


def _directions(sides: Points, other_sides: Points, normals: Floats) -> Floats:
    flat = np.hstack([np.tile(_FAN, (len(sides), 1)), sides, other_sides])
    return np.hstack([np.stack([flat.real, 0 * flat.real, flat.imag], axis=2), normals[:, None]])


def _extents(corners: Floats, ways: Floats) -> Floats:
    """Returns the (2, pieces, directions) least and most that each reaches."""
    heights = corners @ ways.swapaxes(1, 2)
    return np.array([heights.min(axis=1), heights.max(axis=1)])


def _both_ways(ways: Floats, own: Floats, other: Floats) -> tuple[Points, Floats]:
    flat = ways[..., 0] + 1j * ways[..., 2]
    return np.hstack([flat, -flat]), np.hstack([other[1] - own[0], own[1] - other[0]])


def _triangles_near(scenery: Scenery, middles: Floats, halves: Floats) -> tuple[Ints, Ints, Floats]:
    """Returns the box, the collider and the corners of each triangle that is near a box."""
    lows, highs, nothing = middles - halves, middles + halves, np.zeros(0, dtype=np.int64)
    found = [(nothing, nothing, np.zeros((0, 3, 3)))]
    for part in scenery.parts_within(lows.min(0), highs.max(0)) if len(lows) else ():
        rows, faces = part.features.candidates(lows, highs)[:2]
        colliders = scenery.collider_of[part.triangles[part.features.triangles[faces]]]
        distinct, which = np.unique(faces, return_inverse=True)
        found.append((rows, colliders, part.features.corners(distinct)[which]))
    rows, colliders, corners = map(np.concatenate, zip(*found, strict=True))
    return rows, colliders, corners
