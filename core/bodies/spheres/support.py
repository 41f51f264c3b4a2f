"""What a slow sphere is resting on: one plane, a groove between two, or a corner."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ...geometry.features import Proximity
from ...maths.rows import Rows
from ...maths.vectors import TINY, Bools, Floats, Ints, cross, dot, least_of_each, unit

_MOST_TOUCHES = 4
_SLACK = 1e-9  # m/s into a surface that still count as along it


@dataclass(frozen=True, eq=False)
class Supports(Rows):
    """Rows of a `Proximity` that bear each sphere, or -1."""

    first: Ints
    second: Ints
    cornered: Bools  # three or more stop it
    crowded: Bools  # something that does not bear it is within its skin too


def find_supports(close: Proximity, trends: Floats) -> Supports:
    """Returns the touches that block (spheres, 3) trends: velocity, plus an instant of gravity."""
    touches = _distinct_touches(close, len(trends))
    normals = np.where((touches >= 0)[..., None], close.normals.take(touches, 0), 0.0)
    if touches.shape[1] == 1:
        first = np.where(dot(trends, normals[:, 0]) < 0, touches[:, 0], -1)
        neither = np.zeros(len(trends), dtype=bool)
        return Supports(first, np.full(len(trends), -1), neither, neither)

    # The nearest allowed motion is the longest allowed projection: free, on a plane, along a
    # groove, or none. Ties go to the freest.
    count = touches.shape[1]
    one, other = np.array(list(combinations(range(count), 2))).T
    trends = trends[:, None]
    grooves = unit(cross(normals[:, one], normals[:, other]))
    on_planes = trends - dot(trends, normals)[..., None] * normals
    in_grooves = dot(trends, grooves)[..., None] * grooves
    options = np.concatenate([trends, on_planes, in_grooves, 0 * trends], 1)
    allowed = np.einsum("soi,sti->tso", options, normals).min(axis=0) > -_SLACK
    allowed[:, count + 1 : -1] &= grooves.any(axis=-1)
    merit = np.where(allowed, dot(options, options) - 1e-14 * np.arange(options.shape[1]), -1.0)
    best = merit.argmax(axis=1)
    firsts = np.concatenate([[count], np.arange(count), one, [0]])
    seconds = np.concatenate([np.full(count + 1, count), other, [count]])
    touches = np.column_stack([touches, np.full(len(touches), -1)])
    rows = np.arange(len(touches))
    first, second = touches[rows, firsts[best]], touches[rows, seconds[best]]
    crowded = (touches >= 0).sum(axis=1) > 1 + (second >= 0)
    return Supports(first, second, best == len(firsts) - 1, crowded)


def _distinct_touches(close: Proximity, count: int) -> Ints:
    """Returns (spheres, up to 4) rows, nearest first, but none on or under a nearer one's plane.

    Those are the other triangles of the same floor, and edges that the sphere will roll over.
    """
    columns: list[Ints] = []
    rows = np.arange(len(close.owners))
    while len(rows) and len(columns) < _MOST_TOUCHES:
        owners, distances = close.owners[rows], close.distances[rows]
        nearest = least_of_each(owners, distances, count)
        columns.append(np.where(nearest >= 0, rows[nearest], -1))
        plane = columns[-1][owners]
        alignment = dot(close.normals.take(rows, 0), close.normals.take(plane, 0))
        rows = rows[close.distances[plane] - distances * alignment > 1e-6 * distances + TINY]
    return np.stack(columns, axis=1)


def split_between(
    first: Floats, second: Floats, along_first: Floats, along_second: Floats
) -> Floats:
    """Returns (2, count) weights of two normals, whose sum has the given component along each."""
    cosine = dot(first, second)
    weights = np.stack([along_first - cosine * along_second, along_second - cosine * along_first])
    return weights / np.maximum(1 - cosine * cosine, 1e-6)
