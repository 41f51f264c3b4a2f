"""Where two convex shapes touch: their axis of greatest separation, and what lines up along it.

Every contact of a pair has that one normal. So faces that lie on each other are borne at the corners
of their overlap, and however their sides line up, those are never taken for walls.
"""

from dataclasses import dataclass

import numpy as np

from ...maths.vectors import Floats, Ints, cross, dot, least_of_each, norm, unit
from .state import Polytopes, applied

_SLACK = 0.1  # skins by which a corner may overhang a face, and still be on it
_PREFER_FACES = 0.02  # skins
_PARALLEL = 1e-5  # the sine of the angle between edges that do not cross
_FACING = 0.3  # the least cosine between the axis and a face that bears a corner


@dataclass(frozen=True, eq=False)
class Manifolds:
    separations: Floats  # (pairs,) metres, never more than the distance; negative in an overlap
    axes: Floats  # (pairs, 3) towards the first shape
    pairs: Ints  # (contacts,)
    points: Floats  # (contacts, 3)
    gaps: Floats  # (contacts,) along the axis


def manifolds(first: Polytopes, second: Polytopes, skins: Floats) -> Manifolds:
    separations, axes = _separate(first, second, skins)
    found = [
        _corners_on_face(first, second, axes, skins),
        _corners_on_face(second, first, -axes, skins),
        _crossings(first, second, axes),
    ]
    return Manifolds(separations, axes, *map(np.concatenate, zip(*found, strict=True)))


def _separate(first: Polytopes, second: Polytopes, skins: Floats) -> tuple[Floats, Floats]:
    beyond = [
        _products(own.normals, other.vertices).min(axis=2) - own.offsets
        for own, other in ((first, second), (second, first))
    ]
    gaps, rows = np.concatenate(beyond, axis=1), np.arange(len(skins))
    best = gaps.argmax(axis=1)
    separations = gaps[rows, best]
    axes = np.concatenate([-first.normals, second.normals], axis=1)[rows, best]

    pairs, across = _axes_across_edges(first, second)
    gaps = applied(first.vertices[pairs], across).min(axis=1)
    gaps -= applied(second.vertices[pairs], across).max(axis=1)
    best = least_of_each(pairs, -gaps, len(skins))
    best = best[best >= 0]
    best = best[gaps[best] > (separations + _PREFER_FACES * skins)[pairs[best]]]
    separations[pairs[best]], axes[pairs[best]] = gaps[best], across[best]
    return separations, axes


def _axes_across_edges(first: Polytopes, second: Polytopes) -> tuple[Ints, Floats]:
    """Two edges can touch only if each is on its shape's outline, as seen along the other."""
    (_, spans, left, right), (_, other_spans, other_left, other_right) = (
        each.edges.swapaxes(0, 1) for each in (first, second)
    )
    outlined = _products(left, other_spans) * _products(right, other_spans) < 0
    outlined &= _products(spans, other_left) * _products(spans, other_right) <= 0
    pairs, own, other = outlined.nonzero()
    across = cross(unit(spans)[pairs, own], unit(other_spans)[pairs, other])
    across *= np.copysign(1.0, -dot(across, (left + right)[pairs, own]))[:, None]
    real = (norm(across) > _PARALLEL) & (dot(across, (other_left + other_right)[pairs, other]) >= 0)
    return pairs[real], unit(across[real])


def _corners_on_face(
    own: Polytopes, other: Polytopes, axes: Floats, skins: Floats
) -> tuple[Ints, Floats, Floats]:
    """Returns the corners that are over the other's most nearly square face."""
    cosines, rows = applied(other.normals, axes), np.arange(len(axes))
    faces = cosines.argmax(axis=1)
    facing = cosines[rows, faces]
    heights = applied(own.vertices, other.normals[rows, faces]) - other.offsets[rows, faces, None]
    gaps = heights / np.maximum(facing, _FACING)[:, None]
    feet = own.vertices - gaps[..., None] * axes[:, None]
    overhangs = (_products(feet, other.normals) - other.offsets[:, None]).max(axis=2)
    pairs, corners = ((overhangs < _SLACK * skins[:, None]) & (facing > _FACING)[:, None]).nonzero()
    return pairs, own.vertices[pairs, corners], gaps[pairs, corners]


def _crossings(first: Polytopes, second: Polytopes, axes: Floats) -> tuple[Ints, Floats, Floats]:
    """Returns where edges cross, as seen along the axis."""
    (starts, spans), (other_starts, other_spans) = (
        each.edges[:, :2].swapaxes(0, 1) for each in (first, second)
    )
    sideways, other_sideways = cross(axes[:, None], spans), cross(axes[:, None], other_spans)
    areas = _products(sideways, other_spans)
    crossing = np.abs(areas) > _PARALLEL * norm(spans)[..., None] * norm(other_spans)[:, None]
    areas[~crossing] = 1.0
    shares = (
        _products(starts, other_sideways) - dot(other_starts, other_sideways)[:, None]
    ) / areas
    other_shares = (dot(starts, sideways)[..., None] - _products(sideways, other_starts)) / areas
    crossing &= np.maximum(np.abs(shares - 0.5), np.abs(other_shares - 0.5)) < 0.5
    pairs, own, other = crossing.nonzero()
    points = starts[pairs, own] + shares[crossing][:, None] * spans[pairs, own]
    below = other_starts[pairs, other] + other_shares[crossing][:, None] * other_spans[pairs, other]
    return pairs, points, dot(points - below, axes[pairs])


def _products(first: Floats, second: Floats) -> Floats:
    """Returns the (pairs, m, n) dot products of (pairs, m, 3) and (pairs, n, 3) vectors."""
    return first @ second.transpose(0, 2, 1)
