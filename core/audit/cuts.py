"""Where the triangles of sheets cut those of the set, and the shortest move that parts them.

Only faces are tried, so a seam in a floor is nothing, and a corner is found wherever it meets a
sheet. Half of the depth that is allowed goes to a graze of a face's plane, and half to a move.
"""

from dataclasses import dataclass

import numpy as np

from ..geometry.features import Features
from ..maths.chunks import slices
from ..maths.rows import Rows
from ..maths.vectors import Bools, Floats, Ints, dot, least_of_each, unit

_GROWTH = 1.25  # from one move that is tried to the next
_AT_ONCE = 1 << 18  # points x faces
_NEXT = [1, 2, 0]


@dataclass(frozen=True, eq=False)
class Surfaces(Rows):
    """Sheets in the frame of a part of the set."""

    points: Floats  # (sheets, points, 3)
    centres: Floats
    axes: Floats  # (sheets, 3, 3) rows
    times: Floats


@dataclass(frozen=True, eq=False)
class Cuts(Rows):
    sheets: Ints
    faces: Ints  # one that it cuts
    depths: Floats  # metres: up to a quarter more than the least, and infinite past `furthest`
    normals: Floats  # (cuts, 3) the way out


@dataclass(frozen=True, eq=False)
class _Crossings(Rows):
    sheets: Ints
    faces: Ints
    normals: Floats  # of the face, towards the sheet's centre
    depths: Floats  # of the sheet under the face's plane
    points: Floats  # (crossings, 3) on both


def find_cuts(
    features: Features, sheets: Surfaces, triangles: Ints, allowed: float, furthest: float = 0.0
) -> Cuts:
    """Returns those that are cut by more than is `allowed`."""
    graze = allowed / 2
    crossings = _crossings(features, sheets.points, sheets, triangles, graze)
    rows, which = np.unique(crossings.sheets, return_inverse=True)
    least, sheets = least_of_each(which, crossings.depths, len(rows)), sheets[rows]
    cuts = Cuts(rows, crossings.faces[least], np.full(len(rows), np.inf), crossings.normals[least])
    if not len(rows):
        return cuts
    sums = np.zeros((2, len(rows), 3))
    np.add.at(sums[0], which, crossings.normals)
    np.add.at(sums[1], which, sheets.centres[which] - crossings.points)
    ways = np.concatenate(
        [cuts.normals[:, None], unit(sums).swapaxes(0, 1), sheets.axes, -sheets.axes], axis=1
    )
    left, move = np.arange(len(rows)), graze
    while len(left) and move <= max(furthest, graze):
        moved = sheets[left.repeat(ways.shape[1])]
        points = moved.points + move * ways[left].reshape(-1, 1, 3)
        is_clear = np.ones((len(left), ways.shape[1]), dtype=bool)
        is_clear.flat[_crossings(features, points, moved, triangles, graze).sheets] = False
        is_out = is_clear.any(axis=1)
        cuts.depths[left[is_out]] = move + graze
        cuts.normals[left[is_out]] = ways[left[is_out], is_clear[is_out].argmax(axis=1)]
        left, move = left[~is_out], (move + graze) * _GROWTH - graze
    return cuts.where(cuts.depths > allowed)


def find_submerged(features: Features, sheets: Surfaces, allowed: float) -> Ints:
    """Returns those that bending has taken wholly across a face from their centres, and cut none."""
    middles, graze = sheets.points.mean(axis=1), allowed / 2
    lows, highs = np.minimum(middles, sheets.centres), np.maximum(middles, sheets.centres)
    own, faces = features.candidates(lows, highs)[:2]
    posed, faces = features.posed_faces(faces, sheets.times[own])
    anchors, normals = posed.anchors[faces], posed.normals[faces]
    normals = normals * np.copysign(1.0, dot(sheets.centres[own] - anchors, normals))[:, None]
    offsets = middles[own] - anchors
    is_under = (dot(offsets, normals) < 0) & posed.covers(faces, offsets)
    own, anchors, normals = own[is_under], anchors[is_under], normals[is_under]
    heights = dot(sheets.points[own] - anchors[:, None], normals[:, None])
    return own[(heights.max(axis=1) <= graze) & (heights.min(axis=1) < -allowed)]


def may_be_cut(
    features: Features, centres: Floats, axes: Floats, outline: Floats, offsets: Floats,
    times: Floats, allowed: float,
) -> Bools:  # fmt: skip
    """Returns which sheets a near face's plane may cross.

    `axes` are (sheets, 3, 3) rows, as long as their sizes. Along those, bending moves the
    (points, 3) of the `outline` by no more than (sheets, 3) `offsets`.
    """
    reach = np.einsum("si,sij->sj", np.abs(outline).max(axis=0) + offsets, np.abs(axes))
    own, faces = features.candidates(centres - reach, centres + reach)[:2]
    posed, faces = features.posed_faces(faces, times[own])
    normals = posed.normals.take(faces, 0)
    heights = dot(centres.take(own, 0) - posed.anchors.take(faces, 0), normals)
    towards = np.einsum(
        "pij,pj->pi", axes.take(own, 0), normals * -np.copysign(1, heights)[:, None]
    )
    extents = (outline @ towards.T).max(axis=0) + dot(np.abs(towards), offsets.take(own, 0))
    return np.bincount(own, extents - np.abs(heights) > allowed / 2, len(centres)) > 0


def _crossings(
    features: Features, points: Floats, sheets: Surfaces, triangles: Ints, graze: float
) -> _Crossings:
    """Returns each pair of a face and a sheet's triangle that meet, with the sheets at `points`."""
    by_axis = np.ascontiguousarray(points.swapaxes(1, 2))
    every, all_faces = features.candidates(by_axis.min(axis=2), by_axis.max(axis=2))[:2]
    found = []
    for some in slices(len(every), max(_AT_ONCE // points.shape[1], 1)):
        own, faces = every[some], all_faces[some]
        posed, at = features.posed_faces(faces, sheets.times[own])
        normals, anchors = posed.normals[at], posed.anchors[at]
        heights = np.einsum("pi,piv->pv", normals, by_axis[own]) - dot(normals, anchors)[:, None]
        above, below = heights.max(axis=1), -heights.min(axis=1)
        pairs = (np.minimum(above, below) > graze).nonzero()[0]
        is_above = (heights[pairs] > 0)[:, triangles]
        is_across = is_above != is_above[..., _NEXT]
        rows, cut, sides = is_across.nonzero()  # two sides of each triangle that the plane cuts
        pairs, firsts, seconds = pairs[rows], triangles[cut, sides], triangles[:, _NEXT][cut, sides]
        shares = heights[pairs, firsts] / (heights[pairs, firsts] - heights[pairs, seconds])
        starts = points[own[pairs], firsts]
        ends = starts + shares[:, None] * (points[own[pairs], seconds] - starts)
        weights = dot(posed.gradients[at[pairs]], (ends - anchors[pairs])[:, None])
        meets, middles = _within_triangle(weights[::2], weights[1::2])
        pairs, ends = pairs[::2][meets], ends.reshape(-1, 2, 3)[meets]
        is_over = dot(sheets.centres[own[pairs]] - anchors[pairs], normals[pairs]) >= 0
        found.append(
            _Crossings(
                own[pairs], faces[pairs], normals[pairs] * np.where(is_over, 1.0, -1.0)[:, None],
                np.where(is_over, below[pairs], above[pairs]),
                ends[:, 0] + middles[meets, None] * (ends[:, 1] - ends[:, 0]),
            )
        )  # fmt: skip
    return _Crossings.join(found)


def _within_triangle(starts: Floats, ends: Floats) -> tuple[Bools, Floats]:
    """Clips segments, given by two barycentric weights. Returns which are left, and their middles."""
    starts, ends = (np.array([*each.T, 1 - each[:, 0] - each[:, 1]]) for each in (starts, ends))
    shares = starts / np.where(starts == ends, 1.0, starts - ends)
    enters = np.where(starts < 0, shares, 0.0).max(axis=0)
    leaves = np.where(ends < 0, shares, 1.0).min(axis=0)
    return (enters <= leaves) & (np.maximum(starts, ends) >= 0).all(axis=0), (enters + leaves) / 2
